#include "ir/lower.h"

#include <string.h>

#include "base/limits.h"
#include "ir/verify.h"

/* Shared and constant instructions take no room, so this is what bounds the time. */
enum { MOST_STEPS = 16 * LIMIT_OPERATIONS };

typedef struct {
    Writer *writer;
    Lowered *lowered;
    size_t steps;
    Outline outline;  /* of the call */
    uint32_t *tables; /* each variable's number among them */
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

static Ref write_step(Writer *writer, Instruction instruction, const Ref *operands, size_t count) {
    instruction.count = (uint8_t)count;
    for (size_t i = 0; i < count; i++) instruction.operands[i] = operands[i];
    instruction.source = writer->code->instructions.items[operands[count - 1]].component;
    return write_instruction(writer, instruction);
}

static Ref write_extent(Writer *writer, Component component, uint32_t slot, uint32_t axis) {
    return write_instruction(writer,
                             (Instruction){.op = OP_EXTENT, .component = component, .slot = slot, .part = axis});
}

/* The stride is found without the call's rank, which emitted source does not know. */
static Ref write_position(const Lowering *lowering, Component to, uint32_t axis) {
    Writer *writer = lowering->writer;
    Component component = lowering->outline.long_count || to == I64 ? I64 : I32;
    Ref position = write_instruction(writer, (Instruction){.op = OP_POSITION, .component = component});
    if (!axis || lowering->outline.rank == 1) return write_conversion(writer, position, to);
    Ref stride = write_extent(writer, component, 0, 0), length = 0;
    for (uint32_t i = 1; i <= axis; i++)
        stride = write_op(writer, OP_FLOOR_DIVIDE, component,
                          (Ref[]){stride, length = write_extent(writer, component, 0, i)}, 2);
    Instruction coordinate = {
        .op = OP_COORDINATE, .component = component, .slot = axis == lowering->outline.rank, .part = axis};
    return write_conversion(writer, write_step(writer, coordinate, (Ref[]){position, stride, length}, 3), to);
}

static Ref write_gather(Writer *writer, Component component, uint32_t table, unsigned part, Ref offset) {
    return write_step(writer, (Instruction){.op = OP_GATHER, .component = component, .slot = table, .part = part},
                      &offset, 1);
}

static Ref write_broadcast_offset(const Lowering *lowering, unsigned spans) {
    Writer *writer = lowering->writer;
    Component component = lowering->outline.long_count ? I64 : I32;
    Ref zero = write_constant(writer, component, (Scalar){0}), offset = zero;
    for (uint32_t axis = 1; spans; axis++, spans >>= 1) {
        if (!(spans & 1)) continue;
        Ref length = write_extent(writer, component, 0, axis);
        if (offset != zero) offset = write_op(writer, OP_MULTIPLY, component, (Ref[]){offset, length}, 2);
        offset = write_op(writer, OP_OFFSET, component,
                          (Ref[]){offset, write_position(lowering, component, axis), length}, 3);
    }
    return offset;
}

static Ref lower_end(Lowering *lowering, Frame frame, const Node *end) {
    const NodeId *states = graph_operands(frame.graph, end), *nexts = states + end->count / 2 + 1;
    Ref previous = ref_of(lowering, frame, nexts[-1], 0);
    for (uint32_t i = 0; i < end->count / 2; i++) {
        Type type = frame.graph->nodes.items[states[i]].type;
        for (unsigned part = 0; part < shape_count(type.shape); part++) {
            Ref refs[] = {previous, ref_of(lowering, frame, states[i], part), ref_of(lowering, frame, nexts[i], part)};
            previous = write_step(lowering->writer, (Instruction){.op = OP_NEXT, .component = type.component}, refs, 3);
        }
    }
    NodeId head = graph_operands(frame.graph, &frame.graph->nodes.items[states[0]])[0];
    return write_step(lowering->writer, (Instruction){.op = OP_END},
                      (Ref[]){ref_of(lowering, frame, head, 0), previous}, 2);
}

static Ref lower_loop_part(Lowering *lowering, Frame frame, const Node *node, const Ref *refs, unsigned part) {
    static const Op ops[] = {
        [NODE_HEAD] = OP_LOOP, [NODE_STATE] = OP_STATE, [NODE_WHILE] = OP_WHILE, [NODE_FINAL] = OP_FINAL};
    Instruction step = {
        .op = ops[node->kind], .component = node->type.component, .slot = lowering->writer->code->instructions.count};
    if (node->kind != NODE_FINAL) return write_step(lowering->writer, step, refs, 2);
    const NodeId *states = graph_operands(frame.graph, &frame.graph->nodes.items[graph_operands(frame.graph, node)[0]]);
    step.slot = part;
    for (uint32_t i = 0; i < node->index; i++) step.slot += shape_count(frame.graph->nodes.items[states[i]].type.shape);
    return write_step(lowering->writer, step, refs, 1);
}

static Ref lower_part(Lowering *lowering, Frame frame, const Node *node, unsigned part) {
    const NodeId *operands = graph_operands(frame.graph, node);
    Writer *writer = lowering->writer;
    Component component = node->type.component;
    Ref refs[3] = {0};
    switch ((NodeKind)node->kind) {
    case NODE_LITERAL: return write_constant(writer, component, node->value);
    case NODE_VARIABLE: return lowering->lowered->refs.items[frame.variables[node->index] + part];
    case NODE_NAMED: return ref_of(lowering, frame, operands[0], part);
    case NODE_CONSTRUCT: return ref_of(lowering, frame, operands[part], 0);
    case NODE_COMPONENT: return ref_of(lowering, frame, operands[0], node->index);
    case NODE_POSITION: return write_position(lowering, component, node->axis);
    case NODE_EXTENT: return write_extent(writer, component, 0, node->axis);
    case NODE_LENGTH: return write_extent(writer, component, 1 + lowering->tables[node->index], node->axis);
    case NODE_ELEMENT:
        return write_gather(writer, component, lowering->tables[node->index], part,
                            ref_of(lowering, frame, operands[0], 0));
    case NODE_END: return lower_end(lowering, frame, node);
    default:
        for (uint32_t i = 0; i < node->count; i++) refs[i] = ref_of(lowering, frame, operands[i], part);
        if (node->kind != NODE_PRIMITIVE) return lower_loop_part(lowering, frame, node, refs, part);
        return write_op(writer, node->op, component, refs, node->count);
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

static void lower_variables(Lowering *lowering, const Scope *scope, uint32_t *starts) {
    Writer *writer = lowering->writer;
    for (uint32_t i = 0, inputs = 0, tables = 0, uniforms = 0; i < scope->names->entries.count; i++) {
        const Binding *binding = &scope->bindings[i];
        starts[i] = lowering->lowered->refs.count;
        lowering->tables[i] = tables;
        for (unsigned part = 0; part < shape_count(binding->type.shape); part++) {
            Instruction leaf = {.op = binding->kind == BINDING_ARRAY ? OP_LOAD : OP_UNIFORM,
                                .component = binding->type.component};
            if (binding->kind == BINDING_ARRAY) {
                leaf.slot = inputs;
                leaf.part = part;
            }
            if (binding->kind < BINDING_ARRAY) leaf.slot = uniforms++;
            Ref ref = binding->kind == BINDING_BROADCAST
                          ? write_gather(writer, leaf.component, tables, part,
                                         write_broadcast_offset(lowering, binding->spans))
                          : write_instruction(writer, leaf);
            (void)LIST_PUSH(lowering->lowered->refs, ref, writer->status);
        }
        inputs += binding->kind == BINDING_ARRAY;
        tables += binding_is_table(binding);
    }
}

bool lower_graph(Writer *writer, const Graph *graph, const Scope *scope, Lowered *lowered) {
    *lowered = (Lowered){0};
    size_t count = scope->names->entries.count;
    uint32_t *starts = NEW(uint32_t, 2 * count, writer->status);
    if (!starts) return false;
    Lowering lowering = {writer, lowered, 0, scope->outline, starts + count};
    lower_variables(&lowering, scope, starts);
    lower_nodes(&lowering, (Frame){graph, 0, starts});
    free(starts);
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
        lower_graph(&writer, &graph, scope, &lowered))
        for (uint32_t i = 0; i < graph.results.count; i++) {
            types[i] = graph_result_type(&graph, i);
            types[i].untyped &= scope->evaluating && scope_is_untyped(scope);
            for (unsigned part = 0; part < shape_count(types[i].shape); part++)
                (void)LIST_PUSH(code->results, lowered_refs(&lowered, graph.results.items[i])[part], status);
        }
    lowered_free(&lowered);
    writer_close(&writer);
    graph_free(&graph);
    return code_verify_pass(code, "lowering", false, status);
}
