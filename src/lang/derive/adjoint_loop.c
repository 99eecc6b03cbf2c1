/* The reverse of a loop, which keeps none of its states in memory.
 *
 * If its active states only accumulate, their adjoints are the same in every round. One more loop then goes through the
 * rounds in their own order, and hands those on.
 *
 * Any other must be gone through from the last round, and needs the states of each. They are computed again, from
 * checkpoints that are themselves states. The rounds are cut into a few spans, each of those into a few more, and so on
 * for several levels, each a loop inside the last. A level goes through its spans from the last, and replays the rounds
 * before each to find its first states. With L levels, n rounds cost about L (n^(1/L) - 1) / 2 replays each. */
#include <string.h>

#include "base/limits.h"
#include "base/stack.h"
#include "lang/derive/reverser.h"

enum { MOST_LEVELS = 6, USUAL_SPANS = 4 };

/* The initial values of a loop that is being written, its states, or their next or final values. */
typedef struct {
    Expr *at[LIMIT_RESULTS];
    size_t count;
} Values;

typedef struct {
    Reverser *reverser;
    Builder *builder;
    const Expr *head, *end;
    Expr *first, *last, *count; /* of the rounds that run, in the counter's type */
    Values carried;             /* the nodes whose adjoints go from round to round */
    bool carries_token;
    Expr *spans[MOST_LEVELS]; /* how many rounds each level takes at a time */
} Reversal;

static void push(Builder *builder, Values *values, Expr *value) {
    if (values->count < LIMIT_RESULTS)
        values->at[values->count++] = value;
    else
        place_fail(builder->place, builder->status, "the loop's gradient needs states past the limit of %d for a loop",
                   LIMIT_RESULTS);
}

static Expr *value_of(const Reversal *reversal, const Expr *expr) { return trace_of(reversal->reverser, expr)->value; }
static bool is_active(const Reversal *reversal, const Expr *expr) {
    return trace_of(reversal->reverser, expr)->is_active;
}
static Expr *node_at(const Reversal *reversal, uint32_t index) { return reversal->reverser->parts.list.items[index]; }

static Expr *plus(const Reversal *reversal, Expr *a, Expr *b) { return build_binary(reversal->builder, ".add", a, b); }
static Expr *minus(const Reversal *reversal, Expr *a, Expr *b) { return build_binary(reversal->builder, ".sub", a, b); }
static Expr *whole(const Reversal *reversal, int64_t number) { return build_whole(reversal->builder, number); }

static Expr *as_counter(const Reversal *reversal, Expr *value) {
    return build_unary(reversal->builder, component_name(trace_of(reversal->reverser, reversal->head)->type.component),
                       value);
}

/* Writing loops */

/* Turns initial values into states, and gives the counter. */
static Expr *open_loop(Builder *builder, Expr *first, Expr *last, Values *values) {
    Expr *operands[2 + LIMIT_RESULTS] = {first, last};
    memcpy((void *)(operands + 2), (void *)values->at, values->count * sizeof(Expr *));
    Expr *head = build_loop_head(builder, "i", 1, operands, 2 + values->count);
    for (size_t i = 0; i < values->count; i++) values->at[i] = build_loop_state(builder, "s", 1, head, i);
    return head;
}

/* Turns the states into their final values. */
static void close_loop(Builder *builder, Values *states, Expr *condition, const Values *nexts) {
    if (!status_ok(builder->status)) return;
    Expr *finals = build_loop_end(builder, states->at, condition, build_tuple(builder, nexts->at, nexts->count));
    for (size_t i = 0; finals && i < states->count; i++) states->at[i] = expr_result(finals, i);
}

static bool is_own_part(const Reversal *reversal, const Expr *expr) {
    return (expr->kind == EXPR_STATE || expr->kind == EXPR_WHILE) && expr->operands[0] == reversal->head;
}

