/* The C peer: a plain loop round one formula, which the compiler vectorizes, calling libmvec for the functions.
 * c.lua defines real, REDUCE, INPUTS, STATEMENTS and RESULT. */
#include <tgmath.h>

#define abs fabs
#define max fmax

/* One running sum in f32 would lose its accuracy, so blocks are added in double precision. */
enum { BLOCK = 4096 };

double run(long count, real *restrict out, INPUTS) {
    double total = 0;
#if REDUCE
#pragma omp parallel for schedule(static) reduction(+ : total)
    for (long first = 0; first < count; first += BLOCK) {
        long end = first + BLOCK < count ? first + BLOCK : count;
        real sum = 0;
        for (long i = first; i < end; i++) {
            STATEMENTS
            sum += RESULT;
        }
        total += sum;
    }
#else
#pragma omp parallel for simd schedule(static)
    for (long i = 0; i < count; i++) {
        STATEMENTS
        out[i] = RESULT;
    }
#endif
    return total;
}
