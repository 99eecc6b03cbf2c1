/* A kernel: the code for one element, with all that a device needs to know about its arguments. */
#ifndef DEW_IR_KERNEL_H
#define DEW_IR_KERNEL_H

#include "base/buffer.h"
#include "ir/code.h"
#include "ir/reduction.h"
#include "lang/check.h"

/* What becomes of a kernel's outputs. Under any but the first they are never stored as they are, but are collected,
 * each into a sink. A filter and a scatter have one more output, the last, which says whether or where. */
typedef enum { PATTERN_PLAIN, PATTERN_AXIS, PATTERN_SCAN, PATTERN_FILTER, PATTERN_SCATTER } Pattern;

static inline bool pattern_takes(Pattern pattern, Reduction op) {
    if (pattern == PATTERN_SCATTER) return op == REDUCE_SUM || op == REDUCE_MIN || op == REDUCE_MAX;
    return pattern != PATTERN_SCAN || op <= REDUCE_MAX;
}

static inline Guide pattern_guide(Pattern pattern) {
    return pattern == PATTERN_FILTER ? GUIDE_CONDITION : pattern == PATTERN_SCATTER ? GUIDE_INDEX : GUIDE_NONE;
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

typedef struct {
    const Reduction *ops; /* one for all results, one for each, or several for the one; NULL for a map */
    size_t op_count;
    bool fuse; /* whether the device has a fused multiply-add */
    Pattern pattern;
    const Type *sinks; /* the type of each, or NULL for the results' own */
} KernelOptions;

/* How many values a reduction gives, and the op and the result behind each. */
static inline size_t reduced_count(size_t op_count, size_t result_count) { return size_max(op_count, result_count); }
static inline size_t reduced_index(size_t count, size_t i) { return count == 1 ? 0 : i; }

/* Makes the kernel for an expression; `types` is as for lower_expr. With `prologue`, whatever is the same
 * for every element moves there, and its results are the kernel's uniforms. Without, the uniforms are the
 * components of the bound values, and then the extents that it uses, each of which is left in `extents`. The caller
 * frees both, whatever happens. */
bool kernel_make(Library *library, Expr *root, const Scope *scope, KernelOptions options, Kernel *kernel,
                 Code *prologue, Type *types, Status *status);
void kernel_free(Kernel *kernel);

/* Bytes that are equal for two kernels exactly if the kernels are. */
void kernel_identity(const Kernel *kernel, Buffer *out);

#endif
