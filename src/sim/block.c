// The scheduler. Each thread is a fiber that runs until it returns or waits. A warp keeps going, through
// its shuffles and votes, until all its lanes have reached a barrier or returned, and only then does the
// next warp start: the most lopsided order that a GPU could choose. Its lanes also wait for each other before
// each volatile access, and so take those in step.
//
// A call with no mask is made by the lanes that come to it together. To know which those are, a text can have its
// lanes' paths followed: they then also wait at the end of each round of a loop, and those furthest back go on first.

#include "block.h"
#include "device.h"
#include "fiber.h"
#include "lockstep.h"
#include "order.h"
#include "race.h"

enum state { FINISHED, READY, WAITING };

// Lanes that have been left behind for so many steps go on, since the others may be waiting for them.
enum { PATIENCE = 100000, STEPS_IN_A_SPIN = 250 };

struct thread {
    enum state state;
    struct dew_sim_index index;
    struct fiber *fiber; // null before its first turn and after its last
    struct dew_sim_request request;
    struct dew_sim_trail trail;
    struct place place; // while it waits for a step
    unsigned steps_missed;
};

struct block {
    const struct dew_sim_kernel *kernel;
    void **arguments;
    struct dew_sim_thread *registers;
    bool backwards;
};

// The last warp of a block may have fewer lanes than the device's warp size.
struct warp {
    struct thread *lanes;
    unsigned count, size;
};

static struct thread threads[MAX_BLOCK_THREADS];

static bool has_lane(unsigned long long mask, unsigned lane) { return mask >> lane & 1; }

static bool waits_for(const struct thread *thread, enum dew_sim_operation operation) {
    return thread->state == WAITING && thread->request.operation == operation;
}

static bool waits_with(const struct thread *thread, const struct dew_sim_request *request) {
    return waits_for(thread, request->operation) && thread->request.line == request->line &&
           thread->request.mask == request->mask;
}

static bool is_followed(const struct thread *thread) { return thread->trail.depth > 0; }

// Whether it goes on when no other lane is further back in the text.
static bool waits_for_step(const struct thread *thread) {
    const struct dew_sim_request *request = &thread->request;
    if (thread->state != WAITING || request->operation < DEW_SIM_STEP) return false;
    if (!is_followed(thread)) return request->operation == DEW_SIM_STEP;
    return request->operation < DEW_SIM_WARP_BARRIER || request->mask == ~0ull;
}

static enum status take_turn(const struct block *block, struct thread *thread) {
    if (!thread->fiber) thread->fiber = fiber_new(block->kernel->run, block->arguments);
    if (!thread->fiber) return fail(OUT_OF_MEMORY, "the host has no room for a thread's stack");
    block->registers->thread = thread->index;
    block->registers->request = &thread->request;
    block->registers->trail = &thread->trail;
    struct stack stack = fiber_stack(thread->fiber);
    block->registers->stack = stack.start;
    block->registers->stack_size = stack.size;
    order_switch(thread - threads);
    thread->steps_missed = 0;
    thread->state = fiber_resume(thread->fiber) ? FINISHED : WAITING;
    if (thread->state == FINISHED) thread->fiber = NULL;
    if (race_is_found()) return LAUNCH_FAILED;
    if (waits_for_step(thread)) place_read(&thread->place, thread->fiber, &thread->request);
    if (waits_for(thread, DEW_SIM_FAILED_ASSERTION))
        return fail(LAUNCH_FAILED, "the assertion at line %d failed", thread->request.line);
    return SUCCESS;
}

// A shuffle splits the warp into segments of `width` lanes. A lane that would read from outside its
// segment reads from itself, except that xor may reach an earlier segment.
static unsigned source_lane(const struct dew_sim_request *request, unsigned lane) {
    unsigned operand = request->operand, width = request->width, place = lane % width, first = lane - place;
    switch (request->operation) {
    case DEW_SIM_SHUFFLE_UP: return operand <= place ? lane - operand : lane;
    case DEW_SIM_SHUFFLE_DOWN: return operand < width - place ? lane + operand : lane;
    case DEW_SIM_SHUFFLE_XOR: return (lane ^ operand) < first + width ? lane ^ operand : lane;
    default: return first + operand % width;
    }
}

// Code for 32 lanes may keep half of a wider warp out of a shuffle or vote, as `if (threadIdx.x < 32)` does.
// These are the lanes of the halves that have not all returned or reached a barrier.
static unsigned long long busy_halves(const struct warp *warp) {
    unsigned long long busy = 0;
    for (unsigned lane = 0; lane < warp->count; lane++)
        if (warp->lanes[lane].state != FINISHED && warp->lanes[lane].request.operation != DEW_SIM_BARRIER)
            busy |= 0xffffffffull << (lane & 32);
    return busy;
}

