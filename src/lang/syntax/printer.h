/* Writes an expression as text that parses back to the same meaning. */
#ifndef DEW_LANG_SYNTAX_PRINTER_H
#define DEW_LANG_SYNTAX_PRINTER_H

#include "base/buffer.h"
#include "lang/expr.h"

/* Parts that nest deeper than this are named, here and in emitted source: compilers stop at about 256. */
enum { DEEPEST_PRINTED = 64 };

void print_expr(Buffer *out, Expr *root);

#endif
