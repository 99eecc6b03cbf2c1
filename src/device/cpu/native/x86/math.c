/* Selects the functions of elementary.h, by running their definitions on bundles in place of numbers. */
#include <math.h>

#include "device/cpu/native/x86/select.h"

typedef Bundle Single, Double, Word, Long, Truth;

static Bundle sized_op2(Selector *selector, X86 narrow, Bundle a, Bundle b) {
    return bundle_op2(selector, (X86)(narrow + (a.size == 8)), a, b);
}

static Bundle sized_op3(Selector *selector, X86 narrow, Bundle a, Bundle b, Bundle c) {
    return bundle_op3(selector, (X86)(narrow + (a.size == 8)), a, b, c);
}

static Bundle truncated(Selector *selector, Bundle a) {
    return bundle_op1(selector, SIZED(ROUND, a.size), TOWARD_ZERO, a);
}

static Bundle square_root(Selector *selector, Bundle a) { return bundle_op1(selector, SIZED(SQRT, a.size), 0, a); }

static void note_rare(Selector *selector, Truth rare) {
    Vector any = bundle_any(selector, among_active(selector, rare));
    selector->rare = selector->rare ? vector_op(selector, X86_OR, 0, selector->rare, any, 0) : any;
}

/* The arm may find rare cases, so the masks of those go through it too. */
static void begin_unusual(Selector *selector, Truth unusual, Bundle usual) {
    selector->usual = arm_copy(selector, usual);
    Vector rare = selector->rare ? selector->rare : bundle_bits(selector, 4, 0).at[0];
    selector->usual_rare = vector_op(selector, X86_COPY, 0, rare, 0, 0);
    selector->rare = selector->usual_rare;
    arm_begin(selector, unusual, true);
}

static Bundle end_unusual(Selector *selector, Bundle value) {
    arm_merge(selector, selector->usual, value);
    vector_replace(selector, selector->usual_rare, selector->rare);
    selector->rare = selector->usual_rare;
    arm_end(selector);
    return selector->usual;
}

#define FUNCTION static
#define CONTEXT Selector *selector,
#define PASS selector,
#define SINGLE(value) bundle_real(selector, 4, value)
#define DOUBLE(value) bundle_real(selector, 8, value)
#define WORD(value) bundle_bits(selector, 4, value)
#define LONG(value) bundle_bits(selector, 8, value)
#define RARE(truth) note_rare(selector, truth)
#define UNUSUAL(truth, value, usual) (begin_unusual(selector, truth, usual), end_unusual(selector, value))
#define ADD(a, b) sized_op2(selector, X86_ADD_32, a, b)
#define SUBTRACT(a, b) sized_op2(selector, X86_SUBTRACT_32, a, b)
#define MULTIPLY(a, b) sized_op2(selector, X86_MULTIPLY_32, a, b)
#define DIVIDE(a, b) sized_op2(selector, X86_DIVIDE_32, a, b)
#define FMA(a, b, c) sized_op3(selector, X86_FMA_32, a, b, c)
#define FMA_SUBTRACT(a, b, c) sized_op3(selector, X86_FMA_SUBTRACT_32, a, b, c)
#define FMA_NEGATED(a, b, c) sized_op3(selector, X86_FMA_NEGATED_32, a, b, c)
#define ABS(a) bundle_abs(selector, a)
#define TRUNC(a) truncated(selector, a)
#define AT_LEAST(bound, a) sized_op2(selector, X86_GREATER_32, bound, a)
#define AT_MOST(bound, a) sized_op2(selector, X86_LESSER_32, bound, a)
#define BITS(a) (a)
#define FROM_BITS(a) (a)
#define WIDEN(a) bundle_widen(selector, X86_F64_FROM_F32, a)
#define NARROW(a) bundle_narrow(selector, X86_F32_FROM_F64, a)
#define PLUS(a, b) sized_op2(selector, X86_PLUS_32, a, b)
#define MINUS(a, b) sized_op2(selector, X86_MINUS_32, a, b)
#define SQRT(a) square_root(selector, a)
#define NOT(a) bundle_not(selector, a)
#define AND(a, b) bundle_op2(selector, X86_AND, a, b)
#define OR(a, b) bundle_op2(selector, X86_OR, a, b)
#define XOR(a, b) bundle_op2(selector, X86_XOR, a, b)
#define SHIFT_LEFT(a, b) sized_op2(selector, X86_SHIFT_LEFT_32, a, b)
#define SHIFT_RIGHT(a, b) sized_op2(selector, X86_SHIFT_RIGHT_32, a, b)
#define SAME_BITS(a, b) sized_op2(selector, X86_SAME_32, a, b)
#define EQUAL(a, b) bundle_compare(selector, IS_EQUAL, a, b)
#define LESS(a, b) bundle_compare(selector, IS_LESS, a, b)
#define SIGNED_LESS(a, b) sized_op2(selector, X86_ABOVE_32, b, a)
#define SELECT(truth, a, b) bundle_choose(selector, truth, a, b)

