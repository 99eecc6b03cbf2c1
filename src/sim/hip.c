// The entry points of the HIP runtime. Each thread has a current device, and remembers its last error.

#include "launch.h"
#include "memory.h"
#include "pinned.h"

#include <stdio.h>
#include <string.h>

// The layout of hipDeviceProp_t in ROCm 6, as far as it is filled in.
struct properties {
    char name[256];
    char before_architecture[904];
    char architecture[256];
    char rest[56];
};
_Static_assert(offsetof(struct properties, architecture) == 1160, "gcnArchName");

static struct device *current(void) { return device_find(HIP, caller()->hip_device); }

static enum status remember(enum status status) {
    if (status) caller()->hip_error = status;
    return status;
}

#define HIP_CALL_OR(failure, work) CALL(remember(failure), remember(work))
#define HIP_CALL(work) HIP_CALL_OR(fail_on_request(UNKNOWN_ERROR), work)
#define HIP_RELEASE(work) RELEASE(remember(fail_on_request(UNKNOWN_ERROR)), remember(work))

static enum status set_device(int number) { return device_get(HIP, number, &caller()->hip_device); }

static enum status get_properties(struct properties *properties, int number) {
    const struct device *device = device_find(HIP, number);
    if (!device) return INVALID_DEVICE;
    if (!properties) return fail(INVALID_VALUE, "nowhere to put the properties");
    memset(properties, 0, sizeof *properties);
    snprintf(properties->name, sizeof properties->name, "%s", device->name);
    snprintf(properties->architecture, sizeof properties->architecture, "%s", device->architecture);
    return SUCCESS;
}

static int take_last_error(void) {
    int error = caller()->hip_error;
    caller()->hip_error = SUCCESS;
    return error;
}

DEW_SIM_EXPORT int hipInit(unsigned flags) {
    return HIP_CALL(flags ? fail(INVALID_VALUE, "the flags must be 0") : SUCCESS);
}

DEW_SIM_EXPORT int hipGetDeviceCount(int *count) { return HIP_CALL(device_count(HIP, count)); }

DEW_SIM_EXPORT int hipDeviceGet(int *device, int number) { return HIP_CALL(device_get(HIP, number, device)); }

DEW_SIM_EXPORT int hipDeviceGetName(char *name, int size, int device) {
    return HIP_CALL(device_name(HIP, device, name, size));
}

DEW_SIM_EXPORT int hipDeviceGetAttribute(int *value, int attribute, int device) {
    return HIP_CALL(device_attribute(HIP, device, attribute, value));
}

DEW_SIM_EXPORT int hipDeviceTotalMem(size_t *bytes, int device) { return HIP_CALL(device_memory(HIP, device, bytes)); }

DEW_SIM_EXPORT int hipGetDevicePropertiesR0600(struct properties *properties, int device) {
    return HIP_CALL(get_properties(properties, device));
}

DEW_SIM_EXPORT int hipGetDevice(int *device) { return HIP_CALL(device_get(HIP, caller()->hip_device, device)); }

DEW_SIM_EXPORT int hipSetDevice(int device) { return HIP_CALL(set_device(device)); }

DEW_SIM_EXPORT const char *hipGetErrorString(int status) {
    call_begin(__func__, false);
    const char *text = status_text(status);
    call_unlock();
    return text ? text : "unknown error";
}

DEW_SIM_EXPORT int hipGetLastError(void) { return RELEASE(fail_on_request(UNKNOWN_ERROR), take_last_error()); }

DEW_SIM_EXPORT int hipMalloc(void **data, size_t size) {
    return HIP_CALL_OR(fail_on_request(OUT_OF_MEMORY), memory_allocate(current(), size, data));
}

DEW_SIM_EXPORT int hipFree(void *data) { return HIP_RELEASE(memory_free(current(), (uintptr_t)data)); }

DEW_SIM_EXPORT int hipHostMalloc(void **data, size_t size, unsigned flags) {
    return HIP_CALL(pinned_allocate(size, flags, data));
}

DEW_SIM_EXPORT int hipHostFree(void *data) { return HIP_RELEASE(pinned_free(data)); }

DEW_SIM_EXPORT int hipMemcpyHtoDAsync(void *to, void *from, size_t size, struct stream *stream) {
    return HIP_CALL(stream_upload(current(), stream, (uintptr_t)to, from, size));
}

DEW_SIM_EXPORT int hipMemcpyDtoHAsync(void *to, void *from, size_t size, struct stream *stream) {
    return HIP_CALL(stream_download(current(), stream, to, (uintptr_t)from, size));
}

DEW_SIM_EXPORT int hipMemcpyDtoDAsync(void *to, void *from, size_t size, struct stream *stream) {
    return HIP_CALL(stream_copy(current(), stream, (uintptr_t)to, (uintptr_t)from, size));
}

DEW_SIM_EXPORT int hipMemsetD8Async(void *to, unsigned char value, size_t size, struct stream *stream) {
    return HIP_CALL(stream_fill(current(), stream, (uintptr_t)to, value, size));
}

DEW_SIM_EXPORT int hipStreamCreateWithFlags(struct stream **stream, unsigned flags) {
    return HIP_CALL(stream_create(current(), flags, stream));
}

DEW_SIM_EXPORT int hipStreamSynchronize(struct stream *stream) {
    return HIP_CALL_OR(stream_abandon(current(), stream), stream_synchronize(current(), stream));
}

DEW_SIM_EXPORT int hipStreamDestroy(struct stream *stream) { return HIP_RELEASE(stream_destroy(current(), stream)); }

DEW_SIM_EXPORT int hipModuleLoadData(struct module **module, const void *image) {
    return HIP_CALL(module_load(current(), image, module));
}

DEW_SIM_EXPORT int hipModuleGetFunction(struct function **function, struct module *module, const char *name) {
    return HIP_CALL(module_function(current(), module, name, function));
}

DEW_SIM_EXPORT int hipModuleGetGlobal(void **data, size_t *size, struct module *module, const char *name) {
    return HIP_CALL(module_variable(current(), module, name, data, size));
}

DEW_SIM_EXPORT int hipModuleUnload(struct module *module) { return HIP_RELEASE(module_unload(current(), module)); }

DEW_SIM_EXPORT int hipModuleLaunchKernel(struct function *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                         unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                         struct stream *stream, void **arguments, void **extra) {
    const struct launch launch = {
        function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream, arguments, extra};
    return HIP_CALL(launch_run(current(), &launch));
}

void dew_sim_current(int *hip_device, int *context_depth) {
    call_lock();
    *hip_device = caller()->hip_device;
    *context_depth = caller()->context_depth;
    call_unlock();
}

bool dew_sim_set_hip_device(int number) {
    call_lock();
    return call_end(set_device(number)) == SUCCESS;
}
