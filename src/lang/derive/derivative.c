#include "lang/derive/derivative.h"

#include <stdio.h>
#include <string.h>

#include "base/limits.h"
#include "lang/derive/origin.h"
#include "lang/derive/tangent.h"
#include "lang/rewrite.h"

typedef struct {
    Dual dual;
    bool active;     /* its derivative may be other than zero */
    bool copied;     /* it depends on a loop that gains states, or on the call of `diff` */
    const Expr *end; /* of a loop's head */
} Note;

/* One derivative, in one direction. */
typedef struct {
    Library *library;
    Builder *builder;
    const Parts *parts;
    const char *name; /* of the variable that it is by; */
    const Expr *call; /* or else the call of `diff` that it replaces */
    Expr *seed;       /* the derivative of what it is by */
    Note *notes;
    LIST(Dual) duals;
    ExprList values;
} Pass;

static Note *note_of(const Pass *pass, const Expr *expr) { return &pass->notes[expr->index]; }

static bool is_seed(const Pass *pass, const Expr *expr) {
    if (pass->call) return expr == pass->call->operands[1];
    return expr->kind == EXPR_VARIABLE && !strcmp(expr->name, pass->name);
}

/* The states of a loop around the call of `diff` are held still, and an integer has no derivative. */
static bool state_can_move(const Pass *pass, const Expr *state) {
    Type initial = note_of(pass, loop_initial(state))->dual.type;
    return (initial.untyped || is_float(note_of(pass, state)->dual.type.component)) &&
           (!pass->call || note_of(pass, state->operands[0])->end->index < pass->call->index);
}

static bool is_active(const Pass *pass, const Expr *expr) {
    if (pass->call && expr->index >= pass->call->index) return false;
    if (is_seed(pass, expr)) return true;
    switch (expr->kind) {
    case EXPR_NAMED:
    case EXPR_UNUSED:
    case EXPR_SWIZZLE: return note_of(pass, expr->operands[expr->count - 1])->active;
    case EXPR_STATE: return note_of(pass, loop_initial(expr))->active && state_can_move(pass, expr);
    case EXPR_FINAL: return note_of(pass, expr->operands[0]->operands[expr->part])->active;
    case EXPR_CALL:
        for (uint32_t i = 0; i < expr->count; i++)
            if (note_of(pass, expr->operands[i])->active &&
                tangent_passes(expr->builtin, i, note_of(pass, expr)->dual.type))
                return true;
        return false;
    default: return false;
    }
}

/* Takes what a loop's end has learnt back to its start. Gives whether that was news. */
static bool mark_loop(const Pass *pass, const Expr *end) {
    Note *head = note_of(pass, loop_head(end));
    bool news = note_of(pass, end)->copied && !head->copied;
    for (uint32_t i = 0; i < loop_state_count(end); i++) {
        Note *state = note_of(pass, end->operands[i]);
        if (!state->active && note_of(pass, loop_nexts(end)[i])->active && state_can_move(pass, end->operands[i]))
            state->active = news = true;
    }
    head->copied |= news;
    return news;
}

static void mark(const Pass *pass) {
    const ExprList *list = &pass->parts->list;
    for (uint32_t i = 0; i < list->count; i++) {
        pass->notes[i].dual = (Dual){list->items[i], NULL, pass->parts->types[i]};
        if (list->items[i]->kind == EXPR_END) note_of(pass, loop_head(list->items[i]))->end = list->items[i];
    }
    for (uint32_t i = 0; i < list->count; i++) {
        const Expr *expr = list->items[i];
        Note *note = &pass->notes[i];
        note->active |= is_active(pass, expr);
        note->copied |= (pass->call && i == pass->call->index) || (note->active && expr->kind == EXPR_STATE);
        for (uint32_t j = 0; j < expr->count; j++) note->copied |= note_of(pass, expr->operands[j])->copied;
        if (expr->kind == EXPR_END && mark_loop(pass, expr)) i = loop_head(expr)->index;
    }
}

typedef struct {
    char text[48];
} TangentName;

