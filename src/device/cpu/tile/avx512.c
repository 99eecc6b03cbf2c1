/* The routines for a processor with AVX-512. They are AVX2's, but for the reciprocal square root: refining this
 * processor's estimate is several times as fast as a root and a division, and as accurate. */
#include "device/cpu/tile/routines.h"

#ifdef __x86_64__
#include <immintrin.h>

/* Each step of Newton's doubles the estimate's 14 bits. Its error is NaN for 0 and infinity, where the estimate
 * is right, and the minimum then leaves that as it is. native/x86/math.c selects the same steps. */
#define RSQRT(name, T, Vector, suffix, steps) \
    __attribute__((target("avx512f"))) static void name(const Lanes *lanes, const uint32_t *operands, size_t blocks) { \
        const T *in = lanes[operands[1]].at; \
        const Vector one = _mm512_set1_##suffix(1), half = _mm512_set1_##suffix(0.5F); \
        for (T *out = lanes[operands[0]].at; blocks--; out += BLOCK, in += lanes[operands[1]].step) \
            for (size_t i = 0; i < BLOCK; i += sizeof(Vector) / sizeof(T)) { \
                Vector x = _mm512_loadu_##suffix(in + i), y = _mm512_rsqrt14_##suffix(x); \
                for (int step = 0; step < steps; step++) { \
                    Vector error = _mm512_fnmadd_##suffix(x * y, y, one); \
                    y = _mm512_fmadd_##suffix(y * half, _mm512_min_##suffix(error, one), y); \
                } \
                _mm512_storeu_##suffix(out + i, y); \
            } \
    }
RSQRT(rsqrt_f32, float, __m512, ps, 1)
RSQRT(rsqrt_f64, double, __m512d, pd, 2)

static Routine *find_operation(const Instruction *instruction) {
    if (instruction->op != OP_RSQRT) return avx2_routines.operation(instruction);
    return instruction->component == F32 ? rsqrt_f32 : rsqrt_f64;
}

Routines avx512_routines(void) {
    Routines routines = avx2_routines;
    routines.name = "avx512";
    routines.estimates_roots = true;
    routines.operation = find_operation;
    return routines;
}
#endif
