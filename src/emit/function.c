#include "emit/function.h"

#include <stdio.h>

#include "emit/constants.h"
#include "emit/helper.h"
#include "lang/syntax/printer.h"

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
        if (!unit_check_type(unit, node->type)) break;
        if (node->kind == NODE_CONSTRUCT) buffer_put(&form, unit_constructor(unit, node->type).text);
        if (node->kind == NODE_LITERAL) unit_write_literal(unit, &form, node->type.component, node->value, false);
        if (node->kind == NODE_CALL) helper_for_call(unit, node->instance, &form);
        if (node->kind == NODE_PRIMITIVE) {
            const NodeId *operands = graph_operands(&function->graph, node);
            const Node *last = node_at(function, operands[node->count - 1]);
            helper_for_primitive(unit, node, last, &form);
        }
        function->notes[id].form = table_add(&function->forms, buffer_text(&form), buffer_size(&form), unit->status);
    }
    buffer_free(&form);
}

/* Those that can keep their own names go first, so that none of them has to give way. */
static void name_variables(Function *function) {
    for (int reserved = 0; reserved < 2; reserved++)
        for (uint32_t i = 0; i < function->symbols->entries.count; i++) {
            const char *name = table_key(function->symbols, i);
            if (unit_reserves(function->unit, name, false) == reserved)
                function->variable_names[i] = unit_claim(function->unit, &function->names, name, false);
        }
}

static uint32_t *fact_name(const Function *function, NodeKind kind, uint32_t variable, unsigned axis) {
    return &function->facts[kind == NODE_LENGTH ? variable : function->symbols->entries.count + (kind == NODE_EXTENT)]
                           [axis];
}

