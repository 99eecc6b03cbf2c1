// Scatter. The first pass makes a bin of each element of the outputs, the next adds every result to its bin atomically,
// and the last writes the bins back.
//
// Threads that meet in a bin must queue for it. So where the bins are few, each block has its own in shared memory, in
// as many copies as fit. Neighbouring lanes use different copies, which lie in different banks. At its end the block
// merges its copies by halves, and adds the one that is left to the grid's bins.
//
// Where the outputs have many more elements than the call, the bins are the slots of a hash table instead. They start
// empty, and meet the outputs' own values in the last pass.
//
// The element's code may also add to the bins itself, any number of times, through a Depositor.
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

// For each slot, its element of the outputs from 1, or 0. It is at most half full.
struct Keys {
    Index *at, slots;

    __device__ Index claim(Index bin) const {
        for (Index slot = (bin * 0x9E3779B97F4A7C15 >> 16) % slots;; slot = slot + 1 < slots ? slot + 1 : 0) {
            const Index held = atomicCAS(&at[slot], 0ull, bin + 1);
            if (held == 0 || held == bin + 1) return slot;
        }
    }
};

// The bins that one thread adds to.
template <class... Rs> struct Depositor {
    Bins<Rs...> *bins; // its copy of the first
    Index count;
    unsigned copies;
    Keys keys;

    // For one output of scalars. `place` counts from 1. It gives its token back.
    template <class T> __device__ __forceinline__ T add(T token, long long place, T value) const {
        const Index bin = (Index)place - 1;
        if (value == 0 || bin >= count) return token;
        Bins<Rs...> own;
        (void)Each{0, (field<Rs>(own) = Rs::Fold::of(value, 0), 0)...};
        bins[keys.slots ? keys.claim(bin) : bin * copies].add(own);
        return token;
    }
};

// Which memory the bins are in is known when compiling, since an atomic that could be of either is a slow one.
template <bool IN_SHARED, class... Rs> struct Scatterer {
    Depositor<Rs...> to;

    template <class Source, int N, int GROUPS>
    __device__ __forceinline__ void take(const Source &source, Batch<N, GROUPS> batch) {
        if (batch.count == 0) return;
        Group<N, Rs..., Target> results[GROUPS];
        source.compute(batch, results);
#pragma unroll
        for (int i = 0; i < N * GROUPS; i++) {
            const Index bin = (Index)part<Target>(results[i / N]).at[i % N][0] - 1;
            if (i % N >= batch.count || bin >= to.count) continue;
            Bins<Rs...> own;
            (void)Each{
                0, (field<Rs>(own) = Rs::Fold::of(part<Rs>(results[i / N]).at[i % N][0], batch.position(i) + 1), 0)...};
            if (IN_SHARED)
                to.bins[(unsigned)(bin * to.copies)].add_in_shared(own);
            else
                to.bins[to.keys.slots ? to.keys.claim(bin) : bin].add(own);
        }
    }
};

// How many bins fit in 16 KiB of shared memory, and at least one.
template <class Bin> __device__ constexpr unsigned shared_room() { return (16384 - 1) / sizeof(Bin) + 1; }

template <class Source, class... Rs>
__device__ __forceinline__ void scatter_through_shared(const Source &source, Range range, Bins<Rs...> *bins,
                                                       unsigned count, Depositor<Rs...> *depositor) {
    enum { ROOM = shared_room<Bins<Rs...>>() };
    __shared__ Bins<Rs...> shared_bins[ROOM];
    unsigned copies = BLOCK_THREADS;
    while (copies * count > ROOM) copies /= 2;
    for (unsigned at = threadIdx.x; at < copies * count; at += BLOCK_THREADS) shared_bins[at] = Bins<Rs...>();
    __syncthreads();

    Scatterer<true, Rs...> scatterer = {{shared_bins + (threadIdx.x & (copies - 1)), count, copies, Keys()}};
    if (depositor) *depositor = scatterer.to;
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
    return ((const Out &)outputs).at(at, R::PART);
}

template <class... Rs, class Outputs>
__device__ __forceinline__ Bins<Rs...> bins_of(List<Rs...>, const Outputs &outputs, Index at) {
    Bins<Rs...> bins;
    (void)Each{0, (field<Rs>(bins) = Rs::Fold::of(component<Rs>(outputs, at), 0), 0)...};
    return bins;
}

template <class... Rs, class Outputs>
__device__ __forceinline__ void update_outputs(const Outputs &outputs, Index at, Bins<Rs...> &bins) {
    (void)Each{0, (update(component<Rs>(outputs, at), field<Rs>(bins)), 0)...};
}

// The host has made room for each slot's key, and then for BIN_BYTES for each bin.
template <int BIN_BYTES, class Source, class... Rs, class Outputs>
__device__ __forceinline__ void scatter(const Source &source, List<Rs...> results, Outputs outputs, char *partials,
                                        Index n, Layout layout, Depositor<Rs...> *depositor = nullptr) {
    static_assert(sizeof(Bins<Rs...>) <= BIN_BYTES, "the bins must fit their room");
    const Keys keys = {(Index *)partials, layout.slots};
    Bins<Rs...> *const bins = (Bins<Rs...> *)(keys.at + keys.slots);
    if (layout.pass == PASS_ONLY) {
        Scatterer<false, Rs...> direct = {{bins, layout.bins, 1, keys}};
        if (depositor) *depositor = direct.to;
        if (layout.bins <= shared_room<Bins<Rs...>>())
            scatter_through_shared(source, grid_range(source, n), bins, (unsigned)layout.bins, depositor);
        else
            sweep(source, grid_range(source, n), direct);
        return;
    }
    const Index threads = BLOCK_THREADS, count = keys.slots ? keys.slots : layout.bins;
    for (Index at = blockIdx.x * threads + threadIdx.x; at < count; at += gridDim.x * threads) {
        if (layout.pass == PASS_FIRST) {
            bins[at] = keys.slots ? Bins<Rs...>() : bins_of(results, outputs, at);
            if (keys.slots) keys.at[at] = 0;
            continue;
        }
        const Index element = keys.slots ? keys.at[at] : at + 1;
        if (element == 0) continue;
        if (keys.slots) bins[at].add(bins_of(results, outputs, element - 1));
        update_outputs(outputs, element - 1, bins[at]);
    }
}
