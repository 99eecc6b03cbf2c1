#include "device/cpu/native/native.h"

#include <string.h>
#include <sys/mman.h>

#include "ir/passes.h"

/* Code much longer than this falls out of the instruction cache, and the interpreter is as fast. */
enum { LONGEST_KERNEL = 2000 };
/* Interleaving fewer elements is better once more than one instruction in so many is a spill. */
enum { OPERATIONS_PER_SPILL = 6 };
/* Four vectors at a time hide much of the latency of a chain of dependent instructions. Eight hide the rest, but
 * seldom fit the registers; they are tried for kernels no longer than this. */
enum { USUAL_VECTORS = 4, LONGEST_OF_EIGHT = 48 };
/* A reduction whose folds are all inline takes so many tiles at a call. */
enum { TILES_AT_ONCE = 16 };

static unsigned most_together(const NativeTarget *target, const Request *request, unsigned vectors) {
    const Code *code = &request->kernel->code;
    size_t wide = 0, narrow = 0, most = MOST_TOGETHER;
    for (const Instruction *at = code->instructions.items, *end = at + code->instructions.count; at < end; at++) {
        bool in_longs = lane_size(at->component) == 8 || lane_size(at->source) == 8;
        if (at->op != OP_CONSTANT) ++*(in_longs ? &wide : &narrow);
        if (in_longs || target->passes_through_longs(at))
            most = size_min(most, MOST_IN_BUNDLE * request->vector_bytes / 8);
    }
    if (request->kernel->folds.count) most = size_min(most, BLOCK);
    return (unsigned)size_min(most, vectors * request->vector_bytes / (wide > narrow ? 8 : 4));
}

static bool select_best(const NativeTarget *target, Machine *machine, Request *request, Status *status) {
    unsigned fewest = target->needs_calls(request->kernel) ? BLOCK : request->vector_bytes / 4;
    unsigned usual = (unsigned)size_max(fewest, most_together(target, request, USUAL_VECTORS));
    bool is_short = request->kernel->code.instructions.count <= LONGEST_OF_EIGHT;
    request->together = is_short ? (unsigned)size_max(usual, most_together(target, request, MOST_IN_BUNDLE)) : usual;
    while (target->select(machine, request, status) && machine_allocate(machine)) {
        size_t bearable = request->together > usual ? 0 : machine->operations.count / OPERATIONS_PER_SPILL;
        if (request->together == fewest || machine->spills <= bearable) return true;
        machine_free(machine);
        request->together /= 2;
    }
    return false;
}

/* The pages are writable, and then executable, but never both. */
static void install(Native *native, const Buffer *code, const size_t entries[2]) {
    size_t size = buffer_size(code);
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (pages == MAP_FAILED) return;
    memcpy(pages, buffer_text(code), size);
    if (mprotect(pages, size, PROT_READ | PROT_EXEC)) {
        munmap(pages, size);
        return;
    }
    native->pages = pages;
    native->size = size;
    memcpy(&native->entry, &(char *){pages + entries[0]}, sizeof native->entry);
    if (entries[1]) memcpy(&native->in_row, &(char *){pages + entries[1]}, sizeof native->entry);
}

/* The machine code counts a loop's rounds in 32 bits. */
static bool has_wide_counter(const Code *code) {
    for (uint32_t i = 0; i < code->instructions.count; i++)
        if (code->instructions.items[i].op == OP_LOOP && code->instructions.items[i].component == I64) return true;
    return false;
}

void native_compile(Native *native, const NativeTarget *target, const Kernel *kernel, const Routines *routines,
                    unsigned widest, bool beyond_cache) {
    native->tried = true;
    if (kernel->code.instructions.count + kernel->code.results.count > LONGEST_KERNEL) return;
    if (has_wide_counter(&kernel->code)) return;
    native->beyond_cache = beyond_cache;
    native->calls = target->needs_calls(kernel);
    for (size_t i = 0; i < kernel_array_count(kernel); i++) native->sizes[i] = (uint8_t)stream_element_size(kernel, i);
    native->tiles = code_has(&kernel->code, OP_COORDINATE) ? 1 : TILES_AT_ONCE;
    for (uint32_t i = 0; i < kernel->folds.count; i++)
        if (!fold_is_inline(kernel->folds.items[i])) native->tiles = 1;
    Status status;
    status_clear(&status);
    Buffer code = buffer_new(&status);
    size_t entries[2] = {0};
    for (int in_row = 0; in_row <= code_has(&kernel->code, OP_COORDINATE); in_row++) {
        Machine machine;
        Request request = {kernel, routines, target->vector_bytes(kernel, widest), .beyond_cache = beyond_cache,
                           .in_row = in_row};
        if (select_best(target, &machine, &request, &status))
            entries[in_row] = target->encode(&machine, &request, &code);
        native->frame_bytes = size_max(native->frame_bytes, size_round_up(machine.frame_bytes, 64));
        native->round = (unsigned)size_max(native->round, round_size(&request));
        machine_free(&machine);
    }
    if (status_ok(&status)) install(native, &code, entries);
    buffer_free(&code);
}

