/* Arrays as DLPack's tensors. The structs have the layout of its version 1, which a spec holds against the real
 * header, so that dew builds without that. */
#ifndef DEW_RUNTIME_DLPACK_H
#define DEW_RUNTIME_DLPACK_H

#include "runtime/array.h"

enum { TENSOR_READ_ONLY = 1 };
enum { CODE_INT = 0, CODE_UNSIGNED = 1, CODE_FLOAT = 2, CODE_COMPLEX = 5, CODE_BOOL = 6 };
enum { ON_CPU = 1, ON_CUDA = 2, ON_CUDA_HOST = 3, ON_ROCM = 10, ON_ROCM_HOST = 11, ON_CUDA_MANAGED = 13 };

typedef struct {
    uint8_t code, bits;
    uint16_t lanes;
} TensorType;

typedef struct Tensor Tensor;
struct Tensor {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(Tensor *tensor);
    uint64_t flags;
    char *data;
    int32_t device_kind, device_number, rank;
    TensorType type;
    int64_t *shape, *strides; /* strides count numbers, not bytes */
    uint64_t offset;
};

/* Describes a tensor's memory. `type` may be NULL; else its components are the tensor's last axes. */
bool tensor_read(Runtime *runtime, const Tensor *tensor, const char *type, Lent *lent, Status *status);
/* NULL on failure. */
Tensor *tensor_of(const Array *array, Status *status);

#endif
