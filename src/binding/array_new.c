/* The functions that make arrays. */
#include <math.h>

#include "binding/binding.h"

typedef struct {
    bool has_type, has_count;
    Type type;
    size_t count;
    Engine *engine;
} Options;

static Options check_array_options(lua_State *L, int index) {
    Options options = {.type = type_of(SCALAR, F32)};
    if (lua_type(L, index) == LUA_TSTRING) {
        options.has_type = true, options.type = check_type(L, index);
    } else if (check_options(L, index, " type device shape ")) {
        if ((options.has_type = lua_getfield(L, index, "type") != LUA_TNIL)) options.type = check_type(L, -1);
        if ((options.has_count = lua_getfield(L, index, "shape") != LUA_TNIL)) options.count = check_shape(L, -1);
        if (lua_getfield(L, index, "device") != LUA_TNIL) options.engine = check_engine(L, -1);
        lua_pop(L, 3);
    }
    return options;
}

static Array *create(lua_State *L, Options options, size_t count) {
    if (options.has_count && options.count != count)
        raise_error(L, "the shape asks for %I elements, but there are %I", (lua_Integer)options.count,
                    (lua_Integer)count);
    return push_array(L, options.engine ? options.engine : current_engine(L), options.type, count);
}

/* Unless the options give a type, a value does: its own, or its shape of f32 if it is untyped. */
static void take_type_from(lua_State *L, int index, bool lists, Options *options) {
    Value value;
    if (options->has_type || !test_value(L, index, lists, &value)) return;
    options->type =
        type_of(value.type.shape, value.type.untyped && value.type.component != BOOL ? F32 : value.type.component);
}

/* Gives element `i`, of the array's type, or the reason that it cannot. */
typedef const char *Generator(lua_State *L, const void *source, size_t i, Type type, Value *value);

static int generate(lua_State *L, Options options, size_t count, Generator *generator, const void *source) {
    Array *array = create(L, options, count);
    size_t size = type_size(array->type);
    STATUS(status);
    for (size_t first = 0, filled; first < count; first += filled) {
        char chunk[32 << 10];
        filled = size_min(count - first, sizeof chunk / size);
        for (size_t i = 0; i < filled; i++) {
            Value value;
            const char *reason = generator(L, source, first + i, array->type, &value);
            if (reason) array_free(array), raise_error(L, "element %I: %s", (lua_Integer)(first + i) + 1, reason);
            value_pack(&value, chunk + i * size);
        }
        array_write(array, first, filled, chunk, &status);
        raise_if_failed(L, &status);
    }
    return 1;
}

/* The list is argument 1. `source` points to how many of its entries make an element. */
static const char *from_list(lua_State *L, const void *source, size_t i, Type type, Value *value) {
    size_t width = *(const size_t *)source;
    for (size_t part = 0; part < width; part++) {
        Value scalar;
        lua_geti(L, 1, (lua_Integer)(i * width + part) + 1);
        const char *reason = width > 1 ? read_element(L, -1, type_of(SCALAR, type.component), &scalar)
                                       : read_element(L, -1, type, value);
        if (reason) return reason;
        if (width > 1) value->at[part] = scalar.at[0];
        lua_pop(L, 1);
    }
    value->type = type;
    return NULL;
}

static int dew_array(lua_State *L) {
    check_no_more(L, 2, "array");
    size_t length = check_list(L, 1, "the elements");
    Options options = check_array_options(L, 2);
    int first = lua_geti(L, 1, 1);
    take_type_from(L, -1, false, &options);
    if (first == LUA_TTABLE && options.type.shape == SCALAR)
        raise_error(L, "arrays have one dimension: nested lists need an element type, such as 'vec3'");
    size_t width = first == LUA_TNUMBER ? shape_count(options.type.shape) : 1;
    if (length % width)
        raise_error(L, "%I numbers do not divide into elements of %s", (lua_Integer)length,
                    type_name(options.type).text);
    return generate(L, options, length / width, from_list, &width);
}

