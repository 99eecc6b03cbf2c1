// Launches a kernel, and returns once it has finished or failed.

#ifndef DEW_SIM_LAUNCH_H
#define DEW_SIM_LAUNCH_H

#include "module.h"
#include "stream.h"

struct launch {
    struct function *function;
    struct dew_sim_index grid, block;
    unsigned shared_bytes;
    struct stream *stream;
    void **arguments, **extra;
};

enum status launch_run(const struct device *device, const struct launch *launch);

#endif
