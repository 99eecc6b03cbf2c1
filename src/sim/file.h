// Whole files, and the temporary folders that hold them.

#ifndef DEW_SIM_FILE_H
#define DEW_SIM_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

struct path {
    char text[PATH_MAX];
};

// Makes a private folder under TMPDIR. Like file_write, it leaves the reason for a failure in errno.
bool folder_create(struct path *folder);
// Removes it, with the files in it.
void folder_remove(const struct path *folder);
struct path folder_file(const struct path *folder, const char *name);

bool file_write(const struct path *path, const void *bytes, size_t size);
// The bytes and then a zero, for the caller to free; or NULL.
char *file_read(const struct path *path, size_t *size);

#endif
