/* Folds the elements of a whole reduction. They are cut into segments by their count alone, and the segments' totals
 * are merged in order. So a sum does not depend on the threads, the engine, the strides or what computes its values. */
#ifndef DEW_DEVICE_CPU_REDUCE_H
#define DEW_DEVICE_CPU_REDUCE_H

#include "device/cpu/runner.h"

size_t reduce_segment_length(const Runner *runner);
/* That a worker needs after the runner's own, aligned to 64 bytes. */
size_t reduce_room_size(const Runner *runner);

/* Sets a total for each fold. False if the poll has stopped it. */
bool reduce_segment(const Runner *runner, void *room, size_t first, size_t end, Accumulator *totals, const Poll *poll);

#endif
