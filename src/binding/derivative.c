/* e:diff and e:grad. */
#include <string.h>

#include "binding/arguments.h"
#include "binding/expr.h"
#include "binding/kernel.h"
#include "lang/derive/derivative.h"
#include "lang/derive/origin.h"

/* A variable without a type is a number as Lua gives one, which can also serve as a bound, an index or a seed. */
static Scope push_scope(lua_State *L, Formula *formula, uint32_t by, bool gradient) {
    Scope scope = push_typed_scope(L, formula, 3);
    Variable *variables = (Variable *)scope.variables;
    const char *name = table_key(&formula->names, by);
    if (variables[by].indexed) raise_error(L, "there is no derivative by '%s', since it is an indexed array", name);
    if (gradient && variables[by].kind == VARIABLE_NONE) raise_error(L, "the types must give that of '%s'", name);
    if (!is_float(variables[by].type.component))
        raise_error(L, "there is no derivative by '%s', since it is %s", name, type_name(variables[by].type).text);
    if (!gradient && variables[by].type.structure != SCALAR)
        raise_error(L, "diff is by a scalar, but '%s' is %s (use grad)", name, type_name(variables[by].type).text);
    for (uint32_t i = 0; i < formula->names.entries.count; i++) {
        if (variables[i].kind != VARIABLE_NONE && !lua_isnil(L, 3)) continue;
        variables[i].kind = VARIABLE_VALUE;
        variables[i].type = (Type){SCALAR, F64, true};
    }
    return scope;
}

static int differentiate(lua_State *L, bool gradient) {
    Expression *self = check_expression_self(L);
    check_no_more(L, 3, gradient ? "grad" : "diff");
    const char *name = check_text(L, 2, "a variable's name");
    if (gradient && lua_isnil(L, 3)) raise_type(L, 3, "the types", "a table from names to type names");
    Formula *formula = expression_formula(L, self);
    uint32_t by = table_find(&formula->names, name, strlen(name));
    if (by == NOT_FOUND) raise_error(L, "the expression has no variable '%s'", name);
    Scope scope = push_scope(L, formula, by, gradient);
    expression_new(L);
    Library *library = &state_of(L)->runtime.library;
    Expr *root = expression_root(L, self);
    STATUS(status);
    Builder builder = {.status = &status};
    if (lua_isnil(L, 3))
        root = derivative_suppose(library, &builder, root, &scope, by);
    else
        root = origin_derive(library, &builder, root, &scope, by, gradient);
    expression_finish(L, &builder, root);
    return 1;
}

int expression_diff(lua_State *L) { return differentiate(L, false); }
int expression_grad(lua_State *L) { return differentiate(L, true); }
