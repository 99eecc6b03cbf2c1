#include "device/cpu/collect/sweep.h"

#include <string.h>

#include "device/cpu/workers.h"

/* A chunk is cut short where elements are wide, or so costly that few of them are worth a thread. */
enum { CHUNK_COMPONENTS = 2 * MOST_CHUNK, LEAST_COSTLY_CHUNK = 4 * BLOCK };

/* The stream whose components the stores from `first` on are, in order; or -1. A bool's bytes must be made 0 or 1. */
static int find_source(const Kernel *kernel, size_t first, Type type) {
    const Instruction *instructions = kernel->code.instructions.items;
    const Instruction *lead = &instructions[kernel_result(kernel, first)->operands[1]];
    if (!kernel_streams(kernel, lead) || type.component == BOOL ||
        !type_equal(kernel->arrays.items[lead->slot].type, type))
        return -1;
    for (unsigned part = 0; part < structure_count(type.structure); part++) {
        const Instruction *load = &instructions[kernel_result(kernel, first + part)->operands[1]];
        if (load->op != OP_LOAD || load->slot != lead->slot || load->part != part) return -1;
    }
    return (int)lead->slot;
}

void sweep_begin(Sweep *sweep, Device *device, const Kernel *kernel, const Runner *runner) {
    const Launch *launch = runner->launch;
    *sweep = (Sweep){kernel, launch, launch->collection, device->context, .runner = *runner};
    for (uint32_t i = 0, first = 0; i < kernel_output_count(kernel); i++) {
        Type type = kernel_output(kernel, i).type;
        sweep->sources[i] = find_source(kernel, first, type);
        sweep->computes |= sweep->sources[i] < 0;
        first += structure_count(type.structure);
    }
    for (uint32_t i = 0; kernel->pattern != PATTERN_FILTER && i < kernel->sinks.count; i++) {
        Sink sink = kernel->sinks.items[i];
        sweep->fields[i + 1] =
            sweep->fields[i] + structure_count(sink.type.structure) * fold_wide_field_count(sink.fold);
    }
    size_t cost = sweep->runner.cost + kernel->code.results.count;
    size_t chunk =
        size_min(CHUNK_COMPONENTS / kernel->code.results.count, size_max(LEAST_PIECE_WORK / cost, LEAST_COSTLY_CHUNK));
    sweep->chunk = size_min(size_round_up(chunk, BLOCK), MOST_CHUNK);
    sweep->worth = size_max(1, size_min(launch->count, UINT32_MAX) * cost / LEAST_PIECE_WORK);
    sweep->threads =
        (unsigned)size_min(cpu_threads(device, size_max(sweep->runner.room_size, 1)),
                           sweep->worth + size_min(launch->collection->bins, launch->count) / LEAST_THREAD_WORK);
}

/* The engines start at a multiple of BLOCK, and are slow on part of one, so a chunk is widened at both ends. */
static size_t buffer_bytes(const Sweep *sweep, size_t output) {
    size_t chunks = sweep->collection->inner > 1 ? CHUNKS_AT_ONCE : 1;
    return size_round_up(
        chunks * (sweep->chunk + 2 * (size_t)BLOCK) * type_size(kernel_output(sweep->kernel, output).type), 64);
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
    sweep->room_size = size_round_up(sweep->runner.room_size, 64) + own_bank_bytes(sweep) + staging_bytes(sweep);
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

static void run_piece(void *argument, unsigned number, size_t piece) {
    Sweep *sweep = argument;
    char *room = sweep->rooms + number * sweep->room_size, *banks = room + size_round_up(sweep->runner.room_size, 64);
    Worker worker; /* clearing its values would cost as much as a small piece */
    worker.sweep = sweep;
    worker.poll = (Poll){number ? worker_stops : caller_stops, sweep};
    worker.room = room;
    worker.own = (Banks){(Scalar *)banks, sweep->chunk};
    worker.carry = (Banks){(Scalar *)(banks + sweep_bank_bytes(sweep, sweep->chunk)), sweep->chunk};
    worker.staging = banks + own_bank_bytes(sweep);
    worker.buffers = worker.staging + staging_bytes(sweep);
    if (!worker.poll.stops(sweep)) sweep->task(&worker, sweep->plan, piece);
}

bool sweep_run(Sweep *sweep, Task *task, const void *plan, size_t pieces, Status *status) {
    sweep->task = task;
    sweep->plan = plan;
    workers_run(run_piece, caller_stops, sweep, pieces, (unsigned)size_min(sweep->threads, pieces), status);
    return sweep->stopped ? poll_fail(status) : status_ok(status);
}

/* Element `first` goes to place `at` of each buffer. */
static void compute(Worker *worker, size_t first, size_t count, size_t at) {
    const Sweep *sweep = worker->sweep;
    const Kernel *kernel = sweep->kernel;
    char *buffers[LIMIT_RESULTS], *buffer = worker->buffers;
    for (size_t i = 0; i < kernel_output_count(kernel); buffer += buffer_bytes(sweep, i++))
        buffers[i] = buffer + at * type_size(kernel_output(kernel, i).type);
    runner_run(&sweep->runner, worker->room, &(Range){first, first + count, .buffers = buffers}, &worker->poll);
}

bool worker_compute(Worker *worker, size_t first, size_t count, size_t chunks, size_t apart) {
    Sweep *sweep = worker->sweep;
    worker->pitch = sweep->computes ? count + 2 * (size_t)BLOCK : apart;
    for (size_t i = 0; sweep->computes && i < chunks; i++)
        compute(worker, first + i * apart, count, BLOCK + i * worker->pitch);
    char *buffer = worker->buffers;
    for (size_t i = 0; i < kernel_output_count(sweep->kernel); buffer += buffer_bytes(sweep, i++)) {
        size_t size = type_size(kernel_output(sweep->kernel, i).type);
        worker->values[i] =
            sweep->computes ? buffer + BLOCK * size : (char *)sweep->launch->arrays[sweep->sources[i]] + first * size;
    }
    return !worker->poll.stops(sweep);
}
