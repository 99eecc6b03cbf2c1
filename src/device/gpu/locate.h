/* Finds the file that dlopen would load, without loading it. */
#ifndef DEW_DEVICE_GPU_LOCATE_H
#define DEW_DEVICE_GPU_LOCATE_H

#include <limits.h>
#include <stdbool.h>

/* `name` is as for dlopen, and the path is absolute. It knows the ways of glibc's loader alone, so under
 * another a library that it misses may still open. */
bool locate_library(const char *name, char path[PATH_MAX]);
/* The same among those that the process has loaded. */
bool locate_loaded_library(const char *name, char path[PATH_MAX]);
/* The file of a library that is open. */
bool locate_open_library(void *library, char path[PATH_MAX]);

/* Whether a file is a library for this machine, and has not been cut short. Loading one that has kills the process. */
bool library_is_whole(const char *file);

#endif
