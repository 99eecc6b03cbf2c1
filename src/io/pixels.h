/* What the formats of pictures share: the types that a picture may have, and converting its samples. */
#ifndef DEW_IO_PIXELS_H
#define DEW_IO_PIXELS_H

#include "io/io.h"

/* Every row is read as RGBA of 16 bits, with the high byte first. */
enum { PIXEL_BYTES = 8, FULL_SAMPLE = 65535 };

bool pixels_type(const Wanted *wanted, Type *type, Status *status);
bool pixels_check_sides(size_t height, size_t width, size_t most, Status *status);
/* Whether it can be saved as a picture with at most so many pixels on a side. */
bool pixels_check_array(const Array *array, size_t most, Status *status);

/* The pixels go to every `step`th element. */
void pixels_store(const uint8_t *pixels, size_t count, Type type, char *out, ptrdiff_t step);
/* A float runs to 1, and NaN is 0. An integer is the sample itself. */
unsigned pixels_sample(Component component, const char *bytes, unsigned most);

#endif
