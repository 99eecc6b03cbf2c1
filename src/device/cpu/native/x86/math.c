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

static void note_rare(Selector *selector, Truth rare) {
    if (selector->active.size)
        rare = bundle_op2(selector, X86_AND, rare, bundle_mask(selector, selector->active, rare.size));
    Vector any = bundle_any(selector, rare);
    selector->rare = selector->rare ? vector_op(selector, X86_OR, 0, selector->rare, any, 0) : any;
}

void select_rare_test(Selector *selector) {
    if (selector->rare) vector_effect(selector, X86_STOP_IF_ANY, 0, 0, selector->rare, 0);
    selector->rare = 0;
}

#define FUNCTION static
#define CONTEXT Selector *selector,
#define PASS selector,
#define SINGLE(value) bundle_real(selector, 4, value)
#define DOUBLE(value) bundle_real(selector, 8, value)
#define WORD(value) bundle_bits(selector, 4, value)
#define LONG(value) bundle_bits(selector, 8, value)
#define RARE(truth) note_rare(selector, truth)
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

/* As in device/cpu/tile/avx512.c. */
Bundle select_refined_rsqrt(Selector *selector, Bundle x) {
    Bundle one = bundle_real(selector, x.size, 1), y = bundle_op1(selector, SIZED(ESTIMATE, x.size), 0, x);
    for (unsigned step = 0; step < x.size / 4U; step++) {
        Bundle error = AT_MOST(FMA_NEGATED(MULTIPLY(x, y), y, one), one);
        y = FMA(MULTIPLY(y, bundle_real(selector, x.size, 0.5)), error, y);
    }
    return y;
}

typedef Bundle Elementary(Selector *selector, Bundle x, Bundle y);

#define ENTRY(OP, C, function) [OP_##OP][C] = function,
static Elementary *const functions[OP_COUNT][COMPONENT_COUNT] = {ELEMENTARY_FUNCTIONS(ENTRY)};

bool math_is_inline(const Instruction *instruction) {
    return functions[instruction->op][instruction->component] != NULL;
}

Bundle select_math(Selector *selector, const Instruction *instruction, const Bundle *operands) {
    return functions[instruction->op][instruction->component](selector, operands[0], operands[1]);
}
