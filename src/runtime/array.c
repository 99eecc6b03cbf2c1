#include "runtime/array.h"

#include <string.h>

#include "base/limits.h"

enum { WINDOW_BYTES = 64 << 10, STAGING_BYTES = 8 << 20 };

/* A host's cap also counts what an array takes beside its elements: its records, and the heap's padding. */
enum { OVERHEAD_BYTES = 384 };

static size_t charge_for(size_t bytes) { return bytes ? bytes + OVERHEAD_BYTES : 0; }

Storage *storage_new(Engine *engine, Status *status) {
    Storage *storage = NEW(Storage, 1, status);
    if (!storage) return NULL;
    *storage = (Storage){.next = engine->runtime->storages, .engine = engine, .references = 1};
    if (storage->next) storage->next->previous = storage;
    return engine->runtime->storages = storage;
}

void storage_destroy(Storage *storage) {
    Engine *engine = storage->engine;
    *(storage->previous ? &storage->previous->next : &engine->runtime->storages) = storage->next;
    if (storage->next) storage->next->previous = storage->previous;
    Status ignored;
    status_clear(&ignored);
    if (storage->loan) storage_end_loan(storage, &ignored);
    if (storage->memory) pool_give(&engine->pool, engine->device, storage->memory, storage->bytes);
    engine->runtime->bytes -= storage->bytes;
    engine->runtime->library.budget.used -= charge_for(storage->bytes);
    free(storage->window);
    free(storage);
}

bool array_measure(Type type, const Axes *axes, size_t *bytes, Status *status) {
    *bytes = axes->count * type_size(type);
    return axes->count <= LIMIT_ARRAY_BYTES / type_size(type) ||
           status_fail(status, "%zu elements of %s are past the limit of %llu bytes for an array", axes->count,
                       type_name(type).text, LIMIT_ARRAY_BYTES);
}

bool array_create(Array *array, Engine *engine, Type type, const Axes *axes, Status *status) {
    Runtime *runtime = engine->runtime;
    size_t bytes;
    if (!array_measure(type, axes, &bytes, status) ||
        !budget_check(&runtime->library.budget, charge_for(bytes), status))
        return false;
    if (runtime->memory_limit && bytes && runtime->bytes + bytes > runtime->memory_limit)
        return status_fail_as(status, STATUS_NO_MEMORY,
                              "not enough memory for %zu bytes: arrays hold %zu, and the memory_limit is %zu", bytes,
                              runtime->bytes, runtime->memory_limit);
    Storage *storage = storage_new(engine, status);
    if (!storage) return false;
    if (bytes && !(storage->memory = engine_take(engine, bytes, status))) {
        storage_destroy(storage);
        return false;
    }
    runtime->bytes += storage->bytes = bytes;
    runtime->library.budget.used += charge_for(bytes);
    runtime->peak_bytes = size_max(runtime->peak_bytes, runtime->bytes);
    *array = (Array){storage, 0, *axes, type_of(type.shape, type.component)};
    return true;
}

Array array_view(const Array *array, size_t first, const Axes *axes) {
    array->storage->references++;
    return (Array){array->storage, array->offset + first * type_size(array->type), *axes, array->type};
}

void array_free(Array *array) {
    if (array->storage && !--array->storage->references) storage_destroy(array->storage);
    array->storage = NULL;
}

bool array_check(const Array *array, Status *status) {
    return !array_fate(array) || status_fail(status, "the array has been %s", array_fate(array));
}

static bool check_writable(const Array *array, Status *status) {
    return array_check(array, status) && (!array->storage->read_only || status_fail(status, "the array is read-only"));
}

bool array_read(const Array *array, size_t first, size_t count, void *bytes, Status *status) {
    if (!array_check(array, status) || !count) return status_ok(status);
    Device *device = array_engine(array)->device;
    size_t size = type_size(array->type);
    return device->methods->download(device, bytes, array_memory(array) + first * size, count * size, status);
}

bool array_write(const Array *array, size_t first, size_t count, const void *bytes, Status *status) {
    if (!check_writable(array, status) || !count) return status_ok(status);
    Storage *storage = array->storage;
    Device *device = storage->engine->device;
    size_t size = type_size(array->type), start = array->offset + first * size;
    bool written = device->methods->upload(device, storage->memory + start, bytes, count * size, status);
    if (written && start >= storage->window_start &&
        start + count * size <= storage->window_start + storage->window_bytes)
        memcpy(storage->window + (start - storage->window_start), bytes, count * size);
    else
        array_note_change(array);
    return written;
}

static bool move_window(Storage *storage, size_t start, size_t size, Status *status) {
    Device *device = storage->engine->device;
    size_t span = WINDOW_BYTES / size * size; /* whole elements, so that none straddles its edge */
    if (!storage->window && !(storage->window = memory_new(size_min(span, storage->bytes), 1, status))) return false;
    storage->window_start = start - start % span;
    size_t bytes = size_min(span, storage->bytes - storage->window_start);
    bool read =
        device->methods->download(device, storage->window, storage->memory + storage->window_start, bytes, status);
    storage->window_bytes = read ? bytes : 0;
    return read;
}

bool array_get(const Array *array, size_t index, Value *value, Status *status) {
    if (!array_check(array, status)) return false;
    Storage *storage = array->storage;
    size_t size = type_size(array->type), start = array->offset + index * size;
    char element[sizeof value->at];
    const char *bytes = element;
    if (storage->engine->device->is_host) {
        bytes = storage->memory + start;
    } else if (storage->exposed) {
        if (!array_read(array, index, 1, element, status)) return false;
    } else {
        if (start - storage->window_start >= storage->window_bytes && !move_window(storage, start, size, status))
            return false;
        bytes = storage->window + (start - storage->window_start);
    }
    value_unpack(value, array->type, bytes);
    return true;
}

bool array_zero(const Array *array, Status *status) {
    if (!check_writable(array, status) || !array->axes.count) return status_ok(status);
    Device *device = array_engine(array)->device;
    array_note_change(array);
    return device->methods->zero(device, array_memory(array), array_bytes(array), status);
}

static bool copy_through_host(const Array *to, const Array *from, Status *status) {
    size_t step = size_min(STAGING_BYTES / type_size(from->type), from->axes.count);
    void *staging = memory_new(step, type_size(from->type), status);
    for (size_t first = 0; first < from->axes.count && status_ok(status); first += step) {
        size_t count = size_min(step, from->axes.count - first);
        (void)(array_read(from, first, count, staging, status) && array_write(to, first, count, staging, status));
    }
    free(staging);
    return status_ok(status);
}

bool array_copy(const Array *to, const Array *from, Status *status) {
    if (!check_writable(to, status) || !array_check(from, status) || !from->axes.count) return status_ok(status);
    Device *target = array_engine(to)->device, *source = array_engine(from)->device;
    array_note_change(to);
    if (target == source)
        return target->methods->copy(target, array_memory(to), array_memory(from), array_bytes(from), status);
    if (source->is_host) return array_write(to, 0, from->axes.count, array_memory(from), status);
    if (target->is_host) return array_read(from, 0, from->axes.count, array_memory(to), status);
    return copy_through_host(to, from, status);
}
