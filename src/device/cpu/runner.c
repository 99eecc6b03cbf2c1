/* A worker's room has the header below, the version's uniforms and the addresses of a span's arrays; then a window and
 * a buffer for each of those that is a site; and then each engine's own part. */
#include "device/cpu/runner.h"

#include <string.h>

/* A poll comes after so many elements or so many additions, whichever is less. */
enum { ELEMENTS_PER_POLL = 1 << 15, WORK_PER_POLL = 1 << 28 };

typedef struct {
    bool is_ready, program_is_ready, native_is_ready;
    size_t since_poll;
    Scalar uniforms[];
} Room;

/* The positions that a site's buffer holds; for one that repeats, from the start of a row. */
typedef struct {
    size_t first, end;
    Run run; /* from the latest span's first element on */
} Window;

void runner_measure(Runner *runner) {
    const Version *version = runner->version;
    const Kernel *kernel = &version->kernel;
    runner->windows_at = sizeof(Room) + kernel->uniforms.count * sizeof(Scalar) + kernel->arrays.count * sizeof(char *);
    runner->buffers_at = size_round_up(runner->windows_at + kernel->arrays.count * sizeof(Window), 64);
    runner->program_at = runner->buffers_at + (runner->route ? runner->route->staged_bytes : 0);
    runner->native_at = runner->program_at + version->program.room_size;
    runner->room_size = runner->native_at + (runner->native ? runner->native->room_size : 0);
}

const char *runner_find_input(const Runner *runner, size_t output, size_t position) {
    uint32_t input = runner->sited->copied[output];
    if (input == NO_SITE) return NULL;
    return (const char *)runner->launch->arrays[input] + position * type_size(runner_output(runner, output).type);
}

void runner_clear(void *room) { *(Room *)room = (Room){0}; }

typedef struct {
    const Runner *runner;
    const Range *range;
    const Poll *poll;
    Room *room;
    char **addresses;
    Window *windows;
    bool is_native;
} Pass;

static void *part_at(const Pass *pass, size_t offset) { return (char *)pass->room + offset; }

static void prepare_room(const Pass *pass) {
    const Version *version = pass->runner->version;
    const Scalar *given = pass->runner->launch->uniforms;
    Scalar *next = pass->room->uniforms;
    for (uint32_t i = 0; i < version->given; i++) *next++ = given[i];
    for (uint32_t i = 0; i < version->settled - version->given; i++) *next++ = pass->runner->route->of_layers.items[i];
    for (uint32_t i = 0; i < version->row_uniforms; i++) *next++ = (Scalar){0};
    for (uint32_t i = 0; i < version->divisors.count * UNIFORMS_PER_DIVISOR; i++)
        *next++ = divisors_uniform(&version->divisors, pass->room->uniforms, i);
    if (pass->runner->route) memset(pass->windows, 0, version->kernel.arrays.count * sizeof(Window));
    pass->room->is_ready = true;
}

static void prepare(const Pass *pass) {
    const Runner *runner = pass->runner;
    const Version *version = runner->version;
    Room *room = pass->room;
    if (!room->is_ready) prepare_room(pass);
    bool *is_ready = pass->is_native ? &room->native_is_ready : &room->program_is_ready;
    if (*is_ready) return;
    *is_ready = true;
    if (pass->is_native)
        native_prepare(runner->native, &version->kernel, room->uniforms, part_at(pass, runner->native_at));
    else
        program_prepare(&version->program, room->uniforms, part_at(pass, runner->program_at));
}

static void enter_row(const Pass *pass, const Cursor *cursor, size_t column) {
    const Runner *runner = pass->runner;
    const Version *version = runner->version;
    uint32_t first = version->settled, end = first + version->row_uniforms;
    Scalar *uniforms = pass->room->uniforms;
    uniforms[first].whole = (int64_t)(cursor->position - column);
    for (uint32_t i = first + 1; i < end; i++) uniforms[i].whole = (int64_t)cursor->coordinates[i - first - 1];
    if (pass->is_native)
        native_set_uniforms(&version->kernel, uniforms, first, end, part_at(pass, runner->native_at));
    else
        program_set_uniforms(&version->program, uniforms, first, end, part_at(pass, runner->program_at));
}

/* Of the arrays that are no sites. */
static void set_addresses(const Pass *pass, size_t position) {
    const Version *version = pass->runner->version;
    const Range *range = pass->range;
    size_t buffered = position - range->first;
    if (pass->is_native && pass->runner->native->folds) buffered /= TILE / BLOCK;
    uint32_t inputs = pass->runner->sited->kernel.input_count;
    for (uint32_t i = 0; i < version->counterparts.count; i++) {
        Counterpart counterpart = version->counterparts.items[i];
        if (counterpart.array >= inputs && range->buffers)
            pass->addresses[i] = range->buffers[counterpart.array - inputs] + buffered * counterpart.step;
        else
            pass->addresses[i] = (char *)pass->runner->launch->arrays[counterpart.array] + position * counterpart.step;
    }
}

static bool run_span(const Pass *pass, size_t position, size_t count) {
    const Runner *runner = pass->runner;
    const Version *version = runner->version;
    Span span = {.addresses = pass->addresses, .position = position, .count = count, .bins = pass->range->bins};
    span.is_in_place = runner->launch->is_in_place && !pass->range->buffers;
    if (pass->is_native)
        return native_run(runner->native, &version->kernel, &span, pass->poll, part_at(pass, runner->native_at));
    return program_run(&version->program, &version->kernel, &span, pass->poll, part_at(pass, runner->program_at));
}

/* NULL unless the version's array of that number is a site. */
static const Stage *stage_at(const Pass *pass, uint32_t number) {
    uint32_t stage = pass->runner->version->counterparts.items[number].stage;
    return stage == NO_SITE ? NULL : &pass->runner->route->stages[stage];
}

