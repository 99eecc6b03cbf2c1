/* The programs of bench/programs.lua in C, written for the compiler to vectorize wherever it can. */
#include <math.h>
#include <stdlib.h>

double mandelbrot(long side, float *restrict out) {
    const float step = 3.0F / (float)side;
#pragma omp parallel for schedule(dynamic)
    for (long i = 0; i < side; i++)
        for (long j = 0; j < side; j++) {
            float a = (float)(j + 1) * step - 2.25F, b = (float)(i + 1) * step - 1.5F, x = 0, y = 0;
            int count = 0;
            for (; count < 256 && x * x + y * y <= 4; count++) {
                float next = x * x - y * y + a;
                y = 2 * x * y + b;
                x = next;
            }
            out[i * side + j] = (float)count;
        }
    return 0;
}

static inline float diffused(const float *above, const float *row, const float *below, long left, long j, long right) {
    return row[j] + 0.2F * (above[j] + below[j] + row[left] + row[right] - 4 * row[j]);
}

/* The edges are taken apart, so that the loop between them clamps nothing. */
double stencil(long side, float *restrict out, const float *restrict u) {
#pragma omp parallel for schedule(static)
    for (long i = 0; i < side; i++) {
        const float *row = u + i * side, *above = i ? row - side : row, *below = i < side - 1 ? row + side : row;
        float *to = out + i * side;
        to[0] = diffused(above, row, below, 0, 0, 1);
#pragma omp simd
        for (long j = 1; j < side - 1; j++) to[j] = diffused(above, row, below, j - 1, j, j + 1);
        to[side - 1] = diffused(above, row, below, side - 2, side - 1, side - 1);
    }
    return 0;
}

/* The bodies are first split into an array for each part. */
double nbody(long count, float *restrict out, const float *restrict bodies) {
    float *x = aligned_alloc(64, 16 * (count + 3) / 64 * 64), *y = x + count, *z = y + count, *mass = z + count;
    if (!x) return 0;
    for (long i = 0; i < count; i++)
        for (long part = 0; part < 4; part++) x[part * count + i] = bodies[4 * i + part];
#pragma omp parallel for schedule(static)
    for (long i = 0; i < count; i++) {
        float ax = 0, ay = 0, az = 0;
#pragma omp simd reduction(+ : ax, ay, az)
        for (long j = 0; j < count; j++) {
            float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
            float r = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 0.01F), pull = mass[j] * r * r * r;
            ax += dx * pull, ay += dy * pull, az += dz * pull;
        }
        out[3 * i] = ax / (float)count, out[3 * i + 1] = ay / (float)count, out[3 * i + 2] = az / (float)count;
    }
    free(x);
    return 0;
}
