#include "ir/reduction.h"

const char *const reduction_names[REDUCTION_COUNT] = {"sum",    "prod",   "min", "max", "mean", "variance",
                                                      "argmin", "argmax", "any", "all", "count"};

static Fold fold_of(Reduction op, Component component) {
    Component compared = component_computed(component), summed = is_float(component) ? compared : I64;
    switch (op) {
    case REDUCE_SUM: return (Fold){FOLD_SUM, summed};
    case REDUCE_PROD: return (Fold){FOLD_PRODUCT, summed};
    case REDUCE_MIN: return (Fold){FOLD_MIN, compared};
    case REDUCE_MAX: return (Fold){FOLD_MAX, compared};
    case REDUCE_MEAN: return (Fold){FOLD_SUM, component == I64 ? F64 : summed}; /* a sum of i64 could wrap */
    case REDUCE_VARIANCE: return (Fold){FOLD_MOMENTS, F64};
    case REDUCE_ARGMIN: return (Fold){FOLD_ARGMIN, compared};
    case REDUCE_ARGMAX: return (Fold){FOLD_ARGMAX, compared};
    default: return (Fold){FOLD_SUM, I64};
    }
}

bool reduction_fold(Reduction op, Type type, Fold *fold, bool *by_truth, Status *status) {
    *fold = fold_of(op, type.component);
    *by_truth = op >= REDUCE_ANY;
    bool ordered = op == REDUCE_MIN || op == REDUCE_MAX;
    if (type.shape == SCALAR || op == REDUCE_SUM || op == REDUCE_MEAN || (ordered && is_vector(type.shape)))
        return true;
    return status_fail(status, "'%s' reduces scalars%s, not %s", reduction_names[op], ordered ? " and vectors" : "",
                       type_name(type).text);
}

static Component result_component(Reduction op, Type type, Fold fold) {
    if (op == REDUCE_MIN || op == REDUCE_MAX) return type.component;
    if (op == REDUCE_ANY || op == REDUCE_ALL) return BOOL;
    if (op == REDUCE_ARGMIN || op == REDUCE_ARGMAX) return I64;
    return op == REDUCE_MEAN && !is_float(fold.component) ? F64 : fold.component;
}

Type reduction_type(Reduction op, Type type) {
    return type_of(type.shape, result_component(op, type, fold_of(op, type.component)));
}

bool reduction_finish(Reduction op, Type type, const Accumulator *components, size_t count, Value *result) {
    if (!count && reduction_needs_elements(op)) return false;
    Fold fold = fold_of(op, type.component);
    result->type = reduction_type(op, type);
    for (unsigned i = 0; i < shape_count(type.shape); i++) {
        result->at[i] = reduction_value(op, fold, components[i].field, count);
        /* A lone sum becomes a Lua number, and keeps the digits that it has beyond an f32's. */
        if (result->type.component == F32 && (type.shape != SCALAR || op == REDUCE_PROD))
            result->at[i].real = (float)result->at[i].real;
    }
    return true;
}
