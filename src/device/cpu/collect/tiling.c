#include "device/cpu/collect/tiling.h"

enum { LEAST_PART_ROWS = 64, MOST_PART_BYTES = 4 << 20, CHUNKS_OF_STORED_TILE = 8 };

/* Values that lie in memory already need no buffer, so a tile of them may have many more slabs than fit a chunk. */
static size_t count_slabs(const Sweep *sweep) {
    const Collection *collection = sweep->collection;
    size_t slabs = sweep->chunk / (size_max(1, collection->length) * collection->inner);
    if (!sweep->computes && sweep->kernel->pattern == PATTERN_AXIS && collection->inner == 1)
        slabs = size_min(slabs * CHUNKS_OF_STORED_TILE, sweep->chunk);
    return size_max(1, size_min(collection->outer, slabs));
}

Tiling tiling_cut(const Sweep *sweep) {
    const Collection *collection = sweep->collection;
    Tiling tiling = {.strips = size_divide_up(collection->inner, sweep->strip)};
    tiling.columns =
        size_min(collection->inner, size_round_up(size_divide_up(collection->inner, tiling.strips), BLOCK));
    tiling.slabs = count_slabs(sweep);
    tiling.tiles = size_divide_up(collection->outer, tiling.slabs) * tiling.strips;
    tiling.partials.capacity = tiling.slabs * tiling.columns;
    size_t part_bytes = size_min(MOST_PART_BYTES, collection->allowance);
    size_t affordable = part_bytes / size_max(1, sweep_bank_bytes(sweep, tiling.partials.capacity));
    size_t pieces = size_min(size_min(ENOUGH_PIECES, affordable), sweep->worth);
    size_t parts = size_max(1, pieces / size_max(1, tiling.tiles));
    size_t grain = size_max(sweep->chunk / collection->inner, sweep->runner.has_loops ? 1 : LEAST_PART_ROWS);
    tiling.part_rows = size_round_up(size_max(1, size_divide_up(collection->length, parts)), grain);
    tiling.parts = size_max(1, size_divide_up(collection->length, tiling.part_rows));
    return tiling;
}

Tile tile_at(const Sweep *sweep, const Tiling *tiling, size_t number) {
    const Collection *collection = sweep->collection;
    Tile tile = {number / tiling->strips * tiling->slabs, .column = number % tiling->strips * tiling->columns};
    tile.slabs = size_min(tiling->slabs, collection->outer - tile.slab);
    tile.columns = size_min(tiling->columns, collection->inner - tile.column);
    tile.first = tile.slab * collection->inner + tile.column;
    tile.count = tile.slabs * tile.columns;
    return tile;
}

size_t tile_compute(Worker *worker, const Tiling *tiling, Tile tile, size_t part, size_t row) {
    const Collection *collection = worker->sweep->collection;
    size_t left = size_min((part + 1) * tiling->part_rows, collection->length) - row,
           fit = tile.slabs > 1 ? left : worker->sweep->chunk / tile.count;
    size_t first = (tile.slab * collection->length + row) * collection->inner + tile.column;
    bool together = tiling->strips == 1 && fit >= size_min(left, GROUP_ROWS);
    size_t rows = size_min(left, together ? fit : GROUP_ROWS);
    if (!rows || !worker_compute(worker, first, together ? rows * tile.count : tile.count, together ? 1 : rows,
                                 collection->inner))
        return 0;
    if (together) worker->pitch = tile.columns;
    return rows;
}

size_t tiling_compute_flat(Worker *worker, const Tiling *tiling, size_t part, size_t first) {
    return tile_compute(worker, tiling, (Tile){.slabs = 1, .columns = 1, .count = 1}, part, first);
}

bool cpu_collect(Device *device, const Kernel *kernel, const Runner *runner, Status *status) {
    static bool (*const patterns[])(Sweep *, Status *) = {[PATTERN_AXIS] = sweep_reduce,
                                                          [PATTERN_SCAN] = sweep_scan,
                                                          [PATTERN_FILTER] = sweep_filter,
                                                          [PATTERN_SCATTER] = sweep_scatter};
    Sweep sweep;
    sweep_begin(&sweep, device, kernel, runner);
    return patterns[kernel->pattern](&sweep, status);
}
