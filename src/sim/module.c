// Loads the library in a code object with dlopen, and finds its kernels and its shared memory.

#include "module.h"
#include "file.h"
#include "image.h"
#include "memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The variables of all modules whose addresses the host has been given.
static struct variable *exposed;

static enum status open_library(struct module *module, const char *bytes, size_t size) {
    module->file = malloc(size);
    if (!module->file) return fail(OUT_OF_MEMORY, "the host has no room for a module");
    memcpy(module->file, bytes, size);
    module->file_size = size;

    struct path folder;
    if (!folder_create(&folder)) return fail(UNKNOWN_ERROR, "no temporary folder: %s", strerror(errno));
    struct path path = folder_file(&folder, "module.so");
    enum status status = SUCCESS;
    if (!file_write(&path, bytes, size))
        status = fail(UNKNOWN_ERROR, "cannot write %s: %s", path.text, strerror(errno));
    else if (!(module->library = dlopen(path.text, RTLD_NOW | RTLD_LOCAL)))
        status = fail(INVALID_IMAGE, "%s", dlerror());
    folder_remove(&folder);
    if (status) return status;

    module->registers = dlsym(module->library, "dew_sim_registers");
    Dl_info loaded;
    if (!module->registers || !dladdr(module->registers, &loaded)) return fail(INVALID_IMAGE, "it has no prelude");
    module->start = loaded.dli_fbase;
    return SUCCESS;
}

// The bytes of a code object need not be aligned, so its records are copied out.
static ElfW(Shdr) read_section(const char *bytes, size_t number) {
    ElfW(Ehdr) header;
    ElfW(Shdr) section = {.sh_type = SHT_NULL};
    memcpy(&header, bytes, sizeof header);
    if (number < header.e_shnum) memcpy(&section, bytes + header.e_shoff + number * sizeof section, sizeof section);
    return section;
}

static size_t size_in_memory(const char *bytes) {
    size_t end = 0;
    ElfW(Shdr) section;
    for (size_t number = 1; (section = read_section(bytes, number)).sh_type != SHT_NULL; number++)
        if (section.sh_flags & SHF_ALLOC && section.sh_addr + section.sh_size > end)
            end = section.sh_addr + section.sh_size;
    return end;
}

// Whether a mangled symbol ends in one of the names, each of which has its length before it.
static bool is_listed(const char *symbol, const char *const *names) {
    for (; *names; names++)
        for (const char *at = symbol; (at = strstr(at, *names)); at++) {
            const char *rest = at + strlen(*names);
            if (rest[strspn(rest, "E_0123456789")] == '\0') return true;
        }
    return false;
}

// A function's static variable, or a static one outside any, as each __shared__ one has been made.
static bool is_static(const char *symbol) {
    if (strncmp(symbol, "_ZN", 3) != 0) return true;
    char *part = (char *)symbol + 3;
    while (*part > '0' && *part <= '9') {
        size_t length = strtoul(part, &part, 10);
        part += strnlen(part, length);
    }
    return *part != 'E';
}

struct symbols {
    const char *entries, *names;
    size_t count;
};

static struct symbols read_symbols(const char *bytes) {
    ElfW(Shdr) table;
    size_t number = 1;
    do table = read_section(bytes, number++);
    while (table.sh_type != SHT_SYMTAB && table.sh_type != SHT_NULL);
    return (struct symbols){.entries = bytes + table.sh_offset,
                            .names = bytes + read_section(bytes, table.sh_link).sh_offset,
                            .count = table.sh_size / sizeof(ElfW(Sym))};
}

static ElfW(Sym) read_symbol(struct symbols symbols, size_t number) {
    ElfW(Sym) symbol;
    memcpy(&symbol, symbols.entries + number * sizeof symbol, sizeof symbol);
    return symbol;
}

static enum status add_variable(struct variable **list, const struct module *module, ElfW(Sym) symbol) {
    struct variable *variable = malloc(sizeof *variable);
    if (!variable) return fail(OUT_OF_MEMORY, "the host has no room for a module");
    *variable = (struct variable){
        .next = *list, .module = module, .address = (char *)module->start + symbol.st_value, .size = symbol.st_size};
    *list = variable;
    return SUCCESS;
}

static void remove_variables(struct variable **list, const struct module *module) {
    while (*list) {
        struct variable *variable = *list;
        if (variable->module == module) {
            *list = variable->next;
            free(variable);
        } else {
            list = &variable->next;
        }
    }
}

// A __shared__ variable is one of the symbols with no initial bytes, whose name the module lists. A section
// of their own would be simpler, but GCC before 14 ignores that in templates.
static enum status find_shared(struct module *module, const char *bytes) {
    const char *const *listed = (const char *const *)dlsym(module->library, "dew_sim_shared_names");
    struct symbols symbols = read_symbols(bytes);
    if (!symbols.count || !listed) return fail(INVALID_IMAGE, "it has no table of symbols");