static TangentName tangent_name(const Expr *named) {
    TangentName name;
    snprintf(name.text, sizeof name.text, "d%s", named->name);
    return name;
}

/* The derivative of a state's initial or next value, in the state's structure. */
static Expr *tangent_for_state(const Pass *pass, const Expr *state, const Expr *value) {
    Type type = note_of(pass, state)->dual.type;
    Expr *tangent = algebra_widen(pass->builder, dual_tangent(note_of(pass, value)->dual), type.structure);
    if (value == loop_initial(state) && type.component == F64 && !type.untyped)
        return build_call(pass->builder, builtin_named("f64"),
                          (Expr *[]){term_expr(pass->builder, (Term){tangent, type})}, 1);
    return term_expr(pass->builder, (Term){tangent, type});
}

/* The new states come after the loop's own. */
static void open_loop(const Pass *pass, const Expr *head) {
    const Expr *end = note_of(pass, head)->end;
    Expr *operands[2 + 2 * LIMIT_RESULTS];
    size_t count = 0, part = loop_state_count(end);
    for (; count < head->count; count++) operands[count] = note_of(pass, head->operands[count])->dual.value;
    for (uint32_t i = 0; i < loop_state_count(end); i++)
        if (note_of(pass, end->operands[i])->active)
            operands[count++] = tangent_for_state(pass, end->operands[i], loop_initial(end->operands[i]));
    Expr *copy = build_loop_head(pass->builder, head->name, strlen(head->name), operands, count);
    if (copy) copy->steep |= end->steep; /* for the states, which may become whatever the body does */
    note_of(pass, head)->dual.value = copy;
    for (uint32_t i = 0; i < loop_state_count(end); i++) {
        Note *state = note_of(pass, end->operands[i]);
        TangentName name = tangent_name(end->operands[i]);
        state->dual.value = build_copy(pass->builder, end->operands[i], &copy);
        if (state->active)
            state->dual.tangent = build_loop_state(pass->builder, name.text, strlen(name.text), copy, part++);
    }
}

/* Gives the final states. */
static Expr *close_loop(const Pass *pass, const Expr *end) {
    Expr *states[LIMIT_RESULTS], *nexts[LIMIT_RESULTS];
    size_t count = loop_state_count(end);
    for (uint32_t i = 0; i < loop_state_count(end); i++) {
        const Note *state = note_of(pass, end->operands[i]);
        states[i] = state->dual.value;
        nexts[i] = note_of(pass, loop_nexts(end)[i])->dual.value;
        if (!state->active) continue;
        states[count] = state->dual.tangent;
        nexts[count++] = tangent_for_state(pass, end->operands[i], loop_nexts(end)[i]);
    }
    return build_loop_end(pass->builder, states, note_of(pass, loop_condition(end))->dual.value,
                          build_tuple(pass->builder, nexts, count));
}

static void derive_loop_part(const Pass *pass, const Expr *expr, Dual *own) {
    if (expr->kind == EXPR_HEAD) open_loop(pass, expr);
    if (expr->kind == EXPR_END) own->value = close_loop(pass, expr);
    if (expr->kind != EXPR_FINAL) return;
    Expr *finals = note_of(pass, expr->operands[0])->dual.value;
    const Expr *tangent = note_of(pass, expr->operands[0]->operands[expr->part])->dual.tangent;
    own->value = expr_result(finals, expr->part);
    own->tangent = tangent ? expr_result(finals, tangent->part) : NULL;
}

static Expr *tangent_of_node(const Pass *pass, const Expr *expr, const Dual *operands, Dual own) {
    if (is_seed(pass, expr)) return pass->seed;
    if (expr->kind == EXPR_CALL)
        return tangent_of_call(pass->library, pass->builder, expr->builtin, operands, expr->count, dual_value(own));
    Term last = dual_tangent(operands[expr->count - 1]);
    if (expr->kind == EXPR_SWIZZLE) return algebra_swizzle(pass->builder, expr->name, last);
    if (expr->kind != EXPR_NAMED || term_is_literal(last) || !last.expr->count) return last.expr;
    TangentName name = tangent_name(expr);
    return build_named(pass->builder, name.text, strlen(name.text), last.expr);
}

