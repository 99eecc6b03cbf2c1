/* Joins finished kernels into one, in which a load of what an earlier one stores becomes the value itself.
 *
 * Each kernel has been through its passes alone, and none is run again. So nothing is folded, hoisted or fused across
 * two of them, and the whole gives the bits that they would give in turn. All were made for the same traversal. */
#ifndef DEW_IR_SPLICE_H
#define DEW_IR_SPLICE_H

#include "ir/kernel.h"

/* What stands for one of a kernel's input arrays. */
typedef struct {
    const Ref *values; /* the components that an earlier kernel has stored; or NULL */
    uint32_t input;    /* else its number among the inputs of the whole */
} Feed;

/* One kernel, and where its arguments are found in the whole. */
typedef struct {
    Kernel *kernel;
    Code *prologue;
    const Feed *feeds;         /* one for each input array */
    const uint32_t *arguments; /* the new number of each of the prologue's uniforms */
} Splice;

typedef struct {
    Code code, prologue;
    Writer code_writer, prologue_writer;
    LIST(KernelArray) arrays;
    uint32_t input_count;
    Status *status;
} Splicer;

/* The caller closes it, whatever happens. Every input of the whole must be fed to some kernel. */
bool splicer_open(Splicer *splicer, uint32_t input_count, Status *status);
void splicer_close(Splicer *splicer);

/* Adds a map with one output, and gives the components of that. */
bool splice_step(Splicer *splicer, Splice step, Ref *values);
/* Adds the last kernel, which with its prologue becomes the whole. */
bool splice_last(Splicer *splicer, Splice last);

#endif
