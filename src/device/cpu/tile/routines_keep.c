/* The routine that packs what a filter keeps. AVX-512 has an instruction for that. Under AVX2, eight truths make a
 * byte, which a table turns into the numbers of the elements to pick. */
#include <string.h>

#include "device/cpu/tile/routines.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#ifdef __AVX512F__
/* As below. Some processors are far slower to compress straight to memory. */
static inline __attribute__((always_inline)) size_t keep_by_vectors(char **to, const char *end, const char *from,
                                                                    const uint8_t *truths, size_t count, size_t size) {
    const size_t lanes = VECTOR_BYTES / size;
    size_t done = 0;
    char *next = *to;
    for (; done + 64 <= count; done += 64) {
        uint64_t bits = _mm512_test_epi8_mask(_mm512_loadu_si512(truths + done), _mm512_set1_epi8(1));
        if ((size_t)(end - next) < (size_t)__builtin_popcountll(bits) * size + VECTOR_BYTES) break;
        UNROLLED (i, 64 / lanes) {
            __m512i all = _mm512_loadu_si512(from + (done + i * lanes) * size);
            unsigned own = (unsigned)(bits >> i * lanes) & ((1U << lanes) - 1);
            _mm512_storeu_si512(next, size == 4 ? _mm512_maskz_compress_epi32((__mmask16)own, all)
                                                : _mm512_maskz_compress_epi64((__mmask8)own, all));
            next += size * (size_t)__builtin_popcount(own);
        }
    }
    *to = next;
    return done;
}
#elif defined(__AVX2__)
/* A byte for each bit that is set, from the lowest. */
static uint64_t numbers_of(unsigned bits) {
    static const uint32_t of_four[] = {0x0, 0x0,   0x1,   0x100,   0x2,   0x200,   0x201,   0x20100,
                                       0x3, 0x300, 0x301, 0x30100, 0x302, 0x30200, 0x30201, 0x3020100};
    return of_four[bits & 15] | (uint64_t)(of_four[bits >> 4] + 0x04040404) << 8 * __builtin_popcount(bits & 15);
}

/* An element of 8 bytes is two words, and so has two bits. */
static unsigned doubled(unsigned four_bits) {
    unsigned apart = (four_bits | four_bits << 2) & 0x33;
    return ((apart | apart << 1) & 0x55) * 3;
}

static char *keep_words(char *to, const char *from, unsigned bits) {
    __m256i numbers = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((long long)numbers_of(bits)));
    __m256i words = _mm256_loadu_si256((const __m256i *)from);
    _mm256_storeu_si256((__m256i *)to, _mm256_permutevar8x32_epi32(words, numbers));
    return to + 4 * (size_t)__builtin_popcount(bits);
}

/* A whole vector is written each time, so this stops while as much is yet to come. Gives how many it has looked at. */
static inline __attribute__((always_inline)) size_t keep_by_vectors(char **to, const char *end, const char *from,
                                                                    const uint8_t *truths, size_t count, size_t size) {
    size_t done = 0;
    char *next = *to;
    for (; done + 32 <= count; done += 32) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)(truths + done));
        unsigned bits = (unsigned)_mm256_movemask_epi8(_mm256_slli_epi32(bytes, 7));
        if ((size_t)(end - next) < (size_t)__builtin_popcount(bits) * size + 32) break;
        for (size_t i = 0; bits && i < 32; i += 32 / size)
            next = keep_words(next, from + (done + i) * size, size == 4 ? bits >> i & 255 : doubled(bits >> i & 15));
    }
    *to = next;
    return done;
}
#endif

/* Every element is written, and the next overwrites one that is not kept. */
static inline __attribute__((always_inline)) void keep_each(char *to, const char *end, const char *from,
                                                            const uint8_t *truths, size_t count, size_t size) {
    size_t done = 0;
#ifdef __AVX2__
    if (size == 4 || size == 8) done = keep_by_vectors(&to, end, from, truths, count, size);
#endif
    for (; done + 8 <= count && to < end; done += 8) {
        uint64_t eight;
        memcpy(&eight, truths + done, sizeof eight);
        for (size_t i = done; eight && i < done + 8 && to < end; to += truths[i++] * size)
            memcpy(to, from + i * size, size);
    }
    for (; done < count && to < end; to += truths[done++] * size) memcpy(to, from + done * size, size);
}

void OF_VARIANT(keep)(char *to, const char *from, const uint8_t *truths, size_t count, size_t kept, size_t size) {
    const char *end = to + kept * size;
    switch (size) {
    case 1: keep_each(to, end, from, truths, count, 1); break;
    case 2: keep_each(to, end, from, truths, count, 2); break;
    case 4: keep_each(to, end, from, truths, count, 4); break;
    case 8: keep_each(to, end, from, truths, count, 8); break;
    case 12: keep_each(to, end, from, truths, count, 12); break;
    case 16: keep_each(to, end, from, truths, count, 16); break;
    default: keep_each(to, end, from, truths, count, size);
    }
}
