/* The CPU device: cuts a launch into pieces, and has the workers run them. */
#include <stdio.h>
#include <string.h>

#include "base/limits.h"
#include "device/cpu/host.h"
#include "device/cpu/program.h"
#include "device/cpu/workers.h"

/* Work is counted in simple steps on one element, of which a nanosecond holds about twenty. */
enum { LEAST_PIECE_WORK = 1 << 15, LEAST_THREAD_WORK = 1 << 16, MOST_PIECES = 1024 };

typedef struct {
    Device device;
    const Routines *routines;
    char *rooms; /* kept from launch to launch */
    size_t rooms_size;
} Cpu;

typedef struct {
    const Program *program;
    const Kernel *kernel;
    const Launch *launch;
    char *rooms;
    size_t room_size, piece_size;
    Accumulator *partials; /* of each fold of each piece */
    bool prepared[LIMIT_THREADS];
} Job;

static void run_piece(void *argument, unsigned worker, size_t piece) {
    Job *job = argument;
    const Kernel *kernel = job->kernel;
    char *room = job->rooms + worker * job->room_size;
    Accumulator *partials = job->partials + piece * kernel->folds.count;
    if (!job->prepared[worker]) {
        program_prepare(job->program, kernel, job->launch, room);
        job->prepared[worker] = true;
    }
    for (uint32_t i = 0; i < kernel->folds.count; i++) partials[i] = fold_identity(kernel->folds.items[i]);
    size_t first = piece * job->piece_size;
    program_run(job->program, kernel, job->launch, room, first, size_min(first + job->piece_size, job->launch->count),
                partials);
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
    const Program *program = compiled;
    size_t count = launch->count, folds = kernel->folds.count;
    size_t least = size_max(LEAST_PIECE_WORK / program->cost, size_divide_up(count, MOST_PIECES));
    Job job = {program, kernel, launch, .room_size = program_room(program, kernel),
               .piece_size = size_round_up(least, TILE)};
    size_t pieces = size_divide_up(count, job.piece_size);
    size_t worthwhile = count / size_max(LEAST_THREAD_WORK / program->cost, 1);
    size_t threads = size_max(1, size_min(size_min(device->context->threads, pieces), worthwhile));
    if (!reserve_rooms(cpu, threads * job.room_size + pieces * folds * sizeof(Accumulator), status)) return false;
    job.rooms = cpu->rooms;
    job.partials = (Accumulator *)(cpu->rooms + threads * job.room_size);
    workers_run(run_piece, &job, pieces, (unsigned)threads);
    for (size_t i = 0; i < pieces * folds; i++)
        fold_merge(kernel->folds.items[i % folds], &launch->totals[i % folds], &job.partials[i]);
    return true;
}

static void discard(Device *device, void *compiled) {
    (void)device;
    program_free(compiled);
    free(compiled);
}

static bool compile(Device *device, const Kernel *kernel, void **compiled, Status *status) {
    if (!(*compiled = NEW(Program, 1, status))) return false;
    if (!program_compile(*compiled, kernel, ((Cpu *)device)->routines, status))
        return discard(device, *compiled), false;
    device->context->compiles++;
    return true;
}

static bool allocate(Device *device, size_t bytes, void **memory, Status *status) {
    (void)device;
    return (*memory = host_allocate(bytes)) ||
           status_fail_as(status, STATUS_NO_MEMORY, "not enough memory on cpu for %zu bytes", bytes);
}

static void release(Device *device, void *memory, size_t bytes) { (void)device, host_release(memory, bytes); }

static bool copy(Device *device, void *to, const void *from, size_t bytes, Status *status) {
    return (void)device, (void)status, memcpy(to, from, bytes), true;
}

static bool zero(Device *device, void *to, size_t bytes, Status *status) {
    return (void)device, (void)status, memset(to, 0, bytes), true;
}

static bool sync(Device *device, Status *status) { return (void)device, (void)status, true; }

static void close(Device *device) {
    free(((Cpu *)device)->rooms);
    free(device);
    workers_release();
}

static const Routines *choose_routines(void) {
#ifdef __x86_64__
    const char *simd = getenv("DEW_SIMD");
    bool allowed = !simd || strcmp(simd, "0") != 0;
    if (allowed && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return &avx2_routines;
#endif
    return &portable_routines;
}

Device *cpu_open(Context *context, Status *status) {
    static const DeviceMethods methods = {close, allocate, release, copy,    copy,  copy,
                                          zero,  sync,     compile, discard, launch};
    Cpu *cpu = NEW(Cpu, 1, status);
    if (!cpu) return NULL;
    cpu->routines = choose_routines();
    cpu->device = (Device){&methods,        context,
                           "cpu",           "cpu",
                           .warp_size = 1,  .memory = host_memory(),
                           .is_host = true, .fuses = cpu->routines->fuses};
    host_model(cpu->device.model, sizeof cpu->device.model);
    snprintf(cpu->device.arch, sizeof cpu->device.arch, "%s", cpu->routines->name);
    workers_retain();
    return &cpu->device;
}
