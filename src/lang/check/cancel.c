/* A product of Lua numbers beside a product of f32, as in r*r - x*x. The first is worked out in 64 bits, from factors
 * that the second has had rounded, so at x = r they would differ. Here its factors are rounded too. */
#include <string.h>

#include "lang/check/checker.h"

/* How far an operand is looked into. */
enum { DEEPEST = 6 };

static Op op_of(Node node) { return node.kind == NODE_PRIMITIVE ? node.op : OP_NONE; }
static bool is_wrapper(Node node) { return node.kind == NODE_NAMED || op_of(node) == OP_NEGATE; }
static bool is_product(Node node) { return op_of(node) == OP_MULTIPLY || op_of(node) == OP_POW; }

/* Whether it is a product, or with `in_sums` has one for a term. */
static bool has_product(const Checker *checker, NodeId id, bool in_sums, int depth) {
    Node node = checker_node(checker, id);
    if (is_product(node)) return true;
    if (in_sums && node.kind == NODE_CALL) return !strcmp(node.instance->row->name, "dot");
    bool is_sum = op_of(node) == OP_ADD || op_of(node) == OP_SUBTRACT;
    for (size_t i = 0; depth && (is_wrapper(node) || (in_sums && is_sum)) && i < node.count; i++)
        if (has_product(checker, checker_operand(checker, id, i), in_sums, depth - 1)) return true;
    return false;
}

/* Constants keep their 64 bits, in a call as in emitted source. */
static bool has_variable(const Checker *checker, NodeId id, int depth) {
    Node node = checker_node(checker, id);
    for (size_t i = 0; depth && i < node.count; i++)
        if (has_variable(checker, checker_operand(checker, id, i), depth - 1)) return true;
    return node.kind == NODE_VARIABLE;
}

static NodeId in_f32(Checker *checker, NodeId id, int depth) {
    Node node = checker_node(checker, id);
    Type single = type_of(SCALAR, F32);
    if (!depth || node.type.component != F64 || !(is_wrapper(node) || is_product(node)))
        return coerce_to(checker, id, single);
    NodeId operands[2] = {0};
    for (size_t i = 0; i < node.count; i++) operands[i] = in_f32(checker, checker_operand(checker, id, i), depth - 1);
    return node.kind == NODE_NAMED ? operands[0] : checker_primitive(checker, node.op, single, operands, node.count);
}

/* Where a factor is past the range of f32, the 64-bit product stands. */
static NodeId round_factors(Checker *checker, NodeId product) {
    Type single = type_of(SCALAR, F32);
    NodeId narrow = in_f32(checker, product, DEEPEST), wide = coerce_to(checker, product, single);
    NodeId gap = call_unary(checker, "abs", call_binary(checker, ".sub", narrow, wide));
    NodeId few_units = checker_literal(checker, F64, (Scalar){.real = 0x1p-20});
    NodeId tolerance = call_binary(checker, ".mul", few_units, call_unary(checker, "abs", wide));
    NodeId close = call_binary(checker, "lt", gap, tolerance);
    return checker_primitive(checker, OP_SELECT, single, (NodeId[]){close, narrow, wide}, 3);
}

NodeId cancel_check(Checker *checker, const Builtin *row, const NodeId *arguments, size_t count) {
    if (count != 2 || !(row->op == OP_ADD || row->op == OP_SUBTRACT || op_class(row->op) == OPS_COMPARISON)) return 0;
    int side = checker_type(checker, arguments[1]).untyped;
    Node plain = checker_node(checker, arguments[side]);
    Type typed = checker_type(checker, arguments[!side]);
    if (!plain.type.untyped || plain.varies || !type_equal(plain.type, type_of(SCALAR, F64))) return 0;
    if (typed.untyped || !type_equal(typed, type_of(SCALAR, F32))) return 0;
    if (!has_product(checker, arguments[side], false, DEEPEST) ||
        !has_product(checker, arguments[!side], true, DEEPEST))
        return 0;
    if (!has_variable(checker, arguments[side], DEEPEST)) return 0;
    NodeId operands[] = {arguments[0], arguments[1]};
    operands[side] = round_factors(checker, arguments[side]);
    return call_check(checker, row, operands, 2);
}
