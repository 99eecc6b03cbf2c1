/* The instructions that dew uses, and their encodings: VEX for AVX2 with FMA, and EVEX for AVX-512. Masks are
 * vectors under both, and pass through the register k1 where AVX-512 needs them there, but for those of masks.c. */
#ifndef DEW_DEVICE_CPU_NATIVE_X86_X86_H
#define DEW_DEVICE_CPU_NATIVE_X86_X86_H

#include "device/cpu/native/target.h"
#include "lang/arms.h"

/* Where an instruction's result and its sources a, b and c go in its encoding. */
typedef enum {
    UNARY,       /* reg = f(r/m) */
    BINARY,      /* reg = f(vvvv, r/m) */
    COMMUTATIVE, /* the same, either way round */
    BLEND,       /* reg = f(vvvv, r/m, the register in the immediate) */
    MASKED,      /* reg = f(itself, r/m), in the lanes of the mask c */
    PICK,        /* reg = the words of itself and r/m that the indices in vvvv choose */
    FUSED,       /* a*b and c; the opcode is that of the 132 order, and 213 and 231 follow by 0x10 */
    EXTRACT,     /* r/m = f(reg) */
    STORE,       /* the address a, in r/m, gets reg */
    TEST,        /* of a, in a register */
    TOUCH,       /* of the address a */
    SCALAR_ONLY, /* of lane 0 of each source, wherever it is */
    CONTROL,
} Layout;

enum { NO_PREFIX, P66, PF3 };
enum { MAP_0F = 1, MAP_0F38, MAP_0F3A };
enum {
    W1 = 1,
    XMM = 2,
    IMMEDIATE = 4,
    LONGS = 8,   /* W1 under EVEX alone */
    MASK = 16,   /* its result is one */
    HALVES = 32, /* under EVEX its opcode is two more */
    EVEX = 64,   /* it has no other encoding, whatever the size of the vectors */
};

