/* A GPU, as the launch layer and the vendors' own files share it. */
#ifndef DEW_DEVICE_GPU_GPU_H
#define DEW_DEVICE_GPU_GPU_H

#include "device/gpu/text/text.h"
#include "device/gpu/vendor.h"

/* Memory that a launch or a transfer needs for itself, kept for the next. */
typedef struct {
    void *memory;
    size_t bytes;
} Scratch;

typedef enum { RESOURCE_MEMORY, RESOURCE_PINNED, RESOURCE_MODULE } ResourceKind;

typedef struct {
    void *handle;
    ResourceKind kind;
} Resource;

/* Loaded code, and the one function that was asked for with it. */
typedef struct {
    void *module, *function;
} GpuCode;

struct Gpu {
    Device device;
    Vendor vendor;
    bool simulated;
    const VendorMethods *methods;
    const Driver *driver;
    Compiler *compiler; /* which may not be open yet */
    int driver_version; /* CUDA's, as 1000 * major + 10 * minor */
    int handle, multiprocessors;
    int host_device;  /* HIP's current one, while ours is entered */
    void *context;    /* CUDA's primary one */
    void *own_stream; /* NULL until the device is first used */
    void *stream;     /* that work goes to: that one, or the host's */
    Scratch partials, uniforms;
    Scratch staging;     /* pinned host memory */
    GpuCode sorts[4];    /* by the sizes of the values and of the positions, each loaded when first needed */
    const GpuBlas *blas; /* NULL until it is first needed, as is its handle */
    void *blas_handle;
    LIST(Resource) leftovers; /* that could not be released, and are tried again as the device closes */
};

/* Makes a checked call of the driver. */
#define GPU_CALL(gpu, status, field, ...) \
    gpu_check(gpu, (gpu)->driver->field.name, (gpu)->driver->field.call(__VA_ARGS__), status)
bool gpu_check(const Gpu *gpu, const char *call, int code, Status *status);
/* Of a search for a symbol: false with no failure if there is none. */
bool gpu_check_found(const Gpu *gpu, const char *call, int code, Status *status);

/* After a successful gpu_enter comes gpu_leave, which gives whether all went well. */
bool gpu_enter(Gpu *gpu, Status *status);
bool gpu_leave(Gpu *gpu, Status *status);

/* Waits for queued work, which may use it. It has nobody to tell of a failure. */
void gpu_let_go(Gpu *gpu, Resource resource);

/* transfer.c: these need the device entered. Both wait, so that the host's memory is free again when they return. */
bool gpu_upload(Gpu *gpu, void *to, const void *from, size_t bytes, Status *status);
bool gpu_download(Gpu *gpu, void *to, const void *from, size_t bytes, Status *status);

/* choice.c: finds a compiler whose code this GPU can run. Without one, the status says what is wrong with each. */
bool gpu_choose_compiler(Gpu *gpu, Status *status);

/* load.c: compiles a text, through the disk cache. `entry` may be NULL. The caller unloads the code, whatever happens.
 */
bool gpu_load(Gpu *gpu, const char *source, SourceKind kind, const char *entry, GpuCode *code, Status *status);
void gpu_unload(Gpu *gpu, GpuCode *code);

/* The methods that launch.c supplies. */
bool gpu_compile_kernel(Device *device, const Kernel *kernel, void **compiled, Status *status);
void gpu_discard_kernel(Device *device, void *compiled);
bool gpu_launch(Device *device, const Kernel *kernel, void *compiled, const Launch *launch, Status *status);

/* sort.c, multiply.c */
bool gpu_sort(Device *device, const Sorting *sorting, Status *status);
bool gpu_can_multiply(Device *device, Status *status);
bool gpu_multiply(Device *device, const Multiplication *multiplication, Status *status);
void gpu_close_blas(Gpu *gpu);

/* The most blocks for each multiprocessor. A map has many, so that the last ones leave little idle. Each block of a
 * fold costs a partial result, so it has a few waves of them, which come out even at most occupancies. */
enum { MAP_BLOCKS = 64, FOLD_BLOCKS = 12 };

static inline size_t gpu_most_blocks(const Gpu *gpu, size_t each) { return (size_t)gpu->multiprocessors * each; }

typedef struct {
    GpuCode code;
    Prepared prepared;
} GpuKernel;

/* A call of a kernel. */
typedef struct {
    Gpu *gpu;
    const Kernel *kernel;
    const GpuKernel *loaded;
    const Launch *launch;
    Status *status;
} GpuCall;

/* One of its launches. */
typedef struct {
    size_t grid[3];
    uint64_t count;
    char *partials;
    Layout layout;
} Pass;

/* A grid that gives each thread one group of the call's elements, or strides over them with `each` blocks for each
 * multiprocessor. */
size_t gpu_blocks_for_groups(const GpuCall *call, size_t each);

/* These need the device entered. The second is for a pass that ends in merge_blocks, and waits for that total. */
bool gpu_enqueue(const GpuCall *call, Pass *pass);
bool gpu_fetch_total(const GpuCall *call, Pass *pass, void *total);

/* collect.c: launches a kernel with a pattern, on a device that has not been entered. */
bool gpu_collect(const GpuCall *call);

#endif
