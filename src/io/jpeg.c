/* JPEG, through libjpeg. A picture is turned as its EXIF data says, and colour profiles are not applied. */
#include "io/format.h"

#ifdef DEW_JPEG

#include <jerror.h>
#include <jpeglib.h>
#include <setjmp.h>

#include "io/exif.h"
#include "io/pixels.h"

/* A few bytes can rightly stand for a huge picture, or make the decoder go over all of it once more. */
enum { MOST_PIXELS = 1 << 28, MOST_SCANS = 100 };
enum { USUAL_QUALITY = 90, WRITE_BYTES = 16 << 10 };

/* All that must outlive the longjmp out of libjpeg. */
typedef struct {
    jmp_buf escape;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    Status *status;
    Runtime *runtime;
    uint8_t *samples; /* one row, as libjpeg has it */
    char *row;        /* the same as pixels to store, or as the elements to save */

    Orientation orientation;
    bool is_oriented;
    Charge coefficients; /* which libjpeg holds for a picture of several scans */

    OutputFile *output;
    struct jpeg_destination_mgr destination;
    uint8_t *unwritten;
} Codec;

static _Noreturn void on_error(j_common_ptr jpeg) {
    Codec *codec = jpeg->client_data;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    switch (jpeg->err->msg_code) {
    case JERR_OUT_OF_MEMORY: status_no_memory(codec->status); break;
    case JERR_NO_SOI: status_fail(codec->status, "it is not a JPEG file"); break;
    case JWRN_JPEG_EOF: status_fail(codec->status, "the file is cut short"); break;
    default:
        status_fail(codec->status, "%s: %s",
                    jpeg->is_decompressor ? "the picture is damaged, or of a kind that libjpeg lacks"
                                          : "libjpeg failed",
                    message);
    }
    longjmp(codec->escape, 1);
}

/* libjpeg only warns of damage, and makes up the pixels. These warnings are about no pixel, and cameras cause them. */
static bool is_harmless(j_common_ptr jpeg) {
    int code = jpeg->err->msg_code;
    if (code == JWRN_EXTRANEOUS_DATA) return ((j_decompress_ptr)jpeg)->input_scan_number == 0;
    return code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL;
}

static void on_message(j_common_ptr jpeg, int level) {
    if (level < 0 && !is_harmless(jpeg)) on_error(jpeg);
}

static void on_progress(j_common_ptr jpeg) {
    Codec *codec = jpeg->client_data;
    if (jpeg->is_decompressor && ((j_decompress_ptr)jpeg)->input_scan_number > MOST_SCANS)
        status_fail(codec->status, "the picture is past the limit of %d scans", MOST_SCANS);
    if (!io_go_on(codec->runtime, codec->status)) longjmp(codec->escape, 1);
}

static void codec_open(Codec *codec, j_common_ptr jpeg) {
    jpeg->err = jpeg_std_error(&codec->errors);
    jpeg->client_data = codec;
    codec->errors.error_exit = on_error;
    codec->errors.emit_message = on_message;
    codec->progress.progress_monitor = on_progress;
}

static void codec_close(Codec *codec, j_common_ptr jpeg) {
    jpeg_destroy(jpeg);
    charge_refund(&codec->coefficients);
    free(codec->samples);
    free(codec->row);
    free(codec->unwritten);
}

/* The source holds the whole file, so the segment is read where it lies. */
static boolean read_app1(j_decompress_ptr jpeg) {
    Codec *codec = jpeg->client_data;
    struct jpeg_source_mgr *source = jpeg->src;
    const uint8_t *segment = source->next_input_byte;
    size_t size = source->bytes_in_buffer < 2 ? SIZE_MAX : size_max((size_t)segment[0] << 8 | segment[1], 2);
    if (size > source->bytes_in_buffer) ERREXIT(jpeg, JWRN_JPEG_EOF);
    if (!codec->is_oriented) codec->is_oriented = exif_orientation(segment + 2, size - 2, &codec->orientation);
    source->next_input_byte += size;
    source->bytes_in_buffer -= size;
    return TRUE;
}

