#include "lang/derive/algebra.h"

#include <math.h>
#include <string.h>

#include "lang/derive/steepness.h"

static bool is(const Builtin *row, const char *name) { return !strcmp(row->name, name); }
static bool is_call(const Expr *expr, const char *name) {
    return expr && expr->kind == EXPR_CALL && is(expr->builtin, name);
}
static Term operand_of(Term term, size_t i) { return (Term){term.expr ? term.expr->operands[i] : NULL, term.type}; }

/* NaN unless it is a literal, with or without a sign. A named one is not, since a derivative may yet be by it. */
static double value_of(const Expr *expr) {
    if (!expr) return 0;
    double sign = is_call(expr, ".neg") ? -1 : 1;
    if (sign < 0) expr = expr->operands[0];
    if (expr->kind != EXPR_LITERAL) return NAN;
    return sign * scalar_real(expr->value, expr->component);
}

static bool is_zero(Term term) { return value_of(term.expr) == 0; }
static bool is_integer_literal(Term term) {
    return term.expr && term.expr->kind == EXPR_LITERAL && term.expr->component == I64;
}
bool term_is_literal(Term term) { return !isnan(value_of(term.expr)); }

/* A constructor's operands if they are all its components, else NULL. */
static Expr *const *components_of(Term term) {
    const Expr *expr = term.expr ? expr_unnamed(term.expr) : NULL;
    bool constructs = expr && expr->kind == EXPR_CALL && expr->builtin->form == FORM_CONSTRUCT;
    return constructs && expr->count == structure_count(term.type.structure) ? expr->operands : NULL;
}

/* A vector written with a zero in it, as each direction of a gradient is. */
static bool is_sparse(Term term) {
    Expr *const *parts = is_vector(term.type.structure) ? components_of(term) : NULL;
    for (unsigned i = 0; parts && i < structure_count(term.type.structure); i++)
        if (value_of(parts[i]) == 0) return true;
    return false;
}

Expr *algebra_number(Builder *builder, double value) {
    return value == 0 ? NULL : build_literal(builder, F64, (Scalar){.real = value});
}

Expr *term_expr(Builder *builder, Term term) {
    return term.expr ? term.expr : build_value(builder, &(Value){.type = {term.type.structure, F64, true}});
}

static Expr *call_as_it_is(Builder *builder, const Builtin *row, const Term *operands, size_t count) {
    Expr *parts[MOST_COMPONENTS];
    for (size_t i = 0; i < count; i++) parts[i] = term_expr(builder, operands[i]);
    return build_call(builder, row, parts, count);
}

static Term apply(Builder *builder, const char *name, Term a, Term b, Type type) {
    return (Term){algebra_call(builder, builtin_named(name), (Term[]){a, b}, 2, type), type};
}

Expr *algebra_construct(Builder *builder, const Term *parts, size_t count, Type type) {
    for (size_t i = 0; i < count; i++)
        if (!is_zero(parts[i]))
            return call_as_it_is(builder, builtin_named(structure_name(type.structure)), parts, count);
    return NULL;
}

Expr *algebra_widen(Builder *builder, Term term, Structure structure) {
    if (term.type.structure == structure) return term.expr;
    return algebra_construct(builder, (Term[]){term, {NULL, term.type}}, structure == COMPLEX ? 2 : 1,
                             type_of(structure, F32));
}

static Expr *pick(Builder *builder, Expr *const *components, const unsigned *picks, size_t count) {
    Term parts[4] = {{0}};
    for (size_t i = 0; i < count; i++) parts[i] = (Term){components[picks[i]], type_of(SCALAR, F32)};
    if (count == 1) return is_zero(parts[0]) ? NULL : parts[0].expr;
    return algebra_construct(builder, parts, count, type_of(vector_structure(count), F32));
}

Expr *algebra_swizzle(Builder *builder, const char *letters, Term operand) {
    unsigned picks[4];
    if (components_of(operand))
        return pick(builder, components_of(operand), picks, swizzle_parse(letters, operand.type.structure, picks));
    return operand.expr ? build_swizzle(builder, letters, strlen(letters), operand.expr) : NULL;
}

/* `number` counts from 0. */
static Expr *column(Builder *builder, Term matrix, unsigned number) {
    unsigned side = structure_side(matrix.type.structure), first = number * side;
    if (components_of(matrix)) return pick(builder, components_of(matrix) + first, (unsigned[]){0, 1, 2, 3}, side);
    if (!matrix.expr) return NULL;
    return build_binary(builder, "column", matrix.expr, build_whole(builder, number + 1));
}

