#include "io/pixels.h"

#include <math.h>
#include <string.h>

#include "io/numbers.h"

static bool has_channels(Structure structure) { return structure == SCALAR || structure == VEC3 || structure == VEC4; }

bool pixels_type(const Wanted *wanted, Type *type, Status *status) {
    *type = wanted->type ? *wanted->type : type_of(VEC4, F32);
    bool has_levels = is_float(type->component) || type->component == U8 || type->component == U16;
    if (has_channels(type->structure) && has_levels) return true;
    return status_fail(status, "a picture loads as scalars, vec3 or vec4, of floats, u8 or u16, not as %s",
                       type_name(*type).text);
}

bool pixels_check_sides(size_t height, size_t width, size_t most, Status *status) {
    return (height <= most && width <= most) ||
           status_fail(status, "%zu by %zu pixels are past the limit of %zu on a side", width, height, most);
}

bool pixels_check_array(const Array *array, size_t most, Status *status) {
    const Axes *axes = &array->axes;
    if (!has_channels(array->type.structure))
        return status_fail(status, "a picture is made of scalars, vec3 or vec4, not of %s",
                           type_name(array->type).text);
    if (axes->rank != 2 || !axes->count)
        return status_fail(status, "a picture has the shape {height, width} and some pixels, but this array is %s",
                           axes_text(axes).text);
    return pixels_check_sides(axes->at[0], axes->at[1], most, status);
}

enum { PIXELS_AT_ONCE = NUMBERS_AT_ONCE / 4 };

static int sample_at(const uint8_t *pixel, size_t channel) { return pixel[2 * channel] << 8 | pixel[2 * channel + 1]; }

/* Rec. 709's, in whole numbers so that grey stays exact. */
static double luma_of(const uint8_t *pixel) {
    return (2126 * sample_at(pixel, 0) + 7152 * sample_at(pixel, 1) + 722 * sample_at(pixel, 2)) / 10000.0;
}

/* Of at most PIXELS_AT_ONCE. */
static void convert_pixels(const uint8_t *pixels, size_t count, Type type, char *elements) {
    Scalar numbers[NUMBERS_AT_ONCE];
    size_t channels = structure_count(type.structure), total = count * channels;
    for (size_t i = 0; i < total; i += channels) {
        for (size_t channel = 0; channel < channels; channel++)
            numbers[i + channel].real = channels == 1 ? luma_of(pixels) : sample_at(pixels, channel);
        pixels += PIXEL_BYTES;
    }
    for (size_t i = 0; i < total; i++) numbers[i].real /= FULL_SAMPLE;
    double highest = (double)component_highest(type.component);
    for (size_t i = 0; !is_float(type.component) && i < total; i++)
        numbers[i].whole = (int64_t)(highest * numbers[i].real + 0.5);
    numbers_pack(numbers, total, type.component, elements);
}

void pixels_store(const uint8_t *pixels, size_t count, Type type, char *out, ptrdiff_t step) {
    size_t size = type_size(type);
    ptrdiff_t stride = step * (ptrdiff_t)size;
    for (size_t first = 0; first < count; first += PIXELS_AT_ONCE) {
        char packed[NUMBERS_AT_ONCE * sizeof(Scalar)];
        size_t length = size_min(count - first, PIXELS_AT_ONCE);
        convert_pixels(pixels + first * PIXEL_BYTES, length, type, step == 1 ? out + first * size : packed);
        for (size_t i = 0; step != 1 && i < length; i++)
            memcpy(out + (ptrdiff_t)(first + i) * stride, packed + i * size, size);
    }
}

unsigned pixels_sample(Component component, const char *bytes, unsigned most) {
    Scalar scalar = scalar_unpack(component, bytes);
    double level = is_float(component) ? scalar.real * most : (double)scalar.whole * (component == BOOL ? most : 1);
    return level >= most ? most : level > 0 ? (unsigned)round(level) : 0;
}
