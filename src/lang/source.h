/* The text that expressions were parsed from, kept so that any later error can show its place. */
#ifndef DEW_LANG_SOURCE_H
#define DEW_LANG_SOURCE_H

#include "base/budget.h"
#include "base/memory.h"

typedef struct {
    size_t references, size;
    Charge charge;
    char text[]; /* followed by a zero */
} Source;

typedef struct {
    Source *source; /* NULL for what was built without text */
    uint32_t offset;
} Place;

Source *source_new(const char *text, size_t size, Status *status);
void source_release(Source *source);

/* Adds the place's line and a caret to the message of a failed status. */
void place_show(Place place, Status *status);
/* Fails the status at a place. Returns false. */
bool place_fail(Place place, Status *status, const char *format, ...) PRINTF_LIKE(3);

#endif
