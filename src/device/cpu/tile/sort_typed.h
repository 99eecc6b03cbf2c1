/* The part of routines_sort.c for one kind of item. That includes it once for each, with Key, its unsigned twin Bits
 * and NAME defined, and perhaps HAS_POSITION. */

#define Item NAME(Item)
#define LANES (VECTOR_BYTES / sizeof(Key))
#define SHORTEST (SHORT_VECTORS * LANES)
#define GREATEST ((Key)((Bits)-1 >> 1))

typedef struct {
    Key key;
#ifdef HAS_POSITION
    Key position;
#endif
} Item;

#ifdef HAS_POSITION
#define ITEM(key, position) ((Item){key, (Key)(position)})
#else
#define ITEM(key, position) ((Item){key})
#endif

/* A negative float's bits fall as it rises. -0 gets the key of 0. */
#define ENCODE_AS(Own, own_infinity) \
    do { \
        const Own *values = (const Own *)row + first, greatest = (Own)(UINT64_MAX >> (65 - 8 * sizeof(Own))); \
        const Own flip = (Own)((sorting->component == U32 ? ~greatest : 0) ^ (sorting->is_descending ? -1 : 0)); \
        const Own infinity = is_float(sorting->component) ? (own_infinity) : greatest; \
        const Own of_floats = is_float(sorting->component) ? greatest : 0; \
        Own any = 0; \
        for (size_t i = 0; i < count; i++) { \
            Own bits = values[i], is_nan = (bits & greatest) > infinity, \
                is_minus_zero = bits == ~of_floats && of_floats; \
            bits = is_minus_zero ? 0 : bits; \
            Own key = bits ^ (bits >> (8 * sizeof(Own) - 1) & of_floats) ^ flip; \
            any |= is_nan | is_minus_zero; \
            key = is_nan ? greatest : key; \
            if (as_items) \
                ((Item *)to)[i] = ITEM(key, first + i + 1); \
            else \
                ((Key *)to)[i] = key; \
        } \
        return any; \
    } while (0)

INLINE bool NAME(encode_as)(const Sorting *sorting, const void *row, size_t first, size_t count, void *restrict to,
                            bool as_items) {
    if (sizeof(Key) == 4 || component_size(sorting->component) == 4) ENCODE_AS(int32_t, 0x7f800000);
    ENCODE_AS(Key, (Key)0x7ff0000000000000);
}

static bool NAME(encode)(const Sorting *sorting, const void *row, size_t first, size_t count, void *items) {
    return NAME(encode_as)(sorting, row, first, count, items, true);
}

#ifdef HAS_POSITION
static void NAME(decode)(const Sorting *sorting, const void *items, size_t count, void *results) {
    const Item *from = items;
    if (sorting->position_size == 4)
        for (size_t i = 0; i < count; i++) ((int32_t *)results)[i] = (int32_t)from[i].position;
    else
        for (size_t i = 0; i < count; i++) ((int64_t *)results)[i] = from[i].position;
}

INLINE void NAME(put_result)(const Sorting *sorting, size_t row_start, size_t rank, size_t i) {
    if (sizeof(Key) == 4 || sorting->position_size == 4)
        ((int32_t *)sorting->results)[row_start + rank] = (int32_t)i + 1;
    else
        ((int64_t *)sorting->results)[row_start + rank] = (int64_t)i + 1;
}
#else
static void NAME(decode)(const Sorting *sorting, const void *items, size_t count, void *results) {
    const Key flip = (sorting->component == U32 ? ~GREATEST : 0) ^ (sorting->is_descending ? -1 : 0);
    const Key of_floats = is_float(sorting->component) ? GREATEST : 0;
    EACH (i, count) {
        Key key = ((const Key *)items)[i] ^ flip;
        ((Key *)results)[i] = key ^ (key >> (8 * sizeof(Key) - 1) & of_floats);
    }
}

