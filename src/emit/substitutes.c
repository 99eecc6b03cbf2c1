#include "emit/substitutes.h"

#define OF_FLOAT(OP, name, body) \
    { OP_##OP, OF_FLOATS, 0, name, body }
/* Below 1.5 erf is a series of positive terms, and above it erfc is a continued fraction. */
#define ERROR_FUNCTIONS \
    "let x = abs(a); let bell = exp(-x*x) / sqrt(pi());" \
    "let series = for k = -26, -1 with s = 1.0 do 1 + s*2*x*x / (1 - 2*k);" \
    "let fraction = for k = -90, -1 with f = x do x - 0.5*k / f;" \
    "let (near, tail) = (2*a*bell*series, bell / fraction);"
#define MAGNITUDES "let (x, y) = (u32(abs(a)), u32(abs(b)));"

/* clang-format off */
static const Substitute substitutes[] = {
    OF_FLOAT(TRUNC, "trunc", "if a < 0 then ceil(a) else floor(a)"),
    OF_FLOAT(ROUND, "round", "let whole = trunc(a); if abs(a - whole) >= 0.5 then whole + sign(a) else whole"),
    OF_FLOAT(REMAINDER, "fmod", "let times = trunc(a / b); if times == 0 then a else a - b*times"),
    OF_FLOAT(POW, "pow",
             "let size = if a == 0 then (if b > 0 then 0.0 else inf()) else abs(a)^b;"
             "let negative = if b != floor(b) then nan() else if fract(0.5*b) != 0 then -size else size;"
             "if b == 0 or a == 1 then 1.0 else if a < 0 then negative else size"),
    OF_FLOAT(ATAN2, "atan2",
             "if a != 0 then (if b == 0 then copysign(pi() / 2, a) else atan2(a, b))"
             " else if sign(b) < 0 then copysign(pi(), a) else a"),
    OF_FLOAT(HYPOT, "hypot",
             "let large = max(abs(a), abs(b)); let (x, y) = (a / large, b / large);"
             "if isinf(large) then large else if large == 0 then abs(a + b) else large * sqrt(x*x + y*y)"),
    /* One step of Newton's makes up for the rounded third. */
    OF_FLOAT(CBRT, "cbrt",
             "let r = abs(a)^(1 / 3); if a == 0 or isinf(a) then a else copysign(r - (r - abs(a) / (r*r)) / 3, a)"),
    OF_FLOAT(LOG10, "log10", "log2(a) * log10(2)"),
    OF_FLOAT(EXPM1, "expm1",
             "let series = for k = -16, -2 with s = 1.0 do 1 - s*a / k; if abs(a) < 0.5 then a*series else exp(a) - 1"),
    OF_FLOAT(LOG1P, "log1p",
             "let r = a / (2 + a); let series = for k = -10, 0 with s = 0.0 do 1 / (1 - 2*k) + s*r*r;"
             "if abs(a) < 0.25 then 2*a*series / (2 + a) else log(1 + a)"),
    OF_FLOAT(ERF, "erf", ERROR_FUNCTIONS "if x < 1.5 then near else copysign(1 - tail, a)"),
    OF_FLOAT(ERFC, "erfc", ERROR_FUNCTIONS "if x < 1.5 then 1 - near else if a > 0 then tail else 2 - tail"),
    /* Halving the exponent keeps a result that is finite from overflowing on the way. */
    OF_FLOAT(SINH, "sinh",
             "let (t, root) = (expm1(abs(a)), exp(abs(a) / 2));"
             "copysign(if abs(a) > 20 then root * (root / 2) else (t + t / (t + 1)) / 2, a)"),
    OF_FLOAT(COSH, "cosh",
             "let (t, root) = (exp(abs(a)), exp(abs(a) / 2)); if abs(a) > 20 then root * (root / 2) else (t + 1 / t) / 2"),
    OF_FLOAT(TANH, "tanh", "let t = expm1(2*abs(a)); copysign(if abs(a) > 20 then 1.0 else t / (t + 2), a)"),
    OF_FLOAT(ASINH, "asinh",
             "let x = abs(a); copysign(if x > 1e8 then log(x) + log(2) else log1p(x + x*x / (1 + sqrt(1 + x*x))), a)"),
    OF_FLOAT(ACOSH, "acosh",
             "let t = a - 1; if a < 1 then nan() else if a > 1e8 then log(a) + log(2) else log1p(t + sqrt(t*(2 + t)))"),
    OF_FLOAT(ATANH, "atanh", "let x = abs(a); copysign(log1p(2*x / (1 - x)) / 2, a)"),

    /* The rest are for 32 bits. */
    {OP_CONVERT, OF_FLOATS, 1 << I32, "i32_from",
     "if isnan(a) then 0 else if a >= 2147483648 then 2147483647 else i32(max(a, -2147483648))"},
    {OP_CONVERT, OF_FLOATS, OF_UNSIGNED, "u32_from",
     "if isnan(a) then 0 else if a >= 4294967296 then 4294967295 else u32(max(a, 0))"},
    {OP_FLOOR_DIVIDE, OF_UNSIGNED, 0, "idiv", "if b == 0 then 0 else a // b"},
    {OP_REMAINDER, OF_UNSIGNED, 0, "fmod", "if b == 0 then 0 else a % b"},
    {OP_FLOOR_DIVIDE, OF_SIGNED, 0, "idiv",
     MAGNITUDES "let q = i32(x // y); if xor(a < 0, b < 0) then -q - i32(x % y != 0) else q"},
    {OP_REMAINDER, OF_SIGNED, 0, "fmod", MAGNITUDES "let r = i32(x % y); if a < 0 then -r else r"},
    {OP_SHIFT_LEFT, OF_INTEGERS, 0, "shl", "if u32(b) < 32 then a << b else 0"},
    {OP_SHIFT_RIGHT, OF_UNSIGNED, 0, "shr", "if b < 32 then a >> b else 0"},
    {OP_SHIFT_RIGHT, OF_SIGNED, 0, "shr", "a >> i32(min(u32(b), 31))"},
    {OP_MULTIPLY_HIGH, OF_UNSIGNED, 0, "mulhi",
     "let (a0, a1, b0, b1) = (a & 0xffff, a >> 16, b & 0xffff, b >> 16);"
     "let middle = a1*b0 + (a0*b0 >> 16); a1*b1 + (middle >> 16) + (a0*b1 + (middle & 0xffff) >> 16)"},
    {OP_OFFSET, OF_SIGNED, 0, "offset", "a + clamp(b, 1, c) - 1"},
};
/* clang-format on */

const Substitute *substitute_find(Op op, Component source, Component result) {
    for (const Substitute *row = substitutes; row < substitutes + COUNT_OF(substitutes); row++)
        if (row->op == op && row->sources >> source & 1 && (!row->results || row->results >> result & 1)) return row;
    return NULL;
}