static char *buffer_of(const Pass *pass, const Stage *stage) {
    return part_at(pass, pass->runner->buffers_at + stage->buffer_at);
}

/* Finds what lies side by side from the cursor on, in each site's array. Gives the least. */
static size_t find_runs(const Pass *pass, const Cursor *cursor) {
    size_t least = SIZE_MAX;
    for (uint32_t i = 0; i < pass->runner->version->counterparts.count; i++) {
        const Stage *stage = stage_at(pass, i);
        if (!stage) continue;
        Run run = pass->windows[i].run = stage_run(stage, pass->addresses[i], cursor);
        least = size_min(least, stage->repeats ? size_max(run.count, pass->runner->route->chunk) : run.count);
    }
    return least;
}

/* A few elements are slow by themselves, so none are left over. */
static size_t choose_count(const Pass *pass, size_t most, size_t least_run) {
    const Route *route = pass->runner->route;
    size_t grain = route_grain(&pass->runner->version->kernel);
    if (least_run >= most) return most;
    size_t count = size_max(least_run & -grain, route->follows_runs ? grain : route->chunk);
    if (count + grain <= most) return count;
    return count > route->chunk || (route->follows_runs && count > grain) ? count - grain : most;
}

/* A window of whole rows reads ahead, but never past the range if that might be into what another worker is writing. */
static void move_window(const Pass *pass, const Stage *stage, Window *window, char *array, const Cursor *cursor) {
    const Launch *launch = pass->runner->launch;
    size_t column = cursor->coordinates[stage->axes->rank - 1];
    window->first = stage->repeats ? 0 : cursor->position - (launch->is_in_place ? 0 : column);
    size_t limit = launch->is_in_place && !stage->repeats ? pass->range->end : launch->count;
    window->end = size_min(window->first + stage->capacity, limit);
    stage_copy(stage, pass->runner->routines, array, cursor_at(stage->axes, window->first), window->end - window->first,
               buffer_of(pass, stage));
}

static char *stage_input(const Pass *pass, const Stage *stage, Window *window, char *array, const Cursor *cursor,
                         size_t count) {
    if (!stage->repeats && !stage->band) {
        stage_copy(stage, pass->runner->routines, array, *cursor, count, buffer_of(pass, stage));
        return buffer_of(pass, stage);
    }
    size_t first = stage->repeats ? cursor->coordinates[stage->axes->rank - 1] : cursor->position;
    if (first < window->first || first + count > window->end) move_window(pass, stage, window, array, cursor);
    return buffer_of(pass, stage) + (first - window->first) * stage->size;
}

static void open_sites(const Pass *pass, const Cursor *cursor, size_t count) {
    for (uint32_t i = 0; i < pass->runner->version->counterparts.count; i++) {
        const Stage *stage = stage_at(pass, i);
        Window *window = &pass->windows[i];
        if (!stage) continue;
        if (window->run.count >= count)
            pass->addresses[i] = window->run.at;
        else if (stage->is_written)
            pass->addresses[i] = buffer_of(pass, stage);
        else
            pass->addresses[i] = stage_input(pass, stage, window, pass->addresses[i], cursor, count);
    }
}

static void close_sites(const Pass *pass, const Cursor *cursor, size_t count) {
    const Runner *runner = pass->runner;
    const Version *version = runner->version;
    for (uint32_t i = version->kernel.input_count; i < version->counterparts.count; i++) {
        const Stage *stage = stage_at(pass, i);
        if (!stage || pass->windows[i].run.count >= count) continue;
        char *array = runner->launch->arrays[version->counterparts.items[i].array];
        stage_copy(stage, runner->routines, array, *cursor, count, pass->addresses[i]);
    }
}

/* Gives how many elements it has done, or 0 if it was stopped. */
static size_t run_on_route(const Pass *pass, size_t position, size_t most) {
    const Route *route = pass->runner->route;
    Cursor cursor = cursor_at(&route->axes, position);
    size_t column = cursor.coordinates[route->axes.rank - 1];
    if (route->by_rows) {
        most = size_min(most, route->axes.at[route->axes.rank - 1] - column);
        enter_row(pass, &cursor, column);
    }
    size_t count = choose_count(pass, most, find_runs(pass, &cursor));
    open_sites(pass, &cursor, count);
    if (!run_span(pass, route->by_rows ? column : position, count)) return 0;
    close_sites(pass, &cursor, count);
    return count;
}

static size_t poll_period(const Runner *runner) {
    if (runner->cost <= WORK_PER_POLL / ELEMENTS_PER_POLL) return ELEMENTS_PER_POLL;
    return size_round_up(size_divide_up(WORK_PER_POLL, runner->cost), TILE);
}

bool runner_run(const Runner *runner, void *room, const Range *range, const Poll *poll) {
    Pass pass = {.runner = runner, .range = range, .poll = poll, .room = room};
    pass.addresses = (char **)(pass.room->uniforms + runner->version->kernel.uniforms.count);
    pass.windows = part_at(&pass, runner->windows_at);
    pass.is_native = runner->native && !(range->needs_values && runner->native->folds);
    prepare(&pass);
    size_t period = poll_period(runner);
    for (size_t position = range->first, count; position < range->end; position += count) {
        if (pass.room->since_poll >= period) {
            if (poll->stops(poll->argument)) return false;
            pass.room->since_poll = 0;
        }
        count = size_min(range->end - position, period);
        set_addresses(&pass, position);
        if (runner->route ? !(count = run_on_route(&pass, position, count)) : !run_span(&pass, position, count))
            return false;
        pass.room->since_poll += count;
    }
    return true;
}
