/* A growing string of bytes, always followed by a zero. When memory runs out its status fails and
 * the addition is dropped, so writers need not check each step. */
#ifndef DEW_BASE_BUFFER_H
#define DEW_BASE_BUFFER_H

#include "base/memory.h"

typedef struct {
    LIST(char) bytes;
    Status *status;
} Buffer;

static inline Buffer buffer_new(Status *status) { return (Buffer){.status = status}; }
static inline size_t buffer_size(const Buffer *buffer) { return buffer->bytes.count; }
static inline const char *buffer_text(const Buffer *buffer) { return buffer->bytes.count ? buffer->bytes.items : ""; }
static inline void buffer_clear(Buffer *buffer) { buffer->bytes.count = 0; }
void buffer_free(Buffer *buffer);

/* Adds `size` bytes for the caller to fill in, or gives NULL. */
char *buffer_extend(Buffer *buffer, size_t size);
void buffer_add(Buffer *buffer, const void *bytes, size_t size);
void buffer_put(Buffer *buffer, const char *text);
/* Not for floats, which printf writes by the host's locale: see base/number.h. */
void buffer_format(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2);

#endif
