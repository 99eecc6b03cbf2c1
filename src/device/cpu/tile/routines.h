/* The routines of the tile interpreter: each does one operation on a run of blocks of elements.
 *
 * The routines*.c files are plain loops for the compiler to vectorise. They are
 * built once for any processor, and on x86-64 again for AVX2 with FMA; VARIANT names the build. */
#ifndef DEW_DEVICE_CPU_TILE_ROUTINES_H
#define DEW_DEVICE_CPU_TILE_ROUTINES_H

#include "device/cpu/tile/bank.h"
#include "ir/code.h"
#include "ir/reduction.h"

/* A tile's values stay in the first cache from one routine to the next. */
enum { BLOCK = 32, TILE = 512 };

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
 * is of the same size. A split or a join has the packed array first, and then each component. A load or a store
 * by offsets has its value, the offsets and the array, and then two plain numbers: which component, and the scale. */
typedef void Routine(const Lanes *lanes, const uint32_t *operands, size_t blocks);

/* Merges blocks of values into an accumulator. `position` is that of the first, from 1. */
typedef void FoldRoutine(Lanes values, size_t blocks, int64_t position, Accumulator *into);

typedef struct {
    const char *name;
    bool fuses;
    Routine *(*operation)(const Instruction *instruction);
    Routine *(*access)(Op op, Component component, Component offset);
    Routine *(*split)(Type type);
    Routine *(*join)(Type type);
    FoldRoutine *(*fold)(Fold fold);
    /* For a sum, an extreme or a product of integers: takes each block as the lanes that a whole tile has been folded
     * to. A sum that this leaves not finite may have overflowed in a lane. */
    FoldRoutine *(*fold_lanes)(Fold fold);
    const BankRoutines *(*bank)(Fold fold);
    bool estimates_roots;
} Routines;

extern const Routines portable_routines, avx2_routines;
Routines avx512_routines(void);

#ifdef VARIANT
#define JOINED_NOW(a, b) a##_##b
#define JOINED(a, b) JOINED_NOW(a, b)
#define OF_VARIANT(name) JOINED(VARIANT, name)

Routine *OF_VARIANT(math)(Op op, Component component);
FoldRoutine *OF_VARIANT(fold)(Fold fold);
FoldRoutine *OF_VARIANT(fold_lanes)(Fold fold);
const BankRoutines *OF_VARIANT(bank)(Fold fold);

/* A lane depends on no other, even where the result is written over an operand. */
#ifdef __clang__
#define EACH_LANE(i) _Pragma("clang loop vectorize(assume_safety)") for (int i = 0; i < BLOCK; i++)
#else
#define EACH_LANE(i) _Pragma("GCC ivdep") _Pragma("GCC unroll 4") for (int i = 0; i < BLOCK; i++)
#endif

#if defined(__FMA__) || defined(__ARM_FEATURE_FMA) || defined(__FP_FAST_FMA)
#define HAS_FMA 1
#else
#define HAS_FMA 0
#endif
#endif

#endif
