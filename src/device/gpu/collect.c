/* Lays out and launches the passes of a kernel with a pattern. Only a filter waits, since its count decides how long
 * its results are. A layout depends on the shape and the device alone, and so does the order of a fold. */
#include "device/gpu/gpu.h"

enum { MOST_GRID_SIDE = 65535 };

static size_t batch_size(const GpuCall *call) {
    return (size_t)call->loaded->prepared.batching.group * call->loaded->prepared.batching.groups;
}

static bool borrow(const GpuCall *call, Pass *pass, size_t bytes) {
    Collection *collection = call->launch->collection;
    pass->partials = collection->borrow(collection, bytes, call->status);
    return pass->partials != NULL;
}

static bool run(const GpuCall *call, Pass *pass, PassKind kind) {
    pass->layout.pass = kind;
    if (!gpu_enter(call->gpu, call->status)) return false;
    gpu_enqueue(call, pass);
    return gpu_leave(call->gpu, call->status);
}

/* The greatest power of two that is at most `count` and at most `most`; or 1. */
static unsigned power_within(size_t count, size_t most) {
    unsigned power = 1;
    while (2 * (size_t)power <= size_min(count, most)) power *= 2;
    return power;
}

/* The least power of two that reaches `count`, or else `most`, which is one. */
static unsigned power_reaching(size_t count, unsigned most) { return power_within(2 * count - 1, most); }

/* What a pass along an axis reads, and how. */
typedef struct {
    size_t outer, rows, inner;
    size_t group;      /* the rows that a thread takes at a time */
    size_t share;      /* the fewest rows of a thread that are worth a merge through shared or global memory */
    unsigned abreast;  /* how many neighbouring columns make a long enough run of memory */
    size_t most_parts; /* times the blocks that each has */
} Reading;

/* Neighbouring threads take neighbouring columns, and where those are fewer than a warp, neighbouring groups of rows
 * too. Long columns get more threads. What is left of a block takes more columns, and then more slabs. */
static void lay_out(const GpuCall *call, Pass *pass, Reading reading) {
    size_t warp = (size_t)call->gpu->device.warp_size, rows = reading.rows;
    unsigned abreast = power_reaching(reading.inner, reading.abreast);
    unsigned within_warp = power_within(rows / size_max(reading.group, 4), warp / abreast);
    unsigned down = (unsigned)size_max(within_warp, power_within(rows / reading.share, BLOCK_THREADS / abreast));
    unsigned columns = power_reaching(reading.inner, BLOCK_THREADS / down), team = columns * down;

    size_t most = gpu_most_blocks(call->gpu, MAP_BLOCKS);
    size_t across = size_min(size_divide_up(reading.inner, columns), most);
    size_t deep =
        size_min(size_divide_up(reading.outer, BLOCK_THREADS / team), size_min(most / across, MOST_GRID_SIDE));
    size_t parts = size_max(1, size_min(reading.most_parts / (across * deep), rows / (down * reading.share)));
    size_t span = size_round_up(size_max(1, size_divide_up(rows, parts)), down * reading.group);

    pass->layout = (Layout){
        .columns = columns, .team = team, .outer = reading.outer, .rows = rows, .inner = reading.inner, .span = span};
    pass->grid[0] = across;
    pass->grid[1] = deep;
    pass->grid[2] = size_max(1, size_divide_up(rows, span));
}

static bool reduce_axis(const GpuCall *call) {
    const Collection *collection = call->launch->collection;
    const Reading elements = {.outer = collection->outer,
                              .rows = collection->length,
                              .inner = collection->inner,
                              .group = call->loaded->prepared.batching.group,
                              .share = size_max(16, 2 * batch_size(call)),
                              .abreast = 128,
                              .most_parts = gpu_most_blocks(call->gpu, FOLD_BLOCKS)};
    Pass pass = {.count = collection->length};
    lay_out(call, &pass, elements);
    size_t parts = pass.grid[2], results = collection->outer * collection->inner;
    if (parts == 1) return run(call, &pass, PASS_ONLY);
    if (!borrow(call, &pass, parts * results * text_partial_bytes(call->kernel))) return false;
    if (!run(call, &pass, PASS_FIRST)) return false;

    const Reading partials = {
        .outer = 1, .rows = parts, .inner = results, .group = 1, .share = 4, .abreast = 4, .most_parts = 1};
    lay_out(call, &pass, partials);
    return run(call, &pass, PASS_LAST);
}

