#include "lang/derive/stencil.h"

#include <math.h>
#include <string.h>

#include "lang/derive/algebra.h"
#include "lang/rewrite.h"

/* Each term repeats the code of its tap's adjoint. Past so many nodes in all, deposits are faster. */
enum { MOST_NODES = 6000, MOST_OFFSET = 1 << 20 };
/* Past so many terms for the rim, one test for them all lets a branch skip them. */
enum { MOST_UNTESTED = 8 };

typedef struct {
    Builder *builder;
    const Stencil *stencil;
    const Neighbours *neighbours;
    ExprList list;              /* of the tap's adjoint */
    int64_t shifts[LIMIT_AXES]; /* from the position to the neighbour whose share is being written */
    Expr *inner, *rim;          /* the sums of the shares that any element may get, and that only one at an edge may */
    size_t rim_terms;
} Transposer;

/* Finding the taps */

static bool find_whole(const Expr *expr, int64_t *whole) {
    expr = expr_unnamed(expr);
    bool is_negated = expr->kind == EXPR_CALL && expr->builtin->op == OP_NEGATE;
    if (is_negated) expr = expr_unnamed(expr->operands[0]);
    if (expr->kind != EXPR_LITERAL || expr->component != I64) return false;
    if (expr->value.whole < -MOST_OFFSET || expr->value.whole > MOST_OFFSET) return false;
    *whole = is_negated ? -expr->value.whole : expr->value.whole;
    return true;
}

/* The axis of a call of `index`, from 1; or 0 for anything else, such as the flat position among several axes. */
static unsigned axis_of(const Expr *expr, unsigned rank) {
    if (expr->kind != EXPR_CALL || expr->builtin->form != FORM_INDEX) return 0;
    int64_t axis = rank == 1;
    if (expr->count) find_whole(expr->operands[0], &axis);
    return (unsigned)axis;
}

/* Whether the index is the position along the axis, plus or minus literals. */
static bool find_offset(const Expr *index, unsigned axis, unsigned rank, int64_t *offset) {
    for (*offset = 0; llabs(*offset) <= MOST_OFFSET;) {
        index = expr_unnamed(index);
        Op op = index->kind == EXPR_CALL ? index->builtin->op : OP_NONE;
        if (op != OP_ADD && op != OP_SUBTRACT) return axis_of(index, rank) == axis;
        int64_t term;
        bool is_first = op == OP_ADD && find_whole(index->operands[0], &term);
        if (!is_first && !find_whole(index->operands[1], &term)) return false;
        *offset += op == OP_ADD ? term : -term;
        index = index->operands[is_first];
    }
    return false;
}

static bool repeats_ends(Edge edge) { return edge == EDGE_CLAMP || edge == EDGE_MIRROR; }

/* One step outside, a mirror reads what a clamp does. Further out it depends on the length. */
static bool find_offsets(Tap *tap, Edge edge, unsigned rank) {
    if (tap->read->builtin->form != FORM_ELEMENT || tap->read->count != 1 + rank) return false;
    for (unsigned i = 0; i < rank; i++) {
        if (!find_offset(tap->read->operands[1 + i], i + 1, rank, &tap->offsets[i])) return false;
        if (edge == EDGE_MIRROR && llabs(tap->offsets[i]) > 1) return false;
    }
    return true;
}

/* A loop costs too much to repeat, and the others depend on the position in ways that cannot be rewritten. */
static bool can_shift(const Expr *expr, unsigned rank) {
    if (expr->kind != EXPR_CALL) return expr->kind != EXPR_HEAD && expr->kind != EXPR_DERIVED;
    Form form = expr->builtin->form;
    return form == FORM_INDEX ? axis_of(expr, rank) : form != FORM_RANDOM && form != FORM_DERIVATIVE;
}

static bool list_adjoint(Transposer *transposer, const Tap *tap) {
    transposer->list.count = 0;
    return expr_list(tap->adjoint, &transposer->list, transposer->builder->status);
}

/* How many nodes the tap's terms come to, or infinity if there can be none. */
static double measure_tap(Transposer *transposer, Tap *tap) {
    unsigned rank = transposer->neighbours->rank;
    Edge edge = transposer->stencil->edge;
    if (!tap->adjoint || !find_offsets(tap, edge, rank) || !list_adjoint(transposer, tap)) return INFINITY;
    for (uint32_t i = 0; i < transposer->list.count; i++)
        if (!can_shift(transposer->list.items[i], rank)) return INFINITY;
    double nodes = transposer->list.count;
    for (unsigned i = 0; repeats_ends(edge) && i < rank; i++) nodes *= (double)(1 + llabs(tap->offsets[i]));
    return nodes;
}

/* A neighbour's share. Axes count from 0. */

static Expr *along(Builder *builder, const char *function, unsigned axis) {
    return build_unary(builder, function, build_whole(builder, axis + 1));
}

static Expr *shifted_index(const Transposer *transposer, unsigned axis) {
    Builder *builder = transposer->builder;
    return build_binary(builder, ".add", along(builder, "index", axis), build_whole(builder, transposer->shifts[axis]));
}

static Expr *neighbours_index(const Transposer *transposer, unsigned axis) {
    Builder *builder = transposer->builder;
    Expr *index = shifted_index(transposer, axis), *one = build_whole(builder, 1);
    if (transposer->stencil->edge != EDGE_WRAP || !transposer->shifts[axis]) return index;
    Expr *from_zero = build_binary(builder, ".sub", index, one);
    return build_binary(builder, ".add", build_binary(builder, "mod", from_zero, along(builder, "size", axis)), one);
}