static void NAME(restore)(const Sorting *sorting, const void *row, void *results) {
    const Key *values = row, infinity = (Key)(sizeof(Key) == 4 ? 0x7f800000 : 0x7ff0000000000000);
    Key *sorted = results;
    size_t next_zero = 0, next_nan = sorting->length;
    while (next_nan && (sorted[next_nan - 1] & GREATEST) > infinity) next_nan--;
    for (size_t i = 0; i < next_nan; i++) next_zero += sorting->is_descending ? sorted[i] > 0 : sorted[i] < 0;
    for (size_t i = 0; i < sorting->length; i++) {
        Key magnitude = values[i] & GREATEST;
        if (!magnitude) sorted[next_zero++] = values[i];
        if (magnitude > infinity) sorted[next_nan++] = values[i];
    }
}

INLINE void NAME(put_result)(const Sorting *sorting, size_t row_start, size_t rank, size_t i) {
    ((Key *)sorting->results)[row_start + rank] = ((const Key *)sorting->values)[row_start + i];
}
#endif

/* How many keys come before each. Both arrays have room for a vector more. */
INLINE void NAME(rank)(const Key *keys, size_t count, Key *ranks) {
    typedef Key Vector __attribute__((vector_size(VECTOR_BYTES), aligned(1)));
    Vector rising;
    UNROLLED (i, LANES) rising[i] = (Key)i;
    for (size_t first = 0; first < count; first += LANES) {
        Vector own = *(const Vector *)(keys + first), before = {0};
        size_t end = size_min(first + LANES, count);
        for (size_t i = 0; i < first; i++) before -= keys[i] <= own;
        for (size_t i = first; i < end; i++)
            before -= (keys[i] < own) | ((keys[i] == own) & ((Key)(i - first) < rising));
        for (size_t i = end; i < count; i++) before -= keys[i] < own;
        *(Vector *)(ranks + first) = before;
    }
}

static void NAME(sort_short_rows)(const Sorting *shared, size_t first_row, size_t rows) {
    const Sorting sorting = *shared;
    const size_t length = sorting.length, at_once = BATCH / length * length, end = (first_row + rows) * length;
    Key keys[BATCH + LANES], ranks[SHORTEST + LANES];
    for (size_t first = first_row * length; first < end; first += at_once) {
        size_t count = size_min(at_once, end - first);
        NAME(encode_as)(&sorting, sorting.values, first, count, keys, false);
        memset(keys + count, 0, VECTOR_BYTES);
        for (size_t start = 0; start < count; start += length) {
            NAME(rank)(keys + start, length, ranks);
            for (size_t i = 0; i < length; i++) NAME(put_result)(&sorting, first + start, (size_t)ranks[i], i);
        }
    }
}

static KeyRange NAME(measure)(const void *items, size_t count) {
    Key least = GREATEST, most = ~GREATEST;
    for (size_t i = 0; i < count; i++) {
        Key key = ((const Item *)items)[i].key;
        least = key < least ? key : least;
        most = key > most ? key : most;
    }
    return (KeyRange){least, most};
}

INLINE Bits NAME(leading)(Item item, Digit digit) { return ((Bits)item.key - (Bits)digit.least) >> digit.shift; }

static void NAME(count)(const void *items, size_t count, Digit digit, size_t *counts) {
    _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++) counts[NAME(leading)(((const Item *)items)[i], digit)]++;
}

/* No prefetcher follows so many streams. */
static void NAME(spread)(const void *items, size_t count, Digit digit, size_t *places, void *to) {
    _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++) {
        Item item = ((const Item *)items)[i], *place = (Item *)to + places[NAME(leading)(item, digit)]++;
        *place = item;
        __builtin_prefetch((char *)place + CACHE_LINE, 1, 2);
    }
}

static Item *NAME(sort_by_ranks)(const Item *items, Item *spare, size_t count) {
    Key keys[SHORTEST + LANES], ranks[SHORTEST + LANES];
    for (size_t i = 0; i < count; i++) keys[i] = items[i].key;
    memset(keys + count, 0, VECTOR_BYTES);
    NAME(rank)(keys, count, ranks);
    for (size_t i = 0; i < count; i++) spare[ranks[i]] = items[i];
    return spare;
}

