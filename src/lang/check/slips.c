#include "lang/check/slips.h"

#include <string.h>

/* From this power on, every integer but 0 and 1 is past 32 bits. */
enum { LEAST_MASK = 32 };

static bool is_logic(const Checker *checker, NodeId id, Op op) {
    Node node = checker_node(checker, id);
    return node.kind == NODE_PRIMITIVE && node.op == op && node.origin && node.origin->kind == EXPR_CALL &&
           node.origin->builtin->domain == CONDITIONS;
}

/* Such an operand has been given a conversion to bool, which stems from the operator itself. */
static bool takes_number(const Checker *checker, NodeId logic, size_t i) {
    return checker_node(checker, checker_operand(checker, logic, i)).origin == checker_node(checker, logic).origin;
}

/* Lua's `test and x or y`, alone or at the end of a chain of them. */
static void check_or(Checker *checker, const NodeId *operands) {
    NodeId last = operands[0];
    if (is_logic(checker, last, OP_OR)) last = checker_operand(checker, last, 1);
    if (!is_logic(checker, last, OP_AND) || checker_type(checker, operands[1]).component == BOOL) return;
    if (takes_number(checker, last, 0) || !takes_number(checker, last, 1)) return;
    place_fail(checker_place(checker), checker->status,
               "'and' and 'or' give a bool, not one of their operands (write 'if c then a else b')");
}

static bool is_typed_integer(Type type) { return !type.untyped && !is_float(type.component); }

static bool is_hex(const Expr *expr) { return expr->kind == EXPR_LITERAL && expr->hex; }

static bool is_bit_operation(const Expr *expr) {
    OpClass class = expr->kind == EXPR_CALL ? op_class(expr->builtin->op) : OPS_NONE;
    return class == OPS_LOGIC || class == OPS_SHIFT;
}

bool slip_is_plain_exponent(const Expr *exponent) {
    if (exponent->kind != EXPR_LITERAL || exponent->hex) return false;
    return exponent->component != I64 || exponent->value.whole < LEAST_MASK;
}

/* Powers of integers are common too, so there must be a sign of work on bits: a u32, a mask or a bit operator. */
static bool looks_like_xor(const Checker *checker, const Expr *call, const NodeId *operands) {
    Type base = checker_type(checker, operands[0]), exponent = checker_type(checker, operands[1]);
    const Expr *left = expr_unnamed(call->operands[0]), *right = expr_unnamed(call->operands[1]);
    if (is_float(base.component) || is_float(exponent.component) || slip_is_plain_exponent(right)) return false;
    if (is_hex(left) || is_hex(right)) return true;
    if (is_bit_operation(left) && is_bit_operation(right)) return true;
    if (right->kind == EXPR_LITERAL) return base.component == U32;
    if (!is_typed_integer(base) || !is_typed_integer(exponent)) return false;
    return base.component == U32 || exponent.component == U32 || is_bit_operation(left) || is_bit_operation(right);
}

static bool is_below_one(const Expr *index) {
    bool negated = index->kind == EXPR_CALL && index->builtin->op == OP_NEGATE;
    const Expr *number = negated ? index->operands[0] : index;
    if (number->kind != EXPR_LITERAL || number->component == BOOL) return false;
    double value = scalar_real(number->value, number->component);
    return (negated ? -value : value) <= 0;
}

static void check_indices(Checker *checker, const Expr *call) {
    for (uint32_t i = 1; i < call->count; i++)
        if (is_below_one(call->operands[i]))
            place_fail(checker_place(checker), checker->status,
                       "indices count from 1 (the first element is 'a[1]', and the last 'a[len(a)]')");
}

void slips_check(Checker *checker, const Expr *call, const NodeId *operands) {
    const Builtin *row = call->builtin;
    if (row->op == OP_OR && row->domain == CONDITIONS) check_or(checker, operands);
    if (row->form == FORM_ELEMENT) check_indices(checker, call);
    if (row->op == OP_POW && !call->by_name && looks_like_xor(checker, call, operands))
        place_fail(checker_place(checker), checker->status,
                   "'^' is a power, but stands among bits (write 'xor(a, b)', or 'pow(a, b)' for the power)");
}

const char *slip_for_function(const char *name) {
    static const struct {
        const char *names[10], *instead;
    } absent[] = {
        {{"where", "ifelse"}, "write 'select(c, a, b)' or 'if c then a else b'"},
        {{"sum", "prod", "mean", "variance", "argmin", "argmax", "any", "all", "count"},
         "an expression sees one element; use dew.reduce"},
        {{"cumsum", "cumprod"}, "an expression sees one element; use dew.scan"},
    };
    for (size_t i = 0; i < COUNT_OF(absent); i++)
        for (const char *const *known = absent[i].names; *known; known++)
            if (!strcmp(*known, name)) return absent[i].instead;
    return NULL;
}
