/* Finds how a table is laid out, from its first rows: its separator, its title, and whether it has a header. Where
 * the rows could be read in two ways, these fail with a message that names the option that would settle it. */
#ifndef DEW_IO_CSV_LAYOUT_H
#define DEW_IO_CSV_LAYOUT_H

#include "io/csv/rows.h"

/* How many rows show a table's habits. */
enum { SAMPLE_ROWS = 100 };

/* separator.c. Sets the separator, and goes past a first line that names it. `usual` is the extension's. */
bool find_separator(Rows *rows, char usual, Status *status);

/* header.c. Goes past any title, to the table's first row. */
bool find_header(Rows *rows, bool *has_header, Status *status);

#endif