static enum status shuffle(const struct warp *warp, unsigned long long mask, unsigned lane,
                           unsigned long long *answer) {
    const struct dew_sim_request *request = &warp->lanes[lane].request;
    unsigned width = request->width;
    if (width == 0 || width > warp->size || (width & (width - 1)))
        return fail(LAUNCH_FAILED, "the shuffle at line %d has a width of %u, in a warp of %u", request->line, width,
                    warp->size);
    unsigned source = source_lane(request, lane);
    if (source >= warp->count || !has_lane(mask, source))
        *answer = ~0ull; // poison: legal, as long as the kernel ignores it
    else if (warp->lanes[source].state == FINISHED)
        return fail(LAUNCH_FAILED, "divergent shuffle at line %d: lane %u reads lane %u, which has returned",
                    request->line, lane, source);
    else
        *answer = warp->lanes[source].request.value;
    return SUCCESS;
}

// The lanes that take part in a request, or 0 while one that it names is waiting somewhere else.
static unsigned long long gather(const struct warp *warp, unsigned long long mask,
                                 const struct dew_sim_request *request) {
    unsigned long long group = 0;
    for (unsigned lane = 0; lane < warp->count; lane++) {
        if (!has_lane(mask, lane) || warp->lanes[lane].state == FINISHED) continue;
        if (!waits_with(&warp->lanes[lane], request)) return 0;
        group |= 1ull << lane;
    }
    return group;
}

static enum status exchange(const struct warp *warp, unsigned long long mask, unsigned long long group,
                            enum dew_sim_operation operation) {
    bool is_ballot = operation == DEW_SIM_BALLOT || operation == DEW_SIM_WARP_BARRIER;
    if (operation == DEW_SIM_WARP_BARRIER) order_pass_warp_barrier(warp->lanes - threads, group);
    unsigned long long answers[64] = {0}, votes = 0;
    for (unsigned lane = 0; lane < warp->count; lane++) {
        if (!has_lane(group, lane)) continue;
        if (is_ballot)
            votes |= warp->lanes[lane].request.value << lane;
        else if (shuffle(warp, mask, lane, &answers[lane]))
            return LAUNCH_FAILED;
    }
    for (unsigned lane = 0; lane < warp->count; lane++) {
        if (!has_lane(group, lane)) continue;
        warp->lanes[lane].request.value = is_ballot ? votes : answers[lane];
        warp->lanes[lane].state = READY;
    }
    return SUCCESS;
}

static unsigned long long find_furthest_back(const struct warp *warp) {
    const struct place *first = NULL;
    unsigned long long group = 0;
    for (unsigned i = 0; i < warp->count; i++) {
        if (!waits_for_step(&warp->lanes[i])) continue;
        int order = first ? place_compare(&warp->lanes[i].place, first) : -1;
        if (order < 0) {
            first = &warp->lanes[i].place;
            group = 0;
        }
        if (order <= 0) group |= 1ull << i;
    }
    return group;
}

// Those that have waited too long behind `group`, which may itself be waiting for what they would write.
static unsigned long long find_impatient(const struct warp *warp, unsigned long long group, unsigned steps) {
    unsigned long long impatient = 0;
    for (unsigned i = 0; i < warp->count; i++) {
        struct thread *lane = &warp->lanes[i];
        if (has_lane(group, i) || !waits_for_step(lane) || lane->request.operation >= DEW_SIM_WARP_BARRIER) continue;
        lane->steps_missed += steps;
        if (lane->steps_missed >= PATIENCE) impatient |= 1ull << i;
    }
    return impatient;
}

// Lets the lanes that are furthest back in the text go on, so that those which have branched apart come together again.
static enum status take_step(const struct warp *warp, unsigned long long group) {
    enum dew_sim_operation operation = warp->lanes[__builtin_ctzll(group)].request.operation;
    if (operation >= DEW_SIM_WARP_BARRIER) return exchange(warp, group, group, operation);
    if (operation != DEW_SIM_LOOP)
        group |= find_impatient(warp, group, operation == DEW_SIM_SPIN ? STEPS_IN_A_SPIN : 1);
    for (unsigned i = 0; i < warp->count; i++)
        if (has_lane(group, i)) warp->lanes[i].state = READY;
    if (operation == DEW_SIM_STEP) order_pass_warp_barrier(warp->lanes - threads, group);
    return SUCCESS;
}

