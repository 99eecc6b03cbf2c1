/* The target Rust, whose vectors and matrices are arrays. Every literal has its type's suffix, so that a method can be
 * called on it. */
#include "base/names.h"
#include "emit/target.h"

#define OF_ONE(OP, name) {OP_##OP, OF_FLOATS, .text = "$0." #name "()"},
#define OF_TWO(OP, name) {OP_##OP, OF_FLOATS, .text = "$0." #name "($1)"},
#define WRAPPING(OP, symbol, name) {OP_##OP, OF_INTEGERS, .text = "$0.wrapping_" name "($1)"}, INFIX(OP, symbol)

/* clang-format off */
static const Spelling spellings[] = {
    {OP_SELECT, OF_ANY, .text = "(if $0 { $1 } else { $2 })"},
    {OP_CONVERT, OF_FLOATS, OF_BOOL, .text = "($0 != 0.0)"},
    {OP_CONVERT, OF_ANY, OF_BOOL, .text = "($0 != 0)"},
    {OP_CONVERT, OF_BOOL, OF_FLOATS, .text = "($0 as u8 as $R)"},
    {OP_CONVERT, OF_ANY, .text = "($0 as $R)"},
    {OP_REINTERPRET, OF_FLOATS, .text = "($0.to_bits() as $R)"},
    {OP_REINTERPRET, OF_ANY, .text = "$R::from_bits($0 as $U)"},

    WRAPPING(ADD, "+", "add") WRAPPING(SUBTRACT, "-", "sub") WRAPPING(MULTIPLY, "*", "mul") INFIX(DIVIDE, "/")
    {OP_NEGATE, OF_INTEGERS, .text = "$0.wrapping_neg()"},
    {OP_NEGATE, OF_FLOATS, .text = "(-$0)"},
    {OP_ABS, OF_SIGNED, .text = "$0.wrapping_abs()"},
    {OP_ABS, OF_UNSIGNED, .text = "$0"},
    {OP_FLOOR_DIVIDE, OF_SIGNED, 0,
     "if $1 == 0 { 0 } else { $0.wrapping_div($1) - ($0.wrapping_rem($1) != 0 && ($0 < 0) != ($1 < 0)) as $T }",
     .helper = "idiv"},
    {OP_FLOOR_DIVIDE, OF_UNSIGNED, .text = "$0.checked_div($1).unwrap_or(0)"},
    {OP_REMAINDER, OF_INTEGERS, .text = "$0.checked_rem($1).unwrap_or(0)"},
    INFIX(REMAINDER, "%")
    {OP_MULTIPLY_HIGH, OF_UNSIGNED, 0, "(($0 as u64 * $1 as u64) >> 32) as u32", .helper = "mulhi"},
    {OP_OFFSET, OF_SIGNED, 0, "$0 + ($1.min($2).max(1) - 1)", .helper = "offset"},
    {OP_FMA, OF_FLOATS, .text = "$0.mul_add($1, $2)"},
    {OP_MIN, OF_ANY, .text = "$0.min($1)"},
    {OP_MAX, OF_ANY, .text = "$0.max($1)"},
    {OP_RSQRT, OF_FLOATS, .text = "$0.sqrt().recip()"},
    OF_ONE(ABS, abs) OF_ONE(FLOOR, floor) OF_ONE(CEIL, ceil) OF_ONE(TRUNC, trunc) OF_ONE(ROUND, round)
    OF_ONE(SQRT, sqrt) OF_ONE(SIN, sin) OF_ONE(COS, cos) OF_ONE(TAN, tan) OF_ONE(ASIN, asin) OF_ONE(ACOS, acos)
    OF_ONE(ATAN, atan) OF_ONE(SINH, sinh) OF_ONE(COSH, cosh) OF_ONE(TANH, tanh) OF_ONE(ASINH, asinh)
    OF_ONE(ACOSH, acosh) OF_ONE(ATANH, atanh) OF_ONE(EXP, exp) OF_ONE(EXP2, exp2) OF_ONE(EXPM1, exp_m1)
    OF_ONE(LOG, ln) OF_ONE(LOG2, log2) OF_ONE(LOG10, log10) OF_ONE(LOG1P, ln_1p) OF_ONE(CBRT, cbrt)
    OF_TWO(COPYSIGN, copysign) OF_TWO(ATAN2, atan2) OF_TWO(POW, powf) OF_TWO(HYPOT, hypot)

    LOGIC_SPELLINGS
    {OP_NOT, OF_ANY, .text = "(!$0)"},
    INFIX(AND, "&") INFIX(OR, "|") INFIX(XOR, "^")
    {OP_SHIFT_LEFT, OF_ANY, 0, "if ($1 as $U) < $T::BITS as $U { $0 << $1 } else { 0 }", .helper = "shl"},
    {OP_SHIFT_RIGHT, OF_SIGNED, 0, "$0 >> ($1 as $U).min($T::BITS as $U - 1)", .helper = "shr"},
    {OP_SHIFT_RIGHT, OF_UNSIGNED, .text = "$0.checked_shr($1).unwrap_or(0)"},
    COMPARISON_SPELLINGS("!=")
    {.op = OP_NONE},
};

static const Native natives[] = {
    {"isnan", " s ", "$0.is_nan()"}, {"isinf", " s ", "$0.is_infinite()"}, {"isfinite", " s ", "$0.is_finite()"},
    {.name = NULL},
};
/* clang-format on */

#define NUMBER(name, twin) \
    { name, "[" name "; $0]", twin, .literal_suffix = name }
static const TypeSpelling types[COMPONENT_COUNT] = {
    [BOOL] = {.scalar = "bool"},  [U8] = NUMBER("u8", "u8"),    [I32] = NUMBER("i32", "u32"),
    [U32] = NUMBER("u32", "u32"), [I64] = NUMBER("i64", "u64"), [F32] = NUMBER("f32", ""),
    [F64] = NUMBER("f64", ""),    [I8] = NUMBER("i8", "u8"),    [I16] = NUMBER("i16", "u16"),
    [U16] = NUMBER("u16", "u16"),
};

static bool reserves(const char *name, bool of_function) {
    static const char words[] =
        " _ as async await break const continue crate dyn enum extern fn gen impl in loop match mod move mut pub ref"
        " return self Self static struct super trait type unsafe use where while abstract become box do final macro"
        " override priv try typeof unsized virtual yield Some None Ok Err ";
    return names_listed(words, name) || (of_function && names_listed(" main ", name));
}

static const Syntax syntax = {
    .function = "#[allow(unused, non_snake_case)]\npub fn $1($2) -> $0 {",
    .helper = "fn $1($2) -> $0 {",
    .end = "}",
    .parameter = "$1: $0",
    .array = "$1: &[$0]",
    .element = "$0[$1 as usize]",
    .constant = "let $1 = $2;",
    .variable = "let mut $1 = $2;",
    .unset = "let $1: $0;",
    .branch = "if $0 {",
    .otherwise = "} else {",
    .assignment = "$0 = $1;",
    .result = "$0",
    .loop = "for $0 in $1..=$2 {",
    .leave_unless = "if !$0 { break; }",
    .tuple_type = "($0)",
    .tuple = "($1)",
    .construct = "[$1]",
    .matrix = "[$1; $2]",
    .component = "$0[$2]",
    .entry = "$0[$3]",
    .infinity = "$T::INFINITY",
    .nan = "$T::NAN",
    .pi = "std::$T::consts::PI",
    .bare = true,
};

const Target rust_target = {"rust", &syntax, {spellings}, types, natives, .reserves = reserves};
