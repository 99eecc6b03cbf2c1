/* The CPU device: cuts a launch into pieces, and has the workers run them as native code or in the interpreter. */
#include "device/cpu/cpu.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "base/limits.h"
#include "device/cpu/host.h"
#include "device/cpu/native/native.h"
#include "device/cpu/tile/program.h"
#include "device/cpu/workers.h"
#include "ir/passes.h"

enum { MOST_PIECES = 1024, MOST_ROOM_BYTES = 256 << 20 };
/* A poll comes after so many tiles or so many steps, whichever is less. */
enum { TILES_PER_POLL = 64, STEPS_PER_POLL = 1 << 28 };
/* Generating a kernel's code takes about as long as interpreting it for so many elements. */
enum { PATIENCE = 1 << 14 };

typedef struct {
    Device device;
    const Routines *routines;
    Routines wide_routines;
    const NativeTarget *target; /* or NULL for no native code */
    unsigned vector_bytes;
    size_t patience; /* elements that a kernel is interpreted for before it gets any */
    size_t cache_bytes;
    char *rooms; /* kept from launch to launch */
    size_t rooms_size;
} Cpu;

typedef struct {
    Program program;
    Native natives[2]; /* for data within the cache and beyond it, each made when first needed */
    size_t program_room, element_bytes;
    size_t seen, least_seen; /* elements so far, and what each launch adds to them */
    size_t grain;            /* a piece is a multiple of so many elements */
    size_t poll_span;        /* elements from one poll to the next */
} Compiled;

/* A worker's room begins with this, and then has the interpreter's part and the native code's. */
typedef struct {
    _Alignas(64) bool native_ready;
    bool program_ready;
} Room;

typedef struct {
    const Compiled *compiled;
    const Native *native; /* or NULL */
    const Kernel *kernel;
    const Launch *launch;
    char *rooms;
    size_t room_size, piece_size;
    Accumulator *partials; /* of each fold of each piece */
    const Poll *poll;
    atomic_bool stopped;
} Job;

static bool worker_stops(void *job) { return atomic_load_explicit(&((Job *)job)->stopped, memory_order_relaxed); }

static bool caller_stops(void *argument) {
    Job *job = argument;
    if (!worker_stops(job) && job->poll->stops(job->poll->argument)) job->stopped = true;
    return worker_stops(job);
}

static size_t run_native(const Job *job, Room *room, size_t first, size_t end, Accumulator *partials,
                         const Poll *poll) {
    char *frame = (char *)(room + 1) + job->compiled->program_room;
    if (!room->native_ready) native_prepare(job->native, job->kernel, job->launch, poll, frame);
    room->native_ready = true;
    return native_run(job->native, job->compiled->program.routines, job->kernel, job->launch, frame, first, end,
                      partials);
}

static void run_program(const Job *job, Room *room, size_t first, size_t end, Accumulator *partials, const Poll *poll) {
    if (!room->program_ready) program_prepare(&job->compiled->program, job->kernel, job->launch, room + 1);
    room->program_ready = true;
    program_run(&job->compiled->program, job->kernel, job->launch, room + 1, first, end, partials, poll);
}

static void run_elements(Job *job, const Native *native, Room *room, size_t first, size_t end, Accumulator *partials,
                         const Poll *poll) {
    while ((first = native ? run_native(job, room, first, end, partials, poll) : first) < end && !worker_stops(job)) {
        size_t stop = native ? size_min(first - first % BLOCK + TILE, end) : end;
        run_program(job, room, first, stop, partials, poll);
        first = stop;
    }
}

static bool sums_are_finite(const Kernel *kernel, const Accumulator *partials) {
    for (uint32_t i = 0; i < kernel->folds.count; i++)
        if (fold_sums_floats(kernel->folds.items[i]) && !is_finite(partials[i].field[0].real)) return false;
    return true;
}

static void run_piece_by(Job *job, const Native *native, Room *room, size_t piece, const Poll *poll) {
    const Kernel *kernel = job->kernel;
    Accumulator *partials = job->partials + piece * kernel->folds.count;
    for (uint32_t i = 0; i < kernel->folds.count; i++) partials[i] = fold_identity(kernel->folds.items[i]);
    size_t first = piece * job->piece_size, end = size_min(first + job->piece_size, job->launch->count);
    do run_elements(job, native, room, first, size_min(first + job->compiled->poll_span, end), partials, poll);
    while ((first += job->compiled->poll_span) < end && !poll->stops(job));
}

