/* Compiles dew's own kernels for a GPU, and launches them with the arguments that text/text.h lists. */
#include "base/limits.h"
#include "device/gpu/gpu.h"

bool gpu_compile_kernel(Device *device, const Kernel *kernel, void **compiled, Status *status) {
    GpuKernel *loaded = NEW(GpuKernel, 1, status);
    if (!loaded) return false;
    Unit unit = unit_new(target_find(device->backend, status), "", status);
    if (prepare_for_device(&loaded->prepared, kernel, status)) text_write(&unit, &loaded->prepared);
    buffer_put(&unit.helpers, buffer_text(&unit.code));
    if (status_ok(status))
        gpu_load((Gpu *)device, buffer_text(&unit.helpers), SOURCE_KERNEL, TEXT_ENTRY, &loaded->code, status);
    unit_free(&unit);
    if (!status_ok(status)) {
        gpu_discard_kernel(device, loaded);
        return false;
    }
    *compiled = loaded;
    return true;
}

void gpu_discard_kernel(Device *device, void *compiled) {
    GpuKernel *loaded = compiled;
    gpu_unload((Gpu *)device, &loaded->code);
    prepared_free(&loaded->prepared);
    free(loaded);
}

static bool reserve(Gpu *gpu, Scratch *scratch, size_t bytes, Status *status) {
    if (bytes <= scratch->bytes) return true;
    if (scratch->memory && !GPU_CALL(gpu, status, sync, gpu->stream)) return false;
    void *memory = scratch->memory;
    *scratch = (Scratch){0};
    if (memory && !GPU_CALL(gpu, status, release, memory)) return false;
    if (!GPU_CALL(gpu, status, allocate, &memory, 2 * bytes)) return false;
    *scratch = (Scratch){memory, 2 * bytes};
    return true;
}

static Scalar value_at(const GpuCall *call, size_t i) {
    const Kernel *kernel = call->kernel;
    const Prepared *prepared = &call->loaded->prepared;
    const Scalar *uniforms = call->launch->uniforms;
    if (i < prepared->given) return uniforms[i];
    if (i < kernel->uniforms.count) return divisors_uniform(&prepared->divisors, uniforms, i - prepared->given);
    size_t sink = 0, axis = (i - kernel->uniforms.count) / 2;
    while (axis >= kernel->sinks.items[sink].rank) axis -= kernel->sinks.items[sink++].rank;
    const Lattice *lattice = &call->launch->collection->lattices[sink];
    bool is_stride = (i - kernel->uniforms.count) % 2;
    return (Scalar){.whole = is_stride ? lattice->strides[axis] / (ptrdiff_t)lattice->size
                                       : (int64_t)lattice->lengths[axis]};
}

static void pack_values(const GpuCall *call, size_t first, size_t count, uint64_t *slots) {
    for (size_t i = 0; i < count; i++)
        scalar_pack(value_at(call, first + i), text_value_component(call->kernel, first + i), &slots[i]);
}

static bool send_more_values(const GpuCall *call, size_t count) {
    Gpu *gpu = call->gpu;
    uint64_t *slots = NEW(uint64_t, count, call->status);
    if (slots && reserve(gpu, &gpu->uniforms, count * sizeof *slots, call->status)) {
        pack_values(call, TEXT_DIRECT_VALUES, count, slots);
        gpu_upload(gpu, gpu->uniforms.memory, slots, count * sizeof *slots, call->status);
    }
    free(slots);
    return status_ok(call->status);
}

static void *argument_for(const GpuCall *call, Pass *pass, uint64_t *slots, KernelParameter parameter) {
    switch ((ParameterKind)parameter.kind) {
    case PARAMETER_ARRAY: return (void *)&call->launch->arrays[parameter.number];
    case PARAMETER_SINK: return (void *)&call->launch->collection->sinks[parameter.number];
    case PARAMETER_PARTIALS: return (void *)&pass->partials;
    case PARAMETER_VALUE: return &slots[parameter.number];
    case PARAMETER_MORE_VALUES: return (void *)&call->gpu->uniforms.memory;
    case PARAMETER_COUNT: return &pass->count;
    case PARAMETER_LAYOUT: break;
    }
    return &pass->layout;
}

bool gpu_enqueue(const GpuCall *call, Pass *pass) {
    Gpu *gpu = call->gpu;
    size_t values = text_value_count(call->kernel), direct = size_min(values, TEXT_DIRECT_VALUES);
    uint64_t slots[TEXT_DIRECT_VALUES];
    pack_values(call, 0, direct, slots);
    if (values > direct && !send_more_values(call, values - direct)) return false;

    KernelParameter parameters[MOST_KERNEL_PARAMETERS];
    void *arguments[MOST_KERNEL_PARAMETERS];
    for (size_t i = text_parameters(call->kernel, parameters); i--;)
        arguments[i] = argument_for(call, pass, slots, parameters[i]);
    return GPU_CALL(gpu, call->status, launch, call->loaded->code.function, (unsigned)pass->grid[0],
                    (unsigned)pass->grid[1], (unsigned)pass->grid[2], BLOCK_THREADS, 1, 1, 0, gpu->stream, arguments,
                    NULL);
}

