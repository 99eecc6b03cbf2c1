/* Devices as Lua objects. */
#ifndef DEW_BINDING_DEVICE_H
#define DEW_BINDING_DEVICE_H

#include "binding/state.h"

Queue *check_queue(lua_State *L, int index);
Queue *current_queue(lua_State *L);
void push_device(lua_State *L, const Queue *queue);
void open_devices(lua_State *L);

#endif
