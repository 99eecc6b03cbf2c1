/* What cpu.c offers to work that cuts up a launch in its own way. */
#ifndef DEW_DEVICE_CPU_CPU_H
#define DEW_DEVICE_CPU_CPU_H

#include "device/cpu/compiled.h"

/* Work is counted in simple steps on one element, of which a nanosecond holds some dozens. */
enum { LEAST_PIECE_WORK = 1 << 16, LEAST_THREAD_WORK = 1 << 16 };

/* How many threads may have a room of this size. It is fewer than the setting only for a huge kernel. */
size_t cpu_threads(const Device *device, size_t room_bytes);

/* collect/: launches a kernel with a pattern. */
bool cpu_collect(Device *device, const Kernel *kernel, const Runner *runner, Status *status);

const Routines *cpu_routines(const Device *device);

/* whole/ */

bool cpu_sort(Device *device, const Sorting *sorting, Status *status);
bool cpu_can_multiply(Device *device, Status *status);
bool cpu_multiply(Device *device, const Multiplication *multiplication, Status *status);

#endif
