#include "device/cpu/grid/stage.h"

#include <string.h>

/* No gap that is shorter than this can hold a page that is not there. */
enum { SMALLEST_PAGE = 4096 };

Cursor cursor_at(const Axes *axes, size_t position) {
    Cursor cursor;
    cursor.position = position;
    for (unsigned axis = axes->rank; --axis; position /= axes->at[axis])
        cursor.coordinates[axis] = position % axes->at[axis];
    cursor.coordinates[0] = position;
    return cursor;
}

static const Leg *leg_at(const Course *course, size_t coordinate) {
    const Leg *leg = course->legs;
    while ((size_t)leg[1].first <= coordinate) leg++;
    return leg;
}

static ptrdiff_t offset_on(const Leg *leg, size_t coordinate) {
    return leg->value + leg->slope * ((ptrdiff_t)coordinate - leg->first);
}

ptrdiff_t stage_offset(const Stage *stage, const Cursor *cursor) {
    ptrdiff_t offset = 0;
    for (unsigned axis = 0; axis < stage->axes->rank; axis++)
        offset += offset_on(leg_at(&stage->courses[axis], cursor->coordinates[axis]), cursor->coordinates[axis]);
    return offset;
}

/* A run goes on past the end of an axis if it has taken all of that axis, and the next one follows on. */
Run stage_run(const Stage *stage, char *array, const Cursor *cursor) {
    const Layer *layer = stage->layer.course.count ? &stage->layer : NULL;
    ptrdiff_t offset = 0;
    size_t count = 1, inner = 1; /* the latter has the elements of the axes so far; or 0 once the run has ended */
    for (unsigned axis = stage->axes->rank; axis--;) {
        const Course *course = stage_course(stage, axis);
        size_t coordinate = cursor->coordinates[axis];
        const Leg *leg = leg_at(course, coordinate);
        offset += offset_on(leg, coordinate);
        if (leg->slope != (ptrdiff_t)(inner * stage->size)) inner = 0;
        count += inner * ((size_t)leg[1].first - coordinate - 1);
        inner *= course->count == 1 ? stage->axes->at[axis] : 0;
    }
    if (!layer) return (Run){array + offset, count};
    if (offset < layer->low || offset >= layer->high) return (Run){0};
    return (Run){array + offset, size_min(count, (size_t)(layer->high - offset) / stage->size)};
}

size_t stage_longest_run(const Stage *stage) {
    size_t longest = 0, inner = 1;
    for (unsigned axis = stage->axes->rank; axis--;) {
        const Course *course = stage_course(stage, axis);
        for (const Leg *leg = course->legs; leg < course->legs + course->count; leg++)
            if (leg->slope == (int64_t)(inner * stage->size))
                longest = size_max(longest, inner * (size_t)(leg[1].first - leg->first));
        inner *= stage->axes->at[axis];
        if (longest < inner) break;
    }
    return longest;
}

/* Some columns of some rows, which are equally far apart. */
typedef struct {
    char *row; /* in the array, less what the column adds */
    ptrdiff_t row_stride;
    size_t rows, first, end;
    char *buffer;
} Block;

static void copy_leg(const Stage *stage, const Routines *routines, const Block *block, const Leg *leg) {
    size_t first = size_max(block->first, (size_t)leg->first), end = size_min(block->end, (size_t)leg[1].first);
    if (first >= end) return;
    ptrdiff_t size = (ptrdiff_t)stage->size;
    Plane own = {block->row + offset_on(leg, first), block->row_stride, leg->slope};
    Plane staged = {block->buffer + (first - block->first) * stage->size, (ptrdiff_t)(block->end - block->first) * size,
                    size};
    routines->copy(stage->is_written ? own : staged, stage->is_written ? staged : own, block->rows, end - first,
                   stage->size);
}

/* Where all but a few columns are the array itself, shifted, gives the leg of those; or else NULL. */
static const Leg *find_shifted_leg(const Stage *stage, const Block *block, const Course *course) {
    size_t row_bytes = (block->end - block->first) * stage->size;
    if (block->rows == 1 || stage->is_written || block->row_stride != (ptrdiff_t)row_bytes || row_bytes > SMALLEST_PAGE)
        return NULL;
    const Leg *longest = NULL;
    for (const Leg *leg = course->legs; leg < course->legs + course->count; leg++) {
        int64_t length = leg[1].first - leg->first;
        if (leg->slope != (ptrdiff_t)stage->size && length > 1) continue;
        if (!longest || length > longest[1].first - longest->first) longest = leg;
    }
    return longest;
}

static void copy_block(const Stage *stage, const Routines *routines, const Block *block) {
    const Course *course = &stage->courses[stage->axes->rank - 1];
    const Leg *shifted = find_shifted_leg(stage, block, course);
    if (shifted) {
        size_t count = (block->rows - 1) * block->end + (size_t)(shifted[1].first - shifted->first);
        memcpy(block->buffer + (size_t)shifted->first * stage->size, block->row + shifted->value, count * stage->size);
    }
    for (const Leg *leg = course->legs; leg < course->legs + course->count; leg++)
        if (leg != shifted) copy_leg(stage, routines, block, leg);
}

/* Whole rows, as far as they are equally far apart; or else a part of one. */
static Block block_at(const Stage *stage, char *array, const Cursor *cursor, size_t count) {
    unsigned last = stage->axes->rank - 1;
    size_t length = stage->axes->at[last], column = cursor->coordinates[last];
    Block block = {.row = array, .rows = 1, .first = column, .end = size_min(length, column + count)};
    for (unsigned axis = 0; axis < last; axis++) {
        size_t coordinate = cursor->coordinates[axis];
        const Leg *leg = leg_at(&stage->courses[axis], coordinate);
        block.row += offset_on(leg, coordinate);
        if (axis + 1 < last || column || count < 2 * length) continue;
        block.row_stride = leg->slope;
        block.rows = (size_t)leg[1].first - coordinate;
        if (block.rows * length > count) block.rows = count / length;
    }
    return block;
}

static void skip_rows(Cursor *cursor, const Axes *axes, size_t rows) {
    cursor->coordinates[axes->rank - 1] = 0;
    for (unsigned axis = axes->rank - 1; axis--; rows = 1) {
        cursor->coordinates[axis] += rows;
        if (cursor->coordinates[axis] < axes->at[axis]) return;
        cursor->coordinates[axis] = 0;
    }
}

void stage_copy(const Stage *stage, const Routines *routines, char *array, Cursor cursor, size_t count, char *buffer) {
    while (count) {
        Block block = block_at(stage, array, &cursor, count);
        block.buffer = buffer;
        copy_block(stage, routines, &block);
        size_t done = block.rows * (block.end - block.first);
        count -= done;
        buffer += done * stage->size;
        skip_rows(&cursor, stage->axes, block.rows);
    }
}
