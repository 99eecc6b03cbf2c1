/* The files of lua/, which are built into the library. Each is compiled only when it is needed. */
#include <string.h>

#include "base/bundle.h"
#include "binding/tools.h"

extern const char embedded_lua[];

const char *embedded_next(const char *path) { return bundle_next(embedded_lua, path); }
const char *embedded_text(const char *path) { return bundle_text(embedded_lua, path); }

void push_embedded(lua_State *L, const char *path) {
    const char *text = embedded_text(path);
    if (luaL_loadbufferx(L, text, strlen(text), "=dew", "t") != LUA_OK) lua_error(L);
}
