#include "ir/kernel.h"

bool kernel_uses_position(const Kernel *kernel) {
    const Instruction *instructions = kernel->code.instructions.items;
    for (uint32_t at = 0; at < kernel->code.instructions.count; at++) {
        const Instruction *user = &instructions[at];
        for (unsigned i = kernel_streams(kernel, user); i < user->count; i++)
            if (instructions[user->operands[i]].op == OP_POSITION) return true;
    }
    for (uint32_t i = 0; i < kernel->code.results.count; i++)
        if (kernel_result(kernel, i)->op == OP_POSITION) return true;
    return false;
}

size_t kernel_size(const Kernel *kernel) {
    size_t size = kernel_uses_position(kernel);
    for (uint32_t at = 0; at < kernel->code.instructions.count; at++) {
        Op op = kernel->code.instructions.items[at].op;
        size += op != OP_STORE && op != OP_POSITION;
    }
    return size;
}

bool kernel_copy(const Kernel *kernel, Kernel *copy, Status *status) {
    *copy = (Kernel){.input_count = kernel->input_count, .pattern = kernel->pattern, .variant = kernel->variant};
    copy->deposits = kernel->deposits;
    copy->folds_like = kernel->folds_like;
    return code_copy(&kernel->code, &copy->code, status) && LIST_COPY(copy->arrays, kernel->arrays, status) &&
           LIST_COPY(copy->uniforms, kernel->uniforms, status) && LIST_COPY(copy->folds, kernel->folds, status) &&
           LIST_COPY(copy->extents, kernel->extents, status) && LIST_COPY(copy->sinks, kernel->sinks, status);
}

void kernel_free(Kernel *kernel) {
    code_free(&kernel->code);
    free(kernel->arrays.items);
    free(kernel->extents.items);
    free(kernel->uniforms.items);
    free(kernel->folds.items);
    free(kernel->sinks.items);
    *kernel = (Kernel){0};
}

static void add_list(Buffer *out, const void *items, uint32_t count, size_t size) {
    buffer_add(out, &count, sizeof count);
    buffer_add(out, items, count * size);
}

void kernel_identity(const Kernel *kernel, Buffer *out) {
#define ADD_LIST(list) add_list(out, (list).items, (list).count, sizeof *(list).items)
    ADD_LIST(kernel->code.instructions);
    ADD_LIST(kernel->code.results);
    ADD_LIST(kernel->arrays);
    ADD_LIST(kernel->uniforms);
    ADD_LIST(kernel->folds);
    ADD_LIST(kernel->sinks);
    buffer_add(out, &kernel->pattern, sizeof kernel->pattern);
    buffer_add(out, &kernel->variant, sizeof kernel->variant);
    if (kernel->folds_like) kernel_identity(kernel->folds_like, out);
}