/* Native code sums a tile in the values' own type, which may overflow. The interpreter then does the piece again. */
static void run_piece(void *argument, unsigned worker, size_t piece) {
    Job *job = argument;
    const Poll poll = {worker ? worker_stops : caller_stops, job};
    if (piece ? poll.stops(job) : worker_stops(job)) return;
    Room *room = (Room *)(job->rooms + worker * job->room_size);
    run_piece_by(job, job->native, room, piece, &poll);
    if (job->native && !sums_are_finite(job->kernel, job->partials + piece * job->kernel->folds.count))
        run_piece_by(job, NULL, room, piece, &poll);
}

/* Writing past the cache saves reading each line first, but an output that is an input has been read anyway. */
static bool goes_beyond_cache(const Cpu *cpu, const Compiled *compiled, const Kernel *kernel, const Launch *launch) {
    if (kernel->pattern || launch->count * compiled->element_bytes <= cpu->cache_bytes) return false;
    for (size_t i = kernel->input_count; i < kernel->arrays.count; i++)
        if (kernel->arrays.items[i].is_streamed && (uintptr_t)launch->arrays[i] % 64) return false;
    return !launch->is_in_place;
}

/* A reduction's order depends on its tile, and the native code knows only whole ones. */
static const Native *choose_native(const Cpu *cpu, Compiled *compiled, const Kernel *kernel, const Launch *launch) {
    if (!cpu->target || compiled->program.tile != TILE) return NULL;
    if ((compiled->seen += launch->count + compiled->least_seen) < cpu->patience) return NULL;
    bool beyond_cache = goes_beyond_cache(cpu, compiled, kernel, launch);
    Native *native = &compiled->natives[beyond_cache];
    if (!native->tried) native_compile(native, cpu->target, kernel, cpu->routines, cpu->vector_bytes, beyond_cache);
    return native->entries[FOR_ANY] ? native : NULL;
}

static size_t room_size(const Compiled *compiled, const Native *native, const Kernel *kernel) {
    return sizeof(Room) + compiled->program_room + (native ? native_room(native, kernel) : 0);
}

size_t cpu_threads(const Device *device, size_t room_bytes) {
    return size_min(device->context->threads, size_divide_up(MOST_ROOM_BYTES, room_bytes));
}

Runner cpu_runner(Device *device, const Kernel *kernel, void *compiled, const Launch *launch) {
    const Native *native = choose_native((Cpu *)device, compiled, kernel, launch);
    const Program *program = &((Compiled *)compiled)->program;
    return (Runner){compiled, native, kernel, program->routines, room_size(compiled, native, kernel), program->cost};
}

void runner_clear(void *room) { *(Room *)room = (Room){0}; }

void runner_run(const Runner *runner, const Launch *launch, void *room, size_t first, size_t end, const Poll *poll) {
    Job job = {.compiled = runner->compiled, .native = runner->native, .kernel = runner->kernel, .launch = launch};
    run_elements(&job, job.native, room, first, end, NULL, poll);
}

static bool reserve_rooms(Cpu *cpu, size_t size, Status *status) {
    if (size <= cpu->rooms_size) return true;
    free(cpu->rooms);
    cpu->rooms = aligned_alloc(64, size_round_up(size, 64));
    cpu->rooms_size = cpu->rooms ? size : 0;
    return cpu->rooms || status_no_memory(status);
}

