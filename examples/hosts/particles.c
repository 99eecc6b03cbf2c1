/* A host whose Lua script steps the host's own particles, and is loaded again whenever it changes.
 *
 *     particles SCRIPT [FRAMES]
 *
 * The script is not trusted. It gets dew under limits, and none of Lua's standard libraries. */
#include <dew.h>
#include <lauxlib.h>
#include <lua.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

enum { PARTICLES = 10000, FRAMES_PER_SECOND = 60, INSTRUCTIONS_PER_CALL = 10000000 };

typedef struct {
    float x, y, z;
} Vector;

/* As a renderer would keep them. The script sees two of the fields, and cannot touch the colour. */
typedef struct {
    Vector position;
    uint8_t colour[4];
    Vector velocity;
} Vertex;

static Vertex vertices[PARTICLES];

static bool succeeded(lua_State *L, int code) {
    if (code == LUA_OK) return true;
    fprintf(stderr, "%s\n", lua_isstring(L, -1) ? lua_tostring(L, -1) : "an error");
    lua_pop(L, 1);
    return false;
}

static void stop_script(lua_State *L, lua_Debug *place) {
    (void)place;
    luaL_error(L, "the script has run for too long");
}

static int call_script(lua_State *L, int arguments, int results) {
    lua_sethook(L, stop_script, LUA_MASKCOUNT, INSTRUCTIONS_PER_CALL);
    return lua_pcall(L, arguments, results, 0);
}

static bool has_changed(const char *path) {
    static struct stat seen;
    struct stat now;
    if (stat(path, &now)) return false;
    bool changed = now.st_ino != seen.st_ino || now.st_size != seen.st_size ||
                   now.st_mtim.tv_sec != seen.st_mtim.tv_sec || now.st_mtim.tv_nsec != seen.st_mtim.tv_nsec;
    seen = now;
    return changed;
}

/* The script returns its step function, which is kept at index 1. One that fails to load leaves the last in place. */
static void load_script(lua_State *L, const char *path) {
    if (succeeded(L, luaL_loadfilex(L, path, "t")) && succeeded(L, call_script(L, 0, 1))) lua_replace(L, 1);
}

static void *field_at(size_t offset) { return (char *)vertices + offset; }

static bool lend_field(lua_State *L, size_t offset) {
    const ptrdiff_t stride = sizeof(Vertex);
    dew_Array array = {.data = field_at(offset),
                       .bytes = sizeof vertices - offset,
                       .type = "vec3",
                       .rank = 1,
                       .shape = {PARTICLES},
                       .strides = &stride};
    return succeeded(L, dew_pusharray(L, &array, NULL, NULL));
}

static void drop_script(lua_State *L) {
    lua_pushnil(L);
    lua_replace(L, 1);
}

/* The vertices are lent for this frame only, so that the host is free to move or resize them before the next. */
static void step(lua_State *L) {
    lua_pushvalue(L, 1);
    if (lend_field(L, offsetof(Vertex, position)) && lend_field(L, offsetof(Vertex, velocity))) {
        lua_pushnumber(L, 1.0 / FRAMES_PER_SECOND);
        if (!succeeded(L, call_script(L, 3, 0))) drop_script(L);
    }
    succeeded(L, dew_revoke(L, field_at(offsetof(Vertex, position))));
    succeeded(L, dew_revoke(L, field_at(offsetof(Vertex, velocity))));
    lua_settop(L, 1);
}

static void draw(long frame) {
    double height = 0;
    int opaque = 0;
    for (int i = 0; i < PARTICLES; i++) {
        height += vertices[i].position.y;
        opaque += vertices[i].colour[3] == UINT8_MAX;
    }
    printf("frame %ld: mean height %.4f of %d opaque vertices\n", frame, height / PARTICLES, opaque);
    fflush(stdout);
}

int main(int count, char **arguments) {
    if (count < 2) {
        fprintf(stderr, "usage: particles SCRIPT [FRAMES]\n");
        return 2;
    }
    long frames = count > 2 ? strtol(arguments[2], NULL, 10) : 600;
    for (int i = 0; i < PARTICLES; i++)
        vertices[i] = (Vertex){.position.y = 10, .colour = {255, 160, 0, 255}, .velocity.x = (float)i / PARTICLES};

    lua_State *L = luaL_newstate();
    dew_Limits limits = {
        .memory = 64 << 20, .rounds = 1000, .threads = 2, .forbidden = DEW_UNTRUSTED, .operations = 5000};
    if (!L || !succeeded(L, dew_open(L, &limits))) return 1;
    lua_setglobal(L, "dew");
    lua_pushnil(L);

    for (long frame = 1; frame <= frames; frame++) {
        if (has_changed(arguments[1])) load_script(L, arguments[1]);
        if (!lua_isnil(L, 1)) step(L);
        draw(frame);
        nanosleep(&(struct timespec){.tv_nsec = 1000000000 / FRAMES_PER_SECOND}, NULL);
    }
    int status = lua_isnil(L, 1);
    lua_close(L);
    return status;
}
