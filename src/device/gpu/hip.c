/* What is particular to HIP and hipRTC. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "device/gpu/gpu.h"
#include "device/gpu/search.h"

/* HIP also keeps a failure as the thread's last error, where the host would come upon it. */
static const char *driver_error(const Driver *driver, int code) {
    const char *text = driver->hipGetErrorString.call(code);
    driver->hipGetLastError.call();
    return text ? text : "unknown error";
}

static const char *compiler_error(const Compiler *compiler, int code) {
    return compiler->hiprtcGetErrorString.call(code);
}

static bool describe(Gpu *gpu, Status *status) {
    int (*get_properties)(void *properties, int device);
    _Alignas(16) char properties[API_HIP_PROPERTIES_ROOM] = {0};
    bool recent = library_find(gpu->driver->library, "hipGetDevicePropertiesR0600", &get_properties);
    if (!recent && !library_find(gpu->driver->library, "hipGetDeviceProperties", &get_properties))
        return status_fail(status, "the HIP runtime has no hipGetDeviceProperties");
    if (!gpu_check(gpu, "hipGetDeviceProperties", get_properties(properties, gpu->handle), status)) return false;
    snprintf(gpu->device.arch, sizeof gpu->device.arch, "%.63s",
             properties + (recent ? API_HIP_ARCH_OFFSET_R0600 : API_HIP_ARCH_OFFSET));
    return true;
}

static bool attach(Gpu *gpu, Status *status) {
    (void)gpu;
    (void)status;
    return true;
}
static void detach(Gpu *gpu) { (void)gpu; }

static bool enter(Gpu *gpu, Status *status) {
    return GPU_CALL(gpu, status, hipGetDevice, &gpu->host_device) &&
           (gpu->host_device == gpu->handle || GPU_CALL(gpu, status, hipSetDevice, gpu->handle));
}

static bool leave(Gpu *gpu, Status *status) {
    return gpu->host_device == gpu->handle || GPU_CALL(gpu, status, hipSetDevice, gpu->host_device);
}

/* HIP counts the threads along each axis in 32 bits, and some versions let that count wrap. */
static bool prepare_launch(Gpu *gpu, ModuleKernel *kernel, const ModuleGeometry *geometry, Status *status) {
    for (int axis = 0; axis < 3; axis++) {
        unsigned long long threads = (unsigned long long)geometry->grid[axis] * geometry->block[axis];
        if (threads > UINT32_MAX)
            return status_fail(status,
                               "the grid times the block of '%s' is %llu threads along %c, past the limit of %u "
                               "on %s",
                               kernel->name, threads, "xyz"[axis], UINT32_MAX, gpu -> device.name);
    }
    return true;
}

/* Whether hipRTC has its device libraries shows only when it compiles. */
static Fit screen(const Compiler *compiler, const Gpu *gpu, Status *status) {
    (void)compiler;
    (void)gpu;
    (void)status;
    return MAY_FIT;
}

static bool equip(const Compiler *compiler, Status *status) {
    (void)compiler;
    (void)status;
    return true;
}

/* hipRTC either links its code object manager, or opens the one beside it. */
static void *find_comgr(const Compiler *compiler) {
    static const char *const files[] = {"libamd_comgr.so.3", "libamd_comgr.so.2"};
    void *comgr = dlsym(compiler->library, "amd_comgr_get_isa_name") ? compiler->library : NULL;
    for (size_t i = 0; i < COUNT_OF(files) && !comgr; i++) comgr = library_open_beside(compiler->path, files[i]);
    for (size_t i = 0; i < COUNT_OF(files) && !comgr; i++) comgr = dlopen(files[i], RTLD_NOW | RTLD_LOCAL);
    return comgr;
}

