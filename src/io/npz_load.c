/* Loads a .npz, which is a zip archive of .npy files, through libzip. Its directory is checked before any array is
 * made, and no member is read past the size that the directory gives it. */
#include "io/format.h"

#ifdef DEW_ZIP

#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zip.h>

enum { READ_BYTES = 256 << 10 };
/* Deflate can do no better than this. */
enum { MOST_DEFLATION = 1032 };
/* An archive may expand to either of these. Where there is a cap on memory, that decides instead. */
enum { MOST_EXPANSION = 100, MOST_EXPANDED_BYTES = 1 << 30 };

static const char extension[] = ".npy";

typedef struct {
    zip_t *zip;
    const Wanted *wanted;
    Dataset *dataset;
    size_t size; /* of the file */
    zip_file_t *member;
} Archive;

static bool fail_with(zip_error_t *error, Status *status) {
    int code = zip_error_code_zip(error);
    if (code == ZIP_ER_MEMORY) return status_no_memory(status);
    if (code == ZIP_ER_NOZIP) return status_fail(status, "it is not a zip archive, or is cut short");
    return status_fail(status, "the archive is damaged: %s", zip_error_strerror(error));
}

/* libzip closes the stream that it is given, so it gets one of its own. */
static zip_t *open_zip(InputFile *file, Status *status) {
    int descriptor = fcntl(fileno(file->stream), F_DUPFD_CLOEXEC, 0);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "rb");
    if (!stream) {
        if (descriptor >= 0) close(descriptor);
        status_fail(status, "the process cannot open another file");
        return NULL;
    }
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t *source = zip_source_filep_create(stream, 0, -1, &error);
    zip_t *zip = source ? zip_open_from_source(source, ZIP_RDONLY, &error) : NULL;
    if (!zip) {
        fail_with(&error, status);
        zip_source_free(source);
    }
    if (!source) fclose(stream);
    zip_error_fini(&error);
    return zip;
}

/* 0 for a file that is no array. */
static size_t name_size(const char *path) {
    size_t size = strlen(path), ending = sizeof extension - 1;
    return size > ending && !strcmp(path + size - ending, extension) ? size - ending : 0;
}

static bool is_named(const char *path, const char *name) {
    size_t size = name_size(path);
    return size && strlen(name) == size && !memcmp(path, name, size);
}

/* Archivers add entries for folders, and macOS one for each file's attributes. */
static bool is_wanted(const Archive *archive, const char *path) {
    const Picks *names = &archive->wanted->names;
    for (size_t i = 0; i < names->count; i++)
        if (is_named(path, names->items[i].name)) return true;
    bool is_folder = *path && path[strlen(path) - 1] == '/';
    return !names->items && !is_folder && strncmp(path, "__MACOSX/", 9) != 0;
}

static bool check_entry(const Archive *archive, const zip_stat_t *entry, Status *status) {
    const char *path = entry->name;
    if (!name_size(path))
        return status_fail(status, "it holds '%.100s', which is no .npy (the option 'names' picks the arrays to load)",
                           path);
    if (zip_name_locate(archive->zip, path, 0) != (zip_int64_t)entry->index)
        return status_fail(status, "it holds two arrays called '%.100s'", path);
    if (entry->encryption_method != ZIP_EM_NONE) return status_fail(status, "'%.100s' is encrypted", path);
    if (entry->comp_method != ZIP_CM_STORE && entry->comp_method != ZIP_CM_DEFLATE)
        return status_fail(status, "'%.100s' is neither stored nor deflated, which are the ways that NumPy has", path);
    size_t ratio = entry->comp_method == ZIP_CM_STORE ? 1 : MOST_DEFLATION;
    if (entry->comp_size > archive->size || entry->size > entry->comp_size * ratio)
        return status_fail(status, "the archive is damaged: it is too short to hold '%.100s'", path);
    return true;
}

static bool check_expansion(const Archive *archive, size_t expanded, Status *status) {
    if (archive->dataset->runtime->memory_limit) return true;
    if (expanded <= MOST_EXPANDED_BYTES || expanded / MOST_EXPANSION <= archive->size) return true;
    return status_fail(status,
                       "it expands to %zu bytes, past the limit of 1 GiB or %d times its size (to allow that, set "
                       "a memory_limit with dew.config)",
                       expanded, MOST_EXPANSION);
}

