// A kernel's arrays, and groups of their elements in registers. Each array is a type of its own, so that a parameter
// pack can stand for any number of them.
#pragma once

typedef unsigned long long Index;

// `(void)Each{0, (step, 0)...}` takes a step for each member of a pack, in order.
typedef int Each[];

// Packed elements of N components.
template <int NUMBER, class T, int N> struct Input {
    typedef T Value;
    enum { WIDTH = N, IS_PACKED = true };
    const T *data;
};
template <int NUMBER, class T, int N> struct Output {
    typedef T Value;
    enum { WIDTH = N, IS_PACKED = true };
    T *data;
    __device__ T &at(Index element, int part) const { return data[element * N + part]; }
};

// An output whose components lie on a lattice of RANK axes, with strides in components.
template <int NUMBER, class T, int N, int RANK> struct StridedOutput {
    typedef T Value;
    enum { WIDTH = N, IS_PACKED = false };
    T *data;
    struct {
        long long length, stride;
    } axes[RANK];

    __device__ T &at(Index element, int part) const {
        Index number = element * N + part;
        long long offset = 0;
#pragma unroll
        for (int i = RANK - 1; i > 0; i--) {
            offset += (long long)(number % (Index)axes[i].length) * axes[i].stride;
            number /= (Index)axes[i].length;
        }
        return data[offset + (long long)number * axes[0].stride];
    }
};

template <class... Members> struct List : Members... {
    __device__ List(Members... members) : Members(members)... {}
};
template <class... Members> __device__ List<Members...> list(Members... members) { return {members...}; }

// The number type that stores a T. An f16 is a struct.
template <class T> __device__ auto stored(T half, int) -> decltype(half.bits);
template <class T> __device__ T stored(T number, long);

// N elements of one array. They move in the widest accesses that their size allows, or else one by one.
template <class T, int WIDTH, int N> struct Elements {
    enum { BYTES = sizeof(T) * WIDTH * N, ACCESS = BYTES % 16 ? BYTES & -BYTES : 16 };
    alignas(ACCESS) T at[N][WIDTH];

    __device__ static void copy(Elements &to, const Elements &from) {
#ifdef __HIP__
        // Clang would split a struct's copy, and merge a part of it with the narrow accesses.
        typedef decltype(stored(T(), 0)) Access __attribute__((vector_size(ACCESS)));
#pragma unroll
        for (int i = 0; i < BYTES / ACCESS; i++) ((Access *)to.at)[i] = ((const Access *)from.at)[i];
#else
        to = from;
#endif
    }
    // NVRTC keeps an access wide only if the address shows its alignment, so these index by whole groups.
    __device__ void load_wide(const T *array, Index first) { copy(*this, ((const Elements *)array)[first / N]); }
    __device__ void store_wide(T *array, Index first) const { copy(((Elements *)array)[first / N], *this); }
    __device__ void load(const T *from, Index stride, int count) {
#pragma unroll
        for (int k = 0; k < N; k++, from += stride * WIDTH) {
#pragma unroll
            for (int i = 0; i < WIDTH; i++) at[k][i] = k < count ? from[i] : T();
        }
    }
    template <class Out> __device__ void store(const Out &to, Index first, Index stride, int count) const {
#pragma unroll
        for (int i = 0; i < N * WIDTH; i++)
            if (i / WIDTH < count) to.at(first + i / WIDTH * stride, i % WIDTH) = at[i / WIDTH][i % WIDTH];
    }
};

// N neighbouring elements of each array.
template <class A, int N> struct Part { Elements<typename A::Value, A::WIDTH, N> elements; };

template <int N, class... As> struct Group : Part<As, N>... {
    // Whether a group that starts at a multiple of N can move in wide accesses.
    __device__ static bool is_aligned(const List<As...> &arrays) {
        Index excess = 0;
        (void)Each{0, (excess |= As::IS_PACKED ? (Index)arrays.As::data % alignof(Part<As, N>) : 1, 0)...};
        return excess == 0;
    }
    __device__ __forceinline__ void load_wide(const List<As...> &from, Index first) {
        (void)Each{0, (Part<As, N>::elements.load_wide(from.As::data, first), 0)...};
    }
    __device__ __forceinline__ void store_wide(const List<As...> &to, Index first) {
        (void)Each{0, (Part<As, N>::elements.store_wide(to.As::data, first), 0)...};
    }
    __device__ __forceinline__ void load(const List<As...> &from, Index first, Index stride, int count) {
        (void)Each{0, (Part<As, N>::elements.load(from.As::data + first * As::WIDTH, stride, count), 0)...};
    }
    __device__ __forceinline__ void store(const List<As...> &to, Index first, Index stride, int count) {
        (void)Each{0, (Part<As, N>::elements.store((const As &)to, first, stride, count), 0)...};
    }
};
