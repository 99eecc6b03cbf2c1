/* From an expression to a kernel: checking, lowering and the passes, in order. */
#ifndef DEW_IR_MAKE_H
#define DEW_IR_MAKE_H

#include "ir/kernel.h"
#include "lang/check/check.h"

static inline Guide pattern_guide(Pattern pattern) {
    return pattern == PATTERN_FILTER ? GUIDE_CONDITION : pattern == PATTERN_SCATTER ? GUIDE_INDEX : GUIDE_NONE;
}

typedef struct {
    const Reduction *ops; /* one for all results, one for each, or several for the one; NULL for a map */
    size_t op_count;
    bool fuse; /* whether the device has a fused multiply-add */
    Pattern pattern;
    unsigned variant;
    const Type *sinks;     /* the type of each, or NULL for the results' own */
    const Access *outputs; /* of each output or sink, or NULL if all are packed */
} KernelOptions;

/* Makes the kernel for an expression; `types` is as for lower_expr. With `prologue`, whatever is the same
 * for every element moves there, and its results are the kernel's uniforms. Without, the uniforms are the
 * components of the bound values, and then the extents that it uses, each of which is left in `extents`. The caller
 * frees both, whatever happens. */
bool kernel_make(Library *library, Expr *root, const Scope *scope, KernelOptions options, Kernel *kernel,
                 Code *prologue, Type *types, Status *status);

/* The same for evaluation, whose code gives the results' components. */
bool code_make(Library *library, Expr *root, const Scope *scope, Code *code, Type *types, Status *status);

#endif
