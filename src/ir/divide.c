#include "ir/divide.h"

#include "ir/passes.h"

/* More than so many are seldom seen, and a GPU has little room for arguments. */
enum { MOST_DIVISORS = 32 };

typedef struct {
    Writer writer;
    Kernel *kernel;
    uint32_t settled, first_added;
    Divisors *divisors;
} Divider;

static uint64_t magnitude_of(int64_t whole) { return whole < 0 ? -(uint64_t)whole : (uint64_t)whole; }
static bool is_power_of_two(int64_t whole) { return whole > 0 && !(whole & (whole - 1)); }

/* The least power of two that is no less. */
static unsigned exponent_of(uint64_t divisor) { return divisor < 2 ? 0 : 64 - (unsigned)__builtin_clzll(divisor - 1); }

/* The reciprocal in 33 bits, without the first. */
static uint32_t multiplier_of(uint64_t divisor) {
    return divisor ? (uint32_t)((((1ULL << exponent_of(divisor)) - divisor) << 32) / divisor + 1) : 0;
}

Scalar divisors_uniform(const Divisors *divisors, const Scalar *uniforms, size_t number) {
    uint64_t divisor = magnitude_of(uniforms[divisors->items[number / UNIFORMS_PER_DIVISOR]].whole);
    return (Scalar){.whole = number % UNIFORMS_PER_DIVISOR ? exponent_of(divisor) : multiplier_of(divisor)};
}

static Instruction instruction_at(const Divider *divider, Ref ref) {
    return divider->writer.code->instructions.items[ref];
}

/* Gives its number, which is the count of all if it is none of them. */
static uint32_t find_divisor(const Divisors *divisors, uint32_t slot) {
    uint32_t number = 0;
    while (number < divisors->count && divisors->items[number] != slot) number++;
    return number;
}

static bool is_known(const Divider *divider, Instruction divisor) {
    if (divisor.component == I64) return divisor.op == OP_CONSTANT && is_power_of_two(divisor.value.whole);
    if (divisor.op != OP_UNIFORM) return divisor.op == OP_CONSTANT;
    return divisor.slot < divider->settled && find_divisor(divider->divisors, divisor.slot) < MOST_DIVISORS;
}

static Ref write_added_uniform(Divider *divider, uint32_t slot, unsigned which) {
    Status *status = divider->writer.status;
    uint32_t number = find_divisor(divider->divisors, slot);
    if (number == divider->divisors->count && LIST_PUSH(*divider->divisors, slot, status))
        for (unsigned i = 0; i < UNIFORMS_PER_DIVISOR; i++) (void)LIST_PUSH(divider->kernel->uniforms, U32, status);
    Instruction uniform = {
        .op = OP_UNIFORM, .component = U32, .slot = divider->first_added + number * UNIFORMS_PER_DIVISOR + which};
    return write_instruction(&divider->writer, uniform);
}

#define BINARY(OP, a, b) write_binary(&divider->writer, OP_##OP, a, b)
#define AS(component, a) write_conversion(&divider->writer, a, component)
#define WHOLE(component, whole) write_whole(&divider->writer, component, whole)

static Ref write_magnitude(Divider *divider, Ref a) {
    return AS(U32, write_op(&divider->writer, OP_ABS, instruction_at(divider, a).component, &a, 1));
}

/* All ones where it is negative. */
static Ref write_sign(Divider *divider, Ref a) {
    Component component = instruction_at(divider, a).component;
    return BINARY(SHIFT_RIGHT, a, WHOLE(component, 8 * (int64_t)component_size(component) - 1));
}

static Ref write_signed(Divider *divider, Ref magnitude, Ref sign) {
    return BINARY(SUBTRACT, BINARY(XOR, AS(instruction_at(divider, sign).component, magnitude), sign), sign);
}

/* The reciprocal in 32 bits, rounded up, if its error cannot reach the quotient of anything up to `most`; or 0. */
static uint32_t short_multiplier_of(uint64_t divisor, uint64_t most) {
    if (divisor < 3 || is_power_of_two((int64_t)divisor)) return 0;
    uint64_t scale = 1ULL << (31 + exponent_of(divisor)), multiplier = scale / divisor + 1;
    return (multiplier * divisor - scale) * most < scale ? (uint32_t)multiplier : 0;
}

/* Of a u32 that is at most `most`, and the divisor's magnitude. */
static Ref write_quotient(Divider *divider, Ref dividend, uint64_t most, Ref divisor) {
    Instruction known = instruction_at(divider, divisor);
    uint64_t constant = magnitude_of(known.value.whole);
    bool is_constant = known.op == OP_CONSTANT;
    uint32_t short_multiplier = is_constant ? short_multiplier_of(constant, most) : 0;
    if (short_multiplier) {
        Ref product = BINARY(MULTIPLY_HIGH, dividend, WHOLE(U32, short_multiplier));
        return BINARY(SHIFT_RIGHT, product, WHOLE(U32, exponent_of(constant) - 1));
    }
    Ref multiplier = is_constant ? WHOLE(U32, multiplier_of(constant)) : write_added_uniform(divider, known.slot, 0);
    Ref exponent = is_constant ? WHOLE(U32, exponent_of(constant)) : write_added_uniform(divider, known.slot, 1);
    Ref first_shift = BINARY(MIN, exponent, WHOLE(U32, 1));
    Ref high = BINARY(MULTIPLY_HIGH, dividend, multiplier);
    Ref half = BINARY(ADD, high, BINARY(SHIFT_RIGHT, BINARY(SUBTRACT, dividend, high), first_shift));
    return BINARY(SHIFT_RIGHT, half, BINARY(SUBTRACT, exponent, first_shift));
}

