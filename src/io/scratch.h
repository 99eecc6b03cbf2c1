/* What keeps long work on a file within a host's limits: memory that counts against its cap, and polls of its hook. */
#ifndef DEW_IO_SCRATCH_H
#define DEW_IO_SCRATCH_H

#include "runtime/runtime.h"

/* Memory whose size a file decides. It starts zeroed. */
typedef struct {
    void *bytes;
    Charge charge;
} Scratch;

/* Grows it to at least `size` bytes, of which the new ones are zero. */
bool scratch_reserve(Scratch *scratch, Runtime *runtime, size_t size, Status *status);
void scratch_free(Scratch *scratch);

/* Packed strings, each followed by a zero. It starts zeroed. */
typedef struct {
    Scratch room;
    size_t size, count;
} Strings;

bool strings_add(Strings *strings, Runtime *runtime, const char *text, size_t size, Status *status);
bool strings_sort(Strings *strings, Runtime *runtime, Status *status);
/* The first for NULL. The caller counts them. */
const char *strings_next(const Strings *strings, const char *text);

/* False if the status has failed, or the hook stops the call. */
bool io_go_on(const Runtime *runtime, Status *status);

#endif
