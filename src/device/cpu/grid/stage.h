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

/* A stencil's tap is the array itself, shifted, but for a few columns at an edge, each of which is the array shifted
 * in another way. Each shift is a layer: a stream that runs on across the rows. The kernel picks one by the column. */
typedef struct {
    Course course;       /* along a row, as one leg */
    size_t first, end;   /* of the columns that it is picked for */
    ptrdiff_t low, high; /* the bytes of the array that it may read, for the other columns too */
} Layer;

typedef struct {
    const Axes *axes;
    const Course *courses; /* for each axis, in bytes */
    size_t size;           /* of an element */
    bool is_written;
    bool repeats;     /* every row is the same, so the buffer is filled once */
    size_t band;      /* how many rows to stage together, where it is denser down a column than along a row; or 0 */
    size_t capacity;  /* of its buffer, in elements */
    size_t buffer_at; /* bytes from the first buffer */
    Layer layer;      /* with no legs, unless it is one */
} Stage;

static inline size_t row_length(const Axes *axes) { return axes->at[axes->rank - 1]; }
static inline const Course *along_row(const Stage *stage) { return &stage->courses[stage->axes->rank - 1]; }
static inline bool is_level(const Course *course) { return course->count == 1 && !course->legs->slope; }

/* That of its stream, which for a layer is not the site's. */
static inline const Course *stage_course(const Stage *stage, unsigned axis) {
    return stage->layer.course.count && axis + 1 == stage->axes->rank ? &stage->layer.course : &stage->courses[axis];
}

/* Of the site's element, in bytes. */
ptrdiff_t stage_offset(const Stage *stage, const Cursor *cursor);

/* Elements that lie side by side. */
typedef struct {
    char *at;
    size_t count;
} Run;

/* Those from the cursor on, in the array itself. A layer has none where it would reach past that. */
Run stage_run(const Stage *stage, char *array, const Cursor *cursor);
/* The most that any such run has. */
size_t stage_longest_run(const Stage *stage);

/* Copies elements from the array to the buffer, or back if it is written. */
void stage_copy(const Stage *stage, const Routines *routines, char *array, Cursor cursor, size_t count, char *buffer);

#endif
