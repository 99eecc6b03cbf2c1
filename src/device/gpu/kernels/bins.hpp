// The bins of a scatter: folds that any thread may add to, atomically. A bin of zeros is empty. `of` takes a value
// and its element's position from 1, or 0 for what the output held.
//
// Each is as narrow as its output allows, since NVIDIA's shared memory has atomics only for 32-bit integers, and loops
// for the rest.
#pragma once

#include "folds.hpp"

// A sum of integers, which wraps in an unsigned word.
template <class Word> struct WordBin {
    typedef Word Value;
    Word sum;

    __device__ static WordBin of(Word x, unsigned long long) { return {x}; }
    __device__ void add(WordBin next) {
        if (next.sum != 0) atomicAdd(&sum, next.sum);
    }
    __device__ Word value() const { return sum; }
};

// Gives what it added to.
__device__ inline double add_atomically(double *sum, double x) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600
    unsigned long long expected, seen = 0;
    do {
        expected = seen;
        const double wanted = __longlong_as_double((long long)expected) + x;
        seen = atomicCAS((unsigned long long *)sum, expected, (unsigned long long)__double_as_longlong(wanted));
    } while (seen != expected);
    return __longlong_as_double((long long)seen);
#else
    return atomicAdd(sum, x);
#endif
}

// A sum of f32, which in f64 loses nothing worth keeping.
struct FloatBin {
    typedef float Value;
    double sum;

    __device__ static FloatBin of(float x, unsigned long long) { return {x}; }
    __device__ void add(FloatBin next) {
        if (next.sum != 0) add_atomically(&sum, next.sum);
    }
    __device__ double value() const { return sum; }
};

// A sum of f64. What an atomic addition has lost follows from the value that it added to.
struct DoubleBin {
    typedef double Value;
    Sum<double> total;

    __device__ static DoubleBin of(double x, unsigned long long) { return {{x, 0}}; }
    __device__ void add(DoubleBin next) {
        Sum<double> &own = next.total;
        if (own.sum != 0) own.merge_hastily(Sum<double>::of(add_atomically(&total.sum, own.sum)));
        if (own.lost != 0) add_atomically(&total.lost, own.lost);
    }
    __device__ double value() const { return total.lost != 0 ? total.as<double>() : total.sum; }
};

// Unsigned keys in the order of the values, and the way back.
template <class Word> __device__ Word top_bit() { return (Word)1 << (8 * sizeof(Word) - 1); }
template <class Word> __device__ Word key_of_bits(Word bits) {
    return bits & top_bit<Word>() ? ~bits : bits | top_bit<Word>();
}
template <class Word> __device__ Word bits_of_key(Word key) {
    return key & top_bit<Word>() ? key ^ top_bit<Word>() : ~key;
}

__device__ inline unsigned key_of(unsigned x) { return x; }
__device__ inline unsigned key_of(int x) { return x ^ top_bit<unsigned>(); }
__device__ inline unsigned long long key_of(long long x) { return x ^ top_bit<unsigned long long>(); }
__device__ inline unsigned key_of(float x) { return key_of_bits(__float_as_uint(x)); }
__device__ inline unsigned long long key_of(double x) {
    return key_of_bits((unsigned long long)__double_as_longlong(x));
}

__device__ inline void decode(unsigned key, unsigned &x) { x = key; }
__device__ inline void decode(unsigned key, int &x) { x = (int)(key ^ top_bit<unsigned>()); }
__device__ inline void decode(unsigned long long key, long long &x) {
    x = (long long)(key ^ top_bit<unsigned long long>());
}
__device__ inline void decode(unsigned key, float &x) { x = __uint_as_float(bits_of_key(key)); }
__device__ inline void decode(unsigned long long key, double &x) {
    x = __longlong_as_double((long long)bits_of_key(key));
}

// An extreme, as a key that is the greater for the better value. NaN has the least key, and that decodes as NaN.
template <class T, bool LEAST> struct ExtremeBin {
    typedef T Value;
    typedef decltype(+T()) Number;
    typedef decltype(key_of(Number())) Key;
    Key key;

    __device__ static Key ranked(Key key) { return LEAST ? ~key : key; }
    __device__ static ExtremeBin of(T x, unsigned long long) { return {x != x ? 0 : ranked(key_of((Number)x))}; }
    __device__ void add(ExtremeBin next) {
        if (next.key != 0) atomicMax(&key, next.key);
    }
    __device__ Number value() const {
        Number x;
        decode(ranked(key), x);
        return x;
    }
};

// The value of the last element. Each word has the position above BITS of the value, so the greatest of each is the
// last element's, in whatever order they come.
template <class T, int BITS> struct LastBin {
    typedef T Value;
    typedef decltype(+T()) Number;
    typedef decltype(key_of(Number())) Key;
    enum { WORDS = 8 * sizeof(Key) / BITS };
    unsigned long long words[WORDS];

    __device__ static unsigned long long low_bits(unsigned long long word) { return word & ((1ull << BITS) - 1); }
    __device__ static LastBin of(T x, unsigned long long position) {
        const unsigned long long key = key_of((Number)x);
        LastBin bin;
        for (int i = 0; i < WORDS; i++) bin.words[i] = position ? position << BITS | low_bits(key >> i * BITS) : 0;
        return bin;
    }
    __device__ void add(LastBin next) {
        for (int i = 0; i < WORDS; i++)
            if (next.words[i] != 0) atomicMax(&words[i], next.words[i]);
    }
    __device__ Number value() const {
        unsigned long long key = 0;
        for (int i = 0; i < WORDS; i++) key |= low_bits(words[i]) << i * BITS;
        Number x;
        decode((Key)key, x);
        return x;
    }
};

// Writes a bin to the output that it began from. A float whose value has not changed keeps its bits, even a NaN's or a
// zero's.
template <class T, class Bin> __device__ void update(T &output, const Bin &bin) {
    const T old = output, fresh = (T)bin.value();
    const bool both_nan = old != old && fresh != fresh;
    if (fresh != old && !both_nan) output = fresh;
}

template <class T, int BITS> __device__ void update(T &output, const LastBin<T, BITS> &bin) {
    if (bin.words[0] != 0) output = (T)bin.value();
}

// Adds to a bin in shared memory.
template <class Bin> __device__ __forceinline__ void add_shared(Bin &bin, Bin next) { bin.add(next); }

// A 64-bit sum goes by halves, of which the upper seldom changes.
__device__ __forceinline__ void add_shared(WordBin<unsigned long long> &bin, WordBin<unsigned long long> next) {
    unsigned *const halves = (unsigned *)&bin.sum;
    const unsigned low = (unsigned)next.sum, old = atomicAdd(&halves[0], low);
    const unsigned high = (unsigned)(next.sum >> 32) + (old + low < old);
    if (high != 0) atomicAdd(&halves[1], high);
}
