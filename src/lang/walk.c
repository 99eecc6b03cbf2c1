/* Listing an expression's nodes, and what is learnt from such a list. */
#include <string.h>

#include "base/limits.h"
#include "lang/derive/origin.h"
#include "lang/expr.h"
#include "lang/nest.h"

bool expr_list(Expr *root, ExprList *list, Status *status) {
    typedef struct {
        Expr *expr;
        uint32_t next;
    } Visit;
    LIST(Visit) path = {0};
    bool ok = LIST_PUSH(path, ((Visit){root, 0}), status);
    while (ok && path.count) {
        Visit *visit = &path.items[path.count - 1];
        if (visit->next < visit->expr->count) {
            /* An index left by an earlier list fails this test, so none needs clearing. */
            Expr *operand = visit->expr->operands[visit->next++];
            bool listed = operand->index < list->count && list->items[operand->index] == operand;
            ok = listed || LIST_PUSH(path, ((Visit){operand, 0}), status);
        } else {
            visit->expr->index = list->count;
            ok = list->count < LIMIT_OPERATIONS ? LIST_PUSH(*list, visit->expr, status)
                                                : expr_fail_size((Place){0}, status);
            path.count--;
        }
    }
    free(path.items);
    return ok;
}

bool expr_list_has(const ExprList *list, ExprKind kind) {
    for (uint32_t i = 0; i < list->count; i++)
        if (list->items[i]->kind == kind) return true;
    return false;
}

static int compare_names(const void *a, const void *b) {
    return strcmp((*(Expr *const *)a)->name, (*(Expr *const *)b)->name);
}

bool expr_variables(Expr *root, Table *names, Status *status) {
    ExprList list = {0};
    size_t count = 0;
    if (expr_list(root, &list, status))
        for (uint32_t i = 0; i < list.count; i++)
            if (list.items[i]->kind == EXPR_VARIABLE) list.items[count++] = list.items[i];
    if (count) qsort(list.items, count, sizeof(Expr *), compare_names);
    for (size_t i = 0; i < count; i++) table_add(names, list.items[i]->name, strlen(list.items[i]->name), status);
    free(list.items);
    return status_ok(status);
}

bool expr_list_nested(Expr *root, ExprList *list, Status *status) {
    if (!expr_list(root, list, status)) return false;
    Nest nest;
    if (!expr_list_has(list, EXPR_END) || !nest_open(&nest, list->count, status)) return status_ok(status);
    for (uint32_t i = 0; i < list->count; i++)
        if (list->items[i]->kind == EXPR_END) nest_pair(&nest, loop_head(list->items[i])->index, i);
    for (uint32_t i = 0; i < list->count; i++)
        for (uint32_t j = 0; j < list->items[i]->count; j++) nest_use(&nest, i, list->items[i]->operands[j]->index);
    Expr **before = nest_arrange(&nest) ? memory_copy(list->items, list->count * sizeof(Expr *), status) : NULL;
    for (uint32_t i = 0; before && i < list->count; i++)
        list->items[before[i]->index = nest.nodes[i].position] = before[i];
    free(before);
    free(nest.nodes);
    return status_ok(status);
}

static uint8_t role_of_operand(const Expr *expr, uint32_t operand, uint8_t own) {
    if (expr->kind == EXPR_UNUSED && !operand) return 0;
    if (expr->kind == EXPR_DERIVED && operand < expr->count - 1) return expr->origin->roles[operand];
    if (expr->kind == EXPR_NAMED || expr->kind == EXPR_UNUSED || expr->kind == EXPR_DERIVED) return own;
    bool indexes = expr->kind == EXPR_CALL && builtin_takes_array(expr->builtin);
    return indexes && !operand ? ROLE_TABLE : ROLE_VALUE;
}

bool expr_roles(Expr *root, const Table *names, uint8_t *roles, Status *status) {
    ExprList list = {0};
    uint8_t *own = expr_list(root, &list, status) ? NEW(uint8_t, list.count, status) : NULL;
    if (own) own[root->index] = ROLE_VALUE;
    for (uint32_t i = list.count; own && i--;) {
        const Expr *expr = list.items[i];
        for (uint32_t j = 0; j < expr->count; j++) own[expr->operands[j]->index] |= role_of_operand(expr, j, own[i]);
        uint32_t number = expr->kind == EXPR_VARIABLE ? table_find(names, expr->name, strlen(expr->name)) : NOT_FOUND;
        if (number != NOT_FOUND) roles[number] |= own[i];
    }
    free(own);
    free(list.items);
    return status_ok(status);
}
