/* dew.load and dew.save, the only functions that reach a file which a script names. */
#include "binding/file.h"

#include "binding/arguments.h"
#include "binding/hook.h"
#include "binding/memory.h"

enum { PATH = 1, SAVED, SAVE_OPTIONS };

static int push_failure(lua_State *L, const char *verb, const char *path, const Status *status) {
    if (status->code == STATUS_STOPPED) raise_status(L, status);
    lua_pushnil(L);
    lua_pushfstring(L, "cannot %s '%s': %s", verb, path, status->message);
    return 2;
}

static int load_array(lua_State *L, const char *path, const Wanted *wanted) {
    Array *array = push_unmade_array(L);
    STATUS(status);
    for (unsigned tries = 0;;) {
        hook_begin(L, state_of(L));
        if (io_load(path, wanted, array, &status)) return 1;
        if (!make_room_for_retry(L, &status, &tries)) return push_failure(L, "load", path, &status);
    }
}

static int load_dataset(lua_State *L, const char *path, const Wanted *wanted, Holding holding) {
    Dataset *dataset = push_dataset(L);
    collect_if_due(L, state_of(L));
    STATUS(status);
    for (unsigned tries = 0;;) {
        hook_begin(L, state_of(L));
        if (io_load_dataset(path, wanted, dataset, &status)) break;
        if (!make_room_for_retry(L, &status, &tries)) return push_failure(L, "load", path, &status);
    }
    push_loaded(L, dataset, holding);
    return 2;
}

static int dew_load(lua_State *L) {
    check_no_more(L, 2, "load");
    check_allowed(L, DEW_NO_FILES, "dew.load");
    const char *path = check_text(L, PATH, "the path");
    Holding holding = io_holding(path);
    ArrayOptions room;
    Wanted wanted = check_load_options(L, 2, holding, &room);
    if (holding == HOLDS_ARCHIVE || holding == HOLDS_TABLE) return load_dataset(L, path, &wanted, holding);
    return load_array(L, path, &wanted);
}

static void save_array(lua_State *L, const char *path, const SaveOptions *options, Status *status) {
    if (!object_test(L, SAVED, CLASS_ARRAY)) raise_type(L, SAVED, "what is saved", "an array");
    const Array *array = check_array(L, SAVED);
    ready_to_read(L, array);
    hook_begin(L, state_of(L));
    io_save(path, array, options, status);
}

static void save_dataset(lua_State *L, const char *path, Holding holding, const SaveOptions *options, Status *status) {
    if (options->has_names)
        lua_getfield(L, SAVE_OPTIONS, "names");
    else
        lua_pushnil(L);
    int names = lua_gettop(L);
    Dataset *dataset = push_dataset(L);
    unsigned tries = 0;
    do {
        dataset_free(dataset);
        if (holding == HOLDS_TABLE)
            gather_table(L, SAVED, names, dataset, status);
        else
            gather_archive(L, SAVED, dataset, status);
    } while (make_room_for_retry(L, status, &tries));
    if (!status_ok(status)) return;
    hook_begin(L, state_of(L));
    io_save_dataset(path, dataset, options, status);
}

static int dew_save(lua_State *L) {
    check_no_more(L, 3, "save");
    check_allowed(L, DEW_NO_FILES, "dew.save");
    const char *path = check_text(L, PATH, "the path");
    SaveOptions options = check_save_options(L, SAVE_OPTIONS);
    Holding holding = io_holding(path);
    STATUS(status);
    if (holding == HOLDS_ARCHIVE || holding == HOLDS_TABLE)
        save_dataset(L, path, holding, &options, &status);
    else
        save_array(L, path, &options, &status);
    if (!status_ok(&status)) return push_failure(L, "save", path, &status);
    lua_pushboolean(L, true);
    return 1;
}

void open_files(lua_State *L) {
    add_functions(L, (const luaL_Reg[]){{"load", dew_load}, {"save", dew_save}, {NULL, NULL}});
}
