/* The reverse of a[i] and of sample: each element that was read gets its share of the read's adjoint, as a deposit. */
#include <string.h>

#include "lang/derive/reverser.h"

/* The rank of an array, and two axes more for its components. */
enum { MOST_INDICES = LIMIT_AXES + 2 };

/* One component of one read. */
typedef struct {
    Reverser *reverser;
    const Expr *read;
    unsigned part;
    Expr *operands[1 + MOST_INDICES]; /* of its place: the bins, and the indices so far */
} Share;

static const Variable *variable_of(const Reverser *reverser) {
    return &reverser->scope->variables[reverser->indexed->variable];
}

bool is_wanted_read(const Reverser *reverser, const Expr *expr) {
    if (!reverser->indexed || expr->kind != EXPR_CALL) return false;
    if (expr->builtin->form != FORM_ELEMENT && expr->builtin->form != FORM_SAMPLE) return false;
    const char *name = table_key(reverser->scope->names, reverser->indexed->variable);
    return !strcmp(expr_unnamed(expr->operands[0])->name, name);
}

static Expr *as_bin(const Reverser *reverser, Expr *value) {
    return build_unary(reverser->builder, component_name(component_computed(variable_of(reverser)->type.component)),
                       value);
}

Expr *first_token(const Reverser *reverser) { return as_bin(reverser, build_whole(reverser->builder, 0)); }

static void deposit(Share *share, Expr *value) {
    Reverser *reverser = share->reverser;
    Builder *builder = reverser->builder;
    Structure structure = variable_of(reverser)->type.structure;
    unsigned side = structure_side(structure), rows = side ? side : MOST_COMPONENTS;
    size_t count = share->read->count;
    if (structure != SCALAR) share->operands[count++] = build_whole(builder, share->part % rows + 1);
    if (is_matrix(structure)) share->operands[count++] = build_whole(builder, share->part / rows + 1);
    Expr *place = build_call(builder, builtin_named(".place"), share->operands, count);
    Expr *operands[] = {reverser->token, place, as_bin(reverser, value)};
    reverser->token = build_call(builder, builtin_named(".deposit"), operands, COUNT_OF(operands));
    reverser->has_deposits = true;
}

/* A float index, which only `sample` has, parts the value between the elements on either side. At a whole one the
 * element above gets nothing, even of an infinity. */
static void share_out(Share *share, uint32_t axis, Expr *value) {
    if (axis == share->read->count) {
        deposit(share, value);
        return;
    }
    Builder *builder = share->reverser->builder;
    const Trace *index = trace_of(share->reverser, share->read->operands[axis]);
    if (share->read->builtin->form != FORM_SAMPLE || !is_float(index->type.component)) {
        share->operands[axis] = index->value;
        share_out(share, axis + 1, value);
        return;
    }
    const char *whole = variable_of(share->reverser)->outline.long_count ? "i64" : "i32";
    Expr *one = build_whole(builder, 1), *below = build_unary(builder, "floor", index->value);
    Expr *is_between = build_binary(builder, "gt", index->value, below), *zero = build_whole(builder, 0);
    Expr *weight = build_choice(builder, is_between, build_binary(builder, ".sub", index->value, below), zero);
    share->operands[axis] = build_unary(builder, whole, below);
    share_out(share, axis + 1, build_binary(builder, ".mul", value, build_binary(builder, ".sub", one, weight)));
    share->operands[axis] = build_unary(builder, whole, build_binary(builder, ".add", below, one));
    share_out(share, axis + 1, build_choice(builder, is_between, build_binary(builder, ".mul", value, weight), zero));
}

void deposit_read(Reverser *reverser, const Expr *read) {
    const Trace *trace = trace_of(reverser, read);
    Share share = {.reverser = reverser, .read = read};
    share.operands[0] = read->count == 2 ? reverser->indexed->flat_bins : reverser->indexed->bins;
    for (; share.part < structure_count(trace->type.structure); share.part++)
        if (trace->adjoint[share.part]) share_out(&share, 1, trace->adjoint[share.part]);
}
