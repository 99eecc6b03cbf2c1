/* A module's images and kernels. */
#include "device/gpu/module.h"

#include <string.h>

#include "device/gpu/gpu.h"

/* Images */

static bool add_image(GpuModule *module, const char *source, Status *status) {
    Gpu *gpu = (Gpu *)module->device;
    GpuCode code = {0};
    if (LIST_RESERVE(module->images, 1, status) && gpu_load(gpu, source, SOURCE_MODULE, NULL, &code, status)) {
        module->images.items[module->images.count++] = (ModuleImage){.handle = code.module};
        return true;
    }
    gpu_unload(gpu, &code);
    portable_explain(&module->text, status);
    return false;
}

static void drop_image(GpuModule *module) {
    ModuleImage image = module->images.items[--module->images.count];
    gpu_unload((Gpu *)module->device, &(GpuCode){.module = image.handle});
    free(image.variables);
}

bool gpu_module_open(GpuModule *module, Device *device, PortableInput input, Status *status) {
    if (device->is_host)
        return status_fail(status, "the CPU cannot run hand-written kernels: use a GPU, or the simulator's device "
                                   "'sim-hip64', 'sim-hip32' or 'sim-cuda'");
    module->device = device;
    return portable_make(&module->text, input, status) && add_image(module, buffer_text(&module->text.source), status);
}

static void free_kernel(ModuleKernel *kernel) {
    if (kernel) free(kernel->name);
    free(kernel);
}

void gpu_module_close(GpuModule *module) {
    while (module->images.count) drop_image(module);
    free(module->images.items);
    for (uint32_t i = 0; i < module->kernels.count; i++) free_kernel(module->kernels.items[i]);
    free((void *)module->kernels.items);
    table_free(&module->names);
    free(module->named.items);
    free(module->kinds);
    portable_free(&module->text);
    *module = (GpuModule){0};
}

/* Names */

static bool is_named(const PortableKernel *kernel, const char *name) {
    return cxx_is(kernel->function.name, name) && !strchr(name, ' ');
}

static bool has_plain_kernel(const Portable *text, const char *name) {
    for (uint32_t i = 0; i < text->kernels.count; i++)
        if (!text->kernels.items[i].is_template && is_named(&text->kernels.items[i], name)) return true;
    return false;
}

static const CxxFunction *find_spelling(const Portable *text, CxxToken name) {
    const CxxFunction *found = NULL;
    for (uint32_t i = 0; i < text->kernels.count; i++) {
        if (!cxx_same(text->kernels.items[i].function.name, name)) continue;
        if (found) return NULL;
        found = &text->kernels.items[i].function;
    }
    return found;
}

static bool fail_absent(const Portable *text, const char *name, Status *status) {
    size_t listed = 0;
    status_fail(status, "the module has no kernel '%.100s'", name);
    for (uint32_t i = 0; i < text->kernels.count; i++) {
        const PortableKernel *kernel = &text->kernels.items[i];
        CxxToken known = kernel->function.name;
        if (is_named(kernel, name) || kernel->is_in_macro || cxx_end(known)[-1] == '>') continue;
        status_append(status, "%s%.*s%s", listed++ ? ", " : " (its text has ", known.length, known.start,
                      kernel->is_template ? "<...>" : "");
    }
    if (listed) status_append(status, ")");
    return false;
}

/* Signatures */

/* False with no failure if there is none. */
static bool find_function(const GpuModule *module, uint32_t image, const char *symbol, void **function,
                          Status *status) {
    const Gpu *gpu = (Gpu *)module->device;
    if (!status_ok(status)) return false;
    int code = gpu->driver->function.call(function, module->images.items[image].handle, symbol);
    return gpu_check_found(gpu, gpu->driver->function.name, code, status);
}

bool gpu_module_describe(const GpuModule *module, uint32_t image, const char *symbol, ModuleSignature *signature,
                         Status *status) {
    Gpu *gpu = (Gpu *)module->device;
    void *companion = NULL, *memory = NULL;
    unsigned room = MODULE_PARAMETERS;
    if (!find_function(module, image, symbol, &companion, status) ||
        !GPU_CALL(gpu, status, allocate, &memory, sizeof *signature))
        return false;
    if (GPU_CALL(gpu, status, launch, companion, 1, 1, 1, 1, 1, 1, 0, gpu->stream, (void *[]){(void *)&memory, &room},
                 NULL))
        gpu_download(gpu, signature, memory, sizeof *signature, status);
    return GPU_CALL(gpu, status, release, memory) && status_ok(status);
}

size_t gpu_module_place(const PortableParameter *parameter, size_t end) {
    return size_round_up(end, parameter->is_pointer ? sizeof(void *) : parameter->alignment);
}

static bool check_size(const ModuleSignature *signature, const char *name, Status *status) {
    if (signature->count > MODULE_PARAMETERS)
        return status_fail(status, "the kernel '%s' has %u parameters, past the limit of %d", name, signature->count,
                           MODULE_PARAMETERS);
    size_t bytes = 0;
    for (uint32_t i = 0; i < signature->count; i++)
        bytes = gpu_module_place(&signature->parameters[i], bytes) + gpu_module_size(&signature->parameters[i]);
    return bytes <= MODULE_ARGUMENT_BYTES ||
           status_fail(status, "the parameters of '%s' take %zu bytes, past the limit of %d", name, bytes,
                       MODULE_ARGUMENT_BYTES);
}

