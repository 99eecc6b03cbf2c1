/* Modules: hand-written kernels, loaded on a GPU. */
#ifndef DEW_DEVICE_GPU_MODULE_H
#define DEW_DEVICE_GPU_MODULE_H

#include "device/device.h"
#include "emit/portable.h"

/* A kernel's arguments have 4 KB on both vendors. */
enum { MODULE_ARGUMENT_BYTES = 4096, MODULE_PARAMETERS = 512 };

typedef struct {
    char *name;
    void *function;
    const CxxFunction *spelling; /* NULL unless the text has just one of that name */
    unsigned granted_shared;     /* the dynamic shared memory that CUDA has agreed to, in bytes */
    size_t count;
    PortableParameter parameters[];
} ModuleKernel;

/* It starts zeroed. */
typedef struct {
    Device *device; /* NULL once it is closed */
    void *handle;
    PortableKernels spelt;
    LIST(ModuleKernel *) kernels; /* those asked for so far */
} GpuModule;

typedef struct {
    unsigned grid[3], block[3], shared_bytes;
} ModuleGeometry;

/* The texts must outlive the module. The caller closes it, whatever happens. */
bool gpu_module_open(GpuModule *module, Device *device, const char *included, const char *text, Status *status);
void gpu_module_close(GpuModule *module);

/* It lasts until the module is closed. */
ModuleKernel *gpu_module_find(GpuModule *module, const char *name, Status *status);
/* Queues a launch. `arguments` has the address of each one's bytes. */
bool gpu_module_launch(const GpuModule *module, ModuleKernel *kernel, const ModuleGeometry *geometry, void **arguments,
                       Status *status);

#endif
