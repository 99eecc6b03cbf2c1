/* A kernel as steps for the tile interpreter, and a worker's room to run them in. */
#ifndef DEW_DEVICE_CPU_TILE_PROGRAM_H
#define DEW_DEVICE_CPU_TILE_PROGRAM_H

#include "device/cpu/tile/routines.h"
#include "device/device.h"

/* The interpreter does these itself. A loop keeps a bool for each lane that is still in it. */
typedef enum {
    STEP_ROUTINE,
    STEP_POSITION, /* (result, the size of its lanes) */
    STEP_ENTER,    /* (active, counter, last, active in the loop around it or NO_LANES): jumps if no lane enters */
    STEP_TEST,     /* (active, condition): jumps if no lane stays */
    STEP_REPEAT,   /* (active, counter, last): counts, and jumps back if any lane stays */
} StepKind;

#define NO_LANES UINT32_MAX

typedef struct {
    Routine *routine;
    uint32_t operands; /* where they begin in the program's list */
    uint32_t target;   /* the step after which a jump goes on */
    StepKind kind;
    bool is_wide; /* it enters or repeats a loop whose counter is an i64 */
} Step;

/* The positions of its lanes are: the arrays, the constants and uniforms, and the registers. */
typedef struct {
    LIST(Step) steps;
    LIST(uint32_t) operands;
    LIST(Ref) broadcasts;  /* the constants and uniforms */
    LIST(uint32_t) folded; /* the position of each fold's values */
    uint32_t array_count, register_count;
    size_t tile;           /* elements; fewer than TILE only if there are very many registers */
    size_t register_bytes; /* from one to the next */
    size_t cost;           /* of an element, in simple steps */
    const Routines *routines;
} Program;

static inline uint32_t program_first_register(const Program *program) {
    return program->array_count + program->broadcasts.count;
}

/* The caller frees the program, whatever happens. */
bool program_compile(Program *program, const Kernel *kernel, const Routines *routines, Status *status);
void program_free(Program *program);

/* How much room a worker needs, aligned to 64 bytes. */
size_t program_room(const Program *program, const Kernel *kernel);
void program_prepare(const Program *program, const Kernel *kernel, const Launch *launch, void *room);
/* Runs the elements from `first` up to `end`, unless the poll stops a loop. A reduction merges into `totals`. */
void program_run(const Program *program, const Kernel *kernel, const Launch *launch, void *room, size_t first,
                 size_t end, Accumulator *totals, const Poll *poll);

#endif