/* As kernels/spans.hpp has them. */
static bool lay_out_spans(const GpuCall *call, Pass *pass) {
    size_t count = call->launch->count, warps = BLOCK_THREADS / (size_t)call->gpu->device.warp_size;
    size_t least = size_divide_up(count, gpu_most_blocks(call->gpu, FOLD_BLOCKS));
    size_t span = size_round_up(least, BLOCK_THREADS * batch_size(call)), blocks = size_divide_up(count, span);
    *pass = (Pass){.grid = {blocks, 1, 1}, .count = count, .layout.span = span};
    return borrow(call, pass, (blocks + 1 + blocks * warps) * text_partial_bytes(call->kernel));
}

/* As kernels/lines.hpp has them. Each part merges the totals of those before it, so they are few. */
static bool scan_lines(const GpuCall *call) {
    enum { LEAST_SHARE = 64, MOST_PARTS = 256 };
    const Collection *collection = call->launch->collection;
    size_t warp = (size_t)call->gpu->device.warp_size, lines = collection->outer * collection->inner;
    size_t team = collection->inner >= warp / 2 || collection->length < warp ? 1 : warp;
    size_t threads = gpu_most_blocks(call->gpu, FOLD_BLOCKS) * BLOCK_THREADS;
    size_t wanted = size_min(size_min(threads / (lines * team), collection->length / (team * LEAST_SHARE)), MOST_PARTS);
    size_t span = size_round_up(size_divide_up(collection->length, size_max(wanted, 1)), team);
    size_t parts = size_divide_up(collection->length, span);
    size_t blocks =
        size_min(size_divide_up(lines * parts * team, BLOCK_THREADS), gpu_most_blocks(call->gpu, MAP_BLOCKS));

    Pass pass = {.grid = {blocks, 1, 1}, .count = call->launch->count};
    pass.layout = (Layout){.team = (unsigned)team,
                           .outer = collection->outer,
                           .rows = collection->length,
                           .inner = collection->inner,
                           .span = span};
    if (parts == 1) return run(call, &pass, PASS_ONLY);
    if (!borrow(call, &pass, lines * parts * text_partial_bytes(call->kernel))) return false;
    return run(call, &pass, PASS_FIRST) && run(call, &pass, PASS_LAST);
}

static bool scan(const GpuCall *call) {
    if (call->kernel->variant & VARIANT_ALONG_AXIS) return scan_lines(call);
    Pass pass;
    if (!lay_out_spans(call, &pass)) return false;
    if (pass.grid[0] == 1) return run(call, &pass, PASS_ONLY);
    return run(call, &pass, PASS_FIRST) && run(call, &pass, PASS_LAST);
}

static bool filter(const GpuCall *call) {
    Collection *collection = call->launch->collection;
    uint64_t total[SLOT_BYTES / sizeof(uint64_t)] = {0};
    Pass pass;
    if (!lay_out_spans(call, &pass) || !gpu_enter(call->gpu, call->status)) return false;
    pass.layout.pass = PASS_FIRST;
    gpu_fetch_total(call, &pass, total);
    if (!gpu_leave(call->gpu, call->status)) return false;

    size_t kept = total[0];
    if (!collection->provide(collection, kept, call->status)) return false;
    return kept == 0 || run(call, &pass, PASS_LAST);
}

static bool scatter(const GpuCall *call) {
    size_t count = call->launch->count, elements = call->launch->collection->bins;
    size_t slots = scatter_slots(call->kernel, count, elements), bins = slots ? slots : elements;
    size_t most = gpu_most_blocks(call->gpu, FOLD_BLOCKS);
    Pass over_bins = {.grid = {size_min(size_divide_up(bins, BLOCK_THREADS), most), 1, 1},
                      .count = count,
                      .layout = {.bins = elements, .slots = slots}};
    if (!borrow(call, &over_bins, slots * sizeof(uint64_t) + bins * text_bin_bytes(call->kernel))) return false;
    /* A block clears and merges its own bins, which is worth a whole batch of elements for each thread. */
    Pass over_elements = over_bins;
    over_elements.grid[0] = size_min(size_divide_up(count, BLOCK_THREADS * batch_size(call)), most);
    return run(call, &over_bins, PASS_FIRST) && run(call, &over_elements, PASS_ONLY) &&
           run(call, &over_bins, PASS_LAST);
}

bool gpu_collect(const GpuCall *call) {
    switch (call->kernel->pattern) {
    case PATTERN_SCAN: return scan(call);
    case PATTERN_FILTER: return filter(call);
    case PATTERN_SCATTER: return scatter(call);
    default: return reduce_axis(call);
    }
}
