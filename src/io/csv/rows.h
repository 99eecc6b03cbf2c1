/* Splits the text of a table into rows of cells, and passes over the blank rows and the lines to skip. */
#ifndef DEW_IO_CSV_ROWS_H
#define DEW_IO_CSV_ROWS_H

#include "io/csv/cell.h"
#include "io/io.h"

typedef struct {
    const char *at; /* in a text that ends with its only zero */
    size_t line;    /* from 1 */
} Cursor;

typedef struct {
    Runtime *runtime;
    const Dialect *dialect;
    char separator;
    bool ends_cell[256];
    Cursor next; /* may be set to a row's start, to read from there again */
    size_t unpolled;
    Scratch room;

    /* The row that was read last. */
    Cursor start;
    Cell *cells;
    size_t count, filled; /* cells, and those that are not empty */
    bool follows_blank;
} Rows;

void rows_use_separator(Rows *rows, char separator);
/* False at the end, or after a failure. It polls. */
bool rows_next(Rows *rows, Status *status);
/* Goes to the start of the next line, whatever quotes this one has. */
void cursor_skip_line(Cursor *cursor);
/* Of the line that starts there. */
Excerpt cursor_excerpt(Cursor cursor);

#endif
