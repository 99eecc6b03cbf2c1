/* The programs of problems.py in C: plain loops, written so that the compiler can vectorize them. Each takes the
 * problem's n, an output and then the inputs, and gives the number of its results.
 *
 * peers/c.lua defines PROGRAM, the one to compile, and THREADS, which is 1 without OpenMP. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* One running sum in f32 would lose its accuracy, so blocks of this many are added in double precision. */
enum { BLOCK = 4096 };

static inline long least(long a, long b) { return a < b ? a : b; }
static inline long clamped(long i, long n) { return i < 0 ? 0 : least(i, n - 1); }

/* Where a thread's share of n elements starts, and so where the one before it ends. */
static inline long start_of(long piece, long n) { return n * piece / THREADS; }

static inline float sum_of(const float *x, long n) {
    float sum = 0;
    for (long i = 0; i < n; i++) sum += x[i];
    return sum;
}

static inline float max_of(const float *x, long n) {
    float top = x[0];
    for (long i = 0; i < n; i++) top = fmaxf(top, x[i]);
    return top;
}

/* Broadcasts */

static long column3(long n, float *restrict out, const float *restrict m, const float *restrict e) {
#pragma omp parallel for simd
    for (long i = 0; i < n; i++) {
        out[3 * i] = m[3 * i] * e[i];
        out[3 * i + 1] = m[3 * i + 1] * e[i];
        out[3 * i + 2] = m[3 * i + 2] * e[i];
    }
    return 3 * n;
}

static long column150(long n, float *restrict out, const float *restrict m, const float *restrict e) {
#pragma omp parallel for
    for (long i = 0; i < n; i++) {
        float factor = e[i];
#pragma omp simd
        for (long j = 0; j < 150; j++) out[150 * i + j] = m[150 * i + j] * factor;
    }
    return 150 * n;
}

static long row(long n, float *restrict out, const float *restrict m, const float *restrict means,
                const float *restrict weights) {
#pragma omp parallel for
    for (long i = 0; i < n; i++)
#pragma omp simd
        for (long j = 0; j < 100; j++) out[100 * i + j] = (m[100 * i + j] - means[j]) * weights[j];
    return 100 * n;
}

/* Stencils. The ends of a row are taken apart, so that the loop between them clamps nothing. */

typedef struct {
    const float *line, *above, *below, *front, *back;
} Lines;

static inline float diffused7(Lines u, long left, long k, long right) {
    float around = u.above[k] + u.below[k] + u.front[k] + u.back[k] + u.line[left] + u.line[right];
    return u.line[k] + 0.1F * (around - 6 * u.line[k]);
}

static long stencil7(long n, float *restrict out, const float *restrict u) {
#pragma omp parallel for
    for (long i = 0; i < n; i++)
        for (long j = 0; j < n; j++) {
            Lines lines = {
                .line = u + (i * n + j) * n,
                .above = u + (i * n + clamped(j - 1, n)) * n,
                .below = u + (i * n + clamped(j + 1, n)) * n,
                .front = u + (clamped(i - 1, n) * n + j) * n,
                .back = u + (clamped(i + 1, n) * n + j) * n,
            };
            float *to = out + (i * n + j) * n;
            to[0] = diffused7(lines, 0, 0, 1);
#pragma omp simd
            for (long k = 1; k < n - 1; k++) to[k] = diffused7(lines, k - 1, k, k + 1);
            to[n - 1] = diffused7(lines, n - 2, n - 1, n - 1);
        }
    return n * n * n;
}

static inline float diffused5(Lines u, long left, long j, long right) {
    return u.line[j] + 0.2F * (u.above[j] + u.below[j] + u.line[left] + u.line[right] - 4 * u.line[j]);
}

/* The last two arguments say which positions stand for those just outside an axis. */
static inline long diffuse(long n, float *restrict out, const float *restrict u, long before_first, long after_last) {
#pragma omp parallel for
    for (long i = 0; i < n; i++) {
        Lines lines = {
            .line = u + i * n,
            .above = u + (i > 0 ? i - 1 : before_first) * n,
            .below = u + (i < n - 1 ? i + 1 : after_last) * n,
        };
        float *to = out + i * n;
        to[0] = diffused5(lines, before_first, 0, 1);
#pragma omp simd
        for (long j = 1; j < n - 1; j++) to[j] = diffused5(lines, j - 1, j, j + 1);
        to[n - 1] = diffused5(lines, n - 2, n - 1, after_last);
    }
    return n * n;
}

