/* The parameters and the sizes that a kernel's text and its launch must agree on. */
#include "device/gpu/text/parts.h"
#include "ir/passes.h"

enum {
    WIDEST_ACCESS = 16,
    /* Past these, a group would cost more in compile time and registers than its wide accesses save. */
    MOST_GROUPED_INSTRUCTIONS = 1000,
    MOST_GROUP_BYTES = 512,
    /* A batch has at least 48 bytes of loads in flight where it can, which keeps an H100 busy at half occupancy. */
    MOST_GROUPS = 4,
    MOST_BATCH_INPUT_BYTES = 96,
    MOST_BATCH_RESULT_BYTES = 256,
    /* Longer code has enough to do between its loads. Folding a result counts as several instructions. */
    MOST_BATCH_INSTRUCTIONS = 640,
    FOLD_INSTRUCTIONS = 8,
    /* Down a column, each element of a batch needs an address of its own. */
    MOST_AXIS_BATCH = 16,
    /* Each group of a scan costs a round of shuffles. */
    LEAST_SCAN_GROUP = 4,
};

/* What the arrays that move in groups ask for. */
typedef struct {
    size_t of_words, of_narrow; /* the group that makes whole wide accesses of such components */
    size_t bytes;               /* of one element of each */
} Demand;

static void add_demand(Demand *demand, Type type) {
    size_t bytes = type_size(type), access = size_min(WIDEST_ACCESS, bytes & -bytes);
    size_t *group = !is_narrow(type.component) ? &demand->of_words : &demand->of_narrow;
    *group = size_max(*group, WIDEST_ACCESS / access);
    demand->bytes += bytes;
}

static size_t group_for(Demand demand) {
    /* Sixteen elements for the sake of a u8 array would spread a warp's accesses to the others too thinly. */
    if (demand.of_words) return size_max(demand.of_words, size_min(demand.of_narrow, 4));
    return size_max(demand.of_narrow, 1);
}

static bool has_strided_output(const Kernel *kernel) {
    for (uint32_t i = 0; i < kernel_output_count(kernel); i++)
        if (!kernel_output(kernel, i).is_streamed) return true;
    return false;
}

static size_t result_bytes(const Code *code) {
    size_t bytes = 0;
    for (uint32_t i = 0; i < code->results.count; i++)
        bytes += component_size(code->instructions.items[code->results.items[i]].component);
    return bytes;
}

static bool batch_fits(const Kernel *kernel, size_t input_bytes, size_t elements) {
    const Code *code = &kernel->code;
    if (kernel->pattern == PATTERN_AXIS && elements > MOST_AXIS_BATCH) return false;
    size_t instructions = kernel_size(kernel) + (size_t)FOLD_INSTRUCTIONS * code->results.count;
    return elements * input_bytes <= MOST_BATCH_INPUT_BYTES &&
           elements * result_bytes(code) <= MOST_BATCH_RESULT_BYTES &&
           elements * instructions <= MOST_BATCH_INSTRUCTIONS;
}

Batching text_batching(const Kernel *kernel) {
    if (kernel->folds_like) return text_batching(kernel->folds_like);
    const Code *code = &kernel->code;
    const Batching single = {.group = 1, .groups = 1};
    /* The last group computes elements that do not exist, and a loop might never end for those, nor may they be stored
     * or deposited. */
    if (code_has(code, OP_LOOP) || has_strided_output(kernel) || kernel->deposits) return single;
    if (kernel_size(kernel) > MOST_GROUPED_INSTRUCTIONS) return single;

    bool maps = !kernel->pattern && !kernel->folds.count, scans = kernel->pattern == PATTERN_SCAN;
    Demand demand = {0};
    for (uint32_t i = 0; i < kernel->input_count; i++)
        if (kernel->arrays.items[i].is_streamed) add_demand(&demand, kernel->arrays.items[i].type);
    size_t input_bytes = demand.bytes;
    if (maps || scans)
        for (uint32_t i = 0; i < output_count(kernel); i++) add_demand(&demand, output_type(kernel, i));
    size_t group = size_max(group_for(demand), scans ? LEAST_SCAN_GROUP : 1);
    if (kernel->variant & VARIANT_ALONG_AXIS) group = 1;
    if (group * demand.bytes > MOST_GROUP_BYTES) return single;

    size_t groups = maps ? 1 : MOST_GROUPS;
    while (groups > 1 && !batch_fits(kernel, input_bytes, groups * group)) groups /= 2;
    return (Batching){.group = (unsigned)group, .groups = (unsigned)groups};
}

size_t text_partial_bytes(const Kernel *kernel) {
    size_t folds = kernel->pattern == PATTERN_FILTER ? 1 : kernel->code.results.count;
    return folds * SLOT_BYTES;
}

static size_t bin_size(const Kernel *kernel, Sink sink) {
    size_t size = size_max(component_size(sink.type.component), 4);
    if (sink.op == REDUCE_SET) return 8 * size / last_bin_bits(kernel) * sizeof(uint64_t);
    return sink.op == REDUCE_SUM && is_float(sink.type.component) ? 2 * size : size;
}

/* The bins of an element are a struct, in which one of 8 bytes or more is aligned to 8. */
size_t text_bin_bytes(const Kernel *kernel) {
    size_t bytes = 0, alignment = 4;
    for (uint32_t i = 0; i < kernel->sinks.count; i++) {
        Sink sink = kernel->sinks.items[i];
        size_t own_alignment = size_min(bin_size(kernel, sink), 8);
        bytes = size_round_up(bytes, own_alignment) + bin_size(kernel, sink) * structure_count(sink.type.structure);
        alignment = size_max(alignment, own_alignment);
    }
    return size_round_up(bytes, alignment);
}

size_t text_value_count(const Kernel *kernel) {
    size_t count = kernel->uniforms.count;
    for (uint32_t i = 0; i < kernel->sinks.count; i++) count += 2 * (size_t)kernel->sinks.items[i].rank;
    return count;
}

size_t text_parameters(const Kernel *kernel, KernelParameter *parameters) {
    KernelParameter *next = parameters;
    size_t values = text_value_count(kernel);
    uint32_t passed = kernel->pattern ? kernel->input_count : kernel->arrays.count;
    for (uint32_t i = 0; i < passed; i++)
        if (!kernel->arrays.items[i].is_indexed) *next++ = (KernelParameter){PARAMETER_ARRAY, (uint16_t)i};
    for (uint32_t i = 0; i < kernel->sinks.count; i++) *next++ = (KernelParameter){PARAMETER_SINK, (uint16_t)i};
    for (uint32_t i = 0; i < passed; i++)
        if (kernel->arrays.items[i].is_indexed) *next++ = (KernelParameter){PARAMETER_ARRAY, (uint16_t)i};
    if (kernel->folds.count || kernel->pattern) *next++ = (KernelParameter){.kind = PARAMETER_PARTIALS};
    for (size_t i = 0; i < size_min(values, TEXT_DIRECT_VALUES); i++)
        *next++ = (KernelParameter){PARAMETER_VALUE, (uint16_t)i};
    if (values > TEXT_DIRECT_VALUES) *next++ = (KernelParameter){.kind = PARAMETER_MORE_VALUES};
    bool is_grid = kernel->variant & VARIANT_GRID;
    if (!is_grid) *next++ = (KernelParameter){.kind = PARAMETER_COUNT};
    if (kernel->pattern || is_grid) *next++ = (KernelParameter){.kind = PARAMETER_LAYOUT};
    return (size_t)(next - parameters);
}
