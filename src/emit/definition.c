/* A function's definition: its parameters, its locals and loops, and the type of its result. */
#include "emit/function.h"

typedef struct {
    Function *function;
    Buffer *out, *arguments;
    const char *separator; /* before the next parameter */
    int depth;
} Definer;

static const Node *node_at(const Definer *definer, NodeId id) { return &definer->function->graph.nodes.items[id]; }
static const NodeId *operands_of(const Definer *definer, NodeId id) {
    return graph_operands(&definer->function->graph, node_at(definer, id));
}
static const char *name_of(const Definer *definer, uint32_t name) {
    return name ? table_key(&definer->function->names, name - 1) : "";
}
static const char *local_name(const Definer *definer, NodeId id) {
    return name_of(definer, definer->function->notes[id].name);
}

static void write_parameter(Definer *definer, Type type, bool pointer, const char *name) {
    buffer_format(definer->out, pointer ? "%sconst %s *%s" : "%s%s %s", definer->separator,
                  unit_type(definer->function->unit, type).text, name);
    if (definer->arguments) buffer_format(definer->arguments, "%s%s", definer->separator, name);
    definer->separator = ", ";
}

static void write_parameters(Definer *definer) {
    const Function *function = definer->function;
    uint32_t count = function->variables->entries.count;
    bool *used = NEW(bool, count, definer->out->status);
    if (!used) return;
    for (NodeId id = 1; id < function->graph.nodes.count; id++) {
        const Node *node = node_at(definer, id);
        if ((node->kind == NODE_VARIABLE || node->kind == NODE_ELEMENT) && function->notes[id].uses)
            used[node->index] = true;
    }
    for (uint32_t i = 0; i < count + 2; i++) {
        if (i < count && (used[i] || !definer->arguments))
            write_parameter(definer, function->bindings[i].type, function->bindings[i].indexed,
                            name_of(definer, function->variable_names[i] + 1));
        for (unsigned axis = 0; axis <= LIMIT_AXES; axis++)
            if (function->facts[i][axis])
                write_parameter(definer, type_of(SCALAR, I32), false, name_of(definer, function->facts[i][axis]));
    }
    free(used);
}

static Buffer *line(const Definer *definer) {
    return buffer_format(definer->out, "%*s", 4 * definer->depth, ""), definer->out;
}

static uint32_t claim(const Definer *definer, const char *name) {
    return unit_claim(definer->function->unit, &definer->function->names, name, false) + 1;
}

/* Writes up to the value, and gives the name. */
static uint32_t declare(const Definer *definer, Type type, const char *wanted) {
    uint32_t name = claim(definer, wanted);
    buffer_format(line(definer), "%s %s = ", unit_type(definer->function->unit, type).text, name_of(definer, name));
    return name;
}

static void write_then(const Definer *definer, NodeId id, const char *after) {
    function_write_node(definer->function, definer->out, id);
    buffer_put(definer->out, after);
}

static void open_loop(Definer *definer, NodeId head) {
    Function *function = definer->function;
    NodeId end = function->nest.nodes[head].end;
    for (const NodeId *state = operands_of(definer, end); node_at(definer, *state)->kind == NODE_STATE; state++) {
        function->notes[*state].name =
            declare(definer, node_at(definer, *state)->type, node_at(definer, *state)->origin->name);
        write_then(definer, operands_of(definer, *state)[1], ";\n");
    }
    function->notes[head].name = claim(definer, node_at(definer, head)->origin->name);
    buffer_format(line(definer), "for (%s %s = ", unit_type(function->unit, type_of(SCALAR, I32)).text,
                  local_name(definer, head));
    write_then(definer, operands_of(definer, head)[0], "; ");
    write_then(definer, head, " <= ");
    write_then(definer, operands_of(definer, head)[1], "; ");
    write_then(definer, head, "++) {\n");
    definer->depth++;
}