static long stencil5(long n, float *restrict out, const float *restrict u) { return diffuse(n, out, u, 0, n - 1); }
static long periodic(long n, float *restrict out, const float *restrict u) { return diffuse(n, out, u, n - 1, 0); }

static inline float filtered_at_end(long n, const float *x, const float *weights, long i) {
    float sum = 0;
    for (long k = 0; k < 9; k++) sum += weights[k] * x[clamped(i + k - 4, n)];
    return sum;
}

static long taps(long n, float *restrict out, const float *restrict x, const float *restrict weights) {
#pragma omp parallel for simd
    for (long i = 4; i < n - 4; i++) {
        float sum = 0;
#pragma GCC unroll 9
        for (long k = 0; k < 9; k++) sum += weights[k] * x[i + k - 4];
        out[i] = sum;
    }
    for (long i = 0; i < 4; i++) {
        out[i] = filtered_at_end(n, x, weights, i);
        out[n - 1 - i] = filtered_at_end(n, x, weights, n - 1 - i);
    }
    return n;
}

static long slices(long n, float *restrict out, const float *restrict u) {
#pragma omp parallel for
    for (long i = 0; i < n - 2; i++) {
        const float *inner = u + (i + 1) * n + 1;
        float *to = out + i * (n - 2);
#pragma omp simd
        for (long j = 0; j < n - 2; j++) to[j] = (inner[j - n] + inner[j + n] + inner[j - 1] + inner[j + 1]) / 4;
    }
    return (n - 2) * (n - 2);
}

/* Chains of operators */

static long operators(long n, float *restrict out, const float *restrict x, const float *restrict y) {
#pragma omp parallel for simd
    for (long i = 0; i < n; i++) out[i] = (x[i] * y[i] + 2 * x[i] - y[i] / 3) * x[i];
    return n;
}

static long distance(long n, float *out, const float *a, const float *b, const float *c) {
    double total = 0;
#pragma omp parallel for reduction(+ : total)
    for (long first = 0; first < n; first += BLOCK) {
        long end = least(first + BLOCK, n);
        float sum = 0;
        for (long i = first; i < end; i++) sum += fabsf(a[i] - b[i]) * c[i] + 1;
        total += sum;
    }
    *out = (float)total;
    return 1;
}

/* Matrices */

static long matvec(long n, float *restrict out, const float *restrict m, const float *restrict v) {
#pragma omp parallel for
    for (long i = 0; i < n; i++) {
        float sum = 0;
        for (long j = 0; j < n; j++) sum += m[i * n + j] * v[j];
        out[i] = sum;
    }
    return n;
}

/* Two loops that vectorize, where one that kept a maximum and its position would not. */
static long argmax(long n, int64_t *restrict out, const float *restrict m) {
#pragma omp parallel for
    for (long i = 0; i < n; i++) {
        const float *line = m + i * n;
        float top = max_of(line, n);
        int length = (int)n, first = length;
        for (int j = 0; j < length; j++) {
            int position = line[j] == top ? j : length;
            first = position < first ? position : first;
        }
        out[i] = first;
    }
    return n;
}

static long column_sums(long n, float *restrict out, const float *restrict m) {
    memset(out, 0, n * sizeof *out);
#pragma omp parallel for reduction(+ : out[:n])
    for (long i = 0; i < n; i++)
#pragma omp simd
        for (long j = 0; j < n; j++) out[j] += m[i * n + j];
    return n;
}

static long row_sums(long n, float *restrict out, const float *restrict m) {
#pragma omp parallel for
    for (long i = 0; i < n; i++) out[i] = sum_of(m + i * n, n);
    return n;
}

static long softmax(long n, float *restrict out, const float *restrict m) {
#pragma omp parallel for
    for (long i = 0; i < n; i++) {
        const float *line = m + i * n;
        float *to = out + i * n;
        float top = max_of(line, n), sum = 0;
#pragma omp simd reduction(+ : sum)
        for (long j = 0; j < n; j++) {
            to[j] = expf(line[j] - top);
            sum += to[j];
        }
        for (long j = 0; j < n; j++) to[j] /= sum;
    }
    return n * n;
}

static long sparse(long n, float *restrict out, const int32_t *starts, const int32_t *columns, const float *values,
                   const float *x) {
#pragma omp parallel for
    for (long i = 0; i < n; i++) {
        float sum = 0;
        for (long k = starts[i]; k < starts[i + 1]; k++) sum += values[k] * x[columns[k]];
        out[i] = sum;
    }
    return n;
}

enum { TILE = 16 };

