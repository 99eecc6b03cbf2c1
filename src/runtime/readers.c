/* Keeps a write from changing the pending arrays that read the same memory.
 *
 * They could all be computed first. But most are the steps of an expression that Lua has yet to collect, and nobody
 * will ask for those. So where it is less work, the readers are moved to memory that has the old elements: a copy, or
 * the array's own if a map is about to replace all of it. */
#include "runtime/pending.h"
#include "runtime/snapshot.h"

/* Replacing an array's memory costs no pass, but the old stays alive. That is for readers of at least this share. */
enum { LEAST_SHARE_TO_KEEP = 4 };

void reader_add(Operand *operand, const Array *array) {
    operand->array = array_retain(array);
    ring_append(&array->storage->readers, &operand->link);
    array->storage->reader_count++;
}

void reader_remove(Operand *operand) {
    ring_leave(&operand->link);
    operand->array.storage->reader_count--;
    array_free(&operand->array);
}

static Storage *storage_of_reader(const Link *link) { return ((const Operand *)link)->reader->storage; }

static bool readers_exceed(const Storage *storage, size_t most) {
    size_t bytes = 0;
    for (const Link *link = storage->readers.next; link != &storage->readers && bytes <= most; link = link->next)
        bytes += storage_of_reader(link)->bytes;
    return bytes > most;
}

/* `from` has a reference besides theirs. */
static void move_readers(Storage *from, Storage *to) {
    while (from->reader_count) {
        Operand *operand = (Operand *)from->readers.next;
        Array moved = operand->array;
        moved.storage = to;
        reader_remove(operand);
        reader_add(operand, &moved);
    }
}

static bool move_readers_to_copy(Storage *storage, Status *status) {
    Device *device = storage->queue->device;
    Axes axes = axes_flat(storage->bytes);
    Array copy;
    if (!array_create(&copy, storage->queue, type_of(SCALAR, U8), &axes, status)) return false;
    if (device->methods->copy(device, copy.storage->memory, storage->memory, storage->bytes, status))
        move_readers(storage, copy.storage);
    array_free(&copy);
    return status_ok(status);
}

bool array_make_claim(const Array *array, Status *status) {
    Storage *storage = array->storage;
    if (!array_compute(array, status) || !snapshots_part_from(array, status)) return false;
    if (readers_exceed(storage, storage->bytes) && runtime_has_room(storage->queue->runtime, storage->bytes))
        return move_readers_to_copy(storage, status);
    while (storage->reader_count)
        if (!storage_compute(storage_of_reader(storage->readers.next), status)) return false;
    return true;
}

/* Memory that is exposed has no readers, so nobody outside knows the address. */
bool readers_should_keep(const Array *output) {
    const Storage *storage = output->storage;
    if (storage->pending || storage->is_pinned || !ring_is_empty(&storage->snapshots)) return false;
    if (!output->is_packed || array_bytes(output) != storage->bytes) return false;
    return readers_exceed(storage, storage->bytes / LEAST_SHARE_TO_KEEP) &&
           runtime_has_room(storage->queue->runtime, storage->bytes);
}

void readers_keep(const Array *output, const Array *written) {
    char *old = output->storage->memory;
    output->storage->memory = written->storage->memory;
    written->storage->memory = old;
    array_note_change(output);
    move_readers(output->storage, written->storage);
}
