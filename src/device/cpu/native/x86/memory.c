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
} Span;

#define OP(opcode, immediate, a, b) vector_op(span->selector, opcode, immediate, a, b, 0)
/* Lanes i and j of a, then k and l of b. */
#define TAKE(a, i, j, b, k, l) OP(X86_SHUFFLE, (i) | (j) << 2 | (k) << 4 | (l) << 6, a, b)

static Span span_of(Selector *selector, size_t stream, Type type, unsigned vector) {
    int32_t size = (int32_t)type_size(type), lanes = (int32_t)(vector_bytes(selector) / lane_size(type.component));
    int32_t first = stream == FETCHED ? 0 : (int32_t)selector->first;
    return (Span){selector, (uint16_t)stream, (first + (int32_t)vector * lanes) * size, size,
                  .between = lanes / 2 * size};
}

static Vector at(const Span *span, int32_t offset, bool address) {
    return vector_at(span->selector, (Location){IN_STREAM, span->stream, span->start + offset}, address);
}

static Vector load_halves(const Span *span, int32_t low, int32_t high) {
    Vector half = OP(X86_LOAD_HALF, 0, at(span, low, true), 0);
    return OP(X86_INSERT_HALF, 1, half, at(span, high, true));
}

static Vector load_row(const Span *span, int32_t offset) { return load_halves(span, offset, offset + span->between); }

static void store(const Span *span, X86 opcode, int32_t offset, Vector value) {
    vector_effect(span->selector, opcode, 1, 0, at(span, offset, true), value);
}

static void store_row(const Span *span, int32_t offset, Vector row) {
    store(span, span->streaming ? X86_STREAM_HALF : X86_STORE_HALF, offset, row);
    if (span->streaming)
        store(span, X86_STREAM_HALF, offset + span->between, OP(X86_EXTRACT_HALF, 1, row, 0));
    else
        store(span, X86_STORE_HIGH_HALF, offset + span->between, row);
}

