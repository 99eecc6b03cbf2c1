#include "device/cpu/whole/blas.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/library.h"

typedef struct {
    const char *title, *variable, *files[4];
    void *handle; /* NULL unless it is open and whole */
    Status status;
} Library;

static Library blas_library = {
    .title = "BLAS", "DEW_BLAS_LIBRARY", {"libopenblas.so.0", "libblis.so.4", "libblas.so.3"}};
static Library lapack_library = {.title = "LAPACK", "DEW_LAPACK_LIBRARY", {"liblapack.so.3"}};
static Blas blas;
static Lapack lapack = {.blas = &blas};

/* As it is opened, OpenBLAS starts a thread for each further core that the opening thread may use. */
static void *open_on_one_core(const char *file) {
    cpu_set_t own, one;
    int core = sched_getcpu();
    bool narrows = core >= 0 && core < CPU_SETSIZE && !sched_getaffinity(0, sizeof own, &own);
    CPU_ZERO(&one);
    if (narrows) CPU_SET(core, &one);
    if (narrows) sched_setaffinity(0, sizeof one, &one);
    void *handle = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (narrows) sched_setaffinity(0, sizeof own, &own);
    return handle;
}

static void open_library(Library *library, void *usual, bool (*find_all)(void *handle)) {
    const char *named = getenv(library->variable);
    status_clear(&library->status);
    if (named && !strcmp(named, "0")) return;
    if (named && *named) {
        void *handle = open_on_one_core(named);
        if (handle && find_all(handle))
            library->handle = handle;
        else
            status_fail(&library->status, "cannot open %s, as named by %s: %s", library->title, library->variable,
                        dlerror());
        return;
    }
    if (usual && find_all(usual)) library->handle = usual;
    for (const char *const *file = library->files; *file && !library->handle; file++) {
        void *handle = open_on_one_core(*file);
        if (handle && find_all(handle)) library->handle = handle;
    }
}

/* Of an array of function pointers. */
static bool find_for_fields(void *handle, const char *routine, void *functions) {
    for (size_t field = 0; field < FIELD_COUNT; field++) {
        char name[16];
        snprintf(name, sizeof name, "%c%s_", "sdcz"[field], routine);
        if (!library_find(handle, name, (char *)functions + field * sizeof(void (*)(void)))) return false;
    }
    return true;
}

static bool find_blas(void *handle) {
    library_find(handle, "openblas_get_num_threads", (void *)&blas.get_threads);
    library_find(handle, "openblas_set_num_threads", (void *)&blas.set_threads);
    return find_for_fields(handle, "gemm", (void *)blas.gemm) && find_for_fields(handle, "gemv", (void *)blas.gemv) &&
           find_for_fields(handle, "trsm", (void *)blas.trsm);
}

static bool find_lapack(void *handle) {
    return find_for_fields(handle, "getrf", (void *)lapack.getrf) &&
           find_for_fields(handle, "laswp", (void *)lapack.laswp) &&
           find_for_fields(handle, "geqrf", (void *)lapack.geqrf) &&
           library_find(handle, "dgelsd_", (void *)&lapack.dgelsd) &&
           library_find(handle, "zgelsd_", (void *)&lapack.zgelsd);
}

static void open_blas(void) { open_library(&blas_library, NULL, find_blas); }

/* OpenBLAS has both. */
static void open_lapack(void) { open_library(&lapack_library, blas_library.handle, find_lapack); }

static bool is_open(const Library *library, Status *status) {
    if (!status_ok(&library->status)) status_fail(status, "%s", library->status.message);
    return library->handle;
}

const Blas *blas_open(Status *status) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_blas);
    return is_open(&blas_library, status) ? &blas : NULL;
}

const Lapack *lapack_open(Status *status) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (blas_open(status)) {
        pthread_once(&once, open_lapack);
        if (is_open(&lapack_library, status)) return &lapack;
    }
    status_fail(status, "solving needs BLAS and LAPACK, which were not found (on Debian, install libopenblas0)");
    return NULL;
}

int blas_enter(const Blas *library) {
    int threads = library->get_threads && library->set_threads ? library->get_threads() : 1;
    if (threads > 1) library->set_threads(1);
    return threads;
}

void blas_leave(const Blas *library, int threads) {
    if (threads > 1) library->set_threads(threads);
}
