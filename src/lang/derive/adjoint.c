#include <string.h>

#include "lang/derive/derivative.h"
#include "lang/derive/reverser.h"
#include "lang/derive/stencil.h"
#include "lang/derive/tangent.h"

static const Type REAL = {SCALAR, F32, false};

static unsigned width_of_node(const Reverser *reverser, const Expr *expr) {
    return structure_count(trace_of(reverser, expr)->type.structure);
}

/* Which nodes are active */

static bool is_active(const Reverser *reverser, const Expr *expr) { return trace_of(reverser, expr)->is_active; }

bool reverser_passes(const Reverser *reverser, const Expr *user, uint32_t operand) {
    switch (user->kind) {
    case EXPR_NAMED:
    case EXPR_UNUSED:
    case EXPR_SWIZZLE: return operand == user->count - 1;
    case EXPR_CALL: return tangent_passes(user->builtin, operand, trace_of(reverser, user)->type);
    case EXPR_HEAD: return operand >= 2 && is_active(reverser, trace_of(reverser, user)->end->operands[operand - 2]);
    case EXPR_END:
        return operand > user->count / 2 && is_active(reverser, user->operands[operand - user->count / 2 - 1]);
    default: return false;
    }
}

static uint32_t number_of(const Reverser *reverser, const Expr *variable) {
    return table_find(reverser->scope->names, variable->name, strlen(variable->name));
}

static bool becomes_active(const Reverser *reverser, const Expr *expr) {
    if (expr->kind == EXPR_TUPLE || expr->kind == EXPR_HEAD || expr->kind == EXPR_END) return false;
    if (!is_float(trace_of(reverser, expr)->type.component)) return false;
    if (expr->kind == EXPR_VARIABLE) return reverser->wanted && reverser->wanted[number_of(reverser, expr)];
    if (expr->kind == EXPR_STATE) return is_active(reverser, loop_initial(expr));
    if (expr->kind == EXPR_FINAL) return is_active(reverser, expr->operands[0]->operands[expr->part]);
    for (uint32_t i = 0; i < expr->count; i++)
        if (is_active(reverser, expr->operands[i]) && reverser_passes(reverser, expr, i)) return true;
    return is_wanted_read(reverser, expr);
}

/* Gives whether any state has become active by its next value. */
static bool activate_states(const Reverser *reverser, const Expr *end) {
    bool any = false;
    for (uint32_t i = 0; i < loop_state_count(end); i++) {
        Trace *state = trace_of(reverser, end->operands[i]);
        if (state->is_active || !is_active(reverser, loop_nexts(end)[i])) continue;
        state->is_active = true;
        any = true;
    }
    return any;
}

static void mark(const Reverser *reverser) {
    const ExprList *list = &reverser->parts.list;
    for (uint32_t i = 0; i < list->count && builder_spend(reverser->builder, 1); i++) {
        const Expr *expr = list->items[i];
        reverser->traces[i].is_active |= becomes_active(reverser, expr);
        if (expr->kind == EXPR_END && activate_states(reverser, expr)) i = loop_head(expr)->index;
    }
}

/* Sums and products */

static void add_to(Builder *builder, Expr **sum, Expr *term) {
    if (term) *sum = algebra_call(builder, builtin_named(".add"), (Term[]){{*sum, REAL}, {term, REAL}}, 2, REAL);
}

static Expr *choose(Builder *builder, Expr *condition, Expr *yes, Expr *no) {
    if (!yes && !no) return NULL;
    return build_choice(builder, condition, term_expr(builder, (Term){yes, REAL}),
                        term_expr(builder, (Term){no, REAL}));
}

/* As the derivatives of `min` and `max` are. */
static bool chooses_literals(const Expr *expr) {
    if (expr->kind != EXPR_CALL || expr->builtin->form != FORM_SELECT) return false;
    return term_is_literal((Term){expr->operands[1], REAL}) && term_is_literal((Term){expr->operands[2], REAL});
}