/* Gives each node of the loop the value that it has in one round. */
static void copy_round(const Reversal *reversal, Expr *counter, Expr *const *states) {
    const Reverser *reverser = reversal->reverser;
    Builder *builder = reversal->builder;
    ExprList operands = {0};
    trace_of(reverser, reversal->head)->value = counter;
    for (uint32_t i = 0; i < loop_state_count(reversal->end); i++)
        trace_of(reverser, reversal->end->operands[i])->value = states[i];
    for (uint32_t at = reversal->head->index + 1; at < reversal->end->index; at++) {
        const Expr *expr = node_at(reversal, at);
        if (is_own_part(reversal, expr)) continue;
        if (!LIST_RESERVE(operands, expr->count, builder->status)) break;
        for (uint32_t i = 0; i < expr->count; i++) operands.items[i] = value_of(reversal, expr->operands[i]);
        reverser->traces[at].value = build_copy(builder, expr, operands.items);
    }
    builder->place = reversal->head->place;
    free((void *)operands.items);
}

static void find_initials(const Reversal *reversal, Values *values) {
    values->count = loop_state_count(reversal->end);
    for (size_t i = 0; i < values->count; i++) values->at[i] = value_of(reversal, reversal->head->operands[2 + i]);
}

static void find_nexts(const Reversal *reversal, Values *values) {
    values->count = loop_state_count(reversal->end);
    for (size_t i = 0; i < values->count; i++) values->at[i] = value_of(reversal, loop_nexts(reversal->end)[i]);
}

/* Takes states from the start of one round to that of another. Those count from 0. */
static void replay(const Reversal *reversal, Expr *from, Expr *to, Values *states) {
    Expr *round = open_loop(reversal->builder, from, minus(reversal, to, whole(reversal, 1)), states);
    Values nexts;
    copy_round(reversal, plus(reversal, reversal->first, round), states->at);
    find_nexts(reversal, &nexts);
    close_loop(reversal->builder, states, NULL, &nexts);
}

/* Which rounds run */

static bool may_leave_early(const Expr *end) {
    const Expr *condition = loop_condition(end);
    return condition->kind != EXPR_LITERAL || condition->component != BOOL || !condition->value.whole;
}

static Expr *count_by_running(const Reversal *reversal) {
    Builder *builder = reversal->builder;
    Values states, nexts;
    find_initials(reversal, &states);
    push(builder, &states, as_counter(reversal, whole(reversal, 0)));
    copy_round(reversal, open_loop(builder, reversal->first, reversal->last, &states), states.at);
    find_nexts(reversal, &nexts);
    push(builder, &nexts, plus(reversal, states.at[states.count - 1], whole(reversal, 1)));
    close_loop(builder, &states, value_of(reversal, loop_condition(reversal->end)), &nexts);
    return states.at[states.count - 1];
}

static void find_rounds(Reversal *reversal) {
    Expr *first = reversal->first = as_counter(reversal, value_of(reversal, reversal->head->operands[0]));
    Expr *last = reversal->last = as_counter(reversal, value_of(reversal, reversal->head->operands[1]));
    Expr *one = whole(reversal, 1);
    if (may_leave_early(reversal->end)) {
        reversal->count = count_by_running(reversal);
        /* There may be no number before the first, to end a loop of no rounds. */
        Expr *has_run = build_binary(reversal->builder, "gt", reversal->count, whole(reversal, 0));
        reversal->first = build_choice(reversal->builder, has_run, first, one);
        reversal->last = plus(reversal, reversal->first, minus(reversal, reversal->count, one));
        return;
    }
    Expr *is_empty = build_binary(reversal->builder, "lt", last, first);
    reversal->count = build_choice(reversal->builder, is_empty, whole(reversal, 0),
                                   plus(reversal, minus(reversal, last, first), one));
}

/* What goes from round to round */

static void carry_operands(Reversal *reversal, const Expr *user) {
    for (uint32_t i = 0; i < user->count; i++) {
        Expr *operand = user->operands[i];
        Trace *trace = trace_of(reversal->reverser, operand);
        if (operand->index >= reversal->head->index || !trace->is_active || trace->seen == reversal->end->index)
            continue;
        if (!reverser_passes(reversal->reverser, user, i)) continue;
        trace->seen = reversal->end->index;
        push(reversal->builder, &reversal->carried, operand);
    }
}

