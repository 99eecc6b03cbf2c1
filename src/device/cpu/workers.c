/* Each worker has a share of the pieces, the same from job to job so that its cache stays useful, and takes
 * from the others' once that is done. The caller never waits for a worker that has not begun. */
#include "device/cpu/workers.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/limits.h"
#include "device/cpu/cores.h"

/* Spinning for some tens of microseconds makes the next job start in a fraction of one. */
enum { SPINS = 3000, OPEN = 1 << 30 };

typedef struct {
    _Alignas(64) atomic_size_t next;
    size_t end;
} Share;

static struct {
    Share shares[LIMIT_THREADS];
    atomic_uint round; /* counts the jobs, and the order to stop */
    atomic_uint gate;  /* OPEN while workers may join the job, plus the number of those inside it */
    atomic_uint sleepers;
    atomic_uint running; /* the workers that have reached their loop and not yet left it */
    atomic_bool stopping;
    unsigned threads;
    Work *work;
    void *job;
    pthread_mutex_t bed;
    pthread_cond_t alarm;

    _Alignas(64) atomic_bool busy; /* with a job, which may be long, so nothing waits for it */
    unsigned forks;
    pthread_mutex_t roster; /* guards changes to what follows */
    unsigned users, started;
    pthread_t handles[LIMIT_THREADS];
} pool = {.roster = PTHREAD_MUTEX_INITIALIZER, .bed = PTHREAD_MUTEX_INITIALIZER, .alarm = PTHREAD_COND_INITIALIZER};

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

static void take_pieces(unsigned worker) {
    for (unsigned i = 0; i < pool.threads; i++) {
        Share *share = &pool.shares[(worker + i) % pool.threads];
        while (atomic_load_explicit(&share->next, memory_order_relaxed) < share->end) {
            size_t piece = atomic_fetch_add_explicit(&share->next, 1, memory_order_relaxed);
            if (piece < share->end) pool.work(pool.job, worker, piece);
        }
    }
}

static unsigned await_round(unsigned seen) {
    for (int i = 0; i < SPINS && pool.round == seen; i++) relax();
    if (pool.round == seen) {
        pthread_mutex_lock(&pool.bed);
        pool.sleepers++;
        while (pool.round == seen) pthread_cond_wait(&pool.alarm, &pool.bed);
        pool.sleepers--;
        pthread_mutex_unlock(&pool.bed);
    }
    return pool.round;
}

static void announce_round(void) {
    pool.round++;
    if (!pool.sleepers) return;
    pthread_mutex_lock(&pool.bed);
    pthread_cond_broadcast(&pool.alarm);
    pthread_mutex_unlock(&pool.bed);
}

static void *worker_main(void *own_share) {
    unsigned worker = (unsigned)((Share *)own_share - pool.shares);
    pool.running++;
    for (unsigned seen = pool.round; !pool.stopping; seen = await_round(seen)) {
        unsigned gate = pool.gate;
        while (gate & OPEN && !atomic_compare_exchange_weak(&pool.gate, &gate, gate + 1)) continue;
        if (!(gate & OPEN)) continue;
        if (worker < pool.threads) take_pieces(worker);
        pool.gate--;
    }
    pool.running--;
    return NULL;
}

/* Signals are the host's business, so workers start with all of them blocked. They would also inherit the cores of this
 * thread, which may be pinned. */
static void start_workers(unsigned count) {
    sigset_t all, before;
    cpu_set_t cores;
    bool cores_known = cores_allowed(&cores);
    sigfillset(&all);
    pthread_mutex_lock(&pool.roster);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (pool.started < count) {
        pthread_t *handle = &pool.handles[pool.started];
        if (pthread_create(handle, NULL, worker_main, &pool.shares[pool.started + 1])) break;
        if (cores_known) pthread_setaffinity_np(*handle, sizeof cores, &cores);
        pool.started++;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_mutex_unlock(&pool.roster);
}

bool workers_run(Work *work, bool (*idle)(void *job), void *job, size_t pieces, unsigned threads, Status *status) {
    if (threads < 2 || atomic_exchange(&pool.busy, true)) {
        for (size_t piece = 0; piece < pieces; piece++) work(job, 0, piece);
        return true;
    }
    unsigned forks = pool.forks;
    if (pool.started < threads - 1) start_workers(threads - 1);
    pool.work = work;
    pool.job = job;
    pool.threads = threads;
    for (unsigned i = 0; i < threads; i++) {
        atomic_store_explicit(&pool.shares[i].next, pieces * i / threads, memory_order_relaxed);
        pool.shares[i].end = pieces * (i + 1) / threads;
    }
    pool.gate = OPEN;
    announce_round();
    take_pieces(0);
    if (pool.forks == forks) pool.gate -= OPEN;
    for (int spins = 0; pool.gate;) spins < SPINS ? (spins++, relax()) : (void)(idle(job), sched_yield());
    if (pool.forks != forks) return status_fail(status, "a hook's fork has left this call without its threads");
    atomic_store_explicit(&pool.busy, false, memory_order_release);
    return true;
}

/* A thread that is still starting may hold a lock of the allocator's, which not every allocator frees in the child. */
static void before_fork(void) {
    pthread_mutex_lock(&pool.roster);
    while (pool.running < pool.started) sched_yield();
}

static void in_parent(void) { pthread_mutex_unlock(&pool.roster); }

/* A child has none of the threads, and starts its own when it needs them. */
static void in_child(void) {
    pool.forks++;
    pool.busy = false;
    pool.gate = 0;
    pool.started = 0;
    pool.running = 0;
    pool.sleepers = 0;
    pool.bed = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pool.alarm = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    pthread_mutex_unlock(&pool.roster);
}

static void watch_forks(void) { pthread_atfork(before_fork, in_parent, in_child); }

void workers_retain(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&pool.roster);
    pool.users++;
    pthread_mutex_unlock(&pool.roster);
}

void workers_release(void) {
    pthread_mutex_lock(&pool.roster);
    if (!--pool.users) {
        pool.stopping = true;
        announce_round();
        while (pool.started) pthread_join(pool.handles[--pool.started], NULL);
        pool.stopping = false;
    }
    pthread_mutex_unlock(&pool.roster);
}
