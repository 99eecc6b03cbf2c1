// Loaded code objects, and the kernels in them.

#ifndef DEW_SIM_MODULE_H
#define DEW_SIM_MODULE_H

#include "abi.h"
#include "handle.h"

struct module {
    struct handle handle;
    void *library;
    struct dew_sim_thread *registers;
    unsigned char *dynamic_shared; // null if no kernel uses any
    struct function *functions;    // those asked for so far
    struct shared_variable *shared;
};

struct function {
    struct handle handle;
    struct module *module;
    const struct dew_sim_kernel *kernel;
    bool backwards; // the order of its next launch
    struct function *next;
};

enum status module_load(const struct device *device, const void *image, struct module **module);
enum status module_unload(const struct device *device, struct module *module);
enum status module_function(const struct device *device, struct module *module, const char *name,
                            struct function **function);
void module_poison_shared(const struct module *module);

#endif
