#include <string.h>

#include "base/limits.h"
#include "base/names.h"
#include "lang/check/checker.h"
#include "lang/check/slips.h"
#include "lang/derive/derivative.h"
#include "lang/derive/origin.h"
#include "lang/rewrite.h"

/* A part that several results share is checked once for each of the sets of default types that they have. */
enum { DEFAULT_SETS = 4 };

typedef struct {
    uint8_t depends;       /* WIDE_ flags */
    uint8_t needed_in;     /* a bit for each set of defaults */
    bool unbound;          /* it depends on a variable that is not bound */
    NodeId node;           /* or 0 if it has a fault, or depends on one */
    uint32_t end;          /* of a loop's head: where the loop ends */
    uint32_t nodes_before; /* and how large the graph was before it */
    Given given;           /* of a state */
} Note;

/* A fault inside a loop may be due to a state whose type is not yet known, as `z` in
 * `with z = 0 while abs2(z) < 4`. So many are passed over; if any remains, the loop is checked once more to report it.
 */
enum { MOST_PASSED_FAULTS = 256 };

typedef struct {
    ExprList list;
    Note *notes;
    LIST(NodeId) operands;
    unsigned loops, faults;
    bool strict;
    size_t steps;
} Walk;

NodeId checker_add(Checker *checker, Node node, const NodeId *operands, size_t count) {
    node.origin = checker->origin;
    node.type.untyped |= node.type.component == BOOL;
    return graph_add(checker->graph, node, operands, count, checker->status);
}

NodeId checker_primitive(Checker *checker, Op op, Type type, const NodeId *operands, size_t count) {
    return checker_add(checker, (Node){.kind = NODE_PRIMITIVE, .op = op, .type = type}, operands, count);
}

NodeId checker_literal(Checker *checker, Component component, Scalar value) {
    return checker_add(checker, (Node){.kind = NODE_LITERAL, .type = {SCALAR, component, true}, .value = value}, NULL,
                       0);
}

NodeId checker_component(Checker *checker, NodeId whole, unsigned index) {
    Type type = checker_type(checker, whole);
    if (type.structure == SCALAR) return whole;
    type.structure = SCALAR;
    return checker_add(checker, (Node){.kind = NODE_COMPONENT, .type = type, .index = index}, &whole, 1);
}

static const Variable *variable_of(const Scope *scope, const Expr *variable) {
    uint32_t number = table_find(scope->names, variable->name, strlen(variable->name));
    return number == NOT_FOUND || scope->variables[number].kind == VARIABLE_NONE ? NULL : &scope->variables[number];
}

static bool fail_unbound(const Expr *variable, const char *fault, const Table *offered, Status *status) {
    const char *name = variable->name;
    const Builtin *builtin = builtin_named(name);
    Suggestion suggestion = {.misspelt = name};
    for (uint32_t i = 0; offered && i < offered->entries.count; i++)
        suggestion_offer(&suggestion, table_key(offered, i));
    if (builtin && !*builtin->parameters)
        place_fail(variable->place, status, "the variable '%s' %s (for the constant, write '%s()')", name, fault, name);
    if (suggestion.best)
        place_fail(variable->place, status, "the variable '%s' %s (did you mean '%s'?)", name, fault, suggestion.best);
    return place_fail(variable->place, status, "the variable '%.40s' %s", name, fault);
}

bool check_parameters_cover(Expr *root, const Table *parameters, Status *status) {
    ExprList list = {0};
    Expr *written = expr_as_written(root, status);
    if (written) expr_list(written, &list, status);
    for (uint32_t i = 0; i < list.count && status_ok(status); i++) {
        const Expr *expr = list.items[i];
        if (expr->kind == EXPR_VARIABLE && table_find(parameters, expr->name, strlen(expr->name)) == NOT_FOUND)
            fail_unbound(expr, "is not among the parameters", parameters, status);
    }
    free(list.items);
    expr_release(written);
    return status_ok(status);
}

static NodeId check_variable(Checker *checker, const Scope *scope, const Expr *name) {
    const Variable *variable = variable_of(scope, name);
    if (!variable) {
        fail_unbound(name, scope->unbound, scope->offered, checker->status);
        return 0;
    }
    Node node = {.kind = NODE_VARIABLE, .type = variable->type, .varies = variable_is_array(variable)};
    node.index = (uint32_t)(variable - scope->variables);
    return checker_add(checker, node, NULL, 0);
}

/* Until it is settled, a derivative stands in as a float of the right structure. */
static NodeId check_derived(Checker *checker, const Expr *expr, const NodeId *operands) {
    Type *types = NEW(Type, expr->count, checker->status);
    if (!types) return 0;
    for (uint32_t i = 0; i < expr->count; i++)
        types[i] = operands[i] ? checker_type(checker, operands[i]) : TYPE_UNKNOWN;
    Structure structure = origin_structure(checker->library, expr, types, checker->status);
    free(types);
    checker->deferred = true;
    return checker_add(checker, (Node){.kind = NODE_CONSTRUCT, .type = type_of(structure, checker->default_float)},
                       NULL, 0);
}

