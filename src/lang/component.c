#include "lang/component.h"

#include <string.h>

#include "base/half.h"

const char *component_name(Component component) {
#define NAME_OF(NAME, name, ...) name,
    static const char *const names[] = {COMPONENTS(NAME_OF)};
    return names[component];
}

bool component_find(NumberKind kind, size_t size, Component *component) {
    for (unsigned i = 0; i < COMPONENT_COUNT; i++) {
        *component = i;
        if (component_kind(i) == kind && component_size(i) == size) return true;
    }
    return false;
}

bool component_widens(Component from, Component to) {
    if (is_float(to)) return true;
    return !is_float(from) && component_holds(to, component_lowest(from)) &&
           component_holds(to, component_highest(from));
}

static Component larger(Component a, Component b) { return component_size(a) >= component_size(b) ? a : b; }

Component component_join(Component a, Component b) {
    if (is_float(a) && is_float(b)) return larger(a, b);
    if (is_float(a) || is_float(b)) return component_computed(is_float(a) ? a : b);
    if (component_widens(b, a)) return a;
    if (component_widens(a, b)) return b;
    Component both;
    component_find(NUMBER_SIGNED, 2 * component_size(larger(a, b)), &both);
    return both;
}

Scalar scalar_round(Scalar scalar, Component from, Component to) {
    double real = scalar_real(scalar, from);
    if (to == F32) real = is_float(from) ? (float)real : (float)scalar.whole;
    if (to == F16) real = half_decode(half_encode(real));
    return (Scalar){.real = real};
}

#define STORE(T, value) memcpy(bytes, &(T){(T)(value)}, sizeof(T))

void scalar_pack(Scalar scalar, Component component, void *bytes) {
    switch (component) {
    case F16: STORE(uint16_t, half_encode(scalar.real)); break;
    case F32: STORE(float, scalar.real); break;
    case F64: STORE(double, scalar.real); break;
    case BOOL:
    case I8:
    case U8: STORE(uint8_t, scalar.whole); break;
    case I16:
    case U16: STORE(uint16_t, scalar.whole); break;
    case I32:
    case U32: STORE(uint32_t, scalar.whole); break;
    case I64: STORE(int64_t, scalar.whole); break;
    }
}

Scalar scalar_unpack(Component component, const void *bytes) {
#define MEMBER(NAME, name, kind, Stored, computed) Stored as_##NAME;
    union {
        COMPONENTS(MEMBER)
    } raw = {.as_I64 = 0};
    memcpy(&raw, bytes, component_size(component));
    switch (component) {
    case F16: return (Scalar){.real = half_decode(raw.as_F16)};
    case F32: return (Scalar){.real = raw.as_F32};
    case F64: return (Scalar){.real = raw.as_F64};
    case BOOL: return (Scalar){.whole = raw.as_BOOL != 0};
    case I8: return (Scalar){.whole = raw.as_I8};
    case U8: return (Scalar){.whole = raw.as_U8};
    case I16: return (Scalar){.whole = raw.as_I16};
    case U16: return (Scalar){.whole = raw.as_U16};
    case I32: return (Scalar){.whole = raw.as_I32};
    case U32: return (Scalar){.whole = raw.as_U32};
    case I64: break;
    }
    return (Scalar){.whole = raw.as_I64};
}
