// Scatter. The first pass makes a bin of each element of the outputs, the next adds every result to its bin atomically,
// and the last writes the bins back.
//
// Threads that meet in a bin must queue for it. So where the bins are few, each block has its own in shared memory, in
// as many copies as fit. Neighbouring lanes use different copies, which lie in different banks. At its end the block
// merges its copies by halves, and adds the one that is left to the grid's bins.
#pragma once

#include "batch.hpp"
#include "bins.hpp"
#include "layout.h"

// The element's last result: which bin it goes to, from 1.
struct Target {
    typedef long long Value;
    enum { WIDTH = 1 };
};

// The bins of one element of the outputs.
template <class... Rs> struct Bins : Field<Rs, typename Rs::Fold>... {
    __device__ __forceinline__ void add(Bins next) { (void)Each{0, (field<Rs>(*this).add(field<Rs>(next)), 0)...}; }
    __device__ __forceinline__ void add_in_shared(Bins next) {
        (void)Each{0, (add_shared(field<Rs>(*this), field<Rs>(next)), 0)...};
    }
};

// Which memory the bins are in is known when compiling, since an atomic that could be of either is a slow one.
template <bool IN_SHARED, class... Rs> struct Scatterer {
    Bins<Rs...> *bins; // this thread's copy of the first
    Index count;
    unsigned copies;

    template <class Source, int N, int GROUPS>
    __device__ __forceinline__ void take(const Source &source, Batch<N, GROUPS> batch) {
        if (batch.count == 0) return;
        Group<N, Rs..., Target> results[GROUPS];
        source.compute(batch, results);
#pragma unroll
        for (int i = 0; i < N * GROUPS; i++) {
            const Index bin = (Index)part<Target>(results[i / N]).at[i % N][0] - 1;
            if (i % N >= batch.count || bin >= count) continue;
            Bins<Rs...> own;
            (void)Each{0, (field<Rs>(own) = Rs::Fold::of(part<Rs>(results[i / N]).at[i % N][0]), 0)...};
            if (IN_SHARED)
                bins[(unsigned)(bin * copies)].add_in_shared(own);
            else
                bins[bin].add(own);
        }
    }
};

// How many bins fit in 16 KiB of shared memory, and at least one.
template <class Bin> __device__ constexpr unsigned shared_room() { return (16384 - 1) / sizeof(Bin) + 1; }

template <class Source, class... Rs>
__device__ __forceinline__ void scatter_through_shared(const Source &source, Range range, Bins<Rs...> *bins,
                                                       unsigned count) {
    enum { ROOM = shared_room<Bins<Rs...>>() };
    __shared__ Bins<Rs...> shared_bins[ROOM];
    unsigned copies = BLOCK_THREADS;
    while (copies * count > ROOM) copies /= 2;
    for (unsigned at = threadIdx.x; at < copies * count; at += BLOCK_THREADS) shared_bins[at] = Bins<Rs...>();
    __syncthreads();

    Scatterer<true, Rs...> scatterer = {shared_bins + (threadIdx.x & (copies - 1)), count, copies};
    sweep(source, range, scatterer);

    for (unsigned half = copies / 2; half > 0; half /= 2) {
        __syncthreads();
        for (unsigned at = threadIdx.x; at < copies * count; at += BLOCK_THREADS)
            if ((at & (copies - 1)) < half) shared_bins[at].add_in_shared(shared_bins[at + half]);
    }
    __syncthreads();
    for (unsigned bin = threadIdx.x; bin < count; bin += BLOCK_THREADS) bins[bin].add(shared_bins[bin * copies]);
}

template <class R, class Outputs> __device__ typename R::Output::Value &component(const Outputs &outputs, Index at) {
    typedef typename R::Output Out;
    return outputs.Out::data[at * Out::WIDTH + R::PART];
}

// A float whose value has not changed keeps its bits, even a NaN's or a zero's.
template <class T, class Value> __device__ void update(T &output, Value value) {
    const T old = output, fresh = (T)value;
    const bool both_nan = old != old && fresh != fresh;
    if (fresh != old && !both_nan) output = fresh;
}

// The host has made room for BIN_BYTES for each element of the outputs.
template <int BIN_BYTES, class Source, class... Rs, class Outputs>
__device__ __forceinline__ void scatter(const Source &source, List<Rs...>, Outputs outputs, char *partials, Index n,
                                        Layout layout) {
    static_assert(sizeof(Bins<Rs...>) <= BIN_BYTES, "the bins must fit their room");
    Bins<Rs...> *const bins = (Bins<Rs...> *)partials;
    if (layout.pass == PASS_ONLY) {
        Scatterer<false, Rs...> direct = {bins, layout.bins, 1};
        if (layout.bins <= shared_room<Bins<Rs...>>())
            scatter_through_shared(source, grid_range(source, n), bins, (unsigned)layout.bins);
        else
            sweep(source, grid_range(source, n), direct);
        return;
    }
    const Index threads = BLOCK_THREADS;
    for (Index at = blockIdx.x * threads + threadIdx.x; at < layout.bins; at += gridDim.x * threads) {
        if (layout.pass == PASS_FIRST)
            (void)Each{0, (field<Rs>(bins[at]) = Rs::Fold::of(component<Rs>(outputs, at)), 0)...};
        else
            (void)Each{0, (update(component<Rs>(outputs, at), field<Rs>(bins[at]).value()), 0)...};
    }
}