static NodeId check_node(Checker *checker, const Note *notes, const Expr *expr, NodeId *operands) {
    switch ((ExprKind)expr->kind) {
    case EXPR_LITERAL: {
        NodeId id = checker_literal(checker, expr->component, expr->value);
        checker->graph->nodes.items[id].bits = expr->hex;
        return id;
    }
    case EXPR_VARIABLE: return check_variable(checker, checker->scope, expr);
    case EXPR_NAMED: {
        Node value = checker_node(checker, operands[0]);
        return checker_add(checker, (Node){.kind = NODE_NAMED, .type = value.type, .bits = value.bits}, operands, 1);
    }
    case EXPR_UNUSED: return operands[1];
    case EXPR_DERIVED: return check_derived(checker, expr, operands);
    case EXPR_SWIZZLE: return form_swizzle(checker, operands[0], expr->name);
    case EXPR_CALL:
        slips_check(checker, expr, operands);
        return form_check(checker, expr->builtin, operands, expr->count);
    case EXPR_TUPLE: break;
    case EXPR_HEAD:
        if (!notes[expr->index].end)
            status_fail(checker->status, "a loop's counter or state is used outside that loop");
        return loop_check_head(checker, operands[0], operands[1]);
    case EXPR_STATE:
        return loop_check_state(checker, operands[0], notes[expr->operands[0]->operands[2 + expr->part]->index].node,
                                notes[expr->index].given);
    case EXPR_WHILE: return loop_check_while(checker, operands[0], operands[1]);
    case EXPR_END: return loop_check_end(checker, operands, expr->count);
    case EXPR_FINAL: {
        Type type = checker_type(checker, notes[expr->operands[0]->operands[expr->part]->index].node);
        return checker_add(checker, (Node){.kind = NODE_FINAL, .type = type, .index = expr->part}, operands, 1);
    }
    }
    return 0;
}

unsigned check_cast_width(const Expr *expr) {
    if (expr->kind == EXPR_DERIVED) return expr->origin->widths;
    if (expr->kind != EXPR_CALL || expr->builtin->form != FORM_CAST) return 0;
    return width_of(builtin_cast_component(expr->builtin));
}

static unsigned own_width(const Scope *scope, const Expr *expr) {
    const Variable *variable = expr->kind == EXPR_VARIABLE ? variable_of(scope, expr) : NULL;
    return variable && !variable->type.untyped ? width_of(variable->type.component) : check_cast_width(expr);
}

/* A derivative's own variables may be unbound, and what it is written as is checked once it has been settled. */
static bool needs_operand(const Note *notes, const Expr *expr, uint32_t i) {
    return expr->kind != EXPR_DERIVED || (i < expr->count - 1 && !notes[expr->operands[i]->index].unbound);
}

bool scope_is_untyped(const Scope *scope) {
    for (uint32_t i = 0; i < scope->names->entries.count; i++)
        if (!scope->variables[i].type.untyped) return false;
    return true;
}

static unsigned width_of_output(const Scope *scope, size_t position) {
    if (scope->folded_widths) return scope->folded_widths[position];
    return scope->outputs && position < scope->output_count ? width_of(scope->outputs[position].component) : 0;
}

static unsigned defaults_of_result(const Checker *checker, size_t position) {
    return checker->widths[position] | width_of_output(checker->scope, position);
}

static bool goes_into_i64(const Checker *checker, size_t results, unsigned set) {
    for (size_t i = 0; i < results; i++)
        if (defaults_of_result(checker, i) == set && width_of_output(checker->scope, i) & WIDE_INTEGER) return true;
    return false;
}

static void note_defaults(Checker *checker, Expr *root, const ExprList *list, Note *notes) {
    const Scope *scope = checker->scope;
    unsigned everywhere = scope->evaluating && scope_is_untyped(scope) ? WIDE_FLOAT | WIDE_INTEGER : 0;
    for (uint32_t i = 0; i < list->count; i++) {
        const Expr *expr = list->items[i];
        if (expr->kind == EXPR_END) notes[loop_head(expr)->index].end = i;
        notes[i].depends = everywhere | own_width(scope, expr);
        notes[i].unbound = expr->kind == EXPR_VARIABLE && !variable_of(scope, expr);
        for (uint32_t j = 0; j < expr->count; j++) {
            const Note *operand = &notes[expr->operands[j]->index];
            if (expr->kind != EXPR_UNUSED || j) notes[i].depends |= operand->depends;
            if (expr->kind != EXPR_DERIVED) notes[i].unbound |= operand->unbound;
        }
        if (expr->kind == EXPR_CALL && expr->builtin->form == FORM_DEFAULTS)
            notes[i].depends = (uint8_t)expr->operands[1]->value.whole;
    }
    for (size_t i = 0; i < expr_result_count(root); i++) {
        Note *note = &notes[expr_result(root, i)->index];
        checker->widths[i] |= note->depends;
        note->needed_in |= 1 << defaults_of_result(checker, i);
    }
    for (uint32_t i = list->count; i--;) {
        const Expr *expr = list->items[i];
        for (uint32_t j = 0; j < expr->count; j++)
            if (needs_operand(notes, expr, j)) notes[expr->operands[j]->index].needed_in |= notes[i].needed_in;
    }
}

