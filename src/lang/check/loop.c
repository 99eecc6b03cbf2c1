/* The types of a loop. A state widens to hold its next value, which may depend on the state itself, so check.c checks
 * the loop again until no state changes. Types only widen, and so that ends. */
#include "lang/check/checker.h"

static NodeId check_bound(Checker *checker, NodeId bound, Component component) {
    Node node = checker_node(checker, bound);
    if (component == I32 && (!node.type.untyped || node.varies))
        return coerce_nearest_i32(checker, bound, "a loop's bound");
    NodeId whole = coerce_whole(checker, bound, "a loop's bound");
    return coerce_to(checker, whole, type_of(SCALAR, component));
}

static bool may_pass_i32(const Checker *checker, NodeId bound) {
    Type type = checker_type(checker, bound);
    return (type.component == I64 || type.component == U32) && !type.untyped;
}

NodeId loop_check_head(Checker *checker, NodeId first, NodeId last) {
    bool in_64_bits = checker->scope->evaluating && scope_is_untyped(checker->scope);
    bool wide = in_64_bits || may_pass_i32(checker, first) || may_pass_i32(checker, last);
    Type type = type_of(SCALAR, wide ? I64 : I32);
    first = check_bound(checker, first, type.component);
    last = check_bound(checker, last, type.component);
    return checker_add(checker, (Node){.kind = NODE_HEAD, .type = type, .varies = true}, (NodeId[]){first, last}, 2);
}

static Type wider(const Checker *checker, Type a, Type b) {
    if (a.structure == SCALAR && (is_vector(b.structure) || b.structure == COMPLEX)) a.structure = b.structure;
    bool floats = is_float(a.component) || is_float(b.component);
    if (a.untyped && b.untyped && (a.component != BOOL || b.component != BOOL)) {
        a.component = floats ? checker->default_float : checker->default_integer;
    } else if (!b.untyped) {
        a.component = a.untyped ? b.component : component_join(a.component, b.component);
        a.untyped = false;
    }
    if (floats && !is_float(a.component)) a.component = a.component == I64 ? F64 : checker->default_float;
    return a;
}

/* Only an untyped state may change its structure. */
static Type state_type(const Checker *checker, Type initial, Given given) {
    Type type = wider(checker, initial, given.given ? given.type : initial);
    if (!initial.untyped) type.structure = initial.structure;
    return type;
}

/* A scalar becomes every component of a vector, or the real part of a complex number. */
static NodeId spread(Checker *checker, NodeId value, Type type) {
    value = coerce_to(checker, value, type);
    if (checker_type(checker, value).structure == type.structure) return value;
    NodeId parts[4] = {value, value, value, value};
    if (type.structure == COMPLEX)
        parts[1] = coerce_to(checker, checker_literal(checker, F64, (Scalar){.real = 0}), type);
    return checker_add(checker, (Node){.kind = NODE_CONSTRUCT, .type = type}, parts, structure_count(type.structure));
}

NodeId loop_check_state(Checker *checker, NodeId head, NodeId initial, Given given) {
    Type type = state_type(checker, checker_type(checker, initial), given);
    return checker_add(checker, (Node){.kind = NODE_STATE, .type = type},
                       (NodeId[]){head, spread(checker, initial, type)}, 2);
}

NodeId loop_check_while(Checker *checker, NodeId head, NodeId condition) {
    Node node = checker_node(checker, condition);
    if (node.type.structure != SCALAR)
        place_fail(node.origin->place, checker->status, "a loop's condition must be a scalar, not %s",
                   type_name(node.type).text);
    NodeId operands[] = {head, coerce_to(checker, condition, type_of(SCALAR, BOOL))};
    return checker_add(checker, (Node){.kind = NODE_WHILE, .type = type_of(SCALAR, BOOL)}, operands, 2);
}

bool loop_widens(const Checker *checker, NodeId state, Type initial, NodeId next, Given *given) {
    Type before = checker_type(checker, state);
    *given = (Given){true, wider(checker, before, checker_type(checker, next))};
    Type after = state_type(checker, initial, *given);
    return !type_equal(before, after) || before.untyped != after.untyped;
}

NodeId loop_check_end(Checker *checker, NodeId *operands, size_t count) {
    NodeId *nexts = operands + count / 2 + 1;
    for (size_t i = 0; i < count / 2; i++) {
        Node state = checker_node(checker, operands[i]);
        Type next = checker_type(checker, nexts[i]);
        if (next.structure != state.type.structure) {
            place_fail(state.origin->place, checker->status, "the state '%.40s' is %s, but its next value is %s",
                       state.origin->name, type_name(state.type).text, type_name(next).text);
            return 0;
        }
        nexts[i] = coerce_to(checker, nexts[i], state.type);
    }
    return checker_add(checker, (Node){.kind = NODE_END, .type = type_of(SCALAR, BOOL)}, operands, count);
}
