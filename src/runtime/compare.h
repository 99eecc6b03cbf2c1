/* Compares two arrays, on any devices, component by component. */
#ifndef DEW_RUNTIME_COMPARE_H
#define DEW_RUNTIME_COMPARE_H

#include "runtime/array.h"

/* Two finite numbers agree if they are within `ulp`, or within atol + rtol times the larger's magnitude. */
typedef struct {
    double ulp, rtol, atol;
} Tolerance;

#define ULP_INFINITE UINT64_MAX

typedef struct {
    double max_abs;
    uint64_t max_ulp;
    size_t mismatches; /* elements */
    size_t index;      /* from 1, of the worst mismatch, or else the largest difference; 0 if there is none */
} Comparison;

/* With no tolerance, it takes one that allows for rounding. */
bool arrays_compare(const Array *a, const Array *b, const Tolerance *tolerance, Comparison *result, Status *status);

#endif
