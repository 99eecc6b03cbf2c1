/* Turns a text into code that is loaded on a GPU: from the disk cache, or else by the vendor's compiler. */
#include <string.h>

#include "device/gpu/disk_cache.h"
#include "device/gpu/gpu.h"
#include "dew.h"

typedef struct {
    Gpu *gpu;
    const char *source, *entry;
    SourceKind kind;
    Buffer key;
    GpuCode *loaded;
} Request;

/* `refusal` takes the driver's objections to the code, and `status` any other failure. */
static bool load(const Request *request, const Buffer *code, Status *refusal, Status *status) {
    Gpu *gpu = request->gpu;
    GpuCode *loaded = request->loaded;
    void *module = NULL;
    if (!gpu_enter(gpu, status)) return false;
    if (GPU_CALL(gpu, refusal, load, &module, buffer_text(code))) {
        if (!request->entry || GPU_CALL(gpu, refusal, function, &loaded->function, module, request->entry))
            loaded->module = module;
        else
            GPU_CALL(gpu, refusal, unload, module);
    }
    return gpu_leave(gpu, status) && loaded->module;
}

static bool load_cached(const Request *request, Status *status) {
    Status miss;
    status_clear(&miss);
    Buffer code = buffer_new(&miss);
    bool found = disk_cache_read(request->gpu->device.context->cache_folder, &request->key, &code) &&
                 load(request, &code, &miss, status);
    buffer_free(&code);
    return found;
}

static void build(const Request *request, Status *status) {
    Gpu *gpu = request->gpu;
    Device *device = &gpu->device;
    Compiler *compiler = gpu->compiler;
    Buffer code = buffer_new(status);
    char arch[sizeof device->arch];
    memcpy(arch, device->arch, sizeof arch);
    if (!compiler_open(compiler, status) || !gpu->methods->settle_arch(compiler, gpu, arch, sizeof arch, status)) {
        status_append(status, " (on %s)", device->name);
    } else if (compiler_run(compiler, request->source, arch, request->kind, device->name, &code, status)) {
        device->context->compiles++;
        if (load(request, &code, status, status)) disk_cache_write(device->context->cache_folder, &request->key, &code);
    }
    buffer_free(&code);
}

bool gpu_load(Gpu *gpu, const char *source, SourceKind kind, const char *entry, GpuCode *code, Status *status) {
    if (!driver_load(gpu->vendor, gpu->simulated, status)) return false;
    Request request = {gpu, source, entry, kind, buffer_new(status), code};
    buffer_format(&request.key, "%s\ndew %s %s %s\n", gpu->compiler->identity, DEW_VERSION, gpu->device.arch,
                  gpu->methods->options[kind]);
    buffer_put(&request.key, source);
    if (status_ok(status) && load_cached(&request, status))
        gpu->device.context->cache_hits++;
    else if (status_ok(status))
        build(&request, status);
    buffer_free(&request.key);
    return status_ok(status);
}

void gpu_unload(Gpu *gpu, GpuCode *code) {
    gpu_let_go(gpu, (Resource){code->module, RESOURCE_MODULE});
    *code = (GpuCode){0};
}
