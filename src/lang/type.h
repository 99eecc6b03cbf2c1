/* The language's types, and how a value of each is packed in memory. */
#ifndef DEW_LANG_TYPE_H
#define DEW_LANG_TYPE_H

#include "lang/component.h"

typedef enum { SCALAR, VEC2, VEC3, VEC4, MAT2, MAT3, MAT4, COMPLEX, QUAT, STRUCTURE_COUNT } Structure;

enum { MOST_COMPONENTS = 16 };

/* It fills a word, so that it is copied as one and compared as bytes. */
typedef struct {
    _Alignas(4) uint8_t structure;
    uint8_t component;
    uint16_t untyped; /* adapts to what it meets; `component` is then what it is computed in */
} Type;

typedef struct {
    Type type;
    Scalar at[MOST_COMPONENTS];
} Value;

static inline Type type_of(Structure structure, Component component) { return (Type){structure, component, false}; }
static inline bool type_equal(Type a, Type b) { return a.structure == b.structure && a.component == b.component; }
static inline bool is_vector(Structure structure) { return structure >= VEC2 && structure <= VEC4; }
static inline bool is_matrix(Structure structure) { return structure >= MAT2 && structure <= MAT4; }
static inline Structure vector_structure(size_t size) { return size == 1 ? SCALAR : (Structure)(VEC2 + size - 2); }

const char *structure_name(Structure structure);

/* The N of vecN and matN, else 0. */
static inline unsigned structure_side(Structure structure) {
    return is_vector(structure) ? 2 + structure - VEC2 : is_matrix(structure) ? 2 + structure - MAT2 : 0;
}

static inline unsigned structure_count(Structure structure) {
    static const uint8_t counts[STRUCTURE_COUNT] = {[SCALAR] = 1, [VEC2] = 2,  [VEC3] = 3,    [VEC4] = 4, [MAT2] = 4,
                                                    [MAT3] = 9,   [MAT4] = 16, [COMPLEX] = 2, [QUAT] = 4};
    return counts[structure];
}

/* Matrices, complex numbers and quaternions are of f32 or f64, and no vector is of bools. */
static inline bool type_exists(Type type) {
    if (type.structure == SCALAR) return true;
    return is_vector(type.structure) ? type.component != BOOL : is_float(type.component) && !is_narrow(type.component);
}

static inline size_t type_size(Type type) { return structure_count(type.structure) * component_size(type.component); }

typedef struct {
    char text[16];
} TypeName;

/* An untyped type is named by its 32-bit form. */
TypeName type_name(Type type);
bool type_parse(const char *name, Type *type, Status *status);

void value_pack(const Value *value, void *bytes);
void value_unpack(Value *value, Type type, const void *bytes);

#endif
