#include "io/scratch.h"

#include <string.h>

bool scratch_reserve(Scratch *scratch, Runtime *runtime, size_t size, Status *status) {
    size_t held = scratch->charge.bytes;
    if (scratch->bytes && size <= held) return true;
    Budget *budget = &runtime->library.budget;
    if (!budget_check(budget, size - held, status)) return false;
    /* Doubling keeps growth linear, but must not be what passes the cap. */
    size_t spare = room_under(budget->limit, budget->used + size - held);
    size = size_max(size, held + size_min(held, spare / 2));
    runtime_trim_pools(runtime, size - held);
    char *bytes = held ? realloc(scratch->bytes, size) : calloc(size, 1);
    if (!bytes) {
        status_no_memory(status);
        return false;
    }
    if (held) memset(bytes + held, 0, size - held);
    scratch->bytes = bytes;
    charge_add(&scratch->charge, budget, size - held);
    return true;
}

void scratch_free(Scratch *scratch) {
    free(scratch->bytes);
    scratch->bytes = NULL;
    charge_refund(&scratch->charge);
}

bool strings_add(Strings *strings, Runtime *runtime, const char *text, size_t size, Status *status) {
    if (!scratch_reserve(&strings->room, runtime, strings->size + size + 1, status)) return false;
    char *place = (char *)strings->room.bytes + strings->size;
    memcpy(place, text, size);
    place[size] = 0;
    strings->size += size + 1;
    strings->count++;
    return true;
}

const char *strings_next(const Strings *strings, const char *text) {
    return text ? text + strlen(text) + 1 : strings->room.bytes;
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool strings_sort(Strings *strings, Runtime *runtime, Status *status) {
    const char **texts = NEW(const char *, strings->count, status);
    if (!texts) return false;
    for (size_t i = 0; i < strings->count; i++) texts[i] = strings_next(strings, i ? texts[i - 1] : NULL);
    qsort(texts, strings->count, sizeof *texts, compare_texts);
    Strings sorted = {0};
    for (size_t i = 0; i < strings->count && status_ok(status); i++)
        strings_add(&sorted, runtime, texts[i], strlen(texts[i]), status);
    free(texts);
    scratch_free(&strings->room);
    *strings = sorted;
    return status_ok(status);
}

bool io_go_on(const Runtime *runtime, Status *status) {
    const Poll *poll = &runtime->context.poll;
    if (!status_ok(status)) return false;
    return !poll->stops(poll->argument) || poll_fail(status);
}
