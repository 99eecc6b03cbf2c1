/* This recurses as far as built-ins are written in terms of each other, and never on a user's expression. */
#include "lang/derive/tangent.h"

#include <string.h>

#include "lang/check/check.h"
#include "lang/syntax/parser.h"

/* What the names in a rule or a body stand for. */
typedef struct {
    Table names;
    Dual duals[2 * MOST_PARAMETERS + 1];
    Variable variables[2 * MOST_PARAMETERS + 1];
} Arguments;

static void bind(Arguments *arguments, const char *prefix, Parameter parameter, Dual dual, Status *status) {
    char name[16];
    const char *end = mempcpy(stpcpy(name, prefix), parameter.name, parameter.name_size);
    uint32_t number = table_add(&arguments->names, name, (size_t)(end - name), status);
    if (number == NOT_FOUND) return;
    arguments->duals[number] = dual;
    arguments->variables[number] = (Variable){VARIABLE_ARRAY, .type = type_of(dual.type.structure, F32)};
}

static Dual expand_node(Library *library, Builder *builder, const Expr *expr, const Dual *duals, Dual own) {
    Dual operands[MOST_COMPONENTS] = {{0}};
    Term values[MOST_COMPONENTS] = {{0}};
    for (uint32_t i = 0; i < expr->count; i++) values[i] = dual_value(operands[i] = duals[expr->operands[i]->index]);
    switch (expr->kind) {
    case EXPR_LITERAL: own.value = build_literal(builder, expr->component, expr->value); return own;
    case EXPR_SWIZZLE:
        own.value = algebra_swizzle(builder, expr->name, values[0]);
        own.tangent = algebra_swizzle(builder, expr->name, dual_tangent(operands[0]));
        return own;
    case EXPR_CALL:
        if (!own.value) own.value = algebra_call(builder, expr->builtin, values, expr->count, own.type);
        own.tangent = tangent_of_call(library, builder, expr->builtin, operands, expr->count, dual_value(own));
        return own;
    default: return operands[expr->count - 1];
    }
}

/* A row's derivative, or else its body, checked at one list of structures. */
struct Rule {
    Expr *root;
    Parts parts;
};

void rule_free(Rule *rule) {
    if (rule) {
        parts_free(&rule->parts);
        expr_release(rule->root);
    }
    free(rule);
}

static const Rule *find_rule(Library *library, const Builtin *row, const Arguments *arguments, Status *status) {
    uint16_t key[1 + COUNT_OF(arguments->duals)] = {(uint16_t)(row - builtin_table)};
    for (uint32_t i = 0; i < arguments->names.entries.count; i++) key[1 + i] = arguments->duals[i].type.structure;
    uint32_t number = table_find(&library->rule_keys, key, sizeof key);
    if (number != NOT_FOUND) return library->rules.items[number];
    const char *text = row->derivative ? row->derivative : row->body;
    Scope scope = {&arguments->names, .variables = arguments->variables};
    Rule *rule = NEW(Rule, 1, status);
    if (rule && (rule->root = parse_text(NULL, text, strlen(text), status)) &&
        check_parts(library, rule->root, &scope, &rule->parts, status) && LIST_RESERVE(library->rules, 1, status) &&
        table_add(&library->rule_keys, key, sizeof key, status) != NOT_FOUND)
        return library->rules.items[library->rules.count++] = rule;
    rule_free(rule);
    return NULL;
}

/* Writes a row's rule out over its arguments, and frees those. `value` is what it comes to, if that is known. */
static Dual expand(Library *library, Builder *builder, const Builtin *row, Arguments *arguments, Expr *value) {
    Status *status = builder->status;
    const Rule *rule = status_ok(status) ? find_rule(library, row, arguments, status) : NULL;
    Dual dual = {0};
    Dual *duals = rule && builder_spend(builder, rule->parts.steps) ? NEW(Dual, rule->parts.list.count, status) : NULL;
    for (uint32_t i = 0; duals && i < rule->parts.list.count && status_ok(status); i++) {
        const Expr *expr = rule->parts.list.items[i];
        Dual own = {expr == rule->root ? value : NULL, NULL, rule->parts.types[i]};
        dual = duals[i] = expr->kind == EXPR_VARIABLE
                              ? arguments->duals[table_find(&arguments->names, expr->name, strlen(expr->name))]
                              : expand_node(library, builder, expr, duals, own);
    }
    free(duals);
    table_free(&arguments->names);
    return dual;
}