Term algebra_component(Builder *builder, Term term, unsigned index) {
    if (is_matrix(term.type.structure)) {
        unsigned side = structure_side(term.type.structure);
        term.expr = column(builder, term, index / side);
        term.type.structure = vector_structure(side);
        index %= side;
    }
    if (term.type.structure == COMPLEX)
        term.expr = algebra_swizzle(builder, index ? "im" : "re", term);
    else if (term.type.structure != SCALAR)
        term.expr = algebra_swizzle(builder, (char[]){"xyzw"[index], 0}, term);
    term.type.structure = SCALAR;
    return term;
}

static Expr *by_component(Builder *builder, const char *name, Term a, Term b, Type type) {
    Term parts[4], sum = {NULL, type_of(SCALAR, F32)};
    unsigned count = structure_count((is_sparse(a) ? a : b).type.structure);
    for (unsigned i = 0; i < count; i++) {
        parts[i] = apply(builder, name, algebra_component(builder, a, i), algebra_component(builder, b, i), sum.type);
        if (type.structure == SCALAR) sum = apply(builder, ".add", sum, parts[i], sum.type);
    }
    return type.structure == SCALAR ? sum.expr : algebra_construct(builder, parts, count, type);
}

static Expr *negate(Builder *builder, Term term) {
    if (term_is_literal(term)) return algebra_number(builder, -value_of(term.expr));
    if (is_call(term.expr, ".neg")) return operand_of(term, 0).expr;
    if (is_sparse(term)) return by_component(builder, ".sub", (Term){0}, term, term.type);
    return call_as_it_is(builder, builtin_named(".neg"), &term, 1);
}

static Expr *add(Builder *builder, Term a, Term b, bool subtracts, Type type) {
    if (is_zero(b)) return algebra_widen(builder, a, type.structure);
    if (is_zero(a))
        return algebra_widen(builder, (Term){subtracts ? negate(builder, b) : b.expr, b.type}, type.structure);
    if (term_is_literal(a) && term_is_literal(b)) {
        double sum = value_of(a.expr) + (subtracts ? -1 : 1) * value_of(b.expr);
        bool whole = is_integer_literal(a) && is_integer_literal(b) && fabs(sum) < INT32_MAX;
        return whole ? build_literal(builder, I64, (Scalar){.whole = (int64_t)sum}) : algebra_number(builder, sum);
    }
    if (is_call(b.expr, ".neg")) {
        b = operand_of(b, 0);
        subtracts = !subtracts;
    }
    const char *name = subtracts ? ".sub" : ".add";
    if (is_sparse(a) && is_sparse(b)) return by_component(builder, name, a, b, type);
    return call_as_it_is(builder, builtin_named(name), (Term[]){a, b}, 2);
}

/* The literal that a product starts with, or NaN. */
static double scale_of(Term term) { return is_call(term.expr, ".mul") ? value_of(operand_of(term, 0).expr) : NAN; }

/* Beside an integer a 1.0 stays, since it makes the product a float. */
static Expr *scale(Builder *builder, Term factor, Term term, Type type) {
    double value = value_of(factor.expr);
    if (fabs(value) == 1 && !term_is_whole(term)) return value > 0 ? term.expr : negate(builder, term);
    if (is_sparse(term)) return by_component(builder, ".mul", factor, term, type);
    return call_as_it_is(builder, builtin_named(".mul"), (Term[]){factor, term}, 2);
}

/* Gives a product another literal in place of its own. If that was a float, the rest may be an integer. */
static Expr *rescale(Builder *builder, double value, Term product, Type type) {
    Term rest = operand_of(product, 1);
    if (!is_integer_literal(operand_of(product, 0))) rest.type = type_of(rest.type.structure, I32);
    return scale(builder, (Term){algebra_number(builder, value), type_of(SCALAR, F32)}, rest, type);
}

/* Whether `_times` and `_over` take such operands. */
static bool can_guard(Term a, Term b) {
    return (a.type.structure <= VEC4 || a.type.structure == COMPLEX) &&
           (b.type.structure <= VEC4 || b.type.structure == COMPLEX);
}

static Expr *plain_product(Builder *builder, Term a, Term b) {
    bool guarded = can_guard(a, b) && product_needs_guard(a.expr, b.expr);
    return call_as_it_is(builder, builtin_named(guarded ? "_times" : ".mul"), (Term[]){a, b}, 2);
}

static Expr *plain_quotient(Builder *builder, Term a, Term b) {
    bool guarded = can_guard(a, b) && b.expr && quotient_needs_guard(a.expr, b.expr);
    return call_as_it_is(builder, builtin_named(guarded ? "_over" : ".div"), (Term[]){a, b}, 2);
}

