/* What native code asks of C, in the middle of a round. */
#include <string.h>

#include "device/cpu/native/target.h"

/* With the size and the service known, each copy is a move or two. */
static inline __attribute__((always_inline)) void gather_each(Frame *frame, Service service, size_t count,
                                                              const char *array, ptrdiff_t unit, size_t size) {
    const int32_t *near = (const int32_t *)frame->blocks[0];
    const int64_t *far = (const int64_t *)frame->blocks[0];
    for (size_t i = 0; i < count; i++)
        memcpy(frame->fetched + i * size, array + (service == GATHER_FAR ? far[i] : near[i]) * unit, size);
}

static inline __attribute__((always_inline)) void gather(Frame *frame, Service service, Callback callback) {
    KernelArray seen = frame->kernel->arrays.items[callback.array];
    const char *array = frame->addresses[callback.array];
    ptrdiff_t unit = (ptrdiff_t)offset_unit(seen);
    size_t size = type_size(seen.type);
    switch (size) {
    case 1: gather_each(frame, service, callback.count, array, unit, 1); break;
    case 2: gather_each(frame, service, callback.count, array, unit, 2); break;
    case 4: gather_each(frame, service, callback.count, array, unit, 4); break;
    case 8: gather_each(frame, service, callback.count, array, unit, 8); break;
    case 12: gather_each(frame, service, callback.count, array, unit, 12); break;
    case 16: gather_each(frame, service, callback.count, array, unit, 16); break;
    default: gather_each(frame, service, callback.count, array, unit, size);
    }
}

static void copy_run(char *to, const char *row, int64_t start, int64_t end, int64_t length, size_t size) {
    for (; start < 0; start++, to += size) memcpy(to, row, size);
    size_t inside = (size_t)((end < length ? end : length) - start) * size;
    memcpy(to, row + (size_t)start * size, inside);
    for (to += inside; end > length; end--, to += size) memcpy(to, row + (size_t)(length - 1) * size, size);
}

/* Most often a run has just a few elements beyond an edge. Gives whether it has copied them; if not, it has left their
 * offsets. */
static bool gather_run(Frame *frame, Callback callback, int32_t base, uint32_t index, int32_t length) {
    ptrdiff_t size = (ptrdiff_t)type_size(frame->kernel->arrays.items[callback.array].type);
    int64_t start = (int32_t)index, end = start + callback.count;
    if (start < length && end > 0 && end <= INT32_MAX) {
        copy_run(frame->fetched, frame->addresses[callback.array] + base * size, start, end, length, (size_t)size);
        return true;
    }
    for (uint32_t i = 0; i < callback.count; i++) {
        int32_t at = (int32_t)(index + i + 1);
        ((int32_t *)frame->blocks[0])[i] = base + ((at < 1 ? 1 : at < length ? at : length) - 1);
    }
    return false;
}

/* A routine takes whole blocks, and looks at three operands however many it has. */
static void call_routine(Frame *frame, Callback callback) {
    const uint32_t operands[] = {0, 1, callback.operands > 1 ? 2 : 1, callback.operands > 2 ? 3 : 1};
    Lanes lanes[COUNT_OF(operands)];
    for (size_t i = 0; i < COUNT_OF(lanes); i++) lanes[i] = (Lanes){frame->blocks[i], BLOCK};
    for (size_t i = 1; i <= callback.operands; i++)
        for (size_t filled = callback.count; filled < BLOCK; filled *= 2)
            memcpy(frame->blocks[i] + filled * callback.lane_size, frame->blocks[i], filled * callback.lane_size);
    frame->routine[0](lanes, operands, size_divide_up(callback.count, BLOCK));
}

static void deposit(const Frame *frame, Callback callback) {
    const Bins *bins = frame->bins;
    if (frame->lanes_in_use >= callback.count) {
        bins->deposit(bins, frame->places, frame->values, (size_t)callback.queued * callback.count);
        return;
    }
    for (size_t first = 0; first < (size_t)callback.queued * callback.count; first += callback.count)
        bins->deposit(bins, frame->places + first * callback.place_size, frame->values + first * callback.value_size,
                      (size_t)frame->lanes_in_use);
}

const char *frame_serve(Frame *frame, int32_t base, Callback callback, uint32_t index, int32_t length) {
    Service service = callback.service;
    if (service == GATHER_RUN && !gather_run(frame, callback, base, index, length)) service = GATHER_NEAR;
    switch (service) {
    case POLL:
        frame->fuel = ROUNDS_PER_POLL;
        if (frame->poll->stops(frame->poll->argument)) return NULL;
        break;
    case GATHER_RUN: break;
    case GATHER_NEAR: gather(frame, GATHER_NEAR, callback); break;
    case GATHER_FAR: gather(frame, GATHER_FAR, callback); break;
    case CALL_ROUTINE: call_routine(frame, callback); break;
    case DEPOSIT: deposit(frame, callback); break;
    }
    return frame->fetched;
}
