/* The functions that make arrays. */
#include <math.h>

#include "binding/arguments.h"
#include "binding/array.h"
#include "binding/device.h"
#include "binding/hook.h"
#include "binding/value.h"

ArrayOptions check_array_options(lua_State *L, int index) {
    ArrayOptions options = {.type = type_of(SCALAR, F32)};
    if (lua_type(L, index) == LUA_TSTRING) {
        options.has_type = true;
        options.type = check_type(L, index);
    } else if (check_options(L, index, " type device shape ")) {
        if ((options.has_type = lua_getfield(L, index, "type") != LUA_TNIL)) options.type = check_type(L, -1);
        if ((options.has_shape = lua_getfield(L, index, "shape") != LUA_TNIL)) options.axes = check_shape(L, -1);
        if (lua_getfield(L, index, "device") != LUA_TNIL) options.queue = check_queue(L, -1);
        lua_pop(L, 3);
    }
    return options;
}

Array *create_array(lua_State *L, ArrayOptions options, Axes axes) {
    if (options.has_shape && options.axes.count != axes.count)
        raise_error(L, "the shape asks for %I elements, but there are %I", (lua_Integer)options.axes.count,
                    (lua_Integer)axes.count);
    return push_array(L, options.queue ? options.queue : current_queue(L), options.type,
                      options.has_shape ? &options.axes : &axes);
}

void take_type_from(lua_State *L, int index, bool lists, ArrayOptions *options) {
    Value value;
    if (options->has_type || !test_value(L, index, lists, &value)) return;
    options->type =
        type_of(value.type.structure, value.type.untyped && value.type.component != BOOL ? F32 : value.type.component);
}

#define TOO_LARGE "f32 cannot hold %f: give the type \"f64\""

static bool overflows_f32(double real) { return !isinf(real) && isinf((float)real); }

/* Gives the reason, on the stack, that the value at `index` must not become f32 unless that is asked for; or NULL.
 * A list is looked into. */
static const char *misfit_of_f32(lua_State *L, int index, unsigned depth) {
    index = lua_absindex(L, index);
    if (lua_isinteger(L, index)) {
        lua_Integer whole = lua_tointeger(L, index);
        if ((long double)(float)whole == (long double)whole) return NULL;
        const char *types = component_holds(I32, whole) ? "\"i32\", \"i64\" or \"f64\"" : "\"i64\"";
        if (!component_holds(I32, whole) && (long double)(double)whole == (long double)whole)
            types = "\"i64\" or \"f64\"";
        return lua_pushfstring(L, "f32 cannot hold %I: give the type %s, or \"f32\" to round it", whole, types);
    }
    if (lua_type(L, index) == LUA_TNUMBER) {
        lua_Number real = lua_tonumber(L, index);
        return overflows_f32(real) ? lua_pushfstring(L, TOO_LARGE, real) : NULL;
    }
    const Value *value = object_test(L, index, CLASS_VALUE);
    for (unsigned i = 0; value && value->type.component == F64 && i < structure_count(value->type.structure); i++)
        if (overflows_f32(value->at[i].real)) return lua_pushfstring(L, TOO_LARGE, value->at[i].real);
    for (size_t i = 1; depth && lua_istable(L, index) && i <= size_min(lua_rawlen(L, index), MOST_COMPONENTS); i++) {
        lua_rawgeti(L, index, (lua_Integer)i);
        const char *reason = misfit_of_f32(L, -1, depth - 1);
        if (reason) return reason;
        lua_pop(L, 1);
    }
    return NULL;
}

static bool is_f32_by_default(ArrayOptions options) { return !options.has_type && options.type.component == F32; }

void check_default_holds(lua_State *L, int index, ArrayOptions options) {
    const char *reason = is_f32_by_default(options) ? misfit_of_f32(L, index, 1) : NULL;
    if (reason) raise_error(L, "%s", reason);
}

int generate_array(lua_State *L, ArrayOptions options, Axes axes, Generator *generator, const void *source) {
    Array *array = create_array(L, options, axes);
    size_t size = type_size(array->type), count = axes.count;
    STATUS(status);
    hook_begin(L, state_of(L));
    for (size_t first = 0, filled; first < count; first += filled) {
        char chunk[32 << 10];
        if (first) hook_check(L);
        filled = size_min(count - first, sizeof chunk / size);
        for (size_t i = 0; i < filled; i++) {
            Value value;
            const char *reason = generator(L, source, first + i, array->type, &value);
            if (reason) {
                array_free(array);
                raise_error(L, "element %I: %s", (lua_Integer)(first + i) + 1, reason);
            }
            value_pack(&value, chunk + i * size);
        }
        array_write(array, first, filled, chunk, &status);
        raise_if_failed(L, &status);
    }
    return 1;
}

/* Nested lists, of which the outermost is argument 1. */
typedef struct {
    Axes axes;    /* of their entries */
    size_t width; /* how many of the innermost entries make an element */
    bool f32_by_default;
} Lists;

/* Checks the list on top of the stack, and those inside it, and takes it off. */
static void check_rows(lua_State *L, const Axes *axes, unsigned axis) {
    if (check_list(L, -1, "a row") != axes->at[axis])
        raise_error(L, "the lists are ragged: one has %I entries, where the first has %I", luaL_len(L, -1),
                    (lua_Integer)axes->at[axis]);
    for (size_t i = 1; axis + 1 < axes->rank && i <= axes->at[axis]; i++) {
        lua_geti(L, -1, (lua_Integer)i);
        check_rows(L, axes, axis + 1);
    }
    lua_pop(L, 1);
}

