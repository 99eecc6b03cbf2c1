// Code objects. One is a header and then a shared library for the host, and refers to nothing else.

#ifndef DEW_SIM_IMAGE_H
#define DEW_SIM_IMAGE_H

#include "device.h"

enum { ARCHITECTURE_SIZE = 48 };

// A code object for the caller to free, or NULL if the host has no room.
char *image_pack(const char *architecture, const char *library, size_t library_size, size_t *size);
// Finds the library in a code object, if that is intact and the device can run it.
enum status image_unpack(const struct device *device, const char *image, const char **library, size_t *size);

#endif
