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

const char *frame_serve(Frame *frame, uint32_t base, Errand errand, uint32_t index, int32_t length) {
    if (errand.service == POLL) {
        frame->fuel = ROUNDS_PER_POLL;
        return frame->poll.stops(frame->poll.argument) ? NULL : frame->fetched;
    }
    for (uint32_t i = 0; errand.service == FETCH_RUN && i < errand.count; i++) {
        int32_t at = (int32_t)(index + i + 1);
        ((uint32_t *)frame->blocks[0])[i] = base + (uint32_t)(at < 1 ? 1 : at < length ? at : length) - 1;
    }
    const char *table = frame->streams[stream_count(frame->kernel) + errand.table];
    size_t size = type_size(frame->kernel->tables.items[errand.table]);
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
