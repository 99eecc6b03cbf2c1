/* What the printer must know about a source language: a row for each target. */
#ifndef DEW_EMIT_TARGET_H
#define DEW_EMIT_TARGET_H

#include "lang/op.h"
#include "lang/type.h"

/* How a primitive is written. In `text`, $0 $1 $2 are the operands. Of the operands' type, $T is the name,
 * $U that of its unsigned twin, and $f the suffix of its functions and literals. $R names the
 * result's type. */
typedef struct {
    Op op;
    unsigned sources, results; /* a bit for each component that it serves; no `results` means all */
    const char *text;
    const char *helper; /* where the text is not fit to read, readable source calls a helper of this name */
} Spelling;

typedef struct {
    const char *scalar, *vector, *unsigned_twin, *literal_suffix;
} TypeSpelling;

typedef struct {
    const char *name;
    const Spelling *spellings;     /* the first that fits is taken */
    const TypeSpelling *types;     /* by component */
    const char *function, *helper; /* what stands before a user's function, and before a helper */
    const char *runtime;           /* makes vector types and thread indices known */
    const char *shuffle_down;      /* a function's body: of `value` by `lanes` */
    bool (*reserves)(const char *name, bool of_function);
    bool own_angles; /* whether its f32 sin, cos and tan hold f64 instructions, so that kernels bring their own */
} Target;

/* NULL past the last. */
const Target *target_at(size_t index);
const Target *target_find(const char *name, Status *status);
const Spelling *target_spelling(const Target *target, Op op, Component source, Component result);

#endif
