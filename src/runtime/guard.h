/* Launches a kernel, after whatever must be known first: that it keeps to the host's limits, that no remainder sends an
 * index astray, and that it reads nothing outside an array whose edge is "error". Each is settled from the code and
 * the uniforms if it can be, and otherwise by a reduction beforehand. So a call that fails has written nothing. */
#ifndef DEW_RUNTIME_GUARD_H
#define DEW_RUNTIME_GUARD_H

#include "ir/bounds.h"
#include "runtime/runtime.h"

typedef struct Counting Counting;
typedef struct Probe Probe;

/* What is kept for one kernel. */
typedef struct {
    const Kernel *kernel;
    Charge *charge; /* which pays for the last two */
    size_t size;
    bool has_remainders, has_bounds;
    Ticket ticket;
    Counting *counting; /* these are made when they are first needed */
    Probe *probe;
} Guards;

void guards_open(Guards *guards, const Kernel *kernel, Charge *charge);
void guards_free(Guards *guards);

/* Fails if the kernel is past the host's cap on operations, as a launch would. */
bool guards_check_size(const Guards *guards, const Queue *queue, Status *status);
/* The uniforms have room for one more. A read outside an array fails with no status, and sets `fault`. */
bool guards_launch(Guards *guards, Queue *queue, const Launch *launch, Fault *fault, Status *status);

#endif
