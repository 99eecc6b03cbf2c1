/* Register allocation as for straight-line code, since no register is in use where a loop begins or ends. When
 * registers run out, the vector whose next use is furthest away gives up its own; it is stored first unless it has a
 * home. An arm ends by putting every vector back where it was at the start, so skipping it costs nothing. */
#include "device/cpu/native/machine.h"

enum { MOST_REGISTERS = 32, NO_REGISTER = -1 };
#define NEVER UINT32_MAX

/* A vector in memory is loaded, rather than used there, if it is needed again this soon. */
enum { SOON = 16 };

typedef struct {
    uint32_t next_use;
    int reg;
    /* Its home is a slot, to be reused once it is dead, if this is how many loops have begun. One that began later may
     * need it again. */
    uint32_t spilled_at;
} Life;

/* The registers as an arm began. */
typedef struct {
    Vector holders[MOST_REGISTERS];
    uint32_t homeless; /* a bit for each whose vector was nowhere else */
    size_t spills;     /* so far, if the arm's own do not count; else SIZE_MAX */
} Snapshot;

/* When an operation's result and sources are next used after it. */
typedef struct {
    uint32_t result, sources[3];
} NextUses;

typedef struct {
    Machine *machine;
    Life *lives;
    int registers; /* that it may use now */
    Vector holders[MOST_REGISTERS];
    LIST(int32_t) free_slots;
    uint32_t loops; /* that have begun, from 1 */
    LIST(Snapshot) arms;
} Allocator;

static Location in_register(int reg) { return (Location){IN_REGISTER, (uint16_t)reg, 0}; }
static Location *home_of(const Allocator *allocator, Vector vector) {
    return &allocator->machine->vectors.items[vector].home;
}

static Location location_of(const Allocator *allocator, Vector vector) {
    int reg = allocator->lives[vector].reg;
    return reg == NO_REGISTER ? *home_of(allocator, vector) : in_register(reg);
}

static void place(Allocator *allocator, Placed placed) {
    (void)LIST_PUSH(allocator->machine->placed, placed, allocator->machine->status);
}

static void vacate(Allocator *allocator, int reg) {
    allocator->lives[allocator->holders[reg]].reg = NO_REGISTER;
    allocator->holders[reg] = 0;
}

static void give_slot(Allocator *allocator, Vector vector) {
    Machine *machine = allocator->machine;
    int32_t slot = (int32_t)machine->frame_bytes;
    if (allocator->free_slots.count)
        slot = allocator->free_slots.items[--allocator->free_slots.count];
    else
        machine->frame_bytes += machine->vector_bytes;
    *home_of(allocator, vector) = (Location){IN_FRAME, 0, slot};
    allocator->lives[vector].spilled_at = allocator->loops;
}

static void release_slot(Allocator *allocator, Vector vector) {
    Life *life = &allocator->lives[vector];
    if (life->spilled_at == allocator->loops)
        (void)LIST_PUSH(allocator->free_slots, home_of(allocator, vector)->offset, allocator->machine->status);
    life->spilled_at = 0;
}

static void store(Allocator *allocator, Vector vector, Location from) {
    place(allocator, (Placed){allocator->machine->store, .sources = {*home_of(allocator, vector), from}});
}

static void evict(Allocator *allocator, int reg) {
    Vector vector = allocator->holders[reg];
    if (vector && home_of(allocator, vector)->kind == NOWHERE) {
        give_slot(allocator, vector);
        store(allocator, vector, in_register(reg));
        allocator->machine->spills++;
    }
    vacate(allocator, reg);
}

static int free_register(const Allocator *allocator) {
    for (int reg = 0; reg < allocator->registers; reg++)
        if (!allocator->holders[reg]) return reg;
    return NO_REGISTER;
}

/* One that needs no store counts as twice as far from its next use. `kept` has a bit for each register to leave. */
static int take_register(Allocator *allocator, uint32_t now, uint32_t kept) {
    int best = free_register(allocator);
    if (best != NO_REGISTER) return best;
    uint32_t furthest = 0;
    for (int reg = 0; reg < allocator->registers; reg++) {
        Vector vector = allocator->holders[reg];
        uint32_t distance = (allocator->lives[vector].next_use - now) << (home_of(allocator, vector)->kind != NOWHERE);
        if (!(kept >> reg & 1) && (best == NO_REGISTER || distance > furthest)) {
            best = reg;
            furthest = distance;
        }
    }
    evict(allocator, best);
    return best;
}

