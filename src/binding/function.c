/* dew.fn, dew.define and Lua's operators. Each applies a function of the language: to Exprs it builds one, over
 * arrays it maps, and on values it evaluates. */
#include <stdio.h>
#include <string.h>

#include "binding/arguments.h"
#include "binding/call.h"
#include "binding/expr.h"
#include "binding/hook.h"
#include "binding/owner.h"
#include "binding/value.h"

/* The upvalue of each function here. It spares a call the search for its row, and one like the last that for its Expr.
 */
typedef struct {
    Literals literals;
    struct {
        Expression *expression; /* which is the callee's user value; or NULL */
        int count, literal;
        uint64_t definitions;
    } last;
    char name[];
} Callee;

#define CALLEE_INDEX lua_upvalueindex(2)

static Callee *running_callee(lua_State *L) { return lua_touserdata(L, CALLEE_INDEX); }

void build_operands(Builder *builder, Expression *expression, Expr **variables, int count) {
    for (int i = 0; i < count; i++) {
        char number[16];
        size_t size = (size_t)snprintf(number, sizeof number, "%d", i + 1);
        table_add(&expression->formula.names, number, size, builder->status);
        variables[i] = build_variable(builder, number, size);
    }
    expression->has_names = true;
}

static void build_function_formula(lua_State *L, Expression *expression, const char *name, int count, int literal) {
    Expr **variables = lua_newuserdatauv(L, ((size_t)count + 1) * sizeof(Expr *), 0);
    const Library *library = &state_of(L)->runtime.library;
    STATUS(status);
    Builder builder = {.status = &status};
    build_operands(&builder, expression, variables, count);
    if (literal) variables[count++] = build_literal(&builder, I64, (Scalar){.whole = literal});
    Expr *result = *name ? library_call(library, &builder, name, strlen(name), variables, (size_t)count) : variables[0];
    lua_pop(L, 1);
    expression_finish(L, &builder, result);
}

/* A `literal` other than 0 is a further argument, after a single variable. */
static Expression *push_function(lua_State *L, const char *name, int count, int literal) {
    int key = literal ? -literal : count;
    push_slot(L, SLOT_FUNCTIONS);
    luaL_getsubtable(L, -1, name);
    if (lua_rawgeti(L, -1, key) == LUA_TNIL) {
        lua_pop(L, 1);
        build_function_formula(L, expression_new(L), name, count, literal);
        lua_pushvalue(L, -1);
        lua_rawseti(L, -3, key);
    }
    lua_replace(L, -3);
    lua_pop(L, 1);
    return owner_contents(L, -1);
}

Expression *push_function_expression(lua_State *L, const char *name, int count) {
    return push_function(L, name, count, 0);
}

static Expression *push_own_function(lua_State *L, const State *state, Callee *callee, int count, int literal) {
    uint64_t definitions = state->definitions;
    if (callee->last.expression && callee->last.count == count && callee->last.literal == literal &&
        callee->last.definitions == definitions) {
        lua_getiuservalue(L, CALLEE_INDEX, 1);
        return callee->last.expression;
    }
    Expression *expression = push_function(L, callee->name, count, literal);
    lua_pushvalue(L, -1);
    lua_setiuservalue(L, CALLEE_INDEX, 1);
    callee->last.expression = expression;
    callee->last.count = count;
    callee->last.literal = literal;
    callee->last.definitions = definitions;
    return expression;
}

/* Pops the second of two arguments if it is one of `literals`. Gives it, or else 0. */
static int pop_literal(lua_State *L, Literals literals) {
    if (!literals.most || lua_gettop(L) != 2 || lua_type(L, 2) != LUA_TNUMBER) return 0;
    if (!literals.whole_floats && !lua_isinteger(L, 2)) return 0;
    lua_Integer whole = lua_tointeger(L, 2);
    if (whole < literals.least || whole > literals.most) return 0;
    lua_pop(L, 1);
    return (int)whole;
}

static int apply_to_expressions(lua_State *L, const char *name) {
    check_operands(L, 1);
    push_call_expression(L, name);
    recording_note(L);
    return 1;
}

enum { USUAL_OPERANDS = 4 };

/* What stands among the operands of a function. */
typedef struct {
    bool has_expression, has_array;
    int list, boolean;                   /* the index of the last such, or 0 */
    const Array *arrays[USUAL_OPERANDS]; /* for each of the first operands, or NULL */
} Operands;

static void survey_operands(lua_State *L, const State *state, int count, Operands *operands) {
    for (int i = 1; i <= count; i++) {
        const Array *array = object_find(L, state, i, CLASS_ARRAY);
        int type = array ? LUA_TNONE : lua_type(L, i);
        if (i <= USUAL_OPERANDS) operands->arrays[i - 1] = array;
        operands->has_array |= array != NULL;
        Class kind = type == LUA_TUSERDATA ? class_of(L, i) : CLASS_COUNT;
        operands->has_expression |= kind == CLASS_EXPR;
        operands->has_array |= kind == CLASS_TRACED;
        if (type == LUA_TTABLE) operands->list = i;
        if (type == LUA_TBOOLEAN) operands->boolean = i;
    }
}

static void check_beside_array(lua_State *L, const Operands *operands) {
    if (operands->boolean) raise_boolean(L, lua_pushfstring(L, "operand %d", operands->boolean), "1 or 0");
    if (operands->list)
        raise_error(
            L, "operand %d is a plain list, which beside an array could mean two things: use dew.array or dew.vec3",
            operands->list);
}

