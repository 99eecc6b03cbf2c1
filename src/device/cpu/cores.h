/* The processors that this process may use. */
#ifndef DEW_DEVICE_CPU_CORES_H
#define DEW_DEVICE_CPU_CORES_H

#include <sched.h>
#include <stdbool.h>

/* False if the system does not say. */
bool cores_allowed(cpu_set_t *cores);

/* How many whole processors' time the process's control groups grant it, and at least 1; or UINT_MAX if they set no
 * quota. `root` goes before the paths /proc and /sys. */
unsigned cores_quota(const char *root);

#endif
