/* What the parts of the x86 instruction selector share. select.c walks the kernel, bundle.c has the
 * basic steps, and the others select arithmetic, math functions, transfers to and from arrays, gathers, loops,
 * branches, overlaid arms and folds. */
#ifndef DEW_DEVICE_CPU_NATIVE_X86_SELECT_H
#define DEW_DEVICE_CPU_NATIVE_X86_SELECT_H

#include "base/limits.h"
#include "device/cpu/native/x86/x86.h"
#include "ir/analysis.h"

/* One value for all the elements that are worked on together. A bool is a mask, in lanes of either size. */
typedef struct {
    uint8_t size; /* of a lane: 4 or 8 */
    Vector at[MOST_IN_BUNDLE];
} Bundle;

enum { MOST_PINNED = 16 };

/* An open loop. Where its lanes may leave in different rounds it is masked, and keeps those still in it in `kept`. */
typedef struct {
    Ref head, end;
    bool masked;
    Bundle kept, outer; /* the latter is what was active before it */
    unsigned pinned;    /* how many of its variables' vectors live in registers while it runs */
    Vector homes[MOST_PINNED], registers[MOST_PINNED];
} Loop;

/* An open arm. */
typedef struct {
    Bundle mask, outer; /* the lanes that take it, and what was active before it */
    uint32_t leaves;    /* how many had been selected before it */
} Arm;

typedef struct {
    Machine *machine;
    const Request *request;
    const Kernel *kernel;
    const Instruction *instructions;
    Spread *spreads;
    Bundle *values;           /* of each instruction; of size 0 until it is selected */
    Vector *words;            /* of each instruction, its first lane as an integer in the frame; or 0 */
    bool *is_read_afterwards; /* of each state: whether it has an OP_FINAL */
    uint32_t next_word;
    Table constants;
    unsigned first; /* element of the round at which the bundles begin */
    Vector rare;    /* the masks of the rare cases of the function that is being selected, all in one */
    Bundle usual;   /* what that function's open arm may change, and the masks from before it */
    Vector usual_rare;
    Bundle active; /* the lanes that are in the innermost loop or arm; of size 0 for all */
    Loop loops[LIMIT_LOOP_DEPTH];
    Arm arms[MOST_OPEN_ARMS];
    unsigned depth, arm_depth;
    bool overlays, is_overlaid;      /* the open arm is being selected twice; and this is the time for one vector */
    LIST(Ref) leaves;                /* that have been selected within an arm, and are to be forgotten after it */
    Vector (*lanes)[MOST_IN_BUNDLE]; /* of each inline fold, where they are held in registers */
    Callback deposits;               /* that are queued */
} Selector;

/* A leaf is selected when it is first asked for. */
Bundle value_of(Selector *selector, Ref ref);
/* Selects instructions in order. No branch or loop begins among them and ends after them. */
void select_range(Selector *selector, Ref first, Ref end);
/* Sets the values of the loads of one element, which stand together. */
void set_parts(Selector *selector, Ref ref, const Bundle *parts);

static inline Spread spread_at(const Selector *selector, Ref ref) { return selector->spreads[ref]; }
static inline unsigned vector_bytes(const Selector *selector) { return selector->request->vector_bytes; }
static inline bool has_avx512(const Selector *selector) { return vector_bytes(selector) == AVX512_BYTES; }

static inline unsigned bundle_count(const Selector *selector, unsigned size) {
    return selector->request->together * size / vector_bytes(selector);
}

/* The _32 or _64 form of an instruction. */
#define SIZED(name, size) ((X86)(X86_##name##_32 + ((size) == 8)))

Vector vector_at(Selector *selector, Location home, bool address);
Vector vector_constant(Selector *selector, const void *bytes);
/* Under AVX-512, any words of a and then b. */
Vector vector_pick(Selector *selector, Vector a, Vector b, const uint32_t *picks);
Vector vector_op(Selector *selector, X86 opcode, unsigned immediate, Vector a, Vector b, Vector c);
/* For an instruction without a result, or with one in a register of its own. */
void vector_effect(Selector *selector, X86 opcode, unsigned immediate, Vector result, Vector a, Vector b);
void vector_fetch(Selector *selector, X86 opcode, unsigned array, Vector a, Vector b, Vector c);
/* Within an arm, of a COPY from before it. */
void vector_replace(Selector *selector, Vector copy, Vector value);
/* Room in the frame for one 32-bit integer, and one that is computed there. */
Vector vector_new_word(Selector *selector);
Vector vector_word_op(Selector *selector, X86 opcode, Vector a, Vector b);
/* Addresses. */
Vector vector_in_frame(Selector *selector, size_t offset);
Vector vector_in_block(Selector *selector, size_t block, size_t offset);

Bundle bundle_repeat(unsigned size, Vector vector);
Bundle bundle_bits(Selector *selector, unsigned size, uint64_t bits);
Bundle bundle_real(Selector *selector, unsigned size, double value);
Bundle bundle_constant(Selector *selector, Component component, Scalar value);
/* first, first + 1 and so on. */
Bundle bundle_rising(Selector *selector, unsigned size, unsigned first);
/* The sign bit of each lane. */
Bundle bundle_signs(Selector *selector, unsigned size);

