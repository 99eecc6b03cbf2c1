#include "lang/rewrite.h"

#include <string.h>

static bool gather_operands(const Expr *expr, Expr *const *replacements, ExprList *operands, Status *status) {
    operands->count = 0;
    if (!LIST_RESERVE(*operands, expr->count + 1, status)) return false;
    for (uint32_t i = 0; i < expr->count; i++) operands->items[i] = replacements[expr->operands[i]->index];
    return true;
}

static bool has_operands(const Expr *expr, Expr *const *operands) {
    return !memcmp((const void *)expr->operands, (const void *)operands, expr->count * sizeof(Expr *));
}

/* The head of a finished loop is always copied, since its end may be. That of a loop still being built never is. */
static Expr *rewrite_node(Builder *builder, Expr *expr, Expr *const *operands, bool is_finished_head) {
    if (expr->kind == EXPR_HEAD ? !is_finished_head : has_operands(expr, operands)) return expr;
    return build_copy(builder, expr, operands);
}

Expr *build_rewrite(Builder *builder, const ExprList *list, Rewriter *rewriter, const void *context) {
    Status *status = builder->status;
    Place place = builder->place;
    Expr **replacements = status_ok(status) ? NEW(Expr *, list->count, status) : NULL;
    if (!replacements) return NULL;
    for (uint32_t i = 0; i < list->count; i++)
        if (list->items[i]->kind == EXPR_END) replacements[loop_head(list->items[i])->index] = list->items[i];

    ExprList operands = {0};
    Expr *result = NULL;
    for (uint32_t i = 0; i < list->count; i++) {
        Expr *expr = list->items[i];
        if (!builder_spend(builder, 1 + expr->count) || !gather_operands(expr, replacements, &operands, status)) break;
        result = rewriter(context, builder, expr, operands.items);
        if (!result) result = rewrite_node(builder, expr, operands.items, replacements[i] != NULL);
        replacements[i] = result;
    }
    builder->place = place;
    free(replacements);
    free(operands.items);
    return status_ok(status) ? result : NULL;
}

typedef struct {
    const Table *names;
    Expr *const *values;
    bool copies_all;
} Substitution;

static Expr *substitute(const void *context, Builder *builder, Expr *expr, Expr *const *operands) {
    const Substitution *substitution = context;
    uint32_t number = NOT_FOUND;
    if (expr->kind == EXPR_VARIABLE) number = table_find(substitution->names, expr->name, strlen(expr->name));
    if (number != NOT_FOUND) return substitution->values[number];
    return substitution->copies_all ? build_copy(builder, expr, operands) : NULL;
}

static Expr *substitute_all(Builder *builder, Expr *root, Substitution substitution) {
    ExprList list = {0};
    Expr *result = NULL;
    if (expr_refuse_tuples(substitution.values, substitution.names->entries.count, builder->status) &&
        expr_list(root, &list, builder->status))
        result = build_rewrite(builder, &list, substitute, &substitution);
    free(list.items);
    return result;
}

Expr *build_substitution(Builder *builder, Expr *root, const Table *names, Expr *const *values) {
    return substitute_all(builder, root, (Substitution){.names = names, .values = values});
}

Expr *build_instance(Builder *builder, Expr *root, const Table *names, Expr *const *values) {
    return substitute_all(builder, root, (Substitution){.names = names, .values = values, .copies_all = true});
}

static Expr *take_written(const void *context, Builder *builder, Expr *expr, Expr *const *operands) {
    (void)context;
    (void)builder;
    return expr->kind == EXPR_DERIVED ? operands[expr->count - 1] : NULL;
}

Expr *expr_as_written(Expr *root, Status *status) {
    Builder builder = {.status = status};
    ExprList list = {0};
    if (expr_list(root, &list, status) && expr_list_has(&list, EXPR_DERIVED))
        root = build_rewrite(&builder, &list, take_written, NULL);
    free(list.items);
    return builder_close(&builder, root);
}
