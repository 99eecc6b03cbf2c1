/* Finds and opens the vendors' libraries, or the simulator in their place. */
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "device/gpu/locate.h"
#include "device/gpu/vendor.h"

const char *const vendor_names[VENDOR_COUNT] = {"hip", "cuda"};

static const char simulator_file[] = "libdew-sim.so";

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Driver drivers[VENDOR_COUNT][2];
static Compiler compilers[VENDOR_COUNT][2];
typedef struct {
    char path[PATH_MAX]; /* empty until it is found */
    char identity[PATH_MAX + 96];
} CompilerFile;
static CompilerFile compiler_files[VENDOR_COUNT][2];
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

/* What a search does with each name that it tries, until this gives true. */
typedef struct {
    bool (*run)(const char *name, void *result);
    void *result;
} Attempt;

static bool try_opening(const char *name, void *library) {
    return (*(void **)library = dlopen(name, RTLD_NOW | RTLD_LOCAL)) != NULL;
}

static bool try_locating(const char *name, void *path) { return locate_library(name, path); }

static bool attempt_in(Attempt attempt, const char *folder, int folder_size, const char *middle, const char *file) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%.*s%s%s", folder_size, folder, middle, file) < (int)sizeof path &&
           attempt.run(path, attempt.result);
}

static bool attempt_beside(Attempt attempt, const void *symbol, const char *file) {
    Dl_info place;
    const char *slash = dladdr(symbol, &place) && place.dli_fname ? strrchr(place.dli_fname, '/') : NULL;
    return slash && attempt_in(attempt, place.dli_fname, (int)(slash - place.dli_fname), "/", file);
}

void *library_open_beside(const void *symbol, const char *file) {
    void *library = NULL;
    attempt_beside((Attempt){try_opening, (void *)&library}, symbol, file);
    return library;
}

bool library_find(void *library, const char *name, void *function_pointer) {
    void *address = dlsym(library, name);
    memcpy(function_pointer, &address, sizeof address);
    return address != NULL;
}

static bool attempt_in_toolkit(Attempt attempt, const char *toolkit, const LibrarySearch *search) {
    for (const char *const *file = search->files; toolkit && *toolkit && *file; file++)
        if (attempt_in(attempt, toolkit, PATH_MAX, "/lib64/", *file) ||
            attempt_in(attempt, toolkit, PATH_MAX, "/lib/", *file))
            return true;
    return false;
}

/* A toolkit that the user names comes before the system's own search, and that before the toolkit's usual place. */
static bool search_for(Attempt attempt, Vendor vendor, const LibrarySearch *search, bool simulated) {
    const VendorMethods *methods = vendor_methods(vendor);
    const char *named = getenv(search->override);
    if (simulated)
        return attempt_beside(attempt, drivers, simulator_file) || attempt.run(simulator_file, attempt.result);
    if (named && *named) return attempt.run(named, attempt.result);
    /* Two versions of ROCm in one process crash, so hipRTC comes from beside the runtime that is loaded. */
    void *runtime = vendor == VENDOR_HIP && search == &methods->compiler ? drivers[vendor][false].library : NULL;
    for (const char *const *file = search->files; runtime && *file; file++)
        if (attempt_beside(attempt, dlsym(runtime, "hipInit"), *file)) return true;
    for (size_t i = 0; i < COUNT_OF(methods->toolkit_variables); i++)
        if (attempt_in_toolkit(attempt, getenv(methods->toolkit_variables[i]), search)) return true;
    for (const char *const *file = search->files; *file; file++)
        if (attempt.run(*file, attempt.result)) return true;
    return attempt_in_toolkit(attempt, methods->toolkit_folder, search);
}

static void *open_library(Vendor vendor, const LibrarySearch *search, bool simulated, Status *status) {
    const char *named = getenv(search->override);
    void *library = NULL;
    if (search_for((Attempt){try_opening, (void *)&library}, vendor, search, simulated)) return library;
    if (simulated)
        status_fail(status, "the simulator, libdew-sim.so, was not found beside dew or on the library path");
    else if (named && *named)
        status_fail(status, "cannot open %s, as named by %s: %s", search->title, search->override, dlerror());
    else
        status_fail(status, "%s was not found (no %s or other version; %s may name its file)", search->title,
                    search->files[0], search->override);
    return NULL;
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

/* The compilers' version numbers miss upgrades, so the library's own file stands for it. It is looked at once,
 * since a process goes on with the library that it has loaded, whatever becomes of the file. */
static bool find_compiler(Vendor vendor, bool simulated, Status *status) {
    const LibrarySearch *search = &vendor_methods(vendor)->compiler;
    CompilerFile *file = &compiler_files[vendor][simulated];
    if (*file->path) return true;
    char path[PATH_MAX];
    struct stat facts;
    void *library = NULL;
    /* Opening it gives the reason that it cannot be had, or finds it where the system has ways of its own. */
    if (!search_for((Attempt){try_locating, path}, vendor, search, simulated) &&
        !(library = open_library(vendor, search, simulated, status)))
        return false;
    if ((library && !locate_open_library(library, path)) || stat(path, &facts))
        return status_fail(status, "the file of %s cannot be read", search->title);
    snprintf(file->path, sizeof file->path, "%s", path);
    snprintf(file->identity, sizeof file->identity, "%s %lld %lld.%ld %llu", path, (long long)facts.st_size,
             (long long)facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec, (unsigned long long)facts.st_ino);
    return true;
}

const char *compiler_identity(Vendor vendor, bool simulated, Status *status) {
    take_lock();
    bool found = find_compiler(vendor, simulated, status);
    pthread_mutex_unlock(&lock);
    return found ? compiler_files[vendor][simulated].identity : NULL;
}

static bool open_compiler(Compiler *table, Vendor vendor, bool simulated, Status *status) {
    const char *title = vendor_methods(vendor)->compiler.title;
    if (!find_compiler(vendor, simulated, status)) return false;
    if (!try_opening(compiler_files[vendor][simulated].path, (void *)&table->library))
        return status_fail(status, "cannot open %s: %s", title, dlerror());
    return COMPILER_CALLS(FIND_SHARED)(vendor == VENDOR_HIP ? HIP_COMPILER_CALLS(FIND_OWN) true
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
