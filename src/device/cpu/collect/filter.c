/* Filter. One sweep counts what each part keeps, and a second puts each part's elements after those before it. */
#include <string.h>

#include "device/cpu/collect/tiling.h"

/* A filter's partials are how many elements each part keeps, and then how many are kept before it. */
static void count_part(Worker *worker, const void *plan, size_t part) {
    const Tiling *tiling = plan;
    int64_t total = 0;
    for (size_t first = part * tiling->part_rows, count; (count = tiling_compute_flat(worker, tiling, part, first));
         first += count) {
        const uint8_t *kept = worker->values[outlet_count(worker->sweep)];
        uint16_t of_chunk = 0;
        for (size_t i = 0; i < count; i++) of_chunk += kept[i];
        total += of_chunk;
    }
    tiling->partials.at[part].whole = total;
}

static void pick(char *to, const char *from, const uint16_t *picks, size_t count, size_t size) {
#define PICK(bytes) \
    for (size_t i = 0; i < count; i++) memcpy(to + i * (bytes), from + (size_t)picks[i] * (bytes), bytes); \
    break
    switch (size) {
    case 1: PICK(1);
    case 4: PICK(4);
    case 8: PICK(8);
    case 12: PICK(12);
    case 16: PICK(16);
    default: PICK(size);
    }
}

static void keep_part(Worker *worker, const void *plan, size_t part) {
    const Sweep *sweep = worker->sweep;
    const Tiling *tiling = plan;
    uint16_t picks[MOST_CHUNK] = {0};
    size_t next = (size_t)tiling->partials.at[part].whole;
    for (size_t first = part * tiling->part_rows, count; (count = tiling_compute_flat(worker, tiling, part, first));
         first += count) {
        const uint8_t *kept = worker->values[outlet_count(sweep)];
        size_t picked = 0;
        for (size_t i = 0; i < count; picked += kept[i++]) picks[picked] = (uint16_t)i;
        for (size_t i = 0; i < outlet_count(sweep); i++) {
            Outlet outlet = outlet_at(sweep, i);
            char *bytes = outlet_open(&outlet, worker, next);
            pick(bytes, worker->values[i], picks, picked, type_size(outlet.sink.type));
            outlet_close(&outlet, bytes, next, picked);
        }
        next += picked;
    }
}

bool sweep_filter(Sweep *sweep, Status *status) {
    Tiling tiling = tiling_cut(sweep);
    Scalar *counts = tiling.partials.at = sweep_borrow(sweep, tiling.parts * sizeof(Scalar), status);
    if (!counts || !sweep_run(sweep, count_part, &tiling, tiling.parts, status)) return false;
    int64_t total = 0;
    for (size_t part = 0; part < tiling.parts; part++) {
        total += counts[part].whole;
        counts[part].whole = total - counts[part].whole;
    }
    return sweep->collection->provide(sweep->collection, (size_t)total, status) &&
           (!total || sweep_run(sweep, keep_part, &tiling, tiling.parts, status));
}
