/* Makes a hand-written file, in either dialect, into a text that hipRTC and NVRTC both take, and whose kernels and
 * variables can be found and asked for their types. The stages are in stages.h. */
#ifndef DEW_EMIT_MODULE_PORTABLE_H
#define DEW_EMIT_MODULE_PORTABLE_H

#include "base/buffer.h"
#include "base/cxx.h"
#include "base/table.h"

/* What stands before a kernel's name in its symbol, and in that of its companion in signature.hpp; and before a
 * variable's number in its companion's. */
#define PORTABLE_KERNEL "dew_kernel_"
#define PORTABLE_SIGNATURE "dew_signature_"
#define PORTABLE_VARIABLE "dew_variable_"

/* The last is a pointer to a function. */
typedef enum {
    KIND_OTHER,
    KIND_VOID,
    KIND_BOOL,
    KIND_SIGNED,
    KIND_UNSIGNED,
    KIND_FLOAT,
    KIND_POINTER,
    KIND_FUNCTION
} PortableKind;

/* For a pointer, all after the first field is about what it points to. */
typedef struct {
    uint32_t is_pointer, is_constant;
    uint32_t kind, count; /* of the components */
    uint32_t size, alignment;
} PortableParameter;

/* A kernel as the text spells it. A macro may change it, or an #if drop it. */
typedef struct {
    CxxFunction function;
    uint32_t space; /* the namespace that it is in */
    bool is_template, has_bounds;
    bool is_in_macro; /* only templates are listed from those, and their names mean nothing */
} PortableKernel;

/* A __device__ or __constant__ variable, which an #if may drop. */
typedef struct {
    CxxToken name;
    uint32_t space;
} PortableVariable;

typedef struct {
    const char *included, *text; /* the compiler's messages call them "include" and "module" */
    const char *folders;         /* to find headers in, each ended by a zero, and at last an empty one */
} PortableInput;

/* It starts zeroed. */
typedef struct {
    Buffer joined;          /* the text with its headers */
    Buffer blanked, sifted; /* later forms of that, which the tokens below point into */
    Buffer source;          /* for the compiler */
    Table spaces;           /* the namespaces, by names such as "a::b::", of which the first is "" */
    Table absent;           /* the headers that were not found, and that a kernel might need */
    LIST(PortableKernel) kernels;
    LIST(PortableVariable) variables;
} Portable;

/* The caller frees it, whatever happens. */
bool portable_make(Portable *portable, PortableInput input, Status *status);
void portable_free(Portable *portable);

/* Adds a line to the failure of a compiler, before its log, which may be cut. */
void portable_remark(Status *status, const char *remark);
/* Adds such lines for what dew knows of the cause, such as which headers were not found. */
void portable_explain(const Portable *portable, Status *status);

/* The first template of the name that `instance` starts with, such as "scale<float, 4>"; or one of a macro's,
 * which may be it; or NULL. */
const PortableKernel *portable_find_template(const Portable *portable, const char *instance);
/* Makes another text, which has also a plain kernel that calls an instance. Its one parameter has all the arguments in
 * it, each at its own alignment. `threads` is its launch bound, or 0. The caller frees it, whatever happens. */
bool portable_make_instance(Portable *own, const Portable *portable, const char *instance, unsigned threads,
                            Status *status);
/* Adds the name of that kernel. */
void portable_name_instance(Buffer *out, const char *instance);

/* Adds a variable's name with its namespace, or its symbol in a code object. */
void portable_name_variable(Buffer *out, const Portable *portable, const PortableVariable *variable);
void portable_mangle_variable(Buffer *out, const Portable *portable, const PortableVariable *variable);

/* Adds the declaration of a kernel's parameter, from 0, if the text shows `count` of them. */
void portable_spell_parameter(Buffer *out, const CxxFunction *function, size_t index, size_t count);

#endif
