// Turns a kernel text into a C++ translation unit for the host. Each text that is returned is for the
// caller to free, and is NULL if the host has no room.

#ifndef DEW_SIM_SOURCE_H
#define DEW_SIM_SOURCE_H

#include "device.h"

struct source {
    enum vendor vendor;
    const char *architecture;
    const char *name, *text;
};

// The dialect's macros, the prelude, and the text itself.
char *source_join(const struct source *source, size_t *size);
// Whether a macro of the text's may hide something from source_translate, so that it needs preprocessing first.
bool source_has_macros(const struct source *source);
// Whether a text has any of the words, which have a space between each two.
bool source_has_word(const char *text, const char *words);
// Gives __global__ and __shared__ their meaning. Every line keeps its number.
char *source_translate(const char *joined, size_t *size);

#endif
