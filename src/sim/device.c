// The table of devices, their attributes under each vendor's numbering, and their capacity.

#include "device.h"
#include "handle.h"
#include "pinned.h"

#include <stdio.h>
#include <stdlib.h>

#define DEFAULT_CAPACITY ((size_t)16 << 30)

// Few unless told, so that grids sized by them stay small.
enum { USUAL_MULTIPROCESSORS = 2, MOST_MULTIPROCESSORS = 1024, MULTIPROCESSOR_THREADS = 2048 };

struct device devices[DEVICE_COUNT] = {
    {HIP, 0, "Simulated AMD GPU (wave 64)", "gfx90a:sramecc+:xnack-", .warp_size = 64, .major = 9},
    {HIP, 1, "Simulated AMD GPU (wave 32)", "gfx1030", .warp_size = 32, .major = 10, .minor = 3},
    {CUDA, 0, "Simulated NVIDIA GPU", "sm_90", .warp_size = 32, .major = 9},
};

static size_t capacity = DEFAULT_CAPACITY;

struct device *device_find(enum vendor vendor, int number) {
    for (int i = 0; i < DEVICE_COUNT; i++)
        if (devices[i].vendor == vendor && devices[i].number == number) return &devices[i];
    fail(INVALID_DEVICE, "there is no device %d", number);
    return NULL;
}

size_t device_capacity(void) { return capacity; }

enum status device_count(enum vendor vendor, int *count) {
    if (!count) return fail(INVALID_VALUE, "nowhere to put the count");
    *count = 0;
    for (int i = 0; i < DEVICE_COUNT; i++) *count += devices[i].vendor == vendor;
    return SUCCESS;
}

enum status device_get(enum vendor vendor, int number, int *device) {
    if (!device_find(vendor, number)) return INVALID_DEVICE;
    if (!device) return fail(INVALID_VALUE, "nowhere to put the device");
    *device = number;
    return SUCCESS;
}

enum status device_name(enum vendor vendor, int number, char *name, int size) {
    const struct device *device = device_find(vendor, number);
    if (!device) return INVALID_DEVICE;
    if (!name || size <= 0) return fail(INVALID_VALUE, "nowhere to put the name");
    snprintf(name, size, "%s", device->name);
    return SUCCESS;
}

static enum status count_multiprocessors(int *count) {
    const char *wanted = getenv("DEW_SIM_MULTIPROCESSORS");
    *count = USUAL_MULTIPROCESSORS;
    if (!wanted || !*wanted) return SUCCESS;
    char *end;
    long number = strtol(wanted, &end, 10);
    if (*end || number < 1 || number > MOST_MULTIPROCESSORS)
        return fail(INVALID_VALUE, "DEW_SIM_MULTIPROCESSORS must be a whole number from 1 to %d, not '%.40s'",
                    MOST_MULTIPROCESSORS, wanted);
    *count = (int)number;
    return SUCCESS;
}

enum status device_attribute(enum vendor vendor, int number, int attribute, int *value) {
    const struct device *device = device_find(vendor, number);
    if (!device) return INVALID_DEVICE;
    if (!value) return fail(INVALID_VALUE, "nowhere to put the attribute");
    int multiprocessors;
    if (count_multiprocessors(&multiprocessors)) return INVALID_VALUE;
    const struct {
        int code[2], value; // HIP's code, then CUDA's
    } rows[] = {
        {{87, 10}, device->warp_size},
        {{63, 16}, multiprocessors},
        {{56, 1}, MAX_BLOCK_THREADS},
        {{57, 39}, MULTIPROCESSOR_THREADS},
        {{23, 75}, device->major},
        {{61, 76}, device->minor},
        {{16, 18}, false}, // whether it is integrated
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        if (rows[i].code[vendor] != attribute) continue;
        *value = rows[i].value;
        return SUCCESS;
    }
    return fail(INVALID_VALUE, "attribute %d is not simulated", attribute);
}

enum status device_memory(enum vendor vendor, int number, size_t *bytes) {
    if (!device_find(vendor, number)) return INVALID_DEVICE;
    if (!bytes) return fail(INVALID_VALUE, "nowhere to put the size");
    *bytes = capacity;
    return SUCCESS;
}

void dew_sim_memory(const size_t *bytes) {
    call_lock();
    capacity = bytes ? *bytes : DEFAULT_CAPACITY;
    call_unlock();
}

struct dew_sim_live dew_sim_live(void) {
    call_lock();
    struct dew_sim_live live = {.modules = handle_count(MODULE),
                                .streams = handle_count(STREAM),
                                .programs = handle_count(PROGRAM),
                                .pinned = pinned_count()};
    for (int i = 0; i < DEVICE_COUNT; i++) {
        live.allocations += devices[i].allocations;
        live.bytes += devices[i].bytes;
        live.contexts += devices[i].retains;
    }
    call_unlock();
    return live;
}
