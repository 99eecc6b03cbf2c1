/* Shared libraries that are opened at run time. */
#ifndef DEW_BASE_LIBRARY_H
#define DEW_BASE_LIBRARY_H

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

/* Stores a symbol's address in a pointer to a function, and gives whether there is one. */
static inline bool library_find(void *library, const char *name, void *function_pointer) {
    void *address = dlsym(library, name);
    memcpy(function_pointer, (void *)&address, sizeof address);
    return address != NULL;
}

#endif