static void write_test(const Definer *definer, NodeId condition) {
    if (node_at(definer, condition)->kind == NODE_LITERAL && node_at(definer, condition)->value.whole) return;
    buffer_put(line(definer), "if (!");
    write_then(definer, condition, ") break;\n");
}

/* Every next value is computed before any state changes. */
static void close_loop(Definer *definer, NodeId end) {
    uint32_t count = node_at(definer, end)->count / 2, held[LIMIT_RESULTS] = {0};
    const NodeId *states = operands_of(definer, end), *nexts = states + count + 1;
    for (uint32_t i = 0; i + 1 < count; i++) {
        held[i] = declare(definer, node_at(definer, states[i])->type, "next");
        write_then(definer, nexts[i], ";\n");
    }
    for (uint32_t i = count; i--;) {
        buffer_format(line(definer), held[i] ? "%s = %s;\n" : "%s = %s", local_name(definer, states[i]),
                      name_of(definer, held[i]));
        if (!held[i]) write_then(definer, nexts[i], ";\n");
    }
    NodeId head = operands_of(definer, states[0])[0];
    const Node *last = node_at(definer, operands_of(definer, head)[1]);
    if (last->kind != NODE_LITERAL || last->value.whole == INT32_MAX)
        buffer_format(line(definer), "if (%s == %d) break;\n", local_name(definer, head), INT32_MAX);
    definer->depth--;
    buffer_put(line(definer), "}\n");
}

static void write_statement(Definer *definer, NodeId id) {
    const Node *node = node_at(definer, id);
    Note *notes = definer->function->notes;
    switch (node->kind) {
    case NODE_HEAD: open_loop(definer, id); break;
    case NODE_STATE: break;
    case NODE_WHILE: write_test(definer, operands_of(definer, id)[1]); break;
    case NODE_END: close_loop(definer, id); break;
    case NODE_FINAL: notes[id].name = notes[operands_of(definer, operands_of(definer, id)[0])[node->index]].name; break;
    default:
        notes[id].name = declare(definer, node->type, node->kind == NODE_NAMED ? node->origin->name : "t");
        function_write_value(definer->function, definer->out, id);
        buffer_put(definer->out, ";\n");
    }
}

void function_write_definition(Function *function, Buffer *out, Buffer *arguments) {
    Definer definer = {function, out, arguments, "", 1};
    NodeId *order = NEW(NodeId, function->graph.nodes.count, out->status);
    if (!order) return;
    for (NodeId id = 0; id < function->graph.nodes.count; id++) order[function->nest.nodes[id].position] = id;
    function_choose_locals(function, true);
    buffer_put(out, "(");
    write_parameters(&definer);
    buffer_put(out, ") {\n");
    for (uint32_t i = 0; i < function->graph.nodes.count && status_ok(out->status); i++)
        if (function->notes[order[i]].local) write_statement(&definer, order[i]);
    buffer_put(out, "    return ");
    function_write_results(function, out);
    buffer_put(out, ";\n}");
    free(order);
}

void function_write_result_type(Function *function, Buffer *out, const char *name) {
    const Graph *graph = &function->graph;
    Unit *unit = function->unit;
    if (graph->results.count == 1) {
        buffer_put(out, unit_type(unit, graph_result_type(graph, 0)).text);
        return;
    }
    Buffer type = buffer_new(unit->status), text = buffer_new(unit->status);
    buffer_format(&type, "%s_result", name);
    buffer_format(&text, "struct %s {\n", buffer_text(&type));
    for (uint32_t i = 0; i < graph->results.count; i++)
        buffer_format(&text, "    %s r%u;\n", unit_type(unit, graph_result_type(graph, i)).text, i);
    buffer_put(&text, "};\n");
    unit_add_helper(unit, buffer_text(&type), buffer_text(&text));
    buffer_put(out, buffer_text(&type));
    buffer_free(&type);
    buffer_free(&text);
}
