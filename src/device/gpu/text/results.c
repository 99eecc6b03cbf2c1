/* The types that tell an algorithm what becomes of each of the element's results. */
#include <stdio.h>

#include "device/gpu/text/parts.h"

/* The Op of a plain fold, from its primitive. */
static void write_combiner(Unit *unit, uint32_t number, Fold fold, Scalar identity) {
    Buffer *out = &unit->code;
    Component component = fold.component;
    buffer_format(out, "    struct Op%u {\n        typedef %s T;\n", number, unit->target->types[component].scalar);
    buffer_put(out, "        __device__ static T identity() { return ");
    unit_write_literal(unit, out, component, identity, false);
    buffer_put(out, "; }\n        __device__ static T apply(T a, T b) { return ");
    const Spelling *spelling = target_spelling(unit->target, fold_op(fold), component, component);
    unit_expand(unit, out, spelling->text, component, component, unit_write_letter, NULL);
    buffer_put(out, "; }\n    };\n");
}

/* In a pattern, $0 is the namespace, $1 the type of the values, and $2 the number of the result. */
static const char *fold_pattern(Fold fold) {
    if (fold_is_plain(fold)) return "$0::Plain<$1, Op$2>";
    switch ((FoldKind)fold.kind) {
    case FOLD_SUM: return "$0::Sum<$1>";
    case FOLD_PRODUCT: return "$0::Product<$1>";
    case FOLD_ARGMIN: return "$0::Position<$1, true>";
    case FOLD_ARGMAX: return "$0::Position<$1, false>";
    case FOLD_MOMENTS: return "$0::Moments";
    case FOLD_MIN:
    case FOLD_MAX:
    case FOLD_LAST: break;
    }
    return NULL;
}

static const char *bin_pattern(const Kernel *kernel, Sink sink) {
    if (sink.op == REDUCE_MIN) return "$0::ExtremeBin<$1, true>";
    if (sink.op == REDUCE_MAX) return "$0::ExtremeBin<$1, false>";
    if (sink.op == REDUCE_SET) return last_bin_bits(kernel) == 32 ? "$0::LastBin<$1, 32>" : "$0::LastBin<$1, 16>";
    bool is_wide = component_size(sink.type.component) == 8;
    if (is_float(sink.type.component)) return is_wide ? "$0::DoubleBin" : "$0::FloatBin";
    return is_wide ? "$0::WordBin<unsigned long long>" : "$0::WordBin<unsigned>";
}

/* Leaves the list of the template's arguments open. */
static void open_result(Unit *unit, const char *space, uint32_t number, const char *pattern, const char *values) {
    char digits[12];
    snprintf(digits, sizeof digits, "%u", number);
    buffer_format(&unit->code, "    using Result%u = %s::Result<%u, ", number, space, number);
    FILL(unit, &unit->code, pattern, space, values, digits);
}

static void open_folded_result(Unit *unit, const char *space, uint32_t number, Fold fold, Scalar identity) {
    if (fold_is_plain(fold)) write_combiner(unit, number, fold, identity);
    open_result(unit, space, number, fold_pattern(fold), unit->target->types[fold.component].scalar);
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
        Fold fold = kernel->folds.items[i];
        open_folded_result(unit, space, i, fold, fold_identity(fold).field[0]);
        buffer_put(&unit->code, ">;\n");
    }
}

static void write_collected(Unit *unit, const char *space, const Kernel *kernel) {
    Buffer *out = &unit->code;
    uint32_t number = 0;
    for (uint32_t i = 0; i < kernel->sinks.count; i++) {
        Sink sink = kernel->sinks.items[i];
        Scalar identity = kernel->variant & VARIANT_EXCLUSIVE ? reduction_start(sink.op, sink.source)
                                                              : fold_identity(sink.fold).field[0];
        for (unsigned part = 0; part < structure_count(sink.type.structure); part++, number++) {
            if (kernel->pattern == PATTERN_SCATTER)
                open_result(unit, space, number, bin_pattern(kernel, sink), stored_name(unit, sink.type.component));
            else
                open_folded_result(unit, space, number, sink.fold, identity);
            buffer_format(out, ", Out%u, %u, %s::%s>;\n", i, part, space, finish_name(sink.op));
        }
    }
}

void results_write(Unit *unit, const Kernel *kernel) {
    Buffer *out = &unit->code;
    Name space = unit_name(unit, SOURCE_SPACE);
    for (uint32_t i = 0; i < output_count(kernel); i++) {
        Type type = output_type(kernel, i);
        unsigned rank = kernel->pattern ? kernel->sinks.items[i].rank : 0;
        if (!output_is_listed(kernel, i)) continue;
        buffer_format(out, "    using Out%u = %s::%sOutput<%u, %s, %u", i, space.text, rank ? "Strided" : "", i,
                      stored_name(unit, type.component), structure_count(type.structure));
        buffer_format(out, rank ? ", %u>;\n" : ">;\n", rank);
        if (stores_results(kernel)) buffer_format(out, "    using Result%u = Out%u;\n", i, i);
    }
    if (kernel->folds.count)
        write_folded(unit, space.text, kernel);
    else if (!stores_results(kernel))
        write_collected(unit, space.text, kernel);
    if (pattern_has_guide(kernel->pattern))
        buffer_format(out, "    using Result%u = %s::%s;\n", result_count(kernel) - 1, space.text,
                      kernel->pattern == PATTERN_FILTER ? "Condition" : "Target");
}