/* The adjoints of what the loop takes from outside. */
static void carry_outer_nodes(Reversal *reversal) {
    for (uint32_t at = reversal->head->index + 1; at <= reversal->end->index; at++) {
        const Expr *expr = node_at(reversal, at);
        carry_operands(reversal, expr);
        reversal->carries_token |= is_wanted_read(reversal->reverser, expr);
    }
}

static void push_carried(const Reversal *reversal, Values *values) {
    Builder *builder = reversal->builder;
    for (size_t i = 0; i < reversal->carried.count; i++)
        push(builder, values, term_expr(builder, reverser_adjoint(reversal->reverser, reversal->carried.at[i])));
    if (reversal->carries_token) push(builder, values, reversal->reverser->token);
}

/* They are the last of the values. */
static void set_carried(const Reversal *reversal, const Values *values) {
    if (!status_ok(reversal->builder->status)) return;
    Expr *const *next = values->at + values->count - reversal->carried.count - reversal->carries_token;
    for (size_t i = 0; i < reversal->carried.count; i++)
        reverser_set(reversal->reverser, reversal->carried.at[i], *next++);
    if (reversal->carries_token) reversal->reverser->token = *next;
}

/* Turns the adjoints of the states after the round that was copied last into those before it. */
static void pull_round(const Reversal *reversal) {
    Reverser *reverser = reversal->reverser;
    const Expr *end = reversal->end;
    Term after[LIMIT_RESULTS];
    uint32_t count = loop_state_count(end);
    for (uint32_t i = 0; i < count; i++) {
        after[i] = reverser_adjoint(reverser, end->operands[i]);
        reverser_set(reverser, end->operands[i], NULL);
    }
    for (uint32_t i = 0; i < count; i++) reverser_add(reverser, loop_nexts(end)[i], after[i]);
    reverser->depth++;
    reverser_pull(reverser, reversal->head->index + 1, end->index);
    reverser->depth--;
}

/* Loops that only accumulate */

/* A node's role: it does not depend on any active state; or it is one of them, by its number from 1, plus terms that do
 * not; or anything else. */
enum { UNRELATED = 0, ENTANGLED = UINT8_MAX };

static uint8_t role_of(const Reversal *reversal, const Expr *expr) {
    return expr->index > reversal->head->index ? trace_of(reversal->reverser, expr)->role : UNRELATED;
}

static bool keeps_roles(const Reversal *reversal, const Expr *end) {
    for (uint32_t i = 0; i < loop_state_count(end); i++)
        if (role_of(reversal, loop_nexts(end)[i]) != role_of(reversal, end->operands[i])) return false;
    return true;
}

/* Of a node that has the role of one of its operands, if the others have none. NOT_FOUND is for no operand. */
static uint8_t inherit_role(const Reversal *reversal, const Expr *expr, uint32_t count, uint32_t operand) {
    for (uint32_t i = 0; i < count; i++)
        if (i != operand && role_of(reversal, expr->operands[i])) return ENTANGLED;
    return operand == NOT_FOUND ? UNRELATED : role_of(reversal, expr->operands[operand]);
}

static uint8_t find_role_of_call(const Reversal *reversal, const Expr *call) {
    const Builtin *row = call->builtin;
    Expr *const *operands = call->operands;
    if (row->form == FORM_SELECT && role_of(reversal, operands[1]) == role_of(reversal, operands[2]))
        return inherit_role(reversal, call, 2, 1);
    uint32_t term = NOT_FOUND;
    if (row->op == OP_ADD) term = role_of(reversal, operands[0]) ? 0 : 1;
    if (row->op == OP_SUBTRACT || (row->form == FORM_CAST && is_float(builtin_cast_component(row)))) term = 0;
    if (row->op == OP_FMA) term = 2;
    return inherit_role(reversal, call, call->count, term);
}

