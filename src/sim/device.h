// The three simulated devices, and the questions about them that both vendors' interfaces ask.

#ifndef DEW_SIM_DEVICE_H
#define DEW_SIM_DEVICE_H

#include "call.h"

enum vendor { HIP, CUDA };
enum { DEVICE_COUNT = 3, MAX_BLOCK_THREADS = 1024 };
enum { CUDA_MAJOR_VERSION = 13 }; // of the driver and of NVRTC

struct device {
    enum vendor vendor;
    int number; // among its vendor's devices
    const char *name, *architecture;
    int warp_size, major, minor;
    size_t allocations, bytes, retains;
};

extern struct device devices[DEVICE_COUNT];

// NULL, with the reason recorded for INVALID_DEVICE, if there is no such device.
struct device *device_find(enum vendor vendor, int number);
size_t device_capacity(void);

enum status device_count(enum vendor vendor, int *count);
enum status device_get(enum vendor vendor, int number, int *device);
enum status device_name(enum vendor vendor, int number, char *name, int size);
enum status device_attribute(enum vendor vendor, int number, int attribute, int *value);
enum status device_memory(enum vendor vendor, int number, size_t *bytes);

#endif
