/* A function's definition: its parameters, its locals, loops and branches, and the type of its result. */
#include <stdio.h>

#include "base/names.h"
#include "emit/function.h"

typedef struct {
    Function *function;
    const Syntax *syntax;
    Draft *draft;
    Buffer value; /* the one that is about to be used in a statement */
    int depth;
    unsigned locals, fields;
    uint32_t overflow; /* the name of the table that holds further locals, once there is one */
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

static void write_parameter(Definer *definer, Type type, bool is_array, const char *name) {
    Draft *draft = definer->draft;
    Unit *unit = definer->function->unit;
    const char *separator = definer->locals++ ? ", " : "";
    buffer_put(&draft->parameters, separator);
    FILL(unit, &draft->parameters, is_array ? definer->syntax->array : definer->syntax->parameter,
         unit_type(unit, type).text, name);
    buffer_format(&draft->arguments, "%s%s", separator, name);
}

static void write_parameters(Definer *definer) {
    const Function *function = definer->function;
    uint32_t count = function->symbols->entries.count;
    bool *used = NEW(bool, count, function->unit->status);
    if (!used) return;
    for (NodeId id = 1; id < function->graph.nodes.count; id++) {
        const Node *node = node_at(definer, id);
        if ((node->kind == NODE_VARIABLE || node->kind == NODE_ELEMENT) && function->notes[id].uses)
            used[node->index] = true;
    }
    for (uint32_t i = 0; i < count + 2; i++) {
        if (i < count && (used[i] || !definer->draft->only_used))
            write_parameter(definer, function->variables[i].type, function->variables[i].indexed,
                            name_of(definer, function->variable_names[i] + 1));
        for (unsigned axis = 0; axis <= LIMIT_AXES; axis++)
            if (function->facts[i][axis])
                write_parameter(definer, type_of(SCALAR, I32), false, name_of(definer, function->facts[i][axis]));
    }
    free(used);
}

static void write_line(const Definer *definer, const char *pattern, const char *const *texts) {
    Buffer *out = &definer->draft->statements;
    buffer_format(out, "%*s", 4 * definer->depth, "");
    unit_fill(definer->function->unit, out, pattern, texts);
    buffer_put(out, "\n");
}
#define LINE(definer, pattern, ...) write_line(definer, pattern, (const char *const[]){__VA_ARGS__})

static uint32_t claim(const Definer *definer, const char *name) {
    return unit_claim(definer->function->unit, &definer->function->names, name, false) + 1;
}

/* Valid until the next. */
static const char *text_of(Definer *definer, NodeId id, bool even_if_named) {
    buffer_clear(&definer->value);
    (even_if_named ? function_write_value : function_write_node)(definer->function, &definer->value, id);
    unit_bare(definer->function->unit, &definer->value, 0);
    return buffer_text(&definer->value);
}

/* Gives the name. */
static uint32_t declare(Definer *definer, const char *pattern, Type type, const char *wanted, const char *value) {
    Unit *unit = definer->function->unit;
    if (!definer->overflow || definer->locals++ < definer->syntax->most_locals) {
        uint32_t name = claim(definer, wanted);
        LINE(definer, pattern, unit_type(unit, type).text, name_of(definer, name), value);
        return name;
    }
    Buffer field = buffer_new(unit->status);
    buffer_format(&field, "%s[%u]", name_of(definer, definer->overflow), ++definer->fields);
    uint32_t name = names_claim(&definer->function->names, buffer_text(&field), unit->status) + 1;
    LINE(definer, definer->syntax->assignment, buffer_text(&field), value);
    buffer_free(&field);
    return name;
}

static void open_loop(Definer *definer, NodeId head) {
    Function *function = definer->function;
    NodeId end = function->nest.nodes[head].end;
    for (const NodeId *state = operands_of(definer, end); node_at(definer, *state)->kind == NODE_STATE; state++) {
        const Node *node = node_at(definer, *state);
        function->notes[*state].name = declare(definer, definer->syntax->variable, node->type, node->origin->name,
                                               text_of(definer, operands_of(definer, *state)[1], false));
    }
    function->notes[head].name = claim(definer, node_at(definer, head)->origin->name);
    Buffer last = buffer_new(function->unit->status);
    function_write_node(function, &last, operands_of(definer, head)[1]);
    buffer_clear(&definer->value);
    function_write_node(function, &definer->value, operands_of(definer, head)[0]);
    LINE(definer, definer->syntax->loop, local_name(definer, head), buffer_text(&definer->value), buffer_text(&last),
         unit_type(function->unit, node_at(definer, head)->type).text);
    buffer_free(&last);
    definer->depth++;
}

static void write_test(Definer *definer, NodeId condition) {
    if (node_at(definer, condition)->kind == NODE_LITERAL && node_at(definer, condition)->value.whole) return;
    buffer_clear(&definer->value);
    function_write_node(definer->function, &definer->value, condition);
    LINE(definer, definer->syntax->leave_unless, buffer_text(&definer->value));
}

/* Every next value is computed before any state changes. */
static void close_loop(Definer *definer, NodeId end) {
    const Syntax *syntax = definer->syntax;
    uint32_t count = node_at(definer, end)->count / 2, held[LIMIT_RESULTS] = {0};
    const NodeId *states = operands_of(definer, end), *nexts = states + count + 1;
    for (uint32_t i = 0; i + 1 < count; i++)
        held[i] = declare(definer, syntax->constant, node_at(definer, states[i])->type, "next",
                          text_of(definer, nexts[i], false));
    for (uint32_t i = count; i--;)
        LINE(definer, syntax->assignment, local_name(definer, states[i]),
             held[i] ? name_of(definer, held[i]) : text_of(definer, nexts[i], false));
    NodeId head = operands_of(definer, states[0])[0];
    const Node *last = node_at(definer, operands_of(definer, head)[1]);
    long long greatest = node_at(definer, head)->type.component == I64 ? INT64_MAX : INT32_MAX;
    if (syntax->loop_overflows && (last->kind != NODE_LITERAL || last->value.whole == greatest)) {
        buffer_clear(&definer->value);
        buffer_format(&definer->value, "%s == %lld", local_name(definer, head), greatest);
        LINE(definer, syntax->leave_if, buffer_text(&definer->value));
    }
    definer->depth--;
    LINE(definer, "$0", syntax->end);
}

static void write_region(Definer *definer, uint32_t region);

#define EACH_CHOICE(at, arm) for (uint32_t at = (arm)->first; at; at = definer->function->arms.nodes[at].next_choice)

static void write_arm(Definer *definer, uint32_t region, bool is_first) {
    const Function *function = definer->function;
    definer->depth++;
    write_region(definer, region);
    EACH_CHOICE (at, &function->arms.regions.items[region]) {
        Choice choice = {0};
        function_find_choice(function, function->order[at], &choice);
        const char *value = text_of(definer, is_first ? choice.yes : choice.no, false);
        LINE(definer, definer->syntax->assignment, local_name(definer, function->order[at]), value);
    }
    definer->depth--;
}

/* Choices that share their arms are written together, in the place of the last. */
static void write_branch(Definer *definer, NodeId id) {
    Function *function = definer->function;
    uint32_t position = function->nest.nodes[id].position, first_arm = function->arms.nodes[position].arms;
    const Region *yes = &function->arms.regions.items[first_arm];
    if (yes->last != position) return;
    EACH_CHOICE (at, yes) {
        Note *note = &function->notes[function->order[at]];
        const char *wanted = note->label ? node_at(definer, note->label)->origin->name : "t";
        note->name =
            declare(definer, definer->syntax->unset, node_at(definer, function->order[at])->type, wanted, "nil");
    }
    LINE(definer, definer->syntax->branch, text_of(definer, operands_of(definer, id)[0], false));
    write_arm(definer, first_arm, true);
    LINE(definer, "$0", definer->syntax->otherwise);
    write_arm(definer, first_arm + 1, false);
    LINE(definer, "$0", definer->syntax->end);
}

static void write_local(Definer *definer, NodeId id) {
    const Node *node = node_at(definer, id);
    Note *notes = definer->function->notes;
    const Note *operand = &notes[operands_of(definer, id)[0]];
    if (notes[id].branches)
        write_branch(definer, id);
    else if (operand->branches && operand->label == id)
        notes[id].name = operand->name;
    else
        notes[id].name = declare(definer, definer->syntax->constant, node->type,
                                 node->kind == NODE_NAMED ? node->origin->name : "t", text_of(definer, id, true));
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
    default: write_local(definer, id);
    }
}