static void check_listed(Checker *checker, Walk *walk, const Expr *expr) {
    Status *status = checker->status;
    Note *note = &walk->notes[expr->index];
    note->node = 0;
    if ((walk->steps += 1 + expr->count) > LIMIT_STEPS) expr_fail_steps((Place){0}, status);
    if (!status_ok(status) || !LIST_RESERVE(walk->operands, expr->count + 2, status)) return;
    for (uint32_t j = 0; j < expr->count; j++) {
        walk->operands.items[j] = 0;
        if (!needs_operand(walk->notes, expr, j)) continue;
        NodeId operand = walk->notes[expr->operands[j]->index].node;
        if (!operand) return;
        bool own_head = !j && (expr->kind == EXPR_STATE || expr->kind == EXPR_WHILE);
        bool counter = expr->operands[j]->kind == EXPR_HEAD && !own_head;
        walk->operands.items[j] = counter ? coerce_count(checker, operand) : operand;
    }
    bool passes = walk->loops && !walk->strict && walk->faults < MOST_PASSED_FAULTS, unread = status->unread;
    status->unread |= passes;
    note->node = check_node(checker, walk->notes, expr, walk->operands.items);
    if (status->code == STATUS_ERROR && passes) {
        walk->faults++;
        note->node = 0;
        status_clear(status);
    }
    status->unread = unread;
}

static bool needs_another_pass(Checker *checker, Walk *walk, const Expr *end) {
    Note *notes = walk->notes;
    bool widened = false;
    for (uint32_t i = 0; i < loop_state_count(end); i++) {
        Note *state = &notes[end->operands[i]->index];
        NodeId initial = notes[loop_head(end)->operands[2 + i]->index].node,
               next = notes[loop_nexts(end)[i]->index].node;
        if (state->node && next)
            widened |= loop_widens(checker, state->node, checker_type(checker, initial), next, &state->given);
    }
    notes[end->index].node = 0;
    if (widened) return true;
    check_listed(checker, walk, end);
    return walk->loops == 1 && !notes[end->index].node && (walk->strict = true);
}

static void check_with_defaults(Checker *checker, Walk *walk, unsigned set) {
    Graph *graph = checker->graph;
    checker->default_float = set & WIDE_FLOAT ? F64 : F32;
    checker->default_integer = set & WIDE_INTEGER ? I64 : I32;
    for (uint32_t i = 0; i < walk->list.count; i++) walk->notes[i].given.given = false;
    for (uint32_t i = 0; i < walk->list.count && status_ok(checker->status); i++) {
        const Expr *expr = checker->origin = walk->list.items[i];
        Note *note = &walk->notes[i];
        if (!(note->needed_in >> set & 1)) continue;
        if (note->end) {
            walk->loops++;
            note->nodes_before = graph->nodes.count;
        }
        if (expr->kind != EXPR_END) {
            check_listed(checker, walk, expr);
            continue;
        }
        if (needs_another_pass(checker, walk, expr)) {
            i = loop_head(expr)->index;
            graph_truncate(graph, walk->notes[i--].nodes_before);
        }
        if (!--walk->loops && note->node) walk->faults = 0;
    }
}

/* Whether a result goes into an array of `to` without a cast. */
static bool may_store(Node result, Component to) {
    Component from = result.type.component;
    return component_widens(from, to) || (!is_float(from) && to != BOOL && result.type.untyped && !result.varies);
}

static NodeId settle_result(Checker *checker, const Scope *scope, NodeId id, size_t position) {
    Node result = checker_node(checker, id);
    Type type = result.type;
    if (scope->outputs) {
        Type to = scope->outputs[position];
        if (type.structure == to.structure && may_store(result, to.component)) return coerce_to(checker, id, to);
        status_fail(checker->status, "a result of type %s cannot go into an array of %s", type_name(type).text,
                    type_name(to).text);
        if (type.structure == to.structure)
            status_append(checker->status, " (cast it with '%s(...)')", component_name(to.component));
        return 0;
    }
    if (!type.untyped || type.component == BOOL || (scope->evaluating && scope_is_untyped(scope))) return id;
    return coerce_to(checker, id,
                     type_of(SCALAR, is_float(type.component) ? checker->default_float : checker->default_integer));
}

