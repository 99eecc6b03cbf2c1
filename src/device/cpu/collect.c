/* Reductions along an axis, scans, filters and scatters on the CPU, each as a sweep or two. How the work is cut
 * never depends on the number of threads, and pieces are merged in order, so neither does a result. */
#include <string.h>

#include "device/cpu/sweep.h"

/* Pieces that must be merged afterwards are kept to a number that fills a large machine, and to so much memory. */
enum { ENOUGH_PIECES = 128, LEAST_PART_ROWS = 64, MOST_PART_BYTES = 4 << 20, MOST_COPY_BYTES = 256 << 20 };

/* Elements that are folded where they lie need no buffer, and are taken so many between polls. */
enum { LONGEST_READ = 1 << 16 };

/* One sink, as a worker sees it. */
typedef struct {
    Sink sink;
    const BankRoutines *routines;
    size_t width, fields_before;
    char *memory;
} Lane;

static size_t lane_count(const Sweep *sweep) { return sweep->kernel->sinks.count; }

static Lane lane_at(const Sweep *sweep, size_t i) {
    Sink sink = sweep->kernel->sinks.items[i];
    return (Lane){sink, sweep->runner.routines->bank(sink.fold), shape_count(sink.type.shape), sweep->fields[i],
                  sweep->collection->sinks[i]};
}

static Bank bank_of(Lane lane, Banks banks, size_t first) {
    return (Bank){banks.at + lane.fields_before * banks.capacity + first * lane.width, banks.capacity * lane.width};
}

/* Of several that lie end to end. */
static Banks nth(const Sweep *sweep, Banks first, size_t n) {
    return (Banks){first.at + n * sweep_bank_bytes(sweep, first.capacity) / sizeof(Scalar), first.capacity};
}

static void clear(const Sweep *sweep, Banks banks, size_t first, size_t count) {
    for (size_t i = 0; i < lane_count(sweep); i++) {
        Lane lane = lane_at(sweep, i);
        lane.routines->clear(bank_of(lane, banks, first), count * lane.width);
    }
}

static void merge(const Sweep *sweep, Banks into, Banks next, size_t first_of_next, size_t count) {
    for (size_t i = 0; i < lane_count(sweep); i++) {
        Lane lane = lane_at(sweep, i);
        lane.routines->merge(bank_of(lane, into, 0), bank_of(lane, next, first_of_next), count * lane.width);
    }
}

/* Writes the worker's own banks to the sinks, from element `first`. */
static void store(const Worker *worker, size_t first, size_t count) {
    for (size_t i = 0; i < lane_count(worker->sweep); i++) {
        Lane lane = lane_at(worker->sweep, i);
        lane.routines->store(bank_of(lane, worker->own, 0), count * lane.width, lane.sink.op,
                             worker->sweep->collection->length, lane.sink.type.component,
                             lane.memory + first * type_size(lane.sink.type));
    }
}

/* The elements are an array of {outer, length, inner}. A tile is the results of some whole slabs of that, or of a strip
 * of one slab's columns, such that they fit a chunk. Where tiles are few, their rows are cut into parts. */
typedef struct {
    size_t slabs, columns; /* of a full tile */
    size_t strips, tiles, parts, part_rows;
    Banks partials; /* of each part of each tile */
} Tiling;

typedef struct {
    size_t slab, column, slabs, columns;
    size_t first, count; /* of its results */
} Tile;