static bool check_size(Codec *codec, j_decompress_ptr jpeg, size_t file_size) {
    size_t width = jpeg->image_width, height = jpeg->image_height, all_blocks = 0, fewest_blocks = SIZE_MAX;
    if (width * height > MOST_PIXELS)
        return status_fail(codec->status, "%zu by %zu pixels are past the limit of %d in all", width, height,
                           MOST_PIXELS);
    for (int i = 0; i < jpeg->num_components; i++) {
        size_t blocks = (size_t)jpeg->comp_info[i].width_in_blocks * jpeg->comp_info[i].height_in_blocks;
        all_blocks += blocks;
        fewest_blocks = size_min(fewest_blocks, blocks);
    }
    /* A Huffman code takes at least a bit for each block. */
    if (!jpeg->arith_code && fewest_blocks > 8 * file_size)
        return status_fail(codec->status, "the picture is damaged: %zu bytes cannot hold %zu by %zu pixels", file_size,
                           width, height);
    if (!jpeg_has_multiple_scans(jpeg)) return true;
    Budget *budget = &codec->runtime->library.budget;
    if (!budget_check(budget, all_blocks * sizeof(JBLOCK), codec->status)) return false;
    charge_add(&codec->coefficients, budget, all_blocks * sizeof(JBLOCK));
    return true;
}

static void set_sample(uint8_t *pixel, size_t channel, unsigned sample) {
    pixel[2 * channel] = (uint8_t)(sample >> 8);
    pixel[2 * channel + 1] = (uint8_t)sample;
}

static void widen_colours(const uint8_t *samples, size_t count, uint8_t *pixels) {
    for (size_t i = 0; i < count; i++) {
        uint8_t *pixel = pixels + i * PIXEL_BYTES;
        for (size_t channel = 0; channel < 3; channel++)
            set_sample(pixel, channel, samples[3 * i + channel] * (FULL_SAMPLE / MAXJSAMPLE));
        set_sample(pixel, 3, FULL_SAMPLE);
    }
}

/* Adobe's files hold the light that each ink leaves, and others the ink itself. */
static void widen_inks(const uint8_t *samples, size_t count, bool is_adobe, uint8_t *pixels) {
    unsigned flip = is_adobe ? 0 : MAXJSAMPLE;
    for (size_t i = 0; i < count; i++) {
        uint8_t *pixel = pixels + i * PIXEL_BYTES;
        unsigned light = (samples[4 * i + 3] ^ flip) * (FULL_SAMPLE / MAXJSAMPLE);
        for (size_t channel = 0; channel < 3; channel++)
            set_sample(pixel, channel, (samples[4 * i + channel] ^ flip) * light / MAXJSAMPLE);
        set_sample(pixel, 3, FULL_SAMPLE);
    }
}

/* Where the stored pixels go in the array, in elements. */
typedef struct {
    Axes axes;
    ptrdiff_t first, down, across;
} Placement;

static Placement place_picture(size_t height, size_t width, Orientation turn) {
    size_t rows = turn.transposes ? width : height, columns = turn.transposes ? height : width;
    ptrdiff_t next_row = turn.reverses_rows ? -(ptrdiff_t)columns : (ptrdiff_t)columns;
    ptrdiff_t next_column = turn.reverses_columns ? -1 : 1;
    size_t top = turn.reverses_rows ? rows - 1 : 0, left = turn.reverses_columns ? columns - 1 : 0;
    return (Placement){.axes = {.count = rows * columns, .rank = 2, .at = {rows, columns}},
                       .first = (ptrdiff_t)(top * columns + left),
                       .down = turn.transposes ? next_column : next_row,
                       .across = turn.transposes ? next_row : next_column};
}

static void read_rows(Codec *codec, j_decompress_ptr jpeg, Loading *loading, Type type) {
    size_t height = jpeg->image_height, width = jpeg->image_width;
    Placement placement = place_picture(height, width, codec->orientation);
    if (!loading_start(loading, type, &placement.axes, codec->status)) return;
    codec->samples = memory_new(width, 4, codec->status);
    codec->row = memory_new(width, PIXEL_BYTES, codec->status);
    if (!codec->samples || !codec->row) return;
    bool has_inks = jpeg->out_color_space == JCS_CMYK;
    if (!has_inks) jpeg->out_color_space = JCS_RGB;
    jpeg_start_decompress(jpeg);
    uint8_t *pixels = (uint8_t *)codec->row;
    for (size_t y = 0; y < height; y++) {
        jpeg_read_scanlines(jpeg, &codec->samples, 1);
        if (has_inks)
            widen_inks(codec->samples, width, jpeg->saw_Adobe_marker, pixels);
        else
            widen_colours(codec->samples, width, pixels);
        ptrdiff_t start = placement.first + (ptrdiff_t)y * placement.down;
        pixels_store(pixels, width, type, loading->bytes + start * (ptrdiff_t)type_size(type), placement.across);
    }
    jpeg_finish_decompress(jpeg);
}

