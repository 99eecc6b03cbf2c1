#include "runtime/iteration.h"

/* An array is lined up with the call at its last axis. */
static ptrdiff_t stride_along(const Axes *call, const Array *array, unsigned axis) {
    unsigned missing = call->rank - array->axes.rank;
    if (axis < missing || axis >= call->rank || array->axes.at[axis - missing] == 1) return 0;
    return array->strides.at[axis - missing];
}

/* The flat index as an array of bytes. */
static Array index_as_array(const Axes *call) {
    Type byte = type_of(SCALAR, U8);
    return (Array){.type = byte, .axes = *call, .strides = strides_packed(byte, call)};
}

Survey survey_of(const Axes *axes, unsigned indices) {
    Survey survey = {.axes = axes, .indices = indices};
    for (unsigned i = 0; i < axes->rank; i++) survey.order[i] = i;
    return survey;
}

/* An insertion sort, which leaves equal strides in their order. */
void survey_follow(Survey *survey, const Array *array) {
    unsigned *order = survey->order;
    for (unsigned i = 1; !array->is_packed && i < survey->axes->rank; i++) {
        unsigned axis = order[i], at = i;
        for (; at && labs(array->strides.at[order[at - 1]]) < labs(array->strides.at[axis]); at--)
            order[at] = order[at - 1];
        order[at] = axis;
    }
}

void survey_bring_together(Survey *survey, unsigned axes) {
    unsigned placed = 0, end = 0;
    while (axes >> end) end++;
    for (unsigned together = 0; together < 2; together++)
        for (unsigned axis = 0; axis < end; axis++)
            if ((axes >> axis & 1) == together) survey->order[placed++] = axis;
}

static bool is_pinned(const Survey *survey, unsigned axis) { return survey->indices >> (axis + 1) & 1; }
static bool is_visited(const Survey *survey, unsigned axis) {
    return survey->axes->at[axis] != 1 || is_pinned(survey, axis);
}

void survey_add(Survey *survey, const Array *array) {
    const Axes *call = survey->axes;
    ptrdiff_t outer = 0;
    for (unsigned i = 0; i < call->rank; i++) {
        unsigned axis = survey->order[i];
        if (!is_visited(survey, axis)) continue;
        ptrdiff_t stride = stride_along(call, array, axis);
        if (call->count && outer != stride * (ptrdiff_t)call->at[axis]) survey->breaks |= 1U << i;
        outer = stride;
    }
}

void iteration_make(Iteration *iteration, const Survey *given) {
    Survey survey = *given;
    const Axes *call = survey.axes;
    Axes *axes = &iteration->axes;
    bool has_flat_index = survey.indices & 1;
    Array index;
    if (has_flat_index) {
        index = index_as_array(call);
        survey_add(&survey, &index);
    }
    *iteration = (Iteration){.axes = {.count = call->count, .at = {1}}, .inner = {LIMIT_AXES}};
    bool after_pinned = false;
    for (unsigned i = 0; i < call->rank; i++) {
        unsigned axis = survey.order[i];
        if (!is_visited(&survey, axis)) continue;
        if (!axes->rank || survey.breaks >> i & 1 || after_pinned || is_pinned(&survey, axis))
            axes->at[axes->rank++] = 1;
        axes->at[axes->rank - 1] *= call->at[axis];
        iteration->inner[axes->rank - 1] = (uint8_t)axis;
        after_pinned = is_pinned(&survey, axis);
        if (after_pinned) iteration->traversal.places[axis] = (uint8_t)axes->rank;
    }
    if (!axes->rank) axes->rank = 1;
    iteration->traversal.rank = axes->rank;
    if (has_flat_index) iteration->traversal.position = access_along(iteration, call, &index);
}

ptrdiff_t iteration_stride(const Iteration *iteration, const Axes *call, const Array *array, unsigned axis) {
    return stride_along(call, array, iteration->inner[axis - 1]);
}

ptrdiff_t iteration_index_stride(const Iteration *iteration, const Axes *call, unsigned axis) {
    Array index = index_as_array(call);
    return iteration_stride(iteration, call, &index, axis);
}

size_t iteration_pitch(const Iteration *iteration, const Axes *call, const Array *array) {
    const Axes *axes = &iteration->axes;
    ptrdiff_t least = labs(iteration_stride(iteration, call, array, axes->rank));
    size_t pitch = 0, inner = 1;
    for (unsigned axis = axes->rank; axis; inner *= axes->at[--axis]) {
        ptrdiff_t stride = labs(iteration_stride(iteration, call, array, axis));
        if (!stride || stride >= least) continue;
        least = stride;
        pitch = inner;
    }
    return pitch;
}

static Access classify(const Array *array, const Axes *axes, const ptrdiff_t *strides) {
    Access access = {.flags = ACCESS_STRIDED};
    ptrdiff_t element = (ptrdiff_t)type_size(array->type);
    if (array_is_split(array)) access.flags |= ACCESS_SPLIT | ACCESS_BY_COMPONENT;
    for (unsigned i = 0; i < axes->rank; i++)
        if (strides[i] % element) access.flags |= ACCESS_BY_COMPONENT;

    ptrdiff_t unit = access.flags & ACCESS_BY_COMPONENT ? (ptrdiff_t)component_size(array->type.component) : element;
    for (unsigned i = 0; i < axes->rank; i++) {
        StrideClass class = !strides[i] ? STRIDE_ZERO : strides[i] == unit ? STRIDE_UNIT : STRIDE_ANY;
        access.classes |= (uint16_t)(class << 2 * i);
    }
    Lattice lattice = array_lattice(array);
    Reach reach = lattice_reach(&lattice);
    if ((reach.high - reach.low) / unit > INT32_MAX) access.flags |= ACCESS_FAR;
    return access;
}

Access access_along(const Iteration *iteration, const Axes *call, const Array *array) {
    const Axes *axes = &iteration->axes;
    if (!call->count) return (Access){0};
    ptrdiff_t strides[LIMIT_AXES], packed = (ptrdiff_t)type_size(array->type);
    bool is_dense = !array_is_split(array);
    for (unsigned i = axes->rank; i--; packed *= (ptrdiff_t)axes->at[i]) {
        strides[i] = iteration_stride(iteration, call, array, i + 1);
        is_dense &= axes->at[i] == 1 || strides[i] == packed;
    }
    return is_dense ? (Access){0} : classify(array, axes, strides);
}

ptrdiff_t array_flat_stride(const Array *array) { return array_element_lattice(array).strides[0]; }

Access access_by_index(const Array *array) {
    if (array->is_packed) return (Access){0};
    Access access = classify(array, &array->axes, array->strides.at);
    if (array_element_lattice(array).rank == 1) access.flags |= ACCESS_FLAT;
    return access;
}
