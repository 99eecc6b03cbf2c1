/* The entry point of libFuzzer, for the reader that DEW_FUZZ names. It runs in a scratch folder. The disk cache is
 * called directly, and the others by way of DEW_FUZZ_SCRIPT. */
#include <inttypes.h>
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/table.h"
#include "device/gpu/disk_cache.h"
#include "dew.h"

static _Noreturn void fail(const char *message) {
    fprintf(stderr, "%s\n", message);
    abort();
}

/* An entry that is taken must hold the key, and give the code that follows it. */
static void read_cache_entry(const uint8_t *bytes, size_t size) {
    Status status;
    status_clear(&status);
    Buffer key = buffer_new(&status), code = key;
    buffer_put(&key, "key");
    char path[64];
    snprintf(path, sizeof path, "%016" PRIx64 ".dewkernel", hash_bytes(buffer_text(&key), buffer_size(&key)));
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) || chmod(path, 0600))
        fail("cannot write an entry");
    if (disk_cache_read(".", &key, &code)) {
        const uint8_t *stored = bytes + size - buffer_size(&code);
        if (memcmp(stored - 3, "key", 3) != 0 || memcmp(stored, buffer_text(&code), buffer_size(&code)) != 0)
            fail("the cache gave other bytes than it holds");
    }
    buffer_free(&key);
    buffer_free(&code);
}

/* Leaves the script's function for a reader on the stack. */
static lua_State *open_script(const char *reader) {
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    if (dew_open(L, &(dew_Limits){.memory = 256 << 20, .rounds = 1000, .threads = 1}) ||
        luaL_dofile(L, getenv("DEW_FUZZ_SCRIPT")))
        fail(lua_tostring(L, -1));
    if (lua_getfield(L, -1, reader) != LUA_TFUNCTION) fail("there is no such reader");
    return L;
}

/* Gives the cache's fuzzer a valid entry to start from. */
int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    Status status;
    status_clear(&status);
    Buffer key = buffer_new(&status), code = key;
    buffer_put(&key, "key");
    buffer_put(&code, "code");
    disk_cache_write("../cache", &key, &code);
    buffer_free(&key);
    buffer_free(&code);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static lua_State *L;
    const char *reader = getenv("DEW_FUZZ");
    if (!reader) fail("DEW_FUZZ is not set");
    if (!strcmp(reader, "cache")) return read_cache_entry(bytes, size), 0;
    if (!L) L = open_script(reader);
    lua_pushvalue(L, -1);
    lua_pushlstring(L, (const char *)bytes, size);
    if (lua_pcall(L, 1, 0, 0)) fail(lua_tostring(L, -1));
    return 0;
}