static Tiling cut_tiles(const Sweep *sweep) {
    const Collection *shape = sweep->collection;
    /* With few rows, the next strip reads on where this one stops, and a narrow one's bank stays in the first cache. */
    bool shallow = shape->inner > sweep->chunk && shape->length <= 2 * (size_t)CHUNKS_AT_ONCE;
    Tiling tiling = {.strips = size_divide_up(shape->inner, shallow ? size_min(sweep->chunk, TILE) : sweep->chunk)};
    tiling.columns = size_min(shape->inner, size_round_up(size_divide_up(shape->inner, tiling.strips), BLOCK));
    tiling.slabs = size_max(1, size_min(shape->outer, sweep->chunk / (size_max(1, shape->length) * shape->inner)));
    tiling.tiles = size_divide_up(shape->outer, tiling.slabs) * tiling.strips;
    tiling.partials.capacity = tiling.slabs * tiling.columns;
    size_t part_bytes = size_min(MOST_PART_BYTES, shape->allowance);
    size_t affordable = part_bytes / size_max(1, sweep_bank_bytes(sweep, tiling.partials.capacity));
    size_t pieces = size_min(size_min(ENOUGH_PIECES, affordable), sweep->worth);
    size_t parts = size_max(1, pieces / size_max(1, tiling.tiles));
    /* A part is whole chunks, so that a scan never computes a neighbour's elements, which may be being written. */
    size_t grain = size_max(sweep->chunk / shape->inner, sweep->chunk == MOST_CHUNK ? LEAST_PART_ROWS : 1);
    tiling.part_rows = size_round_up(size_max(1, size_divide_up(shape->length, parts)), grain);
    tiling.parts = size_max(1, size_divide_up(shape->length, tiling.part_rows));
    return tiling;
}

static Tile tile_at(const Sweep *sweep, const Tiling *tiling, size_t number) {
    const Collection *shape = sweep->collection;
    Tile tile = {number / tiling->strips * tiling->slabs, .column = number % tiling->strips * tiling->columns};
    tile.slabs = size_min(tiling->slabs, shape->outer - tile.slab);
    tile.columns = size_min(tiling->columns, shape->inner - tile.column);
    tile.first = tile.slab * shape->inner + tile.column;
    tile.count = tile.slabs * tile.columns;
    return tile;
}

/* Computes the part's next rows, and gives how many. After the last, or a stop, there are none. */
static size_t compute_rows(Worker *worker, const Tiling *tiling, Tile tile, size_t part, size_t row, size_t most) {
    const Collection *shape = worker->sweep->collection;
    size_t left = size_min((part + 1) * tiling->part_rows, shape->length) - row, fit = most / tile.count;
    size_t first = (tile.slab * shape->length + row) * shape->inner + tile.column;
    bool together = tiling->strips == 1 && fit >= size_min(left, CHUNKS_AT_ONCE);
    size_t rows = size_min(left, together ? fit : CHUNKS_AT_ONCE);
    if (!rows ||
        !worker_compute(worker, first, together ? rows * tile.count : tile.count, together ? 1 : rows, shape->inner))
        return 0;
    if (together) worker->pitch = tile.columns;
    return rows;
}

static void take_part(Worker *worker, const Tiling *tiling, Tile tile, size_t part, Banks banks, bool singly) {
    const Sweep *sweep = worker->sweep;
    clear(sweep, banks, 0, tile.count);
    size_t most = sweep->computes ? sweep->chunk : LONGEST_READ, rows;
    for (size_t row = part * tiling->part_rows; (rows = compute_rows(worker, tiling, tile, part, row, most));
         row += rows)
        for (size_t i = 0; i < lane_count(sweep); i++) {
            Lane lane = lane_at(sweep, i);
            Grid grid = {worker->values[i], tile.slabs, rows, tile.columns * lane.width, worker->pitch * lane.width};
            (singly ? lane.routines->take_singly : lane.routines->take)(bank_of(lane, banks, 0), grid, row + 1);
        }
}

static bool is_in_doubt(const Sweep *sweep, Banks banks, size_t count) {
    for (size_t i = 0; i < lane_count(sweep); i++) {
        Lane lane = lane_at(sweep, i);
        if (lane.routines->is_in_doubt(bank_of(lane, banks, 0), count * lane.width)) return true;
    }
    return false;
}

