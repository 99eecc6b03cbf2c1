/* Moves an array's elements to and from the host, and between arrays. A strided view on a GPU is gathered by a kernel,
 * a piece at a time. */
#include <string.h>

#include "lang/syntax/parser.h"
#include "runtime/call.h"

enum { WINDOW_BYTES = 64 << 10, STAGING_BYTES = 8 << 20, GATHERED_BYTES = 1 << 20 };

static Formula *own_formula(Runtime *runtime, OwnFormula which, Status *status) {
    static const char *const texts[] = {[FORMULA_COPY] = "a", [FORMULA_GATHER] = "a[first + index()]"};
    if (runtime->formulas[which]) return runtime->formulas[which];
    Formula *formula = NEW(Formula, 1, status);
    if (!formula) return NULL;
    formula->root = parse_text(NULL, texts[which], strlen(texts[which]), status);
    if (formula->root && expr_variables(formula->root, &formula->names, status))
        return runtime->formulas[which] = formula;
    formula_free(formula);
    free(formula);
    return NULL;
}

/* A bool moves as the byte that it is. */
static Array as_moved(const Array *array) {
    Array moved = *array;
    moved.edge = EDGE_CLAMP;
    if (moved.type.component == BOOL) moved.type.component = U8;
    return moved;
}

static bool map_own(OwnFormula which, const Array *to, const Array *from, size_t first, Status *status) {
    Runtime *runtime = array_queue(to)->runtime;
    Formula *formula = own_formula(runtime, which, status);
    if (!formula) return false;
    Array input = as_moved(from), output = as_moved(to);
    Argument arguments[] = {{.given = true, .array = &input},
                            {.given = true, .value = {type_of(SCALAR, I64), {{.whole = (int64_t)first}}}}};
    Variable variables[COUNT_OF(arguments)];
    Call call;
    call_begin(&call, runtime, formula);
    call.arguments = arguments;
    call.variables = variables;
    call.outputs[call.output_count++] = &output;
    Plan *plan = call_prepare(&call, status);
    return plan && call_map(&call, plan, status);
}

/* Each run of neighbouring bytes is a transfer of its own, which suits only a few elements. */
static bool transfer_runs(const Array *array, size_t first, size_t count, char *bytes, bool writes, Status *status) {
    Device *device = array_queue(array)->device;
    Lattice lattice = array_lattice(array);
    size_t width = structure_count(array->type.structure), end = (first + count) * width;
    for (size_t number = first * width, run; number < end && status_ok(status); number += run) {
        char *memory = array_memory(array) + lattice_offset(&lattice, number);
        run = size_min(lattice_run(&lattice, number), end - number);
        if (writes)
            device->methods->upload(device, memory, bytes, run * lattice.size, status);
        else
            device->methods->download(device, bytes, memory, run * lattice.size, status);
        bytes += run * lattice.size;
    }
    return status_ok(status);
}

static bool read_gathered(const Array *array, size_t first, size_t count, char *bytes, Status *status) {
    size_t size = type_size(array->type);
    Axes axes = axes_flat(size_min(count, GATHERED_BYTES / size));
    Array piece;
    if (!array_create(&piece, array_queue(array), array->type, &axes, status)) return false;
    for (size_t done = 0; done < count && status_ok(status); done += axes.count)
        if (map_own(FORMULA_GATHER, &piece, array, first + done, status))
            array_read(&piece, 0, size_min(axes.count, count - done), bytes + done * size, status);
    array_free(&piece);
    return status_ok(status);
}

bool array_read(const Array *array, size_t first, size_t count, void *bytes, Status *status) {
    if (!array_check(array, status) || !count || !array_compute(array, status)) return status_ok(status);
    Device *device = array_queue(array)->device;
    size_t size = type_size(array->type), width = structure_count(array->type.structure);
    if (array->is_packed)
        return device->methods->download(device, bytes, array_memory(array) + first * size, count * size, status);
    if (!device->is_host)
        return count == 1 ? transfer_runs(array, first, count, bytes, false, status)
                          : read_gathered(array, first, count, bytes, status);
    Lattice lattice = array_lattice(array);
    lattice_read(&lattice, array_memory(array), first * width, count * width, bytes);
    return true;
}

