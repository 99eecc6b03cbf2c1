/* The built-ins that know where an element stands: index, size, len, a[i], and the random numbers. */
#include <string.h>

#include "base/limits.h"
#include "lang/check/checker.h"

/* All of these count as varying, even those that do not, so that emitted source has the types that a launch has. */
static NodeId add_fact(Checker *checker, NodeKind kind, Component component, uint32_t variable, size_t axis) {
    Node node = {
        .kind = kind, .type = type_of(SCALAR, component), .varies = true, .axis = (uint8_t)axis, .index = variable};
    return checker_add(checker, node, NULL, 0);
}

static NodeId check_fact(Checker *checker, const Builtin *row, NodeKind kind, uint32_t variable,
                         const NodeId *given_axis) {
    Outline outline = kind == NODE_LENGTH ? checker->scope->variables[variable].outline : checker->scope->outline;
    const char *owner = kind == NODE_LENGTH ? "the array" : "the call";
    int64_t axis = 0;
    if (given_axis && !form_whole_literal(checker_node(checker, *given_axis), INT32_MIN, INT32_MAX, &axis))
        place_fail(checker_place(checker), checker->status, "the axis of '%s' must be a literal integer from 1",
                   row->name);
    else if (given_axis && (axis < 1 || axis > LIMIT_AXES))
        place_fail(checker_place(checker), checker->status, "there is no axis %d: they go from 1 to the limit of %d",
                   (int)axis, LIMIT_AXES);
    else if (outline.known && axis > outline.rank)
        place_fail(checker_place(checker), checker->status, "there is no axis %d: %s has %d", (int)axis, owner,
                   outline.rank);
    else if (axis ? outline.long_axes >> (axis - 1) & 1 : outline.long_count)
        place_fail(checker_place(checker), checker->status,
                   "'%s' is an i32, but %s has more elements%s than the limit of %d for one", row->name, owner,
                   axis ? " along that axis" : "", INT32_MAX);
    return add_fact(checker, kind, I32, variable, (size_t)axis);
}

static uint32_t check_table(Checker *checker) {
    const Expr *array = expr_unnamed(checker->origin->operands[0]);
    if (array->kind != EXPR_VARIABLE) {
        place_fail(
            checker_place(checker), checker->status,
            "only a variable that is an array can be indexed or measured (a vector's components are 'v.x' and so on)");
        return NOT_FOUND;
    }
    uint32_t number = table_find(checker->scope->names, array->name, strlen(array->name));
    const Variable *variable = &checker->scope->variables[number];
    if (variable->indexed) return number;
    place_fail(checker_place(checker), checker->status, "'%.40s' is indexed or measured, but is one %s and no array%s",
               array->name, type_name(variable->type).text,
               is_vector(variable->type.structure) ? " (its components are 'x', 'y' and so on)" : "");
    return NOT_FOUND;
}

static void check_index_count(Checker *checker, uint32_t variable, size_t count) {
    Outline outline = checker->scope->variables[variable].outline;
    const char *name = table_key(checker->scope->names, variable);
    if (count == 1) return;
    if (outline.known && count != outline.rank)
        place_fail(checker_place(checker), checker->status, "'%.40s' has %d ax%cs, but is given %zu indices", name,
                   outline.rank, outline.rank == 1 ? 'i' : 'e', count);
    if (count > LIMIT_AXES)
        place_fail(checker_place(checker), checker->status, "%zu indices are past the limit of %d axes", count,
                   LIMIT_AXES);
    if (!checker->ranks && !(checker->ranks = NEW(uint8_t, checker->scope->names->entries.count, checker->status)))
        return;
    if (checker->ranks[variable] && checker->ranks[variable] != count)
        place_fail(checker_place(checker), checker->status, "'%.40s' is given %zu indices here, and %d elsewhere", name,
                   count, checker->ranks[variable]);
    checker->ranks[variable] = (uint8_t)count;
}

/* A clamped index may as well be the nearest i32, unless the array is longer than that. */
static NodeId check_index(Checker *checker, const Variable *variable, NodeId index) {
    bool fits = component_widens(checker_type(checker, index).component, I32);
    if (!variable->outline.long_count && (fits || variable->edge == EDGE_CLAMP))
        return coerce_nearest_i32(checker, index, "an index");
    return coerce_cast(checker, coerce_whole(checker, index, "an index"), I64);
}

