/* Arrays in files, whose format is told by the extension. A failure's message leaves the path for the caller to add. */
#ifndef DEW_IO_IO_H
#define DEW_IO_IO_H

#include "runtime/array.h"

/* What a file is to become. */
typedef struct {
    Queue *queue;
    const Type *type; /* or NULL for the file's own */
    const Axes *axes; /* likewise; of as many elements */
} Wanted;

/* After a failure the array has no storage. */
bool io_load(const char *path, const Wanted *wanted, Array *array, Status *status);
/* `depth` is the bits of a picture's samples, or 0. After a failure a file that was there is as it was. */
bool io_save(const char *path, const Array *array, unsigned depth, Status *status);

#endif
