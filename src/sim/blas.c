// The few entry points of cuBLAS and hipBLAS that multiply matrices. They check what the real ones check, and that the
// matrices lie in the device's memory, and then work plainly in f64.

#include "handle.h"
#include "memory.h"
#include "stream.h"

#include <complex.h>

struct blas {
    struct handle handle;
    struct stream *stream;
};

// Its columns lie side by side.
struct matrix {
    int turn;
    uintptr_t address;
    int leading;
    long long step;
    char *data; // once it is open
};

struct product {
    size_t part_size, parts; // of an element
    int m, n, k, count;
    const void *alpha, *beta;
    struct matrix a, b, c;
};

// The device that the calling thread's calls go to, or null.
static const struct device *current(enum vendor vendor) {
    if (vendor == CUDA && caller()->context_depth == 0) return NULL;
    return device_find(vendor, vendor == HIP ? caller()->hip_device : 0);
}

// The two libraries number their statuses differently, and have no message.
static int translate(enum vendor vendor, enum status status) {
    switch (status) {
    case SUCCESS: return 0;
    case INVALID_CONTEXT:
    case INVALID_HANDLE: return 1;
    case OUT_OF_MEMORY: return vendor == HIP ? 2 : 3;
    case INVALID_VALUE: return vendor == HIP ? 3 : 7;
    default: return vendor == HIP ? 5 : 13;
    }
}

static enum status create(enum vendor vendor, struct blas **blas) {
    if (!blas) return INVALID_VALUE;
    if (!current(vendor)) return INVALID_CONTEXT;
    *blas = handle_new(BLAS, current(vendor), sizeof **blas);
    return *blas ? SUCCESS : OUT_OF_MEMORY;
}

static enum status check(enum vendor vendor, const struct blas *blas) {
    return current(vendor) ? handle_check(blas, BLAS, current(vendor)) : INVALID_CONTEXT;
}

static enum status destroy(enum vendor vendor, struct blas *blas) {
    enum status status = check(vendor, blas);
    if (!status) handle_free(blas);
    return status;
}

static enum status set_stream(enum vendor vendor, struct blas *blas, struct stream *stream) {
    enum status status = check(vendor, blas);
    if (!status) status = stream_check(current(vendor), stream);
    if (!status) blas->stream = stream;
    return status;
}

static enum status open_matrix(const struct device *device, const struct product *product, struct matrix *matrix,
                               int rows, int columns) {
    size_t size = product->part_size * product->parts;
    size_t height = (size_t)(matrix->turn ? columns : rows), width = (size_t)(matrix->turn ? rows : columns);
    if (matrix->turn < 0 || matrix->turn > 1 || matrix->leading < 1 || (size_t)matrix->leading < height)
        return INVALID_VALUE;
    if (matrix->step < 0 || matrix->address % size) return ILLEGAL_ADDRESS;
    size_t reach = (size_t)matrix->step * (size_t)(product->count - 1) + (width - 1) * (size_t)matrix->leading + height;
    return memory_open_range(device, matrix->address, reach * size, (void **)&matrix->data);
}

static char *element_at(const struct product *product, const struct matrix *matrix, size_t number, size_t row,
                        size_t column) {
    size_t leading = (size_t)matrix->leading, offset = matrix->turn ? row * leading + column : column * leading + row;
    return matrix->data + (number * (size_t)matrix->step + offset) * product->part_size * product->parts;
}

static double complex read_number(const struct product *product, const void *at) {
    double complex number = 0;
    double *parts = (double *)&number;
    for (size_t i = 0; i < product->parts; i++)
        parts[i] = product->part_size == 4 ? ((const float *)at)[i] : ((const double *)at)[i];
    return number;
}

static void write_number(const struct product *product, void *at, double complex number) {
    for (size_t i = 0; i < product->parts; i++) {
        double part = i ? cimag(number) : creal(number);
        if (product->part_size == 4)
            ((float *)at)[i] = (float)part;
        else
            ((double *)at)[i] = part;
    }
}

