/* The header of a .npy file: a signature, a version, and a Python dictionary that describes the numbers after it. */
#ifndef DEW_IO_NPY_HEADER_H
#define DEW_IO_NPY_HEADER_H

#include "base/file.h"
#include "base/limits.h"
#include "lang/type.h"

/* A matrix takes two axes. */
enum { NPY_AXES = LIMIT_AXES + 2 };

typedef struct {
    char kind;           /* NumPy's letter: b, i, u, f, or c for complex */
    unsigned size;       /* of one number, or of each part of a complex one */
    Component component; /* of those numbers */
} Dtype;

typedef struct {
    Dtype dtype;
    bool swapped; /* its byte order is not the machine's */
    bool fortran; /* the first axis runs fastest */
    unsigned rank;
    size_t shape[NPY_AXES];
} NpyHeader;

/* Leaves the file at its numbers, having checked that it holds them all. */
bool npy_read_header(InputFile *file, NpyHeader *header, Status *status);

typedef struct {
    char text[4 + NPY_AXES * 22];
} NpyShapeText;

/* As Python writes it, such as "(3,)". */
NpyShapeText npy_shape_text(const size_t *shape, unsigned rank);

enum { NPY_HEADER_BYTES = sizeof(NpyShapeText) + 128 };

/* Of numbers in the machine's byte order, with the last axis running fastest. Gives its size. */
size_t npy_write_header(char text[NPY_HEADER_BYTES], Type type, const size_t *shape, unsigned rank);

#endif
