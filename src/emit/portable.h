/* Makes a hand-written text, in either dialect, into one that hipRTC and NVRTC both take and whose kernels can be found
 * and asked for their parameters. */
#ifndef DEW_EMIT_PORTABLE_H
#define DEW_EMIT_PORTABLE_H

#include "base/buffer.h"
#include "base/cxx.h"

/* What stands before a kernel's name in its symbol, and in that of its companion in signature.hpp. */
#define PORTABLE_KERNEL "dew_kernel_"
#define PORTABLE_SIGNATURE "dew_signature_"

typedef enum { KIND_OTHER, KIND_VOID, KIND_BOOL, KIND_SIGNED, KIND_UNSIGNED, KIND_FLOAT, KIND_POINTER } PortableKind;

/* For a pointer, all after the first field is about what it points to. */
typedef struct {
    uint32_t is_pointer, is_constant;
    uint32_t kind, count; /* of the components */
    uint32_t size, alignment;
} PortableParameter;

/* A kernel as the text spells it, which serves only for messages: a macro may change it, or an #if drop it. */
typedef struct {
    CxxFunction function;
    bool is_template;
} PortableKernel;

typedef LIST(PortableKernel) PortableKernels;

/* The compiler's messages call the two texts "include" and "module", and have their own line numbers. `kernels`, if
 * given, gets those that are defined, which point into the texts. */
void portable_write(Buffer *out, const char *included, const char *text, PortableKernels *kernels);

/* Adds the declaration of a kernel's parameter, from 0, if the text shows `count` of them. */
void portable_spell_parameter(Buffer *out, const CxxFunction *function, size_t index, size_t count);

#endif
