/* Scatter. Values are folded into bins, and only then merged with what the sinks hold. Usually each part has its own
 * copy of a bin for every element of the sinks. Where those are many more than the values, the bins are the slots of a
 * hash table instead, so that time and memory follow the values. */
#include <string.h>

#include "device/cpu/collect/tiling.h"

enum { MOST_COPY_BYTES = 256 << 20 };
/* In additions, the work that makes another copy of a bin worth its cost, where a kernel deposits. */
enum { WORK_PER_COPY = 56 };

typedef struct {
    Tiling tiling;
    Bins bins;      /* of each copy, but for their sums */
    int64_t *slots; /* of a chunk's elements. There is only one part if there is a table */
} Scatter;

typedef struct {
    const void *at;
    size_t size; /* of each: 4 or 8 */
} Indices;

static void find_slots(const Scatter *scatter, Indices indices, size_t count) {
    for (size_t i = 0; i < count; i++) {
        int64_t index = indices.size == 4 ? ((const int32_t *)indices.at)[i] : ((const int64_t *)indices.at)[i];
        scatter->slots[i] = bins_find_slot(&scatter->bins, index);
    }
}

static void take_chunk(const Worker *worker, const Scatter *scatter, Banks copy, size_t count) {
    const Sweep *sweep = worker->sweep;
    size_t guide = outlet_count(sweep);
    Indices indices = {worker->values[guide], type_size(runner_output(&sweep->runner, guide).type)};
    if (scatter->bins.keys) {
        find_slots(scatter, indices, count);
        indices = (Indices){scatter->slots, sizeof *scatter->slots};
    }
    for (size_t i = 0; i < outlet_count(sweep); i++) {
        Outlet outlet = outlet_at(sweep, i);
        Grid grid = {worker->values[i], 1, count, outlet.width, outlet.width};
        outlet.routines->scatter(outlet_bank(&outlet, copy, 0), grid, indices.at, indices.size, scatter->bins.count);
    }
}

/* A kernel that deposits has filled the bins by the time that it has been run. */
static void scatter_part(Worker *worker, const void *plan, size_t part) {
    const Sweep *sweep = worker->sweep;
    const Scatter *scatter = plan;
    const Tiling *tiling = &scatter->tiling;
    Banks copy = banks_nth(sweep, tiling->partials, part);
    Bins own = scatter->bins;
    own.sums = copy.at;
    banks_clear(sweep, copy, own.count);
    worker->bins = sweep->kernel->deposits ? &own : NULL;
    for (size_t first = part * tiling->part_rows, count; (count = tiling_compute_flat(worker, tiling, part, first));
         first += count)
        if (!worker->bins) take_chunk(worker, scatter, copy, count);
    worker->bins = NULL;
}

/* Gives the elements behind some bins, packed. An empty slot has zeros. */
static char *open_bins(const Scatter *scatter, const Outlet *outlet, const Worker *worker, size_t first, size_t count) {
    size_t size = type_size(outlet->sink.type);
    if (!scatter->bins.keys) {
        if (outlet->lattice) outlet_read(outlet, first, count, worker->staging);
        return outlet_open(outlet, worker, first);
    }
    memset(worker->staging, 0, count * size);
    for (size_t i = 0; i < count; i++)
        if (scatter->bins.keys[first + i])
            outlet_read(outlet, (size_t)scatter->bins.keys[first + i] - 1, 1, worker->staging + i * size);
    return worker->staging;
}

static void close_bins(const Scatter *scatter, const Outlet *outlet, const char *bytes, size_t first, size_t count) {
    size_t size = type_size(outlet->sink.type);
    if (!scatter->bins.keys) outlet_close(outlet, bytes, first, count);
    for (size_t i = 0; scatter->bins.keys && i < count; i++)
        if (scatter->bins.keys[first + i])
            outlet_write(outlet, (size_t)scatter->bins.keys[first + i] - 1, 1, bytes + i * size);
}

