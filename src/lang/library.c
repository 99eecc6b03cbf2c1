#include "lang/library.h"

#include <stdio.h>
#include <string.h>

#include "base/names.h"
#include "lang/check/slips.h"
#include "lang/derive/derivative.h"
#include "lang/derive/tangent.h"
#include "lang/rewrite.h"

static void definition_free(Definition *definition) {
    table_free(&definition->parameters);
    expr_release(definition->body);
    charge_refund(&definition->charge);
}

void library_free(Library *library) {
    for (uint32_t i = 0; i < library->definitions.count; i++) definition_free(&library->definitions.items[i]);
    for (uint32_t i = 0; i < library->instances.count; i++) instance_free(library->instances.items[i]);
    for (uint32_t i = 0; i < library->rules.count; i++) rule_free(library->rules.items[i]);
    free(library->rules.items);
    table_free(&library->rule_keys);
    free(library->definitions.items);
    free(library->instances.items);
    table_free(&library->names);
    table_free(&library->signatures);
    *library = (Library){0};
}

/* An argument that the body ignores must still be bound and well typed, as in a call of a built-in. */
static Expr *using_all_parameters(const Table *parameters, Expr *body, Budget *budget, Status *status) {
    Table used = {0};
    Builder builder = {.status = status, .budget = budget};
    expr_variables(body, &used, status);
    for (uint32_t i = 0; i < parameters->entries.count; i++) {
        const char *parameter = table_key(parameters, i);
        if (table_find(&used, parameter, strlen(parameter)) == NOT_FOUND)
            body = build_unused(&builder, build_variable(&builder, parameter, strlen(parameter)), body);
    }
    table_free(&used);
    return builder_close(&builder, body);
}

static bool draws_once(Expr *body, Status *status) {
    ExprList list = {0};
    bool found = false;
    if (body) expr_list(body, &list, status);
    for (uint32_t i = 0; i < list.count; i++)
        found |= list.items[i]->kind == EXPR_CALL && list.items[i]->builtin->form == FORM_RANDOM &&
                 list.items[i]->count == 1;
    free(list.items);
    return found;
}

bool library_define(Library *library, const char *name, Table *parameters, Expr *body, Status *status) {
    if (builtin_named(name)) status_fail(status, "'%s' is a built-in function, and cannot be defined again", name);
    Definition definition = {*parameters, draws_once(body, status),
                             .body = using_all_parameters(parameters, body, &library->budget, status)};
    charge_add(&definition.charge, &library->budget, sizeof definition + strlen(name) + table_footprint(parameters));
    *parameters = (Table){0};
    uint32_t number = NOT_FOUND;
    if (status_ok(status) && LIST_RESERVE(library->definitions, 1, status))
        number = table_add(&library->names, name, strlen(name), status);
    if (number == NOT_FOUND) {
        definition_free(&definition);
        return false;
    }
    if (number < library->definitions.count)
        definition_free(&library->definitions.items[number]);
    else
        library->definitions.count++;
    library->definitions.items[number] = definition;
    return true;
}

static void fail_unknown(const Library *library, Builder *builder, const char *name, size_t size) {
    char misspelt[48];
    snprintf(misspelt, sizeof misspelt, "%.*s", (int)size_min(size, 40), name);
    const char *instead = slip_for_function(misspelt);
    if (instead) place_fail(builder->place, builder->status, "unknown function '%s' (%s)", misspelt, instead);
    Suggestion suggestion = {.misspelt = misspelt};
    for (uint32_t i = 0; i < library->names.entries.count; i++)
        suggestion_offer(&suggestion, table_key(&library->names, i));
    for (size_t i = 0; i < builtin_count; i++)
        if (builtin_is_listed(&builtin_table[i])) suggestion_offer(&suggestion, builtin_table[i].name);
    if (suggestion.best)
        place_fail(builder->place, builder->status, "unknown function '%s' (did you mean '%s'?)", misspelt,
                   suggestion.best);
    place_fail(builder->place, builder->status, "unknown function '%s'", misspelt);
}

Expr *library_call(const Library *library, Builder *builder, const char *name, size_t size, Expr *const *arguments,
                   size_t count) {
    const Builtin *builtin = builtin_find(name, size);
    if (!library) {
        char hidden[32];
        snprintf(hidden, sizeof hidden, ".%.*s", (int)size - 1, name + 1);
        return build_call(builder, builtin ? builtin : builtin_named(hidden), arguments, count);
    }
    if (builtin && builtin->form == FORM_RANDOM && count == 1 && library->open_loops)
        place_fail(
            builder->place, builder->status,
            "inside a loop '%s' needs a second argument, or every round would draw the same (write '%s(seed, i)')",
            builtin->name, builtin->name);
    if (builtin && builtin->form == FORM_DERIVATIVE && count == 2)
        return derivative_defer(builder, arguments[0], arguments[1]);
    if (builtin) {
        Expr *call = build_call(builder, builtin, arguments, count);
        if (call && builtin->op == OP_POW) call->by_name = name[0] != '.';
        return call;
    }
    uint32_t number = table_find(&library->names, name, size);
    if (number == NOT_FOUND) {
        fail_unknown(library, builder, name, size);
        return NULL;
    }
    const Definition *definition = &library->definitions.items[number];
    uint32_t wanted = definition->parameters.entries.count;
    if (count != wanted)
        place_fail(builder->place, builder->status, "'%.40s' takes %u argument%s, not %zu",
                   table_key(&library->names, number), wanted, wanted == 1 ? "" : "s", count);
    if (definition->draws_once && library->open_loops)
        place_fail(builder->place, builder->status,
                   "'%.40s' draws a random number without a second argument, which is needed inside a loop",
                   table_key(&library->names, number));
    return build_substitution(builder, definition->body, &definition->parameters, arguments);
}