static uint8_t find_role(const Reversal *reversal, const Expr *expr) {
    Expr *const *operands = expr->operands;
    switch (expr->kind) {
    case EXPR_NAMED:
    case EXPR_UNUSED: return role_of(reversal, operands[expr->count - 1]);
    case EXPR_CALL: return find_role_of_call(reversal, expr);
    case EXPR_HEAD: return inherit_role(reversal, expr, 2, NOT_FOUND);
    case EXPR_STATE:
        if (is_own_part(reversal, expr)) return is_active(reversal, expr) ? expr->part + 1 : UNRELATED;
        return role_of(reversal, loop_initial(expr));
    case EXPR_END: return keeps_roles(reversal, expr) ? role_of(reversal, operands[loop_state_count(expr)]) : ENTANGLED;
    case EXPR_FINAL:
        return role_of(reversal, operands[0]) ? ENTANGLED : role_of(reversal, operands[0]->operands[expr->part]);
    default: return inherit_role(reversal, expr, expr->count, NOT_FOUND);
    }
}

static bool only_accumulates(const Reversal *reversal) {
    for (uint32_t at = reversal->head->index + 1; at < reversal->end->index; at++)
        reversal->reverser->traces[at].role = find_role(reversal, node_at(reversal, at));
    return keeps_roles(reversal, reversal->end);
}

/* No adjoint depends on what has been accumulated, so a zero stands for that. The other states are computed again. */
static void copy_round_without_sums(const Reversal *reversal, Expr *counter, const Values *states) {
    Expr *all[LIMIT_RESULTS];
    for (uint32_t i = 0, own = 0; i < loop_state_count(reversal->end); i++) {
        const Trace *state = trace_of(reversal->reverser, reversal->end->operands[i]);
        all[i] = state->is_active ? term_expr(reversal->builder, (Term){NULL, state->type}) : states->at[own++];
    }
    copy_round(reversal, counter, all);
}

/* `values` has one for each of the loop's states. */
static void drop_sums(const Reversal *reversal, Values *values) {
    size_t count = values->count;
    values->count = 0;
    for (size_t i = 0; i < count; i++)
        if (!is_active(reversal, reversal->end->operands[i])) values->at[values->count++] = values->at[i];
}

static void reverse_in_order(const Reversal *reversal) {
    if (!reversal->carried.count && !reversal->carries_token) return;
    Values states, nexts;
    find_initials(reversal, &states);
    drop_sums(reversal, &states);
    push_carried(reversal, &states);
    Expr *counter = open_loop(reversal->builder, reversal->first, reversal->last, &states);
    set_carried(reversal, &states);

    copy_round_without_sums(reversal, counter, &states);
    find_nexts(reversal, &nexts);
    drop_sums(reversal, &nexts);
    pull_round(reversal);
    push_carried(reversal, &nexts);
    close_loop(reversal->builder, &states, NULL, &nexts);
    set_carried(reversal, &states);
}

static void reverse_sums(const Reversal *reversal) {
    Expr *const *states = reversal->end->operands;
    Expr *adjoints[LIMIT_RESULTS];
    uint32_t count = loop_state_count(reversal->end);
    for (uint32_t i = 0; i < count; i++) adjoints[i] = reverser_adjoint(reversal->reverser, states[i]).expr;
    reverse_in_order(reversal);
    for (uint32_t i = 0; i < count; i++) reverser_set(reversal->reverser, states[i], adjoints[i]);
}

/* Other loops */

/* Every loop of a nest has as many, and the innermost replay is one deeper still. */
static unsigned count_levels(const Reversal *reversal) {
    unsigned most =
        (unsigned)size_min(MOST_LEVELS, size_max(1, (LIMIT_LOOP_DEPTH - 1) / size_max(1, reversal->reverser->deepest)));
    const Expr *first = expr_unnamed(reversal->head->operands[0]), *last = expr_unnamed(reversal->head->operands[1]);
    if (first->kind != EXPR_LITERAL || last->kind != EXPR_LITERAL) return most;
    double rounds = scalar_real(last->value, last->component) - scalar_real(first->value, first->component) + 1;
    unsigned levels = 1;
    for (size_t covered = USUAL_SPANS; levels < most && (double)covered < rounds; covered *= USUAL_SPANS) levels++;
    return levels;
}

