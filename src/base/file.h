/* Files to read, whose size is known, and files to write, which appear whole or not at all. */
#ifndef DEW_BASE_FILE_H
#define DEW_BASE_FILE_H

#include <limits.h>
#include <stdio.h>

#include "base/status.h"

typedef struct {
    FILE *stream;
    size_t size;
    /* A member of an archive has these in place of a stream, and cannot seek. */
    bool (*read)(void *member, void *bytes, size_t size, Status *status);
    void *member;
} InputFile;

/* Only a regular file. The caller closes the stream if this succeeds. */
bool input_open(InputFile *file, const char *path, Status *status);
bool input_read(InputFile *file, void *bytes, size_t size, Status *status);
bool input_seek(InputFile *file, size_t offset, Status *status);

typedef struct {
    FILE *stream;
    char path[PATH_MAX], draft[PATH_MAX];
    size_t offset, most; /* where the next byte goes, and how many the file may hold */
} OutputFile;

/* Starts a draft beside the file that `path` leads to. The caller calls output_close if this succeeds. */
bool output_open(OutputFile *file, const char *path, Status *status);
bool output_write(OutputFile *file, const void *bytes, size_t size, Status *status);
bool output_seek(OutputFile *file, size_t offset, Status *status);
/* Puts the draft in the file's place, or removes it if the status has failed. */
bool output_close(OutputFile *file, Status *status);

#endif
