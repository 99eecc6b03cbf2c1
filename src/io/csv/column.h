/* What the cells of a column have shown: whether they are all numbers, and which mark is their decimal point. */
#ifndef DEW_IO_CSV_COLUMN_H
#define DEW_IO_CSV_COLUMN_H

#include "io/csv/cell.h"
#include "io/format.h"

/* The first cell that showed something. */
typedef struct {
    Cell cell;
    size_t line; /* or 0 if none has */
} Example;

enum { POINT, COMMA, MARKS };

/* It starts zeroed. */
typedef struct {
    bool is_text, is_filled, needs_fractions;
    bool has_unguarded;       /* some cell is not a guarded number */
    Example needs[MARKS];     /* is a number only with this decimal mark */
    Example doubtful[MARKS];  /* has this mark before three digits */
    Example grouped;          /* is a whole number only if its marks part thousands */
    bool has_proof_of_groups; /* some cell has both kinds of mark */

    char decimal;
    Member *member;
    Loading loading;
} Column;

void column_note(Column *column, const Cell *cell, size_t line);
/* Sets the decimal mark of each column of numbers, or fails where the file could mean two things. */
bool columns_settle(Column *columns, size_t count, const Dialect *dialect, char separator, Status *status);

#endif
