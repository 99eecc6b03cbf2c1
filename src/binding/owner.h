/* Userdata that own memory outside Lua. */
#ifndef DEW_BINDING_OWNER_H
#define DEW_BINDING_OWNER_H

#include "binding/state.h"

/* It must bear being called on zeroes, and a second time. */
typedef void (*Release)(void *contents);
enum { OWN_BODY = 1 }; /* an owner's first user value; those that it was made with follow */

/* Pushes an owner, and gives its zeroed contents. */
void *owner_new(lua_State *L, Class kind, size_t size, int user_values, Release release);
/* These two are for a value that is known to be an owner. */
static inline void *owner_contents(lua_State *L, int index) { return *(void **)lua_touserdata(L, index); }
void owner_release(lua_State *L, int index);
void open_owners(lua_State *L);
/* Releases all that are left, of the State at this index. It leaves things on the stack. */
void close_owners(lua_State *L, int state);

#endif
