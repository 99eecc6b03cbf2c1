/* The routines that add a kernel's deposits to its bins. In a loop the lanes of a block have most often read one
 * element, or neighbouring ones, and those are added a vector at a time. */
#include "device/cpu/tile/routines.h"

typedef struct {
    const void *places, *values;
    Component place, value;
} Deposits;

FOLD_INLINE int64_t place_at(Deposits deposits, size_t i) {
    return deposits.place == I32 ? ((const int32_t *)deposits.places)[i] : ((const int64_t *)deposits.places)[i];
}

FOLD_INLINE double value_at(Deposits deposits, size_t i) {
    return deposits.value == F32 ? ((const float *)deposits.values)[i] : ((const double *)deposits.values)[i];
}

FOLD_INLINE void add_one_by_one(const Bins *bins, Deposits deposits, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        int64_t place = place_at(deposits, i);
        if (bins->keys) place = bins_find_slot(bins, place);
        if ((size_t)place - 1 < bins->count) bins->sums[place - 1].real += value_at(deposits, i);
    }
}

/* Whether each place is `step` after the one before. */
FOLD_INLINE bool places_advance(const uint32_t *places, uint32_t step) {
    if (places[BLOCK - 1] != places[0] + step * (BLOCK - 1)) return false;
    uint32_t differences = 0;
    EACH (i, BLOCK) differences |= places[i] ^ (places[0] + step * (uint32_t)i);
    return !differences;
}

/* Taken as unsigned, a place before the first is far past the last. */
FOLD_INLINE bool has_all(const Bins *bins, const uint32_t *places) {
    uint32_t most = 0;
    EACH (i, BLOCK) most = places[i] - 1 > most ? places[i] - 1 : most;
    return most < bins->elements;
}

FOLD_INLINE double total_by_halves(double *values) {
    EACH (i, BLOCK / 2) values[i] += values[i + BLOCK / 2];
    EACH (i, BLOCK / 4) values[i] += values[i + BLOCK / 4];
    EACH (i, BLOCK / 8) values[i] += values[i + BLOCK / 8];
    return (values[0] + values[2]) + (values[1] + values[3]);
}

_Static_assert(BLOCK == 32, "total_by_halves ends with four values");

FOLD_INLINE void add_block(const Bins *bins, Deposits deposits, size_t first) {
    const uint32_t *places = (const uint32_t *)deposits.places + first;
    if (!has_all(bins, places)) {
        add_one_by_one(bins, deposits, first, first + BLOCK);
        return;
    }
    double *sums = &bins->sums->real, values[BLOCK];
    EACH (i, BLOCK) values[i] = value_at(deposits, first + i);
    if (places_advance(places, 0)) {
        sums[places[0] - 1] += total_by_halves(values);
    } else if (places_advance(places, 1)) {
        double *run = &sums[places[0] - 1];
        EACH (i, BLOCK) run[i] += values[i];
    } else {
        UNROLLED (i, BLOCK) sums[(size_t)places[i] - 1] += values[i];
    }
}

FOLD_INLINE void add_all(const Bins *bins, Deposits deposits, size_t count) {
    size_t blocked = bins->keys || deposits.place != I32 ? 0 : count - count % BLOCK;
    for (size_t first = 0; first < blocked; first += BLOCK) add_block(bins, deposits, first);
    add_one_by_one(bins, deposits, blocked, count);
}

#define DEPOSIT(PLACE, VALUE) \
    static void deposit_##PLACE##_##VALUE(const Bins *bins, const void *places, const void *values, size_t count) { \
        add_all(bins, (Deposits){places, values, PLACE, VALUE}, count); \
    }
DEPOSIT(I32, F32)
DEPOSIT(I32, F64)
DEPOSIT(I64, F32)
DEPOSIT(I64, F64)

DepositRoutine *OF_VARIANT(deposit)(Component place, Component value) {
    if (place == I32) return value == F32 ? deposit_I32_F32 : deposit_I32_F64;
    return value == F32 ? deposit_I64_F32 : deposit_I64_F64;
}
