// A launch: its checks, the order of its blocks, and the faults of its threads. A kernel is host code, so
// its faults are signals. The handlers are in place only while it runs.

#include "launch.h"
#include "block.h"
#include "memory.h"
#include "race.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>

// Kernels are compiled to trap on a misaligned access, which raises SIGILL or SIGTRAP by processor.
static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
enum { SIGNAL_COUNT = sizeof signals / sizeof *signals };
enum { SHARED_GUARD = 0xfb };

static struct {
    const struct device *device;
    pthread_t thread;
    sigjmp_buf escape;
    volatile int signal, cause;
    volatile uintptr_t address;
    struct sigaction host_actions[SIGNAL_COUNT];
    stack_t host_stack;
} watch;

static void on_fault(int signal, siginfo_t *info, void *context) {
    (void)context;
    if (!pthread_equal(pthread_self(), watch.thread)) {
        // The host's own fault. It will recur on return, and reach the host's handler.
        for (int i = 0; i < SIGNAL_COUNT; i++)
            if (signals[i] == signal) sigaction(signal, &watch.host_actions[i], NULL);
        return;
    }
    // A pointer that came in a struct or from memory leads to an allocation that is still closed.
    if (signal == SIGSEGV && memory_open_on_fault(watch.device, (uintptr_t)info->si_addr)) return;
    watch.signal = signal;
    watch.cause = info->si_code;
    watch.address = (uintptr_t)info->si_addr;
    siglongjmp(watch.escape, 1);
}

static void start_watching(const struct device *device) {
    static char stack[256 << 10]; // the fault may be that a thread's own stack is full
    watch.device = device;
    watch.thread = pthread_self();
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, &watch.host_stack);
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigemptyset(&action.sa_mask);
    for (int i = 0; i < SIGNAL_COUNT; i++) sigaction(signals[i], &action, &watch.host_actions[i]);
}

static void stop_watching(void) {
    for (int i = 0; i < SIGNAL_COUNT; i++) sigaction(signals[i], &watch.host_actions[i], NULL);
    sigaltstack(&watch.host_stack, NULL);
}

static enum status report_fault(const struct function *function) {
    const struct dew_sim_thread *at = function->module->registers;
    enum status status = LAUNCH_FAILED;
    const char *deed = "made an integer division that has no result";
    char place[96] = "";
    if (watch.signal == SIGILL || watch.signal == SIGTRAP) {
        if (watch.device->vendor == CUDA) status = MISALIGNED_ADDRESS;
        deed = "made a misaligned access";
    } else if (watch.cause == SI_KERNEL) {
        status = ILLEGAL_ADDRESS; // x86 refuses both without giving the address
        deed = "made a misaligned access, or one far outside all memory";
    } else if (watch.signal != SIGFPE) {
        status = ILLEGAL_ADDRESS;
        deed = "touched ";
        memory_describe(watch.address, place, sizeof place);
    }
    return fail(status, "thread (%u, %u, %u) of block (%u, %u, %u) of %s %s%s", at->thread.x, at->thread.y,
                at->thread.z, at->block.x, at->block.y, at->block.z, function->kernel->name, deed, place);
}

// What lies past a launch's dynamic shared memory is junk that no kernel is likely to write.
static enum status check_dynamic_shared(const struct launch *launch) {
    const unsigned char *memory = launch->function->module->dynamic_shared;
    size_t at = launch->shared_bytes;
    if (memory[at] == SHARED_GUARD && memcmp(memory + at, memory + at + 1, DEW_SIM_SHARED_ROOM - at - 1) == 0)
        return SUCCESS;
    while (memory[at] == SHARED_GUARD) at++;
    return fail(ILLEGAL_ADDRESS, "%s wrote to byte %zu of %u bytes of dynamic shared memory",
                launch->function->kernel->name, at, launch->shared_bytes);
}

