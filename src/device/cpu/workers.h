/* The worker threads, which the whole process shares. They start when first needed, and are joined when the
 * last user leaves. */
#ifndef DEW_DEVICE_CPU_WORKERS_H
#define DEW_DEVICE_CPU_WORKERS_H

#include "base/status.h"

void workers_retain(void);
void workers_release(void);

/* Does one piece of a job. No two calls at a time have the same `worker`, and the caller's own is 0. */
typedef void Work(void *job, unsigned worker, size_t piece);

/* Does every piece, on at most `threads` threads. Where the workers are busy with another thread's job, or
 * cannot be started, the caller does more itself. While it waits for them it calls `idle`. It fails only in the child
 * of a fork that the job itself has made. */
bool workers_run(Work *work, bool (*idle)(void *job), void *job, size_t pieces, unsigned threads, Status *status);

#endif
