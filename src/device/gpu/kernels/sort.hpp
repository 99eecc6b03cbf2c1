// A stable sort of each row, with NaN last. It moves the values' own bits, and works out their keys as it goes.
//
// In a short row each thread counts the keys that come before its own. Longer rows get a radix sort, from the lowest
// byte to the highest, in three launches for each: a block counts the digits of one span of a row; those counts become
// running totals; and the block then moves its span, a tile at a time. The lanes of a warp rank their equal digits by
// ballots, and the tile is put in order in shared memory, so that its stores fall into runs.
#pragma once

#include "sort_layout.h"
#include "warp.hpp"

typedef unsigned long long SortIndex;
enum { SORT_WARPS = BLOCK_THREADS / 32, SORT_EACH = SORT_TILE / BLOCK_THREADS };

template <class Bits> __device__ Bits key_of(Bits bits, const SortLayout &layout) {
    const Bits sign = (Bits)1 << (8 * sizeof(Bits) - 1), flip = (Bits)layout.flip;
    if (!layout.infinity) return bits ^ flip;
    if ((bits & ~sign) > (Bits)layout.infinity) return ~(Bits)0;
    return (bits > sign ? ~bits : bits | sign) ^ flip;
}

template <class Bits> __device__ unsigned digit_of(Bits bits, const SortLayout &layout) {
    return (unsigned)(key_of(bits, layout) >> layout.shift) % SORT_DIGITS;
}

// Any of these may be null: positions that are not given are the values' own.
template <class Bits, class Position> struct SortArrays {
    const Bits *values;
    const Position *positions;
    Bits *moved_values;
    Position *moved_positions;
    SortIndex *counts; // for each row and digit: those of the spans, and then their total
};

template <class Bits, class Position>
__device__ void rank_rows(const SortArrays<Bits, Position> &arrays, const SortLayout &layout) {
    const SortIndex count = layout.rows * layout.length, threads = blockDim.x;
    for (SortIndex at = blockIdx.x * threads + threadIdx.x; at < count; at += gridDim.x * threads) {
        const unsigned own = (unsigned)(at % layout.length);
        const Bits *const row = arrays.values + (at - own), key = key_of(row[own], layout);
        unsigned rank = 0;
        for (unsigned i = 0; i < (unsigned)layout.length; i++) {
            const Bits other = key_of(row[i], layout);
            rank += other < key || (other == key && i < own);
        }
        if (arrays.moved_values) arrays.moved_values[at - own + rank] = row[own];
        if (arrays.moved_positions) arrays.moved_positions[at - own + rank] = (Position)own + 1;
    }
}

struct SortSpan {
    SortIndex row_start, first, end; // the last two within the row
    SortIndex *counts;               // of this thread's digit
    unsigned number;
};

__device__ inline SortSpan span_at(SortIndex number, SortIndex *counts, const SortLayout &layout) {
    const SortIndex row = number / layout.spans, own = number % layout.spans, first = own * layout.span;
    const SortIndex end = first + layout.span < layout.length ? first + layout.span : layout.length;
    return {row * layout.length, first, end, counts + (row * SORT_DIGITS + threadIdx.x) * (layout.spans + 1),
            (unsigned)own};
}

template <class Bits, class Position>
__device__ void count_digits(const SortArrays<Bits, Position> &arrays, const SortLayout &layout) {
    __shared__ unsigned counts[SORT_DIGITS];
    for (SortIndex number = blockIdx.x; number < layout.rows * layout.spans; number += gridDim.x) {
        const SortSpan span = span_at(number, arrays.counts, layout);
        counts[threadIdx.x] = 0;
        __syncthreads();
#pragma unroll 4
        for (SortIndex i = span.first + threadIdx.x; i < span.end; i += BLOCK_THREADS)
            atomicAdd(&counts[digit_of(arrays.values[span.row_start + i], layout)], 1u);
        __syncthreads();
        span.counts[span.number] = counts[threadIdx.x];
    }
}

// The sum of the values of this lane and those before it.
__device__ inline SortIndex sum_through_lane(SortIndex value) {
    for (unsigned distance = 1; distance < (unsigned)warpSize; distance *= 2) {
        const SortIndex earlier = shuffle(value, own_lane() - distance);
        if (own_lane() >= distance) value += earlier;
    }
    return value;
}

// A warp takes each digit of each row.
__device__ inline void total_counts(SortIndex *all, const SortLayout &layout) {
    const SortIndex warps = BLOCK_THREADS / warpSize;
    for (SortIndex list = blockIdx.x * warps + own_warp(); list < layout.rows * SORT_DIGITS;
         list += gridDim.x * warps) {
        SortIndex *const counts = all + list * (layout.spans + 1), total = 0;
        for (SortIndex first = 0; first < layout.spans; first += warpSize) {
            const SortIndex at = first + own_lane(), own = at < layout.spans ? counts[at] : 0;
            const SortIndex through = total + sum_through_lane(own);
            if (at < layout.spans) counts[at] = through - own;
            total = shuffle(through, warpSize - 1);
        }
        if (own_lane() == 0) counts[layout.spans] = total;
    }
}

