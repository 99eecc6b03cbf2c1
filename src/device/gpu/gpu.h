/* A GPU, as the launch layer and the vendors' own files share it. */
#ifndef DEW_DEVICE_GPU_GPU_H
#define DEW_DEVICE_GPU_GPU_H

#include "device/gpu/vendor.h"
#include "emit/frame.h"

/* Device memory that a launch needs for itself, kept for the next. */
typedef struct {
    void *memory;
    size_t bytes;
} Scratch;

/* Memory or a module. */
typedef struct {
    void *handle;
    bool is_module;
} Resource;

struct Gpu {
    Device device;
    Vendor vendor;
    bool simulated;
    const VendorMethods *methods;
    const Driver *driver;
    int handle, multiprocessors;
    int host_device;  /* HIP's current one, while ours is entered */
    void *context;    /* CUDA's primary one */
    void *own_stream; /* NULL until the device is first used */
    void *stream;     /* that work goes to: that one, or the host's */
    Scratch partials, uniforms;
    LIST(Resource) leftovers; /* that could not be released, and are tried again as the device closes */
};

/* Makes a checked call of the driver. */
#define GPU_CALL(gpu, status, field, ...) \
    gpu_check(gpu, (gpu)->driver->field.name, (gpu)->driver->field.call(__VA_ARGS__), status)
bool gpu_check(const Gpu *gpu, const char *call, int code, Status *status);

/* After a successful gpu_enter comes gpu_leave, which gives whether all went well. */
bool gpu_enter(Gpu *gpu, Status *status);
bool gpu_leave(Gpu *gpu, Status *status);

/* Waits for queued work, which may use it. It has nobody to tell of a failure. */
void gpu_let_go(Gpu *gpu, Resource resource);

/* These need the device entered. Both wait, so that the host's memory is free again when they return. */
bool gpu_upload(Gpu *gpu, void *to, const void *from, size_t bytes, Status *status);
bool gpu_download(Gpu *gpu, void *to, const void *from, size_t bytes, Status *status);

/* Loaded code, and the one function that was asked for with it. */
typedef struct {
    void *module, *function;
} GpuCode;

/* load.c: compiles a text, through the disk cache. `exact` keeps the compiler from fusing on its own, and `entry` may
 * be NULL. The caller unloads the code, whatever happens. */
bool gpu_load(Gpu *gpu, const char *source, bool exact, const char *entry, GpuCode *code, Status *status);
void gpu_unload(Gpu *gpu, GpuCode *code);

/* The methods that launch.c supplies. */
bool gpu_compile_kernel(Device *device, const Kernel *kernel, void **compiled, Status *status);
void gpu_discard_kernel(Device *device, void *compiled);
bool gpu_launch(Device *device, const Kernel *kernel, void *compiled, const Launch *launch, Status *status);

/* Blocks for each multiprocessor. A map has many, so that the last ones leave little idle; a reduction has
 * about as many as can be resident, since each costs a fold and a partial result. */
enum { MAP_BLOCKS = 64, REDUCTION_BLOCKS = 8 };

typedef struct {
    GpuCode code;
    size_t block_span; /* elements that a block covers at a time */
} GpuKernel;

/* One launch of a kernel. */
typedef struct {
    size_t grid[3];
    uint64_t count;
    void *partials;
    Layout layout;
} Pass;

/* Needs the device entered. */
bool gpu_enqueue(Gpu *gpu, const Kernel *kernel, const GpuKernel *loaded, const Launch *launch, Pass *pass,
                 Status *status);
/* collect.c: launches a kernel with a pattern. */
bool gpu_collect(Gpu *gpu, const Kernel *kernel, const GpuKernel *loaded, const Launch *launch, Status *status);

#endif
