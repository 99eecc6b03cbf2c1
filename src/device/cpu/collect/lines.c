/* Reductions and scans along an axis. Where a tile's rows are cut into parts, each part is folded by itself first. A
 * reduction then merges those totals, and a scan starts each part from the totals before it. */
#include "device/cpu/collect/tiling.h"

/* Of the rows that have been computed. */
static void take_rows(const Worker *worker, Tile tile, size_t row, size_t rows, Banks banks) {
    const Sweep *sweep = worker->sweep;
    for (size_t i = 0; i < outlet_count(sweep); i++) {
        Outlet outlet = outlet_at(sweep, i);
        Grid grid = {worker->values[i], tile.slabs, rows, tile.columns * outlet.width, worker->pitch * outlet.width};
        sweep->runner.routines->take(outlet.sink.fold)(outlet_bank(&outlet, banks, 0), grid, row + 1);
    }
}

static void fold_part(Worker *worker, const void *plan, size_t piece) {
    const Sweep *sweep = worker->sweep;
    const Tiling *tiling = plan;
    Tile tile = tile_at(sweep, tiling, piece / tiling->parts);
    Banks banks = tiling->parts > 1 ? banks_nth(sweep, tiling->partials, piece) : worker->own;
    size_t part = piece % tiling->parts, rows;
    banks_clear(sweep, banks, tile.count);
    for (size_t row = part * tiling->part_rows; (rows = tile_compute(worker, tiling, tile, part, row)); row += rows)
        take_rows(worker, tile, row, rows, banks);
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
    size_t first = (tile.slab * collection->length + row + skipped) * collection->inner + tile.column,
           count = rows * tile.count;
    for (size_t i = 0; i < outlet_count(sweep); i++) {
        Outlet outlet = outlet_at(sweep, i);
        Sink sink = outlet.sink;
        size_t columns = tile.columns * outlet.width, size = type_size(kernel_output(sweep->kernel, i).type);
        Grid grid = {(const char *)worker->values[i] + skipped * worker->pitch * size, tile.slabs, rows, columns,
                     columns};
        Bank carry = outlet_bank(&outlet, worker->carry, 0), steps = outlet_bank(&outlet, worker->own, 0);
        char *bytes = outlet_open(&outlet, worker, first),
             *results = sink.type.component == sink.fold.component ? bytes : NULL;
        if (!sweep->runner.routines->scan(sink.fold)(carry, grid, sweep->kernel->variant & VARIANT_EXCLUSIVE, steps,
                                                     results))
            outlet.routines->store(steps, count * outlet.width, sink.op, 0, sink.type.component, bytes);
        outlet_close(&outlet, bytes, first, count);
    }
}

/* With `totals`, it also folds the part into those. */
static void scan_and_fold(Worker *worker, const Tiling *tiling, size_t piece, const Banks *totals) {
    const Sweep *sweep = worker->sweep;
    Tile tile = tile_at(sweep, tiling, piece / tiling->parts);
    size_t part = piece % tiling->parts, rows;
    start_carry(worker, tiling, tile, piece);
    if (totals) banks_clear(sweep, *totals, tile.count);
    for (size_t row = part * tiling->part_rows; (rows = tile_compute(worker, tiling, tile, part, row)); row += rows) {
        if (totals) take_rows(worker, tile, row, rows, *totals);
        bool together = tiling->strips == 1 && rows * tile.count <= sweep->chunk && worker->pitch == tile.columns;
        size_t at_once = together ? rows : 1;
        for (size_t skipped = 0; skipped < rows; skipped += at_once) scan_rows(worker, tile, row, skipped, at_once);
    }
}

/* Makes a part's total that of all the tile's parts so far. */
static void add_earlier_parts(const Sweep *sweep, const Tiling *tiling, size_t piece) {
    if (piece % tiling->parts == 0) return;
    banks_merge(sweep, banks_nth(sweep, tiling->partials, piece), banks_nth(sweep, tiling->partials, piece - 1), 0,
                tile_at(sweep, tiling, piece / tiling->parts).count);
}

static void scan_part(Worker *worker, const void *plan, size_t piece) { scan_and_fold(worker, plan, piece, NULL); }

/* One thread takes the parts in order, and so needs no pass beforehand. */
static void scan_next_part(Worker *worker, const void *plan, size_t piece) {
    const Tiling *tiling = plan;
    bool is_last = piece % tiling->parts == tiling->parts - 1;
    Banks totals = banks_nth(worker->sweep, tiling->partials, piece);
    scan_and_fold(worker, tiling, piece, is_last ? NULL : &totals);
    if (!is_last) add_earlier_parts(worker->sweep, tiling, piece);
}

/* No part starts from the total of the last. */
bool sweep_scan(Sweep *sweep, Status *status) {
    Tiling tiling = tiling_cut(sweep);
    size_t pieces = tiling.tiles * tiling.parts, totalled = tiling.parts > 1 ? pieces - 1 : 0;
    tiling.partials.at = sweep_borrow(sweep, totalled * sweep_bank_bytes(sweep, tiling.partials.capacity), status);
    if (!tiling.partials.at) return false;
    if (totalled && sweep->threads == 1) return sweep_run(sweep, scan_next_part, &tiling, pieces, status);
    if (!sweep_run(sweep, fold_part, &tiling, totalled, status)) return false;
    for (size_t piece = 0; piece < totalled; piece++) add_earlier_parts(sweep, &tiling, piece);
    return sweep_run(sweep, scan_part, &tiling, pieces, status);
}
