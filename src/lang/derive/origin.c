#include "lang/derive/origin.h"

#include <string.h>

#include "base/stack.h"
#include "lang/derive/derivative.h"
#include "lang/rewrite.h"

void origin_free(Origin *origin) {
    table_free(&origin->names);
    free(origin->roles);
    free(origin->variables);
    free(origin->retaken_variables);
    charge_refund(&origin->charge);
    free(origin);
}

static Expr *private_copy(Library *library, Expr *root, Status *status) {
    Builder builder = {.status = status, .budget = &library->budget};
    return builder_close(&builder, build_instance(&builder, root, &(Table){0}, NULL));
}

static uint8_t widths_of_casts(Expr *root, Status *status) {
    ExprList list = {0};
    uint8_t widths = 0;
    expr_list(root, &list, status);
    for (uint32_t i = 0; i < list.count; i++) widths |= check_cast_width(list.items[i]);
    free(list.items);
    return widths;
}

/* The caller releases it, whatever happens. */
static Origin *origin_new(Library *library, Expr *root, const Scope *scope, Status *status) {
    uint32_t count = scope->names->entries.count;
    Origin *origin = NEW(Origin, 1, status);
    if (!origin) return NULL;
    origin->references = 1;
    for (uint32_t i = 0; i < count; i++)
        table_add(&origin->names, table_key(scope->names, i), scope->names->entries.items[i].size, status);
    origin->variables = memory_copy(scope->variables, count * sizeof(Variable), status);
    origin->retaken_variables = NEW(Variable, count, status);
    origin->roles = NEW(uint8_t, count, status);
    if (!status_ok(status)) return origin;

    expr_roles(root, &origin->names, origin->roles, status);
    coverage_find(root, &origin->coverage, status);
    origin->widths = widths_of_casts(root, status);
    origin->source = private_copy(library, root, status);
    size_t bytes = sizeof *origin + table_footprint(&origin->names) + count * (2 * sizeof(Variable) + 1);
    charge_add(&origin->charge, &library->budget, bytes);
    return origin;
}

static Expr *wrap_results(Builder *builder, Origin *origin, Expr *written) {
    uint32_t count = origin->names.entries.count;
    Expr **operands = NEW(Expr *, count + 1, builder->status), *results[LIMIT_RESULTS];
    if (!operands) return NULL;
    for (uint32_t i = 0; i < count; i++)
        operands[i] = build_variable(builder, table_key(&origin->names, i), origin->names.entries.items[i].size);
    for (size_t i = 0; i < expr_result_count(written); i++) {
        operands[count] = expr_result(written, i);
        results[i] = build_derived(builder, origin, i, operands);
    }
    free(operands);
    return build_tuple(builder, results, expr_result_count(written));
}

Expr *origin_derive(Library *library, Builder *builder, Expr *root, const Scope *scope, uint32_t by, bool gradient) {
    uint8_t structures[LIMIT_RESULTS] = {0};
    Expr *written = derivative_build(library, builder, root, scope, by, gradient, structures);
    Origin *origin = written ? origin_new(library, root, scope, builder->status) : NULL;
    Expr *result = NULL;
    if (origin && status_ok(builder->status)) {
        origin->by = by;
        origin->is_gradient = gradient;
        memcpy(origin->structures, structures, sizeof structures);
        result = wrap_results(builder, origin, written);
    }
    origin_release(origin);
    return result;
}

static bool is_typed(Type type, Component component) { return !type.untyped && type.component == component; }

static bool is_same(Type a, Type b) { return type_equal(a, b) && a.untyped == b.untyped; }

/* A derivative is written alike for all floats of one structure, unless both widths meet. */
static bool serves(const Variable *variables, const Type *types, size_t count) {
    bool same = true, has_f32 = false, has_f64 = false;
    for (size_t i = 0; i < count; i++) {
        Type written = variables[i].type, type = types[i];
        if (!type_is_known(type)) continue;
        if (type.structure != written.structure || is_float(type.component) != is_float(written.component))
            return false;
        same &= is_same(type, written);
        has_f32 |= is_typed(type, F32);
        has_f64 |= is_typed(type, F64);
    }
    return same || !has_f32 || !has_f64;
}

static Variable variable_for(const Origin *origin, size_t i, Type type) {
    Variable variable = origin->variables[i];
    if (!type_is_known(type)) return variable;
    variable.type = type;
    if (!variable.indexed) variable.kind = type.untyped ? VARIABLE_VALUE : VARIABLE_ARRAY;
    return variable;
}

/* This recurses through derivatives of derivatives. */
static bool retake(Library *library, Origin *origin, const Type *types, Status *status) {
    bool current = origin->retaken;
    for (size_t i = 0; i < origin->names.entries.count; i++) {
        Variable variable = variable_for(origin, i, types[i]);
        current &= is_same(origin->retaken_variables[i].type, variable.type);
        origin->retaken_variables[i] = variable;
    }
    if (current) return true;
    expr_release(origin->retaken);
    origin->retaken = NULL;
    if (stack_is_low()) {
        status_fail(status, STACK_TOO_SMALL);
        return false;
    }

    Builder builder = {.status = status, .budget = &library->budget};
    Scope scope = {.names = &origin->names, .variables = origin->retaken_variables};
    Expr *derivative = derivative_build(library, &builder, origin->source, &scope, origin->by, origin->is_gradient,
                                        origin->retaken_structures);
    origin->retaken = builder_close(&builder, derivative);
    return origin->retaken;
}

Structure origin_structure(Library *library, const Expr *derived, const Type *types, Status *status) {
    Origin *origin = derived->origin;
    if (serves(origin->variables, types, derived->count - 1)) return origin->structures[derived->part];
    return retake(library, origin, types, status) ? origin->retaken_structures[derived->part] : SCALAR;
}

typedef struct {
    Library *library;
    const Parts *parts;
} Resolver;

static Expr *resolve(const void *context, Builder *builder, Expr *expr, Expr *const *operands) {
    const Resolver *resolver = context;
    if (expr->kind != EXPR_DERIVED) return NULL;
    Origin *origin = expr->origin;
    uint32_t count = expr->count - 1;
    Type *types = NEW(Type, count, builder->status);
    if (!types) return NULL;
    for (uint32_t i = 0; i < count; i++) types[i] = resolver->parts->types[expr->operands[i]->index];
    Expr *result = operands[count];
    if (!serves(origin->variables, types, count) && retake(resolver->library, origin, types, builder->status))
        result = build_instance(builder, expr_result(origin->retaken, expr->part), &origin->names, operands);
    free(types);
    return result;
}

Expr *origin_resolve(Library *library, Builder *builder, Expr *root, const Scope *scope) {
    ExprList list = {0};
    bool any = expr_list(root, &list, builder->status) && expr_list_has(&list, EXPR_DERIVED);
    free(list.items);
    Parts parts = {0};
    if (any && check_parts(library, root, scope, &parts, builder->status))
        root = build_rewrite(builder, &parts.list, resolve, &(Resolver){library, &parts});
    parts_free(&parts);
    return status_ok(builder->status) ? root : NULL;
}
