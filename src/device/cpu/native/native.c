/* Compiles a kernel to machine code, and installs that. */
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

static unsigned most_together(const NativeTarget *target, const Request *request, unsigned vectors) {
    const Code *code = &request->kernel->code;
    bool uses_position = kernel_uses_position(request->kernel);
    size_t wide = 0, narrow = 0, most = MOST_TOGETHER;
    for (const Instruction *at = code->instructions.items, *end = at + code->instructions.count; at < end; at++) {
        if (at->op == OP_STORE || (at->op == OP_POSITION && !uses_position)) continue;
        bool in_longs =
            lane_size(at->component) == 8 || (lane_size(at->source) == 8 && !kernel_streams(request->kernel, at));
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
    bool is_short = kernel_size(request->kernel) <= LONGEST_OF_EIGHT;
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
static void install(Native *native, const Buffer *code, const size_t entries[ENTRY_KINDS]) {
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
    for (size_t i = 0; i < ENTRY_KINDS; i++)
        if (entries[i]) memcpy((void *)&native->entries[i], (void *)&(char *){pages + entries[i]}, sizeof(Entry *));
}

/* The machine code counts a loop's rounds in 32 bits. */
static bool has_wide_counter(const Code *code) {
    for (uint32_t i = 0; i < code->instructions.count; i++)
        if (code->instructions.items[i].op == OP_LOOP && code->instructions.items[i].component == I64) return true;
    return false;
}

/* Gives where in the code the function begins, or 0. */
static size_t add_entry(Native *native, const NativeTarget *target, Request request, Buffer *code) {
    Machine machine;
    size_t entry = select_best(target, &machine, &request, code->status) ? target->encode(&machine, &request, code) : 0;
    native->frame_bytes = size_max(native->frame_bytes, size_round_up(machine.frame_bytes, 64));
    native->round = (unsigned)size_max(native->round, round_size(&request));
    machine_free(&machine);
    return entry;
}

static void describe(Native *native, const NativeTarget *target, const Kernel *kernel, bool beyond_cache) {
    native->beyond_cache = beyond_cache;
    native->calls = target->needs_calls(kernel);
    for (size_t i = 0; i < kernel->arrays.count; i++) {
        native->steps[i] = (uint8_t)stream_step(kernel, i);
        native->streams_past_cache |= beyond_cache && native->steps[i] && kernel->arrays.items[i].is_written;
    }
    native->tiles = code_has(&kernel->code, OP_COORDINATE) ? 1 : TILES_AT_ONCE;
    for (uint32_t i = 0; i < kernel->folds.count; i++)
        if (!fold_is_inline(kernel->folds.items[i])) native->tiles = 1;
}

void native_compile(Native *native, const NativeTarget *target, const Kernel *kernel, const Routines *routines,
                    unsigned widest, bool beyond_cache) {
    native->tried = true;
    if (kernel_size(kernel) + kernel->code.results.count > LONGEST_KERNEL) return;
    if (has_wide_counter(&kernel->code)) return;
    describe(native, target, kernel, beyond_cache);
    Status status;
    status_clear(&status);
    Buffer code = buffer_new(&status);
    size_t entries[ENTRY_KINDS] = {0};
    Request request = {kernel, routines, target->vector_bytes(kernel, widest), .beyond_cache = beyond_cache};
    entries[FOR_ANY] = add_entry(native, target, request, &code);

    request.in_row = true;
    if (code_has(&kernel->code, OP_COORDINATE)) entries[FOR_ROW] = add_entry(native, target, request, &code);
    if (interior_make(&kernel->code, &native->interior, &status) && native->interior.assumptions.count) {
        Kernel inside = *kernel;
        inside.code = native->interior.code;
        request.kernel = &inside;
        entries[FOR_INTERIOR] = add_entry(native, target, request, &code);
    }
    code_free(&native->interior.code);
    if (status_ok(&status)) install(native, &code, entries);
    buffer_free(&code);
}

void native_free(Native *native) {
    if (native->pages) munmap(native->pages, native->size);
    interior_free(&native->interior);
}
