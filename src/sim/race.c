// A cell remembers its last plain write, and two each of its reads and of its other writes: the oldest that is not
// known to come before the rest, and the latest. A later access that races with any of them nearly always races with
// one of those two, since warps and blocks run one after another.
//
// This code runs on a thread's own stack. It only notes a race, and the scheduler fails the launch.

#include "race.h"
#include "lines.h"
#include "shadow.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MARKS = DEW_SIM_VOLATILE | DEW_SIM_ATOMIC };

static const struct module *module;

static struct {
    enum { NOTHING, RACE, NO_ROOM } kind;
    struct record earlier, later;
    struct dew_sim_index block;
    bool in_one_block;
    bool is_shared;
} found;

static struct moment moment_of(struct record record) { return (struct moment){record.time, record.thread}; }

// Another block's use of shared memory is the use of other memory.
static bool is_live(const struct region *region, struct record record) {
    return record.time && (!region->is_shared || order_is_in_block(moment_of(record)));
}

// Whether two accesses, one of them a write, need nothing to order them.
static bool may_meet(struct record earlier, unsigned access) {
    // A loop round atomicCAS starts from a plain read, and checks what that gave.
    if ((earlier.access == DEW_SIM_READ || access == DEW_SIM_READ) && (earlier.access | access) & DEW_SIM_COMPARING)
        return true;
    if (!(earlier.access & MARKS) || !(access & MARKS)) return false;
    return (earlier.access | access) & DEW_SIM_ATOMIC || order_is_in_warp(moment_of(earlier));
}

// A thread that has made a counter's last atomic may reset it, and so may its block once that has been shared.
static bool may_reset(const struct region *region, size_t cell) {
    struct record oldest = *shadow_record(region, MARKED_WRITES, cell);
    struct record other = *shadow_record(region, MARKED_WRITES + 1, cell);
    struct record latest = other.time >= oldest.time ? other : oldest;
    return is_live(region, latest) && latest.access & DEW_SIM_ATOMIC && order_is_before(moment_of(latest));
}

static void compare(const struct region *region, struct record earlier, struct record later) {
    if (!is_live(region, earlier) || may_meet(earlier, later.access) || order_is_before(moment_of(earlier))) return;
    if (found.kind != NOTHING) return;
    found.kind = RACE;
    found.earlier = earlier;
    found.later = later;
    found.block = module->registers->block;
    found.in_one_block = order_is_in_block(moment_of(earlier));
    found.is_shared = region->is_shared;
}

// Puts a record into one of the two planes from `first`.
static void remember(const struct region *region, int first, size_t cell, struct record record) {
    struct record *oldest = shadow_record(region, first, cell);
    bool is_as_strict = record.access == oldest->access || !(record.access & MARKS);
    if (!is_live(region, *oldest) || (is_as_strict && order_is_before(moment_of(*oldest))))
        *oldest = record;
    else
        *shadow_record(region, first + 1, cell) = record;
}

static void touch_cell(const struct region *region, size_t cell, struct record record) {
    bool writes = record.access & DEW_SIM_WRITE, is_marked = record.access & MARKS;
    for (int plane = MARKED_WRITES; is_marked && plane < READS; plane++) {
        struct record write = *shadow_record(region, plane, cell);
        if (is_live(region, write) && write.access & DEW_SIM_ATOMIC) order_acquire(moment_of(write));
    }
    if (writes && !is_marked && may_reset(region, cell))
        for (int plane = MARKED_WRITES; plane < READS; plane++)
            *shadow_record(region, plane, cell) = (struct record){0};
    for (int plane = 0; plane < (writes ? PLANES : READS); plane++)
        compare(region, *shadow_record(region, plane, cell), record);

    if (writes && !is_marked)
        *shadow_record(region, PLAIN_WRITE, cell) = record;
    else
        remember(region, writes ? MARKED_WRITES : READS, cell, record);
}

static void touch(const void *address, size_t size, unsigned access, const void *site) {
    struct region *region = shadow_find((uintptr_t)address);
    if (!region || !size || (region->is_read_only && !(access & DEW_SIM_WRITE))) return;
    region->is_read_only = false;
    size_t offset = (uintptr_t)address - region->start;
    if (size > region->size - offset) size = region->size - offset;
    if (!shadow_prepare(region, offset, size) || order_is_lost()) {
        if (found.kind == NOTHING) found.kind = NO_ROOM;
        return;
    }

    // The first volatile write after a fence may be raising a flag.
    if (access == (DEW_SIM_WRITE | DEW_SIM_VOLATILE) && order_has_unreleased(!region->is_shared))
        access |= DEW_SIM_ATOMIC;
    if (access & DEW_SIM_ATOMIC) order_release();
    struct moment now = order_now();
    struct record record = {
        .time = now.time, .site = (const char *)site - module->start, .thread = now.thread, .access = access};
    for (size_t cell = offset >> region->shift; cell < (offset + size) >> region->shift; cell++)
        touch_cell(region, cell, record);
}

static void add_arguments(const struct launch *launch) {
    const char *letters = launch->function->kernel->parameters;
    for (int i = 0; letters[i]; i++) {
        if (letters[i] == 'v') continue;
        uintptr_t address;
        memcpy(&address, launch->arguments[i], sizeof address);
        shadow_add_argument(address, letters[i] == 'c');
    }
}

enum status race_start(const struct launch *launch) {
    module = launch->function->module;
    found.kind = NOTHING;
    order_start(module->registers->warp_size);
    const char *wanted = getenv("DEW_SIM_RACES");
    if (wanted && strcmp(wanted, "0") == 0) return SUCCESS;
    if (wanted && *wanted && strcmp(wanted, "1") != 0)
        return fail(INVALID_VALUE, "DEW_SIM_RACES must be 0 or 1, not '%.40s'", wanted);
    shadow_start(module);
    add_arguments(launch);
    module->registers->touch = touch;
    module->registers->fence = order_fence;
    return SUCCESS;
}

void race_finish(void) {
    shadow_finish();
    order_finish();
}

bool race_is_found(void) { return found.kind != NOTHING; }

struct phrase {
    char text[176];
};

static struct phrase describe_access(const struct launch *launch, struct record record, const char *block) {
    struct dew_sim_index size = launch->block;
    const char *verb = record.access & DEW_SIM_WRITE ? "wrote" : "read";
    if ((record.access & MARKS) == DEW_SIM_ATOMIC) verb = "atomically changed";
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "thread (%u, %u, %u) of %s %s it at %s", record.thread % size.x,
             record.thread / size.x % size.y, record.thread / size.x / size.y, block, verb,
             line_of(module, record.site).text);
    return phrase;
}

enum status race_report(const struct launch *launch) {
    if (found.kind == NO_ROOM)
        return fail(LAUNCH_FAILED, "the launch is too large to check; DEW_SIM_RACES=0 turns the check off");
    char block[48];
    snprintf(block, sizeof block, "block (%u, %u, %u)", found.block.x, found.block.y, found.block.z);
    struct phrase earlier = describe_access(launch, found.earlier, found.in_one_block ? block : "another block");
    struct phrase later = describe_access(launch, found.later, block);
    return fail(LAUNCH_FAILED,
                "a race on %s memory in %.100s: %s, and %s, with no barrier, or fence and atomic, between",
                found.is_shared ? "shared" : "global", launch->function->kernel->name, earlier.text, later.text);
}
