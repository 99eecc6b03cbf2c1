#include "emit/unit.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/bundle.h"
#include "base/names.h"
#include "base/number.h"

Unit unit_new(const Target *target, const char *prefix, Status *status) {
    return (Unit){target, prefix, status, buffer_new(status), buffer_new(status), .helper_names = {.slots = NULL}};
}

extern const char embedded_types[];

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
    if (!unit->target->syntax->guards)
        buffer_put(&unit->helpers, text);
    else
        buffer_format(&unit->helpers, "#ifndef DEW_HAS_%s\n#define DEW_HAS_%s\n%s#endif\n", name, name, text);
}

void unit_need(Unit *unit, const char *lines) {
    if (lines && unit_lacks(unit, lines)) buffer_put(&unit->helpers, lines);
}

void unit_need_runtime(Unit *unit) { unit_need(unit, unit->target->runtime); }

static void write_text(void *texts, Buffer *out, unsigned index) {
    buffer_put(out, ((const char *const *)texts)[index]);
}

void unit_write_letter(void *context, Buffer *out, unsigned index) {
    (void)context;
    buffer_format(out, "%c", 'a' + index);
}

void unit_fill(const Unit *unit, Buffer *out, const char *pattern, const char *const *texts) {
    unit_expand(unit, out, pattern, F32, F32, write_text, (void *)texts);
}

static const char *or_empty(const char *text) { return text ? text : ""; }

static Name fill_name(const Unit *unit, const char *pattern, const char *const *texts) {
    Buffer text = buffer_new(unit->status);
    Name name;
    unit_fill(unit, &text, pattern, texts);
    snprintf(name.text, sizeof name.text, "%s", buffer_text(&text));
    buffer_free(&text);
    return name;
}

static bool type_is_helper(const Unit *unit, Type type) {
    if (is_matrix(type.structure)) return !unit->target->syntax->matrix;
    return type.structure != SCALAR && !unit->target->types[type.component].vector;
}

/* Complex numbers and quaternions are vectors. */
static Name name_type(const Unit *unit, Type type, const char *before) {
    const TypeSpelling *spelling = &unit->target->types[type.component];
    unsigned count = structure_count(type.structure);
    char side[12], size[12];
    snprintf(side, sizeof side, "%u", is_matrix(type.structure) ? structure_side(type.structure) : count);
    snprintf(size, sizeof size, "%u", count);
    if (type_is_helper(unit, type))
        return unit_name(unit, "%s%s%s%s%s", before, is_matrix(type.structure) ? "mat" : "vec", side,
                         type.component == F32 ? "" : "_", type.component == F32 ? "" : component_name(type.component));
    const char *pattern = type.structure == SCALAR    ? "$1"
                          : is_matrix(type.structure) ? unit->target->syntax->matrix
                                                      : spelling->vector;
    Name name = fill_name(unit, pattern, (const char *[]){side, or_empty(spelling->scalar), size});
    return *before ? fill_name(unit, "$0$1", (const char *[]){before, name.text}) : name;
}

/* Without a syntax for it, a value is made by a function such as make_mat3. */
static void add_type(Unit *unit, Type type, const char *name) {
    const Syntax *syntax = unit->target->syntax;
    const char *scalar = unit->target->types[type.component].scalar;
    unsigned count = structure_count(type.structure);
    Buffer text = buffer_new(unit->status), fields = text, parameters = text;
    if (is_matrix(type.structure))
        buffer_format(&fields, "    %s m[%u]; // column by column\n", scalar, count);
    else
        buffer_format(&fields, "    %s %.*s;\n", scalar, (int)(3 * count - 2), "x, y, z, w");
    FILL(unit, &text, syntax->record, name, buffer_text(&fields));
    Name constructor = name_type(unit, type, "make_");
    if (!syntax->construct && unit_lacks(unit, constructor.text)) {
        for (unsigned i = 0; i < count; i++) buffer_format(&parameters, "%s%s m%u", i ? ", " : "", scalar, i);
        FILL(unit, &text, syntax->helper, name, constructor.text, buffer_text(&parameters));
        buffer_put(&text, is_matrix(type.structure) ? "\n    return {{" : "\n    return {");
        for (unsigned i = 0; i < count; i++) buffer_format(&text, "%sm%u", i ? ", " : "", i);
        buffer_put(&text, is_matrix(type.structure) ? "}};\n}\n" : "};\n}\n");
    }
    unit_add_helper(unit, name, buffer_text(&text));
    buffer_free(&text);
    buffer_free(&fields);
    buffer_free(&parameters);
}

