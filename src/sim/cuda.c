// The entry points of the CUDA driver. The only context is the one device's primary context, so the device
// serves as its handle, and a thread's stack of contexts is just a depth.

#include "launch.h"
#include "memory.h"
#include "pinned.h"

typedef unsigned long long device_pointer;

static bool initialized;

static struct device *gpu(void) { return device_find(CUDA, 0); }

static enum status check_initialized(void) {
    return initialized ? SUCCESS : fail(NOT_INITIALIZED, "cuInit has not been called");
}

static enum status check_context(void) {
    if (!initialized) return check_initialized();
    if (caller()->context_depth == 0) return fail(INVALID_CONTEXT, "this thread has no current context");
    return gpu()->retains ? SUCCESS : fail(INVALID_CONTEXT, "the current context has been released");
}

// The status of `work`, unless `check` fails first.
#define AFTER(check, work) (check() ? check() : (work))
#define CUDA_CALL(check, work) CALL(fail_on_request(UNKNOWN_ERROR), AFTER(check, work))
#define CUDA_RELEASE(check, work) RELEASE(fail_on_request(UNKNOWN_ERROR), AFTER(check, work))

static enum status initialize(unsigned flags) {
    if (flags) return fail(INVALID_VALUE, "the flags must be 0");
    initialized = true;
    return SUCCESS;
}

static enum status retain(struct device **context, int number) {
    if (!device_find(CUDA, number)) return INVALID_DEVICE;
    if (!context) return fail(INVALID_VALUE, "nowhere to put the context");
    *context = gpu();
    gpu()->retains++;
    return SUCCESS;
}

static enum status release(int number) {
    if (!device_find(CUDA, number)) return INVALID_DEVICE;
    if (gpu()->retains == 0) return fail(INVALID_CONTEXT, "the context has not been retained");
    gpu()->retains--;
    return SUCCESS;
}

static enum status push(const struct device *context) {
    if (context != gpu() || gpu()->retains == 0) return fail(INVALID_CONTEXT, "it is not a retained context");
    caller()->context_depth++;
    return SUCCESS;
}

static enum status pop(struct device **context) {
    if (caller()->context_depth == 0) return fail(INVALID_CONTEXT, "this thread has no context to pop");
    caller()->context_depth--;
    if (context) *context = gpu();
    return SUCCESS;
}

static enum status get_current(struct device **context) {
    if (!context) return fail(INVALID_VALUE, "nowhere to put the context");
    *context = caller()->context_depth ? gpu() : NULL;
    return SUCCESS;
}

// It records no detail of its own, which would replace the one being asked for.
static enum status describe(int status, const char **text) {
    return text && (*text = status_text(status)) ? SUCCESS : INVALID_VALUE;
}

static enum status allocate(device_pointer *address, size_t size) {
    if (!address) return fail(INVALID_VALUE, "nowhere to put the address");
    void *data = NULL;
    enum status status = memory_allocate(gpu(), size, &data);
    *address = (uintptr_t)data;
    return status;
}

static enum status get_version(int *version) {
    if (!version) return fail(INVALID_VALUE, "nowhere to put the version");
    *version = 1000 * CUDA_MAJOR_VERSION;
    return SUCCESS;
}

DEW_SIM_EXPORT int cuDriverGetVersion(int *version) {
    return CALL(fail_on_request(UNKNOWN_ERROR), get_version(version));
}

DEW_SIM_EXPORT int cuInit(unsigned flags) { return CALL(fail_on_request(UNKNOWN_ERROR), initialize(flags)); }

DEW_SIM_EXPORT int cuDeviceGetCount(int *count) { return CUDA_CALL(check_initialized, device_count(CUDA, count)); }

DEW_SIM_EXPORT int cuDeviceGet(int *device, int number) {
    return CUDA_CALL(check_initialized, device_get(CUDA, number, device));
}

DEW_SIM_EXPORT int cuDeviceGetName(char *name, int size, int device) {
    return CUDA_CALL(check_initialized, device_name(CUDA, device, name, size));
}

DEW_SIM_EXPORT int cuDeviceGetAttribute(int *value, int attribute, int device) {
    return CUDA_CALL(check_initialized, device_attribute(CUDA, device, attribute, value));
}

DEW_SIM_EXPORT int cuDeviceTotalMem_v2(size_t *bytes, int device) {
    return CUDA_CALL(check_initialized, device_memory(CUDA, device, bytes));
}

DEW_SIM_EXPORT int cuDevicePrimaryCtxRetain(struct device **context, int device) {
    return CUDA_CALL(check_initialized, retain(context, device));
}

