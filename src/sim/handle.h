// The objects that callers hold by pointer. They are all registered, so that a stale or foreign pointer
// gives an error without being followed.

#ifndef DEW_SIM_HANDLE_H
#define DEW_SIM_HANDLE_H

#include "device.h"

enum handle_kind { STREAM, MODULE, FUNCTION, PROGRAM, BLAS, HANDLE_KINDS };

// The first member of each such object.
struct handle {
    enum handle_kind kind;
    const struct device *device; // null for a program
};

// A zeroed object of `size` bytes, or NULL with the reason recorded for OUT_OF_MEMORY.
void *handle_new(enum handle_kind kind, const struct device *device, size_t size);
void handle_free(void *object);
enum status handle_check(const void *object, enum handle_kind kind, const struct device *device);
size_t handle_count(enum handle_kind kind);

#endif
