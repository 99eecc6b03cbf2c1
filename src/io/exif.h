/* Which way up a photograph is, from the EXIF data that a camera puts in a JPEG's APP1 segment. */
#ifndef DEW_IO_EXIF_H
#define DEW_IO_EXIF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How to show the stored picture: first transpose it, and then reverse the axes of the result. */
typedef struct {
    bool transposes, reverses_rows, reverses_columns;
} Orientation;

/* False, with nothing changed, if the segment gives no valid orientation. */
bool exif_orientation(const uint8_t *segment, size_t size, Orientation *orientation);

#endif
