/* The types that tell an algorithm what becomes of each of the element's results. */
#include "device/gpu/text/parts.h"

static void write_fold(Unit *unit, const char *space, Fold fold) {
    static const char *const patterns[] = {
        [FOLD_SUM] = "$0::Plain<$1, $0::Add>",
        [FOLD_PRODUCT] = "$0::Plain<$1, $0::Multiply>",
        [FOLD_MIN] = "$0::Plain<$1, $0::Least>",
        [FOLD_MAX] = "$0::Plain<$1, $0::Greatest>",
        [FOLD_ARGMIN] = "$0::Position<$1, $0::Least>",
        [FOLD_ARGMAX] = "$0::Position<$1, $0::Greatest>",
        [FOLD_MOMENTS] = "$0::Moments",
    };
    const char *pattern = patterns[fold.kind];
    if (fold_sums_floats(fold)) pattern = "$0::Sum<$1>";
    if (fold_multiplies_floats(fold)) pattern = "$0::Product<$1>";
    FILL(unit, &unit->code, pattern, space, unit->target->types[fold.component].scalar);
}

static const char *bin_pattern(Sink sink) {
    if (sink.op == REDUCE_MIN) return "$0::ExtremeBin<$1, true>";
    if (sink.op == REDUCE_MAX) return "$0::ExtremeBin<$1, false>";
    switch (sink.type.component) {
    case F16:
    case F32: return "$0::FloatBin";
    case F64: return "$0::DoubleBin";
    case I64: return "$0::WordBin<unsigned long long>";
    default: return "$0::WordBin<unsigned>";
    }
}

static const char *finish_name(Reduction op) {
    switch (op) {
    case REDUCE_MEAN: return "Mean";
    case REDUCE_ANY: return "Any";
    case REDUCE_ALL: return "All";
    default: return "Total";
    }
}

static void write_folded(Unit *unit, const char *space, const Kernel *kernel) {
    for (uint32_t i = 0; i < kernel->folds.count; i++) {
        buffer_format(&unit->code, "    using Result%u = %s::Result<%u, ", i, space, i);
        write_fold(unit, space, kernel->folds.items[i]);
        buffer_put(&unit->code, ">;\n");
    }
}

static void write_collected(Unit *unit, const char *space, const Kernel *kernel) {
    Buffer *out = &unit->code;
    uint32_t number = 0;
    for (uint32_t i = 0; i < kernel->sinks.count; i++) {
        Sink sink = kernel->sinks.items[i];
        for (unsigned part = 0; part < shape_count(sink.type.shape); part++, number++) {
            buffer_format(out, "    using Result%u = %s::Result<%u, ", number, space, number);
            if (kernel->pattern == PATTERN_SCATTER)
                FILL(unit, out, bin_pattern(sink), space, unit->target->types[sink.type.component].scalar);
            else
                write_fold(unit, space, sink.fold);
            buffer_format(out, ", Out%u, %u, %s::%s>;\n", i, part, space, finish_name(sink.op));
        }
    }
}

void results_write(Unit *unit, const Kernel *kernel) {
    Buffer *out = &unit->code;
    Name space = unit_name(unit, SOURCE_SPACE);
    for (uint32_t i = 0; i < output_count(kernel); i++) {
        Type type = output_type(kernel, i);
        buffer_format(out, "    using Out%u = %s::Output<%u, %s, %u>;\n", i, space.text, i,
                      stored_name(unit, type.component), shape_count(type.shape));
    }
    if (stores_results(kernel))
        for (uint32_t i = 0; i < output_count(kernel); i++) buffer_format(out, "    using Result%u = Out%u;\n", i, i);
    else if (kernel->pattern)
        write_collected(unit, space.text, kernel);
    else
        write_folded(unit, space.text, kernel);
    if (pattern_has_guide(kernel->pattern))
        buffer_format(out, "    using Result%u = %s::%s;\n", result_count(kernel) - 1, space.text,
                      kernel->pattern == PATTERN_FILTER ? "Condition" : "Target");
}
