#include "emit/function.h"

#include "emit/constants.h"
#include "emit/helper.h"
#include "lang/printer.h"

static const Node *node_at(const Function *function, NodeId id) { return &function->graph.nodes.items[id]; }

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

static uint32_t *fact_name(const Function *function, NodeKind kind, uint32_t variable, unsigned axis) {
    return &function->facts[kind == NODE_LENGTH ? variable : function->variables->entries.count + (kind == NODE_EXTENT)]
                           [axis];
}

/* An indexed array that is also used bare is read at the position. */
static void name_facts(Function *function) {
    Buffer wanted = buffer_new(function->unit->status);
    for (NodeId id = 1; id < function->graph.nodes.count; id++) {
        const Node *node = node_at(function, id);
        NodeKind kind =
            node->kind == NODE_VARIABLE && function->bindings[node->index].indexed ? NODE_POSITION : node->kind;
        if (!function->notes[id].uses || kind < NODE_POSITION || kind > NODE_LENGTH) continue;
        uint32_t *name = fact_name(function, kind, node->index, node->axis);
        if (*name) continue;
        buffer_clear(&wanted);
        if (kind == NODE_LENGTH)
            buffer_format(&wanted, "%s_len", table_key(function->variables, node->index));
        else
            buffer_put(&wanted, kind == NODE_EXTENT ? "size" : "index");
        if (node->axis) buffer_format(&wanted, "%d", node->axis);
        *name = unit_claim(function->unit, &function->names, buffer_text(&wanted), false) + 1;
    }
    buffer_free(&wanted);
}

static void nest_loops(Function *function) {
    const Graph *graph = &function->graph;
    Nest *nest = &function->nest;
    for (NodeId id = 1; id < graph->nodes.count; id++) {
        const Node *node = node_at(function, id);
        if (node->kind == NODE_END)
            nest_pair(nest, graph_operands(graph, node_at(function, graph_operands(graph, node)[0]))[0], id);
    }
    for (NodeId id = 1; id < graph->nodes.count; id++)
        for (uint32_t i = 0; i < node_at(function, id)->count; i++)
            nest_use(nest, id, graph_operands(graph, node_at(function, id))[i]);
    nest_arrange(nest);
    for (NodeId id = 1; id < graph->nodes.count; id++) {
        const Node *node = node_at(function, id);
        /* A first value is needed only once. */
        for (uint32_t i = node->kind == NODE_HEAD;
             function->notes[id].uses && node->kind != NODE_STATE && i < node->count; i++) {
            NodeId operand = graph_operands(graph, node)[i];
            function->notes[operand].hoisted |= nest_home(nest, operand) != nest->nodes[id].loop;
        }
    }
}

bool function_open(Function *function, Unit *unit, const Graph *graph, const Table *variables,
                   const Binding *bindings) {
    Status *status = unit->status;
    *function = (Function){.unit = unit, .variables = variables, .bindings = bindings};
    if (!settle_constants(graph, &(Scope){variables, .bindings = bindings}, &function->graph, status) ||
        !nest_open(&function->nest, function->graph.nodes.count, status) ||
        !(function->facts = NEW(FactNames, variables->entries.count + 2, status)) ||
        !(function->notes = NEW(Note, function->graph.nodes.count, status)) ||
        !(function->variable_names = NEW(uint32_t, variables->entries.count, status)))
        return false;
    count_uses(function);
    add_helpers(function);
    name_variables(function);
    name_facts(function);
    nest_loops(function);
    return status_ok(status);
}

void function_close(Function *function) {
    graph_free(&function->graph);
    table_free(&function->names);
    table_free(&function->forms);
    free(function->notes);
    free(function->nest.nodes);
    free(function->facts);
    free(function->variable_names);
}

void function_use_placeholders(Function *function) {
    for (uint32_t i = 0; i < function->variables->entries.count; i++)
        function->variable_names[i] =
            table_add(&function->names, (char[]){'$', (char)('0' + i)}, 2, function->unit->status);
}

/* Marks loops, what is shared or nests too deeply, and with `keep_lets` what was named. Gives whether there is any. */
bool function_choose_locals(Function *function, bool keep_lets) {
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
        note->local = note->uses && ((keep_lets && node->kind == NODE_NAMED) || node->kind >= NODE_HEAD ||
                                     ((note->uses > 1 || note->hoisted) && !note->trivial) ||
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
    function_write_node(operands->function, out, operands->operands[index]);
}

static void write_list(Function *function, Buffer *out, const NodeId *ids, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (i) buffer_put(out, ", ");
        function_write_node(function, out, ids[i]);
    }
}

static const char *name_of(const Function *function, uint32_t number) { return table_key(&function->names, number); }

void function_write_value(Function *function, Buffer *out, NodeId id) {
    const Node *node = node_at(function, id);
    const NodeId *operands = graph_operands(&function->graph, node);
    Unit *unit = function->unit;
    switch ((NodeKind)node->kind) {
    case NODE_LITERAL: unit_write_literal(unit, out, node->type.component, node->value, false); break;
    case NODE_VARIABLE:
        buffer_put(out, name_of(function, function->variable_names[node->index]));
        if (function->bindings[node->index].indexed)
            buffer_format(out, "[%s - 1]", name_of(function, *fact_name(function, NODE_POSITION, 0, 0) - 1));
        break;
    case NODE_POSITION:
    case NODE_EXTENT:
    case NODE_LENGTH:
        buffer_put(out, name_of(function, *fact_name(function, node->kind, node->index, node->axis) - 1));
        break;
    case NODE_ELEMENT:
        buffer_format(out, "%s[", name_of(function, function->variable_names[node->index]));
        function_write_node(function, out, operands[0]);
        buffer_put(out, "]");
        break;
    case NODE_NAMED: function_write_node(function, out, operands[0]); break;
    case NODE_CONSTRUCT:
        buffer_format(out, "%s(", unit_constructor(unit, node->type).text);
        write_list(function, out, operands, node->count);
        buffer_put(out, ")");
        break;
    case NODE_COMPONENT:
        function_write_node(function, out, operands[0]);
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
    default: break; /* the parts of a loop are statements */
    }
}

void function_write_node(Function *function, Buffer *out, NodeId id) {
    if (!status_ok(out->status)) return;
    if (function->notes[id].name)
        buffer_put(out, name_of(function, function->notes[id].name - 1));
    else
        function_write_value(function, out, id);
}

void function_write_results(Function *function, Buffer *out) {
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
    if (function->graph.results.count > 1 || function_choose_locals(function, false)) return false;
    function_write_results(function, out);
    return true;
}
