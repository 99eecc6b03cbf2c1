/* A kernel's entry point: its signature, and the call of its algorithm. */
#include <stdio.h>

#include "device/gpu/text/parts.h"
#include "ir/make.h"

/* In `call`, $0 is the namespace, $1 the elements of a group, and $2 the bytes of a scatter's bins. */
typedef struct {
    const char *file, *call;
} Algorithm;

static const Algorithm map = {"map.hpp", "$0::map<$1>(element, inputs, outputs, n)"};
static const Algorithm reduce = {"reduce.hpp", "$0::reduce(source, results, partials, n)"};
static const Algorithm reduce_blocks = {"reduce.hpp", "$0::reduce_blocks(source, results, partials, n)"};
static const Algorithm collectives[] = {
    [PATTERN_AXIS] = {"axis.hpp", "$0::reduce_axis(source, results, outputs, partials, n, layout)"},
    [PATTERN_SCAN] = {"scan.hpp", "$0::scan(source, results, outputs, partials, n, layout)"},
    [PATTERN_FILTER] = {"filter.hpp", "$0::filter(source, outputs, partials, n, layout)"},
    [PATTERN_SCATTER] = {"scatter.hpp", "$0::scatter<$2>(source, results, outputs, partials, n, layout)"},
};

typedef struct {
    Unit *unit;
    const Kernel *kernel;
    const Algorithm *algorithm;
    Buffer *out;
    const char *space;
} Entry;

/* Left to itself, NVRTC's assembler saves registers by using a batch's first loads before it starts the last. Saying
 * that one block to a multiprocessor will do leaves it free. */
static const char *least_blocks(const Kernel *kernel) { return text_batching(kernel).groups > 1 ? ", 1" : ""; }

static void write_signature(const Entry *entry, const char *name) {
    const Unit *unit = entry->unit;
    const Kernel *kernel = entry->kernel;
    Buffer *out = entry->out;
    buffer_format(out, "extern \"C\" __global__ void __launch_bounds__(%d%s) %s%s(", BLOCK_THREADS,
                  least_blocks(kernel), name, unit_reserves(unit, name, true) ? "_" : "");
    for (uint32_t i = 0; i < kernel->inputs.count; i++)
        buffer_format(out, "const %s *in%u, ", stored_name(unit, kernel->inputs.items[i].component), i);
    for (uint32_t i = 0; i < output_count(kernel); i++)
        buffer_format(out, "%s *out%u, ", stored_name(unit, output_type(kernel, i).component), i);
    for (uint32_t i = 0; i < kernel->tables.count; i++)
        buffer_format(out, "const %s *__restrict__ table%u, ", stored_name(unit, kernel->tables.items[i].component), i);
    if (entry->algorithm != &map) buffer_put(out, "char *partials, ");
    for (size_t i = 0; i < size_min(kernel->uniforms.count, TEXT_DIRECT_UNIFORMS); i++)
        buffer_format(out, "%s value%zu, ", unit->target->types[kernel->uniforms.items[i]].scalar, i);
    if (kernel->uniforms.count > TEXT_DIRECT_UNIFORMS) buffer_put(out, "const char *values, ");
    buffer_put(out, "unsigned long long n");
    if (kernel->pattern) buffer_format(out, ", %s::Layout layout", entry->space);
    buffer_put(out, ") {\n");
}

static const char *separator(uint32_t i) { return i ? ", " : ""; }

static void write_arrays(const Entry *entry) {
    const Kernel *kernel = entry->kernel;
    Buffer *out = entry->out;
    buffer_format(out, "    const auto inputs = %s::list(", entry->space);
    for (uint32_t i = 0; i < kernel->inputs.count; i++) {
        Type type = kernel->inputs.items[i];
        buffer_format(out, "%s%s::Input<%u, %s, %u>{in%u}", separator(i), entry->space, i,
                      stored_name(entry->unit, type.component), shape_count(type.shape), i);
    }
    buffer_put(out, ");\n");
    if (!output_count(kernel)) return;
    buffer_format(out, "    const auto outputs = %s::list(", entry->space);
    for (uint32_t i = 0; i < output_count(kernel); i++) buffer_format(out, "%sOut%u{out%u}", separator(i), i, i);
    buffer_put(out, ");\n");
}

