/* The routines for an x86-64 processor with AVX2, and for one with AVX-512. Their results differ in the reciprocal
 * square root: refining the processor's own estimate is faster than a root and a division, and about as accurate.
 * native/x86/math.c selects the same steps. */
#include "device/cpu/tile/routines.h"

#ifdef __x86_64__
#include <float.h>
#include <immintrin.h>

/* Each step of Newton's doubles the estimate's 14 bits. Its error is NaN for 0 and infinity, where the estimate
 * is right, and the minimum then leaves that as it is. */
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

/* AVX2's estimate has 12 bits, which one step of the second order makes all 24. It takes a denormal for 0. */
__attribute__((target("avx2,fma"))) static void rough_rsqrt(const Lanes *lanes, const uint32_t *operands,
                                                            size_t blocks) {
    const float *in = lanes[operands[1]].at;
    const __m256 one = _mm256_set1_ps(1), half = _mm256_set1_ps(0.5F), three_eighths = _mm256_set1_ps(0.375F);
    for (float *out = lanes[operands[0]].at; blocks--; out += BLOCK, in += lanes[operands[1]].step)
        for (size_t i = 0; i < BLOCK; i += 8) {
            __m256 x = _mm256_loadu_ps(in + i), y = _mm256_rsqrt_ps(x), error = _mm256_fnmadd_ps(x * y, y, one);
            __m256 refined = _mm256_fmadd_ps(y * error, _mm256_fmadd_ps(error, three_eighths, half), y);
            __m256 is_normal = (__m256)((x >= FLT_MIN) & (x < INFINITY));
            if (_mm256_movemask_ps(is_normal) != 0xFF)
                refined = _mm256_blendv_ps(one / _mm256_sqrt_ps(x), refined, is_normal);
            _mm256_storeu_ps(out + i, refined);
        }
}

static Routine *find_with_rough_roots(const Instruction *instruction) {
    bool is_root = instruction->op == OP_RSQRT && instruction->component == F32;
    return is_root ? rough_rsqrt : avx2_routines.operation(instruction);
}

static Routine *find_with_fine_roots(const Instruction *instruction) {
    if (instruction->op != OP_RSQRT) return avx2_routines.operation(instruction);
    return instruction->component == F32 ? rsqrt_f32 : rsqrt_f64;
}

DECLARE_WIDE_ROUTINES(avx512)

Routines x86_routines(bool has_avx512) {
    Routines routines = avx2_routines;
    routines.operation = find_with_rough_roots;
    if (!has_avx512) return routines;
    routines.name = "avx512";
    routines.estimates_finely = true;
    routines.operation = find_with_fine_roots;
    routines.copy = avx512_copy;
    routines.fold_tile = avx512_fold_tile;
    routines.fold = avx512_fold;
    routines.fold_lanes = avx512_fold_lanes;
    routines.take = avx512_take;
    routines.keep = avx512_keep;
    routines.deposit = avx512_deposit;
    routines.sort = avx512_sort;
    return routines;
}
#endif