// A lane that found a lock taken has let the others have a turn, in case one of them holds it.
static bool wake_spinners(const struct warp *warp) {
    bool any = false;
    for (struct thread *lane = warp->lanes; lane < warp->lanes + warp->count; lane++) {
        if (!waits_for(lane, DEW_SIM_SPIN) || is_followed(lane)) continue;
        lane->state = READY;
        any = true;
    }
    return any;
}

static const char *name_of(enum dew_sim_operation operation) {
    if (operation == DEW_SIM_WARP_BARRIER) return "barrier of a warp";
    return operation == DEW_SIM_BALLOT ? "vote" : "shuffle";
}

// Answers one shuffle or vote that all its lanes have reached, or else takes a step. `answered` is false once every
// lane is at a barrier or has returned.
static enum status answer_warp(const struct warp *warp, bool *answered) {
    const struct dew_sim_request *stuck = NULL;
    unsigned long long busy = busy_halves(warp);
    *answered = true;
    for (unsigned lane = 0; lane < warp->count; lane++) {
        const struct dew_sim_request *request = &warp->lanes[lane].request;
        if (warp->lanes[lane].state != WAITING || request->operation < DEW_SIM_WARP_BARRIER) continue;
        if (waits_for_step(&warp->lanes[lane])) continue;
        if (!has_lane(request->mask, lane))
            return fail(LAUNCH_FAILED, "the mask at line %d leaves out lane %u, which uses it", request->line, lane);
        unsigned long long mask = request->mask & busy, group = gather(warp, mask, request);
        if (group) return exchange(warp, mask, group, request->operation);
        if (!stuck) stuck = request;
    }
    unsigned long long group = find_furthest_back(warp);
    *answered = wake_spinners(warp) || group;
    if (group) return take_step(warp, group);
    if (*answered || !stuck) return SUCCESS;
    return fail(LAUNCH_FAILED, "divergent %s at line %d: other lanes of the warp wait elsewhere",
                name_of(stuck->operation), stuck->line);
}

static enum status run_warp(const struct block *block, const struct warp *warp) {
    enum status status = SUCCESS;
    for (bool answered = true; answered && !status;) {
        for (unsigned i = 0; i < warp->count && !status; i++) {
            struct thread *thread = &warp->lanes[block->backwards ? warp->count - 1 - i : i];
            if (thread->state == READY) status = take_turn(block, thread);
        }
        if (!status) status = answer_warp(warp, &answered);
    }
    return status;
}

// With every thread at a barrier or finished, lets them through if they are all at the same one.
static enum status answer_barrier(unsigned count, bool *answered) {
    unsigned first = 0;
    while (first < count && threads[first].state == FINISHED) first++;
    *answered = first < count;
    unsigned long long votes = 0;
    for (unsigned i = 0; i < count; i++) votes += threads[i].request.value;
    for (unsigned i = 0; i < count && *answered; i++) {
        if (!waits_with(&threads[i], &threads[first].request))
            return fail(LAUNCH_FAILED, "divergent barrier at line %d: thread %u %s", threads[first].request.line, i,
                        threads[i].state == FINISHED ? "has returned" : "waits at another");
        threads[i].request.value = votes;
        threads[i].state = READY;
    }
    if (*answered) order_pass_barrier();
    return SUCCESS;
}

static unsigned prepare_threads(struct dew_sim_index size) {
    unsigned count = 0;
    for (unsigned z = 0; z < size.z; z++)
        for (unsigned y = 0; y < size.y; y++)
            for (unsigned x = 0; x < size.x; x++, count++) {
                threads[count].state = READY;
                threads[count].trail.depth = 0;
                threads[count].index = (struct dew_sim_index){x, y, z};
            }
    return count;
}

enum status block_run(const struct dew_sim_kernel *kernel, void **arguments, struct dew_sim_thread *registers,
                      bool backwards) {
    const struct block block = {kernel, arguments, registers, backwards};
    unsigned count = prepare_threads(registers->block_size);
    unsigned size = registers->warp_size, warps = (count + size - 1) / size;
    registers->yield = fiber_yield;
    order_start_block(count);

    enum status status = SUCCESS;
    for (bool answered = true; answered && !status;) {
        for (unsigned i = 0; i < warps && !status; i++) {
            unsigned first = (backwards ? warps - 1 - i : i) * size;
            const struct warp warp = {threads + first, count - first < size ? count - first : size, size};
            status = run_warp(&block, &warp);
        }
        if (!status) status = answer_barrier(count, &answered);
    }
    return status;
}

void block_abandon(void) {
    for (int i = 0; i < MAX_BLOCK_THREADS; i++) {
        if (threads[i].fiber) fiber_discard(threads[i].fiber);
        threads[i].fiber = NULL;
    }
}
