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

size_t program_measure_room(const Program *program, const Kernel *kernel) {
    size_t bytes = tail_offset(program);
    for (size_t i = 0; i < program->array_count; i++) bytes += BLOCK * type_size(kernel->arrays.items[i].type);
    return size_round_up(bytes, 64);
}

static void broadcast(const Instruction *leaf, Scalar value, uint64_t *block) {
    uint64_t bits = lane_bits(leaf->component, value);
    for (size_t i = 0; i < BLOCK * lane_size(leaf->component) / sizeof bits; i++) block[i] = bits;
}

void program_prepare(const Program *program, const Scalar *uniforms, void *room) {
    Lanes *lanes = (Lanes *)room + program->array_count;
    char *next = (char *)room + table_bytes(program);
    for (uint32_t i = 0; i < program->broadcasts.count; i++, next += BROADCAST_BYTES) {
        const Instruction *leaf = &program->broadcasts.items[i];
        *lanes = (Lanes){next, 0};
        broadcast(leaf, leaf->op == OP_CONSTANT ? leaf->value : uniforms[leaf->slot], lanes++->at);
    }
    for (uint32_t i = 0; i < program->register_count; i++, next += program->register_bytes)
        *lanes++ = (Lanes){next, BLOCK};
}

void program_set_uniforms(const Program *program, const Scalar *uniforms, uint32_t first, uint32_t end, void *room) {
    const Lanes *lanes = (Lanes *)room + program->array_count;
    for (uint32_t i = 0; i < program->broadcasts.count; i++) {
        const Instruction *leaf = &program->broadcasts.items[i];
        if (leaf->op == OP_UNIFORM && leaf->slot >= first && leaf->slot < end)
            broadcast(leaf, uniforms[leaf->slot], lanes[i].at);
    }
}

/* The elements being worked on. Where they do not fill their blocks, they are repeated. */
typedef struct {
    const Lanes *lanes;
    size_t first, count, blocks;
    const Bins *bins;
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

static bool any_lane_takes(const Tile *tile, const uint32_t *operands) {
    int32_t any = 0;
    for (size_t block = 0; block < tile->blocks; block++) {
        int32_t *active = LANES(0);
        const int32_t *condition = LANES(1), *outer = operands[2] == NO_LANES ? condition : LANES(2);
        for (int i = 0; i < BLOCK; i++) {
            active[i] = condition[i] & outer[i];
            any |= active[i];
        }
    }
    return any;
}

static bool any_lane_stays(const Tile *tile, const Step *step, const uint32_t *operands) {
    if (step->kind == STEP_BRANCH) return any_lane_takes(tile, operands);
    return step->is_wide ? steer_wide(tile, step->kind, operands) : steer(tile, step->kind, operands);
}

static void deposit(const Tile *tile, const uint32_t *operands) {
    Lanes places = tile->lanes[operands[0]], values = tile->lanes[operands[1]];
    for (size_t block = 0; block < tile->blocks; block++) {
        const char *own_places = (char *)places.at + block * places.step * operands[2];
        const char *own_values = (char *)values.at + block * values.step * operands[3];
        tile->bins->deposit(tile->bins, own_places, own_values, size_min(tile->count, BLOCK));
    }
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
        } else if (step->kind == STEP_DEPOSIT) {
            deposit(tile, operands);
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

/* The lanes past the end repeat the elements before it: a zero there could send a function down its slow path, and an
 * offset must be one that exists. */
static bool run_tail(const Program *program, const Kernel *kernel, const Span *span, size_t done, const Poll *poll,
                     void *room) {
    Lanes *lanes = room;
    char *block = (char *)room + tail_offset(program);
    size_t count = span->count - done;
    for (size_t i = 0; i < program->array_count; i++) {
        lanes[i] = (Lanes){span->addresses[i], 0};
        if (!kernel->arrays.items[i].is_streamed) continue;
        size_t size = type_size(kernel->arrays.items[i].type);
        lanes[i] = (Lanes){block, BLOCK};
        if (i < kernel->input_count) {
            memcpy(block, span->addresses[i] + done * size, count * size);
            for (size_t filled = count; filled < BLOCK; filled *= 2)
                memcpy(block + filled * size, block, size_min(filled, BLOCK - filled) * size);
        }
        block += BLOCK * size;
    }
    if (!run_steps(program, &(Tile){lanes, span->position + done, count, 1, span->bins}, poll)) return false;
    for (size_t i = kernel->input_count; i < program->array_count; i++) {
        size_t size = type_size(kernel->arrays.items[i].type);
        memcpy(span->addresses[i] + done * size, lanes[i].at, count * size);
    }
    return true;
}

bool program_run(const Program *program, const Kernel *kernel, const Span *span, const Poll *poll, void *room) {
    Lanes *lanes = room;
    size_t done = 0;
    while (span->count - done >= BLOCK) {
        size_t blocks = size_min(span->count - done, program->tile) / BLOCK;
        for (size_t i = 0; i < program->array_count; i++) {
            KernelArray array = kernel->arrays.items[i];
            lanes[i] = (Lanes){span->addresses[i] + (array.is_streamed ? done * type_size(array.type) : 0), BLOCK};
        }
        if (!run_steps(program, &(Tile){lanes, span->position + done, blocks * BLOCK, blocks, span->bins}, poll))
            return false;
        done += blocks * BLOCK;
    }
    return done == span->count || run_tail(program, kernel, span, done, poll, room);
}
