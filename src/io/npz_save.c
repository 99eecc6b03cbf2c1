/* Saves a .npz through libzip, which does its work as the archive is closed. It then pulls each array from one
 * callback, and pushes the archive to another, so no array is ever held twice. */
#include "io/format.h"

#ifdef DEW_ZIP

#include <string.h>
#include <zip.h>

#include "io/npy.h"

/* zlib's usual level. libzip's own is the slowest. */
enum { DEFLATE_LEVEL = 6 };

typedef struct {
    NpyWriter writer;
    const char *piece;
    size_t piece_size;
    Status *status;
} Feed;

typedef struct {
    OutputFile *file;
    size_t size;
    Status *status;
} Drain;

/* The real reason is in the status. */
static zip_int64_t give_error(void *data, zip_uint64_t size, int code) {
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    return zip_error_to_data(&error, data, size);
}

static zip_int64_t feed_read(Feed *feed, void *bytes, size_t size) {
    if (!io_go_on(array_queue(feed->writer.array)->runtime, feed->status)) return -1;
    if (!feed->piece_size) feed->piece_size = npy_writer_next(&feed->writer, &feed->piece, feed->status);
    if (!status_ok(feed->status)) return -1;
    size = size_min(size, feed->piece_size);
    memcpy(bytes, feed->piece, size);
    feed->piece += size;
    feed->piece_size -= size;
    return (zip_int64_t)size;
}

static zip_int64_t feed_describe(const Feed *feed, zip_stat_t *facts) {
    zip_stat_init(facts);
    facts->valid = ZIP_STAT_SIZE;
    facts->size = feed->writer.header_size + array_bytes(feed->writer.array);
    return sizeof *facts;
}

static zip_int64_t on_feed(void *argument, void *data, zip_uint64_t size, zip_source_cmd_t command) {
    Feed *feed = argument;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_READABLE;
    case ZIP_SOURCE_STAT: return feed_describe(feed, data);
    case ZIP_SOURCE_READ: return feed_read(feed, data, size);
    case ZIP_SOURCE_OPEN:
    case ZIP_SOURCE_CLOSE:
    case ZIP_SOURCE_FREE:
        npy_writer_rewind(&feed->writer);
        feed->piece_size = 0;
        return 0;
    case ZIP_SOURCE_ERROR: return give_error(data, size, ZIP_ER_INTERNAL);
    default: return -1;
    }
}

static zip_int64_t drain_write(Drain *drain, const void *bytes, size_t size) {
    if (!output_write(drain->file, bytes, size, drain->status)) return -1;
    drain->size = size_max(drain->size, drain->file->offset);
    return (zip_int64_t)size;
}

static zip_int64_t drain_seek(Drain *drain, void *request, size_t size) {
    zip_int64_t offset = zip_source_seek_compute_offset(drain->file->offset, drain->size, request, size, NULL);
    return offset >= 0 && output_seek(drain->file, (size_t)offset, drain->status) ? 0 : -1;
}

/* To libzip the draft is an empty file. Committing it, or removing it, is left to output_close. */
static zip_int64_t on_drain(void *argument, void *data, zip_uint64_t size, zip_source_cmd_t command) {
    Drain *drain = argument;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_STAT: zip_stat_init(data); return sizeof(zip_stat_t);
    case ZIP_SOURCE_WRITE: return drain_write(drain, data, size);
    case ZIP_SOURCE_SEEK_WRITE: return drain_seek(drain, data, size);
    case ZIP_SOURCE_TELL_WRITE: return (zip_int64_t)drain->file->offset;
    case ZIP_SOURCE_ERROR: return give_error(data, size, ZIP_ER_INTERNAL);
    default: return 0;
    }
}

static bool fail_with(zip_error_t *error, Status *status) {
    if (zip_error_code_zip(error) == ZIP_ER_MEMORY) return status_no_memory(status);
    return status_fail(status, "libzip failed: %s", zip_error_strerror(error));
}

static zip_t *open_zip(Drain *drain) {
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t *source = zip_source_function_create(on_drain, drain, &error);
    zip_t *zip = source ? zip_open_from_source(source, ZIP_CREATE | ZIP_TRUNCATE, &error) : NULL;
    if (!zip) {
        fail_with(&error, drain->status);
        zip_source_free(source);
    }
    zip_error_fini(&error);
    return zip;
}

static bool add_member(zip_t *zip, const char *name, Feed *feed, bool compress, Status *status) {
    char path[LIMIT_NAME_BYTES + sizeof ".npy"];
    if (!*name || strlen(name) > LIMIT_NAME_BYTES)
        return status_fail(status, "an array's name must have 1 to %d bytes, unlike '%.40s'", LIMIT_NAME_BYTES, name);
    snprintf(path, sizeof path, "%s.npy", name);
    zip_source_t *source = zip_source_function(zip, on_feed, feed);
    zip_int64_t index = source ? zip_file_add(zip, path, source, ZIP_FL_ENC_UTF_8) : -1;
    if (index < 0) {
        zip_source_free(source);
        if (zip_error_code_zip(zip_get_error(zip)) != ZIP_ER_INVAL) return fail_with(zip_get_error(zip), status);
        return status_fail(status, "the name '%s' is not UTF-8", name);
    }
    zip_int32_t method = compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE;
    if (!zip_set_file_compression(zip, (zip_uint64_t)index, method, DEFLATE_LEVEL)) return true;
    return fail_with(zip_get_error(zip), status);
}

/* libzip would remove an archive with no members. */
static bool write_empty(OutputFile *file, Status *status) {
    static const char end_record[22] = "PK\5\6";
    return output_write(file, end_record, sizeof end_record, status);
}

bool npz_save(OutputFile *file, const Dataset *dataset, const SaveOptions *options, Status *status) {
    if (!dataset->count) return write_empty(file, status);
    if (dataset->count > LIMIT_MEMBERS) return status_fail(status, "it is past the limit of %d arrays", LIMIT_MEMBERS);
    Drain drain = {.file = file, .status = status};
    Feed *feeds = NEW(Feed, dataset->count, status);
    zip_t *zip = feeds ? open_zip(&drain) : NULL;
    const char *name = NULL;
    for (size_t i = 0; zip && i < dataset->count && status_ok(status); i++) {
        name = strings_next(&dataset->names, name);
        feeds[i] = (Feed){.writer = npy_writer_new(&dataset_member(dataset, i)->array), .status = status};
        add_member(zip, name, &feeds[i], options->compress, status);
    }
    bool is_closed = status_ok(status) && !zip_close(zip);
    if (zip && !is_closed) {
        fail_with(zip_get_error(zip), status);
        zip_discard(zip);
    }
    free(feeds);
    return status_ok(status);
}

#endif
