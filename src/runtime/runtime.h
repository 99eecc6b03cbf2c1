/* All that dew keeps for one Lua state: its functions, settings and devices. */
#ifndef DEW_RUNTIME_RUNTIME_H
#define DEW_RUNTIME_RUNTIME_H

#include "lang/library.h"
#include "runtime/cache.h"
#include "runtime/pool.h"
#include "runtime/ring.h"

typedef struct Runtime Runtime;
typedef struct Storage Storage;
typedef struct Formula Formula;

/* The formulas by which dew moves the elements of views. */
typedef enum { FORMULA_COPY, FORMULA_GATHER, OWN_FORMULAS } OwnFormula;

/* An open device, with its memory and its kernels. It lasts as long as the runtime. */
typedef struct {
    Runtime *runtime;
    Device *device;
    Pool pool;
    Cache cache;
} Queue;

struct Runtime {
    Library library;
    Context context;
    LIST(Queue *) queues;
    Queue *current;                  /* NULL until it is first needed */
    Storage *storages;               /* all that are alive, in a chain */
    Formula *formulas[OWN_FORMULAS]; /* each made when it is first needed */
    Link unread;                     /* the pending arrays that nothing has read */
    Table structures;                /* of the fusions that have been launched */
    LIST(Formula) fusions;           /* one for each of those */
    uint64_t serials;                /* that formulas and plans have been given */
    size_t memory_limit;             /* on `bytes` and `promised_bytes` together, or 0 */
    size_t bytes, peak_bytes;
    size_t promised_bytes; /* of the arrays that have no memory yet */
    size_t fresh_bytes;    /* that the pools have allocated since the heap was trimmed */
};

/* Reads the environment's settings, which yield to the host's limits. The caller closes the runtime, whatever happens.
 */
bool runtime_open(Runtime *runtime, const dew_Limits *limits, Status *status);
void runtime_close(Runtime *runtime);

/* Takes memory from the queue's pool, for an array or for scratch space. The caller has seen to the limits. */
void *queue_take(Queue *queue, size_t bytes, Status *status);
/* Trims the pools until they fit under the caps, beside what is in use and `more` bytes. */
void runtime_trim_pools(Runtime *runtime, size_t more);

bool runtime_set_cache_folder(Runtime *runtime, const char *folder, Status *status);

Queue *runtime_queue(Runtime *runtime, const char *name, Status *status);
Queue *runtime_gpu(Runtime *runtime, Vendor vendor, int number, Status *status);
Queue *runtime_current(Runtime *runtime, Status *status);
bool runtime_sync(Runtime *runtime, Status *status);

#endif
