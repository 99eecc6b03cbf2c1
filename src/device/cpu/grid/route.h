/* How a launch goes through its grid: whether by rows or across them, which sites become streams, and how long a span
 * is. It follows from the traversal and the strides, and is kept until those change. */
#ifndef DEW_DEVICE_CPU_GRID_ROUTE_H
#define DEW_DEVICE_CPU_GRID_ROUTE_H

#include "device/cpu/grid/stage.h"
#include "device/cpu/grid/version.h"
#include "device/device.h"

/* It starts zeroed. */
typedef struct {
    bool is_known;
    Axes axes;
    Scalar *uniforms; /* that it was found for */
    bool beyond_cache;

    bool by_rows;
    Supply *supplies; /* for each site */
    Stage *stages;    /* by stage_number */
    Course *courses;
    LIST(Scalar) of_layers; /* the uniforms that a version takes for them */
    size_t chunk;           /* the longest span that is staged, but for one more grain */
    bool follows_runs;      /* rows are so long that only the spans at their ends need be staged */
    size_t band;            /* elements that are best kept to one worker */
    size_t staged_bytes;    /* of all the buffers */
} Route;

/* A span is a multiple of so many elements, unless it ends a row or a range. */
static inline size_t route_grain(const Kernel *kernel) { return kernel->folds.count ? TILE : MOST_TOGETHER; }

static inline Stage *stage_of_site(const Route *route, uint32_t site) { return &route->stages[stage_number(site, 0)]; }

bool route_serves(const Route *route, const Sited *sited, const Launch *launch, bool beyond_cache);
bool route_find(Route *route, const Sited *sited, const Launch *launch, bool beyond_cache, Status *status);
void route_free(Route *route);
/* supply.c: a part of finding one. */
/* Whether any site would have layers, if the route did not go by rows. */
bool route_could_layer(const Route *route, const Sited *sited);
void route_choose_supplies(Route *route, const Sited *sited, Status *status);

#endif
