/* Runs any range of a launch's elements on one worker: cuts it into spans by the launch's route, gives each site its
 * stream, and hands the spans to an engine. */
#ifndef DEW_DEVICE_CPU_RUNNER_H
#define DEW_DEVICE_CPU_RUNNER_H

#include "device/cpu/grid/route.h"

typedef struct {
    const Launch *launch;
    const Sited *sited;
    const Version *version;
    const Route *route;   /* or NULL if the kernel has only streams and no coordinates */
    const Native *native; /* or NULL */
    const Routines *routines;
    size_t cost; /* of an element */
    bool has_loops;
    size_t room_size; /* that a worker needs, aligned to 64 bytes */
    /* Where the parts of a room begin. */
    size_t windows_at, buffers_at, program_at, native_at;
} Runner;

/* Sets the last few of those from the others. */
void runner_measure(Runner *runner);

static inline KernelArray runner_output(const Runner *runner, size_t output) {
    return kernel_output(&runner->sited->kernel, output);
}

/* Where an output's elements are to be had from `position` on, if they are simply an input's; or NULL. */
const char *runner_find_input(const Runner *runner, size_t output, size_t position);

/* Readies a room for a launch. */
void runner_clear(void *room);

typedef struct {
    size_t first, end;
    /* Or NULL. Each of the kernel's outputs, packed, from the element `first` on; in place of the launch's. */
    char *const *buffers;
    bool needs_values; /* a reduction's buffers get every value, even if native code could have folded them */
    const Bins *bins;  /* as in a Span */
} Range;

/* Whether a reduction's buffers otherwise get one block of lanes for each tile. */
static inline bool runner_folds(const Runner *runner) { return runner->native && runner->native->folds; }

/* False if the poll has stopped it. */
bool runner_run(const Runner *runner, void *room, const Range *range, const Poll *poll);

#endif
