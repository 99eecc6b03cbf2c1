/* Cuts text into tokens. Stray characters fail here, with a hint where the habit behind them is plain. */
#ifndef DEW_LANG_SYNTAX_LEXER_H
#define DEW_LANG_SYNTAX_LEXER_H

#include "lang/source.h"
#include "lang/type.h"

typedef enum { TOKEN_END, TOKEN_NAME, TOKEN_INTEGER, TOKEN_HEX, TOKEN_FLOAT, TOKEN_SYMBOL } TokenKind;

typedef struct {
    TokenKind kind; /* reserved words are symbols */
    uint32_t size;
    const char *text;
    Place place;
    Scalar value;
} Token;

/* The first token at or after `from`. A fault gives TOKEN_END and fails the status. */
Token lexer_next(Place from, Status *status);

/* Whether the text is a name, and not a reserved one. */
bool lexer_is_name(const char *text, size_t size);

#endif
