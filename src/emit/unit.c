#include "emit/unit.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/names.h"
#include "base/number.h"

Unit unit_new(const Target *target, const char *prefix, Status *status) {
    return (Unit){target, prefix, status, buffer_new(status), buffer_new(status), .helper_names = {.slots = NULL}};
}

void unit_free(Unit *unit) {
    buffer_free(&unit->code);
    buffer_free(&unit->helpers);
    table_free(&unit->helper_names);
}

Name unit_name(const Unit *unit, const char *format, ...) {
    Name name;
    int size = snprintf(name.text, LONGEST_PREFIX + 1, "%s", unit->prefix);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name.text + size, sizeof name.text - (size_t)size, format, arguments);
    va_end(arguments);
    return name;
}

bool unit_lacks(Unit *unit, const char *name) {
    uint32_t fresh = unit->helper_names.entries.count;
    return table_add(&unit->helper_names, name, strlen(name), unit->status) == fresh;
}

void unit_add_helper(Unit *unit, const char *name, const char *text) {
    buffer_format(&unit->helpers, "#ifndef DEW_HAS_%s\n#define DEW_HAS_%s\n%s#endif\n", name, name, text);
}

void unit_need_runtime(Unit *unit) {
    if (unit_lacks(unit, "#include")) buffer_put(&unit->helpers, unit->target->runtime);
}

static void add_matrix(Unit *unit, Type type, const char *name, const char *constructor) {
    const char *scalar = unit->target->types[type.component].scalar;
    unsigned count = shape_count(type.shape);
    Buffer text = buffer_new(unit->status);
    buffer_format(&text, "struct %s {\n    %s m[%u]; // column by column\n};\n", name, scalar, count);
    buffer_format(&text, "%s %s %s(", unit->target->helper, name, constructor);
    for (unsigned i = 0; i < count; i++) buffer_format(&text, "%s%s m%u", i ? ", " : "", scalar, i);
    buffer_put(&text, ") {\n    return {{");
    for (unsigned i = 0; i < count; i++) buffer_format(&text, "%sm%u", i ? ", " : "", i);
    buffer_put(&text, "}};\n}\n");
    unit_add_helper(unit, name, buffer_text(&text));
    buffer_free(&text);
}

static Name name_type(Unit *unit, Type type, const char *before) {
    const TypeSpelling *spelling = &unit->target->types[type.component];
    Name name;
    if (is_matrix(type.shape))
        return unit_name(unit, "%s%s%s", before, shape_name(type.shape), type.component == F64 ? "_f64" : "");
    if (type.shape == SCALAR)
        snprintf(name.text, sizeof name.text, "%s", spelling->scalar);
    else
        snprintf(name.text, sizeof name.text, "%s%s%u", before, spelling->vector, shape_count(type.shape));
    return name;
}

Name unit_type(Unit *unit, Type type) {
    Name name = name_type(unit, type, "");
    if (is_matrix(type.shape)) {
        Name constructor = name_type(unit, type, "make_");
        if (unit_lacks(unit, name.text) && unit_lacks(unit, constructor.text))
            add_matrix(unit, type, name.text, constructor.text);
    } else if (type.shape != SCALAR) {
        unit_need_runtime(unit);
    }
    return name;
}

Name unit_constructor(Unit *unit, Type type) {
    unit_type(unit, type);
    return name_type(unit, type, "make_");
}

/* The run-time compilers have no headers, and so none of these macros. */
static const char *named_constant(Unit *unit, double magnitude) {
    static const struct {
        double value;
        const char *name, *definition;
    } constants[] = {
        {M_PI, "M_PI", "3.14159265358979323846"},
        {M_E, "M_E", "2.7182818284590452354"},
        {INFINITY, "INFINITY", "__int_as_float(0x7f800000)"},
        {NAN, "NAN", "__int_as_float(0x7fc00000)"},
    };
    for (size_t i = 0; i < COUNT_OF(constants); i++) {
        const char *name = constants[i].name;
        if (isnan(magnitude) ? !isnan(constants[i].value) : magnitude != constants[i].value) continue;
        if (unit_lacks(unit, name))
            buffer_format(&unit->helpers, "#ifndef %s\n#define %s %s\n#endif\n", name, name, constants[i].definition);
        return name;
    }
    return NULL;
}

static void write_magnitude(Unit *unit, Buffer *out, Component component, double magnitude, bool alone) {
    double rounded = component == F32 ? (float)magnitude : magnitude;
    const char *name = named_constant(unit, isfinite(rounded) ? magnitude : rounded);
    if (!name)
        buffer_format(out, "%s%s", number_write(rounded, component == F32).text,
                      unit->target->types[component].literal_suffix);
    else if (alone || (component == F64) == (isfinite(rounded) != 0))
        buffer_put(out, name);
    else
        buffer_format(out, "(%s)%s", unit->target->types[component].scalar, name);
}

void unit_write_literal(Unit *unit, Buffer *out, Component component, Scalar value, bool alone) {
    const char *suffix = unit->target->types[component].literal_suffix;
    if (is_float(component)) {
        bool negative = signbit(value.real) && !isnan(value.real);
        buffer_put(out, negative ? "(-" : "");
        write_magnitude(unit, out, component, fabs(value.real), alone && !negative);
        buffer_put(out, negative ? ")" : "");
    } else if (component == BOOL) {
        buffer_put(out, value.whole ? "true" : "false");
    } else if (component == U8) {
        /* As an int it would widen the choice that it stands in, which a struct's braces then refuse to narrow. */
        buffer_format(out, "((%s)%" PRId64 ")", unit->target->types[U8].scalar, value.whole);
    } else if (value.whole == (component == I32 ? INT32_MIN : INT64_MIN)) {
        buffer_format(out, "(%" PRId64 "%s - 1)", value.whole + 1, suffix); /* its magnitude does not fit the type */
    } else {
        buffer_format(out, value.whole < 0 ? "(%" PRId64 "%s)" : "%" PRId64 "%s", value.whole, suffix);
    }
}

void unit_expand(const Unit *unit, Buffer *out, const char *text, Component source, Component result,
                 OperandWriter *operand, void *context) {
    const TypeSpelling *types = unit->target->types;
    for (const char *mark; (mark = strchr(text, '$')); text = mark + 2) {
        buffer_add(out, text, (size_t)(mark - text));
        switch (mark[1]) {
        case 'T': buffer_put(out, types[source].scalar); break;
        case 'U': buffer_put(out, types[source].unsigned_twin); break;
        case 'f': buffer_put(out, types[source].literal_suffix); break;
        case 'R': buffer_put(out, types[result].scalar); break;
        default: operand(context, out, (unsigned)(mark[1] - '0'));
        }
    }
    buffer_put(out, text);
}

bool unit_reserves(const Unit *unit, const char *name, bool of_function) {
    return unit->target->reserves(name, of_function) ||
           table_find(&unit->helper_names, name, strlen(name)) != NOT_FOUND;
}

uint32_t unit_claim(Unit *unit, Table *names, const char *name, bool of_function) {
    Buffer wanted = buffer_new(unit->status);
    buffer_format(&wanted, "%s%s", name, unit_reserves(unit, name, of_function) ? "_" : "");
    uint32_t number = names_claim(names, buffer_text(&wanted), unit->status);
    buffer_free(&wanted);
    return number;
}
