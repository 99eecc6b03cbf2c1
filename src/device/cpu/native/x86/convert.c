/* Selects the conversions of ir/arithmetic.h, giving the same bits as its expressions. */
#include "device/cpu/native/x86/select.h"

/* NaN becomes `low`. */
static Bundle clamp(Selector *selector, Bundle a, double low, double high) {
    return OP2(SIZED(LESSER, a.size), OP2(SIZED(GREATER, a.size), a, REAL(low)), REAL(high));
}

static Bundle without_nan(Selector *selector, Bundle a) {
    return OP2(X86_AND, a, bundle_compare(selector, IS_ORDERED, a, a));
}

static Bundle narrow_from_float(Selector *selector, Bundle a, Component to) {
    if (component_lowest(to) < 0) a = without_nan(selector, a);
    a = clamp(selector, a, (double)component_lowest(to), (double)component_highest(to));
    return a.size == 8 ? bundle_narrow(selector, X86_I32_FROM_F64, a) : OP1(X86_I32_FROM_F32, 0, a);
}

static Bundle i32_from_float(Selector *selector, Bundle a) {
    a = without_nan(selector, a);
    if (a.size == 8) return bundle_narrow(selector, X86_I32_FROM_F64, OP2(X86_LESSER_64, a, REAL(INT32_MAX)));
    /* Whatever is out of range converts to the minimum, whose complement is the maximum. */
    Bundle whole = OP1(X86_I32_FROM_F32, 0, a);
    return OP2(X86_XOR, whole, bundle_compare(selector, IS_GREATER_EQUAL, a, REAL(0x1p31)));
}

static Bundle u32_from_float(Selector *selector, Bundle a) {
    if (a.size == 4) a = bundle_widen(selector, X86_F64_FROM_F32, a);
    a = OP2(X86_SUBTRACT_64, OP1(X86_ROUND_64, TOWARD_ZERO, clamp(selector, a, 0, UINT32_MAX)), REAL(0x1p31));
    return OP2(X86_XOR, bundle_narrow(selector, X86_I32_FROM_F64, a), bundle_signs(selector, 4));
}

static Bundle to_double(Selector *selector, Bundle a, Component from) {
    if (is_float(from)) return from == F64 ? a : bundle_widen(selector, X86_F64_FROM_F32, a);
    if (from == I64)
        return bundle_op3(selector, X86_FMA_64, to_double(selector, bundle_words(selector, a, true), I32), REAL(0x1p32),
                          to_double(selector, bundle_words(selector, a, false), U32));
    if (from != U32) return bundle_widen(selector, X86_F64_FROM_I32, a);
    a = bundle_widen(selector, X86_F64_FROM_I32, OP2(X86_XOR, a, bundle_signs(selector, 4)));
    return OP2(X86_ADD_64, a, REAL(0x1p31));
}

/* The instruction wants the halves side by side. Only AVX2's vectors come here. */
static Bundle float_from_half(Selector *selector, Bundle a) {
    const uint64_t low_halves = 0x0D0C090805040100;
    Vector picks = vector_constant(selector, (uint64_t[]){low_halves, 0, low_halves, 0});
    Bundle quarters = OP2(X86_SHUFFLE_BYTES, a, bundle_repeat(4, picks));
    return OP1(X86_F32_FROM_F16, 0, OP1(X86_PERMUTE_LONGS, 0x08, quarters));
}

static Bundle to_float(Selector *selector, Bundle a, Component from) {
    if (from == F16) return float_from_half(selector, a);
    if (component_computed(from) == I32) return OP1(X86_F32_FROM_I32, 0, a);
    return bundle_narrow(selector, X86_F32_FROM_F64, to_double(selector, a, from));
}

Bundle select_extension(Selector *selector, Bundle a, Component component) {
    unsigned spare = 32 - 8 * (unsigned)component_size(component);
    if (component_kind(component) != NUMBER_SIGNED) return OP2(X86_AND, a, WHOLE(UINT32_MAX >> spare));
    return OP2(X86_SHIFT_SIGNED, OP2(X86_SHIFT_LEFT_32, a, WHOLE(spare)), WHOLE(spare));
}

static Bundle to_word(Selector *selector, Bundle a, Component from) {
    return from == I64 ? bundle_words(selector, a, false) : a;
}

Bundle select_conversion(Selector *selector, Bundle a, Component from, Component to) {
    if (from == BOOL && to != BOOL) {
        Bundle one = bundle_constant(selector, to, is_float(to) ? (Scalar){.real = 1} : (Scalar){.whole = 1});
        return OP2(X86_AND, bundle_mask(selector, a, one.size), one);
    }
    switch (to) {
    case BOOL: return select_arithmetic(selector, OP_NOT_EQUAL, from, (Bundle[3]){a, WHOLE(0)}, 0);
    case F16: return OP1(X86_I32_FROM_U16, 0, OP1(X86_F16_FROM_F32, TO_NEAREST, a));
    case F32: return to_float(selector, a, from);
    case F64: return to_double(selector, a, from);
    case I32: return is_float(from) ? i32_from_float(selector, a) : to_word(selector, a, from);
    case U32: return is_float(from) ? u32_from_float(selector, a) : to_word(selector, a, from);
    case I64: return bundle_widen(selector, from == U32 ? X86_I64_FROM_U32 : X86_I64_FROM_I32, a);
    case I8:
    case U8:
    case I16:
    case U16: break;
    }
    if (is_float(from)) return narrow_from_float(selector, a, to);
    return select_extension(selector, to_word(selector, a, from), to);
}
