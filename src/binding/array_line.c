/* dew.range and dew.linspace. A long line is a kernel on the array's own device. A short one is not worth a compile,
 * and one that may have an element that does not fit needs a message for it, so the host works those out, to the same
 * bits. */
#include <math.h>

#include "binding/arguments.h"
#include "binding/array.h"
#include "binding/call.h"
#include "binding/device.h"
#include "binding/value.h"
#include "runtime/view.h"

enum {
    /* The host takes about as long over these as a warm launch does on the CPU, and a fraction of a GPU's compile. */
    LONGEST_SHORT_ON_CPU = 64,
    LONGEST_SHORT_ON_GPU = 1 << 16,
    LONGEST_LAUNCH = 1 << 30,  /* since index() is an i32 */
    MOST_LINE_OPERATIONS = 32, /* in a kernel here. A host's cap on them must not refuse a line */
};

/* Ends up to this size have no step that overflows, at any count. */
#define LARGEST_PLAIN_END 1e290

typedef struct {
    Value ends[2]; /* both of f64, or both of i64 */
    size_t count;
} Line;

/* On the host */

static const char *from_line(lua_State *L, const void *source, size_t i, Type type, Value *value) {
    const Line *line = source;
    value->type = line->ends[0].type;
    for (unsigned part = 0; part < structure_count(value->type.structure); part++) {
        double first = line->ends[0].at[part].real, last = line->ends[1].at[part].real, steps = (double)line->count - 1;
        /* Multiplying first makes whole steps exact; the second form is for ends too far apart to subtract. */
        double between = first + (last - first) * (double)i / steps;
        if (!isfinite(between)) between = first * (1 - (double)i / steps) + last * ((double)i / steps);
        value->at[part].real = i == 0 ? first : i == line->count - 1 ? last : between;
    }
    return convert_value(L, value, type);
}

/* Between two integers, which f64 might not hold. */
static const char *from_whole_line(lua_State *L, const void *source, size_t i, Type type, Value *value) {
    const Line *line = source;
    __int128 first = line->ends[0].at[0].whole, last = line->ends[1].at[0].whole;
    __int128 steps = size_max(1, line->count - 1), rise = (last - first) * (__int128)i;
    if (rise % steps)
        return lua_pushfstring(L, "%f is not a whole number that fits %s", (double)first + (double)rise / (double)steps,
                               component_name(type.component));
    value->type = type_of(SCALAR, I64);
    value->at[0].whole = (int64_t)(first + rise / steps);
    return convert_value(L, value, type);
}

static const char *from_range(lua_State *L, const void *source, size_t i, Type type, Value *value) {
    value->type = type_of(SCALAR, I64);
    value->at[0].whole = *(const int64_t *)source + (int64_t)i;
    return convert_value(L, value, type);
}

/* By a kernel */

/* Settles the options' device. */
static bool is_worth_a_kernel(lua_State *L, ArrayOptions *options, size_t count) {
    if (count <= LONGEST_SHORT_ON_CPU) return false;
    if (!options->queue) options->queue = current_queue(L);
    uint64_t cap = options->queue->runtime->context.limits.operations;
    if (cap && cap < MOST_LINE_OPERATIONS) return false;
    return options->queue->device->is_host || count > LONGEST_SHORT_ON_GPU;
}

/* One component of the elements from `start` on, as many as one launch takes. */
static Array piece_of(const Array *array, unsigned part, size_t start) {
    Array piece = *array;
    Axes flat = axes_flat(array->axes.count);
    view_reshape(&piece, &flat);
    piece.type.structure = SCALAR;
    piece.offset += (ptrdiff_t)(part * component_size(piece.type.component));
    view_cut(&piece, 0, start, size_min(flat.count - start, LONGEST_LAUNCH));
    return piece;
}

/* Maps `text`, cast to the piece's type. Its variables, in the order of their names, are scalars of `component`. */
static void fill_piece(lua_State *L, const Array *piece, const char *text, Component component, const Scalar *values) {
    int top = lua_gettop(L);
    lua_pushfstring(L, "%s(%s)", component_name(piece->type.component), text);
    Invocation invocation;
    invocation_begin(L, state_of(L), &invocation, check_expression(L, -1));
    Call *call = &invocation.call;
    for (size_t i = 0; i < call_variable_count(call); i++)
        call->arguments[i] = (Argument){.given = true, .value = {type_of(SCALAR, component), {values[i]}}};
    call->outputs[call->output_count++] = piece;
    invocation.outputs = top;
    invocation_map(L, &invocation);
}

