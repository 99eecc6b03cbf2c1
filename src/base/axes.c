#include "base/axes.h"

#include <stdio.h>

bool axes_settle(Axes *axes, Status *status) {
    size_t product = 1;
    bool empty = false;
    for (unsigned i = 0; i < axes->rank; i++) {
        empty |= !axes->at[i];
        if (axes->at[i] && (__builtin_mul_overflow(product, axes->at[i], &product) || product > LIMIT_ARRAY_BYTES))
            return status_fail(status, "the shape %s is past the limit of %llu bytes for an array",
                               axes_text(axes).text, LIMIT_ARRAY_BYTES);
    }
    axes->count = empty ? 0 : product;
    return true;
}

bool axes_broadcast(Axes *axes, const Axes *other) {
    Axes wide = axes->rank >= other->rank ? *axes : *other;
    const Axes *narrow = axes->rank >= other->rank ? other : axes;
    size_t *lengths = wide.at + (wide.rank - narrow->rank);
    for (unsigned i = 0; i < narrow->rank; i++) {
        if (lengths[i] == 1) lengths[i] = narrow->at[i];
        if (narrow->at[i] != 1 && narrow->at[i] != lengths[i]) return false;
    }
    *axes = wide;
    return true;
}

AxesText axes_text(const Axes *axes) {
    AxesText shown = {"{"};
    size_t size = 1;
    for (unsigned i = 0; i < axes->rank; i++)
        size += (size_t)snprintf(shown.text + size, sizeof shown.text - size, "%s%zu", i ? ", " : "", axes->at[i]);
    shown.text[size] = '}';
    return shown;
}
