#include "ir/lower.h"

#include <string.h>

#include "base/limits.h"

/* Shared and constant instructions take no room, so this is what bounds the time. */
enum { MOST_STEPS = 16 * LIMIT_OPERATIONS };

typedef struct {
    Writer *writer;
    Lowered *lowered;
    size_t steps;
} Lowering;

/* A graph being lowered. A built-in's body is lowered above its caller in the same lists, and then dropped. */
typedef struct {
    const Graph *graph;
    uint32_t base;             /* of its nodes in the starts */
    const uint32_t *variables; /* where each one's components begin in the refs */
} Frame;

static void lower_nodes(Lowering *lowering, Frame frame);

static uint32_t start_of(const Lowering *lowering, Frame frame, NodeId id) {
    return lowering->lowered->starts.items[frame.base + id];
}

static Ref ref_of(const Lowering *lowering, Frame frame, NodeId id, unsigned part) {
    if (frame.graph->nodes.items[id].type.shape == SCALAR) part = 0;
    return lowering->lowered->refs.items[start_of(lowering, frame, id) + part];
}

static void lower_call(Lowering *lowering, Frame frame, const Node *node, Ref *parts) {
    Lowered *lowered = lowering->lowered;
    uint32_t arguments[MOST_PARAMETERS], refs_before = lowered->refs.count;
    for (uint32_t i = 0; i < node->count; i++)
        arguments[i] = start_of(lowering, frame, graph_operands(frame.graph, node)[i]);
    Frame body = {&node->instance->graph, lowered->starts.count, arguments};
    lower_nodes(lowering, body);
    for (unsigned i = 0; i < shape_count(node->type.shape) && status_ok(lowering->writer->status); i++)
        parts[i] = ref_of(lowering, body, body.graph->results.items[0], i);
    lowered->starts.count = body.base;
    lowered->refs.count = refs_before;
}

static Ref lower_part(Lowering *lowering, Frame frame, const Node *node, unsigned part) {
    const NodeId *operands = graph_operands(frame.graph, node);
    Ref refs[3];
    switch ((NodeKind)node->kind) {
    case NODE_LITERAL: return write_constant(lowering->writer, node->type.component, node->value);
    case NODE_VARIABLE: return lowering->lowered->refs.items[frame.variables[node->index] + part];
    case NODE_NAMED: return ref_of(lowering, frame, operands[0], part);
    case NODE_CONSTRUCT: return ref_of(lowering, frame, operands[part], 0);
    case NODE_COMPONENT: return ref_of(lowering, frame, operands[0], node->index);
    default:
        for (uint32_t i = 0; i < node->count; i++) refs[i] = ref_of(lowering, frame, operands[i], part);
        return write_op(lowering->writer, node->op, node->type.component, refs, node->count);
    }
}

static void lower_nodes(Lowering *lowering, Frame frame) {
    Lowered *lowered = lowering->lowered;
    Status *status = lowering->writer->status;
    if (!LIST_PUSH(lowered->starts, 0, status)) return;
    for (NodeId id = 1; id < frame.graph->nodes.count && status_ok(status); id++) {
        const Node *node = &frame.graph->nodes.items[id];
        unsigned count = shape_count(node->type.shape);
        Ref parts[MOST_COMPONENTS] = {0};
        if (node->kind == NODE_CALL)
            lower_call(lowering, frame, node, parts);
        else
            for (unsigned i = 0; i < count; i++) parts[i] = lower_part(lowering, frame, node, i);
        if (status->code == STATUS_ERROR && (node->op == OP_FIT || node->op == OP_FIT_BITS))
            place_show(frame.graph->nodes.items[graph_operands(frame.graph, node)[0]].origin->place, status);
        if ((lowering->steps += count) > MOST_STEPS) expr_fail_size((Place){0}, status);
        if (!LIST_PUSH(lowered->starts, lowered->refs.count, status) || !LIST_RESERVE(lowered->refs, count, status))
            return;
        memcpy(lowered->refs.items + lowered->refs.count, parts, count * sizeof(Ref));
        lowered->refs.count += count;
    }
}

bool lower_graph(Writer *writer, const Graph *graph, const Binding *bindings, size_t count, Lowered *lowered) {
    *lowered = (Lowered){0};
    uint32_t *variables = NEW(uint32_t, count, writer->status), arrays = 0, uniforms = 0;
    if (!variables) return false;
    for (size_t i = 0; i < count; i++) {
        bool array = bindings[i].kind == BINDING_ARRAY;
        variables[i] = lowered->refs.count;
        for (unsigned part = 0; part < shape_count(bindings[i].type.shape); part++) {
            Instruction leaf = {.op = array ? OP_LOAD : OP_UNIFORM, .component = bindings[i].type.component};
            leaf.slot = array ? arrays : uniforms++;
            leaf.part = array ? part : 0;
            Ref ref = write_instruction(writer, leaf);
            (void)LIST_PUSH(lowered->refs, ref, writer->status);
        }
        arrays += array;
    }
    lower_nodes(&(Lowering){writer, lowered, 0}, (Frame){graph, 0, variables});
    free(variables);
    return status_ok(writer->status);
}

void lowered_free(Lowered *lowered) {
    free(lowered->starts.items);
    free(lowered->refs.items);
}

bool lower_expr(Library *library, Expr *root, const Scope *scope, Code *code, Type *types, Status *status) {
    Graph graph = {0};
    Writer writer;
    Lowered lowered = {0};
    if (writer_open(&writer, code, status) && check_expr(library, root, scope, &graph, status) &&
        lower_graph(&writer, &graph, scope->bindings, scope->names->entries.count, &lowered))
        for (uint32_t i = 0; i < graph.results.count; i++) {
            types[i] = graph_result_type(&graph, i);
            types[i].untyped &= scope->evaluating && scope_is_untyped(scope);
            for (unsigned part = 0; part < shape_count(types[i].shape); part++)
                (void)LIST_PUSH(code->results, lowered_refs(&lowered, graph.results.items[i])[part], status);
        }
    lowered_free(&lowered);
    writer_close(&writer);
    graph_free(&graph);
    return status_ok(status);
}
