// Scan. After the first pass of spans.hpp, a warp goes through its elements again with a carry. It loads a batch, and
// for each group in turn scans the lanes' totals by shuffles. That reads the input twice, where looking back at other
// blocks would read it once; but then the order of a float sum, and so its bits, would depend on timing.
#pragma once

#include "spans.hpp"

// The total of the first `count` values of each lower lane. `all` gets that of every lane.
template <class Fold, class Values> __device__ __forceinline__ Fold scan_lanes(const Values &x, int count, Fold &all) {
    Fold own = count ? Fold::of(x.at[0][0]) : Fold::none();
#pragma unroll
    for (int k = 1; k < (int)(sizeof x.at / sizeof *x.at); k++)
        if (k < count) own.merge(Fold::of(x.at[k][0]));
    const unsigned lane = own_lane();
#pragma unroll
    for (unsigned apart = 1; apart < WIDEST_WARP; apart *= 2) {
        if (apart >= (unsigned)warpSize) break;
        const Fold lower = own.from_lane(lane - apart);
        if (lane >= apart) own.merge(lower);
    }
    all = own.from_lane(warpSize - 1);
    const Fold before = own.from_lane(lane - 1);
    return lane ? before : Fold::none();
}

// Scans one group of each lane into component PART of `out`, and moves the carry past them all.
template <int PART, class Fold, class Values, class T, int WIDTH, int N>
__device__ __forceinline__ void scan_group(Fold &carry, const Values &x, int count, Elements<T, WIDTH, N> &out) {
    Fold all, running = carry;
    running.merge(scan_lanes(x, count, all));
#pragma unroll
    for (int k = 0; k < N; k++) {
        running.merge(Fold::of(x.at[k][0]));
        out.at[k][PART] = running.template as<T>();
    }
    carry.merge(all);
}

// Most GPUs are slow at f64, so the warp's few values are added plainly, and only the carry is compensated.
template <int PART, class Values, class T, int WIDTH, int N>
__device__ __forceinline__ void scan_group(Sum<double> &carry, const Values &x, int count, Elements<T, WIDTH, N> &out) {
    Plain<double, Add> all;
    double running = carry.correction() + scan_lanes(x, count, all).value;
#pragma unroll
    for (int k = 0; k < N; k++) {
        running += x.at[k][0];
        out.at[k][PART] = (T)(carry.sum + running);
    }
    carry.merge(Sum<double>::of(all.value));
}

template <class Results, class Outputs> struct Scanner;

template <class... Rs, class... Outs> struct Scanner<List<Rs...>, List<Outs...>> {
    Totals<Rs...> carry;
    List<Outs...> outputs;

    template <class Source, int N, int GROUPS>
    __device__ __forceinline__ void take(const Source &source, Batch<N, GROUPS> batch) {
        Group<N, Rs...> results[GROUPS] = {};
        if (batch.count) source.compute(batch, results);
#pragma unroll
        for (int g = 0; g < GROUPS; g++) {
            Group<N, Outs...> out;
            (void)Each{0, (scan_group<Rs::PART>(field<Rs>(carry), part<Rs>(results[g]), batch.count,
                                                part<typename Rs::Output>(out)),
                           0)...};
            if (batch.wide)
                out.store_wide(outputs, batch.position(g * N));
            else
                out.store(outputs, batch.position(g * N), batch.count);
        }
    }
};

// A grid of one block does both passes in one launch.
template <class Source, class Results, class... Outs>
__device__ __forceinline__ void scan(const Source &source, Results results, List<Outs...> outputs, char *partials,
                                     Index n, Layout layout) {
    if (layout.pass != PASS_LAST) total_spans(source, results, partials, n, layout.span);
    if (layout.pass == PASS_FIRST) return;
    Scanner<Results, List<Outs...>> scanner = {totals_before(results, partials), outputs};
    Range range = warp_range(source, n, layout.span);
    range.aligned &= Group<Source::GROUP_SIZE, Outs...>::is_aligned(outputs);
    sweep(source, range, scanner);
}
