/* Reads C++ before any preprocessing: its tokens, and just enough more to find its kernels. Any bytes are accepted, and
 * white space and comments are passed over. The simulator is built with this too. */
#ifndef DEW_BASE_CXX_H
#define DEW_BASE_CXX_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    CXX_SYMBOL, /* an operator, or any other single byte. "...", ".*", "->*" and "<=>" come in parts */
    CXX_WORD,
    CXX_NUMBER,
    CXX_STRING, /* or a character. A prefix such as L is a word of its own, except in a raw string */
    CXX_HEADER, /* what an #include names, with its brackets or quotes */
} CxxKind;

/* Its length is 0 at the end. */
typedef struct {
    const char *start;
    const char *limit; /* where the text ends */
    int length;
    CxxKind kind;
    bool opens_line;
    bool in_directive;
    bool names_directive; /* it comes straight after the # */
} CxxToken;

CxxToken cxx_first(const char *text);
/* The same for at most INT_MAX bytes, which may hold zeros and need not end in one. */
CxxToken cxx_first_of(const char *text, size_t size);
CxxToken cxx_next(CxxToken token);
/* The same within a macro's body. Elsewhere it passes over directives, and takes only the first branch of an #if. */
CxxToken cxx_next_code(CxxToken token);
/* Of the "(", "[" or "{" that is given. */
CxxToken cxx_closing(CxxToken token);

static inline const char *cxx_end(CxxToken token) { return token.start + token.length; }
/* Whether it is one of `words`, which have a space between each two. */
bool cxx_is(CxxToken token, const char *words);
bool cxx_same(CxxToken a, CxxToken b);
bool cxx_is_word(CxxToken token);

typedef struct {
    CxxToken name;        /* all of it, should it be pasted together or come from a macro's call */
    CxxToken open, close; /* round the parameters */
    CxxToken last;        /* the body's "}", or a declaration's ";". It is empty if the text or the macro ends first */
} CxxFunction;

/* Reads on from a token before a function's name. False if no parameters follow. */
bool cxx_read_function(CxxToken token, CxxFunction *function);

#endif
