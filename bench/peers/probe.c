/* The memory probe: the traffic of axpy (two streams in, one out) or of sum (two in), vectorized by hand, with and
 * without streaming stores and prefetching. It keeps their arithmetic, which hides behind the memory, so that a
 * check can show that it moved every byte. c.lua defines the macros, as for loop.c, and STREAM and PREFETCH. */
#ifdef __AVX__
#include <immintrin.h>
#endif

typedef real Vector __attribute__((vector_size(32)));
enum { LANES = sizeof(Vector) / sizeof(real), BLOCK = 512 * LANES, UNROLL = 4, AHEAD = 64 * LANES };

static inline void store(real *address, Vector value) {
#if defined(STREAM) && defined(__AVX__)
    _mm256_stream_ps((float *)address, (__m256)value);
#else
    *(Vector *)address = value;
#endif
}

static inline real run_block(long first, real *restrict out, INPUTS) {
    Vector sums[UNROLL] = {0};
    for (long group = first; group < first + BLOCK; group += UNROLL * LANES) {
#pragma GCC unroll 4
        for (int part = 0; part < UNROLL; part++) {
            long i = group + part * LANES;
#ifdef PREFETCH
            if (part % 2 == 0) __builtin_prefetch(x_array + i + AHEAD), __builtin_prefetch(y_array + i + AHEAD);
#endif
            Vector x = *(const Vector *)(x_array + i), y = *(const Vector *)(y_array + i);
            if (REDUCE)
                sums[part] += (x - y) * (x - y);
            else
                store(out + i, (real)2.5 * x + y);
        }
    }
    real sum = 0;
    for (int lane = 0; lane < LANES; lane++) sum += sums[0][lane] + sums[1][lane] + sums[2][lane] + sums[3][lane];
    return sum;
}

double run(long count, real *restrict out, INPUTS) {
    double total = 0;
    long whole = count - count % BLOCK;
#pragma omp parallel reduction(+ : total)
    {
#pragma omp for schedule(static) nowait
        for (long first = 0; first < whole; first += BLOCK) total += run_block(first, out, x_array, y_array);
        __sync_synchronize(); /* streamed stores are not done until a fence */
    }
    for (long i = whole; i < count; i++) {
        STATEMENTS
        if (REDUCE)
            total += RESULT;
        else
            out[i] = RESULT;
    }
    return total;
}
