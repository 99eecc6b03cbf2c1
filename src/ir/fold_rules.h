// The arithmetic of the folds that have several fields, for every device. It is both C, where a Real is a double, and
// C++ for a GPU, where each rule is a template.
//
// A sum has two fields: the rounded sum, and what its roundings have lost. While it is too large for its type, the
// second holds the whole sum times 2^-64 instead, so that it can still give a mean or come back into range.
#pragma once

#ifdef __cplusplus
#define DEW_PLAIN_RULE __device__ __forceinline__
#define DEW_RULE template <class Real> DEW_PLAIN_RULE
// That of an f64 is told from its bits, since most GPUs are slow at f64.
DEW_PLAIN_RULE bool is_finite(float x) { return isfinite(x); }
DEW_PLAIN_RULE bool is_finite(double x) {
    const unsigned high = (unsigned)((unsigned long long)__double_as_longlong(x) >> 32);
    return high << 1 < 0xffe00000;
}
#else
#define DEW_PLAIN_RULE static inline __attribute__((always_inline))
#define DEW_RULE DEW_PLAIN_RULE
typedef double Real;
DEW_PLAIN_RULE bool is_finite(double x) { return __builtin_fabs(x) < __builtin_inf(); }
#endif

DEW_RULE Real sum_shrink(Real x) { return x * (Real)5.421010862427522e-20; }
DEW_RULE Real sum_grow(Real x) { return x * (Real)18446744073709551616.0; }
DEW_RULE Real sum_correction(Real lost) { return is_finite(lost) ? lost : 0; }

DEW_RULE Real sum_shrunk(Real sum, Real lost) {
    if (is_finite(sum)) return sum_shrink(sum) + sum_shrink(sum_correction(lost));
    return sum_correction(lost) != 0 ? lost : sum;
}

DEW_RULE void sum_set_shrunk(Real *sum, Real *lost, Real shrunk) {
    *sum = sum_grow(shrunk);
    *lost = is_finite(*sum) ? 0 : shrunk;
}

// It has no branch, so that loops of it can be vectorised. If it leaves the sum not finite, that may be wrong.
DEW_RULE void sum_add_hastily(Real *sum, Real *lost, Real next, Real next_lost) {
    const Real rounded = *sum + next, taken = rounded - *sum;
    *lost += (*sum - (rounded - taken)) + (next - taken) + next_lost;
    *sum = rounded;
}

DEW_RULE void sum_add(Real *sum, Real *lost, Real next, Real next_lost) {
    const Real sum_before = *sum, lost_before = *lost;
    sum_add_hastily(sum, lost, next, next_lost);
    if (__builtin_expect(!is_finite(*sum), 0))
        sum_set_shrunk(sum, lost, sum_shrunk(sum_before, lost_before) + sum_shrunk(next, next_lost));
}

DEW_RULE Real sum_mean(Real sum, Real lost, Real count) {
    const Real total = sum + sum_correction(lost);
    return is_finite(total) ? total / count : sum_grow(sum_shrunk(sum, lost) / count);
}

// For a variance: how many values x there are, a pivot from among them, and the sums of x - pivot and of its square.
DEW_RULE void moments_merge(Real *count, Real *pivot, Real *sum, Real *squares, const Real next[4]) {
    if (next[0] == 0) return;
    if (*count == 0) *pivot = next[1];
    const Real shift = next[1] - *pivot;
    *count += next[0];
    *sum += next[2] + next[0] * shift;
    *squares += next[3] + shift * (2 * next[2] + next[0] * shift);
}

DEW_RULE Real moments_variance(Real count, Real sum, Real squares) {
    const Real variance = (squares - sum * (sum / count)) / count;
    return variance < 0 ? 0 : variance;
}

// Whether another extreme takes the place of one's own. Positions count from 1, with 0 for none, and the earlier one
// wins a tie.
DEW_PLAIN_RULE bool position_wins(bool is_better, bool is_worse, long long other, long long own) {
    return (other != 0) & ((own == 0) | is_better | ((other < own) & !is_worse));
}

#undef DEW_PLAIN_RULE
#undef DEW_RULE