static NodeId add_indexed(Checker *checker, Node node, const NodeId *given, size_t count) {
    const Variable *array = &checker->scope->variables[node.index];
    NodeId indices[LIMIT_AXES];
    check_index_count(checker, node.index, count);
    if (!status_ok(checker->status)) return 0;
    for (size_t i = 0; i < count; i++) indices[i] = check_index(checker, array, given[i]);
    node.varies = true;
    return checker_add(checker, node, indices, count);
}

NodeId position_element(Checker *checker, uint32_t variable, const NodeId *indices, size_t count) {
    Type type = checker->scope->variables[variable].type;
    return add_indexed(checker, (Node){.kind = NODE_ELEMENT, .type = type, .index = variable}, indices, count);
}

static NodeId check_place(Checker *checker, uint32_t variable, const NodeId *indices, size_t count) {
    Type type = type_of(SCALAR, checker->scope->variables[variable].outline.long_count ? I64 : I32);
    return add_indexed(checker, (Node){.kind = NODE_PLACE, .type = type, .index = variable}, indices, count);
}

NodeId position_check(Checker *checker, const Builtin *row, const NodeId *arguments, size_t count) {
    if (row->form == FORM_SIZE || row->form == FORM_INDEX)
        return check_fact(checker, row, row->form == FORM_SIZE ? NODE_EXTENT : NODE_POSITION, 0,
                          count ? arguments : NULL);
    uint32_t variable = check_table(checker);
    if (variable == NOT_FOUND) return 0;
    if (row->form == FORM_ELEMENT) return position_element(checker, variable, arguments + 1, count - 1);
    if (row->form == FORM_PLACE) return check_place(checker, variable, arguments + 1, count - 1);
    if (row->form == FORM_SAMPLE) return sample_check(checker, row, variable, arguments, count);
    return check_fact(checker, row, NODE_LENGTH, variable, count > 1 ? arguments + 1 : NULL);
}

static NodeId with_literal(Checker *checker, const char *function, NodeId operand, int64_t whole) {
    return call_check(checker, builtin_named(function),
                      (NodeId[]){operand, checker_literal(checker, I64, (Scalar){.whole = whole})}, 2);
}

static NodeId word(Checker *checker, int64_t whole) {
    return coerce_cast(checker, checker_literal(checker, I64, (Scalar){.whole = whole}), U32);
}

static void split_words(Checker *checker, NodeId whole, NodeId words[2]) {
    words[0] = coerce_cast(checker, whole, U32);
    words[1] = checker_type(checker, whole).component == I64
                   ? coerce_cast(checker, with_literal(checker, ".shr", whole, 32), U32)
                   : word(checker, 0);
}

NodeId position_random(Checker *checker, const Builtin *row, const NodeId *arguments, size_t count) {
    NodeId counter[4], philox[3];
    NodeId position = add_fact(checker, NODE_POSITION, checker->scope->outline.long_count ? I64 : I32, 0, 0);
    split_words(checker, with_literal(checker, ".sub", position, 1), counter);
    counter[2] = count > 1 ? coerce_cast(checker, coerce_whole(checker, arguments[1], "the second argument"), U32)
                           : word(checker, 0);
    counter[3] = word(checker, !strcmp(row->body, ".normal"));
    philox[0] = checker_add(checker, (Node){.kind = NODE_CONSTRUCT, .type = type_of(VEC4, U32)}, counter, 4);
    NodeId seed = coerce_whole(checker, arguments[0], "a seed");
    split_words(checker, seed, philox + 1);
    /* Its sign is extended without an i64, which not every target has. */
    if (checker_type(checker, seed).component == I32)
        philox[2] = coerce_cast(checker, with_literal(checker, ".shr", seed, 31), U32);
    NodeId bits = with_literal(checker, ".shr", call_check(checker, builtin_named(".philox"), philox, 3), 8);
    bits = coerce_cast(checker, coerce_cast(checker, bits, I32), F32);
    NodeId four = call_check(checker, builtin_named(row->body), &bits, 1);
    char last = row->name[strlen(row->name) - 1];
    return last == '4' ? four : form_swizzle(checker, four, last == '3' ? "xyz" : last == '2' ? "xy" : "x");
}
