// The registry of live objects: a search tree ordered by address.

#include "handle.h"

#include <search.h>
#include <stdint.h>
#include <stdlib.h>

static const char *const kind_names[HANDLE_KINDS] = {
    [STREAM] = "stream", [MODULE] = "module", [FUNCTION] = "function", [PROGRAM] = "program", [BLAS] = "BLAS handle"};

static void *registry;
static size_t counts[HANDLE_KINDS];

static int compare(const void *a, const void *b) {
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

void *handle_new(enum handle_kind kind, const struct device *device, size_t size) {
    struct handle *handle = calloc(1, size);
    if (!handle || !tsearch(handle, &registry, compare)) {
        free(handle);
        fail(OUT_OF_MEMORY, "the host has no room for a %s", kind_names[kind]);
        return NULL;
    }
    *handle = (struct handle){kind, device};
    counts[kind]++;
    return handle;
}

void handle_free(void *object) {
    struct handle *handle = object;
    counts[handle->kind]--;
    tdelete(handle, &registry, compare);
    free(handle);
}

enum status handle_check(const void *object, enum handle_kind kind, const struct device *device) {
    const struct handle *handle = object;
    if (!tfind(handle, &registry, compare) || handle->kind != kind)
        return fail(INVALID_HANDLE, "%p is not a live %s", object, kind_names[kind]);
    if (handle->device != device)
        return fail(INVALID_HANDLE, "the %s belongs to a device that is not current", kind_names[kind]);
    return SUCCESS;
}

size_t handle_count(enum handle_kind kind) { return counts[kind]; }
