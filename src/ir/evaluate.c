/* Runs instructions one scalar at a time: for constants, for e:eval, and for what a call computes only once. */
#include <inttypes.h>

#include "ir/arithmetic.h"
#include "ir/code.h"

#define READ(C, T, scalar) ((C) >= F32 ? (T)(scalar).real : (T)(scalar).whole)
#define WRITE(C, result) ((C) >= F32 ? (Scalar){.real = (double)(result)} : (Scalar){.whole = (int64_t)(result)})
#define WRITE_SAME(C, T, result) WRITE(C, (T)(result))
#define WRITE_TEST(C, T, result) WRITE(BOOL, result)
#define PAIR(first, second) ((first)*8 + (second))

static Scalar convert(Component from, Component to, Scalar x) {
    switch (PAIR(from, to)) {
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

static Scalar fit(const Instruction *instruction, Scalar x, Status *status) {
    Component to = instruction->component;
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

static inline Scalar apply(const Instruction *instruction, Scalar x, Scalar y, Scalar z, Status *status) {
    switch (PAIR(instruction->op, instruction->source)) {
#define CASE(OP, C, T, RESULT, expression) \
    case PAIR(OP_##OP, C): { \
        __attribute__((unused)) T a = READ(C, T, x), b = READ(C, T, y), c = READ(C, T, z); \
        return WRITE_##RESULT(C, T, expression); \
    }
        ARITHMETIC(CASE)
    default: break;
    }
    switch (instruction->op) {
    case OP_SELECT: return x.whole ? y : z;
    case OP_CONVERT: return convert(instruction->source, instruction->component, x);
    case OP_FIT:
    case OP_FIT_BITS: return fit(instruction, x, status);
    default:
        return convert(F64, instruction->component, (Scalar){.real = library_apply(instruction->op, x.real, y.real)});
    }
}

Scalar instruction_apply(const Instruction *instruction, Scalar a, Scalar b, Scalar c, Status *status) {
    return apply(instruction, a, b, c, status);
}

bool code_evaluate(const Code *code, const Scalar *uniforms, Scalar *values, Status *status) {
    for (uint32_t i = 0; i < code->instructions.count; i++) {
        const Instruction *instruction = &code->instructions.items[i];
        const Ref *refs = instruction->operands;
        if (instruction->op == OP_CONSTANT)
            values[i] = instruction->value;
        else if (instruction->op == OP_UNIFORM)
            values[i] = uniforms[instruction->slot];
        else
            values[i] = apply(instruction, values[refs[0]], values[refs[1]], values[refs[2]], status);
    }
    return status_ok(status);
}
