/* For opencl.c and glsl.c, each of which runs a program on one file's bytes and overwrites another's with the results.
 */
#ifndef DEW_SPEC_FILES_H
#define DEW_SPEC_FILES_H

#include <stdio.h>
#include <stdlib.h>

#define MUST(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(1)))

typedef struct {
    char *bytes; /* with a zero after them */
    size_t size;
} Contents;

static Contents read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    MUST(file && !fseek(file, 0, SEEK_END));
    size_t size = (size_t)ftell(file);
    char *bytes = calloc(size + 1, 1);
    MUST(bytes && !fseek(file, 0, SEEK_SET) && fread(bytes, 1, size, file) == size && !fclose(file));
    return (Contents){bytes, size};
}

static void write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    MUST(bytes && file && fwrite(bytes, 1, size, file) == size && !fclose(file));
}

#endif
