/* The text of a GPU kernel: the files of ../kernels that its algorithm needs, and a generated entry point that hands
 * the algorithm its arguments and the code of one element.
 *
 * The arguments are: the input arrays; the output arrays, or under a pattern the sinks; the tables; for all but a map
 * the partial results; the uniforms, those past TEXT_DIRECT_UNIFORMS as one array of 8-byte slots; the number of
 * elements, or of those along the axis if one is reduced; and under a pattern a Layout. */
#ifndef DEW_DEVICE_GPU_TEXT_TEXT_H
#define DEW_DEVICE_GPU_TEXT_TEXT_H

#include "device/gpu/kernels/layout.h"
#include "emit/unit.h"
#include "ir/kernel.h"
#include "ir/make.h"

enum { TEXT_DIRECT_UNIFORMS = 96 };

#define TEXT_ENTRY "dew_kernel"

/* A thread loads `groups` groups at a time, each of `group` neighbouring elements. */
typedef struct {
    unsigned group, groups;
} Batching;

Batching text_batching(const Kernel *kernel);
/* The size of one partial result, and that of a scatter's bins for one element of its sinks. */
size_t text_partial_bytes(const Kernel *kernel);
size_t text_bin_bytes(const Kernel *kernel);

/* Writes the kernel that a device launches. It has generated names alone, so no user's text reaches a compiler. */
void text_write(Unit *unit, const Kernel *kernel);

/* Writes a kernel for users to launch, under a comment that says how. Its parameters are the scope's names, and a
 * reduction leaves its blocks' partial results unmerged. `types` has room for LIMIT_RESULTS. */
bool text_emit(Unit *unit, Library *library, Expr *root, const Scope *scope, const char *name, KernelOptions options,
               Type *types);

#endif
