/* A kernel as the CPU keeps it, with its sites: the loads and stores whose offsets follow from the coordinates alone.
 * Those are a view's own elements, a broadcast, or the taps of a stencil. */
#ifndef DEW_DEVICE_CPU_GRID_SITES_H
#define DEW_DEVICE_CPU_GRID_SITES_H

#include "ir/kernel.h"

typedef struct {
    uint32_t array;
    Ref offset;
} Site;

#define NO_SITE UINT32_MAX

/* It starts zeroed. */
typedef struct {
    Kernel kernel; /* with its short loops unrolled. A reduction's stores each fold's values to a stream */
    LIST(Site) sites;
    uint32_t *site_of;  /* each instruction, or NO_SITE; NULL if there are none */
    uint32_t *copied;   /* for each output, the streamed input that it is a copy of, or NO_SITE */
    Code offsets;       /* whose results are the sites' */
    uint32_t last_axis; /* the highest that it has a coordinate of, or 0 */
    bool has_loops;
    size_t cost; /* of an element, in additions */
} Sited;

/* The caller frees it, whatever happens. */
bool sited_make(Sited *sited, const Kernel *kernel, Status *status);
void sited_free(Sited *sited);

#endif
