// Stacks and the switch between them. swapcontext makes a system call for every switch, so x86-64 has a
// few instructions of its own. Stacks are kept for reuse, the latest first: a kernel that never waits
// runs all its threads on one.

#include "fiber.h"

#include <stddef.h>
#include <sys/mman.h>

// Unoptimised code gives every temporary a slot, so a long kernel needs far more than it would on a GPU.
enum { STACK_SIZE = 4 << 20, STACK_GUARD = 64 << 10 };

#if defined(__x86_64__) && !defined(DEW_SIM_UCONTEXT)

typedef void **context; // a stack pointer, with the callee-saved registers and a return address above it

void dew_sim_switch(context *from, context *to);
__asm__(".pushsection .text\n"
        ".globl dew_sim_switch\n"
        ".hidden dew_sim_switch\n"
        ".type dew_sim_switch, @function\n"
        "dew_sim_switch:\n"
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    mov %rsp, (%rdi)\n"
        "    mov (%rsi), %rsp\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "    ret\n"
        ".popsection\n");

static void context_make(context *made, char *stack, size_t size, void (*start)(void)) {
    // Six registers, `start`, and the null address that it appears to have been called from.
    void **frame = (void **)(stack + size) - 8;
    for (int i = 0; i < 8; i++) frame[i] = NULL;
    frame[6] = (void *)start;
    *made = frame;
}

static void context_switch(context *from, context *to) { dew_sim_switch(from, to); }

#else

#include <ucontext.h>

typedef ucontext_t context;

static void context_make(context *made, char *stack, size_t size, void (*start)(void)) {
    getcontext(made);
    made->uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    made->uc_link = NULL;
    makecontext(made, start, 0);
}

static void context_switch(context *from, context *to) { swapcontext(from, to); }

#endif

// It lives just above its own stack.
struct fiber {
    _Alignas(64) context saved;
    char *stack;
    void (*body)(void **); // null once it has returned
    void **arguments;
    struct fiber *next_spare;
};

static context scheduler;
static struct fiber *running, *spares;

static void start(void) {
    running->body(running->arguments);
    running->body = NULL;
    fiber_yield();
}

static struct fiber *map(void) {
    // Stacks that began at the same offset into a page would all compete for a few cache sets.
    static size_t made;
    size_t stagger = made++ % 128 * 448;

    char *mapping = mmap(NULL, STACK_GUARD + STACK_SIZE, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (mapping == MAP_FAILED) return NULL;
    char *stack = mapping + STACK_GUARD;
    mprotect(mapping, STACK_GUARD, PROT_NONE);
    madvise(stack, STACK_SIZE, MADV_NOHUGEPAGE);
    struct fiber *fiber = (struct fiber *)(stack + STACK_SIZE - stagger) - 1;
    fiber->stack = stack;
    return fiber;
}

struct fiber *fiber_new(void (*body)(void **), void **arguments) {
    struct fiber *fiber = spares ? spares : map();
    if (!fiber) return NULL;
    spares = fiber->next_spare;
    fiber->body = body;
    fiber->arguments = arguments;
    context_make(&fiber->saved, fiber->stack, (char *)fiber - fiber->stack, start);
    return fiber;
}

bool fiber_resume(struct fiber *fiber) {
    running = fiber;
    context_switch(&scheduler, &fiber->saved);
    if (fiber->body) return false;
    fiber_discard(fiber);
    return true;
}

void fiber_yield(void) { context_switch(&running->saved, &scheduler); }

struct stack fiber_stack(const struct fiber *fiber) {
    return (struct stack){fiber->stack, (const char *)fiber - fiber->stack};
}

void fiber_discard(struct fiber *fiber) {
    fiber->next_spare = spares;
    spares = fiber;
}
