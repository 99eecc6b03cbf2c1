#include "lang/derive/steepness.h"

#include <math.h>

#include "base/names.h"

static Op op_of(const Expr *expr) { return expr->kind == EXPR_CALL ? expr->builtin->op : OP_NONE; }

/* NaN unless it is a literal. */
static double literal_of(const Expr *expr) {
    expr = expr_unnamed(expr);
    if (expr->kind != EXPR_LITERAL) return NAN;
    return scalar_real(expr->value, expr->component);
}

static bool is_nonzero_literal(const Expr *expr) { return fabs(literal_of(expr)) > 0; }

static bool is_bounded(const Builtin *row) {
    static const char bounded[] = " sin cos asin acos atan atan2 tanh erf erfc sign sgn step smoothstep saturate fract"
                                  " normalize isnan isinf isfinite ";
    return op_class(row->op) == OPS_COMPARISON || row->domain == CONDITIONS || names_listed(bounded, row->name);
}

bool call_is_steep(const Expr *call) {
    static const char steep[] = " exp exp2 expm1 sinh cosh log log2 log10 log1p atanh rsqrt inverse inverse_lerp remap"
                                " inf _over ";
    const Builtin *row = call->builtin;
    bool inherited = false;
    for (uint32_t i = 0; i < call->count; i++) inherited |= call->operands[i]->steep;
    if (inherited) return !is_bounded(row);
    if (row->op == OP_DIVIDE) return !is_nonzero_literal(call->operands[1]);
    if (row->op == OP_POW) {
        double exponent = literal_of(call->operands[1]);
        return !(exponent >= 0 && exponent <= 8);
    }
    return !operator_of(row) && names_listed(steep, row->name);
}

/* Looks through a sign, and a product or a quotient with a literal. Flips `sign` for each minus. */
static const Expr *unscaled(const Expr *expr, double *sign) {
    enum { DEEPEST = 4 };
    for (int depth = 0; depth < DEEPEST; depth++) {
        expr = expr_unnamed(expr);
        Op op = op_of(expr);
        if (op == OP_NEGATE) {
            *sign = -*sign;
            expr = expr->operands[0];
        } else if (op == OP_MULTIPLY && is_nonzero_literal(expr->operands[0])) {
            *sign *= copysign(1, literal_of(expr->operands[0]));
            expr = expr->operands[1];
        } else if (op == OP_DIVIDE && is_nonzero_literal(expr->operands[1])) {
            *sign *= copysign(1, literal_of(expr->operands[1]));
            expr = expr->operands[0];
        }
    }
    return expr_unnamed(expr);
}

/* 1 for a square times a positive literal, -1 for a negative one, and otherwise 0. */
static double sign_of_square(const Expr *expr) {
    double sign = 1;
    expr = unscaled(expr, &sign);
    return op_of(expr) == OP_POW && literal_of(expr->operands[1]) == 2 ? sign : 0;
}

static bool is_never_zero(const Expr *expr) {
    double sign = 1;
    expr = unscaled(expr, &sign);
    Op op = op_of(expr);
    if (is_nonzero_literal(expr) || op == OP_COS || op == OP_COSH) return true;
    for (int side = 0; op == OP_ADD && side < 2; side++)
        if (literal_of(expr->operands[side]) > 0 && sign_of_square(expr->operands[!side]) > 0) return true;
    return false;
}

/* The derivative of `if`, `max` and their kin, which is zero on a whole side. */
static bool is_gate(const Expr *expr) {
    double sign = 1;
    expr = unscaled(expr, &sign);
    return expr->kind == EXPR_CALL && expr->builtin->form == FORM_SELECT;
}

/* As exp(-x^2) * x, of which neither factor is infinite. */
static bool is_bell_times_variable(const Expr *a, const Expr *b) {
    double sign = 1;
    a = unscaled(a, &sign);
    return op_of(a) == OP_EXP && sign_of_square(a->operands[0]) < 0 && unscaled(b, &sign)->kind == EXPR_VARIABLE;
}

static bool may_clash(const Expr *zero, const Expr *infinite) {
    if (is_never_zero(zero) || is_bell_times_variable(infinite, zero)) return false;
    if (infinite->steep) return true;
    return is_gate(zero) && !(infinite->kind == EXPR_CALL && is_bounded(infinite->builtin));
}

bool product_needs_guard(const Expr *a, const Expr *b) { return may_clash(a, b) || may_clash(b, a); }

bool quotient_needs_guard(const Expr *dividend, const Expr *divisor) {
    return !is_never_zero(dividend) && !is_never_zero(divisor);
}
