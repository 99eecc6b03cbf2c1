/* Shares out pieces of work that are each too short to need a poll. */
#ifndef DEW_DEVICE_CPU_WHOLE_PIECES_H
#define DEW_DEVICE_CPU_WHOLE_PIECES_H

#include "device/cpu/workers.h"
#include "device/device.h"

/* How many workers may have a part in so many pieces. */
static inline unsigned pieces_threads(const Device *device, size_t pieces) {
    return (unsigned)size_min(device->context->threads, pieces);
}

/* Does them all, unless the poll between them stops it. */
bool pieces_run(const Device *device, Work *work, void *job, size_t pieces, Status *status);

#endif
