/* Chooses among a vendor's compilers. A machine may have several, of which the first may be too new for the driver or
 * the card, or lack a part of itself. So each that the search finds is judged in turn, and the first that works is
 * taken. Judging opens a compiler only where neither its files' names nor the disk cache can vouch for it. */
#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "device/gpu/disk_cache.h"
#include "device/gpu/gpu.h"
#include "device/gpu/locate.h"
#include "device/gpu/search.h"

enum { MOST_REFUSALS = 8 };

typedef struct Choice Choice;
struct Choice {
    Vendor vendor;
    bool (*works)(const Choice *choice, Compiler *compiler, Status *status);
    const Gpu *gpu; /* or NULL */
    Compiler *chosen;
    struct stat refused[MOST_REFUSALS]; /* one file often has several names */
    size_t refusals;
    Status reasons;
};

static bool was_refused(const Choice *choice, const struct stat *file) {
    for (size_t i = 0; i < choice->refusals; i++)
        if (choice->refused[i].st_dev == file->st_dev && choice->refused[i].st_ino == file->st_ino) return true;
    return false;
}

static void refuse(Choice *choice, const char *path, const struct stat *file, const char *reason) {
    if (choice->refusals)
        status_append(&choice->reasons, "; nor does %s: %s", path, reason);
    else
        status_fail(&choice->reasons, "the compiler %s does not work: %s", path, reason);
    choice->refused[choice->refusals++] = *file;
}

/* Gives whether the search is over. */
static bool consider(const char *name, void *context) {
    Choice *choice = context;
    char path[PATH_MAX];
    struct stat file;
    if (!locate_library(name, path) || stat(path, &file) || was_refused(choice, &file)) return false;
    Status fault;
    status_clear(&fault);
    if (!library_is_whole(path)) status_fail(&fault, "its file has been cut short");
    Compiler *compiler = status_ok(&fault) ? compiler_at(choice->vendor, path, &fault) : NULL;
    if (compiler && choice->works(choice, compiler, &fault)) {
        choice->chosen = compiler;
        return true;
    }
    refuse(choice, path, &file, fault.message);
    return vendor_methods(choice->vendor)->has_one_version || choice->refusals == MOST_REFUSALS;
}

static Compiler *choose(Choice *choice, bool simulated, Status *status) {
    const LibrarySearch *search = &vendor_methods(choice->vendor)->compiler;
    search_for((Attempt){consider, choice}, choice->vendor, search, simulated);
    if (!choice->chosen && !choice->refusals) {
        /* Opening it gives the reason that it cannot be had, or finds it where the system has ways of its own. */
        char path[PATH_MAX];
        void *library = search_and_open(choice->vendor, search, simulated, status);
        if (library && locate_open_library(library, path)) consider(path, choice);
    }
    if (choice->chosen) return choice->chosen;
    if (choice->refusals) status_fail(status, "%s", choice->reasons.message);
    status_fail(status, "the file of %s cannot be read", search->title);
    return NULL;
}

/* It calls a math function, which takes the compiler's device library. */
static const char trial[] = "extern \"C\" __global__ void trial(float *x) { *x = expf(*x); }";

static bool compile_trial(Compiler *compiler, const Gpu *gpu, Buffer *code, Status *status) {
    char arch[sizeof gpu->device.arch];
    memcpy(arch, gpu->device.arch, sizeof arch);
    return compiler_open(compiler, status) && gpu->methods->settle_arch(compiler, gpu, arch, sizeof arch, status) &&
           compiler_run(compiler, trial, arch, SOURCE_KERNEL, gpu->device.name, code, status);
}

/* A sum of the sizes and times of the files beside a compiler that may be parts of it. */
static uint64_t digest_parts(const Compiler *compiler) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s/", (int)(strrchr(compiler->path, '/') - compiler->path), compiler->path);
    DIR *listing = opendir(folder);
    if (!listing) return 0;
    uint64_t digest = 0;
    for (const struct dirent *file; (file = readdir(listing));) {
        struct stat facts;
        if (!strstr(file->d_name, "rtc") && !strstr(file->d_name, "comgr")) continue;
        if (!fstatat(dirfd(listing), file->d_name, &facts, 0)) digest += (uint64_t)(facts.st_size + facts.st_mtime);
    }
    closedir(listing);
    return digest;
}

/* What the trial's outcome depends on. */
static void write_trial_key(Buffer *key, const Compiler *compiler, const Gpu *gpu) {
    const char *library_path = getenv("LD_LIBRARY_PATH");
    buffer_format(key, "%s %" PRIu64 " %s\n", compiler->identity, digest_parts(compiler),
                  library_path ? library_path : "");
    buffer_format(key, "dew %s %s %d\n%s", DEW_VERSION, gpu->device.arch, gpu->driver_version, trial);
}

static bool passes_trial(Compiler *compiler, const Gpu *gpu, Status *status) {
    const char *cache = gpu->device.context->cache_folder;
    Buffer key = buffer_new(status), code = buffer_new(status);
    write_trial_key(&key, compiler, gpu);
    bool is_known = status_ok(status) && disk_cache_read(cache, &key, &code);
    if (!is_known && status_ok(status) && compile_trial(compiler, gpu, &code, status))
        disk_cache_write(cache, &key, &code);
    buffer_free(&key);
    buffer_free(&code);
    return status_ok(status);
}

static bool works_for_gpu(const Choice *choice, Compiler *compiler, Status *status) {
    const Gpu *gpu = choice->gpu;
    /* The simulator is used only when it is named, and its first kernel will tell. */
    if (gpu->simulated || compiler_is_proven(compiler, gpu->device.arch)) return true;
    Fit fit = gpu->methods->screen(compiler, gpu, status);
    if (fit == DOES_NOT_FIT || (fit == MAY_FIT && !passes_trial(compiler, gpu, status))) return false;
    compiler_set_proven(compiler, gpu->device.arch);
    return true;
}

bool gpu_choose_compiler(Gpu *gpu, Status *status) {
    Choice choice = {.vendor = gpu->vendor, .works = works_for_gpu, .gpu = gpu};
    gpu->compiler = choose(&choice, gpu->simulated, status);
    return gpu->compiler != NULL;
}

static bool opens(const Choice *choice, Compiler *compiler, Status *status) {
    (void)choice;
    return compiler_open(compiler, status);
}

bool gpu_compile(Vendor vendor, const char *source, SourceKind kind, const char *arch, Buffer *code, Status *status) {
    char settled[64];
    if (snprintf(settled, sizeof settled, "%s", arch) >= (int)sizeof settled)
        return status_fail(status, "there is no architecture '%s...'", settled);
    Choice choice = {.vendor = vendor, .works = opens};
    const Compiler *compiler = choose(&choice, false, status);
    return compiler && vendor_methods(vendor)->settle_arch(compiler, NULL, settled, sizeof settled, status) &&
           compiler_run(compiler, source, settled, kind, settled, code, status);
}