/* X(name, layout, prefix, map, opcode, flags). Each _32 is directly followed by its _64, for the other lane size. */
/* clang-format off */
#define FLOAT_PAIR(X, name, layout, opcode, flags) \
    X(name##_32, layout, NO_PREFIX, MAP_0F, opcode, flags) X(name##_64, layout, P66, MAP_0F, opcode, (flags) | LONGS)
#define WIDTH_PAIR(X, name, layout, opcode) \
    X(name##_32, layout, P66, MAP_0F38, opcode, 0) X(name##_64, layout, P66, MAP_0F38, opcode, W1)

#define X86_INSTRUCTIONS(X) \
    FLOAT_PAIR(X, ADD, COMMUTATIVE, 0x58, 0) \
    FLOAT_PAIR(X, MULTIPLY, COMMUTATIVE, 0x59, 0) \
    FLOAT_PAIR(X, SUBTRACT, BINARY, 0x5C, 0) \
    FLOAT_PAIR(X, DIVIDE, BINARY, 0x5E, 0) \
    FLOAT_PAIR(X, LESSER, BINARY, 0x5D, 0)  /* a < b ? a : b */ \
    FLOAT_PAIR(X, GREATER, BINARY, 0x5F, 0) /* a > b ? a : b */ \
    FLOAT_PAIR(X, SQRT, UNARY, 0x51, 0) \
    FLOAT_PAIR(X, COMPARE, BINARY, 0xC2, IMMEDIATE | MASK) \
    FLOAT_PAIR(X, UNPACK_LOW, BINARY, 0x14, 0) \
    FLOAT_PAIR(X, UNPACK_HIGH, BINARY, 0x15, 0) \
    X(ROUND_32, UNARY, P66, MAP_0F3A, 0x08, IMMEDIATE) X(ROUND_64, UNARY, P66, MAP_0F3A, 0x09, IMMEDIATE | LONGS) \
    WIDTH_PAIR(X, FMA, FUSED, 0x98) \
    WIDTH_PAIR(X, FMA_SUBTRACT, FUSED, 0x9A) \
    WIDTH_PAIR(X, FMA_NEGATED, FUSED, 0x9C) \
    \
    X(PLUS_32, COMMUTATIVE, P66, MAP_0F, 0xFE, 0) X(PLUS_64, COMMUTATIVE, P66, MAP_0F, 0xD4, LONGS) \
    X(MINUS_32, BINARY, P66, MAP_0F, 0xFA, 0) X(MINUS_64, BINARY, P66, MAP_0F, 0xFB, LONGS) \
    X(SAME_32, COMMUTATIVE, P66, MAP_0F, 0x76, MASK) X(SAME_64, COMMUTATIVE, P66, MAP_0F38, 0x29, MASK | LONGS) \
    X(ABOVE_32, BINARY, P66, MAP_0F, 0x66, MASK) X(ABOVE_64, BINARY, P66, MAP_0F38, 0x37, MASK | LONGS) /* signed */ \
    WIDTH_PAIR(X, SHIFT_LEFT, BINARY, 0x47) \
    WIDTH_PAIR(X, SHIFT_RIGHT, BINARY, 0x45) \
    X(SHIFT_SIGNED, BINARY, P66, MAP_0F38, 0x46, 0) \
    X(TIMES, COMMUTATIVE, P66, MAP_0F38, 0x40, 0) \
    X(TIMES_HALVES, COMMUTATIVE, P66, MAP_0F, 0xF4, LONGS) /* the low 32 bits of each 64, unsigned */ \
    X(MIN_SIGNED, COMMUTATIVE, P66, MAP_0F38, 0x39, 0) X(MAX_SIGNED, COMMUTATIVE, P66, MAP_0F38, 0x3D, 0) \
    X(MIN_UNSIGNED, COMMUTATIVE, P66, MAP_0F38, 0x3B, 0) X(MAX_UNSIGNED, COMMUTATIVE, P66, MAP_0F38, 0x3F, 0) \
    X(ABS_SIGNED, UNARY, P66, MAP_0F38, 0x1E, 0) \
    X(AND, COMMUTATIVE, NO_PREFIX, MAP_0F, 0x54, 0) X(AND_NOT, BINARY, NO_PREFIX, MAP_0F, 0x55, 0) /* ~a & b */ \
    X(OR, COMMUTATIVE, NO_PREFIX, MAP_0F, 0x56, 0) X(XOR, COMMUTATIVE, NO_PREFIX, MAP_0F, 0x57, 0) \
    X(CHOOSE, BLEND, P66, MAP_0F3A, 0x4A, 0) /* c ? b : a. The immediate is the size of a lane */ \
    \
    /* Those that widen take the low half of a vector, and those that narrow give one. */ \
    X(F32_FROM_I32, UNARY, NO_PREFIX, MAP_0F, 0x5B, 0) X(I32_FROM_F32, UNARY, PF3, MAP_0F, 0x5B, 0) \
    X(F64_FROM_F32, UNARY, NO_PREFIX, MAP_0F, 0x5A, 0) X(F32_FROM_F64, UNARY, P66, MAP_0F, 0x5A, LONGS) \
    X(F64_FROM_I32, UNARY, PF3, MAP_0F, 0xE6, 0) X(I32_FROM_F64, UNARY, P66, MAP_0F, 0xE6, LONGS) \
    X(I64_FROM_I32, UNARY, P66, MAP_0F38, 0x25, 0) X(I64_FROM_U32, UNARY, P66, MAP_0F38, 0x35, 0) \
    X(I32_FROM_U8, UNARY, P66, MAP_0F38, 0x31, 0) X(I32_FROM_U16, UNARY, P66, MAP_0F38, 0x33, 0) \
    X(F32_FROM_F16, UNARY, P66, MAP_0F38, 0x13, 0) X(F16_FROM_F32, EXTRACT, P66, MAP_0F3A, 0x1D, IMMEDIATE) \
    \
    X(SHUFFLE, BINARY, NO_PREFIX, MAP_0F, 0xC6, IMMEDIATE) \
    X(SHUFFLE_BYTES, BINARY, P66, MAP_0F38, 0x00, 0) \
    X(PERMUTE_WORDS, BINARY, P66, MAP_0F38, 0x36, 0) /* b by the indices a */ \
    X(PERMUTE_LONGS, UNARY, P66, MAP_0F3A, 0x01, W1 | IMMEDIATE) \
    X(BROADCAST_32, UNARY, P66, MAP_0F38, 0x58, 0) X(BROADCAST_64, UNARY, P66, MAP_0F38, 0x59, LONGS) \
    X(BROADCAST_BYTE, UNARY, P66, MAP_0F38, 0x78, 0) X(BROADCAST_SHORT, UNARY, P66, MAP_0F38, 0x79, 0) \
    X(INSERT_HALF, BINARY, P66, MAP_0F3A, 0x18, IMMEDIATE | HALVES) \
    X(INSERT_QUARTER, BINARY, P66, MAP_0F3A, 0x18, IMMEDIATE) /* 16 bytes */ \
    X(EXTRACT_HALF, EXTRACT, P66, MAP_0F3A, 0x19, IMMEDIATE | HALVES) \
    \
    X(MOVE, UNARY, NO_PREFIX, MAP_0F, 0x10, 0) X(LOAD_HALF, UNARY, NO_PREFIX, MAP_0F, 0x10, XMM) \
    X(STORE, STORE, NO_PREFIX, MAP_0F, 0x11, 0) X(STORE_HALF, STORE, NO_PREFIX, MAP_0F, 0x11, XMM) \
    X(STREAM, STORE, NO_PREFIX, MAP_0F, 0x2B, 0) X(STREAM_HALF, STORE, NO_PREFIX, MAP_0F, 0x2B, XMM) \
    X(STORE_HIGH_HALF, STORE, P66, MAP_0F3A, 0x19, IMMEDIATE) X(STORE_QUARTER, STORE, P66, MAP_0F, 0xD6, XMM) \
    X(PREFETCH, TOUCH, NO_PREFIX, MAP_0F, 0x18, 0) \
    X(LOAD_LANE_32, UNARY, P66, MAP_0F, 0x6E, XMM) X(LOAD_LANE_64, UNARY, P66, MAP_0F, 0x6E, XMM | W1) /* the first */ \
    X(INSERT_LANE_32, BINARY, P66, MAP_0F3A, 0x22, XMM | IMMEDIATE) \
    X(INSERT_LANE_64, BINARY, P66, MAP_0F3A, 0x22, XMM | IMMEDIATE | W1) \
    X(ROUGH_ESTIMATE, UNARY, NO_PREFIX, MAP_0F, 0x52, 0) /* of 1/sqrt; AVX2's alone */ \
    \
    /* These are AVX-512's alone. */ \
    X(PICK, PICK, P66, MAP_0F38, 0x7E, 0) X(STORE_BYTES, STORE, PF3, MAP_0F38, 0x31, 0) \
    X(FROM_MASK_32, UNARY, PF3, MAP_0F38, 0x38, 0) X(FROM_MASK_64, UNARY, PF3, MAP_0F38, 0x38, W1) \
    X(TO_MASK_32, UNARY, PF3, MAP_0F38, 0x39, 0) X(TO_MASK_64, UNARY, PF3, MAP_0F38, 0x39, W1) \
    X(CHOOSE_BY_MASK_32, BINARY, P66, MAP_0F38, 0x64, 0) X(CHOOSE_BY_MASK_64, BINARY, P66, MAP_0F38, 0x64, LONGS) \
    FLOAT_PAIR(X, LESSER_WHERE, MASKED, 0x5D, 0) FLOAT_PAIR(X, GREATER_WHERE, MASKED, 0x5F, 0) \
    X(ESTIMATE_32, UNARY, P66, MAP_0F38, 0x4E, EVEX) X(ESTIMATE_64, UNARY, P66, MAP_0F38, 0x4E, EVEX | W1) /* of 1/sqrt */ \
    X(TEST_TO_MASK, BINARY, P66, MAP_0F38, 0x27, 0) \
    \
    X(TEST, TEST, P66, MAP_0F38, 0x17, 0) \
    X(LOW_32, EXTRACT, P66, MAP_0F, 0x7E, XMM) X(LOW_64, EXTRACT, P66, MAP_0F, 0x7E, XMM | W1) /* to an integer */ \
    \
    /* The rest are several instructions each. These point the stream FETCHED at elements of the array that the \
     * immediate numbers: the one at the offset a; those at the offsets in the frame's first block; and those of an \
     * OP_OFFSET of a, b and c, where b rises. */ \
    X(FETCH_ONE_32, SCALAR_ONLY, 0, 0, 0, 0) X(FETCH_ONE_64, SCALAR_ONLY, 0, 0, 0, 0) \
    X(FETCH_EACH_32, SCALAR_ONLY, 0, 0, 0, 0) X(FETCH_EACH_64, SCALAR_ONLY, 0, 0, 0, 0) \
    X(FETCH_RUN, SCALAR_ONLY, 0, 0, 0, 0) \
    /* The first points it at that array, and the others give 16 bytes of its scalars, by the offsets at a. */ \
    X(FETCH_ARRAY, SCALAR_ONLY, 0, 0, 0, 0) X(GATHER_32, SCALAR_ONLY, 0, 0, 0, 0) X(GATHER_64, SCALAR_ONLY, 0, 0, 0, 0) \
    /* One 32-bit integer of two, into the frame. */ \
    X(WORD_PLUS, SCALAR_ONLY, 0, 0, 0x03, 0) X(WORD_MINUS, SCALAR_ONLY, 0, 0, 0x2B, 0) \
    X(WORD_TIMES, SCALAR_ONLY, 0, MAP_0F, 0xAF, 0) \
    X(WORD_MIN, SCALAR_ONLY, 0, MAP_0F, 0x4F, 0) X(WORD_MAX, SCALAR_ONLY, 0, MAP_0F, 0x4C, 0) \
    X(CALL, SCALAR_ONLY, 0, 0, 0, 0) /* the frame's routine. The immediate is the last part of a Callback */ \
    X(DEPOSIT, SCALAR_ONLY, 0, 0, 0, 0) /* likewise */ \
    /* An arm is between the first two, and is skipped unless a mask is set. COPY gives a vector that it may REPLACE. */ \
    X(BEGIN_ARM, TEST, 0, 0, 0, 0) X(END_ARM, SCALAR_ONLY, 0, 0, 0, 0) \
    X(BEGIN_OTHER_ARM, TEST, 0, 0, 0, 0) /* the same, but skipped if one is */ \
    X(COPY, UNARY, 0, 0, 0, 0) X(REPLACE, STORE, 0, 0, 0, 0) \
    X(BEGIN_TILE, CONTROL, 0, 0, 0, 0) X(END_TILE, CONTROL, 0, 0, 0, 0) /* only a reduction repeats this */ \
    X(BEGIN_ROUND, CONTROL, 0, 0, 0, 0) X(END_ROUND, CONTROL, 0, 0, 0, 0) \
    /* A loop of the language's is these, in order. Unless a mask is set, ENTER goes to LEAVE, and STAY to after \
     * the repeat. That goes to TOP if a mask is set; or else adds one to the integer a, and goes there if it was \
     * less than b. */ \
    X(ENTER, CONTROL, 0, 0, 0, 0) X(TOP, CONTROL, 0, 0, 0, 0) X(STAY, TEST, 0, 0, 0, 0) \
    X(REPEAT_IF_ANY, CONTROL, 0, 0, 0, 0) X(REPEAT_COUNTING, CONTROL, 0, 0, 0, 0) X(LEAVE, CONTROL, 0, 0, 0, 0)
/* clang-format on */

#define X86_ENUMERATOR(name, ...) X86_##name,
typedef enum { X86_INSTRUCTIONS(X86_ENUMERATOR) X86_COUNT } X86;

typedef struct {
    uint8_t layout, prefix, map, opcode, flags;
    uint8_t mask; /* the register that chooses its lanes, or 0 */
} Encoding;

extern const Encoding x86_encodings[X86_COUNT];

/* The immediates of X86_COMPARE, and of those that round. */
enum { IS_EQUAL = 0, IS_LESS = 1, IS_LESS_EQUAL = 2, IS_UNORDERED = 3, IS_NOT_EQUAL = 4, IS_ORDERED = 7 };
enum { IS_GREATER_EQUAL = 13, IS_GREATER = 14 };
enum { TO_NEAREST = 0, DOWNWARD = 9, UPWARD = 10, TOWARD_ZERO = 11 };

enum { AVX2_BYTES = 32, AVX512_BYTES = 64 };

static inline unsigned x86_registers(const Request *request) { return request->vector_bytes / 2; }

/* The members of x86_target. */
unsigned x86_vector_bytes(const Kernel *kernel, unsigned widest);
bool x86_passes_through_longs(const Instruction *instruction);
bool x86_needs_calls(const Kernel *kernel);
bool x86_select(Machine *machine, const Request *request, Status *status);
size_t x86_encode(const Machine *machine, const Request *request, Buffer *code);

bool x86_calls_back(X86 opcode);
/* The mask registers are numbered after the vectors'. */
enum { FIRST_MASK = 32 };
void x86_keep_masks(Machine *machine);

/* The number of the stream that a fetch has set. The next one moves it, so its elements are to be loaded at once. */
enum { FETCHED = UINT16_MAX };

/* An overlay and a math function have arms of their own, within those of the kernel. */
enum { MOST_OPEN_ARMS = MOST_ARM_DEPTH + 3 };

#endif
