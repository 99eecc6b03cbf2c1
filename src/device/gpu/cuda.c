/* What is particular to CUDA and NVRTC. dew shares the primary context with the host, and never resets it. */
#include <stdio.h>
#include <string.h>

#include "device/gpu/gpu.h"

static const char *driver_error(const Driver *driver, int code) {
    const char *text = NULL;
    return driver->cuGetErrorString.call(code, &text) || !text ? "unknown error" : text;
}

static const char *compiler_error(const Compiler *compiler, int code) {
    return compiler->nvrtcGetErrorString.call(code);
}

static bool read_arch(Gpu *gpu, Status *status) {
    int major, minor;
    if (!GPU_CALL(gpu, status, attribute, &major, API_CUDA_CAPABILITY_MAJOR, gpu->handle) ||
        !GPU_CALL(gpu, status, attribute, &minor, API_CUDA_CAPABILITY_MINOR, gpu->handle))
        return false;
    snprintf(gpu->device.arch, sizeof gpu->device.arch, "sm_%d%d", major, minor);
    return true;
}

static bool attach(Gpu *gpu, Status *status) {
    void *context = gpu->context;
    if (!context && !GPU_CALL(gpu, status, cuDevicePrimaryCtxRetain, &context, gpu->handle)) return false;
    gpu->context = context;
    return true;
}

static void detach(Gpu *gpu) {
    if (gpu->context) gpu->driver->cuDevicePrimaryCtxRelease_v2.call(gpu->handle);
}

static bool enter(Gpu *gpu, Status *status) { return GPU_CALL(gpu, status, cuCtxPushCurrent_v2, gpu->context); }
static bool leave(Gpu *gpu, Status *status) { return GPU_CALL(gpu, status, cuCtxPopCurrent_v2, &(void *){NULL}); }

/* A driver older than NVRTC refuses its PTX, so that serves only for a GPU that NVRTC does not know. */
static bool settle_arch(const Compiler *compiler, char *arch, size_t size, bool of_device, Status *status) {
    int count = 0, known[256], best = 0;
    if (!of_device) return true;
    int wanted = (int)strtol(arch + strlen("sm_"), NULL, 10), code = compiler->nvrtcGetNumSupportedArchs.call(&count);
    const char *call = code ? compiler->nvrtcGetNumSupportedArchs.name : compiler->nvrtcGetSupportedArchs.name;
    if (count > (int)COUNT_OF(known)) return true;
    if (code || (code = compiler->nvrtcGetSupportedArchs.call(known)))
        return status_fail(status, "%s failed: %s (code %d)", call, compiler_error(compiler, code), code);
    for (int i = 0; i < count; i++)
        if (known[i] <= wanted && known[i] > best) best = known[i];
    if (!best) return status_fail(status, "this NVRTC no longer compiles for %s: use an older CUDA toolkit", arch);
    if (best != wanted) snprintf(arch, size, "compute_%d", best);
    return true;
}

const VendorMethods cuda_methods = {
    .toolkit_variables = {"CUDA_PATH", "CUDA_HOME"},
    .toolkit_folder = "/usr/local/cuda",
    .driver = {"the CUDA driver", "DEW_CUDA_LIBRARY", {"libcuda.so.1"}},
    .compiler = {"NVRTC", "DEW_NVRTC_LIBRARY", {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2", "libnvrtc.so"}},
    .warp_size_attribute = API_CUDA_WARP_SIZE,
    .multiprocessors_attribute = API_CUDA_MULTIPROCESSORS,
    .driver_error = driver_error,
    .compiler_error = compiler_error,
    .read_arch = read_arch,
    .attach = attach,
    .detach = detach,
    .enter = enter,
    .leave = leave,
    .arch_option = "-arch=",
    .no_contraction_option = "--fmad=false",
    .settle_arch = settle_arch,
};
