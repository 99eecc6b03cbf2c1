/* Checking an expression against named types, emitting source for it, and compiling source. */
#include <string.h>

#include "binding/arguments.h"
#include "binding/expr.h"
#include "binding/handwritten.h"
#include "binding/kernel.h"
#include "binding/owner.h"
#include "binding/tools.h"
#include "device/gpu/text/text.h"
#include "emit/emit.h"
#include "ir/make.h"
#include "lang/syntax/lexer.h"

static void release_unit(void *contents) { unit_free(contents); }

Unit *push_unit(lua_State *L, const Target *target, const char *prefix, Status *status) {
    Unit *unit = owner_new(L, CLASS_TEMPORARY, sizeof(Unit), 0, release_unit);
    lua_toclose(L, -1);
    *unit = unit_new(target, prefix, status);
    return unit;
}

static int temporary_close(lua_State *L) {
    if (object_test(L, 1, CLASS_TEMPORARY)) owner_release(L, 1);
    return 0;
}

Variable *push_bindings(lua_State *L, Formula *formula) {
    Variable *variables = lua_newuserdatauv(L, formula->names.entries.count * sizeof(Variable), 0);
    STATUS(status);
    if (!formula->root) raise_error(L, "the Expr has been collected");
    const uint8_t *roles = formula_roles(formula, &status);
    if (!roles) raise_status(L, &status);
    for (uint32_t i = 0; i < formula->names.entries.count; i++)
        variables[i] = (Variable){roles[i] == ROLE_TABLE ? VARIABLE_TABLE : VARIABLE_ARRAY,
                                  .type = type_of(SCALAR, F32), .indexed = roles[i] & ROLE_TABLE};
    return variables;
}

/* An indexed array's type is that of its elements, with or without "[]" after it. */
static Type check_variable_type(lua_State *L) {
    const char *name = check_text(L, -1, "a type");
    size_t size = strlen(name);
    lua_pushlstring(L, name, size > 2 && !strcmp(name + size - 2, "[]") ? size - 2 : size);
    Type type = check_type(L, -1);
    lua_pop(L, 1);
    return type;
}

Scope push_typed_scope(lua_State *L, Formula *formula, int index) {
    bool given = !lua_isnil(L, index);
    if (given && !lua_istable(L, index)) raise_type(L, index, "the types", "a table from names to type names");
    for (lua_pushnil(L); given && lua_next(L, index); lua_pop(L, 1)) {
        check_text(L, -2, "a name among the types");
        check_variable_type(L);
    }
    Variable *variables = push_bindings(L, formula);
    for (uint32_t i = 0; given && i < formula->names.entries.count; i++) {
        if (lua_getfield(L, index, table_key(&formula->names, i)) == LUA_TNIL)
            variables[i].kind = VARIABLE_NONE;
        else
            variables[i].type = check_variable_type(L);
        lua_pop(L, 1);
    }
    return (Scope){&formula->names, variables, given ? push_offered_names(L, index, formula) : NULL,
                   .unbound = "has no type"};
}

static Scope push_declared_scope(lua_State *L, Formula *formula, bool all_vary) {
    Variable *variables = push_bindings(L, formula);
    for (uint32_t i = 0; i < formula->names.entries.count; i++) {
        Declaration declaration = declaration_of(formula, i);
        variables[i].type = declaration.type;
        if (all_vary && declaration.array && !variables[i].indexed)
            raise_error(L, "the parameter '%s' cannot have '[]' here, since it is not indexed",
                        table_key(&formula->names, i));
        if (!all_vary && !declaration.array && !variables[i].indexed) variables[i].kind = VARIABLE_VALUE;
    }
    return (Scope){&formula->names, .variables = variables};
}

