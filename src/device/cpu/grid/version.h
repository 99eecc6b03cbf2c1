/* A version of a kernel, as the engines run it. Some of its sites have become streams, so it computes no offset for
 * them. One that goes by rows takes the column for its position, and the other coordinates as uniforms. */
#ifndef DEW_DEVICE_CPU_GRID_VERSION_H
#define DEW_DEVICE_CPU_GRID_VERSION_H

#include "device/cpu/grid/sites.h"
#include "device/cpu/native/native.h"
#include "device/cpu/tile/program.h"
#include "ir/divide.h"

/* What one of a version's arrays stands for. */
typedef struct {
    uint32_t array, site; /* of the kernel that it was made from */
    uint32_t step;        /* the bytes of an element if the kernel itself streams it, or else 0 */
} Counterpart;

typedef struct {
    bool by_rows;
    bool *is_streamed; /* for each site */
    Kernel kernel;
    LIST(Counterpart) counterparts;
    /* The uniforms are the launch's; by rows, the row's first position and then each coordinate; and the divisors'. */
    uint32_t settled, row_uniforms;
    Divisors divisors;
    Program program;
    Native natives[2]; /* for data within the cache and beyond it, each made when first needed */
} Version;

/* `is_streamed` is copied. Gives NULL on failure. */
Version *version_new(const Sited *sited, bool by_rows, const bool *is_streamed, const Routines *routines,
                     Status *status);
void version_free(Version *version);

#endif
