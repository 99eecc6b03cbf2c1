#include "runtime/view.h"

#include <inttypes.h>

#include "lang/expr.h"

/* An empty view keeps its start, which so stays within the memory. */
static void keep_range(Array *view, unsigned axis, size_t first, size_t count, int64_t step) {
    Axes *axes = &view->axes;
    axes->count = axes->count ? axes->count / axes->at[axis] * count : 0;
    axes->at[axis] = count;
    if (axes->count) view->offset += (ptrdiff_t)first * view->strides.at[axis];
    if (count > 1) view->strides.at[axis] *= step;
}

static void drop_axis(Array *view, unsigned axis) {
    for (view->axes.rank--; axis < view->axes.rank; axis++) {
        view->axes.at[axis] = view->axes.at[axis + 1];
        view->strides.at[axis] = view->strides.at[axis + 1];
    }
}

void view_cut(Array *view, unsigned axis, size_t first, size_t count) {
    keep_range(view, axis, first, count, 1);
    array_settle(view);
}

static int64_t from_start(int64_t position, int64_t length) { return position < 0 ? length + 1 + position : position; }

static bool fail_outside(const Axes *axes, unsigned axis, int64_t position, Status *status) {
    return status_fail(status, "position %" PRId64 " is outside axis %u of the array, which has the shape %s", position,
                       axis + 1, axes_text(axes).text);
}

/* An empty range may start just past one end, and end just before the other, as {1, 0} does. */
static bool take_part(Array *view, const Axes *whole, unsigned axis, Part part, Status *status) {
    if (part.kind == PART_ALL) return true;
    if (part.kind == PART_ONE) part = (Part){PART_ONE, part.first, part.first, 1};
    if (!part.step)
        return status_fail(status, "the range {%" PRId64 ", %" PRId64 ", 0} of axis %u has a step of 0", part.first,
                           part.last, axis + 1);
    int64_t length = (int64_t)whole->at[axis];
    int64_t first = from_start(part.first, length), last = from_start(part.last, length);
    bool rises = part.step > 0, is_empty = rises ? last < first : last > first;
    if (first < 1 - (is_empty && !rises) || first > length + (is_empty && rises))
        return fail_outside(whole, axis, part.first, status);
    if (last < 1 - (is_empty && rises) || last > length + (is_empty && !rises))
        return fail_outside(whole, axis, part.last, status);
    keep_range(view, axis, (size_t)(first - 1), is_empty ? 0 : (size_t)((last - first) / part.step + 1), part.step);
    return true;
}

bool view_slice(Array *view, const Part *parts, unsigned count, Status *status) {
    const Axes whole = view->axes;
    for (unsigned axis = 0; axis < count; axis++)
        if (!take_part(view, &whole, axis, parts[axis], status)) return false;
    for (unsigned axis = count; axis--;)
        if (parts[axis].kind == PART_ONE) drop_axis(view, axis);
    array_settle(view);
    return true;
}

void view_transpose(Array *view, const unsigned *order) {
    const Array old = *view;
    for (unsigned i = 0; i < old.axes.rank; i++) {
        view->axes.at[i] = old.axes.at[order[i]];
        view->strides.at[i] = old.strides.at[order[i]];
    }
    array_settle(view);
}

/* The old axes merge into runs of one stride each. From the last on, every new axis must divide what is left of one. */
bool view_reshape(Array *view, const Axes *axes) {
    Strides strides = strides_packed(view->type, axes);
    Lattice runs = view->is_packed ? lattice_new(1) : array_element_lattice(view);
    for (unsigned i = axes->rank, run = runs.rank - 1; !view->is_packed && i--;) {
        if (runs.lengths[run] == 1 && run) run--;
        if (runs.lengths[run] % axes->at[i]) return false;
        strides.at[i] = runs.strides[run];
        runs.lengths[run] /= axes->at[i];
        runs.strides[run] *= (ptrdiff_t)axes->at[i];
    }
    strides.part = view->strides.part;
    strides.column = view->strides.column;
    view->axes = *axes;
    view->strides = strides;
    return true;
}

