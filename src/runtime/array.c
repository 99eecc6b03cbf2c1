#include "runtime/array.h"

#include "base/limits.h"
#include "runtime/pending.h"

/* A host's cap also counts what an array takes beside its elements: its records, and the heap's padding. */
enum { OVERHEAD_BYTES = 384 };

static size_t charge_for(size_t bytes) { return bytes ? bytes + OVERHEAD_BYTES : 0; }

Storage *storage_new(Queue *queue, Status *status) {
    Storage *storage = malloc(sizeof *storage);
    if (!storage) {
        status_no_memory(status);
        return NULL;
    }
    *storage = (Storage){.next = queue->runtime->storages, .queue = queue, .references = 1};
    ring_open(&storage->readers);
    ring_open(&storage->snapshots);
    if (storage->next) storage->next->previous = storage;
    return queue->runtime->storages = storage;
}

void storage_destroy(Storage *storage) {
    Queue *queue = storage->queue;
    if (storage->pending) pending_drop(storage->pending);
    *(storage->previous ? &storage->previous->next : &queue->runtime->storages) = storage->next;
    if (storage->next) storage->next->previous = storage->previous;
    Status ignored;
    status_clear(&ignored);
    if (storage->loan) storage_end_loan(storage, &ignored);
    if (storage->memory) pool_give(&queue->pool, queue->device, storage->memory, storage->bytes);
    *(storage->is_promised ? &queue->runtime->promised_bytes : &queue->runtime->bytes) -= storage->bytes;
    queue->runtime->library.budget.used -= charge_for(storage->bytes);
    free(storage->window);
    free(storage);
}

Strides strides_packed(Type type, const Axes *axes) {
    ptrdiff_t size = (ptrdiff_t)component_size(type.component);
    Strides strides = {.part = size, .column = size * structure_side(type.structure)};
    size_t stride = type_size(type);
    for (unsigned i = axes->rank; i--; stride *= size_max(axes->at[i], 1)) strides.at[i] = (ptrdiff_t)stride;
    return strides;
}

Lattice array_element_lattice(const Array *array) {
    Lattice lattice = lattice_new(component_size(array->type.component));
    for (unsigned i = 0; i < array->axes.rank; i++) lattice_add(&lattice, array->axes.at[i], array->strides.at[i]);
    return lattice;
}

Lattice array_lattice(const Array *array) {
    Structure structure = array->type.structure;
    Lattice lattice = array_element_lattice(array);
    if (is_matrix(structure)) lattice_add(&lattice, structure_side(structure), array->strides.column);
    lattice_add(&lattice, is_matrix(structure) ? structure_side(structure) : structure_count(structure),
                array->strides.part);
    return lattice;
}

void array_settle(Array *array) {
    array->is_packed = true;
    if (!array->axes.count) return;
    Lattice lattice = array_lattice(array);
    array->is_packed = lattice_is_packed(&lattice);
}

bool array_measure(Type type, const Axes *axes, size_t *bytes, Status *status) {
    *bytes = axes->count * type_size(type);
    return axes->count <= LIMIT_ARRAY_BYTES / type_size(type) ||
           status_fail(status, "%zu elements of %s are past the limit of %llu bytes for an array", axes->count,
                       type_name(type).text, LIMIT_ARRAY_BYTES);
}

static bool check_room(const Runtime *runtime, size_t bytes, Status *status) {
    size_t held = runtime->bytes + runtime->promised_bytes;
    if (!budget_check(&runtime->library.budget, charge_for(bytes), status)) return false;
    return bytes <= room_under(runtime->memory_limit, held) ||
           status_fail_as(status, STATUS_NO_MEMORY,
                          "not enough memory for %zu bytes: arrays hold %zu, and the memory_limit is %zu", bytes, held,
                          runtime->memory_limit);
}

bool runtime_has_room(const Runtime *runtime, size_t bytes) {
    Status ignored;
    status_clear(&ignored);
    return check_room(runtime, bytes, &ignored);
}

Array array_over(Storage *storage, Type type, const Axes *axes) {
    return (Array){.storage = storage,
                   .type = type_of(type.structure, type.component),
                   .is_packed = true,
                   .axes = *axes,
                   .strides = strides_packed(type, axes)};
}

bool array_promise(Array *array, Queue *queue, Type type, const Axes *axes, Status *status) {
    Runtime *runtime = queue->runtime;
    size_t bytes;
    if (!array_measure(type, axes, &bytes, status) || !check_room(runtime, bytes, status)) return false;
    Storage *storage = storage_new(queue, status);
    if (!storage) return false;
    storage->bytes = bytes;
    storage->is_promised = true;
    runtime->promised_bytes += bytes;
    runtime->library.budget.used += charge_for(bytes);
    *array = array_over(storage, type, axes);
    return true;
}

bool storage_allocate(Storage *storage, Status *status) {
    Runtime *runtime = storage->queue->runtime;
    if (storage->bytes && !(storage->memory = queue_take(storage->queue, storage->bytes, status))) return false;
    storage->is_promised = false;
    runtime->promised_bytes -= storage->bytes;
    runtime->bytes += storage->bytes;
    runtime->peak_bytes = size_max(runtime->peak_bytes, runtime->bytes);
    return true;
}

void storage_deallocate(Storage *storage) {
    Queue *queue = storage->queue;
    pool_give(&queue->pool, queue->device, storage->memory, storage->bytes);
    storage->memory = NULL;
    storage->is_promised = true;
    queue->runtime->promised_bytes += storage->bytes;
    queue->runtime->bytes -= storage->bytes;
}

bool array_create(Array *array, Queue *queue, Type type, const Axes *axes, Status *status) {
    if (!array_promise(array, queue, type, axes, status)) return false;
    if (storage_allocate(array->storage, status)) return true;
    array_free(array);
    return false;
}

Array array_retain(const Array *array) {
    array->storage->references++;
    return *array;
}

void array_free(Array *array) {
    if (array->storage && !--array->storage->references) storage_destroy(array->storage);
    array->storage = NULL;
}

bool array_check(const Array *array, Status *status) {
    return !array_fate(array) || status_fail(status, "the array has been %s", array_fate(array));
}

bool array_check_writable(const Array *array, Status *status) {
    return array_check(array, status) && (!array->storage->read_only || status_fail(status, "the array is read-only"));
}
