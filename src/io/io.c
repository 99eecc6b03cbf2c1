/* The table of formats, and what loading and saving do whatever the format. */
#include <string.h>
#include <strings.h>

#include "io/format.h"

enum { READ_BYTES = 1 << 20 };

typedef struct {
    const char *extension;
    Holding holding;
    bool has_depth, has_quality;
    const char *lacks; /* the library that this dew was built without */
    LoadArray *load;
    SaveArray *save;
    LoadDataset *load_dataset;
    SaveDataset *save_dataset;
} Format;

#ifdef DEW_PNG
#define PNG_CODE .load = png_file_load, .save = png_file_save
#else
#define PNG_CODE .lacks = "libpng"
#endif

#ifdef DEW_JPEG
#define JPEG_CODE .load = jpeg_file_load, .save = jpeg_file_save
#else
#define JPEG_CODE .lacks = "libjpeg"
#endif

#ifdef DEW_ZIP
#define NPZ_CODE .load_dataset = npz_load, .save_dataset = npz_save
#else
#define NPZ_CODE .lacks = "libzip"
#endif

static const Format formats[] = {
    {".csv", HOLDS_TABLE, .load_dataset = csv_load, .save_dataset = csv_save},
    {".tsv", HOLDS_TABLE, .load_dataset = tsv_load, .save_dataset = tsv_save},
    {".jpg", HOLDS_ARRAY, .has_quality = true, JPEG_CODE},
    {".jpeg", HOLDS_ARRAY, .has_quality = true, JPEG_CODE},
    {".npz", HOLDS_ARCHIVE, NPZ_CODE},
    {".npy", HOLDS_ARRAY, .load = npy_load, .save = npy_save},
    {".png", HOLDS_ARRAY, .has_depth = true, PNG_CODE},
};

static const Format *find_format(const char *path) {
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < COUNT_OF(formats); i++)
        if (!strcasecmp(extension, formats[i].extension)) return &formats[i];
    return NULL;
}

Holding io_holding(const char *path) {
    const Format *format = find_format(path);
    return format ? format->holding : HOLDS_UNKNOWN;
}

static const Format *check_format(const char *path, Status *status) {
    const Format *format = find_format(path);
    if (!format)
        status_fail(status, "the name must end in .csv, .tsv, .jpg, .jpeg, .npz, .npy or .png");
    else if (format->lacks)
        status_fail(status, "this dew was built without %s (install it, as Debian's %s-dev, and rebuild)",
                    format->lacks, format->lacks);
    return status_ok(status) ? format : NULL;
}

bool loading_start(Loading *loading, Type type, const Axes *axes, Status *status) {
    const Wanted *wanted = loading->wanted;
    if (wanted->axes && wanted->axes->count != axes->count)
        return status_fail(status, "the shape asks for %zu elements, but there are %zu", wanted->axes->count,
                           axes->count);
    if (!array_create(loading->array, wanted->queue, type, wanted->axes ? wanted->axes : axes, status)) return false;
    loading->bytes = wanted->queue->device->is_host ? array_memory(loading->array)
                                                    : memory_new(array_bytes(loading->array), 1, status);
    return status_ok(status);
}

bool loading_finish(Loading *loading, Status *status) {
    Array *array = loading->array;
    if (!loading->wanted->queue->device->is_host) {
        if (status_ok(status)) array_write(array, 0, array->axes.count, loading->bytes, status);
        free(loading->bytes);
    }
    if (!status_ok(status)) array_free(array);
    return status_ok(status);
}

bool read_whole_file(InputFile *file, Runtime *runtime, Scratch *contents, Status *status) {
    if (!scratch_reserve(contents, runtime, file->size + 1, status)) return false;
    for (size_t done = 0; done < file->size && io_go_on(runtime, status); done += READ_BYTES)
        input_read(file, (char *)contents->bytes + done, size_min(file->size - done, READ_BYTES), status);
    return status_ok(status);
}

static bool open_to_load(InputFile *file, const char *path, Status *status) {
    if (!input_open(file, path, status)) return false;
    if (file->size) return true;
    fclose(file->stream);
    return status_fail(status, "the file is empty");
}

bool io_load(const char *path, const Wanted *wanted, Array *array, Status *status) {
    const Format *format = check_format(path, status);
    InputFile file;
    if (!format || !open_to_load(&file, path, status)) return false;
    Loading loading = {.wanted = wanted, .array = array};
    format->load(&file, &loading, status);
    fclose(file.stream);
    return loading_finish(&loading, status);
}

bool io_load_dataset(const char *path, const Wanted *wanted, Dataset *dataset, Status *status) {
    const Format *format = check_format(path, status);
    InputFile file;
    if (!format || !open_to_load(&file, path, status)) return false;
    format->load_dataset(&file, wanted, dataset, status);
    fclose(file.stream);
    if (!status_ok(status)) dataset_free(dataset);
    return status_ok(status);
}

static const Format *check_saving(const char *path, const SaveOptions *options, Status *status) {
    const Format *format = check_format(path, status);
    if (!format) return NULL;
    if (options->depth && !format->has_depth) status_fail(status, "only a .png has a depth");
    if (options->quality && !format->has_quality) status_fail(status, "only a .jpg has a quality");
    if (options->compress && format->holding != HOLDS_ARCHIVE)
        status_fail(status, "only a .npz has the option 'compress'");
    if (options->has_names && format->holding != HOLDS_TABLE)
        status_fail(status, "only a .csv or a .tsv is saved with the option 'names'");
    return status_ok(status) ? format : NULL;
}

bool io_save(const char *path, const Array *array, const SaveOptions *options, Status *status) {
    const Format *format = check_saving(path, options, status);
    OutputFile file;
    if (!format || !array_check(array, status) || !output_open(&file, path, status)) return false;
    format->save(&file, array, options, status);
    return output_close(&file, status);
}

bool io_save_dataset(const char *path, const Dataset *dataset, const SaveOptions *options, Status *status) {
    const Format *format = check_saving(path, options, status);
    OutputFile file;
    if (!format || !output_open(&file, path, status)) return false;
    format->save_dataset(&file, dataset, options, status);
    return output_close(&file, status);
}
