/* Reads C++ before any preprocessing, just far enough to find its kernels. The simulator is built with this too. */
#ifndef DEW_BASE_CXX_H
#define DEW_BASE_CXX_H

#include <stdbool.h>

/* A word, a number, a literal, "##", or any other single character. Its length is 0 at the end. */
typedef struct {
    const char *start;
    int length;
    bool opens_line;
    bool in_directive;
} CxxToken;

CxxToken cxx_first(const char *text);
CxxToken cxx_next(CxxToken token);
/* The same within a macro's body. Elsewhere it passes over directives, and takes only the first branch of an #if. */
CxxToken cxx_next_code(CxxToken token);
/* Of the "(" or "{" that is given. */
CxxToken cxx_closing(CxxToken token);

static inline const char *cxx_end(CxxToken token) { return token.start + token.length; }
/* Whether it is one of `words`, which have a space between each two. */
bool cxx_is(CxxToken token, const char *words);
bool cxx_is_word(CxxToken token);

typedef struct {
    CxxToken name;        /* all of it, should it be pasted together or come from a macro's call */
    CxxToken open, close; /* round the parameters */
    CxxToken last;        /* the body's "}", or a declaration's ";". It is empty if the text or the macro ends first */
} CxxFunction;

/* Reads on from a token before a function's name. False if no parameters follow. */
bool cxx_read_function(CxxToken token, CxxFunction *function);

#endif
