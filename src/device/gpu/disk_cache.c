/* An entry is a file named by its key's hash: a header, the whole key, and the code. It is written under another
 * name and renamed, so readers never see part of one. Reading touches it, and the least recently used go first. */
#include "device/gpu/disk_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/quota.h"
#include "base/table.h"

enum { MOST_BYTES = 256 << 20, HASH_DIGITS = 16 };
static const char suffix[] = ".dewkernel";

typedef struct {
    uint64_t key_size, code_size, checksum;
} Header;

static bool entry_path(char path[PATH_MAX], const char *folder, const Buffer *key, const char *ending) {
    uint64_t hash = hash_bytes(buffer_text(key), buffer_size(key));
    return snprintf(path, PATH_MAX, "%s/%016" PRIx64 "%s%s", folder, hash, suffix, ending) < PATH_MAX;
}

/* An entry is code that this process will run, so nobody else may have been able to put it there. */
static bool is_private(const struct stat *facts) {
    return facts->st_uid == geteuid() && !(facts->st_mode & (S_IWGRP | S_IWOTH));
}

/* Its owner could choose what is in it. A group may be the user's own, and each entry is checked in any case. */
static bool is_trusted(const char *folder) {
    struct stat facts;
    return !stat(folder, &facts) && facts.st_uid == geteuid() && !(facts.st_mode & S_IWOTH);
}

static bool read_entry(FILE *file, const Buffer *key, Buffer *code) {
    struct stat facts;
    Header header;
    if (fstat(fileno(file), &facts) || !S_ISREG(facts.st_mode) || !is_private(&facts) ||
        fread(&header, sizeof header, 1, file) != 1)
        return false;
    if (header.key_size != buffer_size(key) || !header.code_size || header.code_size > MOST_BYTES ||
        (uint64_t)facts.st_size != sizeof header + header.key_size + header.code_size)
        return false;
    char *room = buffer_extend(code, header.key_size);
    if (!room || fread(room, header.key_size, 1, file) != 1 || memcmp(room, buffer_text(key), header.key_size) != 0)
        return false;
    buffer_clear(code);
    room = buffer_extend(code, header.code_size);
    return room && fread(room, header.code_size, 1, file) == 1 && hash_bytes(room, header.code_size) == header.checksum;
}

bool disk_cache_read(const char *folder, const Buffer *key, Buffer *code) {
    char path[PATH_MAX];
    if (!is_trusted(folder) || !entry_path(path, folder, key, "")) return false;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (descriptor < 0) return false;
    FILE *file = fdopen(descriptor, "rb");
    bool found = file && read_entry(file, key, code);
    if (found)
        futimens(descriptor, NULL);
    else
        buffer_clear(code);
    file ? fclose(file) : close(descriptor);
    return found;
}

typedef struct {
    char name[HASH_DIGITS + sizeof suffix + 8];
    time_t used;
    size_t size;
} Entry;

static int newest_first(const void *a, const void *b) {
    time_t first = ((const Entry *)a)->used, second = ((const Entry *)b)->used;
    return (first < second) - (first > second);
}

/* The folder may be one that the user keeps other things in. Leftovers of killed writers count as entries. */
static bool is_ours(const char *name) {
    return strlen(name) < sizeof((Entry *)0)->name && strspn(name, "0123456789abcdef") == HASH_DIGITS &&
           !strncmp(name + HASH_DIGITS, suffix, strlen(suffix));
}

static void trim(const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing) return;
    LIST(Entry) entries = {0};
    Status ignored;
    status_clear(&ignored);
    struct stat facts;
    for (struct dirent *file; (file = readdir(listing));) {
        if (!is_ours(file->d_name) || fstatat(dirfd(listing), file->d_name, &facts, AT_SYMLINK_NOFOLLOW)) continue;
        Entry entry = {.used = facts.st_mtime, .size = (size_t)facts.st_size};
        memcpy(entry.name, file->d_name, strlen(file->d_name));
        (void)LIST_PUSH(entries, entry, &ignored);
    }
    if (entries.count) qsort(entries.items, entries.count, sizeof(Entry), newest_first);
    for (size_t i = 0, total = 0; i < entries.count; i++)
        if ((total += entries.items[i].size) > MOST_BYTES) unlinkat(dirfd(listing), entries.items[i].name, 0);
    free(entries.items);
    closedir(listing);
}

static void make_folders(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

void disk_cache_write(const char *folder, const Buffer *key, const Buffer *code) {
    char path[PATH_MAX], draft[PATH_MAX];
    if (!*folder || !entry_path(path, folder, key, "") || !entry_path(draft, folder, key, ".XXXXXX")) return;
    make_folders(path);
    Header header = {buffer_size(key), buffer_size(code), hash_bytes(buffer_text(code), buffer_size(code))};
    if (!is_trusted(folder) || sizeof header + header.key_size + header.code_size > largest_file_size()) return;
    int descriptor = mkostemp(draft, O_CLOEXEC);
    if (descriptor < 0) return;
    bool written = write(descriptor, &header, sizeof header) == sizeof header &&
                   write(descriptor, buffer_text(key), header.key_size) == (ssize_t)header.key_size &&
                   write(descriptor, buffer_text(code), header.code_size) == (ssize_t)header.code_size;
    if (close(descriptor) || !written || rename(draft, path)) unlink(draft);
    trim(folder);
}
