/* The text of a GPU kernel: the files of ../kernels that its algorithm needs, and a generated entry point that hands
 * the algorithm its arguments and the code of one element. */
#ifndef DEW_DEVICE_GPU_TEXT_TEXT_H
#define DEW_DEVICE_GPU_TEXT_TEXT_H

#include "device/gpu/kernels/layout.h"
#include "emit/unit.h"
#include "ir/divide.h"
#include "ir/make.h"

/* A kernel's values are its uniforms, and then the length and the stride of each axis of each sink's lattice. So many
 * are arguments, and the rest lie in device memory, 8 bytes apart. */
enum { TEXT_DIRECT_VALUES = 96 };

size_t text_value_count(const Kernel *kernel);
static inline Component text_value_component(const Kernel *kernel, size_t i) {
    return i < kernel->uniforms.count ? kernel->uniforms.items[i] : I64;
}

typedef enum {
    PARAMETER_ARRAY,
    PARAMETER_SINK,
    PARAMETER_PARTIALS,
    PARAMETER_VALUE,
    PARAMETER_MORE_VALUES,
    PARAMETER_COUNT, /* of the elements, or of those along the axis if one is reduced */
    PARAMETER_LAYOUT,
} ParameterKind;

typedef struct {
    uint16_t kind, number;
} KernelParameter;

enum { MOST_KERNEL_PARAMETERS = MOST_KERNEL_ARRAYS + TEXT_DIRECT_VALUES + 4 };

/* Lists them in order, for both the signature and the launch. Gives how many. */
size_t text_parameters(const Kernel *kernel, KernelParameter *parameters);

#define TEXT_ENTRY "dew_kernel"

/* A thread loads `groups` groups at a time, each of `group` neighbouring elements. */
typedef struct {
    unsigned group, groups;
} Batching;

Batching text_batching(const Kernel *kernel);
/* The size of one partial result, and that of a scatter's bins for one element of its sinks. */
size_t text_partial_bytes(const Kernel *kernel);
size_t text_bin_bytes(const Kernel *kernel);

/* A kernel as it is written: with branches, and for a device with multiplications in place of divisions. */
typedef struct {
    Kernel kernel;
    Batching batching;
    uint32_t given; /* how many of its uniforms a launch has. The rest are the divisors' */
    Divisors divisors;
} Prepared;

/* The caller frees it, whatever happens. */
bool prepare_for_device(Prepared *prepared, const Kernel *kernel, Status *status);
bool prepare_for_users(Prepared *prepared, const Kernel *kernel, Status *status);
void prepared_free(Prepared *prepared);

/* Writes the kernel that a device launches. It has generated names alone, so no user's text reaches a compiler. */
void text_write(Unit *unit, const Prepared *prepared);

/* sort.c: the same for the kernel of a sort, whose values and positions have 4 bytes or 8. */
void text_write_sort(Unit *unit, bool has_long_values, bool has_long_positions);

/* Writes a kernel for users to launch, under a comment that says how. Its parameters are the scope's names, and a
 * reduction leaves its blocks' partial results unmerged. `types` has room for LIMIT_RESULTS. */
bool text_emit(Unit *unit, Library *library, Expr *root, const Scope *scope, const char *name, KernelOptions options,
               Type *types);

#endif
