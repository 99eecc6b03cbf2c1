// Scan. After the first pass of spans.hpp, a warp goes through its elements again with a carry. It loads a batch, and
// for each group in turn scans the lanes' totals by shuffles. That reads the input twice, where looking back at other
// blocks would read it once; but then the order of a float sum, and so its bits, would depend on timing.
#pragma once

#include "carry.hpp"
#include "spans.hpp"

// Scans the first `count` values of each lane into component PART of `out`.
template <bool EXCLUSIVE, int PART, class Fold, class Value, class T, int WIDTH, int N>
__device__ __forceinline__ void scan_group(Fold &carry, const Elements<Value, 1, N> &x, int count,
                                           Elements<T, WIDTH, N> &out) {
    Fold own = count ? Fold::of(x.at[0][0]) : Fold::none();
#pragma unroll
    for (int k = 1; k < N; k++)
        if (k < count) own.merge(Fold::of(x.at[k][0]));
    Fold running = scan_lanes(carry, own);
#pragma unroll
    for (int k = 0; k < N; k++) {
        const Fold before = running;
        running.merge(Fold::of(x.at[k][0]));
        out.at[k][PART] = (EXCLUSIVE ? before : running).template as<T>();
    }
}

// Most GPUs are slow at f64, so a lane adds its own few values plainly. If that overflows, it adds them again, shrunk.
template <bool EXCLUSIVE, int PART, class T, int WIDTH, int N>
__device__ __forceinline__ void scan_group(Sum<double> &carry, const Elements<double, 1, N> &x, int count,
                                           Elements<T, WIDTH, N> &out) {
    typedef Sum<double> Fold;
    double sums[N] = {count ? x.at[0][0] : 0};
#pragma unroll
    for (int k = 1; k < N; k++) sums[k] = k < count ? sums[k - 1] + x.at[k][0] : sums[k - 1];
    const bool fits = is_finite(sums[N - 1]);
    Fold own = Fold::of(sums[N - 1]);
    if (is_rare(!fits)) {
        own = Fold::none();
#pragma unroll
        for (int k = 0; k < N; k++)
            if (k < count) own = Fold::of_shrunk(own.shrunk() + sum_shrink(x.at[k][0]));
    }

    const Fold before = scan_lanes(carry, own);
#pragma unroll
    for (int k = 0; k < N; k++) {
        const double own_part = !EXCLUSIVE ? sums[k] : k ? sums[k - 1] : 0;
        out.at[k][PART] = (T)(before.sum + own_part + sum_correction(before.lost));
    }
    if (!is_rare(!fits || !is_finite(before.sum))) return;
    double shrunk = before.shrunk();
#pragma unroll
    for (int k = 0; k < N; k++) {
        const double earlier = shrunk;
        shrunk += sum_shrink(x.at[k][0]);
        out.at[k][PART] = (T)sum_grow(EXCLUSIVE ? earlier : shrunk);
    }
}

template <bool EXCLUSIVE, class Results, class Outputs> struct Scanner;

template <bool EXCLUSIVE, class... Rs, class... Outs> struct Scanner<EXCLUSIVE, List<Rs...>, List<Outs...>> {
    Totals<Rs...> carry;
    List<Outs...> outputs;

    template <class Source, int N, int GROUPS>
    __device__ __forceinline__ void take(const Source &source, Batch<N, GROUPS> batch) {
        Group<N, Rs...> results[GROUPS] = {};
        if (batch.count) source.compute(batch, results);
#pragma unroll
        for (int g = 0; g < GROUPS; g++) {
            Group<N, Outs...> out;
            (void)Each{0, (scan_group<EXCLUSIVE, Rs::PART>(field<Rs>(carry), part<Rs>(results[g]), batch.count,
                                                           part<typename Rs::Output>(out)),
                           0)...};
            if (batch.wide)
                out.store_wide(outputs, batch.position(g * N));
            else
                out.store(outputs, batch.position(g * N), 1, batch.count);
        }
    }
};

// A grid of one block does both passes in one launch.
template <bool EXCLUSIVE, class Source, class Results, class... Outs>
__device__ __forceinline__ void scan(const Source &source, Results results, List<Outs...> outputs, char *partials,
                                     Index n, Layout layout) {
    if (layout.pass != PASS_LAST) total_spans(source, results, partials, n, layout.span);
    if (layout.pass == PASS_FIRST) return;
    Scanner<EXCLUSIVE, Results, List<Outs...>> scanner = {totals_before(results, partials), outputs};
    Range range = warp_range(source, n, layout.span);
    range.aligned &= Group<Source::GROUP_SIZE, Outs...>::is_aligned(outputs);
    sweep(source, range, scanner);
}
