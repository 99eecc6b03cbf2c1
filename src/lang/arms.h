/* Finds the nodes of a graph that only one arm of a choice needs, so that a branch can skip them.
 *
 * The graph falls into a tree of regions: the whole, each loop, and the two arms of each choice. A node belongs in the
 * innermost region that holds all its uses, but never in a loop that does not change it. Choices by one condition share
 * their arms where they can, as the parts of a vector or a tuple do, and what uses an early one then waits for the
 * last. Typed graphs and the IR are both divided by this: go through the nodes from the last to the first, in an order
 * in which the loops nest, and then close. */
#ifndef DEW_LANG_ARMS_H
#define DEW_LANG_ARMS_H

#include "base/table.h"
#include "lang/op.h"

enum { MOST_ARM_DEPTH = 16 };
/* In additions. A test and a jump cost a few, and a jump that is guessed wrongly many more. */
enum { LEAST_BRANCH_COST = 10 };

typedef struct {
    uint32_t parent;
    uint32_t loop;    /* the innermost that it is or is in; or 0, the whole */
    uint32_t first;   /* of a loop, its head; of an arm, the first of its choices */
    uint32_t last;    /* of an arm, the last of its choices: it is computed just before that */
    uint32_t start;   /* once closed, of a branch or the whole: its first node, or the count of all */
    uint32_t sharers; /* of an arm, how many choices it has after the first */
    uint32_t cost;
    uint8_t depth, arm_depth;
    bool is_branch; /* it is an arm that is worth skipping */
} Region;

typedef struct {
    uint32_t region;      /* once closed, the innermost branch, or 0 */
    uint32_t next;        /* once closed, in that region; or the count of all */
    uint32_t due;         /* the first node that needs it and cannot wait; or 0 if nothing uses it */
    uint32_t ready;       /* once closed, the node that it waits for, or itself */
    uint32_t waiting;     /* the last node that waits for it, or 0 */
    uint32_t arms;        /* of a choice, the region of its first arm, with the other's after it; or 0 */
    uint32_t next_choice; /* with the same arms, or 0 */
} Placement;

typedef struct {
    uint32_t user, operand;
} Use;

typedef struct {
    Placement *nodes;
    uint32_t count;
    LIST(Region) regions;
    LIST(Use) uses;
    uint32_t loop; /* that is being gone through */
    Table latest;  /* the arms for each region and condition */
    Status *status;
} Arms;

/* The caller frees them, whatever happens. */
bool arms_open(Arms *arms, uint32_t count, Status *status);
void arms_free(Arms *arms);

/* Each node is given to one of these before its uses are. The first is for one that may move; the second for a loop's
 * own parts, and the third for a node that stays outside everything. */
void arms_add(Arms *arms, uint32_t node, uint32_t cost);
void arms_add_to_loop(Arms *arms, uint32_t node);
void arms_add_outside(Arms *arms, uint32_t node);

/* The first follows the loop's end and its uses, and the second its head's. */
void arms_enter_loop(Arms *arms, uint32_t head, uint32_t end);
void arms_leave_loop(Arms *arms);

typedef struct {
    uint32_t condition, yes, no;
} Choice;

/* Gives whether an operation is one. An `and` or an `or` of bools is a choice between its operands. */
bool choice_of(Op op, bool gives_bool, const uint32_t *operands, Choice *choice);

/* The use of a result, which comes before all others; that of an operand; and those of a choice. */
void arms_keep(Arms *arms, uint32_t node);
void arms_use(Arms *arms, uint32_t user, uint32_t operand);
void arms_choose(Arms *arms, uint32_t node, Choice choice);

/* Gives whether any arm is worth a branch. */
bool arms_close(Arms *arms);

#endif
