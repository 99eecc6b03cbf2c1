#include "runtime/whole.h"

#include <limits.h>

#include "runtime/view.h"

typedef struct {
    Lender lender;
    Queue *queue;
    void *memory;
    size_t bytes;
} Scratch;

static void *borrow(Lender *lender, size_t bytes, Status *status) {
    Scratch *scratch = (Scratch *)lender;
    if (!budget_check(&scratch->queue->runtime->library.budget, bytes, status)) return NULL;
    scratch->bytes = bytes;
    return scratch->memory = queue_take(scratch->queue, bytes, status);
}

static Scratch scratch_for(const Array *array) {
    return (Scratch){.lender.borrow = borrow, .queue = array_queue(array)};
}

static void give_back(const Scratch *scratch) {
    if (scratch->memory) pool_give(&scratch->queue->pool, scratch->queue->device, scratch->memory, scratch->bytes);
}

static bool begin_reading(const Array *array, Status *status) {
    return array_check(array, status) && array_compute(array, status);
}

static bool begin_writing(const Array *array, Status *status) {
    if (!array_check_writable(array, status) || !array_claim(array, status)) return false;
    array_note_change(array);
    array_queue(array)->runtime->context.launches++;
    return true;
}

bool array_sort(const Array *results, const Array *values, bool is_descending, bool gives_positions, Status *status) {
    if (!begin_reading(values, status) || !values->axes.count || !begin_writing(results, status))
        return status_ok(status);
    Scratch scratch = scratch_for(values);
    size_t length = values->axes.at[values->axes.rank - 1];
    Sorting sorting = {.values = array_memory(values),
                       .component = values->type.component,
                       .rows = values->axes.count / length,
                       .length = length,
                       .is_descending = is_descending,
                       .position_size = gives_positions ? type_size(results->type) : 0,
                       .results = array_memory(results),
                       .lender = &scratch.lender};
    Device *device = scratch.queue->device;
    device->methods->sort(device, &sorting, status);
    give_back(&scratch);
    return status_ok(status);
}

static Field field_of(Type type) {
    return (type.structure == COMPLEX ? COMPLEX_F32 : REAL_F32) + (type.component == F64);
}

/* With the axis `inner` side by side, and `outer` leading. */
static bool find_leading(const Array *array, unsigned outer, unsigned inner, size_t *leading) {
    ptrdiff_t size = (ptrdiff_t)type_size(array->type), length = (ptrdiff_t)array->axes.at[inner];
    ptrdiff_t stride = array->axes.at[outer] == 1 ? length * size : array->strides.at[outer];
    *leading = (size_t)(stride / size);
    if (length > 1 && array->strides.at[inner] != size) return false;
    return stride % size == 0 && stride >= length * size && *leading <= INT_MAX;
}

static size_t length_from_end(const Array *array, unsigned before_end) {
    return before_end <= array->axes.rank ? array->axes.at[array->axes.rank - before_end] : 1;
}

static size_t count_of(const Array *array) { return length_from_end(array, 3); }
static size_t rows_of(const Array *array) { return length_from_end(array, 2); }
static size_t columns_of(const Array *array) { return length_from_end(array, 1); }

/* A GPU loads a complex number whole, so it must be aligned. */
static bool find_factor(const Array *array, Factor *factor) {
    ptrdiff_t size = (ptrdiff_t)type_size(array->type), step = count_of(array) == 1 ? 0 : array->strides.at[0];
    unsigned last = array->axes.rank - 1;
    *factor = (Factor){.at = array_memory(array), .step = (size_t)(step / size)};
    if (array_is_split(array) || step < 0 || step % size || (uintptr_t)factor->at % (size_t)size) return false;
    factor->is_transposed = !find_leading(array, last - 1, last, &factor->leading);
    return !factor->is_transposed || find_leading(array, last, last - 1, &factor->leading);
}

bool array_suits_blas(const Array *array) {
    Type type = array->type;
    if ((type.component != F32 && type.component != F64) || (type.structure != SCALAR && type.structure != COMPLEX))
        return false;
    if (array->axes.rank < 2 || array->axes.rank > 3 || !array->axes.count) return false;
    Factor factor;
    return size_max(count_of(array), size_max(rows_of(array), columns_of(array))) <= INT_MAX &&
           find_factor(array, &factor);
}

static bool are_alike(const Array *a, const Array *b) {
    return array_queue(a) == array_queue(b) && type_equal(a->type, b->type) && a->axes.rank == b->axes.rank;
}

bool array_measure_product(const Array *a, const Array *b, Axes *axes) {
    if (!are_alike(a, b) || !array_suits_blas(a) || !array_suits_blas(b) || columns_of(a) != rows_of(b)) return false;
    if (count_of(a) != count_of(b) && count_of(a) != 1 && count_of(b) != 1) return false;
    *axes = count_of(a) == 1 ? b->axes : a->axes;
    axes->at[axes->rank - 2] = rows_of(a);
    axes->at[axes->rank - 1] = columns_of(b);
    return !__builtin_mul_overflow(size_max(count_of(a), count_of(b)), rows_of(a) * columns_of(b), &axes->count);
}

bool array_takes_product(const Array *out, const Array *a, const Array *b, const Axes *axes) {
    if (!are_alike(out, a) || !axes_equal(&out->axes, axes) || !out->is_packed || !array_suits_blas(out)) return false;
    return !views_overlap(out, a) && !views_overlap(out, b);
}

bool array_multiply(const Array *out, const Array *a, const Array *b, Status *status) {
    if (!begin_reading(a, status) || !begin_reading(b, status) || !begin_writing(out, status)) return false;
    Multiplication multiplication = {.field = field_of(out->type),
                                     .count = count_of(out),
                                     .rows = rows_of(out),
                                     .inner = columns_of(a),
                                     .columns = columns_of(out),
                                     .out = array_memory(out)};
    find_factor(a, &multiplication.a);
    find_factor(b, &multiplication.b);
    Device *device = array_queue(out)->device;
    return device->methods->multiply(device, &multiplication, status);
}

bool array_solve(const Array *matrix, size_t equations, size_t unknowns, bool by_least_squares, Status *status) {
    if (size_max(matrix->axes.at[0], matrix->axes.at[1]) > INT_MAX)
        return status_fail(status, "the system is too large for LAPACK");
    if (!begin_writing(matrix, status)) return false;
    Scratch scratch = scratch_for(matrix);
    System system = {.field = field_of(matrix->type),
                     .equations = equations,
                     .unknowns = unknowns,
                     .sides = matrix->axes.at[0] - unknowns,
                     .leading = matrix->axes.at[1],
                     .matrix = array_memory(matrix),
                     .lender = &scratch.lender};
    bool is_solved = (by_least_squares ? cpu_fit : cpu_solve)(scratch.queue->device, &system, status);
    give_back(&scratch);
    return is_solved;
}
