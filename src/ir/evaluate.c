/* Runs instructions one scalar at a time: for constants, for e:eval, and for what a call computes only once. */
#include <inttypes.h>

#include "base/number.h"
#include "ir/arithmetic.h"
#include "ir/code.h"

#define READ(C, T, scalar) (is_float(C) ? (T)(scalar).real : (T)(scalar).whole)
#define WRITE(C, result) (is_float(C) ? (Scalar){.real = (double)(result)} : (Scalar){.whole = (int64_t)(result)})
#define WRITE_SAME(C, T, result) WRITE(C, (T)(result))
#define WRITE_TEST(C, T, result) WRITE(BOOL, result)
#define PAIR(first, component) ((first)*COMPONENT_COUNT + (component))

/* A Scalar holds an f16 by its value, not its bits. */
static Scalar convert(Component from, Component to, Scalar x) {
    if (to == F16) return scalar_round(x, from, to);
    switch (PAIR(component_computed(from), to)) {
#define CASE(FROM, T, TO, R, expression) \
    case PAIR(FROM, TO): { \
        T a = READ(FROM, T, x); \
        return WRITE(TO, (R)(expression)); \
    }
        CONVERSIONS(CASE)
#undef CASE
    default: return x;
    }
}

static Scalar reinterpret(Component from, Component to, Scalar x) {
    uint64_t bytes;
    scalar_pack(x, from, &bytes);
    return scalar_unpack(to, &bytes);
}

static Scalar fit(const Instruction *instruction, Scalar x, Status *status) {
    Component to = instruction->component;
    if (is_float(instruction->source)) {
        if (x.real != floor(x.real) || x.real < -0x1p63 || x.real >= 0x1p63)
            status_fail(status, "%s stands where an integer is needed", number_write(x.real, false).text);
        return convert(instruction->source, to, x);
    }
    int bits = 8 * (int)component_size(to);
    bool as_bits = instruction->op == OP_FIT_BITS && (x.whole >> bits == 0 || x.whole >> bits == -1);
    if (!as_bits && !component_holds(to, x.whole))
        status_fail(status, "the integer %" PRId64 " does not fit %s", x.whole, component_name(to));
    return convert(I64, to, x);
}

#define CALL_1(OP, name) [OP_##OP].of_one = name,
#define CALL_2(OP, name) [OP_##OP].of_two = name,

static const struct {
    double (*of_one)(double a), (*of_two)(double a, double b);
} library[OP_COUNT] = {LIBRARY_OPS_1(CALL_1) LIBRARY_OPS_2(CALL_2) CALL_2(REMAINDER, fmod)};

double library_apply(Op op, double a, double b) {
    return library[op].of_one ? library[op].of_one(a) : library[op].of_two(a, b);
}

static inline __attribute__((always_inline)) Scalar apply(const Instruction *instruction, Scalar x, Scalar y, Scalar z,
                                                          Status *status) {
    switch (PAIR(instruction->op, instruction->source)) {
#define CASE(OP, C, T, RESULT, expression) \
    case PAIR(OP_##OP, C): { \
        __attribute__((unused)) T a = READ(C, T, x), b = READ(C, T, y), c = READ(C, T, z); \
        return WRITE_##RESULT(C, T, expression); \
    }
        ARITHMETIC(CASE)
    default: break;
    }
    OpClass class = op_class(instruction->op);
    if (class == OPS_CHOICE) return x.whole ? y : z;
    if (instruction->op == OP_CONVERT) return convert(instruction->source, instruction->component, x);
    if (class == OPS_CONVERSION) return fit(instruction, x, status);
    if (class == OPS_BITS) return reinterpret(instruction->source, instruction->component, x);
    if (class == OPS_LIBRARY)
        return convert(F64, instruction->component, (Scalar){.real = library_apply(instruction->op, x.real, y.real)});
    status_fail(status, "the operation '%s' is not defined on %s", op_traits[instruction->op].name,
                component_name(instruction->source));
    return x;
}