static void write_region(Definer *definer, uint32_t region) {
    const Function *function = definer->function;
    const Arms *arms = &function->arms;
    uint32_t start = arms->regions.items[region].start;
    for (uint32_t at = start; at < arms->count && status_ok(function->unit->status); at = arms->nodes[at].next)
        if (function->notes[function->order[at]].local) write_statement(definer, function->order[at]);
}

static void make_room_for_locals(Definer *definer) {
    unsigned count = definer->locals, most = definer->syntax->most_locals;
    if (most && count > 3 * most)
        status_fail(definer->function->unit->status, "%u parameters are past the limit of %u for the target '%s'",
                    count, 3 * most, definer->function->unit->target->name);
    for (NodeId id = 1; id < definer->function->graph.nodes.count; id++) count += definer->function->notes[id].local;
    if (most && count > most)
        definer->overflow = declare(definer, definer->syntax->constant, type_of(SCALAR, F32), "locals", "{}");
}

Draft draft_make(Function *function, bool only_used) {
    Status *status = function->unit->status;
    Buffer empty = buffer_new(status);
    Draft draft = {only_used, empty, empty, empty, empty};
    Definer definer = {function, function->unit->target->syntax, &draft, empty, .depth = 1};
    function_choose_locals(function, true);
    write_parameters(&definer);
    make_room_for_locals(&definer);
    write_region(&definer, 0);
    function_write_results(function, &draft.results);
    if (function->graph.results.count == 1) unit_bare(function->unit, &draft.results, 0);
    buffer_free(&definer.value);
    return draft;
}

