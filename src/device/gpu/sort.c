/* Launches the steps of kernels/sort.hpp. Its text depends only on the sizes of the values and of the positions. */
#include "device/gpu/gpu.h"
#include "device/gpu/kernels/sort_layout.h"

enum { LONGEST_RANKED = 256, TILES_PER_SPAN = 8, MOST_SPANS = 4096, DIGIT_BITS = 8 };
_Static_assert(1 << DIGIT_BITS == SORT_DIGITS, "a digit is a byte");

/* As SortArrays. */
typedef struct {
    const void *values, *positions;
    void *moved_values, *moved_positions, *counts;
} Arrays;

typedef struct {
    Gpu *gpu;
    const Sorting *sorting;
    void *function;
    SortLayout layout;
    Status *status;
} Sorter;

static void *load_kernel(Gpu *gpu, const Sorting *sorting, Status *status) {
    bool has_long_values = component_size(sorting->component) == 8, has_long_positions = sorting->position_size == 8;
    GpuCode *code = &gpu->sorts[2 * has_long_values + has_long_positions];
    if (code->module) return code->function;
    Unit unit = unit_new(target_find(gpu->device.backend, status), "", status);
    if (status_ok(status)) text_write_sort(&unit, has_long_values, has_long_positions);
    buffer_put(&unit.helpers, buffer_text(&unit.code));
    if (status_ok(status)) gpu_load(gpu, buffer_text(&unit.helpers), SOURCE_KERNEL, TEXT_ENTRY, code, status);
    unit_free(&unit);
    if (!status_ok(status)) gpu_unload(gpu, code);
    return code->function;
}

static SortLayout lay_out(const Sorting *sorting) {
    Component component = sorting->component;
    SortLayout layout = {.rows = sorting->rows, .length = sorting->length};
    if (is_float(component)) layout.infinity = component == F32 ? 0x7f800000 : 0x7ff0000000000000;
    if (component == I32 || component == I64) layout.flip = 1ULL << (8 * component_size(component) - 1);
    if (sorting->is_descending) layout.flip = ~layout.flip;
    size_t least_span = (size_t)TILES_PER_SPAN * SORT_TILE;
    layout.span = size_round_up(size_max(size_divide_up(sorting->length, MOST_SPANS), least_span), SORT_TILE);
    layout.spans = size_divide_up(sorting->length, layout.span);
    return layout;
}

static bool run_step(Sorter *sorter, SortStep step, size_t blocks, Arrays arrays) {
    Gpu *gpu = sorter->gpu;
    sorter->layout.step = step;
    blocks = size_min(blocks, gpu_most_blocks(gpu, MAP_BLOCKS));
    void *arguments[] = {(void *)&arrays.values,          (void *)&arrays.positions, (void *)&arrays.moved_values,
                         (void *)&arrays.moved_positions, (void *)&arrays.counts,    &sorter->layout};
    return GPU_CALL(gpu, sorter->status, launch, sorter->function, (unsigned)blocks, 1, 1, BLOCK_THREADS, 1, 1, 0,
                    gpu->stream, arguments, NULL);
}

static void rank_rows(Sorter *sorter) {
    const Sorting *sorting = sorter->sorting;
    Arrays arrays = {.values = sorting->values};
    *(sorting->position_size ? &arrays.moved_positions : &arrays.moved_values) = sorting->results;
    run_step(sorter, SORT_RANK, size_divide_up(sorting->rows * sorting->length, BLOCK_THREADS), arrays);
}

/* The passes go to and fro between two buffers of each kind, and there is an even number, so the second is last. */
typedef struct {
    char *values[2], *positions[2], *counts;
} Buffers;

static bool borrow_buffers(const Sorter *sorter, Buffers *buffers) {
    const Sorting *sorting = sorter->sorting;
    size_t count = size_round_up(sorting->rows * sorting->length, 64);
    size_t values = count * component_size(sorting->component), positions = count * sorting->position_size;
    size_t counts = sorting->rows * SORT_DIGITS * (sorter->layout.spans + 1) * sizeof(uint64_t);
    size_t bytes = counts + values + (positions ? values + positions : 0);
    char *memory = sorting->lender->borrow(sorting->lender, bytes, sorter->status);
    if (!memory) return false;
    *buffers = (Buffers){.counts = memory, .values = {memory + counts, sorting->results}};
    if (!positions) return true;
    buffers->values[1] = memory + counts + values;
    buffers->positions[0] = memory + counts + 2 * values;
    buffers->positions[1] = sorting->results;
    return true;
}

static void sort_by_digits(Sorter *sorter, const Buffers *buffers) {
    const Sorting *sorting = sorter->sorting;
    size_t passes = component_size(sorting->component), spans = sorting->rows * sorter->layout.spans;
    size_t lists = sorting->rows * (size_t)sorter->gpu->device.warp_size; /* blocks, with a warp for each digit */
    Arrays arrays = {.values = sorting->values, .counts = buffers->counts};
    for (size_t pass = 0; pass < passes && status_ok(sorter->status); pass++) {
        sorter->layout.shift = (unsigned)pass * DIGIT_BITS;
        arrays.moved_values = sorting->position_size && pass + 1 == passes ? NULL : buffers->values[pass % 2];
        arrays.moved_positions = buffers->positions[pass % 2];
        if (run_step(sorter, SORT_COUNT, spans, arrays) &&
            (sorter->layout.spans == 1 || run_step(sorter, SORT_TOTAL, lists, arrays)))
            run_step(sorter, SORT_MOVE, spans, arrays);
        arrays.values = arrays.moved_values;
        arrays.positions = arrays.moved_positions;
    }
}

bool gpu_sort(Device *device, const Sorting *sorting, Status *status) {
    Gpu *gpu = (Gpu *)device;
    Sorter sorter = {.gpu = gpu, .sorting = sorting, .layout = lay_out(sorting), .status = status};
    bool is_short = sorting->length <= LONGEST_RANKED;
    Buffers buffers;
    sorter.function = load_kernel(gpu, sorting, status);
    if (!sorter.function || (!is_short && !borrow_buffers(&sorter, &buffers)) || !gpu_enter(gpu, status)) return false;
    if (is_short)
        rank_rows(&sorter);
    else
        sort_by_digits(&sorter, &buffers);
    return gpu_leave(gpu, status);
}
