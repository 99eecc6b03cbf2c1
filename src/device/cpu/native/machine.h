/* Machine code before registers are chosen: nested loops and arms of instructions on numbered vectors. A target selects
 * these, allocate.c gives them registers knowing nothing of the target, and the target encodes the result. */
#ifndef DEW_DEVICE_CPU_NATIVE_MACHINE_H
#define DEW_DEVICE_CPU_NATIVE_MACHINE_H

#include "base/buffer.h"

typedef enum {
    NOWHERE,
    IN_REGISTER,
    IN_CONSTANTS, /* which follow the code */
    IN_FRAME,     /* a worker's own memory */
    IN_STREAM,    /* an array, from the elements of this round of the loop */
} LocationKind;

typedef struct {
    uint8_t kind;
    uint16_t number; /* of the register or the stream */
    int32_t offset;
} Location;

/* 0 is no vector. */
typedef uint32_t Vector;

typedef struct {
    Location home; /* where it is to be had without computing it; a register here is its alone, in every round */
    bool address;  /* it stands for the memory at its home, and is never loaded */
} VectorFacts;

typedef enum {
    OVERWRITES = 1,        /* the result takes the register of one source */
    HAS_EFFECT = 2,        /* it is kept even if nothing uses a result */
    CLOBBERS = 4,          /* no register keeps its value across it */
    BEGINS_LOOP = 8,       /* what is alive here may be needed again in a later round, after its last use */
    IN_PLACE = 16,         /* its sources are used wherever they are, and its result goes to its home */
    OVERWRITES_FIRST = 32, /* with OVERWRITES: it must be the first source's */
    RESERVES = 64,         /* from here on, the last `immediate` registers are not the allocator's */
    /* What stands between these two may be skipped. It gives no result but by replacing: from then on the first source
     * has the value of the second. Its spills do not count if the first has an immediate, which says that it seldom
     * runs. */
    BEGINS_ARM = 128,
    ENDS_ARM = 256,
    REPLACES = 512,
} Trait;

typedef struct {
    uint16_t opcode, immediate;
    uint16_t traits;
    uint8_t in_memory; /* a bit for each source that may be in memory, as at most one can */
    Vector result, sources[3];
} Operation;

typedef struct {
    uint16_t opcode, immediate;
    Location result, sources[3];
} Placed;

typedef struct {
    Status *status;
    LIST(VectorFacts) vectors;
    LIST(Operation) operations;
    LIST(Placed) placed;
    Buffer constants;
    uint32_t frame_bytes;

    unsigned register_count; /* that the allocator may use, from 0 */
    unsigned vector_bytes;
    uint16_t load, store; /* opcodes: of a result from a source, and of the second source into the first */
    size_t spills;
} Machine;

/* Fills in `placed`, and grows the frame by the spilled vectors. */
bool machine_allocate(Machine *machine);
void machine_free(Machine *machine);

#endif
