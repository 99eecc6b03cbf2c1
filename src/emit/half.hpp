// An f16, stored as __half is. It needs none of the vendors' headers, which the run-time compilers may lack.
struct dew_half {
    unsigned short bits;

    dew_half() = default;
    __device__ dew_half(float x) : bits(encode(x)) {}
    // Through a float whose last bit says that digits were dropped, so that it is rounded only once.
    template <class T> __device__ dew_half(T number) {
        const double x = (double)number;
        const float near = (float)x;
        const unsigned toward_zero = __float_as_uint(near) - (fabs((double)near) > fabs(x));
        bits = encode(__uint_as_float(toward_zero | ((double)near != x)));
    }

#if defined(__AMDGCN__)
    __device__ static unsigned short encode(float x) { return __builtin_bit_cast(unsigned short, (_Float16)x); }
    __device__ operator float() const { return __builtin_bit_cast(_Float16, bits); }
#elif defined(__CUDACC_VER_MAJOR__)
    __device__ static unsigned short encode(float x) {
        unsigned short half;
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(x));
        return half;
    }
    __device__ operator float() const {
        float x;
        asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
        return x;
    }
#else
    __device__ static unsigned short encode(float x) {
        const unsigned own = __float_as_uint(fabsf(x));
        unsigned half = (own - 0x38000000 + 0xfff + (own >> 13 & 1)) >> 13;
        if (own < 0x38800000) half = (unsigned)rintf(fabsf(x) * 16777216.0f);
        if (own >= 0x477ff000) half = x != x ? 0x7e00 : 0x7c00;
        return (unsigned short)(half | (__float_as_uint(x) >> 16 & 0x8000));
    }
    __device__ operator float() const {
        const unsigned own = bits & 0x7fff;
        float x = __uint_as_float((own << 13) + (own < 0x7c00 ? 0x38000000 : 0x70000000));
        if (own < 0x400) x = (float)own / 16777216.0f;
        return bits >> 15 ? -x : x;
    }
#endif
};
