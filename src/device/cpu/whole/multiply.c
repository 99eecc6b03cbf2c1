/* Matrix products by the system's BLAS. The results are cut into tiles for the workers, and a deep product into slices
 * of its inner axis, so that no call is long. BLAS reads a row-major matrix as its transpose, so it is given b before
 * a. */
#include "device/cpu/cpu.h"
#include "device/cpu/whole/blas.h"
#include "device/cpu/whole/pieces.h"

/* In multiplications: what is worth a thread, and what takes some tens of milliseconds. Each tile packs its factors
 * anew, so none is made smaller than it need be. */
#define LEAST_WORK 0x1p18
#define MOST_WORK 0x1p31
enum { GRAIN = 16, NARROWEST = 512, VECTOR_COST = 8 };

typedef struct {
    const Blas *blas;
    const Multiplication *all;
    size_t products, rows, columns, depth; /* of a piece */
    size_t down, across;                   /* tiles of one product */
    size_t done;                           /* of the inner axis */
} Multiplier;

typedef struct {
    const char *a, *b;
    char *out;
    int rows, depth, columns;
} Tile;

static const char *element_at(const Multiplication *all, Factor factor, size_t product, size_t row, size_t column) {
    size_t offset = factor.is_transposed ? column * factor.leading + row : row * factor.leading + column;
    return factor.at + (product * factor.step + offset) * field_size(all->field);
}

static void multiply_by_vector(const Multiplier *multiplier, Tile tile, const FieldValue *one, const FieldValue *kept) {
    const Multiplication *all = multiplier->all;
    bool of_a = all->columns == 1;
    Factor matrix = of_a ? all->a : all->b, vector = of_a ? all->b : all->a;
    bool is_along_depth = matrix.is_transposed != of_a;
    int length = of_a ? tile.rows : tile.columns, leading = (int)matrix.leading, unit = 1;
    int step = vector.is_transposed == of_a ? 1 : (int)vector.leading;
    multiplier->blas->gemv[all->field](is_along_depth ? "T" : "N", is_along_depth ? &tile.depth : &length,
                                       is_along_depth ? &length : &tile.depth, one, of_a ? tile.a : tile.b, &leading,
                                       of_a ? tile.b : tile.a, &step, kept, tile.out, &unit, 1);
}

static void multiply_tile(const Multiplier *multiplier, Tile tile) {
    const Multiplication *all = multiplier->all;
    FieldValue one = field_value(all->field, 1), kept = field_value(all->field, multiplier->done > 0);
    if (all->rows == 1 || all->columns == 1) {
        multiply_by_vector(multiplier, tile, &one, &kept);
        return;
    }
    int lda = (int)all->a.leading, ldb = (int)all->b.leading, ldc = (int)all->columns;
    multiplier->blas->gemm[all->field](all->b.is_transposed ? "T" : "N", all->a.is_transposed ? "T" : "N",
                                       &tile.columns, &tile.rows, &tile.depth, &one, tile.b, &ldb, tile.a, &lda, &kept,
                                       tile.out, &ldc, 1, 1);
}

static void multiply_piece(void *argument, unsigned worker, size_t piece) {
    const Multiplier *multiplier = argument;
    const Multiplication *all = multiplier->all;
    size_t column = piece % multiplier->across * multiplier->columns;
    size_t row = piece / multiplier->across % multiplier->down * multiplier->rows;
    size_t first = piece / multiplier->across / multiplier->down * multiplier->products;
    Tile tile = {.rows = (int)size_min(multiplier->rows, all->rows - row),
                 .depth = (int)size_min(multiplier->depth, all->inner - multiplier->done),
                 .columns = (int)size_min(multiplier->columns, all->columns - column)};
    for (size_t product = first; product < size_min(first + multiplier->products, all->count); product++) {
        tile.a = element_at(all, all->a, product, row, multiplier->done);
        tile.b = element_at(all, all->b, product, multiplier->done, column);
        tile.out = all->out + ((product * all->rows + row) * all->columns + column) * field_size(all->field);
        multiply_tile(multiplier, tile);
    }
    (void)worker;
}

static double tile_work(const Multiplier *multiplier) {
    double area = (double)multiplier->rows * (double)multiplier->columns;
    return (area + VECTOR_COST * (double)size_max(multiplier->rows, multiplier->columns)) * (double)multiplier->depth;
}

static size_t count_pieces(const Multiplier *multiplier) {
    return size_divide_up(multiplier->all->count, multiplier->products) * multiplier->down * multiplier->across;
}

static size_t longer_side(const Multiplier *multiplier) { return size_max(multiplier->rows, multiplier->columns); }

static void halve_tiles(Multiplier *multiplier) {
    size_t *side = multiplier->rows >= multiplier->columns ? &multiplier->rows : &multiplier->columns;
    *side = size_round_up(size_divide_up(*side, 2), GRAIN);
    multiplier->down = size_divide_up(multiplier->all->rows, multiplier->rows);
    multiplier->across = size_divide_up(multiplier->all->columns, multiplier->columns);
}

static void cut_tiles(Multiplier *multiplier, unsigned threads) {
    while (tile_work(multiplier) > MOST_WORK && longer_side(multiplier) > 2 * (size_t)NARROWEST)
        halve_tiles(multiplier);
    while (tile_work(multiplier) > MOST_WORK) multiplier->depth = size_divide_up(multiplier->depth, 2);
    while (count_pieces(multiplier) < threads && tile_work(multiplier) > 2 * LEAST_WORK &&
           longer_side(multiplier) >= 2 * (size_t)GRAIN)
        halve_tiles(multiplier);
    if (tile_work(multiplier) < LEAST_WORK) multiplier->products = (size_t)(2 * LEAST_WORK / tile_work(multiplier));
}

bool cpu_can_multiply(Device *device, Status *status) {
    (void)device;
    return blas_open(status) != NULL;
}

bool cpu_multiply(Device *device, const Multiplication *multiplication, Status *status) {
    Multiplier multiplier = {.blas = blas_open(status),
                             .all = multiplication,
                             .products = 1,
                             .rows = multiplication->rows,
                             .columns = multiplication->columns,
                             .depth = multiplication->inner,
                             .down = 1,
                             .across = 1};
    cut_tiles(&multiplier, device->context->threads);
    int threads = blas_enter(multiplier.blas);
    for (; multiplier.done < multiplication->inner && status_ok(status); multiplier.done += multiplier.depth)
        pieces_run(device, multiply_piece, &multiplier, count_pieces(&multiplier), status);
    blas_leave(multiplier.blas, threads);
    return status_ok(status);
}