bool gpu_fetch_total(const GpuCall *call, Pass *pass, void *total) {
    Gpu *gpu = call->gpu;
    size_t blocks = pass->grid[0], bytes = text_partial_bytes(call->kernel);
    char *place = pass->partials + (blocks > 1 ? blocks * bytes : 0);
    if (blocks > 1 && !GPU_CALL(gpu, call->status, fill, place, 0, sizeof(uint32_t), gpu->stream)) return false;
    return gpu_enqueue(call, pass) && gpu_download(gpu, total, place, bytes, call->status);
}

size_t gpu_blocks_for_groups(const GpuCall *call, size_t each) {
    size_t blocks = size_divide_up(call->launch->count, (size_t)BLOCK_THREADS * call->loaded->prepared.batching.group);
    return size_min(blocks, gpu_most_blocks(call->gpu, each));
}

static void map(const GpuCall *call) {
    Pass pass = {.grid = {gpu_blocks_for_groups(call, MAP_BLOCKS), 1, 1}, .count = call->launch->count};
    gpu_enqueue(call, &pass);
}

/* A tile is square where there are rows enough. A row that is shorter than a warp needs none. */
static Layout lay_out_grid(const Launch *launch) {
    Layout layout = {.columns = BLOCK_THREADS, .rows = 1, .inner = launch->count};
    if (launch->pitch < TILE_ROWS) return layout;
    layout.inner = launch->pitch;
    layout.rows = launch->count / launch->pitch;
    for (size_t height = 1; height < size_min(layout.rows, TILE_ROWS); height *= 2) layout.columns /= 2;
    return layout;
}

static void map_grid(const GpuCall *call) {
    Layout layout = lay_out_grid(call->launch);
    size_t width = (size_t)layout.columns * call->loaded->prepared.batching.group;
    size_t most = gpu_most_blocks(call->gpu, MAP_BLOCKS), across = size_min(size_divide_up(layout.inner, width), most);
    size_t down = size_min(size_divide_up(layout.rows, BLOCK_THREADS / layout.columns), most / across);
    gpu_enqueue(call, &(Pass){.grid = {across, down, 1}, .layout = layout});
}

static Accumulator read_slot(Fold fold, const char *slot) {
    Accumulator accumulator = {0};
    if (fold_multiplies_floats(fold)) {
        double fraction = scalar_unpack(fold.component, slot + 8).real;
        product_set(accumulator.field, fraction, (double)scalar_unpack(I64, slot + 16).whole);
        return accumulator;
    }
    for (size_t field = 0; field < fold_field_count(fold); field++)
        accumulator.field[field] = scalar_unpack(fold_field_component(fold, field), slot + field * 8);
    return accumulator;
}

static void reduce(const GpuCall *call) {
    Gpu *gpu = call->gpu;
    const Kernel *kernel = call->kernel;
    size_t blocks = gpu_blocks_for_groups(call, FOLD_BLOCKS), bytes = text_partial_bytes(kernel);
    if (!reserve(gpu, &gpu->partials, (blocks + 1) * bytes, call->status)) return;
    Pass pass = {.grid = {blocks, 1, 1}, .count = call->launch->count, .partials = gpu->partials.memory};
    char *total = memory_new(bytes, 1, call->status);
    if (total && gpu_fetch_total(call, &pass, total)) {
        for (size_t i = 0; i < kernel->folds.count; i++) {
            Accumulator slot = read_slot(kernel->folds.items[i], total + i * SLOT_BYTES);
            fold_merge(kernel->folds.items[i], &call->launch->totals[i], &slot);
        }
    }
    free(total);
}

bool gpu_launch(Device *device, const Kernel *kernel, void *compiled, const Launch *launch, Status *status) {
    Gpu *gpu = (Gpu *)device;
    const GpuKernel *loaded = compiled;
    const GpuCall call = {
        .gpu = gpu, .kernel = &loaded->prepared.kernel, .loaded = loaded, .launch = launch, .status = status};
    if (kernel->pattern) return gpu_collect(&call);
    if (!gpu_enter(gpu, status)) return false;
    if (kernel->folds.count)
        reduce(&call);
    else if (call.kernel->variant & VARIANT_GRID)
        map_grid(&call);
    else
        map(&call);
    return gpu_leave(gpu, status);
}