static bool is_narrower(Type type, Type result) {
    return !type.untyped && component_computed(type.component) == F32 && !result.untyped && result.component == F64;
}

/* As in a call, an operand is converted before a rule or a body sees it: an integer to a float, and an f32 to the f64
 * that it meets. */
static Dual as_float(Builder *builder, Dual operand, Type result) {
    if (!operand.value) return operand;
    if (is_narrower(operand.type, result)) {
        operand.value = build_call(builder, builtin_named("f64"), &operand.value, 1);
        operand.type.component = F64;
    } else if (term_is_whole(dual_value(operand))) {
        Expr *factors[] = {algebra_number(builder, 1), operand.value};
        operand.value = build_call(builder, builtin_named(".mul"), factors, 2);
        operand.type.component = F32;
    }
    return operand;
}

static Expr *follow_rule(Library *library, Builder *builder, const Builtin *row, const Dual *operands, Term result) {
    Parameter parameters[MOST_PARAMETERS];
    Arguments arguments = {0};
    for (size_t i = builtin_parameters(row, parameters); i--;) {
        Term tangent = dual_tangent(operands[i]);
        Dual operand = as_float(builder, operands[i], result.type);
        bind(&arguments, "", parameters[i], (Dual){operand.value, NULL, operand.type}, builder->status);
        bind(&arguments, "d", parameters[i], (Dual){tangent.expr, NULL, tangent.type}, builder->status);
    }
    bind(&arguments, "result", (Parameter){.name = ""}, (Dual){result.expr, NULL, result.type}, builder->status);
    return algebra_widen(builder, dual_value(expand(library, builder, row, &arguments, NULL)), result.type.structure);
}

static Expr *follow_body(Library *library, Builder *builder, const Builtin *row, const Dual *operands, Term result) {
    Parameter parameters[MOST_PARAMETERS];
    Arguments arguments = {0};
    for (size_t i = builtin_parameters(row, parameters); i--;)
        bind(&arguments, "", parameters[i], as_float(builder, operands[i], result.type), builder->status);
    return expand(library, builder, row, &arguments, result.expr).tangent;
}

static Expr *follow_rule_by_component(Library *library, Builder *builder, const Builtin *row, const Dual *operands,
                                      size_t count, Term result) {
    Term parts[4];
    for (unsigned part = 0; part < structure_count(result.type.structure); part++) {
        Dual scalars[MOST_PARAMETERS] = {{0}};
        for (size_t i = 0; i < count; i++) {
            Term value = algebra_component(builder, dual_value(operands[i]), part);
            scalars[i] =
                (Dual){value.expr, algebra_component(builder, dual_tangent(operands[i]), part).expr, value.type};
        }
        parts[part] = algebra_component(builder, result, part);
        parts[part].expr = follow_rule(library, builder, row, scalars, parts[part]);
    }
    return algebra_construct(builder, parts, structure_count(result.type.structure), result.type);
}

static Expr *follow_row(Library *library, Builder *builder, const Builtin *first, const Dual *operands, size_t count,
                        Term result) {
    Type types[MOST_PARAMETERS];
    for (size_t i = 0; i < count; i++) types[i] = dual_tangent(operands[i]).type;
    const Builtin *row = check_find_row(first, types, count);
    if (!row) return NULL; /* it takes only integers */
    if (!row->derivative && !row->body) row = first;
    if (!row->derivative) return follow_body(library, builder, row, operands, result);
    if (is_vector(result.type.structure) && row->scalar_rule)
        return follow_rule_by_component(library, builder, row, operands, count, result);
    return follow_rule(library, builder, row, operands, result);
}

