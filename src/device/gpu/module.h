/* Modules: hand-written kernels, loaded on a GPU.
 *
 * A module's text is compiled once as it is, and once more for each instance of a template. Each of those *images* has
 * variables of its own, so their values are carried to whichever is about to be used. */
#ifndef DEW_DEVICE_GPU_MODULE_H
#define DEW_DEVICE_GPU_MODULE_H

#include "device/device.h"
#include "emit/module/portable.h"

/* A kernel's arguments have 4 KB on both vendors. */
enum { MODULE_ARGUMENT_BYTES = 4096, MODULE_PARAMETERS = 512, MODULE_BLOCK_THREADS = 1024 };

typedef struct {
    void *memory; /* NULL if the image lacks the variable */
    size_t bytes;
} ModuleVariable;

typedef struct {
    void *handle;
    ModuleVariable *variables; /* one for each of the text's, once they have been needed */
} ModuleImage;

typedef struct {
    char *name;
    void *function;
    const CxxFunction *spelling; /* NULL unless the text has just one of that name */
    uint32_t image;              /* 0 unless it is an instance, which takes its arguments as one */
    unsigned most_threads;       /* of an instance that has been compiled for such blocks; or 0 */
    unsigned granted_shared;     /* the dynamic shared memory that CUDA has agreed to, in bytes */
    size_t count;
    PortableParameter parameters[];
} ModuleKernel;

/* The variable that a name has been found to mean. */
typedef struct {
    uint32_t number;
    PortableParameter element;
} ModuleName;

/* It starts zeroed. */
typedef struct {
    Device *device; /* NULL once it is closed */
    Portable text;
    LIST(ModuleImage) images;
    uint32_t current;             /* the image whose variables have the latest values */
    LIST(ModuleKernel *) kernels; /* those asked for so far */
    Table names;                  /* likewise, of variables */
    LIST(ModuleName) named;
    uint8_t *kinds; /* of each variable's elements, once they have been needed */
} GpuModule;

typedef struct {
    unsigned grid[3], block[3], shared_bytes;
} ModuleGeometry;

/* The caller closes it, whatever happens. */
bool gpu_module_open(GpuModule *module, Device *device, PortableInput input, Status *status);
void gpu_module_close(GpuModule *module);

/* Compiles with a vendor's real compiler what a module would, with an instance of a template unless that is NULL. */
bool gpu_module_compile(Vendor vendor, PortableInput input, const char *instance, const char *arch, Buffer *code,
                        Status *status);

/* A kernel for blocks of so many threads. It lasts until the module is closed. */
ModuleKernel *gpu_module_find(GpuModule *module, const char *name, unsigned threads, Status *status);
/* Where an argument lies among a kernel's, after those that end at `end`. */
size_t gpu_module_place(const PortableParameter *parameter, size_t end);
static inline size_t gpu_module_size(const PortableParameter *parameter) {
    return parameter->is_pointer ? sizeof(void *) : parameter->size;
}
/* Queues a launch. `arguments` has the address of each one's bytes, which lie as gpu_module_place says; the first is
 * set even if there are none. */
bool gpu_module_launch(GpuModule *module, ModuleKernel *kernel, const ModuleGeometry *geometry, void **arguments,
                       Status *status);

/* Runs a companion from signature.hpp, with the device entered. It gives false with no failure if there is none. */
typedef struct {
    uint32_t count;
    PortableParameter parameters[MODULE_PARAMETERS];
} ModuleSignature;
bool gpu_module_describe(const GpuModule *module, uint32_t image, const char *symbol, ModuleSignature *signature,
                         Status *status);

/* module_variable.c */

/* Its memory is the one to use until the next launch. `element` says what it holds. */
bool gpu_module_find_variable(GpuModule *module, const char *name, ModuleVariable *variable, PortableParameter *element,
                              Status *status);
/* Both wait, and take the variable's first bytes. */
bool gpu_module_write(const GpuModule *module, ModuleVariable variable, const void *bytes, Status *status);
bool gpu_module_read(const GpuModule *module, ModuleVariable variable, void *bytes, Status *status);
/* Makes an image the current one, with the device entered. */
bool gpu_module_carry(GpuModule *module, uint32_t image, Status *status);

#endif
