#include "base/table.h"

#include <string.h>

static uint64_t stir(uint64_t value) {
    value *= 0x9e3779b97f4a7c15ULL;
    return value ^ (value >> 29);
}

static uint64_t hash_from(uint64_t seed, const void *bytes, size_t size) {
    uint64_t hash = stir(size + seed);
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = 0;
        if (size - at >= 8)
            memcpy(&word, (const char *)bytes + at, 8);
        else
            memcpy(&word, (const char *)bytes + at, size - at);
        hash = stir(stir(hash ^ word));
    }
    return hash;
}

uint64_t hash_bytes(const void *bytes, size_t size) { return hash_from(1, bytes, size); }

/* An address differs from process to process, so nobody can write a text whose names or numbers all collide. */
static uint32_t hash_key(const void *key, size_t size) { return (uint32_t)hash_from((uintptr_t)&stir, key, size); }

/* The slot that holds the key, or the empty one where it belongs. */
static uint32_t *find_slot(const Table *table, const void *key, size_t size, uint32_t hash) {
    for (size_t at = hash;; at++) {
        uint32_t *slot = &table->slots[at & (table->slot_count - 1)];
        if (!*slot) return slot;
        const TableEntry *entry = &table->entries.items[*slot - 1];
        if (entry->hash == hash && entry->size == size && !memcmp(table_key(table, *slot - 1), key, size)) return slot;
    }
}

static bool grow(Table *table, Status *status) {
    size_t count = size_max(64, table->slot_count * 4);
    uint32_t *slots = NEW(uint32_t, count, status);
    if (!slots) return false;
    for (uint32_t i = 0; i < table->entries.count; i++) {
        size_t at = table->entries.items[i].hash;
        while (slots[at & (count - 1)]) at++;
        slots[at & (count - 1)] = i + 1;
    }
    free(table->slots);
    table->slots = slots;
    table->slot_count = count;
    return true;
}

uint32_t table_find(const Table *table, const void *key, size_t size) {
    return table->slots ? *find_slot(table, key, size, hash_key(key, size)) - 1 : NOT_FOUND;
}

uint32_t table_value(const Table *table, const void *key, size_t size) {
    uint32_t number = table_find(table, key, size);
    return number < table->entries.count ? table->entries.items[number].value : 0;
}

uint32_t table_add(Table *table, const void *key, size_t size, Status *status) {
    if (table->entries.count >= table->slot_count / 2 && !grow(table, status)) return NOT_FOUND;
    TableEntry entry = {hash_key(key, size), table->keys.count, (uint32_t)size, 0};
    uint32_t *slot = find_slot(table, key, size, entry.hash);
    if (*slot) return *slot - 1;
    if (!LIST_RESERVE(table->keys, size + 1, status) || !LIST_PUSH(table->entries, entry, status)) return NOT_FOUND;
    memcpy(table->keys.items + entry.offset, key, size);
    table->keys.items[entry.offset + size] = '\0';
    table->keys.count += entry.size + 1;
    *slot = table->entries.count;
    return *slot - 1;
}

void table_free(Table *table) {
    free(table->entries.items);
    free(table->keys.items);
    free(table->slots);
    *table = (Table){0};
}