#include "device/cpu/tile/elementary.h"

/* This and the next are as in device/cpu/tile/x86.c. */
static Bundle refine_fine_estimate(Selector *selector, Bundle x) {
    Bundle one = bundle_real(selector, x.size, 1), y = bundle_op1(selector, SIZED(ESTIMATE, x.size), 0, x);
    for (unsigned step = 0; step < x.size / 4U; step++) {
        Bundle error = AT_MOST(FMA_NEGATED(MULTIPLY(x, y), y, one), one);
        y = FMA(MULTIPLY(y, bundle_real(selector, x.size, 0.5)), error, y);
    }
    return y;
}

static Bundle exact_rsqrt(Selector *selector, Bundle x) { return DIVIDE(bundle_real(selector, x.size, 1), SQRT(x)); }

/* An error is tiny, or else it is not finite, which the top bit of its exponent tells for all the vectors at once. */
static Bundle refine_rough_estimate(Selector *selector, Bundle x) {
    Bundle y = bundle_op1(selector, X86_ROUGH_ESTIMATE, 0, x), error = FMA_NEGATED(MULTIPLY(x, y), y, SINGLE(1));
    Vector errors = vector_op(selector, X86_AND, 0, bundle_any(selector, error), WORD(1U << 30).at[0], 0);
    Bundle result = arm_copy(selector, FMA(MULTIPLY(y, error), FMA(error, SINGLE(0.375), SINGLE(0.5)), y));
    arm_begin_as(selector, X86_BEGIN_ARM, true, errors);
    Truth is_normal = AND(LESS(SINGLE(0x1.fffffcp-127), x), LESS(x, SINGLE(INFINITY)));
    arm_replace(selector, result, SELECT(is_normal, result, exact_rsqrt(selector, x)));
    arm_end(selector);
    return result;
}

Bundle select_rsqrt(Selector *selector, Bundle x) {
    if (selector->request->routines->estimates_finely) return refine_fine_estimate(selector, x);
    return x.size == 4 ? refine_rough_estimate(selector, x) : exact_rsqrt(selector, x);
}

typedef Bundle Elementary(Selector *selector, Bundle x, Bundle y);

#define ENTRY(OP, C, function) [OP_##OP][C] = function,
static Elementary *const functions[OP_COUNT][COMPONENT_COUNT] = {ELEMENTARY_FUNCTIONS(ENTRY)};

bool math_is_inline(const Instruction *instruction) {
    return functions[instruction->op][instruction->component] != NULL;
}

/* The interpreter's routine gives the other lanes the same bits again. */
Bundle select_math(Selector *selector, const Instruction *instruction, const Bundle *operands) {
    selector->rare = 0;
    Bundle result = functions[instruction->op][instruction->component](selector, operands[0], operands[1]);
    if (!selector->rare) return result;
    result = arm_copy(selector, result);
    arm_begin_as(selector, X86_BEGIN_ARM, true, selector->rare);
    arm_replace(selector, result, select_call(selector, instruction, operands));
    arm_end(selector);
    return result;
}