static void join_copies(Worker *worker, const void *plan, size_t piece) {
    const Sweep *sweep = worker->sweep;
    const Scatter *scatter = plan;
    size_t first = piece * sweep->chunk, count = size_min(sweep->chunk, scatter->bins.count - first);
    for (size_t i = 0; i < outlet_count(sweep); i++) {
        Outlet outlet = outlet_at(sweep, i);
        Component component = outlet.sink.type.component;
        Bank own = outlet_bank(&outlet, worker->own, 0);
        char *bytes = open_bins(scatter, &outlet, worker, first, count);
        outlet.routines->load(own, count * outlet.width, component, bytes);
        for (size_t part = 0; part < scatter->tiling.parts; part++) {
            Bank copy = outlet_bank(&outlet, banks_nth(sweep, scatter->tiling.partials, part), first);
            outlet.routines->merge(own, copy, count * outlet.width);
        }
        outlet.routines->update(own, count * outlet.width, outlet.sink.op, component, bytes);
        close_bins(scatter, &outlet, bytes, first, count);
    }
}

/* A power of two, so that the parts share out evenly. */
static size_t copies_for_deposits(const Sweep *sweep, size_t bins) {
    size_t work = size_min(sweep->launch->count, UINT32_MAX) * sweep->runner.cost, copies = 1;
    while (2 * copies <= size_min(work / WORK_PER_COPY / bins, ENOUGH_PIECES)) copies *= 2;
    return copies;
}

/* A copy must be cleared and merged, so it is only worth having for several elements to each bin. */
static size_t count_copies(const Sweep *sweep, size_t bins, size_t bytes) {
    size_t worthwhile = size_max(sweep->launch->count, sweep->worth * sweep->chunk) / (4 * bins);
    if (sweep->kernel->deposits) worthwhile = copies_for_deposits(sweep, bins);
    size_t affordable = size_min(MOST_COPY_BYTES, sweep->collection->allowance) / bytes;
    return size_max(1, size_min(size_min(ENOUGH_PIECES, sweep->worth), size_min(worthwhile, affordable)));
}

/* All of a kernel's deposits are of the same types. NULL if it makes none. */
static DepositRoutine *find_deposit_routine(const Sweep *sweep) {
    const Code *code = &sweep->kernel->code;
    const Instruction *instructions = code->instructions.items;
    for (Ref at = 0; sweep->kernel->deposits && at < code->instructions.count; at++)
        if (instructions[at].op == OP_DEPOSIT)
            return sweep->runner.routines->deposit(instructions[instructions[at].operands[1]].component,
                                                   instructions[at].component);
    return NULL;
}

bool sweep_scatter(Sweep *sweep, Status *status) {
    size_t count = sweep->launch->count, elements = sweep->collection->bins;
    size_t slots = scatter_slots(sweep->kernel, count, elements), bins = slots ? slots : elements;
    Scatter scatter = {.tiling.strips = 1,
                       .bins = {.elements = elements, .count = bins, .deposit = find_deposit_routine(sweep)}};
    Tiling *tiling = &scatter.tiling;
    size_t capacity = size_round_up(bins, 8), bytes = sweep_bank_bytes(sweep, capacity);
    size_t copies = slots ? 1 : count_copies(sweep, bins, bytes);
    tiling->part_rows = size_max(BLOCK, size_round_up(size_divide_up(count, copies), BLOCK));
    tiling->parts = size_divide_up(count, tiling->part_rows);

    char *memory =
        sweep_borrow(sweep, tiling->parts * bytes + (slots ? slots + sweep->chunk : 0) * sizeof(int64_t), status);
    if (!memory) return false;
    tiling->partials = (Banks){(Scalar *)memory, capacity};
    if (slots) scatter.bins.keys = memset(memory + bytes, 0, slots * sizeof *scatter.bins.keys);
    if (slots) scatter.slots = scatter.bins.keys + slots;
    return sweep_run(sweep, scatter_part, &scatter, tiling->parts, status) &&
           sweep_run(sweep, join_copies, &scatter, size_divide_up(bins, sweep->chunk), status);
}