// A real infinity must not meet an imaginary zero.
static double complex times(const struct product *product, double complex a, double complex b) {
    return product->parts == 1 ? creal(a) * creal(b) : a * b;
}

static void multiply_element(const struct product *product, size_t number, size_t row, size_t column) {
    double complex sum = 0, beta = read_number(product, product->beta);
    for (size_t i = 0; i < (size_t)product->k; i++)
        sum += times(product, read_number(product, element_at(product, &product->a, number, row, i)),
                     read_number(product, element_at(product, &product->b, number, i, column)));
    char *result = element_at(product, &product->c, number, row, column);
    sum = times(product, sum, read_number(product, product->alpha));
    if (beta != 0) sum += times(product, beta, read_number(product, result));
    write_number(product, result, sum);
}

static enum status multiply(enum vendor vendor, const struct blas *blas, struct product product) {
    const struct device *device = current(vendor);
    enum status status = check(vendor, blas);
    if (!status) status = stream_check(device, blas->stream);
    if (status) return status;
    if (product.m < 1 || product.n < 1 || product.k < 1 || product.count < 1 || !product.alpha || !product.beta)
        return INVALID_VALUE;
    status = open_matrix(device, &product, &product.a, product.m, product.k);
    if (!status) status = open_matrix(device, &product, &product.b, product.k, product.n);
    if (!status) status = open_matrix(device, &product, &product.c, product.m, product.n);
    size_t m = (size_t)product.m, n = (size_t)product.n;
    for (size_t i = 0; !status && i < (size_t)product.count * m * n; i++)
        multiply_element(&product, i / m / n, i % m, i / m % n);
    memory_close();
    return status;
}

#define BLAS_CALL(vendor, work) CALL(translate(vendor, UNKNOWN_ERROR), translate(vendor, work))
#define BLAS_RELEASE(vendor, work) RELEASE(translate(vendor, UNKNOWN_ERROR), translate(vendor, work))

#define GEMM(name, vendor, as_it_is, part_size, parts) \
    DEW_SIM_EXPORT int name(struct blas *blas, int turn_a, int turn_b, int m, int n, int k, const void *alpha, \
                            uintptr_t a, int lda, long long a_step, uintptr_t b, int ldb, long long b_step, \
                            const void *beta, uintptr_t c, int ldc, long long c_step, int count) { \
        struct product product = {part_size, \
                                  parts, \
                                  m, \
                                  n, \
                                  k, \
                                  count, \
                                  alpha, \
                                  beta, \
                                  .a = {turn_a - (as_it_is), a, lda, a_step, NULL}, \
                                  .b = {turn_b - (as_it_is), b, ldb, b_step, NULL}, \
                                  .c = {0, c, ldc, c_step, NULL}}; \
        return BLAS_CALL(vendor, multiply(vendor, blas, product)); \
    }

#define LIBRARY(prefix, suffix, vendor, as_it_is) \
    DEW_SIM_EXPORT int prefix##Create##suffix(struct blas **blas) { return BLAS_CALL(vendor, create(vendor, blas)); } \
    DEW_SIM_EXPORT int prefix##Destroy##suffix(struct blas *blas) { \
        return BLAS_RELEASE(vendor, destroy(vendor, blas)); \
    } \
    DEW_SIM_EXPORT int prefix##SetStream##suffix(struct blas *blas, struct stream *stream) { \
        return BLAS_CALL(vendor, set_stream(vendor, blas, stream)); \
    } \
    GEMM(prefix##SgemmStridedBatched, vendor, as_it_is, 4, 1) \
    GEMM(prefix##DgemmStridedBatched, vendor, as_it_is, 8, 1) \
    GEMM(prefix##CgemmStridedBatched, vendor, as_it_is, 4, 2) \
    GEMM(prefix##ZgemmStridedBatched, vendor, as_it_is, 8, 2)

LIBRARY(hipblas, , HIP, 111)
LIBRARY(cublas, _v2, CUDA, 0)
