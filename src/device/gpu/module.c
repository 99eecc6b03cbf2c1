#include "device/gpu/module.h"

#include <string.h>

#include "device/gpu/gpu.h"

/* What a kernel's companion writes. */
typedef struct {
    uint32_t count;
    PortableParameter parameters[MODULE_PARAMETERS];
} Signature;

bool gpu_module_open(GpuModule *module, Device *device, const char *included, const char *text, Status *status) {
    if (device->is_host)
        return status_fail(status, "the CPU cannot run hand-written kernels: use a GPU, or the simulator's device "
                                   "'sim-hip64', 'sim-hip32' or 'sim-cuda'");
    Buffer source = buffer_new(status);
    GpuCode code = {0};
    portable_write(&source, included, text, &module->spelt);
    if (status_ok(status)) gpu_load((Gpu *)device, buffer_text(&source), false, NULL, &code, status);
    buffer_free(&source);
    module->device = device;
    module->handle = code.module;
    return status_ok(status);
}

static void free_kernel(ModuleKernel *kernel) {
    if (kernel) free(kernel->name);
    free(kernel);
}

void gpu_module_close(GpuModule *module) {
    if (module->device) gpu_unload((Gpu *)module->device, &(GpuCode){.module = module->handle});
    for (uint32_t i = 0; i < module->kernels.count; i++) free_kernel(module->kernels.items[i]);
    free((void *)module->kernels.items);
    free(module->spelt.items);
    *module = (GpuModule){0};
}

static bool is_named(const PortableKernel *kernel, const char *name) {
    return cxx_is(kernel->function.name, name) && !strchr(name, ' ');
}

static const CxxFunction *find_spelling(const GpuModule *module, const char *name) {
    const CxxFunction *found = NULL;
    for (uint32_t i = 0; i < module->spelt.count; i++) {
        if (!is_named(&module->spelt.items[i], name)) continue;
        if (found) return NULL;
        found = &module->spelt.items[i].function;
    }
    return found;
}

static bool fail_absent(const GpuModule *module, const char *name, Status *status) {
    size_t stem = strcspn(name, "<"), listed = 0;
    for (uint32_t i = 0; i < module->spelt.count; i++) {
        CxxToken known = module->spelt.items[i].function.name;
        if (module->spelt.items[i].is_template && (size_t)known.length == stem && !memcmp(known.start, name, stem))
            return status_fail(status,
                               "the kernel '%s' is a template, which cannot be launched: make it a __device__ "
                               "function, and call that from a plain kernel",
                               name);
    }
    status_fail(status, "the module has no kernel '%.100s'", name);
    for (uint32_t i = 0; i < module->spelt.count; i++) {
        const PortableKernel *kernel = &module->spelt.items[i];
        if (kernel->is_template || is_named(kernel, name)) continue;
        status_append(status, "%s%.*s", listed++ ? ", " : " (its text has ", kernel->function.name.length,
                      kernel->function.name.start);
    }
    if (listed) status_append(status, ")");
    return false;
}

/* This and the next need the device entered. */
static bool find_function(const GpuModule *module, const char *prefix, const char *name, void **function,
                          Status *status) {
    const Gpu *gpu = (Gpu *)module->device;
    Buffer symbol = buffer_new(status);
    buffer_format(&symbol, "%s%s", prefix, name);
    int code = status_ok(status) ? gpu->driver->function.call(function, module->handle, buffer_text(&symbol)) : 0;
    buffer_free(&symbol);
    if (code == API_NOT_FOUND) fail_absent(module, name, status);
    return gpu_check(gpu, gpu->driver->function.name, code, status) && status_ok(status);
}

static bool read_signature(const GpuModule *module, const char *name, Signature *signature, Status *status) {
    Gpu *gpu = (Gpu *)module->device;
    void *companion = NULL, *memory = NULL;
    unsigned room = MODULE_PARAMETERS;
    if (!find_function(module, PORTABLE_SIGNATURE, name, &companion, status) ||
        !GPU_CALL(gpu, status, allocate, &memory, sizeof *signature))
        return false;
    if (GPU_CALL(gpu, status, launch, companion, 1, 1, 1, 1, 1, 1, 0, gpu->stream, (void *[]){(void *)&memory, &room},
                 NULL))
        gpu_download(gpu, signature, memory, sizeof *signature, status);
    return GPU_CALL(gpu, status, release, memory) && status_ok(status);
}

static bool check_size(const Signature *signature, const char *name, Status *status) {
    if (signature->count > MODULE_PARAMETERS)
        return status_fail(status, "the kernel '%s' has %u parameters, past the limit of %d", name, signature->count,
                           MODULE_PARAMETERS);
    size_t bytes = 0;
    for (uint32_t i = 0; i < signature->count; i++)
        bytes += signature->parameters[i].is_pointer ? sizeof(void *) : signature->parameters[i].size;
    return bytes <= MODULE_ARGUMENT_BYTES ||
           status_fail(status, "the parameters of '%s' take %zu bytes, past the limit of %d", name, bytes,
                       MODULE_ARGUMENT_BYTES);
}

static ModuleKernel *load_kernel(const GpuModule *module, const char *name, Status *status) {
    Gpu *gpu = (Gpu *)module->device;
    Signature signature = {0};
    void *function = NULL;
    if (!gpu_enter(gpu, status)) return NULL;
    if (find_function(module, PORTABLE_KERNEL, name, &function, status))
        read_signature(module, name, &signature, status);
    if (!gpu_leave(gpu, status) || !check_size(&signature, name, status)) return NULL;
    size_t bytes = signature.count * sizeof(PortableParameter);
    ModuleKernel *kernel = memory_new(1, sizeof *kernel + bytes, status);
    if (!kernel) return NULL;
    *kernel = (ModuleKernel){.name = memory_copy(name, strlen(name) + 1, status),
                             .function = function,
                             .spelling = find_spelling(module, name),
                             .count = signature.count};
    memcpy(kernel->parameters, signature.parameters, bytes);
    return kernel;
}

ModuleKernel *gpu_module_find(GpuModule *module, const char *name, Status *status) {
    for (uint32_t i = 0; i < module->kernels.count; i++)
        if (!strcmp(module->kernels.items[i]->name, name)) return module->kernels.items[i];
    ModuleKernel *kernel = load_kernel(module, name, status);
    if (status_ok(status) && LIST_PUSH(module->kernels, kernel, status)) return kernel;
    free_kernel(kernel);
    return NULL;
}

bool gpu_module_launch(const GpuModule *module, ModuleKernel *kernel, const ModuleGeometry *geometry, void **arguments,
                       Status *status) {
    Gpu *gpu = (Gpu *)module->device;
    const unsigned *grid = geometry->grid, *block = geometry->block;
    if (!gpu_enter(gpu, status)) return false;
    if (gpu->methods->prepare_launch(gpu, kernel, geometry, status)) {
        gpu->device.context->launches++;
        GPU_CALL(gpu, status, launch, kernel->function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                 geometry->shared_bytes, gpu->stream, arguments, NULL);
    }
    return gpu_leave(gpu, status);
}