/* An indexed array that is also used bare is read at the position. */
static void name_facts(Function *function) {
    Buffer wanted = buffer_new(function->unit->status);
    for (NodeId id = 1; id < function->graph.nodes.count; id++) {
        const Node *node = node_at(function, id);
        NodeKind kind =
            node->kind == NODE_VARIABLE && function->variables[node->index].indexed ? NODE_POSITION : node->kind;
        if (!function->notes[id].uses || kind < NODE_POSITION || kind > NODE_LENGTH) continue;
        uint32_t *name = fact_name(function, kind, node->index, node->axis);
        if (*name) continue;
        buffer_clear(&wanted);
        if (kind == NODE_LENGTH)
            buffer_format(&wanted, "%s_len", table_key(function->symbols, node->index));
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

bool function_open(Function *function, Unit *unit, const Graph *graph, const Table *symbols,
                   const Variable *variables) {
    Status *status = unit->status;
    *function = (Function){.unit = unit, .symbols = symbols, .variables = variables};
    if (!settle_constants(graph, &(Scope){symbols, .variables = variables}, unit->target, &function->graph, status) ||
        !nest_open(&function->nest, function->graph.nodes.count, status) ||
        !(function->facts = NEW(FactNames, symbols->entries.count + 2, status)) ||
        !(function->notes = NEW(Note, function->graph.nodes.count, status)) ||
        !(function->variable_names = NEW(uint32_t, symbols->entries.count, status)))
        return false;
    for (uint32_t i = 0; i < symbols->entries.count; i++)
        if (variables[i].indexed && !unit->target->syntax->array)
            return status_fail(status,
                               "the target '%s' has no indexed arrays, since its functions cannot take one ('%s')",
                               unit->target->name, table_key(symbols, i));
    unit_need(unit, unit->target->before_any);
    count_uses(function);
    add_helpers(function);
    if (!status_ok(status)) return false;
    name_variables(function);
    name_facts(function);
    nest_loops(function);
    return status_ok(status) && function_find_arms(function);
}

void function_close(Function *function) {
    graph_free(&function->graph);
    table_free(&function->names);
    table_free(&function->forms);
    free(function->notes);
    free(function->nest.nodes);
    free(function->order);
    arms_free(&function->arms);
    free(function->facts);
    free(function->variable_names);
}

void function_use_placeholders(Function *function) {
    for (uint32_t i = 0; i < function->symbols->entries.count; i++)
        function->variable_names[i] =
            table_add(&function->names, (char[]){'$', (char)('0' + i)}, 2, function->unit->status);
}

/* Marks loops, branches, what is shared or nests too deeply, and with `keep_lets` what was named. Gives whether there
 * is any. */
bool function_choose_locals(Function *function, bool keep_lets) {
    bool any = false;
    for (NodeId id = 1; id < function->graph.nodes.count; id++) {
        const Node *node = node_at(function, id);
        const NodeId *operands = graph_operands(&function->graph, node);
        Note *note = &function->notes[id];
        note->depth = note->label = 0;
        note->branches = false;
        for (uint32_t i = 0; i < node->count; i++)
            note->depth = (uint32_t)size_max(note->depth, function->notes[operands[i]].depth + 1);
        bool transparent = node->kind == NODE_NAMED || node->kind == NODE_COMPONENT;
        note->trivial = !node->count || (transparent && function->notes[operands[0]].trivial);
        bool inner = note->uses > 1 || function->graph.results.items[0] != id;
        note->local = note->uses && ((keep_lets && node->kind == NODE_NAMED) || node->kind >= NODE_HEAD ||
                                     ((note->uses > 1 || note->hoisted) && !note->trivial) ||
                                     (note->depth >= DEEPEST_PRINTED && inner));
        if (!note->local) continue;
        note->depth = 0;
        note->trivial = any = true;
        if (node->kind == NODE_NAMED && function->notes[operands[0]].uses == 1) function->notes[operands[0]].label = id;
    }
    return function_choose_branches(function) || any;
}

typedef struct {
    Function *function;
    const NodeId *operands;
} Operands;

static void write_operand(void *context, Buffer *out, unsigned index) {
    const Operands *operands = context;
    function_write_node(operands->function, out, operands->operands[index]);
}

void function_write_list(Function *function, Buffer *out, const NodeId *ids, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (i) buffer_put(out, ", ");
        size_t start = buffer_size(out);
        function_write_node(function, out, ids[i]);
        unit_bare(function->unit, out, start);
    }
}

static const char *name_of(const Function *function, uint32_t number) { return table_key(&function->names, number); }

static void write_element(Function *function, Buffer *out, const Node *node) {
    Buffer offset = buffer_new(out->status);
    const char *element = function->unit->target->syntax->element;
    if (node->kind == NODE_ELEMENT)
        function_write_node(function, &offset, graph_operands(&function->graph, node)[0]);
    else
        buffer_format(&offset, function->unit->target->syntax->bare ? "(%s - 1)" : "%s - 1",
                      name_of(function, *fact_name(function, NODE_POSITION, 0, 0) - 1));
    FILL(function->unit, out, element, name_of(function, function->variable_names[node->index]), buffer_text(&offset));
    buffer_free(&offset);
}

/* Gives whether a vector's components are all picked from one other, as in v.zyx. */
static bool write_swizzle(Function *function, Buffer *out, const Node *node) {
    const NodeId *parts = graph_operands(&function->graph, node);
    char letters[6] = ".";
    NodeId from = 0;
    for (uint32_t i = 0; i < node->count; i++) {
        const Node *part = node_at(function, parts[i]);
        NodeId whole = part->kind == NODE_COMPONENT ? graph_operands(&function->graph, part)[0] : 0;
        if (!whole || (from && whole != from) || is_matrix(node_at(function, whole)->type.structure)) return false;
        from = whole;
        letters[1 + i] = "xyzw"[part->index];
    }
    function_write_node(function, out, from);
    buffer_put(out, letters);
    return true;
}

static bool are_equal_literals(const Function *function, NodeId a, NodeId b) {
    return node_at(function, a)->kind == NODE_LITERAL && node_at(function, b)->kind == NODE_LITERAL &&
           function->notes[a].form == function->notes[b].form;
}

static void write_construct(Function *function, Buffer *out, NodeId id) {
    const Node *node = node_at(function, id);
    const NodeId *operands = graph_operands(&function->graph, node);
    bool swizzles = function->unit->target->syntax->swizzles && !is_matrix(node->type.structure), alike = swizzles;
    if (swizzles && write_swizzle(function, out, node)) return;
    for (uint32_t i = 1; i < node->count; i++)
        alike &= operands[i] == operands[0] || are_equal_literals(function, operands[i], operands[0]);
    Buffer parts = buffer_new(out->status);
    function_write_list(function, &parts, operands, alike ? 1 : node->count);
    FILL(function->unit, out, table_key(&function->forms, function->notes[id].form), buffer_text(&parts));
    buffer_free(&parts);
}

static void write_component(Function *function, Buffer *out, const Node *node) {
    const Syntax *syntax = function->unit->target->syntax;
    NodeId whole = graph_operands(&function->graph, node)[0];
    Structure structure = node_at(function, whole)->type.structure;
    unsigned side = is_matrix(structure) ? structure_side(structure) : 1;
    char numbers[4][12];
    unsigned values[] = {node->index / side, node->index % side, node->index, node->index + 1};
    for (size_t i = 0; i < COUNT_OF(values); i++) snprintf(numbers[i], sizeof numbers[i], "%u", values[i]);
    function_write_node(function, out, whole);
    if (is_matrix(structure))
        FILL(function->unit, out, syntax->entry, "", numbers[0], numbers[1], numbers[2], numbers[3]);
    else
        FILL(function->unit, out, syntax->component, "", (char[]){"xyzw"[node->index], 0}, numbers[2], numbers[3]);
}

void function_write_value(Function *function, Buffer *out, NodeId id) {
    const Node *node = node_at(function, id);
    const NodeId *operands = graph_operands(&function->graph, node);
    Unit *unit = function->unit;
    switch ((NodeKind)node->kind) {
    case NODE_LITERAL: buffer_put(out, table_key(&function->forms, function->notes[id].form)); break;
    case NODE_VARIABLE:
        if (function->variables[node->index].indexed)
            write_element(function, out, node);
        else
            buffer_put(out, name_of(function, function->variable_names[node->index]));
        break;
    case NODE_POSITION:
    case NODE_EXTENT:
    case NODE_LENGTH:
        buffer_put(out, name_of(function, *fact_name(function, node->kind, node->index, node->axis) - 1));
        break;
    case NODE_ELEMENT: write_element(function, out, node); break;
    case NODE_NAMED: function_write_node(function, out, operands[0]); break;
    case NODE_CONSTRUCT: write_construct(function, out, id); break;
    case NODE_COMPONENT: write_component(function, out, node); break;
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
    if (graph->results.count == 1)
        function_write_node(function, out, graph->results.items[0]);
    else
        function_write_list(function, out, graph->results.items, graph->results.count);
}

bool function_write_expression(Function *function, Buffer *out) {
    if (function->graph.results.count > 1 || function_choose_locals(function, false)) return false;
    function_write_results(function, out);
    return true;
}
