/* The text of one cell: whether it is a number, which one, and when it needs a guard.
 *
 * A guard is an apostrophe before a text, as typed in a spreadsheet. It keeps a text from being taken for a formula
 * there, and for a number here. */
#ifndef DEW_IO_CSV_CELL_H
#define DEW_IO_CSV_CELL_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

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

/* Whatever follows its last byte is no digit. */
typedef struct {
    const char *text; /* inside any quotes, where a quote is still doubled */
    size_t size;
    bool is_quoted;
    bool is_plain; /* cell_take_plain has read it, and set what follows */
    Spelling spelling;
    double number;
} Cell;

static inline Cell cell_of(const char *text) { return (Cell){.text = text, .size = strlen(text)}; }

static inline bool is_decimal_mark(char c) { return c == '.' || c == ','; }

/* These serve for any cell. The two after them are faster for a plain one. */
Spelling cell_find_spelling(Cell cell);
double cell_find_number(Cell cell, char decimal);

static inline Spelling cell_spelling(Cell cell) { return cell.is_plain ? cell.spelling : cell_find_spelling(cell); }

/* Of a number, or NaN for what is missing. Any mark but `decimal` is taken to part thousands. */
static inline double cell_number(Cell cell, char decimal) {
    bool is_read = cell.is_plain && (!cell.spelling.decimal || cell.spelling.decimal == decimal);
    return is_read ? cell.number : cell_find_number(cell, decimal);
}

/* Most cells are short numbers such as -12.5, and each walk over one costs a mispredicted branch. So this finds the
 * end, the spelling and the number in one. It gives false for any other cell. `ends` says which bytes end a cell. */
bool cell_take_plain(Cell *cell, const char *text, const bool ends[256]);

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