static void fold_part(Worker *worker, const void *plan, size_t piece) {
    const Sweep *sweep = worker->sweep;
    const Tiling *tiling = plan;
    Tile tile = tile_at(sweep, tiling, piece / tiling->parts);
    Banks banks = tiling->parts > 1 ? nth(sweep, tiling->partials, piece) : worker->own;
    take_part(worker, tiling, tile, piece % tiling->parts, banks, false);
    if (is_in_doubt(sweep, banks, tile.count)) take_part(worker, tiling, tile, piece % tiling->parts, banks, true);
    if (tiling->parts == 1 && !sweep->stopped) store(worker, tile.first, tile.count);
}

static void join_parts(Worker *worker, const void *plan, size_t number) {
    const Sweep *sweep = worker->sweep;
    const Tiling *tiling = plan;
    Tile tile = tile_at(sweep, tiling, number);
    clear(sweep, worker->own, 0, tile.count);
    for (size_t part = 0; part < tiling->parts; part++)
        merge(sweep, worker->own, nth(sweep, tiling->partials, number * tiling->parts + part), 0, tile.count);
    store(worker, tile.first, tile.count);
}

static bool reduce(Sweep *sweep, Status *status) {
    Tiling tiling = cut_tiles(sweep);
    size_t pieces = tiling.tiles * tiling.parts, kept = tiling.parts > 1 ? pieces : 0;
    tiling.partials.at = sweep_borrow(sweep, kept * sweep_bank_bytes(sweep, tiling.partials.capacity), status);
    return tiling.partials.at && sweep_run(sweep, fold_part, &tiling, pieces, status) &&
           (!kept || sweep_run(sweep, join_parts, &tiling, tiling.tiles, status));
}

/* The other patterns are flat: they have one tile of one column. */
static size_t compute_flat(Worker *worker, const Tiling *tiling, size_t part, size_t first) {
    return compute_rows(worker, tiling, (Tile){.slabs = 1, .columns = 1, .count = 1}, part, first,
                        worker->sweep->chunk);
}

static void scan_part(Worker *worker, const void *plan, size_t part) {
    const Sweep *sweep = worker->sweep;
    const Tiling *tiling = plan;
    Banks carry = nth(sweep, tiling->partials, part);
    for (size_t first = part * tiling->part_rows, count; (count = compute_flat(worker, tiling, part, first));
         first += count) {
        for (size_t i = 0; i < lane_count(sweep); i++) {
            Lane lane = lane_at(sweep, i);
            lane.routines->scan(bank_of(lane, carry, 0), (Grid){worker->values[i], 1, count, lane.width, lane.width},
                                bank_of(lane, worker->own, 0));
        }
        store(worker, first, count);
    }
}

/* Each part's total is put in the next one's place. Summed up, they are then what each starts from. */
static bool scan(Sweep *sweep, Status *status) {
    Tiling tiling = cut_tiles(sweep), totals = tiling;
    if (!(tiling.partials.at = sweep_borrow(sweep, tiling.parts * sweep_bank_bytes(sweep, 1), status))) return false;
    totals.partials = nth(sweep, tiling.partials, 1);
    if (!sweep_run(sweep, fold_part, &totals, tiling.parts - 1, status)) return false;
    clear(sweep, tiling.partials, 0, 1);
    for (size_t part = 1; part < tiling.parts; part++)
        merge(sweep, nth(sweep, tiling.partials, part), nth(sweep, tiling.partials, part - 1), 0, 1);
    return sweep_run(sweep, scan_part, &tiling, tiling.parts, status);
}

