/* The text of GPU kernels, and the convention by which they are launched.
 *
 * A kernel's arguments are: its input arrays; its output arrays; its tables; for a reduction the partial results;
 * its uniforms, those past FRAME_DIRECT_UNIFORMS as one array of 8-byte slots; and the number of elements.
 * A reduction writes a slot of FRAME_SLOT_BYTES for each fold of each block, with 8 bytes to a field. */
#ifndef DEW_EMIT_FRAME_H
#define DEW_EMIT_FRAME_H

#include "emit/unit.h"
#include "ir/kernel.h"

enum { FRAME_THREADS = 256, FRAME_DIRECT_UNIFORMS = 96, FRAME_SLOT_BYTES = 32 };

/* How many neighbouring elements a thread takes at a time. */
unsigned frame_group_size(const Kernel *kernel);

/* The kernel uses generated names alone, so no user's text reaches a compiler. */
void frame_write(Unit *unit, const Kernel *kernel, const char *name);

/* Writes a comment that explains the arguments, by the names in the scope, and the launch. */
void frame_describe(Unit *unit, const Kernel *kernel, const Scope *scope, KernelOptions options);

/* For frame.c: writes the statements that compute element `first + k`, whose inputs are in the groups. */
void element_write(Unit *unit, const Kernel *kernel);
/* Writes a Spelling's text after those statements. $9 is the element's position. */
void element_expand(Unit *unit, const Kernel *kernel, const char *text, const Ref *operands);
/* Adds what folds a block's values, and gives the type of a fold's accumulator. */
Name fold_add_helpers(Unit *unit, Fold fold);
/* The fields, as a Spelling's text, of the accumulator of one value $0 at position $9. */
const char *fold_of_one(Fold fold);
/* Whether the instruction is one of the kernels' own sin, cos and tan. If so, adds its helper and gives its text. */
bool angle_spelling(Unit *unit, const Instruction *instruction, Name *text);

#endif
