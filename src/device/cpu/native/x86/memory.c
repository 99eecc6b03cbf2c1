/* Selects the transfers between packed arrays and bundles. AVX2's shuffles work within each half of a vector, so the
 * low halves are filled with the first elements and the high halves with the later ones, and then both are transposed.
 */
#include "device/cpu/native/x86/select.h"

enum { HALF = AVX2_BYTES / 2 };

/* The elements of one vector's lanes, in an array. */
typedef struct {
    Selector *selector;
    uint16_t stream;
    int32_t start;
    int32_t size;    /* of an element */
    int32_t between; /* from the low half's elements to the high half's */
    bool streaming;
} Strip;

#define OP(opcode, immediate, a, b) vector_op(strip->selector, opcode, immediate, a, b, 0)
/* Lanes i and j of a, then k and l of b. */
#define TAKE(a, i, j, b, k, l) OP(X86_SHUFFLE, (i) | (j) << 2 | (k) << 4 | (l) << 6, a, b)

static Strip strip_of(Selector *selector, size_t stream, Type type, unsigned vector) {
    int32_t size = (int32_t)type_size(type), lanes = (int32_t)(vector_bytes(selector) / lane_size(type.component));
    int32_t first = stream == FETCHED ? 0 : (int32_t)selector->first;
    return (Strip){selector, (uint16_t)stream, (first + (int32_t)vector * lanes) * size, size,
                   .between = lanes / 2 * size};
}

static Vector at(const Strip *strip, int32_t offset, bool address) {
    return vector_at(strip->selector, (Location){IN_STREAM, strip->stream, strip->start + offset}, address);
}

static Vector load_halves(const Strip *strip, int32_t low, int32_t high) {
    Vector half = OP(X86_LOAD_HALF, 0, at(strip, low, true), 0);
    return OP(X86_INSERT_HALF, 1, half, at(strip, high, true));
}

static Vector load_row(const Strip *strip, int32_t offset) {
    return load_halves(strip, offset, offset + strip->between);
}

static void store(const Strip *strip, X86 opcode, int32_t offset, Vector value) {
    vector_effect(strip->selector, opcode, 1, 0, at(strip, offset, true), value);
}

static void store_row(const Strip *strip, int32_t offset, Vector row) {
    store(strip, strip->streaming ? X86_STREAM_HALF : X86_STORE_HALF, offset, row);
    if (strip->streaming)
        store(strip, X86_STREAM_HALF, offset + strip->between, OP(X86_EXTRACT_HALF, 1, row, 0));
    else
        store(strip, X86_STORE_HIGH_HALF, offset + strip->between, row);
}

/* Of as many vectors as a half has lanes. */
static void transpose(const Strip *strip, Vector *rows, unsigned count) {
    Vector mixed[4] = {0};
    if (count == 4) {
        for (int i = 0; i < 4; i++)
            mixed[i] = OP(i % 2 ? X86_UNPACK_HIGH_32 : X86_UNPACK_LOW_32, 0, rows[i & 2], rows[i | 1]);
    } else {
        mixed[0] = rows[0];
        mixed[2] = rows[1];
    }
    for (unsigned i = 0; i < count; i++)
        rows[i] = OP(i % 2 ? X86_UNPACK_HIGH_64 : X86_UNPACK_LOW_64, 0, mixed[i / 2], mixed[i / 2 + 2]);
}

/* An element of a half's size or more goes in squares, the last of which may overlap the one before. */
static void load_squares(const Strip *strip, unsigned width, unsigned side, Vector *parts) {
    for (unsigned next = 0; next < width; next += side) {
        unsigned first = (unsigned)size_min(next, width - side);
        for (unsigned i = 0; i < side; i++)
            parts[first + i] = load_row(strip, (int32_t)(i * (unsigned)strip->size + first * HALF / side));
        transpose(strip, parts + first, side);
    }
}

static void store_squares(const Strip *strip, unsigned width, unsigned side, const Vector *parts) {
    for (unsigned next = 0; next < width; next += side) {
        unsigned first = (unsigned)size_min(next, width - side);
        Vector rows[4] = {0};
        for (unsigned i = 0; i < side; i++) rows[i] = parts[first + i];
        transpose(strip, rows, side);
        for (unsigned i = 0; i < side; i++)
            store_row(strip, (int32_t)(i * (unsigned)strip->size + first * HALF / side), rows[i]);
    }
}

