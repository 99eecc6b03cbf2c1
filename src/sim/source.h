// Turns a kernel text into a C++ translation unit for the host.

#ifndef DEW_SIM_SOURCE_H
#define DEW_SIM_SOURCE_H

#include "device.h"

struct source {
    enum vendor vendor;
    const char *architecture;
    const char *name, *text;
};

// The unit, for the caller to free; or NULL if the host has no room.
char *source_expand(const struct source *source, size_t *size);

#endif
