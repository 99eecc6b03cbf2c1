/* A kernel's entry point: its signature, and the call of its algorithm. */
#include <stdio.h>

#include "device/gpu/text/parts.h"
#include "ir/make.h"

/* In `call`, $0 is the namespace, $1 the elements of a group, $2 the bytes of a scatter's bins, and $3 whether a
 * scan is exclusive. */
typedef struct {
    const char *file, *call;
} Algorithm;

static const Algorithm map = {"map.hpp", "$0::map<$1>(element, inputs, outputs, n)"};
static const Algorithm map_grid = {"grid.hpp", "$0::map_grid<$1>(element, inputs, outputs, layout)"};
static const Algorithm reduce = {"reduce.hpp", "$0::reduce(source, results, partials, n)"};
static const Algorithm reduce_blocks = {"reduce.hpp", "$0::reduce_blocks(source, results, partials, n)"};
static const Algorithm scan_lines = {"lines.hpp", "$0::scan_lines<$3>(source, results, outputs, partials, layout)"};
static const Algorithm deposit = {"scatter.hpp",
                                  "$0::scatter<$2>(source, results, outputs, partials, n, layout, &depositor)"};
static const Algorithm collectives[] = {
    [PATTERN_AXIS] = {"axis.hpp", "$0::reduce_axis(source, results, outputs, partials, n, layout)"},
    [PATTERN_SCAN] = {"scan.hpp", "$0::scan<$3>(source, results, outputs, partials, n, layout)"},
    [PATTERN_FILTER] = {"filter.hpp", "$0::filter(source, outputs, partials, n, layout)"},
    [PATTERN_SCATTER] = {"scatter.hpp", "$0::scatter<$2>(source, results, outputs, partials, n, layout)"},
};

typedef struct {
    Unit *unit;
    const Kernel *kernel;
    Batching batching;
    const Algorithm *algorithm;
    Buffer *out;
    const char *space;
} Entry;

/* Left to itself, NVRTC's assembler saves registers by using a batch's first loads before it starts the last. Saying
 * that one block to a multiprocessor will do leaves it free. */
static const char *least_blocks(Batching batching) { return batching.groups > 1 ? ", 1" : ""; }

static void write_array_parameter(const Entry *entry, uint32_t number) {
    KernelArray array = entry->kernel->arrays.items[number];
    buffer_format(entry->out, "%s%s *%s%s", array.is_written ? "" : "const ",
                  stored_name(entry->unit, array.type.component), array.is_indexed ? "__restrict__ " : "",
                  kernel_array_name(entry->kernel, number).text);
}

static void write_parameter(const Entry *entry, KernelParameter parameter) {
    const Kernel *kernel = entry->kernel;
    Buffer *out = entry->out;
    unsigned number = parameter.number;
    switch ((ParameterKind)parameter.kind) {
    case PARAMETER_ARRAY: write_array_parameter(entry, number); break;
    case PARAMETER_SINK:
        buffer_format(out, "%s *out%u", stored_name(entry->unit, kernel->sinks.items[number].type.component), number);
        break;
    case PARAMETER_PARTIALS: buffer_put(out, "char *partials"); break;
    case PARAMETER_VALUE:
        buffer_format(out, "%s value%u", entry->unit->target->types[text_value_component(kernel, number)].scalar,
                      number);
        break;
    case PARAMETER_MORE_VALUES: buffer_put(out, "const char *values"); break;
    case PARAMETER_COUNT: buffer_put(out, "unsigned long long n"); break;
    case PARAMETER_LAYOUT: buffer_format(out, "%s::Layout layout", entry->space); break;
    }
}

static const char *separator(size_t i) { return i ? ", " : ""; }

static void write_signature(const Entry *entry, const char *name) {
    KernelParameter parameters[MOST_KERNEL_PARAMETERS];
    buffer_format(entry->out, "extern \"C\" __global__ void __launch_bounds__(%d%s) %s%s(", BLOCK_THREADS,
                  least_blocks(entry->batching), name, unit_reserves(entry->unit, name, true) ? "_" : "");
    for (size_t i = 0, count = text_parameters(entry->kernel, parameters); i < count; i++) {
        buffer_put(entry->out, separator(i));
        write_parameter(entry, parameters[i]);
    }
    buffer_put(entry->out, ") {\n");
}

static void write_inputs(const Entry *entry) {
    const Kernel *kernel = entry->kernel;
    buffer_format(entry->out, "    const auto inputs = %s::list(", entry->space);
    for (uint32_t i = 0, listed = 0; i < kernel->input_count; i++) {
        KernelArray array = kernel->arrays.items[i];
        if (!array.is_streamed) continue;
        buffer_format(entry->out, "%s%s::Input<%u, %s, %u>{%s}", separator(listed++), entry->space, i,
                      stored_name(entry->unit, array.type.component), structure_count(array.type.structure),
                      kernel_array_name(kernel, i).text);
    }
    buffer_put(entry->out, ");\n");
}

