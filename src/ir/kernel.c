#include "ir/kernel.h"

void kernel_free(Kernel *kernel) {
    code_free(&kernel->code);
    free(kernel->inputs.items);
    free(kernel->tables.items);
    free(kernel->extents.items);
    free(kernel->uniforms.items);
    free(kernel->outputs.items);
    free(kernel->folds.items);
    free(kernel->sinks.items);
    *kernel = (Kernel){0};
}

void kernel_identity(const Kernel *kernel, Buffer *out) {
#define ADD_LIST(list) \
    buffer_add(out, &(list).count, sizeof((list).count)), \
        buffer_add(out, (list).items, (list).count * sizeof *(list).items)
    ADD_LIST(kernel->code.instructions);
    ADD_LIST(kernel->code.results);
    ADD_LIST(kernel->inputs);
    ADD_LIST(kernel->tables);
    ADD_LIST(kernel->uniforms);
    ADD_LIST(kernel->outputs);
    ADD_LIST(kernel->folds);
    ADD_LIST(kernel->sinks);
    buffer_add(out, &kernel->pattern, sizeof kernel->pattern);
}
