/* The built-ins whose types follow rules of their own: casts, constructors, components and `if`. */
#include <string.h>

#include "lang/check/checker.h"

static Type type_named(const Builtin *row, Status *status) {
    Type type;
    type_parse(row->name, &type, status);
    return type;
}

static NodeId construct(Checker *checker, Type type, Structure structure, const NodeId *parts) {
    if (structure == SCALAR) return parts[0];
    type.structure = structure;
    return checker_add(checker, (Node){.kind = NODE_CONSTRUCT, .type = type}, parts, structure_count(structure));
}

static NodeId pick(Checker *checker, NodeId whole, const unsigned *picks, size_t count) {
    NodeId parts[4];
    for (size_t i = 0; i < count; i++) parts[i] = checker_component(checker, whole, picks[i]);
    return construct(checker, checker_type(checker, whole), vector_structure(count), parts);
}

NodeId form_swizzle(Checker *checker, NodeId operand, const char *letters) {
    Type type = checker_type(checker, operand);
    unsigned picks[4];
    size_t count = swizzle_parse(letters, type.structure, picks);
    if (count) return pick(checker, operand, picks, count);
    place_fail(checker_place(checker), checker->status, "%s has no component '%s'%s", type_name(type).text, letters,
               type.structure == COMPLEX   ? " (it has 're' and 'im')"
               : is_matrix(type.structure) ? " (use 'column')"
                                           : "");
    return 0;
}

bool form_whole_literal(Node node, int64_t lowest, int64_t highest, int64_t *whole) {
    if (node.kind != NODE_LITERAL || node.type.component == BOOL) return false;
    double value = scalar_real(node.value, node.type.component);
    if (!(value >= (double)lowest && value <= (double)highest)) return false;
    *whole = (int64_t)value;
    return (double)*whole == value;
}

static NodeId check_column(Checker *checker, const Builtin *row, const NodeId *arguments) {
    Structure structure = checker_type(checker, arguments[0]).structure;
    unsigned side = structure_side(structure), picks[4];
    int64_t column;
    if (!is_matrix(structure) || !form_whole_literal(checker_node(checker, arguments[1]), 1, side, &column))
        return checker_refuse(checker, row, arguments, 2, "it takes a matrix, and a literal from 1 to its size");
    for (unsigned i = 0; i < side; i++) picks[i] = (unsigned)(column - 1) * side + i;
    return pick(checker, arguments[0], picks, side);
}

static NodeId check_cast(Checker *checker, const Builtin *row, const NodeId *arguments) {
    Component to = builtin_cast_component(row);
    Structure structure = checker_type(checker, arguments[0]).structure;
    if (to == BOOL && structure != SCALAR) return checker_refuse(checker, row, arguments, 1, "it takes a scalar");
    if (!type_exists(type_of(structure, to)))
        return checker_refuse(checker, row, arguments, 1,
                              is_float(to) ? "only scalars and vectors hold narrow floats"
                                           : "only scalars and vectors hold integers");
    return coerce_cast(checker, arguments[0], to);
}

/* Gives the type that holds the argument's bits as they are, or false if the row does not take the argument. */
static bool find_bits_source(const Checker *checker, const Builtin *row, Type type, Component *from) {
    bool of_float = row->domain == FLOATS;
    if ((type.structure != SCALAR && !is_vector(type.structure)) || type.component == BOOL) return false;
    if (is_float(type.component) != of_float) return false;
    Component usual = of_float ? checker->default_float : checker->default_integer;
    bool wide = component_size(type.untyped ? usual : type.component) == 8;
    if (of_float)
        *from = wide ? F64 : F32;
    else
        *from = wide ? I64 : U32;
    return true;
}

static NodeId check_bits(Checker *checker, const Builtin *row, const NodeId *arguments) {
    static const Component twins[COMPONENT_COUNT] = {[F32] = U32, [F64] = I64, [U32] = F32, [I64] = F64};
    Type type = checker_type(checker, arguments[0]);
    Component from;
    if (!find_bits_source(checker, row, type, &from))
        return checker_refuse(checker, row, arguments, 1,
                              row->domain == FLOATS ? "it takes a float, or a vector of them"
                                                    : "it takes an integer, or a vector of them");
    NodeId whole = coerce_to(checker, arguments[0], type_of(SCALAR, from)), parts[4];
    Type to = type_of(SCALAR, twins[from]);
    for (unsigned i = 0; i < structure_count(type.structure); i++) {
        NodeId part = checker_component(checker, whole, i);
        parts[i] = checker_primitive(checker, OP_REINTERPRET, to, &part, 1);
    }
    return construct(checker, to, type.structure, parts);
}

static bool parts_fit(const Checker *checker, Structure structure, const NodeId *arguments, size_t count) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        Structure part = checker_type(checker, arguments[i]).structure;
        if (part != SCALAR && (!is_vector(part) || structure == COMPLEX)) return false;
        if (is_matrix(structure) && structure_count(part) != (count == structure_side(structure) ? count : 1))
            return false;
        total += structure_count(part);
    }
    return total == structure_count(structure) || (total == 1 && is_vector(structure));
}

