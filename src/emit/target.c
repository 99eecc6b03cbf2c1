#include "emit/target.h"

#include <string.h>

#include "base/names.h"

enum {
    OF_BOOL = 1 << BOOL,
    OF_FLOATS = 1 << F32 | 1 << F64,
    OF_SIGNED = 1 << I32 | 1 << I64,
    OF_UNSIGNED = 1 << U32,
    OF_ANY = (1 << COMPONENT_COUNT) - 1,
};

#define FUNCTION_1(OP, name) {OP_##OP, OF_FLOATS, .text = #name "$f($0)"},
#define FUNCTION_2(OP, name) {OP_##OP, OF_FLOATS, .text = #name "$f($0, $1)"},
#define INFIX(OP, symbol) {OP_##OP, OF_ANY, .text = "($0 " symbol " $1)"},
/* Signed overflow is undefined in C, so these go through the unsigned twin. */
#define WRAPPING(OP, symbol, name) {OP_##OP, OF_SIGNED, 0, "($T)(($U)$0 " symbol " ($U)$1)", name}, INFIX(OP, symbol)

/* clang-format off */
static const Spelling cxx_spellings[] = {
    {OP_SELECT, OF_ANY, .text = "($0 ? $1 : $2)"},
    {OP_CONVERT, OF_ANY, OF_BOOL, .text = "($0 != 0)"},
    {OP_CONVERT, OF_FLOATS, 1 << U8, "($R)($0 > 0 ? ($0 < 255 ? $0 : 255) : 0)", "u8_from"},
    {OP_CONVERT, OF_FLOATS, 1 << U32, "$0 >= 4294967296.0$f ? ~0u : ($R)($0 > 0 ? $0 : 0)", "u32_from"},
    {OP_CONVERT, OF_FLOATS, 1 << I32,
     "$0 != $0 ? 0 : $0 >= 2147483648.0$f ? 2147483647 : ($R)fmax$f($0, -2147483648.0$f)", "i32_from"},
    {OP_CONVERT, OF_FLOATS, 1 << I64,
     "$0 != $0 ? 0 : $0 >= 9223372036854775808.0$f ? 9223372036854775807LL : ($R)fmax$f($0, -9223372036854775808.0$f)",
     "i64_from"},
    {OP_CONVERT, OF_ANY, .text = "(($R)$0)"},

    WRAPPING(ADD, "+", "add") WRAPPING(SUBTRACT, "-", "sub") WRAPPING(MULTIPLY, "*", "mul") INFIX(DIVIDE, "/")
    {OP_NEGATE, OF_SIGNED, 0, "($T)(0 - ($U)$0)", "neg"},
    {OP_NEGATE, OF_UNSIGNED, .text = "(0u - $0)"},
    {OP_NEGATE, OF_FLOATS, .text = "(-$0)"},
    {OP_FLOOR_DIVIDE, OF_SIGNED, 0,
     "$1 == 0 ? 0 : $1 == -1 ? ($T)(0 - ($U)$0) : $0 / $1 - ($0 % $1 != 0 && ($0 < 0) != ($1 < 0))", "idiv"},
    {OP_FLOOR_DIVIDE, OF_UNSIGNED, 0, "$1 == 0 ? 0 : $0 / $1", "idiv"},
    {OP_REMAINDER, OF_SIGNED, 0, "$1 == 0 || $1 == -1 ? 0 : $0 % $1", "fmod"},
    {OP_REMAINDER, OF_UNSIGNED, 0, "$1 == 0 ? 0 : $0 % $1", "fmod"},
    {OP_MULTIPLY_HIGH, OF_UNSIGNED, 0, "($T)((unsigned long long)$0 * $1 >> 32)", "mulhi"},
    {OP_OFFSET, OF_SIGNED, 0, "$0 + (($1 < 1 ? 1 : $1 < $2 ? $1 : $2) - 1)", "offset"},
    {OP_COORDINATE, OF_SIGNED, .text = "($T)((($U)$0 - 1) / ($U)$1 % ($U)$2 + 1)"},
    {OP_FMA, OF_FLOATS, .text = "fma$f($0, $1, $2)"},
    {OP_FMA_SUBTRACT, OF_FLOATS, .text = "fma$f($0, $1, -$2)"},
    {OP_FMA_NEGATED, OF_FLOATS, .text = "fma$f(-$0, $1, $2)"},
    FUNCTION_2(REMAINDER, fmod) FUNCTION_2(MIN, fmin) FUNCTION_2(MAX, fmax) FUNCTION_2(COPYSIGN, copysign)
    FUNCTION_1(ABS, fabs) FUNCTION_1(FLOOR, floor) FUNCTION_1(CEIL, ceil) FUNCTION_1(TRUNC, trunc)
    FUNCTION_1(ROUND, round) FUNCTION_1(SQRT, sqrt) FUNCTION_1(RSQRT, rsqrt)
    LIBRARY_OPS_1(FUNCTION_1) LIBRARY_OPS_2(FUNCTION_2)
    {OP_ABS, OF_SIGNED, 0, "$0 < 0 ? ($T)(0 - ($U)$0) : $0", "abs"},
    {OP_ABS, OF_UNSIGNED, .text = "$0"},
    {OP_MIN, OF_ANY, 0, "$1 < $0 ? $1 : $0", "min"},
    {OP_MAX, OF_ANY, 0, "$1 > $0 ? $1 : $0", "max"},

    {OP_NOT, OF_BOOL, .text = "(!$0)"},
    {OP_AND, OF_BOOL, .text = "($0 && $1)"},
    {OP_OR, OF_BOOL, .text = "($0 || $1)"},
    {OP_XOR, OF_BOOL, .text = "($0 != $1)"},
    {OP_NOT, OF_ANY, .text = "(~$0)"},
    INFIX(AND, "&") INFIX(OR, "|") INFIX(XOR, "^")
    {OP_SHIFT_LEFT, OF_ANY, 0, "($U)$1 < 8 * sizeof($T) ? ($T)(($U)$0 << $1) : 0", "shl"},
    {OP_SHIFT_RIGHT, OF_SIGNED, 0, "$0 >> (($U)$1 < 8 * sizeof($T) ? ($U)$1 : 8 * sizeof($T) - 1)", "shr"},
    {OP_SHIFT_RIGHT, OF_UNSIGNED, 0, "$1 < 8 * sizeof($T) ? $0 >> $1 : 0", "shr"},
    INFIX(LESS, "<") INFIX(LESS_EQUAL, "<=") INFIX(GREATER, ">") INFIX(GREATER_EQUAL, ">=")
    INFIX(EQUAL, "==") INFIX(NOT_EQUAL, "!=")
    {.op = OP_NONE},
};
/* clang-format on */

