// What a scan and a filter share. Each block has one span of the elements, and each of its warps one part of that. A
// first pass totals every warp's part and every block's span. From those a warp learns the total of all that lies
// before its part, and then goes through the part with no help from any other.
//
// The partial results are the blocks', then one that merge_blocks may use, and then the warps'.
#pragma once

#include "totals.hpp"

template <class Source> __device__ Range warp_range(const Source &source, Index n, Index span) {
    const Index part = span / (BLOCK_THREADS / warpSize), start = blockIdx.x * span + own_warp() * part;
    const Index end = start + part < n ? start + part : n;
    const bool aligned = source.template is_aligned<Source::GROUP_SIZE>();
    return {0, 1, start, end, own_lane(), (Index)warpSize, aligned, false};
}

__device__ inline Index warp_partial(unsigned warp) {
    return gridDim.x + 1 + blockIdx.x * (BLOCK_THREADS / warpSize) + warp;
}

template <class Source, class... Rs>
__device__ __forceinline__ void total_spans(const Source &source, List<Rs...>, char *partials, Index n, Index span) {
    Totals<Rs...> totals;
    sweep(source, warp_range(source, n, span), totals);
    totals.merge_teams(1, warpSize);
    if (own_lane() == 0) totals.write_partial(partials, warp_partial(own_warp()));
    totals.merge_teams(warpSize, BLOCK_THREADS);
    if (threadIdx.x == 0) totals.write_partial(partials, blockIdx.x);
}

// Gives every thread of the block the fold of its first.
template <class Fold> __device__ __forceinline__ void broadcast(Fold &own) {
    Fold *const shared = (Fold *)shared_slots();
    if (threadIdx.x == 0) *shared = own;
    __syncthreads();
    own = *shared;
    __syncthreads();
}

// The totals of all the elements before this warp's.
template <class... Rs> __device__ __forceinline__ Totals<Rs...> totals_before(List<Rs...>, char *partials) {
    Totals<Rs...> totals;
    totals.merge_partials(partials, blockIdx.x);
    (void)Each{0, (broadcast(field<Rs>(totals)), 0)...};
#pragma unroll 1
    for (unsigned warp = 0; warp < own_warp(); warp++) totals.merge_partial(partials, warp_partial(warp));
    return totals;
}