static int dew_zeros(lua_State *L) {
    check_no_more(L, 2, "zeros");
    size_t count = check_shape(L, 1);
    STATUS(status);
    array_zero(create(L, check_array_options(L, 2), count), &status);
    raise_if_failed(L, &status);
    return 1;
}

static int dew_full(lua_State *L) {
    check_no_more(L, 3, "full");
    size_t count = check_shape(L, 1);
    Options options = check_array_options(L, 3);
    take_type_from(L, 2, true, &options);
    create(L, options, count);
    return fill_array(L, -1, 2), 1;
}

typedef struct {
    Value ends[2];
    size_t count;
} Line;

static const char *from_line(lua_State *L, const void *source, size_t i, Type type, Value *value) {
    const Line *line = source;
    value->type = line->ends[0].type;
    for (unsigned part = 0; part < shape_count(value->type.shape); part++) {
        double first = line->ends[0].at[part].real, last = line->ends[1].at[part].real, steps = (double)line->count - 1;
        /* Multiplying first makes whole steps exact; the second form is for ends too far apart to subtract. */
        double between = first + (last - first) * (double)i / steps;
        if (!isfinite(between)) between = first * (1 - (double)i / steps) + last * ((double)i / steps);
        value->at[part].real = i == 0 ? first : i == line->count - 1 ? last : between;
    }
    return convert_value(L, value, type);
}

static int dew_linspace(lua_State *L) {
    check_no_more(L, 4, "linspace");
    Line line;
    for (int i = 0; i < 2; i++)
        if (!test_value(L, i + 1, true, &line.ends[i]) ||
            convert_value(L, &line.ends[i], type_of(line.ends[0].type.shape, F64)))
            raise_type(L, i + 1, i ? "the last value" : "the first value",
                       i ? "like the first" : "a number or a dew value");
    line.count = check_count(L, 3, "the count");
    Options options = check_array_options(L, 4);
    take_type_from(L, 1, true, &options);
    return generate(L, options, line.count, from_line, &line);
}

static const char *from_range(lua_State *L, const void *source, size_t i, Type type, Value *value) {
    value->type = type_of(SCALAR, I64);
    value->at[0].whole = *(const lua_Integer *)source + (lua_Integer)i;
    return convert_value(L, value, type);
}

static int dew_range(lua_State *L) {
    check_no_more(L, 3, "range");
    lua_Integer first = check_integer(L, 1, "the first value"), last = check_integer(L, 2, "the last value");
    Options options = check_array_options(L, 3);
    if (!options.has_type) options.type = type_of(SCALAR, I32);
    size_t count = last < first ? 0 : size_min((size_t)last - (size_t)first, SIZE_MAX - 1) + 1;
    Value end;
    const char *reason = count && count <= LIMIT_ARRAY_BYTES ? from_range(L, &last, 0, options.type, &end) : NULL;
    if (reason) raise_error(L, "the last value: %s", reason);
    return generate(L, options, count, from_range, &first);
}

static int dew_frombytes(lua_State *L) {
    check_no_more(L, 2, "frombytes");
    if (lua_type(L, 1) != LUA_TSTRING) raise_type(L, 1, "the bytes", "a string");
    Options options = check_array_options(L, 2);
    size_t size = lua_rawlen(L, 1), each = type_size(options.type);
    if (size % each)
        raise_error(L, "%I bytes do not divide into elements of %s, which have %d", (lua_Integer)size,
                    type_name(options.type).text, (int)each);
    STATUS(status);
    array_write(create(L, options, size / each), 0, size / each, lua_tostring(L, 1), &status);
    raise_if_failed(L, &status);
    return 1;
}

void open_array_constructors(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"array", dew_array}, {"zeros", dew_zeros},         {"full", dew_full}, {"linspace", dew_linspace},
        {"range", dew_range}, {"frombytes", dew_frombytes}, {NULL, NULL}};
    add_functions(L, functions);
}
