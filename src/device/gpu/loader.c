/* Finds and opens the vendors' libraries, or the simulator in their place. */
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "device/gpu/vendor.h"

const char *const vendor_names[VENDOR_COUNT] = {"hip", "cuda"};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Driver drivers[VENDOR_COUNT][2];
static Compiler compilers[VENDOR_COUNT][2];
/* getpid is a system call, which a launch cannot afford. */
static _Atomic pid_t this_process;

static void before_fork(void) { pthread_mutex_lock(&lock); }
static void in_parent(void) { pthread_mutex_unlock(&lock); }

static void in_child(void) {
    this_process = getpid();
    pthread_mutex_unlock(&lock);
}

static void watch_forks(void) {
    this_process = getpid();
    pthread_atfork(before_fork, in_parent, in_child);
}

static void take_lock(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&lock);
}

bool driver_is_forked(const Driver *driver) { return driver->process != this_process; }

static void *open_in(const char *folder, int folder_size, const char *middle, const char *file) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%.*s%s%s", folder_size, folder, middle, file) >= (int)sizeof path) return NULL;
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

void *library_open_beside(const void *symbol, const char *file) {
    Dl_info place;
    const char *slash = dladdr(symbol, &place) && place.dli_fname ? strrchr(place.dli_fname, '/') : NULL;
    return slash ? open_in(place.dli_fname, (int)(slash - place.dli_fname), "/", file) : NULL;
}

bool library_find(void *library, const char *name, void *function_pointer) {
    void *address = dlsym(library, name);
    memcpy(function_pointer, &address, sizeof address);
    return address != NULL;
}

static void *open_in_toolkit(const char *toolkit, const LibrarySearch *search) {
    void *library = NULL;
    for (const char *const *file = search->files; toolkit && *toolkit && *file && !library; file++)
        if (!(library = open_in(toolkit, PATH_MAX, "/lib64/", *file)))
            library = open_in(toolkit, PATH_MAX, "/lib/", *file);
    return library;
}

/* A toolkit that the user names comes first, then the system's own search, then the toolkit's usual place. */
static void *search_for(const VendorMethods *methods, const LibrarySearch *search) {
    void *library = NULL;
    for (size_t i = 0; i < COUNT_OF(methods->toolkit_variables) && !library; i++)
        library = open_in_toolkit(getenv(methods->toolkit_variables[i]), search);
    for (const char *const *file = search->files; *file && !library; file++)
        library = dlopen(*file, RTLD_NOW | RTLD_LOCAL);
    return library ? library : open_in_toolkit(methods->toolkit_folder, search);
}

static void *open_library(Vendor vendor, const LibrarySearch *search, bool simulated, Status *status) {
    const VendorMethods *methods = vendor_methods(vendor);
    const char *named = getenv(search->override);
    void *library;
    if (simulated) {
        if (!(library = library_open_beside(drivers, "libdew-sim.so")))
            status_fail(status, "the simulator, libdew-sim.so, was not found beside dew");
    } else if (named && *named) {
        if (!(library = dlopen(named, RTLD_NOW | RTLD_LOCAL)))
            status_fail(status, "cannot open %s, as named by %s: %s", search->title, search->override, dlerror());
    } else if (!(library = search_for(methods, search))) {
        status_fail(status, "%s was not found (no %s or other version; %s may name its file)", search->title,
                    search->files[0], search->override);
    }
    return library;
}

static bool find_call(void *library, const char *title, const char *name, void *call, const char **called,
                      Status *status) {
    *called = name;
    return library_find(library, name, call) || status_fail(status, "%s has no %s: it may be too old", title, name);
}

#define FIND(field, symbol) find_call(table->library, title, symbol, &table->field.call, &table->field.name, status) &&
#define FIND_SHARED(field, hip, cuda, parameters) FIND(field, vendor == VENDOR_HIP ? #hip : #cuda)
#define FIND_OWN(symbol, Result, parameters) FIND(symbol, #symbol)

static bool open_driver(Driver *table, Vendor vendor, bool simulated, Status *status) {
    const VendorMethods *methods = vendor_methods(vendor);
    const char *title = methods->driver.title;
    if (!(table->library = open_library(vendor, &methods->driver, simulated, status)) ||
        !(DRIVER_CALLS(FIND_SHARED)(vendor == VENDOR_HIP ? HIP_DRIVER_CALLS(FIND_OWN) true
                                                         : CUDA_DRIVER_CALLS(FIND_OWN) true)))
        return false;
    int code = table->init.call(0);
    table->process = this_process;
    return !code ||
           status_fail(status, "%s failed: %s (code %d)", table->init.name, methods->driver_error(table, code), code);
}

const Driver *driver_load(Vendor vendor, bool simulated, Status *status) {
    Driver *driver = &drivers[vendor][simulated];
    take_lock();
    if (!driver->library && !open_driver(driver, vendor, simulated, status)) driver->library = NULL;
    bool loaded = driver->library != NULL;
    pthread_mutex_unlock(&lock);
    if (loaded && driver_is_forked(driver))
        loaded = status_fail(status, "%s cannot be used after a fork, since the parent process has used it",
                             vendor_names[vendor]);
    return loaded ? driver : NULL;
}

static bool open_compiler(Compiler *table, Vendor vendor, bool simulated, Status *status) {
    const LibrarySearch *search = &vendor_methods(vendor)->compiler;
    const char *title = search->title, *named = getenv(search->override);
    /* Two versions of ROCm in one process crash, so hipRTC comes from beside the runtime that is loaded. */
    void *init = vendor == VENDOR_HIP && !simulated && !(named && *named) && drivers[vendor][false].library
                     ? dlsym(drivers[vendor][false].library, "hipInit")
                     : NULL;
    for (const char *const *file = search->files; init && *file && !table->library; file++)
        table->library = library_open_beside(init, *file);
    if (!table->library) table->library = open_library(vendor, search, simulated, status);
    return table->library && COMPILER_CALLS(FIND_SHARED)(vendor == VENDOR_HIP ? HIP_COMPILER_CALLS(FIND_OWN) true
                                                                              : CUDA_COMPILER_CALLS(FIND_OWN) true);
}

const Compiler *compiler_load(Vendor vendor, bool simulated, Status *status) {
    Compiler *compiler = &compilers[vendor][simulated];
    take_lock();
    if (!compiler->library && !open_compiler(compiler, vendor, simulated, status)) compiler->library = NULL;
    bool loaded = compiler->library != NULL;
    pthread_mutex_unlock(&lock);
    return loaded ? compiler : NULL;
}