static bool indexes_active(const Pass *pass, const Expr *expr) {
    if (expr->kind != EXPR_CALL || !builtin_takes_array(expr->builtin) || expr->builtin->form == FORM_LENGTH)
        return false;
    return note_of(pass, expr->operands[0])->active && (!pass->call || expr->index < pass->call->index);
}

static void derive_node(Pass *pass, const Expr *expr) {
    Builder *builder = pass->builder;
    Note *note = note_of(pass, expr);
    builder->place = expr->place;
    if (expr->kind >= EXPR_HEAD) {
        if (note->copied) derive_loop_part(pass, expr, &note->dual);
        return;
    }
    if (!LIST_RESERVE(pass->duals, expr->count + 1, builder->status) ||
        !LIST_RESERVE(pass->values, expr->count + 1, builder->status))
        return;
    for (uint32_t i = 0; i < expr->count; i++)
        pass->values.items[i] = (pass->duals.items[i] = note_of(pass, expr->operands[i])->dual).value;
    if (indexes_active(pass, expr))
        place_fail(expr->place, builder->status, "there is no derivative by '%.40s', since it is an indexed array",
                   pass->call ? pass->call->operands[1]->name : pass->name);
    if (pass->call && expr == pass->call)
        note->dual.value = term_expr(builder, dual_tangent(pass->duals.items[0]));
    else if (note->copied)
        note->dual.value = build_copy(builder, expr, pass->values.items);
    if (note->active) note->dual.tangent = tangent_of_node(pass, expr, pass->duals.items, note->dual);
}

/* Gives the derivative of each of the root's results, and the root as it has been rebuilt. */
static Expr *run(Pass pass, Expr *root, Term *tangents) {
    Status *status = pass.builder->status;
    Place place = pass.builder->place;
    if (!(pass.notes = NEW(Note, pass.parts->list.count, status))) return NULL;
    mark(&pass);
    for (uint32_t i = 0; i < pass.parts->list.count && status_ok(status); i++)
        derive_node(&pass, pass.parts->list.items[i]);
    for (size_t i = 0; tangents && i < expr_result_count(root); i++)
        tangents[i] = dual_tangent(note_of(&pass, expr_result(root, i))->dual);
    root = note_of(&pass, root)->dual.value;
    pass.builder->place = place;
    free(pass.notes);
    free(pass.duals.items);
    free(pass.values.items);
    return status_ok(status) ? root : NULL;
}

/* Writes out the calls of `diff`, the innermost first, and leaves the parts of what results. */
static Expr *settle(Library *library, Builder *builder, Expr *root, const Scope *scope, Parts *parts) {
    root = origin_resolve(library, builder, root, scope);
    while (root && check_parts(library, root, scope, parts, builder->status)) {
        const Expr *call = NULL;
        for (uint32_t i = parts->list.count; i--;)
            if (parts->list.items[i]->kind == EXPR_CALL && parts->list.items[i]->builtin->form == FORM_DERIVATIVE)
                call = parts->list.items[i];
        if (!call) return root;
        if (!builder_spend(builder, parts->steps)) break;
        root = run((Pass){library, builder, parts, .call = call, .seed = algebra_number(builder, 1)}, root, NULL);
        parts_free(parts);
    }
    return NULL;
}

Expr *derivative_settle(Library *library, Builder *builder, Expr *root, const Scope *scope) {
    Parts parts = {0};
    root = settle(library, builder, root, scope, &parts);
    parts_free(&parts);
    return root;
}

/* One result's derivatives by each component. Those of a vector are the columns of a matrix. */
static Term join_directions(Builder *builder, const Term *tangents, Structure by) {
    Structure structure = tangents[0].type.structure;
    if (by == SCALAR) return tangents[0];
    if (structure != SCALAR && (structure != by || !is_vector(by))) {
        status_fail(builder->status,
                    "a gradient by a %s is of a scalar%s, not of a %s (take its components one at a time)",
                    structure_name(by), is_vector(by) ? " or of a vector of that size" : "", structure_name(structure));
        return (Term){0};
    }
    Type type = type_of(structure == SCALAR ? by : (Structure)(MAT2 + by - VEC2), F32);
    return (Term){algebra_construct(builder, tangents, structure_count(by), type), type};
}

