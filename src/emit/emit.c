#include "emit/emit.h"

#include <inttypes.h>

#include "emit/function.h"

/* A variable named like the struct of a function's results would hide it. */
static void reserve_tuple_type(Unit *unit, const char *function) {
    Buffer name = buffer_new(unit->status);
    unit_write_name(unit, &name, function, true);
    buffer_put(&name, "_result");
    unit_lacks(unit, buffer_text(&name));
    buffer_free(&name);
}

/* An expression has no `name`. */
static bool open_checked(Function *function, Unit *unit, Library *library, Expr *root, const Scope *scope,
                         const char *name, Type *types) {
    Graph graph = {0};
    *function = (Function){0};
    unit->library = library;
    Scope for_target = *scope;
    for_target.lacks_f64 = !unit->target->types[F64].scalar;
    if (check_expr(library, root, &for_target, &graph, unit->status)) {
        for (uint32_t i = 0; i < graph.results.count; i++) {
            types[i] = graph_result_type(&graph, i);
            types[i].untyped = false;
        }
        if (name && graph.results.count > 1) reserve_tuple_type(unit, name);
        function_open(function, unit, &graph, scope->names, scope->variables);
    }
    function->graph.settled = graph.settled; /* the origins of its nodes */
    graph.settled = NULL;
    graph_free(&graph);
    return status_ok(unit->status);
}

/* The helper is named after its text, so that only equal ones share a guard. */
static void write_as_call(Function *function) {
    Unit *unit = function->unit;
    Draft draft = draft_make(function, true);
    Buffer text = buffer_new(unit->status);
    FILL(unit, &text, "$0\n$1$2", buffer_text(&draft.parameters), buffer_text(&draft.statements),
         buffer_text(&draft.results));
    uint64_t hash = hash_bytes(buffer_text(&text), buffer_size(&text));
    for (uint32_t i = 0; i < function->graph.results.count; i++)
        hash = hash * 257 + graph_result_type(&function->graph, i).component;
    Name name = unit_name(unit, "expr_%016" PRIx64, hash);
    buffer_clear(&text);
    draft_write(&draft, function, &text, unit->target->syntax->helper, name.text);
    buffer_put(&text, "\n");
    unit_add_helper(unit, name.text, buffer_text(&text));
    buffer_format(&unit->code, "%s(%s)", name.text, buffer_text(&draft.arguments));
    draft_free(&draft);
    buffer_free(&text);
}

bool emit_expression(Unit *unit, Library *library, Expr *root, const Scope *scope, Type *types) {
    Function function;
    if (open_checked(&function, unit, library, root, scope, NULL, types) &&
        !function_write_expression(&function, &unit->code))
        write_as_call(&function);
    function_close(&function);
    return status_ok(unit->status);
}

bool emit_function(Unit *unit, Library *library, Expr *root, const Scope *scope, const char *name, Type *types) {
    Function function;
    Buffer own = buffer_new(unit->status);
    unit_need(unit, unit->target->before_any);
    /* A parameter's type may be a helper, whose name no parameter may then take. */
    for (uint32_t i = 0; i < scope->names->entries.count; i++) unit_type(unit, scope->variables[i].type);
    if (open_checked(&function, unit, library, root, scope, name, types)) {
        unit_write_name(unit, &own, name, true);
        function_write_definition(&function, &unit->code, unit->target->syntax->function, buffer_text(&own));
    }
    buffer_free(&own);
    function_close(&function);
    return status_ok(unit->status);
}