// Every other launch of a kernel takes its blocks backwards, and every other block its warps and lanes.
static enum status run_grid(const struct launch *launch) {
    struct function *function = launch->function;
    struct dew_sim_thread *registers = function->module->registers;
    struct dew_sim_index grid = launch->grid;
    *registers =
        (struct dew_sim_thread){.block_size = launch->block, .grid_size = grid, .warp_size = watch.device->warp_size};
    bool backwards = function->backwards;
    function->backwards = !backwards;
    unsigned char *dynamic_shared = function->module->dynamic_shared;
    if (dynamic_shared) memset(dynamic_shared, SHARED_GUARD, DEW_SIM_SHARED_ROOM);

    enum status status = race_start(launch);
    uint64_t count = (uint64_t)grid.x * grid.y * grid.z;
    for (uint64_t i = 0; i < count && !status; i++) {
        uint64_t block = backwards ? count - 1 - i : i, row = block / grid.x;
        registers->block = (struct dew_sim_index){block % grid.x, row % grid.y, row / grid.y};
        module_poison_shared(function->module);
        if (dynamic_shared) memset(dynamic_shared, POISON, launch->shared_bytes);
        status = block_run(function->kernel, launch->arguments, registers, backwards != block % 2);
        if (race_is_found()) status = race_report(launch);
    }
    return status || !dynamic_shared ? status : check_dynamic_shared(launch);
}

static enum status run_catching_faults(const struct launch *launch) {
    if (sigsetjmp(watch.escape, 1)) return report_fault(launch->function);
    return run_grid(launch);
}

static enum status check_shape(const struct device *device, const struct launch *launch) {
    enum status invalid = device->vendor == HIP ? INVALID_CONFIGURATION : INVALID_VALUE;
    struct dew_sim_index grid = launch->grid, block = launch->block;
    unsigned limit = launch->function->kernel->max_threads;
    if (limit == 0 || limit > MAX_BLOCK_THREADS) limit = MAX_BLOCK_THREADS;

    // In doubles, where the products cannot wrap.
    double threads = (double)block.x * block.y * block.z, blocks = (double)grid.x * grid.y * grid.z;
    if (threads == 0 || threads > limit || (device->vendor == CUDA && block.z > 64))
        return fail(invalid, "a block of %u x %u x %u threads, for a kernel that takes 1 to %u", block.x, block.y,
                    block.z, limit);
    if (blocks == 0 || grid.x > INT32_MAX || grid.y > UINT16_MAX || grid.z > UINT16_MAX)
        return fail(invalid, "a grid of %u x %u x %u blocks", grid.x, grid.y, grid.z);
    if (device->vendor == HIP && blocks * threads > UINT32_MAX)
        return fail(invalid, "%.0f threads in one launch", blocks * threads);
    unsigned shared_limit = launch->function->most_dynamic_shared;
    if (launch->shared_bytes > shared_limit)
        return fail(INVALID_VALUE, "%u bytes of dynamic shared memory, where a block may have %u", launch->shared_bytes,
                    shared_limit);
    return launch->extra ? fail(INVALID_VALUE, "`extra` is not simulated") : SUCCESS;
}

static enum status open_arguments(const struct device *device, const struct launch *launch) {
    const struct dew_sim_kernel *kernel = launch->function->kernel;
    for (int i = 0; kernel->parameters[i]; i++) {
        if (!launch->arguments || !launch->arguments[i])
            return fail(INVALID_VALUE, "argument %d of %s is missing", i + 1, kernel->name);
        uintptr_t address = 0;
        if (kernel->parameters[i] != 'v') memcpy(&address, launch->arguments[i], sizeof address);
        if (address && !memory_open_around(device, address))
            return fail(ILLEGAL_ADDRESS, "argument %d of %s is not this device's memory", i + 1, kernel->name);
    }
    return SUCCESS;
}

enum status launch_run(const struct device *device, const struct launch *launch) {
    enum status status = handle_check(launch->function, FUNCTION, device);
    if (!status) status = stream_check(device, launch->stream);
    if (!status) status = check_shape(device, launch);
    if (!status) status = open_arguments(device, launch);
    if (!status) {
        start_watching(device);
        status = run_catching_faults(launch);
        stop_watching();
        race_finish();
    }
    if (status) block_abandon();
    enum status overrun = memory_close();
    return overrun ? overrun : status;
}
