#include "base/names.h"

#include <string.h>

#include "base/buffer.h"
#include "base/limits.h"

uint32_t names_claim(Table *names, const char *wanted, Status *status) {
    uint32_t fresh = names->entries.count;
    uint32_t first = table_add(names, wanted, strlen(wanted), status), number = first;
    char stem[LIMIT_NAME_BYTES - 16] = {0}; /* which leaves room for a suffix */
    if (first < fresh && strlen(wanted) >= sizeof stem)
        return names_claim(names, memcpy(stem, wanted, sizeof stem - 1), status);
    Buffer name = buffer_new(status);
    while (number < fresh) {
        /* The first holder counts the suffixes tried, which keeps many claims of one name linear. */
        buffer_clear(&name);
        buffer_format(&name, "%s_%u", wanted, ++names->entries.items[first].value);
        number = status_ok(status) ? table_add(names, buffer_text(&name), buffer_size(&name), status) : NOT_FOUND;
    }
    buffer_free(&name);
    return number;
}

enum { LONGEST = 32 };

static bool same_letter(char a, char b) { return (a | 32) == (b | 32); }

/* Letters to insert, drop, change or swap with a neighbour, whatever their case. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size) {
    uint8_t cost[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= a_size; i++)
        for (size_t j = 0; j <= b_size; j++) {
            size_t best = i + j;
            if (i && j) {
                best = size_min(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = size_min(best, cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = size_min(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    return cost[a_size][b_size];
}

void suggestion_offer(Suggestion *suggestion, const char *known) {
    size_t size = strlen(suggestion->misspelt), known_size = strlen(known);
    if (size > LONGEST || known_size > LONGEST) return;
    size_t distance = edit_distance(suggestion->misspelt, size, known, known_size);
    size_t allowed = size < 2 ? 0 : size < 6 ? 1 : 2;
    if (distance > allowed || (suggestion->best && distance >= suggestion->distance)) return;
    suggestion->best = known;
    suggestion->distance = distance;
}

bool names_listed(const char *words, const char *name) {
    size_t size = strlen(name);
    for (const char *at = words; size && (at = strstr(at + 1, name));)
        if (at[-1] == ' ' && at[size] == ' ') return true;
    return false;
}