/* The table has the stencil's own edge mode if that wraps. */
static Expr *neighbours_element(const Transposer *transposer, const Expr *variable) {
    const Neighbours *neighbours = transposer->neighbours;
    uint32_t number = table_find(neighbours->names, variable->name, strlen(variable->name));
    if (number == NOT_FOUND) return NULL;
    Expr *operands[1 + LIMIT_AXES] = {neighbours->tables[number]};
    for (unsigned i = 0; i < neighbours->rank; i++) operands[1 + i] = shifted_index(transposer, i);
    return build_call(transposer->builder, builtin_named(".at"), operands, 1 + neighbours->rank);
}

static Expr *shift(const void *context, Builder *builder, Expr *expr, Expr *const *operands) {
    const Transposer *transposer = context;
    if (expr->kind == EXPR_VARIABLE) return neighbours_element(transposer, expr);
    if (expr->kind != EXPR_CALL) return NULL;
    if (expr->builtin->form == FORM_INDEX)
        return neighbours_index(transposer, axis_of(expr, transposer->neighbours->rank) - 1);
    if (!builtin_takes_array(expr->builtin)) return NULL;
    Expr *own[1 + LIMIT_AXES];
    for (uint32_t i = 0; i < expr->count; i++) own[i] = i ? operands[i] : expr->operands[0];
    return build_copy(builder, expr, own);
}

/* The terms. A condition of NULL always holds. */

static Expr *join(Builder *builder, const char *function, Expr *a, Expr *b) {
    if (a && b) return build_binary(builder, function, a, b);
    return a ? a : b;
}

static Expr *only_where(const Transposer *transposer, Expr *condition, Expr *value) {
    if (!condition || !value) return value;
    return build_choice(transposer->builder, condition, value,
                        term_expr(transposer->builder, (Term){NULL, transposer->stencil->type}));
}

static Expr *has_neighbour(const Transposer *transposer, unsigned axis) {
    Builder *builder = transposer->builder;
    int64_t shift = transposer->shifts[axis];
    if (!shift || transposer->stencil->edge == EDGE_WRAP) return NULL;
    Expr *index = along(builder, "index", axis), *distance = build_whole(builder, llabs(shift));
    if (shift < 0) return build_binary(builder, "gt", index, distance);
    return build_binary(builder, "le", index, build_binary(builder, ".sub", along(builder, "size", axis), distance));
}

static Expr *is_at_end(Builder *builder, unsigned axis, bool is_last) {
    Expr *end = is_last ? along(builder, "size", axis) : build_whole(builder, 1);
    return build_binary(builder, "eq", along(builder, "index", axis), end);
}

static Expr *write_share(const Transposer *transposer) {
    for (unsigned i = 0; i < transposer->neighbours->rank; i++)
        if (transposer->shifts[i]) return build_rewrite(transposer->builder, &transposer->list, shift, transposer);
    return transposer->list.items[transposer->list.count - 1];
}

/* Along an axis an element is read by one neighbour, and at an end also by those whose index is clamped to it. */
static void add_terms(Transposer *transposer, const Tap *tap, unsigned axis, Expr *condition, Expr **sum) {
    Builder *builder = transposer->builder;
    if (axis == transposer->neighbours->rank) {
        transposer->rim_terms += sum == &transposer->rim;
        *sum = join(builder, ".add", *sum, only_where(transposer, condition, write_share(transposer)));
        return;
    }
    int64_t offset = tap->offsets[axis];
    transposer->shifts[axis] = -offset;
    add_terms(transposer, tap, axis + 1, join(builder, ".band", condition, has_neighbour(transposer, axis)), sum);
    for (int64_t distance = 0; repeats_ends(transposer->stencil->edge) && distance < llabs(offset); distance++) {
        transposer->shifts[axis] = offset > 0 ? -distance : distance;
        Expr *is_read = join(builder, ".band", is_at_end(builder, axis, offset > 0), has_neighbour(transposer, axis));
        add_terms(transposer, tap, axis + 1, join(builder, ".band", condition, is_read), &transposer->rim);
    }
}

static Expr *write_sum(Transposer *transposer) {
    Builder *builder = transposer->builder;
    const Stencil *stencil = transposer->stencil;
    for (const Tap *tap = stencil->taps; tap < stencil->taps + stencil->count && list_adjoint(transposer, tap); tap++)
        add_terms(transposer, tap, 0, NULL, &transposer->inner);
    Expr *is_on_rim = NULL;
    for (unsigned i = 0; transposer->rim_terms > MOST_UNTESTED && i < 2 * transposer->neighbours->rank; i++)
        is_on_rim = join(builder, ".bor", is_on_rim, is_at_end(builder, i / 2, i % 2));
    return join(builder, ".add", transposer->inner, only_where(transposer, is_on_rim, transposer->rim));
}

Expr *stencil_transpose(Builder *builder, const Stencil *stencil, const Neighbours *neighbours) {
    Transposer transposer = {.builder = builder, .stencil = stencil, .neighbours = neighbours};
    double nodes = 0;
    for (size_t i = 0; i < stencil->count && nodes <= MOST_NODES; i++)
        nodes += measure_tap(&transposer, &stencil->taps[i]);
    Expr *sum = nodes <= MOST_NODES ? write_sum(&transposer) : NULL;
    free((void *)transposer.list.items);
    return status_ok(builder->status) ? sum : NULL;
}
