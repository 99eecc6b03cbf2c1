/* Snapshots: an array's elements as they were, for a gradient to read later. One shares the array's memory until
 * something is about to write there, and only then takes a copy. */
#ifndef DEW_RUNTIME_SNAPSHOT_H
#define DEW_RUNTIME_SNAPSHOT_H

#include "runtime/array.h"

/* It starts zeroed, and must not move. */
typedef struct {
    Link link; /* among its storage's, while it shares that */
    Array array;
    bool only_watches; /* a write takes no copy, but leaves it with no array */
} Snapshot;

/* Memory that may change unseen is copied at once. */
bool snapshot_take(Snapshot *snapshot, const Array *array, Status *status);
void snapshot_watch(Snapshot *snapshot, const Array *array);
void snapshot_drop(Snapshot *snapshot);

/* Before a write to the array: parts it from the snapshots that it overlaps. */
bool snapshots_part_from(const Array *written, Status *status);

/* Whether no other array is a view of its memory. Pending arrays and snapshots do not count. */
bool array_is_alone(const Array *array);

#endif
