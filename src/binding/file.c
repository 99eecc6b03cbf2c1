/* dew.load and dew.save, the only functions that reach a file which a script names. */
#include "binding/arguments.h"
#include "binding/array.h"
#include "binding/device.h"
#include "binding/memory.h"
#include "io/io.h"

static int push_failure(lua_State *L, const char *verb, const char *path, const Status *status) {
    lua_pushnil(L);
    lua_pushfstring(L, "cannot %s '%s': %s", verb, path, status->message);
    return 2;
}

static int dew_load(lua_State *L) {
    check_no_more(L, 2, "load");
    check_allowed(L, DEW_NO_FILES, "dew.load");
    const char *path = check_text(L, 1, "the path");
    ArrayOptions options = check_array_options(L, 2);
    Wanted wanted = {options.queue ? options.queue : current_queue(L), options.has_type ? &options.type : NULL,
                     options.has_shape ? &options.axes : NULL};
    Array *array = push_unmade_array(L);
    STATUS(status);
    for (unsigned tries = 0; !io_load(path, &wanted, array, &status);)
        if (!make_room_for_retry(L, &status, &tries)) return push_failure(L, "load", path, &status);
    return 1;
}

static int dew_save(lua_State *L) {
    check_no_more(L, 3, "save");
    check_allowed(L, DEW_NO_FILES, "dew.save");
    const char *path = check_text(L, 1, "the path");
    if (!object_test(L, 2, CLASS_ARRAY)) raise_type(L, 2, "what is saved", "an array");
    lua_Integer depth = 0;
    if (check_options(L, 3, " depth ") && lua_getfield(L, 3, "depth") != LUA_TNIL) {
        depth = check_integer(L, -1, "the depth");
        if (depth != 8 && depth != 16) raise_type(L, -1, "the depth", "8 or 16");
    }
    const Array *array = check_array(L, 2);
    ready_to_read(L, array);
    STATUS(status);
    if (!io_save(path, array, (unsigned)depth, &status)) return push_failure(L, "save", path, &status);
    lua_pushboolean(L, true);
    return 1;
}

void open_files(lua_State *L) {
    add_functions(L, (const luaL_Reg[]){{"load", dew_load}, {"save", dew_save}, {NULL, NULL}});
}
