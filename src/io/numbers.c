#include "io/numbers.h"

#include <inttypes.h>

#include "base/half.h"
#include "base/number.h"

/* The tests of a type are constants in each case. */
#define UNPACK(NAME, name, kind, Stored, computed) \
    case NAME: \
        for (size_t i = 0; i < count; i++) { \
            Stored stored; \
            memcpy(&stored, (const char *)bytes + i * sizeof stored, sizeof stored); \
            if (is_float(NAME)) \
                numbers[i].real = (NAME) == F16 ? half_decode((uint32_t)stored) : (double)stored; \
            else \
                numbers[i].whole = (NAME) == BOOL ? stored != 0 : (int64_t)stored; \
        } \
        break;

void numbers_unpack(Scalar *numbers, size_t count, Component from, const void *bytes) {
    switch (from) { COMPONENTS(UNPACK) }
}

#define PACK(NAME, name, kind, Stored, computed) \
    case NAME: \
        for (size_t i = 0; i < count; i++) { \
            Stored stored = (NAME) == F16    ? (Stored)half_encode(numbers[i].real) \
                            : is_float(NAME) ? (Stored)numbers[i].real \
                                             : (Stored)numbers[i].whole; \
            memcpy((char *)bytes + i * sizeof stored, &stored, sizeof stored); \
        } \
        break;

void numbers_pack(const Scalar *numbers, size_t count, Component to, void *bytes) {
    switch (to) { COMPONENTS(PACK) }
}

/* Through f64 an i64 would be rounded twice on its way to f32. */
static void make_real(Scalar *numbers, size_t count, Component to) {
    for (size_t i = 0; i < count; i++) numbers[i].real = to == F32 ? (float)numbers[i].whole : (double)numbers[i].whole;
}

static bool make_whole(Scalar *numbers, size_t count, Component from, Component to, Status *status) {
    int64_t lowest = component_lowest(to), highest = component_highest(to);
    for (size_t i = 0; i < count; i++) {
        if (is_float(from)) {
            double real = numbers[i].real;
            if (!(real >= -0x1p63 && real < 0x1p63) || real != (double)(int64_t)real)
                return status_fail(status, "it holds %s, which is not a whole number that fits %s",
                                   number_write(real, from != F64).text, component_name(to));
            numbers[i].whole = (int64_t)real;
        }
        if (numbers[i].whole < lowest || numbers[i].whole > highest)
            return status_fail(status, "it holds %" PRId64 ", which does not fit %s", numbers[i].whole,
                               component_name(to));
    }
    return true;
}

bool numbers_convert(Scalar *numbers, size_t count, Component from, Component to, Status *status) {
    if (!is_float(to)) return component_widens(from, to) || make_whole(numbers, count, from, to, status);
    if (!is_float(from)) make_real(numbers, count, to);
    return true;
}

#define SWAP(Word, swap) \
    for (size_t i = 0; size == sizeof(Word) && i < count; i++) { \
        Word word; \
        memcpy(&word, (char *)bytes + i * sizeof word, sizeof word); \
        word = swap(word); \
        memcpy((char *)bytes + i * sizeof word, &word, sizeof word); \
    }

void numbers_swap(void *bytes, size_t count, size_t size) {
    SWAP(uint16_t, __builtin_bswap16)
    SWAP(uint32_t, __builtin_bswap32)
    SWAP(uint64_t, __builtin_bswap64)
}
