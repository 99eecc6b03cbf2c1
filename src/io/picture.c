/* PNG, through libpng. Samples are taken as they are stored: gamma and colour profiles are not applied. */
#include "io/format.h"

#ifndef DEW_PNG

static bool refuse(Status *status) {
    return status_fail(status, "this dew was built without libpng (install it, as Debian's libpng-dev, and rebuild)");
}

bool picture_load(InputFile *file, Loading *loading, Status *status) {
    (void)file;
    (void)loading;
    return refuse(status);
}

bool picture_save(OutputFile *file, const Array *array, unsigned depth, Status *status) {
    (void)file;
    (void)array;
    (void)depth;
    return refuse(status);
}

#else

#include <math.h>
#include <png.h>
#include <string.h>

#include "io/numbers.h"

/* Every row is read as RGBA of 16 bits, with the high byte first. */
enum { SIGNATURE_BYTES = 8, PIXEL_BYTES = 8, FULL = 65535 };
/* libpng's own limit, which keeps a row small. */
enum { MOST_SIDE = 1000000 };
/* A small file may rightly hold a huge picture, so only decoding shows whether it does. One whose array would be larger
 * than this is first decoded into nothing. */
enum { MOST_UNPROVEN_BYTES = 16 << 20 };

/* All that must outlive libpng's longjmp. */
typedef struct {
    png_structp png;
    png_infop info;
    Status *status;
    InputFile *input;
    OutputFile *output;
    uint8_t *row;
    char *elements;
} Codec;

static void on_error(png_structp png, png_const_charp message) {
    const Codec *codec = png_get_error_ptr(png);
    status_fail(codec->status, "%s: %s", codec->input ? "the picture is damaged" : "libpng failed", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message) {
    (void)png;
    (void)message;
}

static void transfer(png_structp png, png_bytep bytes, size_t size) {
    const Codec *codec = png_get_io_ptr(png);
    if (codec->input ? !input_read(codec->input, bytes, size, codec->status)
                     : !output_write(codec->output, bytes, size, codec->status))
        png_longjmp(png, 1);
}

static void flush_later(png_structp png) { (void)png; }

static bool has_channels(Structure structure) { return structure == SCALAR || structure == VEC3 || structure == VEC4; }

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
    for (size_t i = 0; i < total; i++) numbers[i].real /= FULL;
    double highest = (double)component_highest(type.component);
    for (size_t i = 0; !is_float(type.component) && i < total; i++)
        numbers[i].whole = (int64_t)(highest * numbers[i].real + 0.5);
    numbers_pack(numbers, total, type.component, elements);
}

/* The pixels go to every `step`th element. */
static void store_row(const uint8_t *pixels, size_t count, Type type, char *out, size_t step) {
    size_t size = type_size(type);
    for (size_t first = 0; first < count; first += PIXELS_AT_ONCE) {
        char packed[NUMBERS_AT_ONCE * sizeof(Scalar)];
        size_t length = size_min(count - first, PIXELS_AT_ONCE);
        convert_pixels(pixels + first * PIXEL_BYTES, length, type, step == 1 ? out + first * size : packed);
        for (size_t i = 0; step > 1 && i < length; i++)
            memcpy(out + (first + i) * step * size, packed + i * size, size);
    }
}

/* Each pass of an interlaced picture is a smaller picture. With no `out`, this only decodes. */
static void read_rows(Codec *codec, Type type, const Axes *axes, char *out) {
    bool interlaced = png_get_interlace_type(codec->png, codec->info) != PNG_INTERLACE_NONE;
    size_t height = axes->at[0], width = axes->at[1];
    for (int pass = 0; pass < (interlaced ? PNG_INTERLACE_ADAM7_PASSES : 1); pass++) {
        size_t top = interlaced ? PNG_PASS_START_ROW(pass) : 0, down = interlaced ? PNG_PASS_ROW_OFFSET(pass) : 1;
        size_t left = interlaced ? PNG_PASS_START_COL(pass) : 0, across = interlaced ? PNG_PASS_COL_OFFSET(pass) : 1;
        for (size_t y = top; y < height && left < width; y += down) {
            png_read_row(codec->png, codec->row, NULL);
            size_t count = size_divide_up(width - left, across);
            if (out) store_row(codec->row, count, type, out + (y * width + left) * type_size(type), across);
        }
    }
    png_read_end(codec->png, NULL);
}

static bool check_sides(size_t height, size_t width, Status *status) {
    return (height <= MOST_SIDE && width <= MOST_SIDE) ||
           status_fail(status, "%zu by %zu pixels are past the limit of %d on a side", width, height, MOST_SIDE);
}

