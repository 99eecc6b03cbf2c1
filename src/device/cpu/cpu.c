/* The CPU device: its memory, and launches, which it cuts into pieces for the workers. */
#include "device/cpu/cpu.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "base/limits.h"
#include "device/cpu/host.h"
#include "device/cpu/reduce.h"
#include "device/cpu/workers.h"

/* Each piece costs a little, and having many lets the workers share out elements whose costs differ. */
enum { PIECES_PER_THREAD = 64, MOST_PIECES = 1024 };
enum { MOST_ROOM_BYTES = 256 << 20 };

typedef struct {
    Device device;
    Engines engines;
    Routines routines;
    char *rooms; /* kept from launch to launch */
    size_t rooms_size;
} Cpu;

typedef struct {
    Runner runner;
    size_t folds;
    char *rooms;
    size_t room_size, piece_size, segment_size;
    Accumulator *partials; /* of each fold of each segment */
    const Poll *poll;
    atomic_bool stopped;
} Job;

static bool worker_stops(void *job) { return atomic_load_explicit(&((Job *)job)->stopped, memory_order_relaxed); }

static bool caller_stops(void *argument) {
    Job *job = argument;
    if (!worker_stops(job) && job->poll->stops(job->poll->argument)) job->stopped = true;
    return worker_stops(job);
}

static void run_piece(void *argument, unsigned worker, size_t piece) {
    Job *job = argument;
    const Poll poll = {worker ? worker_stops : caller_stops, job};
    if (piece ? poll.stops(job) : worker_stops(job)) return;
    void *room = job->rooms + worker * job->room_size;
    size_t first = piece * job->piece_size, end = size_min(first + job->piece_size, job->runner.launch->count);
    if (!job->folds) {
        runner_run(&job->runner, room, &(Range){.first = first, .end = end}, &poll);
        if (job->runner.native && job->runner.native->stores_past_cache) host_finish_stores();
        return;
    }
    Accumulator *partials = job->partials + first / job->segment_size * job->folds;
    for (; first < end; first += job->segment_size, partials += job->folds)
        if (!reduce_segment(&job->runner, room, first, size_min(first + job->segment_size, end), partials, &poll))
            return;
}

size_t cpu_threads(const Device *device, size_t room_bytes) {
    return size_min(device->context->threads, size_divide_up(MOST_ROOM_BYTES, room_bytes));
}

const Routines *cpu_routines(const Device *device) { return &((const Cpu *)device)->routines; }

static bool reserve_rooms(Cpu *cpu, size_t size, Status *status) {
    if (size <= cpu->rooms_size) return true;
    free(cpu->rooms);
    cpu->rooms = aligned_alloc(64, size_round_up(size, 64));
    cpu->rooms_size = cpu->rooms ? size : 0;
    return cpu->rooms || status_no_memory(status);
}

/* A piece is a multiple of so many elements. Stores past the cache must stay aligned. */
static size_t piece_grain(const Job *job) {
    const Route *route = job->runner.route;
    if (job->folds) return job->segment_size;
    if (job->runner.has_loops) return MOST_TOGETHER;
    if (route && route->band) return route->band % MOST_TOGETHER ? size_round_up(4 * route->band, TILE) : route->band;
    size_t row = route && route->by_rows ? route->axes.at[route->axes.rank - 1] : 0;
    return row && row <= job->runner.launch->count / 64 ? row : TILE;
}

/* Gives how many threads the pieces are worth. */
static size_t cut_pieces(Job *job, const Device *device) {
    size_t count = job->runner.launch->count, cost = job->runner.cost, work = size_min(count, UINT32_MAX) * cost;
    job->piece_size = count;
    if (work <= LEAST_PIECE_WORK) return 1;
    size_t threads = size_min(cpu_threads(device, job->room_size), work / LEAST_THREAD_WORK);
    size_t pieces = size_min(MOST_PIECES, PIECES_PER_THREAD * threads);
    job->piece_size = size_round_up(size_max(LEAST_PIECE_WORK / cost, size_divide_up(count, pieces)), piece_grain(job));
    return size_min(threads, size_divide_up(count, job->piece_size));
}

static bool launch(Device *device, const Kernel *kernel, void *compiled, const Launch *launch, Status *status) {
    Cpu *cpu = (Cpu *)device;
    Job job = {.folds = kernel->folds.count, .poll = &device->context->poll};
    if (!compiled_choose_runner(compiled, &cpu->engines, launch, &job.runner, status)) return false;
    if (kernel->pattern) return cpu_collect(device, kernel, &job.runner, status);

    job.room_size = job.runner.room_size + (job.folds ? reduce_room_size(&job.runner) : 0);
    job.segment_size = job.folds ? reduce_segment_length(&job.runner) : 0;
    size_t threads = cut_pieces(&job, device),
           segments = job.folds ? size_divide_up(launch->count, job.segment_size) : 0;
    if (!reserve_rooms(cpu, threads * job.room_size + segments * job.folds * sizeof(Accumulator), status)) return false;
    job.rooms = cpu->rooms;
    job.partials = (Accumulator *)(cpu->rooms + threads * job.room_size);
    for (size_t i = 0; i < threads; i++) runner_clear(job.rooms + i * job.room_size);
    if (job.piece_size >= launch->count)
        run_piece(&job, 0, 0);
    else if (!workers_run(run_piece, caller_stops, &job, size_divide_up(launch->count, job.piece_size),
                          (unsigned)threads, status))
        return false;
    if (job.stopped) return poll_fail(status);
    for (const Accumulator *partial = job.partials; segments--;)
        for (size_t i = 0; i < job.folds; i++) fold_merge(kernel->folds.items[i], &launch->totals[i], partial++);
    return true;
}

