/* Modules of hand-written kernels as Lua objects. */
#ifndef DEW_BINDING_HANDWRITTEN_H
#define DEW_BINDING_HANDWRITTEN_H

#include "binding/state.h"
#include "device/gpu/module.h"

/* Replaces what emit_fn or emit_kernel gave with its whole text. */
const char *check_source(lua_State *L, int index, const char *what);
/* Reads the options `include` and `paths`, and pushes what holds their texts. */
PortableInput push_portable_input(lua_State *L, const char *text, int options);
GpuModule *check_module(lua_State *L);
int module_launch(lua_State *L);
int module_set(lua_State *L);
int module_get(lua_State *L);

/* handwritten_argument.c. Each of the first three gives the reason that the value at `index` does not fit, or NULL. */

/* An array whose elements are what a pointer points to. */
const char *check_elements(lua_State *L, int index, const PortableParameter *parameter);
const char *pack_array(lua_State *L, int index, const PortableParameter *parameter, const Device *device, void *bytes);
const char *pack_value(lua_State *L, int index, const PortableParameter *parameter, void *bytes);
/* False if it holds no numbers that dew has a type for. */
bool find_element_type(const PortableParameter *parameter, Type *type);

void open_handwritten(lua_State *L);
void open_comparisons(lua_State *L);

#endif
