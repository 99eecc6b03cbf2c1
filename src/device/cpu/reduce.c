/* A sum or an extreme is folded in three steps: each tile to one block of lanes, in the values' own type; a group of
 * those blocks to one number; and that into the total. Native code does the first step itself where it can. Any other
 * fold takes a tile's values whole. A worker's room has the address of each fold's lanes and values, and then those. */
#include "device/cpu/reduce.h"

enum { GROUP_TILES = 16, GROUP = GROUP_TILES * TILE, MOST_SEGMENTS = 1024, WIDEST_LANE = 8 };
/* The values of so many tiles are computed at a time, shared among the folds. */
enum { TILES_OF_VALUES = 4 };

/* An element with a loop may be so costly that a few are worth a thread. */
size_t reduce_segment_length(const Runner *runner) {
    return size_round_up(size_divide_up(runner->launch->count, MOST_SEGMENTS),
                         runner->has_loops ? MOST_TOGETHER : GROUP);
}

static size_t values_at_once(size_t folds) { return TILE * size_max(1, TILES_OF_VALUES / size_max(folds, 1)); }
static size_t table_bytes(size_t folds) { return size_round_up(2 * folds * sizeof(char *), 64); }
static size_t lanes_bytes(void) { return (size_t)GROUP_TILES * BLOCK * WIDEST_LANE; }
static size_t fold_bytes(size_t folds) { return lanes_bytes() + values_at_once(folds) * WIDEST_LANE + 64; }

size_t reduce_room_size(const Runner *runner) {
    size_t folds = runner->version->kernel.folds.count;
    return folds ? table_bytes(folds) + folds * fold_bytes(folds) : 0;
}

typedef struct {
    const Runner *runner;
    void *room;
    const Poll *poll;
    const Fold *folds;
    size_t count;
    char **lanes, **values;
    Accumulator *totals;
    bool is_careful; /* it sums each tile so that nothing overflows on the way */
} Folder;

static bool goes_by_lanes(const Folder *folder, Fold fold) {
    return fold_is_by_lanes(fold) && !(folder->is_careful && fold_sums_floats(fold));
}

static char *lanes_of(const Folder *folder, size_t fold, size_t tile) {
    return folder->lanes[fold] + tile * BLOCK * lane_size(folder->folds[fold].component);
}

static bool compute_values(const Folder *folder, size_t first, size_t end) {
    bool computes = false;
    for (size_t i = 0; i < folder->count; i++) computes |= !runner_find_input(folder->runner, i, first);
    Range range = {.first = first, .end = end, .buffers = folder->values, .needs_values = true};
    return !computes || runner_run(folder->runner, folder->room, &range, folder->poll);
}

static void take_values(const Folder *folder, size_t fold, size_t first, size_t end, size_t tile) {
    const Routines *routines = folder->runner->routines;
    Fold own = folder->folds[fold];
    const char *input = runner_find_input(folder->runner, fold, first), *values = input ? input : folder->values[fold];
    if (fold_finds_position(own)) {
        routines->take(own)((Bank){folder->totals[fold].field, 1}, (Grid){values, 1, end - first, 1, 1}, first + 1);
        return;
    }
    for (; first < end; first += TILE, values += TILE * lane_size(own.component), tile++) {
        size_t blocks = size_min(end - first, TILE) / BLOCK;
        if (goes_by_lanes(folder, own))
            routines->fold_tile(own)(values, blocks, lanes_of(folder, fold, tile));
        else
            routines->fold(own)(values, blocks, (int64_t)first + 1, &folder->totals[fold]);
    }
}

static bool folds_natively(const Folder *folder) { return runner_folds(folder->runner) && !folder->is_careful; }

static bool fold_tiles(const Folder *folder, size_t first, size_t end) {
    if (folds_natively(folder))
        return runner_run(folder->runner, folder->room, &(Range){first, end, .buffers = folder->lanes}, folder->poll);
    for (size_t from = first, to; from < end; from = to) {
        to = size_min(from + values_at_once(folder->count), end);
        if (!compute_values(folder, from, to)) return false;
        for (size_t i = 0; i < folder->count; i++) take_values(folder, i, from, to, (from - first) / TILE);
    }
    return true;
}

/* Of whole blocks. */
static bool fold_group(const Folder *folder, size_t first, size_t end) {
    if (!fold_tiles(folder, first, end)) return false;
    for (size_t i = 0; i < folder->count; i++) {
        Fold fold = folder->folds[i];
        if (!goes_by_lanes(folder, fold)) continue;
        folder->runner->routines->fold_lanes(fold)(folder->lanes[i], size_divide_up(end - first, TILE), 0,
                                                   &folder->totals[i]);
    }
    return true;
}

/* Of less than a block, whose lanes are therefore its values. */
static bool fold_singly(const Folder *folder, size_t first, size_t end) {
    Range range = {.first = first, .end = end, .buffers = folder->values, .needs_values = !folds_natively(folder)};
    if (!runner_run(folder->runner, folder->room, &range, folder->poll)) return false;
    for (size_t i = 0; i < folder->count; i++) {
        Fold fold = folder->folds[i];
        for (size_t j = 0; j < end - first; j++) {
            Scalar value = scalar_unpack(fold.component, folder->values[i] + j * lane_size(fold.component));
            Accumulator one = fold_single(fold, value, first + j + 1);
            fold_merge(fold, &folder->totals[i], &one);
        }
    }
    return true;
}

static bool fold_all(const Folder *folder, size_t first, size_t end) {
    for (size_t i = 0; i < folder->count; i++) folder->totals[i] = fold_identity(folder->folds[i]);
    size_t whole = end - (end - first) % BLOCK;
    for (; first < whole; first += GROUP)
        if (!fold_group(folder, first, size_min(first + GROUP, whole))) return false;
    return whole == end || fold_singly(folder, whole, end);
}

static bool sums_are_finite(const Folder *folder) {
    for (size_t i = 0; i < folder->count; i++)
        if (fold_sums_floats(folder->folds[i]) && !is_finite(folder->totals[i].field[0].real)) return false;
    return true;
}

bool reduce_segment(const Runner *runner, void *room, size_t first, size_t end, Accumulator *totals, const Poll *poll) {
    const Kernel *kernel = &runner->version->kernel;
    size_t count = kernel->folds.count;
    Folder folder = {.runner = runner, .room = room, .poll = poll, .folds = kernel->folds.items, .count = count};
    folder.totals = totals;
    folder.lanes = (char **)((char *)room + runner->room_size);
    folder.values = folder.lanes + count;
    for (size_t i = 0; i < count; i++) {
        folder.lanes[i] = (char *)folder.lanes + table_bytes(count) + i * fold_bytes(count);
        folder.values[i] = folder.lanes[i] + lanes_bytes();
    }
    if (!fold_all(&folder, first, end)) return false;
    folder.is_careful = true;
    return sums_are_finite(&folder) || fold_all(&folder, first, end);
}
