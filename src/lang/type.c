#include "lang/type.h"

#include <stdio.h>
#include <string.h>

static const char *const structure_names[STRUCTURE_COUNT] = {
    [SCALAR] = "scalar", [VEC2] = "vec2", [VEC3] = "vec3",       [VEC4] = "vec4", [MAT2] = "mat2",
    [MAT3] = "mat3",     [MAT4] = "mat4", [COMPLEX] = "complex", [QUAT] = "quat",
};

const char *structure_name(Structure structure) { return structure_names[structure]; }

TypeName type_name(Type type) {
    Component component = type.component;
    if (type.untyped && component != BOOL) component = is_float(component) ? F32 : I32;
    TypeName name;
    const char *word = type.structure == SCALAR ? component_name(component) : structure_name(type.structure);
    char *end = stpcpy(name.text, word);
    if (type.structure != SCALAR && component != F32) stpcpy(stpcpy(stpcpy(end, "<"), component_name(component)), ">");
    return name;
}

/* Takes `word` from the text, in any letter case and with any spaces around it. */
static bool take(const char **text, const char *word) {
    const char *at = *text + strspn(*text, " ");
    for (; *word; word++, at++)
        if ((*at >= 'A' && *at <= 'Z' ? *at + ('a' - 'A') : *at) != *word) return false;
    *text = at + strspn(at, " ");
    return true;
}

static bool take_component(const char **text, Type *type) {
    type->component = take(text, "double") ? F64 : F32;
    if (type->component == F64 || take(text, "float") || take(text, "scalar")) return true;
    for (type->component = 0; type->component < COMPONENT_COUNT; type->component++)
        if (take(text, component_name(type->component))) return true;
    return false;
}

static bool take_compound(const char **text, Type *type) {
    *type = type_of(VEC2, F32);
    while (type->structure < STRUCTURE_COUNT && !take(text, structure_name(type->structure))) type->structure++;
    if (type->structure == STRUCTURE_COUNT) return false;
    if (take(text, "<") && !(take_component(text, type) && take(text, ">"))) return false;
    return type_exists(*type);
}

bool type_parse(const char *name, Type *type, Status *status) {
    const char *rest = name;
    *type = type_of(SCALAR, F32);
    if ((take_component(&rest, type) || take_compound(&rest, type)) && !*rest) return true;
    status_fail(status, "unknown type '%.40s' (the types are", name);
    for (unsigned i = 0; i < COMPONENT_COUNT; i++) status_append(status, " %s", component_name(i));
    status_append(status, ", vec2 vec3 vec4 with any numeric component as in vec4<u8>, "
                          "and mat2 mat3 mat4 complex quat of f32 or f64)");
    return false;
}

void value_pack(const Value *value, void *bytes) {
    size_t size = component_size(value->type.component);
    for (unsigned i = 0; i < structure_count(value->type.structure); i++)
        scalar_pack(value->at[i], value->type.component, (char *)bytes + i * size);
}

void value_unpack(Value *value, Type type, const void *bytes) {
    value->type = type;
    for (unsigned i = 0; i < structure_count(type.structure); i++)
        value->at[i] = scalar_unpack(type.component, (const char *)bytes + i * component_size(type.component));
}
