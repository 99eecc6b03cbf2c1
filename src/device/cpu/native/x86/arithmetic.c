/* Selects the primitives of ir/arithmetic.h, giving the same bits as its expressions. */
#include "device/cpu/native/x86/select.h"

bool arithmetic_is_inline(const Instruction *instruction) {
    Component from = instruction->source, to = instruction->component;
    if (instruction->op == OP_CONVERT && to == F16) return from == F32;
    if (instruction->op == OP_CONVERT) return !(from == I64 && to == F32) && !(is_float(from) && to == I64);
    if (instruction->op == OP_FLOOR_DIVIDE || instruction->op == OP_REMAINDER) return from == I32 || from == U32;
    return op_class(instruction->op) != OPS_LIBRARY && instruction->op != OP_COORDINATE;
}

bool x86_passes_through_longs(const Instruction *instruction) {
    Op op = instruction->op;
    Component from = instruction->source, to = instruction->component;
    if (op == OP_CONVERT) return (from == U32 && is_float(to)) || (to == U32 && is_float(from));
    if (op == OP_REMAINDER) return !is_float(from);
    return op == OP_POW || op == OP_SIN || op == OP_COS || op == OP_FLOOR_DIVIDE;
}

/* The operations that are selected elsewhere. */
#define OTHER_CASES \
    case OP_NONE: \
    case OP_OFFSET: \
    case OP_COORDINATE: \
        LEAF_OPS(OP_CASE) \
        LOOP_OPS(OP_CASE) \
        BRANCH_OPS(OP_CASE) \
        DEPOSIT_OPS(OP_CASE) \
        MEMORY_OPS(OP_CASE) CONVERSION_OPS(OP_CASE) BITS_OPS(OP_CASE) CHOICE_OPS(OP_CASE) LIBRARY_OPS(OP_CASE)

/* The kernel is then left to the interpreter. */
static Bundle lacks_encoding(Selector *selector, Op op, Bundle a) {
    status_fail(selector->machine->status, "there is no encoding of '%s' for this type", op_traits[op].name);
    return a;
}

static Bundle copy_sign(Selector *selector, Bundle magnitude, Bundle sign) {
    return OP2(X86_OR, magnitude, OP2(X86_AND, sign, bundle_signs(selector, sign.size)));
}

/* The instruction gives b if either is NaN, which is right unless b is. */
static Bundle float_extreme(Selector *selector, X86 opcode, X86 masked, Bundle a, Bundle b, unsigned plain) {
    if (plain & 2) return OP2(opcode, a, b);
    Bundle is_number = bundle_compare(selector, IS_ORDERED, b, b);
    if (has_avx512(selector)) return bundle_op3(selector, masked, a, b, is_number);
    return bundle_choose(selector, is_number, OP2(opcode, a, b), a);
}

static Bundle select_float(Selector *selector, Op op, Bundle a, Bundle b, Bundle c, unsigned plain) {
    unsigned size = a.size;
    switch (op) {
    case OP_NEGATE: return OP2(X86_XOR, a, bundle_signs(selector, size));
    case OP_ADD: return OP2(SIZED(ADD, size), a, b);
    case OP_SUBTRACT: return OP2(SIZED(SUBTRACT, size), a, b);
    case OP_MULTIPLY: return OP2(SIZED(MULTIPLY, size), a, b);
    case OP_DIVIDE: return OP2(SIZED(DIVIDE, size), a, b);
    case OP_FMA: return bundle_op3(selector, SIZED(FMA, size), a, b, c);
    case OP_ABS: return bundle_abs(selector, a);
    case OP_MIN: return float_extreme(selector, SIZED(LESSER, size), SIZED(LESSER_WHERE, size), a, b, plain);
    case OP_MAX: return float_extreme(selector, SIZED(GREATER, size), SIZED(GREATER_WHERE, size), a, b, plain);
    case OP_COPYSIGN: return copy_sign(selector, bundle_abs(selector, a), b);
    case OP_FLOOR: return OP1(SIZED(ROUND, size), DOWNWARD, a);
    case OP_CEIL: return OP1(SIZED(ROUND, size), UPWARD, a);
    case OP_TRUNC: return OP1(SIZED(ROUND, size), TOWARD_ZERO, a);
    case OP_ROUND:
        b = copy_sign(selector, REAL(size == 8 ? 0x1.fffffffffffffp-2 : 0x1.fffffep-2), a);
        return OP1(SIZED(ROUND, size), TOWARD_ZERO, OP2(SIZED(ADD, size), a, b));
    case OP_SQRT: return OP1(SIZED(SQRT, size), 0, a);
    case OP_RSQRT: return select_rsqrt(selector, a);
    case OP_LESS: return bundle_compare(selector, IS_LESS, a, b);
    case OP_LESS_EQUAL: return bundle_compare(selector, IS_LESS_EQUAL, a, b);
    case OP_GREATER: return bundle_compare(selector, IS_GREATER, a, b);
    case OP_GREATER_EQUAL: return bundle_compare(selector, IS_GREATER_EQUAL, a, b);
    case OP_EQUAL: return bundle_compare(selector, IS_EQUAL, a, b);
    case OP_NOT_EQUAL: return bundle_compare(selector, IS_NOT_EQUAL, a, b);
    case OP_FLOOR_DIVIDE:
    case OP_REMAINDER:
    case OP_INSIDE:
    case OP_MULTIPLY_HIGH: LOGIC_OPS(OP_CASE) SHIFT_OPS(OP_CASE) OTHER_CASES break;
    }
    return lacks_encoding(selector, op, a);
}

