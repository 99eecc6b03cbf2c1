/* What native.c asks of a processor's instruction selector and encoder, and the frame that they agree on.
 *
 * The code is a function of a frame and a count of elements. It walks its streams, and gives how many elements it has
 * left undone, which is none unless the poll has stopped a loop. */
#ifndef DEW_DEVICE_CPU_NATIVE_TARGET_H
#define DEW_DEVICE_CPU_NATIVE_TARGET_H

#include "device/cpu/native/machine.h"
#include "device/cpu/span.h"
#include "device/cpu/tile/routines.h"
#include "ir/analysis.h"

typedef size_t Entry(void *frame, size_t count);

/* A value takes at most MOST_IN_BUNDLE vectors for the elements that are worked on together. */
enum { MOST_TOGETHER = 2 * BLOCK, MOST_IN_BUNDLE = 8, MOST_VECTOR_BYTES = 64, ROUNDS_PER_POLL = 1 << 10 };

/* A callback saves every register, so up to so many deposits wait for one. */
enum { MOST_QUEUED = 8 };

/* The frame begins with this, and then has the address of each array, each uniform as a vector, and the loops' states
 * and the spills. */
typedef struct {
    int64_t position;     /* of the round's first element, from 0 */
    uint32_t fuel;        /* rounds of loops until the next poll */
    int32_t lanes_in_use; /* of a round; the others are padding */
    const Poll *poll;
    const Kernel *kernel;
    const Bins *bins;
    Interval interior;
    /* For calling one of the interpreter's routines: its address, and its result and then its operands. */
    _Alignas(64) Routine *routine[MOST_VECTOR_BYTES / sizeof(Routine *)];
    char blocks[4][MOST_TOGETHER * 8];
    char fetched[MOST_TOGETHER * MOST_COMPONENTS * 8]; /* elements on their way from an array */
    char places[MOST_QUEUED * MOST_TOGETHER * 8], values[MOST_QUEUED * MOST_TOGETHER * 8]; /* of deposits */
    char saved[32 * MOST_VECTOR_BYTES]; /* the vector registers, during a callback */
    char *addresses[];
} Frame;

typedef enum {
    POLL,        /* gives NULL to stop */
    GATHER_NEAR, /* the elements at the 32-bit offsets in the first block */
    GATHER_FAR,  /* the same with 64-bit ones */
    GATHER_RUN,  /* those at `base` plus `index`, `index` + 1 and so on, each kept within the length */
    CALL_ROUTINE,
    DEPOSIT, /* those that are queued in the frame */
} Service;

typedef struct {
    uint8_t service, count;
    union {
        uint16_t array;
        struct {
            uint8_t operands, lane_size; /* of a routine */
        };
        struct {
            uint8_t queued, place_size : 4, value_size : 4; /* of deposits */
        };
    };
} Callback;

/* The code calls this with all its registers saved. A gather fills the frame's `fetched` and gives it. */
const char *frame_serve(Frame *frame, int32_t base, Callback callback, uint32_t index, int32_t length);

/* The bytes by which an address moves on for each element; 0 unless it is a stream's. */
static inline size_t stream_step(const Kernel *kernel, size_t i) {
    return kernel->arrays.items[i].is_streamed ? type_size(kernel->arrays.items[i].type) : 0;
}

static inline size_t frame_uniform_offset(const Kernel *kernel, size_t i) {
    return sizeof(Frame) + size_round_up(kernel->arrays.count * sizeof(char *), 64) + i * MOST_VECTOR_BYTES;
}

/* Whether it is a reduction that native code can fold. */
static inline bool folds_are_by_lanes(const Kernel *kernel) {
    for (uint32_t i = 0; i < kernel->folds.count; i++)
        if (!fold_is_by_lanes(kernel->folds.items[i])) return false;
    return kernel->folds.count;
}

/* Where a launch's data lies: in a core's own caches, in the one that the cores share, or beyond that. */
typedef enum { IN_OWN_CACHE, IN_SHARED_CACHE, BEYOND_CACHE, DISTANCE_COUNT } Distance;

typedef struct {
    const Kernel *kernel; /* all that it stores is streamed */
    const Routines *routines;
    unsigned vector_bytes;
    unsigned together; /* elements whose instructions are interleaved, which hides their latency: a power of two */
    Distance distance;
    const bool *is_prefetched; /* for each array: whether that would help, if the data is not near */
    bool folds;                /* each store is folded, lane by lane, and its stream gets one block for each tile */
} Request;

static inline bool stores_past_cache(const Request *request) {
    return request->distance == BEYOND_CACHE && !request->kernel->folds.count;
}

/* A fold's round is a whole block, since its lanes must fold as the interpreter's do. Its code takes whole tiles, or
 * less than one. */
static inline unsigned round_size(const Request *request) { return request->folds ? BLOCK : request->together; }

/* What a family of processors must supply. */
typedef struct {
    /* The widest vectors that suit a kernel, of those that the processor has. */
    unsigned (*vector_bytes)(const Kernel *kernel, unsigned widest);
    /* Whether an instruction may use 8-byte lanes on its way. */
    bool (*passes_through_longs)(const Instruction *instruction);
    /* Whether the code must call one of the interpreter's routines, or deposit, and so work on whole blocks together.
     */
    bool (*needs_calls)(const Kernel *kernel);
    /* The caller frees the machine, whatever happens. */
    bool (*select)(Machine *machine, const Request *request, Status *status);
    /* Adds to the code, and gives where in it the function begins. */
    size_t (*encode)(const Machine *machine, const Request *request, Buffer *code);
} NativeTarget;

extern const NativeTarget x86_target;

#endif
