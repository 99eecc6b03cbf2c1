// A scan across the lanes of a warp, by shuffles.
#pragma once

#include "warp.hpp"

// Moves the carry past the `own` of every lane, and gives what it was before this lane's.
template <class Fold> __device__ __forceinline__ Fold scan_lanes(Fold &carry, Fold own) {
    const unsigned lane = own_lane();
#pragma unroll
    for (unsigned apart = 1; apart < WIDEST_WARP; apart *= 2) {
        if (apart >= (unsigned)warpSize) break;
        const Fold lower = own.from_lane(lane - apart);
        if (lane >= apart) own.merge(lower);
    }
    Fold through = carry;
    through.merge(own);
    Fold before = through.from_lane(lane - 1);
    if (lane == 0) before = carry;
    carry = through.from_lane(warpSize - 1);
    return before;
}