/* A sign goes outside, where a sum can take it up, and a literal goes first. */
static Expr *multiply(Builder *builder, Term a, Term b, Type type) {
    if (is_zero(a) || is_zero(b)) return NULL;
    if (term_is_literal(a) && term_is_literal(b)) return algebra_number(builder, value_of(a.expr) * value_of(b.expr));
    bool negative = is_call(b.expr, ".neg") && !term_is_whole(b);
    if (negative) b = operand_of(b, 0);
    Term factor = term_is_literal(b) ? b : a, other = term_is_literal(b) ? a : b, product = {NULL, type};
    double value = value_of(factor.expr);
    if (fabs(value) != 1 && isnormal(value * scale_of(other)))
        product.expr = rescale(builder, value * scale_of(other), other, type);
    else if (!isnan(value))
        product.expr = scale(builder, factor, other, type);
    else if ((is_sparse(a) || is_sparse(b)) && a.type.structure <= VEC4 && b.type.structure <= VEC4)
        product.expr = by_component(builder, ".mul", a, b, type);
    else
        product.expr = plain_product(builder, a, b);
    return negative ? negate(builder, product) : product.expr;
}

static Expr *divide(Builder *builder, Term a, Term b, Type type) {
    if (is_zero(a)) return NULL;
    if (value_of(b.expr) == 1) return a.expr;
    if (is_sparse(a)) return by_component(builder, ".div", a, b, type);
    bool negative = is_call(a.expr, ".neg");
    Term product = negative ? operand_of(a, 0) : a;
    if (fmod(scale_of(product), value_of(b.expr)) != 0) return plain_quotient(builder, a, b);
    product.expr = rescale(builder, scale_of(product) / value_of(b.expr), product, type);
    return negative ? negate(builder, product) : product.expr;
}

static Expr *power(Builder *builder, Term a, Term b, Type type) {
    if (is_zero(b))
        return algebra_widen(builder, (Term){algebra_number(builder, 1), type_of(SCALAR, F32)}, type.structure);
    return value_of(b.expr) == 1 ? a.expr : call_as_it_is(builder, builtin_named("pow"), (Term[]){a, b}, 2);
}

static Expr *choose(Builder *builder, const Builtin *row, const Term *operands) {
    if (term_is_literal(operands[0])) return operands[is_zero(operands[0]) ? 2 : 1].expr;
    return is_zero(operands[1]) && is_zero(operands[2]) ? NULL : call_as_it_is(builder, row, operands, 3);
}

/* Of the tests that rules make: 0 or 1, or -1 if the op is none of them. */
static int test_literals(const Builtin *row, double a, double b) {
    switch (row->op) {
    case OP_EQUAL: return a == b;
    case OP_LESS_EQUAL: return a <= b;
    case OP_GREATER_EQUAL: return a >= b;
    case OP_AND: return a != 0 && b != 0;
    case OP_OR: return a != 0 || b != 0;
    default: return -1;
    }
}

static bool dot_goes_by_component(Term a, Term b) {
    return is_sparse(a) || is_sparse(b) || (is_vector(a.type.structure) && product_needs_guard(a.expr, b.expr));
}

Expr *algebra_call(Builder *builder, const Builtin *row, const Term *operands, size_t count, Type type) {
    if (!count) return build_call(builder, row, NULL, 0);
    Term a = operands[0], b = operands[count - 1];
    if (row->form == FORM_CONSTRUCT) return algebra_construct(builder, operands, count, type);
    if (row->form == FORM_PICK) return algebra_swizzle(builder, row->name, a);
    if (row->form == FORM_COLUMN)
        return b.expr ? column(builder, a, (unsigned)value_of(expr_unnamed(b.expr)) - 1) : NULL;
    if (row->form == FORM_SELECT) return choose(builder, row, operands);
    if (row->op == OP_NEGATE) return negate(builder, a);
    if (row->op == OP_ADD || row->op == OP_SUBTRACT) return add(builder, a, b, row->op == OP_SUBTRACT, type);
    if (row->op == OP_MULTIPLY) return multiply(builder, a, b, type);
    if (row->op == OP_DIVIDE) return divide(builder, a, b, type);
    if (row->op == OP_POW) return power(builder, a, b, type);
    int outcome =
        term_is_literal(a) && term_is_literal(b) ? test_literals(row, value_of(a.expr), value_of(b.expr)) : -1;
    if (outcome >= 0) return algebra_number(builder, outcome);
    if ((is(row, "dot") || is(row, "cross")) && (is_zero(a) || is_zero(b))) return NULL;
    if (is(row, "dot") && dot_goes_by_component(a, b)) return by_component(builder, ".mul", a, b, type);
    return call_as_it_is(builder, row, operands, count);
}