void native_free(Native *native) {
    if (native->pages) munmap(native->pages, native->size);
}

static size_t fold_buffer_bytes(Fold fold) {
    return (fold_is_inline(fold) ? TILES_AT_ONCE * BLOCK : TILE) * lane_size(fold.component);
}

size_t native_room(const Native *native, const Kernel *kernel) {
    size_t bytes = native->frame_bytes;
    for (uint32_t i = 0; i < kernel->folds.count; i++) bytes += fold_buffer_bytes(kernel->folds.items[i]);
    return bytes;
}

void native_prepare(const Native *native, const Kernel *kernel, const Launch *launch, const Poll *poll, void *room) {
    Frame *frame = room;
    frame->kernel = kernel;
    frame->poll = *poll;
    frame->fuel = ROUNDS_PER_POLL;
    for (uint32_t i = 0; i < kernel->tables.count; i++)
        frame->streams[stream_count(kernel) + i] = launch->arrays[kernel_array_count(kernel) + i];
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
}

/* Gives how many elements are left undone. */
static size_t enter(const Native *native, const Launch *launch, Frame *frame, size_t first, size_t count) {
    const Kernel *kernel = frame->kernel;
    for (size_t i = 0; i < kernel_array_count(kernel); i++)
        frame->streams[i] = (char *)launch->arrays[i] + first * native->sizes[i];
    frame->position = (int64_t)first + 1;
    return (native->in_row && first % launch->row + count <= launch->row ? native->in_row : native->entry)(frame,
                                                                                                           count);
}

/* Gives how many elements are left undone, from the start of a tile. */
static size_t fold_tiles(const Native *native, const Routines *routines, const Launch *launch, Frame *frame,
                         size_t first, size_t count, Accumulator *totals) {
    const Kernel *kernel = frame->kernel;
    char *buffer = (char *)frame + native->frame_bytes;
    for (uint32_t i = 0; i < kernel->folds.count; buffer += fold_buffer_bytes(kernel->folds.items[i++]))
        frame->streams[kernel->inputs.count + i] = buffer;
    size_t left = enter(native, launch, frame, first, count),
           tiles = left ? (count - left) / TILE : size_divide_up(count, TILE);
    buffer = (char *)frame + native->frame_bytes;
    for (uint32_t i = 0; i < kernel->folds.count; buffer += fold_buffer_bytes(kernel->folds.items[i++])) {
        Fold fold = kernel->folds.items[i];
        if (fold_is_inline(fold))
            routines->fold_lanes(fold)((Lanes){buffer, BLOCK}, tiles, 0, &totals[i]);
        else if (tiles)
            routines->fold(fold)((Lanes){buffer, BLOCK}, count / BLOCK, (int64_t)first + 1, &totals[i]);
    }
    return left ? count - tiles * TILE : 0;
}

/* Long rows are taken one by one, and each round that straddles two by itself. */
static size_t most_at_once(const Native *native, const Launch *launch, size_t first) {
    if (!native->in_row || launch->row < 2 * (size_t)native->round) return SIZE_MAX;
    return size_max(launch->row - first % launch->row, native->round);
}

size_t native_run(const Native *native, const Routines *routines, const Kernel *kernel, const Launch *launch,
                  void *room, size_t first, size_t end, Accumulator *totals) {
    const size_t start = first, round = native->round;
    while (end - first >= round) {
        size_t count = size_min(end - first, kernel->folds.count ? (size_t)native->tiles * TILE
                                                                 : most_at_once(native, launch, first));
        count &= -(kernel->folds.count && count > TILE ? TILE : round);
        size_t left = kernel->folds.count ? fold_tiles(native, routines, launch, room, first, count, totals)
                                          : enter(native, launch, room, first, count);
        first += count - left;
        if (left) return first;
    }
    /* The last few elements of a map are done by a round that ends with them, where doing others again is harmless. */
    bool overlaps = first != start && first != end && !kernel->folds.count && !native->beyond_cache &&
                    !launch_is_in_place(kernel, launch);
    return overlaps && !enter(native, launch, room, end - round, round) ? end : first;
}
