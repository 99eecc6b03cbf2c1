/* Devices as Lua objects. */
#ifndef DEW_BINDING_DEVICE_H
#define DEW_BINDING_DEVICE_H

#include "binding/state.h"

Engine *check_engine(lua_State *L, int index);
Engine *current_engine(lua_State *L);
void push_device(lua_State *L, const Engine *engine);
void open_devices(lua_State *L);

#endif
