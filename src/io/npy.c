/* The numbers of a .npy file. A vector's or quaternion's components are its last axis, and a matrix's are the last
 * two as [row, column], though dew keeps a matrix column by column. */
#include "io/npy.h"

#include <string.h>

#include "io/format.h"
#include "io/numbers.h"

enum { WRITE_BYTES = 1 << 20 };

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

/* Each size has its own copy, which is one move. */
static void place_numbers(Walk *walk, const char *numbers, size_t count, size_t size, char *out) {
    for (const char *number = numbers; number < numbers + count * size; number += size) {
        char *place = out + walk->offset * size;
        switch (size) {
        case 4: memcpy(place, number, 4); break;
        case 8: memcpy(place, number, 8); break;
        default: memcpy(place, number, size); break;
        }
        walk_on(walk);
    }
}

/* Reads at most NUMBERS_AT_ONCE, in the file's order. */
static bool read_run(InputFile *file, const NpyHeader *header, Component to, size_t count, char *out, Status *status) {
    Component from = header->dtype.component;
    char stored[NUMBERS_AT_ONCE * sizeof(Scalar)], *bytes = from == to ? out : stored;
    if (!input_read(file, bytes, count * header->dtype.size, status)) return false;
    if (header->swapped) numbers_swap(bytes, count, header->dtype.size);
    if (from == to) return true;

    Scalar numbers[NUMBERS_AT_ONCE];
    numbers_unpack(numbers, count, from, stored);
    if (!numbers_convert(numbers, count, from, to, status)) return false;
    numbers_pack(numbers, count, to, out);
    return true;
}

static bool read_numbers(InputFile *file, const NpyHeader *header, Type type, size_t count, char *out, Status *status) {
    size_t size = component_size(type.component);
    bool is_in_order = !header->fortran && !is_matrix(type.structure);
    if (is_in_order && header->dtype.component == type.component && !header->swapped)
        return input_read(file, out, count * size, status);
    Walk walk = walk_of(header, type.structure);
    for (size_t first = 0; first < count; first += NUMBERS_AT_ONCE) {
        char run[NUMBERS_AT_ONCE * sizeof(Scalar)];
        size_t length = size_min(count - first, NUMBERS_AT_ONCE);
        if (!read_run(file, header, type.component, length, is_in_order ? out + first * size : run, status))
            return false;
        if (!is_in_order) place_numbers(&walk, run, length, size, out);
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

NpyWriter npy_writer_new(const Array *array) {
    NpyWriter writer = {.array = array};
    size_t shape[NPY_AXES];
    unsigned rank = array->axes.rank;
    memcpy(shape, array->axes.at, rank * sizeof *shape);
    rank += element_axes(array->type.structure, shape + rank);
    writer.header_size = npy_write_header(writer.header, array->type, shape, rank);
    return writer;
}

size_t npy_writer_next(NpyWriter *writer, const char **bytes, Status *status) {
    const Array *array = writer->array;
    Type type = array->type;
    size_t size = type_size(type), held = size_min(array->axes.count - writer->done, WRITE_BYTES / size);
    if (!writer->chunk) {
        writer->chunk = memory_new(held, size, status);
        *bytes = writer->header;
        return writer->chunk ? writer->header_size : 0;
    }
    char *chunk = writer->chunk;
    if (!array_read(array, writer->done, held, chunk, status)) return 0;
    for (size_t i = 0; is_matrix(type.structure) && i < held; i++) transpose(chunk + i * size, type);
    for (size_t i = 0; type.component == BOOL && i < held; i++) chunk[i] = chunk[i] ? 1 : 0;
    writer->done += held;
    *bytes = chunk;
    return held * size;
}

void npy_writer_rewind(NpyWriter *writer) {
    free(writer->chunk);
    writer->chunk = NULL;
    writer->done = 0;
}

bool npy_save(OutputFile *file, const Array *array, const SaveOptions *options, Status *status) {
    (void)options;
    NpyWriter writer = npy_writer_new(array);
    while (status_ok(status)) {
        const char *bytes;
        size_t size = npy_writer_next(&writer, &bytes, status);
        if (!size) break;
        output_write(file, bytes, size, status);
    }
    npy_writer_rewind(&writer);
    return status_ok(status);
}
