/* An integer beside an untyped float. They would meet in a float, which rounds a large integer. That matters little in
 * a product, but it reverses a comparison and spoils a remainder, so those are worked out exactly. */
#include <math.h>
#include <string.h>

#include "lang/check/checker.h"

typedef struct {
    const Builtin *row;
    NodeId whole, real;
    bool whole_first;
} Pair;

static NodeId real_literal(Checker *checker, double value) {
    return checker_literal(checker, F64, (Scalar){.real = value});
}

static NodeId choose(Checker *checker, NodeId condition, NodeId yes, NodeId no) {
    Type type = checker_type(checker, yes);
    return checker_primitive(checker, OP_SELECT, type, (NodeId[]){condition, yes, no}, 3);
}

/* The pair's operation, on what stands for its integer and for its float. */
static NodeId apply(Checker *checker, Pair pair, NodeId for_whole, NodeId for_real) {
    if (pair.whole_first) return call_binary(checker, pair.row->name, for_whole, for_real);
    return call_binary(checker, pair.row->name, for_real, for_whole);
}

/* Of a literal, with any signs and names; otherwise NaN. */
static double literal_value(const Checker *checker, NodeId id) {
    double sign = 1;
    Node node = checker_node(checker, id);
    while (node.kind == NODE_NAMED || (node.kind == NODE_PRIMITIVE && node.op == OP_NEGATE)) {
        if (node.kind == NODE_PRIMITIVE) sign = -sign;
        node = checker_node(checker, graph_operands(checker->graph, &node)[0]);
    }
    if (node.kind != NODE_LITERAL) return NAN;
    return sign * scalar_real(node.value, node.type.component);
}

static bool is_whole_in(double value, Component component) {
    return fabs(value) < 0x1p63 && value == floor(value) && component_holds(component, (int64_t)value);
}

/* Whether every integer is on the same side of it when both are rounded to f32. */
static bool compares_in_f32(double value) {
    double rounded = (float)value;
    return fabs(value) < 0x1p24 && (rounded == value || rounded != floor(rounded));
}

static Type untyped_as(Type type, Component component) { return (Type){type.structure, component, true}; }

static NodeId convert(Checker *checker, NodeId operand, Component to) {
    return checker_primitive(checker, OP_CONVERT, untyped_as(checker_type(checker, operand), to), &operand, 1);
}

/* The integer is compared with the float's integer part, and only a tie is left to the float itself. All that is done
 * in f64 is the same for every element. */
static NodeId compare(Checker *checker, Pair pair) {
    Type type = coerce_meet(checker, &pair.whole, 1, 0);
    double value = literal_value(checker, pair.real);
    if (compares_in_f32(value) || (type.component != I64 && checker->default_float == F64)) return 0;
    if (is_whole_in(value, type.component))
        return apply(checker, pair, pair.whole, checker_literal(checker, I64, (Scalar){.whole = (int64_t)value}));

    NodeId part = coerce_cast(checker, pair.real, type.component);
    NodeId rounded = convert(checker, part, F64);
    /* The greatest i64 rounds up to 2^63, which it is less than. */
    if (type.component == I64) rounded = call_binary(checker, "min", rounded, real_literal(checker, 0x1p63 - 1024));
    NodeId ties = call_binary(checker, "eq", pair.whole, part);
    if (isnan(value)) ties = call_binary(checker, "either", ties, call_binary(checker, "ne", pair.real, pair.real));
    NodeId in_a_tie = apply(checker, pair, rounded, pair.real);
    return choose(checker, ties, in_a_tie, apply(checker, pair, pair.whole, part));
}

/* In f64, which holds every integer of 32 bits. An i64 is divided as an integer wherever the divisor is one. */
static NodeId divide_widely(Checker *checker, Pair pair, Component component) {
    NodeId as_floats = apply(checker, pair, coerce_cast(checker, pair.whole, F64), pair.real);
    if (component != I64 || !pair.whole_first) return as_floats;
    NodeId divisor = coerce_cast(checker, pair.real, I64);
    NodeId is_whole = call_binary(checker, "eq", convert(checker, divisor, F64), pair.real);
    NodeId is_plain = call_binary(checker, "gt", pair.real, real_literal(checker, 0));
    NodeId as_integers = coerce_cast(checker, apply(checker, pair, pair.whole, divisor), F64);
    return choose(checker, call_binary(checker, "both", is_whole, is_plain), as_integers, as_floats);
}

/* The result has the type in which the two meet, and is rounded once. A divisor of 0 or -1 is left to the floats, since
 * an integer quotient would be 0 or could wrap. */
static NodeId divide(Checker *checker, Pair pair) {
    Component component = coerce_meet(checker, &pair.whole, 1, 0).component;
    Type type = coerce_meet(checker, (NodeId[]){pair.whole, pair.real}, 2, 0);
    double value = literal_value(checker, pair.real);
    NodeId result;
    if (pair.whole_first && is_whole_in(value, component) && value != 0 && value != -1)
        result = apply(checker, pair, pair.whole, checker_literal(checker, I64, (Scalar){.whole = (int64_t)value}));
    else if (!checker->scope->lacks_f64)
        result = divide_widely(checker, pair, component);
    else
        return 0;
    type.structure = checker_type(checker, result).structure;
    return checker_primitive(checker, OP_CONVERT, type, &result, 1);
}

NodeId exact_check(Checker *checker, const Builtin *row, const NodeId *arguments, size_t count) {
    bool divides = row->op == OP_REMAINDER || row->op == OP_FLOOR_DIVIDE || !strcmp(row->name, "mod");
    if (count != 2 || !(divides || op_class(row->op) == OPS_COMPARISON)) return 0;
    bool whole_first = !is_float(checker_type(checker, arguments[0]).component);
    Pair pair = {
        .row = row, .whole = arguments[!whole_first], .real = arguments[whole_first], .whole_first = whole_first};
    Type whole = checker_type(checker, pair.whole), real = checker_type(checker, pair.real);
    if (is_float(whole.component) || whole.component == BOOL) return 0;
    if (real.component != F64 || !real.untyped || real.structure != SCALAR) return 0;
    if (fabs(literal_value(checker, pair.whole)) < 0x1p53) return 0; /* f64 holds it */
    if (divides) return divide(checker, pair);
    return whole.structure == SCALAR ? compare(checker, pair) : 0;
}
