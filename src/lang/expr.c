#include "lang/expr.h"

#include <string.h>

#include "base/limits.h"
#include "lang/derive/origin.h"
#include "lang/derive/steepness.h"

/* Drops a reference, and gives the chain of the dead, with the node before them if that was its last. */
static Expr *drop(Expr *expr, Expr *dead) {
    if (!expr || --expr->references) return dead;
    expr->next_dead = dead;
    return expr;
}

static Expr *drop_origin(Origin *origin, Expr *dead) {
    if (--origin->references) return dead;
    dead = drop(origin->source, dead);
    dead = drop(origin->retaken, dead);
    origin_free(origin);
    return dead;
}

/* The dead wait in a chain, so that no depth of graph recurses. */
static void free_dead(Expr *dead) {
    while (dead) {
        Expr *expr = dead;
        dead = expr->next_dead;
        for (uint32_t i = 0; i < expr->count; i++) dead = drop(expr->operands[i], dead);
        if (expr->kind == EXPR_DERIVED) dead = drop_origin(expr->origin, dead);
        source_release(expr->place.source);
        charge_refund(&expr->charge);
        free(expr);
    }
}

void expr_release(Expr *expr) { free_dead(drop(expr, NULL)); }

void origin_release(Origin *origin) {
    if (origin) free_dead(drop_origin(origin, NULL));
}

Expr *builder_close(Builder *builder, Expr *result) {
    result = status_ok(builder->status) ? expr_retain(result) : NULL;
    for (uint32_t i = 0; i < builder->made.count; i++) {
        Expr *made = builder->made.items[i];
        if (builder->budget) (made->charge.budget = builder->budget)->used += made->charge.bytes;
        expr_release(made);
    }
    free(builder->made.items);
    return result;
}

bool expr_fail_size(Place place, Status *status) {
    return place_fail(place, status, "the expression expands past the limit of %d operations", LIMIT_OPERATIONS);
}

bool expr_fail_steps(Place place, Status *status) {
    return place_fail(place, status, "working through the expression goes past the limit of %d steps", LIMIT_STEPS);
}

bool builder_spend(Builder *builder, size_t steps) {
    if ((builder->steps += steps) > LIMIT_STEPS) expr_fail_steps(builder->place, builder->status);
    return status_ok(builder->status);
}

bool expr_refuse_tuples(Expr *const *operands, size_t count, Status *status) {
    for (size_t i = 0; i < count && status_ok(status); i++)
        if (operands[i]->kind == EXPR_TUPLE)
            place_fail(operands[i]->place, status,
                       "a tuple cannot stand here (name its parts with 'let (a, b) = ...')");
    return status_ok(status);
}

static Expr *build(Builder *builder, ExprKind kind, Expr *const *operands, size_t count, const char *name,
                   size_t name_size) {
    Status *status = builder->status;
    if (builder->made.count >= LIMIT_OPERATIONS) expr_fail_size(builder->place, status);
    if (name_size > LIMIT_NAME_BYTES)
        place_fail(builder->place, status, "the name '%.20s...' is past the limit of %d characters", name,
                   LIMIT_NAME_BYTES);
    if (!builder_spend(builder, count) || !expr_refuse_tuples(operands, count, status) ||
        !LIST_RESERVE(builder->made, 1, status))
        return NULL;
    size_t links = count + (kind == EXPR_NAMED || kind == EXPR_UNUSED);
    size_t bytes = sizeof(Expr) + links * sizeof(Expr *) + name_size + 1;
    Expr *expr = memory_new(1, bytes, status);
    if (!expr) return NULL;
    *expr =
        (Expr){.references = 1, .kind = kind, .count = (uint32_t)count, .place = builder->place, .charge.bytes = bytes};
    if (expr->place.source) expr->place.source->references++;
    for (size_t i = 0; i < count; i++) {
        expr->operands[i] = expr_retain(operands[i]);
        expr->steep |= operands[i]->steep;
    }
    if (links > count) expr->operands[count] = (Expr *)expr_unnamed(operands[count - 1]);
    if (name) expr->name = memcpy(expr->operands + links, name, name_size);
    return builder->made.items[builder->made.count++] = expr;
}

