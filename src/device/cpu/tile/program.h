/* A kernel as steps for the tile interpreter, and a worker's room to run them in. */
#ifndef DEW_DEVICE_CPU_TILE_PROGRAM_H
#define DEW_DEVICE_CPU_TILE_PROGRAM_H

#include "device/cpu/span.h"
#include "device/cpu/tile/routines.h"

/* The interpreter does these itself. A loop or an arm keeps a bool for each lane that is active in it. */
typedef enum {
    STEP_ROUTINE,
    STEP_POSITION, /* (result, the size of its lanes) */
    STEP_ENTER,    /* (active, counter, last, active around it or NO_LANES): jumps if no lane enters */
    STEP_TEST,     /* (active, condition): jumps if no lane stays */
    STEP_REPEAT,   /* (active, counter, last): counts, and jumps back if any lane stays */
    STEP_BRANCH,   /* (active, condition, active around it or NO_LANES): jumps if no lane takes the arm */
    STEP_DEPOSIT,  /* (places, values, the size of the lanes of each) */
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
    LIST(Instruction) broadcasts; /* the constants and uniforms */
    uint32_t array_count, register_count;
    size_t tile;           /* elements; fewer than TILE only if there are very many registers */
    size_t register_bytes; /* from one to the next */
    size_t room_size;      /* that a worker needs, aligned to 64 bytes */
    const Routines *routines;
} Program;

static inline uint32_t program_first_register(const Program *program) {
    return program->array_count + program->broadcasts.count;
}

/* All that the kernel stores is streamed. The caller frees the program, whatever happens. */
bool program_compile(Program *program, const Kernel *kernel, const Routines *routines, Status *status);
void program_free(Program *program);

size_t program_measure_room(const Program *program, const Kernel *kernel);
void program_prepare(const Program *program, const Scalar *uniforms, void *room);
/* Takes the new values of those from `first` up to `end`. */
void program_set_uniforms(const Program *program, const Scalar *uniforms, uint32_t first, uint32_t end, void *room);
/* False if the poll has stopped a loop. */
bool program_run(const Program *program, const Kernel *kernel, const Span *span, const Poll *poll, void *room);

#endif
