/* A sweep's sinks as its workers see them, and the banks of all of them together. */
#ifndef DEW_DEVICE_CPU_COLLECT_OUTLET_H
#define DEW_DEVICE_CPU_COLLECT_OUTLET_H

#include "device/cpu/collect/sweep.h"

typedef struct {
    Sink sink;
    const BankRoutines *routines;
    size_t width, fields_before;
    char *memory;
    const Lattice *lattice; /* or NULL if it is packed */
} Outlet;

static inline size_t outlet_count(const Sweep *sweep) { return sweep->kernel->sinks.count; }
Outlet outlet_at(const Sweep *sweep, size_t i);

/* Its accumulators, from those of element `first` on. */
static inline Bank outlet_bank(const Outlet *outlet, Banks banks, size_t first) {
    return (Bank){banks.at + outlet->fields_before * banks.capacity + first * outlet->width,
                  banks.capacity * outlet->width};
}

/* Where to put up to a chunk of its elements from `first` on, packed: in the sink itself, or in the worker's staging.
 * The second then moves them to the sink, if need be. */
char *outlet_open(const Outlet *outlet, const Worker *worker, size_t first);
void outlet_close(const Outlet *outlet, const char *bytes, size_t first, size_t count);
/* These copy elements, whatever its strides. */
void outlet_read(const Outlet *outlet, size_t first, size_t count, char *bytes);
void outlet_write(const Outlet *outlet, size_t first, size_t count, const char *bytes);

/* Of several that lie end to end. */
Banks banks_nth(const Sweep *sweep, Banks first, size_t n);
void banks_clear(const Sweep *sweep, Banks banks, size_t count);
void banks_merge(const Sweep *sweep, Banks into, Banks next, size_t first_of_next, size_t count);
/* Writes the results of the worker's own banks to the sinks, from element `first`. */
void banks_store(const Worker *worker, size_t first, size_t count);

#endif
