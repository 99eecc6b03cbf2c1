/* Compiles dew's own kernels for a GPU, and launches them with the arguments that text/text.h lists. */
#include "base/limits.h"
#include "device/gpu/gpu.h"

bool gpu_compile_kernel(Device *device, const Kernel *kernel, void **compiled, Status *status) {
    GpuKernel *loaded = NEW(GpuKernel, 1, status);
    if (!loaded) return false;
    loaded->batching = text_batching(kernel);
    Unit unit = unit_new(target_find(device->backend, status), "", status);
    text_write(&unit, kernel);
    buffer_put(&unit.helpers, buffer_text(&unit.code));
    if (status_ok(status)) gpu_load((Gpu *)device, buffer_text(&unit.helpers), true, TEXT_ENTRY, &loaded->code, status);
    unit_free(&unit);
    if (!status_ok(status)) {
        gpu_discard_kernel(device, loaded);
        return false;
    }
    *compiled = loaded;
    return true;
}

void gpu_discard_kernel(Device *device, void *compiled) {
    gpu_unload((Gpu *)device, &((GpuKernel *)compiled)->code);
    free(compiled);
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

static void pack_uniforms(const GpuCall *call, size_t first, size_t count, uint64_t *slots) {
    for (size_t i = 0; i < count; i++)
        scalar_pack(call->launch->uniforms[first + i], call->kernel->uniforms.items[first + i], &slots[i]);
}

static bool send_extra_uniforms(const GpuCall *call) {
    Gpu *gpu = call->gpu;
    size_t count = call->kernel->uniforms.count - TEXT_DIRECT_UNIFORMS;
    uint64_t *slots = NEW(uint64_t, count, call->status);
    if (slots && reserve(gpu, &gpu->uniforms, count * sizeof *slots, call->status)) {
        pack_uniforms(call, TEXT_DIRECT_UNIFORMS, count, slots);
        gpu_upload(gpu, gpu->uniforms.memory, slots, count * sizeof *slots, call->status);
    }
    free(slots);
    return status_ok(call->status);
}

bool gpu_enqueue(const GpuCall *call, Pass *pass) {
    enum { OTHER_ARGUMENTS = 4 };
    Gpu *gpu = call->gpu;
    const Kernel *kernel = call->kernel;
    const Launch *launch = call->launch;
    size_t direct = size_min(kernel->uniforms.count, TEXT_DIRECT_UNIFORMS), arrays = kernel_array_count(kernel);
    uint64_t slots[TEXT_DIRECT_UNIFORMS];
    pack_uniforms(call, 0, direct, slots);
    if (kernel->uniforms.count > direct && !send_extra_uniforms(call)) return false;

    void *arguments[LIMIT_INPUTS + LIMIT_RESULTS + TEXT_DIRECT_UNIFORMS + OTHER_ARGUMENTS], **next = arguments;
    for (size_t i = 0; i < (kernel->pattern ? kernel->inputs.count : arrays); i++) *next++ = (void *)&launch->arrays[i];
    for (size_t i = 0; i < kernel->sinks.count; i++) *next++ = &launch->collection->sinks[i];
    for (size_t i = 0; i < kernel->tables.count; i++) *next++ = (void *)&launch->arrays[arrays + i];
    if (kernel->folds.count || kernel->pattern) *next++ = &pass->partials;
    for (size_t i = 0; i < direct; i++) *next++ = &slots[i];
    if (kernel->uniforms.count > direct) *next++ = &gpu->uniforms.memory;
    *next++ = &pass->count;
    if (kernel->pattern) *next = &pass->layout;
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
    size_t blocks = size_divide_up(call->launch->count, (size_t)BLOCK_THREADS * call->loaded->batching.group);
    return size_min(blocks, gpu_most_blocks(call->gpu, each));
}

static void map(const GpuCall *call) {
    Pass pass = {.grid = {gpu_blocks_for_groups(call, MAP_BLOCKS), 1, 1}, .count = call->launch->count};
    gpu_enqueue(call, &pass);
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
    const GpuCall call = {.gpu = gpu, .kernel = kernel, .loaded = compiled, .launch = launch, .status = status};
    if (kernel->pattern) return gpu_collect(&call);
    if (!gpu_enter(gpu, status)) return false;
    if (kernel->folds.count)
        reduce(&call);
    else
        map(&call);
    return gpu_leave(gpu, status);
}