/* Whether each of the features after the processor's name, as in gfx90a:sramecc+:xnack-, is one that it has. */
static bool has_features(void *comgr, const char *isa, const char *features) {
    typedef struct {
        uint64_t handle;
    } Metadata;
    int (*metadata)(const char *isa, Metadata *root), (*lookup)(Metadata map, const char *key, Metadata *value),
        (*destroy)(Metadata node);
    Metadata root, list, entry;
    bool sramecc = !strncmp(features, ":sramecc+", 9) || !strncmp(features, ":sramecc-", 9);
    const char *rest = features + (sramecc ? 9 : 0);
    bool xnack = !strcmp(rest, ":xnack+") || !strcmp(rest, ":xnack-");
    if (*rest && !xnack) return false;
    if (!*features || !library_find(comgr, "amd_comgr_get_isa_metadata", &metadata)) return true;
    if (!library_find(comgr, "amd_comgr_metadata_lookup", &lookup) ||
        !library_find(comgr, "amd_comgr_destroy_metadata", &destroy) || metadata(isa, &root))
        return false;
    bool listed = !lookup(root, "Features", &list), has = listed;
    for (int i = 0; has && i < 2; i++)
        if ((i ? xnack : sramecc) && (has = !lookup(list, i ? "xnack" : "sramecc", &entry))) destroy(entry);
    if (listed) destroy(list);
    destroy(root);
    return has;
}

/* hipRTC ends the process on an architecture that it does not know, so its own comgr is asked first. */
static bool settle_arch(const Compiler *compiler, const Gpu *gpu, char *arch, size_t size, Status *status) {
    int (*get_count)(size_t * count), (*get_name)(size_t index, const char **name);
    void *comgr = find_comgr(compiler);
    size_t count = 0, length = strcspn(arch, ":");
    (void)size;
    (void)gpu;
    if (!comgr || !library_find(comgr, "amd_comgr_get_isa_count", &get_count) ||
        !library_find(comgr, "amd_comgr_get_isa_name", &get_name))
        return status_fail(status, "hipRTC's code object manager, libamd_comgr, was not found");
    int code = get_count(&count);
    if (code) return status_fail(status, "amd_comgr_get_isa_count failed (code %d)", code);
    for (size_t i = 0; i < count; i++) {
        const char *isa;
        if ((code = get_name(i, &isa))) return status_fail(status, "amd_comgr_get_isa_name failed (code %d)", code);
        const char *processor = strstr(isa, "--");
        if (processor && strlen(processor + 2) == length && !strncmp(processor + 2, arch, length) &&
            has_features(comgr, isa, arch + length))
            return true;
    }
    return status_fail(status, "this hipRTC does not know the architecture '%s'", arch);
}

const VendorMethods hip_methods = {
    .toolkit_variables = {"ROCM_PATH", "HIP_PATH"},
    .toolkit_folder = "/opt/rocm",
    .driver = {"the HIP runtime",
               "DEW_HIP_LIBRARY",
               {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"}},
    /* Early in ROCm 5 it was part of the runtime. */
    .compiler = {"hipRTC",
                 "DEW_HIPRTC_LIBRARY",
                 {"libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so.5", "libhiprtc.so", "libamdhip64.so.5"}},
    .blas = {"hipBLAS",
             "DEW_HIPBLAS_LIBRARY",
             {"libhipblas.so.3", "libhipblas.so.2", "libhipblas.so.1", "libhipblas.so.0", "libhipblas.so"}},
    .as_it_is = API_HIP_AS_IT_IS,
    .blas_out_of_memory = API_HIP_BLAS_OUT_OF_MEMORY,
    .has_one_version = true,
    .warp_size_attribute = API_HIP_WARP_SIZE,
    .multiprocessors_attribute = API_HIP_MULTIPROCESSORS,
    .integrated_attribute = API_HIP_INTEGRATED,
    .driver_error = driver_error,
    .compiler_error = compiler_error,
    .describe = describe,
    .attach = attach,
    .detach = detach,
    .enter = enter,
    .leave = leave,
    .prepare_launch = prepare_launch,
    .arch_option = "--offload-arch=",
    .options = {[SOURCE_KERNEL] = "-ffp-contract=off", [SOURCE_MODULE] = "-std=c++17", [SOURCE_OTHER] = ""},
    .screen = screen,
    .equip = equip,
    .settle_arch = settle_arch,
};
