/* Parts that were named, are shared or nest deeply become a chain of `let`s at the front. That keeps the
 * text linear in the size of the graph, and the recursion here shallow. */
#include "lang/printer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/names.h"
#include "base/number.h"

typedef struct {
    uint32_t uses, depth;
    uint32_t name; /* 1 + its number among the printer's names, or 0 */
} Note;

typedef struct {
    Buffer *out;
    Note *notes;
    Table names;
} Printer;

static void print_part(Printer *printer, const Expr *expr, Precedence lowest);

static bool is_negative(const Expr *literal) {
    if (literal->component == F64) return signbit(literal->value.real) && !isnan(literal->value.real);
    return literal->value.whole < 0 && !literal->hex && literal->value.whole != INT64_MIN;
}

static void print_literal(Buffer *out, const Expr *literal) {
    Scalar value = literal->value;
    if (literal->component == BOOL)
        buffer_put(out, value.whole ? "true" : "false");
    else if (literal->component == F64)
        buffer_format(out, "%s%s", number_write(value.real, false).text, isfinite(value.real) ? "" : "()");
    else if (literal->hex)
        buffer_format(out, "0x%" PRIx64, (uint64_t)value.whole);
    else if (value.whole == INT64_MIN)
        buffer_format(out, "(%" PRId64 " - 1)", value.whole + 1);
    else
        buffer_format(out, "%" PRId64, value.whole);
}

static Precedence precedence_of(const Expr *expr) {
    if (expr->kind == EXPR_LITERAL && is_negative(expr)) return PRECEDENCE_PREFIX;
    if (expr->kind != EXPR_CALL) return PRECEDENCE_ATOM;
    if (expr->builtin->form == FORM_SELECT) return PRECEDENCE_NONE;
    return operator_of(expr->builtin) ? operator_of(expr->builtin)->precedence : PRECEDENCE_ATOM;
}

static void print_list(Printer *printer, const Expr *expr) {
    buffer_put(printer->out, "(");
    for (uint32_t i = 0; i < expr->count; i++) {
        if (i) buffer_put(printer->out, ", ");
        print_part(printer, expr->operands[i], PRECEDENCE_NONE);
    }
    buffer_put(printer->out, ")");
}

static void print_operator(Printer *printer, const Expr *expr, const Operator *op) {
    Precedence own = op->precedence, left = own, right = own + 1;
    if (own == PRECEDENCE_PREFIX) {
        buffer_format(printer->out, "%s%s", op->symbol, op->symbol[1] ? " " : "");
        print_part(printer, expr->operands[0], PRECEDENCE_POWER);
        return;
    }
    if (own == PRECEDENCE_POWER) left = PRECEDENCE_ATOM, right = PRECEDENCE_PREFIX;
    if (own == PRECEDENCE_TEST) left = right;
    for (int side = 0; side < 2; side++) {
        const Expr *operand = expr->operands[side];
        bool bitwise = own == PRECEDENCE_BIT_AND || own == PRECEDENCE_BIT_OR;
        if (side) buffer_format(printer->out, " %s ", op->symbol);
        print_part(printer, operand,
                   bitwise && precedence_of(operand) == PRECEDENCE_TEST ? PRECEDENCE_ATOM
                   : side                                               ? right
                                                                        : left);
    }
}

static void print_call(Printer *printer, const Expr *expr) {
    const Operator *op = operator_of(expr->builtin);
    if (op) {
        print_operator(printer, expr, op);
    } else if (expr->builtin->form == FORM_SELECT) {
        static const char *const words[] = {"if ", " then ", " else "};
        for (int i = 0; i < 3; i++) {
            buffer_put(printer->out, words[i]);
            print_part(printer, expr->operands[i], i ? PRECEDENCE_NONE : PRECEDENCE_OR);
        }
    } else {
        buffer_put(printer->out, expr->builtin->name);
        print_list(printer, expr);
    }
}

static void print_definition(Printer *printer, const Expr *expr) {
    switch ((ExprKind)expr->kind) {
    case EXPR_LITERAL: print_literal(printer->out, expr); break;
    case EXPR_VARIABLE: buffer_put(printer->out, expr->name); break;
    case EXPR_NAMED:
    case EXPR_UNUSED: print_part(printer, expr->operands[expr->count - 1], PRECEDENCE_NONE); break;
    case EXPR_CALL: print_call(printer, expr); break;
    case EXPR_TUPLE: print_list(printer, expr); break;
    case EXPR_SWIZZLE:
        print_part(printer, expr->operands[0], PRECEDENCE_ATOM + (expr->operands[0]->kind == EXPR_LITERAL));
        buffer_format(printer->out, ".%s", expr->name);
        break;
    }
}

static void print_part(Printer *printer, const Expr *expr, Precedence lowest) {
    uint32_t name = printer->notes[expr->index].name;
    if (name) {
        buffer_put(printer->out, table_key(&printer->names, name - 1));
        return;
    }
    Precedence own = expr->kind == EXPR_UNUSED ? PRECEDENCE_NONE : precedence_of(expr);
    if (own < lowest) buffer_put(printer->out, "(");
    print_definition(printer, expr);
    if (own < lowest) buffer_put(printer->out, ")");
}

static void count_uses(Printer *printer, const ExprList *list) {
    for (uint32_t i = 0; i < list->count; i++) {
        const Expr *expr = list->items[i];
        if (expr->kind == EXPR_VARIABLE)
            table_add(&printer->names, expr->name, strlen(expr->name), printer->out->status);
        for (uint32_t j = 0; j < expr->count; j++) printer->notes[expr->operands[j]->index].uses++;
    }
}

static void print_let(Printer *printer, const Expr *expr, const char *wanted) {
    uint32_t number = names_claim(&printer->names, wanted, printer->out->status);
    if (number == NOT_FOUND) return;
    buffer_format(printer->out, "let %s = ", table_key(&printer->names, number));
    print_definition(printer, expr);
    buffer_put(printer->out, "; ");
    /* An unused leaf stays itself elsewhere: `column` takes only a literal. */
    if (expr->count) printer->notes[expr->index] = (Note){.name = number + 1};
}

static void print_lets(Printer *printer, const ExprList *list) {
    for (uint32_t i = 0; i < list->count && status_ok(printer->out->status); i++) {
        const Expr *expr = list->items[i];
        Note *note = &printer->notes[i];
        /* What is unused needs a `let` too, or its variables would be lost. */
        const Expr *unused = expr->kind == EXPR_UNUSED ? expr->operands[0] : NULL;
        if (unused && !printer->notes[unused->index].name) print_let(printer, unused, "unused");
        for (uint32_t j = 0; j < expr->count; j++)
            note->depth = (uint32_t)size_max(note->depth, printer->notes[expr->operands[j]->index].depth + 1);
        if (expr->kind == EXPR_NAMED)
            print_let(printer, expr, expr->name);
        else if (expr->count && note->uses && (note->uses > 1 || note->depth >= DEEPEST_PRINTED))
            print_let(printer, expr, "t");
    }
}

void print_expr(Buffer *out, Expr *root) {
    Printer printer = {.out = out};
    ExprList list = {0};
    if (expr_list(root, &list, out->status) && (printer.notes = NEW(Note, list.count, out->status))) {
        count_uses(&printer, &list);
        print_lets(&printer, &list);
        if (status_ok(out->status)) print_part(&printer, root, PRECEDENCE_NONE);
    }
    table_free(&printer.names);
    free(printer.notes);
    free(list.items);
}
