/* The arrays come to the host a piece at a time, so the verdict owes nothing to the arithmetic of a device in doubt. */
#include "runtime/compare.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/half.h"

enum { PIECE_BYTES = 1 << 20, ROUNDING_ULP = 16 };

typedef struct {
    const Array *arrays[2];
    char *pieces[2];
    size_t piece;        /* in elements */
    Component precision; /* the coarser float of the two, or I64 if neither is one */
    Tolerance tolerance;
    Comparison *result;
    double worst; /* the difference at result->index */
} Comparer;

typedef struct {
    double abs;
    uint64_t ulp;
    bool agrees;
} Difference;

static uint64_t distance(int64_t a, int64_t b) { return a > b ? (uint64_t)a - (uint64_t)b : (uint64_t)b - (uint64_t)a; }

/* Neighbouring floats get neighbouring numbers, and both zeros get 0. */
static int64_t ordinal(double real, Component precision) {
    float single = (float)real;
    int32_t narrow;
    int64_t wide;
    memcpy(&narrow, &single, sizeof narrow);
    memcpy(&wide, &real, sizeof wide);
    if (precision == F16) return signbit(real) ? -half_encode(-real) : half_encode(real);
    if (precision == F32) return narrow < 0 ? -(narrow & INT32_MAX) : narrow;
    return wide < 0 ? -(wide & INT64_MAX) : wide;
}

static bool overflows(double real, Component precision) {
    return isinf(scalar_round((Scalar){.real = real}, F64, precision).real);
}

static double epsilon_of(Component precision) {
    if (precision == F16) return 0x1p-10;
    return precision == F32 ? FLT_EPSILON : DBL_EPSILON;
}

static Component precision_of(Component a, Component b) {
    if (!is_float(a)) return is_float(b) ? b : I64;
    return is_float(b) && component_size(b) < component_size(a) ? b : a;
}

static bool is_within(const Tolerance *tolerance, double abs, double a, double b) {
    if (isinf(abs)) return is_within(tolerance, fabs(a / 2 - b / 2), a / 2, b / 2); /* the subtraction overflowed */
    return abs <= tolerance->atol + tolerance->rtol * fmax(fabs(a), fabs(b));
}

static Difference differ_whole(const Comparer *comparer, int64_t a, int64_t b) {
    uint64_t steps = distance(a, b);
    return (Difference){(double)steps, steps, is_within(&comparer->tolerance, (double)steps, (double)a, (double)b)};
}

static Difference differ_real(const Comparer *comparer, double a, double b) {
    if (a == b || (isnan(a) && isnan(b))) return (Difference){0, 0, true};
    if (!isfinite(a) || !isfinite(b)) return (Difference){INFINITY, ULP_INFINITE, false};
    double abs = fabs(a - b);
    uint64_t ulp = distance(ordinal(a, comparer->precision), ordinal(b, comparer->precision));
    if (overflows(a, comparer->precision) || overflows(b, comparer->precision)) ulp = ULP_INFINITE;
    return (Difference){abs, ulp, (double)ulp <= comparer->tolerance.ulp || is_within(&comparer->tolerance, abs, a, b)};
}

static Scalar scalar_at(const Comparer *comparer, int side, size_t i) {
    Component component = comparer->arrays[side]->type.component;
    Scalar scalar = scalar_unpack(component, comparer->pieces[side] + i * component_size(component));
    return is_float(comparer->precision) && !is_float(component) ? (Scalar){.real = (double)scalar.whole} : scalar;
}

static void compare_element(Comparer *comparer, size_t in_piece, size_t index) {
    Comparison *result = comparer->result;
    size_t width = structure_count(comparer->arrays[0]->type.structure);
    double largest = 0, largest_mismatch = 0;
    for (size_t i = in_piece * width; i < (in_piece + 1) * width; i++) {
        Scalar a = scalar_at(comparer, 0, i), b = scalar_at(comparer, 1, i);
        Difference difference = is_float(comparer->precision) ? differ_real(comparer, a.real, b.real)
                                                              : differ_whole(comparer, a.whole, b.whole);
        if (difference.ulp > result->max_ulp) result->max_ulp = difference.ulp;
        if (difference.abs > largest) largest = difference.abs;
        if (!difference.agrees && difference.abs > largest_mismatch) largest_mismatch = difference.abs;
    }
    if (largest > result->max_abs) result->max_abs = largest;
    if (largest_mismatch > 0 && !result->mismatches++) comparer->worst = 0;
    double rank = result->mismatches ? largest_mismatch : largest;
    if (rank > comparer->worst) {
        comparer->worst = rank;
        result->index = index + 1;
    }
}

/* Gives how many elements it has read: 0 at the end, or on a failure. */
static size_t read_pieces(const Comparer *comparer, size_t first, Status *status) {
    size_t count = size_min(comparer->piece, comparer->arrays[0]->axes.count - first);
    for (int side = 0; side < 2; side++)
        if (!array_read(comparer->arrays[side], first, count, comparer->pieces[side], status)) return 0;
    return count;
}

/* What is left of a cancellation is many ULP from zero, so some absolute error is rounding too. It shrinks with data
 * that is all small, but does not grow with data that is large, where it would hide the small elements. */
static Tolerance rounding_tolerance(const Comparer *comparer, Status *status) {
    size_t width = structure_count(comparer->arrays[0]->type.structure);
    double scale = 0;
    for (size_t first = 0, count; scale < 1 && (count = read_pieces(comparer, first, status)); first += count)
        for (size_t i = 0; i < 2 * count * width && scale < 1; i++) {
            double magnitude = fabs(scalar_at(comparer, (int)(i % 2), i / 2).real);
            if (isfinite(magnitude) && magnitude > scale) scale = fmin(magnitude, 1);
        }
    return (Tolerance){ROUNDING_ULP, 0, ROUNDING_ULP * scale * epsilon_of(comparer->precision)};
}

static void compare_pieces(Comparer *comparer, Status *status) {
    Type type = comparer->arrays[0]->type;
    bool alike = type_equal(type, comparer->arrays[1]->type);
    for (size_t first = 0, count; (count = read_pieces(comparer, first, status)); first += count)
        if (!alike || memcmp(comparer->pieces[0], comparer->pieces[1], count * type_size(type)) != 0)
            for (size_t i = 0; i < count; i++) compare_element(comparer, i, first + i);
}

bool arrays_compare(const Array *a, const Array *b, const Tolerance *tolerance, Comparison *result, Status *status) {
    if (!array_check(a, status) || !array_check(b, status)) return false;
    if (!axes_equal(&a->axes, &b->axes))
        return status_fail(status, "arrays of the shapes %s and %s cannot be compared", axes_text(&a->axes).text,
                           axes_text(&b->axes).text);
    if (a->type.structure != b->type.structure)
        return status_fail(status, "arrays of %s and %s cannot be compared", type_name(a->type).text,
                           type_name(b->type).text);
    size_t size = size_max(type_size(a->type), type_size(b->type)), piece = size_min(PIECE_BYTES / size, a->axes.count);
    Comparer comparer = {{a, b},
                         {memory_new(piece, size, status), memory_new(piece, size, status)},
                         piece,
                         precision_of(a->type.component, b->type.component),
                         .result = result};
    *result = (Comparison){0};
    if (tolerance)
        comparer.tolerance = *tolerance;
    else if (status_ok(status) && is_float(comparer.precision))
        comparer.tolerance = rounding_tolerance(&comparer, status);
    if (status_ok(status)) compare_pieces(&comparer, status);
    free(comparer.pieces[0]);
    free(comparer.pieces[1]);
    return status_ok(status);
}
