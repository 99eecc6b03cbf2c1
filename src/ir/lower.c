#include "ir/lower.h"

#include <string.h>

#include "base/limits.h"
#include "ir/address.h"
#include "ir/loop.h"
#include "ir/verify.h"

/* Shared and constant instructions take no room, so this is what bounds the time. */
enum { MOST_STEPS = 16 * LIMIT_OPERATIONS };

typedef struct {
    Writer *writer;
    Lowered *lowered;
    size_t steps;
    const Scope *scope;
    uint32_t *indexed; /* for each variable, the kernel's array by which it is indexed */
} Lowering;

/* A graph being lowered. A built-in's body is lowered above its caller in the same lists, and then dropped. */
typedef struct {
    const Graph *graph;
    uint32_t base;             /* of its nodes in the starts */
    const uint32_t *variables; /* where each one's components begin in the refs */
} Site;

static void lower_nodes(Lowering *lowering, Site site);

static uint32_t start_of(const Lowering *lowering, Site site, NodeId id) {
    return lowering->lowered->starts.items[site.base + id];
}

static Ref ref_of(const Lowering *lowering, Site site, NodeId id, unsigned part) {
    if (site.graph->nodes.items[id].type.structure == SCALAR) part = 0;
    return lowering->lowered->refs.items[start_of(lowering, site, id) + part];
}

static void lower_call(Lowering *lowering, Site site, const Node *node, Ref *parts) {
    Lowered *lowered = lowering->lowered;
    uint32_t arguments[MOST_PARAMETERS], refs_before = lowered->refs.count;
    for (uint32_t i = 0; i < node->count; i++)
        arguments[i] = start_of(lowering, site, graph_operands(site.graph, node)[i]);
    Site body = {&node->instance->graph, lowered->starts.count, arguments};
    lower_nodes(lowering, body);
    for (unsigned i = 0; i < structure_count(node->type.structure) && status_ok(lowering->writer->status); i++)
        parts[i] = ref_of(lowering, body, body.graph->results.items[0], i);
    lowered->starts.count = body.base;
    lowered->refs.count = refs_before;
}

static void lower_element(Lowering *lowering, Site site, const Node *node, Ref *parts) {
    Ref indices[LIMIT_AXES];
    for (uint32_t i = 0; i < node->count; i++)
        indices[i] = ref_of(lowering, site, graph_operands(site.graph, node)[i], 0);
    const Variable *variable = &lowering->scope->variables[node->index];
    uint32_t number = lowering->indexed[node->index];
    if (node->kind == NODE_PLACE)
        parts[0] = write_flat_index(lowering->writer, variable, number, indices, node->count);
    else
        write_indexed_loads(lowering->writer, variable, number, indices, node->count, parts);
}

static Ref lower_end(Lowering *lowering, Site site, const Node *end) {
    const NodeId *states = graph_operands(site.graph, end), *nexts = states + end->count / 2 + 1;
    Ref previous = ref_of(lowering, site, nexts[-1], 0);
    for (uint32_t i = 0; i < end->count / 2; i++) {
        Type type = site.graph->nodes.items[states[i]].type;
        for (unsigned part = 0; part < structure_count(type.structure); part++) {
            Ref state = ref_of(lowering, site, states[i], part);
            previous = loop_write_next(lowering->writer, previous, state, ref_of(lowering, site, nexts[i], part));
        }
    }
    NodeId head = graph_operands(site.graph, &site.graph->nodes.items[states[0]])[0];
    return loop_write_end(lowering->writer, ref_of(lowering, site, head, 0), previous);
}

static Ref lower_loop_part(Lowering *lowering, Site site, const Node *node, const Ref *refs, unsigned part) {
    Writer *writer = lowering->writer;
    if (node->kind == NODE_HEAD) return loop_write_head(writer, refs[0], refs[1]);
    if (node->kind == NODE_STATE) return loop_write_state(writer, refs[0], refs[1]);
    if (node->kind == NODE_WHILE) return loop_write_test(writer, refs[0], refs[1]);
    const NodeId *states = graph_operands(site.graph, &site.graph->nodes.items[graph_operands(site.graph, node)[0]]);
    uint32_t state = part;
    for (uint32_t i = 0; i < node->index; i++)
        state += structure_count(site.graph->nodes.items[states[i]].type.structure);
    return loop_write_final(writer, refs[0], state, node->type.component);
}

