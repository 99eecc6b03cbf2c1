/* Lays out and launches the passes of a kernel with a pattern. Only a filter waits, since its count decides how long
 * its results are. A layout depends on the shape and the device alone, and so does the order of a fold. */
#include "device/gpu/gpu.h"

/* A thread takes at least so many rows before a warp shares them, and before a block or several do. */
enum { ROWS_WITHIN_WARP = 4, ROWS_BEYOND_WARP = 16, MOST_GRID_SIDE = 65535 };

typedef struct {
    Gpu *gpu;
    const Kernel *kernel;
    const GpuKernel *loaded;
    const Launch *launch;
    Status *status;
} Job;

static size_t most_blocks(const Job *job, size_t each) { return (size_t)job->gpu->multiprocessors * each; }
static size_t partial_bytes(const Job *job) { return frame_fold_count(job->kernel) * FRAME_SLOT_BYTES; }

static bool borrow(const Job *job, Pass *pass, size_t bytes) {
    Collection *collection = job->launch->collection;
    return (pass->partials = collection->borrow(collection, bytes, job->status));
}

static bool run(const Job *job, Pass *pass, PassKind kind) {
    pass->layout.pass = kind;
    if (!gpu_enter(job->gpu, job->status)) return false;
    gpu_enqueue(job->gpu, job->kernel, job->loaded, job->launch, pass, job->status);
    return gpu_leave(job->gpu, job->status);
}

/* The least power of two that reaches `count`, or else `most`, which is one. */
static unsigned power_for(size_t count, unsigned most) {
    unsigned power = 1;
    while (power < count && power < most) power *= 2;
    return power;
}

/* Neighbouring threads take neighbouring columns, and where those are fewer than a warp, neighbouring rows too. What
 * is left of a block takes more columns, and then more slabs. */
static void lay_out(const Job *job, Pass *pass, size_t outer, size_t rows, size_t inner, size_t most_parts) {
    unsigned warp = (unsigned)job->gpu->device.warp_size, narrow = power_for(inner, warp);
    unsigned down = (unsigned)size_max(power_for(size_divide_up(rows, ROWS_WITHIN_WARP), warp / narrow),
                                       power_for(size_divide_up(rows, ROWS_BEYOND_WARP), FRAME_THREADS / narrow));
    unsigned columns = power_for(inner, FRAME_THREADS / down), team = columns * down;
    size_t most = most_blocks(job, MAP_BLOCKS), across = size_min(size_divide_up(inner, columns), most);
    size_t deep = size_min(size_divide_up(outer, FRAME_THREADS / team), size_min(most / across, MOST_GRID_SIDE));
    size_t parts = size_max(1, size_min(most_parts / (across * deep), rows / ((size_t)down * ROWS_BEYOND_WARP)));
    size_t span = size_round_up(size_max(1, size_divide_up(rows, parts)), down);
    pass->layout = (Layout){outer, rows, inner, span, .columns = columns, team};
    pass->grid[0] = across, pass->grid[1] = deep, pass->grid[2] = size_max(1, size_divide_up(rows, span));
}

/* Where there are too few results to fill the GPU, the rows are cut into parts, whose partial results are then
 * themselves reduced along an axis. */
static bool reduce(const Job *job) {
    const Collection *shape = job->launch->collection;
    Pass pass = {.count = shape->length};
    lay_out(job, &pass, shape->outer, shape->length, shape->inner, most_blocks(job, REDUCTION_BLOCKS));
    size_t parts = pass.grid[2], results = shape->outer * shape->inner;
    if (parts == 1) return run(job, &pass, PASS_ONLY);
    if (!borrow(job, &pass, parts * results * partial_bytes(job)) || !run(job, &pass, PASS_FIRST)) return false;
    lay_out(job, &pass, 1, parts, results, 1);
    return run(job, &pass, PASS_LAST);
}

static bool provide_for_kept(const Job *job, const Pass *pass, size_t *kept) {
    enum { WORDS = FRAME_SLOT_BYTES / sizeof(uint64_t) };
    Device *device = &job->gpu->device;
    uint64_t *slots = memory_new(pass->grid[0], FRAME_SLOT_BYTES, job->status);
    *kept = 0;
    if (slots &&
        device->methods->download(device, slots, pass->partials, pass->grid[0] * FRAME_SLOT_BYTES, job->status))
        for (size_t block = 0; block < pass->grid[0]; block++) *kept += slots[block * WORDS];
    free(slots);
    return status_ok(job->status) && job->launch->collection->provide(job->launch->collection, *kept, job->status);
}

static bool scan_or_filter(const Job *job) {
    size_t count = job->launch->count, written = count;
    size_t span = size_round_up(size_divide_up(count, most_blocks(job, REDUCTION_BLOCKS)), job->loaded->block_span);
    Pass pass = {{size_divide_up(count, span), 1, 1}, count, .layout.span = span};
    bool filters = job->kernel->pattern == PATTERN_FILTER;
    if ((filters || pass.grid[0] > 1) &&
        (!borrow(job, &pass, pass.grid[0] * partial_bytes(job)) || !run(job, &pass, PASS_FIRST)))
        return false;
    return (!filters || provide_for_kept(job, &pass, &written)) && (!written || run(job, &pass, PASS_LAST));
}

static bool scatter(const Job *job) {
    size_t count = job->launch->count, bins = job->launch->collection->bins, most = most_blocks(job, REDUCTION_BLOCKS);
    Pass over_bins = {{size_min(size_divide_up(bins, FRAME_THREADS), most), 1, 1}, count, .layout.inner = bins};
    if (!borrow(job, &over_bins, bins * frame_bin_bytes(job->kernel))) return false;
    Pass over_elements = over_bins;
    over_elements.grid[0] = size_min(size_divide_up(count, job->loaded->block_span), most);
    return run(job, &over_bins, PASS_FIRST) && run(job, &over_elements, PASS_ONLY) && run(job, &over_bins, PASS_LAST);
}

bool gpu_collect(Gpu *gpu, const Kernel *kernel, const GpuKernel *loaded, const Launch *launch, Status *status) {
    const Job job = {gpu, kernel, loaded, launch, status};
    return kernel->pattern == PATTERN_AXIS      ? reduce(&job)
           : kernel->pattern == PATTERN_SCATTER ? scatter(&job)
                                                : scan_or_filter(&job);
}
