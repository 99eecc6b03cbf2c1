/* Objects that own memory outside Lua, and give it back by the time that the state closes.
 *
 * Lua 5.4 skips a finalizer that falls due at its limit of nested C calls or without memory, and every Lua that of an
 * object made while it closes. So an owner only points to its contents. They are in a second userdata, the body, which
 * a ring keeps alive until they have been released. */
#include <string.h>

#include "binding/owner.h"

enum { PREVIOUS = 1, NEXT }; /* a body's user values */

typedef struct {
    Release release;
    uint64_t contents[];
} Body;

/* Both indices count from the top. */
static void join(lua_State *L, int previous, int next) {
    lua_pushvalue(L, next);
    lua_setiuservalue(L, previous - 1, NEXT);
    lua_pushvalue(L, previous);
    lua_setiuservalue(L, next - 1, PREVIOUS);
}

void *owner_new(lua_State *L, Class kind, size_t size, int user_values, Release release) {
    luaL_checkstack(L, 5, NULL);
    Body *body = memset(lua_newuserdatauv(L, sizeof(Body) + size, NEXT), 0, sizeof(Body) + size);
    body->release = release;
    void **owner = object_new(L, kind, sizeof *owner, OWN_BODY + user_values);
    lua_insert(L, -2);
    push_slot(L, SLOT_RING);
    lua_getiuservalue(L, -1, NEXT);
    join(L, -2, -3);
    join(L, -3, -1);
    lua_pop(L, 2);
    lua_setiuservalue(L, -2, OWN_BODY);
    return *owner = body->contents;
}

/* Pops a body. */
static void release_body(lua_State *L) {
    Body *body = lua_touserdata(L, -1);
    body->release(body->contents);
    lua_getiuservalue(L, -1, PREVIOUS);
    lua_getiuservalue(L, -2, NEXT);
    join(L, -2, -1);
    join(L, -3, -3);
    lua_pop(L, 3);
}

void owner_release(lua_State *L, int index) {
    lua_getiuservalue(L, index, OWN_BODY);
    release_body(L);
}

void close_owners(lua_State *L, int state) {
    if (lua_getiuservalue(L, state, SLOT_RING) != LUA_TUSERDATA) return;
    while (lua_getiuservalue(L, -1, NEXT), !lua_rawequal(L, -1, -2)) release_body(L);
}

void open_owners(lua_State *L) {
    lua_newuserdatauv(L, 0, NEXT);
    join(L, -1, -1);
    lua_setiuservalue(L, STATE_INDEX, SLOT_RING);
}
