#ifndef SHAPES_CUH
#define SHAPES_CUH
#include "../common.cuh"
#include <cstdio>

#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__
#else
#define HOST_DEVICE
#endif

namespace geometry {

struct Circle {
    float radius;
    int sides;

    Circle() = default;
    explicit Circle(const std::string &text) : radius{std::stof(text)}, sides(0) {}
    HOST_DEVICE float area() const { return 3 * radius * radius; }
    void print() const;
    friend std::ostream &operator<<(std::ostream &, const Circle &);
};

inline void Circle::print() const { std::cout << *this; }

} // namespace geometry

#endif
