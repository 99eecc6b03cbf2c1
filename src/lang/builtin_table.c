/* Every built-in, defined once. Checking, evaluation, kernels, derivatives and the helpers of emitted source all
 * follow from these rows; lang/builtin.h explains their columns. A body writes `_name` for the row ".name".
 *
 * A result that its type can hold must not be lost to overflow or underflow on the way, except in plain sums of
 * products. Where the usual formula would lose one, an `if` sends the rare range another way. */
#include "lang/builtin.h"

#define ALIAS(name, meaning) \
    { name, "", .form = FORM_ALIAS, .body = meaning }
#define LIBRARY_ROW(OP, name, rule) \
    { #name, "each x", FLOATS, .op = OP_##OP, .derivative = rule }
#define LIBRARY_ROW_WITH_TEST(OP, name, rule) \
    { #name, "each x", FLOATS, .op = OP_##OP, .derivative = rule, .scalar_rule = true }
#define ROUNDING(OP, name) {#name, "each x", INTEGERS, .body = "x", .inlined = true}, LIBRARY_ROW(OP, name, "0")
#define CAST(NAME, name, ...) {name, "x", .form = FORM_CAST},
#define CONSTRUCTOR(name) \
    { name, "parts", .form = FORM_CONSTRUCT }
#define PICK(name) \
    { name, "v", .form = FORM_PICK }
#define RANDOM(name, floats) \
    { name, "seed, k", .form = FORM_RANDOM, .optional = true, .body = floats }

/* Derivatives that several rows share. */
#define OF_SUM .derivative = "da + db"
#define OF_DIFFERENCE .derivative = "da - db"
#define OF_PRODUCT(a, b) .derivative = "d" #a "*" #b " + " #a "*d" #b
#define OF_QUOTIENT(a, b) .derivative = "(d" #a " - result*d" #b ") / " #b
#define OF_DOT .derivative = "dot(da, b) + dot(a, db)"
#define OF_INVERSE(x) .derivative = "-(result * d" #x " * result)"
#define OF_CHOICE .derivative = "if result == a then da else db", .scalar_rule = true
/* At zero a magnitude has no derivative, and 0 keeps a NaN out of formulas such as length(max(v, 0)). */
#define OF_LENGTH(v) .derivative = "if result == 0 then 0.0 else dot(normalize(" #v "), d" #v ")"
#define OF_NORMALIZE(v) .derivative = "(d" #v " - result*dot(result, d" #v ")) / length(" #v ")"

#define LEAST_NORMAL "_by_width(2^-126, 2^-1022)"
/* Where the sum of a vector's squares is out of range, it is `far`, and `scale` is a power of two that brings it in.
 * The other lanes of a branch that is taken are scaled up, since denormals would be slow. */
#define SQUARES(v) \
    "let squares = dot(" #v ", " #v "); let huge = squares == inf();" \
    "let far = squares < _by_width(2^-100, 2^-900) or huge;" \
    "let scale = if huge then _by_width(2^-66, 2^-514) else _by_width(2^100, 2^600);"
#define LENGTH(scaled) \
    SQUARES(v) \
    "let w = " scaled "; let back = if huge then _by_width(2^66, 2^514) else _by_width(2^-100, 2^-600);" \
    "if far then sqrt(dot(w, w)) * back else sqrt(squares)"
#define NORMALIZE(v) \
    SQUARES(v) \
    "let w = " #v " * scale; let (u, total) = if far then (w, dot(w, w)) else (" #v ", squares);" \
    "u * (1 / sqrt(total))"
/* For a formula of `w` that is linear in it, and whose terms may be a few times its result. */
#define WITH_HEADROOM(v, formula) \
    "let huge = isinf(dot(" #v ", " #v ")); let w = if huge then " #v " * 0.0625 else " #v ";" \
    "let turned = (" formula "); if huge then turned * 16 else turned"

/* clang-format off */
const Builtin builtin_table[] = {
    /* Operators. */
    {".add", "each a, each b", NUMBERS, .op = OP_ADD, OF_SUM},
    {".add", "number a, number b", FLOATS, .body = "complex(a.re + b.re, a.im + b.im)", .helper = "complex_add",
     OF_SUM},
    {".add", "mat a, mat b", FLOATS, .helper = "mat#_add"},
    {".add", "quat a, quat b", FLOATS, .helper = "quat_add"},
    {".sub", "each a, each b", NUMBERS, .op = OP_SUBTRACT, OF_DIFFERENCE},
    {".sub", "number a, number b", FLOATS, .body = "complex(a.re - b.re, a.im - b.im)", .helper = "complex_sub",
     OF_DIFFERENCE},
    {".sub", "mat a, mat b", FLOATS, .helper = "mat#_sub"},
    {".sub", "quat a, quat b", FLOATS, .helper = "quat_sub"},
    {".mul", "each a, each b", NUMBERS, .op = OP_MULTIPLY, OF_PRODUCT(a, b)},
    {".mul", "number a, number b", FLOATS, .helper = "complex_mul",
     .body = "complex(a.re*b.re - a.im*b.im, a.re*b.im + a.im*b.re)", OF_PRODUCT(a, b)},
    {".mul", "mat m, s", FLOATS, .helper = "mat#_mul_scalar"},
    {".mul", "s, mat m", FLOATS, .helper = "scalar_mul_mat#"},
    {".mul", "mat2 m, vec2 v", FLOATS, .helper = "mat2_mul_vec2", .body = "column(m, 1)*v.x + column(m, 2)*v.y",
     OF_PRODUCT(m, v)},
    {".mul", "mat3 m, vec3 v", FLOATS, .helper = "mat3_mul_vec3",
     .body = "column(m, 1)*v.x + column(m, 2)*v.y + column(m, 3)*v.z", OF_PRODUCT(m, v)},
    {".mul", "mat4 m, vec4 v", FLOATS, .helper = "mat4_mul_vec4",
     .body = "column(m, 1)*v.x + column(m, 2)*v.y + column(m, 3)*v.z + column(m, 4)*v.w", OF_PRODUCT(m, v)},
    {".mul", "vec v, mat m", FLOATS, .helper = "vec#_mul_mat#", .body = "transpose(m) * v", OF_PRODUCT(v, m)},
    {".mul", "mat2 a, mat2 b", FLOATS, .helper = "mat2_mul", .body = "mat2(a*column(b, 1), a*column(b, 2))",
     OF_PRODUCT(a, b)},
    {".mul", "mat3 a, mat3 b", FLOATS, .helper = "mat3_mul",
     .body = "mat3(a*column(b, 1), a*column(b, 2), a*column(b, 3))", OF_PRODUCT(a, b)},
    {".mul", "mat4 a, mat4 b", FLOATS, .helper = "mat4_mul",
     .body = "mat4(a*column(b, 1), a*column(b, 2), a*column(b, 3), a*column(b, 4))", OF_PRODUCT(a, b)},
    {".mul", "quat q, s", FLOATS, .helper = "quat_mul_scalar"},
    {".mul", "s, quat q", FLOATS, .helper = "scalar_mul_quat"},
    {".mul", "quat a, quat b", FLOATS, .helper = "quat_mul",
     .body = "quat(a.w*b.x + a.x*b.w + a.y*b.z - a.z*b.y, a.w*b.y - a.x*b.z + a.y*b.w + a.z*b.x,"
             "     a.w*b.z + a.x*b.y - a.y*b.x + a.z*b.w, a.w*b.w - a.x*b.x - a.y*b.y - a.z*b.z)", OF_PRODUCT(a, b)},
    {".mul", "quat q, vec3 v", FLOATS, .body = "rotate(v, q)", .inlined = true},
    {".div", "each a, each b", FLOATS, .op = OP_DIVIDE, OF_QUOTIENT(a, b)},
    {".div", "number a, number b", FLOATS, .helper = "complex_div",
     .body = "let moderate = _is_moderate(a.re) and _is_moderate(a.im) and _is_moderate(b.re) and _is_moderate(b.im);"
             "if moderate and (b.re != 0 or b.im != 0) then _divide_moderate(a, b) else _divide_extreme(a, b)",
     OF_QUOTIENT(a, b)},
    {".div", "mat m, s", FLOATS, .helper = "mat#_div_scalar"},
    {".div", "quat q, s", FLOATS, .helper = "quat_div_scalar"},
    {".is_moderate", "x", FLOATS,
     .body = "x == 0 or (abs(x) >= _by_width(2^-40, 2^-330) and abs(x) <= _by_width(2^40, 2^330))"},
    /* Smith's method: dividing through by the larger part of b keeps |b|^2 from overflowing. */
    {".divide_moderate", "complex a, complex b", FLOATS, .helper = "complex_div_moderate",
     .body = "let wide = abs(b.re) >= abs(b.im);"
             "let (large, small) = if wide then (b.re, b.im) else (b.im, b.re);"
             "let r = small / large; let d = large + small*r;"
             "let (s, t) = if wide then (a.re + a.im*r, a.im - a.re*r) else (a.re*r + a.im, a.im*r - a.re);"
             "complex(s / d, t / d)"},
    /* Both are turned until the divisor's larger part is real. Dividing by that comes first, unless it overflows.
     * Infinities give what Annex G of C99 asks. */
    {".divide_extreme", "complex a, complex b", FLOATS, .helper = "complex_div_extreme",
     .body = "let wide = abs(b.re) >= abs(b.im);"
             "let (x, y, large, small) = if wide then (a.re, a.im, b.re, b.im) else (a.im, -a.re, b.im, -b.re);"
             "let (p, q, r) = (x / large, y / large, small / large); let h = 1 / (1 + r*r);"
             "let (pr, qr) = if abs(r) < " LEAST_NORMAL " then (p*small / large, q*small / large) else (p*r, q*r);"
             "let (u, v) = (_infinity_as_one(x), _infinity_as_one(y));"
             "let (c, d) = (_infinity_as_one(large), _infinity_as_one(small));"
             "if small == 0 then complex(p, q)"
             " else if (c != 0 or d != 0) and isfinite(x) and isfinite(y) then"
             "   complex(copysign(0, x*c + y*d), copysign(0, y*c - x*d))"
             " else if (u != 0 or v != 0) and isfinite(large) and isfinite(small) then"
             "   complex(inf() * (u*large + v*small), inf() * (v*large - u*small))"
             " else if isinf(p) or isinf(q) then complex((x*h + y*r*h) / large, (y*h - x*r*h) / large)"
             " else if isinf(p + qr) or isinf(q - pr) then complex(p*h + qr*h, q*h - pr*h)"
             " else complex((p + qr) / (1 + r*r), (q - pr) / (1 + r*r))"},
    {".infinity_as_one", "x", FLOATS, .body = "copysign(isinf(x), x)"},
    {".neg", "each x", NUMBERS, .op = OP_NEGATE, .derivative = "-dx"},
    {".neg", "complex z", FLOATS, .helper = "complex_neg"},
    {".neg", "mat m", FLOATS, .helper = "mat#_neg"},
    {".neg", "quat q", FLOATS, .helper = "quat_neg"},
    {".plus", "x", NUMBERS, .body = "x", .inlined = true},
    {".plus", "vec x", NUMBERS, .body = "x", .inlined = true},
    {".plus", "complex x", FLOATS, .body = "x", .inlined = true},
    {".plus", "mat x", FLOATS, .body = "x", .inlined = true},
    {".plus", "quat x", FLOATS, .body = "x", .inlined = true},
    {".idiv", "each a, each b", INTEGERS, .op = OP_FLOOR_DIVIDE},
    {".idiv", "each a, each b", FLOATS, .body = "floor(a / b)", .inlined = true, .derivative = "0"},
    {"fmod", "each a, each b", NUMBERS, .op = OP_REMAINDER, .derivative = "da - trunc(a / b)*db"},
    {"mod", "each a, each b", NUMBERS, .body = "let r = a % b; if r != 0 and xor(r < 0, b < 0) then r + b else r",
     .derivative = "da - floor(a / b)*db"},
    ALIAS(".pow", "pow"), /* as Lua's operator */
    {"pow", "each a, each b", FLOATS, .op = OP_POW, .scalar_rule = true,
     /* A square is worth multiplying out. */
     .literals = {.least = 2, .most = 2},
     /* A power near the end of the range is taken in halves, with its factor between them. A literal exponent settles
      * the first tests. */
     .derivative = "let (lower, half_lower, half) = (a^(b - 1), abs(a)^((b - 1) / 2), a^(b / 2));"
                   "let by_a = if (b >= 0.2 and b <= 8) or (b >= -8 and b <= -1) then b * lower * da"
                   " else (if abs(lower) < 1e-30 or abs(lower) > 1e30 then b * half_lower * copysign(half_lower, lower)"
                   "       else b * lower) * da;"
                   "let by_b = if result < 1e-30 or result > 1e30 then half * log(a) * half else result * log(a);"
                   "by_a + (if a == 0 then 0.0 else by_b * db)"},
    {"pow", "a, complex b", FLOATS, .body = "complex(a, 0)^b", .inlined = true},
    {"pow", "number a, number b", FLOATS, .helper = "complex_pow",
     .body = "if b.re == 0 and b.im == 0 then complex(1, 0)"
             " else if a.re == 0 and a.im == 0 and b.re > 0 then complex(0, 0) else exp(b * log(a))",
     .derivative = "b * a^(b - 1) * da + result * log(a) * db"},

    /* Comparisons, logic and bits. */
    {"lt", "a, b", NUMBERS, .op = OP_LESS},
    {"le", "a, b", NUMBERS, .op = OP_LESS_EQUAL},
    {"gt", "a, b", NUMBERS, .op = OP_GREATER},
    {"ge", "a, b", NUMBERS, .op = OP_GREATER_EQUAL},
    {"eq", "a, b", NUMBERS, .op = OP_EQUAL},
    {"ne", "a, b", NUMBERS, .op = OP_NOT_EQUAL},
    {"both", "a, b", CONDITIONS, .op = OP_AND},
    {"either", "a, b", CONDITIONS, .op = OP_OR},
    {".not", "x", CONDITIONS, .op = OP_NOT},
    {"select", "c, a, b", .form = FORM_SELECT},
    {".band", "a, b", BOOLS, .op = OP_AND},
    {".band", "each a, each b", INTEGERS, .op = OP_AND},
    {".bor", "a, b", BOOLS, .op = OP_OR},
    {".bor", "each a, each b", INTEGERS, .op = OP_OR},
    {"xor", "a, b", BOOLS, .op = OP_XOR},
    {"xor", "each a, each b", INTEGERS, .op = OP_XOR},
    {".bnot", "each x", INTEGERS, .op = OP_NOT},
    {".shl", "each a, each b", INTEGERS, .op = OP_SHIFT_LEFT},
    {".shr", "each a, each b", INTEGERS, .op = OP_SHIFT_RIGHT},
    {"isnan", "x", FLOATS, .body = "x != x"},
    {"isinf", "x", FLOATS, .body = "abs(x) == inf()"},
    {"isfinite", "x", FLOATS, .body = "abs(x) < inf()"},

    /* Constants. */
    {"pi", "", FLOATS, .body = "3.141592653589793"},
    {"tau", "", FLOATS, .body = "2 * pi()"},
    {"e", "", FLOATS, .body = "2.718281828459045"},
    {"inf", "", FLOATS, .body = "1 / 0"},
    {"nan", "", FLOATS, .body = "0 / 0"},
    {".by_width", "single, double", .form = FORM_BY_WIDTH},

    /* As in C. */
    LIBRARY_ROW(SIN, sin, "cos(x) * dx"),
    LIBRARY_ROW(COS, cos, "-(sin(x) * dx)"),
    LIBRARY_ROW(TAN, tan, "dx / cos(x)^2"),
    LIBRARY_ROW(ASIN, asin, "dx / sqrt((1 - x) * (1 + x))"),
    LIBRARY_ROW(ACOS, acos, "-dx / sqrt((1 - x) * (1 + x))"),
    LIBRARY_ROW_WITH_TEST(ATAN, atan, "if abs(x) < 1e18 then dx / (1 + x^2) else 1 / x / x * dx"),
    LIBRARY_ROW(SINH, sinh, "cosh(x) * dx"),
    LIBRARY_ROW(COSH, cosh, "sinh(x) * dx"),
    LIBRARY_ROW(TANH, tanh, "(1 / cosh(x))^2 * dx"),
    LIBRARY_ROW(ASINH, asinh, "dx / hypot(x, 1)"),
    LIBRARY_ROW(ACOSH, acosh, "dx / sqrt(x - 1) / sqrt(x + 1)"),
    LIBRARY_ROW(ATANH, atanh, "dx / ((1 - x) * (1 + x))"),
    LIBRARY_ROW_WITH_TEST(EXP2, exp2, "(if x < 100 then log(2) * result else log(4) * exp2(x - 1)) * dx"),
    LIBRARY_ROW(EXPM1, expm1, "exp(x) * dx"),
    LIBRARY_ROW(LOG2, log2, "dx / (log(2) * x)"),
    LIBRARY_ROW(LOG10, log10, "log10(e()) * dx / x"),
    LIBRARY_ROW(LOG1P, log1p, "dx / (1 + x)"),
    LIBRARY_ROW(CBRT, cbrt, "dx / (3 * result^2)"),
    LIBRARY_ROW(ERF, erf, "2 / sqrt(pi()) * exp(-x^2) * dx"),
    LIBRARY_ROW(ERFC, erfc, "-2 / sqrt(pi()) * exp(-x^2) * dx"),
    LIBRARY_ROW(EXP, exp, "result * dx"),
    {"exp", "complex z", FLOATS, .helper = "complex_exp",
     .body = "let huge = z.re > _by_width(88, 709); let r = exp(if huge then z.re * 0.25 else z.re);"
             "let (x, y) = (r * cos(z.im), if z.im == 0 then z.im else r * sin(z.im));"
             "if isinf(z.re) and not isfinite(z.im) then complex(r, r - r)"
             " else if huge then complex(x*r*r*r, if y == 0 then y else y*r*r*r) else complex(x, y)",
     .derivative = "result * dz"},
    LIBRARY_ROW(LOG, log, "dx / x"),
    /* Near the unit circle, |z|^2 - 1 is found with what rounding has taken from the larger square. */
    {"log", "complex z", FLOATS, .helper = "complex_log",
     .body = "let (x, y) = (abs(z.re), abs(z.im)); let (large, small) = if x >= y then (x, y) else (y, x);"
             "let square = large*large; let less = square - 1;"
             "let excess = fma(small, small, less) + ((square - (less + 1)) + fma(large, large, -square));"
             "let near = large > 0.5 and large < 1.4; let ratio = if large == 0 then small else small / large;"
             "let rest = 0.5*log1p(if near then excess else ratio*ratio);"
             "complex(if near then rest else if isinf(x) or isinf(y) then inf() else log(large) + rest, arg(z))",
     .derivative = "dz / z"},
    ALIAS("ln", "log"),
    LIBRARY_ROW(SQRT, sqrt, "dx / (2 * result)"),
    /* The larger part comes from a sum, which cannot cancel, and the smaller from a quotient. */
    {"sqrt", "complex z", FLOATS, .helper = "complex_sqrt",
     .body = "let most = max(abs(z.re), abs(z.im));"
             "let (scale, back) = if most < 2^-100 then (2.0^64, 2^-32)"
             " else if most > 2^100 then (0.25, 2.0) else (1.0, 1.0);"
             "let large = sqrt(0.5*abs(z.re*scale) + 0.5*hypot(z.re*scale, z.im*scale)) * back;"
             "let small = if large == 0 then large else abs(z.im) / (2*large);"
             "if isinf(z.im) then complex(inf(), z.im)"
             " else if z.re >= 0 then complex(large, copysign(small, z.im)) else complex(small, copysign(large, z.im))",
     .derivative = "dz / (2 * result)"},
    LIBRARY_ROW(RSQRT, rsqrt, "-0.5 * result * dx / x"),
    ALIAS("inversesqrt", "rsqrt"),
    {"atan2", "each y, each x", FLOATS, .op = OP_ATAN2, .scalar_rule = true,
     .derivative = "let s = max(abs(x), abs(y)); let (u, v) = (x / s, y / s);"
                   "if isinf(s) then 0.0 else (u*dy - v*dx) / (u^2 + v^2) / s"},
    {"hypot", "each a, each b", FLOATS, .op = OP_HYPOT, .scalar_rule = true,
     .derivative = "let n = normalize(vec2(a, b)); if result == 0 then 0.0 else n.x*da + n.y*db"},
    {"copysign", "each a, each b", FLOATS, .op = OP_COPYSIGN, .derivative = "sign(a) * sign(b) * da"},
    {"fma", "each a, each b, each c", FLOATS, .op = OP_FMA, .derivative = "da*b + a*db + dc"},
    ROUNDING(FLOOR, floor), ROUNDING(CEIL, ceil), ROUNDING(TRUNC, trunc), ROUNDING(ROUND, round),

    /* Signs, ranges and blends. */
    {"abs", "each x", NUMBERS, .op = OP_ABS, .derivative = "sgn(x) * dx"},
    {"abs", "complex z", FLOATS, .helper = "complex_abs", .body = "hypot(z.re, z.im)"},
    {"sign", "each x", INTEGERS, .body = "1 - 2*(x < 0)"},
    {"sign", "each x", FLOATS, .body = "copysign(1, x)", .inlined = true, .derivative = "0"},
    {"sgn", "each x", INTEGERS, .body = "(x > 0) - (x < 0)"},
    {"sgn", "each x", FLOATS, .body = "if x > 0 then 1 else if x < 0 then -1 else abs(x)", .derivative = "0"},
    {"min", "each a, each b", NUMBERS, .op = OP_MIN, .form = FORM_CHAIN, OF_CHOICE},
    {"max", "each a, each b", NUMBERS, .op = OP_MAX, .form = FORM_CHAIN, OF_CHOICE},
    {"clamp", "each x, each lo, each hi", NUMBERS, .body = "min(max(x, lo), hi)", .inlined = true},
    {"saturate", "each x", FLOATS, .body = "clamp(x, 0, 1)", .inlined = true},
    {"fract", "each x", FLOATS, .body = "x - floor(x)"},
    {"lerp", "each a, each b, each t", FLOATS, .body = "if t == 1 then b else a + (b - a)*t",
     .derivative = "da*(1 - t) + db*t + (b - a)*dt"},
    {"lerp", "number a, number b, t", FLOATS, .helper = "complex_lerp"},
    {"lerp", "quat a, quat b, t", FLOATS, .helper = "quat_lerp"},
    ALIAS("mix", "lerp"),
    {"step", "each edge, each x", FLOATS, .body = "if x >= edge then 1.0 else 0.0", .derivative = "0"},
    {"smoothstep", "each lo, each hi, each x", FLOATS,
     .body = "let t = saturate(inverse_lerp(lo, hi, x)); t*t*(3 - 2*t)"},
    {"inverse_lerp", "each a, each b, each v", FLOATS,
     .body = "let (part, whole) = (v - a, b - a); let huge = isinf(part) or isinf(whole);"
             "(if huge then 0.5*v - 0.5*a else part) / (if huge then 0.5*b - 0.5*a else whole)",
     .derivative = "(dv - da*(1 - result) - db*result) / (b - a)"},
    {"remap", "each x, each a, each b, each c, each d", FLOATS,
     .body = "let t = inverse_lerp(a, b, x); let slope = (d - c) / (b - a);"
             "let far = isinf(t) or (abs(t) < " LEAST_NORMAL " and x != a);"
             "if far then c + (if isinf(slope) then (d - c)*(x - a) / (b - a) else slope*(x - a)) else lerp(c, d, t)",
     .derivative = "let t = inverse_lerp(a, b, x);"
                   "dc*(1 - t) + dd*t + (d - c) / (b - a) * (dx - da*(1 - t) - db*t)"},

    /* Casts, constructors and components. */
    COMPONENTS(CAST)
    {"bits", "x", FLOATS, .form = FORM_BITS, .derivative = "0"},
    {"frombits", "n", INTEGERS, .form = FORM_BITS, .derivative = "0"},
    CONSTRUCTOR("vec2"), CONSTRUCTOR("vec3"), CONSTRUCTOR("vec4"),
    CONSTRUCTOR("mat2"), CONSTRUCTOR("mat3"), CONSTRUCTOR("mat4"), CONSTRUCTOR("complex"), CONSTRUCTOR("quat"),
    PICK("x"), PICK("y"), PICK("z"), PICK("w"), PICK("re"), PICK("im"),
    {"column", "mat m, j", .form = FORM_COLUMN, .literals = {.least = 1, .most = 4, .whole_floats = true}},

    /* Vectors. */
    {"dot", "vec2 a, vec2 b", FLOATS, .helper = "dot2", .body = "a.x*b.x + a.y*b.y", OF_DOT},
    {"dot", "vec3 a, vec3 b", FLOATS, .helper = "dot3", .body = "a.x*b.x + a.y*b.y + a.z*b.z", OF_DOT},
    {"dot", "vec4 a, vec4 b", FLOATS, .helper = "dot4", .body = "a.x*b.x + a.y*b.y + a.z*b.z + a.w*b.w", OF_DOT},
    {"dot", "quat a, quat b", FLOATS, .helper = "quat_dot", .body = "dot(a.xyzw, b.xyzw)", OF_DOT},
    {"length", "vec2 v", FLOATS, .helper = "length2", .body = LENGTH("vec2(v.x*scale, v.y*scale)"), OF_LENGTH(v)},
    {"length", "vec3 v", FLOATS, .helper = "length3", .body = LENGTH("vec3(v.x*scale, v.y*scale, v.z*scale)"),
     OF_LENGTH(v)},
    {"length", "vec4 v", FLOATS, .helper = "length4",
     .body = LENGTH("vec4(v.x*scale, v.y*scale, v.z*scale, v.w*scale)"), OF_LENGTH(v)},
    {"length", "quat q", FLOATS, .helper = "quat_length", .body = "length(q.xyzw)", OF_LENGTH(q)},
    {"distance", "vec a, vec b", FLOATS, .helper = "distance#", .body = "length(a - b)"},
    {"distance", "quat a, quat b", FLOATS, .helper = "quat_distance", .body = "length(a - b)"},
    {"normalize", "vec v", FLOATS, .helper = "normalize#", .body = NORMALIZE(v), OF_NORMALIZE(v)},
    {"normalize", "quat q", FLOATS, .helper = "quat_normalize", .body = NORMALIZE(q), OF_NORMALIZE(q)},
    {"cross", "vec3 a, vec3 b", FLOATS, .helper = "cross",
     .body = "vec3(a.y*b.z - a.z*b.y, a.z*b.x - a.x*b.z, a.x*b.y - a.y*b.x)",
     .derivative = "cross(da, b) + cross(a, db)"},
    {"hadamard", "vec a, vec b", FLOATS, .body = "a * b", .inlined = true},
    {"reflect", "vec i, vec n", FLOATS, .helper = "reflect#", .body = WITH_HEADROOM(i, "w - 2*dot(w, n)*n")},
    {"refract", "vec i, vec n, eta", FLOATS, .helper = "refract#",
     .body = "let d = dot(n, i); let k = 1 - eta*(eta*(1 - d*d));"
             "if k < 0 then abs(i) * 0 else eta*i - (eta*d + sqrt(k))*n"},

    /* Rotations. */
    {"rotate2d", "vec2 v, a", FLOATS, .helper = "rotate2d",
     .body = "let c = cos(a); let s = sin(a); vec2(v.x*c - v.y*s, v.x*s + v.y*c)"},
    {"rotate_x", "vec3 v, a", FLOATS, .helper = "rotate_x", .body = "vec3(v.x, rotate2d(v.yz, a))"},
    {"rotate_y", "vec3 v, a", FLOATS, .helper = "rotate_y", .body = "let r = rotate2d(v.zx, a); vec3(r.y, v.y, r.x)"},
    {"rotate_z", "vec3 v, a", FLOATS, .helper = "rotate_z", .body = "vec3(rotate2d(v.xy, a), v.z)"},
    {"rotate3d", "vec3 v, vec3 k, a", FLOATS, .helper = "rotate3d",
     .body = WITH_HEADROOM(v, "let c = cos(a); w*c + cross(k, w)*sin(a) + k*dot(k, w)*(1 - c)")},

    /* Matrices, whose columns are a, b, c and d. */
#define COLUMNS_2 "let (a, b) = (column(m, 1), column(m, 2));"
    {"transpose", "mat2 m", FLOATS, .helper = "mat2_transpose",
     .body = COLUMNS_2 "mat2(a.x, b.x, a.y, b.y)", .derivative = "transpose(dm)"},
#define COLUMNS_3 "let (a, b, c) = (column(m, 1), column(m, 2), column(m, 3));"
#define COLUMNS_4 "let (a, b, c, d) = (column(m, 1), column(m, 2), column(m, 3), column(m, 4));"
/* The 2x2 minors of the first two columns and of the last two, as vectors. */
#define MINORS_4 COLUMNS_4 "let (s, t) = (cross(a.xyz, b.xyz), cross(c.xyz, d.xyz));" \
                           "let (u, v) = (a.xyz*b.w - b.xyz*a.w, c.xyz*d.w - d.xyz*c.w);"
    {"transpose", "mat3 m", FLOATS, .helper = "mat3_transpose",
     .body = COLUMNS_3 "mat3(a.x, b.x, c.x, a.y, b.y, c.y, a.z, b.z, c.z)", .derivative = "transpose(dm)"},
    {"transpose", "mat4 m", FLOATS, .helper = "mat4_transpose",
     .body = COLUMNS_4 "mat4(a.x, b.x, c.x, d.x, a.y, b.y, c.y, d.y, a.z, b.z, c.z, d.z, a.w, b.w, c.w, d.w)",
     .derivative = "transpose(dm)"},
    {"det", "mat2 m", FLOATS, .helper = "mat2_det",
     .body = COLUMNS_2 "a.x*b.y - b.x*a.y"},
    {"det", "mat3 m", FLOATS, .helper = "mat3_det", .body = COLUMNS_3 "dot(a, cross(b, c))"},
    {"det", "mat4 m", FLOATS, .helper = "mat4_det", .body = MINORS_4 "dot(s, v) + dot(t, u)"},
    {".invert", "mat2 m", FLOATS, .helper = "mat2_invert",
     .body = COLUMNS_2 "mat2(b.y, -a.y, -b.x, a.x) / det(m)"},
    {".invert", "mat3 m", FLOATS, .helper = "mat3_invert",
     .body = COLUMNS_3 "transpose(mat3(cross(b, c), cross(c, a), cross(a, b))) / det(m)"},
    {".invert", "mat4 m", FLOATS, .helper = "mat4_invert",
     .body = MINORS_4 "transpose(mat4(vec4(cross(b.xyz, v) + t*b.w, -dot(b.xyz, t)),"
                      "               vec4(cross(v, a.xyz) - t*a.w, dot(a.xyz, t)),"
                      "               vec4(cross(d.xyz, u) + s*d.w, -dot(d.xyz, s)),"
                      "               vec4(cross(u, c.xyz) - s*c.w, dot(c.xyz, s)))) / det(m)"},
    /* A matrix whose determinant or cofactors might leave the range is balanced first: its columns and then its rows
     * are scaled by powers of two, to a largest entry near 1. Each entry's factor is applied in two halves. */
    {"inverse", "mat m", FLOATS, .helper = "mat#_inverse",
     .body = "let moderate = _squares(m) <= _by_width(2^48, 2^400) and abs(det(m)) >= _by_width(2^-60, 2^-500);"
             "let halves = _balance(m); let balanced = _scale_twice(m, halves);"
             "if moderate then _invert(m) else _scale_twice(_invert(balanced), transpose(halves))", OF_INVERSE(m)},
    {"inverse", "quat q", FLOATS, .helper = "quat_inverse",
     .body = SQUARES(q) "let w = q * scale; if far then conj(w) / dot(w, w) * scale else conj(q) / squares",
     OF_INVERSE(q)},
    {".squares", "mat2 m", FLOATS, .body = COLUMNS_2 "dot(a, a) + dot(b, b)"},
    {".squares", "mat3 m", FLOATS, .body = COLUMNS_3 "dot(a, a) + dot(b, b) + dot(c, c)"},
    {".squares", "mat4 m", FLOATS, .body = COLUMNS_4 "dot(a, a) + dot(b, b) + dot(c, c) + dot(d, d)"},
#define SIZES(v, largest) \
    "let " #v " = floor(0.5*log2(abs(" #v "))); let top_" #v " = (let v = " #v "; " largest ");"
#define SIZES_2(v) SIZES(v, "max(v.x, v.y)")
#define SIZES_3(v) SIZES(v, "max(v.x, v.y, v.z)")
#define SIZES_4(v) SIZES(v, "max(v.x, v.y, v.z, v.w)")
#define FACTORS(v) "exp2(min(-rows - top_" #v ", _by_width(126, 1022)))"
    {".balance", "mat2 m", FLOATS,
     .body = COLUMNS_2 SIZES_2(a) SIZES_2(b) "let rows = max(a - top_a, b - top_b);"
             "mat2(" FACTORS(a) ", " FACTORS(b) ")"},
    {".balance", "mat3 m", FLOATS,
     .body = COLUMNS_3 SIZES_3(a) SIZES_3(b) SIZES_3(c) "let rows = max(a - top_a, b - top_b, c - top_c);"
             "mat3(" FACTORS(a) ", " FACTORS(b) ", " FACTORS(c) ")"},
    {".balance", "mat4 m", FLOATS,
     .body = COLUMNS_4 SIZES_4(a) SIZES_4(b) SIZES_4(c) SIZES_4(d)
             "let rows = max(a - top_a, b - top_b, c - top_c, d - top_d);"
             "mat4(" FACTORS(a) ", " FACTORS(b) ", " FACTORS(c) ", " FACTORS(d) ")"},
    {".scale_twice", "x, factor", FLOATS, .body = "x * factor * factor"},
    {".scale_twice", "mat x, mat factor", .domain = FLOATS},

    /* Complex numbers and quaternions. */
    {"polar", "r, angle", FLOATS, .helper = "complex_polar",
     .body = "complex(r * cos(angle), if angle == 0 then sign(r) * angle else r * sin(angle))",
     .derivative = "complex(cos(angle)*dr - result.im*dangle, sin(angle)*dr + result.re*dangle)"},
    {"arg", "complex z", FLOATS, .helper = "complex_arg", .body = "atan2(z.im, z.re)"},
    {"abs2", "complex z", FLOATS, .helper = "complex_abs2", .body = "z.re*z.re + z.im*z.im"},
    ALIAS("norm", "abs2"),
    {"conj", "complex z", FLOATS, .helper = "complex_conj", .body = "complex(z.re, -z.im)", .derivative = "conj(dz)"},
    {"conj", "quat q", FLOATS, .helper = "quat_conj", .body = "quat(-q.x, -q.y, -q.z, q.w)", .derivative = "conj(dq)"},
    {"axis_angle", "vec3 axis, a", FLOATS, .helper = "quat_axis_angle",
     .body = "quat(normalize(axis) * sin(a / 2), cos(a / 2))"},
    {"rotate", "vec3 v, quat q", FLOATS, .helper = "quat_rotate",
     .body = WITH_HEADROOM(v, "let t = 2*cross(q.xyz, w); w + q.w*t + cross(q.xyz, t)")},
    {"slerp", "quat a, quat b, t", FLOATS, .helper = "quat_slerp",
     .body = "let d = dot(a, b); let near = if d < 0 then -b else b; let angle = acos(abs(d));"
             "if abs(d) > 0.9995 then normalize(lerp(a, near, t))"
             " else (a*sin((1 - t)*angle) + near*sin(t*angle)) / sin(angle)"},

    /* Position and indexing. */
    {".at", "a, i", .form = FORM_ELEMENT},
    {"sample", "a, x", .form = FORM_SAMPLE},
    {"len", "a, axis", .form = FORM_LENGTH, .optional = true},
    {"size", "axis", .form = FORM_SIZE, .optional = true},
    {"index", "axis", .form = FORM_INDEX, .optional = true},

    /* The reverse of reading an element, which only an adjoint writes. */
    {".place", "a, i", .form = FORM_PLACE},
    {".deposit", "token, place, value", .op = OP_DEPOSIT, .form = FORM_DEPOSIT},
    {".defaults", "x, widths", .form = FORM_DEFAULTS},

    /* A derivative that waits for its types. */
    {"diff", "e, x", .form = FORM_DERIVATIVE},
    /* A derivative's own product and quotient, in which a zero wins over an infinity, or the NaN that one has made. */
    {"_times", "each a, each b", FLOATS, .body = "if a == 0 or b == 0 then 0.0 else a*b", OF_PRODUCT(a, b)},
    {"_times", "number a, number b", FLOATS, .helper = "complex_times",
     .body = "if (a.re == 0 and a.im == 0) or (b.re == 0 and b.im == 0) then complex(0, 0) else a*b", OF_PRODUCT(a, b)},
    {"_over", "each a, each b", FLOATS, .body = "if a == 0 then 0.0 else a / b", OF_QUOTIENT(a, b)},
    {"_over", "number a, number b", FLOATS, .helper = "complex_over",
     .body = "if a.re == 0 and a.im == 0 then a else a / b", OF_QUOTIENT(a, b)},

    /* A hash takes in a word at a time, and mixes each with Wellons's "lowbias32". */
    {"hash", "n", .form = FORM_HASH},
    {".hash_mix", "state, word", INTEGERS, .helper = "hash_mix",
     .body = "let a = xor(state, word) + 0x9E3779B9; let b = xor(a, a >> 16) * 0x7FEB352D;"
             "let c = xor(b, b >> 15) * 0x846CA68B; xor(c, c >> 16)"},
    /* An i64 that a narrower type could hold is the same word as it would be there. */
    {".hash_fold", "n", INTEGERS, .helper = "hash_fold",
     .body = "if n >= -2147483648 and n < 4294967296 then n else _hash_mix(u32(n), hash(u32(n >> 32)))"},

    /* Gradient noise (Perlin, 2002). Each component of a gradient is ten bits of its corner's hash, within -1 and 1, so
     * the sum is within half the number of axes. It has no sum with a product, so no device fuses one. */
    {"noise", "p, seed", .form = FORM_NOISE, .optional = true, .body = ".noise"},
#define CELL "let low = floor(p); let c = i32(low); let e = c + 1; let a = p - low; let b = a - 1; let s = u32(key);" \
             "let w = a*a*a*(10 - a*(15 - 6*a));"
#define SLOPE(shift) "((f32(i32(h >> " #shift ") & 1023) - 511.5) * 0.001953125)"
#define BLEND(from, to, weight) "(let n = " from "; n - (n - " to ")*" weight ")"
#define CORNER_1(c, d) "(let h = hash(s, " #c "); " #d "*" SLOPE(22) ")"
#define CORNER_2(i, j, x, y) "(let h = hash(s, " #i ".x, " #j ".y); " #x ".x*" SLOPE(22) " - " #y ".y*" SLOPE(12) ")"
#define CORNER_3(i, j, k, x, y, z) \
    "(let h = hash(s, " #i ".x, " #j ".y, " #k ".z); " #x ".x*" SLOPE(22) " - " #y ".y*" SLOPE(12) " - " #z ".z*" SLOPE(2) ")"
#define EDGE_2(j, y) BLEND(CORNER_2(c, j, a, y), CORNER_2(e, j, b, y), "w.x")
#define EDGE_3(j, k, y, z) BLEND(CORNER_3(c, j, k, a, y, z), CORNER_3(e, j, k, b, y, z), "w.x")
#define FACE(k, z) BLEND(EDGE_3(c, k, a, z), EDGE_3(e, k, b, z), "w.y")
    {".noise", "p, key", FLOATS, .helper = "perlin1", .body = CELL "2*" BLEND(CORNER_1(c, a), CORNER_1(e, b), "w")},
    {".noise", "vec2 p, key", FLOATS, .helper = "perlin2", .body = CELL BLEND(EDGE_2(c, a), EDGE_2(e, b), "w.y")},
    {".noise", "vec3 p, key", FLOATS, .helper = "perlin3", .body = CELL "2/3*" BLEND(FACE(c, a), FACE(e, b), "w.z")},

    /* Random numbers, by Philox4x32-10 (Salmon and others, 2011). */
    RANDOM("random", ".uniform"), RANDOM("random2", ".uniform"), RANDOM("random3", ".uniform"),
    RANDOM("random4", ".uniform"), RANDOM("normal", ".normal"), RANDOM("normal2", ".normal"),
    RANDOM("normal3", ".normal"), RANDOM("normal4", ".normal"),
    {".high", "a, b", INTEGERS, .op = OP_MULTIPLY_HIGH},
    {".philox_round", "vec4 c, a, b", INTEGERS, .helper = "philox_round",
     .body = "vec4(xor(xor(_high(0xCD9E8D57, c.z), c.y), a), 0xCD9E8D57*c.z,"
             "     xor(xor(_high(0xD2511F53, c.x), c.w), b), 0xD2511F53*c.x)"},
#define PHILOX_ROUND "let c = _philox_round(c, a, b); let (a, b) = (a + 0x9E3779B9, b + 0xBB67AE85);"
#define THRICE(text) text text text
    {".philox", "vec4 c, a, b", INTEGERS, .helper = "philox",
     .body = THRICE(THRICE(PHILOX_ROUND)) "_philox_round(c, a, b)"},
    /* These take the upper 24 bits of each word. */
    {".uniform", "vec4 bits", FLOATS, .helper = "uniform_from_bits", .body = "bits * (1 / 16777216)"},
    {".normal", "vec4 bits", FLOATS, .helper = "normal_from_bits",
     .body = "let u = _uniform(bits); let (r, s) = (sqrt(-2*log(1 - u.x)), sqrt(-2*log(1 - u.z)));"
             "let (a, b) = (tau()*u.y, tau()*u.w); vec4(r*cos(a), r*sin(a), s*cos(b), s*sin(b))"},
};
/* clang-format on */

const size_t builtin_count = COUNT_OF(builtin_table);
