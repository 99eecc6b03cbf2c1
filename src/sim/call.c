// The lock, the call counts, the armed failure and each thread's state.

#include "call.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// A row for each entry point called so far, with room to spare.
static struct counter {
    const char *name;
    size_t calls;
} counters[128];

static struct {
    char name[64];
    size_t countdown;
    bool fired;
} armed;

void call_lock(void) { pthread_mutex_lock(&lock); }
void call_unlock(void) { pthread_mutex_unlock(&lock); }

// A key, since LeakSanitizer can crash on the _Thread_local storage of a library that dlopen loaded.
struct caller *caller(void) {
    static struct caller last_resort;
    static pthread_key_t key;
    static bool has_key;
    if (!has_key) has_key = pthread_key_create(&key, free) == 0;
    if (!has_key) return &last_resort;

    struct caller *state = pthread_getspecific(key);
    if (state) return state;
    state = calloc(1, sizeof *state);
    if (state && pthread_setspecific(key, state) == 0) return state;
    free(state);
    return &last_resort;
}

static struct counter *find_counter(const char *name) {
    struct counter *counter = counters;
    while (counter->name && strcmp(counter->name, name) != 0) counter++;
    return counter;
}

bool call_begin(const char *name, bool can_fail) {
    call_lock();
    struct counter *counter = find_counter(name);
    counter->name = name;
    counter->calls++;

    if (!can_fail || armed.countdown == 0) return true;
    if (strcmp(armed.name, "*") != 0 && strcmp(armed.name, name) != 0) return true;
    armed.fired = --armed.countdown == 0;
    return !armed.fired;
}

int call_end(int status) {
    call_unlock();
    return status;
}

static const char *plain_text(int status) {
    switch (status) {
    case SUCCESS: return "no error";
    case INVALID_VALUE: return "invalid argument";
    case OUT_OF_MEMORY: return "out of memory";
    case NOT_INITIALIZED: return "not initialized";
    case INVALID_CONFIGURATION: return "invalid configuration";
    case INVALID_DEVICE: return "invalid device";
    case INVALID_IMAGE: return "invalid code object";
    case INVALID_CONTEXT: return "invalid context";
    case NO_BINARY_FOR_GPU: return "no code for this device";
    case INVALID_HANDLE: return "invalid handle";
    case NOT_FOUND: return "not found";
    case ILLEGAL_ADDRESS: return "illegal address";
    case MISALIGNED_ADDRESS: return "misaligned address";
    case LAUNCH_FAILED: return "launch failed";
    case UNKNOWN_ERROR: return "unknown error";
    default: return NULL;
    }
}

enum status fail(enum status status, const char *format, ...) {
    struct caller *state = caller();
    int used = snprintf(state->message, sizeof state->message, "%s: ", plain_text(status));
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(state->message + used, sizeof state->message - used, format, arguments);
    va_end(arguments);
    return state->status = status;
}

enum status fail_on_request(enum status status) { return fail(status, "simulated failure"); }

const char *status_text(int status) {
    const struct caller *state = caller();
    return status != SUCCESS && status == (int)state->status ? state->message : plain_text(status);
}

bool dew_sim_fail(const char *name, size_t nth) {
    call_lock();
    bool fired = armed.fired;
    snprintf(armed.name, sizeof armed.name, "%s", name ? name : "");
    armed.countdown = name ? nth : 0;
    armed.fired = false;
    call_unlock();
    return fired;
}

size_t dew_sim_calls(const char *name) {
    call_lock();
    size_t calls = find_counter(name)->calls;
    call_unlock();
    return calls;
}
