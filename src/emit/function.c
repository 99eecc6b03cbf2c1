#include "emit/function.h"

#include "emit/constants.h"
#include "emit/helper.h"
#include "lang/printer.h"

struct Note {
    uint32_t uses, depth;
    uint32_t form; /* of a primitive or a call */
    uint32_t name; /* 1 + its number among the names, once its local is written */
    bool local;
    bool trivial; /* short enough to repeat */
};

static const Node *node_at(const Function *function, NodeId id) { return &function->graph.nodes.items[id]; }

static void write_node(Function *function, Buffer *out, NodeId id);

static void count_uses(Function *function) {
    const Graph *graph = &function->graph;
    for (uint32_t i = 0; i < graph->results.count; i++) function->notes[graph->results.items[i]].uses++;
    for (NodeId id = graph->nodes.count; id--;)
        for (uint32_t i = 0; function->notes[id].uses && i < node_at(function, id)->count; i++)
            function->notes[graph_operands(graph, node_at(function, id))[i]].uses++;
}

static void add_helpers(Function *function) {
    Unit *unit = function->unit;
    Buffer form = buffer_new(unit->status);
    for (NodeId id = 1; id < function->graph.nodes.count && status_ok(unit->status); id++) {
        const Node *node = node_at(function, id);
        if (!function->notes[id].uses) continue;
        buffer_clear(&form);
        if (node->kind == NODE_CONSTRUCT) unit_constructor(unit, node->type);
        if (node->kind == NODE_CALL) helper_for_call(unit, node->instance, &form);
        if (node->kind == NODE_PRIMITIVE) {
            Component source =
                node_at(function, graph_operands(&function->graph, node)[node->count - 1])->type.component;
            helper_for_primitive(unit, node->op, source, node->type.component, node->count, &form);
        }
        function->notes[id].form = table_add(&function->forms, buffer_text(&form), buffer_size(&form), unit->status);
        if (is_matrix(node->type.shape)) unit_type(unit, node->type);
    }
    buffer_free(&form);
}

/* Those that can keep their own names go first, so that none of them has to give way. */
static void name_variables(Function *function) {
    for (int reserved = 0; reserved < 2; reserved++)
        for (uint32_t i = 0; i < function->variables->entries.count; i++) {
            const char *name = table_key(function->variables, i);
            if (unit_reserves(function->unit, name, false) == reserved)
                function->variable_names[i] = unit_claim(function->unit, &function->names, name, false);
        }
}

bool function_open(Function *function, Unit *unit, const Graph *graph, const Table *variables,
                   const Binding *bindings) {
    Status *status = unit->status;
    *function = (Function){.unit = unit, .variables = variables, .bindings = bindings};
    if (!settle_constants(graph, bindings, variables->entries.count, &function->graph, status) ||
        !(function->notes = NEW(Note, function->graph.nodes.count, status)) ||
        !(function->variable_names = NEW(uint32_t, variables->entries.count, status)))
        return false;
    count_uses(function);
    add_helpers(function);
    name_variables(function);
    return status_ok(status);
}

void function_close(Function *function) {
    graph_free(&function->graph);
    table_free(&function->names);
    table_free(&function->forms);
    free(function->notes);
    free(function->variable_names);
}

void function_use_placeholders(Function *function) {
    for (uint32_t i = 0; i < function->variables->entries.count; i++)
        function->variable_names[i] =
            table_add(&function->names, (char[]){'$', (char)('0' + i)}, 2, function->unit->status);
}

/* Marks what is shared or nests too deeply, and with `keep_lets` what was named. Gives whether there is any. */
static bool choose_locals(Function *function, bool keep_lets) {
    bool any = false;
    for (NodeId id = 1; id < function->graph.nodes.count; id++) {
        const Node *node = node_at(function, id);
        const NodeId *operands = graph_operands(&function->graph, node);
        Note *note = &function->notes[id];
        note->depth = 0;
        for (uint32_t i = 0; i < node->count; i++)
            note->depth = (uint32_t)size_max(note->depth, function->notes[operands[i]].depth + 1);
        bool transparent = node->kind == NODE_NAMED || node->kind == NODE_COMPONENT;
        note->trivial = !node->count || (transparent && function->notes[operands[0]].trivial);
        bool inner = note->uses > 1 || function->graph.results.items[0] != id;
        note->local = note->uses && ((keep_lets && node->kind == NODE_NAMED) || (note->uses > 1 && !note->trivial) ||
                                     (note->depth >= DEEPEST_PRINTED && inner));
        if (note->local) note->depth = 0, note->trivial = any = true;
    }
    return any;
}

