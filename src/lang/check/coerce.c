/* Which type operands meet in, and the conversions that take them there. */
#include "lang/check/checker.h"

static bool has_typed_i64(const Checker *checker, const NodeId *operands, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (checker_type(checker, operands[i]).component == I64 && !checker_type(checker, operands[i]).untyped)
            return true;
    return false;
}

Type coerce_meet(const Checker *checker, const NodeId *operands, size_t count, unsigned meeting) {
    bool typed = false, floating = meeting & MEET_FLOAT, varies = meeting & MEET_VARYING;
    Component widest = BOOL;
    for (size_t i = 0; i < count; i++) {
        Node operand = checker_node(checker, operands[i]);
        Component component = operand.type.component;
        floating |= is_float(component);
        varies |= operand.varies;
        if (operand.type.untyped) continue;
        widest = typed ? component_join(widest, component) : component;
        typed = true;
    }
    if (!typed && varies) return (Type){SCALAR, floating ? checker->default_float : checker->default_integer, true};
    if (!typed) return (Type){SCALAR, floating ? F64 : I64, true};
    if (floating && !is_float(widest))
        return type_of(SCALAR, has_typed_i64(checker, operands, count) ? F64 : checker->default_float);
    return type_of(SCALAR, meeting & MEET_KEEP_NARROW ? widest : component_computed(widest));
}

/* An f16 converts only to f32, and only from a float. */
static NodeId convert(Checker *checker, Op op, NodeId operand, Type to) {
    Type from = checker_type(checker, operand);
    to.structure = from.structure;
    if (from.component == F16 ? to.component != F32 : to.component == F16 && !is_float(from.component))
        operand = checker_primitive(checker, OP_CONVERT, (Type){to.structure, F32, from.untyped}, &operand, 1);
    return checker_primitive(checker, op, to, &operand, 1);
}

NodeId coerce_to(Checker *checker, NodeId operand, Type to) {
    Node node = checker_node(checker, operand);
    if (node.type.component == to.component) return operand;
    bool must_fit = node.type.untyped && node.type.component == I64 && !node.varies && to.component != BOOL &&
                    !is_float(to.component);
    return convert(checker, !must_fit ? OP_CONVERT : node.bits ? OP_FIT_BITS : OP_FIT, operand, to);
}

NodeId coerce_cast(Checker *checker, NodeId operand, Component to) {
    Type type = checker_type(checker, operand);
    return type.component == to && !type.untyped ? operand : convert(checker, OP_CONVERT, operand, type_of(SCALAR, to));
}

/* Where only an output asks for an i64, the counting itself stays in 32 bits, which is faster. */
NodeId coerce_count(Checker *checker, NodeId count) {
    return checker->goes_into_i64 ? coerce_cast(checker, count, I64) : count;
}

NodeId coerce_whole(Checker *checker, NodeId operand, const char *what) {
    Node node = checker_node(checker, operand);
    if (node.type.structure == SCALAR && !is_float(node.type.component)) return operand;
    if (node.type.structure == SCALAR && node.type.untyped && !node.varies)
        return convert(checker, OP_FIT, operand, (Type){SCALAR, I64, true});
    place_fail(node.origin ? node.origin->place : checker_place(checker), checker->status,
               "%s must be an integer, not %s%s", what, type_name(node.type).text,
               node.type.structure == SCALAR ? " (cast it with 'i32(...)'; '//' divides integers)" : "");
    return 0;
}

NodeId coerce_nearest_i32(Checker *checker, NodeId operand, const char *what) {
    operand = coerce_whole(checker, operand, what);
    if (!component_widens(checker_type(checker, operand).component, I32)) {
        NodeId arguments[] = {coerce_to(checker, operand, type_of(SCALAR, I64)),
                              checker_literal(checker, I64, (Scalar){.whole = INT32_MIN}),
                              checker_literal(checker, I64, (Scalar){.whole = INT32_MAX})};
        operand = call_check(checker, builtin_named("clamp"), arguments, 3);
    }
    return coerce_cast(checker, operand, I32);
}
