#include "device/cpu/grid/layers.h"

static int64_t length_of(const Leg *leg) { return leg[1].first - leg->first; }

/* Then there is no gap between its rows, which a layer reads across. */
static bool is_packed(const Stage *stage) {
    int64_t stride = (int64_t)stage->size;
    for (unsigned axis = stage->axes->rank; axis--; stride *= (int64_t)stage->axes->at[axis]) {
        const Course *course = &stage->courses[axis];
        for (const Leg *leg = course->legs; leg < course->legs + course->count; leg++) {
            int64_t jump = leg->value - course->legs->value;
            if (length_of(leg) > 1 && leg->slope && leg->slope != stride) return false;
            if (jump % stride || labs(jump) >= stride * (int64_t)stage->axes->at[axis]) return false;
        }
    }
    return true;
}

/* The bytes from the first that the site reads to the last. */
static void find_reach(const Stage *stage, Layer *layer) {
    layer->low = 0;
    layer->high = (ptrdiff_t)stage->size;
    for (const Course *course = stage->courses; course < stage->courses + stage->axes->rank; course++) {
        int64_t least = INT64_MAX, most = INT64_MIN;
        for (const Leg *leg = course->legs; leg < course->legs + course->count; leg++) {
            int64_t last = leg->value + leg->slope * (length_of(leg) - 1);
            if (leg->value < least) least = leg->value;
            if (last > most) most = last;
        }
        layer->low += least;
        layer->high += most;
    }
}

unsigned layers_find(const Stage *stage, Layer layers[MOST_LAYERS]) {
    unsigned last = stage->axes->rank - 1, count = 0;
    const Course *course = &stage->courses[last];
    if (!last || !is_packed(stage)) return 0;
    int64_t size = (int64_t)stage->size;
    for (const Leg *leg = course->legs; leg < course->legs + course->count; leg++)
        for (int64_t column = leg->first; column < leg[1].first; column += leg->slope ? length_of(leg) : 1) {
            if (count == MOST_LAYERS) return 0;
            Layer *layer = &layers[count++];
            *layer = (Layer){.course.count = 1, .first = (size_t)column};
            layer->course.legs[0] = (Leg){.value = leg->value - column * size, .slope = size};
            layer->course.legs[1].first = (int64_t)stage->axes->at[last];
            find_reach(stage, layer);
        }
    return count > 1 ? count : 0;
}
