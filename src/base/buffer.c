#include "base/buffer.h"

#include <stdio.h>
#include <string.h>

void buffer_free(Buffer *buffer) {
    free(buffer->bytes.items);
    *buffer = buffer_new(buffer->status);
}

char *buffer_extend(Buffer *buffer, size_t size) {
    if (!LIST_RESERVE(buffer->bytes, size + 1, buffer->status) || !buffer->bytes.items) return NULL;
    char *start = buffer->bytes.items + buffer->bytes.count;
    buffer->bytes.count += (uint32_t)size;
    start[size] = '\0';
    return start;
}

void buffer_add(Buffer *buffer, const void *bytes, size_t size) {
    char *room = buffer_extend(buffer, size);
    if (room && size) memcpy(room, bytes, size);
}

void buffer_put(Buffer *buffer, const char *text) { buffer_add(buffer, text, strlen(text)); }

void buffer_format(Buffer *buffer, const char *format, ...) {
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    char *room = buffer_extend(buffer, size);
    if (room) vsnprintf(room, size + 1, format, again);
    va_end(again);
    va_end(arguments);
}
