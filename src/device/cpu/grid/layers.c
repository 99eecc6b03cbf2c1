#include "device/cpu/grid/layers.h"

static int64_t length_of(const Leg *leg) { return leg[1].first - leg->first; }

/* Then there is no gap between its rows, which a layer reads across. */
static bool is_packed(const Stage *stage) {
    int64_t stride = (int64_t)stage->size;
    for (unsigned axis = stage->axes->rank; axis--; stride *= (int64_t)stage->axes->at[axis]) {
        const Course *course = &stage->courses[axis];
        for (const Leg *leg = course->legs; leg < course->legs + course->count; leg++) {
            int64_t jump = leg->value - course->legs->value;
            if (length_of(leg) > 1 && leg->slope && labs(leg->slope) != stride) return false;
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
            int64_t low = leg->slope < 0 ? last : leg->value, high = leg->slope < 0 ? leg->value : last;
            if (low < least) least = low;
            if (high > most) most = high;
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
    for (const Leg *leg = course->legs; leg < course->legs + course->count; leg++) {
        int64_t width = leg->slope == size ? length_of(leg) : 1;
        for (int64_t column = leg->first; column < leg[1].first; column += width) {
            if (count == MOST_LAYERS) return 0;
            int64_t offset = leg->value + (column - leg->first) * leg->slope;
            Layer *layer = &layers[count++];
            *layer = (Layer){.course.count = 1, .first = (size_t)column, .end = (size_t)(column + width)};
            layer->course.legs[0] = (Leg){.value = offset - column * size, .slope = size};
            layer->course.legs[1].first = (int64_t)stage->axes->at[last];
            find_reach(stage, layer);
        }
    }
    return count > 1 ? count : 0;
}

/* Gives whether two courses differ by a constant, and adds that to `difference`. */
static bool are_parallel(const Course *a, const Course *b, int64_t *difference) {
    int64_t own = a->legs->value - b->legs->value;
    bool parallel = a->count == b->count;
    for (unsigned i = 0; parallel && i < a->count; i++)
        parallel = a->legs[i].first == b->legs[i].first && a->legs[i].slope == b->legs[i].slope &&
                   a->legs[i].value - b->legs[i].value == own;
    *difference += own;
    return parallel;
}

/* Where the other is staged, it has its own site's elements, so those columns must be its own too. */
bool layer_is_in(const Stage *stage, const Layer *layer, const Stage *other) {
    unsigned last = stage->axes->rank - 1;
    if (other->layer.course.count && (layer->first < other->layer.first || layer->end > other->layer.end)) return false;
    int64_t difference = 0;
    for (unsigned axis = 0; axis < last; axis++)
        if (!are_parallel(&stage->courses[axis], &other->courses[axis], &difference)) return false;
    return are_parallel(&layer->course, stage_course(other, last), &difference) && !difference;
}