/* A product that wraps round comes back, since the sum lies between the ends. */
static int push_whole_line(lua_State *L, ArrayOptions options, const Line *line) {
    const Array *array = create_array(L, options, axes_flat(line->count));
    __int128 first = line->ends[0].at[0].whole, last = line->ends[1].at[0].whole;
    __int128 step = (last - first) / (line->count - 1);
    bool is_small = component_holds(I32, (int64_t)first) && component_holds(I32, (int64_t)last);
    for (size_t start = 0; start < line->count; start += LONGEST_LAUNCH) {
        Array piece = piece_of(array, 0, start);
        Scalar values[] = {{.whole = (int64_t)(first + step * start)}, {.whole = (int64_t)step}};
        fill_piece(L, &piece, "first + step * (index() - 1)", is_small ? I32 : I64, values);
    }
    return 1;
}

static int push_real_line(lua_State *L, ArrayOptions options, const Line *line) {
    static const char text[] = "if before + index() == 0 then first else if before + index() == steps then last "
                               "else first + (last - first) * (before + index()) / steps";
    const Array *array = create_array(L, options, axes_flat(line->count));
    for (unsigned part = 0; part < structure_count(array->type.structure); part++) {
        for (size_t start = 0; start < line->count; start += LONGEST_LAUNCH) {
            Array piece = piece_of(array, part, start);
            Scalar before = {.real = (double)start - 1}, steps = {.real = (double)line->count - 1};
            fill_piece(L, &piece, text, F64, (Scalar[]){before, line->ends[0].at[part], line->ends[1].at[part], steps});
        }
    }
    return 1;
}

/* Whether every element of a line of at least two integers is whole, and fits the type. */
static bool whole_line_fits(const Line *line, Type type) {
    int64_t first = line->ends[0].at[0].whole, last = line->ends[1].at[0].whole;
    if (type.structure != SCALAR || ((__int128)last - first) % (line->count - 1)) return false;
    return component_holds(type.component, first) && component_holds(type.component, last);
}

static bool real_line_is_plain(const Line *line, Type type) {
    bool is_plain = is_float(type.component) && type.structure == line->ends[0].type.structure;
    for (unsigned part = 0; is_plain && part < structure_count(type.structure); part++)
        is_plain = fabs(line->ends[0].at[part].real) <= LARGEST_PLAIN_END &&
                   fabs(line->ends[1].at[part].real) <= LARGEST_PLAIN_END;
    return is_plain;
}

static int dew_linspace(lua_State *L) {
    check_no_more(L, 4, "linspace");
    Line line;
    for (int i = 0; i < 2; i++)
        if (!test_value(L, i + 1, true, &line.ends[i]) ||
            convert_value(L, &line.ends[i], type_of(line.ends[0].type.structure, F64)))
            raise_type(L, i + 1, i ? "the last value" : "the first value",
                       i ? "like the first" : "a number or a dew value");
    line.count = check_count(L, 3, "the count");
    ArrayOptions options = check_array_options(L, 4);
    take_type_from(L, 1, true, &options);
    for (int i = 1; i <= 2; i++) check_default_holds(L, i, options);

    bool is_long = is_worth_a_kernel(L, &options, line.count);
    if (is_float(options.type.component) || !lua_isinteger(L, 1) || !lua_isinteger(L, 2)) {
        if (is_long && real_line_is_plain(&line, options.type)) return push_real_line(L, options, &line);
        return generate_array(L, options, axes_flat(line.count), from_line, &line);
    }
    for (int i = 0; i < 2; i++) read_number(L, i + 1, &line.ends[i]);
    if (is_long && whole_line_fits(&line, options.type)) return push_whole_line(L, options, &line);
    return generate_array(L, options, axes_flat(line.count), from_whole_line, &line);
}

static int dew_range(lua_State *L) {
    check_no_more(L, 3, "range");
    int64_t first = check_integer(L, 1, "the first value"), last = check_integer(L, 2, "the last value");
    ArrayOptions options = check_array_options(L, 3);
    if (!options.has_type) options.type = type_of(SCALAR, I32);
    size_t count = last < first ? 0 : size_min((size_t)last - (size_t)first, SIZE_MAX - 1) + 1;
    Value end;
    const char *reason = count && count <= LIMIT_ARRAY_BYTES ? from_range(L, &last, 0, options.type, &end) : NULL;
    if (reason) raise_error(L, "the last value: %s", reason);

    if (!is_worth_a_kernel(L, &options, count) || !component_holds(options.type.component, first))
        return generate_array(L, options, axes_flat(count), from_range, &first);
    Line line = {.count = count};
    line.ends[0].at[0].whole = first;
    line.ends[1].at[0].whole = last;
    return push_whole_line(L, options, &line);
}

void open_lines(lua_State *L) {
    add_functions(L, (const luaL_Reg[]){{"linspace", dew_linspace}, {"range", dew_range}, {NULL, NULL}});
}
