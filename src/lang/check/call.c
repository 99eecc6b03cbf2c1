/* Calls of plain built-ins: finding the row that fits, and making its instance at the call's types. */
#include <string.h>

#include "base/buffer.h"
#include "lang/check/checker.h"
#include "lang/syntax/lexer.h"
#include "lang/syntax/parser.h"

static bool is_kind(Parameter parameter, const char *kind) {
    return parameter.kind_size == strlen(kind) && !memcmp(parameter.kind, kind, parameter.kind_size);
}

static bool structure_fits(Parameter parameter, Structure structure) {
    if (!parameter.kind_size) return structure == SCALAR;
    if (is_kind(parameter, "each")) return structure == SCALAR || is_vector(structure);
    if (is_kind(parameter, "number")) return structure == SCALAR || structure == COMPLEX;
    if (is_kind(parameter, "vec")) return is_vector(structure);
    if (is_kind(parameter, "mat")) return is_matrix(structure);
    return is_kind(parameter, structure_name(structure));
}

static bool row_fits(const Builtin *row, const Type *types, size_t count) {
    Parameter parameters[MOST_PARAMETERS];
    builtin_parameters(row, parameters);
    unsigned side = 0;
    for (size_t i = 0; i < count; i++) {
        Type type = types[i];
        if (!structure_fits(parameters[i], type.structure)) return false;
        if (row->domain == BOOLS ? type.component != BOOL : row->domain == INTEGERS && is_float(type.component))
            return false;
        if (side && structure_side(type.structure) && side != structure_side(type.structure)) return false;
        if (!side) side = structure_side(type.structure);
    }
    return true;
}

const Builtin *check_find_row(const Builtin *row, const Type *types, size_t count) {
    while (row && !row_fits(row, types, count)) row = builtin_next(row);
    return row;
}

NodeId checker_refuse(Checker *checker, const Builtin *row, const NodeId *arguments, size_t count, const char *reason) {
    Buffer types = buffer_new(checker->status);
    for (size_t i = 0; i < size_min(count, 20); i++)
        buffer_format(&types, "%s%s", i ? ", " : "", type_name(checker_type(checker, arguments[i])).text);
    /* A built-in may have several spellings, and the text shows which was used. */
    Place place = checker_place(checker);
    Token title = {.text = builtin_title(row), .size = (uint32_t)strlen(builtin_title(row))};
    if (place.source) title = lexer_next(place, checker->status);
    place_fail(place, checker->status, "'%.*s' cannot take (%s): %s", (int)title.size, title.text, buffer_text(&types),
               reason);
    buffer_free(&types);
    return 0;
}

static const char *describe_kind(Parameter parameter, Domain domain, int *size) {
    static const char *const words[][3] = {
        {"", "scalar", "integer"},
        {"each", "scalar or vector", "integer or integer vector"},
        {"number", "complex or real", ""},
        {"vec", "vecN", ""},
        {"mat", "matN", ""},
    };
    *size = 40;
    if (domain == BOOLS) return "bool";
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (is_kind(parameter, words[i][0])) return words[i][1 + (domain == INTEGERS)];
    *size = (int)parameter.kind_size;
    return parameter.kind;
}

static NodeId refuse_listing_rows(Checker *checker, const Builtin *first, const NodeId *arguments, size_t count) {
    Buffer rows = buffer_new(checker->status);
    buffer_put(&rows, "it takes");
    for (const Builtin *row = first; row; row = builtin_next(row)) {
        if (row->domain == INTEGERS && builtin_next(row)) continue; /* the next is the same for floats */
        Parameter parameters[MOST_PARAMETERS];
        builtin_parameters(row, parameters);
        for (size_t i = 0; i < count; i++) {
            int size;
            const char *kind = describe_kind(parameters[i], row->domain, &size);
            buffer_format(&rows, "%s%.*s", i ? ", " : " (", size, kind);
        }
        buffer_put(&rows, builtin_next(row) ? ")," : ")");
    }
    if (count > 1 && strstr(buffer_text(&rows), "vec")) buffer_put(&rows, ", of one size");
    checker_refuse(checker, first, arguments, count, buffer_text(&rows));
    buffer_free(&rows);
    return 0;
}