/* Lowering as well finds constants that do not fit, and expressions that expand too far. */
static bool push_checked_type(lua_State *L, Expression *expression, Status *status) {
    Scope scope = push_typed_scope(L, expression_formula(L, expression), 2);
    Expr *root = expression_root(L, expression);
    Type types[LIMIT_RESULTS];
    Code code;
    code_make(&state_of(L)->runtime.library, root, &scope, &code, types, status);
    code_free(&code);
    if (status_ok(status)) push_result_type(L, types, expr_result_count(root));
    return status_ok(status);
}

int expression_type(lua_State *L) {
    Expression *self = check_expression_self(L);
    check_no_more(L, 2, "type");
    STATUS(status);
    push_checked_type(L, self, &status);
    raise_if_failed(L, &status);
    return 1;
}

static int dew_check(lua_State *L) {
    check_no_more(L, 2, "check");
    STATUS(status);
    Expression *expression = test_expression(L, 1, &status);
    if (expression && push_checked_type(L, expression, &status)) return 1;
    lua_pushnil(L);
    lua_pushstring(L, status.message);
    push_record(L);
    lua_pushinteger(L, status.line ? status.line : 1);
    lua_setfield(L, -2, "line");
    lua_pushinteger(L, status.column ? status.column : 1);
    lua_setfield(L, -2, "column");
    return 3;
}

static const Target *check_target(lua_State *L) {
    STATUS(status);
    const Target *target = target_find(check_text(L, 1, "the target"), &status);
    raise_if_failed(L, &status);
    return target;
}

/* The string stays on the stack. */
static const char *check_prefix(lua_State *L, int options, const char *known) {
    if (!check_options(L, options, known) || lua_getfield(L, options, "prefix") == LUA_TNIL) return "";
    const char *prefix = check_text(L, -1, "the prefix");
    if (strlen(prefix) > LONGEST_PREFIX)
        raise_error(L, "the prefix is past the limit of %d characters", LONGEST_PREFIX);
    const char *name = lua_pushfstring(L, "%s_", prefix);
    if (!lexer_is_name(name, strlen(name))) raise_type(L, -2, "the prefix", "the start of a name");
    return prefix;
}

static int source_tostring(lua_State *L) {
    lua_getfield(L, 1, "code");
    return 1;
}

static int push_source(lua_State *L, const Unit *unit, const Type *types, size_t count) {
    raise_if_failed(L, unit->status);
    lua_createtable(L, 0, 3);
    lua_pushlstring(L, buffer_text(&unit->code), buffer_size(&unit->code));
    lua_setfield(L, -2, "code");
    lua_pushlstring(L, buffer_text(&unit->helpers), buffer_size(&unit->helpers));
    lua_setfield(L, -2, "helpers");
    push_result_type(L, types, count);
    lua_setfield(L, -2, "type");
    lua_createtable(L, 0, 1);
    lua_pushcfunction(L, source_tostring);
    lua_setfield(L, -2, "__tostring");
    lua_setmetatable(L, -2);
    return 1;
}

/* The types may be left out before the options, and a variable may be called "prefix". */
static bool holds_options(lua_State *L, int index) {
    if (!lua_istable(L, index)) return false;
    STATUS(status);
    Type type;
    bool options = lua_getfield(L, index, "prefix") == LUA_TSTRING && !type_parse(lua_tostring(L, -1), &type, &status);
    lua_pop(L, 1);
    return options;
}

static int dew_emit(lua_State *L) {
    check_no_more(L, 4, "emit");
    if (lua_isnil(L, 4) && holds_options(L, 3)) lua_rotate(L, 3, 1);
    const Target *target = check_target(L);
    Expression *expression = check_expression(L, 2);
    Scope scope = push_typed_scope(L, expression_formula(L, expression), 3);
    STATUS(status);
    Unit *unit = push_unit(L, target, check_prefix(L, 4, " prefix "), &status);
    Expr *root = expression_root(L, expression);
    Type types[LIMIT_RESULTS];
    emit_expression(unit, &state_of(L)->runtime.library, root, &scope, types);
    return push_source(L, unit, types, expr_result_count(root));
}