bool view_swizzle(Array *view, const char *letters, Status *status) {
    unsigned picks[4];
    size_t count = swizzle_parse(letters, view->type.structure, picks);
    if (!count) return status_fail(status, "%s has no component '%s'", type_name(view->type).text, letters);
    int step = count > 1 ? (int)picks[1] - (int)picks[0] : 1;
    for (size_t i = 1; i < count; i++)
        if (!step || (int)picks[i] - (int)picks[i - 1] != step)
            return status_fail(status, "no view has the components '%s', which are not evenly spaced (use a:map)",
                               letters);
    if (view->axes.count) view->offset += picks[0] * view->strides.part;
    view->strides.part *= step;
    view->type.structure = vector_structure(count);
    array_settle(view);
    return true;
}

static unsigned component_rank(Structure structure) { return is_matrix(structure) ? 2 : structure != SCALAR; }
static size_t component_length(Structure structure) {
    return is_matrix(structure) ? structure_side(structure) : structure_count(structure);
}

bool view_components(Array *view, Status *status) {
    Structure structure = view->type.structure;
    Axes *axes = &view->axes;
    if (structure == SCALAR) return status_fail(status, "an array of %s has no components", type_name(view->type).text);
    if (axes->rank + component_rank(structure) > LIMIT_AXES)
        return status_fail(status, "the components of %s in the shape %s are past the limit of %d axes",
                           type_name(view->type).text, axes_text(axes).text, LIMIT_AXES);
    for (unsigned i = 0; i < component_rank(structure); i++) {
        view->strides.at[axes->rank] = i ? view->strides.column : view->strides.part;
        axes->at[axes->rank++] = component_length(structure);
    }
    view->type.structure = SCALAR;
    if (!axes_settle(axes, status)) return false;
    array_settle(view);
    return true;
}

bool view_group(Array *view, Type type, Status *status) {
    Axes *axes = &view->axes;
    unsigned taken = component_rank(type.structure);
    if (!taken || !type_equal(view->type, type_of(SCALAR, type.component)))
        return status_fail(status,
                           "an array of %s cannot be grouped as %s: a group is several scalars of the array's type",
                           type_name(view->type).text, type_name(type).text);
    bool fits = axes->rank >= taken;
    for (unsigned i = 1; fits && i <= taken; i++) fits = axes->at[axes->rank - i] == component_length(type.structure);
    if (!fits)
        return status_fail(status, "the shape is %s, but for %s it must end in %s of length %zu", axes_text(axes).text,
                           type_name(type).text, taken == 1 ? "an axis" : "two axes", component_length(type.structure));
    axes->rank -= taken;
    axes->count /= structure_count(type.structure);
    view->strides.part = view->strides.at[axes->rank];
    if (taken == 2) view->strides.column = view->strides.at[axes->rank + 1];
    view->type = type;
    array_settle(view);
    return true;
}

bool views_overlap_by_address(const Array *a, const Array *b) {
    if (!a->axes.count || !b->axes.count) return false;
    ptrdiff_t distance = (ptrdiff_t)((uintptr_t)array_memory(b) - (uintptr_t)array_memory(a));
    if (a->is_packed && b->is_packed)
        return distance < (ptrdiff_t)array_bytes(a) && distance > -(ptrdiff_t)array_bytes(b);
    Lattice first = array_lattice(a), second = array_lattice(b);
    Reach near = lattice_reach(&first), far = lattice_reach(&second);
    if (distance >= near.high - far.low || distance <= near.low - far.high) return false;
    return lattices_overlap(&first, &second, distance);
}

/* Only a host can give such strides. */
bool view_repeats(const Array *view) {
    if (view->is_packed || !view->storage->lent) return false;
    Lattice lattice = array_lattice(view);
    return lattice_repeats(&lattice);
}

bool views_are_same(const Array *a, const Array *b) {
    if (a->storage != b->storage || a->offset != b->offset) return false;
    if (!type_equal(a->type, b->type) || !axes_equal(&a->axes, &b->axes)) return false;
    for (unsigned i = 0; i < a->axes.rank; i++)
        if (a->strides.at[i] != b->strides.at[i]) return false;
    return a->strides.part == b->strides.part && a->strides.column == b->strides.column;
}
