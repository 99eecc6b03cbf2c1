/* Holds src/device/gpu/api.h against a vendor's real headers: HIP's with CHECK_HIP, else CUDA's, and with CHECK_BLAS
 * its BLAS's too. It is only compiled, and as C++, which can take a function's type apart. */
#include "device/gpu/api.h"

#include <type_traits>

#ifdef CHECK_HIP
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#else
#include <cuda.h>
#include <nvrtc.h>
#endif

/* BLAS is a package apart. */
#if defined(CHECK_BLAS) && defined(CHECK_HIP)
#include <hipblas/hipblas.h>
#elif defined(CHECK_BLAS)
#include <cublas_v2.h>
#endif

/* Whether dew's type for a parameter or a result is passed as the vendor's is. */
template <typename Ours, typename Theirs> constexpr bool alike() {
    using Pointee = std::remove_cv_t<std::remove_pointer_t<Ours>>;
    if constexpr (std::is_pointer_v<Ours> && std::is_void_v<Pointee>) /* a handle or an address */
        return sizeof(Theirs) == sizeof(void *) && (std::is_pointer_v<Theirs> || std::is_integral_v<Theirs>);
    else if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>)
        return alike<Pointee, std::remove_cv_t<std::remove_pointer_t<Theirs>>>();
    else
        return std::is_same_v<Ours, Theirs> ||
               (std::is_same_v<Ours, int> && std::is_enum_v<Theirs> && sizeof(Theirs) == sizeof(int));
}

template <typename Result, typename... Parameters> struct Declared {
    template <typename Their, typename... Theirs> static constexpr bool matches(Their (*)(Theirs...)) {
        if constexpr (sizeof...(Parameters) == sizeof...(Theirs))
            return alike<Result, Their>() && (alike<Parameters, Theirs>() && ...);
        return false;
    }
};
template <typename Result, typename... Parameters> Declared<Result, Parameters...> declared(Result (*)(Parameters...));

#define MATCHES(function, Result, parameters) decltype(declared((Result(*) parameters)0))::matches(function)
#define CHECK_OWN(name, Result, parameters) static_assert(MATCHES(name, Result, parameters), #name);

#ifdef CHECK_HIP

/* The header overloads these, so each C function is named by its type, which the cast checks. */
#define hipMalloc static_cast<hipError_t (*)(void **, size_t)>(hipMalloc)
#define hipHostMalloc static_cast<hipError_t (*)(void **, size_t, unsigned)>(hipHostMalloc)
#define CHECK_SHARED(field, hip, cuda, parameters) CHECK_OWN(hip, int, parameters)
HIP_DRIVER_CALLS(CHECK_OWN)
HIP_COMPILER_CALLS(CHECK_OWN)
CHECK_OWN(hipGetDeviceProperties, int, (void *properties, int device))
static_assert(!MATCHES(hipMemsetD8Async, int, (void *, unsigned char, unsigned, void *)), "the check can fail");

static_assert(API_OUT_OF_MEMORY == (int)hipErrorOutOfMemory);
static_assert(API_NOT_FOUND == (int)hipErrorNotFound);
static_assert(API_STREAM_NON_BLOCKING == hipStreamNonBlocking);
static_assert(API_HIP_WARP_SIZE == (int)hipDeviceAttributeWarpSize);
static_assert(API_HIP_MULTIPROCESSORS == (int)hipDeviceAttributeMultiprocessorCount);
static_assert(API_HIP_INTEGRATED == (int)hipDeviceAttributeIntegrated);
static_assert(sizeof(hipDeviceProp_t) <= API_HIP_PROPERTIES_ROOM);
static_assert(offsetof(hipDeviceProp_t, gcnArchName) ==
              (HIP_VERSION_MAJOR >= 6 ? API_HIP_ARCH_OFFSET_R0600 : API_HIP_ARCH_OFFSET));

#else

/* The header renames a function that has a newer version, and dew must ask for that one by its full name. */
constexpr bool same_text(const char *a, const char *b) { return *a == *b && (!*a || same_text(a + 1, b + 1)); }
#define EXPANDED(name) #name
#define CHECK_CURRENT(name, text) static_assert(same_text(EXPANDED(name), text), text " has been superseded");
#define CHECK_SHARED(field, hip, cuda, parameters) CHECK_OWN(cuda, int, parameters) CHECK_CURRENT(cuda, #cuda)
#define CHECK_CUDA_ONLY(name, Result, parameters) CHECK_OWN(name, Result, parameters) CHECK_CURRENT(name, #name)
CUDA_DRIVER_CALLS(CHECK_CUDA_ONLY)
CUDA_COMPILER_CALLS(CHECK_CUDA_ONLY)
static_assert(!MATCHES(cuMemAlloc_v2, int, (void **, unsigned)), "the check can fail");

static_assert(API_OUT_OF_MEMORY == (int)CUDA_ERROR_OUT_OF_MEMORY);
static_assert(API_NOT_FOUND == (int)CUDA_ERROR_NOT_FOUND);
static_assert(API_STREAM_NON_BLOCKING == (int)CU_STREAM_NON_BLOCKING);
static_assert(API_CUDA_WARP_SIZE == (int)CU_DEVICE_ATTRIBUTE_WARP_SIZE);
static_assert(API_CUDA_MULTIPROCESSORS == (int)CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
static_assert(API_CUDA_INTEGRATED == (int)CU_DEVICE_ATTRIBUTE_INTEGRATED);
static_assert(API_CUDA_MOST_DYNAMIC_SHARED == (int)CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
static_assert(API_CUDA_CAPABILITY_MAJOR == (int)CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
static_assert(API_CUDA_CAPABILITY_MINOR == (int)CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);

#endif

DRIVER_CALLS(CHECK_SHARED)
COMPILER_CALLS(CHECK_SHARED)

#ifdef CHECK_BLAS
BLAS_CALLS(CHECK_SHARED)
#ifdef CHECK_HIP
static_assert(API_HIP_AS_IT_IS == (int)HIPBLAS_OP_N && API_HIP_AS_IT_IS + 1 == (int)HIPBLAS_OP_T);
static_assert(API_HIP_BLAS_OUT_OF_MEMORY == (int)HIPBLAS_STATUS_ALLOC_FAILED);
#else
static_assert(API_CUDA_AS_IT_IS == (int)CUBLAS_OP_N && API_CUDA_AS_IT_IS + 1 == (int)CUBLAS_OP_T);
static_assert(API_CUDA_BLAS_OUT_OF_MEMORY == (int)CUBLAS_STATUS_ALLOC_FAILED);
#endif
#endif