static void read_guarded(Codec *codec, j_decompress_ptr jpeg, uint8_t *bytes, size_t size, Loading *loading,
                         Type type) {
    if (setjmp(codec->escape)) return;
    jpeg_create_decompress(jpeg);
    jpeg->progress = &codec->progress;
    jpeg_mem_src(jpeg, bytes, size);
    jpeg_set_marker_processor(jpeg, JPEG_APP0 + 1, read_app1);
    jpeg_read_header(jpeg, TRUE);
    if (check_size(codec, jpeg, size)) read_rows(codec, jpeg, loading, type);
}

bool jpeg_file_load(InputFile *file, Loading *loading, Status *status) {
    Type type;
    if (!pixels_type(loading->wanted, &type, status)) return false;
    Codec codec = {.status = status, .runtime = loading->wanted->queue->runtime};
    struct jpeg_decompress_struct jpeg = {0};
    codec_open(&codec, (j_common_ptr)&jpeg);
    Scratch contents = {0};
    if (read_whole_file(file, codec.runtime, &contents, status))
        read_guarded(&codec, &jpeg, contents.bytes, file->size, loading, type);
    codec_close(&codec, (j_common_ptr)&jpeg);
    scratch_free(&contents);
    return status_ok(status);
}

static void start_output(j_compress_ptr jpeg) {
    Codec *codec = jpeg->client_data;
    codec->destination.next_output_byte = codec->unwritten;
    codec->destination.free_in_buffer = WRITE_BYTES;
}

static void write_output(j_compress_ptr jpeg, size_t size) {
    Codec *codec = jpeg->client_data;
    if (!output_write(codec->output, codec->unwritten, size, codec->status)) longjmp(codec->escape, 1);
    start_output(jpeg);
}

static boolean empty_output(j_compress_ptr jpeg) {
    write_output(jpeg, WRITE_BYTES);
    return TRUE;
}

static void end_output(j_compress_ptr jpeg) { write_output(jpeg, WRITE_BYTES - jpeg->dest->free_in_buffer); }

/* JPEG has no alpha, so that is left out. */
static void write_rows(Codec *codec, j_compress_ptr jpeg, const Array *array) {
    Component component = array->type.component;
    size_t width = jpeg->image_width, channels = (size_t)jpeg->input_components;
    for (size_t y = 0; y < jpeg->image_height; y++) {
        if (!array_read(array, y * width, width, codec->row, codec->status)) return;
        for (size_t x = 0; x < width; x++) {
            const char *element = codec->row + x * type_size(array->type);
            for (size_t channel = 0; channel < channels; channel++) {
                const char *number = element + channel * component_size(component);
                unsigned sample = component == U16 ? (pixels_sample(U16, number, FULL_SAMPLE) + 128) / 257
                                                   : pixels_sample(component, number, MAXJSAMPLE);
                codec->samples[x * channels + channel] = (uint8_t)sample;
            }
        }
        jpeg_write_scanlines(jpeg, &codec->samples, 1);
    }
    jpeg_finish_compress(jpeg);
}

static void write_guarded(Codec *codec, j_compress_ptr jpeg, const Array *array, unsigned quality) {
    if (setjmp(codec->escape)) return;
    bool is_grey = array->type.structure == SCALAR;
    jpeg_create_compress(jpeg);
    jpeg->progress = &codec->progress;
    jpeg->dest = &codec->destination;
    jpeg->image_height = (JDIMENSION)array->axes.at[0];
    jpeg->image_width = (JDIMENSION)array->axes.at[1];
    jpeg->input_components = is_grey ? 1 : 3;
    jpeg->in_color_space = is_grey ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, (int)quality, TRUE);
    /* At a high quality, colour at half the resolution would be the largest loss. */
    if (quality >= USUAL_QUALITY) jpeg->comp_info[0].h_samp_factor = jpeg->comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(jpeg, TRUE);
    write_rows(codec, jpeg, array);
}

bool jpeg_file_save(OutputFile *file, const Array *array, const SaveOptions *options, Status *status) {
    if (!pixels_check_array(array, JPEG_MAX_DIMENSION, status)) return false;
    size_t width = array->axes.at[1];
    Codec codec = {.status = status,
                   .runtime = array_queue(array)->runtime,
                   .samples = memory_new(width, 3, status),
                   .row = memory_new(width, type_size(array->type), status),
                   .output = file,
                   .destination = {.init_destination = start_output,
                                   .empty_output_buffer = empty_output,
                                   .term_destination = end_output},
                   .unwritten = memory_new(WRITE_BYTES, 1, status)};
    struct jpeg_compress_struct jpeg = {0};
    codec_open(&codec, (j_common_ptr)&jpeg);
    if (status_ok(status)) write_guarded(&codec, &jpeg, array, options->quality ? options->quality : USUAL_QUALITY);
    codec_close(&codec, (j_common_ptr)&jpeg);
    return status_ok(status);
}

#endif
