/* Exprs: parsing, building, and their methods. */
#include <string.h>

#include "binding/arguments.h"
#include "binding/call.h"
#include "binding/expr.h"
#include "binding/hook.h"
#include "binding/kernel.h"
#include "binding/memory.h"
#include "binding/owner.h"
#include "binding/tools.h"
#include "binding/value.h"
#include "lang/rewrite.h"
#include "lang/syntax/parser.h"
#include "lang/syntax/printer.h"

/* The cache of parsed texts is emptied when it holds this much; an entry counts for at least the second. */
enum { MOST_CACHED_TEXT = 512 << 10, LEAST_TEXT_COST = 1 << 10 };
enum { BYTES_PER_NODE = 96 };

/* An expression's size is known only once it is made, so the budget is checked before the next. */
static void check_budget(lua_State *L) {
    Runtime *runtime = &state_of(L)->runtime;
    const Budget *budget = &runtime->library.budget;
    runtime_trim_pools(runtime, 0);
    STATUS(status);
    for (unsigned tries = 0; !budget_check(budget, 0, &status);)
        if (!make_room_for_retry(L, &status, &tries)) raise_status(L, &status);
}

static void release_expression(void *contents) {
    Expression *expression = contents;
    formula_free(&expression->formula);
    charge_refund(&expression->charge);
}

Expression *expression_new(lua_State *L) {
    check_budget(L);
    return owner_new(L, CLASS_EXPR, sizeof(Expression), 0, release_expression);
}

void expression_charge(lua_State *L, Expression *expression, const Table *names) {
    charge_add(&expression->charge, &state_of(L)->runtime.library.budget, table_footprint(names));
}

/* The collector sees only the small userdata, so it is told about large graphs. */
static void report_size(lua_State *L, size_t nodes) {
    size_t bytes = nodes * BYTES_PER_NODE;
    if (bytes >= (64 << 10) && lua_gc(L, LUA_GCISRUNNING) == 1)
#if LUA_VERSION_NUM == 504
        lua_gc(L, LUA_GCSTEP, (int)(bytes >> 10));
#else
        lua_gc(L, LUA_GCSTEP, bytes);
#endif
}

void expression_finish(lua_State *L, Builder *builder, Expr *result) {
    size_t made = builder->made.count;
    builder->budget = &((State *)lua_touserdata(L, STATE_INDEX))->runtime.library.budget;
    ((Expression *)owner_contents(L, -1))->formula.root = builder_close(builder, result);
    raise_if_failed(L, builder->status);
    report_size(L, made);
}

Expr *expression_root(lua_State *L, Expression *expression) {
    if (!expression->formula.root) raise_error(L, "the Expr has been collected");
    expression->used = true;
    return expression->formula.root;
}

Formula *expression_formula(lua_State *L, Expression *expression) {
    if (!expression->has_names) check_budget(L);
    Expr *root = expression_root(L, expression);
    if (expression->has_names) return &expression->formula;
    STATUS(status);
    expression->has_names = expr_variables(root, &expression->formula.names, &status);
    if (!expression->has_names) table_free(&expression->formula.names);
    raise_if_failed(L, &status);
    expression_charge(L, expression, &expression->formula.names);
    return &expression->formula;
}

static Expression *push_parsed(lua_State *L, int index, Status *status) {
    size_t size;
    const char *text = lua_tolstring(L, index, &size);
    Expression *expression = expression_new(L);
    /* A text stands alone, even one that a loop's Lua function gives to dew.map, and so it can be cached. */
    Library *library = &state_of(L)->runtime.library;
    unsigned open_loops = library->open_loops;
    library->open_loops = 0;
    expression->formula.root = parse_text(library, text, size, status);
    library->open_loops = open_loops;
    if (!expression->formula.root) return NULL;
    report_size(L, size / 2);
    return expression;
}

static Expression *replace_text(lua_State *L, int index, Status *status) {
    State *state = state_of(L);
    size_t cost = size_max(lua_rawlen(L, index), LEAST_TEXT_COST);
    push_slot(L, SLOT_TEXTS);
    lua_pushvalue(L, index);
    if (lua_rawget(L, -2) == LUA_TNIL) {
        lua_pop(L, 2);
        if (!push_parsed(L, index, status)) {
            lua_pop(L, 1);
            return NULL;
        }
        push_slot(L, SLOT_TEXTS);
        lua_insert(L, -2);
        if (state->cached_text > MOST_CACHED_TEXT) {
            state->cached_text = 0;
            renew_slot(L, SLOT_TEXTS);
        }
        state->cached_text += cost;
        lua_pushvalue(L, index);
        lua_pushvalue(L, -2);
        lua_rawset(L, -4);
    }
    lua_replace(L, index);
    lua_pop(L, 1);
    return owner_contents(L, index);
}

