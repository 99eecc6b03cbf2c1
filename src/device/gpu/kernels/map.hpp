// Map. A thread takes a group of N neighbouring elements, and then strides by the whole grid.
#pragma once

#include "arrays.hpp"

// Maps `count` elements, `step` apart. Only the loads and stores differ for a group that is not wide, so that changes
// no result. The rest of a short group repeats the first position, so that any offset is one that exists.
template <int N, class Element, class... Ins, class... Outs>
__device__ __forceinline__ void map_group(const Element &element, const List<Ins...> &inputs,
                                          const List<Outs...> &outputs, Index first, Index step, int count, bool wide) {
    Group<N, Ins...> in;
    Group<N, Outs...> out;
    if (wide)
        in.load_wide(inputs, first);
    else
        in.load(inputs, first, step, count);
#pragma unroll
    for (int k = 0; k < N; k++)
        element(first + (k < count ? k * step : 0), ((Part<Ins, N> &)in).elements.at[k]...,
                ((Part<Outs, N> &)out).elements.at[k]...);
    if (wide)
        out.store_wide(outputs, first);
    else
        out.store(outputs, first, step, count);
}

template <int N, class Element, class... Ins, class... Outs>
__device__ __forceinline__ void map(const Element &element, List<Ins...> inputs, List<Outs...> outputs, Index n) {
    const bool aligned = Group<N, Ins...>::is_aligned(inputs) && Group<N, Outs...>::is_aligned(outputs);
    const Index threads = blockDim.x, leap = gridDim.x * threads * N;
    for (Index first = (blockIdx.x * threads + threadIdx.x) * N; first < n; first += leap) {
        const int count = n - first < N ? (int)(n - first) : N;
        map_group<N>(element, inputs, outputs, first, 1, count, aligned && count == N);
    }
}