static void instance_per_component(Checker *checker, Instance *instance) {
    size_t count = instance->count;
    NodeId variables[MOST_PARAMETERS], parts[MOST_COMPONENTS];
    Type type = instance->parameters[0];
    for (uint32_t i = 0; i < count; i++) {
        Node node = {.kind = NODE_VARIABLE, .type = instance->parameters[i], .varies = true, .index = i};
        variables[i] = checker_add(checker, node, NULL, 0);
        if (node.type.structure != SCALAR) type = node.type;
    }
    for (unsigned part = 0; part < structure_count(type.structure); part++) {
        NodeId arguments[MOST_PARAMETERS] = {0};
        for (size_t i = 0; i < count; i++) arguments[i] = checker_component(checker, variables[i], part);
        parts[part] = call_check(checker, builtin_named(instance->row->name), arguments, count);
    }
    NodeId result =
        checker_add(checker, (Node){.kind = NODE_CONSTRUCT, .type = type}, parts, structure_count(type.structure));
    (void)LIST_PUSH(checker->graph->results, result, checker->status);
}

void instance_bind(const Instance *instance, Table *names, Variable variables[MOST_PARAMETERS], Status *status) {
    Parameter parameters[MOST_PARAMETERS];
    builtin_parameters(instance->row, parameters);
    for (size_t i = 0; i < instance->count; i++) {
        table_add(names, parameters[i].name, parameters[i].name_size, status);
        variables[i] = (Variable){VARIABLE_ARRAY, .type = instance->parameters[i]};
    }
}

static void instance_from_body(Checker *checker, Instance *instance, Component component) {
    Variable variables[MOST_PARAMETERS];
    Table names = {0};
    instance_bind(instance, &names, variables, checker->status);
    instance->body = parse_text(NULL, instance->row->body, strlen(instance->row->body), checker->status);
    /* A body without parameters is a constant, and so is evaluated in 64 bits. */
    Scope scope = {.names = &names, .variables = variables, .evaluating = !instance->count};
    if (instance->body) checker_walk(checker, instance->body, &scope);
    table_free(&names);
    if (status_ok(checker->status) && graph_result_type(checker->graph, 0).component != BOOL)
        checker->graph->results.items[0] =
            coerce_to(checker, checker->graph->results.items[0], type_of(SCALAR, component));
}

static Instance *instance_new(Checker *outer, const Instance *wanted, Component component) {
    Instance *instance = memory_copy(wanted, sizeof *wanted, outer->status);
    if (!instance || !graph_open(&instance->graph, outer->status)) return instance;
    Checker checker = {outer->library, &instance->graph, outer->status, .default_float = F32, .default_integer = I32};
    if (instance->per_component)
        instance_per_component(&checker, instance);
    else
        instance_from_body(&checker, instance, component);
    return instance;
}

static const Instance *instance_find(Checker *checker, const Instance *wanted, Component component) {
    Library *library = checker->library;
    uint16_t signature[2 + MOST_PARAMETERS] = {(uint16_t)(wanted->row - builtin_table), component};
    for (size_t i = 0; i < wanted->count; i++) signature[2 + i] = wanted->parameters[i].structure;
    uint32_t number = table_find(&library->signatures, signature, sizeof signature);
    if (number != NOT_FOUND) return library->instances.items[number];
    Instance *instance = instance_new(checker, wanted, component);
    if (status_ok(checker->status) && LIST_RESERVE(library->instances, 1, checker->status) &&
        table_add(&library->signatures, signature, sizeof signature, checker->status) != NOT_FOUND)
        return library->instances.items[library->instances.count++] = instance;
    instance_free(instance);
    return NULL;
}

static NodeId make_complex(Checker *checker, NodeId real, Type type) {
    NodeId parts[2] = {real, coerce_to(checker, checker_literal(checker, F64, (Scalar){.real = 0}), type)};
    type.structure = COMPLEX;
    return checker_add(checker, (Node){.kind = NODE_CONSTRUCT, .type = type}, parts, 2);
}