static int emit_named(lua_State *L, bool kernel) {
    check_no_more(L, 5, kernel ? "emit_kernel" : "emit_fn");
    const Target *target = check_target(L);
    const char *name = check_name(L, 2, "a function's name");
    Expression *expression = push_with_parameters(L, check_expression(L, 3), 4, ALLOW_TYPES);
    Scope scope = push_declared_scope(L, &expression->formula, !kernel);
    const char *prefix = check_prefix(L, 5, kernel ? " reduce prefix " : " prefix ");
    Reduction ops[LIMIT_RESULTS];
    KernelOptions options = {.fuse = true};
    if (kernel && lua_istable(L, 5) && lua_getfield(L, 5, "reduce") != LUA_TNIL) {
        options.ops = ops;
        options.op_count = check_reductions(L, lua_gettop(L), PATTERN_PLAIN, ops);
    }
    STATUS(status);
    Unit *unit = push_unit(L, target, prefix, &status);
    Library *library = &state_of(L)->runtime.library;
    Expr *root = expression->formula.root;
    Type types[LIMIT_RESULTS];
    if (kernel)
        text_emit(unit, library, root, &scope, name, options, types);
    else
        emit_function(unit, library, root, &scope, name, types);
    return push_source(L, unit, types, expr_result_count(root));
}

static int dew_emit_fn(lua_State *L) { return emit_named(L, false); }
static int dew_emit_kernel(lua_State *L) { return emit_named(L, true); }

static int dew_compile(lua_State *L) {
    check_no_more(L, 3, "compile");
    check_allowed(L, DEW_NO_KERNELS | DEW_NO_FILES, "dew.compile"); /* a text can #include any file */
    const Target *target = check_target(L);
    if (!target->runtime) raise_error(L, "dew compiles only for hip and cuda, not for '%s'", target->name);
    Vendor vendor = target == &hip_target ? VENDOR_HIP : VENDOR_CUDA;
    const char *source = check_source(L, 2, "the source");
    if (!check_options(L, 3, " arch module include paths instance ") || lua_getfield(L, 3, "arch") == LUA_TNIL)
        raise_error(L, "the option 'arch' is needed, such as '%s'", vendor == VENDOR_HIP ? "gfx90a" : "sm_90");
    const char *arch = check_text(L, -1, "arch");
    PortableInput input = push_portable_input(L, source, 3);
    if (lua_getfield(L, 3, "module") != LUA_TNIL && !lua_isboolean(L, -1)) raise_type(L, -1, "module", "a boolean");
    bool as_module = lua_toboolean(L, -1);
    if (!as_module && (*input.included || *input.folders))
        raise_error(L, "the option '%s' needs 'module = true'", *input.included ? "include" : "paths");
    const char *instance = lua_getfield(L, 3, "instance") == LUA_TNIL ? NULL : check_text(L, -1, "instance");
    if (!as_module && instance) raise_error(L, "the option 'instance' needs 'module = true'");
    STATUS(status);
    Unit *unit = push_unit(L, NULL, "", &status);
    if (as_module)
        gpu_module_compile(vendor, input, instance, arch, &unit->code, &status);
    else if (status_ok(&status))
        gpu_compile(vendor, source, SOURCE_OTHER, arch, &unit->code, &status);
    raise_if_failed(L, &status);
    lua_pushlstring(L, buffer_text(&unit->code), buffer_size(&unit->code));
    return 1;
}

void open_sources(lua_State *L) {
    static const luaL_Reg functions[] = {{"check", dew_check},     {"emit", dew_emit},
                                         {"emit_fn", dew_emit_fn}, {"emit_kernel", dew_emit_kernel},
                                         {"compile", dew_compile}, {NULL, NULL}};
    add_class(L, CLASS_TEMPORARY, "dew.Temporary",
              (const luaL_Reg[]){{"__gc", temporary_close}, {"__close", temporary_close}, {NULL, NULL}}, NULL);
    add_functions(L, functions);
}
