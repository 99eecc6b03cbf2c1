/* Work on whole arrays that no kernel of one element can do: sorting, and what the linear algebra libraries do. */
#ifndef DEW_DEVICE_WHOLE_H
#define DEW_DEVICE_WHOLE_H

#include "base/status.h"
#include "lang/type.h"

/* Gives device memory that lasts until the work is done, or NULL. A piece of work asks once, before it writes. */
typedef struct Lender Lender;
struct Lender {
    void *(*borrow)(Lender *lender, size_t bytes, Status *status);
};

/* A stable sort of each packed row, with NaN last. The values are of i32, u32, i64, f32 or f64, and there are some. */
typedef struct {
    const void *values;
    Component component;
    size_t rows, length;
    bool is_descending;
    size_t position_size; /* 4 or 8 if the results are positions in the row, from 1; or 0 if they are the values */
    void *results;        /* apart from the values */
    Lender *lender;
} Sorting;

static inline size_t sorting_result_size(const Sorting *sorting) {
    return sorting->position_size ? sorting->position_size : component_size(sorting->component);
}

/* In the order of BLAS's letters s, d, c and z. */
typedef enum { REAL_F32, REAL_F64, COMPLEX_F32, COMPLEX_F64, FIELD_COUNT } Field;

static inline size_t field_size(Field field) { return (size_t)4 << (field % 2 + field / 2); }

/* The number, for any field. */
typedef union {
    float singles[2];
    double doubles[2];
} FieldValue;

static inline FieldValue field_value(Field field, double real) {
    return field % 2 ? (FieldValue){.doubles = {real, 0}} : (FieldValue){.singles = {(float)real, 0}};
}

/* Matrices, each of whose rows lies side by side; or each of whose columns, if it is transposed. */
typedef struct {
    const char *at;
    bool is_transposed;
    size_t leading, step; /* the elements from one such row or column to the next, and from matrix to matrix */
} Factor;

/* `count` products, packed, of rows x inner by inner x columns. All of those and the leading ones are from 1 to
 * INT_MAX. */
typedef struct {
    Field field;
    size_t count, rows, inner, columns;
    Factor a, b;
    char *out; /* apart from both */
} Multiplication;

/* The equations a x = b, as one matrix of f64 or complex f64 on the host, column by column: a's and then b's. */
typedef struct {
    Field field;
    size_t equations, unknowns, sides; /* each at least 1; `sides` counts b's columns */
    size_t leading;                    /* the larger of the first two */
    char *matrix;                      /* which is spoilt, and left with x in the place of b */
    Lender *lender;
} System;

#endif