static Expr *scale(Builder *builder, Expr *adjoint, Expr *literal) {
    return algebra_call(builder, builtin_named(".mul"), (Term[]){{literal, REAL}, {adjoint, REAL}}, 2, REAL);
}

/* A zero wins over an infinity or a NaN, as in forward mode. */
static Expr *weigh(Builder *builder, Expr *adjoint, Expr *factor) {
    if (!adjoint || !factor) return NULL;
    if (term_is_literal((Term){factor, REAL})) return scale(builder, adjoint, factor);
    if (!chooses_literals(factor)) return build_binary(builder, "_times", adjoint, factor);
    Expr *const *parts = factor->operands;
    return choose(builder, parts[0], scale(builder, adjoint, parts[1]), scale(builder, adjoint, parts[2]));
}

Term reverser_adjoint(const Reverser *reverser, const Expr *expr) {
    const Trace *trace = trace_of(reverser, expr);
    Type type = type_of(trace->type.structure, F32);
    if (type.structure == SCALAR) return (Term){trace->adjoint[0], type};
    Term parts[MOST_COMPONENTS];
    size_t count = size_min(width_of_node(reverser, expr), MOST_COMPONENTS);
    for (size_t i = 0; i < count; i++) parts[i] = (Term){trace->adjoint[i], REAL};
    return (Term){algebra_construct(reverser->builder, parts, count, type), type};
}

void reverser_add(const Reverser *reverser, const Expr *expr, Term adjoint) {
    const Trace *trace = trace_of(reverser, expr);
    if (!trace->is_active) return;
    bool is_scalar = trace->type.structure == SCALAR;
    unsigned count = is_scalar && adjoint.type.structure == COMPLEX ? 1 : structure_count(adjoint.type.structure);
    for (unsigned i = 0; i < count; i++)
        add_to(reverser->builder, &trace->adjoint[is_scalar ? 0 : i],
               algebra_component(reverser->builder, adjoint, i).expr);
}

void reverser_set(const Reverser *reverser, const Expr *expr, Expr *adjoint) {
    const Trace *trace = trace_of(reverser, expr);
    memset((void *)trace->adjoint, 0, width_of_node(reverser, expr) * sizeof(Expr *));
    reverser_add(reverser, expr, (Term){adjoint, type_of(trace->type.structure, F32)});
}

/* Going back through one node */

/* The operand's components are some of the node's own, from `first` on. */
static void hand_on(const Reverser *reverser, Expr *const *first, const Expr *operand) {
    const Trace *trace = trace_of(reverser, operand);
    for (unsigned i = 0; trace->is_active && i < width_of_node(reverser, operand); i++)
        add_to(reverser->builder, &trace->adjoint[i], first[i]);
}

static void pull_swizzle(const Reverser *reverser, const Expr *expr) {
    const Trace *whole = trace_of(reverser, expr->operands[0]);
    unsigned picks[4];
    for (size_t i = 0, count = swizzle_parse(expr->name, whole->type.structure, picks); i < count; i++)
        add_to(reverser->builder, &whole->adjoint[picks[i]], trace_of(reverser, expr)->adjoint[i]);
}

static void pull_constructor(const Reverser *reverser, const Expr *call) {
    if (call->count == 1) {
        reverser_add(reverser, call->operands[0], reverser_adjoint(reverser, call));
        return;
    }
    Expr *const *adjoint = trace_of(reverser, call)->adjoint;
    for (uint32_t i = 0; i < call->count; i++) {
        hand_on(reverser, adjoint, call->operands[i]);
        adjoint += width_of_node(reverser, call->operands[i]);
    }
}