INLINE void NAME(count_digits)(const Item *items, size_t count, Digit lowest, Passes passes, size_t constant_passes,
                               uint32_t (*counts)[DIGITS]) {
    const Bits mask = ((Bits)1 << passes.bits) - 1;
    _Pragma("GCC unroll 2") for (size_t i = 0; i < count; i++) {
        Bits digits = NAME(leading)(items[i], lowest);
        UNROLLED (pass, constant_passes) {
            counts[pass][digits & mask]++;
            digits >>= passes.bits;
        }
    }
}

static __attribute__((noinline)) Item *NAME(sort_by_digits)(Item *items, Item *spare, size_t count, int64_t least,
                                                            Passes passes) {
    uint32_t counts[MOST_PASSES][DIGITS];
    const size_t digits = (size_t)1 << passes.bits;
    Digit digit = {least, passes.low};
    for (unsigned pass = 0; pass < passes.passes; pass++) memset(counts[pass], 0, digits * sizeof **counts);
    UNROLLED (fewer, MOST_PASSES)
        if (passes.passes == fewer + 1) NAME(count_digits)(items, count, digit, passes, fewer + 1, counts);
    for (unsigned pass = 0; pass < passes.passes; pass++, digit.shift += passes.bits) {
        uint32_t *places = counts[pass], total = 0;
        for (size_t i = 0; i < digits; i++) {
            total += places[i];
            places[i] = total - places[i];
        }
        _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++) {
            Item item = items[i];
            spare[places[NAME(leading)(item, digit) & (digits - 1)]++] = item;
        }
        Item *sorted = spare;
        spare = items;
        items = sorted;
    }
    return items;
}

INLINE void NAME(insert_each)(Item *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        Item item = items[i];
        size_t place = i;
        for (; place && items[place - 1].key > item.key; place--) items[place] = items[place - 1];
        items[place] = item;
    }
}

static void *NAME(sort)(void *items, void *spare, size_t count);

/* Sorts each run of the same leading digits that is out of order. */
static void NAME(sort_runs)(Item *items, Item *spare, size_t count, Digit digit) {
    for (size_t end = 1; end < count; end++) {
        if (items[end - 1].key <= items[end].key) continue;
        Bits leading = NAME(leading)(items[end], digit);
        size_t first = end - 1;
        while (first && NAME(leading)(items[first - 1], digit) == leading) first--;
        while (end < count && NAME(leading)(items[end], digit) == leading) end++;
        if (end - first <= LONGEST_INSERTED)
            NAME(insert_each)(items + first, end - first);
        else if (NAME(sort)(items + first, spare, end - first) == spare)
            memcpy(items + first, spare, (end - first) * sizeof(Item));
    }
}

static void *NAME(sort)(void *items, void *spare, size_t count) {
    if (count < SHORTEST) return NAME(sort_by_ranks)(items, spare, count);
    KeyRange range = NAME(measure)(items, count);
    if (range.least == range.most) return items;
    Passes passes = choose_passes(count, key_range_bits(range));
    Item *sorted = NAME(sort_by_digits)(items, spare, count, range.least, passes);
    if (passes.low) NAME(sort_runs)(sorted, sorted == items ? spare : items, count, (Digit){range.least, passes.low});
    return sorted;
}

static const SortRoutines NAME(routines) = {
    .item_size = sizeof(Item),
    .shortest = SHORTEST,
    .sort_short_rows = NAME(sort_short_rows),
    .encode = NAME(encode),
    .decode = NAME(decode),
#ifndef HAS_POSITION
    .restore = NAME(restore),
#endif
    .measure = NAME(measure),
    .count = NAME(count),
    .spread = NAME(spread),
    .sort = NAME(sort),
};

#undef ENCODE_AS
#undef ITEM
#undef GREATEST
#undef SHORTEST
#undef LANES
#undef Item
#undef Key
#undef Bits
#undef HAS_POSITION
#undef NAME