Expr *build_literal(Builder *builder, Component component, Scalar value) {
    Expr *expr = build(builder, EXPR_LITERAL, NULL, 0, NULL, 0);
    if (expr) {
        expr->component = component;
        expr->value = value;
    }
    return expr;
}

Expr *build_variable(Builder *builder, const char *name, size_t size) {
    return build(builder, EXPR_VARIABLE, NULL, 0, name, size);
}

Expr *build_named(Builder *builder, const char *name, size_t size, Expr *value) {
    return build(builder, EXPR_NAMED, &value, 1, name, size);
}

Expr *build_swizzle(Builder *builder, const char *letters, size_t size, Expr *operand) {
    Expr *expr = build(builder, EXPR_SWIZZLE, &operand, 1, letters, size);
    if (!expr || swizzle_is_valid(expr->name)) return expr;
    place_fail(builder->place, builder->status,
               "there is no component '%.40s' (components are re, im, and up to four of xyzw or rgba)", expr->name);
    return NULL;
}

Expr *build_tuple(Builder *builder, Expr *const *parts, size_t count) {
    if (count > LIMIT_RESULTS)
        place_fail(builder->place, builder->status, "%zu results are past the limit of %d", count, LIMIT_RESULTS);
    return count == 1 ? parts[0] : build(builder, EXPR_TUPLE, parts, count, NULL, 0);
}

Expr *build_unused(Builder *builder, Expr *unused, Expr *result) {
    if (!status_ok(builder->status)) return NULL;
    Expr *parts[LIMIT_RESULTS] = {build(builder, EXPR_UNUSED, (Expr *[]){unused, expr_result(result, 0)}, 2, NULL, 0)};
    for (size_t i = 1; i < expr_result_count(result); i++) parts[i] = result->operands[i];
    return build_tuple(builder, parts, expr_result_count(result));
}

static bool is_tuple(const Expr *expr) { return expr && expr->kind == EXPR_TUPLE; }

static Expr *build_tuple_choice(Builder *builder, const Builtin *select, Expr *const *operands) {
    size_t count = expr_result_count(operands[1]);
    if (count != expr_result_count(operands[2])) {
        place_fail(builder->place, builder->status, "the branches of 'if' give %zu and %zu results", count,
                   expr_result_count(operands[2]));
        return NULL;
    }
    Expr *parts[LIMIT_RESULTS];
    for (size_t i = 0; i < count; i++)
        parts[i] =
            build_call(builder, select, (Expr *[]){operands[0], operands[1]->operands[i], operands[2]->operands[i]}, 3);
    return build_tuple(builder, parts, count);
}

Expr *build_call(Builder *builder, const Builtin *builtin, Expr *const *operands, size_t count) {
    if (!status_ok(builder->status) || !builtin_check_count(builtin, count, builder->place, builder->status))
        return NULL;
    if (count == 3 && builtin->form == FORM_SELECT && (is_tuple(operands[1]) || is_tuple(operands[2])))
        return build_tuple_choice(builder, builtin, operands);
    Expr *expr = build(builder, EXPR_CALL, operands, count, NULL, 0);
    if (!expr) return NULL;
    expr->builtin = builtin;
    expr->steep = call_is_steep(expr);
    return expr;
}

Expr *build_whole(Builder *builder, int64_t whole) { return build_literal(builder, I64, (Scalar){.whole = whole}); }

Expr *build_unary(Builder *builder, const char *name, Expr *a) {
    return build_call(builder, builtin_named(name), &a, 1);
}

Expr *build_binary(Builder *builder, const char *name, Expr *a, Expr *b) {
    return build_call(builder, builtin_named(name), (Expr *[]){a, b}, 2);
}

Expr *build_choice(Builder *builder, Expr *condition, Expr *yes, Expr *no) {
    return build_call(builder, builtin_named("select"), (Expr *[]){condition, yes, no}, 3);
}

Expr *build_value(Builder *builder, const Value *value) {
    Type type = value->type;
    Component held = type.component == BOOL ? BOOL : is_float(type.component) ? F64 : I64;
    Expr *parts[MOST_COMPONENTS] = {0};
    for (unsigned i = 0; i < structure_count(type.structure); i++) {
        parts[i] = build_literal(builder, held, value->at[i]);
        if (!type.untyped && held != BOOL)
            parts[i] = build_call(builder, builtin_named(component_name(type.component)), &parts[i], 1);
    }
    if (type.structure == SCALAR) return parts[0];
    return build_call(builder, builtin_named(structure_name(type.structure)), parts, structure_count(type.structure));
}

