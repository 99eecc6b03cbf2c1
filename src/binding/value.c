/* Values: vectors, matrices, complex numbers, quaternions and typed scalars, as immutable userdata. */
#include <stddef.h>
#include <string.h>

#include "base/number.h"
#include "binding/array.h"
#include "binding/value.h"

/* A userdata holds only as much of a Value as it uses. */
static size_t used_size(Type type) { return offsetof(Value, at) + structure_count(type.structure) * sizeof(Scalar); }

static void copy_object(Value *value, const void *object) {
    memcpy(&value->type, object, sizeof(Type));
    memcpy(value, object, used_size(value->type));
}

void push_value_object(lua_State *L, const Value *value) {
    memcpy(object_new(L, CLASS_VALUE, used_size(value->type), 0), value, used_size(value->type));
}

static void push_scalar(lua_State *L, Component component, Scalar scalar) {
    if (component == BOOL)
        lua_pushboolean(L, scalar.whole != 0);
    else if (is_float(component))
        lua_pushnumber(L, scalar.real);
    else
        lua_pushinteger(L, scalar.whole);
}

void push_value(lua_State *L, const Value *value) {
    if (value->type.structure == SCALAR)
        push_scalar(L, value->type.component, value->at[0]);
    else
        push_value_object(L, value);
}

static bool test_vector_list(lua_State *L, int index, Value *value) {
    size_t count = lua_rawlen(L, index);
    if (count < 2 || count > 4) return false;
    value->type = (Type){vector_structure(count), F64, true};
    for (size_t i = 0; i < count; i++) {
        bool number = lua_rawgeti(L, index, (lua_Integer)i + 1) == LUA_TNUMBER;
        value->at[i].real = lua_tonumber(L, -1);
        lua_pop(L, 1);
        if (!number) return false;
    }
    return true;
}

bool test_value(lua_State *L, int index, bool lists, Value *value) {
    switch (lua_type(L, index)) {
    case LUA_TNUMBER: return read_number(L, index, value), true;
    case LUA_TBOOLEAN:
        value->type = (Type){SCALAR, BOOL, true};
        value->at[0].whole = lua_toboolean(L, index);
        return true;
    case LUA_TTABLE: return lists && test_vector_list(L, lua_absindex(L, index), value);
    default: return object_test(L, index, CLASS_VALUE) && (copy_object(value, lua_touserdata(L, index)), true);
    }
}

static const char *convert_scalar(lua_State *L, Scalar *scalar, Component from, Component to) {
    if (from == BOOL && to != BOOL) return lua_pushfstring(L, "a boolean is not of type %s", component_name(to));
    if (is_float(to)) {
        *scalar = scalar_round(*scalar, from, to);
        return NULL;
    }
    if (is_float(from)) {
        double real = scalar->real;
        if (!(real >= -0x1p63 && real < 0x1p63) || real != (double)(int64_t)real)
            return lua_pushfstring(L, "%s is not a whole number that fits %s", number_write(real, from != F64).text,
                                   component_name(to));
        scalar->whole = (int64_t)real;
    }
    return component_holds(to, scalar->whole)
               ? NULL
               : lua_pushfstring(L, "%I does not fit %s", (lua_Integer)scalar->whole, component_name(to));
}

const char *convert_value(lua_State *L, Value *value, Type type) {
    if (value->type.structure != type.structure)
        return lua_pushfstring(L, "a %s is not of type %s",
                               value->type.structure == SCALAR ? "scalar" : type_name(value->type).text,
                               type_name(type).text);
    for (unsigned i = 0; i < structure_count(type.structure); i++) {
        const char *reason = convert_scalar(L, &value->at[i], value->type.component, type.component);
        if (reason) return reason;
    }
    value->type = type;
    return NULL;
}

/* A list of all the components, or of a matrix's columns. */
static const char *read_list_element(lua_State *L, int index, Type type, Value *value) {
    size_t length = lua_rawlen(L, index), count = structure_count(type.structure);
    bool by_columns = is_matrix(type.structure) && length == structure_side(type.structure);
    if (length != count && !by_columns)
        return lua_pushfstring(L, "a list of %d is not of type %s", (int)length, type_name(type).text);
    Type part_type = type_of(vector_structure(count / length), type.component);
    luaL_checkstack(L, 4, NULL);
    for (size_t i = 0; i < length; i++) {
        Value part;
        lua_rawgeti(L, index, (lua_Integer)i + 1);
        const char *reason = read_element(L, lua_gettop(L), part_type, &part);
        if (reason) return reason;
        memcpy(&value->at[i * (count / length)], part.at, count / length * sizeof(Scalar));
        lua_pop(L, 1);
    }
    value->type = type;
    return NULL;
}

