/* The vendors' libraries, opened at run time and shared by the whole process, and the little in which the two
 * vendors differ. A library is never closed: drivers do not survive that. */
#ifndef DEW_DEVICE_GPU_VENDOR_H
#define DEW_DEVICE_GPU_VENDOR_H

#include <sys/types.h>

#include "device/device.h"
#include "device/gpu/api.h"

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
    void *library;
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

typedef struct {
    const char *toolkit_variables[2], *toolkit_folder;
    LibrarySearch driver, compiler;
    int warp_size_attribute, multiprocessors_attribute;

    const char *(*driver_error)(const Driver *driver, int code);
    const char *(*compiler_error)(const Compiler *compiler, int code);
    bool (*read_arch)(Gpu *gpu, Status *status);
    /* The first and last use of a device. */
    bool (*attach)(Gpu *gpu, Status *status);
    void (*detach)(Gpu *gpu);
    /* Round every use of it: these make it current, and then restore what the host had. */
    bool (*enter)(Gpu *gpu, Status *status);
    bool (*leave)(Gpu *gpu, Status *status);

    const char *arch_option, *no_contraction_option;
    /* Checks `arch`. With `of_device`, it may instead be changed to one that will run on that device. */
    bool (*settle_arch)(const Compiler *compiler, char *arch, size_t size, bool of_device, Status *status);
} VendorMethods;

extern const VendorMethods hip_methods, cuda_methods;
static inline const VendorMethods *vendor_methods(Vendor vendor) {
    return vendor == VENDOR_HIP ? &hip_methods : &cuda_methods;
}

/* NULL, with the reason in the status, if it is not to be had. A driver comes initialised. */
const Driver *driver_load(Vendor vendor, bool simulated, Status *status);
const Compiler *compiler_load(Vendor vendor, bool simulated, Status *status);
/* A text that changes when the compiler does; or NULL if there is none. The compiler is large, and is not loaded. */
const char *compiler_identity(Vendor vendor, bool simulated, Status *status);

/* Opens `file` from the folder of the library that holds `symbol`; or gives NULL. */
void *library_open_beside(const void *symbol, const char *file);
/* Stores a function's address, which C does not let a plain pointer be cast to. */
bool library_find(void *library, const char *name, void *function_pointer);

/* Whether the driver was initialised by a parent of this process, and so cannot be used. */
bool driver_is_forked(const Driver *driver);

/* Compiles for `arch`, which has been settled. `exact` keeps the compiler from fusing on its own. */
bool compiler_run(const Compiler *compiler, Vendor vendor, const char *source, const char *arch, bool exact,
                  const char *whose, Buffer *code, Status *status);

#endif
