/* The shading languages: GLSL, from 3.30 and ES 3.00 on, and WGSL. Their integers wrap, and have 32 bits. */
#include "base/names.h"
#include "emit/target.h"

#define OF_ONE(OP, name) VECTOR_SPELLING(OP, OF_FLOATS, #name "($0)")
#define PARTIAL(OP, sources, spelt) {OP_##OP, sources, .text = spelt, .partial = true},

/* clang-format off */
static const Spelling shader_spellings[] = {
    {OP_CONVERT, OF_FLOATS, OF_BOOL, .text = "($0 != 0.0)"},
    {OP_CONVERT, OF_FLOATS, OF_INTEGERS, .text = "$R($0)", .partial = true},
    {OP_CONVERT, OF_ANY, .text = "$R($0)"},
    VECTOR_ARITHMETIC(OF_ANY)
    VECTOR_SPELLING(NEGATE, OF_SIGNED, "(-$0)") VECTOR_SPELLING(NEGATE, OF_UNSIGNED, "(0u - $0)")
    VECTOR_SPELLING(ABS, OF_UNSIGNED, "$0") VECTOR_SPELLING(ABS, OF_ANY, "abs($0)")
    VECTOR_SPELLING(MIN, OF_ANY, "min($0, $1)") VECTOR_SPELLING(MAX, OF_ANY, "max($0, $1)")
    OF_ONE(SIN, sin) OF_ONE(COS, cos) OF_ONE(TAN, tan) OF_ONE(ASIN, asin) OF_ONE(ACOS, acos) OF_ONE(ATAN, atan)
    OF_ONE(SINH, sinh) OF_ONE(COSH, cosh) OF_ONE(TANH, tanh) OF_ONE(ASINH, asinh) OF_ONE(ACOSH, acosh)
    OF_ONE(ATANH, atanh) OF_ONE(EXP, exp) OF_ONE(EXP2, exp2) OF_ONE(LOG, log) OF_ONE(LOG2, log2) OF_ONE(SQRT, sqrt)
    OF_ONE(FLOOR, floor) OF_ONE(CEIL, ceil) OF_ONE(TRUNC, trunc)
    PARTIAL(POW, OF_FLOATS, "pow($0, $1)")
    PARTIAL(FLOOR_DIVIDE, OF_UNSIGNED, "($0 / $1)") PARTIAL(REMAINDER, OF_UNSIGNED, "($0 % $1)")
    PARTIAL(SHIFT_LEFT, OF_ANY, "($0 << $U($1))") PARTIAL(SHIFT_RIGHT, OF_ANY, "($0 >> $U($1))")
    LOGIC_SPELLINGS
    {OP_NOT, OF_ANY, .text = "(~$0)"}, INFIX(AND, "&") INFIX(OR, "|") INFIX(XOR, "^")
    COMPARISON_SPELLINGS("!=")
    {.op = OP_NONE},
};

static const Spelling glsl_spellings[] = {
    {OP_SELECT, OF_ANY, .text = "($0 ? $1 : $2)"},
    {OP_REINTERPRET, OF_FLOATS, .text = "floatBitsToUint($0)"},
    {OP_REINTERPRET, OF_ANY, .text = "uintBitsToFloat($0)"},
    OF_ONE(RSQRT, inversesqrt)
    VECTOR_SPELLING(FMA, OF_FLOATS, "($0 * $1 + $2)")
    PARTIAL(ATAN2, OF_FLOATS, "atan($0, $1)")
    {OP_COPYSIGN, OF_FLOATS, 0, "floatBitsToInt($1) < 0 ? -abs($0) : abs($0)", .helper = "copysign"},
    {.op = OP_NONE},
};

static const Spelling wgsl_spellings[] = {
    {OP_SELECT, OF_ANY, .text = "select($2, $1, $0)"},
    {OP_REINTERPRET, OF_ANY, .text = "bitcast<$R>($T($0))"},
    OF_ONE(RSQRT, inverseSqrt)
    VECTOR_SPELLING(FMA, OF_FLOATS, "fma($0, $1, $2)") VECTOR_SPELLING(REMAINDER, OF_FLOATS, "($0 % $1)")
    PARTIAL(ATAN2, OF_FLOATS, "atan2($0, $1)")
    {OP_COPYSIGN, OF_FLOATS, 0, "select(abs($0), -abs($0), (bitcast<i32>($1) < 0))", .helper = "copysign"},
    {.op = OP_NONE},
};

