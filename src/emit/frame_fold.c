/* The helpers of reduction kernels: an accumulator for each fold, with the fields and the merge that
 * ir/reduction.h describes, and the fold of a block by shuffles. */
#include "emit/frame.h"

#define EXTREME(compare, function) \
    "        a = " function "$f(a, next.a);\n", "        if (next.a " compare " a) a = next.a;\n"
#define POSITION(compare) \
    "        const bool better = next.a " compare " a || (a != a && next.a == next.a);\n" \
    "        const bool worse = a " compare " next.a || (a == a && next.a != next.a);\n" \
    "        if (next.b != 0 && (b == 0 || better || (!worse && next.b < b))) *this = next;\n"

static const struct {
    const char *name, *meaning, *of_one;
    const char *merge_floats, *merge_integers;
} folds[] = {
    [FOLD_SUM] = {"sum", "The sum is a, plus for floats what rounding has lost, b, where that is finite.", "$0, -0.0$f",
                  "        const $T sum = a + next.a, taken = sum - a;\n"
                  "        b += (a - (sum - taken)) + (next.a - taken) + next.b;\n"
                  "        a = sum;\n",
                  "        a = ($T)(($U)a + ($U)next.a);\n"},
    [FOLD_PRODUCT] = {"product", "The product is a.", "$0", "        a *= next.a;\n",
                      "        a = ($T)(($U)a * ($U)next.a);\n"},
    [FOLD_MIN] = {"min", "The least value is a.", "$0", EXTREME("<", "fmin")},
    [FOLD_MAX] = {"max", "The greatest value is a.", "$0", EXTREME(">", "fmax")},
    [FOLD_ARGMIN] = {"argmin", "The least value is a, first seen at position b (from 1; 0 for none).", "$0, $9",
                     POSITION("<"), POSITION("<")},
    [FOLD_ARGMAX] = {"argmax", "The greatest value is a, first seen at position b (from 1; 0 for none).", "$0, $9",
                     POSITION(">"), POSITION(">")},
    [FOLD_MOMENTS] = {"moments", "Of a values x, c sums x - b and d its square. The variance is (d - c*c/a) / a.",
                      "1, $0, 0, 0",
                      "        if (next.a == 0) return;\n"
                      "        if (a == 0) b = next.b;\n"
                      "        const $T shift = next.b - b;\n"
                      "        a += next.a;\n"
                      "        c += next.c + next.a * shift;\n"
                      "        d += next.d + shift * (2 * next.c + next.a * shift);\n",
                      NULL},
};

const char *fold_of_one(Fold fold) { return fold_field_count(fold) == 1 ? "$0" : folds[fold.kind].of_one; }

void fold_write_identity(Unit *unit, Fold fold) {
    for (size_t field = 0; field < fold_field_count(fold); field++) {
        buffer_put(&unit->code, field ? ", " : "{");
        unit_write_literal(unit, &unit->code, fold_field_component(fold, field), fold_identity(fold).field[field],
                           false);
    }
    buffer_put(&unit->code, "}");
}

static void add_block_fold(Unit *unit) {
    Name shuffle = unit_name(unit, "dew_shuffle_down"), name = unit_name(unit, "dew_fold_block");
    if (!unit_lacks(unit, name.text) || !unit_lacks(unit, shuffle.text)) return;
    Buffer text = buffer_new(unit->status);
    buffer_format(
        &text,
        "template <typename T> __device__ inline T %s(T value, int lanes) {\n%s}\n"
        "// Merges a block's accumulators into `total`, always in the same order.\n"
        "template <typename A, typename Slot> __device__ inline void %s(A own, Slot *warps, char *total) {\n"
        "    for (int lanes = warpSize / 2; lanes > 0; lanes /= 2) own.merge(own.shuffled(lanes));\n"
        "    if (threadIdx.x %% warpSize == 0) *(A *)warps[threadIdx.x / warpSize] = own;\n"
        "    __syncthreads();\n"
        "    if (threadIdx.x == 0) {\n"
        "        for (unsigned warp = 1; warp < blockDim.x / warpSize; warp++) own.merge(*(const A *)warps[warp]);\n"
        "        *(A *)total = own;\n"
        "    }\n"
        "    __syncthreads();\n"
        "}\n",
        shuffle.text, unit->target->shuffle_down, name.text);
    unit_add_helper(unit, name.text, buffer_text(&text));
    buffer_free(&text);
}

Name fold_add_helpers(Unit *unit, Fold fold) {
    Name name = unit_name(unit, "dew_%s_%s", folds[fold.kind].name, component_name(fold.component));
    add_block_fold(unit);
    if (!unit_lacks(unit, name.text)) return name;
    Buffer text = buffer_new(unit->status);
    buffer_format(&text, "// %s\nstruct %s {\n", folds[fold.kind].meaning, name.text);
    for (size_t i = 0; i < fold_field_count(fold); i++)
        buffer_format(&text, "    alignas(8) %s %c;\n", unit->target->types[fold_field_component(fold, i)].scalar,
                      (char)('a' + i));
    buffer_format(&text, "    __device__ void merge(%s next) {\n", name.text);
    unit_expand(unit, &text, is_float(fold.component) ? folds[fold.kind].merge_floats : folds[fold.kind].merge_integers,
                fold.component, fold.component, NULL, NULL);
    buffer_format(&text, "    }\n    __device__ %s shuffled(int lanes) const {\n        return {", name.text);
    for (size_t i = 0; i < fold_field_count(fold); i++)
        buffer_format(&text, "%s%s(%c, lanes)", i ? ", " : "", unit_name(unit, "dew_shuffle_down").text,
                      (char)('a' + i));
    buffer_put(&text, "};\n    }\n};\n");
    unit_add_helper(unit, name.text, buffer_text(&text));
    buffer_free(&text);
    return name;
}