/* A scalar stays typed only where the user asked for that: it comes from a cast, or from such a scalar. */
static bool keeps_typed(const Call *call, const char *name) {
    const Expr *root = call->formula->root;
    bool keeps = root->kind == EXPR_CALL && root->builtin->form == FORM_CAST && !strcmp(root->builtin->name, name);
    for (size_t i = 0; i < call_variable_count(call); i++) {
        Type type = call->arguments[i].value.type;
        keeps |= type.structure == SCALAR && !type.untyped;
    }
    return keeps;
}

static int apply(lua_State *L, Callee *callee) {
    State *state = state_of(L);
    int count = lua_gettop(L);
    Operands operands = {0};
    survey_operands(L, state, count, &operands);
    if (operands.has_expression) return apply_to_expressions(L, callee->name);
    if (operands.has_array) check_beside_array(L, &operands);
    int literal = pop_literal(L, callee->literals);
    if (literal) count--;

    Invocation invocation;
    invocation_begin(L, state, &invocation, push_own_function(L, state, callee, count, literal));
    for (int i = 0; i < count; i++) {
        Argument *argument = &invocation.call.arguments[i];
        argument->given = true;
        argument->array = i < USUAL_OPERANDS ? operands.arrays[i] : NULL;
        if (!argument->array && !test_value(L, i + 1, true, &argument->value))
            invocation_set_argument(L, &invocation, (size_t)i, i + 1);
    }
    if (operands.has_array) return invocation_apply(L, &invocation);
    return invocation_evaluate(L, &invocation, keeps_typed(&invocation.call, callee->name));
}

static int call_function(lua_State *L) { return apply(L, running_callee(L)); }

static int call_positional(lua_State *L) { return apply_to_expressions(L, running_callee(L)->name); }

/* Lua passes a unary operator its operand twice. */
static int call_unary(lua_State *L) {
    lua_settop(L, 1);
    return call_function(L);
}

static int call_comparison(lua_State *L) {
    for (int i = 1; i <= 2; i++)
        if (class_of(L, i) == CLASS_EXPR || any_array_test(L, i))
            raise_error(L, "Lua's comparisons can only give true or false: use fn.lt, fn.le, fn.gt or fn.ge, "
                           "with fn.select for 'if' and fn.both for 'and'");
    return call_function(L);
}

static void set_function(lua_State *L, const char *key, const char *name, lua_CFunction function) {
    const Builtin *row = builtin_named(name);
    size_t size = strlen(name) + 1;
    Callee *callee = lua_newuserdatauv(L, sizeof *callee + size, 1);
    *callee = (Callee){.literals = row ? row->literals : (Literals){0}};
    memcpy(callee->name, name, size);
    push_entry(L, function);
    lua_setfield(L, -2, key);
}

void add_operators(lua_State *L) {
    static const char *const binary[][2] = {
        {"__add", ".add"}, {"__sub", ".sub"}, {"__mul", ".mul"},   {"__div", ".div"},
        {"__mod", "mod"},  {"__pow", ".pow"}, {"__idiv", ".idiv"}, {"__band", ".band"},
        {"__bor", ".bor"}, {"__bxor", "xor"}, {"__shl", ".shl"},   {"__shr", ".shr"},
    };
    for (size_t i = 0; i < COUNT_OF(binary); i++) set_function(L, binary[i][0], binary[i][1], call_function);
    set_function(L, "__unm", ".neg", call_unary);
    set_function(L, "__bnot", ".bnot", call_unary);
    set_function(L, "__lt", "lt", call_comparison);
    set_function(L, "__le", "le", call_comparison);
}

static bool covers(const Table *parameters, const Table *variables) {
    for (uint32_t i = 0; i < variables->entries.count; i++)
        if (table_find(parameters, table_key(variables, i), variables->entries.items[i].size) == NOT_FOUND)
            return false;
    return true;
}

static int dew_define(lua_State *L) {
    check_no_more(L, 3, "define");
    const char *name = check_name(L, 1, "a function's name");
    Expression *body = check_expression(L, 3);
    Formula *formula = &push_with_parameters(L, body, 2, ALLOW_NAMES)->formula;
    /* A variable that a derivative has lost would be taken for the caller's. */
    Expr *root = formula->root;
    if (!covers(&formula->names, &expression_formula(L, body)->names)) root = push_as_written(L, body)->formula.root;
    /* What was parsed or expanded before may have meant an earlier definition. */
    renew_slot(L, SLOT_TEXTS);
    renew_slot(L, SLOT_FUNCTIONS);
    State *state = state_of(L);
    state->definitions++;
    STATUS(status);
    library_define(&state->runtime.library, name, &formula->names, root, &status);
    raise_if_failed(L, &status);
    state->cached_text = 0;
    push_slot(L, SLOT_FN);
    set_function(L, name, name, call_function);
    lua_getfield(L, -1, name);
    return 1;
}

void open_functions(lua_State *L) {
    push_slot(L, SLOT_FN);
    for (const Builtin *row = builtin_table; row < builtin_table + builtin_count; row++)
        if (builtin_is_listed(row) && !builtin_next(row))
            set_function(L, row->name, row->name, row->form >= FORM_DERIVATIVE ? call_positional : call_function);
    lua_setfield(L, -2, "fn");
    add_functions(L, (const luaL_Reg[]){{"define", dew_define}, {NULL, NULL}});
}
