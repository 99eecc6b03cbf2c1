/* The methods that give views of an array. Reading their arguments may run a script's code, so each looks at its array
 * afresh before it pushes one. */
#include <string.h>

#include "binding/arguments.h"
#include "binding/array.h"
#include "runtime/view.h"

/* `view` describes part of the array at index 1. */
static int push_view(lua_State *L, const Array *view, const Status *status) {
    raise_if_failed(L, status);
    Array *object = object_new(L, CLASS_ARRAY, sizeof(Array), 0);
    check_array(L, 1);
    *object = array_retain(view);
    return 1;
}

void push_swizzle(lua_State *L, const char *letters) {
    Array view = *check_array(L, 1);
    STATUS(status);
    view_swizzle(&view, letters, &status);
    push_view(L, &view, &status);
}

static int array_cut(lua_State *L) {
    Array view = *check_array_method(L, "view", 2);
    if (!view.axes.rank) raise_error(L, "the array has no axis to cut");
    lua_Integer count = (lua_Integer)view.axes.at[0];
    lua_Integer first = check_integer(L, 2, "the first index");
    lua_Integer last = lua_isnoneornil(L, 3) ? count : check_integer(L, 3, "the last index");
    if (first < 1 || last > count || last < first - 1)
        raise_error(L, "the view from %I to %I is outside the array, which has %I %s", first, last, count,
                    view.axes.rank == 1 ? "elements" : "rows");
    STATUS(status);
    view_cut(&view, 0, (size_t)(first - 1), (size_t)(last - first + 1));
    return push_view(L, &view, &status);
}

static Part check_part(lua_State *L, int index) {
    char what[] = "part 1";
    what[sizeof what - 2] = (char)('0' + index - 1); /* there are fewer than ten axes */
    if (lua_type(L, index) != LUA_TNUMBER && (!lua_istable(L, index) || class_of(L, index) != CLASS_COUNT))
        raise_type(L, index, what, "a position, {first, last [, step]} or {}");
    int64_t numbers[LIMIT_AXES] = {0, 0, 1};
    unsigned count = check_integers(L, index, what, numbers);
    if (lua_istable(L, index) && (count == 1 || count > 3))
        raise_error(L, "%s is a list of %d, but a range is {first, last [, step]}, or {} for all", what, (int)count);
    return (Part){count == 0 ? PART_ALL : count == 1 ? PART_ONE : PART_RANGE, numbers[0], numbers[1], numbers[2]};
}

static int array_slice(lua_State *L) {
    Array view = *check_array(L, 1);
    int count = lua_gettop(L) - 1;
    if (count > (int)view.axes.rank)
        raise_error(L, "the array has the shape %s, but %d parts are given", axes_text(&view.axes).text, count);
    Part parts[LIMIT_AXES];
    for (int i = 0; i < count; i++) parts[i] = check_part(L, 2 + i);
    STATUS(status);
    view_slice(&view, parts, (unsigned)count, &status);
    return push_view(L, &view, &status);
}

static void check_order(lua_State *L, const Axes *axes, unsigned *order) {
    int64_t given[LIMIT_AXES];
    if (check_list(L, 2, "the axes") != axes->rank)
        raise_error(L, "the array has the shape %s, but %I axes are listed", axes_text(axes).text, luaL_len(L, 2));
    unsigned count = check_integers(L, 2, "an axis", given), seen = 0;
    for (unsigned i = 0; i < axes->rank; i++) {
        lua_Integer axis = i < count ? given[i] : 0;
        if (axis < 1 || axis > axes->rank)
            raise_error(L, "there is no axis %I: the shape %s has %d, counted from 1", axis, axes_text(axes).text,
                        (int)axes->rank);
        if (seen >> axis & 1) raise_error(L, "axis %I is listed twice", axis);
        seen |= 1U << axis;
        order[i] = (unsigned)axis - 1;
    }
}

