/* A sweep runs a kernel as a map, a chunk at a time, into buffers that stay in each worker's cache, and keeps the
 * banks that those values are folded into. It knows nothing of what they are for: that is the part of the other files
 * here. */
#ifndef DEW_DEVICE_CPU_COLLECT_SWEEP_H
#define DEW_DEVICE_CPU_COLLECT_SWEEP_H

#include <stdatomic.h>

#include "device/cpu/cpu.h"

enum { MOST_CHUNK = 4096 };

/* A bank for each sink, each with the accumulators of `capacity` elements. */
typedef struct {
    Scalar *at;
    size_t capacity;
} Banks;

typedef struct Sweep Sweep;

typedef struct {
    Sweep *sweep;
    Poll poll;
    void *room;
    char *buffers;
    Banks own, carry;                  /* for a chunk's elements; only a scan has the second */
    char *staging;                     /* for a chunk of any one sink's, on their way to or from it */
    const void *values[LIMIT_RESULTS]; /* of each output, for the latest chunk */
    size_t pitch;                      /* elements from there to the next row's */
    size_t since_poll;
    const Bins *bins; /* that the kernel deposits into, or NULL */
} Worker;

typedef void Task(Worker *worker, const void *plan, size_t piece);

struct Sweep {
    const Kernel *kernel;
    const Launch *launch;
    Collection *collection;
    const Context *context;
    Runner runner;
    size_t chunk;                     /* the most elements that are computed at a time */
    size_t strip;                     /* the most columns that are, where a chunk cannot hold a group of rows */
    size_t worth;                     /* how many pieces the work is worth cutting into, on any number of threads */
    size_t fields[LIMIT_RESULTS + 1]; /* how many an element has before each sink's, and in all */
    bool computes;                    /* some output is no input */
    size_t pieces, pieces_at_once;    /* of the task */
    unsigned threads;
    char *rooms;
    size_t room_size;
    Task *task;
    const void *plan;
    atomic_bool stopped;
};

void sweep_begin(Sweep *sweep, Device *device, const Kernel *kernel, const Runner *runner);
/* Borrows the workers' rooms, and `bytes` more for them to share, which it gives; or NULL. */
void *sweep_borrow(Sweep *sweep, size_t bytes, Status *status);
/* Does every piece, unless a poll stops it. */
bool sweep_run(Sweep *sweep, Task *task, const void *plan, size_t pieces, Status *status);
/* Sets the worker's values to those of some rows of `count` elements, `apart` from each other. False if the sweep has
 * been stopped. */
bool worker_compute(Worker *worker, size_t first, size_t count, size_t rows, size_t apart);

static inline size_t sweep_bank_bytes(const Sweep *sweep, size_t capacity) {
    return sweep->fields[sweep->kernel->sinks.count] * capacity * sizeof(Scalar);
}

#endif
