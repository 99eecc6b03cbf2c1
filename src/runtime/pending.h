/* Pending arrays. An operator on arrays checks its call and gives an array that has no memory yet, only a record of the
 * function and its operands. Those may be pending too, and so make a chain of steps. The array is computed when
 * something needs its memory, and until then a call that reads it takes the chain into its own kernel.
 *
 * A pending array is a reader of its operands' memory, and is given its own way to the old elements before any of them
 * changes (readers.c). Its bytes count against the limits from the start, so no limit can keep it from being computed.
 */
#ifndef DEW_RUNTIME_PENDING_H
#define DEW_RUNTIME_PENDING_H

#include "runtime/call.h"

typedef struct {
    Link link; /* among the readers of the array's storage */
    Pending *reader;
    bool is_array;
    union {
        Array array; /* with a reference of its own. If it is pending, it is no partial view */
        Value value;
    };
} Operand;

/* The size of a chain. A step that it uses twice counts twice, which bounds a walk that does not notice. */
typedef struct {
    unsigned operands;
    unsigned cost; /* of one element, in additions */
} Weight;

struct Pending {
    Link link; /* among the runtime's unread arrays, until something reads it */
    Storage *storage;
    Expr *root;       /* the function, of variables named 1, 2 and so on */
    uint64_t formula; /* the serial number of the formula that it came from */
    Type type;
    Axes axes;
    Weight weight;   /* of the chain that ends here */
    unsigned passes; /* that launches have made over it without keeping its elements */
    unsigned count;
    Operand operands[];
};

static inline Pending *operand_pending(const Operand *operand) {
    return operand->is_array ? operand->array.storage->pending : NULL;
}

/* Makes the one result of a call with no outputs or options, whose variables are named 1, 2 and so on. It is pending
 * unless it must be computed at once. Either way, the call's mistakes are found now. */
bool pending_apply(Call *call, Array *result, Status *status);

/* Whether a step may have this node. */
bool pending_can_wait_for(const Expr *expr);

/* call_launch, for a call that has pending arguments. */
bool pending_launch(const Call *call, Plan *plan, bool is_in_place, Collection *collection, Status *status);

/* Forgets the record, and lets go of its operands. */
void pending_drop(Pending *pending);

/* The oldest pending array that nothing has read, not even another one; or NULL. */
static inline Storage *pending_first_unread(const Runtime *runtime) {
    return ring_is_empty(&runtime->unread) ? NULL : ((const Pending *)runtime->unread.next)->storage;
}

/* Computes the arrays whose chains keep alive much memory that nothing else can reach, or if it `is_short`, any.
 * Gives whether there were some. */
bool pending_release_memory(Runtime *runtime, bool is_short, Status *status);

/* readers.c */

void reader_add(Operand *operand, const Array *array);
void reader_remove(Operand *operand);

/* Whether a map had better write to new memory than to this output, and leave the old memory to its readers. */
bool readers_should_keep(const Array *output);
/* Afterwards: exchanges the memory of the two, which are alike, and moves the readers along with theirs. */
void readers_keep(const Array *output, const Array *written);

#endif
