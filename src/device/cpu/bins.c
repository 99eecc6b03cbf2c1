#include "device/cpu/bins.h"

#define INLINE static inline __attribute__((always_inline))

static bool has_element(const Bins *bins, int64_t element) { return (size_t)element - 1 < bins->elements; }

int64_t bins_find_slot(const Bins *bins, int64_t element) {
    if (!has_element(bins, element)) return 0;
    size_t slot = (size_t)((unsigned __int128)((uint64_t)element * 0x9E3779B97F4A7C15) * bins->count >> 64);
    while (bins->keys[slot] && bins->keys[slot] != element) slot = slot + 1 < bins->count ? slot + 1 : 0;
    bins->keys[slot] = element;
    return (int64_t)slot + 1;
}

INLINE int64_t place_at(Deposits deposits, size_t i) {
    return deposits.place_size == 4 ? ((const int32_t *)deposits.places)[i] : ((const int64_t *)deposits.places)[i];
}

INLINE double value_at(Deposits deposits, size_t i) {
    return deposits.value_size == 4 ? ((const float *)deposits.values)[i] : ((const double *)deposits.values)[i];
}

static void deposit_by_slots(const Bins *bins, Deposits deposits) {
    for (size_t i = 0; i < deposits.count; i++) {
        int64_t slot = bins_find_slot(bins, place_at(deposits, i));
        if (slot) bins->sums[slot - 1].real += value_at(deposits, i);
    }
}

INLINE void deposit_each(const Bins *bins, Deposits deposits) {
    Scalar *sums = bins->sums;
    size_t elements = bins->elements;
    _Pragma("GCC unroll 4") for (size_t i = 0; i < deposits.count; i++) {
        size_t bin = (size_t)place_at(deposits, i) - 1;
        if (__builtin_expect(bin < elements, 1)) sums[bin].real += value_at(deposits, i);
    }
}

/* Whether the places are all elements, each `step` after the one before. They are of 4 bytes. */
INLINE bool places_advance(const Bins *bins, Deposits deposits, uint32_t step) {
    const uint32_t *places = deposits.places;
    size_t last = deposits.count - 1;
    if (places[last] != places[0] + step * last) return false;
    uint32_t differences = 0;
    for (uint32_t i = 0; i < deposits.count; i++) differences |= places[i] ^ (places[0] + step * i);
    return !differences && has_element(bins, place_at(deposits, 0)) && has_element(bins, place_at(deposits, last));
}

/* Several sums, so that an addition need not wait for the one before. */
INLINE double total_of(Deposits deposits) {
    enum { WAYS = 8 };
    double sums[WAYS] = {0}, total = 0;
    size_t i = 0;
    for (; i + WAYS <= deposits.count; i += WAYS)
        for (size_t way = 0; way < WAYS; way++) sums[way] += value_at(deposits, i + way);
    for (; i < deposits.count; i++) total += value_at(deposits, i);
    for (size_t way = 0; way < WAYS; way++) total += sums[way];
    return total;
}

/* In a loop the lanes most often read one element, or neighbouring ones. */
INLINE void deposit_near(const Bins *bins, Deposits deposits) {
    if (places_advance(bins, deposits, 0)) {
        bins->sums[place_at(deposits, 0) - 1].real += total_of(deposits);
    } else if (places_advance(bins, deposits, 1)) {
        Scalar *restrict sums = &bins->sums[place_at(deposits, 0) - 1];
        for (size_t i = 0; i < deposits.count; i++) sums[i].real += value_at(deposits, i);
    } else {
        deposit_each(bins, deposits);
    }
}

INLINE Deposits with_sizes(Deposits deposits, uint8_t place_size, uint8_t value_size) {
    deposits.place_size = place_size;
    deposits.value_size = value_size;
    return deposits;
}

void bins_deposit(const Bins *bins, Deposits deposits) {
    if (bins->keys)
        deposit_by_slots(bins, deposits);
    else if (deposits.place_size == 8)
        deposit_each(bins, deposits);
    else if (deposits.value_size == 4)
        deposit_near(bins, with_sizes(deposits, 4, 4));
    else
        deposit_near(bins, with_sizes(deposits, 4, 8));
}
