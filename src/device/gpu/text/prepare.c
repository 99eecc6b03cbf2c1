#include "device/gpu/text/text.h"
#include "ir/branch.h"

static bool add_branches(Kernel *kernel, Status *status) {
    Kernel branched;
    kernel_branch(kernel, &branched, status);
    code_free(&kernel->code);
    kernel->code = branched.code;
    return status_ok(status);
}

static bool finds_offsets(const Kernel *kernel) {
    for (uint32_t i = 0; i < kernel->arrays.count; i++)
        if (!kernel->arrays.items[i].is_streamed) return true;
    return false;
}

static bool copy_kernel(Prepared *prepared, const Kernel *kernel, Status *status) {
    *prepared = (Prepared){.batching = text_batching(kernel), .given = kernel->uniforms.count};
    kernel_copy(kernel, &prepared->kernel, status);
    prepared->kernel.folds_like = NULL;
    return status_ok(status);
}

bool prepare_for_device(Prepared *prepared, const Kernel *kernel, Status *status) {
    if (!copy_kernel(prepared, kernel, status)) return false;
    if (!kernel->pattern && !kernel->folds.count && finds_offsets(kernel)) prepared->kernel.variant |= VARIANT_GRID;
    return kernel_multiply_for_divisions(&prepared->kernel, prepared->given, &prepared->divisors, status) &&
           add_branches(&prepared->kernel, status);
}

bool prepare_for_users(Prepared *prepared, const Kernel *kernel, Status *status) {
    return copy_kernel(prepared, kernel, status) && add_branches(&prepared->kernel, status);
}

void prepared_free(Prepared *prepared) {
    kernel_free(&prepared->kernel);
    free(prepared->divisors.items);
}
