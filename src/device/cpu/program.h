/* A kernel as steps for the tile interpreter, and a worker's room to run them in. */
#ifndef DEW_DEVICE_CPU_PROGRAM_H
#define DEW_DEVICE_CPU_PROGRAM_H

#include "device/cpu/routines.h"
#include "device/device.h"

typedef struct {
    Routine *routine;
    uint32_t operands; /* where they begin in the program's list */
} Step;

/* The positions of its lanes are: the arrays, then the constants and uniforms, then the registers. */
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

/* The caller frees the program, whatever happens. */
bool program_compile(Program *program, const Kernel *kernel, const Routines *routines, Status *status);
void program_free(Program *program);

/* How much room a worker needs, aligned to 64 bytes. */
size_t program_room(const Program *program, const Kernel *kernel);
void program_prepare(const Program *program, const Kernel *kernel, const Launch *launch, void *room);
/* Runs the elements from `first` up to `end`. A reduction merges into `totals`. */
void program_run(const Program *program, const Kernel *kernel, const Launch *launch, void *room, size_t first,
                 size_t end, Accumulator *totals);

#endif
