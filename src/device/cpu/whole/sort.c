/* A stable radix sort. A row that fits the cache is one worker's. A longer one is parted into buckets by its leading
 * digit, all the workers taking a stretch each, and parted again until each bucket fits. The digits are those of the
 * distance from the least key, so bits that all the keys share cost nothing. */
#include <stdatomic.h>
#include <string.h>

#include "device/cpu/cpu.h"
#include "device/cpu/whole/pieces.h"

enum { BUCKET_BYTES = 512 << 10, LEAST_PIECE = 1 << 13, STRETCH = 1 << 18, MOST_STRETCHES = 128 };
enum { MOST_LEVELS = 64 / DIGIT_BITS + 1 };

/* Some of a row's items, which lie in one of the two buffers. */
typedef struct {
    size_t first, count;
    unsigned buffer, level;
} Bucket;

typedef struct {
    const Device *device;
    const Sorting *sorting;
    const SortRoutines *routines;
    Status *status;
    size_t rows_at_once, largest; /* the latter is of a bucket that one worker sorts */
    char *buffers[2];             /* for rows that fit, the first has room for two for each worker */

    /* Of a long row. */
    const char *row;
    char *results;
    atomic_bool needs_restoring;
    size_t (*places)[DIGITS];     /* for each stretch */
    size_t (*starts)[DIGITS + 1]; /* of the buckets, for each level */
    KeyRange ranges[MOST_STRETCHES];
    Bucket bucket; /* that is being parted */
    size_t stretches;
    Digit digit;
} Sorter;

static const char *values_of(const Sorting *sorting, size_t row) {
    return (const char *)sorting->values + row * sorting->length * component_size(sorting->component);
}

static char *results_of(const Sorting *sorting, size_t row) {
    return (char *)sorting->results + row * sorting->length * sorting_result_size(sorting);
}

static void sort_rows(void *argument, unsigned worker, size_t piece) {
    const Sorter *sorter = argument;
    const Sorting *sorting = sorter->sorting;
    const SortRoutines *routines = sorter->routines;
    size_t first = piece * sorter->rows_at_once, end = size_min(first + sorter->rows_at_once, sorting->rows);
    if (sorting->length < routines->shortest) {
        routines->sort_short_rows(sorting, first, end - first);
        return;
    }
    size_t length = sorting->length, bytes = size_round_up(length * routines->item_size, CACHE_LINE);
    char *items = sorter->buffers[0] + 2 * bytes * worker;
    for (size_t row = first; row < end; row++) {
        bool needs_restoring = routines->encode(sorting, values_of(sorting, row), 0, length, items);
        routines->decode(sorting, routines->sort(items, items + bytes, length), length, results_of(sorting, row));
        if (needs_restoring && routines->restore)
            routines->restore(sorting, values_of(sorting, row), results_of(sorting, row));
    }
}

static bool sort_fitting_rows(Sorter *sorter) {
    const Sorting *sorting = sorter->sorting;
    sorter->rows_at_once = size_divide_up(LEAST_PIECE, sorting->length);
    size_t pieces = size_divide_up(sorting->rows, sorter->rows_at_once);
    if (sorting->length >= sorter->routines->shortest) {
        size_t bytes = 2 * size_round_up(sorting->length * sorter->routines->item_size, CACHE_LINE);
        bytes *= pieces_threads(sorter->device, pieces);
        sorter->buffers[0] = sorting->lender->borrow(sorting->lender, bytes, sorter->status);
        if (!sorter->buffers[0]) return false;
    }
    return pieces_run(sorter->device, sort_rows, sorter, pieces, sorter->status);
}

static char *items_of(const Sorter *sorter, Bucket bucket) {
    return sorter->buffers[bucket.buffer] + bucket.first * sorter->routines->item_size;
}

static size_t count_stretches(const Sorter *sorter, size_t count) {
    size_t threads = pieces_threads(sorter->device, size_divide_up(count, STRETCH / 8));
    return size_min(size_round_up(size_divide_up(count, STRETCH), threads), MOST_STRETCHES);
}

static Bucket stretch_at(const Sorter *sorter, size_t number) {
    Bucket stretch = sorter->bucket;
    size_t first = stretch.count * number / sorter->stretches;
    stretch.count = stretch.count * (number + 1) / sorter->stretches - first;
    stretch.first += first;
    return stretch;
}

/* Keys are made a few at a time, so that they are measured while they are near. */
static void measure_stretch(void *argument, unsigned worker, size_t number) {
    Sorter *sorter = argument;
    Bucket stretch = stretch_at(sorter, number);
    KeyRange all = {INT64_MAX, INT64_MIN};
    for (size_t end = stretch.first + stretch.count; stretch.first < end; stretch.first += LEAST_PIECE) {
        size_t count = size_min(LEAST_PIECE, end - stretch.first);
        char *items = items_of(sorter, stretch);
        if (!stretch.level && sorter->routines->encode(sorter->sorting, sorter->row, stretch.first, count, items))
            sorter->needs_restoring = true;
        all = key_range_join(all, sorter->routines->measure(items, count));
    }
    sorter->ranges[number] = all;
    (void)worker;
}

static void count_stretch(void *argument, unsigned worker, size_t number) {
    const Sorter *sorter = argument;
    Bucket stretch = stretch_at(sorter, number);
    memset(sorter->places[number], 0, sizeof *sorter->places);
    sorter->routines->count(items_of(sorter, stretch), stretch.count, sorter->digit, sorter->places[number]);
    (void)worker;
}

