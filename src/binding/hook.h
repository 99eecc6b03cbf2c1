/* The way into a call, and the debug hook's share of it. */
#ifndef DEW_BINDING_HOOK_H
#define DEW_BINDING_HOOK_H

#include "binding/state.h"

/* entry.c */

/* Replaces the value on top of the stack with a function for Lua, whose upvalues are the state and that value. */
void push_entry(lua_State *L, lua_CFunction function);
/* Whether the running function's caller is a C function that a `for` has called. */
bool is_called_by_iterator(lua_State *L);

/* interrupt.c */

void meter_start(Meter *meter);
void meter_stop(Meter *meter);
/* Comes before work that polls. A call that is not being timed may still gain a hook, as on Ctrl-C. */
static inline void hook_begin(lua_State *L, State *state) {
    state->caller = L;
    if (!state->meter.calls) state->meter.last_read = 0;
}
/* A Poll of the State. When it stops a call, it leaves the error on the caller's stack for raise_status. */
bool hook_poll(void *state);
/* The same for the binding's own loops. It raises the hook's error. */
void hook_check(lua_State *L);
/* Pays what is owed as a call ends. If the hook yields, the call goes on in `continuation`. */
void hook_settle(lua_State *L, lua_KFunction continuation, lua_KContext context);
void open_hook(lua_State *L);

#endif