static void write_tuple_type(Function *function, Buffer *out, const char *name) {
    Unit *unit = function->unit;
    const Syntax *syntax = unit->target->syntax;
    Buffer parts = buffer_new(unit->status), text = parts;
    for (uint32_t i = 0; i < function->graph.results.count; i++) {
        Name type = unit_type(unit, graph_result_type(&function->graph, i));
        char field[16];
        snprintf(field, sizeof field, "r%u", i);
        buffer_put(&parts, syntax->record ? "    " : i ? ", " : "");
        FILL(unit, &parts, syntax->record ? syntax->field : "$0", type.text, field);
        buffer_put(&parts, syntax->record ? "\n" : "");
    }
    if (syntax->record) {
        buffer_format(out, "%s_result", name);
        FILL(unit, &text, syntax->record, buffer_text(out), buffer_text(&parts));
        unit_add_helper(unit, buffer_text(out), buffer_text(&text));
    } else {
        FILL(unit, out, syntax->tuple_type, buffer_text(&parts));
    }
    buffer_free(&parts);
    buffer_free(&text);
}

void draft_write(const Draft *draft, Function *function, Buffer *out, const char *header, const char *name) {
    Unit *unit = function->unit;
    const Syntax *syntax = unit->target->syntax;
    Buffer type = buffer_new(unit->status), result = type;
    bool several = function->graph.results.count > 1;
    unit_need(unit, unit->target->before_functions);
    if (several)
        write_tuple_type(function, &type, name);
    else
        buffer_put(&type, unit_type(unit, graph_result_type(&function->graph, 0)).text);
    FILL(unit, &result, several ? syntax->tuple : "$1", buffer_text(&type), buffer_text(&draft->results));
    const char *parameters = buffer_text(&draft->parameters);
    FILL(unit, out, header, buffer_text(&type), name,
         *parameters || !syntax->no_parameters ? parameters : syntax->no_parameters);
    buffer_format(out, "\n%s    ", buffer_text(&draft->statements));
    FILL(unit, out, syntax->result, buffer_text(&result));
    buffer_format(out, "\n%s", syntax->end);
    buffer_free(&type);
    buffer_free(&result);
}

void draft_free(Draft *draft) {
    buffer_free(&draft->parameters);
    buffer_free(&draft->arguments);
    buffer_free(&draft->statements);
    buffer_free(&draft->results);
}

void function_write_definition(Function *function, Buffer *out, const char *header, const char *name) {
    Draft draft = draft_make(function, false);
    draft_write(&draft, function, out, header, name);
    draft_free(&draft);
}
