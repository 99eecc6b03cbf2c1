/* Arrays: each is an offset, a shape and strides into some of a device's memory, which its views share. */
#ifndef DEW_RUNTIME_ARRAY_H
#define DEW_RUNTIME_ARRAY_H

#include "runtime/loan.h"
#include "runtime/runtime.h"

typedef struct Pending Pending;

struct Storage {
    Storage *previous, *next;
    Queue *queue;
    size_t references;
    char *memory;     /* NULL while it is promised, and may be if it is empty */
    size_t bytes;     /* that dew has allocated or promised */
    Pending *pending; /* how to compute its elements; or NULL */
    Link readers;     /* the operands of pending arrays that are views of it, each with a reference */
    size_t reader_count;
    Link snapshots;       /* those that share it, each with a reference */
    Loan *loan;           /* NULL if the memory is the pool's, or has been revoked */
    bool lent, read_only; /* by the host */
    bool exposed;         /* its address has been given out, so it may change unseen */
    bool is_pinned;       /* a hand-written kernel may have kept its address */
    bool is_promised;
    /* A copy of part of a GPU's memory, so that reading neighbours one by one takes few transfers. */
    char *window;
    size_t window_start, window_bytes;
};

/* In bytes. Each is a multiple of the component's size, and that of an axis of length 1 means nothing. */
typedef struct {
    ptrdiff_t at[LIMIT_AXES];
    ptrdiff_t part, column; /* between an element's components: along a vector or down a column, and across */
} Strides;

typedef struct {
    Storage *storage; /* NULL once it is freed */
    ptrdiff_t offset; /* of the first element, in bytes */
    Type type;
    uint8_t edge;
    bool is_packed; /* its bytes lie in order, with no gap */
    Axes axes;
    Strides strides;
} Array;

Strides strides_packed(Type type, const Axes *axes);
/* Sets `is_packed`, after a change of the shape, the type or the strides. */
void array_settle(Array *array);
/* Of an array that has elements: where its components lie, and where its elements start. */
Lattice array_lattice(const Array *array);
Lattice array_element_lattice(const Array *array);

static inline bool array_is_split(const Array *array) {
    ptrdiff_t size = (ptrdiff_t)component_size(array->type.component);
    Structure structure = array->type.structure;
    if (structure == SCALAR) return false;
    return array->strides.part != size ||
           (is_matrix(structure) && array->strides.column != size * structure_side(structure));
}

/* With one reference, and no memory. */
Storage *storage_new(Queue *queue, Status *status);
void storage_destroy(Storage *storage);

bool array_measure(Type type, const Axes *axes, size_t *bytes, Status *status);
/* Its elements are not yet set. */
bool array_create(Array *array, Queue *queue, Type type, const Axes *axes, Status *status);
/* The same with no memory yet, though it counts against the limits. */
bool array_promise(Array *array, Queue *queue, Type type, const Axes *axes, Status *status);
/* These give a promised storage its memory, and take that back. */
bool storage_allocate(Storage *storage, Status *status);
void storage_deallocate(Storage *storage);
/* Whether the limits allow another array. */
bool runtime_has_room(const Runtime *runtime, size_t bytes);
/* All of a storage, packed. It takes no reference. */
Array array_over(Storage *storage, Type type, const Axes *axes);
/* Gives the same, with a reference of its own to the memory. */
Array array_retain(const Array *array);
void array_free(Array *array);

static inline size_t array_bytes(const Array *array) { return array->axes.count * type_size(array->type); }
static inline Queue *array_queue(const Array *array) { return array->storage->queue; }
static inline char *array_memory(const Array *array) {
    return array->storage->memory ? array->storage->memory + array->offset : NULL;
}
static inline void array_note_change(const Array *array) { array->storage->window_bytes = 0; }

/* "freed" or "revoked", or NULL while it can be used. */
static inline const char *array_fate(const Array *array) {
    return !array->storage ? "freed" : array->storage->lent && !array->storage->loan ? "revoked" : NULL;
}

/* Fails if the array has met such a fate. So does each of the functions after it, or if it would change a read-only
 * one. */
bool array_check(const Array *array, Status *status);

bool array_check_writable(const Array *array, Status *status);

/* pending.c, readers.c, snapshot.c. Whatever reads an array's memory computes the array first, and whatever writes or
 * exposes it claims it first, which leaves no pending array or snapshot that depends on it. On the CPU both may poll.
 */

bool storage_compute(Storage *storage, Status *status);
bool array_make_claim(const Array *array, Status *status);
bool snapshots_overlap(const Array *array);

static inline bool array_compute(const Array *array, Status *status) {
    return !array->storage->pending || storage_compute(array->storage, status);
}

static inline bool array_is_claimed(const Array *array) {
    const Storage *storage = array->storage;
    if (storage->pending || storage->reader_count) return false;
    return ring_is_empty(&storage->snapshots) || !snapshots_overlap(array);
}

static inline bool array_claim(const Array *array, Status *status) {
    return array_is_claimed(array) || array_make_claim(array, status);
}

/* transfer.c. Positions are flat and from 0, and the bytes are packed. */

bool array_read(const Array *array, size_t first, size_t count, void *bytes, Status *status);
bool array_write(const Array *array, size_t first, size_t count, const void *bytes, Status *status);
bool array_get(const Array *array, size_t index, Value *value, Status *status);
/* Of a packed array. */
bool array_zero(const Array *array, Status *status);
/* Between arrays of one type that do not overlap, on any devices. Unless both are packed they have one shape, and on
 * the CPU this then polls. */
bool array_copy(const Array *to, const Array *from, Status *status);

/* loan.c */

/* A host's memory. */
typedef struct {
    char *memory;
    Type type;
    Axes axes;
    Strides strides;
    size_t bytes; /* that may be reached from `memory`; SIZE_MAX if the host does not say */
    Queue *queue;
    bool read_only;
} Lent;

/* The array takes over `owner` only if this succeeds. */
bool array_borrow(Array *array, const Lent *lent, Owner owner, Status *status);
/* Gives the caller a hold on the array's memory, or NULL. */
Loan *array_share(const Array *array, Status *status);
/* Waits for the device, and lets go of the memory whatever happens. */
void storage_end_loan(Storage *storage, Status *status);
bool runtime_revoke(Runtime *runtime, const void *memory, Status *status);

#endif