/* The compiler names an operation that ir/arithmetic.h defines on no component. */
#define DECLARE_DEFINED(OP, ...) extern const char arithmetic_defines_##OP;
#define REQUIRE_DEFINED(OP, ...) _Static_assert(sizeof arithmetic_defines_##OP, #OP);
/* clang-format off */
ARITHMETIC(DECLARE_DEFINED) /* NOLINT(readability-redundant-declaration) */
OPERATOR_OPS(REQUIRE_DEFINED)
ARITHMETIC_OPS(REQUIRE_DEFINED)
LOGIC_OPS(REQUIRE_DEFINED)
SHIFT_OPS(REQUIRE_DEFINED)
COMPARISON_OPS(REQUIRE_DEFINED)

/* And a type that nothing converts to. */
#define DECLARE_CONVERTED(FROM, T, TO, ...) extern const char arithmetic_defines_##TO;
CONVERSIONS(DECLARE_CONVERTED) /* NOLINT(readability-redundant-declaration) */
COMPONENTS(REQUIRE_DEFINED)
/* clang-format on */

Scalar instruction_apply(const Instruction *instruction, Scalar a, Scalar b, Scalar c, Status *status) {
    return apply(instruction, a, b, c, status);
}

bool poll_fail(Status *status) { return status_fail_as(status, STATUS_STOPPED, "the call was interrupted"); }

bool rounds_fail(uint64_t limit, Status *status) {
    return status_fail(status, "the loops need more than the %" PRIu64 " rounds that the host allows for one element",
                       limit);
}

enum { STEPS_PER_POLL = 1 << 16 };

static bool is_past_bound(const Instruction *instructions, Ref head, const Scalar *values) {
    return values[head].whole > values[instructions[head].operands[1]].whole;
}

static Ref find_end(const Instruction *instructions, Ref at, Ref head) {
    while (instructions[at].op != OP_END || instructions[at].operands[0] != head) at++;
    return at;
}

/* Does one of a loop's own instructions, and gives the one that was done last. As on the devices, a counter that is
 * past its bound leaves the test unevaluated. */
static Ref steer(const Instruction *instructions, Ref at, Scalar *values) {
    const Instruction *instruction = &instructions[at];
    const Ref *refs = instruction->operands;
    Ref head = refs[0], last = head;
    switch (instruction->op) {
    case OP_FINAL: values[at] = values[instructions[refs[0]].operands[0] + 1 + instruction->slot]; return at;
    case OP_STATE:
        values[at] = values[refs[1]];
        if (instructions[at + 1].op == OP_STATE || !is_past_bound(instructions, head, values)) return at;
        return find_end(instructions, at, head);
    case OP_WHILE: return values[refs[1]].whole ? at : find_end(instructions, at, head);
    case OP_END:
        for (Ref next = refs[1]; instructions[next].op == OP_NEXT; next = instructions[next].operands[0], last++)
            values[instructions[next].operands[1]] = values[next];
        if (values[head].whole == values[instructions[head].operands[1]].whole) return at;
        values[head].whole++;
        return last;
    default: values[at] = values[refs[instruction->op == OP_LOOP ? 0 : instruction->count - 1]]; return at;
    }
}

static Scalar value_of_leaf(const Instruction *leaf, const Facts *facts) {
    if (leaf->op == OP_UNIFORM) return facts->uniforms[leaf->slot];
    if (leaf->op == OP_CONSTANT) return leaf->value;
    if (leaf->op == OP_POSITION) return (Scalar){.whole = 0};
    return (Scalar){.whole = facts->measure(facts->call, leaf)};
}

bool code_evaluate(const Code *code, const Facts *facts, Scalar *values, Status *status) {
    const Instruction *instructions = code->instructions.items;
    uint64_t rounds = 0;
    for (Ref at = 0, count = code->instructions.count, steps = 0; at < count; at++) {
        const Instruction *instruction = &instructions[at];
        const Ref *refs = instruction->operands;
        OpClass class = op_class(instruction->op);
        if (class == OPS_LEAF) {
            values[at] = value_of_leaf(instruction, facts);
        } else if (class != OPS_LOOP) {
            values[at] = apply(instruction, values[refs[0]], values[refs[1]], values[refs[2]], status);
        } else {
            if (instruction->op == OP_END && ++rounds > facts->most_rounds && facts->most_rounds)
                return rounds_fail(facts->most_rounds, status);
            if (instruction->op == OP_END && (steps += at - refs[0]) > STEPS_PER_POLL) {
                if (facts->poll->stops(facts->poll->argument)) return poll_fail(status);
                steps = 0;
            }
            at = steer(instructions, at, values);
        }
    }
    return status_ok(status);
}
