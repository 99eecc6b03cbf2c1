/* The text of GPU kernels, and the convention by which they are launched.
 *
 * A kernel's arguments are: its input arrays; its output arrays; its tables; for a reduction the partial results;
 * its uniforms, those past FRAME_DIRECT_UNIFORMS as one array of 8-byte slots; and the number of elements.
 * A reduction writes a slot of FRAME_SLOT_BYTES for each fold of each block, with 8 bytes to a field.
 *
 * A kernel with a pattern has its sinks for outputs, always takes the partial results, and has a Layout last. Its
 * number of elements is that of the axis, if it reduces one. */
#ifndef DEW_EMIT_FRAME_H
#define DEW_EMIT_FRAME_H

#include "emit/unit.h"
#include "ir/kernel.h"

enum { FRAME_THREADS = 256, FRAME_DIRECT_UNIFORMS = 96, FRAME_SLOT_BYTES = 32 };

/* A fold is done in one pass, or in a first that writes partial results and a last that reads them. A scatter has all
 * three: the first makes its bins from its sinks, and the last its sinks from its bins. */
typedef enum { PASS_ONLY, PASS_FIRST, PASS_LAST } PassKind;

/* A scan and a filter use the span alone, and a scatter has its number of bins in `inner`. */
typedef struct {
    uint64_t outer, rows, inner; /* the shape that is reduced along its middle axis */
    uint64_t span;               /* the rows of a block */
    uint32_t pass;
    uint32_t columns, team; /* powers of two: so many columns of a slab are shared by so many threads */
} Layout;

/* Of a kernel with a pattern: how many slots one partial result has, and the size of one element's bins. */
size_t frame_fold_count(const Kernel *kernel);
size_t frame_bin_bytes(const Kernel *kernel);

/* How many neighbouring elements a thread takes at a time. */
unsigned frame_group_size(const Kernel *kernel);

/* The kernel uses generated names alone, so no user's text reaches a compiler. */
void frame_write(Unit *unit, const Kernel *kernel, const char *name);

/* Writes a comment that explains the arguments, by the names in the scope, and the launch. */
void frame_describe(Unit *unit, const Kernel *kernel, const Scope *scope, KernelOptions options);

/* For the frame's own files: whether an element's code should be written out no more often than it must. */
bool frame_is_heavy(const Kernel *kernel);
/* Writes the body of a kernel with a pattern. */
void collect_write_body(Unit *unit, const Kernel *kernel);
/* Adds the type of a scatter's bins for a fold, and gives its name. */
Name bin_add_helper(Unit *unit, Fold fold);
/* Writes the statements that compute element `first + k`, whose inputs are in the groups, if there is no pattern. */
void element_write(Unit *unit, const Kernel *kernel);
/* Writes a Spelling's text after those statements. $9 is the element's position. */
void element_expand(Unit *unit, const Kernel *kernel, const char *text, const Ref *operands);
/* Adds what folds a block's values, and gives the type of a fold's accumulator. */
Name fold_add_helpers(Unit *unit, Fold fold);
void fold_write_identity(Unit *unit, Fold fold);
/* The fields, as a Spelling's text, of the accumulator of one value $0 at position $9. */
const char *fold_of_one(Fold fold);
/* Whether the instruction is one of the kernels' own sin, cos and tan. If so, adds its helper and gives its text. */
bool angle_spelling(Unit *unit, const Instruction *instruction, Name *text);

#endif
