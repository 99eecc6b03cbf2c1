/* Traced arrays as Lua objects, and the tools by which the tape marks, reads and keeps them. */
#include "binding/traced.h"

#include "binding/arguments.h"
#include "binding/array.h"
#include "binding/device.h"
#include "binding/hook.h"
#include "binding/memory.h"
#include "binding/owner.h"
#include "binding/tools.h"
#include "binding/value.h"
#include "runtime/snapshot.h"

void push_tape_function(lua_State *L, const char *name) {
    push_slot(L, CLASS_TRACED + 1);
    lua_getfield(L, -1, name);
    lua_remove(L, -2);
}

bool traced_is_value(lua_State *L, int index) {
    if (class_of(L, index) != CLASS_TRACED) return false;
    lua_pushvalue(L, index);
    push_tape_function(L, "is_value");
    lua_insert(L, -2);
    lua_call(L, 1, 1);
    bool is_value = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return is_value;
}

bool traced_convert(lua_State *L, int index, Type type) {
    if (!traced_is_value(L, index)) return false;
    Structure own = check_any_array(L, index)->type.structure;
    bool widens = own == SCALAR && (is_vector(type.structure) || type.structure == COMPLEX);
    if (own != type.structure && !widens) return false;
    push_tape_function(L, "convert");
    lua_pushvalue(L, index);
    lua_pushstring(L, component_name(type.component));
    lua_pushstring(L, widens ? structure_name(type.structure) : NULL);
    lua_call(L, 3, 1);
    lua_replace(L, index);
    return true;
}

/* Arrays */

static bool lists_traced(lua_State *L, int index) {
    bool any = false;
    for (lua_Integer i = 1; !any && lua_istable(L, index) && (lua_Unsigned)i <= lua_rawlen(L, index); i++) {
        lua_rawgeti(L, index, i);
        any = class_of(L, -1) == CLASS_TRACED;
        lua_pop(L, 1);
    }
    return any;
}

/* Whether any argument is traced, or is a list with such an array. */
static int has_traced(lua_State *L) {
    bool any = false;
    for (int i = lua_gettop(L); i > 0; i--) any |= object_test(L, i, CLASS_TRACED) || lists_traced(L, i);
    lua_pushboolean(L, any);
    return 1;
}

static int trace(lua_State *L) {
    push_slot(L, CLASS_TRACED + 1);
    lua_setmetatable(L, 1);
    return 0;
}

/* Its upvalues are a list of arrays, a table that has them as keys, and the metatable that they are to get. */
static int untrace(lua_State *L) {
    for (lua_pushnil(L); lua_next(L, lua_upvalueindex(1));) {
        lua_pushvalue(L, lua_upvalueindex(3));
        lua_setmetatable(L, -2);
        lua_pushnil(L);
        lua_rawset(L, lua_upvalueindex(2));
    }
    return 0;
}

static int make_untracer(lua_State *L) {
    push_slot(L, CLASS_ARRAY + 1);
    lua_pushcclosure(L, untrace, 3);
    return make_closer(L);
}

static int make_plain_view(lua_State *L) {
    Array *view = object_new(L, CLASS_ARRAY, sizeof(Array), 0);
    *view = array_retain(check_any_array(L, 1));
    return 1;
}

/* Gives the type, the shape, the edge mode and the device. */
static int inspect(lua_State *L) {
    Array array = *check_any_array(L, 1);
    const Queue *queue = array_queue(&array);
    lua_pushstring(L, type_name(array.type).text);
    push_shape(L, &array.axes);
    lua_pushstring(L, edge_name(array.edge));
    push_device(L, queue);
    return 4;
}

/* Its other views may be garbage. */
static int is_alone(lua_State *L) {
    if (!array_is_alone(check_array(L, 1))) lua_gc(L, LUA_GCCOLLECT);
    lua_pushboolean(L, array_is_alone(check_array(L, 1)));
    return 1;
}

/* Snapshots */

static void release_snapshot(void *contents) { snapshot_drop(contents); }

static Snapshot *push_snapshot(lua_State *L) {
    return owner_new(L, CLASS_TEMPORARY, sizeof(Snapshot), 0, release_snapshot);
}

static int take_snapshot(lua_State *L) {
    Snapshot *snapshot = push_snapshot(L);
    STATUS(status);
    for (unsigned tries = 0;;) {
        const Array *array = check_any_array(L, 1);
        hook_begin(L, state_of(L));
        if (snapshot_take(snapshot, array, &status)) return 1;
        if (!make_room_for_retry(L, &status, &tries)) raise_status(L, &status);
    }
}

static int watch(lua_State *L) {
    Snapshot *snapshot = push_snapshot(L);
    snapshot_watch(snapshot, check_array(L, 1));
    return 1;
}

/* Gives nothing if it has only watched, and the array has been written. A call has raised for any index that was
 * outside, and its pullback also reads where no result depends on it, so that no longer raises. */
static int recall(lua_State *L) {
    Array *view = object_new(L, CLASS_ARRAY, sizeof(Array), 0);
    const Snapshot *snapshot = owner_contents(L, 1);
    if (!snapshot->array.storage) return 0;
    *view = array_retain(&snapshot->array);
    if (view->edge == EDGE_ERROR) view->edge = EDGE_CLAMP;
    return 1;
}

static int forget(lua_State *L) {
    state_of(L);
    owner_release(L, 1);
    return 0;
}

/* Values */

/* Gives nothing unless it is a number or a value. An untyped one is named as if it were of f64. */
static int name_value_type(lua_State *L) {
    Value value;
    if (!test_value(L, 1, true, &value)) return 0;
    if (value.type.untyped && value.type.component != BOOL) value.type = type_of(value.type.structure, F64);
    lua_pushstring(L, type_name(value.type).text);
    return 1;
}

/* Takes a number or a value, and gives it as floats: untyped, or as typed as a second one is. */
static int retype_value(lua_State *L) {
    Value value, like;
    test_value(L, 1, true, &value);
    bool is_typed = test_value(L, 2, true, &like) && !like.type.untyped;
    Type type = {value.type.structure, is_typed ? like.type.component : F64, !is_typed};
    for (unsigned i = 0; i < structure_count(type.structure); i++)
        value.at[i] = scalar_round(value.at[i], value.type.component, type.component);
    value.type = type;
    (is_typed ? push_value_object : push_value)(L, &value);
    return 1;
}

void add_traced_tools(lua_State *L) {
    static const luaL_Reg tools[] = {{"is_alone", is_alone},   {"snapshot", take_snapshot},    {"watch", watch},
                                     {"retype", retype_value}, {"array_text", array_tostring}, {NULL, NULL}};
    static const luaL_Reg brief_tools[] = {{"has_traced", has_traced},
                                           {"trace", trace},
                                           {"untracer", make_untracer},
                                           {"plain", make_plain_view},
                                           {"inspect", inspect},
                                           {"recall", recall},
                                           {"forget", forget},
                                           {"value_type", name_value_type},
                                           {NULL, NULL}};
    add_functions(L, tools);
    add_brief_functions(L, brief_tools);
    add_call_tools(L);
    add_adjoint_tools(L);
    push_slot(L, CLASS_TRACED + 1);
    lua_setfield(L, -2, "traced_class");
}

void open_traced(lua_State *L) {
    static const luaL_Reg metamethods[] = {{"__gc", array_release}, {"__close", array_release}, {NULL, NULL}};
    add_class(L, CLASS_TRACED, "dew.Array", metamethods, NULL);
}