/* Where a variable that was taken for a scalar is none, a vector's components all move together, and a complex number
 * moves along the real axis. */
static Value only_direction(Structure by, const char *name, Status *status) {
    Value direction = {.type = {by, F64, true}};
    if (by != SCALAR && by != COMPLEX && !is_vector(by))
        status_fail(status, "diff is by a scalar, but '%.40s' is %s (use grad)", name, structure_name(by));
    for (unsigned i = 0; i < (is_vector(by) ? structure_count(by) : 1); i++) direction.at[i].real = 1;
    return direction;
}

static Value direction_of_component(Structure by, unsigned component) {
    Value direction = {.type = {by, F64, true}};
    direction.at[component].real = 1;
    return direction;
}

Expr *derivative_build(Library *library, Builder *builder, Expr *root, const Scope *scope, uint32_t variable,
                       bool gradient, uint8_t *structures) {
    const char *name = table_key(scope->names, variable);
    Structure own = scope->variables[variable].type.structure, by = gradient ? own : SCALAR;
    Term(*tangents)[LIMIT_RESULTS] = memory_new(structure_count(by), sizeof *tangents, builder->status);
    Parts parts = {0};
    root = tangents ? settle(library, builder, root, scope, &parts) : NULL;
    for (unsigned i = 0; root && i < structure_count(by); i++) {
        Value direction = gradient ? direction_of_component(by, i) : only_direction(own, name, builder->status);
        if (!run((Pass){library, builder, &parts, name, .seed = build_value(builder, &direction)}, root, tangents[i]))
            root = NULL;
    }
    parts_free(&parts);

    Expr *results[LIMIT_RESULTS];
    for (size_t result = 0; root && result < expr_result_count(root); result++) {
        Term directions[MOST_COMPONENTS] = {{0}};
        for (unsigned i = 0; i < structure_count(by); i++) directions[i] = tangents[i][result];
        Term joined = join_directions(builder, directions, by);
        results[result] = term_expr(builder, joined);
        structures[result] = joined.type.structure;
    }
    free((void *)tangents);
    return root ? build_tuple(builder, results, expr_result_count(root)) : NULL;
}

Expr *derivative_suppose(Library *library, Builder *builder, Expr *root, const Scope *scope, uint32_t by) {
    Parts parts = {0};
    Expr *resolved = origin_resolve(library, builder, root, scope);
    bool sure = resolved && check_parts(library, resolved, scope, &parts, builder->status);
    for (uint32_t i = 0; sure && scope->names->entries.count > 1 && i < parts.list.count; i++)
        sure = parts.types[i].structure == SCALAR;
    parts_free(&parts);
    if (sure) return origin_derive(library, builder, root, scope, by, false);
    if (builder->status->code == STATUS_ERROR) status_clear(builder->status);
    const char *name = table_key(scope->names, by);
    return derivative_defer(builder, root, build_variable(builder, name, strlen(name)));
}

/* A variable is given a named node to stand for it, so that no later substitution can confuse it with another. */
Expr *derivative_defer(Builder *builder, Expr *root, Expr *by) {
    if (!status_ok(builder->status)) return NULL;
    if (by->kind == EXPR_VARIABLE) {
        Table names = {0};
        table_add(&names, by->name, strlen(by->name), builder->status);
        by = build_named(builder, by->name, strlen(by->name), by);
        root = build_substitution(builder, root, &names, &by);
        table_free(&names);
    } else if (by->kind != EXPR_NAMED) {
        place_fail(builder->place, builder->status, "a derivative is by a variable, or by a name that 'let' has given");
    }
    if (!status_ok(builder->status)) return NULL;
    Expr *results[LIMIT_RESULTS];
    for (size_t i = 0; i < expr_result_count(root); i++)
        results[i] = build_call(builder, builtin_named("diff"), (Expr *[]){expr_result(root, i), by}, 2);
    return build_tuple(builder, results, expr_result_count(root));
}
