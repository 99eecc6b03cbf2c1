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
    DEW_SIM_STEP, // before a volatile access
    DEW_SIM_LOOP, // after a jump back; the value is the address that it came from
    DEW_SIM_SPIN, // after an atomic that may have found a lock taken
    // The rest have a mask of lanes.
    DEW_SIM_WARP_BARRIER,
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
    const void *frame; // the latest on the thread's stack
};

// The block of code that a thread last entered in each call that it is in, the outermost first. It stays empty unless
// the text has been compiled to keep its lanes in step.
enum { DEW_SIM_MOST_CALLS = 32 };
struct dew_sim_trail {
    unsigned depth;
    struct {
        __UINTPTR_TYPE__ frame, caller, block;
    } calls[DEW_SIM_MOST_CALLS];
};

// An access is a set of these. An atomic one is a write, and atomicCAS is also comparing.
enum { DEW_SIM_READ = 0, DEW_SIM_WRITE = 1, DEW_SIM_VOLATILE = 2, DEW_SIM_ATOMIC = 4, DEW_SIM_COMPARING = 8 };

// To whom a fence makes a thread's accesses visible.
enum dew_sim_scope { DEW_SIM_BLOCK, DEW_SIM_DEVICE };

// The running thread's view of its launch. Each module exports one, as dew_sim_registers.
struct dew_sim_thread {
    struct dew_sim_index thread, block, block_size, grid_size;
    int warp_size;
    struct dew_sim_request *request;
    struct dew_sim_trail *trail;
    const char *stack;
    __SIZE_TYPE__ stack_size;
    void (*yield)(void);
    // These two are null while races are not checked. `site` is a return address in the code that makes the access.
    void (*touch)(const void *address, __SIZE_TYPE__ size, unsigned access, const void *site);
    void (*fence)(enum dew_sim_scope scope);
};

// What guest.c gives the prelude.
#ifdef __cplusplus
extern "C" {
#endif
unsigned long long dew_sim_wait(enum dew_sim_operation operation, int line, unsigned operand, unsigned width,
                                unsigned long long mask, unsigned long long value);
void dew_sim_touch(const void *address, __SIZE_TYPE__ size, unsigned access, const void *site);
void dew_sim_fence(enum dew_sim_scope scope);
#ifdef __cplusplus
}
#endif

// The size of a module's dew_sim_shared: more dynamic shared memory than a launch may ask for, to catch overruns.
enum { DEW_SIM_SHARED_ROOM = 256 << 10 };

// A module exports one for each kernel, as dew_sim_kernel_NAME.
struct dew_sim_kernel {
    const char *name;
    void (*run)(void **arguments);
    const char *parameters; // a letter for each: 'c' for a pointer to const, 'p' for another pointer, 'v' for a value
    unsigned max_threads;   // from __launch_bounds__, else 0
};

#endif
