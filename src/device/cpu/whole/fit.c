/* Least squares, by LAPACK's singular values. A tall system is first made short: the workers replace each block of its
 * rows by the triangle of that block's QR, which has the same solution, until one block is left. */
#include <float.h>
#include <limits.h>
#include <string.h>

#include "device/cpu/whole/blas.h"
#include "device/cpu/whole/pieces.h"

enum { BLOCK_BYTES = 256 << 10, LEAST_SHRINKING = 8, QR_WORK_PER_COLUMN = 64 };

typedef struct {
    const Lapack *lapack;
    const System *system;
    size_t size, columns; /* of an element; and a's and b's together */
    size_t rows, blocks;  /* that are left */
    size_t height;        /* of a block; the last has the rest too */
    char *work;
    int work_size, real_work_size, integer_work_size;
} Fitter;

static char *element_at(const Fitter *fitter, size_t row, size_t column) {
    return fitter->system->matrix + (column * fitter->system->leading + row) * fitter->size;
}

static size_t block_work_bytes(const Fitter *fitter) {
    return (1 + QR_WORK_PER_COLUMN) * fitter->columns * fitter->size;
}

static void factor_block(void *argument, unsigned worker, size_t block) {
    const Fitter *fitter = argument;
    size_t first = block * fitter->height;
    int rows = (int)(block + 1 == fitter->blocks ? fitter->rows - first : fitter->height);
    int columns = (int)fitter->columns, leading = (int)fitter->system->leading;
    int work_size = QR_WORK_PER_COLUMN * columns, info;
    char *reflectors = fitter->work + worker * block_work_bytes(fitter);
    fitter->lapack->geqrf[fitter->system->field](&rows, &columns, element_at(fitter, first, 0), &leading, reflectors,
                                                 reflectors + fitter->columns * fitter->size, &work_size, &info);
}

static void stack_triangles(Fitter *fitter) {
    for (size_t column = 0; column < fitter->columns; column++)
        for (size_t block = 0; block < fitter->blocks; block++) {
            char *to = element_at(fitter, block * fitter->columns, column);
            size_t kept = (column + 1) * fitter->size;
            memmove(to, element_at(fitter, block * fitter->height, column), kept);
            memset(to + kept, 0, fitter->columns * fitter->size - kept);
        }
    fitter->rows = fitter->blocks * fitter->columns;
}

static bool shorten(Fitter *fitter, const Device *device, Status *status) {
    while (fitter->rows >= 2 * fitter->height) {
        fitter->blocks = fitter->rows / fitter->height;
        if (!pieces_run(device, factor_block, fitter, fitter->blocks, status)) return false;
        stack_triangles(fitter);
    }
    return true;
}

typedef struct {
    void *work;
    int size; /* or -1, to be told the three sizes in the first of each */
    double *singular, *reals;
    int *integers;
} Workspace;

static int call_gelsd(const Fitter *fitter, size_t rows, Workspace space) {
    const System *system = fitter->system;
    int m = (int)rows, n = (int)system->unknowns, sides = (int)system->sides, leading = (int)system->leading, rank,
        info;
    double cutoff = DBL_EPSILON * (double)system->leading;
    char *a = system->matrix, *b = element_at(fitter, 0, system->unknowns);
    if (system->field == REAL_F64)
        fitter->lapack->dgelsd(&m, &n, &sides, a, &leading, b, &leading, space.singular, &cutoff, &rank, space.work,
                               &space.size, space.integers, &info);
    else
        fitter->lapack->zgelsd(&m, &n, &sides, a, &leading, b, &leading, space.singular, &cutoff, &rank, space.work,
                               &space.size, space.reals, space.integers, &info);
    return info;
}

static bool measure_work(Fitter *fitter, Status *status) {
    size_t rows = fitter->rows;
    while (rows >= 2 * fitter->height) rows = rows / fitter->height * fitter->columns;
    double work[2] = {0}, singular = 0, reals = 0;
    call_gelsd(fitter, rows, (Workspace){work, -1, &singular, &reals, &fitter->integer_work_size});
    if (work[0] < 1 || work[0] > INT_MAX || reals < 0 || reals > INT_MAX)
        return status_fail(status, "the system is too large for LAPACK");
    fitter->work_size = (int)work[0];
    fitter->real_work_size = (int)reals;
    return true;
}

static size_t last_work_bytes(const Fitter *fitter) {
    size_t reals = fitter->system->unknowns + (size_t)fitter->real_work_size;
    return (size_t)fitter->work_size * fitter->size + reals * sizeof(double) +
           (size_t)fitter->integer_work_size * sizeof(int);
}

static bool finish(const Fitter *fitter, Status *status) {
    Workspace space = {.work = fitter->work, .size = fitter->work_size};
    space.singular = (double *)(fitter->work + (size_t)fitter->work_size * fitter->size);
    space.reals = space.singular + fitter->system->unknowns;
    space.integers = (int *)(space.reals + fitter->real_work_size);
    return !call_gelsd(fitter, fitter->rows, space) || status_fail(status, "the singular values did not converge");
}

bool cpu_fit(Device *device, const System *system, Status *status) {
    Fitter fitter = {.lapack = lapack_open(status), .system = system, .size = field_size(system->field)};
    fitter.columns = system->unknowns + system->sides;
    fitter.rows = system->equations;
    fitter.height = size_max(BLOCK_BYTES / (fitter.columns * fitter.size), LEAST_SHRINKING * fitter.columns);
    if (!fitter.lapack || !measure_work(&fitter, status)) return false;
    size_t blocks_bytes = pieces_threads(device, fitter.rows / fitter.height) * block_work_bytes(&fitter);
    fitter.work = system->lender->borrow(system->lender, size_max(blocks_bytes, last_work_bytes(&fitter)), status);
    if (!fitter.work) return false;
    int threads = blas_enter(fitter.lapack->blas);
    bool is_done = shorten(&fitter, device, status) && finish(&fitter, status);
    blas_leave(fitter.lapack->blas, threads);
    return is_done;
}
