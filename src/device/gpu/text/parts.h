/* What the files that write a kernel's text share. */
#ifndef DEW_DEVICE_GPU_TEXT_PARTS_H
#define DEW_DEVICE_GPU_TEXT_PARTS_H

#include "device/gpu/text/text.h"
#include "ir/listing.h"
#include "ir/make.h"

/* The namespace of the files of ../kernels. The unit's prefix goes before it. */
#define SOURCE_SPACE "dew_gpu"

/* Any byte may stand in a bool array, which C's bool would not allow. */
static inline const char *stored_name(const Unit *unit, Component component) {
    return unit->target->types[component == BOOL ? U8 : component].scalar;
}

/* The arrays that a kernel writes. */
static inline uint32_t output_count(const Kernel *kernel) {
    return kernel->pattern ? kernel->sinks.count : kernel_output_count(kernel);
}
static inline Type output_type(const Kernel *kernel, uint32_t i) {
    return kernel->pattern ? kernel->sinks.items[i].type : kernel_output(kernel, i).type;
}

/* The algorithm writes these. The element's own code stores to a map's other outputs. */
static inline bool output_is_listed(const Kernel *kernel, uint32_t i) { return kernel_output(kernel, i).is_streamed; }

/* How many bits of a value go beside its position, in a bin of `set`. */
static inline unsigned last_bin_bits(const Kernel *kernel) { return kernel->variant & VARIANT_LONG ? 16 : 32; }

/* A map and a filter store their results, each of which is a whole element. The others fold each component apart. */
static inline bool stores_results(const Kernel *kernel) {
    return kernel->pattern ? kernel->pattern == PATTERN_FILTER : !kernel->folds.count;
}
static inline uint32_t result_count(const Kernel *kernel) {
    return stores_results(kernel) ? kernel_output_count(kernel) : kernel->code.results.count;
}

/* Adds a file of ../kernels to the unit's helpers, after those that it includes, unless it is there. */
void source_include(Unit *unit, const char *file);

/* Names the type of each array that the kernel writes OutN, and that of each of the element's results ResultN. */
void results_write(Unit *unit, const Kernel *kernel);
/* Writes the name of one of the kernel's values, or how to fetch it. */
void value_write(const Unit *unit, Buffer *out, Component component, size_t number);
/* Defines `element`. */
void element_write(Unit *unit, const Kernel *kernel);
void describe_kernel(Unit *unit, const Kernel *kernel, const Scope *scope, KernelOptions options);

#endif