Bundle bundle_op1(Selector *selector, X86 opcode, unsigned immediate, Bundle a);
Bundle bundle_op2(Selector *selector, X86 opcode, Bundle a, Bundle b);
Bundle bundle_op3(Selector *selector, X86 opcode, Bundle a, Bundle b, Bundle c);
Bundle bundle_compare(Selector *selector, unsigned predicate, Bundle a, Bundle b);
Bundle bundle_shuffle(Selector *selector, Bundle a, Bundle b, unsigned picks);
Bundle bundle_not(Selector *selector, Bundle a);
Bundle bundle_abs(Selector *selector, Bundle a);
Bundle bundle_choose(Selector *selector, Bundle mask, Bundle yes, Bundle no);
Bundle bundle_widen(Selector *selector, X86 opcode, Bundle a);
Bundle bundle_narrow(Selector *selector, X86 opcode, Bundle a);
/* The low or the high 32 bits of each 64. */
Bundle bundle_words(Selector *selector, Bundle a, bool high);
Bundle bundle_mask(Selector *selector, Bundle mask, unsigned size);
/* All its vectors' bits in one. */
Vector bundle_any(Selector *selector, Bundle a);
void bundle_to_frame(Selector *selector, size_t offset, Bundle a);
void bundle_to_block(Selector *selector, size_t block, Bundle a);

/* For code that has a `selector`. A constant takes the size of the bundle `a`. */
#define OP1(opcode, immediate, a) bundle_op1(selector, opcode, immediate, a)
#define OP2(opcode, a, b) bundle_op2(selector, opcode, a, b)
#define REAL(value) bundle_real(selector, a.size, value)
#define WHOLE(value) bundle_bits(selector, a.size, value)

/* Whether an instruction is selected here, and not left to a routine. */
bool arithmetic_is_inline(const Instruction *instruction);
/* `plain` has a bit for each operand that is a constant, and not NaN. */
Bundle select_arithmetic(Selector *selector, Op op, Component source, const Bundle *operands, unsigned plain);
Bundle select_conversion(Selector *selector, Bundle a, Component from, Component to);
/* Makes lanes of a narrow type from their low bits. */
Bundle select_extension(Selector *selector, Bundle a, Component component);

bool math_is_inline(const Instruction *instruction);
Bundle select_math(Selector *selector, const Instruction *instruction, const Bundle *operands);
Bundle select_rsqrt(Selector *selector, Bundle x);
/* Has the interpreter's routine do it. */
Bundle select_call(Selector *selector, const Instruction *instruction, const Bundle *operands);

/* Of what follows so many bytes of a stream, if the data is beyond the cache. */
void select_prefetch(Selector *selector, size_t stream, size_t bytes);
void select_load(Selector *selector, size_t stream, Type type, Bundle *parts);
void select_store(Selector *selector, size_t stream, Type type, const Bundle *parts);
/* For those two, under AVX-512: one vector of each part, to or from the elements at an address. */
void wide_load(Selector *selector, Location at, Type type, Vector *parts);
void wide_store(Selector *selector, Location at, Type type, const Vector *parts, X86 opcode);

Bundle select_position(Selector *selector, unsigned size);
/* Something whose first lane is the value's. */
Vector word_of(Selector *selector, Ref ref);
/* Sets an instruction's word, where that spares a wait for vectors. */
void select_word(Selector *selector, Ref ref);
/* Of an array that is not streamed. */
void select_gather(Selector *selector, Ref ref);
/* Selects one or more of a loop's own instructions, and gives the last. */
Ref select_loop_part(Selector *selector, Ref ref);

/* Gives a bundle that an arm may change. */
Bundle arm_copy(Selector *selector, Bundle a);
/* The code from here on is skipped unless an active lane has the mask set. */
void arm_begin(Selector *selector, Bundle mask, bool is_seldom);
/* Gives those lanes of a copy another value. */
void arm_merge(Selector *selector, Bundle copy, Bundle value);
/* Another kind, which has no mask, and a way to give all the lanes of a copy another value. */
void arm_begin_as(Selector *selector, X86 opcode, bool is_seldom, Vector bits);
void arm_replace(Selector *selector, Bundle copy, Bundle value);
void arm_end(Selector *selector);
/* Those of the mask's lanes that are active, in lanes of 4 bytes if any are not. */
Bundle among_active(Selector *selector, Bundle mask);
/* Selects an OP_WHEN, its arm and its merges. Gives the last. */
Ref select_branch(Selector *selector, Ref when);
void select_merges(Selector *selector, Ref when, Bundle mask);
bool overlay_pays(const Selector *selector, Ref when);
/* Of an arm that has begun. It selects the merges too. */
void select_overlaid_arm(Selector *selector, Ref when, Bundle mask);

void select_fold_starts(Selector *selector);
void select_fold(Selector *selector, size_t index, Bundle value);
void select_fold_ends(Selector *selector);

#endif