/* A filter's partials are how many elements each part keeps, and then how many are kept before it. */
static void count_part(Worker *worker, const void *plan, size_t part) {
    const Tiling *tiling = plan;
    int64_t total = 0;
    for (size_t first = part * tiling->part_rows, count; (count = compute_flat(worker, tiling, part, first));
         first += count) {
        const uint8_t *kept = worker->values[lane_count(worker->sweep)];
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
    for (size_t first = part * tiling->part_rows, count; (count = compute_flat(worker, tiling, part, first));
         first += count) {
        const uint8_t *kept = worker->values[lane_count(sweep)];
        size_t picked = 0;
        for (size_t i = 0; i < count; picked += kept[i++]) picks[picked] = (uint16_t)i;
        for (size_t i = 0; i < lane_count(sweep); i++) {
            size_t size = type_size(sweep->kernel->sinks.items[i].type);
            pick((char *)sweep->collection->sinks[i] + next * size, worker->values[i], picks, picked, size);
        }
        next += picked;
    }
}

static bool filter(Sweep *sweep, Status *status) {
    Tiling tiling = cut_tiles(sweep);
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

/* Each part of a scatter has its own copy of the bins. */
static void scatter_part(Worker *worker, const void *plan, size_t part) {
    const Sweep *sweep = worker->sweep;
    const Tiling *tiling = plan;
    Banks copy = nth(sweep, tiling->partials, part);
    clear(sweep, copy, 0, sweep->collection->bins);
    for (size_t first = part * tiling->part_rows, count; (count = compute_flat(worker, tiling, part, first));
         first += count)
        for (size_t i = 0; i < lane_count(sweep); i++) {
            Lane lane = lane_at(sweep, i);
            lane.routines->scatter(bank_of(lane, copy, 0), (Grid){worker->values[i], 1, count, lane.width, lane.width},
                                   worker->values[lane_count(sweep)], sweep->collection->bins);
        }
}

static void join_copies(Worker *worker, const void *plan, size_t piece) {
    const Sweep *sweep = worker->sweep;
    const Tiling *tiling = plan;
    size_t first = piece * sweep->chunk, count = size_min(sweep->chunk, sweep->collection->bins - first);
    for (size_t i = 0; i < lane_count(sweep); i++) {
        Lane lane = lane_at(sweep, i);
        lane.routines->load(bank_of(lane, worker->own, 0), count * lane.width, lane.sink.type.component,
                            lane.memory + first * type_size(lane.sink.type));
    }
    for (size_t part = 0; part < tiling->parts; part++)
        merge(sweep, worker->own, nth(sweep, tiling->partials, part), first, count);
    for (size_t i = 0; i < lane_count(sweep); i++) {
        Lane lane = lane_at(sweep, i);
        lane.routines->update(bank_of(lane, worker->own, 0), count * lane.width, lane.sink.op, lane.sink.type.component,
                              lane.memory + first * type_size(lane.sink.type));
    }
}

/* A copy must be cleared and merged, so it is only worth having for several elements to each bin. */
static bool scatter(Sweep *sweep, Status *status) {
    size_t count = sweep->launch->count, bins = sweep->collection->bins, capacity = size_round_up(bins, 8);
    size_t bytes = sweep_bank_bytes(sweep, capacity),
           worthwhile = size_max(count, sweep->worth * MOST_CHUNK) / (4 * bins);
    size_t affordable = size_min(MOST_COPY_BYTES, sweep->collection->allowance) / bytes;
    size_t copies = size_min(size_min(ENOUGH_PIECES, sweep->worth), size_min(worthwhile, affordable));
    Tiling tiling = {.strips = 1, .part_rows = size_round_up(size_divide_up(count, size_max(1, copies)), BLOCK)};
    tiling.parts = size_divide_up(count, tiling.part_rows);
    tiling.partials = (Banks){sweep_borrow(sweep, tiling.parts * bytes, status), capacity};
    return tiling.partials.at && sweep_run(sweep, scatter_part, &tiling, tiling.parts, status) &&
           sweep_run(sweep, join_copies, &tiling, size_divide_up(bins, sweep->chunk), status);
}

bool cpu_collect(Device *device, const Kernel *kernel, void *compiled, const Launch *launch, Status *status) {
    static bool (*const patterns[])(Sweep *, Status *) = {
        [PATTERN_AXIS] = reduce, [PATTERN_SCAN] = scan, [PATTERN_FILTER] = filter, [PATTERN_SCATTER] = scatter};
    Sweep sweep;
    sweep_begin(&sweep, device, kernel, compiled, launch);
    return patterns[kernel->pattern](&sweep, status);
}
