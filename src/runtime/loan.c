/* Arrays over memory that dew and a host share. */
#include "runtime/array.h"

bool array_borrow(Array *array, const Lent *lent, Owner owner, Status *status) {
    size_t bytes;
    if (!array_measure(lent->type, &lent->axes, &bytes, status)) return false;
    if (bytes && !lent->memory) return status_fail(status, "the data is NULL");
    if ((uintptr_t)lent->memory % component_size(lent->type.component))
        return status_fail(status, "the data is not aligned for %s", component_name(lent->type.component));
    Loan *loan = NEW(Loan, 1, status);
    Storage *storage = loan ? storage_new(lent->engine, status) : NULL;
    if (!storage) {
        free(loan);
        return false;
    }
    *loan = (Loan){1, owner};
    storage->memory = lent->memory;
    storage->loan = loan;
    storage->lent = storage->exposed = true;
    storage->read_only = lent->read_only;
    *array = (Array){storage, 0, lent->axes, lent->type};
    return true;
}

Loan *array_share(const Array *array, Status *status) {
    Storage *storage = array->storage;
    if (!storage->loan) {
        Engine *engine = storage->engine;
        Loan *loan = NEW(Loan, 1, status);
        if (!loan || (storage->memory && !pool_disown(&engine->pool, engine->device, storage->memory, storage->bytes,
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
    Device *device = storage->engine->device;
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
