/* A GPU's life and memory. All its work goes through one stream, its own or the host's, which keeps it in order. */
#include "device/gpu/gpu.h"

#include <stdio.h>

#include "device/cpu/workers.h"

bool gpu_check(const Gpu *gpu, const char *call, int code, Status *status) {
    return !code || status_fail_as(status, code == API_OUT_OF_MEMORY ? STATUS_NO_MEMORY : STATUS_ERROR,
                                   "%s failed on %s: %s (code %d)", call, gpu->device.name,
                                   gpu->methods->driver_error(gpu->driver, code), code);
}

bool gpu_check_found(const Gpu *gpu, const char *call, int code, Status *status) {
    if (code != API_NOT_FOUND) return gpu_check(gpu, call, code, status);
    gpu->methods->driver_error(gpu->driver, code); /* or HIP would keep it for the host to find */
    return false;
}

/* A context takes time and memory, so a device that is only listed gets none. */
static bool start(Gpu *gpu, Status *status) {
    if (!gpu->methods->attach(gpu, status) || !gpu->methods->enter(gpu, status)) return false;
    if (GPU_CALL(gpu, status, create_stream, &gpu->own_stream, API_STREAM_NON_BLOCKING)) {
        gpu->stream = gpu->own_stream;
        return true;
    }
    gpu->own_stream = NULL;
    return gpu_leave(gpu, status);
}

bool gpu_enter(Gpu *gpu, Status *status) {
    if (driver_is_forked(gpu->driver))
        return status_fail(status, "%s cannot be used after a fork, since the parent process has used it",
                           gpu->device.name);
    return gpu->own_stream ? gpu->methods->enter(gpu, status) : start(gpu, status);
}

bool gpu_leave(Gpu *gpu, Status *status) { return gpu->methods->leave(gpu, status) && status_ok(status); }

#define ENTERED(gpu, status, work) (gpu_enter(gpu, status) && ((void)(work), gpu_leave(gpu, status)))

static bool allocate(Device *device, size_t bytes, void **memory, Status *status) {
    Gpu *gpu = (Gpu *)device;
    if (!gpu_enter(gpu, status)) return false;
    bool allocated = GPU_CALL(gpu, status, allocate, memory, bytes);
    if (gpu_leave(gpu, status)) return true;
    if (allocated) device->methods->release(device, *memory, bytes);
    if (status->code == STATUS_NO_MEMORY) status_append(status, ", asking for %zu bytes", bytes);
    return false;
}

/* False if the device cannot be entered. At the process's exit the driver may already be gone. */
static bool try_releasing(Gpu *gpu, Resource resource) {
    Status ignored;
    status_clear(&ignored);
    if (!gpu_enter(gpu, &ignored)) return false;
    GPU_CALL(gpu, &ignored, sync, gpu->stream);
    switch (resource.kind) {
    case RESOURCE_MEMORY: GPU_CALL(gpu, &ignored, release, resource.handle); break;
    case RESOURCE_PINNED: GPU_CALL(gpu, &ignored, release_pinned, resource.handle); break;
    case RESOURCE_MODULE: GPU_CALL(gpu, &ignored, unload, resource.handle); break;
    }
    gpu_leave(gpu, &ignored);
    return true;
}

void gpu_let_go(Gpu *gpu, Resource resource) {
    Status ignored;
    status_clear(&ignored);
    if (resource.handle && !try_releasing(gpu, resource)) (void)LIST_PUSH(gpu->leftovers, resource, &ignored);
}

static void release(Device *device, void *memory, size_t bytes) {
    (void)bytes;
    gpu_let_go((Gpu *)device, (Resource){memory, RESOURCE_MEMORY});
}

static bool upload(Device *device, void *to, const void *from, size_t bytes, Status *status) {
    return ENTERED((Gpu *)device, status, gpu_upload((Gpu *)device, to, from, bytes, status));
}

static bool download(Device *device, void *to, const void *from, size_t bytes, Status *status) {
    return ENTERED((Gpu *)device, status, gpu_download((Gpu *)device, to, from, bytes, status));
}

static bool copy(Device *device, void *to, const void *from, size_t bytes, Status *status) {
    Gpu *gpu = (Gpu *)device;
    return ENTERED(gpu, status, GPU_CALL(gpu, status, copy, to, from, bytes, gpu->stream));
}

static bool zero(Device *device, void *to, size_t bytes, Status *status) {
    Gpu *gpu = (Gpu *)device;
    return ENTERED(gpu, status, GPU_CALL(gpu, status, fill, to, 0, bytes, gpu->stream));
}

static bool sync(Device *device, Status *status) {
    Gpu *gpu = (Gpu *)device;
    return !gpu->own_stream || ENTERED(gpu, status, GPU_CALL(gpu, status, sync, gpu->stream));
}

bool gpu_set_stream(Device *device, void *stream, Status *status) {
    Gpu *gpu = (Gpu *)device;
    if (!gpu_enter(gpu, status)) return false;
    device->on_host_stream = stream != DEW_OWN_STREAM;
    if (!device->on_host_stream) stream = gpu->own_stream;
    if (stream != gpu->stream) GPU_CALL(gpu, status, sync, gpu->stream);
    gpu->stream = stream;
    return gpu_leave(gpu, status);
}

