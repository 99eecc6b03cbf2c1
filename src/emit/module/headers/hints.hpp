// Common intrinsics that only NVIDIA has. The pack that ends each one's parameters lets any other function of its name
// be chosen first, the vendor's or the text's own.

#define DEW_FALLBACK template <class T, class... None> __device__ inline
#define DEW_LOAD(name) \
    DEW_FALLBACK T name(const T *address, None...) { return *address; }
#define DEW_STORE(name) \
    template <class T, class U, class... None> __device__ inline void name(T *address, U value, None...) { \
        *address = value; \
    }
// clang-format off
DEW_LOAD(__ldca) DEW_LOAD(__ldcg) DEW_LOAD(__ldcs) DEW_LOAD(__ldlu)
DEW_STORE(__stcg) DEW_STORE(__stcs) DEW_STORE(__stwb) DEW_STORE(__stwt)

DEW_FALLBACK void __nanosleep(T, None...) {}
// clang-format on

// The bytes have the sign of their word.
template <class T, class U, class... None> __device__ inline T __dp4a(T a, T b, U sum, None...) {
    unsigned total = sum;
    for (int shift = 0; shift < 32; shift += 8)
        total += (T((unsigned)a << shift) >> 24) * (T((unsigned)b << shift) >> 24);
    return total;
}
