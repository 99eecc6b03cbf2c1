/* A constant keeps its written form, `2 * pi()` say, where working it out in the narrower type gives the
 * same bits. Otherwise it becomes the literal that it comes to. */
#include "emit/constants.h"

#include <math.h>

#include "ir/lower.h"
#include "ir/remainder.h"

/* Deeper constants are folded, which bounds the recursion. */
enum { DEEPEST_KEPT = 16 };

typedef struct {
    const Graph *graph;
    const Target *target;
    Graph *out;
    Status *status;
    Code code;
    Lowered lowered;
    NodeId (*copies)[COMPONENT_COUNT]; /* of each node, in each type; 0 if there is none yet */
} Settler;

static bool is_constant(const Settler *settler, const Node *node) {
    if (node->type.untyped || !settler->target->syntax->checks_constants) return node->type.untyped && !node->varies;
    const Ref *refs = lowered_refs(&settler->lowered, (NodeId)(node - settler->graph->nodes.items));
    for (unsigned i = 0; i < structure_count(node->type.structure); i++)
        if (settler->code.instructions.items[refs[i]].op != OP_CONSTANT) return false;
    return !node->varies;
}

static bool is_conversion(const Node *node) {
    return node->kind == NODE_PRIMITIVE && op_class(node->op) == OPS_CONVERSION;
}

static Scalar value_as(const Settler *settler, NodeId id, unsigned part, Component to) {
    const Instruction *constant = &settler->code.instructions.items[lowered_refs(&settler->lowered, id)[part]];
    Instruction conversion = {.op = OP_CONVERT, .component = to, .source = constant->component};
    return instruction_apply(&conversion, constant->value, constant->value, constant->value, settler->status);
}

static bool keeps_its_bits(const Settler *settler, NodeId id, Component to) {
    const Node *node = &settler->graph->nodes.items[id];
    bool arithmetic = op_class(node->op) == OPS_OPERATOR;
    if (node->kind != NODE_PRIMITIVE || node->type.structure != SCALAR || !is_float(to) || is_narrow(to)) return false;
    if (!arithmetic && !(is_conversion(node) && is_float(node->type.component))) return false;
    const NodeId *operands = graph_operands(settler->graph, node);
    Scalar a = value_as(settler, operands[0], 0, to), b = value_as(settler, operands[node->count - 1], 0, to);
    Instruction narrow = {.op = arithmetic ? node->op : OP_CONVERT, .component = to, .source = to};
    Scalar result = instruction_apply(&narrow, a, b, b, settler->status);
    return isfinite(result.real) && result.whole == value_as(settler, id, 0, to).whole;
}

static NodeId add(Settler *settler, Node node, Structure structure, Component to, const NodeId *operands,
                  size_t count) {
    node.type = type_of(structure, to);
    return graph_add(settler->out, node, operands, count, settler->status);
}

static NodeId add_folded(Settler *settler, NodeId id, Component to) {
    Type type = settler->graph->nodes.items[id].type;
    NodeId parts[MOST_COMPONENTS] = {0};
    for (unsigned i = 0; i < structure_count(type.structure); i++) {
        /* Left unrounded, pi can still be known by its value. */
        Scalar value = value_as(settler, id, i, to == F32 && type.component == F64 ? F64 : to);
        parts[i] = add(settler, (Node){.kind = NODE_LITERAL, .value = value}, SCALAR, to, NULL, 0);
    }
    if (type.structure == SCALAR) return parts[0];
    return add(settler, (Node){.kind = NODE_CONSTRUCT}, type.structure, to, parts, structure_count(type.structure));
}

static NodeId copy_constant(Settler *settler, NodeId id, Component to, unsigned depth) {
    const Node *node = &settler->graph->nodes.items[id];
    NodeId *copy = &settler->copies[id][to], operands[MOST_COMPONENTS] = {0};
    if (*copy) return *copy;
    bool kept = node->kind == NODE_NAMED || node->kind == NODE_CONSTRUCT || keeps_its_bits(settler, id, to);
    if (!kept || depth >= DEEPEST_KEPT) return *copy = add_folded(settler, id, to);
    for (uint32_t i = 0; i < node->count; i++)
        operands[i] = copy_constant(settler, graph_operands(settler->graph, node)[i], to, depth + 1);
    return *copy =
               is_conversion(node) ? operands[0] : add(settler, *node, node->type.structure, to, operands, node->count);
}

static NodeId copy_of(Settler *settler, NodeId id) {
    const Node *node = &settler->graph->nodes.items[id];
    return is_constant(settler, node) ? copy_constant(settler, id, node->type.component, 0)
                                      : settler->copies[id][node->type.component];
}