DEW_SIM_EXPORT int cuDevicePrimaryCtxRelease_v2(int device) { return CUDA_RELEASE(check_initialized, release(device)); }

DEW_SIM_EXPORT int cuCtxPushCurrent_v2(struct device *context) { return CUDA_CALL(check_initialized, push(context)); }

DEW_SIM_EXPORT int cuCtxPopCurrent_v2(struct device **context) { return CUDA_RELEASE(check_initialized, pop(context)); }

DEW_SIM_EXPORT int cuCtxGetCurrent(struct device **context) {
    return CUDA_CALL(check_initialized, get_current(context));
}

DEW_SIM_EXPORT int cuGetErrorString(int status, const char **text) {
    if (text) *text = NULL;
    return CALL(UNKNOWN_ERROR, describe(status, text));
}

DEW_SIM_EXPORT int cuMemAlloc_v2(device_pointer *address, size_t size) {
    return CALL(fail_on_request(OUT_OF_MEMORY), AFTER(check_context, allocate(address, size)));
}

DEW_SIM_EXPORT int cuMemFree_v2(device_pointer address) {
    return CUDA_RELEASE(check_context, memory_free(gpu(), address));
}

DEW_SIM_EXPORT int cuMemHostAlloc(void **data, size_t size, unsigned flags) {
    return CUDA_CALL(check_context, pinned_allocate(size, flags, data));
}

DEW_SIM_EXPORT int cuMemFreeHost(void *data) { return CUDA_RELEASE(check_context, pinned_free(data)); }

DEW_SIM_EXPORT int cuMemcpyHtoDAsync_v2(device_pointer to, const void *from, size_t size, struct stream *stream) {
    return CUDA_CALL(check_context, stream_upload(gpu(), stream, to, from, size));
}

DEW_SIM_EXPORT int cuMemcpyDtoHAsync_v2(void *to, device_pointer from, size_t size, struct stream *stream) {
    return CUDA_CALL(check_context, stream_download(gpu(), stream, to, from, size));
}

DEW_SIM_EXPORT int cuMemcpyDtoDAsync_v2(device_pointer to, device_pointer from, size_t size, struct stream *stream) {
    return CUDA_CALL(check_context, stream_copy(gpu(), stream, to, from, size));
}

DEW_SIM_EXPORT int cuMemsetD8Async(device_pointer to, unsigned char value, size_t size, struct stream *stream) {
    return CUDA_CALL(check_context, stream_fill(gpu(), stream, to, value, size));
}

DEW_SIM_EXPORT int cuStreamCreate(struct stream **stream, unsigned flags) {
    return CUDA_CALL(check_context, stream_create(gpu(), flags, stream));
}

DEW_SIM_EXPORT int cuStreamSynchronize(struct stream *stream) {
    return CALL(stream_abandon(gpu(), stream), AFTER(check_context, stream_synchronize(gpu(), stream)));
}

DEW_SIM_EXPORT int cuStreamDestroy_v2(struct stream *stream) {
    return CUDA_RELEASE(check_context, stream_destroy(gpu(), stream));
}

DEW_SIM_EXPORT int cuModuleLoadData(struct module **module, const void *image) {
    return CUDA_CALL(check_context, module_load(gpu(), image, module));
}

DEW_SIM_EXPORT int cuModuleGetFunction(struct function **function, struct module *module, const char *name) {
    return CUDA_CALL(check_context, module_function(gpu(), module, name, function));
}

DEW_SIM_EXPORT int cuFuncSetAttribute(struct function *function, int attribute, int value) {
    return CUDA_CALL(check_context, module_set_attribute(gpu(), function, attribute, value));
}

DEW_SIM_EXPORT int cuModuleGetGlobal_v2(void **data, size_t *size, struct module *module, const char *name) {
    return CUDA_CALL(check_context, module_variable(gpu(), module, name, data, size));
}

DEW_SIM_EXPORT int cuModuleUnload(struct module *module) {
    return CUDA_RELEASE(check_context, module_unload(gpu(), module));
}

DEW_SIM_EXPORT int cuLaunchKernel(struct function *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                  unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                  struct stream *stream, void **arguments, void **extra) {
    const struct launch launch = {
        function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream, arguments, extra};
    return CUDA_CALL(check_context, launch_run(gpu(), &launch));
}

void dew_sim_push_context(void) {
    call_lock();
    initialized = true;
    gpu()->retains++;
    push(gpu());
    call_unlock();
}

bool dew_sim_pop_context(void) {
    call_lock();
    return call_end(pop(NULL) == SUCCESS && release(0) == SUCCESS);
}
