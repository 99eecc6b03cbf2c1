/* Where a vendor's libraries are sought, and in what order. */
#ifndef DEW_DEVICE_GPU_SEARCH_H
#define DEW_DEVICE_GPU_SEARCH_H

#include "base/library.h"
#include "device/gpu/vendor.h"

/* What a search does with each name that it would give to dlopen, until this gives true. */
typedef struct {
    bool (*run)(const char *name, void *context);
    void *context;
} Attempt;

/* `search` is one of the vendor's own. Gives whether an attempt succeeded. */
bool search_for(Attempt attempt, Vendor vendor, const LibrarySearch *search, bool simulated);
/* The first library that opens; or NULL, with the reason in the status. */
void *search_and_open(Vendor vendor, const LibrarySearch *search, bool simulated, Status *status);

/* Opens a file in the folder of `path`, or in that of the file which it links to; or gives NULL. */
void *library_open_beside(const char *path, const char *file);

#endif
