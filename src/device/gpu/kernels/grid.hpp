// A map whose element finds offsets of its own: over views, broadcasts and indexed arrays. The threads are placed so
// that each access of a warp fills the 32-byte sectors that it touches.
//
// With one row, the threads of a block take turns by element, so neighbours in a warp read neighbours in memory.
//
// With more, some array is dense down the columns, and a block takes a tile. Eight threads of a warp stand one below
// another, and fill a sector of that array. Each has N neighbours in a row, so those side by side fill the sectors of
// the other arrays. That needs no shared memory.
#pragma once

#include "layout.h"
#include "map.hpp"

// A thread's first element in its block's tile, and how far apart its elements are.
struct Seat {
    unsigned row, column, step;
};

template <int N> __device__ Seat seat_in(const Layout &layout) {
    const unsigned thread = threadIdx.x, height = BLOCK_THREADS / layout.columns;
    if (height == 1) return {0, thread, BLOCK_THREADS};
    const unsigned stack = height < 8 ? height : 8, stacks = thread / stack;
    return {stacks / layout.columns * stack + thread % stack, stacks % layout.columns * N, 1};
}

template <int N, class Element, class... Ins, class... Outs>
__device__ __forceinline__ void map_grid(const Element &element, List<Ins...> inputs, List<Outs...> outputs,
                                         Layout layout) {
    const Seat seat = seat_in<N>(layout);
    const Index height = BLOCK_THREADS / layout.columns, width = (Index)layout.columns * N;
    const bool aligned = Group<N, Ins...>::is_aligned(inputs) && Group<N, Outs...>::is_aligned(outputs);
    const bool wide = aligned && seat.step == 1 && layout.inner % N == 0;
    for (Index row = blockIdx.y * height + seat.row; row < layout.rows; row += gridDim.y * height) {
        for (Index column = blockIdx.x * width + seat.column; column < layout.inner; column += gridDim.x * width) {
            int count = 0;
#pragma unroll
            for (Index k = 0; k < N; k++) count += column + k * seat.step < layout.inner;
            map_group<N>(element, inputs, outputs, row * layout.inner + column, seat.step, count, wide);
        }
    }
}
