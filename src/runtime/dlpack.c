#include "runtime/dlpack.h"

#include <stdio.h>
#include <string.h>

enum { MOST_RANK = LIMIT_AXES + 2 };

/* A tensor with room for its own axes. */
typedef struct {
    Tensor tensor;
    int64_t shape[MOST_RANK], strides[MOST_RANK];
} Whole;

static bool is_complex_float(Type type) { return type.structure == COMPLEX && type_exists(type); }

static uint8_t tensor_code(NumberKind kind) {
    switch (kind) {
    case NUMBER_BOOL: return CODE_BOOL;
    case NUMBER_SIGNED: return CODE_INT;
    case NUMBER_UNSIGNED: return CODE_UNSIGNED;
    case NUMBER_FLOAT: break;
    }
    return CODE_FLOAT;
}

static TensorType tensor_type(Type type) {
    uint8_t bits = (uint8_t)(8 * component_size(type.component));
    return is_complex_float(type) ? (TensorType){CODE_COMPLEX, 2 * bits, 1}
                                  : (TensorType){tensor_code(component_kind(type.component)), bits, 1};
}

/* How many of a tensor's axes one element takes. */
static int element_rank(Type type) {
    return is_matrix(type.structure) ? 2 : type.structure != SCALAR && !is_complex_float(type);
}

static int64_t element_length(Type type) {
    return is_matrix(type.structure) ? structure_side(type.structure) : structure_count(type.structure);
}

/* A matrix is [row, column]. A tensor's strides count its own numbers, of which a complex one is two of dew's. */
static bool lay_out(Whole *whole, const Array *array, Status *status) {
    Type type = array->type;
    int rank = (int)array->axes.rank, inner = element_rank(type);
    ptrdiff_t unit = tensor_type(type).bits / 8;
    bool fits = !is_complex_float(type) || !array_is_split(array);
    for (int i = 0; i < rank; i++) {
        whole->shape[i] = (int64_t)array->axes.at[i];
        whole->strides[i] = array->strides.at[i] / unit;
        fits &= array->axes.at[i] < 2 || array->strides.at[i] % unit == 0;
    }
    for (int i = 0; i < inner; i++) {
        whole->shape[rank + i] = element_length(type);
        whole->strides[rank + i] = (i ? array->strides.column : array->strides.part) / unit;
    }
    whole->tensor =
        (Tensor){1, .rank = rank + inner, .type = tensor_type(type), .shape = whole->shape, .strides = whole->strides};
    return fits || !array->axes.count ||
           status_fail(status, "no tensor has the strides of this view of complex numbers (use a:copy())");
}

static bool same_type(TensorType a, TensorType b) { return a.code == b.code && a.bits == b.bits && a.lanes == b.lanes; }

static bool read_type(TensorType given, const char *name, Type *type, Status *status) {
    if (name && !type_parse(name, type, status)) return false;
    for (int i = 0; !name && i < 2 * COMPONENT_COUNT; i++)
        if (same_type(given, tensor_type(*type = type_of(i % 2 ? COMPLEX : SCALAR, i / 2)))) break;
    return same_type(given, tensor_type(*type)) ||
           status_fail(status, "the tensor's type (code %d, bits %d, lanes %d) %s %s", given.code, given.bits,
                       given.lanes, name ? "does not make" : "is none of", name ? name : "dew's");
}

static bool read_axes(const Tensor *tensor, Type type, Axes *axes, Status *status) {
    int rank = tensor->rank - element_rank(type);
    if (rank < 0 || rank > LIMIT_AXES)
        return status_fail(status, "a tensor of %d axes cannot be an array of %s", tensor->rank, type_name(type).text);
    *axes = (Axes){.rank = (unsigned)rank};
    for (int i = 0; i < rank; i++) axes->at[i] = (size_t)tensor->shape[i];
    for (int i = rank; i < tensor->rank; i++)
        if (tensor->shape[i] != element_length(type))
            return status_fail(status, "axis %d of the tensor has the length %lld, but %s needs %lld", i + 1,
                               (long long)tensor->shape[i], type_name(type).text, (long long)element_length(type));
    return axes_settle(axes, status);
}

/* A stride that overflows is past every limit, and so is the greatest, which stands for it. */
static void read_strides(const Tensor *tensor, Lent *lent) {
    Strides *strides = &lent->strides;
    int rank = (int)lent->axes.rank;
    *strides = strides_packed(lent->type, &lent->axes);
    int64_t packed = 1;
    for (int i = tensor->rank; i--; packed *= tensor->shape[i]) {
        ptrdiff_t *stride = i < rank ? &strides->at[i] : i == rank ? &strides->part : &strides->column;
        if (__builtin_mul_overflow(tensor->strides ? tensor->strides[i] : packed, tensor->type.bits / 8, stride))
            *stride = PTRDIFF_MAX - 15;
    }
}

/* A simulated device stands for the real one of its number, if the Lua state has opened it. */
static Queue *read_device(Runtime *runtime, const Tensor *tensor, Status *status) {
    int kind = tensor->device_kind;
    if (kind == ON_CPU || kind == ON_CUDA_HOST || kind == ON_ROCM_HOST) return runtime_queue(runtime, "cpu", status);
    if (kind != ON_CUDA && kind != ON_CUDA_MANAGED && kind != ON_ROCM) {
        status_fail(status, "the tensor is on a device of type %d, which dew cannot use", kind);
        return NULL;
    }
    const char *backend = vendor_names[kind == ON_ROCM ? VENDOR_HIP : VENDOR_CUDA];
    char name[24];
    snprintf(name, sizeof name, "%s:%d", backend, tensor->device_number);
    Queue *real = runtime_queue(runtime, name, status);
    for (uint32_t i = 0; !real && i < runtime->queues.count; i++) {
        const Device *device = runtime->queues.items[i]->device;
        if (!strcmp(device->backend, backend) && device->number == tensor->device_number) {
            status_clear(status);
            return runtime->queues.items[i];
        }
    }
    return real;
}

bool tensor_read(Runtime *runtime, const Tensor *tensor, const char *type, Lent *lent, Status *status) {
    if (tensor->major != 1) return status_fail(status, "the tensor is of DLPack %u, and dew knows 1", tensor->major);
    lent->memory = tensor->data ? tensor->data + tensor->offset : NULL;
    lent->read_only = tensor->flags & TENSOR_READ_ONLY;
    lent->bytes = SIZE_MAX;
    if (!read_type(tensor->type, type, &lent->type, status) || !read_axes(tensor, lent->type, &lent->axes, status))
        return false;
    read_strides(tensor, lent);
    lent->queue = read_device(runtime, tensor, status);
    return lent->queue;
}

static void delete_tensor(Tensor *tensor) {
    loan_release(tensor->manager);
    free(tensor);
}

Tensor *tensor_of(const Array *array, Status *status) {
    Whole *whole = NEW(Whole, 1, status);
    Loan *loan = whole && lay_out(whole, array, status) ? array_share(array, status) : NULL;
    if (!loan) {
        free(whole);
        return NULL;
    }
    const Device *device = array_queue(array)->device;
    Tensor *tensor = &whole->tensor;
    tensor->manager = loan;
    tensor->deleter = delete_tensor;
    tensor->flags = array->storage->read_only ? TENSOR_READ_ONLY : 0;
    tensor->data = array->axes.count ? array_memory(array) : NULL;
    tensor->device_kind = device->is_host ? ON_CPU : !strcmp(device->backend, "hip") ? ON_ROCM : ON_CUDA;
    tensor->device_number = device->number;
    return tensor;
}
