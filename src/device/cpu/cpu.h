/* What cpu.c offers to work that cuts up a launch in its own way. */
#ifndef DEW_DEVICE_CPU_CPU_H
#define DEW_DEVICE_CPU_CPU_H

#include "device/cpu/tile/routines.h"
#include "device/device.h"

/* Work is counted in simple steps on one element, of which a nanosecond holds some dozens. */
enum { LEAST_PIECE_WORK = 1 << 16, LEAST_THREAD_WORK = 1 << 16 };

/* A compiled map, with the engine that has been chosen for one launch. */
typedef struct {
    const void *compiled, *native;
    const Kernel *kernel;
    const Routines *routines;
    size_t room_size; /* that a worker needs, aligned to 64 bytes */
    size_t cost;      /* of an element */
} Runner;

/* How many threads may have a room of this size. It is fewer than the setting only for a huge kernel. */
size_t cpu_threads(const Device *device, size_t room_bytes);

Runner cpu_runner(Device *device, const Kernel *kernel, void *compiled, const Launch *launch);
/* Readies a room for a launch. */
void runner_clear(void *room);
/* Runs the elements from `first`, a multiple of BLOCK, up to `end`. Only the outputs of `launch` may change from one
 * call to the next. */
void runner_run(const Runner *runner, const Launch *launch, void *room, size_t first, size_t end, const Poll *poll);

/* collect/: launches a kernel with a pattern. */
bool cpu_collect(Device *device, const Kernel *kernel, void *compiled, const Launch *launch, Status *status);

#endif