static void read_picture(Codec *codec, Loading *loading, Type type, bool proven) {
    png_structp png = codec->png;
    png_set_read_fn(png, codec, transfer);
    png_set_sig_bytes(png, SIGNATURE_BYTES);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); /* skips all that no pixel depends on */
    png_read_info(png, codec->info);
    size_t height = png_get_image_height(png, codec->info), width = png_get_image_width(png, codec->info);
    if (!check_sides(height, width, codec->status)) return;
    Axes axes = {height * width, 2, {height, width}};
    bool keeps = proven || axes.count * type_size(type) <= MOST_UNPROVEN_BYTES;
    if (keeps && !loading_start(loading, type, &axes, codec->status)) return;
    if (keeps) {
        png_set_expand_16(png);
        png_set_gray_to_rgb(png);
        png_set_add_alpha(png, FULL, PNG_FILLER_AFTER);
    }
    png_read_update_info(png, codec->info);
    if ((codec->row = memory_new(width, PIXEL_BYTES, codec->status))) read_rows(codec, type, &axes, loading->bytes);
}

static void read_guarded(Codec *codec, Loading *loading, Type type, bool proven) {
    if (!setjmp(png_jmpbuf(codec->png))) read_picture(codec, loading, type, proven);
}

bool picture_load(InputFile *file, Loading *loading, Status *status) {
    Type type = loading->wanted->type ? *loading->wanted->type : type_of(VEC4, F32);
    if (!has_channels(type.structure) || !(is_float(type.component) || type.component == U8 || type.component == U16))
        return status_fail(status, "a picture loads as scalars, vec3 or vec4, of floats, u8 or u16, not as %s",
                           type_name(type).text);
    uint8_t signature[SIGNATURE_BYTES];
    size_t size = size_min(file->size, sizeof signature);
    if (!input_read(file, signature, size, status)) return false;
    if (png_sig_cmp(signature, 0, size)) return status_fail(status, "it is not a PNG file");
    for (bool proven = false; status_ok(status) && !loading->array->storage; proven = true) {
        Codec codec = {.status = status, .input = file};
        codec.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &codec, on_error, on_warning);
        if (!(codec.info = png_create_info_struct(codec.png)))
            status_no_memory(status);
        else if (input_seek(file, SIGNATURE_BYTES, status))
            read_guarded(&codec, loading, type, proven);
        png_destroy_read_struct(&codec.png, &codec.info, NULL);
        free(codec.row);
    }
    return status_ok(status);
}

/* A float runs to 1, and NaN is 0. An integer is the sample itself. */
static unsigned sample_of(Component component, const char *bytes, unsigned most) {
    Scalar scalar = scalar_unpack(component, bytes);
    double level = is_float(component) ? scalar.real * most : (double)scalar.whole * (component == BOOL ? most : 1);
    return level >= most ? most : level > 0 ? (unsigned)round(level) : 0;
}

static void write_picture(Codec *codec, const Array *array, unsigned depth) {
    Type type = array->type;
    size_t height = array->axes.at[0], width = array->axes.at[1], samples = width * structure_count(type.structure);
    int colours = type.structure == SCALAR ? PNG_COLOR_TYPE_GRAY
                  : type.structure == VEC3 ? PNG_COLOR_TYPE_RGB
                                           : PNG_COLOR_TYPE_RGB_ALPHA;
    png_set_write_fn(codec->png, codec, transfer, flush_later);
    png_set_IHDR(codec->png, codec->info, (png_uint_32)width, (png_uint_32)height, (int)depth, colours,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(codec->png, codec->info);
    for (size_t y = 0; y < height; y++) {
        if (!array_read(array, y * width, width, codec->elements, codec->status)) return;
        uint8_t *next = codec->row;
        for (size_t i = 0; i < samples; i++) {
            unsigned sample =
                sample_of(type.component, codec->elements + i * component_size(type.component), (1U << depth) - 1);
            if (depth == 16) *next++ = (uint8_t)(sample >> 8);
            *next++ = (uint8_t)sample;
        }
        png_write_row(codec->png, codec->row);
    }
    png_write_end(codec->png, NULL);
}

static void write_guarded(Codec *codec, const Array *array, unsigned depth) {
    if (!setjmp(png_jmpbuf(codec->png))) write_picture(codec, array, depth);
}

bool picture_save(OutputFile *file, const Array *array, unsigned depth, Status *status) {
    const Axes *axes = &array->axes;
    if (!has_channels(array->type.structure))
        return status_fail(status, "a picture is made of scalars, vec3 or vec4, not of %s",
                           type_name(array->type).text);
    if (axes->rank != 2 || !axes->count)
        return status_fail(status, "a picture has the shape {height, width} and some pixels, but this array is %s",
                           axes_text(axes).text);
    if (!check_sides(axes->at[0], axes->at[1], status)) return false;
    Codec codec = {.status = status,
                   .output = file,
                   .row = memory_new(axes->at[1], PIXEL_BYTES, status),
                   .elements = memory_new(axes->at[1], type_size(array->type), status)};
    codec.png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &codec, on_error, on_warning);
    if (!(codec.info = png_create_info_struct(codec.png))) status_no_memory(status);
    if (!depth) depth = array->type.component == U16 ? 16 : 8;
    if (status_ok(status)) write_guarded(&codec, array, depth);
    png_destroy_write_struct(&codec.png, &codec.info);
    free(codec.row);
    free(codec.elements);
    return status_ok(status);
}

#endif
