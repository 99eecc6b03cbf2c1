// What every entry point shares: the one lock, call counts, failures on demand, and the calling thread's
// state. The rest of the simulator runs under that lock and so takes none of its own.

#ifndef DEW_SIM_CALL_H
#define DEW_SIM_CALL_H

#include "hooks.h"

// HIP and CUDA number these alike, except where a comment says that only one of them has the code.
enum status {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NOT_INITIALIZED = 3,
    INVALID_CONFIGURATION = 9, // HIP
    INVALID_DEVICE = 101,
    INVALID_IMAGE = 200,
    INVALID_CONTEXT = 201,
    NO_BINARY_FOR_GPU = 209,
    INVALID_HANDLE = 400,
    NOT_FOUND = 500,
    ILLEGAL_ADDRESS = 700,
    MISALIGNED_ADDRESS = 716, // CUDA
    LAUNCH_FAILED = 719,
    UNKNOWN_ERROR = 999,
};

struct caller {
    int hip_device, hip_error, context_depth;
    enum status status; // the latest failure, which `message` describes
    char message[640];
};

struct caller *caller(void);
void call_lock(void);
void call_unlock(void);

// Takes the lock and counts the call. Returns false if this is the call that must fail.
bool call_begin(const char *name, bool can_fail);
int call_end(int status);

// Records the detail that status_text will add, and returns `status`.
enum status fail(enum status status, const char *format, ...) __attribute__((format(printf, 2, 3)));
enum status fail_on_request(enum status status);
// NULL for a status that the simulator never gives.
const char *status_text(int status);

// The body of an entry point, whose status is that of `work`, or `failure` on request.
#define CALL(failure, work) call_end(call_begin(__func__, true) ? (int)(work) : (int)(failure))
// The same for one that gives something back: it does so even when it fails.
#define RELEASE(failure, work) call_end(call_begin(__func__, true) ? (int)(work) : ((void)(work), (int)(failure)))

#endif
