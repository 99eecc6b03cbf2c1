/* Holds src/runtime/dlpack.h against the real header, which it is only compiled with. Before version 1 that has the
 * inner DLTensor alone. */
#include <dlpack/dlpack.h>

#include "runtime/dlpack.h"

#define SAME(ours, Theirs, theirs, start) \
    _Static_assert(offsetof(Tensor, ours) - (start) == offsetof(Theirs, theirs) && \
                       sizeof((Tensor){0}.ours) == sizeof(((Theirs *)0)->theirs), \
                   #theirs)
#define INNER(ours, theirs) SAME(ours, DLTensor, theirs, offsetof(Tensor, data))
#define OUTER(ours, theirs) SAME(ours, DLManagedTensorVersioned, theirs, 0)

INNER(data, data);
INNER(device_kind, device.device_type);
INNER(device_number, device.device_id);
INNER(rank, ndim);
INNER(type.code, dtype.code);
INNER(type.bits, dtype.bits);
INNER(type.lanes, dtype.lanes);
INNER(shape, shape);
INNER(strides, strides);
INNER(offset, byte_offset);

#define EQUAL(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #theirs)
EQUAL(CODE_INT, kDLInt);
EQUAL(CODE_UNSIGNED, kDLUInt);
EQUAL(CODE_FLOAT, kDLFloat);
EQUAL(CODE_COMPLEX, kDLComplex);
EQUAL(ON_CPU, kDLCPU);
EQUAL(ON_CUDA, kDLCUDA);
EQUAL(ON_CUDA_HOST, kDLCUDAHost);
EQUAL(ON_CUDA_MANAGED, kDLCUDAManaged);
EQUAL(ON_ROCM, kDLROCM);
EQUAL(ON_ROCM_HOST, kDLROCMHost);

#if DLPACK_MAJOR_VERSION == 1
OUTER(major, version.major);
OUTER(minor, version.minor);
OUTER(manager, manager_ctx);
OUTER(deleter, deleter);
OUTER(flags, flags);
EQUAL(offsetof(Tensor, data), offsetof(DLManagedTensorVersioned, dl_tensor));
EQUAL(sizeof(Tensor), sizeof(DLManagedTensorVersioned));
EQUAL(CODE_BOOL, kDLBool);
EQUAL(TENSOR_READ_ONLY, DLPACK_FLAG_BITMASK_READ_ONLY);
#endif
