/* Modules of hand-written kernels as Lua objects. */
#ifndef DEW_BINDING_HANDWRITTEN_H
#define DEW_BINDING_HANDWRITTEN_H

#include "binding/state.h"
#include "device/gpu/module.h"

/* Replaces what emit_fn or emit_kernel gave with its whole text. */
const char *check_source(lua_State *L, int index, const char *what);
/* Pushes the text of the option `include`, of the options at `index`. */
const char *push_included(lua_State *L, int index);
GpuModule *check_module(lua_State *L);
int module_launch(lua_State *L);
void open_handwritten(lua_State *L);
void open_comparisons(lua_State *L);

#endif