static void discard(Device *device, void *compiled) {
    (void)device;
    compiled_free(compiled);
}

static bool compile(Device *device, const Kernel *kernel, void **compiled, Status *status) {
    *compiled = compiled_new(kernel, status);
    device->context->compiles += *compiled != NULL;
    return *compiled != NULL;
}

static bool allocate(Device *device, size_t bytes, void **memory, Status *status) {
    (void)device;
    return (*memory = host_allocate(bytes)) ||
           status_fail_as(status, STATUS_NO_MEMORY, "not enough memory on cpu for %zu bytes", bytes);
}

static void release(Device *device, void *memory, size_t bytes) {
    (void)device;
    host_release(memory, bytes);
}

typedef struct {
    void *memory;
    size_t bytes;
} Orphan;

static void release_orphan(void *argument) {
    Orphan *orphan = argument;
    host_release(orphan->memory, orphan->bytes);
    free(orphan);
}

static bool disown(Device *device, void *memory, size_t bytes, Owner *owner, Status *status) {
    *owner = (Owner){release_orphan, memory_copy(&(Orphan){memory, bytes}, sizeof(Orphan), status)};
    (void)device;
    return owner->argument != NULL;
}

static bool copy(Device *device, void *to, const void *from, size_t bytes, Status *status) {
    (void)device;
    (void)status;
    memcpy(to, from, bytes);
    return true;
}

static bool zero(Device *device, void *to, size_t bytes, Status *status) {
    (void)device;
    (void)status;
    memset(to, 0, bytes);
    return true;
}

static bool sync(Device *device, Status *status) {
    (void)device;
    (void)status;
    return true;
}

static void close(Device *device) {
    free(((Cpu *)device)->rooms);
    free(device);
    workers_release();
}

/* The value of a variable that may be "0", `other`, or empty. */
static const char *read_switch(const char *name, const char *other, Status *status) {
    const char *value = getenv(name);
    if (value && *value && strcmp(value, "0") != 0 && strcmp(value, other) != 0)
        status_fail(status, "%s must be 0 or %s, not '%.40s'", name, other, value);
    return value ? value : "";
}

static void choose_engine(Cpu *cpu, const char *simd, const char *jit) {
    cpu->routines = portable_routines;
    cpu->engines.routines = &cpu->routines;
#ifdef __x86_64__
    if (!strcmp(simd, "0") || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return;
    bool wide = strcmp(simd, "avx2") != 0 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    cpu->routines = x86_routines(wide);
    if (strcmp(jit, "0") != 0 && host_converts_halves()) cpu->engines.target = &x86_target;
    cpu->engines.vector_bytes = wide ? 64 : 32;
    cpu->engines.patience = !strcmp(jit, "1") ? 0 : PATIENCE;
#else
    (void)simd;
    (void)jit;
#endif
}

Device *cpu_open(Context *context, Status *status) {
    static const DeviceMethods methods = {
        .close = close,
        .allocate = allocate,
        .release = release,
        .upload = copy,
        .download = copy,
        .copy = copy,
        .zero = zero,
        .sync = sync,
        .compile = compile,
        .discard = discard,
        .launch = launch,
        .disown = disown,
        .sort = cpu_sort,
        .can_multiply = cpu_can_multiply,
        .multiply = cpu_multiply,
    };
    const char *simd = read_switch("DEW_SIMD", "avx2", status), *jit = read_switch("DEW_JIT", "1", status);
    Cpu *cpu = status_ok(status) ? NEW(Cpu, 1, status) : NULL;
    if (!cpu) return NULL;
    choose_engine(cpu, simd, jit);
    if (context->limits.forbidden & DEW_NO_NATIVE_CODE) cpu->engines.target = NULL;
    cpu->engines.cache_bytes = host_cache() / 4 * 3; /* the rest is taken by other things */
    cpu->device = (Device){&methods,        context,
                           "cpu",           "cpu",
                           .warp_size = 1,  .memory = host_memory(),
                           .is_host = true, .fuses = cpu->engines.routines->fuses};
    host_model(cpu->device.model, sizeof cpu->device.model);
    snprintf(cpu->device.arch, sizeof cpu->device.arch, "%s", cpu->engines.routines->name);
    workers_retain();
    return &cpu->device;
}
