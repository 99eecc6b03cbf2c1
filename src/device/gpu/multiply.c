/* Matrix products by cuBLAS or hipBLAS, on the device's stream. Those read a row-major matrix as its transpose, so they
 * are given b before a. */
#include "device/gpu/gpu.h"

static bool check(const Gpu *gpu, const char *call, int code, Status *status) {
    if (!code) return true;
    StatusCode kind = code == gpu->methods->blas_out_of_memory ? STATUS_NO_MEMORY : STATUS_ERROR;
    return status_fail_as(status, kind, "%s failed on %s (code %d)", call, gpu->device.name, code);
}

#define BLAS_CALL(gpu, status, field, ...) \
    check(gpu, (gpu)->blas->field.name, (gpu)->blas->field.call(__VA_ARGS__), status)

bool gpu_can_multiply(Device *device, Status *status) {
    Gpu *gpu = (Gpu *)device;
    if (!gpu->blas) gpu->blas = blas_load(gpu->vendor, gpu->simulated, status);
    return gpu->blas != NULL;
}

static bool call_gemm(const Gpu *gpu, const Multiplication *all, Status *status) {
    FieldValue one = field_value(all->field, 1), zero = field_value(all->field, 0);
    int as_it_is = gpu->methods->as_it_is;
#define GEMM(field) \
    BLAS_CALL(gpu, status, field, gpu->blas_handle, as_it_is + all->b.is_transposed, as_it_is + all->a.is_transposed, \
              (int)all->columns, (int)all->rows, (int)all->inner, &one, all->b.at, (int)all->b.leading, \
              (long long)all->b.step, all->a.at, (int)all->a.leading, (long long)all->a.step, &zero, all->out, \
              (int)all->columns, (long long)(all->rows * all->columns), (int)all->count)
    switch (all->field) {
    case REAL_F32: return GEMM(sgemm);
    case REAL_F64: return GEMM(dgemm);
    case COMPLEX_F32: return GEMM(cgemm);
    default: return GEMM(zgemm);
    }
}

bool gpu_multiply(Device *device, const Multiplication *multiplication, Status *status) {
    Gpu *gpu = (Gpu *)device;
    if (!gpu_enter(gpu, status)) return false;
    void *handle = gpu->blas_handle;
    if (handle || BLAS_CALL(gpu, status, create, &handle)) {
        gpu->blas_handle = handle;
        if (BLAS_CALL(gpu, status, set_stream, handle, gpu->stream)) call_gemm(gpu, multiplication, status);
    }
    return gpu_leave(gpu, status);
}

void gpu_close_blas(Gpu *gpu) {
    Status ignored;
    status_clear(&ignored);
    if (!gpu->blas_handle || !gpu_enter(gpu, &ignored)) return;
    GPU_CALL(gpu, &ignored, sync, gpu->stream);
    BLAS_CALL(gpu, &ignored, destroy, gpu->blas_handle);
    gpu_leave(gpu, &ignored);
}