static void pull_choice(const Reverser *reverser, const Expr *call) {
    Expr *condition = trace_of(reverser, call->operands[0])->value;
    Expr *yes[MOST_COMPONENTS] = {0}, *no[MOST_COMPONENTS] = {0};
    for (unsigned i = 0; i < width_of_node(reverser, call); i++) {
        Expr *adjoint = trace_of(reverser, call)->adjoint[i];
        yes[i] = choose(reverser->builder, condition, adjoint, NULL);
        no[i] = choose(reverser->builder, condition, NULL, adjoint);
    }
    hand_on(reverser, yes, call->operands[1]);
    hand_on(reverser, no, call->operands[2]);
}

static Expr *build_direction(Builder *builder, Structure structure, unsigned component) {
    Value direction = {.type = {structure, F64, true}};
    direction.at[component].real = 1;
    return build_value(builder, &direction);
}

/* A call, or one link of a chain such as min(a, b, c). */
typedef struct {
    const Builtin *row;
    const Trace *own;
    Dual *operands;
    uint32_t count;
} Application;

static Dual dual_of(const Trace *trace) { return (Dual){.value = trace->value, .type = trace->type}; }

/* Forward mode gives the call's derivative by each of the operand's components in turn. */
static void pull_by_rule(const Reverser *reverser, const Application *call, uint32_t number, const Trace *operand) {
    Builder *builder = reverser->builder;
    const Trace *own = call->own;
    Term result = {own->value, own->type};
    for (unsigned i = 0; operand->is_active && i < structure_count(operand->type.structure); i++) {
        call->operands[number].tangent = build_direction(builder, operand->type.structure, i);
        Term slope = {tangent_of_call(reverser->library, builder, call->row, call->operands, call->count, result),
                      own->type};
        for (unsigned j = 0; j < structure_count(own->type.structure); j++) {
            Expr *factor = own->adjoint[j] ? algebra_component(builder, slope, j).expr : NULL;
            add_to(builder, &operand->adjoint[i], weigh(builder, own->adjoint[j], factor));
        }
    }
    call->operands[number].tangent = NULL;
}

static void pull_by_rules(const Reverser *reverser, const Expr *call) {
    Application applied = {.row = call->builtin, .own = trace_of(reverser, call), .count = call->count};
    applied.operands = NEW(Dual, call->count, reverser->builder->status);
    if (!applied.operands) return;
    for (uint32_t i = 0; i < call->count; i++) applied.operands[i] = dual_of(trace_of(reverser, call->operands[i]));
    for (uint32_t i = 0; i < call->count && builder_spend(reverser->builder, call->count); i++)
        if (reverser_passes(reverser, call, i))
            pull_by_rule(reverser, &applied, i, trace_of(reverser, call->operands[i]));
    free(applied.operands);
}

/* The fold of a chain's first operands. */
typedef struct {
    Trace trace;
    Expr *adjoint[MOST_COMPONENTS];
} Link;

static void join_links(const Reverser *reverser, const Expr *call, Link *links) {
    links[0].trace = *trace_of(reverser, call->operands[0]);
    for (uint32_t i = 1; i < call->count; i++) {
        const Trace *left = &links[i - 1].trace, *right = trace_of(reverser, call->operands[i]);
        Type type = trace_of(reverser, call)->type;
        type.structure = (left->type.structure == SCALAR ? right : left)->type.structure;
        Expr *value = build_call(reverser->builder, call->builtin, (Expr *[]){left->value, right->value}, 2);
        links[i].trace = (Trace){.type = type,
                                 .is_active = left->is_active || right->is_active,
                                 .value = value,
                                 .adjoint = links[i].adjoint};
    }
    links[call->count - 1].trace = *trace_of(reverser, call);
}

