#include "device/cpu/collect/outlet.h"

#include <string.h>

Outlet outlet_at(const Sweep *sweep, size_t i) {
    Sink sink = sweep->kernel->sinks.items[i];
    return (Outlet){.sink = sink,
                    .routines = sweep->runner.routines->bank(sink.fold),
                    .width = structure_count(sink.type.structure),
                    .fields_before = sweep->fields[i],
                    .memory = sweep->collection->sinks[i],
                    .lattice = sink.rank ? &sweep->collection->lattices[i] : NULL};
}

char *outlet_open(const Outlet *outlet, const Worker *worker, size_t first) {
    return outlet->lattice ? worker->staging : outlet->memory + first * type_size(outlet->sink.type);
}

void outlet_close(const Outlet *outlet, const char *bytes, size_t first, size_t count) {
    if (outlet->lattice) outlet_write(outlet, first, count, bytes);
}

void outlet_read(const Outlet *outlet, size_t first, size_t count, char *bytes) {
    size_t size = type_size(outlet->sink.type);
    if (outlet->lattice)
        lattice_read(outlet->lattice, outlet->memory, first * outlet->width, count * outlet->width, bytes);
    else
        memcpy(bytes, outlet->memory + first * size, count * size);
}

void outlet_write(const Outlet *outlet, size_t first, size_t count, const char *bytes) {
    size_t size = type_size(outlet->sink.type);
    if (outlet->lattice)
        lattice_write(outlet->lattice, outlet->memory, first * outlet->width, count * outlet->width, bytes);
    else
        memcpy(outlet->memory + first * size, bytes, count * size);
}

Banks banks_nth(const Sweep *sweep, Banks first, size_t n) {
    return (Banks){first.at + n * sweep_bank_bytes(sweep, first.capacity) / sizeof(Scalar), first.capacity};
}

void banks_clear(const Sweep *sweep, Banks banks, size_t count) {
    for (size_t i = 0; i < outlet_count(sweep); i++) {
        Outlet outlet = outlet_at(sweep, i);
        outlet.routines->clear(outlet_bank(&outlet, banks, 0), count * outlet.width);
    }
}

void banks_merge(const Sweep *sweep, Banks into, Banks next, size_t first_of_next, size_t count) {
    for (size_t i = 0; i < outlet_count(sweep); i++) {
        Outlet outlet = outlet_at(sweep, i);
        outlet.routines->merge(outlet_bank(&outlet, into, 0), outlet_bank(&outlet, next, first_of_next),
                               count * outlet.width);
    }
}

void banks_store(const Worker *worker, size_t first, size_t count) {
    for (size_t i = 0; i < outlet_count(worker->sweep); i++) {
        Outlet outlet = outlet_at(worker->sweep, i);
        char *bytes = outlet_open(&outlet, worker, first);
        outlet.routines->store(outlet_bank(&outlet, worker->own, 0), count * outlet.width, outlet.sink.op,
                               worker->sweep->collection->length, outlet.sink.type.component, bytes);
        outlet_close(&outlet, bytes, first, count);
    }
}