static void load_pairs(const Strip *strip, Vector *parts) {
    Vector a = load_row(strip, 0), b = load_row(strip, HALF);
    parts[0] = TAKE(a, 0, 2, b, 0, 2);
    parts[1] = TAKE(a, 1, 3, b, 1, 3);
}

static void store_pairs(const Strip *strip, const Vector *parts) {
    store_row(strip, 0, OP(X86_UNPACK_LOW_32, 0, parts[0], parts[1]));
    store_row(strip, HALF, OP(X86_UNPACK_HIGH_32, 0, parts[0], parts[1]));
}

/* The rows are x0 y0 z0 x1, y1 z1 x2 y2 and z2 x3 y3 z3. */
static void load_triples(const Strip *strip, Vector *parts) {
    Vector a = load_row(strip, 0), b = load_row(strip, HALF), c = load_row(strip, 2 * HALF);
    Vector yz = TAKE(a, 1, 2, b, 0, 1), xy = TAKE(b, 2, 3, c, 1, 2);
    parts[0] = TAKE(a, 0, 3, xy, 0, 2);
    parts[1] = TAKE(yz, 0, 2, xy, 1, 3);
    parts[2] = TAKE(yz, 1, 3, c, 0, 3);
}

static void store_triples(const Strip *strip, const Vector *parts) {
    Vector xy = TAKE(parts[0], 0, 2, parts[1], 0, 2), yz = TAKE(parts[1], 1, 3, parts[2], 1, 3);
    Vector zx = TAKE(parts[2], 0, 2, parts[0], 1, 3);
    store_row(strip, 0, TAKE(xy, 0, 2, zx, 0, 2));
    store_row(strip, HALF, TAKE(yz, 0, 2, xy, 1, 3));
    store_row(strip, 2 * HALF, TAKE(zx, 1, 3, yz, 1, 3));
}

/* Narrow types move by byte shuffles. The four elements of a half take one row of 16 bytes, or two, of which the
 * second ends where they do: nothing beyond may be touched. */
enum { ZERO_BYTE = 0x80 };

static unsigned row_count(const Strip *strip) { return strip->between > HALF ? 2 : 1; }
static int32_t row_start(const Strip *strip, unsigned row) { return row ? strip->between - HALF : 0; }

/* Spreads one component's bytes, of those that a row holds from `low` and `high` on, over the lanes. */
static Vector spread_part(const Strip *strip, Vector row, int32_t low, int32_t high, int32_t first, int32_t size) {
    uint8_t picks[AVX2_BYTES];
    for (int32_t i = 0; i < AVX2_BYTES; i++) {
        int32_t byte = i / 4 * strip->size + first + i % 4 - (i < HALF ? low : high);
        picks[i] = i % 4 < size && byte >= 0 && byte < HALF ? (uint8_t)byte : ZERO_BYTE;
    }
    return OP(X86_SHUFFLE_BYTES, 0, row, vector_constant(strip->selector, picks));
}

static void load_narrow(const Strip *strip, unsigned width, Vector *parts) {
    int32_t size = strip->size / (int32_t)width;
    if (width == 1) {
        parts[0] = OP(size == 1 ? X86_I32_FROM_U8 : X86_I32_FROM_U16, 0, at(strip, 0, true), 0);
        return;
    }
    for (unsigned row = 0; row < row_count(strip); row++) {
        int32_t low = row_start(strip, row);
        int32_t high = strip->between < HALF ? 2 * strip->between - HALF : strip->between + low;
        Vector bytes = load_halves(strip, low, high);
        for (unsigned part = 0; part < width; part++) {
            Vector spread = spread_part(strip, bytes, low, high, (int32_t)part * size, size);
            parts[part] = row ? OP(X86_OR, 0, parts[part], spread) : spread;
        }
    }
}

/* Each half's bytes from `start` on, as memory holds them. */
static Vector join_row(const Strip *strip, unsigned width, const Vector *parts, int32_t start) {
    int32_t size = strip->size / (int32_t)width;
    Vector row = 0;
    for (int32_t part = 0; part < (int32_t)width; part++) {
        uint8_t picks[AVX2_BYTES];
        for (int32_t i = 0; i < AVX2_BYTES; i++) {
            int32_t byte = start + i % HALF;
            bool is_own = byte < strip->between && byte % strip->size / size == part;
            picks[i] = is_own ? (uint8_t)(byte / strip->size * 4 + byte % size) : ZERO_BYTE;
        }
        Vector placed = OP(X86_SHUFFLE_BYTES, 0, parts[part], vector_constant(strip->selector, picks));
        row = part ? OP(X86_OR, 0, row, placed) : placed;
    }
    return row;
}

