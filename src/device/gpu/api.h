/* The vendors' entry points that dew calls, declared here so that no toolkit is needed to build it. HIP's module
 * interface mirrors CUDA's driver, so one list serves both. spec/support/vendor_api.c holds it against the real
 * headers.
 *
 * X(field, HIP's name, CUDA's name, parameters). Each returns 0 or an error code. Handles and device addresses
 * are 64-bit words, and enumerations are ints. */
#ifndef DEW_DEVICE_GPU_API_H
#define DEW_DEVICE_GPU_API_H

#include <stddef.h>

#define DRIVER_CALLS(X) \
    X(init, hipInit, cuInit, (unsigned flags)) \
    X(count, hipGetDeviceCount, cuDeviceGetCount, (int *count)) \
    X(get, hipDeviceGet, cuDeviceGet, (int *device, int number)) \
    X(name, hipDeviceGetName, cuDeviceGetName, (char *name, int size, int device)) \
    X(attribute, hipDeviceGetAttribute, cuDeviceGetAttribute, (int *value, int attribute, int device)) \
    X(memory, hipDeviceTotalMem, cuDeviceTotalMem_v2, (size_t * bytes, int device)) \
    X(allocate, hipMalloc, cuMemAlloc_v2, (void **memory, size_t bytes)) \
    X(release, hipFree, cuMemFree_v2, (void *memory)) \
    X(allocate_pinned, hipHostMalloc, cuMemHostAlloc, (void **memory, size_t bytes, unsigned flags)) \
    X(release_pinned, hipHostFree, cuMemFreeHost, (void *memory)) \
    X(upload, hipMemcpyHtoDAsync, cuMemcpyHtoDAsync_v2, (void *to, const void *from, size_t bytes, void *stream)) \
    X(download, hipMemcpyDtoHAsync, cuMemcpyDtoHAsync_v2, (void *to, const void *from, size_t bytes, void *stream)) \
    X(copy, hipMemcpyDtoDAsync, cuMemcpyDtoDAsync_v2, (void *to, const void *from, size_t bytes, void *stream)) \
    X(fill, hipMemsetD8Async, cuMemsetD8Async, (void *to, unsigned char value, size_t bytes, void *stream)) \
    X(create_stream, hipStreamCreateWithFlags, cuStreamCreate, (void **stream, unsigned flags)) \
    X(sync, hipStreamSynchronize, cuStreamSynchronize, (void *stream)) \
    X(destroy_stream, hipStreamDestroy, cuStreamDestroy_v2, (void *stream)) \
    X(load, hipModuleLoadData, cuModuleLoadData, (void **module, const void *code)) \
    X(function, hipModuleGetFunction, cuModuleGetFunction, (void **function, void *module, const char *name)) \
    X(variable, hipModuleGetGlobal, cuModuleGetGlobal_v2, \
      (void **memory, size_t *bytes, void *module, const char *name)) \
    X(unload, hipModuleUnload, cuModuleUnload, (void *module)) \
    X(launch, hipModuleLaunchKernel, cuLaunchKernel, \
      (void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y, \
       unsigned block_z, unsigned shared, void *stream, void **arguments, void **extra))

#define COMPILER_CALLS(X) \
    X(create, hiprtcCreateProgram, nvrtcCreateProgram, \
      (void **program, const char *source, const char *name, int count, const char **headers, const char **names)) \
    X(compile, hiprtcCompileProgram, nvrtcCompileProgram, (void *program, int count, const char **options)) \
    X(log_size, hiprtcGetProgramLogSize, nvrtcGetProgramLogSize, (void *program, size_t *size)) \
    X(log, hiprtcGetProgramLog, nvrtcGetProgramLog, (void *program, char *log)) \
    X(code_size, hiprtcGetCodeSize, nvrtcGetCUBINSize, (void *program, size_t *size)) \
    X(code, hiprtcGetCode, nvrtcGetCUBIN, (void *program, char *code)) \
    X(destroy, hiprtcDestroyProgram, nvrtcDestroyProgram, (void **program))

