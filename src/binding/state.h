/* The state that the files of the Lua binding share, their errors, and their classes of objects.
 *
 * Any call into Lua may raise, or run finalizers that call dew. So a userdata is made before the resource that
 * it will own, no Lua call stands between acquiring a resource and handing it over, and what the core returns
 * is copied before anything is pushed. */
#ifndef DEW_BINDING_STATE_H
#define DEW_BINDING_STATE_H

#include <lauxlib.h>
#include <lua.h>

#include "runtime/call.h"

typedef enum {
    CLASS_EXPR,
    CLASS_VALUE,
    CLASS_TRACED, /* an array, for as long as it depends on an argument of dew.grad */
    CLASS_ARRAY,
    CLASS_KERNEL,
    CLASS_DEVICE,
    CLASS_TEMPORARY, /* an owner that users never see */
    CLASS_MODULE,
    CLASS_COUNT
} Class;

/* The state's user values, after the metatables. */
typedef enum {
    SLOT_TEXTS = CLASS_COUNT + 1, /* Exprs by their text */
    SLOT_FUNCTIONS,               /* the formulas of functions and operators, by name and then by count */
    SLOT_DEVICES,                 /* devices by name */
    SLOT_TICK,                    /* a Lua function that takes as many steps as it is told */
    SLOT_FN,                      /* dew.fn */
    SLOT_RECORD,                  /* the metatable of tables that print what they hold */
    SLOT_PORT,                    /* the globals of lua/port/, with its loaded files */
    SLOT_RING,                    /* the head of the ring in owner.c */
    SLOT_TESTS,                   /* the list in recording.c */
    SLOT_MODULE,
    SLOT_COUNT = SLOT_MODULE
} Slot;

/* The time that a debug hook has yet to be told of. Times are in nanoseconds. */
typedef struct {
    unsigned calls;    /* that are being timed, one inside another */
    int64_t last_read; /* the clock; or 0 */
    int64_t owed;
    int64_t deferred_ticks; /* that fell due where the hook could not yield */
} Meter;

/* The first upvalue of every function here. */
typedef struct {
    Runtime runtime;
    bool open;
    bool polling;        /* a hook is running in the middle of a call */
    unsigned recordings; /* Lua functions that are being called to build an Expr */
    lua_State *caller;   /* of the latest call */
    Meter meter;
    const void *metatables[CLASS_COUNT];
    size_t cached_text;   /* roughly the bytes that SLOT_TEXTS holds */
    uint64_t definitions; /* how often dew.define has been called */
    size_t survived;      /* bytes of arrays alive after the last collection, or fewer since */
    TypeName type_names[STRUCTURE_COUNT][COMPONENT_COUNT]; /* that hosts have been given */
} State;

#define STATE_INDEX lua_upvalueindex(1)
#define STATUS(name) \
    Status name; \
    status_clear(&name)

/* module.c */

/* False, with nil pushed, if dew is not open. */
bool push_state(lua_State *L);
/* Opens dew if need be, and leaves the module on top of the stack. `limits` may be NULL. */
void push_module(lua_State *L, const dew_Limits *limits);

/* state.c */

/* Raises unless dew can be used now. The second spares a finalizer the check of the stack. */
State *state_of(lua_State *L);
void state_check(lua_State *L, const State *state);
void push_slot(lua_State *L, int slot);
void renew_slot(lua_State *L, int slot);
/* Pushes what an error's message starts with: the file and line of the user's call. */
void push_position(lua_State *L);
/* Raises an error at the line of the user's call. The format is lua_pushfstring's. */
_Noreturn void raise_error(lua_State *L, const char *format, ...);
_Noreturn void raise_status(lua_State *L, const Status *status);
static inline void raise_if_failed(lua_State *L, const Status *status) {
    if (!status_ok(status)) raise_status(L, status);
}
/* Raises if the host has set any of these DEW_NO_ flags. */
void check_allowed(lua_State *L, unsigned flags, const char *what);
/* Such as "an array" or "the number 2". It may leave strings on the stack. */
const char *describe_value(lua_State *L, int index);
/* "`what` must be `expected`, not" what the value is. */
_Noreturn void raise_type(lua_State *L, int index, const char *what, const char *expected);

/* Pushes a zeroed userdata. */
void *object_new(lua_State *L, Class kind, size_t size, int user_values);
/* NULL if the value is not of the class. For an owner, its contents. */
void *object_test(lua_State *L, int index, Class kind);
Class class_of(lua_State *L, int index);

static inline const void *metatable_of(lua_State *L, int index) {
    if (!lua_getmetatable(L, index)) return NULL;
    const void *metatable = lua_topointer(L, -1);
    lua_pop(L, 1);
    return metatable;
}

/* object_test for a small launch, of which it is a good part. Classes cannot be remembered by address, since no
 * finalizer is sure to say that an object has gone. */
static inline void *object_find(lua_State *L, const State *state, int index, Class kind) {
    void *object = lua_touserdata(L, index);
    if (!object || metatable_of(L, index) != state->metatables[kind]) return NULL;
    return kind == CLASS_EXPR || kind == CLASS_TEMPORARY || kind == CLASS_MODULE ? *(void **)object : object;
}

/* An array, even if it is traced; or NULL. */
static inline Array *any_array_test(lua_State *L, int index) {
    Array *array = object_test(L, index, CLASS_ARRAY);
    return array ? array : object_test(L, index, CLASS_TRACED);
}

/* Adds functions to the table on top of the stack, as entries. */
void add_functions(lua_State *L, const luaL_Reg *functions);
/* The same for tools that take no time and compute no float, and so need no entry. */
void add_brief_functions(lua_State *L, const luaL_Reg *functions);
/* Makes a class's metatable. `methods` become its field "methods", and __index unless `metamethods` has one. */
void add_class(lua_State *L, Class kind, const char *name, const luaL_Reg *metamethods, const luaL_Reg *methods);
/* For an __index: pushes the method that the key at index 2 names, or nil. */
int push_method(lua_State *L);

#endif
