#pragma once
#include "detail/shapes.cuh"

constexpr int LIMIT = 50;

template <class T> HOST_DEVICE T clamp_to(T x, T most) { return x < most ? x : most; }

__device__ inline int never_called() { return an_intrinsic_that_no_gpu_has(); }

inline void report(const char *text) { std::cerr << text << std::endl; }
