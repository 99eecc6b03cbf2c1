// A thread's folds, one for each result: how they take a batch, and how those of several threads become one. The order
// of every merge follows from the shape and the grid alone, so a result has the same bits in every run.
#pragma once

#include "batch.hpp"
#include "folds.hpp"
#include "layout.h"

// These add the first `count` of N values to a fold. `batch` says where they stand.
template <class Fold, int N, class Batch>
__device__ __forceinline__ void add_values(Fold &fold, const typename Fold::Value (&x)[N], int count, Batch) {
#pragma unroll
    for (int i = 0; i < N; i++)
        if (i < count) fold.merge(Fold::of(x[i]));
}

template <int N> __device__ __forceinline__ void add_hastily(Sum<float> &fold, const float (&x)[N], int count) {
#pragma unroll
    for (int i = 0; i < N; i++)
        if (i < count) fold.merge_hastily(Sum<float>::of(x[i]));
}

// Most GPUs are slow at f64, so the few values are added plainly, and only their sum is compensated.
template <int N> __device__ __forceinline__ void add_hastily(Sum<double> &fold, const double (&x)[N], int count) {
    double sum = x[0];
#pragma unroll
    for (int i = 1; i < N; i++)
        if (i < count) sum += x[i];
    fold.merge_hastily(Sum<double>::of(sum));
}

// A sum looks for overflow once in a batch.
template <class T, int N, class Batch>
__device__ __forceinline__ void add_values(Sum<T> &fold, const T (&x)[N], int count, Batch) {
    const Sum<T> before = fold;
    add_hastily(fold, x, count);
    if (!is_rare(!is_finite(fold.sum))) return;
    T shrunk = before.shrunk();
#pragma unroll
    for (int i = 0; i < N; i++)
        if (i < count) shrunk += sum_shrink(x[i]);
    fold = Sum<T>::of_shrunk(shrunk);
}

template <int N, class Batch>
__device__ __forceinline__ void add_values(Moments &fold, const double (&x)[N], int count, Batch) {
    if (fold.count == 0) fold.pivot = x[0];
    fold.count += count;
#pragma unroll
    for (int i = 0; i < N; i++) {
        if (i >= count) continue;
        const double shift = x[i] - fold.pivot;
        fold.sum += shift;
        fold.squares = fma(shift, shift, fold.squares);
    }
}

template <class T, bool LEAST, int N, class Batch>
__device__ __forceinline__ void add_values(Position<T, LEAST> &fold, const T (&x)[N], int count, Batch batch) {
    T best = x[0];
    int at = 0;
#pragma unroll
    for (int i = 1; i < N; i++) {
        const bool wins = (i < count) & Position<T, LEAST>::beats(x[i], best);
        best = wins ? x[i] : best;
        at = wins ? i : at;
    }
    fold.merge({best, (long long)batch.rank(at) + 1});
}

template <class R, class Results, int N, int GROUPS>
__device__ __forceinline__ void add_result(typename R::Fold &fold, Results (&results)[GROUPS], Batch<N, GROUPS> batch) {
    typename R::Value values[N * GROUPS];
#pragma unroll
    for (int i = 0; i < N * GROUPS; i++) values[i] = part<R>(results[i / N]).at[i % N][0];
    add_values(fold, values, batch.count * GROUPS, batch);
}

// Shared memory with room for any fold of each thread.
__device__ __forceinline__ void *shared_slots() {
    __shared__ long long slots[SLOT_BYTES / sizeof(long long) * BLOCK_THREADS];
    return slots;
}

// Merges the folds of a team's threads that are `columns` apart into the first of them. Both are powers of two, and
// the whole block takes part.
template <class Fold> __device__ __forceinline__ void merge_team(Fold &own, unsigned columns, unsigned team) {
    for (unsigned lanes = warpSize / 2; lanes >= columns; lanes /= 2)
        if (lanes < team) own.merge(own.from_lane(own_lane() + lanes));
    const unsigned apart = columns > (unsigned)warpSize ? columns : warpSize;
    if (team <= apart) return;
    Fold *const folds = (Fold *)shared_slots();
    folds[threadIdx.x] = own;
    __syncthreads();
    if ((threadIdx.x & (team - 1)) < columns) {
#pragma unroll 1
        for (unsigned other = apart; other < team; other += apart) own.merge(folds[threadIdx.x + other]);
    }
    __syncthreads();
}

template <class... Rs> struct Totals : Field<Rs, typename Rs::Fold>... {
    enum { PARTIAL_BYTES = sizeof...(Rs) * SLOT_BYTES };

    __device__ __forceinline__ Totals() { (void)Each{0, (field<Rs>(*this) = Rs::Fold::none(), 0)...}; }

    template <class Source, int N, int GROUPS>
    __device__ __forceinline__ void take(const Source &source, Batch<N, GROUPS> batch) {
        if (batch.count == 0) return;
        typename Source::template Results<N> results[GROUPS];
        source.compute(batch, results);
        (void)Each{0, (add_result<Rs>(field<Rs>(*this), results, batch), 0)...};
    }

    __device__ __forceinline__ void merge_teams(unsigned columns, unsigned team) {
        (void)Each{0, (merge_team(field<Rs>(*this), columns, team), 0)...};
    }

    // A partial result has a slot for each fold.
    template <class R> __device__ static typename R::Fold &slot(char *partials, Index partial) {
        return *(typename R::Fold *)(partials + partial * PARTIAL_BYTES + R::SLOT * SLOT_BYTES);
    }
    __device__ __forceinline__ void write_partial(char *partials, Index partial) {
        (void)Each{0, (slot<Rs>(partials, partial) = field<Rs>(*this), 0)...};
    }
    __device__ __forceinline__ void merge_partial(char *partials, Index partial) {
        (void)Each{0, (field<Rs>(*this).merge(slot<Rs>(partials, partial)), 0)...};
    }

    // Has the block merge the first `count` partial results into those of its first thread.
    __device__ __forceinline__ void merge_partials(char *partials, unsigned count) {
#pragma unroll 1
        for (unsigned partial = threadIdx.x; partial < count; partial += blockDim.x) merge_partial(partials, partial);
        merge_teams(1, blockDim.x);
    }
};
