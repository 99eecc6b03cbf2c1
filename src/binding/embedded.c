/* The files of lua/, which are built into the library. Each is compiled only when it is needed. */
#include <string.h>

#include "binding/binding.h"

/* A path and then a text for each, and at last an empty path. */
extern const char embedded_lua[];

static const char *after(const char *text) { return text + strlen(text) + 1; }

const char *embedded_next(const char *path) {
    path = path ? after(after(path)) : embedded_lua;
    return *path ? path : NULL;
}

const char *embedded_text(const char *wanted) {
    const char *path = embedded_next(NULL);
    while (path && strcmp(path, wanted) != 0) path = embedded_next(path);
    return path ? after(path) : "";
}

void push_embedded(lua_State *L, const char *path) {
    const char *text = embedded_text(path);
    if (luaL_loadbufferx(L, text, strlen(text), "=dew", "t") != LUA_OK) lua_error(L);
}
