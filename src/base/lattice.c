#include "base/lattice.h"

#include <string.h>

void lattice_add(Lattice *lattice, size_t length, ptrdiff_t stride) {
    unsigned last = lattice->rank - 1;
    if (length == 1) return;
    if (lattice->lengths[last] == 1 || lattice->strides[last] == stride * (ptrdiff_t)length) {
        lattice->lengths[last] *= length;
        lattice->strides[last] = stride;
        return;
    }
    lattice->lengths[lattice->rank] = length;
    lattice->strides[lattice->rank++] = stride;
}

void lattice_pack(Lattice *lattice) {
    size_t stride = lattice->size;
    for (unsigned i = lattice->rank; i--; stride *= lattice->lengths[i]) lattice->strides[i] = (ptrdiff_t)stride;
}

Reach lattice_reach(const Lattice *lattice) {
    Reach reach = {0, (ptrdiff_t)lattice->size};
    for (unsigned i = 0; i < lattice->rank; i++) {
        ptrdiff_t span = lattice->strides[i] * (ptrdiff_t)(lattice->lengths[i] - 1);
        *(span < 0 ? &reach.low : &reach.high) += span;
    }
    return reach;
}

/* A place in a lattice, which moves on like an odometer. */
typedef struct {
    size_t at[LATTICE_AXES];
    ptrdiff_t offset;
} Cursor;

static Cursor cursor_at(const Lattice *lattice, size_t number) {
    Cursor cursor = {.offset = 0};
    for (unsigned i = lattice->rank; i--;) {
        cursor.at[i] = i ? number % lattice->lengths[i] : number;
        cursor.offset += (ptrdiff_t)cursor.at[i] * lattice->strides[i];
        if (i) number /= lattice->lengths[i];
    }
    return cursor;
}

static void go_to_next_row(const Lattice *lattice, Cursor *cursor) {
    for (unsigned i = lattice->rank - 1; i > 0; i--) {
        cursor->offset += lattice->strides[i - 1] - (ptrdiff_t)cursor->at[i] * lattice->strides[i];
        cursor->at[i] = 0;
        if (++cursor->at[i - 1] < lattice->lengths[i - 1]) return;
    }
}

ptrdiff_t lattice_offset(const Lattice *lattice, size_t number) { return cursor_at(lattice, number).offset; }

size_t lattice_run(const Lattice *lattice, size_t number) {
    unsigned last = lattice->rank - 1;
    if (lattice->strides[last] != (ptrdiff_t)lattice->size) return 1;
    return lattice->lengths[last] - number % lattice->lengths[last];
}

/* With the size known, each copy is one move. */
static inline __attribute__((always_inline)) void copy_each(char *to, ptrdiff_t to_stride, const char *from,
                                                            ptrdiff_t from_stride, size_t count, size_t size) {
    for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++) memcpy(to + i * to_stride, from + i * from_stride, size);
}

static void copy_row(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride, size_t count,
                     size_t size) {
    if (to_stride == from_stride)
        memcpy(to, from, count * size);
    else if (size == 4)
        copy_each(to, to_stride, from, from_stride, count, 4);
    else if (size == 8)
        copy_each(to, to_stride, from, from_stride, count, 8);
    else
        copy_each(to, to_stride, from, from_stride, count, size);
}

static void transfer(const Lattice *lattice, char *memory, size_t first, size_t count, char *bytes, bool writes) {
    unsigned last = lattice->rank - 1;
    ptrdiff_t stride = lattice->strides[last], size = (ptrdiff_t)lattice->size;
    for (Cursor cursor = cursor_at(lattice, first); count; go_to_next_row(lattice, &cursor)) {
        size_t taken = size_min(count, lattice->lengths[last] - cursor.at[last]);
        if (writes)
            copy_row(memory + cursor.offset, stride, bytes, size, taken, lattice->size);
        else
            copy_row(bytes, size, memory + cursor.offset, stride, taken, lattice->size);
        bytes += taken * lattice->size;
        count -= taken;
    }
}

void lattice_read(const Lattice *lattice, const char *memory, size_t first, size_t count, void *bytes) {
    transfer(lattice, (char *)memory, first, count, bytes, false);
}

void lattice_write(const Lattice *lattice, char *memory, size_t first, size_t count, const void *bytes) {
    transfer(lattice, memory, first, count, (char *)bytes, true);
}
