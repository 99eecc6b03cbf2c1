#include "emit/helper.h"

#include "emit/function.h"

static void write_call_form(Buffer *form, const char *name, size_t count) {
    buffer_format(form, "%s(", name);
    for (size_t i = 0; i < count; i++) buffer_format(form, "%s$%zu", i ? ", " : "", i);
    buffer_put(form, ")");
}

static void write_letter(void *context, Buffer *out, unsigned index) {
    (void)context;
    buffer_format(out, "%c", 'a' + index);
}

void helper_for_primitive(Unit *unit, Op op, Component source, Component result, size_t count, Buffer *form) {
    const Target *target = unit->target;
    const Spelling *spelling = target_spelling(target, op, source, result);
    if (!spelling->helper) {
        buffer_put(form, spelling->text);
        return;
    }
    Name name = unit_name(unit, "%s_%s", spelling->helper, component_name(source));
    write_call_form(form, name.text, count);
    if (!unit_lacks(unit, name.text)) return;
    Buffer text = buffer_new(unit->status);
    buffer_format(&text, "%s %s %s(", target->helper, target->types[result].scalar, name.text);
    for (size_t i = 0; i < count; i++)
        buffer_format(&text, "%s%s %c", i ? ", " : "", target->types[source].scalar, (char)('a' + i));
    buffer_put(&text, ") {\n    return ");
    unit_expand(unit, &text, spelling->text, source, result, write_letter, NULL);
    buffer_put(&text, ";\n}\n");
    unit_add_helper(unit, name.text, buffer_text(&text));
    buffer_free(&text);
}

/* Such as dot3, lerp_f32, sin_vec3 and min_vec3_scalar_i32: distinct for every instance. */
static Name instance_name(const Unit *unit, const Instance *instance) {
    const Builtin *row = instance->row;
    Component component = instance->parameters[0].component;
    bool alike = true, scalar = true;
    unsigned side = 0;
    for (size_t i = 0; i < instance->count; i++) {
        alike &= instance->parameters[i].shape == instance->parameters[0].shape;
        scalar &= instance->parameters[i].shape == SCALAR;
        if (!side) side = shape_side(instance->parameters[i].shape);
    }
    Buffer stem = buffer_new(unit->status);
    for (const char *c = row->helper ? row->helper : row->name + (row->name[0] == '.'); *c; c++)
        buffer_format(&stem, "%c", *c == '#' ? '0' + side : (unsigned)*c);
    for (size_t i = 0; !row->helper && !scalar && i < (alike ? 1 : instance->count); i++)
        buffer_format(&stem, "_%s", shape_name(instance->parameters[i].shape));
    if (component != F32 || (scalar && !row->helper)) buffer_format(&stem, "_%s", component_name(component));
    Name name = unit_name(unit, "%s", buffer_text(&stem));
    buffer_free(&stem);
    return name;
}

/* The arithmetic of float vectors is written with operators. HIP has its own, which mean the same. */
static const Operator *overloaded(const Unit *unit, const Instance *instance) {
    Op op = instance->row->op;
    bool fits = op >= OP_NEGATE && op <= OP_DIVIDE && is_float(instance->parameters[0].component);
    return fits && !*unit->prefix ? operator_of(instance->row) : NULL;
}

static void add_definition(Function *function, const char *name, const Operator *op) {
    Unit *unit = function->unit;
    Buffer text = buffer_new(unit->status);
    buffer_format(&text, "%s%s ", op ? "#ifndef __HIP__\n" : "", unit->target->helper);
    function_write_result_type(function, &text, name);
    buffer_format(&text, " %s%s", op ? "operator" : "", op ? op->symbol : name);
    function_write_definition(function, &text, NULL);
    buffer_put(&text, op ? "\n#endif\n" : "\n");
    unit_add_helper(unit, name, buffer_text(&text));
    buffer_free(&text);
}

void helper_for_call(Unit *unit, const Instance *instance, Buffer *form) {
    Name name = instance_name(unit, instance);
    const Operator *op = overloaded(unit, instance);
    bool inlined = instance->row->inlined && !instance->per_component;
    if (op)
        buffer_format(form, instance->count == 1 ? "(%s$0)" : "($0 %s $1)", op->symbol);
    else if (!inlined)
        write_call_form(form, name.text, instance->count);
    if (!inlined && !unit_lacks(unit, name.text)) return;

    Parameter parameters[MOST_PARAMETERS];
    Binding bindings[MOST_PARAMETERS];
    Table names = {0};
    builtin_parameters(instance->row, parameters);
    for (size_t i = 0; i < instance->count; i++) {
        table_add(&names, parameters[i].name, parameters[i].name_size, unit->status);
        bindings[i] = (Binding){BINDING_ARRAY, .type = instance->parameters[i]};
    }
    Function function;
    if (function_open(&function, unit, &instance->graph, &names, bindings) && !inlined) {
        add_definition(&function, name.text, op);
    } else if (status_ok(unit->status)) {
        function_use_placeholders(&function);
        function_write_expression(&function, form);
    }
    function_close(&function);
    table_free(&names);
}
