/* A list that runs through its members, and closes on a link of its owner's. A member leaves it without a search. */
#ifndef DEW_RUNTIME_RING_H
#define DEW_RUNTIME_RING_H

#include <stdbool.h>

typedef struct Link Link;
struct Link {
    Link *previous, *next;
};

static inline void ring_open(Link *ring) { *ring = (Link){.previous = ring, .next = ring}; }
static inline bool ring_is_empty(const Link *ring) { return ring->next == ring; }

static inline void ring_append(Link *ring, Link *member) {
    *member = (Link){.previous = ring->previous, .next = ring};
    ring->previous->next = member;
    ring->previous = member;
}

/* It may leave a second time. */
static inline void ring_leave(Link *member) {
    member->previous->next = member->next;
    member->next->previous = member->previous;
    ring_open(member);
}

#endif
