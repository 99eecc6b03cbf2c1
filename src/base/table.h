/* Hashing, and a table that numbers distinct byte strings from 0 in the order of their arrival.
 * Callers keep what belongs to a key in a list beside it, or in the entry's own value. */
#ifndef DEW_BASE_TABLE_H
#define DEW_BASE_TABLE_H

#include "base/memory.h"

#define NOT_FOUND UINT32_MAX

/* The same in every process. */
uint64_t hash_bytes(const void *bytes, size_t size);

typedef struct {
    uint32_t hash, offset, size;
    uint32_t value; /* the caller's; 0 at first */
} TableEntry;

/* A table starts zeroed. */
typedef struct {
    LIST(TableEntry) entries;
    LIST(char) keys;
    uint32_t *slots; /* an entry's number plus 1, or 0 */
    size_t slot_count;
} Table;

uint32_t table_find(const Table *table, const void *key, size_t size);
/* The key's number, which is new if it equals the count before. NOT_FOUND if memory ran out. */
uint32_t table_add(Table *table, const void *key, size_t size, Status *status);
/* The key's value, or 0 if it is not there. */
uint32_t table_value(const Table *table, const void *key, size_t size);
void table_free(Table *table);

static inline size_t table_footprint(const Table *table) {
    return table->entries.capacity * sizeof(TableEntry) + table->keys.capacity + table->slot_count * sizeof(uint32_t);
}

/* The key followed by a zero, valid until the next addition. */
static inline const char *table_key(const Table *table, uint32_t number) {
    return table->keys.items + table->entries.items[number].offset;
}

#endif
