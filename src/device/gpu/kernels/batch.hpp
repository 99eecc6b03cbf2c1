// How the collectives read their elements. A memory system is only kept busy by many loads in flight, so a thread
// loads a batch of several groups before it uses any. The threads of a team take turns by group, which keeps each load
// of a warp contiguous. What does not fill the team's batches is taken a group at a time.
#pragma once

#include "arrays.hpp"

// One array's elements in a group.
template <class A, int N> __device__ Elements<typename A::Value, A::WIDTH, N> &part(Part<A, N> &group) {
    return group.elements;
}

// A struct with a Field for each member of a pack is a record, with that member as the field's key.
template <class Key, class T> struct Field { T value; };
template <class Key, class T> __device__ T &field(Field<Key, T> &record) { return record.value; }

// GROUPS groups of N elements of a range.
template <int N, int GROUPS> struct Batch {
    Index start, step,
        leap;            // the rank of the first element, and from one to the next within a group and between groups
    Index first, stride; // the position of the first element, and from one rank's to the next's
    int count;           // how many elements of each group exist
    bool wide;

    __device__ Index offset(int i) const { return i / N * leap + i % N * step; }
    __device__ Index rank(int i) const { return start + offset(i); }
    __device__ Index position(int i) const { return first + offset(i) * stride; }
};

// The elements that a team has still to take: those at `origin + rank * stride`, for each rank from start to end. All
// its threads go round equally often, so they may shuffle on the way.
struct Range {
    Index origin, stride;
    Index start, end;
    Index member, members; // this thread, among the team
    bool aligned;
    bool by_element; // the threads take turns by element instead, which suits narrow loads

    template <int N, int GROUPS> __device__ bool has_batch() const {
        return GROUPS > 1 && start + members * N * GROUPS <= end;
    }
    template <int N, int GROUPS> __device__ Batch<N, GROUPS> take_batch() {
        const Index own = start + member * (by_element ? 1 : N), step = by_element ? members : 1;
        start += members * N * GROUPS;
        return {own, step, members * N, origin + own * stride, stride, N, aligned};
    }

    __device__ bool has_group() const { return start < end; }
    template <int N> __device__ Batch<N, 1> take_group() {
        Batch<N, 1> group = take_batch<N, 1>();
        group.count = 0;
#pragma unroll
        for (int k = 0; k < N; k++) group.count += group.rank(k) < end;
        group.wide = aligned && group.count == N;
        return group;
    }
};

// The element's code with the arrays that it reads. It has a result for each of Rs.
template <int N, int GROUPS, class Element, class Inputs, class Results> struct Source;

template <int N, int GROUPS, class Element, class... Ins, class... Rs>
struct Source<N, GROUPS, Element, List<Ins...>, List<Rs...>> {
    enum { GROUP_SIZE = N, BATCH_GROUPS = GROUPS };
    template <int M> using Results = Group<M, Rs...>;
    const Element &element;
    List<Ins...> inputs;

    template <int M> __device__ bool is_aligned() const { return Group<M, Ins...>::is_aligned(inputs); }

    // The rest of a short group is computed from zeros, at the first position. No operation can fault, and code with a
    // loop has groups of one.
    template <int M, int G> __device__ __forceinline__ void compute(Batch<M, G> batch, Results<M> (&out)[G]) const {
        Group<M, Ins...> in[G];
        const Index step = batch.step * batch.stride, leap = batch.leap * batch.stride;
        Index first = batch.first;
        if (batch.wide) {
#pragma unroll
            for (int g = 0; g < G; g++, first += leap) in[g].load_wide(inputs, first);
        } else {
#pragma unroll
            for (int g = 0; g < G; g++, first += leap) in[g].load(inputs, first, step, batch.count);
        }
#pragma unroll
        for (int i = 0; i < G * M; i++)
            element(batch.position(i % M < batch.count ? i : 0), part<Ins>(in[i / M]).at[i % M]...,
                    part<Rs>(out[i / M]).at[i % M]...);
    }
};

template <int N, int GROUPS, class Element, class Inputs, class Results>
__device__ Source<N, GROUPS, Element, Inputs, Results> source(const Element &element, Inputs inputs, Results) {
    return {element, inputs};
}

// The same elements, one to a group.
template <int N, int GROUPS, class Element, class Inputs, class Results>
__device__ Source<1, N * GROUPS, Element, Inputs, Results> singly(Source<N, GROUPS, Element, Inputs, Results> wide) {
    return {wide.element, wide.inputs};
}

// All n elements, for the whole grid as one team.
template <class Source> __device__ Range grid_range(const Source &source, Index n) {
    const Index threads = blockDim.x;
    const bool aligned = source.template is_aligned<Source::GROUP_SIZE>();
    return {0, 1, 0, n, blockIdx.x * threads + threadIdx.x, gridDim.x * threads, aligned, false};
}

// Calls `work.take(source, batch)` for this thread's share of the range, in order.
template <class Source, class Work>
__device__ __forceinline__ void sweep(const Source &source, Range range, Work &work) {
    enum { N = Source::GROUP_SIZE, GROUPS = Source::BATCH_GROUPS };
#pragma unroll 1
    while (range.has_batch<N, GROUPS>()) work.take(source, range.take_batch<N, GROUPS>());
#pragma unroll 1
    while (range.has_group()) work.take(source, range.take_group<N>());
}

// One component of the element's results, with the fold that takes it and the component of an output that gets the end
// result. `Finish` makes the one from the other.
template <int NUMBER, class F, class Out = void, int N = 0, class Op = void> struct Result {
    typedef F Fold;
    typedef typename F::Value Value;
    typedef Out Output;
    typedef Op Finish;
    enum { SLOT = NUMBER, WIDTH = 1, PART = N };
};
