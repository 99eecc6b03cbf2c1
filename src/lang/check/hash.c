/* `hash`, and `noise`, whose seed must stay an integer beside its floats. */
#include "lang/check/checker.h"

static NodeId word(Checker *checker, int64_t value) {
    return coerce_cast(checker, checker_literal(checker, I64, (Scalar){.whole = value}), U32);
}

/* A literal that fits needs no i64, which not every target has. */
static NodeId as_word(Checker *checker, NodeId integer) {
    int64_t value;
    if (form_whole_literal(checker_node(checker, integer), INT32_MIN, UINT32_MAX, &value)) return word(checker, value);
    if (checker_type(checker, integer).component == I64) integer = call_unary(checker, ".hash_fold", integer);
    return coerce_cast(checker, integer, U32);
}

NodeId hash_check(Checker *checker, const Builtin *row, const NodeId *arguments, size_t count) {
    NodeId state = word(checker, 0);
    for (size_t i = 0; i < count; i++) {
        Type type = checker_type(checker, arguments[i]);
        if (type.structure != SCALAR && (!is_vector(type.structure) || is_float(type.component)))
            return checker_refuse(checker, row, arguments, count, "it takes integers, or vectors of them");
        for (unsigned part = 0; part < structure_count(type.structure); part++) {
            NodeId integer = coerce_whole(checker, checker_component(checker, arguments[i], part), "what is hashed");
            state = call_binary(checker, ".hash_mix", state, as_word(checker, integer));
        }
    }
    return state;
}

NodeId noise_check(Checker *checker, const Builtin *row, const NodeId *arguments, size_t count) {
    Structure structure = checker_type(checker, arguments[0]).structure;
    if (structure != SCALAR && structure != VEC2 && structure != VEC3)
        return checker_refuse(checker, row, arguments, count,
                              "it takes a scalar, a vec2 or a vec3, and perhaps a seed");
    NodeId seed = count > 1 ? coerce_whole(checker, arguments[1], "a seed") : word(checker, 0);
    NodeId key = call_binary(checker, ".shr", hash_check(checker, row, &seed, 1), word(checker, NOISE_KEY_SHIFT));
    Type type = coerce_meet(checker, arguments, 1, MEET_FLOAT);
    return call_binary(checker, row->body, coerce_to(checker, arguments[0], type), coerce_to(checker, key, type));
}
