#include "runtime/guard.h"

#include <inttypes.h>

#include "ir/remainder.h"
#include "ir/rounds.h"

/* What runs in place of a kernel whose loops might pass the host's limit. Each owns only its code. */
struct Counting {
    Kernel most;    /* reduces to the most rounds that an element takes */
    Kernel counted; /* the kernel itself, which stops at the limit even if the host changes the inputs meanwhile */
    Ticket most_ticket, counted_ticket;
    Fold fold;
};

/* That of ir/bounds.h, which owns its code and its uniforms. It has the kernel's loops, and so guards of its own. */
struct Probe {
    Kernel kernel;
    Guards guards;
};

void guards_open(Guards *guards, const Kernel *kernel, Charge *charge) {
    *guards = (Guards){.kernel = kernel,
                       .charge = charge,
                       .size = kernel_size(kernel),
                       .has_remainders = remainders_may_index(&kernel->code),
                       .has_bounds = bounds_are_checked(&kernel->code)};
}

static void counting_free(Counting *counting) {
    if (!counting) return;
    code_free(&counting->most.code);
    code_free(&counting->counted.code);
    free(counting);
}

static void probe_free(Probe *probe) {
    if (!probe) return;
    guards_free(&probe->guards);
    code_free(&probe->kernel.code);
    free(probe->kernel.uniforms.items);
    free(probe);
}

void guards_free(Guards *guards) {
    counting_free(guards->counting);
    probe_free(guards->probe);
}

/* A reduction over the same inputs, as yet with no code. */
static Kernel reduction_beside(const Kernel *kernel, const Fold *folds, uint32_t count) {
    Kernel reduction = {.arrays = kernel->arrays, .input_count = kernel->input_count, .uniforms = kernel->uniforms};
    reduction.arrays.count = kernel->input_count;
    reduction.folds.items = (Fold *)folds;
    reduction.folds.count = count;
    return reduction;
}

static Launch launch_beside(const Launch *launch, Accumulator *totals) {
    return (Launch){.arrays = launch->arrays,
                    .uniforms = launch->uniforms,
                    .count = launch->count,
                    .axes = launch->axes,
                    .totals = totals};
}

static bool launch_kernel(Queue *queue, const Kernel *kernel, Ticket *ticket, const Launch *launch, Status *status) {
    for (uint32_t i = 0; i < kernel->folds.count; i++) launch->totals[i] = fold_identity(kernel->folds.items[i]);
    if (!launch->count && !launch->collection) return true;
    void *compiled = cache_get(&queue->cache, queue->device, kernel, ticket, status);
    if (!compiled || !queue->device->methods->launch(queue->device, kernel, compiled, launch, status)) return false;
    queue->runtime->context.launches++;
    return true;
}

static Counting *find_counting(Guards *guards, uint64_t limit, Status *status) {
    if (guards->counting) return guards->counting;
    Counting *counting = NEW(Counting, 1, status);
    if (!counting) return NULL;
    counting->most = reduction_beside(guards->kernel, &counting->fold, 1);
    counting->counted = *guards->kernel;
    counting->counted.code = (Code){0};
    if (!rounds_count(&guards->kernel->code, limit, &counting->counted.code, &counting->most.code, status)) {
        counting_free(counting);
        return NULL;
    }
    counting->fold = (Fold){FOLD_MAX, kernel_result(&counting->most, 0)->component};
    charge_add(guards->charge, guards->charge->budget,
               code_bytes(&counting->most.code) + code_bytes(&counting->counted.code));
    return guards->counting = counting;
}

static bool launch_within_rounds(Guards *guards, Queue *queue, const Launch *launch, Status *status) {
    uint64_t limit = queue->runtime->context.limits.rounds;
    if (!limit || !launch->count || rounds_are_within(&guards->kernel->code, launch->uniforms, limit))
        return launch_kernel(queue, guards->kernel, &guards->ticket, launch, status);
    Counting *counting = find_counting(guards, limit, status);
    Accumulator most;
    Launch probing = launch_beside(launch, &most);
    if (!counting || !launch_kernel(queue, &counting->most, &counting->most_ticket, &probing, status)) return false;
    if (most.field[0].whole > (int64_t)limit) return rounds_fail(limit, status);
    return launch_kernel(queue, &counting->counted, &counting->counted_ticket, launch, status);
}

static Probe *find_probe(Guards *guards, const Launch *launch, Status *status) {
    if (guards->probe) return guards->probe;
    const Kernel *kernel = guards->kernel;
    Probe *probe = NEW(Probe, 1, status);
    if (!probe) return NULL;
    probe->kernel = reduction_beside(kernel, bounds_folds, BOUNDS_FOLDS);
    probe->kernel.uniforms = (__typeof__(kernel->uniforms)){0};
    for (uint32_t i = 0; i <= kernel->uniforms.count; i++)
        (void)LIST_PUSH(probe->kernel.uniforms, i < kernel->uniforms.count ? kernel->uniforms.items[i] : I64, status);
    if (!bounds_probe(kernel, launch->count > INT32_MAX ? I64 : I32, &probe->kernel.code, status)) {
        probe_free(probe);
        return NULL;
    }
    guards_open(&probe->guards, &probe->kernel, guards->charge);
    charge_add(guards->charge, guards->charge->budget, code_bytes(&probe->kernel.code));
    return guards->probe = probe;
}

/* Only a call that has a fault pays for the second launch, which describes the first. */
static bool check_bounds(Guards *guards, Queue *queue, const Launch *launch, Fault *fault, Status *status) {
    Probe *probe = find_probe(guards, launch, status);
    Scalar *wanted = (Scalar *)launch->uniforms + guards->kernel->uniforms.count;
    Accumulator totals[BOUNDS_FOLDS] = {0};
    Launch probing = launch_beside(launch, totals);
    wanted->whole = -1;
    if (!probe || !launch_within_rounds(&probe->guards, queue, &probing, status)) return false;
    if (!totals[0].field[0].whole) return true;

    wanted->whole = totals[0].field[1].whole - 1;
    if (!launch_within_rounds(&probe->guards, queue, &probing, status)) return false;
    /* There is none if a host has changed the indices meanwhile. The kernel's own reads are safe anyway. */
    if (!totals[1].field[0].whole) return true;
    *fault = bounds_fault(totals[1].field[0].whole);
    return false;
}

static __attribute__((noinline)) bool check_indices(Guards *guards, Queue *queue, const Launch *launch, Fault *fault,
                                                    Status *status) {
    const Kernel *kernel = guards->kernel;
    Box box = box_of(launch->axes, launch->uniforms);
    if (guards->has_remainders && !remainders_check(&kernel->code, &box, kernel->pattern == PATTERN_FILTER, status))
        return false;
    if (!guards->has_bounds || bounds_hold(&kernel->code, &box, status)) return true;
    return status_ok(status) && check_bounds(guards, queue, launch, fault, status);
}

bool guards_check_size(const Guards *guards, const Queue *queue, Status *status) {
    uint64_t most = queue->runtime->context.limits.operations;
    if (!most || guards->size <= most) return true;
    return status_fail(status, "the kernel has %zu operations, and the host does not allow over %" PRIu64, guards->size,
                       most);
}

bool guards_launch(Guards *guards, Queue *queue, const Launch *launch, Fault *fault, Status *status) {
    if (!guards_check_size(guards, queue, status)) return false;
    bool has_checks = launch->count && (guards->has_remainders || guards->has_bounds);
    if (has_checks && !check_indices(guards, queue, launch, fault, status)) return false;
    return launch_within_rounds(guards, queue, launch, status);
}
