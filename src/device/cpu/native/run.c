/* Runs a kernel's machine code: cuts a range of elements into spans, and enters the fastest code that serves each. A
 * worker's room has the frame, a buffer for each fold, and the interior's box with the intervals that find it. */
#include "device/cpu/native/native.h"

static size_t fold_buffer_bytes(Fold fold) {
    return (fold_is_inline(fold) ? TILES_AT_ONCE * BLOCK : TILE) * lane_size(fold.component);
}

static size_t box_offset(const Native *native, const Kernel *kernel) {
    size_t bytes = native->frame_bytes;
    for (uint32_t i = 0; i < kernel->folds.count; i++) bytes += fold_buffer_bytes(kernel->folds.items[i]);
    return bytes;
}

size_t native_room(const Native *native, const Kernel *kernel) {
    size_t of_interior = sizeof(Box) + kernel->code.instructions.count * sizeof(Interval);
    return box_offset(native, kernel) + (native->entries[FOR_INTERIOR] ? size_round_up(of_interior, 64) : 0);
}

void native_prepare(const Native *native, const Kernel *kernel, const Launch *launch, const Poll *poll, void *room) {
    Frame *frame = room;
    frame->kernel = kernel;
    frame->poll = *poll;
    frame->fuel = ROUNDS_PER_POLL;
    for (uint32_t i = 0; native->calls && i < COUNT_OF(frame->lanes); i++) {
        frame->lanes[i] = (Lanes){frame->blocks[i], BLOCK};
        frame->operands[i] = i;
    }
    for (uint32_t i = 0; i < kernel->uniforms.count; i++) {
        Component component = kernel->uniforms.items[i];
        uint64_t *vector = (uint64_t *)((char *)room + frame_uniform_offset(kernel, i));
        uint64_t bits =
            component == BOOL ? (uint64_t)-launch->uniforms[i].whole : lane_bits(component, launch->uniforms[i]);
        for (size_t j = 0; j < MOST_VECTOR_BYTES / sizeof bits; j++) vector[j] = bits;
    }
    if (!native->entries[FOR_INTERIOR]) return;
    Box *box = (Box *)((char *)room + box_offset(native, kernel));
    *box = box_of(launch->axes, launch->uniforms);
    interior_narrow(&native->interior, &kernel->code, box, (Interval *)(box + 1));
}

typedef struct {
    size_t first, end;
} Span;

typedef struct {
    const Native *native;
    const Routines *routines;
    const Launch *launch;
    Frame *frame;
    Accumulator *totals;
    Span row, interior; /* the latest row, and the part of it that is in the interior */
} Run;

static bool span_has(Span span, size_t first, size_t count) { return first >= span.first && first + count <= span.end; }

static bool interval_has(Interval interval, size_t value) {
    return (int64_t)value >= interval.low && (int64_t)value <= interval.high;
}

static void keep_within(Span *span, size_t origin, Interval interval) {
    span->first = size_max(span->first, origin + (size_t)interval.low);
    span->end = size_min(span->end, origin + (size_t)(interval.high + 1));
}

/* A kernel with no coordinates has one row. */
static void find_row(Run *run, size_t position) {
    const Native *native = run->native;
    const Axes *axes = run->launch->axes;
    unsigned rank = native->entries[FOR_ROW] ? axes->rank : 0;
    size_t length = axes_extent(axes, rank), number = rank ? position / length : 0;
    run->row = (Span){number * length, (number + 1) * length};
    run->interior = (Span){0};
    if (!native->entries[FOR_INTERIOR]) return;

    const Box *box = (const Box *)((char *)run->frame + box_offset(native, run->frame->kernel));
    for (unsigned axis = rank; axis-- > 1; number /= axes->at[axis - 1])
        if (!interval_has(box->coordinates[axis], number % axes->at[axis - 1])) return;
    run->interior = run->row;
    keep_within(&run->interior, 0, box->coordinates[0]);
    keep_within(&run->interior, run->row.first, box->coordinates[rank]);
}

