#include "lang/source.h"

#include <string.h>

#include "base/limits.h"

/* How many bytes of a long line are shown on each side of the caret. */
enum { CONTEXT = 60 };

Source *source_new(const char *text, size_t size, Status *status) {
    if (size > LIMIT_TEXT_BYTES) {
        status_fail(status, "the text has %zu bytes, past the limit of %d", size, LIMIT_TEXT_BYTES);
        return NULL;
    }
    if (size >= 3 && !memcmp(text, "\xEF\xBB\xBF", 3)) {
        text += 3;
        size -= 3;
    }
    Source *source = memory_new(1, sizeof *source + size + 1, status);
    if (!source) return NULL;
    source->references = 1;
    source->size = size;
    memcpy(source->text, text, size);
    return source;
}

void source_release(Source *source) {
    if (source && !--source->references) {
        charge_refund(&source->charge);
        free(source);
    }
}

static bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }
static bool ends_line(char byte) { return byte == '\n' || byte == '\r'; }

static int count_characters(const char *from, const char *to) {
    int count = 0;
    for (; from < to; from++) count += !continues_character(*from);
    return count;
}

void place_show(Place place, Status *status) {
    if (!place.source || status->unread) return;
    const char *text = place.source->text, *end = text + place.source->size;
    const char *at = text + place.offset, *start = text, *stop = at;
    status->line = 1;
    for (const char *c = text; c < at; c++)
        if (ends_line(*c)) {
            status->line += !(c[0] == '\r' && c[1] == '\n');
            start = c + 1;
        }
    status->column = 1 + count_characters(start, at);

    const char *shown = at - start > CONTEXT ? at - CONTEXT : start, *cut = shown > start ? "..." : "";
    while (shown < at && continues_character(*shown)) shown++;
    while (stop < end && !ends_line(*stop) && stop - at < CONTEXT + (continues_character(*stop) ? 3 : 0)) stop++;
    status_append(status, " at line %d, column %d\n  %s", status->line, status->column, cut);
    for (const char *c = shown; c < stop; c++) status_append(status, "%c", (unsigned char)*c < ' ' ? ' ' : *c);
    status_append(status, "%s\n  %*s^", stop < end && !ends_line(*stop) ? "..." : "",
                  (int)strlen(cut) + count_characters(shown, at), "");
}

bool place_fail(Place place, Status *status, const char *format, ...) {
    if (!status_ok(status)) return false;
    va_list arguments;
    va_start(arguments, format);
    status_set(status, STATUS_ERROR, format, arguments);
    va_end(arguments);
    place_show(place, status);
    return false;
}