/* A count keeps its meaning in the shifted type, unless it is an i64 that would wrap into range. */
static NodeId shift_count(Checker *checker, NodeId count, Type shifted) {
    Node node = checker_node(checker, count);
    if (node.type.component == shifted.component) return count;
    bool small = node.kind == NODE_LITERAL && component_holds(I32, node.value.whole);
    if (node.type.component == I64 && !small) {
        NodeId bounds[3] = {count, checker_literal(checker, I64, (Scalar){.whole = -1}),
                            checker_literal(checker, I64, (Scalar){.whole = 64})};
        count = call_check(checker, builtin_named("clamp"), bounds, 3);
    }
    shifted.structure = node.type.structure;
    return checker_primitive(checker, OP_CONVERT, shifted, &count, 1);
}

static Type meeting_type(const Checker *checker, const Builtin *row, const NodeId *arguments, size_t count) {
    if (row->domain == BOOLS || row->domain == CONDITIONS) return type_of(SCALAR, BOOL);
    bool shifts = op_class(row->op) == OPS_SHIFT;
    if (shifts && !checker_type(checker, arguments[0]).untyped) count = 1;
    return coerce_meet(checker, arguments, count, row->domain == FLOATS ? MEET_FLOAT : 0);
}

static NodeId apply_primitive(Checker *checker, Op op, Type type, const NodeId *operands, size_t count) {
    Node node = {
        .kind = NODE_PRIMITIVE, .op = op, .type = op_class(op) == OPS_COMPARISON ? type_of(SCALAR, BOOL) : type};
    /* So that a mask such as ~0xff fits a u32. */
    if (op_class(op) == OPS_LOGIC)
        for (size_t i = 0; i < count; i++) node.bits |= checker_node(checker, operands[i]).bits;
    return checker_add(checker, node, operands, count);
}

static NodeId apply_row(Checker *checker, const Builtin *row, const NodeId *arguments, size_t count) {
    Parameter parameters[MOST_PARAMETERS];
    builtin_parameters(row, parameters);
    Type type = meeting_type(checker, row, arguments, count);
    Instance wanted = {.row = row, .count = count, .per_component = !row->op && !row->body};
    NodeId operands[MOST_PARAMETERS] = {0};
    for (size_t i = 0; i < count; i++) {
        Structure structure = checker_type(checker, arguments[i]).structure;
        bool counts = i == 1 && op_class(row->op) == OPS_SHIFT;
        operands[i] = counts ? shift_count(checker, arguments[i], type) : coerce_to(checker, arguments[i], type);
        if (structure == SCALAR && is_kind(parameters[i], "number")) {
            operands[i] = make_complex(checker, operands[i], type);
            structure = COMPLEX;
        }
        wanted.per_component |= structure != SCALAR && is_kind(parameters[i], "each");
        wanted.parameters[i] = type_of(structure, type.component);
    }
    if (row->op && !wanted.per_component) return apply_primitive(checker, row->op, type, operands, count);
    const Instance *instance = status_ok(checker->status) ? instance_find(checker, &wanted, type.component) : NULL;
    if (!instance) return 0;
    Node node = {.kind = NODE_CALL, .type = graph_result_type(&instance->graph, 0), .instance = instance};
    node.type.untyped = type.untyped;
    return checker_add(checker, node, operands, count);
}

NodeId call_check(Checker *checker, const Builtin *first, const NodeId *arguments, size_t count) {
    if (first->op == OP_NOT && first->domain == INTEGERS && checker_type(checker, arguments[0]).component == BOOL)
        return checker_refuse(checker, first, arguments, count, "write 'not' for a bool");
    Type types[MOST_PARAMETERS] = {{0}};
    for (size_t i = 0; i < count; i++) types[i] = checker_type(checker, arguments[i]);
    const Builtin *row = check_find_row(first, types, count);
    return row ? apply_row(checker, row, arguments, count) : refuse_listing_rows(checker, first, arguments, count);
}
