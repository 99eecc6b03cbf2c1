// Device memory. An allocation is inaccessible, to the host as well, except from when a copy or a launch
// opens it until memory_close.

#ifndef DEW_SIM_MEMORY_H
#define DEW_SIM_MEMORY_H

#include "device.h"

#include <stdint.h>

// Fills whatever holds no defined value. It reads as NaN in both float types, and as -1.
enum { POISON = 0xff };

enum status memory_allocate(struct device *device, size_t size, void **data);
enum status memory_free(struct device *device, uintptr_t address);

// Whether the address is in or around any device's allocation.
bool memory_owns(uintptr_t address);
// The bytes of the allocation that holds this one, if any does.
bool memory_extent(uintptr_t address, void **data, size_t *size);
// Opens the allocation that holds all these bytes.
enum status memory_open_range(const struct device *device, uintptr_t address, size_t size, void **data);
// Opens the allocation that a kernel's pointer argument is in or around, if the device has one.
bool memory_open_around(const struct device *device, uintptr_t address);
// Opens the allocation that holds this byte, unless it is open already. A signal handler may call it.
bool memory_open_on_fault(const struct device *device, uintptr_t address);
// Closes them all, and fails if anything was written just outside one.
enum status memory_close(void);

// Says where an address is, for a message.
void memory_describe(uintptr_t address, char *text, size_t size);

#endif
