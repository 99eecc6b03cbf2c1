/* Opens the vendors' libraries, or the simulator in their place, once for the whole process. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "device/gpu/search.h"

const char *const vendor_names[VENDOR_COUNT] = {"hip", "cuda"};

enum { MOST_COMPILERS = 32 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Driver drivers[VENDOR_COUNT][2];
static GpuBlas blases[VENDOR_COUNT][2];
static Compiler compilers[MOST_COMPILERS];
static size_t compiler_count;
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
    if (!(table->library = search_and_open(vendor, &methods->driver, simulated, status)) ||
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

static bool open_blas(GpuBlas *table, Vendor vendor, bool simulated, Status *status) {
    const LibrarySearch *search = &vendor_methods(vendor)->blas;
    const char *title = search->title;
    table->library = search_and_open(vendor, search, simulated, status);
    return table->library && BLAS_CALLS(FIND_SHARED) true;
}

const GpuBlas *blas_load(Vendor vendor, bool simulated, Status *status) {
    GpuBlas *blas = &blases[vendor][simulated];
    const char *named = getenv(vendor_methods(vendor)->blas.override);
    if (named && !strcmp(named, "0")) return NULL;
    bool is_named = named && *named;
    Status absence;
    status_clear(&absence);
    take_lock();
    bool seeks = !blas->library && (is_named || !blas->is_sought);
    if (seeks && !open_blas(blas, vendor, simulated, is_named ? status : &absence)) blas->library = NULL;
    blas->is_sought = true;
    bool is_open = blas->library != NULL;
    pthread_mutex_unlock(&lock);
    return is_open ? blas : NULL;
}

/* The compilers' version numbers miss upgrades, so the library's own file stands for it. It is looked at once,
 * since a process goes on with the library that it has loaded, whatever becomes of the file. */
static Compiler *add_compiler(Vendor vendor, const char *path, Status *status) {
    struct stat facts;
    if (compiler_count == MOST_COMPILERS) {
        status_fail(status, "the process has already tried %d compilers", MOST_COMPILERS);
        return NULL;
    }
    if (stat(path, &facts)) {
        status_fail(status, "the file of %s cannot be read", vendor_methods(vendor)->compiler.title);
        return NULL;
    }
    Compiler *compiler = &compilers[compiler_count++];
    compiler->vendor = vendor;
    snprintf(compiler->path, sizeof compiler->path, "%s", path);
    snprintf(compiler->identity, sizeof compiler->identity, "%s %lld %lld.%ld %llu", path, (long long)facts.st_size,
             (long long)facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec, (unsigned long long)facts.st_ino);
    return compiler;
}

Compiler *compiler_at(Vendor vendor, const char *path, Status *status) {
    Compiler *found = NULL;
    take_lock();
    for (size_t i = 0; i < compiler_count && !found; i++)
        if (compilers[i].vendor == vendor && !strcmp(compilers[i].path, path)) found = &compilers[i];
    if (!found) found = add_compiler(vendor, path, status);
    pthread_mutex_unlock(&lock);
    return found;
}

static bool open_compiler(Compiler *table, Status *status) {
    Vendor vendor = table->vendor;
    const VendorMethods *methods = vendor_methods(vendor);
    const char *title = methods->compiler.title;
    table->library = dlopen(table->path, RTLD_NOW | RTLD_LOCAL);
    if (!table->library) return status_fail(status, "cannot open %s: %s", title, dlerror());
    bool complete = COMPILER_CALLS(FIND_SHARED)(vendor == VENDOR_HIP ? HIP_COMPILER_CALLS(FIND_OWN) true
                                                                     : CUDA_COMPILER_CALLS(FIND_OWN) true);
    return complete && methods->equip(table, status);
}

bool compiler_open(Compiler *compiler, Status *status) {
    take_lock();
    if (!compiler->library && !open_compiler(compiler, status)) compiler->library = NULL;
    bool open = compiler->library != NULL;
    pthread_mutex_unlock(&lock);
    return open;
}

bool compiler_is_proven(const Compiler *compiler, const char *arch) {
    take_lock();
    bool proven = !strcmp(compiler->proven_for, arch);
    pthread_mutex_unlock(&lock);
    return proven;
}

void compiler_set_proven(Compiler *compiler, const char *arch) {
    take_lock();
    snprintf(compiler->proven_for, sizeof compiler->proven_for, "%s", arch);
    pthread_mutex_unlock(&lock);
}
