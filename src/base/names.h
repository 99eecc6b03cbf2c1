/* Sets of names, kept in a Table: choosing a name that is not taken, and guessing at a misspelt one. */
#ifndef DEW_BASE_NAMES_H
#define DEW_BASE_NAMES_H

#include "base/table.h"

/* Adds `wanted` to the table, or if that is taken `wanted_1`, `wanted_2`..., and gives its number. */
uint32_t names_claim(Table *names, const char *wanted, Status *status);

/* Offer it every known name. `best` is then the one that was probably meant, or NULL. */
typedef struct {
    const char *misspelt, *best;
    size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *known);

/* Whether `name` is among `words`, which have a space on both sides of each. */
bool names_listed(const char *words, const char *name);

#endif