static NodeId copy_conversion(Settler *settler, const Node *node) {
    NodeId from = graph_operands(settler->graph, node)[0], parts[MOST_COMPONENTS] = {0};
    const Node *source = &settler->graph->nodes.items[from];
    Component to = node->type.component;
    if (is_constant(settler, source)) return copy_constant(settler, from, to, 0);
    NodeId whole = copy_of(settler, from);
    if (source->type.component == to) return whole;
    if (node->type.structure == SCALAR) return add(settler, *node, SCALAR, to, &whole, 1);
    for (uint32_t i = 0; i < structure_count(node->type.structure); i++) {
        parts[i] = add(settler, (Node){.kind = NODE_COMPONENT, .index = i}, SCALAR, source->type.component, &whole, 1);
        parts[i] = add(settler, *node, SCALAR, to, &parts[i], 1);
    }
    return add(settler, (Node){.kind = NODE_CONSTRUCT}, node->type.structure, to, parts,
               structure_count(node->type.structure));
}

/* Gives 0 unless it is such a power. */
static NodeId multiply_out(Settler *settler, Node node, const NodeId *operands) {
    if (node.kind != NODE_PRIMITIVE || node.op != OP_POW ||
        !target_spelling(settler->target, OP_POW, F32, F32)->partial)
        return 0;
    const Node *exponent = &settler->out->nodes.items[operands[1]];
    double times = exponent->kind == NODE_LITERAL ? exponent->value.real : 0;
    NodeId product = operands[0];
    if (times != 2 && times != 3 && times != 4) return 0;
    node.op = OP_MULTIPLY;
    for (int i = 1; i < (int)times; i++)
        product = add(settler, node, SCALAR, node.type.component, (NodeId[]){product, operands[0]}, 2);
    return product;
}

/* Source takes packed arrays, so an element's indices become one offset. */
static NodeId add_element(Settler *settler, Node element, const NodeId *indices) {
    NodeId offset = add(settler, (Node){.kind = NODE_LITERAL}, SCALAR, I32, NULL, 0);
    for (uint32_t i = 0; i < element.count; i++) {
        Node fact = {.kind = NODE_LENGTH, .varies = true, .index = element.index};
        fact.axis = element.count == 1 ? 0 : (uint8_t)(i + 1);
        NodeId length = add(settler, fact, SCALAR, I32, NULL, 0);
        Node product = {.kind = NODE_PRIMITIVE, .op = OP_MULTIPLY}, step = {.kind = NODE_PRIMITIVE, .op = OP_OFFSET};
        if (i) offset = add(settler, product, SCALAR, I32, (NodeId[]){offset, length}, 2);
        offset = add(settler, step, SCALAR, I32, (NodeId[]){offset, indices[i], length}, 3);
    }
    return add(settler, element, element.type.structure, element.type.component, &offset, 1);
}

static void copy_graph(Settler *settler) {
    const Graph *graph = settler->graph;
    NodeId operands[2 * LIMIT_RESULTS + 1] = {0};
    for (NodeId id = 1; id < graph->nodes.count && status_ok(settler->status); id++) {
        const Node *node = &graph->nodes.items[id];
        NodeId *copy = &settler->copies[id][node->type.component];
        if (is_constant(settler, node)) continue;
        if (is_conversion(node)) {
            *copy = copy_conversion(settler, node);
            continue;
        }
        for (uint32_t i = 0; i < node->count; i++) operands[i] = copy_of(settler, graph_operands(graph, node)[i]);
        *copy =
            node->kind == NODE_ELEMENT ? add_element(settler, *node, operands) : multiply_out(settler, *node, operands);
        if (!*copy) *copy = add(settler, *node, node->type.structure, node->type.component, operands, node->count);
    }
    for (uint32_t i = 0; i < graph->results.count && status_ok(settler->status); i++) {
        NodeId result = copy_of(settler, graph->results.items[i]);
        (void)LIST_PUSH(settler->out->results, result, settler->status);
    }
}

static bool check_remainders(Settler *settler) {
    lowered_set_results(&settler->lowered, settler->graph, &settler->code, settler->status);
    return status_ok(settler->status) && remainders_check_source(&settler->code, settler->status);
}

bool settle_constants(const Graph *graph, const Scope *scope, const Target *target, Graph *out, Status *status) {
    Settler settler = {.graph = graph, .target = target, .out = out, .status = status};
    Writer writer = {0};
    if (graph_open(out, status) && writer_open(&writer, &settler.code, status) &&
        lower_graph(&writer, graph, scope, &settler.lowered) && check_remainders(&settler) &&
        (settler.copies = memory_new(graph->nodes.count, sizeof *settler.copies, status)))
        copy_graph(&settler);
    free(settler.copies);
    lowered_free(&settler.lowered);
    writer_close(&writer);
    code_free(&settler.code);
    return status_ok(status);
}