void raise_boolean(lua_State *L, const char *what, const char *constant) {
    raise_error(L, "%s is a Lua boolean, as 'x == 0' gives: use fn.eq or fn.ne (for a constant, write %s)", what,
                constant);
}

Expression *test_expression(lua_State *L, int index, Status *status) {
    index = lua_absindex(L, index);
    Expression *expression = object_test(L, index, CLASS_EXPR);
    if (expression) return expression;
    if (lua_type(L, index) == LUA_TSTRING) return replace_text(L, index, status);
    if (lua_isfunction(L, index)) return trace_function(L, index, true);
    if (lua_isboolean(L, index)) raise_boolean(L, "an expression", "dew.parse \"true\"");
    Value value;
    if (any_array_test(L, index)) raise_error(L, "an array cannot be part of an expression: bind it to a variable");
    if (!test_value(L, index, true, &value))
        raise_type(L, index, "an expression", "text, an Expr, a value or a Lua function");
    expression = expression_new(L);
    Builder builder = {.status = status};
    expression_finish(L, &builder, build_value(&builder, &value));
    lua_replace(L, index);
    return expression;
}

Expression *check_expression(lua_State *L, int index) {
    STATUS(status);
    Expression *expression = test_expression(L, index, &status);
    if (!expression) raise_error(L, "%s", status.message);
    return expression;
}

void check_operands(lua_State *L, int first) {
    for (int i = first; i <= lua_gettop(L); i++)
        if (lua_type(L, i) == LUA_TSTRING || lua_isfunction(L, i) || lua_isnil(L, i))
            raise_type(L, i, lua_pushfstring(L, "operand %d", i - first + 1), "an Expr or a value");
}

Expr **gather_roots(lua_State *L, int first) {
    int count = lua_gettop(L) - first + 1;
    luaL_checkstack(L, 8, NULL);
    for (int i = 0; i < count; i++) check_expression(L, first + i);
    Expr **roots = lua_newuserdatauv(L, (size_t)count * sizeof(Expr *), 0);
    expression_new(L);
    for (int i = 0; i < count; i++) roots[i] = expression_root(L, owner_contents(L, first + i));
    return roots;
}

void push_call_expression(lua_State *L, const char *name) {
    size_t count = (size_t)lua_gettop(L);
    Expr **arguments = gather_roots(L, 1);
    STATUS(status);
    Builder builder = {.status = &status};
    expression_finish(L, &builder,
                      library_call(&state_of(L)->runtime.library, &builder, name, strlen(name), arguments, count));
}

void push_tuple_expression(lua_State *L, int first) {
    size_t count = (size_t)lua_gettop(L) + 1 - (size_t)first;
    Expr **parts = gather_roots(L, first);
    STATUS(status);
    Builder builder = {.status = &status};
    expression_finish(L, &builder, build_tuple(&builder, parts, count));
}

void push_variable_expression(lua_State *L, const char *name) {
    expression_new(L);
    STATUS(status);
    Builder builder = {.status = &status};
    expression_finish(L, &builder, build_variable(&builder, name, strlen(name)));
}

void push_result_type(lua_State *L, const Type *types, size_t count) {
    luaL_Buffer text;
    luaL_buffinit(L, &text);
    for (size_t i = 0; i < count; i++) {
        luaL_addstring(&text, i ? ", " : count > 1 ? "(" : "");
        luaL_addstring(&text, type_name(types[i]).text);
    }
    luaL_addstring(&text, count > 1 ? ")" : "");
    luaL_pushresult(&text);
}

static int dew_parse(lua_State *L) {
    check_no_more(L, 1, "parse");
    if (lua_type(L, 1) != LUA_TSTRING) raise_type(L, 1, "the argument of dew.parse", "a string");
    STATUS(status);
    push_parsed(L, 1, &status);
    raise_if_failed(L, &status);
    return 1;
}

static int dew_vars(lua_State *L) {
    int count = lua_gettop(L);
    if (!count) raise_type(L, 1, "a variable's name", "a string");
    for (int i = 1; i <= count; i++) {
        push_variable_expression(L, check_name(L, i, "a variable's name"));
        lua_replace(L, i);
    }
    return count;
}

static int dew_var(lua_State *L) {
    check_no_more(L, 1, "var");
    return dew_vars(L);
}

static int dew_tuple(lua_State *L) {
    if (!lua_gettop(L)) raise_error(L, "a tuple needs at least one part");
    push_tuple_expression(L, 1);
    return 1;
}

Expression *check_expression_self(lua_State *L) {
    Expression *expression = object_test(L, 1, CLASS_EXPR);
    if (!expression) raise_type(L, 1, "self", "an Expr (call the method with ':')");
    return expression;
}

