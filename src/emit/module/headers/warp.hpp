// Shuffles and votes, in each vendor's dialect for the other.

// These are macros so that they also replace the forms of recent ROCm, which refuse a 32-bit mask.
#ifdef __HIP__

namespace dew_portable {
// CUDA's full mask means every lane, however many there are.
__device__ inline unsigned long long lanes(unsigned long long mask) { return mask == 0xffffffffu ? ~0ull : mask; }
} // namespace dew_portable

#define __shfl_sync(mask, ...) ((void)(mask), __shfl(__VA_ARGS__))
#define __shfl_up_sync(mask, ...) ((void)(mask), __shfl_up(__VA_ARGS__))
#define __shfl_down_sync(mask, ...) ((void)(mask), __shfl_down(__VA_ARGS__))
#define __shfl_xor_sync(mask, ...) ((void)(mask), __shfl_xor(__VA_ARGS__))
#define __ballot_sync(mask, ...) (__ballot(__VA_ARGS__) & dew_portable::lanes(mask))
#define __any_sync(mask, ...) (__ballot_sync(mask, __VA_ARGS__) != 0)
#define __all_sync(mask, ...) (__ballot_sync(mask, !(__VA_ARGS__)) == 0)
#define __activemask() __ballot(1)
#define __syncwarp(...) (__threadfence_block(), __builtin_amdgcn_wave_barrier(), __threadfence_block())

#else

#define __shfl(...) __shfl_sync(0xffffffffu, __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(0xffffffffu, __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(0xffffffffu, __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(0xffffffffu, __VA_ARGS__)
#define __ballot(...) ((unsigned long long)__ballot_sync(0xffffffffu, __VA_ARGS__))
#define __any(...) __any_sync(0xffffffffu, __VA_ARGS__)
#define __all(...) __all_sync(0xffffffffu, __VA_ARGS__)

#endif

namespace dew_portable {

#ifdef __HIP__
typedef unsigned long long lane_mask;
#else
typedef unsigned lane_mask;
#endif

__device__ inline int first_lane(lane_mask mask) { return __ffsll((long long)mask) - 1; }

// A value of any type, word by word.
template <class T> __device__ inline T take_from_lane(lane_mask mask, T value, int lane) {
    int words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, &value, sizeof value);
    for (int &word : words) word = __shfl_sync(mask, word, lane);
    memcpy(&value, words, sizeof value);
    return value;
}

// The lanes whose values have the same bits as this one's. Each round settles one such set.
template <class T> __device__ inline lane_mask match_any(lane_mask mask, T value) {
    unsigned long long bits = 0;
    memcpy(&bits, &value, sizeof value);
    lane_mask own = 0;
    for (lane_mask left = __ballot_sync(mask, 1); left;) {
        const bool is_alike = take_from_lane(mask, bits, first_lane(left)) == bits;
        const lane_mask alike = __ballot_sync(mask, is_alike) & left;
        if (is_alike) own = alike;
        left &= ~alike;
    }
    return own;
}

template <class T> __device__ inline lane_mask match_all(lane_mask mask, T value, int *all_agree) {
    const lane_mask everyone = __ballot_sync(mask, 1);
    *all_agree = match_any(mask, value) == everyone;
    return *all_agree ? everyone : 0;
}

template <class T, class Op> __device__ inline T reduce_lanes(lane_mask mask, T value, Op op) {
    lane_mask left = __ballot_sync(mask, 1);
    T total = take_from_lane(mask, value, first_lane(left));
    while (left &= left - 1) total = op(total, take_from_lane(mask, value, first_lane(left)));
    return total;
}

} // namespace dew_portable

// NVIDIA's own are instructions.
#ifndef __CUDACC_VER_MAJOR__
#define __match_any_sync(...) dew_portable::match_any(__VA_ARGS__)
#define __match_all_sync(...) dew_portable::match_all(__VA_ARGS__)
#define DEW_REDUCE(mask, value, result) \
    dew_portable::reduce_lanes(mask, +(value), [](auto dew_a, auto dew_b) { return result; })
#define __reduce_add_sync(mask, ...) DEW_REDUCE(mask, (__VA_ARGS__), dew_a + dew_b)
#define __reduce_min_sync(mask, ...) DEW_REDUCE(mask, (__VA_ARGS__), dew_a < dew_b ? dew_a : dew_b)
#define __reduce_max_sync(mask, ...) DEW_REDUCE(mask, (__VA_ARGS__), dew_a < dew_b ? dew_b : dew_a)
#define __reduce_and_sync(mask, ...) DEW_REDUCE(mask, (__VA_ARGS__), dew_a &dew_b)
#define __reduce_or_sync(mask, ...) DEW_REDUCE(mask, (__VA_ARGS__), dew_a | dew_b)
#define __reduce_xor_sync(mask, ...) DEW_REDUCE(mask, (__VA_ARGS__), dew_a ^ dew_b)
#endif