static int array_transpose(lua_State *L) {
    Array view = *check_array_method(L, "transpose", 1);
    unsigned order[LIMIT_AXES];
    for (unsigned i = 0; i < view.axes.rank; i++) order[i] = view.axes.rank - 1 - i;
    if (!lua_isnil(L, 2)) check_order(L, &view.axes, order);
    STATUS(status);
    view_transpose(&view, order);
    return push_view(L, &view, &status);
}

/* A length of -1 is whatever makes up the count. */
static Axes check_new_shape(lua_State *L, const Axes *old) {
    int64_t lengths[LIMIT_AXES];
    Axes axes = {.rank = check_integers(L, 2, "the shape", lengths)};
    size_t *open = NULL;
    for (unsigned i = 0; i < axes.rank; i++) {
        if (lengths[i] < -1)
            raise_error(L, "the shape has the length %I, but each must be 0 or more, or -1", (lua_Integer)lengths[i]);
        if (lengths[i] == -1 && open) raise_error(L, "only one length of the shape may be -1");
        if (lengths[i] == -1) open = &axes.at[i];
        axes.at[i] = lengths[i] == -1 ? 1 : (size_t)lengths[i];
    }
    STATUS(status);
    axes_settle(&axes, &status);
    raise_if_failed(L, &status);
    if (!open) return axes;
    if (!axes.count || old->count % axes.count)
        raise_error(L, "no length can stand for -1: the others come to %I, and the array, of shape %s, has %I elements",
                    (lua_Integer)axes.count, axes_text(old).text, (lua_Integer)old->count);
    *open = old->count / axes.count;
    axes.count = old->count;
    return axes;
}

static int array_reshape(lua_State *L) {
    Array view = *check_array_method(L, "reshape", 1);
    Axes axes = check_new_shape(L, &view.axes);
    STATUS(status);
    if (axes.count != view.axes.count)
        status_fail(&status, "the shape %s has %zu elements, but the array, of shape %s, has %zu",
                    axes_text(&axes).text, axes.count, axes_text(&view.axes).text, view.axes.count);
    else if (!view_reshape(&view, &axes))
        status_fail(&status, "this strided view of shape %s has no view of shape %s (use a:copy() first)",
                    axes_text(&view.axes).text, axes_text(&axes).text);
    return push_view(L, &view, &status);
}

static int array_components(lua_State *L) {
    Array view = *check_array_method(L, "components", 0);
    STATUS(status);
    view_components(&view, &status);
    return push_view(L, &view, &status);
}

static int array_group(lua_State *L) {
    Array view = *check_array_method(L, "group", 1);
    STATUS(status);
    view_group(&view, check_type(L, 2), &status);
    return push_view(L, &view, &status);
}

static const char *const modes[] = {[EDGE_CLAMP] = "clamp",
                                    [EDGE_WRAP] = "wrap",
                                    [EDGE_MIRROR] = "mirror",
                                    [EDGE_ZERO] = "zero",
                                    [EDGE_ERROR] = "error"};

const char *edge_name(Edge edge) { return modes[edge]; }

static int array_edge(lua_State *L) {
    Array view = *check_array_method(L, "edge", 1);
    const char *mode = check_text(L, 2, "the edge mode");
    STATUS(status);
    for (view.edge = 0; view.edge < COUNT_OF(modes); view.edge++)
        if (!strcmp(mode, modes[view.edge])) return push_view(L, &view, &status);
    raise_error(L, "unknown edge mode '%s' (the modes are clamp wrap mirror zero error)", mode);
}

void add_view_methods(lua_State *L) {
    static const luaL_Reg methods[] = {{"view", array_cut},
                                       {"slice", array_slice},
                                       {"transpose", array_transpose},
                                       {"reshape", array_reshape},
                                       {"components", array_components},
                                       {"group", array_group},
                                       {"edge", array_edge},
                                       {NULL, NULL}};
    push_slot(L, CLASS_ARRAY + 1);
    lua_getfield(L, -1, "methods");
    add_functions(L, methods);
    lua_pop(L, 2);
}
