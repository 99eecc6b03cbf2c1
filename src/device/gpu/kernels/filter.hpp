// Filter. The first pass of spans.hpp counts the elements to keep, and the host makes outputs of that length. In the
// last pass neighbouring lanes take neighbouring elements, so a ballot gives each its place, and what a warp keeps goes
// to neighbouring addresses.
#pragma once

#include "reduce.hpp"
#include "spans.hpp"

struct Count {
    __device__ static long long identity() { return 0; }
    __device__ static long long apply(long long a, long long b) { return a + b; }
};

// The element's last result: 1 to keep it, or 0. The others are the outputs' own.
typedef Result<0, Plain<long long, Count>> Condition;

template <class Outputs> struct Packer;

template <class... Outs> struct Packer<List<Outs...>> {
    Index next; // where the warp's next element goes
    List<Outs...> outputs;

    template <class Source, int GROUPS>
    __device__ __forceinline__ void take(const Source &source, Batch<1, GROUPS> batch) {
        Group<1, Outs..., Condition> results[GROUPS] = {};
        if (batch.count) source.compute(batch, results);
        const unsigned long long lower_lanes = (1ull << own_lane()) - 1;
#pragma unroll
        for (int g = 0; g < GROUPS; g++) {
            const bool keeps = part<Condition>(results[g]).at[0][0] != 0;
            const unsigned long long kept = ballot(keeps);
            const Index at = next + __popcll(kept & lower_lanes);
            (void)Each{0, (part<Outs>(results[g]).store((const Outs &)outputs, at, 1, keeps), 0)...};
            next += __popcll(kept);
        }
    }
};

template <class Source, class Outputs>
__device__ __forceinline__ void filter(const Source &source, Outputs outputs, char *partials, Index n, Layout layout) {
    const List<Condition> counts = list(Condition());
    if (layout.pass == PASS_FIRST) {
        total_spans(source, counts, partials, n, layout.span);
        merge_blocks(counts, partials);
        return;
    }
    Totals<Condition> before = totals_before(counts, partials);
    Packer<Outputs> packer = {(Index)field<Condition>(before).value, outputs};
    sweep(singly(source), warp_range(singly(source), n, layout.span), packer);
}
