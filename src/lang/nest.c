#include "lang/nest.h"

#include "base/limits.h"

bool nest_open(Nest *nest, uint32_t count, Status *status) {
    *nest = (Nest){NEW(Nested, count, status), count, status};
    for (uint32_t i = 0; nest->nodes && i < count; i++) nest->nodes[i].loop = nest->nodes[i].outer = NO_LOOP;
    return nest->nodes != NULL;
}

void nest_pair(Nest *nest, uint32_t head, uint32_t end) {
    nest->nodes[head].loop = head;
    nest->nodes[head].end = end;
}

static bool is_end(const Nest *nest, uint32_t node) {
    uint32_t loop = nest->nodes[node].loop;
    return loop != NO_LOOP && nest->nodes[loop].end == node;
}

uint32_t nest_home(const Nest *nest, uint32_t node) {
    uint32_t loop = nest->nodes[node].loop;
    return is_end(nest, node) ? nest->nodes[loop].outer : loop;
}

static bool fail_depth(Nest *nest) {
    return status_fail(nest->status, "loops nest past the limit of %d levels", LIMIT_LOOP_DEPTH);
}

/* Of two loops that one node depends on, the one that ends first is inside the other. So this merges two chains of
 * loops, each sorted by where they end. */
void nest_use(Nest *nest, uint32_t user, uint32_t operand) {
    Nested *nodes = nest->nodes;
    uint32_t *link = &nodes[user].loop, loop = nest_home(nest, operand);
    if (loop != NO_LOOP && nodes[loop].end < user)
        status_fail(nest->status, "a loop's counter or state is used outside that loop");
    for (int depth = 0; loop != NO_LOOP && *link != loop && status_ok(nest->status); depth++) {
        if (depth > LIMIT_LOOP_DEPTH) fail_depth(nest);
        uint32_t other = *link;
        if (other == NO_LOOP || nodes[loop].end < nodes[other].end) {
            *link = loop;
            loop = other;
        }
        link = &nodes[*link].outer;
    }
}

/* Nodes are placed from the last to the first. Meanwhile a head's position is where its loop has been filled down to.
 */
bool nest_arrange(Nest *nest) {
    Nested *nodes = nest->nodes;
    for (uint32_t i = 0; i < nest->count && status_ok(nest->status); i++) {
        uint32_t home = nest_home(nest, i);
        if (home != NO_LOOP) nodes[home].size += is_end(nest, i) ? nodes[nodes[i].loop].size + 1 : 1;
    }
    for (uint32_t i = nest->count, outermost = i; i-- && status_ok(nest->status);) {
        uint32_t home = nest_home(nest, i), *filled = home == NO_LOOP ? &outermost : &nodes[home].position;
        nodes[i].position = --*filled;
        if (!is_end(nest, i)) continue;
        nodes[nodes[i].loop].position = *filled;
        *filled -= nodes[nodes[i].loop].size;
        for (int depth = 1; home != NO_LOOP; home = nodes[home].outer)
            if (++depth > LIMIT_LOOP_DEPTH) return fail_depth(nest);
    }
    return status_ok(nest->status);
}