typedef struct {
    Function *function;
    const NodeId *operands;
} Operands;

static void write_operand(void *context, Buffer *out, unsigned index) {
    const Operands *operands = context;
    write_node(operands->function, out, operands->operands[index]);
}

static void write_list(Function *function, Buffer *out, const NodeId *ids, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (i) buffer_put(out, ", ");
        write_node(function, out, ids[i]);
    }
}

static void write_value(Function *function, Buffer *out, NodeId id) {
    const Node *node = node_at(function, id);
    const NodeId *operands = graph_operands(&function->graph, node);
    Unit *unit = function->unit;
    switch ((NodeKind)node->kind) {
    case NODE_LITERAL: unit_write_literal(unit, out, node->type.component, node->value, false); break;
    case NODE_VARIABLE: buffer_put(out, table_key(&function->names, function->variable_names[node->index])); break;
    case NODE_NAMED: write_node(function, out, operands[0]); break;
    case NODE_CONSTRUCT:
        buffer_format(out, "%s(", unit_constructor(unit, node->type).text);
        write_list(function, out, operands, node->count);
        buffer_put(out, ")");
        break;
    case NODE_COMPONENT:
        write_node(function, out, operands[0]);
        if (is_matrix(node_at(function, operands[0])->type.shape))
            buffer_format(out, ".m[%u]", node->index);
        else
            buffer_format(out, ".%c", "xyzw"[node->index]);
        break;
    case NODE_PRIMITIVE:
    case NODE_CALL:
        unit_expand(unit, out, table_key(&function->forms, function->notes[id].form),
                    node_at(function, operands[node->count - 1])->type.component, node->type.component, write_operand,
                    &(Operands){function, operands});
        break;
    }
}

static void write_node(Function *function, Buffer *out, NodeId id) {
    if (!status_ok(out->status)) return;
    if (function->notes[id].name)
        buffer_put(out, table_key(&function->names, function->notes[id].name - 1));
    else
        write_value(function, out, id);
}

static void write_results(Function *function, Buffer *out) {
    const Graph *graph = &function->graph;
    const Node *first = node_at(function, graph->results.items[0]);
    if (graph->results.count == 1 && first->kind == NODE_LITERAL) {
        unit_write_literal(function->unit, out, first->type.component, first->value, true);
        return;
    }
    buffer_put(out, graph->results.count > 1 ? "{" : "");
    write_list(function, out, graph->results.items, graph->results.count);
    buffer_put(out, graph->results.count > 1 ? "}" : "");
}

bool function_write_expression(Function *function, Buffer *out) {
    if (function->graph.results.count > 1 || choose_locals(function, false)) return false;
    write_results(function, out);
    return true;
}

static void write_parameters(Function *function, Buffer *out, Buffer *arguments) {
    bool *used = NEW(bool, function->variables->entries.count, out->status);
    if (!used) return;
    for (NodeId id = 1; id < function->graph.nodes.count; id++)
        if (node_at(function, id)->kind == NODE_VARIABLE && function->notes[id].uses)
            used[node_at(function, id)->index] = true;
    const char *separator = "";
    for (uint32_t i = 0; i < function->variables->entries.count; i++) {
        if (arguments && !used[i]) continue;
        const char *name = table_key(&function->names, function->variable_names[i]);
        buffer_format(out, "%s%s %s", separator, unit_type(function->unit, function->bindings[i].type).text, name);
        if (arguments) buffer_format(arguments, "%s%s", separator, name);
        separator = ", ";
    }
    free(used);
}

void function_write_definition(Function *function, Buffer *out, Buffer *arguments) {
    Unit *unit = function->unit;
    choose_locals(function, true);
    buffer_put(out, "(");
    write_parameters(function, out, arguments);
    buffer_put(out, ") {\n");
    for (NodeId id = 1; id < function->graph.nodes.count && status_ok(out->status); id++) {
        const Node *node = node_at(function, id);
        if (!function->notes[id].local) continue;
        uint32_t name = unit_claim(unit, &function->names, node->kind == NODE_NAMED ? node->origin->name : "t", false);
        if (name == NOT_FOUND) return;
        buffer_format(out, "    %s %s = ", unit_type(unit, node->type).text, table_key(&function->names, name));
        write_value(function, out, id);
        buffer_put(out, ";\n");
        function->notes[id].name = name + 1;
    }
    buffer_put(out, "    return ");
    write_results(function, out);
    buffer_put(out, ";\n}");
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
