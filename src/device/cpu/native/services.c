/* What native code asks of C, in the middle of a round. */
#include <string.h>

#include "device/cpu/native/target.h"

/* With the size known, a copy is a move or two. */
static inline __attribute__((always_inline)) void copy_each(Frame *frame, Errand errand, const char *table,
                                                            size_t size) {
    const uint32_t *near = (const uint32_t *)frame->blocks[0];
    const uint64_t *far = (const uint64_t *)frame->blocks[0];
    for (size_t i = 0; errand.service == FETCH_FAR && i < errand.count; i++)
        memcpy(frame->fetched + i * size, table + far[i] * size, size);
    for (size_t i = 0; errand.service != FETCH_FAR && i < errand.count; i++)
        memcpy(frame->fetched + i * size, table + near[i] * size, size);
}

static void copy_run(char *to, const char *row, int64_t start, int64_t end, int64_t length, size_t size) {
    for (; start < 0; start++, to += size) memcpy(to, row, size);
    size_t inside = (size_t)((end < length ? end : length) - start) * size;
    memcpy(to, row + (size_t)start * size, inside);
    for (to += inside; end > length; end--, to += size) memcpy(to, row + (size_t)(length - 1) * size, size);
}

const char *frame_serve(Frame *frame, uint32_t base, Errand errand, uint32_t index, int32_t length) {
    if (errand.service == POLL) {
        frame->fuel = ROUNDS_PER_POLL;
        return frame->poll.stops(frame->poll.argument) ? NULL : frame->fetched;
    }
    const char *table = frame->streams[stream_count(frame->kernel) + errand.table];
    size_t size = type_size(frame->kernel->tables.items[errand.table]);
    int64_t start = (int32_t)index, end = start + errand.count;
    bool overhangs = errand.service == FETCH_RUN && start < length && end > 0 && end <= INT32_MAX;
    /* Most often a run has just a few elements beyond an edge. */
    if (overhangs) {
        copy_run(frame->fetched, table + base * size, start, end, length, size);
        return frame->fetched;
    }
    for (uint32_t i = 0; errand.service == FETCH_RUN && i < errand.count; i++) {
        int32_t at = (int32_t)(index + i + 1);
        ((uint32_t *)frame->blocks[0])[i] = base + (uint32_t)(at < 1 ? 1 : at < length ? at : length) - 1;
    }
    switch (size) {
    case 1: copy_each(frame, errand, table, 1); break;
    case 4: copy_each(frame, errand, table, 4); break;
    case 8: copy_each(frame, errand, table, 8); break;
    case 12: copy_each(frame, errand, table, 12); break;
    case 16: copy_each(frame, errand, table, 16); break;
    default: copy_each(frame, errand, table, size);
    }
    return frame->fetched;
}
