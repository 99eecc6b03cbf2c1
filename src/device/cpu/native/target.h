/* What native.c asks of a processor's instruction selector and encoder, and the frame that they agree on.
 *
 * The code is a function of a frame and a count of elements. It walks its streams, which are the kernel's streamed
 * arrays and a buffer for each fold, and gives how many elements it has left undone. It stops early at a round in
 * which a math function meets a rare case, where the interpreter takes over; or when the poll stops a loop. */
#ifndef DEW_DEVICE_CPU_NATIVE_TARGET_H
#define DEW_DEVICE_CPU_NATIVE_TARGET_H

#include "device/cpu/native/machine.h"
#include "device/cpu/tile/routines.h"
#include "ir/kernel.h"

typedef size_t Entry(void *frame, size_t count);

/* A value takes at most MOST_IN_BUNDLE vectors for the elements that are worked on together. */
enum { MOST_TOGETHER = 2 * BLOCK, MOST_IN_BUNDLE = 8, MOST_VECTOR_BYTES = 64, ROUNDS_PER_POLL = 1 << 10 };

/* The frame begins with this, and then has the address of each array and of each fold's buffer, each uniform as a
 * vector, and the loops' states and the spills. */
typedef struct {
    int64_t position; /* of the round's first element, from 0 */
    uint32_t fuel;    /* rounds of loops until the next poll */
    Poll poll;
    const Kernel *kernel;
    /* For calling one of the interpreter's routines: its result, and then its operands. */
    _Alignas(64) char blocks[4][MOST_TOGETHER * 8];
    Lanes lanes[4];
    uint32_t operands[4];
    _Alignas(64) char fetched[MOST_TOGETHER * MOST_COMPONENTS * 8]; /* elements on their way to or from an array */
    char saved[32 * MOST_VECTOR_BYTES];                             /* the vector registers, during a callback */
    char *addresses[];
} Frame;

typedef enum {
    POLL,        /* gives NULL to stop */
    GATHER_NEAR, /* the elements at the 32-bit offsets in the first block */
    GATHER_FAR,  /* the same with 64-bit ones */
    GATHER_RUN,  /* those at `base` plus `index`, `index` + 1 and so on, each kept within the length */
    SCATTER_NEAR,
    SCATTER_FAR,
} Service;

typedef struct {
    uint8_t service, count;
    uint16_t array;
} Callback;

/* The code calls this with all its registers saved. A gather fills the frame's `fetched` and gives it, and a scatter
 * empties it. */
const char *frame_serve(Frame *frame, int32_t base, Callback callback, uint32_t index, int32_t length);

/* The arrays come first among the frame's addresses. */
static inline size_t address_count(const Kernel *kernel) { return kernel->arrays.count + kernel->folds.count; }

/* The bytes by which an address moves on for each element; 0 unless it is a stream's. */
static inline size_t stream_step(const Kernel *kernel, size_t i) {
    size_t arrays = kernel->arrays.count;
    if (i >= arrays) return lane_size(kernel->folds.items[i - arrays].component);
    return kernel->arrays.items[i].is_streamed ? type_size(kernel->arrays.items[i].type) : 0;
}

/* The bytes that an offset of 1 stands for. */
static inline size_t offset_unit(KernelArray array) { return array.scale * component_size(array.type.component); }

static inline size_t frame_uniform_offset(const Kernel *kernel, size_t i) {
    return sizeof(Frame) + size_round_up(address_count(kernel) * sizeof(char *), 64) + i * MOST_VECTOR_BYTES;
}

/* These folds are done lane by lane in the code, which leaves one block for each tile in their buffer. Any other
 * gets all its values there. */
static inline bool fold_is_inline(Fold fold) { return fold_is_plain(fold) || fold_sums_floats(fold); }

typedef struct {
    const Kernel *kernel;
    const Routines *routines;
    unsigned vector_bytes;
    unsigned
        together; /* elements whose instructions are interleaved, which hides their latency: a power of two from 8 */
    bool beyond_cache; /* streamed outputs are aligned, and are written past the cache; inputs come from memory */
    bool in_row;       /* all the elements of a call of the code are in one row */
} Request;

/* A reduction's round is a whole block, since its lanes must fold as the interpreter's do. Its code takes whole
 * tiles, or less than one. */
static inline unsigned round_size(const Request *request) {
    return request->kernel->folds.count ? BLOCK : request->together;
}

/* What a family of processors must supply. */
typedef struct {
    /* The widest vectors that suit a kernel, of those that the processor has. */
    unsigned (*vector_bytes)(const Kernel *kernel, unsigned widest);
    /* Whether an instruction may use 8-byte lanes on its way. */
    bool (*passes_through_longs)(const Instruction *instruction);
    /* Whether the code must call one of the interpreter's routines, and so work on whole blocks together. */
    bool (*needs_calls)(const Kernel *kernel);
    /* The caller frees the machine, whatever happens. */
    bool (*select)(Machine *machine, const Request *request, Status *status);
    /* Adds to the code, and gives where in it the function begins. */
    size_t (*encode)(const Machine *machine, const Request *request, Buffer *code);
} NativeTarget;

extern const NativeTarget x86_target;

#endif
