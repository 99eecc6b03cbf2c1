/* The system's BLAS and LAPACK, opened at first use for the whole process. dew calls their Fortran entry points, which
 * every build has and which take all four fields alike. The libraries get no threads of their own: dew's workers share
 * out the work, so that a host's cap, its hook and a fork mean what they mean elsewhere. */
#ifndef DEW_DEVICE_CPU_WHOLE_BLAS_H
#define DEW_DEVICE_CPU_WHOLE_BLAS_H

#include "device/whole.h"

/* Matrices lie column by column. The sizes at the end are those of the strings. */
typedef void Gemm(const char *turn_a, const char *turn_b, const int *m, const int *n, const int *k, const void *alpha,
                  const void *a, const int *lda, const void *b, const int *ldb, const void *beta, void *c,
                  const int *ldc, size_t, size_t);
typedef void Gemv(const char *turn, const int *m, const int *n, const void *alpha, const void *a, const int *lda,
                  const void *x, const int *x_step, const void *beta, void *y, const int *y_step, size_t);
typedef void Trsm(const char *side, const char *triangle, const char *turn, const char *diagonal, const int *m,
                  const int *n, const void *alpha, const void *a, const int *lda, void *b, const int *ldb, size_t,
                  size_t, size_t, size_t);
typedef void Getrf(const int *m, const int *n, void *a, const int *lda, int *pivots, int *info);
typedef void Laswp(const int *n, void *a, const int *lda, const int *first, const int *last, const int *pivots,
                   const int *step);
typedef void Geqrf(const int *m, const int *n, void *a, const int *lda, void *tau, void *work, const int *work_size,
                   int *info);
typedef void RealGelsd(const int *m, const int *n, const int *sides, void *a, const int *lda, void *b, const int *ldb,
                       double *singular, const double *cutoff, int *rank, void *work, const int *work_size,
                       int *integer_work, int *info);
typedef void ComplexGelsd(const int *m, const int *n, const int *sides, void *a, const int *lda, void *b,
                          const int *ldb, double *singular, const double *cutoff, int *rank, void *work,
                          const int *work_size, double *real_work, int *integer_work, int *info);

/* Each is by field. */
typedef struct {
    Gemm *gemm[FIELD_COUNT];
    Gemv *gemv[FIELD_COUNT];
    Trsm *trsm[FIELD_COUNT];
    int (*get_threads)(void); /* or NULL */
    void (*set_threads)(int count);
} Blas;

typedef struct {
    const Blas *blas;
    Getrf *getrf[FIELD_COUNT];
    Laswp *laswp[FIELD_COUNT];
    Geqrf *geqrf[FIELD_COUNT];
    RealGelsd *dgelsd;
    ComplexGelsd *zgelsd;
} Lapack;

/* NULL if there is none, which is a failure only if one was named. */
const Blas *blas_open(Status *status);
const Lapack *lapack_open(Status *status);

/* These go round the calls, for a library that the host had opened with threads. The second takes what the first gave.
 */
int blas_enter(const Blas *library);
void blas_leave(const Blas *library, int threads);

#endif
