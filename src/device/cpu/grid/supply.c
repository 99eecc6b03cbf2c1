/* Chooses how each site of a route gets its values. */
#include "device/cpu/grid/route.h"

/* A layer costs a choice for every element, which is more than it costs to stage the ends of longer rows than this. */
enum { LONGEST_LAYERED_ROW = 4096 };
/* Shorter runs are staged, and fetching ahead in a buffer is of no use. */
enum { SHORTEST_FETCHED_RUN = 12 };

/* By rows, what is the same along a row is better loaded once by the kernel. */
static void choose_streams(Route *route, const Sited *sited) {
    for (uint32_t i = 0; i < sited->sites.count; i++) {
        const Stage *stage = stage_of_site(route, i);
        bool stays = route->by_rows && is_level(along_row(stage)) && !stage->is_written;
        route->supplies[i].streams = along_row(stage)->count && !stays;
        route->supplies[i].stages[0] = (uint16_t)stage_number(i, 0);
    }
}

/* Splitting the components of each layer would cost more than staging. */
static unsigned find_layers(const Route *route, const Sited *sited, uint32_t site, Layer *layers) {
    const Stage *stage = stage_of_site(route, site);
    KernelArray array = sited->kernel.arrays.items[sited->sites.items[site].array];
    if (route->axes.count > INT32_MAX || row_length(&route->axes) > LONGEST_LAYERED_ROW) return 0;
    bool suits = along_row(stage)->count && !stage->repeats && array.is_indexed && array.type.structure == SCALAR;
    return suits ? layers_find(stage, layers) : 0;
}

bool route_could_layer(const Route *route, const Sited *sited) {
    Layer layers[MOST_LAYERS];
    for (uint32_t i = 0; i < sited->sites.count; i++)
        if (find_layers(route, sited, i, layers)) return true;
    return false;
}

static uint16_t find_threshold(Route *route, size_t column, Status *status) {
    if (!route->of_layers.count)
        (void)LIST_PUSH(route->of_layers, (Scalar){.whole = (int64_t)row_length(&route->axes)}, status);
    uint16_t number = 1;
    while (number < route->of_layers.count && route->of_layers.items[number].whole != (int64_t)column) number++;
    if (number == route->of_layers.count) (void)LIST_PUSH(route->of_layers, (Scalar){.whole = (int64_t)column}, status);
    return number;
}

/* The widest layer gets the site's first stage. */
static void split_into_layers(Route *route, const Sited *sited, uint32_t site, Status *status) {
    Layer layers[MOST_LAYERS];
    Supply *supply = &route->supplies[site];
    const Stage whole = *stage_of_site(route, site);
    unsigned count = find_layers(route, sited, site, layers), widest = 0;
    for (unsigned i = 1; i < count; i++)
        if (layers[i].end - layers[i].first > layers[widest].end - layers[widest].first) widest = i;
    for (unsigned i = 0; i < count; i++) {
        supply->streams = (uint8_t)count;
        supply->stages[i] = (uint16_t)stage_number(site, (i + count - widest) % count);
        supply->thresholds[i] = i ? find_threshold(route, layers[i].first, status) : 0;
        route->stages[supply->stages[i]] = whole;
        route->stages[supply->stages[i]].layer = layers[i];
    }
}

/* What a tap reads at an edge is often what another reads there. */
static void share_layers(Route *route, const Sited *sited, uint32_t site) {
    Supply *supply = &route->supplies[site];
    for (unsigned i = 0; i < supply->streams; i++) {
        const Stage *stage = &route->stages[supply->stages[i]];
        for (uint32_t other = 0; supply->stages[i] % MOST_LAYERS && other < sited->sites.count; other++) {
            bool is_kin =
                route->supplies[other].streams && sited->sites.items[other].array == sited->sites.items[site].array;
            if (is_kin && layer_is_in(stage, &stage->layer, stage_of_site(route, other)))
                supply->stages[i] = (uint16_t)stage_number(other, 0);
        }
    }
}

static void choose_layers(Route *route, const Sited *sited, Status *status) {
    if (route->by_rows) return;
    for (uint32_t i = 0; i < sited->sites.count; i++) split_into_layers(route, sited, i, status);
    for (uint32_t i = 0; i < sited->sites.count; i++) share_layers(route, sited, i);
}

static void choose_leads(Route *route, const Sited *sited) {
    Cursor middle = {0};
    for (unsigned axis = 0; axis < route->axes.rank; axis++) middle.coordinates[axis] = route->axes.at[axis] / 2;
    uint32_t leads[MOST_KERNEL_ARRAYS];
    for (uint32_t i = 0; i < sited->kernel.arrays.count; i++) leads[i] = NO_SITE;
    for (uint32_t i = 0; i < sited->sites.count; i++) {
        const Stage *stage = stage_of_site(route, i);
        if (!route->supplies[i].streams || stage->repeats || stage_longest_run(stage) < SHORTEST_FETCHED_RUN) continue;
        uint32_t *lead = &leads[sited->sites.items[i].array];
        if (*lead == NO_SITE || stage_offset(stage, &middle) > stage_offset(stage_of_site(route, *lead), &middle))
            *lead = i;
    }
    for (uint32_t i = 0; i < sited->sites.count; i++)
        route->supplies[i].leads = leads[sited->sites.items[i].array] == i;
}

void route_choose_supplies(Route *route, const Sited *sited, Status *status) {
    choose_streams(route, sited);
    choose_layers(route, sited, status);
    choose_leads(route, sited);
}
