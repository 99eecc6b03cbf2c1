/* Makes a site into a stream. Where a span's elements lie side by side in the array, that is just their address.
 * Elsewhere they are staged: copied to or from a buffer that stays in the cache, a block of rows at a time. */
#ifndef DEW_DEVICE_CPU_GRID_STAGE_H
#define DEW_DEVICE_CPU_GRID_STAGE_H

#include "device/cpu/tile/routines.h"
#include "ir/analysis.h"

/* An element of a traversal. */
typedef struct {
    size_t position, coordinates[LIMIT_AXES];
} Cursor;

Cursor cursor_at(const Axes *axes, size_t position);

typedef struct {
    const Axes *axes;
    const Course *courses; /* for each axis, in bytes */
    size_t size;           /* of an element */
    bool is_written;
    bool repeats;     /* every row is the same, so the buffer is filled once */
    size_t band;      /* how many rows to stage together, where it is denser down a column than along a row; or 0 */
    size_t capacity;  /* of its buffer, in elements */
    size_t buffer_at; /* bytes from the first buffer */
} Stage;

/* Elements that lie side by side. */
typedef struct {
    char *at;
    size_t count;
} Run;

/* Those from the cursor on, in the array itself. */
Run stage_run(const Stage *stage, char *array, const Cursor *cursor);

/* Copies elements from the array to the buffer, or back if it is written. */
void stage_copy(const Stage *stage, const Routines *routines, char *array, Cursor cursor, size_t count, char *buffer);

#endif