Expression *push_as_written(lua_State *L, Expression *expression) {
    Expression *written = expression_new(L);
    STATUS(status);
    written->formula.root = expr_as_written(expression_root(L, expression), &status);
    raise_if_failed(L, &status);
    return written;
}

static int expression_vars(lua_State *L) {
    const Table *names = &expression_formula(L, push_as_written(L, check_expression_self(L)))->names;
    push_record(L);
    for (uint32_t i = 0; i < names->entries.count; i++) {
        lua_pushstring(L, table_key(names, i));
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

int push_parts(lua_State *L, Expression *self) {
    int count = (int)expr_result_count(expression_root(L, self));
    luaL_checkstack(L, count + 2, NULL);
    for (int i = 0; i < count; i++) {
        Expression *part = expression_new(L);
        part->formula.root = expr_retain(expr_result(expression_root(L, self), (size_t)i));
    }
    return count;
}

static int expression_unpack(lua_State *L) { return push_parts(L, check_expression_self(L)); }

static int expression_subs(lua_State *L) {
    Expression *self = check_expression_self(L);
    check_no_more(L, 2, "subs");
    if (!lua_istable(L, 2)) raise_type(L, 2, "the argument of subs", "a table from names to expressions");
    Table *names = &expression_new(L)->formula.names;
    const Table *variables = &expression_formula(L, self)->names;
    STATUS(status);
    for (lua_pushnil(L); lua_next(L, 2); lua_insert(L, -2)) {
        luaL_checkstack(L, 4, "too many substitutions");
        const char *name = check_text(L, -2, "a variable's name");
        if (table_find(variables, name, strlen(name)) == NOT_FOUND)
            raise_error(L, "the expression has no variable '%s'", name);
        table_add(names, name, strlen(name), &status);
        raise_if_failed(L, &status);
    }
    Expr **values = gather_roots(L, 4);
    Expr *root = expression_root(L, self);
    for (uint32_t i = 0; i < names->entries.count; i++)
        if (values[i]->kind == EXPR_TUPLE)
            raise_error(L, "a tuple cannot stand for the variable '%s'", table_key(names, i));
    Builder builder = {.status = &status};
    expression_finish(L, &builder, build_substitution(&builder, root, names, values));
    return 1;
}

static int expression_index(lua_State *L) {
    if (push_method(L) != LUA_TNIL) return 1;
    lua_settop(L, 2);
    Expression *self = check_expression_self(L);
    if (lua_isinteger(L, 2) && is_called_by_iterator(L))
        raise_error(L, "an Expr is no list, so 'ipairs' would never end");
    if (lua_type(L, 2) == LUA_TNUMBER || class_of(L, 2) == CLASS_EXPR) return expression_at(L);
    if (lua_type(L, 2) != LUA_TSTRING || !swizzle_is_valid(lua_tostring(L, 2))) return 0;
    const char *letters = lua_tostring(L, 2);
    expression_new(L);
    Expr *root = expression_root(L, self);
    STATUS(status);
    Builder builder = {.status = &status};
    expression_finish(L, &builder, build_swizzle(&builder, letters, strlen(letters), root));
    return 1;
}

static int expression_tostring(lua_State *L) {
    Expression *self = check_expression_self(L);
    STATUS(status);
    Unit *unit = push_unit(L, NULL, "", &status);
    print_expr(&unit->code, expression_root(L, self));
    raise_if_failed(L, &status);
    lua_pushlstring(L, buffer_text(&unit->code), buffer_size(&unit->code));
    return 1;
}

static int expression_equal(lua_State *L) { raise_error(L, "'==' cannot build an Expr: use fn.eq or fn.ne"); }
static int expression_assign(lua_State *L) { raise_error(L, "an Expr cannot be changed: make a new one"); }

static int expression_collect(lua_State *L) {
    check_expression_self(L);
    owner_release(L, 1);
    return 0;
}

void open_expressions(lua_State *L) {
    static const luaL_Reg metamethods[] = {{"__index", expression_index},       {"__newindex", expression_assign},
                                           {"__tostring", expression_tostring}, {"__eq", expression_equal},
                                           {"__gc", expression_collect},        {NULL, NULL}};
    static const luaL_Reg methods[] = {
        {"vars", expression_vars}, {"type", expression_type},     {"eval", expression_eval},
        {"subs", expression_subs}, {"unpack", expression_unpack}, {"at", expression_at},
        {"diff", expression_diff}, {"grad", expression_grad},     {NULL, NULL}};
    static const luaL_Reg functions[] = {
        {"parse", dew_parse}, {"var", dew_var}, {"vars", dew_vars}, {"tuple", dew_tuple}, {NULL, NULL}};
    add_class(L, CLASS_EXPR, "dew.Expr", metamethods, methods);
    add_functions(L, functions);
}
