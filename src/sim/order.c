// One clock ticks at every barrier and fence, so "before that barrier" is a comparison of times, and a time tells
// which block an access belongs to.
//
// Fences would need a vector clock for each thread of the grid. Instead the releases are listed by time, and a warp
// that has read an atomic is taken to have acquired every release up to that one. So a race can hide behind an
// unrelated fence and atomic, but none is reported that is not there.

#include "order.h"
#include "device.h"

#include <stdlib.h>
#include <string.h>

enum { SCOPES = 2, MOST_LANES = 64, MOST_WARPS = MAX_BLOCK_THREADS / 32 };

// What a thread's fences cover: the accesses before these times, of itself, of its warp and of its block.
struct cover {
    uint32_t own, warp, block;
};

struct release {
    struct moment moment;
    uint32_t block_start;
    enum dew_sim_scope scope;
    struct cover cover;
};

struct thread {
    uint32_t warp_barrier; // when it last passed one
    struct cover fenced[SCOPES], released[SCOPES];
};

static struct {
    uint32_t now, block_start, barrier;
    unsigned warp_size, thread_count, running;
    bool lost;
    bool fenced_since_barrier[SCOPES];
    struct thread threads[MAX_BLOCK_THREADS];
    uint32_t acquired[MOST_WARPS];
    struct release *releases;
    size_t release_count, release_room;
} order;

// For each thread, and each lane of its warp, the time before which it has seen all of that lane's accesses.
static uint32_t seen[MAX_BLOCK_THREADS][MOST_LANES];
static bool seen_is_used;

static uint32_t later(uint32_t a, uint32_t b) { return a > b ? a : b; }
static unsigned warp_of(unsigned thread) { return thread / order.warp_size; }

static uint32_t tick(void) {
    if (order.now == UINT32_MAX) order.lost = true;
    return ++order.now;
}

void order_start(unsigned warp_size) {
    order.now = 0;
    order.lost = false;
    order.warp_size = warp_size;
    if (seen_is_used) memset(seen, 0, sizeof seen);
    seen_is_used = false;
}

void order_finish(void) {
    free(order.releases);
    order.releases = NULL;
    order.release_count = 0;
    order.release_room = 0;
}

bool order_is_lost(void) { return order.lost; }

void order_start_block(unsigned threads) {
    order.block_start = tick();
    order.barrier = order.block_start;
    order.thread_count = threads;
    memset(order.threads, 0, threads * sizeof *order.threads);
    memset(order.acquired, 0, sizeof order.acquired);
    memset(order.fenced_since_barrier, 0, sizeof order.fenced_since_barrier);
}

void order_switch(unsigned thread) { order.running = thread; }

// Threads often fence, meet, and leave the atomic to one of them. So a fence before a barrier counts for all.
void order_pass_barrier(void) {
    order.barrier = tick();
    uint32_t acquired = 0;
    for (unsigned warp = 0; warp < MOST_WARPS; warp++) acquired = later(acquired, order.acquired[warp]);
    for (unsigned warp = 0; warp < MOST_WARPS; warp++) order.acquired[warp] = acquired;

    for (int scope = 0; scope < SCOPES; scope++) {
        if (!order.fenced_since_barrier[scope]) continue;
        for (unsigned i = 0; i < order.thread_count; i++) order.threads[i].fenced[scope].block = order.barrier;
        order.fenced_since_barrier[scope] = false;
    }
}

void order_pass_warp_barrier(unsigned first, unsigned long long lanes) {
    uint32_t now = tick(), together[MOST_LANES] = {0};
    bool fenced[SCOPES] = {false};
    for (unsigned long long left = lanes; left; left &= left - 1) {
        unsigned lane = (unsigned)__builtin_ctzll(left);
        const struct thread *thread = &order.threads[first + lane];
        for (unsigned other = 0; other < MOST_LANES; other++)
            together[other] = later(together[other], seen[first + lane][other]);
        together[lane] = now;
        for (int scope = 0; scope < SCOPES; scope++) fenced[scope] |= thread->fenced[scope].own > thread->warp_barrier;
    }
    for (unsigned long long left = lanes; left; left &= left - 1) {
        unsigned number = first + (unsigned)__builtin_ctzll(left);
        memcpy(seen[number], together, sizeof together);
        order.threads[number].warp_barrier = now;
        for (int scope = 0; scope < SCOPES; scope++)
            if (fenced[scope]) order.threads[number].fenced[scope].warp = now;
    }
    seen_is_used = true;
}

