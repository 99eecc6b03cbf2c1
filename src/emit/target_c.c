/* The targets of C's family: HIP, CUDA, C99 and OpenCL C. */
#include <string.h>

#include "base/names.h"
#include "emit/target.h"

#define FUNCTION_1(OP, name) {OP_##OP, OF_FLOATS, .text = #name "$f($0)"},
#define FUNCTION_2(OP, name) {OP_##OP, OF_FLOATS, .text = #name "$f($0, $1)"},
/* Signed overflow is undefined in C, so these go through the unsigned twin. */
#define WRAPPING(OP, symbol, name) \
    {OP_##OP, OF_SIGNED, 0, "($T)(($U)$0 " symbol " ($U)$1)", .helper = name}, INFIX(OP, symbol)

/* clang-format off */
static const Spelling cxx_spellings[] = {
    {OP_SELECT, OF_ANY, .text = "($0 ? $1 : $2)"},
    {OP_CONVERT, OF_ANY, OF_BOOL, .text = "($0 != 0)"},
    {OP_CONVERT, OF_FLOATS, 1 << U8, "($R)($0 > 0 ? ($0 < 255 ? $0 : 255) : 0)", .helper = "u8_from"},
    {OP_CONVERT, OF_FLOATS, 1 << U16, "($R)($0 > 0 ? ($0 < 65535 ? $0 : 65535) : 0)", .helper = "u16_from"},
    {OP_CONVERT, OF_FLOATS, 1 << I8, "($R)($0 != $0 ? 0 : $0 > -128 ? ($0 < 127 ? $0 : 127) : -128)", .helper = "i8_from"},
    {OP_CONVERT, OF_FLOATS, 1 << I16, "($R)($0 != $0 ? 0 : $0 > -32768 ? ($0 < 32767 ? $0 : 32767) : -32768)",
     .helper = "i16_from"},
    {OP_CONVERT, OF_FLOATS, 1 << U32, "$0 >= 4294967296.0$f ? ~0u : ($R)($0 > 0 ? $0 : 0)", .helper = "u32_from"},
    {OP_CONVERT, OF_FLOATS, 1 << I32,
     "$0 != $0 ? 0 : $0 >= 2147483648.0$f ? 2147483647 : ($R)fmax$f($0, -2147483648.0$f)", .helper = "i32_from"},
    {OP_CONVERT, OF_FLOATS, 1 << I64,
     "$0 != $0 ? 0 : $0 >= 9223372036854775808.0$f ? 9223372036854775807LL : ($R)fmax$f($0, -9223372036854775808.0$f)",
     .helper = "i64_from"},
    {OP_CONVERT, OF_ANY, .text = "(($R)$0)"},
    {OP_REINTERPRET, 1 << F32, .text = "__float_as_uint($0)"},
    {OP_REINTERPRET, 1 << U32, .text = "__uint_as_float($0)"},
    {OP_REINTERPRET, 1 << F64, .text = "__double_as_longlong($0)"},
    {OP_REINTERPRET, 1 << I64, .text = "__longlong_as_double($0)"},

    WRAPPING(ADD, "+", "add") WRAPPING(SUBTRACT, "-", "sub") WRAPPING(MULTIPLY, "*", "mul") INFIX(DIVIDE, "/")
    {OP_NEGATE, OF_SIGNED, 0, "($T)(0 - ($U)$0)", .helper = "neg"},
    {OP_NEGATE, OF_UNSIGNED, .text = "(0u - $0)"},
    {OP_NEGATE, OF_FLOATS, .text = "(-$0)"},
    {OP_FLOOR_DIVIDE, OF_SIGNED, 0,
     "$1 == 0 ? 0 : $1 == -1 ? ($T)(0 - ($U)$0) : $0 / $1 - ($0 % $1 != 0 && ($0 < 0) != ($1 < 0))", .helper = "idiv"},
    {OP_FLOOR_DIVIDE, OF_UNSIGNED, 0, "$1 == 0 ? 0 : $0 / $1", .helper = "idiv"},
    {OP_REMAINDER, OF_SIGNED, 0, "$1 == 0 || $1 == -1 ? 0 : $0 % $1", .helper = "fmod"},
    {OP_REMAINDER, OF_UNSIGNED, 0, "$1 == 0 ? 0 : $0 % $1", .helper = "fmod"},
    {OP_MULTIPLY_HIGH, OF_UNSIGNED, 0, "($T)((unsigned long long)$0 * $1 >> 32)", .helper = "mulhi"},
    {OP_OFFSET, OF_SIGNED, 0, "$0 + (($1 < 1 ? 1 : $1 < $2 ? $1 : $2) - 1)", .helper = "offset"},
    {OP_INSIDE, OF_SIGNED, .text = "(($U)$0 - 1 < ($U)$1)"},
    {OP_FMA, OF_FLOATS, .text = "fma$f($0, $1, $2)"},
    FUNCTION_2(REMAINDER, fmod) FUNCTION_2(MIN, fmin) FUNCTION_2(MAX, fmax) FUNCTION_2(COPYSIGN, copysign)
    FUNCTION_1(ABS, fabs) FUNCTION_1(FLOOR, floor) FUNCTION_1(CEIL, ceil) FUNCTION_1(TRUNC, trunc)
    FUNCTION_1(ROUND, round) FUNCTION_1(SQRT, sqrt) FUNCTION_1(RSQRT, rsqrt)
    LIBRARY_OPS_1(FUNCTION_1) LIBRARY_OPS_2(FUNCTION_2)
    {OP_ABS, OF_SIGNED, 0, "$0 < 0 ? ($T)(0 - ($U)$0) : $0", .helper = "abs"},
    {OP_ABS, OF_UNSIGNED, .text = "$0"},
    {OP_MIN, OF_ANY, 0, "$1 < $0 ? $1 : $0", .helper = "min"},
    {OP_MAX, OF_ANY, 0, "$1 > $0 ? $1 : $0", .helper = "max"},

    LOGIC_SPELLINGS
    {OP_NOT, OF_ANY, .text = "(~$0)"},
    INFIX(AND, "&") INFIX(OR, "|") INFIX(XOR, "^")
    {OP_SHIFT_LEFT, OF_ANY, 0, "($U)$1 < 8 * sizeof($T) ? ($T)(($U)$0 << $1) : 0", .helper = "shl"},
    {OP_SHIFT_RIGHT, OF_SIGNED, 0, "$0 >> (($U)$1 < 8 * sizeof($T) ? ($U)$1 : 8 * sizeof($T) - 1)", .helper = "shr"},
    {OP_SHIFT_RIGHT, OF_UNSIGNED, 0, "$1 < 8 * sizeof($T) ? $0 >> $1 : 0", .helper = "shr"},
    COMPARISON_SPELLINGS("!=")
    {.op = OP_NONE},
};

static const Spelling c_spellings[] = {
    {OP_RSQRT, OF_FLOATS, .text = "(1 / sqrt$f($0))"},
    {OP_REINTERPRET, OF_ANY, 0, "(union { $T from; $R to; }){$0}.to", .helper = "reinterpret"},
    {.op = OP_NONE},
};

#define OPENCL_1(OP, name) VECTOR_SPELLING(OP, OF_FLOATS, #name "($0)")
#define OPENCL_2(OP, name) VECTOR_SPELLING(OP, OF_FLOATS, #name "($0, $1)")

static const Spelling opencl_spellings[] = {
    {OP_CONVERT, OF_FLOATS, OF_INTEGERS, .text = "convert_$R_sat($0)"},
    {OP_REINTERPRET, OF_ANY, .text = "as_$R($0)"},
    VECTOR_ARITHMETIC(OF_FLOATS)
    LIBRARY_OPS_1(OPENCL_1) LIBRARY_OPS_2(OPENCL_2)
    OPENCL_2(REMAINDER, fmod) OPENCL_2(MIN, fmin) OPENCL_2(MAX, fmax) OPENCL_2(COPYSIGN, copysign)
    OPENCL_1(ABS, fabs) OPENCL_1(FLOOR, floor) OPENCL_1(CEIL, ceil) OPENCL_1(TRUNC, trunc)
    OPENCL_1(ROUND, round) OPENCL_1(SQRT, sqrt) OPENCL_1(RSQRT, rsqrt)
    VECTOR_SPELLING(FMA, OF_FLOATS, "fma($0, $1, $2)")
    {OP_MULTIPLY_HIGH, OF_UNSIGNED, .text = "mul_hi($0, $1)"},
    {.op = OP_NONE},
};

/* Its mix is undefined outside 0..1, its normalize leaves a zero vector as it is, and its step is 1 for NaN. */
static const Native opencl_natives[] = {VECTOR_NATIVES {.name = NULL}};
/* clang-format on */

static const TypeSpelling cxx_types[COMPONENT_COUNT] = {
    [BOOL] = {.scalar = "bool"},
    [I8] = {"signed char", .vector = "char$0"},
    [U8] = {"unsigned char", .vector = "uchar$0"},
    [I16] = {"short", .vector = "short$0"},
    [U16] = {"unsigned short", .vector = "ushort$0"},
    [F16] = {"dew_half", .file = "emit/half.hpp"},
    [I32] = {"int", "int$0", .unsigned_twin = "unsigned"},
    [U32] = {"unsigned", "uint$0", "unsigned", .literal_suffix = "u"},
    [I64] = {"long long", "longlong$0", "unsigned long long", .literal_suffix = "LL"},
    [F32] = {"float", "float$0", .literal_suffix = "f", .function_suffix = "f"},
    [F64] = {"double", .vector = "double$0"},
};

static const TypeSpelling c_types[COMPONENT_COUNT] = {
    [BOOL] = {.scalar = "bool"},
    [I8] = {.scalar = "int8_t"},
    [U8] = {.scalar = "uint8_t"},
    [I16] = {.scalar = "int16_t"},
    [U16] = {.scalar = "uint16_t"},
    [I32] = {"int32_t", .unsigned_twin = "uint32_t"},
    [U32] = {"uint32_t", .unsigned_twin = "uint32_t", .literal_suffix = "u"},
    [I64] = {"int64_t", .unsigned_twin = "uint64_t", .literal_suffix = "LL"},
    [F32] = {"float", .literal_suffix = "f", .function_suffix = "f"},
    [F64] = {.scalar = "double"},
};

static const TypeSpelling opencl_types[COMPONENT_COUNT] = {
    [BOOL] = {.scalar = "bool"},
    [I8] = {"char", .vector = "char$0"},
    [U8] = {"uchar", .vector = "uchar$0"},
    [I16] = {"short", .vector = "short$0"},
    [U16] = {"ushort", .vector = "ushort$0"},
    [F16] = {"half", "half$0", .needs = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"},
    [I32] = {"int", "int$0", .unsigned_twin = "uint"},
    [U32] = {"uint", "uint$0", "uint", .literal_suffix = "u"},
    [I64] = {"long", "long$0", "ulong", .literal_suffix = "L"},
    [F32] = {"float", "float$0", .literal_suffix = "f"},
    [F64] = {"double", "double$0", .needs = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"},
};

#define LISTED(OP, name) #name " "

/* Keywords, the compilers' own variables and types, and the macros of the headers that they include. */
static const char cxx_words[] =
    " alignas alignof and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class co_await"
    " co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype default delete"
    " do double dynamic_cast enum explicit export extern float friend goto inline int long mutable namespace new"
    " noexcept not_eq nullptr operator or_eq private protected public register reinterpret_cast requires restrict"
    " return short signed sizeof static static_assert static_cast struct switch template this thread_local throw try"
    " typedef typeid typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq"
    " threadIdx blockIdx blockDim gridDim warpSize dim3 size_t uint uchar ushort ulong dew_half std assert errno linux unix"
    " stdin stdout stderr NULL EOF NAN INFINITY HUGE_VAL HUGE_VALF MAXFLOAT BUFSIZ RAND_MAX CHAR_BIT EDOM ERANGE"
    " SNAN FP_NAN FP_ZERO FP_NORMAL FP_INFINITE EIO EINVAL ETIME BYTE_ORDER MASK1 MASK2 HW_ID MAX_INPUT ";
/* Each with _MIN, _MAX or _WIDTH after it. */
static const char cxx_ranges[] =
    " BOOL CHAR SCHAR UCHAR WCHAR SHRT USHRT INT UINT LONG ULONG LLONG ULLONG SIZE SSIZE INT8 INT16 INT32 INT64"
    " UINT8 UINT16 UINT32 UINT64 INTMAX UINTMAX PATH NAME LINE TMP ";
/* Each also with the suffix f: the constants and functions that no variable may hide, and then the other functions. */
static const char cxx_called[] =
    " M_E M_PI M_PI_2 M_PI_4 M_1_PI M_2_PI M_LN2 M_LN10 M_LOG2E M_LOG10E M_SQRT2 M_SQRT1_2 M_2_SQRTPI"
    " fma fmod fmin fmax copysign fabs floor ceil trunc round sqrt rsqrt " LIBRARY_OPS_1(LISTED) LIBRARY_OPS_2(LISTED);
static const char cxx_declared[] =
    " abs labs llabs min max umin umax llmin llmax div exp10 logb ilogb ldexp frexp modf scalbn scalbln nextafter fdim"
    " drem remainder remquo rint lrint llrint lround llround nearbyint nan isnan isinf isfinite signbit finite sincos"
    " sinpi cospi sincospi gamma lgamma tgamma j0 j1 jn y0 y1 yn erfinv erfcinv erfcx normcdf normcdfinv norm rnorm"
    " norm3d norm4d rnorm3d rnorm4d rhypot rcbrt fdivide powi lerp saturate any all main malloc free memcpy"
    " memset clock time rand random exit abort index read write select signal system remove rename pause sleep sync"
    " printf puts getc putc strlen qsort atoi atof texture surface half mat2 mat3 mat4 ";

static bool starts(const char *name, const char *prefix) { return !strncmp(name, prefix, strlen(prefix)); }

static bool listed_with_suffix(const char *words, const char *name) {
    char stem[16] = "";
    size_t size = strlen(name);
    if (size < sizeof stem && name[size - 1] == 'f') memcpy(stem, name, size - 1);
    return names_listed(words, name) || names_listed(words, stem);
}

static bool is_vector_type(const char *name) {
    char stem[16] = "";
    size_t size = strlen(name);
    if (size < sizeof stem && name[size - 1] >= '1' && name[size - 1] <= '4') memcpy(stem, name, size - 1);
    return names_listed(" char uchar short ushort int uint long ulong longlong ulonglong float double ", stem);
}

static bool is_range_macro(const char *name) {
    char stem[16] = "";
    const char *last = strrchr(name, '_');
    if (last && (size_t)(last - name) < sizeof stem) memcpy(stem, name, (size_t)(last - name));
    return names_listed(cxx_ranges, stem) && names_listed(" _MIN _MAX _WIDTH ", last);
}

static bool capital_follows(const char *name, const char *prefix) {
    return starts(name, prefix) && name[strlen(prefix)] >= 'A' && name[strlen(prefix)] <= 'Z';
}

static bool cxx_reserves(const char *name, bool of_function) {
    static const char *const prefixes[] = {"__", "FLT_", "DBL_", "CUDA_", "CUDART_", "HIP_", "DEW_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts(name, prefixes[i])) return true;
    if (capital_follows(name, "_") || capital_follows(name, "hip") || capital_follows(name, "cuda")) return true;
    return names_listed(cxx_words, name) || is_range_macro(name) ||
           is_vector_type(starts(name, "make_") && name[5] ? name + 5 : name) || listed_with_suffix(cxx_called, name) ||
           (of_function && listed_with_suffix(cxx_declared, name));
}

static bool c_reserves(const char *name, bool of_function) {
    size_t size = strlen(name);
    return cxx_reserves(name, of_function) || (size > 2 && !strcmp(name + size - 2, "_t")) ||
           names_listed(" math_errhandling FP_SUBNORMAL vec2 vec3 vec4 ", name);
}

static bool opencl_reserves(const char *name, bool of_function) {
    static const char words[] =
        " global local constant kernel generic read_only write_only read_write uniform pipe half quad complex imaginary"
        " vec_step event_t sampler_t bool2 bool3 bool4 half2 half3 half4 float8 float16 int8 int16 double8 double16"
        " dot length distance cross step mul_hi M_PI_F M_E_F ";
    static const char functions[] =
        " clamp mix smoothstep sign normalize degrees radians fract mad pown powr rootn rotate hadd clz popcount"
        " bitselect shuffle barrier prefetch maxmag minmag abs_diff upsample ";
    return cxx_reserves(name, of_function) || names_listed(words, name) || starts(name, "convert_") ||
           starts(name, "CLK_") || starts(name, "cl_") ||
           (of_function && (names_listed(functions, name) || starts(name, "get_") || starts(name, "as_")));
}

#define C_SYNTAX \
    .end = "}", .parameter = "$0 $1", .element = "$0[$1]", .constant = "$0 $1 = $2;", .variable = "$0 $1 = $2;", \
    .assignment = "$0 = $1;", .result = "return $0;", .loop = "for ($3 $0 = $1; $0 <= $2; $0++) {", \
    .leave_if = "if ($0) break;", .leave_unless = "if (!$0) break;", .loop_overflows = true, .field = "$0 $1;", \
    .component = "$0.$1", .entry = "$0.m[$3]", .guards = true, .unset = "$0 $1;", .branch = "if ($0) {", \
    .otherwise = "} else {"
#define PLAIN_C_SYNTAX \
    C_SYNTAX, .function = "$0 $1($2) {", .helper = "static inline $0 $1($2) {", \
              .record = "typedef struct {\n$1} $0;\n", .tuple = "($0){$1}", .no_parameters = "void", \
              .make_matrix = "($0){{$1}}", .bare = true

static const Syntax cxx_syntax = {
    C_SYNTAX,
    .function = "__device__ $0 $1($2) {",
    .helper = "__device__ inline $0 $1($2) {",
    .array = "const $0 *$1",
    .record = "struct $0 {\n$1};\n",
    .tuple = "{$1}",
    .overloads = true,
};
static const Syntax c_syntax = {PLAIN_C_SYNTAX, .array = "const $0 *$1", .construct = "($0){$1}"};
static const Syntax opencl_syntax = {
    PLAIN_C_SYNTAX,
    .array = "__global const $0 *$1",
    .construct = "(($0)($1))",
    .infinity = "(($T)INFINITY)",
    .nan = "(($T)NAN)",
    .swizzles = true,
};

#define GPU_CXX \
    &cxx_syntax, {cxx_spellings}, cxx_types, \
        .reserves = cxx_reserves, \
        .runtime = "#if defined(__HIPCC__) && !defined(__HIPCC_RTC__)\n#include <hip/hip_runtime.h>\n#endif\n"

const Target hip_target = {"hip", GPU_CXX, .pieces = true};
const Target cuda_target = {"cuda", GPU_CXX, .own_angles = true};
const Target c_target = {"c",
                         &c_syntax,
                         {c_spellings, cxx_spellings},
                         c_types,
                         .reserves = c_reserves,
                         .before_any = "#include <math.h>\n#include <stdbool.h>\n#include <stdint.h>\n"};
const Target opencl_target = {"opencl",
                              &opencl_syntax,
                              {opencl_spellings, cxx_spellings},
                              opencl_types,
                              opencl_natives,
                              .reserves = opencl_reserves,
                              .before_functions = "#pragma OPENCL FP_CONTRACT OFF\n"};
