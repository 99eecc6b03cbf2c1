// Cooperative groups: blocks, tiles of up to 32 threads, and the lanes that are running together. A tile of 32 is half
// of a wave of 64, so code that keeps to tiles is right at either width. NVRTC has no such header, and hipRTC's, where
// it has one, lacks most of this.
#define cooperative_groups dew_groups

namespace dew_groups {

using dew_portable::lane_mask;

class thread_group {
  protected:
    lane_mask lanes; // 0 for a whole block

    __device__ lane_mask lanes_below() const { return lanes & ((lane_mask(1) << __lane_id()) - 1); }

  public:
    __device__ explicit thread_group(lane_mask lanes) : lanes(lanes) {}

    __device__ unsigned size() const { return lanes ? __popcll(lanes) : blockDim.x * blockDim.y * blockDim.z; }
    __device__ unsigned num_threads() const { return size(); }
    __device__ unsigned thread_rank() const {
        return lanes ? __popcll(lanes_below()) : threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    }
    __device__ void sync() const {
        if (lanes)
            __syncwarp(lanes);
        else
            __syncthreads();
    }
};

class thread_block : public thread_group {
  public:
    __device__ thread_block() : thread_group(0) {}

    __device__ static dim3 group_index() { return dim3(blockIdx.x, blockIdx.y, blockIdx.z); }
    __device__ static dim3 thread_index() { return dim3(threadIdx.x, threadIdx.y, threadIdx.z); }
    __device__ static dim3 dim_threads() { return dim3(blockDim.x, blockDim.y, blockDim.z); }
    __device__ static dim3 group_dim() { return dim_threads(); }
};

class grid_group {
  public:
    __device__ static unsigned long long num_blocks() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
    __device__ static unsigned long long block_rank() {
        return blockIdx.x + gridDim.x * (blockIdx.y + 1ull * gridDim.y * blockIdx.z);
    }
    __device__ static unsigned long long size() { return num_blocks() * thread_block().size(); }
    __device__ static unsigned long long num_threads() { return size(); }
    __device__ static unsigned long long thread_rank() {
        return block_rank() * thread_block().size() + thread_block().thread_rank();
    }
    __device__ static dim3 group_dim() { return dim3(gridDim.x, gridDim.y, gridDim.z); }
    template <bool Cooperative = false> __device__ static void sync() {
        static_assert(Cooperative, "a grid cannot sync, since m:launch is no cooperative launch: use two launches");
    }
};

template <unsigned Size> struct ranks_of { typedef unsigned type; };
template <> struct ranks_of<0> { typedef lane_mask type; };

// Lanes of one warp. With a size, they are that many neighbours.
template <unsigned Size> class lane_group : public thread_group {
    typedef typename ranks_of<Size>::type ranks; // a bit for each

    unsigned parent_rank, parent_size;

    __device__ int lane_of(unsigned rank) const {
        if (Size) return __lane_id() / Size * Size + rank;
        lane_mask left = lanes;
        for (; rank; rank--) left &= left - 1;
        return dew_portable::first_lane(left);
    }

    // From a bit for each lane to one for each rank.
    __device__ ranks by_rank(lane_mask bits) const {
        if (Size) return (bits & lanes) >> lane_of(0);
        lane_mask packed = 0;
        for (unsigned rank = 0; rank < size(); rank++) packed |= (bits >> lane_of(rank) & 1) << rank;
        return packed;
    }

  public:
    __device__ lane_group(lane_mask lanes, unsigned parent_rank, unsigned parent_size)
        : thread_group(lanes), parent_rank(parent_rank), parent_size(parent_size) {}

    __device__ unsigned thread_rank() const { return Size ? __lane_id() % Size : __popcll(lanes_below()); }
    __device__ unsigned meta_group_rank() const { return Size ? parent_rank / Size : 0; }
    __device__ unsigned meta_group_size() const { return Size ? (parent_size + Size - 1) / Size : 1; }
    __device__ void sync() const { __syncwarp(lanes); }

    template <class T> __device__ T shfl(T value, unsigned rank) const {
        return dew_portable::take_from_lane(lanes, value, lane_of(rank % size()));
    }
    template <class T> __device__ T shfl_down(T value, unsigned delta) const {
        return shfl(value, delta < size() - thread_rank() ? thread_rank() + delta : thread_rank());
    }
    template <class T> __device__ T shfl_up(T value, unsigned delta) const {
        return shfl(value, delta <= thread_rank() ? thread_rank() - delta : thread_rank());
    }
    template <class T> __device__ T shfl_xor(T value, unsigned bits) const { return shfl(value, thread_rank() ^ bits); }

    __device__ ranks ballot(int vote) const { return by_rank(__ballot_sync(lanes, vote)); }
    __device__ int any(int vote) const { return ballot(vote) != 0; }
    __device__ int all(int vote) const { return ballot(!vote) == 0; }
    template <class T> __device__ ranks match_any(T value) const { return by_rank(__match_any_sync(lanes, value)); }
    template <class T> __device__ ranks match_all(T value, int &all_agree) const {
        all_agree = match_any(value) == ballot(1);
        return all_agree ? ballot(1) : 0;
    }
};

__device__ inline lane_mask tile_lanes(unsigned size) {
    return ((lane_mask(2) << (size - 1)) - 1) << __lane_id() / size * size;
}

template <unsigned Size, class Parent = void> class thread_block_tile : public lane_group<Size> {
    static_assert(Size && Size <= 32 && !(Size & (Size - 1)), "a tile has 1, 2, 4, 8, 16 or 32 threads");

  public:
    __device__ thread_block_tile(unsigned parent_rank, unsigned parent_size)
        : lane_group<Size>(tile_lanes(Size), parent_rank, parent_size) {}
    template <class Other>
    __device__ thread_block_tile(const thread_block_tile<Size, Other> &other) : lane_group<Size>(other) {}

    __device__ static constexpr unsigned size() { return Size; }
    __device__ static constexpr unsigned num_threads() { return Size; }
};

typedef lane_group<0> coalesced_group;

__device__ inline thread_block this_thread_block() { return thread_block(); }
__device__ inline grid_group this_grid() { return grid_group(); }
__device__ inline thread_block_tile<1> this_thread() { return thread_block_tile<1>(0, 1); }
__device__ inline coalesced_group coalesced_threads() { return coalesced_group(__activemask(), 0, 0); }

template <unsigned Size, class Parent> __device__ inline thread_block_tile<Size> tiled_partition(const Parent &parent) {
    return thread_block_tile<Size>(parent.thread_rank(), parent.size());
}
__device__ inline thread_group tiled_partition(const thread_block &, unsigned size) {
    return thread_group(tile_lanes(size));
}

template <class Group> __device__ inline void sync(const Group &group) { group.sync(); }
template <class Group> __device__ inline void synchronize(const Group &group) { group.sync(); }
template <class Group> __device__ inline auto thread_rank(const Group &group) { return group.thread_rank(); }
template <class Group> __device__ inline auto group_size(const Group &group) { return group.size(); }

#define DEW_GROUP_OP(name, result) \
    template <class T> struct name { \
        __device__ T operator()(T a, T b) const { return result; } \
    };
DEW_GROUP_OP(plus, a + b)
DEW_GROUP_OP(less, b < a ? b : a)
DEW_GROUP_OP(greater, a < b ? b : a)
DEW_GROUP_OP(bit_and, (a & b))
DEW_GROUP_OP(bit_or, a | b)
DEW_GROUP_OP(bit_xor, a ^ b)

template <unsigned Size, class T, class Op = plus<T>>
__device__ inline T inclusive_scan(const lane_group<Size> &group, T value, Op op = Op()) {
    for (unsigned delta = 1; delta < (Size ? Size : group.size()); delta *= 2) {
        const T before = group.shfl_up(value, delta);
        if (group.thread_rank() >= delta) value = op(before, value);
    }
    return value;
}

template <unsigned Size, class T, class Op = plus<T>>
__device__ inline T exclusive_scan(const lane_group<Size> &group, T value, Op op = Op()) {
    const T before = group.shfl_up(inclusive_scan(group, value, op), 1);
    return group.thread_rank() ? before : T();
}

template <unsigned Size, class T, class Op> __device__ inline T reduce(const lane_group<Size> &group, T value, Op op) {
    return group.shfl(inclusive_scan(group, value, op), group.size() - 1);
}

} // namespace dew_groups
