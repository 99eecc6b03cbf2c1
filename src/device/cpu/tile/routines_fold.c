/* Folds of a tile. Each of a block's lanes folds its own values, in the values' own type; the lanes are then
 * combined in 64 bits. The order is fixed, and a lane of floats is too short to lose much. */
#include "device/cpu/tile/routines.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#define AS_SCALAR(C, value) (is_float(C) ? (Scalar){.real = (double)(value)} : (Scalar){.whole = (int64_t)(value)})

#define COMBINE(KIND, T, a, b) FOLD_COMBINE(fold_op((Fold){.kind = FOLD_##KIND}), T, a, b)

/* Blocks of the type T to one of the type Wide. */
#define DOWN_LANES(name, KIND, T, Wide) \
    static inline __attribute__((always_inline)) void name(const void *values, size_t blocks, void *to) { \
        const T *x = values; \
        Wide lanes[BLOCK]; \
        EACH_LANE (i) lanes[i] = x[i]; \
        while (x += BLOCK, --blocks) { \
            EACH_LANE (i) { \
                Wide a = lanes[i], b = x[i]; \
                lanes[i] = COMBINE(KIND, Wide, a, b); \
            } \
        } \
        EACH_LANE (i) ((Wide *)to)[i] = lanes[i]; \
    }

/* One block to a number, by halves. It spoils the block. */
#define ACROSS_LANES(name, KIND, T) \
    static inline __attribute__((always_inline)) T name(T *lanes) { \
        _Pragma("GCC unroll 8") for (int half = BLOCK / 2; half; half /= 2) for (int i = 0; i < half; i++) { \
            T a = lanes[i], b = lanes[i + half]; \
            lanes[i] = COMBINE(KIND, T, a, b); \
        } \
        return lanes[0]; \
    }

#define LANE_FOLD(KIND, C, T) \
    DOWN_LANES(down_##KIND##_##C, KIND, T, T) \
    ACROSS_LANES(across_##KIND##_##C, KIND, T) \
    static void fold_tile_##KIND##_##C(const void *values, size_t blocks, void *lanes) { \
        down_##KIND##_##C(values, blocks, lanes); \
    }

#define PLAIN_FOLD(KIND, C, T) \
    LANE_FOLD(KIND, C, T) \
    static inline __attribute__((always_inline)) T all_##KIND##_##C(const void *values, size_t blocks) { \
        T lanes[BLOCK]; \
        down_##KIND##_##C(values, blocks, lanes); \
        return across_##KIND##_##C(lanes); \
    } \
    static void fold_lanes_##KIND##_##C(const void *values, size_t blocks, int64_t position, Accumulator *into) { \
        (void)position; \
        fold_merge((Fold){FOLD_##KIND, C}, into, &(Accumulator){{AS_SCALAR(C, all_##KIND##_##C(values, blocks))}}); \
    }

#define ORDER_FOLDS(C, T) \
    PLAIN_FOLD(MIN, C, T) \
    PLAIN_FOLD(MAX, C, T)

ORDER_FOLDS(I32, int32_t)
ORDER_FOLDS(U32, uint32_t)
ORDER_FOLDS(I64, int64_t)
ORDER_FOLDS(F32, float)
ORDER_FOLDS(F64, double)
PLAIN_FOLD(SUM, I64, uint64_t)
PLAIN_FOLD(PRODUCT, I64, uint64_t)
LANE_FOLD(SUM, F64, double)
DOWN_LANES(down_SUM_F32, SUM, float, float)
DOWN_LANES(widen_sums, SUM, float, double)
ACROSS_LANES(across_fractions, PRODUCT, double)

static void fold_tile_SUM_F32(const void *values, size_t blocks, void *lanes) { down_SUM_F32(values, blocks, lanes); }

static void fold_lanes_SUM_F32(const void *values, size_t blocks, int64_t position, Accumulator *into) {
    double lanes[BLOCK];
    widen_sums(values, blocks, lanes);
    sum_add(&into->field[0].real, &into->field[1].real, across_SUM_F64(lanes), 0);
    (void)position;
}

/* Each tile is halved to a few lanes, which keep what their roundings lose. */
static void fold_lanes_SUM_F64(const void *values, size_t blocks, int64_t position, Accumulator *into) {
    enum { FEW = 4 };
    double sums[FEW] = {0}, lost[FEW] = {0};
    for (const double *x = values; blocks--; x += BLOCK) {
        _Pragma("GCC unroll 1") for (int i = 0; i < FEW; i++) {
            double low = (x[i] + x[i + 16]) + (x[i + 8] + x[i + 24]),
                   high = (x[i + 4] + x[i + 20]) + (x[i + 12] + x[i + 28]);
            sum_add_hastily(&sums[i], &lost[i], low + high, 0);
        }
    }
    for (int i = 0; i < FEW; i++) sum_add_hastily(&into->field[0].real, &into->field[1].real, sums[i], lost[i]);
    (void)position;
}

/* A tile whose lanes overflow is summed again, shrunk. */
#define CAREFUL_SUM(C, T) \
    static void fold_SUM_##C(const void *values, size_t blocks, int64_t position, Accumulator *into) { \
        T lanes[BLOCK]; \
        double wide[BLOCK], lost = 0; \
        down_SUM_##C(values, blocks, lanes); \
        EACH_LANE (i) wide[i] = lanes[i]; \
        double sum = across_SUM_F64(wide); \
        if (!is_finite(sum)) { \
            EACH_LANE (i) wide[i] = 0; \
            for (const T *x = values; blocks--; x += BLOCK) \
                EACH_LANE (i) wide[i] += sum_shrink(x[i]); \
            sum_set_shrunk(&sum, &lost, across_SUM_F64(wide)); \
        } \
        sum_add(&into->field[0].real, &into->field[1].real, sum, lost); \
        (void)position; \
    }