static void need_first(Unit *unit, const char *lines) {
    if (!lines || !unit_lacks(unit, lines)) return;
    Buffer text = buffer_new(unit->status);
    buffer_put(&text, lines);
    buffer_put(&text, buffer_text(&unit->helpers));
    buffer_free(&unit->helpers);
    unit->helpers = text;
}

bool unit_check_type(Unit *unit, Type type) {
    const TypeSpelling *spelling = &unit->target->types[type.component];
    if (!spelling->scalar)
        return status_fail(unit->status, "the target '%s' has no %s", unit->target->name,
                           component_name(type.component));
    need_first(unit, spelling->needs);
    if (spelling->file && unit_lacks(unit, spelling->scalar)) {
        unit_need_runtime(unit);
        unit_add_helper(unit, spelling->scalar, bundle_text(embedded_types, spelling->file));
    }
    if (type_is_helper(unit, type)) {
        Name name = name_type(unit, type, "");
        if (unit_lacks(unit, name.text)) add_type(unit, type, name.text);
    }
    return true;
}

Name unit_type(Unit *unit, Type type) {
    if (!unit_check_type(unit, type)) return (Name){""};
    if (type.structure != SCALAR && !is_matrix(type.structure)) unit_need_runtime(unit);
    return name_type(unit, type, "");
}