/* From the start of the storage. */
static ptrdiff_t element_offset(const Array *array, size_t index) {
    if (array->is_packed) return array->offset + (ptrdiff_t)(index * type_size(array->type));
    Lattice lattice = array_lattice(array);
    return array->offset + lattice_offset(&lattice, index * structure_count(array->type.structure));
}

static bool window_has(const Storage *storage, ptrdiff_t offset, size_t bytes) {
    size_t start = (size_t)offset;
    return offset >= 0 && start >= storage->window_start &&
           start + bytes <= storage->window_start + storage->window_bytes;
}

bool array_write(const Array *array, size_t first, size_t count, const void *bytes, Status *status) {
    if (!array_check_writable(array, status) || !count || !array_claim(array, status)) return status_ok(status);
    Storage *storage = array->storage;
    Device *device = storage->queue->device;
    if (!array->is_packed && (count > 1 || array_is_split(array))) {
        array_note_change(array);
        return transfer_runs(array, first, count, (char *)bytes, true, status);
    }
    size_t size = count * type_size(array->type);
    ptrdiff_t start = element_offset(array, first);
    bool written = device->methods->upload(device, storage->memory + start, bytes, size, status);
    if (written && window_has(storage, start, size))
        memcpy(storage->window + ((size_t)start - storage->window_start), bytes, size);
    else
        array_note_change(array);
    return written;
}

/* Windows overlap by the largest element, so that none straddles an edge. */
static bool move_window(Storage *storage, size_t start, Status *status) {
    Device *device = storage->queue->device;
    const size_t span = WINDOW_BYTES + MOST_COMPONENTS * sizeof(double);
    if (!storage->window && !(storage->window = memory_new(size_min(span, storage->bytes), 1, status))) return false;
    storage->window_start = start - start % WINDOW_BYTES;
    size_t bytes = size_min(span, storage->bytes - storage->window_start);
    bool read =
        device->methods->download(device, storage->window, storage->memory + storage->window_start, bytes, status);
    storage->window_bytes = read ? bytes : 0;
    return read;
}

bool array_get(const Array *array, size_t index, Value *value, Status *status) {
    if (!array_check(array, status) || !array_compute(array, status)) return false;
    Storage *storage = array->storage;
    bool is_host = storage->queue->device->is_host;
    ptrdiff_t start = element_offset(array, index);
    char element[sizeof value->at];
    const char *bytes = element;
    if (array_is_split(array) || (storage->exposed && !is_host)) {
        if (!array_read(array, index, 1, element, status)) return false;
    } else if (is_host) {
        bytes = storage->memory + start;
    } else {
        if (!window_has(storage, start, type_size(array->type)) && !move_window(storage, (size_t)start, status))
            return false;
        bytes = storage->window + ((size_t)start - storage->window_start);
    }
    value_unpack(value, array->type, bytes);
    return true;
}

bool array_zero(const Array *array, Status *status) {
    if (!array_check_writable(array, status) || !array->axes.count || !array_claim(array, status))
        return status_ok(status);
    Device *device = array_queue(array)->device;
    array_note_change(array);
    return device->methods->zero(device, array_memory(array), array_bytes(array), status);
}

static bool copy_through_host(const Array *to, const Array *from, Status *status) {
    size_t step = size_min(STAGING_BYTES / type_size(from->type), from->axes.count);
    void *staging = memory_new(step, type_size(from->type), status);
    for (size_t first = 0; first < from->axes.count && status_ok(status); first += step) {
        size_t count = size_min(step, from->axes.count - first);
        if (array_read(from, first, count, staging, status)) array_write(to, first, count, staging, status);
    }
    free(staging);
    return status_ok(status);
}

bool array_copy(const Array *to, const Array *from, Status *status) {
    if (!array_check_writable(to, status) || !array_check(from, status) || !from->axes.count) return status_ok(status);
    if (!array_compute(from, status) || !array_claim(to, status)) return false;
    Device *target = array_queue(to)->device, *source = array_queue(from)->device;
    array_note_change(to);
    if (target == source && to->is_packed && from->is_packed)
        return target->methods->copy(target, array_memory(to), array_memory(from), array_bytes(from), status);
    if (target == source) return map_own(FORMULA_COPY, to, from, 0, status);
    if (source->is_host && from->is_packed) return array_write(to, 0, from->axes.count, array_memory(from), status);
    if (target->is_host && to->is_packed) return array_read(from, 0, from->axes.count, array_memory(to), status);
    return copy_through_host(to, from, status);
}
