#include "ir/reduction.h"

#define ROW(NAME, name, fold, takes, flags) {name, FOLD_##fold, takes, flags},
const ReductionTraits reduction_traits[REDUCTION_COUNT] = {REDUCTIONS(ROW)};

/* Integers are summed and multiplied in 64 bits. */
static Fold fold_of(Reduction op, Component component) {
    Fold fold = {reduction_traits[op].fold, component_computed(component)};
    bool grows = fold.kind == FOLD_SUM || fold.kind == FOLD_PRODUCT;
    if (grows && (!is_float(component) || reduction_is(op, FOLDS_TRUTH))) fold.component = I64;
    /* A sum of i64 could wrap on its way to a mean. */
    if (fold.kind == FOLD_MOMENTS || (op == REDUCE_MEAN && component == I64)) fold.component = F64;
    return fold;
}

bool reduction_fold(Reduction op, Type type, Fold *fold, Status *status) {
    Takes takes = reduction_traits[op].takes;
    *fold = fold_of(op, type.component);
    if (type.structure == SCALAR || takes == TAKES_ALL || (takes == TAKES_VECTORS && is_vector(type.structure)))
        return true;
    return status_fail(status, "'%s' reduces scalars%s, not %s", reduction_name(op),
                       takes == TAKES_VECTORS ? " and vectors" : "", type_name(type).text);
}

Scalar reduction_start(Reduction op, Component component) {
    if (op != REDUCE_MIN && op != REDUCE_MAX) return fold_identity(fold_of(op, component)).field[0];
    if (is_float(component)) return (Scalar){.real = op == REDUCE_MIN ? INFINITY : -INFINITY};
    return (Scalar){.whole = op == REDUCE_MIN ? component_highest(component) : component_lowest(component)};
}

static Component result_component(Reduction op, Type type, Fold fold) {
    if (op == REDUCE_MIN || op == REDUCE_MAX || op == REDUCE_SET) return type.component;
    if (op == REDUCE_ANY || op == REDUCE_ALL) return BOOL;
    if (op == REDUCE_ARGMIN || op == REDUCE_ARGMAX) return I64;
    return op == REDUCE_MEAN && !is_float(fold.component) ? F64 : fold.component;
}

Type reduction_type(Reduction op, Type type) {
    return type_of(type.structure, result_component(op, type, fold_of(op, type.component)));
}

bool reduction_finish(Reduction op, Type type, const Accumulator *components, size_t count, Value *result) {
    if (!count && reduction_is(op, NEEDS_ELEMENTS)) return false;
    Fold fold = fold_of(op, type.component);
    result->type = reduction_type(op, type);
    for (unsigned i = 0; i < structure_count(type.structure); i++) {
        result->at[i] = reduction_value(op, fold, components[i].field, count);
        /* A lone sum becomes a Lua number, and keeps the digits that it has beyond an f32's. */
        if (result->type.component == F32 && (type.structure != SCALAR || op == REDUCE_PROD))
            result->at[i].real = (float)result->at[i].real;
    }
    return true;
}
