/* Turns text into an expression graph. */
#ifndef DEW_LANG_SYNTAX_PARSER_H
#define DEW_LANG_SYNTAX_PARSER_H

#include "lang/library.h"

/* The caller owns the result, which is NULL after a failure. */
Expr *parse_text(Library *library, const char *text, size_t size, Status *status);

#endif
