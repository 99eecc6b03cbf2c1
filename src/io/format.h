/* What each format of file provides, and is given. */
#ifndef DEW_IO_FORMAT_H
#define DEW_IO_FORMAT_H

#include "io/file.h"
#include "io/io.h"

/* An array that is being loaded. */
typedef struct {
    const Wanted *wanted;
    Array *array;
    char *bytes; /* where its elements go: its own memory, or a copy to upload */
} Loading;

/* Makes the array. A format first makes sure that the file holds what it claims. */
bool loading_start(Loading *loading, Type type, const Axes *axes, Status *status);

bool npy_load(InputFile *file, Loading *loading, Status *status);
bool npy_save(OutputFile *file, const Array *array, unsigned depth, Status *status);
bool picture_load(InputFile *file, Loading *loading, Status *status);
bool picture_save(OutputFile *file, const Array *array, unsigned depth, Status *status);

#endif
