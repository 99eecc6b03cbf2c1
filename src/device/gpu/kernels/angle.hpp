// sin, cos and tan in f32, for a target whose own reduce a huge angle in f64 and through a local array. These use f32
// and integers alone, and keep within CUDA's bounds: 2 ULP for sin and cos, and 4 for tan.
#pragma once

// Takes whole quarter turns off a >= 0: in floats, or for a huge one by 96 bits of 2/pi.
__device__ inline float reduce_angle(float a, int &quarters) {
    if (a < 65536.0f) {
        const float k = rintf(a * 0.63661975f);
        quarters = (int)k;
        return fmaf(k, 1.7151245e-15f, fmaf(k, 4.371139e-8f, fmaf(k, -1.5707964f, a)));
    }
    typedef unsigned long long Word;
    const Word w0 = 0xA2F9836E, w1 = 0x4E441529FC2757D1, w2 = 0xF534DDC0DB629599, w3 = 0x3C439041FE5163AB;
    const unsigned bits = __float_as_uint(a), skip = (bits >> 23) - 120, shift = skip % 64;
    const Word first = skip < 64 ? w0 : skip < 128 ? w1 : w2, second = skip < 64 ? w1 : skip < 128 ? w2 : w3;
    const Word high = first << shift | second >> 1 >> (63 - shift);
    const Word low = (second << shift | (skip < 64 ? w2 : w3) >> 1 >> (63 - shift)) >> 32;
    const Word digits = (bits & 0x7FFFFF) | 0x800000, turns = digits * high + (digits * low >> 32);
    quarters = (int)((turns + (1ull << 61)) >> 62);
    const long long rest = (long long)(turns << 2), eighth_turn = 0xC90FDAA2;
    const long long angle = (rest >> 32) * eighth_turn + (long long)((Word)(unsigned)rest * eighth_turn >> 32);
    return fmaf((float)angle, 1.0842022e-19f, a * 0.0f);
}

struct Angle {
    float sine, cosine;

    __device__ explicit Angle(float x) {
        int quarters;
        const float r = reduce_angle(fabsf(x), quarters), z = r * r;
        float s = fmaf(fmaf(fmaf(z, 1.0f / 362880, -1.0f / 5040), z, 1.0f / 120), z, -1.0f / 6);
        float c = fmaf(fmaf(fmaf(z, -1.0f / 3628800, 1.0f / 40320), z, -1.0f / 720), z, 1.0f / 24);
        s = fmaf(r * z, s, r);
        c = fmaf(fmaf(c, z, -0.5f), z, 1.0f);
        sine = quarters & 1 ? c : s;
        cosine = quarters & 1 ? s : c;
        if ((quarters & 2) != (__float_as_int(x) < 0 ? 2 : 0)) sine = -sine;
        if ((quarters + 1) & 2) cosine = -cosine;
    }
    __device__ float tangent() const { return sine / cosine; }
};
