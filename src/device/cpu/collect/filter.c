/* Filter. One sweep counts what each part keeps, and a second puts each part's elements after those before it. */
#include "device/cpu/collect/tiling.h"

static size_t count_kept(const Worker *worker, size_t count) {
    enum { LANES = 32, MOST_IN_BYTE = 255 };
    _Static_assert(MOST_CHUNK / LANES <= MOST_IN_BYTE, "a lane's count must fit a byte");
    const uint8_t *truths = worker->values[outlet_count(worker->sweep)];
    uint8_t lanes[LANES] = {0};
    size_t done = 0, kept = 0;
    for (; done + LANES <= count; done += LANES)
        for (size_t i = 0; i < LANES; i++) lanes[i] += truths[done + i];
    for (size_t i = 0; i < LANES; i++) kept += lanes[i];
    while (done < count) kept += truths[done++];
    return kept;
}

/* A filter's partials are how many elements each part keeps, and then how many are kept before it. */
static void count_part(Worker *worker, const void *plan, size_t part) {
    const Tiling *tiling = plan;
    size_t total = 0;
    for (size_t first = part * tiling->part_rows, count; (count = tiling_compute_flat(worker, tiling, part, first));
         first += count)
        total += count_kept(worker, count);
    tiling->partials.at[part].whole = (int64_t)total;
}

/* A host may have changed the inputs since they were counted, and a part must still keep to its own room. */
static void keep_part(Worker *worker, const void *plan, size_t part) {
    const Sweep *sweep = worker->sweep;
    const Tiling *tiling = plan;
    size_t next = (size_t)tiling->partials.at[part].whole, end = (size_t)tiling->partials.at[part + 1].whole;
    for (size_t first = part * tiling->part_rows, count;
         next < end && (count = tiling_compute_flat(worker, tiling, part, first)); first += count) {
        size_t kept = size_min(count_kept(worker, count), end - next);
        for (size_t i = 0; i < outlet_count(sweep); i++) {
            Outlet outlet = outlet_at(sweep, i);
            char *bytes = outlet_open(&outlet, worker, next);
            sweep->runner.routines->keep(bytes, worker->values[i], worker->values[outlet_count(sweep)], count, kept,
                                         type_size(outlet.sink.type));
            outlet_close(&outlet, bytes, next, kept);
        }
        next += kept;
    }
}

bool sweep_filter(Sweep *sweep, Status *status) {
    Tiling tiling = tiling_cut(sweep);
    Scalar *counts = tiling.partials.at = sweep_borrow(sweep, (tiling.parts + 1) * sizeof(Scalar), status);
    if (!counts || !sweep_run(sweep, count_part, &tiling, tiling.parts, status)) return false;
    int64_t total = 0;
    for (size_t part = 0; part < tiling.parts; part++) {
        total += counts[part].whole;
        counts[part].whole = total - counts[part].whole;
    }
    counts[tiling.parts].whole = total;
    return sweep->collection->provide(sweep->collection, (size_t)total, status) &&
           (!total || sweep_run(sweep, keep_part, &tiling, tiling.parts, status));
}
