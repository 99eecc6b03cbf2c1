/* The tools by which the tape writes adjoints. The variables that it adds to a user's have names that start with a
 * digit, as none of those can. */
#include "lang/derive/adjoint.h"

#include "binding/owner.h"
#include "binding/traced.h"
#include "binding/value.h"
#include "lang/rewrite.h"
#include "runtime/pending.h"

static int make_variable(lua_State *L) {
    push_variable_expression(L, lua_tostring(L, 1));
    return 1;
}

/* Takes an Expr, and the WIDE_ flags that each of its results is to have. */
static int fix_defaults(lua_State *L) {
    Expr *root = expression_root(L, check_expression(L, 1));
    expression_new(L);
    STATUS(status);
    Builder builder = {.status = &status};
    Expr *widths = build_whole(&builder, lua_tointeger(L, 2));
    Expr *results[LIMIT_RESULTS];
    for (size_t i = 0; i < expr_result_count(root); i++)
        results[i] = build_binary(&builder, ".defaults", expr_result(root, i), widths);
    expression_finish(L, &builder, build_tuple(&builder, results, expr_result_count(root)));
    return 1;
}

static const uint8_t *check_roles(lua_State *L, Formula *formula) {
    STATUS(status);
    const uint8_t *roles = formula_roles(formula, &status);
    raise_if_failed(L, &status);
    return roles;
}

/* Gives an Expr's variables in order, the set of those that stand bare, and the set of those that it indexes. */
static int list_variables(lua_State *L) {
    Formula *formula = expression_formula(L, check_expression(L, 1));
    const uint8_t *roles = check_roles(L, formula);
    enum { NAMES = 2, BARE, INDEXED };
    for (int i = NAMES; i <= INDEXED; i++) lua_newtable(L);
    for (uint32_t i = 0; i < formula->names.entries.count; i++) {
        const char *name = table_key(&formula->names, i);
        lua_pushstring(L, name);
        lua_rawseti(L, NAMES, i + 1);
        lua_pushboolean(L, roles[i] & ROLE_VALUE);
        lua_setfield(L, BARE, name);
        lua_pushboolean(L, roles[i] & ROLE_TABLE);
        lua_setfield(L, INDEXED, name);
    }
    return 3;
}

/* Adjoints. Both tools take an Expr, its variables, and a list with a seed or false for each of its first results. */

enum { EXPR = 1, VARIABLES, SEEDS, WANTED, BINS, FLAT_BINS, TABLES };

/* The value is on top of the stack. */
static Variable bind_variable(lua_State *L, uint8_t role) {
    const Array *array = any_array_test(L, -1);
    Value value;
    if (!array && test_value(L, -1, true, &value)) return (Variable){.kind = VARIABLE_VALUE, .type = value.type};
    if (!array) return (Variable){.kind = VARIABLE_NONE, .type = {SCALAR, BOOL, true}};
    return (Variable){
        .kind = role == ROLE_TABLE ? VARIABLE_TABLE : VARIABLE_ARRAY,
        .indexed = role & ROLE_TABLE,
        .edge = array->edge,
        .type = array->type,
        .outline = {.known = true, .rank = (uint8_t)array->axes.rank, .long_count = array->axes.count > INT32_MAX}};
}

static Scope push_scope(lua_State *L, Formula *formula) {
    const uint8_t *roles = check_roles(L, formula);
    Variable *variables = lua_newuserdatauv(L, formula->names.entries.count * sizeof(Variable), 0);
    for (uint32_t i = 0; i < formula->names.entries.count; i++) {
        lua_getfield(L, VARIABLES, table_key(&formula->names, i));
        variables[i] = bind_variable(L, roles[i]);
        lua_pop(L, 1);
    }
    return (Scope){.names = &formula->names, .variables = variables, .unbound = "has no value"};
}

/* NULL unless the value is an Expr. */
static Expr *root_at(lua_State *L, int index) {
    Expression *expression = object_test(L, index, CLASS_EXPR);
    return expression ? expression_root(L, expression) : NULL;
}

static void read_seeds(lua_State *L, Expr **seeds) {
    for (int i = 0; i < LIMIT_RESULTS; i++) {
        lua_rawgeti(L, SEEDS, i + 1);
        seeds[i] = root_at(L, -1);
        lua_pop(L, 1);
    }
}

/* A list of Exprs that is released with its owner. Some may be NULL. */
static void release_roots(void *contents) {
    ExprList *roots = contents;
    for (uint32_t i = 0; i < roots->count; i++) expr_release(roots->items[i]);
    free((void *)roots->items);
    *roots = (ExprList){0};
}

static void derive_into(ExprList *adjoints, const Primal *primal, const bool *wanted) {
    Builder *builder = primal->builder;
    uint32_t count = primal->scope->names->entries.count;
    if (LIST_RESERVE(*adjoints, count, builder->status) && adjoint_of_values(primal, wanted, adjoints->items))
        adjoints->count = count;
    for (uint32_t i = 0; i < adjoints->count; i++)
        if (adjoints->items[i]) expr_retain(adjoints->items[i]);
    builder->budget = &primal->library->budget;
    expr_release(builder_close(builder, primal->root));
}