static Bundle is_above(Selector *selector, Component component, Bundle a, Bundle b) {
    if (component != U32) return OP2(SIZED(ABOVE, a.size), a, b);
    return OP2(X86_ABOVE_32, OP2(X86_XOR, a, bundle_signs(selector, 4)), OP2(X86_XOR, b, bundle_signs(selector, 4)));
}

static Bundle multiply_longs(Selector *selector, Bundle a, Bundle b) {
    Bundle cross = OP2(X86_TIMES_HALVES, OP2(X86_SHIFT_RIGHT_64, a, WHOLE(32)), b);
    cross = OP2(X86_PLUS_64, cross, OP2(X86_TIMES_HALVES, OP2(X86_SHIFT_RIGHT_64, b, WHOLE(32)), a));
    return OP2(X86_PLUS_64, OP2(X86_SHIFT_LEFT_64, cross, WHOLE(32)), OP2(X86_TIMES_HALVES, a, b));
}

/* An f64 quotient of 32-bit integers never rounds across a whole number. The one that overflows an i32
 * converts to the minimum, which is how it should wrap. */
static Bundle divide_words(Selector *selector, Op op, Component component, Bundle a, Bundle b) {
    Bundle quotient = OP2(X86_DIVIDE_64, select_conversion(selector, a, component, F64),
                          select_conversion(selector, b, component, F64));
    if (component == U32)
        quotient = select_conversion(selector, quotient, F64, U32);
    else
        quotient = bundle_narrow(selector, X86_I32_FROM_F64,
                                 op == OP_REMAINDER ? quotient : OP1(X86_ROUND_64, DOWNWARD, quotient));
    Bundle result = op == OP_REMAINDER ? OP2(X86_MINUS_32, a, OP2(X86_TIMES, quotient, b)) : quotient;
    return OP2(X86_AND_NOT, OP2(X86_SAME_32, b, WHOLE(0)), result);
}

static bool is_constant(const Selector *selector, Bundle a) {
    return selector->machine->vectors.items[a.at[0]].home.kind == IN_CONSTANTS;
}

/* The even lanes' products and the odd lanes' are made apart. */
static Bundle multiply_high(Selector *selector, Bundle a, Bundle b) {
    Bundle half = bundle_bits(selector, 8, 32), even = OP2(X86_TIMES_HALVES, a, b);
    if (!is_constant(selector, b)) b = OP2(X86_SHIFT_RIGHT_64, b, half);
    Bundle odd = OP2(X86_TIMES_HALVES, OP2(X86_SHIFT_RIGHT_64, a, half), b);
    if (has_avx512(selector)) {
        static const uint32_t highs[] = {1, 17, 3, 19, 5, 21, 7, 23, 9, 25, 11, 27, 13, 29, 15, 31};
        return bundle_op3(selector, X86_PICK, even, odd, bundle_repeat(4, vector_constant(selector, highs)));
    }
    Bundle mixed = bundle_shuffle(selector, even, odd, 0xDD);
    return bundle_shuffle(selector, mixed, mixed, 0xD8);
}

