/* A module's __device__ and __constant__ variables. */
#include <stdio.h>
#include <string.h>

#include "device/gpu/gpu.h"

/* One that an #if has dropped has no symbol, and nor has a const one. */
static void locate(const GpuModule *module, const ModuleImage *image, uint32_t number, ModuleVariable *variable,
                   Status *status) {
    const Gpu *gpu = (Gpu *)module->device;
    Buffer symbol = buffer_new(status);
    portable_mangle_variable(&symbol, &module->text, &module->text.variables.items[number]);
    if (status_ok(status)) {
        int code = gpu->driver->variable.call(&variable->memory, &variable->bytes, image->handle, buffer_text(&symbol));
        if (!gpu_check_found(gpu, gpu->driver->variable.name, code, status)) *variable = (ModuleVariable){0};
    }
    buffer_free(&symbol);
}

/* NULL after a failure. */
static const ModuleVariable *variables_of(const GpuModule *module, uint32_t number, Status *status) {
    ModuleImage *image = &module->images.items[number];
    if (image->variables) return image->variables;
    ModuleVariable *variables = NEW(ModuleVariable, module->text.variables.count, status);
    for (uint32_t i = 0; i < module->text.variables.count && status_ok(status); i++)
        locate(module, image, i, &variables[i], status);
    if (status_ok(status))
        image->variables = variables;
    else
        free(variables);
    return image->variables;
}

/* Its companion shows whether the compiler has seen it. */
static bool describe(const GpuModule *module, uint32_t number, PortableParameter *element, Status *status) {
    ModuleSignature signature = {0};
    char symbol[sizeof PORTABLE_VARIABLE + 10];
    snprintf(symbol, sizeof symbol, PORTABLE_VARIABLE "%u", number);
    if (!gpu_module_describe(module, 0, symbol, &signature, status)) return false;
    *element = signature.parameters[0];
    return true;
}

/* Carrying values from image to image */

/* NULL after a failure. */
static const uint8_t *kinds_of(GpuModule *module, Status *status) {
    if (module->kinds) return module->kinds;
    uint8_t *kinds = NEW(uint8_t, module->text.variables.count, status);
    PortableParameter element;
    for (uint32_t i = 0; i < module->text.variables.count && status_ok(status); i++)
        if (describe(module, i, &element, status)) kinds[i] = (uint8_t)element.kind;
    if (status_ok(status))
        module->kinds = kinds;
    else
        free(kinds);
    return module->kinds;
}

typedef struct {
    const ModuleVariable *from, *to;
    uint32_t count;
} Move;

static uintptr_t relocate(Move move, uintptr_t address) {
    for (uint32_t i = 0; i < move.count; i++) {
        size_t offset = address - (uintptr_t)move.from[i].memory;
        if (move.to[i].memory && offset < move.from[i].bytes) return (uintptr_t)move.to[i].memory + offset;
    }
    return address;
}

/* One that points into a variable must point into the other image's. */
static void carry_pointers(Gpu *gpu, Move move, uint32_t number, Status *status) {
    size_t bytes = move.from[number].bytes;
    uintptr_t *addresses = NEW(uintptr_t, bytes / sizeof(uintptr_t), status);
    if (addresses && gpu_download(gpu, addresses, move.from[number].memory, bytes, status)) {
        for (size_t i = 0; i < bytes / sizeof(uintptr_t); i++) addresses[i] = relocate(move, addresses[i]);
        gpu_upload(gpu, move.to[number].memory, addresses, bytes, status);
    }
    free(addresses);
}

/* A pointer to a function stays as it is, since only the image's own code can be called. */
bool gpu_module_carry(GpuModule *module, uint32_t image, Status *status) {
    Gpu *gpu = (Gpu *)module->device;
    Move move = {.count = module->text.variables.count};
    if (image == module->current || !move.count) return true;
    const uint8_t *kinds = kinds_of(module, status);
    move.from = kinds ? variables_of(module, module->current, status) : NULL;
    move.to = move.from ? variables_of(module, image, status) : NULL;
    for (uint32_t i = 0; move.to && i < move.count && status_ok(status); i++) {
        if (!move.from[i].bytes || !move.to[i].memory || kinds[i] == KIND_FUNCTION) continue;
        if (kinds[i] == KIND_POINTER)
            carry_pointers(gpu, move, i, status);
        else
            GPU_CALL(gpu, status, copy, move.to[i].memory, move.from[i].memory, move.from[i].bytes, gpu->stream);
    }
    if (status_ok(status)) module->current = image;
    return status_ok(status);
}

