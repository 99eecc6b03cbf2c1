/* The types of a single number: the one table of them, and how one is held in a Scalar and stored in memory.
 *
 * The order of the enumerators means nothing. Code that needs a case for each type takes it from COMPONENTS, or has a
 * switch with no default, so that the compiler names each place that lacks a new row. */
#ifndef DEW_LANG_COMPONENT_H
#define DEW_LANG_COMPONENT_H

#include <stdint.h>

#include "base/status.h"

/* Each kind is NumPy's letter for it. */
typedef enum { NUMBER_BOOL = 'b', NUMBER_SIGNED = 'i', NUMBER_UNSIGNED = 'u', NUMBER_FLOAT = 'f' } NumberKind;

/* X(NAME, name, kind, the C type that stores it, the type that it computes as). A type that computes as another is
 * narrow, and has no operations but conversions and choices. */
/* clang-format off */
#define COMPONENTS(X) \
    X(BOOL, "bool", BOOL, uint8_t, I32) \
    X(F32, "f32", FLOAT, float, F32) \
    X(F64, "f64", FLOAT, double, F64) \
    X(I32, "i32", SIGNED, int32_t, I32) \
    X(I64, "i64", SIGNED, int64_t, I64) \
    X(U32, "u32", UNSIGNED, uint32_t, U32) \
    X(U8, "u8", UNSIGNED, uint8_t, I32) \
    X(I8, "i8", SIGNED, int8_t, I32) \
    X(I16, "i16", SIGNED, int16_t, I32) \
    X(U16, "u16", UNSIGNED, uint16_t, I32) \
    X(F16, "f16", FLOAT, uint16_t, F32)
/* clang-format on */

#define COMPONENT_ENUMERATOR(NAME, ...) NAME,
typedef enum { COMPONENTS(COMPONENT_ENUMERATOR) } Component;

#define COMPONENT_ONE_MORE(...) +1 /* NOLINT(bugprone-macro-parentheses) */
enum { COMPONENT_COUNT = 0 COMPONENTS(COMPONENT_ONE_MORE) };

typedef struct {
    uint8_t kind, size, computed;
} ComponentTraits;

/* The table is in the header so that code for one type is compiled for that type alone. */
static inline __attribute__((always_inline)) ComponentTraits component_traits(Component component) {
#define COMPONENT_ROW(NAME, name, kind, Stored, computed) {NUMBER_##kind, sizeof(Stored), computed},
    static const ComponentTraits traits[] = {COMPONENTS(COMPONENT_ROW)};
    return traits[component];
}

static inline NumberKind component_kind(Component component) { return component_traits(component).kind; }
static inline size_t component_size(Component component) { return component_traits(component).size; }
static inline Component component_computed(Component component) { return component_traits(component).computed; }
static inline bool is_float(Component component) { return component_kind(component) == NUMBER_FLOAT; }
static inline bool is_narrow(Component component) { return component_computed(component) != component; }

const char *component_name(Component component);
/* False if no type is of that kind and size. */
bool component_find(NumberKind kind, size_t size, Component *component);

/* The range of an integer type or a bool. A float type takes any integer. */
static inline int64_t component_highest(Component component) {
    if (component == BOOL) return 1;
    if (is_float(component)) return INT64_MAX;
    size_t bits = 8 * component_size(component) - (component_kind(component) == NUMBER_SIGNED);
    return INT64_MAX >> (63 - bits);
}

static inline int64_t component_lowest(Component component) {
    return is_float(component) || component_kind(component) == NUMBER_SIGNED ? -component_highest(component) - 1 : 0;
}

static inline bool component_holds(Component component, int64_t whole) {
    return whole >= component_lowest(component) && whole <= component_highest(component);
}

/* Whether one goes into an array of the other without a cast. */
bool component_widens(Component from, Component to);
/* The type in which two meet: a float if either is one, and otherwise the least that holds both. */
Component component_join(Component a, Component b);

/* One number. A float is in `real`, rounded to its type; all else is in `whole`. */
typedef union {
    double real;
    int64_t whole;
} Scalar;

static inline double scalar_real(Scalar scalar, Component component) {
    return is_float(component) ? scalar.real : (double)scalar.whole;
}

/* Rounds a number of any type, once, to a float type. */
Scalar scalar_round(Scalar scalar, Component from, Component to);
void scalar_pack(Scalar scalar, Component component, void *bytes);
Scalar scalar_unpack(Component component, const void *bytes);

#endif