/* Gives how many elements are left undone. */
static size_t enter(const Run *run, size_t first, size_t count) {
    const Native *native = run->native;
    Frame *frame = run->frame;
    for (size_t i = 0; i < frame->kernel->arrays.count; i++)
        frame->addresses[i] = (char *)run->launch->arrays[i] + first * native->steps[i];
    frame->position = (int64_t)first;
    EntryKind kind = native->entries[FOR_ROW] && span_has(run->row, first, count) ? FOR_ROW : FOR_ANY;
    return native->entries[span_has(run->interior, first, count) ? FOR_INTERIOR : kind](frame, count);
}

/* Gives how many elements are left undone, from the start of a tile. */
static size_t fold_tiles(const Run *run, size_t first, size_t count) {
    const Kernel *kernel = run->frame->kernel;
    char *buffer = (char *)run->frame + run->native->frame_bytes;
    for (uint32_t i = 0; i < kernel->folds.count; buffer += fold_buffer_bytes(kernel->folds.items[i++]))
        run->frame->addresses[kernel->arrays.count + i] = buffer;
    size_t left = enter(run, first, count);
    size_t tiles = left ? (count - left) / TILE : size_divide_up(count, TILE);
    buffer = (char *)run->frame + run->native->frame_bytes;
    for (uint32_t i = 0; i < kernel->folds.count; buffer += fold_buffer_bytes(kernel->folds.items[i++])) {
        Fold fold = kernel->folds.items[i];
        if (fold_is_inline(fold))
            run->routines->fold_lanes(fold)((Lanes){buffer, BLOCK}, tiles, 0, &run->totals[i]);
        else if (tiles)
            run->routines->fold(fold)((Lanes){buffer, BLOCK}, count / BLOCK, (int64_t)first + 1, &run->totals[i]);
    }
    return left ? count - tiles * TILE : 0;
}

static size_t run_reduction(Run *run, size_t first, size_t end) {
    while (end - first >= BLOCK) {
        if (first >= run->row.end) find_row(run, first);
        size_t count = size_min(end - first, (size_t)run->native->tiles * TILE);
        count &= -(size_t)(count > TILE ? TILE : BLOCK);
        size_t left = fold_tiles(run, first, count);
        first += count - left;
        if (left) break;
    }
    return first;
}

/* Whole rounds of one kind: up to the interior, within it, or up to the end of the row. It may be 0. */
static size_t span_in_row(const Run *run, size_t first, size_t stop) {
    size_t round = run->native->round, most = (stop - first) & -round;
    if (first < run->interior.first) return size_min(most, (run->interior.first - first + round - 1) & -round);
    if (first + round <= run->interior.end) return size_min(most, (run->interior.end - first) & -round);
    return most;
}

/* What is left of a row is done by a round that ends with it, where doing other elements again is harmless. Otherwise
 * a round straddles two rows. */
static size_t run_map(Run *run, size_t first, size_t end) {
    const size_t start = first, round = run->native->round;
    const bool may_repeat = !run->native->streams_past_cache && !run->launch->is_in_place;
    while (first < end) {
        if (first >= run->row.end) find_row(run, first);
        bool by_rows = run->row.end - run->row.first >= (may_repeat ? round : 2 * round);
        size_t stop = by_rows ? size_min(run->row.end, end) : end;
        size_t count = by_rows ? span_in_row(run, first, stop) : (end - first) & -round;
        if (!count && may_repeat && stop >= round + (by_rows ? size_max(start, run->row.first) : start)) {
            if (enter(run, stop - round, round)) break;
            first = stop;
            continue;
        }
        if (!count && end - first < round)
            return may_repeat && end >= start + round && !enter(run, end - round, round) ? end : first;
        if (!count) count = round;
        size_t left = enter(run, first, count);
        first += count - left;
        if (left) break;
    }
    return first;
}

size_t native_run(const Native *native, const Routines *routines, const Kernel *kernel, const Launch *launch,
                  void *room, size_t first, size_t end, Accumulator *totals) {
    Run run = {.native = native, .routines = routines, .launch = launch, .frame = room, .totals = totals};
    return kernel->folds.count ? run_reduction(&run, first, end) : run_map(&run, first, end);
}
