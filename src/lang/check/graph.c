#include "lang/check/graph.h"

#include "base/limits.h"

/* Conversions and a second set of default types add nodes, and take the graph this far past its expression. */
enum { MOST_NODES = 4 * LIMIT_OPERATIONS };

bool graph_open(Graph *graph, Status *status) {
    *graph = (Graph){0};
    return LIST_RESERVE(graph->operands, 1, status) &&
           LIST_PUSH(graph->nodes, ((Node){.type = type_of(SCALAR, F32)}), status);
}

NodeId graph_add(Graph *graph, Node node, const NodeId *operands, size_t count, Status *status) {
    if (graph->nodes.count >= MOST_NODES) expr_fail_size((Place){0}, status);
    if (!status_ok(status) || !LIST_RESERVE(graph->operands, count, status)) return 0;
    node.first = graph->operands.count;
    node.count = (uint32_t)count;
    for (size_t i = 0; i < count; i++) {
        node.varies |= graph->nodes.items[operands[i]].varies;
        graph->operands.items[graph->operands.count++] = operands[i];
    }
    return LIST_PUSH(graph->nodes, node, status) ? graph->nodes.count - 1 : 0;
}

void graph_truncate(Graph *graph, uint32_t count) {
    if (count < graph->nodes.count) graph->operands.count = graph->nodes.items[count].first;
    graph->nodes.count = count;
}

void graph_free(Graph *graph) {
    free(graph->nodes.items);
    free(graph->operands.items);
    free(graph->results.items);
    expr_release(graph->settled);
    *graph = (Graph){0};
}

void instance_free(Instance *instance) {
    if (!instance) return;
    graph_free(&instance->graph);
    expr_release(instance->body);
    free(instance);
}
