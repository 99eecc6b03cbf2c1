/* After its signature the segment is a TIFF file, whose first directory is a count and then entries of one size. */
#include "io/exif.h"

#include <string.h>

static const char signature[6] = "Exif\0";

enum { ENTRY_BYTES = 12, TAG_ORIENTATION = 0x112, TYPE_LONG = 4 };

/* By the tag's value, from 1. */
static const Orientation orientations[8] = {
    {0},
    {.reverses_columns = true},
    {.reverses_rows = true, .reverses_columns = true},
    {.reverses_rows = true},
    {.transposes = true},
    {.transposes = true, .reverses_columns = true},
    {.transposes = true, .reverses_rows = true, .reverses_columns = true},
    {.transposes = true, .reverses_rows = true},
};

typedef struct {
    const uint8_t *bytes;
    size_t size;
    bool is_big_endian;
} Tiff;

/* 0 if it lies outside. */
static size_t read_number(const Tiff *tiff, size_t offset, size_t size) {
    if (offset + size > tiff->size) return 0;
    size_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | tiff->bytes[offset + (tiff->is_big_endian ? i : size - 1 - i)];
    return number;
}

bool exif_orientation(const uint8_t *segment, size_t size, Orientation *orientation) {
    if (size <= sizeof signature || memcmp(segment, signature, sizeof signature) != 0) return false;
    Tiff tiff = {.bytes = segment + sizeof signature, .size = size - sizeof signature};
    tiff.is_big_endian = *tiff.bytes == 'M';
    size_t directory = read_number(&tiff, 4, 4), count = read_number(&tiff, directory, 2);
    for (size_t entry = directory + 2; count && entry < tiff.size; entry += ENTRY_BYTES, count--) {
        if (read_number(&tiff, entry, 2) != TAG_ORIENTATION) continue;
        bool is_long = read_number(&tiff, entry + 2, 2) == TYPE_LONG;
        size_t value = read_number(&tiff, entry + 8, is_long ? 4 : 2);
        if (value < 1 || value > 8) return false;
        *orientation = orientations[value - 1];
        return true;
    }
    return false;
}
