/* The language's types, and how one element of each is held in a Scalar and packed in memory. */
#ifndef DEW_LANG_TYPE_H
#define DEW_LANG_TYPE_H

#include <stdint.h>

#include "base/status.h"

/* In rising order: where two meet, the later one usually wins. */
typedef enum { BOOL, U8, I32, U32, I64, F32, F64, COMPONENT_COUNT } Component;

typedef enum { SCALAR, VEC2, VEC3, VEC4, MAT2, MAT3, MAT4, COMPLEX, QUAT, SHAPE_COUNT } Shape;

enum { MOST_COMPONENTS = 16 };

/* It fills a word, so that it is copied as one and compared as bytes. */
typedef struct {
    _Alignas(4) uint8_t shape;
    uint8_t component;
    uint16_t untyped; /* adapts to what it meets; `component` is then what it is computed in */
} Type;

/* One component. Floats are in `real`, an f32 already rounded; all else is in `whole`. */
typedef union {
    double real;
    int64_t whole;
} Scalar;

typedef struct {
    Type type;
    Scalar at[MOST_COMPONENTS];
} Value;

static inline Type type_of(Shape shape, Component component) { return (Type){shape, component, false}; }
static inline bool type_equal(Type a, Type b) { return a.shape == b.shape && a.component == b.component; }
static inline bool is_float(Component component) { return component >= F32; }
static inline bool is_vector(Shape shape) { return shape >= VEC2 && shape <= VEC4; }
static inline bool is_matrix(Shape shape) { return shape >= MAT2 && shape <= MAT4; }
static inline Shape vector_shape(size_t size) { return size == 1 ? SCALAR : (Shape)(VEC2 + size - 2); }

static inline double scalar_real(Scalar scalar, Component component) {
    return is_float(component) ? scalar.real : (double)scalar.whole;
}

const char *component_name(Component component);
const char *shape_name(Shape shape);

static inline size_t component_size(Component component) {
    static const uint8_t sizes[COMPONENT_COUNT] = {
        [BOOL] = 1, [U8] = 1, [I32] = 4, [U32] = 4, [I64] = 8, [F32] = 4, [F64] = 8};
    return sizes[component];
}

/* Whether one goes into an array of the other without a cast. */
static inline bool component_widens(Component from, Component to) {
    if (from == to || from == BOOL || is_float(to)) return true;
    return !is_float(from) && component_size(from) < component_size(to);
}

/* The N of vecN and matN, else 0. */
static inline unsigned shape_side(Shape shape) {
    return is_vector(shape) ? 2 + shape - VEC2 : is_matrix(shape) ? 2 + shape - MAT2 : 0;
}

static inline unsigned shape_count(Shape shape) {
    static const uint8_t counts[SHAPE_COUNT] = {[SCALAR] = 1, [VEC2] = 2,  [VEC3] = 3,    [VEC4] = 4, [MAT2] = 4,
                                                [MAT3] = 9,   [MAT4] = 16, [COMPLEX] = 2, [QUAT] = 4};
    return counts[shape];
}

static inline size_t type_size(Type type) { return shape_count(type.shape) * component_size(type.component); }

typedef struct {
    char text[16];
} TypeName;

/* An untyped type is named by its 32-bit form. */
TypeName type_name(Type type);
bool type_parse(const char *name, Type *type, Status *status);

/* Whether an integer lies in a component's range. */
bool component_holds(Component component, int64_t whole);

void value_pack(const Value *value, void *bytes);
void value_unpack(Value *value, Type type, const void *bytes);
void scalar_pack(Scalar scalar, Component component, void *bytes);
Scalar scalar_unpack(Component component, const void *bytes);

#endif
