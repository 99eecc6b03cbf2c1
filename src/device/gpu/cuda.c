/* What is particular to CUDA and NVRTC. dew shares the primary context with the host, and never resets it. */
#include <dirent.h>
#include <stdio.h>
#include <string.h>

#include "device/gpu/gpu.h"
#include "device/gpu/locate.h"
#include "device/gpu/search.h"

static const char *driver_error(const Driver *driver, int code) {
    const char *text = NULL;
    return driver->cuGetErrorString.call(code, &text) || !text ? "unknown error" : text;
}

static const char *compiler_error(const Compiler *compiler, int code) {
    return compiler->nvrtcGetErrorString.call(code);
}

static bool describe(Gpu *gpu, Status *status) {
    int major, minor;
    if (!GPU_CALL(gpu, status, attribute, &major, API_CUDA_CAPABILITY_MAJOR, gpu->handle) ||
        !GPU_CALL(gpu, status, attribute, &minor, API_CUDA_CAPABILITY_MINOR, gpu->handle))
        return false;
    snprintf(gpu->device.arch, sizeof gpu->device.arch, "sm_%d%d", major, minor);
    return GPU_CALL(gpu, status, cuDriverGetVersion, &gpu->driver_version);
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

/* A kernel gets 48 KiB of shared memory in all, unless it asks for more. */
static bool prepare_launch(Gpu *gpu, ModuleKernel *kernel, const ModuleGeometry *geometry, Status *status) {
    unsigned bytes = geometry->shared_bytes;
    if (bytes <= kernel->granted_shared) return true;
    int asked = (int)size_min(bytes, INT_MAX);
    if (!GPU_CALL(gpu, status, cuFuncSetAttribute, kernel->function, API_CUDA_MOST_DYNAMIC_SHARED, asked)) {
        status_append(status, ", asking for %u bytes of dynamic shared memory for '%s'", bytes, kernel->name);
        return false;
    }
    kernel->granted_shared = bytes;
    return true;
}

#define NVRTC_CALL(compiler, status, field, ...) \
    check_nvrtc(compiler, (compiler)->field.name, (compiler)->field.call(__VA_ARGS__), status)

static bool check_nvrtc(const Compiler *compiler, const char *call, int code, Status *status) {
    return !code || status_fail(status, "%s failed: %s (code %d)", call, compiler_error(compiler, code), code);
}

static int capability_of(const char *arch) { return (int)strtol(arch + strlen("sm_"), NULL, 10); }

/* Machine code loads under any driver of its compiler's major version, or of a later one. */
static bool check_driver(const Gpu *gpu, int major, Status *status) {
    int version = gpu->driver_version;
    return major <= version / 1000 ||
           status_fail(status,
                       "NVRTC %d needs a driver for CUDA %d, but this one is for %d.%d: update the driver, or "
                       "use an older toolkit",
                       major, major, version / 1000, version % 1000 / 10);
}

static bool fail_dropped(int major, const char *arch, Status *status) {
    return status_fail(status, "NVRTC %d no longer compiles for %s: use an older CUDA toolkit", major, arch);
}

/* The major version in the name of NVRTC's file if the builtins of that version lie beside it, and both are whole;
 * else 0. */
static int installed_version(const Compiler *compiler) {
    static const char stem[] = "libnvrtc.so.";
    char folder[PATH_MAX], wanted[48];
    if (!realpath(compiler->path, folder) || !library_is_whole(folder)) return 0;
    char *slash = strrchr(folder, '/');
    if (strncmp(slash + 1, stem, strlen(stem)) != 0) return 0;
    char *rest;
    int major = (int)strtol(slash + 1 + strlen(stem), &rest, 10);
    /* pip's file has no minor version in its name, but comes in one package with its builtins. */
    bool has_minor = *rest == '.';
    int length = snprintf(wanted, sizeof wanted, "libnvrtc-builtins.so.%d.", major);
    if (has_minor) snprintf(wanted + length, sizeof wanted - length, "%d", (int)strtol(rest + 1, NULL, 10));
    *slash = '\0';

    DIR *listing = opendir(folder);
    if (!listing) return 0;
    bool found = false;
    for (const struct dirent *file; !found && (file = readdir(listing));) {
        char path[PATH_MAX];
        if (strncmp(file->d_name, wanted, strlen(wanted) + has_minor) != 0) continue;
        found = snprintf(path, sizeof path, "%s/%s", folder, file->d_name) < PATH_MAX && library_is_whole(path);
    }
    closedir(listing);
    return found ? major : 0;
}

static Fit screen(const Compiler *compiler, const Gpu *gpu, Status *status) {
    static const struct { int major, oldest_capability; } releases[] = {{11, 35}, {12, 50}, {13, 75}};
    int major = installed_version(compiler);
    if (!check_driver(gpu, major, status)) return DOES_NOT_FIT;
    for (size_t i = 0; i < COUNT_OF(releases); i++) {
        if (releases[i].major != major) continue;
        if (capability_of(gpu->device.arch) >= releases[i].oldest_capability) return FITS;
        fail_dropped(major, gpu->device.arch, status);
        return DOES_NOT_FIT;
    }
    return MAY_FIT;
}

/* NVRTC opens its builtins by their bare name, and has no run path to find them by. Once they are open, the name means
 * those. If they are not beside it they may still be on the system's path, and a compile will tell. */
static bool equip(const Compiler *compiler, Status *status) {
    int major, minor;
    char builtins[64];
    if (!NVRTC_CALL(compiler, status, nvrtcVersion, &major, &minor)) return false;
    snprintf(builtins, sizeof builtins, "libnvrtc-builtins.so.%d.%d", major, minor);
    library_open_beside(compiler->path, builtins);
    return true;
}

/* PTX serves only for a GPU that is newer than NVRTC, since a driver refuses the PTX of any later version. */
static bool settle_arch(const Compiler *compiler, const Gpu *gpu, char *arch, size_t size, Status *status) {
    int major, minor, count = 0, known[256], best = 0;
    if (!gpu) return true;
    if (!NVRTC_CALL(compiler, status, nvrtcVersion, &major, &minor) || !check_driver(gpu, major, status) ||
        !NVRTC_CALL(compiler, status, nvrtcGetNumSupportedArchs, &count))
        return false;
    if (count > (int)COUNT_OF(known)) return true;
    if (!NVRTC_CALL(compiler, status, nvrtcGetSupportedArchs, known)) return false;

    int wanted = capability_of(arch);
    for (int i = 0; i < count; i++)
        if (known[i] <= wanted && known[i] > best) best = known[i];
    if (best == wanted) return true;
    if (!best) return fail_dropped(major, arch, status);
    if (1000 * major + 10 * minor > gpu->driver_version)
        return status_fail(status, "NVRTC %d.%d does not know %s, and the driver is too old for its PTX", major, minor,
                           arch);
    snprintf(arch, size, "compute_%d", best);
    return true;
}

const VendorMethods cuda_methods = {
    .toolkit_variables = {"CUDA_PATH", "CUDA_HOME"},
    .toolkit_folder = "/usr/local/cuda",
    .driver = {"the CUDA driver", "DEW_CUDA_LIBRARY", {"libcuda.so.1"}},
    .compiler = {"NVRTC", "DEW_NVRTC_LIBRARY", {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2", "libnvrtc.so"}},
    .blas = {"cuBLAS", "DEW_CUBLAS_LIBRARY", {"libcublas.so.13", "libcublas.so.12", "libcublas.so.11", "libcublas.so"}},
    .as_it_is = API_CUDA_AS_IT_IS,
    .blas_out_of_memory = API_CUDA_BLAS_OUT_OF_MEMORY,
    .warp_size_attribute = API_CUDA_WARP_SIZE,
    .multiprocessors_attribute = API_CUDA_MULTIPROCESSORS,
    .integrated_attribute = API_CUDA_INTEGRATED,
    .driver_error = driver_error,
    .compiler_error = compiler_error,
    .describe = describe,
    .attach = attach,
    .detach = detach,
    .enter = enter,
    .leave = leave,
    .prepare_launch = prepare_launch,
    .arch_option = "-arch=",
    /* A module may have constexpr functions, which nvcc lets a kernel use although they do not say __device__. */
    .options = {[SOURCE_KERNEL] = "--fmad=false", [SOURCE_MODULE] = "-default-device", [SOURCE_OTHER] = ""},
    .screen = screen,
    .equip = equip,
    .settle_arch = settle_arch,
};