static Ref lower_part(Lowering *lowering, Site site, const Node *node, unsigned part) {
    const NodeId *operands = graph_operands(site.graph, node);
    Writer *writer = lowering->writer;
    Component component = node->type.component;
    Ref refs[3] = {0};
    switch ((NodeKind)node->kind) {
    case NODE_LITERAL: return write_constant(writer, component, node->value);
    case NODE_VARIABLE: return lowering->lowered->refs.items[site.variables[node->index] + part];
    case NODE_NAMED: return ref_of(lowering, site, operands[0], part);
    case NODE_CONSTRUCT: return ref_of(lowering, site, operands[part], 0);
    case NODE_COMPONENT: return ref_of(lowering, site, operands[0], node->index);
    case NODE_POSITION: return write_index(writer, lowering->scope, component, node->axis);
    case NODE_EXTENT: return write_extent(writer, component, OF_CALL, node->axis);
    case NODE_LENGTH:
        return write_extent(writer, component, OF_FIRST_ARRAY + lowering->indexed[node->index], node->axis);
    case NODE_END: return lower_end(lowering, site, node);
    default:
        for (uint32_t i = 0; i < node->count; i++) refs[i] = ref_of(lowering, site, operands[i], part);
        if (node->kind != NODE_PRIMITIVE) return lower_loop_part(lowering, site, node, refs, part);
        return write_op(writer, node->op, component, refs, node->count);
    }
}

static void lower_nodes(Lowering *lowering, Site site) {
    Lowered *lowered = lowering->lowered;
    Status *status = lowering->writer->status;
    if (!LIST_PUSH(lowered->starts, 0, status)) return;
    for (NodeId id = 1; id < site.graph->nodes.count && status_ok(status); id++) {
        const Node *node = &site.graph->nodes.items[id];
        unsigned count = structure_count(node->type.structure);
        Ref parts[MOST_COMPONENTS] = {0};
        if (node->kind == NODE_CALL)
            lower_call(lowering, site, node, parts);
        else if (node->kind == NODE_ELEMENT || node->kind == NODE_PLACE)
            lower_element(lowering, site, node, parts);
        else
            for (unsigned i = 0; i < count; i++) parts[i] = lower_part(lowering, site, node, i);
        if (status->code == STATUS_ERROR && (node->op == OP_FIT || node->op == OP_FIT_BITS))
            place_show(site.graph->nodes.items[graph_operands(site.graph, node)[0]].origin->place, status);
        if ((lowering->steps += count) > MOST_STEPS) expr_fail_size((Place){0}, status);
        if (!LIST_PUSH(lowered->starts, lowered->refs.count, status) || !LIST_RESERVE(lowered->refs, count, status))
            return;
        memcpy(lowered->refs.items + lowered->refs.count, parts, count * sizeof(Ref));
        lowered->refs.count += count;
    }
}

static void lower_variables(Lowering *lowering, const Scope *scope, uint32_t *starts) {
    Writer *writer = lowering->writer;
    for (uint32_t i = 0, arrays = 0, uniforms = 0; i < scope->names->entries.count; i++) {
        const Variable *variable = &scope->variables[i];
        unsigned width = structure_count(variable->type.structure);
        Ref parts[MOST_COMPONENTS] = {0};
        if (variable->kind == VARIABLE_ARRAY)
            write_loads(writer, scope, (Addressed){arrays++, variable->type, variable->bare}, parts);
        for (unsigned part = 0; !variable_is_array(variable) && part < width; part++) {
            Instruction uniform = {.op = OP_UNIFORM, .component = variable->type.component, .slot = uniforms++};
            parts[part] = write_instruction(writer, uniform);
        }
        if (variable->indexed) lowering->indexed[i] = arrays++;
        starts[i] = lowering->lowered->refs.count;
        for (unsigned part = 0; part < width; part++)
            (void)LIST_PUSH(lowering->lowered->refs, parts[part], writer->status);
    }
}

bool lower_graph(Writer *writer, const Graph *graph, const Scope *scope, Lowered *lowered) {
    *lowered = (Lowered){0};
    size_t count = scope->names->entries.count;
    uint32_t *starts = NEW(uint32_t, 2 * count, writer->status);
    if (!starts) return false;
    Lowering lowering = {.writer = writer, .lowered = lowered, .scope = scope, .indexed = starts + count};
    lower_variables(&lowering, scope, starts);
    lower_nodes(&lowering, (Site){graph, 0, starts});
    free(starts);
    return status_ok(writer->status);
}

void lowered_free(Lowered *lowered) {
    free(lowered->starts.items);
    free(lowered->refs.items);
}

void lowered_set_results(const Lowered *lowered, const Graph *graph, Code *code, Status *status) {
    for (uint32_t i = 0; i < graph->results.count; i++)
        for (unsigned part = 0; part < structure_count(graph_result_type(graph, i).structure); part++)
            (void)LIST_PUSH(code->results, lowered_refs(lowered, graph->results.items[i])[part], status);
}

bool lower_expr(Library *library, Expr *root, const Scope *scope, Writer *writer, Type *types) {
    Status *status = writer->status;
    Graph graph = {0};
    Lowered lowered = {0};
    if (check_expr(library, root, scope, &graph, status) && lower_graph(writer, &graph, scope, &lowered)) {
        for (uint32_t i = 0; i < graph.results.count; i++) {
            types[i] = graph_result_type(&graph, i);
            types[i].untyped &= scope->evaluating && scope_is_untyped(scope);
        }
        lowered_set_results(&lowered, &graph, writer->code, status);
    }
    lowered_free(&lowered);
    graph_free(&graph);
    return code_verify_pass(writer->code, "lowering", false, status);
}
