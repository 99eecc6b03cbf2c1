/* Arithmetic, conversions, and moving between packed arrays and lanes. */
#include "device/cpu/tile/routines.h"

#include "ir/arithmetic.h"

/* Every step names three operands, so that all routines can be written alike. These are macros so that an
 * operand which the expression does not mention is never read. */
#define a (x[i])
#define b (y[i])
#define c (z[i])

#define ROUTINE(name, A, T, R, expression) \
    static void name(const Lanes *lanes, const uint32_t *operands, size_t blocks) { \
        const Lanes first = lanes[operands[1]], second = lanes[operands[2]], third = lanes[operands[3]]; \
        const A *x = first.at; \
        const T *y = second.at, *z = third.at; \
        for (R *out = lanes[operands[0]].at; blocks--; \
             out += BLOCK, x += first.step, y += second.step, z += third.step) { \
            EACH_LANE (i) out[i] = (R)(expression); \
        } \
    }

#define SAME(T) T
#define TEST(T) int32_t
#define OPERATION(OP, C, T, RESULT, expression) ROUTINE(do_##OP##_##C, T, T, RESULT(T), expression)
#define CONVERSION(FROM, T, TO, R, expression) ROUTINE(convert_##FROM##_##TO, T, T, R, expression)

ARITHMETIC(OPERATION)
CONVERSIONS(CONVERSION)
/* Masks, because compilers will not load both sides of a `?:` unasked. */
ROUTINE(select_32, int32_t, uint32_t, uint32_t, c ^ ((b ^ c) & -(uint32_t)a))
ROUTINE(select_64, int32_t, uint64_t, uint64_t, c ^ ((b ^ c) & -(uint64_t)a))
ROUTINE(copy_32, uint32_t, uint32_t, uint32_t, a)
ROUTINE(copy_64, uint64_t, uint64_t, uint64_t, a)

#undef a
#undef b
#undef c

#define GATHER(name, Offset, Stored, Lane, loaded) \
    static void gather_##name(const Lanes *lanes, const uint32_t *operands, size_t blocks) { \
        const Lanes of_offsets = lanes[operands[1]]; \
        const Offset *offsets = of_offsets.at; \
        const Stored *array = (Stored *)lanes[operands[2]].at + operands[3]; \
        const ptrdiff_t scale = operands[4]; \
        for (Lane *values = lanes[operands[0]].at; blocks--; values += BLOCK, offsets += of_offsets.step) \
            for (int i = 0; i < BLOCK; i++) values[i] = array[offsets[i] * scale] loaded; \
    }
#define GATHERS(name, widths, ...) GATHER(name, int32_t, __VA_ARGS__) GATHER(far_##name, int64_t, __VA_ARGS__)

/* The ways in which lanes are stored: X(name, widths, the stored type, the lane's, what follows a load). */
#define STORAGES(X) \
    X(truths, ONE_WIDTH, uint8_t, uint32_t, != 0) \
    X(bytes, VECTOR_WIDTHS, uint8_t, uint32_t, ) \
    X(signed_bytes, VECTOR_WIDTHS, int8_t, int32_t, ) \
    X(shorts, VECTOR_WIDTHS, uint16_t, uint32_t, ) \
    X(signed_shorts, VECTOR_WIDTHS, int16_t, int32_t, ) \
    X(words, ALL_WIDTHS, uint32_t, uint32_t, ) \
    X(longs, ALL_WIDTHS, uint64_t, uint64_t, )

#define STORAGE_ENUMERATOR(name, ...) AS_##name,
typedef enum { STORAGES(STORAGE_ENUMERATOR) } Storage;

static Storage storage_of(Component component) {
    switch (component) {
    case BOOL: return AS_truths;
    case U8: return AS_bytes;
    case I8: return AS_signed_bytes;
    case U16:
    case F16: return AS_shorts;
    case I16: return AS_signed_shorts;
    case I32:
    case U32:
    case F32: return AS_words;
    case I64:
    case F64: break;
    }
    return AS_longs;
}

STORAGES(GATHERS) /* NOLINT(bugprone-signed-char-misuse) */

static Routine *find_gather(Component component, Component offset) {
#define GATHER_ROW(name, ...) {gather_##name, gather_far_##name},
    static Routine *const gathers[][2] = {STORAGES(GATHER_ROW)};
    return gathers[storage_of(component)][offset == I64];
}

