#include "device/cpu/grid/route.h"

#include <string.h>

/* Going by rows costs a call for each. That is repaid in long ones, and in almost any where it spares a gather. */
enum { LONG_ROW = 256, SHORTEST_ROW = 12, LONG_RUN = 768 };
/* The buffers of a span fit the first cache, and those of a band or of a row that repeats fit the second. */
enum { CHUNK_BYTES = 12 << 10, LONGEST_CHUNK = 2048, BAND_BYTES = 512 << 10 };

bool route_serves(const Route *route, const Sited *sited, const Launch *launch, bool beyond_cache) {
    if (!route->is_known || route->beyond_cache != beyond_cache || !axes_equal(&route->axes, launch->axes))
        return false;
    const Code *code = &sited->offsets;
    for (const Instruction *at = code->instructions.items, *end = at + code->instructions.count; at < end; at++)
        if (at->op == OP_UNIFORM && route->uniforms[at->slot].whole != launch->uniforms[at->slot].whole) return false;
    return true;
}

static Stage stage_of(Route *route, const Sited *sited, uint32_t site) {
    KernelArray array = sited->kernel.arrays.items[sited->sites.items[site].array];
    Course *courses = &route->courses[(size_t)site * route->axes.rank];
    Stage stage = {.axes = &route->axes, .courses = courses, .size = type_size(array.type)};
    stage.is_written = array.is_written;
    stage.repeats = !array.is_written && route->axes.rank > 1;
    for (unsigned axis = 0; axis < route->axes.rank; axis++) {
        if (axis + 1 < route->axes.rank) stage.repeats &= is_level(&courses[axis]);
        for (Leg *leg = courses[axis].legs; leg < courses[axis].legs + courses[axis].count; leg++) {
            leg->value *= (int64_t)offset_unit(array);
            leg->slope = leg[1].first - leg->first > 1 ? leg->slope * (int64_t)offset_unit(array) : (int64_t)stage.size;
        }
    }
    return stage;
}

/* What a kernel still does with its coordinates, once its sites are streams. */
typedef enum { NOTHING, COMPUTES, GATHERS } CoordinateUse;

static CoordinateUse find_coordinate_use(const Route *route, const Sited *sited, Status *status) {
    const Code *code = &sited->kernel.code;
    bool *follows = NEW(bool, code->instructions.count, status);
    CoordinateUse use = NOTHING;
    for (Ref at = 0; follows && use != GATHERS && at < code->instructions.count; at++) {
        const Instruction *instruction = &code->instructions.items[at];
        uint32_t site = sited->site_of ? sited->site_of[at] : NO_SITE;
        bool is_stream = site != NO_SITE && along_row(stage_of_site(route, site))->count;
        follows[at] = instruction->op == OP_COORDINATE;
        for (unsigned i = is_stream; i < instruction->count; i++) follows[at] |= follows[instruction->operands[i]];
        if (follows[at] && instruction->op == OP_LOAD) use = GATHERS;
        if (follows[at] && instruction->op == OP_STORE) use = COMPUTES;
    }
    free(follows);
    return use;
}

static bool has_level_site(const Route *route, const Sited *sited) {
    for (uint32_t i = 0; i < sited->sites.count; i++)
        if (is_level(along_row(stage_of_site(route, i)))) return true;
    return false;
}

/* Stores past the cache must be aligned, as spans across rows always are. And a reduction is faster in whole tiles. */
static bool goes_by_rows(const Route *route, const Sited *sited, Status *status) {
    size_t length = row_length(&route->axes);
    if (route->axes.rank == 1 || length < SHORTEST_ROW) return false;
    CoordinateUse use = find_coordinate_use(route, sited, status);
    if (use == GATHERS) return true;
    /* By rows there are no layers, and staging a stencil's taps costs more than finding the coordinates does. */
    if ((use == NOTHING || route_could_layer(route, sited)) && !has_level_site(route, sited)) return false;
    if (sited->kernel.folds.count || (route->beyond_cache && length % MOST_TOGETHER)) return false;
    return length >= LONG_ROW && (!sited->has_loops || length % MOST_TOGETHER == 0);
}

