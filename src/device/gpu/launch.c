/* Compiles dew's own kernels for a GPU, and launches them as emit/frame.h lays down. */
#include <string.h>

#include "base/limits.h"
#include "device/gpu/gpu.h"

static const char kernel_name[] = "dew_kernel";

bool gpu_compile_kernel(Device *device, const Kernel *kernel, void **compiled, Status *status) {
    GpuKernel *loaded = NEW(GpuKernel, 1, status);
    if (!loaded) return false;
    loaded->block_span = (size_t)FRAME_THREADS * frame_group_size(kernel);
    Unit unit = unit_new(target_find(device->backend, status), "", status);
    frame_write(&unit, kernel, kernel_name);
    buffer_put(&unit.helpers, buffer_text(&unit.code));
    if (status_ok(status))
        gpu_load((Gpu *)device, buffer_text(&unit.helpers), true, kernel_name, &loaded->code, status);
    unit_free(&unit);
    if (!status_ok(status)) return gpu_discard_kernel(device, loaded), false;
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
    if ((memory && !GPU_CALL(gpu, status, release, memory)) || !GPU_CALL(gpu, status, allocate, &memory, 2 * bytes))
        return false;
    *scratch = (Scratch){memory, 2 * bytes};
    return true;
}

static void pack_uniforms(const Kernel *kernel, const Launch *launch, size_t first, size_t count, uint64_t *slots) {
    for (size_t i = 0; i < count; i++)
        scalar_pack(launch->uniforms[first + i], kernel->uniforms.items[first + i], &slots[i]);
}

static bool send_extra_uniforms(Gpu *gpu, const Kernel *kernel, const Launch *launch, Status *status) {
    size_t count = kernel->uniforms.count - FRAME_DIRECT_UNIFORMS;
    uint64_t *slots = NEW(uint64_t, count, status);
    if (slots && reserve(gpu, &gpu->uniforms, count * sizeof *slots, status)) {
        pack_uniforms(kernel, launch, FRAME_DIRECT_UNIFORMS, count, slots);
        gpu_upload(gpu, gpu->uniforms.memory, slots, count * sizeof *slots, status);
    }
    free(slots);
    return status_ok(status);
}

bool gpu_enqueue(Gpu *gpu, const Kernel *kernel, const GpuKernel *loaded, const Launch *launch, Pass *pass,
                 Status *status) {
    Layout *layout = &pass->layout;
    void *last[] = {&pass->count,  &layout->outer, &layout->rows,    &layout->inner,
                    &layout->span, &layout->pass,  &layout->columns, &layout->team};
    void *arguments[LIMIT_INPUTS + LIMIT_RESULTS + FRAME_DIRECT_UNIFORMS + 2 + COUNT_OF(last)], **next = arguments;
    uint64_t slots[FRAME_DIRECT_UNIFORMS];
    size_t direct = size_min(kernel->uniforms.count, FRAME_DIRECT_UNIFORMS), arrays = kernel_array_count(kernel);
    pack_uniforms(kernel, launch, 0, direct, slots);
    for (size_t i = 0; i < (kernel->pattern ? kernel->inputs.count : arrays); i++) *next++ = (void *)&launch->arrays[i];
    for (size_t i = 0; i < kernel->sinks.count; i++) *next++ = &launch->collection->sinks[i];
    for (size_t i = 0; i < kernel->tables.count; i++) *next++ = (void *)&launch->arrays[arrays + i];
    if (kernel->folds.count || kernel->pattern) *next++ = &pass->partials;
    for (size_t i = 0; i < direct; i++) *next++ = &slots[i];
    if (kernel->uniforms.count > direct) *next++ = &gpu->uniforms.memory;
    memcpy(next, last, kernel->pattern ? sizeof last : sizeof *last);
    return (kernel->uniforms.count == direct || send_extra_uniforms(gpu, kernel, launch, status)) &&
           GPU_CALL(gpu, status, launch, loaded->code.function, (unsigned)pass->grid[0], (unsigned)pass->grid[1],
                    (unsigned)pass->grid[2], FRAME_THREADS, 1, 1, 0, gpu->stream, arguments, NULL);
}

static bool enqueue(Gpu *gpu, const Kernel *kernel, const GpuKernel *loaded, const Launch *launch, size_t blocks,
                    Status *status) {
    return gpu_enqueue(gpu, kernel, loaded, launch,
                       &(Pass){{blocks, 1, 1}, launch->count, .partials = gpu->partials.memory}, status);
}

/* The host waits for the result in any case, so it merges the blocks' few partial results itself. */
static void reduce(Gpu *gpu, const Kernel *kernel, const GpuKernel *loaded, const Launch *launch, size_t blocks,
                   Status *status) {
    size_t folds = kernel->folds.count, bytes = blocks * folds * FRAME_SLOT_BYTES;
    char *slots = memory_new(bytes, 1, status);
    if (slots && reserve(gpu, &gpu->partials, bytes, status) && enqueue(gpu, kernel, loaded, launch, blocks, status) &&
        gpu_download(gpu, slots, gpu->partials.memory, bytes, status))
        for (size_t i = 0; i < blocks * folds; i++) {
            Fold fold = kernel->folds.items[i % folds];
            Accumulator partial = {0};
            for (size_t field = 0; field < fold_field_count(fold); field++)
                partial.field[field] =
                    scalar_unpack(fold_field_component(fold, field), slots + i * FRAME_SLOT_BYTES + field * 8);
            fold_merge(fold, &launch->totals[i % folds], &partial);
        }
    free(slots);
}

bool gpu_launch(Device *device, const Kernel *kernel, void *compiled, const Launch *launch, Status *status) {
    Gpu *gpu = (Gpu *)device;
    const GpuKernel *loaded = compiled;
    if (kernel->pattern) return gpu_collect(gpu, kernel, loaded, launch, status);
    size_t most = (size_t)gpu->multiprocessors * (kernel->folds.count ? REDUCTION_BLOCKS : MAP_BLOCKS);
    size_t blocks = size_max(1, size_min(size_divide_up(launch->count, loaded->block_span), most));
    if (!gpu_enter(gpu, status)) return false;
    if (kernel->folds.count)
        reduce(gpu, kernel, loaded, launch, blocks, status);
    else
        enqueue(gpu, kernel, loaded, launch, blocks, status);
    return gpu_leave(gpu, status);
}
