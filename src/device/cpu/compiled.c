#include "device/cpu/compiled.h"

#include <string.h>

enum { MOST_VERSIONS = 4 };

struct Compiled {
    Sited sited;
    Route route;
    Version *versions[MOST_VERSIONS]; /* the most recently used first */
    size_t element_bytes;
    size_t seen; /* elements so far, and something for each launch */
};

Compiled *compiled_new(const Kernel *kernel, Status *status) {
    Compiled *compiled = NEW(Compiled, 1, status);
    if (!compiled) return NULL;
    for (size_t i = 0; i < kernel->arrays.count; i++) /* an indexed one is read once over, as in a stencil */
        compiled->element_bytes += type_size(kernel->arrays.items[i].type);
    if (sited_make(&compiled->sited, kernel, status)) return compiled;
    compiled_free(compiled);
    return NULL;
}

void compiled_free(Compiled *compiled) {
    for (size_t i = 0; i < MOST_VERSIONS; i++) version_free(compiled->versions[i]);
    route_free(&compiled->route);
    sited_free(&compiled->sited);
    free(compiled);
}

/* Writing past the cache saves reading each line first, but an output that is an input has been read anyway. */
static bool goes_beyond_cache(const Compiled *compiled, const Engines *engines, const Launch *launch) {
    const Kernel *kernel = &compiled->sited.kernel;
    if (kernel->pattern || launch->count * compiled->element_bytes <= engines->cache_bytes) return false;
    if (kernel->folds.count) return true;
    for (size_t i = kernel->input_count; i < kernel->arrays.count; i++)
        if (!kernel->arrays.items[i].is_streamed || (uintptr_t)launch->arrays[i] % 64) return false;
    return !launch->is_in_place;
}

static bool suits(const Version *version, const Sited *sited, const Route *route) {
    if (!version || version->by_rows != route->by_rows) return false;
    return !sited->sites.count || !memcmp(version->is_streamed, route->is_streamed, sited->sites.count * sizeof(bool));
}

static bool bring_version_first(Compiled *compiled, const Engines *engines, Status *status) {
    const Route *route = &compiled->route;
    Version **versions = compiled->versions;
    size_t at = 0;
    while (at < MOST_VERSIONS - 1 && versions[at] && !suits(versions[at], &compiled->sited, route)) at++;
    Version *version = versions[at];
    if (!suits(version, &compiled->sited, route)) {
        version = version_new(&compiled->sited, route->by_rows, route->is_streamed, engines->routines, status);
        if (!version) return false;
        version_free(versions[at]);
    }
    for (; at; at--) versions[at] = versions[at - 1];
    versions[0] = version;
    return true;
}

static const Native *choose_native(Compiled *compiled, const Engines *engines, const Launch *launch,
                                   bool beyond_cache) {
    Version *version = compiled->versions[0];
    compiled->seen += launch->count + (compiled->sited.has_loops ? PATIENCE : TILE);
    if (!engines->target || compiled->seen < engines->patience) return NULL;
    Native *native = &version->natives[beyond_cache];
    if (!native->tried) {
        Request request = {.kernel = &version->kernel,
                           .routines = engines->routines,
                           .vector_bytes = engines->vector_bytes,
                           .beyond_cache = beyond_cache,
                           .folds = !version->by_rows && folds_are_by_lanes(&version->kernel)};
        native_compile(native, engines->target, request, version->settled);
    }
    return native->general.entry ? native : NULL;
}

bool compiled_choose_runner(Compiled *compiled, const Engines *engines, const Launch *launch, Runner *runner,
                            Status *status) {
    const Sited *sited = &compiled->sited;
    Route *route = launch->count && (sited->sites.count || sited->last_axis) ? &compiled->route : NULL;
    bool beyond_cache = goes_beyond_cache(compiled, engines, launch);
    bool turns = route && !route_serves(route, sited, launch, beyond_cache);
    if (turns && !route_find(route, sited, launch, beyond_cache, status)) return false;
    *runner = (Runner){.launch = launch, .route = route, .routines = engines->routines, .cost = sited->cost};
    runner->has_loops = sited->has_loops;
    runner->sited = sited;
    runner->room_size = 64;
    if (!launch->count) return true;

    if (!suits(compiled->versions[0], sited, &compiled->route) && !bring_version_first(compiled, engines, status))
        return false;
    if (route && route->by_rows && (sited->kernel.folds.count || route->axes.at[route->axes.rank - 1] % MOST_TOGETHER))
        beyond_cache = false;
    runner->version = compiled->versions[0];
    runner->native = choose_native(compiled, engines, launch, beyond_cache);
    runner_measure(runner);
    return true;
}