// The sum of the values of the block's threads before this one.
__device__ inline SortIndex sum_before_thread(SortIndex value) {
    __shared__ SortIndex totals[SORT_WARPS];
    SortIndex sum = sum_through_lane(value);
    if (own_lane() == (unsigned)warpSize - 1) totals[own_warp()] = sum;
    __syncthreads();
    for (unsigned warp = 0; warp < own_warp(); warp++) sum += totals[warp];
    __syncthreads();
    return sum - value;
}

// How many of the warp's elements so far have had this digit. It counts these too.
__device__ inline unsigned rank_in_warp(unsigned digit, unsigned *counts) {
    unsigned long long same = ballot(true);
#pragma unroll
    for (unsigned bit = 1; bit < SORT_DIGITS; bit *= 2) {
        const unsigned long long set = ballot((digit & bit) != 0);
        same &= digit & bit ? set : ~set;
    }
    const unsigned leader = __popcll((same - 1) & ~same);
    const unsigned before = own_lane() == leader ? atomicAdd(&counts[digit], (unsigned)__popcll(same)) : 0;
    return shuffle(before, leader) + __popcll(same & ((1ull << own_lane()) - 1));
}

template <class Bits, class Position> struct SortTile {
    unsigned counts[SORT_WARPS][SORT_DIGITS]; // and then where each warp's part of each digit starts
    SortIndex shifts[SORT_DIGITS];            // from a place in the tile to the place in the row
    Bits values[SORT_TILE];
    Position positions[SORT_TILE];
};

// Each warp has a part of the tile. What lies past the end has the last digit, and so stays there. `next` is the place
// of this thread's digit in the row.
template <class Bits, class Position>
__device__ void order_tile(SortTile<Bits, Position> &tile, const SortArrays<Bits, Position> &arrays,
                           const SortLayout &layout, const SortSpan &span, SortIndex &next) {
    const SortIndex lanes = warpSize, first = span.first + own_warp() * lanes * SORT_EACH + own_lane();
    Bits values[SORT_EACH];
    unsigned ranks[SORT_EACH];
    for (unsigned warp = 0; warp < SORT_WARPS; warp++) tile.counts[warp][threadIdx.x] = 0;
#pragma unroll
    for (unsigned k = 0; k < SORT_EACH; k++) {
        const SortIndex at = first + k * lanes;
        values[k] = at < span.end ? arrays.values[span.row_start + at] : 0;
    }
    __syncthreads();
#pragma unroll
    for (unsigned k = 0; k < SORT_EACH; k++) {
        const unsigned digit = first + k * lanes < span.end ? digit_of(values[k], layout) : SORT_DIGITS - 1;
        ranks[k] = rank_in_warp(digit, tile.counts[own_warp()]);
    }
    __syncthreads();

    unsigned total = 0;
    for (unsigned warp = 0; warp < SORT_WARPS; warp++) total += tile.counts[warp][threadIdx.x];
    unsigned start = (unsigned)sum_before_thread(total);
    tile.shifts[threadIdx.x] = next - start;
    next += total;
    for (unsigned warp = 0; warp < SORT_WARPS; warp++) {
        const unsigned count = tile.counts[warp][threadIdx.x];
        tile.counts[warp][threadIdx.x] = start;
        start += count;
    }
    __syncthreads();

#pragma unroll
    for (unsigned k = 0; k < SORT_EACH; k++) {
        const SortIndex at = first + k * lanes;
        if (at >= span.end) continue;
        const unsigned place = tile.counts[own_warp()][digit_of(values[k], layout)] + ranks[k];
        tile.values[place] = values[k];
        if (arrays.moved_positions)
            tile.positions[place] = arrays.positions ? arrays.positions[span.row_start + at] : (Position)at + 1;
    }
    __syncthreads();
}

template <class Bits, class Position>
__device__ void move_spans(const SortArrays<Bits, Position> &arrays, const SortLayout &layout) {
    __shared__ SortTile<Bits, Position> tile;
    for (SortIndex number = blockIdx.x; number < layout.rows * layout.spans; number += gridDim.x) {
        SortSpan span = span_at(number, arrays.counts, layout);
        const SortIndex total = span.counts[layout.spans == 1 ? 0 : layout.spans];
        SortIndex next = sum_before_thread(total) + (layout.spans == 1 ? 0 : span.counts[span.number]);
        for (; span.first < span.end; span.first += SORT_TILE) {
            order_tile(tile, arrays, layout, span, next);
            for (unsigned i = threadIdx.x; i < SORT_TILE && span.first + i < span.end; i += BLOCK_THREADS) {
                const SortIndex place = span.row_start + tile.shifts[digit_of(tile.values[i], layout)] + i;
                if (arrays.moved_values) arrays.moved_values[place] = tile.values[i];
                if (arrays.moved_positions) arrays.moved_positions[place] = tile.positions[i];
            }
        }
    }
}

template <class Bits, class Position>
__device__ __forceinline__ void sort(const SortArrays<Bits, Position> &arrays, const SortLayout &layout) {
    if (layout.step == SORT_RANK) rank_rows(arrays, layout);
    if (layout.step == SORT_COUNT) count_digits(arrays, layout);
    if (layout.step == SORT_TOTAL) total_counts(arrays.counts, layout);
    if (layout.step == SORT_MOVE) move_spans(arrays, layout);
}