/* Link by link, since forward mode would go over the whole chain for each operand. */
static void pull_chain(const Reverser *reverser, const Expr *call) {
    Link *links = NEW(Link, call->count, reverser->builder->status);
    if (!links) return;
    join_links(reverser, call, links);
    for (uint32_t i = call->count - 1; i && status_ok(reverser->builder->status); i--) {
        const Trace *left = &links[i - 1].trace, *right = trace_of(reverser, call->operands[i]);
        Dual pair[] = {dual_of(left), dual_of(right)};
        Application applied = {.row = call->builtin, .own = &links[i].trace, .operands = pair, .count = 2};
        pull_by_rule(reverser, &applied, 0, left);
        pull_by_rule(reverser, &applied, 1, right);
    }
    free(links);
}

/* A read outside the loops waits, since it may be part of a stencil. */
static void pull_read(Reverser *reverser, Expr *read) {
    if (reverser->depth)
        deposit_read(reverser, read);
    else
        (void)LIST_PUSH(reverser->reads, read, reverser->builder->status);
}

static void pull_call(Reverser *reverser, Expr *call) {
    if (is_wanted_read(reverser, call)) pull_read(reverser, call);
    switch (call->builtin->form) {
    case FORM_CAST: hand_on(reverser, trace_of(reverser, call)->adjoint, call->operands[0]); break;
    case FORM_CONSTRUCT: pull_constructor(reverser, call); break;
    case FORM_CHAIN: pull_chain(reverser, call); break;
    case FORM_SELECT: pull_choice(reverser, call); break;
    default: pull_by_rules(reverser, call);
    }
}

static void pull_node(Reverser *reverser, Expr *expr) {
    Expr *const *adjoint = trace_of(reverser, expr)->adjoint;
    switch (expr->kind) {
    case EXPR_NAMED:
    case EXPR_UNUSED: hand_on(reverser, adjoint, expr->operands[expr->count - 1]); break;
    case EXPR_FINAL: hand_on(reverser, adjoint, expr->operands[0]->operands[expr->part]); break;
    case EXPR_SWIZZLE: pull_swizzle(reverser, expr); break;
    case EXPR_CALL: pull_call(reverser, expr); break;
    default: break;
    }
}

bool reverser_has_adjoint(const Reverser *reverser, const Expr *expr) {
    for (unsigned i = 0; is_active(reverser, expr) && i < width_of_node(reverser, expr); i++)
        if (trace_of(reverser, expr)->adjoint[i]) return true;
    return false;
}

void reverser_pull(Reverser *reverser, uint32_t first, uint32_t end) {
    for (uint32_t i = end; i-- > first && status_ok(reverser->builder->status);) {
        Expr *expr = reverser->parts.list.items[i];
        reverser->builder->place = expr->place;
        if (expr->kind == EXPR_END) {
            reverse_loop(reverser, expr);
            i = loop_head(expr)->index;
        } else if (reverser_has_adjoint(reverser, expr)) {
            pull_node(reverser, expr);
        }
    }
}

/* The whole pass */

static bool make_traces(Reverser *reverser) {
    const Parts *parts = &reverser->parts;
    size_t components = 0;
    for (uint32_t i = 0; i < parts->list.count; i++) components += structure_count(parts->types[i].structure);
    reverser->traces = NEW(Trace, parts->list.count, reverser->builder->status);
    Expr **next = reverser->adjoints = NEW(Expr *, components, reverser->builder->status);
    if (!reverser->traces || !next) return false;
    for (uint32_t i = 0, depth = 0; i < parts->list.count; i++) {
        Expr *expr = parts->list.items[i];
        reverser->traces[i] = (Trace){.type = parts->types[i], .value = expr, .adjoint = next};
        next += structure_count(parts->types[i].structure);
        if (expr->kind == EXPR_HEAD && ++depth > reverser->deepest) reverser->deepest = depth;
        if (expr->kind != EXPR_END) continue;
        trace_of(reverser, loop_head(expr))->end = expr;
        depth--;
    }
    return true;
}

