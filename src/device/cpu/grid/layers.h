/* Splits a site into the layers that stage.h describes. */
#ifndef DEW_DEVICE_CPU_GRID_LAYERS_H
#define DEW_DEVICE_CPU_GRID_LAYERS_H

#include "device/cpu/grid/stage.h"

enum { MOST_LAYERS = 5 };

/* Gives how many the site has, from the first column on; or 0 if it cannot be split, or need not be. */
unsigned layers_find(const Stage *stage, Layer layers[MOST_LAYERS]);

/* Whether another site's stream has what a layer of this one has, in the columns that it is picked for. */
bool layer_is_in(const Stage *stage, const Layer *layer, const Stage *other);

#endif
