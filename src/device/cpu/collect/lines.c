/* Reductions and scans along an axis. Where a tile's rows are cut into parts, each part is folded by itself first. A
 * reduction then merges those totals, and a scan starts each part from the totals before it. */
#include "device/cpu/collect/tiling.h"

/* Elements that are folded where they lie need no buffer, and are taken so many between polls. */
enum { LONGEST_READ = 1 << 16 };

static void take_part(Worker *worker, const Tiling *tiling, Tile tile, size_t part, Banks banks, bool singly) {
    const Sweep *sweep = worker->sweep;
    banks_clear(sweep, banks, tile.count);
    size_t most = sweep->computes ? sweep->chunk : LONGEST_READ, rows;
    for (size_t row = part * tiling->part_rows; (rows = tile_compute(worker, tiling, tile, part, row, most));
         row += rows)
        for (size_t i = 0; i < outlet_count(sweep); i++) {
            Outlet outlet = outlet_at(sweep, i);
            Grid grid = {worker->values[i], tile.slabs, rows, tile.columns * outlet.width,
                         worker->pitch * outlet.width};
            (singly ? outlet.routines->take_singly : outlet.routines->take)(outlet_bank(&outlet, banks, 0), grid,
                                                                            row + 1);
        }
}

static bool is_in_doubt(const Sweep *sweep, Banks banks, size_t count) {
    for (size_t i = 0; i < outlet_count(sweep); i++) {
        Outlet outlet = outlet_at(sweep, i);
        if (outlet.routines->is_in_doubt(outlet_bank(&outlet, banks, 0), count * outlet.width)) return true;
    }
    return false;
}

static void fold_part(Worker *worker, const void *plan, size_t piece) {
    const Sweep *sweep = worker->sweep;
    const Tiling *tiling = plan;
    Tile tile = tile_at(sweep, tiling, piece / tiling->parts);
    Banks banks = tiling->parts > 1 ? banks_nth(sweep, tiling->partials, piece) : worker->own;
    take_part(worker, tiling, tile, piece % tiling->parts, banks, false);
    if (is_in_doubt(sweep, banks, tile.count)) take_part(worker, tiling, tile, piece % tiling->parts, banks, true);
    if (tiling->parts == 1 && !sweep->stopped) banks_store(worker, tile.first, tile.count);
}

static void join_parts(Worker *worker, const void *plan, size_t number) {
    const Sweep *sweep = worker->sweep;
    const Tiling *tiling = plan;
    Tile tile = tile_at(sweep, tiling, number);
    banks_clear(sweep, worker->own, tile.count);
    for (size_t part = 0; part < tiling->parts; part++)
        banks_merge(sweep, worker->own, banks_nth(sweep, tiling->partials, number * tiling->parts + part), 0,
                    tile.count);
    banks_store(worker, tile.first, tile.count);
}

bool sweep_reduce(Sweep *sweep, Status *status) {
    Tiling tiling = tiling_cut(sweep);
    size_t pieces = tiling.tiles * tiling.parts, kept = tiling.parts > 1 ? pieces : 0;
    tiling.partials.at = sweep_borrow(sweep, kept * sweep_bank_bytes(sweep, tiling.partials.capacity), status);
    return tiling.partials.at && sweep_run(sweep, fold_part, &tiling, pieces, status) &&
           (!kept || sweep_run(sweep, join_parts, &tiling, tiling.tiles, status));
}

static void start_carry(Worker *worker, const Tiling *tiling, Tile tile, size_t piece) {
    const Sweep *sweep = worker->sweep;
    banks_clear(sweep, worker->carry, tile.count);
    for (size_t i = 0; sweep->kernel->variant & VARIANT_EXCLUSIVE && i < outlet_count(sweep); i++) {
        Outlet outlet = outlet_at(sweep, i);
        Scalar start = reduction_start(outlet.sink.op, outlet.sink.source),
               *first_fields = outlet_bank(&outlet, worker->carry, 0).at;
        for (size_t j = 0; j < tile.count * outlet.width; j++) first_fields[j] = start;
    }
    if (piece % tiling->parts)
        banks_merge(sweep, worker->carry, banks_nth(sweep, tiling->partials, piece - 1), 0, tile.count);
}

/* Of the rows that have been computed, scans some that lie side by side, both there and in the sinks. */
static void scan_rows(Worker *worker, Tile tile, size_t row, size_t skipped, size_t rows) {
    const Sweep *sweep = worker->sweep;
    const Collection *collection = sweep->collection;
    for (size_t i = 0; i < outlet_count(sweep); i++) {
        Outlet outlet = outlet_at(sweep, i);
        size_t columns = tile.columns * outlet.width, size = type_size(kernel_output(sweep->kernel, i).type);
        Grid grid = {(const char *)worker->values[i] + skipped * worker->pitch * size, tile.slabs, rows, columns,
                     columns};
        outlet.routines->scan(outlet_bank(&outlet, worker->carry, 0), grid, outlet_bank(&outlet, worker->own, 0),
                              sweep->kernel->variant & VARIANT_EXCLUSIVE);
    }
    banks_store(worker, (tile.slab * collection->length + row + skipped) * collection->inner + tile.column,
                rows * tile.count);
}

static void scan_part(Worker *worker, const void *plan, size_t piece) {
    const Sweep *sweep = worker->sweep;
    const Tiling *tiling = plan;
    Tile tile = tile_at(sweep, tiling, piece / tiling->parts);
    size_t part = piece % tiling->parts, rows;
    start_carry(worker, tiling, tile, piece);
    for (size_t row = part * tiling->part_rows; (rows = tile_compute(worker, tiling, tile, part, row, sweep->chunk));
         row += rows) {
        bool together = tiling->strips == 1 && rows * tile.count <= sweep->chunk && worker->pitch == tile.columns;
        size_t at_once = together ? rows : 1;
        for (size_t skipped = 0; skipped < rows; skipped += at_once) scan_rows(worker, tile, row, skipped, at_once);
    }
}

/* No part starts from the total of the last. */
bool sweep_scan(Sweep *sweep, Status *status) {
    Tiling tiling = tiling_cut(sweep);
    size_t pieces = tiling.tiles * tiling.parts, totalled = tiling.parts > 1 ? pieces - 1 : 0;
    tiling.partials.at = sweep_borrow(sweep, totalled * sweep_bank_bytes(sweep, tiling.partials.capacity), status);
    if (!tiling.partials.at || !sweep_run(sweep, fold_part, &tiling, totalled, status)) return false;
    for (size_t piece = 1; piece < totalled; piece++) {
        if (piece % tiling.parts == 0) continue;
        banks_merge(sweep, banks_nth(sweep, tiling.partials, piece), banks_nth(sweep, tiling.partials, piece - 1), 0,
                    tile_at(sweep, &tiling, piece / tiling.parts).count);
    }
    return sweep_run(sweep, scan_part, &tiling, pieces, status);
}