static Expr *follow_chain(Library *library, Builder *builder, const Builtin *row, const Dual *operands, size_t count) {
    Dual left = operands[0];
    for (size_t i = 1; i < count; i++) {
        Dual pair[] = {left, operands[i]};
        left.type = dual_tangent(pair[left.type.structure == SCALAR]).type;
        left.value = algebra_call(builder, row, (Term[]){dual_value(pair[0]), dual_value(pair[1])}, 2, left.type);
        left.tangent = tangent_of_call(library, builder, row, pair, 2, dual_value(left));
    }
    return left.tangent;
}

/* Along each axis, the slope is the difference between the whole indices on either side. */
static Expr *follow_sample(Builder *builder, const Builtin *row, const Dual *operands, size_t count, Type type) {
    Term total = {NULL, type}, point[1 + MOST_SAMPLED_AXES];
    for (size_t axis = 1; axis < count; axis++) {
        if (!operands[axis].tangent) continue;
        Type scalar = operands[axis].type;
        for (size_t i = 0; i < count; i++) point[i] = dual_value(operands[i]);
        point[axis].expr = algebra_call(builder, builtin_named("floor"), &point[axis], 1, scalar);
        Term below = {algebra_call(builder, row, point, count, type), type};
        Term one = {algebra_number(builder, 1), scalar};
        point[axis].expr = algebra_call(builder, builtin_named(".add"), (Term[]){point[axis], one}, 2, scalar);
        Term above = {algebra_call(builder, row, point, count, type), type};

        Term slope = {algebra_call(builder, builtin_named(".sub"), (Term[]){above, below}, 2, type), type};
        Term factors[] = {slope, dual_tangent(operands[axis])};
        Term change = {algebra_call(builder, builtin_named(".mul"), factors, 2, type), type};
        total.expr = algebra_call(builder, builtin_named(".add"), (Term[]){total, change}, 2, type);
    }
    return total.expr;
}

static Expr *follow_noise(Library *library, Builder *builder, const Builtin *row, const Dual *operands, size_t count,
                          Term result) {
    Expr *seed = count > 1 ? operands[1].value : build_literal(builder, I64, (Scalar){0});
    Expr *shifted[] = {build_call(builder, builtin_named("hash"), &seed, 1),
                       build_literal(builder, I64, (Scalar){.whole = NOISE_KEY_SHIFT})};
    Dual key = {.value = build_call(builder, builtin_named(".shr"), shifted, 2), .type = type_of(SCALAR, U32)};
    return follow_row(library, builder, builtin_named(row->body), (Dual[]){operands[0], key}, 2, result);
}

bool tangent_passes(const Builtin *row, size_t operand, Type type) {
    if (row->form == FORM_SAMPLE) return operand > 0;
    if (row->form == FORM_NOISE) return operand == 0;
    if (type.component == BOOL || row->form >= FORM_ELEMENT) return false;
    if (row->form == FORM_CAST) return is_float(type.component);
    if (row->form == FORM_SELECT) return operand > 0;
    if (row->form == FORM_COLUMN) return operand == 0;
    if (row->domain == INTEGERS && builtin_next(row)) row++;
    return !row->derivative || strcmp(row->derivative, "0") != 0;
}

Expr *tangent_of_call(Library *library, Builder *builder, const Builtin *row, const Dual *operands, size_t count,
                      Term result) {
    bool any = false;
    for (size_t i = 0; i < count; i++) any |= operands[i].tangent && tangent_passes(row, i, result.type);
    if (!any || !status_ok(builder->status)) return NULL;
    if (row->form == FORM_SAMPLE) return follow_sample(builder, row, operands, count, result.type);
    if (row->form == FORM_NOISE) return follow_noise(library, builder, row, operands, count, result);
    if (row->form == FORM_CHAIN && count > 2) return follow_chain(library, builder, row, operands, count);
    if (row->form == FORM_PLAIN || row->form == FORM_CHAIN)
        return follow_row(library, builder, row, operands, count, result);
    /* The other forms only pass their operands on. */
    Term terms[MOST_COMPONENTS];
    for (size_t i = 0; i < count; i++)
        terms[i] = tangent_passes(row, i, result.type) ? dual_tangent(operands[i]) : dual_value(operands[i]);
    return algebra_call(builder, row, terms, count, result.type);
}
