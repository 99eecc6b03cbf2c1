#include "device/cpu/compiled.h"

#include <string.h>

enum { MOST_ROUTES = 8, MOST_VERSIONS = 4, OWN_CACHE_BYTES = 2 << 20 };

struct Compiled {
    Sited sited;
    /* Of each, the most recently used first. */
    Route *routes[MOST_ROUTES];
    Version *versions[MOST_VERSIONS];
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
    for (size_t i = 0; i < MOST_ROUTES && compiled->routes[i]; i++) {
        route_free(compiled->routes[i]);
        free(compiled->routes[i]);
    }
    sited_free(&compiled->sited);
    free(compiled);
}

/* Writing past the cache saves reading each line first, but an output that is an input has been read anyway. */
static bool can_store_past_cache(const Kernel *kernel, const Launch *launch) {
    if (kernel->pattern || kernel->folds.count || launch->is_in_place) return false;
    for (size_t i = kernel->input_count; i < kernel->arrays.count; i++)
        if (!kernel->arrays.items[i].is_streamed || (uintptr_t)launch->arrays[i] % 64) return false;
    return true;
}

static Distance find_distance(const Compiled *compiled, const Engines *engines, const Launch *launch) {
    size_t bytes = launch->count * compiled->element_bytes;
    if (bytes <= OWN_CACHE_BYTES) return IN_OWN_CACHE;
    bool is_beyond = bytes > engines->cache_bytes && can_store_past_cache(&compiled->sited.kernel, launch);
    return is_beyond ? BEYOND_CACHE : IN_SHARED_CACHE;
}

/* A kernel may take turns at several shapes, as in the passes of a transform. */
static Route *find_route(Compiled *compiled, const Launch *launch, bool beyond_cache, Status *status) {
    const Sited *sited = &compiled->sited;
    Route **routes = compiled->routes;
    size_t at = 0;
    while (at < MOST_ROUTES && routes[at] && !route_serves(routes[at], sited, launch, beyond_cache)) at++;
    bool is_known = at < MOST_ROUTES && routes[at];
    at = size_min(at, MOST_ROUTES - 1);
    Route *route = routes[at] ? routes[at] : NEW(Route, 1, status);
    if (!route) return NULL;
    for (; at; at--) routes[at] = routes[at - 1];
    routes[0] = route;
    return is_known || route_find(route, sited, launch, beyond_cache, status) ? route : NULL;
}

static bool suits(const Version *version, const Sited *sited, const Route *route) {
    if (!version || !route) return version != NULL;
    if (version->by_rows != route->by_rows) return false;
    return !sited->sites.count || !memcmp(version->supplies, route->supplies, sited->sites.count * sizeof(Supply));
}

static bool bring_version_first(Compiled *compiled, const Route *route, const Engines *engines, Status *status) {
    Version **versions = compiled->versions;
    size_t at = 0;
    while (at < MOST_VERSIONS - 1 && versions[at] && !suits(versions[at], &compiled->sited, route)) at++;
    Version *version = versions[at];
    if (!suits(version, &compiled->sited, route)) {
        version = version_new(&compiled->sited, route && route->by_rows, route ? route->supplies : NULL,
                              engines->routines, status);
        if (!version) return false;
        version_free(versions[at]);
    }
    for (; at; at--) versions[at] = versions[at - 1];
    versions[0] = version;
    return true;
}

static const Native *choose_native(Compiled *compiled, const Engines *engines, const Launch *launch,
                                   Distance distance) {
    Version *version = compiled->versions[0];
    /* The engines add deposits in different orders, so a kernel that makes any keeps to one. */
    bool is_due = compiled->sited.has_loops || compiled->sited.kernel.deposits;
    compiled->seen += launch->count + (is_due ? PATIENCE : TILE);
    if (!engines->target || compiled->seen < engines->patience) return NULL;
    Native *native = &version->natives[distance];
    if (!native->tried) {
        Request request = {.kernel = &version->kernel,
                           .routines = engines->routines,
                           .vector_bytes = engines->vector_bytes,
                           .distance = distance,
                           .is_prefetched = version->is_prefetched.items,
                           .folds = !version->by_rows && folds_are_by_lanes(&version->kernel)};
        native_compile(native, engines->target, request, version->settled);
    }
    return native->general.entry ? native : NULL;
}

bool compiled_choose_runner(Compiled *compiled, const Engines *engines, const Launch *launch, Runner *runner,
                            Status *status) {
    const Sited *sited = &compiled->sited;
    Distance distance = find_distance(compiled, engines, launch);
    bool beyond_cache = distance == BEYOND_CACHE,
         needs_route = launch->count && (sited->sites.count || sited->last_axis);
    const Route *route = needs_route ? find_route(compiled, launch, beyond_cache, status) : NULL;
    if (needs_route && !route) return false;
    *runner = (Runner){.launch = launch, .route = route, .routines = engines->routines, .cost = sited->cost};
    runner->has_loops = sited->has_loops;
    runner->sited = sited;
    runner->room_size = 64;
    if (!launch->count) return true;

    if (!suits(compiled->versions[0], sited, route) && !bring_version_first(compiled, route, engines, status))
        return false;
    if (route && route->by_rows && beyond_cache && route->axes.at[route->axes.rank - 1] % MOST_TOGETHER)
        distance = IN_SHARED_CACHE;
    runner->version = compiled->versions[0];
    runner->native = choose_native(compiled, engines, launch, distance);
    runner_measure(runner);
    return true;
}
