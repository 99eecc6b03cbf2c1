/* Values as Lua objects, and to and from Lua's own. */
#ifndef DEW_BINDING_VALUE_H
#define DEW_BINDING_VALUE_H

#include "binding/state.h"

static inline void read_number(lua_State *L, int index, Value *value) {
    if (lua_isinteger(L, index)) {
        value->type = (Type){SCALAR, I64, true};
        value->at[0].whole = lua_tointeger(L, index);
    } else {
        value->type = (Type){SCALAR, F64, true};
        value->at[0].real = lua_tonumber(L, index);
    }
}

/* False if it is no number, boolean or dew value, nor with `lists` a list of 2 to 4 numbers. */
bool test_value(lua_State *L, int index, bool lists, Value *value);
/* Converts a value to an element's type, or gives the reason that it would lose something, left on the stack. */
const char *convert_value(lua_State *L, Value *value, Type type);
const char *read_element(lua_State *L, int index, Type type, Value *value);
/* A scalar becomes a Lua number or boolean. */
void push_value(lua_State *L, const Value *value);
void push_value_object(lua_State *L, const Value *value);
void add_value_text(luaL_Buffer *out, const Value *value, bool with_type);
void open_values(lua_State *L);

#endif