const char *read_element(lua_State *L, int index, Type type, Value *value) {
    if (test_value(L, index, false, value)) return convert_value(L, value, type);
    if (lua_istable(L, index) && type.structure != SCALAR)
        return read_list_element(L, lua_absindex(L, index), type, value);
    return lua_pushfstring(L, "%s is not of type %s", describe_value(L, lua_absindex(L, index)), type_name(type).text);
}

void add_value_text(luaL_Buffer *out, const Value *value, bool with_type) {
    Component component = value->type.component;
    bool enclosed = with_type || value->type.structure != SCALAR;
    if (with_type) luaL_addstring(out, type_name(value->type).text);
    for (unsigned i = 0; i < structure_count(value->type.structure); i++) {
        luaL_addstring(out, i ? ", " : enclosed ? "(" : "");
        if (is_float(component)) {
            NumberText number = number_write(value->at[i].real, component != F64);
            size_t size = strlen(number.text);
            luaL_addlstring(out, number.text, strcmp(number.text + size - 2, ".0") ? size : size - 2);
        } else if (component == BOOL) {
            luaL_addstring(out, value->at[i].whole ? "true" : "false");
        } else {
            lua_pushinteger(out->L, value->at[i].whole);
            luaL_addvalue(out);
        }
    }
    luaL_addstring(out, enclosed ? ")" : "");
}

static Value check_self(lua_State *L) {
    Value value;
    if (!object_test(L, 1, CLASS_VALUE)) raise_type(L, 1, "self", "a dew value");
    copy_object(&value, lua_touserdata(L, 1));
    return value;
}

static int value_tostring(lua_State *L) {
    Value value = check_self(L);
    luaL_Buffer text;
    luaL_buffinit(L, &text);
    add_value_text(&text, &value, true);
    luaL_pushresult(&text);
    return 1;
}

static int value_length(lua_State *L) {
    lua_pushinteger(L, structure_count(check_self(L).type.structure));
    return 1;
}

static int value_index(lua_State *L) {
    Value value = check_self(L), picked = {.type = value.type};
    lua_Integer position = lua_type(L, 2) == LUA_TNUMBER ? lua_tointeger(L, 2) : 0;
    if (position >= 1 && position <= structure_count(value.type.structure)) {
        push_scalar(L, value.type.component, value.at[position - 1]);
        return 1;
    }
    if (lua_type(L, 2) != LUA_TSTRING || !swizzle_is_valid(lua_tostring(L, 2))) return 0;
    unsigned picks[4];
    size_t count = swizzle_parse(lua_tostring(L, 2), value.type.structure, picks);
    if (!count) raise_error(L, "%s has no component '%s'", type_name(value.type).text, lua_tostring(L, 2));
    picked.type.structure = vector_structure(count);
    for (size_t i = 0; i < count; i++) picked.at[i] = value.at[picks[i]];
    push_value(L, &picked);
    return 1;
}

static int value_assign(lua_State *L) { raise_error(L, "a dew value cannot be changed: make a new one"); }

static double as_real(const Value *value, unsigned i, bool single) {
    double real = is_float(value->type.component) ? value->at[i].real : (double)value->at[i].whole;
    return single ? (float)real : real;
}

/* As in the language, an untyped value takes the type of the other. */
static int value_equal(lua_State *L) {
    Value a, b;
    if (class_of(L, 1) == CLASS_EXPR || class_of(L, 2) == CLASS_EXPR)
        raise_error(L, "'==' cannot build an Expr: use fn.eq or fn.ne");
    bool equal = test_value(L, 1, false, &a) && test_value(L, 2, false, &b) && a.type.structure == b.type.structure;
    for (unsigned i = 0; equal && i < structure_count(a.type.structure); i++) {
        bool single = (a.type.untyped && component_computed(b.type.component) == F32) ||
                      (b.type.untyped && component_computed(a.type.component) == F32);
        bool whole = !is_float(a.type.component) && !is_float(b.type.component);
        equal = whole ? a.at[i].whole == b.at[i].whole : as_real(&a, i, single) == as_real(&b, i, single);
    }
    lua_pushboolean(L, equal);
    return 1;
}

static int dew_type(lua_State *L) {
    Value value;
    if (any_array_test(L, 1))
        value.type = check_any_array(L, 1)->type;
    else if (!test_value(L, 1, true, &value))
        raise_type(L, 1, "the argument of dew.type", "an array or a value");
    lua_pushstring(L, type_name(value.type).text);
    return 1;
}

void open_values(lua_State *L) {
    static const luaL_Reg metamethods[] = {{"__tostring", value_tostring}, {"__len", value_length},
                                           {"__index", value_index},       {"__newindex", value_assign},
                                           {"__eq", value_equal},          {NULL, NULL}};
    add_class(L, CLASS_VALUE, "dew.Value", metamethods, NULL);
    add_functions(L, (const luaL_Reg[]){{"type", dew_type}, {NULL, NULL}});
}