CAREFUL_SUM(F32, float)
CAREFUL_SUM(F64, double)

/* A tile has so few values that their fractions can be multiplied without a check. */
#define FLOAT_PRODUCT(C, T) \
    static void fold_PRODUCT_##C(const void *values, size_t blocks, int64_t position, Accumulator *into) { \
        double fractions[BLOCK], exponents[BLOCK] = {0}; \
        EACH_LANE (i) fractions[i] = 1; \
        for (const T *x = values; blocks--; x += BLOCK) { \
            EACH_LANE (i) { \
                Split split = split_double(x[i]); \
                fractions[i] *= split.fraction; \
                exponents[i] += split.exponent; \
            } \
        } \
        double fraction = into->field[0].real * across_fractions(fractions); \
        product_set(into->field, fraction, into->field[1].real + across_SUM_F64(exponents)); \
        (void)position; \
    }
_Static_assert(TILE <= 600, "the product of a tile's fractions must be finite");
FLOAT_PRODUCT(F64, double)
FLOAT_PRODUCT(F32, float)

typedef double Reals __attribute__((vector_size(VECTOR_BYTES)));
enum { REALS = VECTOR_BYTES / sizeof(double) };

static inline __attribute__((always_inline)) double add_across(Reals *vectors, size_t count) {
    for (size_t half = count / 2; half; half /= 2)
        UNROLLED (i, half) vectors[i] += vectors[i + half];
    double lanes[REALS];
    UNROLLED (i, REALS) lanes[i] = vectors[0][i];
    UNROLLED (step, (size_t)__builtin_ctz(REALS))
        UNROLLED (i, REALS / 2U >> step) lanes[i] += lanes[i + (REALS / 2 >> step)];
    return lanes[0];
}

#if VECTOR_BYTES == 64
#define ADD_SQUARES(sums, x) ((sums) = _mm512_fmadd_pd(x, x, sums))
#define LOAD_F32(at) _mm512_cvtps_pd(_mm256_loadu_ps(at))
#elif defined(__AVX2__)
#define ADD_SQUARES(sums, x) ((sums) = _mm256_fmadd_pd(x, x, sums))
#define LOAD_F32(at) _mm256_cvtps_pd(_mm_loadu_ps(at))
#else
#define ADD_SQUARES(sums, x) ((sums) += (x) * (x))
#define LOAD_F32(at) ((Reals){(at)[0], (at)[1], (at)[2], (at)[3]})
#endif
typedef Reals LooseReals __attribute__((aligned(1)));
#define LOAD_F64(at) (*(const LooseReals *)(at))

/* Half a block's lanes, each with two sums, fill AVX2's registers. */
#define MOMENTS(C, T) \
    static void fold_MOMENTS_##C(const void *values, size_t blocks, int64_t position, Accumulator *into) { \
        enum { LANES = BLOCK / 2, VECTORS = LANES / REALS }; \
        const T *x = values; \
        double pivot = x[0]; \
        Reals sums[VECTORS], squares[VECTORS]; \
        UNROLLED (i, VECTORS) sums[i] = squares[i] = (Reals){0}; \
        for (const T *end = x + blocks * BLOCK; x < end; x += LANES) { \
            __builtin_prefetch((const char *)x + PREFETCH_DISTANCE, 0, 2); \
            UNROLLED (i, VECTORS) { \
                Reals deviations = LOAD_##C(x + i * REALS) - pivot; \
                sums[i] += deviations; \
                ADD_SQUARES(squares[i], deviations); \
            } \
        } \
        Accumulator tile = {{{.real = (double)(blocks * BLOCK)}, {.real = pivot}}}; \
        tile.field[2].real = add_across(sums, VECTORS); \
        tile.field[3].real = add_across(squares, VECTORS); \
        fold_merge((Fold){FOLD_MOMENTS, F64}, into, &tile); \
        (void)position; \
    }
MOMENTS(F32, float)
MOMENTS(F64, double)

#define OF_FLOATS(name) [F32] = name##_F32, [F64] = name##_F64
#define OF_ALL_TYPES(name) [I32] = name##_I32, [U32] = name##_U32, [I64] = name##_I64, OF_FLOATS(name)
#define BY_LANES(name) \
    [FOLD_SUM] = {[I64] = name##_SUM_I64, OF_FLOATS(name##_SUM)}, [FOLD_PRODUCT] = {[I64] = name##_PRODUCT_I64}, \
    [FOLD_MIN] = {OF_ALL_TYPES(name##_MIN)}, [FOLD_MAX] = {OF_ALL_TYPES(name##_MAX)}

TileRoutine *OF_VARIANT(fold_tile)(Fold fold) {
    static TileRoutine *const routines[][COMPONENT_COUNT] = {BY_LANES(fold_tile)};
    return routines[fold.kind][fold.component];
}

FoldRoutine *OF_VARIANT(fold_lanes)(Fold fold) {
    static FoldRoutine *const routines[][COMPONENT_COUNT] = {BY_LANES(fold_lanes)};
    return routines[fold.kind][fold.component];
}

FoldRoutine *OF_VARIANT(fold)(Fold fold) {
    static FoldRoutine *const routines[][COMPONENT_COUNT] = {
        [FOLD_SUM] = {OF_FLOATS(fold_SUM)},
        [FOLD_PRODUCT] = {OF_FLOATS(fold_PRODUCT)},
        [FOLD_MOMENTS] = {OF_FLOATS(fold_MOMENTS)},
    };
    return routines[fold.kind][fold.component];
}