static void hold(Allocator *allocator, int reg, Vector vector) {
    allocator->holders[reg] = vector;
    allocator->lives[vector].reg = reg;
}

static void load(Allocator *allocator, int reg, Vector vector) {
    Placed placed = {allocator->machine->load, .result = in_register(reg), .sources = {*home_of(allocator, vector)}};
    place(allocator, placed);
    hold(allocator, reg, vector);
}

static uint32_t registers_of_sources(const Allocator *allocator, const Operation *operation) {
    uint32_t kept = 0;
    for (int i = 0; i < 3; i++) {
        int reg = allocator->lives[operation->sources[i]].reg;
        if (reg != NO_REGISTER) kept |= 1U << reg;
    }
    return kept;
}

static bool needs_loading(const Allocator *allocator, Vector vector) {
    return vector && location_of(allocator, vector).kind != IN_REGISTER &&
           !allocator->machine->vectors.items[vector].address;
}

/* Of several that could stay in memory, the one that is not needed again for longest does. */
static int source_left_in_memory(const Allocator *allocator, const Operation *operation, const NextUses *next,
                                 uint32_t now) {
    int best = -1;
    for (int i = 0; i < 3; i++) {
        const Vector *sources = operation->sources;
        bool repeated = sources[i] == sources[(i + 1) % 3] || sources[i] == sources[(i + 2) % 3];
        if (operation->in_memory >> i & 1 && needs_loading(allocator, sources[i]) && !repeated &&
            (best < 0 || next->sources[i] >= next->sources[best]))
            best = i;
    }
    return best >= 0 && next->sources[best] - now <= SOON && free_register(allocator) != NO_REGISTER ? -1 : best;
}

static void load_sources(Allocator *allocator, const Operation *operation, const NextUses *next, uint32_t now) {
    int left = source_left_in_memory(allocator, operation, next, now);
    for (int i = 0; i < 3; i++) {
        Vector vector = operation->sources[i];
        bool is_replaced = operation->traits & REPLACES && i == 0;
        if (i == left || is_replaced || !needs_loading(allocator, vector)) continue;
        load(allocator, take_register(allocator, now, registers_of_sources(allocator, operation)), vector);
    }
}

/* A source that dies here gives its register. Failing that one is copied, from memory if there is one there. */
static int overwritten_register(Allocator *allocator, const Operation *operation, const NextUses *next, uint32_t now,
                                Placed *placed) {
    int copied = 0;
    for (int i = 0; i < (operation->traits & OVERWRITES_FIRST ? 1 : 3); i++) {
        int reg = allocator->lives[operation->sources[i]].reg;
        if (reg != NO_REGISTER && next->sources[i] == NEVER) return reg;
        if (placed->sources[i].kind != IN_REGISTER) copied = i;
    }
    int reg = take_register(allocator, now, registers_of_sources(allocator, operation));
    place(allocator,
          (Placed){allocator->machine->load, .result = in_register(reg), .sources = {placed->sources[copied]}});
    placed->sources[copied] = in_register(reg);
    return reg;
}

static void begin_arm(Allocator *allocator, bool is_seldom) {
    Snapshot snapshot = {.spills = is_seldom ? allocator->machine->spills : SIZE_MAX};
    for (int reg = 0; reg < MOST_REGISTERS; reg++) {
        Vector vector = snapshot.holders[reg] = allocator->holders[reg];
        if (vector && home_of(allocator, vector)->kind == NOWHERE) snapshot.homeless |= 1U << reg;
    }
    (void)LIST_PUSH(allocator->arms, snapshot, allocator->machine->status);
}

/* A vector that has left its register has a home. Where the arm gave it that, it is empty when the arm is skipped. */
static void end_arm(Allocator *allocator) {
    if (!allocator->arms.count) return;
    const Snapshot *snapshot = &allocator->arms.items[--allocator->arms.count];
    for (int reg = 0; reg < MOST_REGISTERS; reg++)
        if (allocator->holders[reg] != snapshot->holders[reg]) vacate(allocator, reg);
    for (int reg = 0; reg < MOST_REGISTERS; reg++) {
        Vector vector = snapshot->holders[reg];
        if (!vector || allocator->lives[vector].next_use == NEVER) continue;
        if (!allocator->holders[reg]) load(allocator, reg, vector);
        if (!(snapshot->homeless >> reg & 1)) continue;
        release_slot(allocator, vector);
        *home_of(allocator, vector) = (Location){.kind = NOWHERE};
    }
    if (snapshot->spills != SIZE_MAX) allocator->machine->spills = snapshot->spills;
}

