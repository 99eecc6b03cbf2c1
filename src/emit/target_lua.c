/* The target Lua 5.4. Its floats are all f64 and its integers i64, so narrower integers are wrapped by hand. */
#include "base/names.h"
#include "emit/target.h"

#define OF_ONE(OP, name) {OP_##OP, OF_FLOATS, .text = "math." #name "($0)"},
#define AS_I32(text) "((" text ") + 0x80000000 & 0xffffffff) - 0x80000000"
#define WRAPPING(OP, spelt, name) \
    {OP_##OP, 1 << I32, 0, AS_I32(spelt), .helper = (name)}, \
        {OP_##OP, OF_UNSIGNED, .text = "((" spelt ") & 0xffffffff)"}, {OP_##OP, OF_ANY, .text = "(" spelt ")"},
#define SATURATING(TO, low, high, name) \
    {OP_CONVERT, OF_FLOATS, 1 << (TO), \
     "$0 ~= $0 and 0 or $0 <= " low " and " low " or $0 >= " high " and " high \
     " or ($0 < 0 and math.ceil($0) or math.floor($0))", \
     .helper = (name)},
#define REPACKED(FROM, from, to) \
    {OP_REINTERPRET, 1 << (FROM), 0, "(('" to "'):unpack(('" from "'):pack($0)))", .helper = "reinterpret"},

/* clang-format off */
static const Spelling spellings[] = {
    {OP_SELECT, OF_BOOL, 0, "$0 and $1 or not $0 and $2", .helper = "select"},
    {OP_SELECT, OF_ANY, .text = "($0 and $1 or $2)"},
    {OP_CONVERT, OF_ANY, OF_BOOL, .text = "($0 ~= 0)"},
    {OP_CONVERT, OF_BOOL, OF_FLOATS, .text = "($0 and 1.0 or 0.0)"},
    {OP_CONVERT, OF_BOOL, .text = "($0 and 1 or 0)"},
    {OP_CONVERT, OF_FLOATS, OF_FLOATS, .text = "$0"},
    {OP_CONVERT, OF_ANY, OF_FLOATS, .text = "($0 + 0.0)"},
    SATURATING(U8, "0", "255", "u8_from") SATURATING(U32, "0", "0xffffffff", "u32_from")
    SATURATING(I8, "-128", "127", "i8_from") SATURATING(I16, "-32768", "32767", "i16_from")
    SATURATING(U16, "0", "65535", "u16_from")
    SATURATING(I32, "-0x80000000", "0x7fffffff", "i32_from")
    SATURATING(I64, "math.mininteger", "math.maxinteger", "i64_from")
    {OP_CONVERT, OF_ANY, 1 << U8, .text = "($0 & 0xff)"},
    {OP_CONVERT, OF_ANY, 1 << U16, .text = "($0 & 0xffff)"},
    {OP_CONVERT, OF_ANY, 1 << I8, .text = "(($0 + 0x80 & 0xff) - 0x80)"},
    {OP_CONVERT, OF_ANY, 1 << I16, .text = "(($0 + 0x8000 & 0xffff) - 0x8000)"},
    {OP_CONVERT, OF_SIGNED | 1 << I8 | 1 << I16, OF_UNSIGNED, .text = "($0 & 0xffffffff)"},
    {OP_CONVERT, 1 << U32 | 1 << I64, 1 << I32, AS_I32("$0"), .helper = "i32_from"},
    {OP_CONVERT, OF_ANY, .text = "$0"},
    REPACKED(F32, "f", "I4") REPACKED(U32, "I4", "f") REPACKED(F64, "d", "i8") REPACKED(I64, "i8", "d")

    WRAPPING(ADD, "$0 + $1", "add") WRAPPING(SUBTRACT, "$0 - $1", "sub") WRAPPING(MULTIPLY, "$0 * $1", "mul")
    WRAPPING(NEGATE, "-$0", "neg") INFIX(DIVIDE, "/") INFIX(POW, "^")
    {OP_ABS, 1 << I32, 0, AS_I32("math.abs($0)"), .helper = "abs"},
    {OP_ABS, OF_ANY, .text = "math.abs($0)"},
    {OP_FLOOR_DIVIDE, 1 << I32, 0, "$1 == 0 and 0 or " AS_I32("$0 // $1"), .helper = "idiv"},
    {OP_FLOOR_DIVIDE, OF_ANY, 0, "$1 == 0 and 0 or $0 // $1", .helper = "idiv"},
    {OP_REMAINDER, OF_FLOATS, 0, "math.fmod($0 * 1.0, $1)", .helper = "fmod"},
    {OP_REMAINDER, OF_ANY, 0, "$1 == 0 and 0 or math.fmod($0, $1)", .helper = "fmod"},
    {OP_MULTIPLY_HIGH, OF_ANY, .text = "($0 * $1 >> 32)"},
    {OP_OFFSET, OF_ANY, 0, "$0 + math.max(math.min($1, $2), 1) - 1", .helper = "offset"},
    {OP_FMA, OF_FLOATS, .text = "($0 * $1 + $2)"},
    {OP_MIN, OF_FLOATS, 0, "($0 < $1 or $1 ~= $1) and $0 or $1", .helper = "min"},
    {OP_MAX, OF_FLOATS, 0, "($0 > $1 or $1 ~= $1) and $0 or $1", .helper = "max"},
    {OP_MIN, OF_ANY, .text = "math.min($0, $1)"},
    {OP_MAX, OF_ANY, .text = "math.max($0, $1)"},
    {OP_COPYSIGN, OF_FLOATS, 0, "($1 < 0 or 1 / $1 < 0) and -math.abs($0) or math.abs($0)", .helper = "copysign"},
    /* math.floor would give an integer. */
    {OP_FLOOR, OF_FLOATS, .text = "($0 // 1.0)"},
    {OP_CEIL, OF_FLOATS, .text = "(-(-$0 // 1.0))"},
    OF_ONE(SQRT, sqrt) OF_ONE(SIN, sin) OF_ONE(COS, cos) OF_ONE(TAN, tan) OF_ONE(ASIN, asin) OF_ONE(ACOS, acos)
    OF_ONE(ATAN, atan) OF_ONE(EXP, exp) OF_ONE(LOG, log)
    {OP_RSQRT, OF_FLOATS, .text = "(1 / math.sqrt($0))"},
    {OP_ATAN2, OF_FLOATS, .text = "math.atan($0, $1)"},
    {OP_EXP2, OF_FLOATS, .text = "(2 ^ $0)"},
    {OP_LOG2, OF_FLOATS, .text = "math.log($0, 2)"},
    {OP_LOG10, OF_FLOATS, .text = "math.log($0, 10)"},

    {OP_NOT, OF_BOOL, .text = "(not $0)"},
    {OP_AND, OF_BOOL, .text = "($0 and $1)"},
    {OP_OR, OF_BOOL, .text = "($0 or $1)"},
    {OP_XOR, OF_BOOL, .text = "($0 ~= $1)"},
    {OP_NOT, OF_UNSIGNED, .text = "($0 ~ 0xffffffff)"},
    {OP_NOT, OF_ANY, .text = "(~$0)"},
    INFIX(AND, "&") INFIX(OR, "|") INFIX(XOR, "~")
    /* Lua shifts the other way for a negative count, and its >> does not keep the sign. */
    {OP_SHIFT_LEFT, 1 << I32, 0, "$1 < 0 and 0 or " AS_I32("$0 << $1"), .helper = "shl"},
    {OP_SHIFT_LEFT, OF_UNSIGNED, .text = "($0 << $1 & 0xffffffff)"},
    {OP_SHIFT_LEFT, OF_ANY, 0, "$1 < 0 and 0 or $0 << $1", .helper = "shl"},
    {OP_SHIFT_RIGHT, OF_UNSIGNED, .text = "($0 >> $1)"},
    {OP_SHIFT_RIGHT, OF_ANY, 0, "$0 < 0 and ~(~$0 >> ($1 < 0 and 64 or $1)) or $0 >> ($1 < 0 and 64 or $1)", .helper = "shr"},
    COMPARISON_SPELLINGS("~=")
    {.op = OP_NONE},
};
/* clang-format on */

#define ANY \
    { "", .vector = "" }
static const TypeSpelling types[COMPONENT_COUNT] = {[BOOL] = ANY, [I8] = ANY,  [U8] = ANY,  [I16] = ANY, [U16] = ANY,
                                                    [I32] = ANY,  [U32] = ANY, [I64] = ANY, [F32] = ANY, [F64] = ANY};

static bool reserves(const char *name, bool of_function) {
    (void)of_function;
    return names_listed(" break do elseif end function global goto in local nil repeat return until while math _ENV ",
                        name);
}

static const Syntax syntax = {
    .function = "local function $1($2)",
    .helper = "local function $1($2)",
    .end = "end",
    .parameter = "$1",
    .array = "$1",
    .element = "$0[$1 + 1]",
    .constant = "local $1 = $2",
    .variable = "local $1 = $2",
    .unset = "local $1",
    .branch = "if $0 then",
    .otherwise = "else",
    .assignment = "$0 = $1",
    .result = "return $0",
    .loop = "for $0 = $1, $2 do",
    .leave_unless = "if not $0 then break end",
    .tuple_type = "",
    .tuple = "$1",
    .construct = "({$1})",
    .matrix = "",
    .component = "$0[$3]",
    .entry = "$0[$4]",
    .infinity = "math.huge",
    .nan = "(0 / 0)",
    .pi = "math.pi",
    .bare = true,
    .only_doubles = true,
    .most_locals = 60, /* of 200, and they share 255 registers with the parts of an expression */
};

const Target lua_target = {"lua", &syntax, {spellings}, types, .reserves = reserves};
