/* Compiles a kernel to machine code, and installs that. */
#include "device/cpu/native/native.h"

#include <string.h>
#include <sys/mman.h>

#include "ir/branch.h"

/* Such a kernel's code is megabytes long, and comes from memory as slowly as the interpreter's values do. */
enum { LONGEST_KERNEL = 60000 };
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
    if (request->folds) most = size_min(most, BLOCK);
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
static bool install(Native *native, const Buffer *code) {
    size_t size = buffer_size(code);
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (pages == MAP_FAILED) return false;
    memcpy(pages, buffer_text(code), size);
    if (mprotect(pages, size, PROT_READ | PROT_EXEC)) {
        munmap(pages, size);
        return false;
    }
    native->pages = pages;
    native->size = size;
    return true;
}

static void aim(Function *function, const Native *native, size_t start) {
    char *address = (char *)native->pages + start;
    if (start) memcpy((void *)&function->entry, (void *)&address, sizeof address);
}

/* Gives where in the code the function begins, or 0. */
static size_t add_function(Native *native, const NativeTarget *target, Request request, Function *function,
                           Buffer *code) {
    Kernel branched;
    Machine machine = {0};
    size_t start = 0;
    if (kernel_branch(request.kernel, &branched, code->status)) {
        request.kernel = &branched;
        if (select_best(target, &machine, &request, code->status)) start = target->encode(&machine, &request, code);
    }
    native->frame_bytes = size_max(native->frame_bytes, size_round_up(machine.frame_bytes, 64));
    function->round = round_size(&request);
    machine_free(&machine);
    code_free(&branched.code);
    return start;
}

void native_compile(Native *native, const NativeTarget *target, Request request, uint32_t settled) {
    const Kernel *kernel = request.kernel;
    native->tried = true;
    if (kernel_size(kernel) + kernel->code.results.count > LONGEST_KERNEL) return;
    native->folds = request.folds;
    native->stores_past_cache = stores_past_cache(&request);
    request.vector_bytes = target->vector_bytes(kernel, request.vector_bytes);
    Status status;
    status_clear(&status);
    native->steps = NEW(size_t, kernel->arrays.count, &status);
    if (!native->steps) return;
    for (uint32_t i = 0; i < kernel->arrays.count; i++) native->steps[i] = stream_step(kernel, i);
    Buffer code = buffer_new(&status);
    size_t general = add_function(native, target, request, &native->general, &code), interior = 0;

    Kernel inside = *kernel;
    inside.code = (Code){0};
    request.kernel = &inside;
    if (interior_make(&kernel->code, settled, &native->assumptions, &inside.code, &status) && native->assumptions.count)
        interior = add_function(native, target, request, &native->interior, &code);
    code_free(&inside.code);
    if (status_ok(&status) && install(native, &code)) {
        aim(&native->general, native, general);
        aim(&native->interior, native, interior);
    }
    native->room_size = native_measure_room(native, kernel);
    buffer_free(&code);
}

void native_free(Native *native) {
    if (native->pages) munmap(native->pages, native->size);
    free(native->steps);
    free(native->assumptions.items);
}
