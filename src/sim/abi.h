// What the simulator and a compiled kernel text agree on. The simulator includes this file as C, and
// every kernel text gets it as C++, ahead of the prelude. Changing it means changing image.c's magic
// string too, because code objects outlive a build in disk caches.

#ifndef DEW_SIM_ABI_H
#define DEW_SIM_ABI_H

struct dew_sim_index {
    unsigned x, y, z;
};

enum dew_sim_operation {
    DEW_SIM_BARRIER,
    DEW_SIM_FAILED_ASSERTION,
    DEW_SIM_BALLOT,
    DEW_SIM_SHUFFLE,
    DEW_SIM_SHUFFLE_UP,
    DEW_SIM_SHUFFLE_DOWN,
    DEW_SIM_SHUFFLE_XOR,
};

// Why a thread stopped to wait for others. The answer replaces `value`.
struct dew_sim_request {
    enum dew_sim_operation operation;
    int line;
    unsigned operand, width;
    unsigned long long mask, value;
};

// The running thread's view of its launch. Each module exports one, as dew_sim_registers.
struct dew_sim_thread {
    struct dew_sim_index thread, block, block_size, grid_size;
    int warp_size;
    struct dew_sim_request *request;
    void (*yield)(void);
};

// The size of a module's dew_sim_shared: more dynamic shared memory than a launch may ask for, to catch overruns.
enum { DEW_SIM_SHARED_ROOM = 256 << 10 };

// A module exports one for each kernel, as dew_sim_kernel_NAME.
struct dew_sim_kernel {
    const char *name;
    void (*run)(void **arguments);
    const char *parameters; // a letter for each: 'p' for a pointer, 'v' for any other value
    unsigned max_threads;   // from __launch_bounds__, else 0
};

#endif