/* False at the end, or after a failure. */
static bool next_entry(const Archive *archive, size_t *index, zip_stat_t *entry, Status *status) {
    size_t count = (size_t)zip_get_num_entries(archive->zip, 0);
    while (*index < count && io_go_on(archive->dataset->runtime, status)) {
        if (zip_stat_index(archive->zip, (*index)++, 0, entry)) return fail_with(zip_get_error(archive->zip), status);
        if (is_wanted(archive, entry->name)) return true;
    }
    return false;
}

static bool check_directory(const Archive *archive, Status *status) {
    if (zip_get_num_entries(archive->zip, 0) > LIMIT_MEMBERS)
        return status_fail(status, "it is past the limit of %d arrays", LIMIT_MEMBERS);
    const Picks *names = &archive->wanted->names;
    bool found[LIMIT_PICKS] = {0};
    size_t packed = 0, expanded = 0;
    zip_stat_t entry;
    for (size_t index = 0; next_entry(archive, &index, &entry, status) && check_entry(archive, &entry, status);) {
        packed += entry.comp_size;
        expanded += entry.size;
        if (packed > archive->size) return status_fail(status, "the archive is damaged: its members overlap");
        for (size_t i = 0; i < names->count; i++) found[i] |= is_named(entry.name, names->items[i].name);
    }
    for (size_t i = 0; i < names->count; i++)
        if (!found[i]) status_fail(status, "it has no array '%.100s'", names->items[i].name);
    return status_ok(status) && check_expansion(archive, expanded, status);
}

static bool read_member(void *argument, void *bytes, size_t size, Status *status) {
    const Archive *archive = argument;
    for (size_t done = 0; done < size && io_go_on(archive->dataset->runtime, status);) {
        zip_int64_t count = zip_fread(archive->member, (char *)bytes + done, size_min(size - done, READ_BYTES));
        if (count < 0) return fail_with(zip_file_get_error(archive->member), status);
        if (count == 0) return status_fail(status, "the archive is damaged: the member is cut short");
        done += (size_t)count;
    }
    return status_ok(status);
}

/* libzip compares the checksum only once it meets the end. NumPy writes nothing after the numbers. */
static bool check_end(const Archive *archive, Status *status) {
    char byte;
    zip_int64_t count = zip_fread(archive->member, &byte, 1);
    if (count < 0) return fail_with(zip_file_get_error(archive->member), status);
    return count == 0 || status_fail(status, "the archive is damaged: the member holds more than its header says");
}

static bool load_member(Archive *archive, const zip_stat_t *entry, Status *status) {
    Dataset *dataset = archive->dataset;
    Member *member = dataset_add(dataset, status);
    if (!member || !strings_add(&dataset->names, dataset->runtime, entry->name, name_size(entry->name), status))
        return false;
    archive->member = zip_fopen_index(archive->zip, entry->index, 0);
    if (!archive->member) return fail_with(zip_get_error(archive->zip), status);
    InputFile file = {.size = entry->size, .read = read_member, .member = archive};
    Loading loading = {.wanted = archive->wanted, .array = &member->array};
    if (npy_load(&file, &loading, status)) check_end(archive, status);
    zip_fclose(archive->member);
    if (loading_finish(&loading, status)) return true;
    status_append(status, ", in '%.100s'", entry->name);
    if (status->code == STATUS_ERROR && zip_get_num_entries(archive->zip, 0) > 1)
        status_append(status, " (the option 'names' picks the arrays to load)");
    return false;
}

bool npz_load(InputFile *file, const Wanted *wanted, Dataset *dataset, Status *status) {
    Archive archive = {.zip = open_zip(file, status), .wanted = wanted, .dataset = dataset, .size = file->size};
    if (!archive.zip) return false;
    check_directory(&archive, status);
    zip_stat_t entry;
    for (size_t index = 0; next_entry(&archive, &index, &entry, status);) load_member(&archive, &entry, status);
    zip_discard(archive.zip);
    return status_ok(status);
}

#endif