static Ref write_rest(Divider *divider, Ref dividend, uint64_t most, Ref divisor) {
    Ref quotient = write_quotient(divider, dividend, most, divisor);
    return BINARY(SUBTRACT, dividend, BINARY(MULTIPLY, quotient, write_magnitude(divider, divisor)));
}

/* Dividing by 0 gives 0. */
static Ref unless_by_zero(Divider *divider, Ref result, Ref divisor) {
    Component component = instruction_at(divider, divisor).component;
    Ref zero = WHOLE(component, 0);
    return write_choice(&divider->writer, BINARY(EQUAL, divisor, zero), zero, result);
}

/* A negative quotient is rounded away from zero. For a positive divisor that is the complement of the complement's. */
static Ref write_floor_quotient(Divider *divider, Ref a, Ref b) {
    Instruction divisor = instruction_at(divider, b);
    bool is_positive = divisor.op == OP_CONSTANT && divisor.value.whole > 0;
    if (is_positive && is_power_of_two(divisor.value.whole))
        return BINARY(SHIFT_RIGHT, a, WHOLE(divisor.component, exponent_of((uint64_t)divisor.value.whole)));
    if (divisor.component == U32) return unless_by_zero(divider, write_quotient(divider, a, UINT32_MAX, b), b);
    if (is_positive) {
        Ref sign = write_sign(divider, a);
        return BINARY(XOR, AS(I32, write_quotient(divider, AS(U32, BINARY(XOR, a, sign)), INT32_MAX, b)), sign);
    }
    Ref sign = write_sign(divider, BINARY(XOR, a, b));
    Ref rounding = BINARY(AND, AS(U32, sign), BINARY(SUBTRACT, write_magnitude(divider, b), WHOLE(U32, 1)));
    Ref quotient = write_quotient(divider, BINARY(ADD, write_magnitude(divider, a), rounding), UINT32_MAX, b);
    return unless_by_zero(divider, write_signed(divider, quotient, sign), b);
}

static uint64_t magnitude_limit(Component component) { return component == U32 ? UINT32_MAX : 1ULL << 31; }

/* It has the dividend's sign. */
static Ref write_remainder(Divider *divider, Ref a, Ref b) {
    Instruction divisor = instruction_at(divider, b);
    Component component = divisor.component;
    Ref rest;
    if (divisor.op == OP_CONSTANT && is_power_of_two(divisor.value.whole))
        rest = BINARY(AND, write_op(&divider->writer, OP_ABS, component, &a, 1),
                      WHOLE(component, divisor.value.whole - 1));
    else
        rest = write_rest(divider, write_magnitude(divider, a), magnitude_limit(component), b);
    if (component != U32) rest = write_signed(divider, rest, write_sign(divider, a));
    return unless_by_zero(divider, rest, b);
}

/* Nothing is negative or 0. The first axis needs no remainder, and the last no quotient. */
static Ref write_coordinate(Divider *divider, Instruction coordinate) {
    Ref value = AS(U32, coordinate.operands[0]);
    if (!coordinate.slot) value = write_quotient(divider, value, INT32_MAX, coordinate.operands[1]);
    if (coordinate.part > 1) value = write_rest(divider, value, INT32_MAX, coordinate.operands[2]);
    return AS(I32, value);
}

static bool is_division(const Instruction *instruction) {
    Op op = instruction->op;
    return !is_float(instruction->component) && (op == OP_FLOOR_DIVIDE || op == OP_REMAINDER || op == OP_COORDINATE);
}

static bool can_multiply(const Divider *divider, const Instruction *instruction) {
    if (!is_division(instruction)) return false;
    for (unsigned i = 1; i < instruction->count; i++)
        if (!is_known(divider, instruction_at(divider, instruction->operands[i]))) return false;
    return true;
}

static Ref rewrite(Divider *divider, Instruction instruction) {
    const Ref *refs = instruction.operands;
    if (!can_multiply(divider, &instruction)) return write_instruction(&divider->writer, instruction);
    if (instruction.op == OP_COORDINATE) return write_coordinate(divider, instruction);
    if (instruction.op == OP_REMAINDER) return write_remainder(divider, refs[0], refs[1]);
    return write_floor_quotient(divider, refs[0], refs[1]);
}

bool kernel_multiply_for_divisions(Kernel *kernel, uint32_t settled, Divisors *divisors, Status *status) {
    Code old = kernel->code;
    bool any = false;
    for (Ref at = 0; at < old.instructions.count; at++) any |= is_division(&old.instructions.items[at]);
    if (!any) return true;
    Ref *moved = NEW(Ref, old.instructions.count, status);
    if (!moved) return false;
    Divider divider = {
        .kernel = kernel, .settled = settled, .first_added = kernel->uniforms.count, .divisors = divisors};
    writer_open(&divider.writer, &kernel->code, status);
    for (Ref at = 0; at < old.instructions.count && status_ok(status); at++)
        moved[at] = rewrite(&divider, instruction_moved(old.instructions.items[at], moved));
    writer_finish(&divider.writer, &old, moved, "multiplying for divisions");
    code_free(&old);
    free(moved);
    return status_ok(status);
}