static void replace(Allocator *allocator, Vector vector, Location value) {
    if (home_of(allocator, vector)->kind == NOWHERE) give_slot(allocator, vector);
    store(allocator, vector, value);
    if (allocator->lives[vector].reg != NO_REGISTER) vacate(allocator, allocator->lives[vector].reg);
}

static void obey_traits(Allocator *allocator, const Operation *operation) {
    for (int reg = 0; operation->traits & CLOBBERS && reg < allocator->registers; reg++) evict(allocator, reg);
    if (operation->traits & BEGINS_LOOP) allocator->loops++;
    if (operation->traits & RESERVES)
        allocator->registers = (int)allocator->machine->register_count - operation->immediate;
    if (operation->traits & BEGINS_ARM) begin_arm(allocator, operation->immediate);
    if (operation->traits & ENDS_ARM) end_arm(allocator);
}

static void allocate_operation(Allocator *allocator, const Operation *operation, const NextUses *next, uint32_t now) {
    Placed placed = {operation->opcode, operation->immediate, .result = *home_of(allocator, operation->result)};
    if (!(operation->traits & IN_PLACE)) load_sources(allocator, operation, next, now);
    for (int i = 0; i < 3; i++) placed.sources[i] = location_of(allocator, operation->sources[i]);
    int reg =
        operation->traits & OVERWRITES ? overwritten_register(allocator, operation, next, now, &placed) : NO_REGISTER;
    for (int i = 0; i < 3; i++) {
        Life *life = &allocator->lives[operation->sources[i]];
        life->next_use = next->sources[i];
        if (life->next_use == NEVER && life->reg != NO_REGISTER) vacate(allocator, life->reg);
    }
    obey_traits(allocator, operation);
    if (operation->result && placed.result.kind == NOWHERE) {
        if (reg == NO_REGISTER) reg = take_register(allocator, now, 0);
        hold(allocator, reg, operation->result);
        allocator->lives[operation->result].next_use = next->result;
        placed.result = in_register(reg);
    }
    if (operation->traits & REPLACES)
        replace(allocator, operation->sources[0], placed.sources[1]);
    else
        place(allocator, placed);
    /* Only now, lest a vector evicted for the result be stored over a source. */
    for (int i = 0; i < 3; i++)
        if (next->sources[i] == NEVER) release_slot(allocator, operation->sources[i]);
}

static bool is_needed(const Operation *operation, const NextUses *next) {
    return operation->traits & HAS_EFFECT || next->result != NEVER;
}

static void find_next_uses(const Machine *machine, Life *lives, NextUses *nexts) {
    for (uint32_t i = 0; i < machine->vectors.count; i++) lives[i] = (Life){.next_use = NEVER, .reg = NO_REGISTER};
    for (uint32_t at = machine->operations.count; at--;) {
        const Operation *operation = &machine->operations.items[at];
        Vector result = operation->traits & REPLACES ? operation->sources[0] : operation->result;
        nexts[at].result = result ? lives[result].next_use : NEVER;
        if (!is_needed(operation, &nexts[at])) continue;
        for (int i = 0; i < 3; i++) nexts[at].sources[i] = lives[operation->sources[i]].next_use;
        for (int i = 0; i < 3; i++) lives[operation->sources[i]].next_use = at;
    }
}

bool machine_allocate(Machine *machine) {
    Allocator allocator = {.machine = machine,
                           .lives = NEW(Life, machine->vectors.count, machine->status),
                           .registers = (int)machine->register_count,
                           .loops = 1};
    NextUses *nexts = NEW(NextUses, machine->operations.count, machine->status);
    if (allocator.lives && nexts && status_ok(machine->status)) {
        find_next_uses(machine, allocator.lives, nexts);
        for (uint32_t at = 0; at < machine->operations.count; at++)
            if (is_needed(&machine->operations.items[at], &nexts[at]))
                allocate_operation(&allocator, &machine->operations.items[at], &nexts[at], at);
    }
    free(nexts);
    free(allocator.lives);
    free(allocator.free_slots.items);
    free(allocator.arms.items);
    return status_ok(machine->status);
}

void machine_free(Machine *machine) {
    free(machine->vectors.items);
    free(machine->operations.items);
    free(machine->placed.items);
    buffer_free(&machine->constants);
}
