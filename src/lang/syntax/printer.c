/* Parts that were named, are shared or nest deeply become a chain of `let`s at the front. That keeps the
 * text linear in the size of the graph, and the recursion here shallow. */
#include "lang/syntax/printer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/limits.h"
#include "base/names.h"
#include "base/number.h"
#include "lang/check/slips.h"
#include "lang/rewrite.h"

typedef struct {
    uint32_t uses, depth;
    uint32_t loops; /* how many it stands in */
    uint32_t block; /* the latest that needs it */
    uint32_t end;   /* of a loop's head */
    uint32_t name;  /* 1 + its number among the printer's names, or 0 */
} Note;

typedef struct {
    Buffer *out;
    ExprList list;
    Note *notes;
    Table names;
    uint32_t blocks;
    size_t steps; /* a loop that a condition and a body share is written in both, which can double at each level */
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

/* pow(a, b) stays a call wherever a ^ b might be refused as a slip for xor. */
static const Operator *printed_operator(const Expr *call) {
    if (call->builtin->op == OP_POW && call->by_name && !slip_is_plain_exponent(call->operands[1])) return NULL;
    return operator_of(call->builtin);
}

static Precedence precedence_of(const Expr *expr) {
    if (expr->kind == EXPR_LITERAL && is_negative(expr)) return PRECEDENCE_PREFIX;
    if (expr->kind != EXPR_CALL) return PRECEDENCE_ATOM;
    if (expr->builtin->form == FORM_SELECT) return PRECEDENCE_NONE;
    return printed_operator(expr) ? printed_operator(expr)->precedence : PRECEDENCE_ATOM;
}

static void print_list(Printer *printer, const char *brackets, Expr *const *parts, size_t count) {
    buffer_add(printer->out, brackets, 1);
    for (size_t i = 0; i < count; i++) {
        if (i) buffer_put(printer->out, ", ");
        print_part(printer, parts[i], PRECEDENCE_NONE);
    }
    buffer_put(printer->out, brackets + 1);
}

static void print_operator(Printer *printer, const Expr *expr, const Operator *op) {
    Precedence own = op->precedence, left = own, right = own + 1;
    if (own == PRECEDENCE_PREFIX) {
        buffer_format(printer->out, "%s%s", op->symbol, op->symbol[1] ? " " : "");
        print_part(printer, expr->operands[0], PRECEDENCE_POWER);
        return;
    }
    if (own == PRECEDENCE_POWER) {
        left = PRECEDENCE_ATOM;
        right = PRECEDENCE_PREFIX;
    }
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
    const Operator *op = printed_operator(expr);
    if (op) {
        print_operator(printer, expr, op);
    } else if (expr->builtin->form == FORM_SELECT) {
        static const char *const words[] = {"if ", " then ", " else "};
        for (int i = 0; i < 3; i++) {
            buffer_put(printer->out, words[i]);
            print_part(printer, expr->operands[i], i ? PRECEDENCE_NONE : PRECEDENCE_OR);
        }
    } else if (expr->builtin->form == FORM_ELEMENT) {
        print_part(printer, expr->operands[0], PRECEDENCE_ATOM);
        print_list(printer, "[]", expr->operands + 1, expr->count - 1);
    } else {
        /* Substitution can take a random number into a loop, where the parser insists on its second argument. */
        bool lacks_k = expr->builtin->form == FORM_RANDOM && expr->count == 1 && printer->notes[expr->index].loops;
        buffer_put(printer->out, expr->builtin->name);
        print_list(printer, lacks_k ? "(, 0)" : "()", expr->operands, expr->count);
    }
}

static void print_definition(Printer *printer, const Expr *expr) {
    switch ((ExprKind)expr->kind) {
    case EXPR_LITERAL: print_literal(printer->out, expr); break;
    case EXPR_HEAD: /* of a loop that is still being built */
    case EXPR_STATE:
    case EXPR_VARIABLE: buffer_put(printer->out, expr->name); break;
    case EXPR_NAMED:
    case EXPR_UNUSED: print_part(printer, expr->operands[expr->count - 1], PRECEDENCE_NONE); break;
    case EXPR_CALL: print_call(printer, expr); break;
    case EXPR_TUPLE: print_list(printer, "()", expr->operands, expr->count); break;
    case EXPR_FINAL: print_part(printer, expr->operands[0]->operands[expr->part], PRECEDENCE_NONE); break;
    case EXPR_DERIVED:
    case EXPR_WHILE:
    case EXPR_END: break;
    case EXPR_SWIZZLE:
        print_part(printer, expr->operands[0], PRECEDENCE_ATOM + (expr->operands[0]->kind == EXPR_LITERAL));
        buffer_format(printer->out, ".%s", expr->name);
        break;
    }
}

static void print_part(Printer *printer, const Expr *expr, Precedence lowest) {
    uint32_t name = printer->notes[expr->index].name;
    if (++printer->steps > LIMIT_STEPS) expr_fail_steps((Place){0}, printer->out->status);
    if (!status_ok(printer->out->status)) return;
    if (name && name <= printer->names.entries.count) {
        buffer_put(printer->out, table_key(&printer->names, name - 1));
        return;
    }
    Precedence own = expr->kind == EXPR_UNUSED ? PRECEDENCE_NONE : precedence_of(expr);
    if (own < lowest) buffer_put(printer->out, "(");
    print_definition(printer, expr);
    if (own < lowest) buffer_put(printer->out, ")");
}

/* A use from inside a loop counts as many, and so does being indexed, which only a name can be. */
static void count_uses(Printer *printer) {
    const ExprList *list = &printer->list;
    Note *notes = printer->notes;
    for (uint32_t i = 0; i < list->count; i++)
        if (list->items[i]->kind == EXPR_END) notes[loop_head(list->items[i])->index].end = i;
    for (uint32_t i = 0, loops = 0; i < list->count; i++) {
        const Expr *expr = list->items[i];
        if (expr->kind == EXPR_VARIABLE)
            table_add(&printer->names, expr->name, strlen(expr->name), printer->out->status);
        for (uint32_t j = 0; j < expr->count; j++) {
            Note *operand = &notes[expr->operands[j]->index];
            bool indexed = !j && expr->kind == EXPR_CALL && expr->builtin->form == FORM_ELEMENT;
            operand->uses += indexed || operand->loops < loops ? 2 : 1;
        }
        loops += (notes[i].end != 0) - (expr->kind == EXPR_END);
        notes[i].loops = loops;
    }
}

static void print_let(Printer *printer, const Expr *expr, const char *wanted) {
    uint32_t number = names_claim(&printer->names, wanted, printer->out->status);
    if (number == NOT_FOUND) return;
    buffer_format(printer->out, "let %s = ", table_key(&printer->names, number));
    print_definition(printer, expr);
    buffer_put(printer->out, "; ");
    /* An unused leaf stays itself elsewhere: `column` takes only a literal. */
    if (expr->count && expr->kind < EXPR_TUPLE) {
        printer->notes[expr->index].name = number + 1;
        printer->notes[expr->index].depth = 0;
    }
}

static void print_lets(Printer *printer, uint32_t first, uint32_t end, Expr *const *results, size_t count);

/* The final states have the names of the states. */
static void print_loop(Printer *printer, const Expr *end) {
    Buffer *out = printer->out;
    const Expr *head = loop_head(end);
    Expr *condition = loop_condition(end);
    uint32_t count = loop_state_count(end), body = head->index + 1 + count;
    for (uint32_t i = head->index; i < body; i++)
        printer->notes[i].name = names_claim(&printer->names, printer->list.items[i]->name, out->status) + 1;
    if (!status_ok(out->status)) return;
    buffer_put(out, "let ");
    count > 1 ? print_list(printer, "()", end->operands, count)
              : print_part(printer, end->operands[0], PRECEDENCE_NONE);
    for (uint32_t i = 0; i < head->count; i++) {
        buffer_put(out, i == 0 ? " = for " : i == 2 ? " with " : ", ");
        if (i != 1) {
            print_part(printer, i ? end->operands[i - 2] : head, PRECEDENCE_NONE);
            buffer_put(out, " = ");
        }
        print_part(printer, head->operands[i], PRECEDENCE_OR);
    }
    if (condition->kind != EXPR_LITERAL || condition->component != BOOL || !condition->value.whole) {
        buffer_put(out, " while (");
        print_lets(printer, body, end->index, &condition, 1);
        print_part(printer, condition, PRECEDENCE_NONE);
        buffer_put(out, ")");
    }
    buffer_put(out, " do ");
    print_lets(printer, body, end->index, loop_nexts(end), count);
    count > 1 ? print_list(printer, "()", loop_nexts(end), count)
              : print_part(printer, loop_nexts(end)[0], PRECEDENCE_NONE);
    buffer_put(out, "; ");
}

static void print_let_if_due(Printer *printer, const Expr *expr) {
    Note *note = &printer->notes[expr->index];
    /* What is unused needs a `let` too, or its variables would be lost. */
    if (expr->kind == EXPR_UNUSED && !printer->notes[expr->operands[0]->index].name)
        print_let(printer, expr->operands[0], "unused");
    if (expr->kind > EXPR_TUPLE) return;
    for (uint32_t j = 0; j < expr->count; j++)
        note->depth = (uint32_t)size_max(note->depth, printer->notes[expr->operands[j]->index].depth + 1);
    if (expr->kind == EXPR_NAMED)
        print_let(printer, expr, expr->name);
    else if (expr->count && note->uses && (note->uses > 1 || note->depth >= DEEPEST_PRINTED))
        print_let(printer, expr, "t");
}

/* Those that `results` need, among the nodes from `first` up to `end`. A loop's condition and its body cannot see
 * each other's names, so what they share is written in both. */
static void print_lets(Printer *printer, uint32_t first, uint32_t end, Expr *const *results, size_t count) {
    Note *notes = printer->notes;
    uint32_t block = ++printer->blocks;
    for (size_t i = 0; i < count; i++)
        if (results[i]->index >= first) notes[results[i]->index].block = block;
    for (uint32_t i = end; i-- > first;) {
        const Expr *expr = printer->list.items[i];
        notes[i].name = notes[i].depth = 0;
        for (uint32_t j = 0; notes[i].block == block && j < expr->count; j++)
            if (expr->operands[j]->index >= first) notes[expr->operands[j]->index].block = block;
    }
    for (uint32_t i = first; i < end && status_ok(printer->out->status); i++) {
        if (notes[i].block != block) continue;
        if (notes[i].end)
            print_loop(printer, printer->list.items[i = notes[i].end]);
        else
            print_let_if_due(printer, printer->list.items[i]);
    }
}

void print_expr(Buffer *out, Expr *root) {
    Printer printer = {.out = out};
    root = expr_as_written(root, out->status);
    if (root && expr_list_nested(root, &printer.list, out->status) &&
        (printer.notes = NEW(Note, printer.list.count, out->status))) {
        count_uses(&printer);
        print_lets(&printer, 0, printer.list.count, &root, 1);
        if (status_ok(out->status)) print_part(&printer, root, PRECEDENCE_NONE);
    }
    table_free(&printer.names);
    free(printer.notes);
    free(printer.list.items);
    expr_release(root);
}