Name unit_constructor(Unit *unit, Type type) {
    const Syntax *syntax = unit->target->syntax;
    Name name = unit_type(unit, type);
    if (!syntax->construct)
        return fill_name(unit, "$0($1)", (const char *[]){name_type(unit, type, "make_").text, "$0"});
    return fill_name(unit, is_matrix(type.structure) && syntax->make_matrix ? syntax->make_matrix : syntax->construct,
                     (const char *[]){name.text, "$0"});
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

/* For a target without C's macros. Gives whether it has a name for the number. */
static bool write_named(Unit *unit, Buffer *out, Component component, double magnitude) {
    const Syntax *syntax = unit->target->syntax;
    const char *pattern = isnan(magnitude)    ? syntax->nan
                          : isinf(magnitude)  ? syntax->infinity
                          : magnitude == M_PI ? syntax->pi
                                              : NULL;
    if (!pattern) return false;
    Name helper = unit_name(unit, "from_bits");
    if (syntax->from_bits && unit_lacks(unit, helper.text)) FILL(unit, &unit->helpers, syntax->from_bits, helper.text);
    unit_expand(unit, out, pattern, component, component, write_text, (const char *[]){helper.text});
    return true;
}

static void write_magnitude(Unit *unit, Buffer *out, Component component, double magnitude, bool alone) {
    const Syntax *syntax = unit->target->syntax;
    bool single = component == F32 && !syntax->only_doubles;
    double rounded = single ? (float)magnitude : magnitude, known = isfinite(rounded) ? magnitude : rounded;
    if (write_named(unit, out, component, known)) return;
    const char *name = syntax->infinity ? NULL : named_constant(unit, known);
    if (!name)
        buffer_format(out, "%s%s", number_write(rounded, single).text,
                      or_empty(unit->target->types[component].literal_suffix));
    else if (alone || (component == F64) == (isfinite(rounded) != 0))
        buffer_put(out, name);
    else
        buffer_format(out, "(%s)%s", unit->target->types[component].scalar, name);
}

void unit_write_literal(Unit *unit, Buffer *out, Component component, Scalar value, bool alone) {
    const char *suffix = or_empty(unit->target->types[component].literal_suffix);
    if (component == F16) {
        const Spelling *cast = target_spelling(unit->target, OP_CONVERT, F32, F16);
        Buffer number = buffer_new(unit->status);
        unit_write_literal(unit, &number, F32, value, false);
        unit_expand(unit, out, cast->text, F32, F16, write_text, (const char *[]){buffer_text(&number)});
        buffer_free(&number);
    } else if (is_float(component)) {
        bool negative = signbit(value.real) && !isnan(value.real);
        buffer_put(out, negative ? "(-" : "");
        write_magnitude(unit, out, component, fabs(value.real), alone && !negative);
        buffer_put(out, negative ? ")" : "");
    } else if (component == BOOL) {
        buffer_put(out, value.whole ? "true" : "false");
    } else if (is_narrow(component) && unit->target->syntax->guards) {
        /* As an int it would widen the choice that it stands in, which a struct's braces then refuse to narrow. */
        buffer_format(out, "((%s)%" PRId64 ")", unit->target->types[component].scalar, value.whole);
    } else if (value.whole == (component == I32 ? INT32_MIN : INT64_MIN)) {
        buffer_format(out, "(%" PRId64 "%s - 1)", value.whole + 1, suffix); /* its magnitude does not fit the type */
    } else {
        buffer_format(out, value.whole < 0 ? "(%" PRId64 "%s)" : "%" PRId64 "%s", value.whole, suffix);
    }
}

void unit_bare(const Unit *unit, Buffer *out, size_t start) {
    const Syntax *syntax = unit->target->syntax;
    size_t end = buffer_size(out), depth = 0;
    char *text = out->bytes.items;
    if (!syntax->bare || end < start + 2 || text[start] != '(') return;
    for (size_t at = start; at + 1 < end; at++) {
        depth += (size_t)((text[at] == '(') - (text[at] == ')'));
        if (!depth || (syntax->angles && depth == 1 && text[at] == '<' && text[at - 1] == ' ')) return;
    }
    memmove(text + start, text + start + 1, end - start - 2);
    text[out->bytes.count -= 2] = '\0';
}

/* Whether an operand's mark is all that stands in its place: an argument, a condition or a branch. */
static bool stands_alone(const char *pattern, const char *mark) {
    bool opens = mark > pattern && (mark[-1] == '(' || mark[-1] == '[' ||
                                    (mark[-1] == ' ' && mark > pattern + 1 && strchr(",{f", mark[-2])));
    return opens && (mark[2] == ')' || mark[2] == ']' || mark[2] == ',' ||
                     (mark[2] == ' ' && (mark[3] == '{' || mark[3] == '}')));
}

void unit_expand(const Unit *unit, Buffer *out, const char *text, Component source, Component result,
                 OperandWriter *operand, void *context) {
    const TypeSpelling *types = unit->target->types;
    for (const char *pattern = text, *mark; (mark = strchr(text, '$')); text = mark + 2) {
        buffer_add(out, text, (size_t)(mark - text));
        size_t start = buffer_size(out);
        switch (mark[1]) {
        case 'T': buffer_put(out, or_empty(types[source].scalar)); break;
        case 'U': buffer_put(out, or_empty(types[source].unsigned_twin)); break;
        case 'f': buffer_put(out, or_empty(types[source].function_suffix)); break;
        case 'R': buffer_put(out, or_empty(types[result].scalar)); break;
        default:
            operand(context, out, (unsigned)(mark[1] - '0'));
            if (operand != write_text && stands_alone(pattern, mark)) unit_bare(unit, out, start);
        }
    }
    buffer_put(out, text);
}

static bool starts_badly(const Target *target, const char *name) {
    for (size_t i = 0; i < COUNT_OF(target->reserved_starts); i++) {
        const char *start = target->reserved_starts[i];
        if (start && (!strncmp(name, start, strlen(start)) || !strcmp(name, "_"))) return true;
    }
    return false;
}

void unit_write_name(const Unit *unit, Buffer *out, const char *name, bool of_function) {
    bool bad_start = starts_badly(unit->target, name);
    buffer_format(out, "%s%s%s", bad_start ? "v" : "", name,
                  !bad_start && unit_reserves(unit, name, of_function) ? "_" : "");
}

bool unit_reserves(const Unit *unit, const char *name, bool of_function) {
    return starts_badly(unit->target, name) || unit->target->reserves(name, of_function) ||
           table_find(&unit->helper_names, name, strlen(name)) != NOT_FOUND;
}

uint32_t unit_claim(Unit *unit, Table *names, const char *name, bool of_function) {
    Buffer wanted = buffer_new(unit->status);
    unit_write_name(unit, &wanted, name, of_function);
    uint32_t number = names_claim(names, buffer_text(&wanted), unit->status);
    buffer_free(&wanted);
    return number;
}
