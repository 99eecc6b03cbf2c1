// The code that is linked into every module. Kernels are compiled as if for ThreadSanitizer, so that the compiler calls
// a function before each access to memory. Those functions are defined here, and tell the simulator.

#include "abi.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

__attribute__((visibility("default"))) struct dew_sim_thread dew_sim_registers;

#define SITE __builtin_return_address(0)

#define FRAME __builtin_frame_address(0)

static unsigned long long ask(struct dew_sim_request wanted) {
    struct dew_sim_request *request = dew_sim_registers.request;
    *request = wanted;
    dew_sim_registers.yield();
    return request->value;
}

unsigned long long dew_sim_wait(enum dew_sim_operation operation, int line, unsigned operand, unsigned width,
                                unsigned long long mask, unsigned long long value) {
    return ask((struct dew_sim_request){.operation = operation,
                                        .line = line,
                                        .operand = operand,
                                        .width = width,
                                        .mask = mask,
                                        .value = value,
                                        .frame = FRAME});
}

// The compiler calls this as each block of code starts, if the text's lanes are to keep in step. A lane that has gone
// round a loop waits for the rest of its warp to end that round.
void __sanitizer_cov_trace_pc(void) {
    struct dew_sim_trail *trail = dew_sim_registers.trail;
    if (!dew_sim_registers.stack) return;
    const uintptr_t *own = FRAME, *frame = *(const uintptr_t *const *)FRAME;
    while (trail->depth && trail->calls[trail->depth - 1].frame < (uintptr_t)frame) trail->depth--;
    if (!trail->depth || trail->calls[trail->depth - 1].frame != (uintptr_t)frame) {
        if (trail->depth == DEW_SIM_MOST_CALLS) return;
        trail->calls[trail->depth++].caller = 0;
    }
    __typeof__(*trail->calls) *call = &trail->calls[trail->depth - 1], last = *call;
    call->frame = (uintptr_t)frame;
    call->caller = frame[1];
    call->block = own[1];
    if (last.caller == call->caller && call->block <= last.block)
        ask((struct dew_sim_request){.operation = DEW_SIM_LOOP, .value = last.block, .frame = own});
}

void dew_sim_fence(enum dew_sim_scope scope) {
    if (dew_sim_registers.fence) dew_sim_registers.fence(scope);
}

// Outside a launch, as when the module is being loaded, there is no stack and nothing to tell.
static bool is_seen_by_others(const void *address) {
    return dew_sim_registers.stack &&
           (uintptr_t)address - (uintptr_t)dew_sim_registers.stack >= dew_sim_registers.stack_size;
}

void dew_sim_touch(const void *address, size_t size, unsigned access, const void *site) {
    if (dew_sim_registers.touch && is_seen_by_others(address)) dew_sim_registers.touch(address, size, access, site);
}

#define PLAIN_HOOK(name, size, access) \
    void __tsan_##name##size(const void *address) { dew_sim_touch(address, size, access, SITE); }

#define VOLATILE_HOOK(name, size, access) \
    void __tsan_##name##size(const void *address) { \
        if (is_seen_by_others(address)) ask((struct dew_sim_request){.operation = DEW_SIM_STEP, .frame = FRAME}); \
        dew_sim_touch(address, size, (access) | DEW_SIM_VOLATILE, SITE); \
    }

#define HOOKS(size) \
    PLAIN_HOOK(read, size, DEW_SIM_READ) \
    PLAIN_HOOK(write, size, DEW_SIM_WRITE) \
    PLAIN_HOOK(unaligned_read, size, DEW_SIM_READ) \
    PLAIN_HOOK(unaligned_write, size, DEW_SIM_WRITE) \
    VOLATILE_HOOK(volatile_read, size, DEW_SIM_READ) \
    VOLATILE_HOOK(volatile_write, size, DEW_SIM_WRITE) \
    VOLATILE_HOOK(unaligned_volatile_read, size, DEW_SIM_READ) \
    VOLATILE_HOOK(unaligned_volatile_write, size, DEW_SIM_WRITE)
HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)

void __tsan_read_range(const void *address, size_t size) { dew_sim_touch(address, size, DEW_SIM_READ, SITE); }
void __tsan_write_range(const void *address, size_t size) { dew_sim_touch(address, size, DEW_SIM_WRITE, SITE); }
void __tsan_vptr_read(const void *address) { dew_sim_touch(address, sizeof(void *), DEW_SIM_READ, SITE); }
void __tsan_vptr_update(const void *address) { dew_sim_touch(address, sizeof(void *), DEW_SIM_WRITE, SITE); }
void __tsan_init(void) {}

// The linker sends a module's calls of these three here, and Clang 15 and later call them by a name of the sanitizer's.
void *__real_memmove(void *to, const void *from, size_t size);
void *__real_memset(void *to, int byte, size_t size);

#define COPY_HOOK(name) \
    void *name(void *to, const void *from, size_t size) { \
        dew_sim_touch(from, size, DEW_SIM_READ, SITE); \
        dew_sim_touch(to, size, DEW_SIM_WRITE, SITE); \
        return __real_memmove(to, from, size); \
    }
COPY_HOOK(__wrap_memcpy)
COPY_HOOK(__wrap_memmove)
COPY_HOOK(__tsan_memcpy)
COPY_HOOK(__tsan_memmove)

#define FILL_HOOK(name) \
    void *name(void *to, int byte, size_t size) { \
        dew_sim_touch(to, size, DEW_SIM_WRITE, SITE); \
        return __real_memset(to, byte, size); \
    }
FILL_HOOK(__wrap_memset)
FILL_HOOK(__tsan_memset)
