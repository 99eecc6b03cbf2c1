// What tests can ask of the simulator, beside the vendors' entry points. No hook counts as a call.

#ifndef DEW_SIM_HOOKS_H
#define DEW_SIM_HOOKS_H

#include <stdbool.h>
#include <stddef.h>

#define DEW_SIM_EXPORT __attribute__((visibility("default")))

struct dew_sim_live {
    size_t allocations, bytes, modules, streams, programs, contexts, pinned;
};

// Makes the nth next call of an entry point fail once. "*" stands for all that return a status, and
// NULL disarms. Returns whether the failure armed before this one had fired.
DEW_SIM_EXPORT bool dew_sim_fail(const char *name, size_t nth);
DEW_SIM_EXPORT size_t dew_sim_calls(const char *name);
DEW_SIM_EXPORT struct dew_sim_live dew_sim_live(void);

// Sets every device's capacity in bytes; NULL restores it.
DEW_SIM_EXPORT void dew_sim_memory(const size_t *bytes);

// The calling thread's HIP device and stack of CUDA contexts. A push also retains, and a pop releases.
DEW_SIM_EXPORT void dew_sim_current(int *hip_device, int *context_depth);
DEW_SIM_EXPORT bool dew_sim_set_hip_device(int number);
DEW_SIM_EXPORT void dew_sim_push_context(void);
DEW_SIM_EXPORT bool dew_sim_pop_context(void);

#endif
