/* A kernel: the code for one element, with all that a device needs to know about its arguments. */
#ifndef DEW_IR_KERNEL_H
#define DEW_IR_KERNEL_H

#include "base/buffer.h"
#include "base/limits.h"
#include "ir/code.h"
#include "ir/reduction.h"

/* What becomes of a kernel's outputs. Under any but the first they are never stored as they are, but are collected,
 * each into a sink. A filter and a scatter have one more output, the last: the guide, which says whether or where. */
typedef enum { PATTERN_PLAIN, PATTERN_AXIS, PATTERN_SCAN, PATTERN_FILTER, PATTERN_SCATTER } Pattern;

static inline bool pattern_takes(Pattern pattern, Reduction op) {
    if (pattern == PATTERN_SCATTER) return op == REDUCE_SUM || op == REDUCE_MIN || op == REDUCE_MAX;
    return pattern != PATTERN_SCAN || op <= REDUCE_MAX;
}

static inline bool pattern_has_guide(Pattern pattern) {
    return pattern == PATTERN_FILTER || pattern == PATTERN_SCATTER;
}

/* An array that an output is collected into. It has no padding. */
typedef struct {
    Type type;
    uint8_t op; /* a filter has neither this nor the fold */
    Fold fold;
} Sink;

typedef struct {
    Code code;
    LIST(Type) inputs;      /* the arrays that have an element for each of the call's */
    LIST(Type) tables;      /* those that it gathers from */
    LIST(uint8_t) uniforms; /* their components */
    LIST(Type) outputs;     /* of a map, whose results are their components in order */
    LIST(Fold) folds;       /* of a reduction, one for each result */
    LIST(Instruction) extents;
    Pattern pattern;
    LIST(Sink) sinks;
} Kernel;

/* Its arrays are its inputs and then its outputs. */
static inline size_t kernel_array_count(const Kernel *kernel) { return kernel->inputs.count + kernel->outputs.count; }
static inline Type kernel_array_type(const Kernel *kernel, size_t i) {
    return i < kernel->inputs.count ? kernel->inputs.items[i] : kernel->outputs.items[i - kernel->inputs.count];
}

/* How many values a reduction gives, and the op and the result behind each. */
static inline size_t reduced_count(size_t op_count, size_t result_count) { return size_max(op_count, result_count); }
static inline size_t reduced_index(size_t count, size_t i) { return count == 1 ? 0 : i; }

void kernel_free(Kernel *kernel);

/* Bytes that are equal for two kernels exactly if the kernels are. */
void kernel_identity(const Kernel *kernel, Buffer *out);

#endif
