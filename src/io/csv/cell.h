/* The text of one cell: whether it is a number, which one, and when it needs a guard.
 *
 * A guard is an apostrophe before a text, as typed in a spreadsheet. It keeps a text from being taken for a formula
 * there, and for a number here. */
#ifndef DEW_IO_CSV_CELL_H
#define DEW_IO_CSV_CELL_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Whatever follows its last byte is no digit. */
typedef struct {
    const char *text; /* inside any quotes, where a quote is still doubled */
    size_t size;
    bool is_quoted;
} Cell;

static inline Cell cell_of(const char *text) { return (Cell){.text = text, .size = strlen(text)}; }

typedef enum {
    CELL_MISSING, /* empty, or a word such as NA */
    CELL_NUMBER,
    CELL_CODE, /* digits of which an f64 would lose some, such as 007 or a long identifier */
    CELL_WORD,
} CellKind;

typedef struct {
    CellKind kind;
    char decimal;     /* '.', ',' or 0 */
    char group;       /* what parts the thousands: '.', ',', ' ', '\'' for a mark that does nothing else, or 0 */
    bool is_doubtful; /* its decimal mark could as well part thousands, as in 1,234 */
    /* Unless its column has fractions it is more likely a label: (2), or an integer past 2^53 that an f64 happens to
     * hold. */
    bool needs_fractions;
} Spelling;

static inline bool is_decimal_mark(char c) { return c == '.' || c == ','; }

Spelling cell_spelling(Cell cell);
/* Of a number, or NaN for what is missing. Any mark but `decimal` is taken to part thousands. */
double cell_number(Cell cell, char decimal);

/* These two look past any apostrophes, so that a text which starts with one can be told from a guarded one. */
bool cell_is_like_formula(Cell cell);
bool cell_is_like_number(Cell cell);

static inline bool cell_has_apostrophe(Cell cell) { return cell.size && *cell.text == '\''; }

typedef struct {
    char text[64];
} Excerpt;

/* The start of its first line, for a message. */
Excerpt cell_excerpt(Cell cell);

#endif
