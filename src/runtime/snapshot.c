#include "runtime/snapshot.h"

#include "runtime/view.h"

static void share(Snapshot *snapshot, const Array *array) {
    snapshot->array = array_retain(array);
    ring_append(&array->storage->snapshots, &snapshot->link);
}

void snapshot_drop(Snapshot *snapshot) {
    if (!snapshot->array.storage) return;
    ring_leave(&snapshot->link);
    array_free(&snapshot->array);
}

static bool make_copy(Array *copy, const Array *array, Status *status) {
    if (!array_create(copy, array_queue(array), array->type, &array->axes, status)) return false;
    copy->edge = array->edge;
    if (!array_copy(copy, array, status)) array_free(copy);
    return status_ok(status);
}

bool snapshot_take(Snapshot *snapshot, const Array *array, Status *status) {
    Array copy = {0};
    if (!array_check(array, status)) return false;
    if (array->storage->exposed && !make_copy(&copy, array, status)) return false;
    share(snapshot, copy.storage ? &copy : array);
    array_free(&copy);
    return true;
}

void snapshot_watch(Snapshot *snapshot, const Array *array) {
    snapshot->only_watches = true;
    share(snapshot, array);
}

static Snapshot *first_overlapping(const Array *array) {
    const Link *ring = &array->storage->snapshots;
    for (Link *link = ring->next; link != ring; link = link->next)
        if (views_overlap(&((Snapshot *)link)->array, array)) return (Snapshot *)link;
    return NULL;
}

bool snapshots_overlap(const Array *array) { return first_overlapping(array); }

/* All the snapshots of one view share its copy. */
static bool move_to_copy(const Snapshot *first, Status *status) {
    Array view = first->array, copy;
    if (!make_copy(&copy, &view, status)) return false;
    const Link *ring = &view.storage->snapshots;
    for (Link *link = ring->next, *next; link != ring; link = next) {
        Snapshot *snapshot = (Snapshot *)link;
        next = link->next;
        if (snapshot->only_watches || !views_are_same(&snapshot->array, &view)) continue;
        copy.edge = snapshot->array.edge;
        snapshot_drop(snapshot);
        share(snapshot, &copy);
    }
    array_free(&copy);
    return true;
}

bool snapshots_part_from(const Array *written, Status *status) {
    for (Snapshot *snapshot; (snapshot = first_overlapping(written));) {
        if (snapshot->only_watches)
            snapshot_drop(snapshot);
        else if (!move_to_copy(snapshot, status))
            return false;
    }
    return true;
}

bool array_is_alone(const Array *array) {
    const Storage *storage = array->storage;
    size_t others = storage->references - 1 - storage->reader_count;
    for (const Link *link = storage->snapshots.next; link != &storage->snapshots; link = link->next) others--;
    return !others && !storage->exposed;
}