void order_fence(enum dew_sim_scope scope) {
    struct thread *thread = &order.threads[order.running];
    struct cover cover = {.own = tick(), .warp = thread->warp_barrier, .block = order.barrier};
    for (int within = DEW_SIM_BLOCK; within <= (int)scope; within++) {
        thread->fenced[within] = cover;
        order.fenced_since_barrier[within] = true;
    }
}

// Within the block, a barrier has already passed on whatever was fenced before it.
bool order_has_unreleased(bool beyond_block) {
    const struct thread *thread = &order.threads[order.running];
    const struct cover *fenced = thread->fenced, *released = thread->released;
    if (beyond_block && memcmp(&fenced[DEW_SIM_DEVICE], &released[DEW_SIM_DEVICE], sizeof *fenced) != 0) return true;
    return fenced[DEW_SIM_BLOCK].own > later(order.barrier, released[DEW_SIM_BLOCK].own);
}

static void add_release(enum dew_sim_scope scope, struct cover cover) {
    if (order.release_count == order.release_room) {
        size_t room = 2 * order.release_room + 64;
        struct release *grown = realloc(order.releases, room * sizeof *grown);
        if (!grown) {
            order.lost = true;
            return;
        }
        order.releases = grown;
        order.release_room = room;
    }
    struct moment moment = {tick(), order.running};
    order.releases[order.release_count++] = (struct release){moment, order.block_start, scope, cover};
}

void order_release(void) {
    struct thread *thread = &order.threads[order.running];
    for (int scope = 0; scope < SCOPES; scope++) {
        if (memcmp(&thread->fenced[scope], &thread->released[scope], sizeof(struct cover)) == 0) continue;
        thread->released[scope] = thread->fenced[scope];
        add_release(scope, thread->fenced[scope]);
    }
}

static bool is_own(struct moment moment) { return order_is_in_block(moment) && moment.thread == order.running; }

void order_acquire(struct moment write) {
    uint32_t *acquired = &order.acquired[warp_of(order.running)];
    if (!is_own(write)) *acquired = later(*acquired, write.time);
}

struct moment order_now(void) {
    return (struct moment){order.now, order.running};
}

bool order_is_in_block(struct moment moment) { return moment.time >= order.block_start; }

bool order_is_in_warp(struct moment moment) {
    return order_is_in_block(moment) && warp_of(moment.thread) == warp_of(order.running);
}

// Whether the running warp has read an atomic write of that moment or a later one.
static bool has_acquired(struct moment moment) { return moment.time <= order.acquired[warp_of(order.running)]; }

static size_t first_release_from(uint32_t time) {
    size_t low = 0, high = order.release_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (order.releases[middle].moment.time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// The access is of the release's own block.
static bool covers(const struct release *release, struct moment access) {
    if (release->scope == DEW_SIM_BLOCK && !order_is_in_block(access)) return false;
    if (access.time < release->cover.block) return true;
    if (warp_of(access.thread) != warp_of(release->moment.thread)) return false;
    return access.time < release->cover.warp ||
           (access.thread == release->moment.thread && access.time < release->cover.own);
}

static bool was_released_to_running(struct moment access) {
    if (!has_acquired(access)) return false;
    for (size_t i = first_release_from(access.time); i < order.release_count; i++) {
        const struct release *release = &order.releases[i];
        if (release->block_start > access.time || !has_acquired(release->moment)) return false;
        if (covers(release, access)) return true;
    }
    return false;
}

bool order_is_before(struct moment moment) {
    if (order_is_in_block(moment)) {
        if (moment.thread == order.running || moment.time < order.barrier) return true;
        if (order_is_in_warp(moment) && moment.time < seen[order.running][moment.thread % order.warp_size]) return true;
    }
    return was_released_to_running(moment);
}