    enum status status = SUCCESS;
    for (size_t i = 0; i < symbols.count && !status; i++) {
        ElfW(Sym) symbol = read_symbol(symbols, i);
        const char *name = symbols.names + symbol.st_name;
        if (read_section(bytes, symbol.st_shndx).sh_type != SHT_NOBITS) continue;
        if (strcmp(name, "dew_sim_shared") == 0)
            module->dynamic_shared = (unsigned char *)module->start + symbol.st_value;
        if (!is_listed(name, listed) || !is_static(name)) continue;
        // A GPU runs no constructor for it, so its guard says that that has been done.
        if (strncmp(name, "_ZGV", 4) == 0)
            ((char *)module->start)[symbol.st_value] = 1;
        else
            status = add_variable(&module->shared, module, symbol);
    }
    return status;
}

static void destroy(struct module *module) {
    for (struct function *next; module->functions; module->functions = next) {
        next = module->functions->next;
        handle_free(module->functions);
    }
    remove_variables(&module->shared, module);
    remove_variables(&exposed, module);
    if (module->library) dlclose(module->library);
    free(module->file);
    handle_free(module);
}

enum status module_load(const struct device *device, const void *image, struct module **module) {
    if (!image || !module) return fail(INVALID_VALUE, "no code object, or nowhere to put the module");
    const char *bytes;
    size_t size;
    enum status status = image_unpack(device, image, &bytes, &size);
    if (status) return status;
    struct module *made = handle_new(MODULE, device, sizeof *made);
    if (!made) return OUT_OF_MEMORY;
    made->size = size_in_memory(bytes);
    if ((status = open_library(made, bytes, size)) || (status = find_shared(made, bytes)))
        destroy(made);
    else
        *module = made;
    return status;
}

enum status module_unload(const struct device *device, struct module *module) {
    enum status status = handle_check(module, MODULE, device);
    if (!status) destroy(module);
    return status;
}

// A kernel without extern "C" has a record too, but its symbol has another name, as on a GPU.
static const struct dew_sim_kernel *find_kernel(const struct module *module, const char *name) {
    char *symbol;
    if (!dlsym(module->library, name) || asprintf(&symbol, "dew_sim_kernel_%s", name) < 0) return NULL;
    const struct dew_sim_kernel *kernel = dlsym(module->library, symbol);
    free(symbol);
    return kernel;
}

enum status module_function(const struct device *device, struct module *module, const char *name,
                            struct function **function) {
    enum status status = handle_check(module, MODULE, device);
    if (status) return status;
    if (!name || !function) return fail(INVALID_VALUE, "no name, or nowhere to put the function");
    const struct dew_sim_kernel *kernel = find_kernel(module, name);
    if (!kernel) return fail(NOT_FOUND, "the module has no extern \"C\" kernel named %s", name);

    for (*function = module->functions; *function; *function = (*function)->next)
        if ((*function)->kernel == kernel) return SUCCESS;
    struct function *made = handle_new(FUNCTION, device, sizeof *made);
    if (!made) return OUT_OF_MEMORY;
    // Many kernels are launched only once, so first launches alternate as well.
    static bool backwards;
    *made = (struct function){.handle = made->handle,
                              .module = module,
                              .kernel = kernel,
                              .backwards = backwards,
                              .next = module->functions,
                              .most_dynamic_shared = device->vendor == HIP ? 64 << 10 : 48 << 10};
    backwards = !backwards;
    *function = module->functions = made;
    return SUCCESS;
}

enum status module_variable(const struct device *device, struct module *module, const char *name, void **data,
                            size_t *size) {
    enum status status = handle_check(module, MODULE, device);
    if (status) return status;
    if (!name || !data || !size) return fail(INVALID_VALUE, "no name, or nowhere to put the variable");
    struct symbols symbols = read_symbols(module->file);
    for (size_t i = 0; i < symbols.count; i++) {
        ElfW(Sym) symbol = read_symbol(symbols, i);
        if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT || strcmp(symbols.names + symbol.st_name, name) != 0) continue;
        *data = (char *)module->start + symbol.st_value;
        *size = symbol.st_size;
        return add_variable(&exposed, module, symbol);
    }
    return fail(NOT_FOUND, "the module has no variable named %s", name);
}

void *module_find_bytes(const struct device *device, uintptr_t address, size_t size) {
    for (const struct variable *variable = exposed; variable; variable = variable->next) {
        size_t offset = address - (uintptr_t)variable->address;
        if (variable->module->handle.device == device && offset < variable->size && size <= variable->size - offset)
            return (char *)variable->address + offset;
    }
    return NULL;
}

enum status module_set_attribute(const struct device *device, struct function *function, int attribute, int value) {
    enum { MOST_DYNAMIC_SHARED = 8, LIMIT = 227 << 10 }; // an H100's
    enum status status = handle_check(function, FUNCTION, device);
    if (status) return status;
    if (attribute != MOST_DYNAMIC_SHARED) return fail(INVALID_VALUE, "attribute %d is not simulated", attribute);
    if (value < 0 || value > LIMIT)
        return fail(INVALID_VALUE, "%d bytes of dynamic shared memory, where a block may have %d", value, LIMIT);
    function->most_dynamic_shared = value;
    return SUCCESS;
}

void module_poison_shared(const struct module *module) {
    for (const struct variable *variable = module->shared; variable; variable = variable->next)
        memset(variable->address, POISON, variable->size);
}