/* Kernels */

/* `entry` is what its symbols have after their prefixes. */
static ModuleKernel *load_kernel(const GpuModule *module, uint32_t image, const char *name, const char *entry,
                                 Status *status) {
    Gpu *gpu = (Gpu *)module->device;
    ModuleSignature signature = {0};
    void *function = NULL;
    if (!gpu_enter(gpu, status)) return NULL;
    Buffer symbol = buffer_new(status), companion = buffer_new(status);
    buffer_format(&symbol, PORTABLE_KERNEL "%s", entry);
    buffer_format(&companion, PORTABLE_SIGNATURE "%s", entry);
    bool found = find_function(module, image, buffer_text(&symbol), &function, status) &&
                 gpu_module_describe(module, image, buffer_text(&companion), &signature, status);
    if (!found && status_ok(status)) fail_absent(&module->text, name, status);
    buffer_free(&symbol);
    buffer_free(&companion);
    if (!gpu_leave(gpu, status) || !check_size(&signature, name, status)) return NULL;

    size_t bytes = signature.count * sizeof(PortableParameter);
    ModuleKernel *kernel = memory_new(1, sizeof *kernel + bytes, status);
    if (!kernel) return NULL;
    *kernel = (ModuleKernel){.name = memory_copy(name, strlen(name) + 1, status),
                             .function = function,
                             .image = image,
                             .count = signature.count};
    memcpy(kernel->parameters, signature.parameters, bytes);
    return kernel;
}

/* A template's launch bounds depend on its arguments, which only the compiler can work out. The block's size serves
 * their purpose, which is to leave each thread few enough registers. */
static ModuleKernel *load_instance(GpuModule *module, const PortableKernel *spelt, const char *name, unsigned threads,
                                   Status *status) {
    unsigned bound = spelt->has_bounds ? threads : 0;
    Portable own = {0};
    Buffer entry = buffer_new(status);
    portable_make_instance(&own, &module->text, name, bound, status);
    portable_name_instance(&entry, name);
    ModuleKernel *kernel = NULL;
    if (status_ok(status) && add_image(module, buffer_text(&own.source), status))
        kernel = load_kernel(module, module->images.count - 1, name, buffer_text(&entry), status);
    else if (!strchr(name, '<'))
        portable_remark(status, "the kernel is a template: give its arguments after its name, as in <float, 256>");
    if (kernel) kernel->most_threads = bound;
    portable_free(&own);
    buffer_free(&entry);
    return kernel;
}

ModuleKernel *gpu_module_find(GpuModule *module, const char *name, unsigned threads, Status *status) {
    for (uint32_t i = 0; i < module->kernels.count; i++) {
        ModuleKernel *kernel = module->kernels.items[i];
        if (!strcmp(kernel->name, name) && (!kernel->most_threads || threads <= kernel->most_threads)) return kernel;
    }
    const Portable *text = &module->text;
    const PortableKernel *spelt = has_plain_kernel(text, name) ? NULL : portable_find_template(text, name);
    uint32_t images = module->images.count;
    ModuleKernel *kernel =
        spelt ? load_instance(module, spelt, name, threads, status) : load_kernel(module, 0, name, name, status);
    if (kernel && status_ok(status) && LIST_PUSH(module->kernels, kernel, status)) {
        CxxToken plain_name = {.start = name, .length = (int)strlen(name)};
        kernel->spelling = find_spelling(text, spelt && !spelt->is_in_macro ? spelt->function.name : plain_name);
        return kernel;
    }
    free_kernel(kernel);
    if (module->images.count > images) drop_image(module);
    return NULL;
}

bool gpu_module_launch(GpuModule *module, ModuleKernel *kernel, const ModuleGeometry *geometry, void **arguments,
                       Status *status) {
    Gpu *gpu = (Gpu *)module->device;
    const unsigned *grid = geometry->grid, *block = geometry->block;
    if (!gpu_enter(gpu, status)) return false;
    if (gpu->methods->prepare_launch(gpu, kernel, geometry, status) &&
        gpu_module_carry(module, kernel->image, status)) {
        gpu->device.context->launches++;
        GPU_CALL(gpu, status, launch, kernel->function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                 geometry->shared_bytes, gpu->stream, arguments, NULL);
    }
    return gpu_leave(gpu, status);
}

bool gpu_module_compile(Vendor vendor, PortableInput input, const char *instance, const char *arch, Buffer *code,
                        Status *status) {
    Portable text = {0}, own = {0};
    if (portable_make(&text, input, status) && instance) {
        const PortableKernel *spelt = portable_find_template(&text, instance);
        if (spelt)
            portable_make_instance(&own, &text, instance, spelt->has_bounds ? MODULE_BLOCK_THREADS : 0, status);
        else
            fail_absent(&text, instance, status);
    }
    const char *source = buffer_text(instance ? &own.source : &text.source);
    if (status_ok(status) && !gpu_compile(vendor, source, SOURCE_MODULE, arch, code, status))
        portable_explain(&text, status);
    portable_free(&own);
    portable_free(&text);
    return status_ok(status);
}