/* The pieces do not depend on the number of threads, and are merged in order, so neither does a reduction. */
static bool launch(Device *device, const Kernel *kernel, void *compiled, const Launch *launch, Status *status) {
    Cpu *cpu = (Cpu *)device;
    if (kernel->pattern) return cpu_collect(device, kernel, compiled, launch, status);
    Job job = {compiled, choose_native(cpu, compiled, kernel, launch), kernel, .launch = launch,
               .poll = &device->context->poll};
    size_t count = launch->count, folds = kernel->folds.count, cost = job.compiled->program.cost;
    job.room_size = room_size(compiled, job.native, kernel);
    size_t pieces = 1, threads = 1, work = size_min(count, UINT32_MAX) * cost;
    job.piece_size = count;
    if (work > LEAST_PIECE_WORK) {
        job.piece_size =
            size_round_up(size_max(LEAST_PIECE_WORK / cost, size_divide_up(count, MOST_PIECES)), job.compiled->grain);
        pieces = size_divide_up(count, job.piece_size);
        threads = size_min(size_min(cpu_threads(device, job.room_size), pieces), work / LEAST_THREAD_WORK);
    }
    if (!reserve_rooms(cpu, threads * job.room_size + pieces * folds * sizeof(Accumulator), status)) return false;
    job.rooms = cpu->rooms;
    job.partials = (Accumulator *)(cpu->rooms + threads * job.room_size);
    for (size_t i = 0; i < threads; i++) runner_clear(job.rooms + i * job.room_size);
    if (pieces == 1)
        run_piece(&job, 0, 0);
    else if (!workers_run(run_piece, caller_stops, &job, pieces, (unsigned)threads, status))
        return false;
    if (job.stopped) return poll_fail(status);
    for (const Accumulator *partial = job.partials; folds && pieces--;)
        for (size_t i = 0; i < folds; i++) fold_merge(kernel->folds.items[i], &launch->totals[i], partial++);
    return true;
}

static void discard(Device *device, void *handle) {
    Compiled *compiled = handle;
    (void)device;
    program_free(&compiled->program);
    for (size_t i = 0; i < COUNT_OF(compiled->natives); i++) native_free(&compiled->natives[i]);
    free(compiled);
}

static bool compile(Device *device, const Kernel *kernel, void **handle, Status *status) {
    Compiled *compiled = *handle = NEW(Compiled, 1, status);
    if (!compiled) return false;
    if (!program_compile(&compiled->program, kernel, ((Cpu *)device)->routines, status)) {
        discard(device, compiled);
        return false;
    }
    compiled->program_room = program_room(&compiled->program, kernel);
    for (size_t i = 0; i < kernel->arrays.count; i++) /* an indexed one is read once over, as in a stencil */
        compiled->element_bytes += type_size(kernel->arrays.items[i].type);
    bool loops = code_has(&kernel->code, OP_LOOP);
    compiled->grain = loops ? MOST_TOGETHER : TILE;
    compiled->poll_span =
        TILE * size_min(TILES_PER_POLL, size_divide_up(STEPS_PER_POLL / TILE, compiled->program.cost + 1));
    compiled->least_seen = loops ? PATIENCE : TILE;
    device->context->compiles++;
    return true;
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
    cpu->routines = &portable_routines;
#ifdef __x86_64__
    if (!strcmp(simd, "0") || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return;
    cpu->routines = &avx2_routines;
    bool wide = strcmp(simd, "avx2") != 0 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    if (wide) {
        cpu->wide_routines = avx512_routines();
        cpu->routines = &cpu->wide_routines;
    }
    if (strcmp(jit, "0") != 0 && host_converts_halves()) cpu->target = &x86_target;
    cpu->vector_bytes = wide ? 64 : 32;
    cpu->patience = !strcmp(jit, "1") ? 0 : PATIENCE;
#else
    (void)simd;
    (void)jit;
#endif
}

Device *cpu_open(Context *context, Status *status) {
    static const DeviceMethods methods = {close, allocate, release, copy,    copy,   copy,
                                          zero,  sync,     compile, discard, launch, disown};
    const char *simd = read_switch("DEW_SIMD", "avx2", status), *jit = read_switch("DEW_JIT", "1", status);
    Cpu *cpu = status_ok(status) ? NEW(Cpu, 1, status) : NULL;
    if (!cpu) return NULL;
    choose_engine(cpu, simd, jit);
    if (context->limits.forbidden & DEW_NO_NATIVE_CODE) cpu->target = NULL;
    cpu->cache_bytes = host_cache() / 4 * 3; /* the rest is taken by other things */
    cpu->device = (Device){&methods,        context,
                           "cpu",           "cpu",
                           .warp_size = 1,  .memory = host_memory(),
                           .is_host = true, .fuses = cpu->routines->fuses};
    host_model(cpu->device.model, sizeof cpu->device.model);
    snprintf(cpu->device.arch, sizeof cpu->device.arch, "%s", cpu->routines->name);
    workers_retain();
    return &cpu->device;
}
