#include "lang/check/coverage.h"

#include "lang/derive/origin.h"

enum { FLAT = 1 };

/* Of a call of `index`; otherwise 0. An axis that is no literal is the checker's to refuse. */
static unsigned axis_bit(const Expr *expr) {
    if (expr->kind != EXPR_CALL || expr->builtin->form != FORM_INDEX) return 0;
    const Expr *axis = expr->count ? expr_unnamed(expr->operands[0]) : NULL;
    if (!axis || axis->kind != EXPR_LITERAL) return FLAT;
    double number = scalar_real(axis->value, axis->component);
    return number >= 1 && number <= LIMIT_AXES ? 1U << (unsigned)number : FLAT;
}

static void note_call(const Expr *call, Coverage *coverage) {
    coverage->used |= call->builtin->form == FORM_RANDOM ? FLAT : axis_bit(call);
    if (call->builtin->form != FORM_ELEMENT && call->builtin->form != FORM_SAMPLE) return;
    for (uint32_t i = 1; i < call->count && i <= LIMIT_AXES; i++)
        coverage->indices[call->count == 2 ? 0 : i] |= axis_bit(expr_unnamed(call->operands[i]));
}

bool coverage_find(Expr *root, Coverage *coverage, Status *status) {
    ExprList list = {0};
    *coverage = (Coverage){.known = expr_list(root, &list, status)};
    for (uint32_t i = 0; coverage->known && i < list.count; i++) {
        const Expr *expr = list.items[i];
        if (expr->kind == EXPR_CALL) note_call(expr, coverage);
        if (expr->kind == EXPR_DERIVED) coverage->used |= expr->origin->coverage.used;
    }
    free(list.items);
    return coverage->known;
}

bool coverage_check(const Coverage *coverage, const Axes *axes, Status *status) {
#define GUESSED "the call would take the shape %s of the array that it indexes, but "
#define REMEDY " (give the option 'shape')"
    for (unsigned along = 0; along <= axes->rank; along++)
        for (unsigned axis = 0; axis <= axes->rank; axis++)
            if (coverage->indices[along] >> axis & 1 && axes_extent(axes, axis) > axes_extent(axes, along))
                return status_fail(status, GUESSED "then an index would run to %zu along axis %u" REMEDY,
                                   axes_text(axes).text, axes_extent(axes, axis), along);
    for (unsigned axis = 1; axis <= axes->rank && !(coverage->used & FLAT); axis++)
        if (axes->at[axis - 1] > 1 && !(coverage->used >> axis & 1))
            return status_fail(status, GUESSED "nothing depends on its axis %u" REMEDY, axes_text(axes).text, axis);
    return true;
}