/* Memory with a hold of its own on the device's context. */
typedef struct {
    Gpu gpu;
    void *memory;
} Orphan;

static void release_orphan(void *argument) {
    Orphan *orphan = argument;
    Gpu *gpu = &orphan->gpu;
    Status ignored;
    status_clear(&ignored);
    if (!driver_is_forked(gpu->driver)) {
        (void)ENTERED(gpu, &ignored, GPU_CALL(gpu, &ignored, release, orphan->memory));
        gpu->methods->detach(gpu);
    }
    free(orphan);
}

static bool disown(Device *device, void *memory, size_t bytes, Owner *owner, Status *status) {
    Orphan *orphan = memory_copy(&(Orphan){*(Gpu *)device, memory}, sizeof(Orphan), status);
    (void)bytes;
    if (!orphan) return false;
    orphan->gpu.context = NULL;
    if (!orphan->gpu.methods->attach(&orphan->gpu, status)) {
        free(orphan);
        return false;
    }
    *owner = (Owner){release_orphan, orphan};
    return true;
}

static void close(Device *device) {
    Gpu *gpu = (Gpu *)device;
    Status ignored;
    status_clear(&ignored);
    gpu_close_blas(gpu);
    for (size_t i = 0; i < COUNT_OF(gpu->sorts); i++) gpu_unload(gpu, &gpu->sorts[i]);
    release(device, gpu->partials.memory, 0);
    release(device, gpu->uniforms.memory, 0);
    gpu_let_go(gpu, (Resource){gpu->staging.memory, RESOURCE_PINNED});
    for (uint32_t i = 0; i < gpu->leftovers.count; i++) try_releasing(gpu, gpu->leftovers.items[i]);
    free(gpu->leftovers.items);
    if (gpu->own_stream) (void)ENTERED(gpu, &ignored, GPU_CALL(gpu, &ignored, destroy_stream, gpu->own_stream));
    if (!driver_is_forked(gpu->driver)) gpu->methods->detach(gpu);
    workers_release();
    free(gpu);
}

static int count_with(const Driver *driver, Vendor vendor, Status *status) {
    int count = 0, code = driver->count.call(&count);
    if (code)
        status_fail(status, "%s failed: %s (code %d)", driver->count.name,
                    vendor_methods(vendor)->driver_error(driver, code), code);
    else if (count < 1)
        status_fail(status, "%s finds no GPU", vendor_methods(vendor)->driver.title);
    return status_ok(status) ? count : 0;
}

int gpu_count(Vendor vendor, Status *status) {
    const Driver *driver = driver_load(vendor, false, status);
    return driver ? count_with(driver, vendor, status) : 0;
}

static bool describe(Gpu *gpu, int number, Status *status) {
    Device *device = &gpu->device;
    const VendorMethods *methods = gpu->methods;
    int integrated = 0;
    bool described =
        GPU_CALL(gpu, status, get, &gpu->handle, number) &&
        GPU_CALL(gpu, status, name, device->model, sizeof device->model - 1, gpu->handle) &&
        GPU_CALL(gpu, status, memory, &device->memory, gpu->handle) &&
        GPU_CALL(gpu, status, attribute, &device->warp_size, methods->warp_size_attribute, gpu->handle) &&
        GPU_CALL(gpu, status, attribute, &gpu->multiprocessors, methods->multiprocessors_attribute, gpu->handle) &&
        GPU_CALL(gpu, status, attribute, &integrated, methods->integrated_attribute, gpu->handle) &&
        methods->describe(gpu, status);
    device->is_integrated = integrated != 0;
    return described;
}

Device *gpu_open(Context *context, Vendor vendor, bool simulated, int number, const char *name, Status *status) {
    static const DeviceMethods methods = {
        .close = close,
        .allocate = allocate,
        .release = release,
        .upload = upload,
        .download = download,
        .copy = copy,
        .zero = zero,
        .sync = sync,
        .compile = gpu_compile_kernel,
        .discard = gpu_discard_kernel,
        .launch = gpu_launch,
        .disown = disown,
        .sort = gpu_sort,
        .can_multiply = gpu_can_multiply,
        .multiply = gpu_multiply,
    };
    const Driver *driver = driver_load(vendor, simulated, status);
    int count = driver ? count_with(driver, vendor, status) : 0;
    if (count && number >= count)
        status_fail(status, "there %s only %d %s GPU%s", count == 1 ? "is" : "are", count, vendor_names[vendor],
                    count == 1 ? "" : "s");
    Gpu *gpu = status_ok(status) ? NEW(Gpu, 1, status) : NULL;
    if (!gpu) return NULL;
    *gpu = (Gpu){{&methods, context, vendor_names[vendor], .fuses = true, .guards = simulated, .number = number},
                 vendor,
                 simulated,
                 vendor_methods(vendor),
                 .driver = driver};
    snprintf(gpu->device.name, sizeof gpu->device.name, "%s", name);
    if (!describe(gpu, number, status) || !gpu_choose_compiler(gpu, status)) {
        free(gpu);
        return NULL;
    }
    workers_retain(); /* for transfers */
    return &gpu->device;
}
