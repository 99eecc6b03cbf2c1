/* How a sweep's elements are cut into pieces. That follows from the shape, and not from the number of threads or from
 * what computes the values. Pieces are merged in order, so a result does not depend on those either. */
#ifndef DEW_DEVICE_CPU_COLLECT_TILING_H
#define DEW_DEVICE_CPU_COLLECT_TILING_H

#include "device/cpu/collect/outlet.h"

/* Pieces that must be merged afterwards are kept to a number that fills a large machine. */
enum { ENOUGH_PIECES = 128 };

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

Tiling tiling_cut(const Sweep *sweep);
Tile tile_at(const Sweep *sweep, const Tiling *tiling, size_t number);
/* Computes a part's next rows, and gives how many. After the last, or a stop, there are none. */
size_t tile_compute(Worker *worker, const Tiling *tiling, Tile tile, size_t part, size_t row);
/* The same for a pattern with one tile of one column. */
size_t tiling_compute_flat(Worker *worker, const Tiling *tiling, size_t part, size_t first);

/* Each pattern, in a file of its own but for the first two. */
bool sweep_reduce(Sweep *sweep, Status *status);
bool sweep_scan(Sweep *sweep, Status *status);
bool sweep_filter(Sweep *sweep, Status *status);
bool sweep_scatter(Sweep *sweep, Status *status);

#endif
