/* The stages of portable_make. None runs the preprocessor, which is left to the vendor: each branch of an #if and each
 * macro's body is changed like any other text. None moves a token from its line, so messages point at the user's. */
#ifndef DEW_EMIT_MODULE_STAGES_H
#define DEW_EMIT_MODULE_STAGES_H

#include "emit/module/portable.h"

/* What an unnamed namespace becomes, so that its variables have symbols. */
#define UNNAMED_SPACE "dew_unnamed"

/* inclusion.c: makes `joined`, in which each #include has given way to its header's text, or to nothing. */
void portable_join(Portable *portable, PortableInput input);
/* sift.c: makes `sifted` of `blanked`, a copy of that, with only what device code needs, and lists the variables. Gives
 * whether the text has a `half` of its own. */
bool portable_sift(Portable *portable);
/* prelude.c: starts `source` with those of headers/ that the text needs. */
void portable_write_prelude(Portable *portable, bool owns_half);
/* Whether headers/standard.hpp has this name of the standard library. */
bool prelude_has_standard(CxxToken name);
/* kernels.c: adds `sifted` to that, with kernels that can be found, and lists those. */
void portable_write_kernels(Portable *portable);

/* Copies a text with changes. */
typedef struct {
    Buffer *out;
    const char *copied; /* how far it has been written */
} Editor;

void editor_copy_to(Editor *editor, const char *end);
/* Writes spaces for a token. */
void editor_drop(Editor *editor, CxxToken token);
/* Writes the tokens of some other text, on one line. */
void editor_repeat(Editor *editor, const char *start, const char *end);

static inline bool opens_directive(CxxToken token) { return token.opens_line && token.in_directive; }
CxxToken last_of_directive(CxxToken token);
/* The name of the macro that a directive defines, or else an empty token; and the last token before its body. */
CxxToken macro_defined_by(CxxToken hash);
CxxToken macro_head_end(CxxToken name);

/* Follows the namespaces that a text opens and closes. It starts zeroed, and the caller frees the items. */
typedef LIST(uint32_t) Nesting;
static inline uint32_t nesting_space(const Nesting *nesting) {
    return nesting->count ? nesting->items[nesting->count - 1] : 0;
}
/* If a namespace or an extern "C" block opens at the token, enters it and gives its "{"; or else an empty token. */
CxxToken nesting_enter(Nesting *nesting, Table *spaces, CxxToken first, Status *status);

#endif