/* Their smoothstep and clamp are undefined where the edges are the other way round. */
#define SHADER_NATIVES \
    VECTOR_NATIVES \
    {".add", " mm ", "($0 + $1)"}, {".sub", " mm ", "($0 - $1)"}, {".mul", " ms sm mv vm mm ", "($0 * $1)"}, \
    {"normalize", " v q ", "normalize($0)"}, {"reflect", " vv ", "reflect($0, $1)"}, \
    {"refract", " vvs ", "refract($0, $1, $2)"}, {"lerp", " sss vvs vvv ccs qqs ", "mix($0, $1, $2)"}, \
    {"step", " ss vv ", "step($0, $1)"}, \
    {"fract", " s v ", "fract($0)"}, {"transpose", " m ", "transpose($0)"}, {"det", " m ", "determinant($0)"},

static const Native glsl_natives[] = {
    SHADER_NATIVES
    {".neg", " m ", "(-$0)"}, {".div", " ms ", "($0 / $1)"}, {"inverse", " m ", "inverse($0)"},
    {"clamp", " vss vvv ", "min(max($0, $1), $2)"}, {"saturate", " s v ", "clamp($0, 0.0, 1.0)"},
    {"isnan", " s ", "isnan($0)"}, {"isinf", " s ", "isinf($0)"},
    {.name = NULL},
};

/* A compiler may take it that no float is NaN, but cannot say that of bits. */
static const Native wgsl_natives[] = {
    SHADER_NATIVES
    {"clamp", " vvv ", "min(max($0, $1), $2)"}, {"saturate", " s v ", "saturate($0)"},
    {"isnan", " s ", "((bitcast<u32>(f32($0)) & 0x7fffffffu) > 0x7f800000u)"},
    {.name = NULL},
};
/* clang-format on */

static const TypeSpelling glsl_types[COMPONENT_COUNT] = {
    [BOOL] = {.scalar = "bool"},
    [I32] = {"int", "ivec$0", .unsigned_twin = "uint"},
    [U32] = {"uint", "uvec$0", "uint", .literal_suffix = "u"},
    [F32] = {"float", .vector = "vec$0"},
};

static const TypeSpelling wgsl_types[COMPONENT_COUNT] = {
    [BOOL] = {.scalar = "bool"},
    [I32] = {"i32", "vec$0<i32>", .unsigned_twin = "u32"},
    [U32] = {"u32", "vec$0<u32>", "u32", .literal_suffix = "u"},
    [F16] = {"f16", "vec$0<f16>", .needs = "enable f16;\n"},
    [F32] = {"f32", .vector = "vec$0<f32>"},
};

/* The functions that the code may call. */
static const char called[] =
    " abs min max sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 log log2 sqrt floor ceil trunc"
    " pow dot length distance cross step normalize reflect refract mix fract transpose determinant vec2 vec3 vec4 ";
static const char not_called[] = " main sign round smoothstep radians degrees all any modf frexp ldexp fwidth ";

static bool glsl_reserves(const char *name, bool of_function) {
    static const char words[] =
        " attribute const uniform varying buffer shared coherent volatile restrict readonly writeonly atomic_uint layout"
        " centroid flat smooth noperspective patch sample break continue do for while switch case default if else"
        " subroutine in out inout float double int uint void bool invariant precise discard return mat2 mat3 mat4"
        " mat2x2 mat2x3 mat2x4 mat3x2 mat3x3 mat3x4 mat4x2 mat4x3 mat4x4 dmat2 dmat3 dmat4 ivec2 ivec3 ivec4 bvec2 bvec3"
        " bvec4 uvec2 uvec3 uvec4 dvec2 dvec3 dvec4 hvec2 hvec3 hvec4 fvec2 fvec3 fvec4 lowp mediump highp precision"
        " struct common partition active asm class union enum typedef template this resource goto inline noinline"
        " public static extern external interface long short half fixed unsigned superp input output filter sizeof"
        " cast namespace using packed row_major sampler sampler1D sampler2D sampler3D samplerCube image1D image2D"
        " image3D clamp inversesqrt inverse isnan isinf floatBitsToInt uintBitsToFloat ";
    static const char functions[] =
        " mod fma roundEven equal notEqual lessThan greaterThan not texture texelFetch faceforward outerProduct"
        " matrixCompMult dFdx dFdy noise1 noise2 noise3 noise4 barrier ";
    return names_listed(words, name) || names_listed(called, name) ||
           (of_function && (names_listed(not_called, name) || names_listed(functions, name)));
}

