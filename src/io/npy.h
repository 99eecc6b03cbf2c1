/* An array as the bytes of a .npy file, a piece at a time, for a file of its own or a member of an archive. */
#ifndef DEW_IO_NPY_H
#define DEW_IO_NPY_H

#include "io/npy_header.h"
#include "runtime/array.h"

typedef struct {
    const Array *array;
    char header[NPY_HEADER_BYTES];
    size_t header_size;
    char *chunk; /* NULL until the header has been given */
    size_t done; /* elements */
} NpyWriter;

NpyWriter npy_writer_new(const Array *array);
/* Gives the size of the next piece, which is 0 at the end or after a failure. */
size_t npy_writer_next(NpyWriter *writer, const char **bytes, Status *status);
/* Goes back to the start, where a writer holds no memory. */
void npy_writer_rewind(NpyWriter *writer);

#endif
