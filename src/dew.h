/* dew for host applications.
 *
 * A host that links dew, rather than letting `require` find dew.so, opens it like any Lua library:
 *
 *     luaL_requiref(L, "dew", luaopen_dew, 0);
 *
 * Each Lua state has its own devices, arrays and settings, and lua_close releases them all. */
#ifndef DEW_H
#define DEW_H

#define DEW_VERSION "0.1.0"

#ifdef __cplusplus
extern "C" {
#endif

struct lua_State;

__attribute__((visibility("default"))) int luaopen_dew(struct lua_State *L);

#ifdef __cplusplus
}
#endif

#endif