static inline void transpose_tile(long n, float *restrict out, const float *restrict m) {
    float tile[TILE][TILE];
    for (long j = 0; j < TILE; j++)
        for (long i = 0; i < TILE; i++) tile[j][i] = m[j * n + i];
    for (long i = 0; i < TILE; i++)
        for (long j = 0; j < TILE; j++) out[i * n + j] = tile[j][i];
}

/* By tiles, so that a cache line is used up before it is evicted. The last tile of a band may overlap another. */
static long transpose(long n, float *restrict out, const float *restrict m) {
#pragma omp parallel for
    for (long band = 0; band < n - TILE + 1; band += TILE)
        for (long j = 0; j < n; j += TILE) {
            long left = least(j, n - TILE);
            transpose_tile(n, out + band * n + left, m + left * n + band);
        }
    for (long i = n - n % TILE; i < n; i++)
        for (long j = 0; j < n; j++) out[i * n + j] = m[j * n + i];
    return n * n;
}

/* Collectives */

static long histogram(long n, int32_t *restrict out, const float *restrict x) {
    memset(out, 0, 256 * sizeof *out);
#pragma omp parallel for reduction(+ : out[:256])
    for (long i = 0; i < n; i++) out[(int)(x[i] * 256)]++;
    return 256;
}

static inline void scan(long n, float *restrict out, const float *restrict x, float sum) {
#pragma omp simd reduction(inscan, + : sum)
    for (long i = 0; i < n; i++) {
        sum += x[i];
#pragma omp scan inclusive(sum)
        out[i] = sum;
    }
}

/* Nothing needs the sum of the last piece, so one thread makes a single pass. */
static long running_sum(long n, float *restrict out, const float *restrict x) {
    float sums[THREADS] = {0};
#pragma omp parallel for
    for (long piece = 0; piece < THREADS - 1; piece++) {
        long first = start_of(piece, n);
        sums[piece] = sum_of(x + first, start_of(piece + 1, n) - first);
    }
#pragma omp parallel for
    for (long piece = 0; piece < THREADS; piece++) {
        long first = start_of(piece, n);
        scan(start_of(piece + 1, n) - first, out + first, x + first, sum_of(sums, piece));
    }
    return n;
}

/* Stores every element, so as not to branch. It stops at the last that is kept, and so stores nothing beyond. */
static inline long keep_positive(long n, float *restrict out, const float *restrict x) {
    while (n > 0 && x[n - 1] <= 0) n--;
    long count = 0;
    for (long i = 0; i < n; i++) {
        out[count] = x[i];
        count += x[i] > 0;
    }
    return count;
}

/* Nothing needs the count of the last piece beforehand, so one thread makes a single pass. */
static long filter(long n, float *restrict out, const float *restrict x) {
    long places[THREADS] = {0};
#pragma omp parallel for
    for (long piece = 0; piece < THREADS - 1; piece++) {
        int count = 0;
        for (long i = start_of(piece, n); i < start_of(piece + 1, n); i++) count += x[i] > 0;
        places[piece + 1] = count;
    }
    for (long piece = 1; piece < THREADS; piece++) places[piece] += places[piece - 1];
    long total = 0;
#pragma omp parallel for reduction(+ : total)
    for (long piece = 0; piece < THREADS; piece++) {
        long first = start_of(piece, n);
        total += keep_positive(start_of(piece + 1, n) - first, out + places[piece], x + first);
    }
    return total;
}

/* One pass. Measuring from the first element keeps the two sums from cancelling. */
static long variance(long n, float *out, const float *x) {
    double total = 0, total_squares = 0;
#pragma omp parallel for reduction(+ : total, total_squares)
    for (long first = 0; first < n; first += BLOCK) {
        long end = least(first + BLOCK, n);
        float sum = 0, squares = 0;
        for (long i = first; i < end; i++) {
            float d = x[i] - x[0];
            sum += d;
            squares += d * d;
        }
        total += sum;
        total_squares += squares;
    }
    double mean = total / (double)n;
    *out = (float)(total_squares / (double)n - mean * mean);
    return 1;
}

/* Elementwise work */

/* Inlined, this would be vectorized, and so computed for every element. */
__attribute__((noinline)) static float costly(float x) {
    return powf(x, 2.4F) * sinf(9 * x) + expf(cosf(5 * x)) * logf(1 + x);
}

static long branch(long n, float *restrict out, const float *restrict x) {
#pragma omp parallel for
    for (long i = 0; i < n; i++) out[i] = x[i] > 0.99F ? costly(x[i]) : 0.5F * x[i];
    return n;
}