Expr *build_derived(Builder *builder, Origin *origin, size_t result, Expr *const *operands) {
    Expr *expr = build(builder, EXPR_DERIVED, operands, origin->names.entries.count + 1, NULL, 0);
    if (!expr) return NULL;
    expr->part = (uint8_t)result;
    expr->origin = origin;
    origin->references++;
    return expr;
}

Expr *build_loop_head(Builder *builder, const char *name, size_t size, Expr *const *operands, size_t count) {
    if (count > 2 + LIMIT_RESULTS)
        place_fail(builder->place, builder->status, "%zu states are past the limit of %d for a loop", count - 2,
                   LIMIT_RESULTS);
    return build(builder, EXPR_HEAD, operands, count, name, size);
}

Expr *build_loop_state(Builder *builder, const char *name, size_t size, Expr *head, size_t part) {
    Expr *state = build(builder, EXPR_STATE, &head, 1, name, size);
    if (state) state->part = (uint8_t)part;
    return state;
}

Expr *build_loop_end(Builder *builder, Expr *const *states, Expr *condition, Expr *next) {
    if (!status_ok(builder->status)) return NULL;
    Expr *head = states[0]->operands[0], *parts[2 * LIMIT_RESULTS + 1];
    size_t count = head->count - 2;
    if (expr_result_count(next) != count) {
        place_fail(builder->place, builder->status, "the loop has %zu state%s, but its body gives %zu value%s", count,
                   count == 1 ? "" : "s", expr_result_count(next), expr_result_count(next) == 1 ? "" : "s");
        return NULL;
    }
    if (!condition) condition = build_literal(builder, BOOL, (Scalar){.whole = 1});
    for (size_t i = 0; i < count; i++) {
        parts[i] = states[i];
        parts[count + 1 + i] = expr_result(next, i);
    }
    parts[count] = build(builder, EXPR_WHILE, (Expr *[]){head, condition}, 2, NULL, 0);
    Expr *end = build(builder, EXPR_END, parts, 2 * count + 1, NULL, 0);
    for (size_t i = 0; i < count; i++)
        if ((parts[i] = build(builder, EXPR_FINAL, &end, 1, NULL, 0))) parts[i]->part = (uint8_t)i;
    return build_tuple(builder, parts, count);
}

Expr *build_copy(Builder *builder, const Expr *expr, Expr *const *operands) {
    builder->place = expr->place;
    if (expr->kind == EXPR_DERIVED) return build_derived(builder, expr->origin, expr->part, operands);
    const char *name = expr->kind == EXPR_CALL || expr->kind == EXPR_LITERAL ? NULL : expr->name;
    Expr *copy = build(builder, expr->kind, operands, expr->count, name, name ? strlen(name) : 0);
    if (!copy) return NULL;
    if (!name) copy->value = expr->value;
    copy->component = expr->component;
    copy->hex = expr->hex;
    copy->part = expr->part;
    if (copy->kind == EXPR_CALL) copy->steep = call_is_steep(copy);
    return copy;
}

size_t swizzle_parse(const char *letters, Structure structure, unsigned picks[4]) {
    if (structure == COMPLEX) {
        picks[0] = !strcmp(letters, "im");
        return picks[0] || !strcmp(letters, "re");
    }
    size_t count = strlen(letters);
    const char *set = strspn(letters, "xyzw") == count ? "xyzw" : "rgba";
    if (!(is_vector(structure) || structure == QUAT) || count > 4 || strspn(letters, set) != count) return 0;
    for (size_t i = 0; i < count; i++) {
        picks[i] = (unsigned)(strchr(set, letters[i]) - set);
        if (picks[i] >= structure_count(structure)) return 0;
    }
    return count;
}

bool swizzle_is_valid(const char *letters) {
    unsigned picks[4];
    return swizzle_parse(letters, VEC4, picks) || swizzle_parse(letters, COMPLEX, picks);
}
