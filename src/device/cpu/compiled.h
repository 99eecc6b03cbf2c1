/* What the CPU keeps of a kernel from launch to launch: its sites, its latest routes, and the versions that its routes
 * have needed. A version is interpreted until the kernel has had enough work to repay native code. */
#ifndef DEW_DEVICE_CPU_COMPILED_H
#define DEW_DEVICE_CPU_COMPILED_H

#include "device/cpu/runner.h"

/* What this processor offers. */
typedef struct {
    const Routines *routines;
    const NativeTarget *target; /* or NULL for no native code */
    unsigned vector_bytes;
    size_t patience; /* elements that a kernel is interpreted for before it gets any */
    size_t cache_bytes;
} Engines;

/* Generating a kernel's code takes about as long as interpreting it for so many elements. */
enum { PATIENCE = 1 << 14 };

typedef struct Compiled Compiled;

Compiled *compiled_new(const Kernel *kernel, Status *status);
void compiled_free(Compiled *compiled);

/* The runner is valid until the kernel is next launched. */
bool compiled_choose_runner(Compiled *compiled, const Engines *engines, const Launch *launch, Runner *runner,
                            Status *status);

#endif
