/* The routines of sorting.h. A few keys are ranked by comparing each with all, which takes no jump. More are sorted
 * from their lowest digit to their highest; but of 64 bits only by enough of the leading digits to part nearly all,
 * and then the runs that are left. */
#include <string.h>

#include "device/cpu/tile/routines.h"

#define INLINE static inline __attribute__((always_inline))

enum { LEAST_DIGIT_BITS = 8, MOST_PASSES = 4, LONGEST_INSERTED = 8, SHORT_VECTORS = 12, BATCH = 1024 };

/* The digits that are sorted by, above the `low` bits that are not. */
typedef struct {
    unsigned passes, bits, low;
} Passes;

/* Keys that span many powers of two are a float's, whose exponent parts few of them. */
static Passes choose_passes(size_t count, unsigned bits) {
    unsigned scale = 63 - (unsigned)__builtin_clzll(count);
    unsigned widest = (unsigned)size_min(size_max(scale, LEAST_DIGIT_BITS), DIGIT_BITS);
    unsigned wanted = bits <= 32 ? bits : scale + (bits > 54 ? 14 : 5);
    unsigned passes = (wanted + widest - 1) / widest, covered = (unsigned)size_min(bits, (size_t)passes * widest);
    return (Passes){.passes = passes, .bits = (covered + passes - 1) / passes, .low = bits - covered};
}

#define Key int32_t
#define Bits uint32_t
#define NAME(name) name##_words
#include "device/cpu/tile/sort_typed.h"

#define Key int32_t
#define Bits uint32_t
#define HAS_POSITION
#define NAME(name) name##_placed_words
#include "device/cpu/tile/sort_typed.h"

#define Key int64_t
#define Bits uint64_t
#define NAME(name) name##_longs
#include "device/cpu/tile/sort_typed.h"

#define Key int64_t
#define Bits uint64_t
#define HAS_POSITION
#define NAME(name) name##_placed_longs
#include "device/cpu/tile/sort_typed.h"

const SortRoutines *OF_VARIANT(sort)(const Sorting *sorting) {
    bool is_long = component_size(sorting->component) == 8;
    if (!sorting->position_size) return is_long ? &routines_longs : &routines_words;
    return is_long || sorting->position_size == 8 ? &routines_placed_longs : &routines_placed_words;
}
