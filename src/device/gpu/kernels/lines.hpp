// Scans along an axis. The elements are `outer` slabs of `rows` by `inner`, and each column of a slab is a line. Where
// lines lie side by side, or are short, each has one thread. Otherwise each has a warp, whose lanes take turns down it.
//
// Where there are too few lines to fill the GPU, their rows are cut into parts. The first pass totals each part, and in
// the last a part starts from the totals of those before it.
#pragma once

#include "carry.hpp"
#include "totals.hpp"

template <bool EXCLUSIVE, class Outputs, class... Rs> struct LineScanner {
    Totals<Rs...> carry;
    const Outputs &outputs;
    bool by_warp;

    template <class R> __device__ __forceinline__ void step(typename R::Value x, bool exists, Index position) {
        typedef typename R::Fold Fold;
        typedef typename R::Output Out;
        const Fold own = exists ? Fold::of(x) : Fold::none();
        Fold running = field<R>(carry);
        if (by_warp)
            running = scan_lanes(field<R>(carry), own);
        else
            field<R>(carry).merge(own);
        if (!EXCLUSIVE) running.merge(own);
        if (exists) ((const Out &)outputs).at(position, R::PART) = running.template as<typename Out::Value>();
    }

    template <class Source, int GROUPS>
    __device__ __forceinline__ void take(const Source &source, Batch<1, GROUPS> batch) {
        Group<1, Rs...> results[GROUPS] = {};
        if (batch.count) source.compute(batch, results);
#pragma unroll
        for (int g = 0; g < GROUPS; g++)
            (void)Each{0, (step<Rs>(part<Rs>(results[g]).at[0][0], batch.count != 0, batch.position(g)), 0)...};
    }
};

template <bool EXCLUSIVE, class Source, class... Rs, class Outputs>
__device__ __forceinline__ void scan_lines(const Source &source, List<Rs...>, Outputs outputs, char *partials,
                                           Layout layout) {
    const Index rows = layout.rows, inner = layout.inner, lines = layout.outer * inner, team = layout.team;
    const Index pieces = lines * ((rows + layout.span - 1) / layout.span), threads = blockDim.x;
    for (Index piece = (blockIdx.x * threads + threadIdx.x) / team; piece < pieces;
         piece += gridDim.x * threads / team) {
        const Index line = piece % lines, top = piece / lines * layout.span;
        const Index bottom = top + layout.span < rows ? top + layout.span : rows;
        const Range range = {
            line / inner * rows * inner + line % inner, inner, top, bottom, threadIdx.x % team, team, false, true};
        Totals<Rs...> totals;
        if (layout.pass == PASS_FIRST) {
            sweep(source, range, totals);
            if (team > 1) totals.merge_teams(1, warpSize);
            if (range.member == 0) totals.write_partial(partials, piece);
            continue;
        }
#pragma unroll 1
        for (Index earlier = line; earlier < piece; earlier += lines) totals.merge_partial(partials, earlier);
        LineScanner<EXCLUSIVE, Outputs, Rs...> scanner = {totals, outputs, team > 1};
        sweep(source, range, scanner);
    }
}
