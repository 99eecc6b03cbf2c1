/* The routines of the tile interpreter: each does one operation on a run of blocks of elements.
 *
 * The routines*.c files are plain loops for the compiler to vectorise. They are built once for any processor, and on
 * x86-64 again for AVX2 with FMA, and some a third time for AVX-512, to the same bits. VARIANT names the build. */
#ifndef DEW_DEVICE_CPU_TILE_ROUTINES_H
#define DEW_DEVICE_CPU_TILE_ROUTINES_H

#include "device/cpu/tile/bank.h"
#include "device/cpu/tile/bins.h"
#include "device/cpu/tile/sorting.h"
#include "ir/code.h"
#include "ir/reduction.h"

/* A tile's values stay in the first cache from one routine to the next. */
enum { BLOCK = 32, TILE = 512 };
/* How far ahead a stream is fetched: about what memory delivers while it answers one request. */
enum { CACHE_LINE = 64, PREFETCH_DISTANCE = 4096 };

/* Where a value's lanes are. Bools and narrow types have 32-bit lanes, in which an f16 is its bits. */
typedef struct {
    void *at;
    size_t step; /* lanes from block to block: BLOCK, or 0 where one block stands for all */
} Lanes;

static inline size_t lane_size(Component component) { return component_size(component) == 8 ? 8 : 4; }

/* 64 bits of lanes that all hold a value. */
static inline uint64_t lane_bits(Component component, Scalar value) {
    uint32_t word = (uint32_t)value.whole;
    if (component == F32) word = bits_of_float((float)value.real);
    if (component == F16) word = half_encode(value.real);
    return lane_size(component) == 8 ? (uint64_t)value.whole : word * 0x100000001ULL;
}

/* `operands` are positions in `lanes`. An operation's result comes first, and may be an operand too if it
 * is of the same size. A split or a join has the packed array first, and then each component. A gather has
 * its result, the offsets and the array, and then two plain numbers: which component, and the scale. */
typedef void Routine(const Lanes *lanes, const uint32_t *operands, size_t blocks);

/* Elements in rows and columns. The strides are in bytes. */
typedef struct {
    char *at;
    ptrdiff_t row_stride, column_stride;
} Plane;

/* It touches no byte but those of the elements, which have `size` each. */
typedef void CopyRoutine(Plane to, Plane from, size_t rows, size_t columns, size_t size);

/* Packs those of `count` elements whose byte is 1 and not 0. There are `kept` of them, and it writes no others. */
typedef void KeepRoutine(char *to, const char *from, const uint8_t *truths, size_t count, size_t kept, size_t size);

/* A sum, an extreme or a product of integers is first folded lane by lane, a tile at a time. */
static inline bool fold_is_by_lanes(Fold fold) { return fold_is_plain(fold) || fold_sums_floats(fold); }

/* Folds the blocks of a tile to one. */
typedef void TileRoutine(const void *values, size_t blocks, void *lanes);
/* Merges blocks into an accumulator. `position` is that of the first value, from 1. */
typedef void FoldRoutine(const void *values, size_t blocks, int64_t position, Accumulator *into);

typedef struct {
    const char *name;
    bool fuses;
    Routine *(*operation)(const Instruction *instruction);
    Routine *(*gather)(Component component, Component offset);
    Routine *(*split)(Type type);
    Routine *(*join)(Type type);
    CopyRoutine *copy;
    /* For a fold by lanes, the second takes what the first has made of each tile. A sum that this leaves not finite may
     * have overflowed in a lane. */
    TileRoutine *(*fold_tile)(Fold fold);
    FoldRoutine *(*fold_lanes)(Fold fold);
    /* Takes a tile's values, for a variance, a product of floats, and a sum of floats that must not overflow. */
    FoldRoutine *(*fold)(Fold fold);
    const BankRoutines *(*bank)(Fold fold);
    TakeRoutine *(*take)(Fold fold);
    ScanRoutine *(*scan)(Fold fold);
    KeepRoutine *keep;
    DepositRoutine *(*deposit)(Component place, Component value);
    const SortRoutines *(*sort)(const Sorting *sorting);
    bool estimates_finely; /* a reciprocal square root starts from AVX-512's estimate */
} Routines;

extern const Routines portable_routines, avx2_routines;
Routines x86_routines(bool has_avx512);

#define JOINED_NOW(a, b) a##_##b
#define JOINED(a, b) JOINED_NOW(a, b)

/* Those that are built for AVX-512 too. */
#define DECLARE_WIDE_ROUTINES(variant) \
    CopyRoutine JOINED(variant, copy); \
    TileRoutine *JOINED(variant, fold_tile)(Fold fold); \
    FoldRoutine *JOINED(variant, fold)(Fold fold); \
    FoldRoutine *JOINED(variant, fold_lanes)(Fold fold); \
    TakeRoutine *JOINED(variant, take)(Fold fold); \
    const SortRoutines *JOINED(variant, sort)(const Sorting *sorting); \
    DepositRoutine *JOINED(variant, deposit)(Component place, Component value); \
    KeepRoutine JOINED(variant, keep);

#ifdef VARIANT
#define OF_VARIANT(name) JOINED(VARIANT, name)

Routine *OF_VARIANT(math)(Op op, Component component);
const BankRoutines *OF_VARIANT(bank)(Fold fold);
ScanRoutine *OF_VARIANT(scan)(Fold fold);
DECLARE_WIDE_ROUTINES(VARIANT)

#ifdef __AVX512F__
#define VECTOR_BYTES 64
#else
#define VECTOR_BYTES 32
#endif

/* No round depends on another. */
#ifdef __clang__
#define EACH(i, count) _Pragma("clang loop vectorize(assume_safety)") for (size_t i = 0; i < (count); i++)
#else
#define EACH(i, count) _Pragma("GCC ivdep") for (size_t i = 0; i < (count); i++)
#endif

/* Of a constant count, which is worked out first: a sanitizer's check in the condition would lose the pragma. */
#define UNROLLED(i, count) _Pragma("GCC unroll 32") for (size_t i = 0, i##_end = (count); i < i##_end; i++)

/* A lane depends on no other, even where the result is written over an operand. */
#ifdef __clang__
#define EACH_LANE(i) _Pragma("clang loop vectorize(assume_safety)") for (int i = 0; i < BLOCK; i++)
#else
#define EACH_LANE(i) _Pragma("GCC ivdep") _Pragma("GCC unroll 4") for (int i = 0; i < BLOCK; i++)
#endif

/* Lanes of a and then b. `Indices` is a vector of as many integers of their size. */
#ifdef __clang__
#define SHUFFLE(Indices, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(Indices, a, b, ...) __builtin_shuffle(a, b, (Indices){__VA_ARGS__})
#endif

#if defined(__FMA__) || defined(__ARM_FEATURE_FMA) || defined(__FP_FAST_FMA)
#define HAS_FMA 1
#else
#define HAS_FMA 0
#endif
#endif

#endif
