/* PNG, through libpng. Samples are taken as they are stored: gamma and colour profiles are not applied. */
#include "io/format.h"

#ifdef DEW_PNG

#include <png.h>

#include "io/pixels.h"

enum { SIGNATURE_BYTES = 8 };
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
            if (out)
                pixels_store(codec->row, count, type, out + (y * width + left) * type_size(type), (ptrdiff_t)across);
        }
    }
    png_read_end(codec->png, NULL);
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
    if (!pixels_check_sides(height, width, MOST_SIDE, codec->status)) return;
    Axes axes = {height * width, 2, {height, width}};
    bool keeps = proven || axes.count * type_size(type) <= MOST_UNPROVEN_BYTES;
    if (keeps && !loading_start(loading, type, &axes, codec->status)) return;
    if (keeps) {
        png_set_expand_16(png);
        png_set_gray_to_rgb(png);
        png_set_add_alpha(png, FULL_SAMPLE, PNG_FILLER_AFTER);
    }
    png_read_update_info(png, codec->info);
    if ((codec->row = memory_new(width, PIXEL_BYTES, codec->status))) read_rows(codec, type, &axes, loading->bytes);
}

static void read_guarded(Codec *codec, Loading *loading, Type type, bool proven) {
    if (!setjmp(png_jmpbuf(codec->png))) read_picture(codec, loading, type, proven);
}

bool png_file_load(InputFile *file, Loading *loading, Status *status) {
    Type type;
    if (!pixels_type(loading->wanted, &type, status)) return false;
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
                pixels_sample(type.component, codec->elements + i * component_size(type.component), (1U << depth) - 1);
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

bool png_file_save(OutputFile *file, const Array *array, const SaveOptions *options, Status *status) {
    const Axes *axes = &array->axes;
    if (!pixels_check_array(array, MOST_SIDE, status)) return false;
    Codec codec = {.status = status,
                   .output = file,
                   .row = memory_new(axes->at[1], PIXEL_BYTES, status),
                   .elements = memory_new(axes->at[1], type_size(array->type), status)};
    codec.png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &codec, on_error, on_warning);
    if (!(codec.info = png_create_info_struct(codec.png))) status_no_memory(status);
    unsigned depth = options->depth;
    if (!depth) depth = array->type.component == U16 ? 16 : 8;
    if (status_ok(status)) write_guarded(&codec, array, depth);
    png_destroy_write_struct(&codec.png, &codec.info);
    free(codec.row);
    free(codec.elements);
    return status_ok(status);
}

#endif
