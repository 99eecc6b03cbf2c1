// Kernels of half floats, of cooperative groups, and of parts of a warp, for spec/module_lanes_spec.lua.
// clang-format off
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace cg = cooperative_groups;

// Half floats

__global__ void halves(half *out, const __half *a, const __half *b, half c) {
    const int i = threadIdx.x;
    half sum = a[i];
    sum += b[i];
    const half all[] = {sum, __hmul(a[i], b[i]), a[i] / b[i], __hfma(a[i], b[i], c), __hmax(a[i], -b[i]),
                        __float2half(__half2float(a[i]) * 0.1f), a[i] < b[i] ? c : half(0), hsqrt(__habs(__ldg(a + i)))};
    for (int k = 0; k < 8; k++) out[8 * i + k] = all[k];
}

__global__ void pairs(half2 *totals, half *singles, float *brains) {
    half2 own = __floats2half2_rn(1, threadIdx.x % 2);
    own = __hadd2(own, __shfl_xor_sync(0xffffffff, own, 1)) * __float2half2_rn(0.5f);
    atomicAdd(totals, own);
    atomicAdd(singles + threadIdx.x % 2, __high2half(own));
    if (threadIdx.x) return;
    brains[0] = __bfloat162float(__float2bfloat16(257) + __float2bfloat16(2));
    brains[1] = (__nv_bfloat16)259.0f;
    brains[3] = __hfma((nv_bfloat16)1.0078125f, 1.5f, -1e-30f);
    __half cell;
    volatile __half *seen = &cell;
    const int half = 4;
    *seen = __hmul(__int2half_rn(half), 0.5);
    __half copy = *seen;
    brains[4] = ++copy;
    brains[2] = __dp4a(0x01ff0203, 0x02020202, (int)__ldcs(brains + 1) - 160);
}

// Groups

template <int Size> __device__ void use_tile(int *out, cg::thread_block block) {
    cg::thread_block_tile<Size> tile = cg::tiled_partition<Size>(block);
    const int rank = block.thread_rank();
    int sum = rank;
    for (int d = tile.size() / 2; d; d /= 2) sum += tile.shfl_down(sum, d);
    const int all[] = {(int)tile.thread_rank(), (int)tile.meta_group_rank(), (int)tile.meta_group_size(),
                       tile.shfl(sum, 0), cg::reduce(tile, rank, cg::greater<int>()), cg::exclusive_scan(tile, 1),
                       (int)(tile.ballot(rank % 4 == 1) & 0xffff), tile.any(rank == 40) * (int)sizeof tile.ballot(1) / 4, (int)tile.match_any(rank / 2) & 0xff};
    for (int k = 0; k < 9; k++) out[9 * rank + k] = all[k];
}

__global__ void tiles(int *out, bool whole) {
    if (whole) use_tile<32>(out, cg::this_thread_block());
    else use_tile<8>(out, cg::this_thread_block());
}

__device__ int sum_in(cg::thread_group group, int *room, int value) {
    for (int step = group.size() / 2; step; step /= 2) {
        room[group.thread_rank()] = value;
        group.sync();
        if (group.thread_rank() < step) value += room[group.thread_rank() + step];
        cg::sync(group);
    }
    return value;
}

__global__ void groups(int *out) {
    __shared__ int room[64];
    const int t = cg::this_grid().thread_rank();
    const int whole = sum_in(cg::this_thread_block(), room, t);
    const int part = sum_in(cg::tiled_partition(cg::this_thread_block(), 16), room + t / 16 * 16, t);
    if (t == 0) out[0] = whole;
    if (t == 48) out[1] = part;
    if (t % 3 == 0 && t < 30) {
        cg::coalesced_group active = cg::coalesced_threads();
        const int total = cg::reduce(active, t, cg::plus<int>());
        if (active.thread_rank() == 2) out[2] = t, out[3] = active.size(), out[4] = total;
    }
}

// Parts of a warp

__global__ void eight(int *out) {
    int v = threadIdx.x + 1;
    if (threadIdx.x < 8)
        for (int d = 4; d; d /= 2) v += __shfl_down_sync(0xff, v, d, 8);
    __syncthreads();
    if (threadIdx.x == 0) *out = v;
}

__device__ int running() { return __popcll(__activemask()); }

// Each lane notes how many run beside it, in branches and in loops of several lengths.
__global__ void company(int *out) {
    const int t = threadIdx.x;
    int *own = out + 8 * t;
    own[0] = t % 4 == 0 ? running() : -running();
    for (int round = 0; round < 2; round++) {
        own[1 + 2 * round] = running();
        if (t >= 5) continue;
        own[2 + 2 * round] = running();
    }
    for (int left = t % 3; left; left--) own[5] += running();
    own[6] = running();
    if (t >= 20) return;
    own[7] = running();
}

__global__ void matches(long long *out) {
    const int t = threadIdx.x;
    int agree;
    if (t >= 12) return;
    out[3 * t] = __match_any_sync(0xfff, t % 3 * 0.5);
    out[3 * t + 1] = __match_all_sync(0xfff, 7, &agree) + agree;
    out[3 * t + 2] = __reduce_add_sync(0xfff, t);
}

__global__ void locked(int *lock, volatile int *total) {
    while (atomicCAS(lock, 0, 1)) {}
    __threadfence();
    for (int i = 0; i < 2; i++) *total += 1;
    __threadfence();
    atomicExch(lock, 0);
}

__global__ void in_step(float *out) {
    volatile __shared__ float s[64];
    const int t = threadIdx.x;
    s[t] = 1;
    __syncthreads();
    if (t < 32) { s[t] += s[t + 32]; s[t] += s[t + 16]; s[t] += s[t + 8]; s[t] += s[t + 4]; s[t] += s[t + 2]; s[t] += s[t + 1]; }
    if (t == 0) *out = s[0];
}