/* Matrices lie column by column. A `turn` is a vendor's AS_IT_IS below, or one more to transpose. */
#define GEMM_PARAMETERS \
    (void *handle, int turn_a, int turn_b, int m, int n, int k, const void *alpha, const void *a, int lda, \
     long long a_step, const void *b, int ldb, long long b_step, const void *beta, void *c, int ldc, long long c_step, \
     int count)
#define BLAS_CALLS(X) \
    X(create, hipblasCreate, cublasCreate_v2, (void **handle)) \
    X(destroy, hipblasDestroy, cublasDestroy_v2, (void *handle)) \
    X(set_stream, hipblasSetStream, cublasSetStream_v2, (void *handle, void *stream)) \
    X(sgemm, hipblasSgemmStridedBatched, cublasSgemmStridedBatched, GEMM_PARAMETERS) \
    X(dgemm, hipblasDgemmStridedBatched, cublasDgemmStridedBatched, GEMM_PARAMETERS) \
    X(cgemm, hipblasCgemmStridedBatched, cublasCgemmStridedBatched, GEMM_PARAMETERS) \
    X(zgemm, hipblasZgemmStridedBatched, cublasZgemmStridedBatched, GEMM_PARAMETERS)

/* Those that one vendor alone has: X(name, result, parameters). */
#define HIP_DRIVER_CALLS(X) \
    X(hipGetDevice, int, (int *device)) \
    X(hipSetDevice, int, (int device)) \
    X(hipGetLastError, int, (void)) \
    X(hipGetErrorString, const char *, (int code))
#define HIP_COMPILER_CALLS(X) X(hiprtcGetErrorString, const char *, (int code))

#define CUDA_DRIVER_CALLS(X) \
    X(cuDriverGetVersion, int, (int *version)) \
    X(cuFuncSetAttribute, int, (void *function, int attribute, int value)) \
    X(cuDevicePrimaryCtxRetain, int, (void **context, int device)) \
    X(cuDevicePrimaryCtxRelease_v2, int, (int device)) \
    X(cuCtxPushCurrent_v2, int, (void *context)) \
    X(cuCtxPopCurrent_v2, int, (void **context)) \
    X(cuGetErrorString, int, (int code, const char **text))
#define CUDA_COMPILER_CALLS(X) \
    X(nvrtcGetErrorString, const char *, (int code)) \
    X(nvrtcVersion, int, (int *major, int *minor)) \
    X(nvrtcGetPTXSize, int, (void *program, size_t *size)) \
    X(nvrtcGetPTX, int, (void *program, char *code)) \
    X(nvrtcGetNumSupportedArchs, int, (int *count)) \
    X(nvrtcGetSupportedArchs, int, (int *architectures))

enum {
    API_OUT_OF_MEMORY = 2,
    API_NOT_FOUND = 500,
    API_STREAM_NON_BLOCKING = 1,

    API_HIP_AS_IT_IS = 111,
    API_HIP_BLAS_OUT_OF_MEMORY = 2,
    API_HIP_WARP_SIZE = 87,
    API_HIP_MULTIPROCESSORS = 63,
    API_HIP_INTEGRATED = 16,
    /* Where gcnArchName lies in the properties: as hipGetDevicePropertiesR0600 fills them, and as the plain
     * symbol does, which keeps the layout of ROCm 5. */
    API_HIP_ARCH_OFFSET_R0600 = 1160,
    API_HIP_ARCH_OFFSET = 396,
    API_HIP_PROPERTIES_ROOM = 8192,

    API_CUDA_AS_IT_IS = 0,
    API_CUDA_BLAS_OUT_OF_MEMORY = 3,
    API_CUDA_WARP_SIZE = 10,
    API_CUDA_MULTIPROCESSORS = 16,
    API_CUDA_INTEGRATED = 18,
    API_CUDA_CAPABILITY_MAJOR = 75,
    API_CUDA_CAPABILITY_MINOR = 76,
    API_CUDA_MOST_DYNAMIC_SHARED = 8, /* of a function */
};

#endif