static void hand_over_parts(Checker *checker, Walk *walk) {
    Type *types = status_ok(checker->status) ? NEW(Type, walk->list.count, checker->status) : NULL;
    for (uint32_t i = 0; types && i < walk->list.count; i++) {
        bool skipped = !walk->notes[i].needed_in && walk->list.items[i]->kind != EXPR_TUPLE;
        types[i] = skipped ? TYPE_UNKNOWN : checker_type(checker, walk->notes[i].node);
    }
    *checker->parts = (Parts){walk->list, types, walk->steps + checker->graph->nodes.count};
    walk->list = (ExprList){0};
}

static NodeId settle_guide(Checker *checker, Guide guide, NodeId id) {
    if (guide == GUIDE_INDEX) return coerce_cast(checker, coerce_whole(checker, id, "the index"), I64);
    Type type = checker_type(checker, id);
    if (type.structure != SCALAR)
        place_fail(checker_place(checker), checker->status, "the condition must be a scalar, not %s",
                   type_name(type).text);
    return coerce_cast(checker, id, BOOL);
}

void checker_walk(Checker *checker, Expr *root, const Scope *scope) {
    Graph *graph = checker->graph;
    size_t count = expr_result_count(root);
    Walk walk = {0};
    checker->scope = scope;
    if (expr_list_nested(root, &walk.list, checker->status) &&
        (walk.notes = NEW(Note, walk.list.count, checker->status)) &&
        LIST_RESERVE(graph->results, count, checker->status)) {
        note_defaults(checker, root, &walk.list, walk.notes);
        /* Checking a built-in's body lists that body alone, so the indices here stay valid. */
        for (unsigned set = 0; set < DEFAULT_SETS; set++) {
            checker->goes_into_i64 = goes_into_i64(checker, count, set);
            check_with_defaults(checker, &walk, set);
            for (size_t i = 0; i < count; i++) {
                const Note *note = &walk.notes[(checker->origin = expr_result(root, i))->index];
                if (defaults_of_result(checker, i) != set) continue;
                graph->results.items[i] = scope->guide && i == count - 1
                                              ? settle_guide(checker, scope->guide, note->node)
                                              : settle_result(checker, scope, note->node, i);
            }
        }
        graph->results.count = (uint32_t)count;
        if (checker->parts) hand_over_parts(checker, &walk);
    }
    free(walk.notes);
    free(walk.list.items);
    free(walk.operands.items);
    free(checker->ranks);
    checker->ranks = NULL;
}

bool check_expr(Library *library, Expr *root, const Scope *scope, Graph *graph, Status *status) {
    size_t count = expr_result_count(root) - (scope->guide != GUIDE_NONE);
    if (!graph_open(graph, status)) return false;
    if (scope->outputs && scope->output_count != count)
        return status_fail(status, "the expression has %zu result%s, but there %s %zu output array%s", count,
                           count == 1 ? "" : "s", scope->output_count == 1 ? "is" : "are", scope->output_count,
                           scope->output_count == 1 ? "" : "s");
    Checker checker = {.library = library, .graph = graph, .status = status};
    checker_walk(&checker, root, scope);
    if (!checker.deferred || !status_ok(status)) return status_ok(status);
    Builder builder = {.status = status};
    graph_truncate(graph, 1);
    graph->results.count = 0;
    graph->settled = builder_close(&builder, derivative_settle(library, &builder, root, scope));
    if (graph->settled) checker_walk(&checker, graph->settled, scope);
    return status_ok(status);
}

bool check_defaults(Expr *root, const Scope *scope, uint8_t *widths, Status *status) {
    Checker checker = {.scope = scope};
    ExprList list = {0};
    Note *notes = expr_list_nested(root, &list, status) ? NEW(Note, list.count, status) : NULL;
    if (notes) note_defaults(&checker, root, &list, notes);
    for (size_t i = 0; i < expr_result_count(root); i++) widths[i] = (uint8_t)defaults_of_result(&checker, i);
    free(notes);
    free(list.items);
    return status_ok(status);
}

bool check_parts(Library *library, Expr *root, const Scope *scope, Parts *parts, Status *status) {
    Graph graph;
    if (graph_open(&graph, status))
        checker_walk(&(Checker){.library = library, .graph = &graph, .status = status, .parts = parts}, root, scope);
    graph_free(&graph);
    return status_ok(status);
}

void parts_free(Parts *parts) {
    free(parts->list.items);
    free(parts->types);
    *parts = (Parts){0};
}
