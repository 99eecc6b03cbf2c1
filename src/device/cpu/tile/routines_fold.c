/* Folds of a tile. Each of a block's lanes folds its own values, in the values' own type; the lanes are then
 * combined in 64 bits. The order is fixed, and a lane of floats is too short to lose much. */
#include "device/cpu/tile/routines.h"

#define AS_SCALAR(C, value) (is_float(C) ? (Scalar){.real = (double)(value)} : (Scalar){.whole = (int64_t)(value)})

/* Values are combined in the type T within a lane, and then in Wide across lanes. */
#define LANE_FOLD(name, KIND, T, Wide) \
    static inline __attribute__((always_inline)) Wide name(Lanes values, size_t blocks) { \
        const T *x = values.at; \
        const Op op = fold_op((Fold){.kind = FOLD_##KIND}); \
        T lanes[BLOCK]; \
        Wide wide[BLOCK]; \
        EACH_LANE (i) lanes[i] = x[i]; \
        while (x += values.step, --blocks) { \
            EACH_LANE (i) { \
                T a = lanes[i], b = x[i]; \
                lanes[i] = FOLD_COMBINE(op, T, a, b); \
            } \
        } \
        EACH_LANE (i) wide[i] = lanes[i]; \
        _Pragma("GCC unroll 8") for (int half = BLOCK / 2; half; half /= 2) for (int i = 0; i < half; i++) { \
            Wide a = wide[i], b = wide[i + half]; \
            wide[i] = FOLD_COMBINE(op, Wide, a, b); \
        } \
        return wide[0]; \
    }

#define FOLD_OF_LANES(KIND, C, T) \
    static void fold_lanes_##KIND##_##C(Lanes values, size_t blocks, int64_t position, Accumulator *into) { \
        Accumulator total = *into; \
        for (T *x = values.at; blocks--; x += BLOCK) \
            fold_merge((Fold){FOLD_##KIND, C}, &total, \
                       &(Accumulator){{AS_SCALAR(C, lanes_##KIND##_##C((Lanes){x, 0}, 1))}}); \
        *into = total; \
        (void)position; \
    }

#define PLAIN_FOLD(KIND, C, T) \
    LANE_FOLD(lanes_##KIND##_##C, KIND, T, T) \
    FOLD_OF_LANES(KIND, C, T) \
    static void fold_##KIND##_##C(Lanes values, size_t blocks, int64_t position, Accumulator *into) { \
        (void)position; \
        fold_merge((Fold){FOLD_##KIND, C}, into, &(Accumulator){{AS_SCALAR(C, lanes_##KIND##_##C(values, blocks))}}); \
    }

/* Only a tile whose extreme is the best so far is searched for its position. */
#define POSITION_FOLD(KIND, C, T) \
    static void fold_ARG##KIND##_##C(Lanes values, size_t blocks, int64_t position, Accumulator *into) { \
        T extreme = lanes_##KIND##_##C(values, blocks); \
        fold_merge((Fold){FOLD_ARG##KIND, C}, into, &(Accumulator){{AS_SCALAR(C, extreme), {.whole = position}}}); \
        if (into->field[1].whole != position || extreme != extreme) return; \
        for (const T *x = values.at; *x != extreme; x++) into->field[1].whole++; \
    }

#define ORDER_FOLDS(C, T) \
    PLAIN_FOLD(MIN, C, T) \
    PLAIN_FOLD(MAX, C, T) \
    POSITION_FOLD(MIN, C, T) \
    POSITION_FOLD(MAX, C, T)

/* A tile whose lanes overflow is summed again, shrunk. */
#define FLOAT_SUM(C, T) \
    LANE_FOLD(lanes_SUM_##C, SUM, T, double) \
    FOLD_OF_LANES(SUM, C, T) \
    static void fold_SUM_##C(Lanes values, size_t blocks, int64_t position, Accumulator *into) { \
        Scalar tile[2] = {{.real = lanes_SUM_##C(values, blocks)}}; \
        if (!is_finite(tile[0].real)) { \
            double shrunk[BLOCK] = {0}; \
            for (const T *x = values.at; blocks--; x += values.step) \
                EACH_LANE (i) shrunk[i] += sum_shrink(x[i]); \
            sum_set_shrunk(&tile[0].real, &tile[1].real, lanes_SUM_F64((Lanes){shrunk, 0}, 1)); \
        } \
        sum_add(&into->field[0].real, &into->field[1].real, tile[0].real, tile[1].real); \
        (void)position; \
    }

/* A tile has so few values that their fractions can be multiplied without a check. */
#define FLOAT_PRODUCT(C, T) \
    static void fold_PRODUCT_##C(Lanes values, size_t blocks, int64_t position, Accumulator *into) { \
        double fractions[BLOCK], exponents[BLOCK] = {0}; \
        EACH_LANE (i) fractions[i] = 1; \
        for (const T *x = values.at; blocks--; x += values.step) { \
            EACH_LANE (i) { \
                Split split = split_double(x[i]); \
                fractions[i] *= split.fraction; \
                exponents[i] += split.exponent; \
            } \
        } \
        double fraction = into->field[0].real * lanes_of_fractions((Lanes){fractions, 0}, 1); \
        product_set(into->field, fraction, into->field[1].real + lanes_SUM_F64((Lanes){exponents, 0}, 1)); \
        (void)position; \
    }
_Static_assert(TILE <= 600, "the product of a tile's fractions must be finite");

ORDER_FOLDS(I32, int32_t)
ORDER_FOLDS(U32, uint32_t)
ORDER_FOLDS(I64, int64_t)
ORDER_FOLDS(F32, float)
ORDER_FOLDS(F64, double)
PLAIN_FOLD(SUM, I64, uint64_t)
PLAIN_FOLD(PRODUCT, I64, uint64_t)
FLOAT_SUM(F64, double)
FLOAT_SUM(F32, float)
LANE_FOLD(lanes_of_fractions, PRODUCT, double, double)
FLOAT_PRODUCT(F64, double)
FLOAT_PRODUCT(F32, float)

static void fold_moments(Lanes values, size_t blocks, int64_t position, Accumulator *into) {
    const double *x = values.at, pivot = x[0];
    double sums[BLOCK] = {0}, squares[BLOCK] = {0};
    for (size_t block = 0; block < blocks; block++, x += values.step) {
        EACH_LANE (i) {
            sums[i] += x[i] - pivot;
            squares[i] += (x[i] - pivot) * (x[i] - pivot);
        }
    }
    Accumulator tile = {{{.real = (double)(blocks * BLOCK)}, {.real = pivot}}};
    tile.field[2].real = lanes_SUM_F64((Lanes){sums, 0}, 1);
    tile.field[3].real = lanes_SUM_F64((Lanes){squares, 0}, 1);
    fold_merge((Fold){FOLD_MOMENTS, F64}, into, &tile);
    (void)position;
}

FoldRoutine *OF_VARIANT(fold)(Fold fold) {
#define OF_WIDE_TYPES(KIND) [I64] = fold_##KIND##_I64, [F32] = fold_##KIND##_F32, [F64] = fold_##KIND##_F64
#define OF_ALL_TYPES(KIND) [I32] = fold_##KIND##_I32, [U32] = fold_##KIND##_U32, OF_WIDE_TYPES(KIND)
    static FoldRoutine *const routines[][COMPONENT_COUNT] = {
        [FOLD_SUM] = {OF_WIDE_TYPES(SUM)},       [FOLD_PRODUCT] = {OF_WIDE_TYPES(PRODUCT)},
        [FOLD_MIN] = {OF_ALL_TYPES(MIN)},        [FOLD_MAX] = {OF_ALL_TYPES(MAX)},
        [FOLD_ARGMIN] = {OF_ALL_TYPES(ARGMIN)},  [FOLD_ARGMAX] = {OF_ALL_TYPES(ARGMAX)},
        [FOLD_MOMENTS] = {[F64] = fold_moments},
    };
    return routines[fold.kind][fold.component];
}

FoldRoutine *OF_VARIANT(fold_lanes)(Fold fold) {
    static FoldRoutine *const routines[][COMPONENT_COUNT] = {
        [FOLD_SUM] = {OF_WIDE_TYPES(lanes_SUM)},
        [FOLD_PRODUCT] = {[I64] = fold_lanes_PRODUCT_I64},
        [FOLD_MIN] = {OF_ALL_TYPES(lanes_MIN)},
        [FOLD_MAX] = {OF_ALL_TYPES(lanes_MAX)},
    };
    return routines[fold.kind][fold.component];
}