static void store_narrow(Strip *strip, unsigned width, const Vector *parts) {
    if (row_count(strip) > 1) {
        strip->streaming = false;
        for (unsigned row = 0; row < 2; row++)
            store_row(strip, row_start(strip, row), join_row(strip, width, parts, row_start(strip, row)));
        return;
    }
    Vector bytes = join_row(strip, width, parts, 0);
    uint32_t words = (uint32_t)strip->size, order[8]; /* of each half */
    for (unsigned i = 0; i < 8; i++) order[i] = i < words ? i : 4 + i - words;
    if (words < 4) bytes = OP(X86_PERMUTE_WORDS, 0, vector_constant(strip->selector, order), bytes);
    store(strip, words == 1 ? X86_STORE_QUARTER : words == 4 ? X86_STORE : X86_STORE_HALF, 0, bytes);
    if (words == 3) store(strip, X86_STORE_QUARTER, HALF, OP(X86_EXTRACT_HALF, 1, bytes, 0));
}

void select_load(Selector *selector, size_t stream, Type type, Bundle *parts) {
    unsigned width = structure_count(type.structure), size = (unsigned)lane_size(type.component), side = HALF / size;
    for (unsigned i = 0; i < bundle_count(selector, size); i++) {
        Strip strip = strip_of(selector, stream, type, i);
        Vector loaded[MOST_COMPONENTS] = {0};
        if (has_avx512(selector) && width > 1)
            wide_load(selector, (Location){IN_STREAM, strip.stream, strip.start}, type, loaded);
        else if (is_narrow(type.component))
            load_narrow(&strip, width, loaded);
        else if (width == 1)
            loaded[0] = at(&strip, 0, false);
        else if (width >= side)
            load_squares(&strip, width, side, loaded);
        else
            (width == 2 ? load_pairs : load_triples)(&strip, loaded);
        for (unsigned part = 0; part < width; part++) {
            parts[part].size = (uint8_t)size;
            parts[part].at[i] = loaded[part];
        }
    }
    if (type.component == BOOL) parts[0] = bundle_op2(selector, X86_ABOVE_32, parts[0], bundle_bits(selector, 4, 0));
    if (is_narrow(type.component) && component_kind(type.component) == NUMBER_SIGNED)
        for (unsigned part = 0; part < width; part++)
            parts[part] = select_extension(selector, parts[part], type.component);
}

void select_store(Selector *selector, size_t stream, Type type, const Bundle *parts) {
    unsigned width = structure_count(type.structure), size = (unsigned)lane_size(type.component), side = HALF / size;
    bool past_cache = stores_past_cache(selector->request);
    Bundle truths = type.component == BOOL ? select_conversion(selector, parts[0], BOOL, U8) : parts[0];
    for (unsigned i = 0; i < bundle_count(selector, size); i++) {
        Strip strip = strip_of(selector, stream, type, i);
        Vector stored[MOST_COMPONENTS] = {truths.at[i]};
        for (unsigned part = 1; part < width; part++) stored[part] = parts[part].at[i];
        /* Stores past the cache must be aligned, which overlapping squares are not. */
        strip.streaming = past_cache && (width < side || width % side == 0);
        if (has_avx512(selector) && width > 1)
            wide_store(selector, (Location){IN_STREAM, strip.stream, strip.start}, type, stored,
                       past_cache ? X86_STREAM : X86_STORE);
        else if (has_avx512(selector) && is_narrow(type.component))
            store(&strip, X86_STORE_BYTES, 0, stored[0]);
        else if (is_narrow(type.component))
            store_narrow(&strip, width, stored);
        else if (width == 1)
            store(&strip, strip.streaming ? X86_STREAM : X86_STORE, 0, stored[0]);
        else if (width >= side)
            store_squares(&strip, width, side, stored);
        else
            (width == 2 ? store_pairs : store_triples)(&strip, stored);
    }
}
