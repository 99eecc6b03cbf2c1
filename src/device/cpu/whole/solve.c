/* Square systems, by LU with partial pivoting. LAPACK factors a panel of columns at a time, and the workers then bring
 * the columns after it up to date, b's among them. That leaves only a triangle to solve. */
#include <float.h>
#include <math.h>

#include "device/cpu/whole/blas.h"
#include "device/cpu/whole/pieces.h"

/* A system of up to the first is one panel, and takes a millisecond or so. */
enum { LARGEST_WHOLE = 256, PANEL = 96, NARROWEST = 32, WIDEST = 1024 };

typedef struct {
    const Device *device;
    const Lapack *lapack;
    const System *system;
    int size, *pivots;
    int first, width; /* of the panel */
    int start, share; /* the first column that the workers share out, and how many each takes */
} Solver;

static char *element_at(const Solver *solver, size_t row, size_t column) {
    return solver->system->matrix + (column * (size_t)solver->size + row) * field_size(solver->system->field);
}

static int count_columns(const Solver *solver) { return solver->size + (int)solver->system->sides; }

static void exchange_rows(const Solver *solver, int column, int count) {
    int first = 1, step = 1;
    solver->lapack->laswp[solver->system->field](&count, element_at(solver, solver->first, column), &solver->size,
                                                 &first, &solver->width, solver->pivots + solver->first, &step);
}

static int own_columns(const Solver *solver, size_t piece, int *count) {
    int column = solver->start + (int)piece * solver->share;
    *count = (int)size_min((size_t)solver->share, (size_t)(count_columns(solver) - column));
    return column;
}

static void update_columns(void *argument, unsigned worker, size_t piece) {
    const Solver *solver = argument;
    const Blas *blas = solver->lapack->blas;
    Field field = solver->system->field;
    FieldValue one = field_value(field, 1), minus_one = field_value(field, -1);
    int count, column = own_columns(solver, piece, &count);
    int end = solver->first + solver->width, below = solver->size - end;
    const int *leading = &solver->size;
    char *top = element_at(solver, solver->first, column);
    exchange_rows(solver, column, count);
    blas->trsm[field]("L", "L", "N", "U", &solver->width, &count, &one,
                      element_at(solver, solver->first, solver->first), leading, top, leading, 1, 1, 1, 1);
    if (below)
        blas->gemm[field]("N", "N", &below, &count, &solver->width, &minus_one, element_at(solver, end, solver->first),
                          leading, top, leading, &one, element_at(solver, end, column), leading, 1, 1);
    (void)worker;
}

static void substitute_back(void *argument, unsigned worker, size_t piece) {
    const Solver *solver = argument;
    Field field = solver->system->field;
    FieldValue one = field_value(field, 1);
    int count, column = own_columns(solver, piece, &count);
    solver->lapack->blas->trsm[field]("L", "U", "N", "N", &solver->size, &count, &one, element_at(solver, 0, 0),
                                      &solver->size, element_at(solver, 0, column), &solver->size, 1, 1, 1, 1);
    (void)worker;
}

static bool share_columns(Solver *solver, Work *work, int start, Status *status) {
    size_t count = (size_t)(count_columns(solver) - start),
           even = size_divide_up(count, solver->device->context->threads);
    solver->start = start;
    solver->share = (int)size_min(size_round_up(even, NARROWEST), WIDEST);
    return pieces_run(solver->device, work, solver, size_divide_up(count, (size_t)solver->share), status);
}

/* Gives the next panel, if there is one. */
static bool next_panel(Solver *solver) {
    solver->first += solver->width;
    int left = solver->size - solver->first;
    solver->width = solver->size <= LARGEST_WHOLE || left < PANEL ? left : PANEL;
    return left > 0;
}

/* False with no failure at a pivot of zero. */
static bool factor(Solver *solver, Status *status) {
    while (next_panel(solver)) {
        int height = solver->size - solver->first, info = 0;
        solver->lapack->getrf[solver->system->field](&height, &solver->width,
                                                     element_at(solver, solver->first, solver->first), &solver->size,
                                                     solver->pivots + solver->first, &info);
        if (info || !share_columns(solver, update_columns, solver->first + solver->width, status)) return false;
    }
    return true;
}

static double magnitude_at(const Solver *solver, size_t row, size_t column) {
    const double *parts = (const double *)element_at(solver, row, column);
    return fabs(parts[0]) + (solver->system->field == COMPLEX_F64 ? fabs(parts[1]) : 0);
}

static bool has_small_pivot(const Solver *solver) {
    double least = INFINITY, most = 0;
    for (size_t i = 0; i < (size_t)solver->size; i++) {
        double pivot = magnitude_at(solver, i, i);
        least = pivot < least ? pivot : least;
        most = pivot > most ? pivot : most;
    }
    return least < most * 0x1p-20;
}

/* A singular matrix seldom leaves a pivot of exactly zero, but one no larger than the roundings of the terms that were
 * taken from it. Unlike a condition number, that test does not mind rows or columns of very different sizes. */
static bool has_lost_pivot(Solver *solver) {
    if (!has_small_pivot(solver)) return false;
    solver->first = solver->width = 0;
    while (next_panel(solver))
        if (solver->first) exchange_rows(solver, 0, solver->first);
    for (size_t i = 1; i < (size_t)solver->size; i++) {
        double terms = 0;
        for (size_t j = 0; j < i; j++) terms += magnitude_at(solver, i, j) * magnitude_at(solver, j, i);
        if (magnitude_at(solver, i, i) < terms * 4 * solver->size * DBL_EPSILON) return true;
    }
    return false;
}

bool cpu_solve(Device *device, const System *system, Status *status) {
    Solver solver = {.device = device, .lapack = lapack_open(status), .system = system, .size = (int)system->unknowns};
    if (!solver.lapack) return false;
    solver.pivots = system->lender->borrow(system->lender, system->unknowns * sizeof(int), status);
    if (!solver.pivots) return false;
    int threads = blas_enter(solver.lapack->blas);
    bool is_solved = factor(&solver, status) && !has_lost_pivot(&solver) &&
                     share_columns(&solver, substitute_back, solver.size, status);
    blas_leave(solver.lapack->blas, threads);
    return is_solved;
}