static Bundle select_long(Selector *selector, Op op, Bundle a, Bundle b) {
    if (op == OP_MULTIPLY) return multiply_longs(selector, a, b);
    if (op == OP_MIN || op == OP_MAX)
        return bundle_choose(selector, op == OP_MIN ? OP2(X86_ABOVE_64, a, b) : OP2(X86_ABOVE_64, b, a), b, a);
    Bundle negative = OP2(X86_ABOVE_64, WHOLE(0), a), folded = OP2(X86_XOR, a, negative);
    return op == OP_ABS ? OP2(X86_MINUS_64, folded, negative)
                        : OP2(X86_XOR, OP2(X86_SHIFT_RIGHT_64, folded, b), negative);
}

static Bundle select_integer(Selector *selector, Op op, Component component, Bundle a, Bundle b) {
    unsigned size = a.size;
    if (size == 8 && (op == OP_MULTIPLY || op == OP_MIN || op == OP_MAX || op == OP_ABS || op == OP_SHIFT_RIGHT))
        return select_long(selector, op, a, b);
    switch (op) {
    case OP_NEGATE: return OP2(SIZED(MINUS, size), WHOLE(0), a);
    case OP_ADD: return OP2(SIZED(PLUS, size), a, b);
    case OP_SUBTRACT: return OP2(SIZED(MINUS, size), a, b);
    case OP_MULTIPLY: return OP2(X86_TIMES, a, b);
    case OP_MULTIPLY_HIGH:
        return is_constant(selector, a) ? multiply_high(selector, b, a) : multiply_high(selector, a, b);
    case OP_FLOOR_DIVIDE:
    case OP_REMAINDER: return divide_words(selector, op, component, a, b);
    case OP_ABS: return component == U32 ? a : OP1(X86_ABS_SIGNED, 0, a);
    case OP_MIN: return OP2(component == U32 ? X86_MIN_UNSIGNED : X86_MIN_SIGNED, a, b);
    case OP_MAX: return OP2(component == U32 ? X86_MAX_UNSIGNED : X86_MAX_SIGNED, a, b);
    case OP_NOT: return bundle_not(selector, a);
    case OP_AND: return OP2(X86_AND, a, b);
    case OP_OR: return OP2(X86_OR, a, b);
    case OP_XOR: return OP2(X86_XOR, a, b);
    case OP_SHIFT_LEFT: return OP2(SIZED(SHIFT_LEFT, size), a, b);
    case OP_SHIFT_RIGHT: return OP2(component == U32 ? X86_SHIFT_RIGHT_32 : X86_SHIFT_SIGNED, a, b);
    case OP_LESS: return is_above(selector, component, b, a);
    case OP_GREATER: return is_above(selector, component, a, b);
    case OP_LESS_EQUAL: return bundle_not(selector, is_above(selector, component, a, b));
    case OP_GREATER_EQUAL: return bundle_not(selector, is_above(selector, component, b, a));
    case OP_EQUAL: return OP2(SIZED(SAME, size), a, b);
    case OP_NOT_EQUAL: return bundle_not(selector, OP2(SIZED(SAME, size), a, b));
    case OP_INSIDE:
        return OP2(X86_AND_NOT, is_above(selector, component, a, b), is_above(selector, component, a, WHOLE(0)));
    case OP_DIVIDE:
    case OP_FMA:
    case OP_COPYSIGN:
    case OP_FLOOR:
    case OP_CEIL:
    case OP_TRUNC:
    case OP_ROUND:
    case OP_SQRT:
    case OP_RSQRT: OTHER_CASES break;
    }
    return lacks_encoding(selector, op, a);
}

Bundle select_arithmetic(Selector *selector, Op op, Component source, const Bundle *operands, unsigned plain) {
    Bundle a = operands[0], b = operands[1], c = operands[2];
    if (source == BOOL && op != OP_NOT) b = bundle_mask(selector, b, op == OP_SELECT ? c.size : a.size);
    if (op == OP_SELECT) return bundle_choose(selector, a, b, c);
    if (op == OP_OFFSET) {
        b = select_integer(selector, OP_MAX, source, select_integer(selector, OP_MIN, source, b, c), WHOLE(1));
        return OP2(SIZED(PLUS, a.size), OP2(SIZED(MINUS, a.size), a, WHOLE(1)), b);
    }
    return is_float(source) ? select_float(selector, op, a, b, c, plain) : select_integer(selector, op, source, a, b);
}