static const TypeSpelling cxx_types[COMPONENT_COUNT] = {
    [BOOL] = {"bool", "", "", ""},
    [U8] = {"unsigned char", "uchar", "", ""},
    [I32] = {"int", "int", "unsigned", ""},
    [U32] = {"unsigned", "uint", "unsigned", "u"},
    [I64] = {"long long", "longlong", "unsigned long long", "LL"},
    [F32] = {"float", "float", "", "f"},
    [F64] = {"double", "double", "", ""},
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
    " threadIdx blockIdx blockDim gridDim warpSize dim3 size_t uint uchar ushort ulong std assert errno linux unix"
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
    " printf puts getc putc strlen qsort atoi atof texture surface half ";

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

#define GPU_CXX \
    cxx_spellings, cxx_types, "__device__", "__device__ inline", \
        "#if defined(__HIPCC__) && !defined(__HIPCC_RTC__)\n#include <hip/hip_runtime.h>\n#endif\n"

/* CUDA's mask is too narrow for AMD, so its text steps aside for HIP's if it is ever ported. */
#define SHUFFLE_DOWN "    return __shfl_down(value, lanes);\n"
#define SHUFFLE_DOWN_SYNC \
    "#ifdef __HIP__\n" SHUFFLE_DOWN "#else\n    return __shfl_down_sync(~0u, value, lanes);\n#endif\n"

static const Target targets[] = {
    {"hip", GPU_CXX, SHUFFLE_DOWN, cxx_reserves, .own_angles = false},
    {"cuda", GPU_CXX, SHUFFLE_DOWN_SYNC, cxx_reserves, .own_angles = true},
};

const Target *target_at(size_t index) { return index < COUNT_OF(targets) ? &targets[index] : NULL; }

const Target *target_find(const char *name, Status *status) {
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (!strcmp(targets[i].name, name)) return &targets[i];
    status_fail(status, "unknown target '%.40s' (the targets are", name);
    for (size_t i = 0; i < COUNT_OF(targets); i++) status_append(status, " %s", targets[i].name);
    status_append(status, ")");
    return NULL;
}

const Spelling *target_spelling(const Target *target, Op op, Component source, Component result) {
    const Spelling *row = target->spellings;
    if (op == OP_FIT || op == OP_FIT_BITS) op = OP_CONVERT;
    while (row->op && !(row->op == op && row->sources >> source & 1 && (!row->results || row->results >> result & 1)))
        row++;
    return row;
}
