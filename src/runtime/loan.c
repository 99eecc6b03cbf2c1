/* Arrays over memory that dew and a host share. */
#include "runtime/array.h"

static bool check_stride(const Lent *lent, unsigned axis, ptrdiff_t stride, size_t length, Status *status) {
    size_t size = component_size(lent->type.component), magnitude = stride < 0 ? -(size_t)stride : (size_t)stride;
    if (length > 1 && magnitude % size)
        return status_fail(status, "axis %u has a stride of %td bytes, which is not a multiple of the %zu of %s", axis,
                           stride, size, component_name(lent->type.component));
    if (length > 1 && magnitude > LIMIT_ARRAY_BYTES / (length - 1))
        return status_fail(status, "axis %u has a stride of %td bytes, which goes past the limit of %llu for an array",
                           axis, stride, LIMIT_ARRAY_BYTES);
    return true;
}

/* A stride that nothing steps along is replaced, so that it can do no harm. */
static bool take_strides(Array *array, const Lent *lent, Status *status) {
    Structure structure = lent->type.structure;
    array->strides = strides_packed(lent->type, &lent->axes);
    if (!lent->axes.count) return true;
    for (unsigned i = 0; i < lent->axes.rank; i++) {
        if (!check_stride(lent, i + 1, lent->strides.at[i], lent->axes.at[i], status)) return false;
        if (lent->axes.at[i] > 1) array->strides.at[i] = lent->strides.at[i];
    }
    array->strides.part = lent->strides.part;
    array->strides.column = lent->strides.column;
    return check_stride(lent, lent->axes.rank + 1, lent->strides.part, structure_count(structure), status) &&
           check_stride(lent, lent->axes.rank + 2, lent->strides.column, is_matrix(structure) ? 4 : 1, status);
}

static bool check_reach(const Array *array, size_t bytes, Status *status) {
    if (!array->axes.count || bytes == SIZE_MAX) return true;
    Lattice lattice = array_lattice(array);
    Reach reach = lattice_reach(&lattice);
    if (reach.low >= 0 && (size_t)reach.high <= bytes) return true;
    status_fail(status, "%s in the shape %s with the strides {", type_name(array->type).text,
                axes_text(&array->axes).text);
    for (unsigned i = 0; i < array->axes.rank; i++) status_append(status, "%s%td", i ? ", " : "", array->strides.at[i]);
    if (reach.low < 0)
        status_append(status, "} reaches %td bytes before the data", -reach.low);
    else
        status_append(status, "} reaches %td bytes from the data, past the %zu that are lent", reach.high, bytes);
    return false;
}

bool array_borrow(Array *array, const Lent *lent, Owner owner, Status *status) {
    size_t bytes;
    Array borrowed = {.type = lent->type, .axes = lent->axes};
    if (!array_measure(lent->type, &lent->axes, &bytes, status)) return false;
    if (bytes && !lent->memory) return status_fail(status, "the data is NULL");
    if ((uintptr_t)lent->memory % component_size(lent->type.component))
        return status_fail(status, "the data is not aligned for %s", component_name(lent->type.component));
    if (!take_strides(&borrowed, lent, status) || !check_reach(&borrowed, lent->bytes, status)) return false;
    Loan *loan = NEW(Loan, 1, status);
    Storage *storage = loan ? storage_new(lent->queue, status) : NULL;
    if (!storage) {
        free(loan);
        return false;
    }
    *loan = (Loan){1, owner};
    storage->memory = lent->memory;
    storage->loan = loan;
    storage->lent = storage->exposed = true;
    storage->read_only = lent->read_only;
    borrowed.storage = storage;
    array_settle(&borrowed);
    *array = borrowed;
    return true;
}

Loan *array_share(const Array *array, Status *status) {
    Storage *storage = array->storage;
    if (!storage->loan) {
        Queue *queue = storage->queue;
        Loan *loan = NEW(Loan, 1, status);
        if (!loan || (storage->memory && !pool_disown(&queue->pool, queue->device, storage->memory, storage->bytes,
                                                      &loan->owner, status))) {
            free(loan);
            return NULL;
        }
        loan->holders = 1;
        storage->loan = loan;
    }
    storage->exposed = true;
    return loan_retain(storage->loan);
}

/* Even a failed wait means that the device has stopped. */
void storage_end_loan(Storage *storage, Status *status) {
    Device *device = storage->queue->device;
    Loan *loan = storage->loan;
    storage->loan = NULL;
    storage->memory = NULL;
    device->methods->sync(device, status);
    loan_release(loan);
}

bool runtime_revoke(Runtime *runtime, const void *memory, Status *status) {
    for (Storage *storage = runtime->storages; storage; storage = storage->next)
        if (storage->lent && storage->loan && storage->memory == memory) storage_end_loan(storage, status);
    return status_ok(status);
}