/* Also takes the set of the variables that are wanted. Gives their adjoints by name, but for those that are zero. */
static int derive_values(lua_State *L) {
    Formula *formula = expression_formula(L, check_expression(L, EXPR));
    Scope scope = push_scope(L, formula);
    uint32_t count = formula->names.entries.count;
    bool *wanted = lua_newuserdatauv(L, count, 0);
    for (uint32_t i = 0; i < count; i++) {
        wanted[i] = lua_getfield(L, WANTED, table_key(&formula->names, i)) != LUA_TNIL;
        lua_pop(L, 1);
    }
    ExprList *adjoints = owner_new(L, CLASS_TEMPORARY, sizeof(ExprList), 0, release_roots);
    lua_toclose(L, -1);
    Expr *seeds[LIMIT_RESULTS];
    read_seeds(L, seeds);
    STATUS(status);
    Builder builder = {.status = &status};
    derive_into(adjoints, &(Primal){&state_of(L)->runtime.library, &builder, formula->root, &scope, seeds}, wanted);
    raise_if_failed(L, &status);

    lua_newtable(L);
    for (uint32_t i = 0; i < count; i++) {
        if (!adjoints->items[i]) continue;
        Expression *adjoint = expression_new(L);
        adjoint->formula.root = expr_retain(adjoints->items[i]);
        lua_setfield(L, -2, table_key(&formula->names, i));
    }
    return 1;
}

/* Pushes what holds them. */
static Neighbours push_neighbours(lua_State *L, unsigned rank) {
    Table *names = &expression_new(L)->formula.names;
    STATUS(status);
    for (lua_pushnil(L); lua_next(L, TABLES); lua_pop(L, 1))
        table_add(names, lua_tostring(L, -2), lua_rawlen(L, -2), &status);
    raise_if_failed(L, &status);
    Expr **tables = lua_newuserdatauv(L, names->entries.count * sizeof(Expr *), 0);
    for (uint32_t i = 0; i < names->entries.count; i++) {
        lua_getfield(L, TABLES, table_key(names, i));
        tables[i] = root_at(L, -1);
        lua_pop(L, 1);
    }
    return (Neighbours){.rank = rank, .names = names, .tables = tables};
}

/* Also takes the name of an indexed array, and the rest of an Indexed, with its neighbours' tables by name or nil.
 * Gives the adjoint and whether it is a stencil's, or nothing for zero. */
static int derive_reads(lua_State *L) {
    lua_settop(L, TABLES);
    Formula *formula = expression_formula(L, check_expression(L, EXPR));
    Scope scope = push_scope(L, formula);
    Indexed indexed = {.variable = table_find(&formula->names, lua_tostring(L, WANTED), lua_rawlen(L, WANTED)),
                       .bins = root_at(L, BINS),
                       .flat_bins = root_at(L, FLAT_BINS)};
    Neighbours neighbours;
    if (lua_istable(L, TABLES)) {
        neighbours = push_neighbours(L, scope.variables[indexed.variable].outline.rank);
        indexed.neighbours = &neighbours;
    }
    expression_new(L);
    Expr *seeds[LIMIT_RESULTS];
    read_seeds(L, seeds);
    STATUS(status);
    Builder builder = {.status = &status};
    Primal primal = {&state_of(L)->runtime.library, &builder, formula->root, &scope, seeds};
    bool is_stencil = false;
    Expr *adjoint = adjoint_of_reads(&primal, &indexed, &is_stencil);
    expression_finish(L, &builder, adjoint ? adjoint : formula->root);
    lua_pushboolean(L, is_stencil);
    return adjoint ? 2 : 0;
}

/* Steps */

static bool can_be_step(Expr *root, Status *status) {
    ExprList list = {0};
    bool can = expr_list(root, &list, status);
    for (uint32_t i = 0; i < list.count; i++) can &= pending_can_wait_for(list.items[i]);
    free((void *)list.items);
    return can;
}

/* Gives an Expr as an operator has it, with its variables named 1, 2 and so on; or nothing if no operator could be like
 * it. Then whether it is just its one variable. */
static int make_step(lua_State *L) {
    const Formula *formula = expression_formula(L, check_expression(L, 1));
    STATUS(status);
    bool can = can_be_step(formula->root, &status);
    raise_if_failed(L, &status);
    if (!can) return 0;
    Expr **variables = lua_newuserdatauv(L, formula->names.entries.count * sizeof(Expr *), 0);
    Expression *step = expression_new(L);
    Builder builder = {.status = &status};
    build_operands(&builder, step, variables, (int)formula->names.entries.count);
    expression_finish(L, &builder, build_substitution(&builder, formula->root, &formula->names, variables));
    lua_pushboolean(L, formula->root->kind == EXPR_VARIABLE);
    return 2;
}

void add_adjoint_tools(lua_State *L) {
    static const luaL_Reg tools[] = {{"variable", make_variable},
                                     {"variables_of", list_variables},
                                     {"derive_values", derive_values},
                                     {"derive_reads", derive_reads},
                                     {"as_step", make_step},
                                     {"with_defaults", fix_defaults},
                                     {NULL, NULL}};
    add_functions(L, tools);
}
