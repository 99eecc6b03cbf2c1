#include "ir/reduction.h"

#include <math.h>

const char *const reduction_names[REDUCTION_COUNT] = {"sum",    "prod",   "min", "max", "mean", "variance",
                                                      "argmin", "argmax", "any", "all", "count"};

static Fold fold_of(Reduction op, Component component) {
    Component summed = is_float(component) ? component : I64, compared = component < I32 ? I32 : component;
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

size_t fold_field_count(Fold fold) {
    if (fold.kind == FOLD_SUM) return is_float(fold.component) ? 2 : 1;
    return fold.kind == FOLD_MOMENTS ? 4 : fold.kind >= FOLD_ARGMIN ? 2 : 1;
}

Component fold_field_component(Fold fold, size_t field) {
    return field == 1 && (fold.kind == FOLD_ARGMIN || fold.kind == FOLD_ARGMAX) ? I64 : fold.component;
}

Accumulator fold_identity(Fold fold) {
    Accumulator identity = {0};
    Component component = fold.component;
    int64_t highest = component == I64 ? INT64_MAX : component == I32 ? INT32_MAX : UINT32_MAX;
    if (fold.kind == FOLD_PRODUCT) identity.field[0] = is_float(component) ? (Scalar){.real = 1} : (Scalar){.whole = 1};
    if (fold.kind == FOLD_MIN) identity.field[0].whole = highest;
    if (fold.kind == FOLD_MAX) identity.field[0].whole = component == U32 ? 0 : -highest - 1;
    if ((fold.kind == FOLD_MIN || fold.kind == FOLD_MAX) && is_float(component)) identity.field[0].real = NAN;
    return identity;
}

Accumulator fold_single(Fold fold, Scalar value, size_t position) {
    if (fold.kind == FOLD_MOMENTS) return (Accumulator){{{.real = 1}, value}};
    return (Accumulator){{value, {.whole = fold.kind >= FOLD_ARGMIN ? (int64_t)position : 0}}};
}

/* Whether `a` is strictly the better extreme. Any number is better than NaN. */
static bool beats(Fold fold, Scalar a, Scalar b) {
    bool least = fold.kind == FOLD_MIN || fold.kind == FOLD_ARGMIN;
    if (!is_float(fold.component)) return least ? a.whole < b.whole : a.whole > b.whole;
    return isnan(b.real) ? !isnan(a.real) : least ? a.real < b.real : a.real > b.real;
}

static void merge_moments(Scalar *a, const Scalar *b) {
    if (b[0].real == 0) return;
    if (a[0].real == 0) a[1] = b[1];
    double count = b[0].real, shift = b[1].real - a[1].real;
    a[0].real += count;
    a[2].real += b[2].real + count * shift;
    a[3].real += b[3].real + shift * (2 * b[2].real + count * shift);
}

void fold_merge(Fold fold, Accumulator *into, const Accumulator *next) {
    Scalar *a = into->field;
    const Scalar *b = next->field;
    bool real = is_float(fold.component);
    switch ((FoldKind)fold.kind) {
    case FOLD_SUM:
        if (real)
            merge_float_sums(a, b);
        else
            a->whole = (int64_t)((uint64_t)a->whole + (uint64_t)b->whole);
        break;
    case FOLD_PRODUCT:
        if (real)
            a->real *= b->real;
        else
            a->whole = (int64_t)((uint64_t)a->whole * (uint64_t)b->whole);
        break;
    case FOLD_MIN:
    case FOLD_MAX:
        if (beats(fold, *b, *a)) *a = *b;
        break;
    case FOLD_ARGMIN:
    case FOLD_ARGMAX:
        if (b[1].whole && (!a[1].whole || beats(fold, *b, *a) || (!beats(fold, *a, *b) && b[1].whole < a[1].whole)))
            *into = *next;
        break;
    case FOLD_MOMENTS: merge_moments(a, b); break;
    }
}

/* Once a sum is infinite or NaN, so is what it has lost, which must then be left out. */
static double total(Fold fold, const Scalar *fields) {
    if (!is_float(fold.component)) return (double)fields[0].whole;
    return isfinite(fields[1].real) ? fields[0].real + fields[1].real : fields[0].real;
}

static Scalar finish(Reduction op, Fold fold, const Scalar *fields, size_t count) {
    switch (op) {
    case REDUCE_SUM: return is_float(fold.component) ? (Scalar){.real = total(fold, fields)} : fields[0];
    case REDUCE_MEAN: return (Scalar){.real = total(fold, fields) / (double)count};
    case REDUCE_VARIANCE: {
        double variance = (fields[3].real - fields[2].real * (fields[2].real / (double)count)) / (double)count;
        return (Scalar){.real = variance < 0 ? 0 : variance};
    }
    case REDUCE_ARGMIN:
    case REDUCE_ARGMAX: return fields[1];
    case REDUCE_ANY: return (Scalar){.whole = fields[0].whole != 0};
    case REDUCE_ALL: return (Scalar){.whole = (size_t)fields[0].whole == count};
    default: return fields[0];
    }
}

static Component result_component(Reduction op, Type type, Fold fold) {
    if (op == REDUCE_MIN || op == REDUCE_MAX) return type.component;
    if (op == REDUCE_ANY || op == REDUCE_ALL) return BOOL;
    if (op == REDUCE_ARGMIN || op == REDUCE_ARGMAX) return I64;
    return op == REDUCE_MEAN && !is_float(fold.component) ? F64 : fold.component;
}

bool reduction_finish(Reduction op, Type type, const Accumulator *components, size_t count, Value *result) {
    if (!count && op >= REDUCE_MIN && op <= REDUCE_ARGMAX) return false;
    Fold fold = fold_of(op, type.component);
    result->type = type_of(type.shape, result_component(op, type, fold));
    for (unsigned i = 0; i < shape_count(type.shape); i++) {
        result->at[i] = finish(op, fold, components[i].field, count);
        /* A lone sum becomes a Lua number, and keeps the digits that it has beyond an f32's. */
        if (result->type.component == F32 && (type.shape != SCALAR || op == REDUCE_PROD))
            result->at[i].real = (float)result->at[i].real;
    }
    return true;
}