static Routine *find_operation(const Instruction *instruction) {
#define OPERATION_ENTRY(OP, C, T, RESULT, expression) [OP_##OP][C] = do_##OP##_##C,
#define CONVERSION_ENTRY(FROM, T, TO, R, expression) [FROM][TO] = convert_##FROM##_##TO,
    static Routine *const operations[OP_COUNT][COMPONENT_COUNT] = {ARITHMETIC(OPERATION_ENTRY)};
    static Routine *const conversions[COMPONENT_COUNT][COMPONENT_COUNT] = {CONVERSIONS(CONVERSION_ENTRY)};
    if (instruction->op == OP_SELECT || instruction->op == OP_MERGE)
        return lane_size(instruction->component) == 8 ? select_64 : select_32;
    if (instruction->op == OP_CONVERT)
        return conversions[conversion_source(instruction->source)][instruction->component];
    if (instruction->op == OP_REINTERPRET) return lane_size(instruction->component) == 8 ? copy_64 : copy_32;
    Routine *routine = is_float(instruction->source) ? OF_VARIANT(math)(instruction->op, instruction->source) : NULL;
    return routine ? routine : operations[instruction->op][instruction->source];
}

/* With the width known, the compiler turns these into shuffles. */
#define TRANSFERS(WIDTH, name, Stored, Lane, loaded) \
    static void split_##name##_##WIDTH(const Lanes *lanes, const uint32_t *operands, size_t blocks) { \
        const Stored *packed = lanes[operands[0]].at; \
        Lane *parts[WIDTH]; \
        for (int part = 0; part < WIDTH; part++) parts[part] = lanes[operands[1 + part]].at; \
        for (size_t at = 0; at < blocks * BLOCK; at += BLOCK, packed += (size_t)BLOCK * WIDTH) { \
            EACH_LANE (i) \
                for (int part = 0; part < WIDTH; part++) (parts[part] + at)[i] = packed[i * WIDTH + part] loaded; \
        } \
    } \
    static void join_##name##_##WIDTH(const Lanes *lanes, const uint32_t *operands, size_t blocks) { \
        const Lane *parts[WIDTH]; \
        for (int part = 0; part < WIDTH; part++) parts[part] = lanes[operands[1 + part]].at; \
        for (Stored *packed = lanes[operands[0]].at; blocks--; packed += (size_t)BLOCK * WIDTH) { \
            EACH_LANE (i) \
                for (int part = 0; part < WIDTH; part++) packed[i * WIDTH + part] = (Stored)parts[part][i]; \
            for (int part = 0; part < WIDTH; part++) parts[part] += lanes[operands[1 + part]].step; \
        } \
    }

#define ONE_WIDTH(X, ...) X(1, __VA_ARGS__)
#define VECTOR_WIDTHS(X, ...) X(1, __VA_ARGS__) X(2, __VA_ARGS__) X(3, __VA_ARGS__) X(4, __VA_ARGS__)
#define ALL_WIDTHS(X, ...) VECTOR_WIDTHS(X, __VA_ARGS__) X(9, __VA_ARGS__) X(16, __VA_ARGS__)

#define ALL_TRANSFERS(name, widths, ...) widths(TRANSFERS, name, __VA_ARGS__)
STORAGES(ALL_TRANSFERS) /* NOLINT(bugprone-signed-char-misuse) */

static Routine *find_transfer(Type type, bool joins) {
#define ENTRY(WIDTH, name) [AS_##name][WIDTH] = {split_##name##_##WIDTH, join_##name##_##WIDTH},
#define ENTRIES(name, widths, ...) widths(ENTRY, name)
    static Routine *const transfers[][MOST_COMPONENTS + 1][2] = {STORAGES(ENTRIES)};
    return transfers[storage_of(type.component)][structure_count(type.structure)][joins];
}

static Routine *find_split(Type type) { return find_transfer(type, false); }
static Routine *find_join(Type type) { return find_transfer(type, true); }

#define QUOTED_NOW(name) #name
#define QUOTED(name) QUOTED_NOW(name)

const Routines OF_VARIANT(routines) = {
    .name = QUOTED(VARIANT),
    .fuses = HAS_FMA,
    .operation = find_operation,
    .gather = find_gather,
    .copy = OF_VARIANT(copy),
    .split = find_split,
    .join = find_join,
    .fold = OF_VARIANT(fold),
    .fold_tile = OF_VARIANT(fold_tile),
    .fold_lanes = OF_VARIANT(fold_lanes),
    .bank = OF_VARIANT(bank),
    .take = OF_VARIANT(take),
    .scan = OF_VARIANT(scan),
    .keep = OF_VARIANT(keep),
    .deposit = OF_VARIANT(deposit),
    .sort = OF_VARIANT(sort),
};