static bool wgsl_reserves(const char *name, bool of_function) {
    static const char words[] =
        " _ alias break case const const_assert continue continuing default diagnostic discard else enable fn for if let"
        " loop override requires return struct switch var while NULL Self abstract active alignas alignof as asm"
        " asm_fragment async attribute auto await become binding_array cast catch class co_await co_return co_yield"
        " coherent column_major common compile compile_fragment concept const_cast consteval constexpr constinit crate"
        " debugger decltype delete demote demote_to_helper do dynamic_cast enum explicit export extends extern external"
        " fallthrough filter final finally friend from fxgroup get goto groupshared highp impl implements import inline"
        " instanceof interface layout lowp macro macro_rules match mediump meta mod module move mut mutable namespace"
        " new nil noexcept noinline nointerpolation non_coherent noncoherent noperspective null nullptr of operator"
        " package packoffset partition pass patch pixelfragment precise precision premerge priv protected pub public"
        " readonly ref regardless register reinterpret_cast require resource restrict self set shared sizeof smooth"
        " snorm static static_assert static_cast std subroutine super target template this thread_local throw trait try"
        " type typedef typeid typename typeof union unless unorm unsafe unsized use using varying virtual volatile wgsl"
        " where with writeonly yield bool f32 i32 u32 mat2x2 mat3x3 mat4x4 select bitcast fma atan2 inverseSqrt "
        "saturate ";
    return names_listed(words, name) || names_listed(called, name) ||
           (of_function && (names_listed(not_called, name) || names_listed(" clamp array ptr atomic sampler ", name)));
}

#define SHADER_SYNTAX \
    .end = "}", .assignment = "$0 = $1;", .result = "return $0;", .loop_overflows = true, .tuple = "$0($1)", \
    .construct = "$0($1)", .component = "$0.$1", .entry = "$0[$1][$2]", .swizzles = true, .bare = true, \
    .otherwise = "} else {"

static const Syntax glsl_syntax = {
    SHADER_SYNTAX,
    .function = "$0 $1($2) {",
    .helper = "$0 $1($2) {",
    .parameter = "$0 $1",
    .constant = "$0 $1 = $2;",
    .variable = "$0 $1 = $2;",
    .unset = "$0 $1;",
    .branch = "if ($0) {",
    .loop = "for (int $0 = $1; $0 <= $2; $0++) {",
    .leave_if = "if ($0) break;",
    .leave_unless = "if (!$0) break;",
    .record = "struct $0 {\n$1};\n",
    .field = "$0 $1;",
    .matrix = "mat$0",
    .infinity = "uintBitsToFloat(0x7f800000u)",
    .nan = "uintBitsToFloat(0x7fc00000u)",
    .guards = true,
};

static const Syntax wgsl_syntax = {
    SHADER_SYNTAX,
    .function = "fn $1($2) -> $0 {",
    .helper = "fn $1($2) -> $0 {",
    .parameter = "$1: $0",
    .constant = "let $1 = $2;",
    .variable = "var $1 = $2;",
    .unset = "var $1: $0;",
    .branch = "if $0 {",
    .selects_eagerly = true,
    .loop = "for (var $0 = $1; $0 <= $2; $0++) {",
    .leave_if = "if $0 { break; }",
    .leave_unless = "if !$0 { break; }",
    .record = "struct $0 {\n$1}\n",
    .field = "$1: $0,",
    .matrix = "mat$0x$0<$1>",
    .choose_matrix = "    if a { return b; }\n    return c;\n",
    .infinity = "$0(0x7f800000u)",
    .nan = "$0(0x7fc00000u)",
    .from_bits = "fn $0(bits: u32) -> f32 {\n    return bitcast<f32>(bits);\n}\n",
    .angles = true,
    .checks_constants = true,
};

const Target glsl_target = {
    "glsl",
    &glsl_syntax,
    {glsl_spellings, shader_spellings},
    glsl_types,
    glsl_natives,
    glsl_reserves,
    .before_functions = "#ifdef GL_ES\nprecision highp float;\nprecision highp int;\n#endif\n",
    .reserved_starts = {"gl_", "GL_"},
};
const Target wgsl_target = {
    "wgsl",       &wgsl_syntax,  {wgsl_spellings, shader_spellings}, wgsl_types,
    wgsl_natives, wgsl_reserves, .reserved_starts = {"__"},
};