/* Of as many vectors as a half has lanes. */
static void transpose(const Span *span, Vector *rows, unsigned count) {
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
static void load_squares(const Span *span, unsigned width, unsigned side, Vector *parts) {
    for (unsigned next = 0; next < width; next += side) {
        unsigned first = (unsigned)size_min(next, width - side);
        for (unsigned i = 0; i < side; i++)
            parts[first + i] = load_row(span, (int32_t)(i * (unsigned)span->size + first * HALF / side));
        transpose(span, parts + first, side);
    }
}

static void store_squares(const Span *span, unsigned width, unsigned side, const Vector *parts) {
    for (unsigned next = 0; next < width; next += side) {
        unsigned first = (unsigned)size_min(next, width - side);
        Vector rows[4] = {0};
        for (unsigned i = 0; i < side; i++) rows[i] = parts[first + i];
        transpose(span, rows, side);
        for (unsigned i = 0; i < side; i++)
            store_row(span, (int32_t)(i * (unsigned)span->size + first * HALF / side), rows[i]);
    }
}

static void load_pairs(const Span *span, Vector *parts) {
    Vector a = load_row(span, 0), b = load_row(span, HALF);
    parts[0] = TAKE(a, 0, 2, b, 0, 2);
    parts[1] = TAKE(a, 1, 3, b, 1, 3);
}

static void store_pairs(const Span *span, const Vector *parts) {
    store_row(span, 0, OP(X86_UNPACK_LOW_32, 0, parts[0], parts[1]));
    store_row(span, HALF, OP(X86_UNPACK_HIGH_32, 0, parts[0], parts[1]));
}

/* The rows are x0 y0 z0 x1, y1 z1 x2 y2 and z2 x3 y3 z3. */
static void load_triples(const Span *span, Vector *parts) {
    Vector a = load_row(span, 0), b = load_row(span, HALF), c = load_row(span, 2 * HALF);
    Vector yz = TAKE(a, 1, 2, b, 0, 1), xy = TAKE(b, 2, 3, c, 1, 2);
    parts[0] = TAKE(a, 0, 3, xy, 0, 2);
    parts[1] = TAKE(yz, 0, 2, xy, 1, 3);
    parts[2] = TAKE(yz, 1, 3, c, 0, 3);
}

static void store_triples(const Span *span, const Vector *parts) {
    Vector xy = TAKE(parts[0], 0, 2, parts[1], 0, 2), yz = TAKE(parts[1], 1, 3, parts[2], 1, 3);
    Vector zx = TAKE(parts[2], 0, 2, parts[0], 1, 3);
    store_row(span, 0, TAKE(xy, 0, 2, zx, 0, 2));
    store_row(span, HALF, TAKE(yz, 0, 2, xy, 1, 3));
    store_row(span, 2 * HALF, TAKE(zx, 1, 3, yz, 1, 3));
}

/* Narrow types move by byte shuffles. The four elements of a half take one row of 16 bytes, or two, of which the
 * second ends where they do: nothing beyond may be touched. */
enum { ZERO_BYTE = 0x80 };

static unsigned row_count(const Span *span) { return span->between > HALF ? 2 : 1; }
static int32_t row_start(const Span *span, unsigned row) { return row ? span->between - HALF : 0; }

/* Spreads one component's bytes, of those that a row holds from `low` and `high` on, over the lanes. */
static Vector spread_part(const Span *span, Vector row, int32_t low, int32_t high, int32_t first, int32_t size) {
    uint8_t picks[AVX2_BYTES];
    for (int32_t i = 0; i < AVX2_BYTES; i++) {
        int32_t byte = i / 4 * span->size + first + i % 4 - (i < HALF ? low : high);
        picks[i] = i % 4 < size && byte >= 0 && byte < HALF ? (uint8_t)byte : ZERO_BYTE;
    }
    return OP(X86_SHUFFLE_BYTES, 0, row, vector_constant(span->selector, picks));
}

static void load_narrow(const Span *span, unsigned width, Vector *parts) {
    int32_t size = span->size / (int32_t)width;
    if (width == 1) {
        parts[0] = OP(size == 1 ? X86_I32_FROM_U8 : X86_I32_FROM_U16, 0, at(span, 0, true), 0);
        return;
    }
    for (unsigned row = 0; row < row_count(span); row++) {
        int32_t low = row_start(span, row);
        int32_t high = span->between < HALF ? 2 * span->between - HALF : span->between + low;
        Vector bytes = load_halves(span, low, high);
        for (unsigned part = 0; part < width; part++) {
            Vector spread = spread_part(span, bytes, low, high, (int32_t)part * size, size);
            parts[part] = row ? OP(X86_OR, 0, parts[part], spread) : spread;
        }
    }
}

/* Each half's bytes from `start` on, as memory holds them. */
static Vector join_row(const Span *span, unsigned width, const Vector *parts, int32_t start) {
    int32_t size = span->size / (int32_t)width;
    Vector row = 0;
    for (int32_t part = 0; part < (int32_t)width; part++) {
        uint8_t picks[AVX2_BYTES];
        for (int32_t i = 0; i < AVX2_BYTES; i++) {
            int32_t byte = start + i % HALF;
            bool is_own = byte < span->between && byte % span->size / size == part;
            picks[i] = is_own ? (uint8_t)(byte / span->size * 4 + byte % size) : ZERO_BYTE;
        }
        Vector placed = OP(X86_SHUFFLE_BYTES, 0, parts[part], vector_constant(span->selector, picks));
        row = part ? OP(X86_OR, 0, row, placed) : placed;
    }
    return row;
}

static void store_narrow(Span *span, unsigned width, const Vector *parts) {
    if (row_count(span) > 1) {
        span->streaming = false;
        for (unsigned row = 0; row < 2; row++)
            store_row(span, row_start(span, row), join_row(span, width, parts, row_start(span, row)));
        return;
    }
    Vector bytes = join_row(span, width, parts, 0);
    uint32_t words = (uint32_t)span->size, order[8]; /* of each half */
    for (unsigned i = 0; i < 8; i++) order[i] = i < words ? i : 4 + i - words;
    if (words < 4) bytes = OP(X86_PERMUTE_WORDS, 0, vector_constant(span->selector, order), bytes);
    store(span, words == 1 ? X86_STORE_QUARTER : words == 4 ? X86_STORE : X86_STORE_HALF, 0, bytes);
    if (words == 3) store(span, X86_STORE_QUARTER, HALF, OP(X86_EXTRACT_HALF, 1, bytes, 0));
}

void select_load(Selector *selector, size_t stream, Type type, Bundle *parts) {
    unsigned width = structure_count(type.structure), size = (unsigned)lane_size(type.component), side = HALF / size;
    for (unsigned i = 0; i < bundle_count(selector, size); i++) {
        Span span = span_of(selector, stream, type, i);
        Vector loaded[MOST_COMPONENTS] = {0};
        if (has_avx512(selector) && width > 1)
            wide_load(selector, (Location){IN_STREAM, span.stream, span.start}, type, loaded);
        else if (is_narrow(type.component))
            load_narrow(&span, width, loaded);
        else if (width == 1)
            loaded[0] = at(&span, 0, false);
        else if (width >= side)
            load_squares(&span, width, side, loaded);
        else
            (width == 2 ? load_pairs : load_triples)(&span, loaded);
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
    bool past_cache = selector->request->beyond_cache && stream < selector->kernel->arrays.count;
    Bundle truths = type.component == BOOL ? select_conversion(selector, parts[0], BOOL, U8) : parts[0];
    for (unsigned i = 0; i < bundle_count(selector, size); i++) {
        Span span = span_of(selector, stream, type, i);
        Vector stored[MOST_COMPONENTS] = {truths.at[i]};
        for (unsigned part = 1; part < width; part++) stored[part] = parts[part].at[i];
        /* Stores past the cache must be aligned, which overlapping squares are not. */
        span.streaming = past_cache && (width < side || width % side == 0);
        if (has_avx512(selector) && width > 1)
            wide_store(selector, (Location){IN_STREAM, span.stream, span.start}, type, stored,
                       past_cache ? X86_STREAM : X86_STORE);
        else if (has_avx512(selector) && is_narrow(type.component))
            store(&span, X86_STORE_BYTES, 0, stored[0]);
        else if (is_narrow(type.component))
            store_narrow(&span, width, stored);
        else if (width == 1)
            store(&span, span.streaming ? X86_STREAM : X86_STORE, 0, stored[0]);
        else if (width >= side)
            store_squares(&span, width, side, stored);
        else
            (width == 2 ? store_pairs : store_triples)(&span, stored);
    }
}
