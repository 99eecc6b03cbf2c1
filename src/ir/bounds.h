/* Finds the reads outside arrays whose edge is "error", by a reduction that runs before the kernel. So a call that
 * fails writes nothing, and no device knows of it. */
#ifndef DEW_IR_BOUNDS_H
#define DEW_IR_BOUNDS_H

#include "ir/analysis.h"
#include "ir/kernel.h"

bool bounds_are_checked(const Code *code);
/* Whether the indices' intervals alone keep them inside. False after a failure. */
bool bounds_hold(const Code *code, const Box *box, Status *status);

/* The probe has one uniform after the kernel's own: a position, as an i64 from 0. Its first fold finds the first
 * element with a fault, and its second gives the fault of the element at that position. */
enum { BOUNDS_FOLDS = 2 };
extern const Fold bounds_folds[BOUNDS_FOLDS];

/* The caller frees the probe's code, whatever happens. */
bool bounds_probe(const Kernel *kernel, Component position, Code *probe, Status *status);

/* An index is kept within so many either way. */
#define MOST_FAULTY_INDEX ((1LL << 47) - 1)

typedef struct {
    uint32_t array, axis; /* the latter from 1, or 0 for a flat index */
    int64_t index;
} Fault;

Fault bounds_fault(int64_t folded);

#endif
