/* Runs a program a tile at a time. A worker's room holds the table of lanes, a block for each constant and
 * uniform, the registers, and a block of each stream for the elements that do not fill one. */
#include <string.h>

#include "device/cpu/tile/program.h"

enum { BROADCAST_BYTES = BLOCK * 8, STEPS_PER_POLL = 1 << 12 };

static size_t table_bytes(const Program *program) {
    return size_round_up(((size_t)program_first_register(program) + program->register_count) * sizeof(Lanes), 64);
}

static size_t tail_offset(const Program *program) {
    return table_bytes(program) + (size_t)program->broadcasts.count * BROADCAST_BYTES +
           program->register_count * program->register_bytes;
}

size_t program_room(const Program *program, const Kernel *kernel) {
    size_t bytes = tail_offset(program);
    for (size_t i = 0; i < program->array_count; i++) bytes += BLOCK * type_size(kernel->arrays.items[i].type);
    return size_round_up(bytes, 64);
}

void program_prepare(const Program *program, const Kernel *kernel, const Launch *launch, void *room) {
    Lanes *lanes = room;
    char *next = (char *)room + table_bytes(program);
    for (uint32_t i = 0; i < program->array_count; i++) *lanes++ = (Lanes){launch->arrays[i], 0};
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

/* The elements being worked on. Where they do not fill their blocks, they are repeated. */
typedef struct {
    const Lanes *lanes;
    size_t first, count, blocks;
} Tile;

static void fill_positions(const Tile *tile, void *out, size_t size) {
    size_t lanes = tile->blocks * BLOCK;
    for (size_t i = 0; size == 4 && i < tile->count; i++) ((uint32_t *)out)[i] = (uint32_t)(tile->first + i);
    for (size_t i = 0; size == 8 && i < tile->count; i++) ((uint64_t *)out)[i] = tile->first + i;
    for (size_t i = tile->count; i < lanes; i++)
        memcpy((char *)out + i * size, (char *)out + (i - tile->count) * size, size);
}

/* Gives whether any lane is in the loop afterwards. */
static bool steer(const Tile *tile, StepKind kind, const uint32_t *operands) {
    int32_t any = 0;
    for (size_t block = 0; block < tile->blocks; block++) {
#define LANES(i) ((int32_t *)tile->lanes[operands[i]].at + block * tile->lanes[operands[i]].step)
        int32_t *active = LANES(0), *counter = LANES(1);
        const int32_t *last = kind == STEP_TEST ? counter : LANES(2);
        const int32_t *condition = kind == STEP_TEST                               ? counter
                                   : kind == STEP_ENTER && operands[3] != NO_LANES ? LANES(3)
                                                                                   : active;
        for (int i = 0; kind == STEP_ENTER && i < BLOCK; i++) active[i] = counter[i] <= last[i];
        /* A lane at its last round leaves without counting, so that no counter overflows. */
        for (int i = 0; kind == STEP_REPEAT && i < BLOCK; i++) {
            active[i] &= counter[i] < last[i];
            counter[i] += active[i];
        }
        for (int i = 0; i < BLOCK; i++) any |= active[i] &= condition[i];
    }
    return any;
}

/* The same for entering or repeating a loop whose counter is an i64. */
static bool steer_wide(const Tile *tile, StepKind kind, const uint32_t *operands) {
    int32_t any = 0;
    for (size_t block = 0; block < tile->blocks; block++) {
#define WIDE_LANES(i) ((int64_t *)tile->lanes[operands[i]].at + block * tile->lanes[operands[i]].step)
        int32_t *active = LANES(0);
        int64_t *counter = WIDE_LANES(1);
        const int64_t *last = WIDE_LANES(2);
        const int32_t *outer = kind == STEP_ENTER && operands[3] != NO_LANES ? LANES(3) : NULL;
        for (int i = 0; i < BLOCK; i++) {
            if (kind == STEP_ENTER) {
                active[i] = counter[i] <= last[i] && (!outer || outer[i]);
            } else {
                active[i] &= counter[i] < last[i];
                counter[i] += active[i];
            }
            any |= active[i];
        }
    }
    return any;
}

static bool any_lane_stays(const Tile *tile, const Step *step, const uint32_t *operands) {
    return step->is_wide ? steer_wide(tile, step->kind, operands) : steer(tile, step->kind, operands);
}

/* False if the poll has stopped it. */
static bool run_steps(const Program *program, const Tile *tile, const Poll *poll) {
    for (uint32_t at = 0, repeated = 0; at < program->steps.count; at++) {
        const Step *step = &program->steps.items[at];
        const uint32_t *operands = program->operands.items + step->operands;
        if (step->routine) {
            step->routine(tile->lanes, operands, tile->blocks);
        } else if (step->kind == STEP_POSITION) {
            fill_positions(tile, tile->lanes[operands[0]].at, operands[1]);
        } else if (any_lane_stays(tile, step, operands) == (step->kind == STEP_REPEAT)) {
            if (step->kind == STEP_REPEAT && (repeated += at - step->target) > STEPS_PER_POLL) {
                if (poll->stops(poll->argument)) return false;
                repeated = 0;
            }
            at = step->target;
        }
    }
    return true;
}

static void fold_one_by_one(Fold fold, const char *values, size_t count, size_t first, Accumulator *total) {
    for (size_t i = 0; i < count; i++) {
        Accumulator one =
            fold_single(fold, scalar_unpack(fold.component, values + i * lane_size(fold.component)), first + i + 1);
        fold_merge(fold, total, &one);
    }
}

/* The lanes past the end repeat the elements before it: a zero there could send a function down its slow path, and an
 * offset must be one that exists. */
static void run_tail(const Program *program, const Kernel *kernel, const Launch *launch, void *room, size_t first,
                     size_t count, Accumulator *totals, const Poll *poll) {
    Lanes *lanes = room;
    char *block = (char *)room + tail_offset(program);
    for (size_t i = 0; i < program->array_count; i++) {
        if (!kernel->arrays.items[i].is_streamed) continue;
        size_t size = type_size(kernel->arrays.items[i].type);
        lanes[i] = (Lanes){block, BLOCK};
        if (i < kernel->input_count) {
            memcpy(block, (char *)launch->arrays[i] + first * size, count * size);
            for (size_t filled = count; filled < BLOCK; filled *= 2)
                memcpy(block + filled * size, block, size_min(filled, BLOCK - filled) * size);
        }
        block += BLOCK * size;
    }
    if (!run_steps(program, &(Tile){lanes, first, count, 1}, poll)) return;
    for (size_t i = kernel->input_count; i < program->array_count; i++) {
        size_t size = type_size(kernel->arrays.items[i].type);
        if (kernel->arrays.items[i].is_streamed)
            memcpy((char *)launch->arrays[i] + first * size, lanes[i].at, count * size);
    }
    for (uint32_t i = 0; i < kernel->folds.count; i++)
        fold_one_by_one(kernel->folds.items[i], lanes[program->folded.items[i]].at, count, first, &totals[i]);
}

void program_run(const Program *program, const Kernel *kernel, const Launch *launch, void *room, size_t first,
                 size_t end, Accumulator *totals, const Poll *poll) {
    Lanes *lanes = room;
    while (end - first >= BLOCK) {
        size_t blocks = size_min(end - first, program->tile) / BLOCK;
        for (size_t i = 0; i < program->array_count; i++)
            if (kernel->arrays.items[i].is_streamed)
                lanes[i] = (Lanes){(char *)launch->arrays[i] + first * type_size(kernel->arrays.items[i].type), BLOCK};
        if (!run_steps(program, &(Tile){lanes, first, blocks * BLOCK, blocks}, poll)) return;
        for (uint32_t i = 0; i < kernel->folds.count; i++)
            program->routines->fold(kernel->folds.items[i])(lanes[program->folded.items[i]], blocks, (int64_t)first + 1,
                                                            &totals[i]);
        first += blocks * BLOCK;
    }
    if (first < end) run_tail(program, kernel, launch, room, first, end - first, totals, poll);
}
