#include <string.h>
#include <strings.h>

#include "io/format.h"

typedef struct {
    const char *extension;
    bool (*load)(InputFile *file, Loading *loading, Status *status);
    bool (*save)(OutputFile *file, const Array *array, unsigned depth, Status *status);
} Format;

static const Format formats[] = {{".npy", npy_load, npy_save}, {".png", picture_load, picture_save}};

static const Format *find_format(const char *path, Status *status) {
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < COUNT_OF(formats); i++)
        if (!strcasecmp(extension, formats[i].extension)) return &formats[i];
    status_fail(status, "the name must end in .npy or .png");
    return NULL;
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

bool io_load(const char *path, const Wanted *wanted, Array *array, Status *status) {
    const Format *format = find_format(path, status);
    InputFile file;
    if (!format || !input_open(&file, path, status)) return false;
    Loading loading = {wanted, array, NULL};
    bool loaded = file.size ? format->load(&file, &loading, status) : status_fail(status, "the file is empty");
    fclose(file.stream);
    if (!wanted->queue->device->is_host) {
        loaded = loaded && array_write(array, 0, array->axes.count, loading.bytes, status);
        free(loading.bytes);
    }
    if (!loaded) array_free(array);
    return loaded;
}

bool io_save(const char *path, const Array *array, unsigned depth, Status *status) {
    const Format *format = find_format(path, status);
    OutputFile file;
    if (!format || !array_check(array, status) || !output_open(&file, path, status)) return false;
    format->save(&file, array, depth, status);
    return output_close(&file, status);
}
