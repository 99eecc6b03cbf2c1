/* The entry point of libFuzzer, for the reader that DEW_FUZZ names. It runs in a scratch folder. The disk cache is
 * called directly, and the others by way of DEW_FUZZ_SCRIPT. */
#include <glob.h>
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/gpu/disk_cache.h"
#include "dew.h"

static _Noreturn void fail(const char *message) {
    fprintf(stderr, "%s\n", message);
    abort();
}

static const char *reader;
static Status status;
static Buffer key, code;
static glob_t entry;

/* The cache writes an entry among the corpus, which gives the fuzzer a start, and one here, which gives its name. */
static void write_first_entries(void) {
    status_clear(&status);
    key = code = buffer_new(&status);
    buffer_put(&key, "key");
    buffer_put(&code, "code");
    disk_cache_write("../cache", &key, &code);
    disk_cache_write("entries", &key, &code);
    buffer_clear(&code);
    if (glob("entries/*", 0, NULL, &entry) || entry.gl_pathc != 1 || !disk_cache_read("entries", &key, &code))
        fail("the cache keeps no entry here");
}

/* An entry that is taken must hold the key, and give the code that follows it. */
static void read_cache_entry(const uint8_t *bytes, size_t size) {
    FILE *file = fopen(entry.gl_pathv[0], "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file)) fail("cannot write an entry");
    buffer_clear(&code);
    if (!disk_cache_read("entries", &key, &code)) return;
    const uint8_t *stored = bytes + size - buffer_size(&code);
    if (memcmp(stored - 3, "key", 3) != 0 || memcmp(stored, buffer_text(&code), buffer_size(&code)) != 0)
        fail("the cache gave other bytes than it holds");
}

/* Leaves the script's function for the reader on the stack. */
static lua_State *open_script(void) {
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    if (dew_open(L, &(dew_Limits){.memory = 256 << 20, .rounds = 1000, .threads = 1}) ||
        luaL_dofile(L, getenv("DEW_FUZZ_SCRIPT")))
        fail(lua_tostring(L, -1));
    if (lua_getfield(L, -1, reader) != LUA_TFUNCTION) fail("there is no such reader");
    return L;
}

/* Other readers leave the entries alone, so that they can run beside the cache's. */
int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    reader = getenv("DEW_FUZZ");
    if (!reader) fail("DEW_FUZZ is not set");
    if (!strcmp(reader, "cache")) write_first_entries();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static lua_State *L;
    if (!strcmp(reader, "cache")) return read_cache_entry(bytes, size), 0;
    if (!L) L = open_script();
    lua_pushvalue(L, -1);
    lua_pushlstring(L, (const char *)bytes, size);
    if (lua_pcall(L, 1, 0, 0)) fail(lua_tostring(L, -1));
    return 0;
}