static void spread_stretch(void *argument, unsigned worker, size_t number) {
    const Sorter *sorter = argument;
    Bucket stretch = stretch_at(sorter, number);
    sorter->routines->spread(items_of(sorter, stretch), stretch.count, sorter->digit, sorter->places[number],
                             sorter->buffers[!stretch.buffer]);
    (void)worker;
}

static void put_results(const Sorter *sorter, Bucket bucket, const void *sorted) {
    char *results = sorter->results + bucket.first * sorting_result_size(sorter->sorting);
    sorter->routines->decode(sorter->sorting, sorted, bucket.count, results);
}

static void finish_stretch(void *argument, unsigned worker, size_t number) {
    Bucket stretch = stretch_at(argument, number);
    put_results(argument, stretch, items_of(argument, stretch));
    (void)worker;
}

static Bucket part_of(const Sorter *sorter, Bucket whole, size_t digit) {
    const size_t *starts = sorter->starts[whole.level];
    return (Bucket){starts[digit], starts[digit + 1] - starts[digit], !whole.buffer, whole.level + 1};
}

static void sort_part(void *argument, unsigned worker, size_t digit) {
    const Sorter *sorter = argument;
    Bucket part = part_of(sorter, sorter->bucket, digit), spare = part;
    spare.buffer = !part.buffer;
    if (part.count && part.count <= sorter->largest)
        put_results(sorter, part, sorter->routines->sort(items_of(sorter, part), items_of(sorter, spare), part.count));
    (void)worker;
}

/* Turns the counts into places: a digit's stretches follow each other, which keeps the sort stable. */
static void find_places(const Sorter *sorter) {
    size_t *starts = sorter->starts[sorter->bucket.level], next = sorter->bucket.first;
    for (size_t digit = 0; digit < DIGITS; digit++) {
        starts[digit] = next;
        for (size_t i = 0; i < sorter->stretches; i++) {
            size_t count = sorter->places[i][digit];
            sorter->places[i][digit] = next;
            next += count;
        }
    }
    starts[DIGITS] = next;
}

static bool each_stretch(Sorter *sorter, Work *work) {
    return pieces_run(sorter->device, work, sorter, sorter->stretches, sorter->status);
}

static bool sort_large_bucket(Sorter *sorter, Bucket bucket) {
    sorter->bucket = bucket;
    sorter->stretches = count_stretches(sorter, bucket.count);
    if (!each_stretch(sorter, measure_stretch)) return false;
    KeyRange range = sorter->ranges[0];
    for (size_t i = 1; i < sorter->stretches; i++) range = key_range_join(range, sorter->ranges[i]);
    unsigned bits = key_range_bits(range);
    if (!bits) return each_stretch(sorter, finish_stretch);

    sorter->digit = (Digit){.least = range.least, .shift = bits > DIGIT_BITS ? bits - DIGIT_BITS : 0};
    if (!each_stretch(sorter, count_stretch)) return false;
    find_places(sorter);
    if (!each_stretch(sorter, spread_stretch)) return false;
    if (!pieces_run(sorter->device, sort_part, sorter, DIGITS, sorter->status)) return false;
    for (size_t digit = 0; digit < DIGITS; digit++) {
        Bucket part = part_of(sorter, bucket, digit);
        if (part.count > sorter->largest && !sort_large_bucket(sorter, part)) return false;
    }
    return true;
}

/* Plain keys have the size of the results, whose memory is then one of the buffers. */
static bool sort_long_rows(Sorter *sorter) {
    const Sorting *sorting = sorter->sorting;
    size_t bytes = size_round_up(sorting->length * sorter->routines->item_size, CACHE_LINE);
    size_t buffers_bytes = sorting->position_size ? 2 * bytes : bytes;
    size_t stretches = size_min(sorting->length / (STRETCH / 16) + 2, MOST_STRETCHES);
    size_t tables_bytes = stretches * sizeof *sorter->places + MOST_LEVELS * sizeof *sorter->starts;
    char *memory = sorting->lender->borrow(sorting->lender, buffers_bytes + tables_bytes, sorter->status);
    if (!memory) return false;
    sorter->places = (size_t(*)[DIGITS])(memory + buffers_bytes);
    sorter->starts = (size_t(*)[DIGITS + 1])(sorter->places + stretches);
    for (size_t row = 0; row < sorting->rows; row++) {
        sorter->row = values_of(sorting, row);
        sorter->results = results_of(sorting, row);
        sorter->buffers[0] = sorting->position_size ? memory + bytes : sorter->results;
        sorter->buffers[1] = memory;
        sorter->needs_restoring = false;
        if (!sort_large_bucket(sorter, (Bucket){.count = sorting->length})) return false;
        if (sorter->needs_restoring && sorter->routines->restore)
            sorter->routines->restore(sorting, sorter->row, sorter->results);
    }
    return true;
}

bool cpu_sort(Device *device, const Sorting *sorting, Status *status) {
    Sorter sorter = {
        .device = device, .sorting = sorting, .routines = cpu_routines(device)->sort(sorting), .status = status};
    sorter.largest = BUCKET_BYTES / sorter.routines->item_size;
    return sorting->length <= sorter.largest ? sort_fitting_rows(&sorter) : sort_long_rows(&sorter);
}