/* Gives the number of the value after them. */
static size_t write_lattice(const Entry *entry, unsigned rank, size_t value) {
    for (unsigned i = 0; i < 2 * rank; i++) {
        buffer_put(entry->out, i % 2 ? ", " : i ? "}, {" : ", {{");
        value_write(entry->unit, entry->out, I64, value++);
    }
    buffer_put(entry->out, rank ? "}}" : "");
    return value;
}

static void write_outputs(const Entry *entry) {
    const Kernel *kernel = entry->kernel;
    size_t value = kernel->uniforms.count;
    buffer_format(entry->out, "    const auto outputs = %s::list(", entry->space);
    for (uint32_t i = 0, listed = 0; i < output_count(kernel); i++) {
        if (!output_is_listed(kernel, i)) continue;
        buffer_format(entry->out, "%sOut%u{out%u", separator(listed++), i, i);
        if (kernel->pattern) value = write_lattice(entry, kernel->sinks.items[i].rank, value);
        buffer_put(entry->out, "}");
    }
    buffer_put(entry->out, ");\n");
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
    Batching batching = entry->batching;
    if (entry->algorithm != &map && entry->algorithm != &map_grid) write_source(entry, batching);
    char group[24], bin_bytes[24];
    snprintf(group, sizeof group, "%u", batching.group);
    snprintf(bin_bytes, sizeof bin_bytes, "%zu", text_bin_bytes(entry->kernel));
    buffer_put(entry->out, "    ");
    FILL(entry->unit, entry->out, entry->algorithm->call, entry->space, group, bin_bytes,
         entry->kernel->variant & VARIANT_EXCLUSIVE ? "true" : "false");
    buffer_put(entry->out, ";\n");
}

static void declare_types(Unit *unit, const Kernel *kernel) {
    for (uint32_t i = 0; i < kernel->code.instructions.count; i++)
        unit_check_type(unit, type_of(SCALAR, kernel->code.instructions.items[i].component));
    for (uint32_t i = 0; i < kernel->arrays.count; i++)
        unit_check_type(unit, type_of(SCALAR, kernel->arrays.items[i].type.component));
    for (uint32_t i = 0; i < kernel->uniforms.count; i++)
        unit_check_type(unit, type_of(SCALAR, kernel->uniforms.items[i]));
    for (uint32_t i = 0; i < kernel->sinks.count; i++)
        unit_check_type(unit, type_of(SCALAR, kernel->sinks.items[i].type.component));
}

static void write_entry(Unit *unit, const Prepared *prepared, const Algorithm *algorithm, const char *name) {
    const Kernel *kernel = &prepared->kernel;
    Name space = unit_name(unit, SOURCE_SPACE);
    const Entry entry = {.unit = unit,
                         .kernel = kernel,
                         .batching = prepared->batching,
                         .algorithm = algorithm,
                         .out = &unit->code,
                         .space = space.text};
    declare_types(unit, kernel);
    source_include(unit, algorithm->file);
    write_signature(&entry, name);
    results_write(unit, kernel);
    if (kernel->deposits) buffer_format(entry.out, "    %s::Depositor<Result0> depositor;\n", space.text);
    element_write(unit, kernel);
    write_inputs(&entry);
    if (output_count(kernel)) write_outputs(&entry);
    write_call(&entry);
    buffer_put(entry.out, "}\n");
}

static const Algorithm *algorithm_of(const Kernel *kernel) {
    if (kernel->variant & VARIANT_ALONG_AXIS) return &scan_lines;
    if (kernel->variant & VARIANT_GRID) return &map_grid;
    if (kernel->deposits) return &deposit;
    if (kernel->pattern) return &collectives[kernel->pattern];
    return kernel->folds.count ? &reduce : &map;
}

void text_write(Unit *unit, const Prepared *prepared) {
    write_entry(unit, prepared, algorithm_of(&prepared->kernel), TEXT_ENTRY);
}

bool text_emit(Unit *unit, Library *library, Expr *root, const Scope *scope, const char *name, KernelOptions options,
               Type *types) {
    Kernel kernel;
    if (!target_check_kernels(unit->target, unit->status)) return false;
    Prepared prepared = {0};
    if (kernel_make(library, root, scope, options, &kernel, NULL, types, unit->status) &&
        prepare_for_users(&prepared, &kernel, unit->status)) {
        describe_kernel(unit, &kernel, scope, options);
        write_entry(unit, &prepared, kernel.folds.count ? &reduce_blocks : &map, name);
    }
    prepared_free(&prepared);
    kernel_free(&kernel);
    return status_ok(unit->status);
}