/* Finding one by its name */

/* The name may leave out any of the outer namespaces. */
static bool is_named(const Portable *text, uint32_t number, const char *name, Status *status) {
    Buffer whole = buffer_new(status);
    buffer_put(&whole, "::");
    portable_name_variable(&whole, text, &text->variables.items[number]);
    size_t size = strlen(name), outer = buffer_size(&whole) - size;
    bool ends_so = size <= buffer_size(&whole) && !strcmp(buffer_text(&whole) + outer, name);
    bool is_whole = ends_so && (!outer || buffer_text(&whole)[outer - 1] == ':');
    buffer_free(&whole);
    return size && is_whole;
}

static void fail_absent(const Portable *text, const char *name, Status *status) {
    status_fail(status, "the module has no __device__ or __constant__ variable '%.100s'", name);
    for (uint32_t i = 0; i < text->variables.count; i++) {
        CxxToken known = text->variables.items[i].name;
        status_append(status, "%s%.*s", i ? ", " : " (its text has ", known.length, known.start);
    }
    if (text->variables.count) status_append(status, ")");
}

static bool look_up(const GpuModule *module, const char *name, ModuleName *found, Status *status) {
    const Portable *text = &module->text;
    found->number = NOT_FOUND;
    for (uint32_t i = 0; i < text->variables.count && status_ok(status); i++) {
        if (!is_named(text, i, name, status) || !describe(module, i, &found->element, status)) continue;
        if (found->number != NOT_FOUND)
            status_fail(status, "several variables are named '%s': write its namespace too, as in 'outer::%s'", name,
                        name);
        found->number = i;
    }
    if (found->number == NOT_FOUND && status_ok(status)) fail_absent(text, name, status);
    return status_ok(status);
}

/* NULL after a failure. */
static const ModuleName *recall(GpuModule *module, const char *name, Status *status) {
    uint32_t number = table_find(&module->names, name, strlen(name));
    if (number != NOT_FOUND) return &module->named.items[number];
    ModuleName found;
    if (!look_up(module, name, &found, status) || !LIST_RESERVE(module->named, 1, status)) return NULL;
    if (table_add(&module->names, name, strlen(name), status) == NOT_FOUND) return NULL;
    module->named.items[module->named.count] = found;
    return &module->named.items[module->named.count++];
}

bool gpu_module_find_variable(GpuModule *module, const char *name, ModuleVariable *variable, PortableParameter *element,
                              Status *status) {
    Gpu *gpu = (Gpu *)module->device;
    if (!gpu_enter(gpu, status)) return false;
    const ModuleName *found = recall(module, name, status);
    const ModuleVariable *variables = found ? variables_of(module, module->current, status) : NULL;
    if (variables) {
        *variable = variables[found->number];
        *element = found->element;
        if (element->is_constant || !variable->memory)
            status_fail(status, "the variable '%s' is const, and the compiler may have put its value in the code",
                        name);
    }
    return gpu_leave(gpu, status);
}

bool gpu_module_write(const GpuModule *module, ModuleVariable variable, const void *bytes, Status *status) {
    Gpu *gpu = (Gpu *)module->device;
    if (!gpu_enter(gpu, status)) return false;
    if (variable.bytes) gpu_upload(gpu, variable.memory, bytes, variable.bytes, status);
    return gpu_leave(gpu, status);
}

bool gpu_module_read(const GpuModule *module, ModuleVariable variable, void *bytes, Status *status) {
    Gpu *gpu = (Gpu *)module->device;
    if (!gpu_enter(gpu, status)) return false;
    if (variable.bytes) gpu_download(gpu, bytes, variable.memory, variable.bytes, status);
    return gpu_leave(gpu, status);
}
