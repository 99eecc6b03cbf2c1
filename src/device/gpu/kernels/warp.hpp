// What the lanes of a warp do together, in either vendor's dialect. warpSize is no constant expression.
#pragma once

enum { WIDEST_WARP = 64 };

__device__ inline unsigned own_lane() { return threadIdx.x % warpSize; }
__device__ inline unsigned own_warp() { return threadIdx.x / warpSize; }

// The value that another lane has. A lane's number wraps round.
template <class T> __device__ T shuffle(T value, unsigned lane) {
#ifdef __HIP__
    return __shfl(value, (int)(lane % warpSize));
#else
    return __shfl_sync(~0u, value, (int)lane);
#endif
}

// A bit for each lane whose vote is true.
__device__ inline unsigned long long ballot(bool vote) {
#ifdef __HIP__
    return __ballot(vote);
#else
    return __ballot_sync(~0u, vote);
#endif
}
