/* A version of a kernel, as the engines run it. Some of its sites have become streams, so it computes no offset for
 * them. One that goes by rows takes the column for its position, and the other coordinates as uniforms. */
#ifndef DEW_DEVICE_CPU_GRID_VERSION_H
#define DEW_DEVICE_CPU_GRID_VERSION_H

#include "device/cpu/grid/layers.h"
#include "device/cpu/grid/sites.h"
#include "device/cpu/native/native.h"
#include "device/cpu/tile/program.h"
#include "ir/divide.h"

/* How a site's values come. It has no padding. */
typedef struct {
    uint8_t streams;              /* none, one, or one for each layer */
    bool leads;                   /* no other site is further on in its array, so it is the one to fetch ahead for */
    uint16_t stages[MOST_LAYERS]; /* of each stream: its own, or another site's that serves */
    uint16_t thresholds[MOST_LAYERS]; /* which of the layers' uniforms is each one's first column; 0 for the first */
} Supply;

/* Each site has room for so many stages, one for each of its streams. */
static inline uint32_t stage_number(uint32_t site, unsigned stream) { return site * MOST_LAYERS + stream; }

/* What one of a version's arrays stands for. */
typedef struct {
    uint32_t array; /* of the kernel that it was made from */
    uint32_t stage; /* or NO_SITE */
    uint32_t step;  /* the bytes of an element if the kernel itself streams it, or else 0 */
} Counterpart;

typedef struct {
    bool by_rows;
    Supply *supplies; /* for each site */
    Kernel kernel;
    LIST(Counterpart) counterparts;
    LIST(bool) is_prefetched; /* for each array */
    /* The uniforms are the launch's; with layers, the length of a row and the columns at which any
     * begin; by rows, the row's first position and then each coordinate; and the divisors'. */
    uint32_t given, settled, row_uniforms;
    Divisors divisors;
    Program program;
    Native natives[DISTANCE_COUNT]; /* each is made when first needed */
} Version;

/* `supplies` is copied. Gives NULL on failure. */
Version *version_new(const Sited *sited, bool by_rows, const Supply *supplies, const Routines *routines,
                     Status *status);
void version_free(Version *version);

#endif
