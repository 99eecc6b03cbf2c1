// The compiler and the dynamic loader both work on files, so texts and modules pass through the disk.

#include "file.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static struct path join(const char *folder, const char *name) {
    struct path path;
    // Nothing can be opened by an empty path, whereas a truncated one might name something else.
    if (snprintf(path.text, sizeof path.text, "%s/%s", folder, name) >= PATH_MAX) path.text[0] = '\0';
    return path;
}

bool folder_create(struct path *folder) {
    const char *root = getenv("TMPDIR");
    *folder = join(root && *root ? root : "/tmp", "dew-sim-XXXXXX");
    return mkdtemp(folder->text) != NULL;
}

void folder_remove(const struct path *folder) {
    DIR *listing = opendir(folder->text);
    if (listing) {
        for (const struct dirent *entry; (entry = readdir(listing));)
            if (entry->d_name[0] != '.') unlinkat(dirfd(listing), entry->d_name, 0);
        closedir(listing);
    }
    rmdir(folder->text);
}

struct path folder_file(const struct path *folder, const char *name) {
    return join(folder->text, name);
}

bool file_write(const struct path *path, const void *bytes, size_t size) {
    FILE *file = fopen(path->text, "wbe");
    if (!file) return false;
    bool written = fwrite(bytes, 1, size, file) == size;
    return fclose(file) == 0 && written;
}

char *file_read(const struct path *path, size_t *size) {
    FILE *file = fopen(path->text, "rbe");
    if (!file) return NULL;
    struct stat about;
    char *bytes = fstat(fileno(file), &about) == 0 ? malloc(about.st_size + 1) : NULL;
    if (bytes) {
        *size = fread(bytes, 1, about.st_size, file);
        bytes[*size] = '\0';
    }
    fclose(file);
    return bytes;
}