/* The first `count` results. */
static void write_results(const Entry *entry, uint32_t count) {
    buffer_format(entry->out, "%s::list(", entry->space);
    for (uint32_t i = 0; i < count; i++) buffer_format(entry->out, "%sResult%u()", separator(i), i);
    buffer_put(entry->out, ")");
}

static void write_source(const Entry *entry, Batching batching) {
    const Kernel *kernel = entry->kernel;
    Buffer *out = entry->out;
    buffer_format(out, "    const auto source = %s::source<%u, %u>(element, inputs, ", entry->space, batching.group,
                  batching.groups);
    write_results(entry, result_count(kernel));
    buffer_put(out, ");\n");
    if (stores_results(kernel)) return;
    buffer_put(out, "    const auto results = ");
    write_results(entry, result_count(kernel) - (pattern_has_guide(kernel->pattern) != GUIDE_NONE));
    buffer_put(out, ";\n");
}

static void write_call(const Entry *entry) {
    Batching batching = text_batching(entry->kernel);
    if (entry->algorithm != &map) write_source(entry, batching);
    char group[24], bin_bytes[24];
    snprintf(group, sizeof group, "%u", batching.group);
    snprintf(bin_bytes, sizeof bin_bytes, "%zu", text_bin_bytes(entry->kernel));
    buffer_put(entry->out, "    ");
    FILL(entry->unit, entry->out, entry->algorithm->call, entry->space, group, bin_bytes);
    buffer_put(entry->out, ";\n");
}

static void declare_types(Unit *unit, const Kernel *kernel) {
    for (uint32_t i = 0; i < kernel->code.instructions.count; i++)
        unit_check_type(unit, type_of(SCALAR, kernel->code.instructions.items[i].component));
    for (uint32_t i = 0; i < kernel->uniforms.count; i++)
        unit_check_type(unit, type_of(SCALAR, kernel->uniforms.items[i]));
    for (uint32_t i = 0; i < kernel->sinks.count; i++)
        unit_check_type(unit, type_of(SCALAR, kernel->sinks.items[i].type.component));
}

static void write_entry(Unit *unit, const Kernel *kernel, const Algorithm *algorithm, const char *name) {
    Name space = unit_name(unit, SOURCE_SPACE);
    const Entry entry = {
        .unit = unit, .kernel = kernel, .algorithm = algorithm, .out = &unit->code, .space = space.text};
    declare_types(unit, kernel);
    source_include(unit, algorithm->file);
    write_signature(&entry, name);
    results_write(unit, kernel);
    element_write(unit, kernel);
    write_arrays(&entry);
    write_call(&entry);
    buffer_put(entry.out, "}\n");
}

void text_write(Unit *unit, const Kernel *kernel) {
    const Algorithm *plain = kernel->folds.count ? &reduce : &map;
    write_entry(unit, kernel, kernel->pattern ? &collectives[kernel->pattern] : plain, TEXT_ENTRY);
}

bool text_emit(Unit *unit, Library *library, Expr *root, const Scope *scope, const char *name, KernelOptions options,
               Type *types) {
    Kernel kernel;
    if (!target_check_kernels(unit->target, unit->status)) return false;
    if (kernel_make(library, root, scope, options, &kernel, NULL, types, unit->status)) {
        describe_kernel(unit, &kernel, scope, options);
        write_entry(unit, &kernel, kernel.folds.count ? &reduce_blocks : &map, name);
    }
    kernel_free(&kernel);
    return status_ok(unit->status);
}
