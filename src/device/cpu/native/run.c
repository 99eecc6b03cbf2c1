/* Runs a kernel's machine code over a span: the interior's where it serves, and the general code on the rest. A
 * worker's room has the frame, a round of each stream for the elements that do not fill one, and the intervals that
 * find the interior. */
#include <string.h>

#include "device/cpu/native/native.h"

static size_t round_bytes(const Native *native, KernelArray array) {
    return array.is_streamed ? size_round_up(native->general.round * type_size(array.type), 64) : 0;
}

static size_t intervals_offset(const Native *native, const Kernel *kernel) {
    size_t bytes = native->frame_bytes;
    for (uint32_t i = 0; i < kernel->arrays.count; i++) bytes += round_bytes(native, kernel->arrays.items[i]);
    return bytes;
}

size_t native_measure_room(const Native *native, const Kernel *kernel) {
    size_t intervals = native->interior.entry ? kernel->code.instructions.count : 0;
    return intervals_offset(native, kernel) + size_round_up(intervals * sizeof(Interval), 64);
}

void native_set_uniforms(const Kernel *kernel, const Scalar *uniforms, uint32_t first, uint32_t end, void *room) {
    for (uint32_t i = first; i < end; i++) {
        Component component = kernel->uniforms.items[i];
        uint64_t *vector = (uint64_t *)((char *)room + frame_uniform_offset(kernel, i));
        uint64_t bits = component == BOOL ? (uint64_t)-uniforms[i].whole : lane_bits(component, uniforms[i]);
        for (size_t j = 0; j < MOST_VECTOR_BYTES / sizeof bits; j++) vector[j] = bits;
    }
}

void native_prepare(const Native *native, const Kernel *kernel, const Scalar *uniforms, void *room) {
    Frame *frame = room;
    frame->fuel = ROUNDS_PER_POLL;
    frame->lanes_in_use = MOST_TOGETHER;
    native_set_uniforms(kernel, uniforms, 0, kernel->uniforms.count, room);
    if (!native->interior.entry) return;
    Interval *intervals = (Interval *)((char *)room + intervals_offset(native, kernel));
    frame->interior = interior_find(&native->assumptions, &kernel->code, uniforms, intervals);
}

typedef struct {
    const Native *native;
    const Span *span;
    Frame *frame;
} Run;

static char *address_at(const Run *run, uint32_t number, size_t done) {
    if (run->native->folds && number >= run->frame->kernel->input_count) done /= TILE / BLOCK;
    return run->span->addresses[number] + done * run->native->steps[number];
}

static inline bool enter(const Run *run, const Function *function, size_t first, size_t end) {
    Frame *frame = run->frame;
    if (first == end) return true;
    for (uint32_t i = 0; i < frame->kernel->arrays.count; i++) frame->addresses[i] = address_at(run, i, first);
    frame->position = (int64_t)(run->span->position + first);
    return !function->entry(frame, end - first);
}

/* The streams go through the room, where each has a whole round. The lanes past the end load only what a clamp keeps
 * within its array, and enter no loop that they could be the last to leave. */
static bool run_padded(const Run *run, size_t first) {
    Frame *frame = run->frame;
    const Kernel *kernel = frame->kernel;
    size_t count = run->span->count - first;
    char *const rounds = (char *)frame + run->native->frame_bytes, *padded = rounds;
    for (uint32_t i = 0; i < kernel->arrays.count; i++) {
        KernelArray array = kernel->arrays.items[i];
        frame->addresses[i] = array.is_streamed ? padded : run->span->addresses[i];
        if (array.is_streamed && !array.is_written) {
            memset(padded, 0, round_bytes(run->native, array));
            memcpy(padded, address_at(run, i, first), count * type_size(array.type));
        }
        padded += round_bytes(run->native, array);
    }
    frame->position = (int64_t)(run->span->position + first);
    frame->lanes_in_use = (int32_t)count;
    bool is_stopped = run->native->general.entry(frame, run->native->general.round);
    frame->lanes_in_use = MOST_TOGETHER;
    padded = rounds;
    for (uint32_t i = 0; !is_stopped && i < kernel->arrays.count; i++) {
        KernelArray array = kernel->arrays.items[i];
        if (array.is_written) memcpy(address_at(run, i, first), padded, count * type_size(array.type));
        padded += round_bytes(run->native, array);
    }
    return !is_stopped;
}

/* What does not fill a round is done by one that ends with the span, where doing other elements again is harmless. */
static bool run_general(const Run *run, size_t first) {
    const Native *native = run->native;
    const Function *general = &native->general;
    size_t count = run->span->count, whole = count - ((count - first) & (general->round - 1));
    size_t tiles = native->folds ? whole - (whole - first) % TILE : first;
    if (!enter(run, general, first, tiles) || !enter(run, general, tiles, whole)) return false;
    if (whole == count) return true;
    bool may_repeat = !native->stores_past_cache && !native->folds && !run->span->is_in_place && !run->span->bins;
    return may_repeat && count >= general->round ? enter(run, general, count - general->round, count)
                                                 : run_padded(run, whole);
}

/* Gives how many elements there are up to the interior's end, in whole rounds; or SIZE_MAX if it was stopped. */
static size_t run_through_interior(const Run *run) {
    const Native *native = run->native;
    Interval interior = run->frame->interior;
    int64_t position = (int64_t)run->span->position;
    if (interior.high < position) return 0;
    size_t grain = native->folds ? TILE : size_max(native->general.round, native->interior.round);
    size_t first = interior.low > position ? ((size_t)(interior.low - position) + grain - 1) & -grain : 0;
    size_t end = size_min((size_t)(interior.high + 1 - position), run->span->count) & -grain;
    if (first >= end) return 0;
    return enter(run, &native->general, 0, first) && enter(run, &native->interior, first, end) ? end : SIZE_MAX;
}

bool native_run(const Native *native, const Kernel *kernel, const Span *span, const Poll *poll, void *room) {
    Run run = {.native = native, .span = span, .frame = room};
    run.frame->kernel = kernel;
    run.frame->poll = poll;
    run.frame->bins = span->bins;
    size_t done = native->interior.entry ? run_through_interior(&run) : 0;
    return done != SIZE_MAX && run_general(&run, done);
}
