/* The vendors' libraries, opened at run time and shared by the whole process, and the little in which the two
 * vendors differ. A library is never closed: drivers do not survive that. */
#ifndef DEW_DEVICE_GPU_VENDOR_H
#define DEW_DEVICE_GPU_VENDOR_H

#include <limits.h>
#include <sys/types.h>

#include "device/device.h"
#include "device/gpu/api.h"
#include "device/gpu/module.h"

#define SHARED_FIELD(field, hip, cuda, parameters) \
    struct { \
        int(*call) parameters; \
        const char *name; \
    } field;
#define OWN_FIELD(symbol, Result, parameters) \
    struct { \
        Result(*call) parameters; \
        const char *name; \
    } symbol;

typedef struct {
    void *library;
    pid_t process; /* that initialised it */
    DRIVER_CALLS(SHARED_FIELD)
    HIP_DRIVER_CALLS(OWN_FIELD)
    CUDA_DRIVER_CALLS(OWN_FIELD)
} Driver;

typedef struct {
    void *library; /* NULL if there is none */
    bool is_sought;
    BLAS_CALLS(SHARED_FIELD)
} GpuBlas;

/* A compiler's file. It is large, and so is opened only when there is something to compile. */
typedef struct {
    Vendor vendor;
    char path[PATH_MAX];
    char identity[PATH_MAX + 96]; /* changes when the compiler does */
    char proven_for[64];          /* the architecture that it was last seen to work for */
    void *library;                /* NULL until it is open */
    COMPILER_CALLS(SHARED_FIELD)
    HIP_COMPILER_CALLS(OWN_FIELD)
    CUDA_COMPILER_CALLS(OWN_FIELD)
} Compiler;

typedef struct Gpu Gpu;

/* Where to look for a library. */
typedef struct {
    const char *title;
    const char *override; /* the environment variable that names its file */
    const char *files[8]; /* newest first */
} LibrarySearch;

/* What the names of a compiler's files tell of it. */
typedef enum { FITS, MAY_FIT, DOES_NOT_FIT } Fit;

typedef struct {
    const char *toolkit_variables[2], *toolkit_folder;
    LibrarySearch driver, compiler, blas;
    bool has_one_version; /* in a process, where two would crash */
    int warp_size_attribute, multiprocessors_attribute, integrated_attribute;
    int as_it_is, blas_out_of_memory;

    const char *(*driver_error)(const Driver *driver, int code);
    const char *(*compiler_error)(const Compiler *compiler, int code);
    /* Reads the architecture, and whatever else the choice of a compiler depends on. */
    bool (*describe)(Gpu *gpu, Status *status);
    /* The first and last use of a device. */
    bool (*attach)(Gpu *gpu, Status *status);
    void (*detach)(Gpu *gpu);
    /* Round every use of it: these make it current, and then restore what the host had. */
    bool (*enter)(Gpu *gpu, Status *status);
    bool (*leave)(Gpu *gpu, Status *status);
    /* Before a launch of a hand-written kernel, whose sizes are the user's. */
    bool (*prepare_launch)(Gpu *gpu, ModuleKernel *kernel, const ModuleGeometry *geometry, Status *status);

    const char *arch_option, *options[SOURCE_KINDS]; /* the latter are empty for none */
    /* Opens nothing. The status says why a compiler does not fit. */
    Fit (*screen)(const Compiler *compiler, const Gpu *gpu, Status *status);
    /* Opens what a compiler that has just been opened will need. */
    bool (*equip)(const Compiler *compiler, Status *status);
    /* Checks `arch`. If it is that of `gpu`, which may be NULL, it may be changed to another that will run there. */
    bool (*settle_arch)(const Compiler *compiler, const Gpu *gpu, char *arch, size_t size, Status *status);
} VendorMethods;

extern const VendorMethods hip_methods, cuda_methods;
static inline const VendorMethods *vendor_methods(Vendor vendor) {
    return vendor == VENDOR_HIP ? &hip_methods : &cuda_methods;
}

/* NULL, with the reason in the status, if it is not to be had. A driver comes initialised. */
const Driver *driver_load(Vendor vendor, bool simulated, Status *status);
/* Whether the driver was initialised by a parent of this process, and so cannot be used. */
bool driver_is_forked(const Driver *driver);

/* NULL if there is none, which is a failure only if one was named. */
const GpuBlas *blas_load(Vendor vendor, bool simulated, Status *status);

/* The process's one record of the compiler at that path. */
Compiler *compiler_at(Vendor vendor, const char *path, Status *status);
bool compiler_open(Compiler *compiler, Status *status);
bool compiler_is_proven(const Compiler *compiler, const char *arch);
void compiler_set_proven(Compiler *compiler, const char *arch);

/* Compiles for `arch`, which has been settled. */
bool compiler_run(const Compiler *compiler, const char *source, const char *arch, SourceKind kind, const char *whose,
                  Buffer *code, Status *status);

#endif
