/* The tools by which lua/library/ reaches runtime/whole.h, and looks at how arrays lie. It has checked the arguments.
 */
#include "runtime/whole.h"

#include "binding/arguments.h"
#include "binding/array.h"
#include "binding/device.h"
#include "binding/hook.h"
#include "binding/memory.h"
#include "binding/tools.h"
#include "runtime/view.h"

/* Work fails for lack of memory only before it has written anything, and so can be tried again. */
static bool should_retry(lua_State *L, Status *status, unsigned *tries) {
    if (status_ok(status)) return false;
    if (!make_room_for_retry(L, status, tries)) raise_status(L, status);
    return true;
}

static int sort(lua_State *L) {
    const Array *results = check_array(L, 1), *values = check_array(L, 2);
    STATUS(status);
    unsigned tries = 0;
    do {
        hook_begin(L, state_of(L));
        array_sort(results, values, lua_toboolean(L, 3), lua_toboolean(L, 4), &status);
    } while (should_retry(L, &status, &tries));
    return 0;
}

static bool has_blas(lua_State *L, const Queue *queue) {
    STATUS(status);
    bool is_there = queue->device->methods->can_multiply(queue->device, &status);
    raise_if_failed(L, &status);
    return is_there;
}

static int can_multiply(lua_State *L) {
    lua_pushboolean(L, has_blas(L, check_queue(L, 1)));
    return 1;
}

static int suits_blas(lua_State *L) {
    lua_pushboolean(L, array_suits_blas(check_array(L, 1)));
    return 1;
}

/* Takes any two factors, and an output or nil. Gives the product, or nothing unless BLAS can take them as they are. */
static int multiply(lua_State *L) {
    bool has_out = !lua_isnil(L, 3);
    if (class_of(L, 1) != CLASS_ARRAY || class_of(L, 2) != CLASS_ARRAY || (has_out && class_of(L, 3) != CLASS_ARRAY))
        return 0;
    const Array *a = check_array(L, 1), *b = check_array(L, 2);
    Axes axes;
    if (!array_measure_product(a, b, &axes) || (has_out && !array_takes_product(check_array(L, 3), a, b, &axes)))
        return 0;
    if (!has_blas(L, array_queue(a))) return 0;
    const Array *out = has_out ? check_array(L, 3) : push_array(L, array_queue(a), a->type, &axes);
    STATUS(status);
    unsigned tries = 0;
    do {
        hook_begin(L, state_of(L));
        array_multiply(out, a, b, &status);
    } while (should_retry(L, &status, &tries));
    return 1;
}

static int solve(lua_State *L) {
    const Array *matrix = check_array(L, 1);
    STATUS(status);
    unsigned tries = 0;
    bool is_solved;
    do {
        hook_begin(L, state_of(L));
        is_solved =
            array_solve(matrix, (size_t)lua_tointeger(L, 2), (size_t)lua_tointeger(L, 3), lua_toboolean(L, 4), &status);
    } while (should_retry(L, &status, &tries));
    lua_pushboolean(L, is_solved);
    return 1;
}

static int is_packed(lua_State *L) {
    lua_pushboolean(L, check_array(L, 1)->is_packed);
    return 1;
}

static int overlap(lua_State *L) {
    lua_pushboolean(L, views_overlap(check_array(L, 1), check_array(L, 2)));
    return 1;
}

/* Gives nothing if no view has that shape. */
static int view_as(lua_State *L) {
    Axes axes = check_shape(L, 2);
    Array *object = object_new(L, CLASS_ARRAY, sizeof(Array), 0), view = *check_array(L, 1);
    if (!view_reshape(&view, &axes)) return 0;
    *object = array_retain(&view);
    return 1;
}

/* Gives a view for each position of an axis, which is dropped. */
static int unstack(lua_State *L) {
    unsigned axis = (unsigned)lua_tointeger(L, 2) - 1;
    size_t count = check_array(L, 1)->axes.at[axis];
    Part parts[LIMIT_AXES] = {{.kind = PART_ALL}};
    STATUS(status);
    lua_createtable(L, (int)count, 0);
    for (size_t i = 1; i <= count; i++) {
        Array *object = object_new(L, CLASS_ARRAY, sizeof(Array), 0), view = *check_array(L, 1);
        parts[axis] = (Part){.kind = PART_ONE, .first = (int64_t)i};
        view_slice(&view, parts, axis + 1, &status);
        *object = array_retain(&view);
        lua_rawseti(L, -2, (lua_Integer)i);
    }
    return 1;
}

void add_whole_tools(lua_State *L) {
    static const luaL_Reg tools[] = {{"sort", sort},
                                     {"can_multiply", can_multiply},
                                     {"suits_blas", suits_blas},
                                     {"multiply", multiply},
                                     {"solve", solve},
                                     {"is_packed", is_packed},
                                     {"overlap", overlap},
                                     {"view_as", view_as},
                                     {"unstack", unstack},
                                     {NULL, NULL}};
    add_functions(L, tools);
}
