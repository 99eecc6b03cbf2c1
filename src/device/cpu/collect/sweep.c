#include "device/cpu/collect/sweep.h"

#include <string.h>

#include "device/cpu/workers.h"

/* A chunk is cut short where elements are wide, or have loops and so may be worth a thread for a few. */
enum { CHUNK_BYTES = 16 << 10, LEAST_COSTLY_CHUNK = 4 * BLOCK };
/* What an element without loops is taken to cost, so that how it is computed changes no result. */
enum { USUAL_COST = 4 };
enum { ELEMENTS_PER_POLL = 1 << 16, TASKS_PER_THREAD = 64 };

static size_t output_size(const Sweep *sweep, size_t output) {
    return type_size(runner_output(&sweep->runner, output).type);
}

static void measure_chunk(Sweep *sweep) {
    size_t bytes = 0, cost = sweep->runner.has_loops ? sweep->runner.cost : USUAL_COST;
    for (uint32_t i = 0; i < sweep->kernel->sinks.count; i++) bytes += type_size(kernel_output(sweep->kernel, i).type);
    size_t chunk = size_min(CHUNK_BYTES / size_max(bytes, 1), size_max(LEAST_PIECE_WORK / cost, LEAST_COSTLY_CHUNK));
    sweep->chunk = size_min(size_round_up(size_max(chunk, 1), MOST_TOGETHER), MOST_CHUNK);
    sweep->strip = size_round_up(sweep->chunk / 2, MOST_TOGETHER);
    sweep->worth = size_max(1, size_min(sweep->launch->count, UINT32_MAX) * cost / LEAST_PIECE_WORK);
}

void sweep_begin(Sweep *sweep, Device *device, const Kernel *kernel, const Runner *runner) {
    const Launch *launch = runner->launch;
    *sweep = (Sweep){kernel, launch, launch->collection, device->context, .runner = *runner};
    for (uint32_t i = 0; i < kernel_output_count(kernel); i++) sweep->computes |= !runner_find_input(runner, i, 0);
    for (uint32_t i = 0; kernel->pattern != PATTERN_FILTER && i < kernel->sinks.count; i++) {
        Sink sink = kernel->sinks.items[i];
        sweep->fields[i + 1] =
            sweep->fields[i] + structure_count(sink.type.structure) * fold_wide_field_count(sink.fold);
    }
    measure_chunk(sweep);
    size_t work =
        size_min(launch->count, UINT32_MAX) * runner->cost + size_min(launch->collection->bins, launch->count);
    sweep->threads = (unsigned)size_min(cpu_threads(device, runner->room_size), size_max(1, work / LEAST_THREAD_WORK));
}

/* The gap keeps the rows from falling into the same sets of the cache. */
static size_t pitch_of(size_t count) { return size_round_up(count, 16) + 16; }

static size_t buffer_bytes(const Sweep *sweep, size_t output) {
    size_t columns = size_min(sweep->collection->inner, sweep->strip);
    size_t count = size_max(sweep->chunk, GROUP_ROWS * pitch_of(columns));
    return sweep->computes ? size_round_up(count * output_size(sweep, output), 64) + 64 : 0;
}

static size_t own_bank_bytes(const Sweep *sweep) {
    return (sweep->kernel->pattern == PATTERN_SCAN ? 2 : 1) * sweep_bank_bytes(sweep, sweep->chunk);
}

static size_t staging_bytes(const Sweep *sweep) {
    size_t most = 0;
    for (uint32_t i = 0; i < sweep->kernel->sinks.count; i++) {
        Sink sink = sweep->kernel->sinks.items[i];
        if (sink.rank || sweep->kernel->pattern == PATTERN_SCATTER) most = size_max(most, type_size(sink.type));
    }
    return size_round_up(most * sweep->chunk, 64);
}

void *sweep_borrow(Sweep *sweep, size_t bytes, Status *status) {
    sweep->room_size = sweep->runner.room_size + own_bank_bytes(sweep) + staging_bytes(sweep);
    for (size_t i = 0; i < kernel_output_count(sweep->kernel); i++) sweep->room_size += buffer_bytes(sweep, i);
    sweep->rooms = sweep->collection->borrow(sweep->collection, sweep->threads * sweep->room_size + bytes, status);
    if (!sweep->rooms) return NULL;
    for (size_t i = 0; i < sweep->threads; i++) runner_clear(sweep->rooms + i * sweep->room_size);
    return sweep->rooms + sweep->threads * sweep->room_size;
}

