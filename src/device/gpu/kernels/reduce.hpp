// Whole reductions. The grid sweeps the elements as one team, and each block leaves one partial result. The block that
// finishes last then merges them all, in an order that does not depend on which block it is.
#pragma once

#include "totals.hpp"

template <class Source, class... Rs>
__device__ __forceinline__ void reduce_blocks(const Source &source, List<Rs...>, char *partials, Index n) {
    Totals<Rs...> totals;
    sweep(source, grid_range(source, n), totals);
    totals.merge_teams(1, blockDim.x);
    if (threadIdx.x == 0) totals.write_partial(partials, blockIdx.x);
}

// Each block calls this once its first thread has written its partial result. In the place after all of those, which
// the host has set to zero, the blocks count themselves, and the last then writes the total. One block needs neither.
template <class... Rs> __device__ __forceinline__ void merge_blocks(List<Rs...>, char *partials) {
    if (gridDim.x == 1) return;
    __shared__ bool is_last;
    if (threadIdx.x == 0) {
        unsigned *const finished = (unsigned *)(partials + (Index)gridDim.x * Totals<Rs...>::PARTIAL_BYTES);
        __threadfence();
        is_last = atomicAdd(finished, 1u) == gridDim.x - 1;
    }
    __syncthreads();
    if (!is_last) return;
    __threadfence();
    Totals<Rs...> totals;
    totals.merge_partials(partials, gridDim.x);
    if (threadIdx.x == 0) totals.write_partial(partials, gridDim.x);
}

template <class Source, class Results>
__device__ __forceinline__ void reduce(const Source &source, Results results, char *partials, Index n) {
    reduce_blocks(source, results, partials, n);
    merge_blocks(results, partials);
}
