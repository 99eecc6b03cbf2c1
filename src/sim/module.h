// Loaded code objects, and the kernels in them.

#ifndef DEW_SIM_MODULE_H
#define DEW_SIM_MODULE_H

#include "abi.h"
#include "handle.h"

#include <stdint.h>

struct variable {
    struct variable *next;
    const struct module *module;
    void *address;
    size_t size;
};

struct module {
    struct handle handle;
    void *library;
    char *file; // the library's, which has its lines
    size_t file_size;
    const char *start; // of the library in memory
    size_t size;
    struct dew_sim_thread *registers;
    unsigned char *dynamic_shared; // null if no kernel uses any
    struct function *functions;    // those asked for so far
    struct variable *shared;
};

struct function {
    struct handle handle;
    struct module *module;
    const struct dew_sim_kernel *kernel;
    bool backwards; // the order of its next launch
    struct function *next;
    unsigned most_dynamic_shared;
};

enum status module_load(const struct device *device, const void *image, struct module **module);
enum status module_unload(const struct device *device, struct module *module);
enum status module_function(const struct device *device, struct module *module, const char *name,
                            struct function **function);
enum status module_variable(const struct device *device, struct module *module, const char *name, void **data,
                            size_t *size);
// These bytes, if a variable that has been asked for holds them all; or NULL.
void *module_find_bytes(const struct device *device, uintptr_t address, size_t size);
// As CUDA's cuFuncSetAttribute.
enum status module_set_attribute(const struct device *device, struct function *function, int attribute, int value);
void module_poison_shared(const struct module *module);

#endif
