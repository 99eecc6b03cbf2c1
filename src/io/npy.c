/* The numbers of a .npy file. A vector's or quaternion's components are its last axis, and a matrix's are the last
 * two as [row, column], though dew keeps a matrix column by column. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "io/format.h"
#include "io/npy_header.h"

enum { READ_BYTES = 16 << 10, WRITE_BYTES = 1 << 20 };

/* The axes that an element takes up, and how many they are. */
static unsigned element_axes(Structure structure, size_t lengths[2]) {
    if (is_matrix(structure)) {
        lengths[0] = lengths[1] = structure_side(structure);
        return 2;
    }
    return structure == SCALAR || structure == COMPLEX ? 0 : (lengths[0] = structure_count(structure), 1);
}

static bool find_axes(const NpyHeader *header, Type type, Axes *axes, Status *status) {
    if ((header->dtype.kind == 'c') != (type.structure == COMPLEX))
        return status_fail(status, "its numbers are %s, and cannot be loaded as %s",
                           type.structure == COMPLEX ? "real" : "complex", type_name(type).text);
    size_t inner[2];
    unsigned count = element_axes(type.structure, inner);
    if (header->rank < count || memcmp(header->shape + header->rank - count, inner, count * sizeof *inner) != 0)
        return status_fail(status, "its shape is %s, but for %s it must end in %s",
                           npy_shape_text(header->shape, header->rank).text, type_name(type).text,
                           npy_shape_text(inner, count).text);
    if ((axes->rank = header->rank - count) > LIMIT_AXES)
        return status_fail(status, "its shape is past the limit of %d axes", LIMIT_AXES);
    memcpy(axes->at, header->shape, axes->rank * sizeof *axes->at);
    return axes_settle(axes, status);
}

/* Goes through an array's components in the file's order. Its axes are from the fastest. */
typedef struct {
    unsigned rank;
    struct Stride {
        size_t length, step, at;
    } axes[NPY_AXES + 1];
    size_t offset;
} Walk;

static Walk walk_of(const NpyHeader *header, Structure structure) {
    size_t steps[NPY_AXES] = {0}, step = structure == COMPLEX ? 2 : 1;
    unsigned rank = header->rank;
    for (unsigned i = rank; i--; step *= header->shape[i]) steps[i] = step;
    if (is_matrix(structure)) {
        steps[rank - 2] = 1;
        steps[rank - 1] = structure_side(structure);
    }
    Walk walk = {0};
    if (structure == COMPLEX) walk.axes[walk.rank++] = (struct Stride){2, 1, 0};
    for (unsigned i = 0; i < rank; i++) {
        unsigned axis = header->fortran ? i : rank - 1 - i;
        walk.axes[walk.rank++] = (struct Stride){header->shape[axis], steps[axis], 0};
    }
    return walk;
}

static void walk_on(Walk *walk) {
    for (struct Stride *axis = walk->axes; axis < walk->axes + walk->rank; axis++) {
        walk->offset += axis->step;
        if (++axis->at < axis->length) return;
        walk->offset -= axis->step * axis->length;
        axis->at = 0;
    }
}

/* A number is rounded to fit a float type, but must fit an integer type exactly. */
static bool convert(Scalar *scalar, Component from, Component to, Status *status) {
    if (is_float(to)) {
        *scalar = scalar_round(*scalar, from, to);
        return true;
    }
    if (is_float(from)) {
        double real = scalar->real;
        if (!(real >= -0x1p63 && real < 0x1p63) || real != floor(real))
            return status_fail(status, "it holds %s, which is not a whole number that fits %s",
                               number_write(real, from != F64).text, component_name(to));
        scalar->whole = (int64_t)real;
    }
    return component_holds(to, scalar->whole) ||
           status_fail(status, "it holds %" PRId64 ", which does not fit %s", scalar->whole, component_name(to));
}

static void reverse(uint8_t *bytes, size_t size) {
    for (size_t i = 0, j = size - 1; i < j; i++, j--) {
        uint8_t byte = bytes[i];
        bytes[i] = bytes[j];
        bytes[j] = byte;
    }
}

static bool read_numbers(InputFile *file, const NpyHeader *header, Type type, size_t count, char *out, Status *status) {
    Dtype dtype = header->dtype;
    size_t size = component_size(type.component);
    bool same = dtype.component == type.component;
    if (same && !header->swapped && !header->fortran && !is_matrix(type.structure))
        return input_read(file, out, count * size, status);
    Walk walk = walk_of(header, type.structure);
    for (size_t held; count; count -= held) {
        uint8_t chunk[READ_BYTES];
        held = size_min(count, sizeof chunk / dtype.size);
        if (!input_read(file, chunk, held * dtype.size, status)) return false;
        for (uint8_t *number = chunk; number < chunk + held * dtype.size; number += dtype.size, walk_on(&walk)) {
            if (header->swapped) reverse(number, dtype.size);
            if (same) {
                memcpy(out + walk.offset * size, number, size);
                continue;
            }
            Scalar scalar = scalar_unpack(dtype.component, number);
            if (!convert(&scalar, dtype.component, type.component, status)) return false;
            scalar_pack(scalar, type.component, out + walk.offset * size);
        }
    }
    return true;
}

/* Narrow numbers are widened, except bytes and bools. */
static Component usual_component(Component stored) {
    return stored == U8 || stored == BOOL ? stored : component_computed(stored);
}

bool npy_load(InputFile *file, Loading *loading, Status *status) {
    NpyHeader header;
    if (!npy_read_header(file, &header, status)) return false;
    Type own = type_of(header.dtype.kind == 'c' ? COMPLEX : SCALAR, usual_component(header.dtype.component));
    Type type = loading->wanted->type ? *loading->wanted->type : own;
    Axes axes = {0};
    if (!find_axes(&header, type, &axes, status) || !loading_start(loading, type, &axes, status)) return false;
    return !axes.count ||
           read_numbers(file, &header, type, axes.count * structure_count(type.structure), loading->bytes, status);
}

static void transpose(char *matrix, Type type) {
    size_t side = structure_side(type.structure), size = component_size(type.component);
    char columns[MOST_COMPONENTS * sizeof(double)];
    memcpy(columns, matrix, type_size(type));
    for (size_t i = 0; i < side * side; i++)
        memcpy(matrix + i * size, columns + (i % side * side + i / side) * size, size);
}

bool npy_save(OutputFile *file, const Array *array, unsigned depth, Status *status) {
    if (depth) return status_fail(status, "only a .png has a depth");
    Type type = array->type;
    size_t shape[NPY_AXES], size = type_size(type), count = array->axes.count;
    unsigned rank = array->axes.rank;
    memcpy(shape, array->axes.at, rank * sizeof *shape);
    rank += element_axes(type.structure, shape + rank);
    if (!npy_write_header(file, type, shape, rank, status)) return false;
    size_t step = size_min(count, WRITE_BYTES / size);
    char *chunk = memory_new(step, size, status);
    for (size_t first = 0, held; chunk && first < count; first += held) {
        held = size_min(step, count - first);
        if (!array_read(array, first, held, chunk, status)) break;
        for (size_t i = 0; is_matrix(type.structure) && i < held; i++) transpose(chunk + i * size, type);
        for (size_t i = 0; type.component == BOOL && i < held; i++) chunk[i] = chunk[i] ? 1 : 0;
        if (!output_write(file, chunk, held * size, status)) break;
    }
    free(chunk);
    return status_ok(status);
}
