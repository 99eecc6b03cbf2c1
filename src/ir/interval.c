/* The part of analysis.h that holds for one launch: interval arithmetic. What might wrap round has its type's range. */
#include "ir/analysis.h"

typedef __int128 Wide;

static Interval whole_range(Component component) {
    return (Interval){component_lowest(component), component_highest(component)};
}

static Interval single(int64_t value) { return (Interval){value, value}; }
static Wide lesser(Wide a, Wide b) { return a < b ? a : b; }
static Wide greater(Wide a, Wide b) { return a > b ? a : b; }

static Interval fitted(Component component, Wide low, Wide high) {
    Interval range = whole_range(component);
    return low < range.low || high > range.high ? range : (Interval){(int64_t)low, (int64_t)high};
}

static Interval product_of(Component component, Interval a, Interval b) {
    Wide corners[] = {(Wide)a.low * b.low, (Wide)a.low * b.high, (Wide)a.high * b.low, (Wide)a.high * b.high};
    Wide low = corners[0], high = corners[0];
    for (size_t i = 1; i < COUNT_OF(corners); i++) {
        low = lesser(low, corners[i]);
        high = greater(high, corners[i]);
    }
    return fitted(component, low, high);
}

static int64_t floor_quotient(int64_t a, int64_t positive) { return a / positive - (a % positive < 0); }

static Interval quotient_of(Component component, Interval a, Interval b) {
    if (!interval_is_single(b) || b.low <= 0) return whole_range(component);
    return (Interval){floor_quotient(a.low, b.low), floor_quotient(a.high, b.low)};
}

/* It has the dividend's sign, and is nearer to zero than the divisor. */
static Interval remainder_of(Component component, Interval a, Interval b) {
    Wide most = greater(greater(-(Wide)b.low, b.high) - 1, 0);
    return fitted(component, lesser(greater(a.low, -most), 0), greater(lesser(a.high, most), 0));
}

static Interval choice_of(Interval condition, Interval yes, Interval no) {
    if (interval_is_single(condition)) return condition.low ? yes : no;
    return (Interval){(int64_t)lesser(yes.low, no.low), (int64_t)greater(yes.high, no.high)};
}

static Interval counter_of(Rounds rounds, Interval first, Interval last) {
    if (rounds == FIRST_ROUND) return first;
    return rounds == LAST_ROUND ? last : (Interval){first.low, (int64_t)greater(first.low, last.high)};
}

static Interval of_leaf(const Instruction *leaf, const Box *box) {
    if (leaf->op == OP_CONSTANT) return single(leaf->value.whole);
    if (leaf->op == OP_POSITION) return box->coordinates[0];
    if (leaf->op == OP_UNIFORM && box->uniforms) return single(box->uniforms[leaf->slot].whole);
    return whole_range(leaf->component);
}

static bool is_computable(const Instruction *instruction, const Interval *of) {
    OpClass class = op_class(instruction->op);
    if (class == OPS_LOOP || class == OPS_MEMORY) return false;
    if (class == OPS_CONVERSION && instruction->op != OP_CONVERT) return false;
    for (unsigned i = 0; i < instruction->count; i++)
        if (!interval_is_single(of[i])) return false;
    return true;
}

static Interval of_operation(const Instruction *instruction, const Interval *of, Rounds rounds) {
    Component component = instruction->component;
    Interval a = of[0], b = of[1];
    switch (instruction->op) {
    case OP_ADD: return fitted(component, (Wide)a.low + b.low, (Wide)a.high + b.high);
    case OP_SUBTRACT: return fitted(component, (Wide)a.low - b.high, (Wide)a.high - b.low);
    case OP_NEGATE: return fitted(component, -(Wide)a.high, -(Wide)a.low);
    case OP_MULTIPLY: return product_of(component, a, b);
    case OP_FLOOR_DIVIDE: return quotient_of(component, a, b);
    case OP_REMAINDER: return remainder_of(component, a, b);
    case OP_MIN: return fitted(component, lesser(a.low, b.low), lesser(a.high, b.high));
    case OP_MAX: return fitted(component, greater(a.low, b.low), greater(a.high, b.high));
    case OP_CONVERT: return fitted(component, a.low, a.high);
    case OP_SELECT: return choice_of(a, b, of[2]);
    case OP_INSIDE: return a.low >= 1 && a.high <= b.low ? single(1) : whole_range(BOOL);
    case OP_LOOP: return counter_of(rounds, a, b);
    default: return whole_range(component);
    }
}

static Interval interval_of(const Instruction *instruction, const Interval *intervals, const Box *box, Status *unused) {
    if (is_float(instruction->component)) return whole_range(instruction->component);
    if (instruction->op == OP_COORDINATE) return box->coordinates[instruction->part];
    if (!instruction->count) return of_leaf(instruction, box);
    Interval of[3] = {{0}};
    for (unsigned i = 0; i < instruction->count; i++) of[i] = intervals[instruction->operands[i]];
    if (!is_computable(instruction, of)) return of_operation(instruction, of, box->rounds);
    Scalar a = {.whole = of[0].low}, b = {.whole = of[1].low}, c = {.whole = of[2].low};
    return single(instruction_apply(instruction, a, b, c, unused).whole);
}

Box box_of(const Axes *axes, const Scalar *uniforms) {
    Box box = {.uniforms = uniforms};
    for (unsigned axis = 0; axis <= axes->rank; axis++)
        box.coordinates[axis].high = (int64_t)axes_extent(axes, axis) - 1;
    return box;
}

void intervals_find(const Code *code, const Box *box, Interval *intervals) {
    Status unused;
    status_clear(&unused);
    for (uint32_t at = 0; at < code->instructions.count; at++)
        intervals[at] = interval_of(&code->instructions.items[at], intervals, box, &unused);
}
