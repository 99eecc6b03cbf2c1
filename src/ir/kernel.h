/* A kernel: the code for one element, with all that a device needs to know about its arguments. */
#ifndef DEW_IR_KERNEL_H
#define DEW_IR_KERNEL_H

#include "base/buffer.h"
#include "base/limits.h"
#include "ir/code.h"
#include "ir/reduction.h"

enum { MOST_KERNEL_ARRAYS = LIMIT_INPUTS + LIMIT_RESULTS };

/* What becomes of a kernel's stores. Under any but the first they go to no memory of the caller's, but are collected,
 * each array's into a sink. A filter and a scatter store one more value, the last: the guide, which says whether or
 * where. */
typedef enum { PATTERN_PLAIN, PATTERN_AXIS, PATTERN_SCAN, PATTERN_FILTER, PATTERN_SCATTER } Pattern;

static inline bool pattern_takes(Pattern pattern, Reduction op) {
    if (pattern == PATTERN_SCATTER) return reduction_is(op, FOR_SCATTER);
    return reduction_is(op, pattern == PATTERN_SCAN ? FOR_SCAN : FOR_REDUCE);
}

static inline bool pattern_has_guide(Pattern pattern) {
    return pattern == PATTERN_FILTER || pattern == PATTERN_SCATTER;
}

/* Kinds of a pattern, each with a kernel of its own. */
enum {
    VARIANT_EXCLUSIVE = 1,  /* a scan that leaves out each element's own value */
    VARIANT_ALONG_AXIS = 2, /* a scan of several lines */
    VARIANT_LONG = 4,       /* a scatter with more elements than an i32 counts */
    VARIANT_GRID = 8,       /* a map on a GPU that is told how to share out its elements */
};

/* An array that a kernel loads from or stores to. It has no padding. */
typedef struct {
    Type type;
    uint8_t scale;    /* how many components an offset of 1 stands for */
    bool is_streamed; /* every offset is the position, so a device may simply walk through it */
    bool is_indexed;  /* the offsets are the user's, and it lies apart from all that is written */
    bool is_written;
} KernelArray;

/* An array of the caller's that stores are collected into. It has no padding. */
typedef struct {
    Type type;
    uint8_t op; /* a filter has neither this nor the fold */
    Fold fold;
    uint8_t source; /* the component of the values, before the fold widened them */
    uint32_t rank;  /* of its lattice; 0 if it is packed */
} Sink;

#define MANY_DEPOSITS UINT32_MAX /* some are in a loop */

/* The results of its code are its stores, those of each element together; or in a reduction the values to fold. */
typedef struct Kernel Kernel;
struct Kernel {
    Code code;
    LIST(KernelArray) arrays; /* those that it writes come last */
    uint32_t input_count;
    LIST(uint8_t) uniforms; /* their components */
    LIST(Fold) folds;       /* of a reduction, one for each result */
    LIST(Instruction) extents;
    Pattern pattern;
    unsigned variant;
    LIST(Sink) sinks;
    uint32_t
        deposits; /* the most that an element of a scatter makes, in place of going to its guide; or MANY_DEPOSITS */
    const Kernel *folds_like; /* one with the same results, in whose order it must fold them; or NULL */
};

static inline uint32_t kernel_output_count(const Kernel *kernel) { return kernel->arrays.count - kernel->input_count; }
static inline KernelArray kernel_output(const Kernel *kernel, size_t i) {
    return kernel->arrays.items[kernel->input_count + i];
}

static inline const Instruction *kernel_result(const Kernel *kernel, size_t i) {
    return &kernel->code.instructions.items[kernel->code.results.items[i]];
}

/* Whether it is a load or a store that needs no offset. */
static inline bool kernel_streams(const Kernel *kernel, const Instruction *instruction) {
    return op_class(instruction->op) == OPS_MEMORY && kernel->arrays.items[instruction->slot].is_streamed;
}

/* Whether anything needs the position but such loads and stores. */
bool kernel_uses_position(const Kernel *kernel);
/* How many instructions a device must find values for. */
size_t kernel_size(const Kernel *kernel);

/* How many values a reduction gives, and the op and the result behind each. */
static inline size_t reduced_count(size_t op_count, size_t result_count) { return size_max(op_count, result_count); }
static inline size_t reduced_index(size_t count, size_t i) { return count == 1 ? 0 : i; }

/* The caller frees the copy, whatever happens. */
bool kernel_copy(const Kernel *kernel, Kernel *copy, Status *status);
void kernel_free(Kernel *kernel);

/* Bytes that are equal for two kernels exactly if the kernels are. */
void kernel_identity(const Kernel *kernel, Buffer *out);

#endif