static long time_of_day(long n, uint32_t *restrict out, const uint32_t *restrict t) {
#pragma omp parallel for simd
    for (long i = 0; i < n; i++) out[i] = t[i] / 3600 % 24 * 10000 + t[i] / 60 % 60 * 100 + t[i] % 60;
    return n;
}

/* libmvec's sinf goes lane by lane past 10,000, so the phase is first reduced in double precision. */
static long tone(long n, float *restrict out, const float *restrict phase) {
#pragma omp parallel for simd
    for (long i = 0; i < n; i++) {
        int turns = (int)(phase[i] / (2 * M_PI));
        float angle = (float)(phase[i] - 2 * M_PI * turns);
        out[i] = sinf(angle) * expf(-3.3e-4F * phase[i]);
    }
    return n;
}

static long special(long n, float *restrict out, const float *restrict x, const float *restrict y) {
#pragma omp parallel for simd
    for (long i = 0; i < n; i++) out[i] = erff(x[i]) + log1pf(y[i]) * atan2f(x[i], y[i]) + powf(y[i], x[i]);
    return n;
}

/* SplitMix64, whose state is a counter, so that it vectorizes. */
static long noise(long n, float *restrict out) {
#pragma omp parallel for simd
    for (long i = 0; i < n; i++) {
        uint64_t z = (i + 1) * 0x9E3779B97F4A7C15U;
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
        z = (z ^ z >> 27) * 0x94D049BB133111EBU;
        out[i] = (float)(int32_t)(z >> 40) * 0x1p-24F;
    }
    return n;
}

static long axes(long n, float *restrict out, const uint8_t *restrict samples) {
    float *numbers = out, *times = out + n, *values = out + 2 * n;
    float step = 30 / (float)(n - 1);
#pragma omp parallel for simd
    for (int i = 0; i < (int)n; i++) {
        numbers[i] = (float)(i + 1);
        times[i] = (float)i * step;
        values[i] = samples[i];
    }
    return 3 * n;
}

/* The points are the inner loop, which is the one that vectorizes, in blocks that stay in the cache. */
static long scene(long n, float *restrict out, const float *restrict x, const float *restrict y,
                  const float *restrict discs) {
    enum { POINTS = 1024 };
#pragma omp parallel for
    for (long first = 0; first < n; first += POINTS) {
        long end = least(first + POINTS, n);
        for (long i = first; i < end; i++) out[i] = 3e38F;
        for (long disc = 0; disc < 400; disc++) {
            float a = discs[3 * disc], b = discs[3 * disc + 1], r2 = discs[3 * disc + 2];
#pragma omp simd
            for (long i = first; i < end; i++) {
                float dx = x[i] - a, dy = y[i] - b;
                out[i] = fminf(out[i], dx * dx + dy * dy - r2);
            }
        }
    }
    return n;
}

/* Loops */

static long mandelbrot(long n, int32_t *restrict out) {
    const float step = 3.0F / (float)n;
#pragma omp parallel for schedule(dynamic)
    for (long i = 0; i < n; i++)
        for (long j = 0; j < n; j++) {
            float a = (float)(j + 1) * step - 2.25F, b = (float)(i + 1) * step - 1.5F;
            float x = 0, y = 0;
            int count = 0;
            for (; count < 256 && x * x + y * y <= 4; count++) {
                float next = x * x - y * y + a;
                y = 2 * x * y + b;
                x = next;
            }
            out[i * n + j] = count;
        }
    return n * n;
}

/* The bodies are first split into an array for each part. */
static long nbody(long n, float *restrict out, const float *restrict bodies) {
    float *x = aligned_alloc(64, (n + 3) / 4 * 64);
    if (!x) return 0;
    float *y = x + n, *z = y + n, *mass = z + n;
    for (long i = 0; i < n; i++)
        for (long part = 0; part < 4; part++) x[part * n + i] = bodies[4 * i + part];
#pragma omp parallel for
    for (long i = 0; i < n; i++) {
        float ax = 0, ay = 0, az = 0;
#pragma omp simd reduction(+ : ax, ay, az)
        for (long j = 0; j < n; j++) {
            float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
            float r = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 0.01F);
            float pull = mass[j] * r * r * r;
            ax += dx * pull;
            ay += dy * pull;
            az += dz * pull;
        }
        out[3 * i] = ax / (float)n;
        out[3 * i + 1] = ay / (float)n;
        out[3 * i + 2] = az / (float)n;
    }
    free(x);
    return 3 * n;
}

/* Only this one is exported, so the compiler spends no time on the others. */
#define QUOTED(name) #name
#define ALIAS(name) __attribute__((alias(QUOTED(name))))
extern __typeof__(PROGRAM) run ALIAS(PROGRAM);
