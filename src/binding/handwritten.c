/* dew.module: hand-written kernels as a Lua object. */
#include <string.h>
#include <sys/stat.h>

#include "binding/arguments.h"
#include "binding/device.h"
#include "binding/handwritten.h"
#include "binding/owner.h"
#include "binding/tools.h"
#include "device/gpu/gpu.h"

const char *check_source(lua_State *L, int index, const char *what) {
    index = lua_absindex(L, index);
    int top = lua_gettop(L);
    if (lua_istable(L, index) && lua_getfield(L, index, "helpers") == LUA_TSTRING &&
        lua_getfield(L, index, "code") == LUA_TSTRING) {
        lua_concat(L, 2);
        lua_replace(L, index);
    }
    lua_settop(L, top);
    const char *text = check_text(L, index, what);
    if (lua_rawlen(L, index) > LIMIT_TEXT_BYTES)
        raise_error(L, "%s is past the limit of %d bytes", what, LIMIT_TEXT_BYTES);
    return text;
}

static const char *push_included(lua_State *L, int index) {
    if (lua_isnil(L, index) || lua_getfield(L, index, "include") == LUA_TNIL) return lua_pushliteral(L, "");
    int list = lua_gettop(L);
    if (!lua_istable(L, list) || lua_getfield(L, list, "code") != LUA_TNIL) {
        lua_settop(L, list);
        return check_source(L, list, "the text to include");
    }
    lua_pushliteral(L, "");
    for (size_t i = 0, count = check_list(L, list, "include"); i < count; i++) {
        lua_geti(L, list, (lua_Integer)i + 1);
        check_source(L, -1, "a text to include");
        lua_pushliteral(L, "\n");
        lua_concat(L, 3);
    }
    return check_source(L, -1, "the text to include");
}

/* As a PortableInput has them. */
static const char *push_folders(lua_State *L, int index) {
    if (lua_isnil(L, index) || lua_getfield(L, index, "paths") == LUA_TNIL) return lua_pushliteral(L, "");
    int list = lua_gettop(L);
    if (!lua_istable(L, list)) raise_type(L, list, "the option 'paths'", "a list of folders");
    lua_pushliteral(L, "");
    for (size_t i = 0, count = check_list(L, list, "paths"); i < count; i++) {
        lua_geti(L, list, (lua_Integer)i + 1);
        const char *folder = check_text(L, -1, "a folder of 'paths'");
        struct stat facts;
        if (stat(folder, &facts) || !S_ISDIR(facts.st_mode)) raise_error(L, "'%s' in 'paths' is no folder", folder);
        lua_pushlstring(L, "", 1);
        lua_concat(L, 3);
    }
    return lua_tostring(L, -1);
}

PortableInput push_portable_input(lua_State *L, const char *text, int options) {
    PortableInput input = {.text = text, .included = push_included(L, options)};
    input.folders = push_folders(L, options);
    return input;
}

/* Through the global `warn`, which a script may have replaced, unless the host has left that out. */
static void warn(lua_State *L, const char *message) {
    lua_pushglobaltable(L);
    lua_pushliteral(L, "warn");
    if (lua_rawget(L, -2) == LUA_TFUNCTION) {
        lua_pushstring(L, message);
        lua_call(L, 1, 0);
    } else
        lua_warning(L, message, false);
}

static void warn_of_findings(lua_State *L, const Device *device) {
    bool is_nvidia = !device->is_host && ((const Gpu *)device)->vendor == VENDOR_CUDA;
    if (!is_nvidia && device->warp_size != 64) return;
    if (!push_findings(L, is_nvidia ? "audit_for_nvidia" : "audit_for_wave")) return;
    int findings = lua_gettop(L), finding = findings + 1;
    for (lua_Integer i = 1; lua_rawgeti(L, findings, i) == LUA_TTABLE; i++) {
        push_position(L);
        lua_getfield(L, finding, "line");
        lua_getfield(L, finding, "message");
        warn(L, lua_pushfstring(L, "%sline %I of the module: %s", lua_tostring(L, -3), lua_tointeger(L, -2),
                                lua_tostring(L, -1)));
        lua_settop(L, findings);
    }
}

static void release_module(void *contents) { gpu_module_close(contents); }

static int dew_module(lua_State *L) {
    check_no_more(L, 2, "module");
    check_allowed(L, DEW_NO_KERNELS | DEW_NO_FILES, "dew.module"); /* a text can #include any file */
    const char *text = check_source(L, 1, "the source");
    bool placed = check_options(L, 2, " device include paths ") && lua_getfield(L, 2, "device") != LUA_TNIL;
    Device *device = (placed ? check_queue(L, -1) : current_queue(L))->device;
    warn_of_findings(L, device); /* first, since they may explain why it does not compile */
    PortableInput input = push_portable_input(L, text, 2);
    GpuModule *module = owner_new(L, CLASS_MODULE, sizeof *module, 0, release_module);
    STATUS(status);
    if (!gpu_module_open(module, device, input, &status)) gpu_module_close(module);
    raise_if_failed(L, &status);
    return 1;
}

static GpuModule *check_self(lua_State *L) {
    GpuModule *module = object_test(L, 1, CLASS_MODULE);
    if (!module) raise_type(L, 1, "self", "a module (call the method with ':')");
    return module;
}

GpuModule *check_module(lua_State *L) {
    GpuModule *module = check_self(L);
    state_of(L);
    if (!module->device) raise_error(L, "the module has been freed");
    return module;
}

static int module_free(lua_State *L) {
    check_self(L);
    if (((const State *)lua_touserdata(L, STATE_INDEX))->open) {
        state_check(L, lua_touserdata(L, STATE_INDEX));
        owner_release(L, 1);
    }
    return 0;
}

static int module_index(lua_State *L) {
    if (push_method(L) != LUA_TNIL || lua_type(L, 2) != LUA_TSTRING || strcmp(lua_tostring(L, 2), "device") != 0)
        return 1;
    lua_pushstring(L, check_module(L)->device->name);
    push_device(L, check_queue(L, -1));
    return 1;
}

static int module_tostring(lua_State *L) {
    const GpuModule *module = check_self(L);
    state_of(L);
    if (!module->device) {
        lua_pushliteral(L, "module (freed)");
        return 1;
    }
    lua_pushfstring(L, "module on %s", module->device->name);
    return 1;
}

void open_handwritten(lua_State *L) {
    static const luaL_Reg metamethods[] = {{"__index", module_index},
                                           {"__gc", module_free},
                                           {"__close", module_free},
                                           {"__tostring", module_tostring},
                                           {NULL, NULL}};
    static const luaL_Reg methods[] = {
        {"launch", module_launch}, {"set", module_set}, {"get", module_get}, {"free", module_free}, {NULL, NULL}};
    add_class(L, CLASS_MODULE, "dew.Module", metamethods, methods);
    add_functions(L, (const luaL_Reg[]){{"module", dew_module}, {NULL, NULL}});
}