static NodeId check_construct(Checker *checker, const Builtin *row, const NodeId *arguments, size_t count) {
    Structure structure = type_named(row, checker->status).structure;
    if (!parts_fit(checker, structure, arguments, count))
        return checker_refuse(checker, row, arguments, count,
                              is_vector(structure)
                                  ? "it takes one scalar, or scalars and vectors that add up to its size"
                              : is_matrix(structure) ? "it takes all its scalars, or its columns"
                              : structure == COMPLEX ? "it takes (re, im)"
                                                     : "it takes (x, y, z, w)");
    Type type = coerce_meet(checker, arguments, count, MEET_KEEP_NARROW);
    if (type.untyped || !is_vector(structure)) type = coerce_meet(checker, arguments, count, MEET_FLOAT);
    NodeId parts[MOST_COMPONENTS] = {0};
    size_t filled = 0;
    for (size_t i = 0; i < count; i++)
        for (unsigned j = 0; j < structure_count(checker_type(checker, arguments[i]).structure); j++)
            parts[filled++] = coerce_to(checker, checker_component(checker, arguments[i], j), type);
    while (filled < structure_count(structure)) parts[filled++] = parts[0];
    return construct(checker, type, structure, parts);
}

static NodeId check_select(Checker *checker, const Builtin *row, const NodeId *arguments) {
    Node condition = checker_node(checker, arguments[0]);
    Type yes = checker_type(checker, arguments[1]), no = checker_type(checker, arguments[2]);
    if (condition.type.structure != SCALAR)
        return checker_refuse(checker, row, arguments, 3, "the condition must be a scalar");
    if (yes.structure != no.structure)
        return checker_refuse(checker, row, arguments, 3, "both branches must have one shape");
    Type type = coerce_meet(checker, arguments + 1, 2, MEET_KEEP_NARROW | (condition.varies ? MEET_VARYING : 0));
    if (yes.component == BOOL && no.component == BOOL) type = yes;
    type.structure = yes.structure;
    NodeId operands[3] = {coerce_to(checker, arguments[0], type_of(SCALAR, BOOL)), 0, 0};
    for (int i = 1; i < 3; i++) operands[i] = coerce_to(checker, arguments[i], type);
    return checker_primitive(checker, OP_SELECT, type, operands, 3);
}

/* All the arguments meet first, so that their order does not change the type. */
static NodeId check_chain(Checker *checker, const Builtin *row, const NodeId *arguments, size_t count) {
    if (count == 2) return call_check(checker, row, arguments, count);
    Type type = coerce_meet(checker, arguments, count, 0);
    NodeId result = coerce_to(checker, arguments[0], type);
    for (size_t i = 1; i < count; i++)
        result = call_check(checker, row, (NodeId[]){result, coerce_to(checker, arguments[i], type)}, 2);
    return result;
}

/* Going through exp and log would make z^2 slow and inexact. Real powers are multiplied out in the IR. */
static NodeId check_power(Checker *checker, const Builtin *row, const NodeId *arguments) {
    int64_t exponent;
    if (checker_type(checker, arguments[0]).structure != COMPLEX ||
        !form_whole_literal(checker_node(checker, arguments[1]), 1, 8, &exponent))
        return call_check(checker, row, arguments, 2);
    NodeId result = arguments[0];
    while (--exponent) result = call_check(checker, builtin_named(".mul"), (NodeId[]){result, arguments[0]}, 2);
    return result;
}

/* It is a comparison, and so is as exact as one. */
static NodeId check_step(Checker *checker, const Builtin *row, const NodeId *arguments) {
    NodeId reached = exact_check(checker, builtin_named("le"), arguments, 2);
    if (!reached) return call_check(checker, row, arguments, 2);
    return coerce_to(checker, reached, coerce_meet(checker, arguments, 2, MEET_FLOAT));
}

/* Until it is written out, a derivative stands in as a float of the right structure. */
static NodeId check_derivative(Checker *checker, const Builtin *row, const NodeId *arguments) {
    if (checker_type(checker, arguments[1]).structure != SCALAR)
        return checker_refuse(checker, row, arguments, 2, "it is by a scalar (see e:grad)");
    checker->deferred = true;
    return coerce_to(checker, arguments[0], coerce_meet(checker, arguments, 1, MEET_FLOAT));
}

NodeId form_check(Checker *checker, const Builtin *row, const NodeId *arguments, size_t count) {
    switch (row->form) {
    case FORM_CHAIN: return check_chain(checker, row, arguments, count);
    case FORM_CAST: return check_cast(checker, row, arguments);
    case FORM_BITS: return check_bits(checker, row, arguments);
    case FORM_CONSTRUCT: return check_construct(checker, row, arguments, count);
    case FORM_PICK: return form_swizzle(checker, arguments[0], row->name);
    case FORM_COLUMN: return check_column(checker, row, arguments);
    case FORM_SELECT: return check_select(checker, row, arguments);
    case FORM_BY_WIDTH: return arguments[checker->default_float == F64];
    case FORM_ELEMENT:
    case FORM_SAMPLE:
    case FORM_LENGTH:
    case FORM_PLACE:
    case FORM_SIZE: return position_check(checker, row, arguments, count);
    case FORM_INDEX: return coerce_count(checker, position_check(checker, row, arguments, count));
    case FORM_DEPOSIT: return checker_primitive(checker, OP_DEPOSIT, checker_type(checker, arguments[2]), arguments, 3);
    case FORM_DEFAULTS: return arguments[0];
    case FORM_HASH: return hash_check(checker, row, arguments, count);
    case FORM_NOISE: return noise_check(checker, row, arguments, count);
    case FORM_DERIVATIVE: return check_derivative(checker, row, arguments);
    case FORM_RANDOM: return position_random(checker, row, arguments, count);
    default: break;
    }
    if (!strcmp(row->name, "step")) return check_step(checker, row, arguments);
    if (row->op == OP_POW) return check_power(checker, row, arguments);
    NodeId exact = exact_check(checker, row, arguments, count);
    if (!exact) exact = cancel_check(checker, row, arguments, count);
    return exact ? exact : call_check(checker, row, arguments, count);
}
