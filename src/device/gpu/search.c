#include "device/gpu/search.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>

#include "device/gpu/locate.h"

static const char simulator_file[] = "libdew-sim.so";

/* Where libraries lie in a toolkit or an environment: as the vendors, conda and pip lay them out. */
static const char *const library_folders[] = {"lib64", "lib", "targets/*/lib",
                                              "lib/python3*/site-packages/nvidia/*/lib"};
static const char *const environment_variables[] = {"VIRTUAL_ENV", "CONDA_PREFIX"};

static const char *setting(const char *variable) {
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

static bool try_opening(const char *name, void *library) {
    bool is_damaged = strchr(name, '/') && !library_is_whole(name);
    *(void **)library = is_damaged ? NULL : dlopen(name, RTLD_NOW | RTLD_LOCAL);
    return *(void **)library != NULL;
}

static bool attempt_beside(Attempt attempt, const char *neighbour, const char *file) {
    char path[PATH_MAX];
    const char *slash = strrchr(neighbour, '/');
    if (!slash || snprintf(path, sizeof path, "%.*s/%s", (int)(slash - neighbour), neighbour, file) >= PATH_MAX)
        return false;
    return attempt.run(path, attempt.context);
}

void *library_open_beside(const char *path, const char *file) {
    void *library = NULL;
    Attempt opening = {try_opening, (void *)&library};
    char target[PATH_MAX];
    if (!attempt_beside(opening, path, file) && realpath(path, target)) attempt_beside(opening, target, file);
    return library;
}

/* `folders` is a pattern, and `root` is not. */
static bool attempt_under(Attempt attempt, const char *root, const char *folders, const char *file) {
    char pattern[2 * PATH_MAX];
    size_t size = 0;
    for (const char *at = root; *at && size < PATH_MAX; at++) {
        if (strchr("*?[\\", *at)) pattern[size++] = '\\';
        pattern[size++] = *at;
    }
    snprintf(pattern + size, sizeof pattern - size, "/%s/%s", folders, file);
    glob_t matches = {0};
    bool found = false;
    glob(pattern, 0, NULL, &matches);
    for (size_t i = 0; i < matches.gl_pathc && !found; i++) found = attempt.run(matches.gl_pathv[i], attempt.context);
    globfree(&matches);
    return found;
}

static bool attempt_in_toolkit(Attempt attempt, const char *toolkit, const LibrarySearch *search) {
    for (const char *const *file = search->files; toolkit && *file; file++)
        for (size_t i = 0; i < COUNT_OF(library_folders); i++)
            if (attempt_under(attempt, toolkit, library_folders[i], *file)) return true;
    return false;
}

/* A library that settles the vendor's version for this process: one that is loaded, or else one that is named. */
static bool find_anchor(const VendorMethods *methods, char path[PATH_MAX]) {
    const LibrarySearch *const searches[] = {&methods->driver, &methods->compiler};
    for (size_t i = 0; i < COUNT_OF(searches); i++)
        for (const char *const *file = searches[i]->files; *file; file++)
            if (locate_loaded_library(*file, path)) return true;
    for (size_t i = 0; i < COUNT_OF(searches); i++) {
        const char *named = setting(searches[i]->override);
        if (named && locate_library(named, path)) return true;
    }
    return false;
}

static bool attempt_beside_anchor(Attempt attempt, const VendorMethods *methods, const LibrarySearch *search) {
    char anchor[PATH_MAX];
    if (!find_anchor(methods, anchor)) return false;
    for (const char *const *file = search->files; *file; file++)
        if (attempt_beside(attempt, anchor, *file)) return true;
    return false;
}

static bool attempt_simulator(Attempt attempt) {
    Dl_info own;
    if (dladdr(simulator_file, &own) && own.dli_fname && attempt_beside(attempt, own.dli_fname, simulator_file))
        return true;
    return attempt.run(simulator_file, attempt.context);
}

bool search_for(Attempt attempt, Vendor vendor, const LibrarySearch *search, bool simulated) {
    const VendorMethods *methods = vendor_methods(vendor);
    const char *named = setting(search->override);
    if (simulated) return attempt_simulator(attempt);
    if (named) return attempt.run(named, attempt.context);
    if (methods->has_one_version && attempt_beside_anchor(attempt, methods, search)) return true;
    for (size_t i = 0; i < COUNT_OF(methods->toolkit_variables); i++)
        if (attempt_in_toolkit(attempt, setting(methods->toolkit_variables[i]), search)) return true;
    for (const char *const *file = search->files; *file; file++)
        if (attempt.run(*file, attempt.context)) return true;
    if (attempt_in_toolkit(attempt, methods->toolkit_folder, search)) return true;
    for (size_t i = 0; i < COUNT_OF(environment_variables); i++)
        if (attempt_in_toolkit(attempt, setting(environment_variables[i]), search)) return true;
    return false;
}

void *search_and_open(Vendor vendor, const LibrarySearch *search, bool simulated, Status *status) {
    const char *named = setting(search->override);
    void *library = NULL;
    dlerror();
    if (search_for((Attempt){try_opening, (void *)&library}, vendor, search, simulated)) return library;
    const char *reason = dlerror();
    if (simulated)
        status_fail(status, "the simulator, libdew-sim.so, was not found beside dew or on the library path");
    else if (named && reason)
        status_fail(status, "cannot open %s, as named by %s: %s", search->title, search->override, reason);
    else if (named)
        status_fail(status, "cannot open %s, as named by %s: %s is missing, or is no whole library for this machine",
                    search->title, search->override, named);
    else
        status_fail(status, "%s was not found (no %s or other version; %s may name its file)", search->title,
                    search->files[0], search->override);
    return NULL;
}