/* A transposed array has a cache line for each element of a row, and that line has the next few rows' too. Memory
 * gives two neighbouring lines in about the time of one. */
static size_t band_of(const Stage *stage, size_t chunk) {
    const Axes *axes = stage->axes;
    if (axes->rank == 1 || stage->is_written) return 0;
    size_t across = (size_t)labs(along_row(stage)->legs->slope), down = (size_t)labs(along_row(stage)[-1].legs->slope);
    if (across < CACHE_LINE || !down || down > CACHE_LINE / 4) return 0;
    size_t rows = size_min(2 * (size_t)CACHE_LINE / down, BAND_BYTES / (row_length(axes) * stage->size));
    return rows > 1 && 4 * rows * row_length(axes) > chunk ? rows : 0;
}

static void place_buffer(Route *route, Stage *stage, size_t grain) {
    size_t length = row_length(&route->axes);
    stage->repeats &= length * stage->size <= BAND_BYTES / 4;
    stage->band = band_of(stage, route->chunk);
    stage->capacity = route->chunk + grain;
    if (stage->repeats) stage->capacity += length;
    if (stage->band) stage->capacity = size_round_up(stage->capacity + length, stage->band * length);
    route->band = size_max(route->band, stage->band * length);
    stage->buffer_at = route->staged_bytes;
    /* The extra line keeps the buffers from falling into the same sets of the cache. */
    route->staged_bytes += size_round_up(stage->capacity * stage->size, CACHE_LINE) + CACHE_LINE;
}

static void place_buffers(Route *route, const Sited *sited) {
    size_t bytes = 0, grain = route_grain(&sited->kernel);
    route->follows_runs = true;
    for (uint32_t i = 0; i < sited->sites.count; i++) {
        const Stage *stage = stage_of_site(route, i);
        if (!route->supplies[i].streams || stage->repeats) continue;
        bytes += stage->size;
        route->follows_runs &= stage_longest_run(stage) >= LONG_RUN;
    }
    route->chunk = size_min(size_max(CHUNK_BYTES / size_max(bytes, 1) / TILE * TILE, 2 * (size_t)TILE), LONGEST_CHUNK);
    for (uint32_t i = 0; i < sited->sites.count; i++)
        for (unsigned j = 0; j < route->supplies[i].streams; j++)
            if (route->supplies[i].stages[j] / MOST_LAYERS == i)
                place_buffer(route, &route->stages[route->supplies[i].stages[j]], grain);
}

bool route_find(Route *route, const Sited *sited, const Launch *launch, bool beyond_cache, Status *status) {
    size_t count = sited->sites.count;
    route_free(route);
    *route = (Route){.axes = *launch->axes, .beyond_cache = beyond_cache};
    route->uniforms = memory_copy(launch->uniforms, sited->kernel.uniforms.count * sizeof(Scalar), status);
    route->supplies = NEW(Supply, count, status);
    route->stages = NEW(Stage, count * MOST_LAYERS, status);
    route->courses = NEW(Course, count * route->axes.rank, status);
    if (!status_ok(status)) return false;
    if (count && !courses_find(&sited->offsets, &route->axes, launch->uniforms, route->courses, status)) return false;
    for (uint32_t i = 0; i < count; i++) *stage_of_site(route, i) = stage_of(route, sited, i);
    route->by_rows = sited->last_axis && goes_by_rows(route, sited, status);
    route_choose_supplies(route, sited, status);
    place_buffers(route, sited);
    return route->is_known = status_ok(status);
}

void route_free(Route *route) {
    free(route->uniforms);
    free(route->supplies);
    free(route->of_layers.items);
    free(route->stages);
    free(route->courses);
}