/* Leaves the innermost list that holds entry `i` at stack index 3. */
static void find_row(lua_State *L, const Axes *axes, size_t i) {
    lua_pushvalue(L, 1);
    for (size_t axis = 0, below = axes->count; axis + 1 < axes->rank; axis++) {
        below /= axes->at[axis];
        lua_geti(L, -1, (lua_Integer)(i / below % axes->at[axis]) + 1);
        lua_remove(L, -2);
    }
    lua_replace(L, 3);
}

static const char *from_list(lua_State *L, const void *source, size_t i, Type type, Value *value) {
    const Lists *lists = source;
    size_t width = lists->width, first = i * width % lists->axes.at[lists->axes.rank - 1];
    if (!first) find_row(L, &lists->axes, i * width);
    for (size_t part = 0; part < width; part++) {
        Value scalar;
        lua_geti(L, 3, (lua_Integer)(first + part) + 1);
        const char *reason = lists->f32_by_default ? misfit_of_f32(L, -1, 2) : NULL;
        if (reason) return reason;
        reason = width > 1 ? read_element(L, -1, type_of(SCALAR, type.component), &scalar)
                           : read_element(L, -1, type, value);
        if (reason) return reason;
        if (width > 1) value->at[part] = scalar.at[0];
        lua_pop(L, 1);
    }
    value->type = type;
    return NULL;
}

/* Follows the first entries down, and leaves the innermost on the stack. Gives how many lists there are. */
static unsigned measure_lists(lua_State *L, size_t lengths[LIMIT_AXES + 2]) {
    unsigned depth = 0;
    for (lua_pushvalue(L, 1); !depth || lua_istable(L, -1); lua_remove(L, -2)) {
        if (depth == LIMIT_AXES + 2) return depth + 1;
        lengths[depth] = check_list(L, -1, depth ? "a row" : "the elements");
        depth++;
        lua_geti(L, -1, 1);
    }
    return depth;
}

static int dew_array(lua_State *L) {
    check_no_more(L, 2, "array");
    size_t lengths[LIMIT_AXES + 2];
    unsigned rank = measure_lists(L, lengths);
    ArrayOptions options = check_array_options(L, 2);
    take_type_from(L, 3, false, &options);
    /* The innermost lists of numbers are the elements of a type that has several, unless one flat list holds all. */
    bool numbers = lua_type(L, 3) == LUA_TNUMBER && options.type.structure != SCALAR;
    Lists lists = {.width = numbers && rank == 1 ? structure_count(options.type.structure) : 1,
                   .f32_by_default = is_f32_by_default(options)};
    unsigned side = is_matrix(options.type.structure) ? structure_side(options.type.structure) : 0;
    if (numbers && rank > 1 && rank <= LIMIT_AXES + 2) rank -= rank > 2 && lengths[rank - 1] == side ? 2 : 1;
    if (rank > LIMIT_AXES) raise_error(L, "the lists nest past the limit of %d axes", LIMIT_AXES);
    for (lists.axes.rank = rank; rank--;) lists.axes.at[rank] = lengths[rank];
    STATUS(status);
    axes_settle(&lists.axes, &status);
    raise_if_failed(L, &status);
    if (lists.axes.count % lists.width)
        raise_error(L, "%I numbers do not divide into elements of %s", (lua_Integer)lists.axes.count,
                    type_name(options.type).text);
    if (lists.axes.rank > 1) {
        lua_pushvalue(L, 1);
        check_rows(L, &lists.axes, 0);
    }
    return generate_array(L, options, lists.width > 1 ? axes_flat(lists.axes.count / lists.width) : lists.axes,
                          from_list, &lists);
}

static int dew_zeros(lua_State *L) {
    check_no_more(L, 2, "zeros");
    Axes axes = check_shape(L, 1);
    STATUS(status);
    array_zero(create_array(L, check_array_options(L, 2), axes), &status);
    raise_if_failed(L, &status);
    return 1;
}

static int dew_full(lua_State *L) {
    check_no_more(L, 3, "full");
    Axes axes = check_shape(L, 1);
    ArrayOptions options = check_array_options(L, 3);
    take_type_from(L, 2, true, &options);
    check_default_holds(L, 2, options);
    create_array(L, options, axes);
    fill_array(L, -1, 2);
    return 1;
}

static int dew_frombytes(lua_State *L) {
    check_no_more(L, 2, "frombytes");
    if (lua_type(L, 1) != LUA_TSTRING) raise_type(L, 1, "the bytes", "a string");
    ArrayOptions options = check_array_options(L, 2);
    size_t size = lua_rawlen(L, 1), each = type_size(options.type);
    if (size % each)
        raise_error(L, "%I bytes do not divide into elements of %s, which have %d", (lua_Integer)size,
                    type_name(options.type).text, (int)each);
    STATUS(status);
    array_write(create_array(L, options, axes_flat(size / each)), 0, size / each, lua_tostring(L, 1), &status);
    raise_if_failed(L, &status);
    return 1;
}

void open_array_constructors(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"array", dew_array}, {"zeros", dew_zeros}, {"full", dew_full}, {"frombytes", dew_frombytes}, {NULL, NULL}};
    add_functions(L, functions);
}