/* The caller closes the reverser, whatever happens. */
static bool run(Reverser *reverser, const Primal *primal) {
    Builder *builder = reverser->builder = primal->builder;
    reverser->library = primal->library;
    reverser->scope = primal->scope;
    if (reverser->indexed) reverser->token = first_token(reverser);
    Expr *root = derivative_settle(primal->library, builder, primal->root, primal->scope);
    if (!root || !check_parts(primal->library, root, primal->scope, &reverser->parts, builder->status)) return false;
    if (!make_traces(reverser)) return false;
    mark(reverser);
    for (size_t i = 0; i < expr_result_count(root); i++) {
        const Expr *result = expr_result(root, i);
        reverser_add(reverser, result, (Term){primal->seeds[i], trace_of(reverser, result)->type});
    }
    reverser_pull(reverser, 0, reverser->parts.list.count);
    return status_ok(builder->status);
}

static void reverser_close(Reverser *reverser) {
    reverser->builder->place = (Place){0};
    parts_free(&reverser->parts);
    free(reverser->traces);
    free((void *)reverser->adjoints);
    free((void *)reverser->reads.items);
}

/* A variable may have several nodes. The first takes the others' adjoints. */
static void gather_variables(const Reverser *reverser, Expr **adjoints) {
    const ExprList *list = &reverser->parts.list;
    for (uint32_t i = 0; i < list->count; i++) {
        Expr *expr = list->items[i];
        if (expr->kind != EXPR_VARIABLE || !is_active(reverser, expr)) continue;
        Expr **first = &adjoints[number_of(reverser, expr)];
        if (*first)
            hand_on(reverser, trace_of(reverser, expr)->adjoint, *first);
        else
            *first = expr;
    }
    for (uint32_t i = 0; i < reverser->scope->names->entries.count; i++)
        if (adjoints[i]) adjoints[i] = reverser_adjoint(reverser, adjoints[i]).expr;
}

bool adjoint_of_values(const Primal *primal, const bool *wanted, Expr **adjoints) {
    Reverser reverser = {.wanted = wanted};
    memset((void *)adjoints, 0, primal->scope->names->entries.count * sizeof(Expr *));
    if (run(&reverser, primal)) gather_variables(&reverser, adjoints);
    reverser_close(&reverser);
    return status_ok(primal->builder->status);
}

/* Gives NULL if the reads make no stencil that is worth it. */
static Expr *try_stencil(const Reverser *reverser) {
    const Indexed *indexed = reverser->indexed;
    const Variable *variable = &reverser->scope->variables[indexed->variable];
    Tap *taps = NEW(Tap, reverser->reads.count, reverser->builder->status);
    if (!taps) return NULL;
    for (uint32_t i = 0; i < reverser->reads.count; i++)
        taps[i] = (Tap){.read = reverser->reads.items[i],
                        .adjoint = reverser_adjoint(reverser, reverser->reads.items[i]).expr};
    Stencil stencil = {.taps = taps, .count = reverser->reads.count, .type = variable->type, .edge = variable->edge};
    Expr *adjoint = stencil_transpose(reverser->builder, &stencil, indexed->neighbours);
    free(taps);
    /* It has listed expressions that share these nodes. */
    for (uint32_t i = 0; i < reverser->parts.list.count; i++) reverser->parts.list.items[i]->index = i;
    return adjoint;
}

static Expr *finish_reads(Reverser *reverser, bool *is_stencil) {
    Expr *stencil = reverser->indexed->neighbours && !reverser->has_deposits ? try_stencil(reverser) : NULL;
    *is_stencil = stencil;
    if (stencil) return stencil;
    for (uint32_t i = 0; i < reverser->reads.count; i++) deposit_read(reverser, reverser->reads.items[i]);
    return reverser->has_deposits ? reverser->token : NULL;
}

Expr *adjoint_of_reads(const Primal *primal, const Indexed *indexed, bool *is_stencil) {
    Reverser reverser = {.indexed = indexed};
    Expr *adjoint = run(&reverser, primal) ? finish_reads(&reverser, is_stencil) : NULL;
    reverser_close(&reverser);
    return adjoint;
}