/* The root need not be exact, since the outermost level takes as many spans as there are. */
static void find_spans(Reversal *reversal, unsigned levels) {
    Builder *builder = reversal->builder;
    Expr *count = build_unary(builder, "f32", build_binary(builder, "max", reversal->count, whole(reversal, 1)));
    Expr *root = build_binary(builder, "pow", count, algebra_number(builder, 1.0 / levels));
    Expr *base = as_counter(reversal, build_unary(builder, "ceil", root));
    reversal->spans[0] = whole(reversal, 1);
    for (unsigned i = 1; i < levels; i++)
        reversal->spans[i] = build_binary(builder, ".mul", reversal->spans[i - 1], base);
}

/* Goes back through `count` rounds from `start`, at which the states are `checkpoint`. */
static void reverse_level(const Reversal *reversal, unsigned level, Expr *start, Expr *count,
                          const Values *checkpoint) {
    Builder *builder = reversal->builder;
    if (stack_is_low()) status_fail(builder->status, STACK_TOO_SMALL);
    if (!status_ok(builder->status)) return;
    Expr *span = reversal->spans[level];
    Expr *last = build_binary(builder, ".idiv", minus(reversal, count, whole(reversal, 1)), span);
    Values adjoints = {0}, values = *checkpoint;
    push_carried(reversal, &adjoints);
    Expr *counter = open_loop(builder, whole(reversal, 0), last, &adjoints);
    set_carried(reversal, &adjoints);

    Expr *skipped = build_binary(builder, ".mul", minus(reversal, last, counter), span);
    Expr *own_start = plus(reversal, start, skipped);
    replay(reversal, start, own_start, &values);
    if (level) {
        reverse_level(reversal, level - 1, own_start,
                      build_binary(builder, "min", span, minus(reversal, count, skipped)), &values);
    } else {
        copy_round(reversal, plus(reversal, reversal->first, own_start), values.at);
        pull_round(reversal);
    }
    values.count = 0;
    push_carried(reversal, &values);
    close_loop(builder, &adjoints, NULL, &values);
    set_carried(reversal, &adjoints);
}

static void reverse_by_checkpoints(Reversal *reversal) {
    for (uint32_t i = 0; i < loop_state_count(reversal->end); i++)
        if (is_active(reversal, reversal->end->operands[i]))
            push(reversal->builder, &reversal->carried, reversal->end->operands[i]);
    unsigned levels = count_levels(reversal);
    find_spans(reversal, levels);
    Values initials;
    find_initials(reversal, &initials);
    reverse_level(reversal, levels - 1, whole(reversal, 0), reversal->count, &initials);
}

void reverse_loop(Reverser *reverser, const Expr *end) {
    bool is_needed = false;
    for (uint32_t i = 0; i < loop_state_count(end); i++) is_needed |= reverser_has_adjoint(reverser, end->operands[i]);
    if (stack_is_low()) status_fail(reverser->builder->status, STACK_TOO_SMALL);
    if (!is_needed || !builder_spend(reverser->builder, end->index - loop_head(end)->index)) return;

    Reversal reversal = {.reverser = reverser, .builder = reverser->builder, .head = loop_head(end), .end = end};
    find_rounds(&reversal);
    carry_outer_nodes(&reversal);
    if (only_accumulates(&reversal))
        reverse_sums(&reversal);
    else
        reverse_by_checkpoints(&reversal);
    for (uint32_t i = 0; i < loop_state_count(end); i++)
        reverser_add(reverser, loop_initial(end->operands[i]), reverser_adjoint(reverser, end->operands[i]));
}