static bool worker_stops(void *sweep) { return atomic_load_explicit(&((Sweep *)sweep)->stopped, memory_order_relaxed); }

static bool caller_stops(void *argument) {
    Sweep *sweep = argument;
    const Poll *poll = &sweep->context->poll;
    if (!worker_stops(sweep) && poll->stops(poll->argument)) sweep->stopped = true;
    return worker_stops(sweep);
}

static void run_pieces(void *argument, unsigned number, size_t task) {
    Sweep *sweep = argument;
    char *room = sweep->rooms + number * sweep->room_size, *banks = room + sweep->runner.room_size;
    Worker worker; /* clearing its values would cost as much as a small piece */
    worker.sweep = sweep;
    worker.poll = (Poll){number ? worker_stops : caller_stops, sweep};
    worker.since_poll = 0;
    worker.bins = NULL;
    worker.room = room;
    worker.own = (Banks){(Scalar *)banks, sweep->chunk};
    worker.carry = (Banks){(Scalar *)(banks + sweep_bank_bytes(sweep, sweep->chunk)), sweep->chunk};
    worker.staging = banks + own_bank_bytes(sweep);
    worker.buffers = worker.staging + staging_bytes(sweep);
    if (worker.poll.stops(sweep)) return;
    size_t first = task * sweep->pieces_at_once, end = size_min(first + sweep->pieces_at_once, sweep->pieces);
    for (size_t piece = first; piece < end && !worker_stops(sweep); piece++) sweep->task(&worker, sweep->plan, piece);
}

bool sweep_run(Sweep *sweep, Task *task, const void *plan, size_t pieces, Status *status) {
    sweep->task = task;
    sweep->plan = plan;
    sweep->pieces = pieces;
    sweep->pieces_at_once = size_max(1, pieces / TASKS_PER_THREAD / sweep->threads);
    size_t tasks = size_divide_up(pieces, sweep->pieces_at_once);
    workers_run(run_pieces, caller_stops, sweep, tasks, (unsigned)size_min(sweep->threads, tasks), status);
    return sweep->stopped ? poll_fail(status) : status_ok(status);
}

static bool compute_rows(Worker *worker, size_t first, size_t count, size_t rows, size_t apart) {
    const Sweep *sweep = worker->sweep;
    size_t outputs = kernel_output_count(sweep->kernel);
    char *buffers[LIMIT_RESULTS], *next = worker->buffers;
    for (size_t i = 0; i < outputs; next += buffer_bytes(sweep, i++)) worker->values[i] = buffers[i] = next;
    for (size_t i = 0; pattern_has_guide(sweep->kernel->pattern) && i < outputs; i++) {
        const char *input = runner_find_input(&sweep->runner, i, first);
        if (input) worker->values[i] = input;
    }
    worker->pitch = pitch_of(count);
    for (; rows--; first += apart) {
        Range range = {.first = first, .end = first + count, .buffers = buffers, .bins = worker->bins};
        if (!runner_run(&sweep->runner, worker->room, &range, &worker->poll)) return false;
        for (size_t i = 0; rows && i < outputs; i++) buffers[i] += worker->pitch * output_size(sweep, i);
    }
    return true;
}

bool worker_compute(Worker *worker, size_t first, size_t count, size_t rows, size_t apart) {
    Sweep *sweep = worker->sweep;
    if (sweep->computes) return compute_rows(worker, first, count, rows, apart) && !worker_stops(sweep);
    worker->pitch = apart;
    for (size_t i = 0; i < kernel_output_count(sweep->kernel); i++)
        worker->values[i] = runner_find_input(&sweep->runner, i, first);
    worker->since_poll += rows * count;
    if (worker->since_poll < ELEMENTS_PER_POLL) return true;
    worker->since_poll = 0;
    return !worker->poll.stops(sweep);
}
