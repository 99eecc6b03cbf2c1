/* Parameter lists: written as {"x", "v: vec3"}, or read from a Lua function. They are kept as the names of an
 * Expr's formula, each entry's value holding its declaration. */
#include <string.h>

#include "base/names.h"
#include "binding/arguments.h"
#include "binding/expr.h"
#include "binding/owner.h"
#include "lang/syntax/lexer.h"

enum { TYPED = 1 << 16, ARRAY = 1 << 17 };

Declaration declaration_of(const Formula *formula, size_t i) {
    uint32_t packed = formula->names.entries.items[i].value;
    Type type = packed & TYPED ? type_of(packed >> 8 & 0xff, packed & 0xff) : type_of(SCALAR, F32);
    return (Declaration){(packed & TYPED) != 0, (packed & ARRAY) != 0, type};
}

static uint32_t read_declaration(lua_State *L, const char *parameter, const char *text, Allowed allowed) {
    text += strspn(text, " ");
    size_t size = strlen(text);
    while (size && text[size - 1] == ' ') size--;
    bool array = size >= 2 && !memcmp(text + size - 2, "[]", 2);
    if (allowed == ALLOW_NAMES) raise_error(L, "the parameter '%s' cannot have a type here", parameter);
    lua_pushlstring(L, text, array ? size - 2 : size);
    Type type = check_type(L, -1);
    lua_pop(L, 1);
    return TYPED | (array ? ARRAY : 0) | (uint32_t)type.structure << 8 | type.component;
}

static void add_parameter(lua_State *L, Table *names, const char *parameter, Allowed allowed) {
    const char *name = parameter + strspn(parameter, " ");
    size_t size = strcspn(name, " :");
    const char *rest = name + size + strspn(name + size, " ");
    if (!lexer_is_name(name, size) || (*rest && *rest != ':'))
        raise_error(L, "a parameter must be written 'name'%s, not '%s'",
                    allowed == ALLOW_NAMES ? "" : " or 'name: type'", parameter);
    uint32_t declaration = *rest ? read_declaration(L, parameter, rest + 1, allowed) : 0, fresh = names->entries.count;
    STATUS(status);
    uint32_t number = table_add(names, name, size, &status);
    raise_if_failed(L, &status);
    if (number != fresh) raise_error(L, "the parameter '%s' is given twice", table_key(names, number));
    names->entries.items[number].value = declaration;
}

static void check_all_are_parameters(lua_State *L, Expression *body, const Table *parameters) {
    STATUS(status);
    check_parameters_cover(expression_root(L, body), parameters, &status);
    raise_if_failed(L, &status);
}

Expression *push_with_parameters(lua_State *L, Expression *body, int index, Allowed allowed) {
    size_t count = check_list(L, index, "the parameters");
    Expression *expression = expression_new(L);
    expression->formula.root = expr_retain(expression_root(L, body));
    expression->has_names = true;
    for (size_t i = 0; i < count; i++) {
        lua_geti(L, index, (lua_Integer)i + 1);
        add_parameter(L, &expression->formula.names, check_text(L, -1, "a parameter"), allowed);
        lua_pop(L, 1);
    }
    expression_charge(L, expression, &expression->formula.names);
    check_all_are_parameters(L, body, &expression->formula.names);
    return expression;
}

static void push_parameter_variables(lua_State *L, int index, Table *names, bool by_name) {
    lua_Debug facts;
    lua_pushvalue(L, index);
    lua_getinfo(L, ">u", &facts);
    if (facts.isvararg) raise_error(L, "the function must be a Lua function with named parameters, and no '...'");
    luaL_checkstack(L, facts.nparams + 8, NULL);
    for (int i = 1; i <= facts.nparams; i++) {
        lua_pushvalue(L, index);
        const char *name = lua_getlocal(L, NULL, i);
        lua_pop(L, 1);
        if (!name && by_name)
            raise_error(L,
                        "the function's parameter names have been stripped: use dew.kernel, which binds by position");
        STATUS(status);
        uint32_t number = names_claim(names, name ? name : "x", &status);
        raise_if_failed(L, &status);
        push_variable_expression(L, table_key(names, number));
    }
    for (uint32_t i = 0; i < names->entries.count; i++) names->entries.items[i].value = 0;
}

Expression *trace_function(lua_State *L, int index, bool by_name) {
    Expression *expression = expression_new(L);
    int own = lua_gettop(L);
    lua_pushvalue(L, index);
    push_parameter_variables(L, index, &expression->formula.names, by_name);
    recording_call(L, lua_gettop(L) - own - 1, false);
    Expression *body = owner_contents(L, -1);
    expression->formula.root = expr_retain(expression_root(L, body));
    expression->has_names = true;
    /* Variables that it has captured are bound by name too, after its own. */
    const Table *variables = &expression_formula(L, body)->names;
    STATUS(status);
    if (!by_name) check_all_are_parameters(L, body, &expression->formula.names);
    for (uint32_t i = 0; i < variables->entries.count; i++)
        table_add(&expression->formula.names, table_key(variables, i), variables->entries.items[i].size, &status);
    raise_if_failed(L, &status);
    lua_settop(L, own);
    lua_replace(L, index);
    return expression;
}

const Table *push_offered_names(lua_State *L, int index, const Formula *formula) {
    Table *names = &expression_new(L)->formula.names;
    STATUS(status);
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        size_t size;
        const char *name = lua_type(L, -2) == LUA_TSTRING ? lua_tolstring(L, -2, &size) : NULL;
        if (name && table_find(&formula->names, name, size) == NOT_FOUND) table_add(names, name, size, &status);
    }
    raise_if_failed(L, &status);
    return names;
}
