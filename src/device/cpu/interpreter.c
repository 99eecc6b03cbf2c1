/* Runs a program a tile at a time. A worker's room holds the table of lanes, a block for each constant and
 * uniform, the registers, and a block of each array for the elements that do not fill one. */
#include <string.h>

#include "device/cpu/program.h"

enum { BROADCAST_BYTES = BLOCK * 8 };

static size_t table_bytes(const Program *program) {
    return size_round_up(
        ((size_t)program->array_count + program->broadcasts.count + program->register_count) * sizeof(Lanes), 64);
}

static size_t tail_offset(const Program *program) {
    return table_bytes(program) + (size_t)program->broadcasts.count * BROADCAST_BYTES +
           program->register_count * program->register_bytes;
}

size_t program_room(const Program *program, const Kernel *kernel) {
    size_t bytes = tail_offset(program);
    for (size_t i = 0; i < program->array_count; i++) bytes += BLOCK * type_size(kernel_array_type(kernel, i));
    return size_round_up(bytes, 64);
}

void program_prepare(const Program *program, const Kernel *kernel, const Launch *launch, void *room) {
    Lanes *lanes = (Lanes *)room + program->array_count;
    char *next = (char *)room + table_bytes(program);
    for (uint32_t i = 0; i < program->broadcasts.count; i++, next += BROADCAST_BYTES) {
        const Instruction *leaf = &kernel->code.instructions.items[program->broadcasts.items[i]];
        uint64_t bits =
            lane_bits(leaf->component, leaf->op == OP_CONSTANT ? leaf->value : launch->uniforms[leaf->slot]);
        for (size_t j = 0; j < BLOCK * lane_size(leaf->component) / sizeof bits; j++) ((uint64_t *)next)[j] = bits;
        *lanes++ = (Lanes){next, 0};
    }
    for (uint32_t i = 0; i < program->register_count; i++, next += program->register_bytes)
        *lanes++ = (Lanes){next, BLOCK};
}

static void run_steps(const Program *program, const Lanes *lanes, size_t blocks) {
    for (const Step *step = program->steps.items, *end = step ? step + program->steps.count : step; step < end; step++)
        step->routine(lanes, program->operands.items + step->operands, blocks);
}

static void fold_one_by_one(Fold fold, const char *values, size_t count, size_t first, Accumulator *total) {
    for (size_t i = 0; i < count; i++) {
        Accumulator one =
            fold_single(fold, scalar_unpack(fold.component, values + i * lane_size(fold.component)), first + i + 1);
        fold_merge(fold, total, &one);
    }
}

/* The lanes past the end repeat the elements before it: a zero there could send a function down its slow path. */
static void run_tail(const Program *program, const Kernel *kernel, const Launch *launch, void *room, size_t first,
                     size_t count, Accumulator *totals) {
    Lanes *lanes = room;
    char *block = (char *)room + tail_offset(program);
    for (size_t i = 0; i < program->array_count; i++) {
        size_t size = type_size(kernel_array_type(kernel, i));
        lanes[i] = (Lanes){block, BLOCK};
        if (i < kernel->inputs.count) {
            memcpy(block, (char *)launch->arrays[i] + first * size, count * size);
            for (size_t filled = count; filled < BLOCK; filled *= 2)
                memcpy(block + filled * size, block, size_min(filled, BLOCK - filled) * size);
        }
        block += BLOCK * size;
    }
    run_steps(program, lanes, 1);
    for (size_t i = kernel->inputs.count; i < program->array_count; i++) {
        size_t size = type_size(kernel_array_type(kernel, i));
        memcpy((char *)launch->arrays[i] + first * size, lanes[i].at, count * size);
    }
    for (uint32_t i = 0; i < kernel->folds.count; i++)
        fold_one_by_one(kernel->folds.items[i], lanes[program->folded.items[i]].at, count, first, &totals[i]);
}

void program_run(const Program *program, const Kernel *kernel, const Launch *launch, void *room, size_t first,
                 size_t end, Accumulator *totals) {
    Lanes *lanes = room;
    while (end - first >= BLOCK) {
        size_t blocks = size_min(end - first, program->tile) / BLOCK;
        for (size_t i = 0; i < program->array_count; i++)
            lanes[i] = (Lanes){(char *)launch->arrays[i] + first * type_size(kernel_array_type(kernel, i)), BLOCK};
        run_steps(program, lanes, blocks);
        for (uint32_t i = 0; i < kernel->folds.count; i++)
            program->routines->fold(kernel->folds.items[i])(lanes[program->folded.items[i]], blocks, (int64_t)first + 1,
                                                            &totals[i]);
        first += blocks * BLOCK;
    }
    if (first < end) run_tail(program, kernel, launch, room, first, end - first, totals);
}
