/* The comment above an emitted kernel, for those who launch it themselves. */
#include "emit/frame.h"

static void describe_variables(Buffer *out, const Scope *scope) {
    unsigned arrays = 0, uniforms = 0;
    for (uint32_t i = 0; i < scope->names->entries.count; i++)
        if (scope->bindings[i].kind == BINDING_ARRAY)
            buffer_format(out, "//   in%u: %s, n packed elements of %s\n", arrays++, table_key(scope->names, i),
                          type_name(scope->bindings[i].type).text);
    for (uint32_t i = 0; i < scope->names->entries.count; i++) {
        if (scope->bindings[i].kind == BINDING_ARRAY) continue;
        unsigned count = shape_count(scope->bindings[i].type.shape);
        buffer_format(out, "//   value%u", uniforms);
        uniforms += count;
        if (count > 1) buffer_format(out, " to value%u", uniforms - 1);
        buffer_format(out, ": %s, one %s\n", table_key(scope->names, i), type_name(scope->bindings[i].type).text);
    }
    if (uniforms > FRAME_DIRECT_UNIFORMS)
        buffer_format(out, "//   values: those from value%d on, in device memory, 8 bytes apart\n",
                      FRAME_DIRECT_UNIFORMS);
}

void frame_describe(Unit *unit, const Kernel *kernel, const Scope *scope, KernelOptions options) {
    Buffer *out = &unit->code;
    buffer_put(out, options.ops ? "// A reduction by" : "// A map");
    for (size_t i = 0; options.ops && i < options.op_count; i++)
        buffer_format(out, "%s %s", i ? "," : "", reduction_names[options.ops[i]]);
    buffer_put(out, " over n elements. Its arguments:\n");
    describe_variables(out, scope);
    for (uint32_t i = 0; i < kernel->outputs.count; i++)
        buffer_format(out, "//   out%u: result %u, n packed elements of %s\n", i, i + 1,
                      type_name(kernel->outputs.items[i]).text);
    if (options.ops)
        buffer_format(
            out,
            "//   partials: for each block, %u slot%s of %d bytes, one for each accumulator below. Merge each\n"
            "//     one's slots across the blocks. A mean is then the sum over n; any and all come from a count.\n",
            kernel->folds.count, kernel->folds.count == 1 ? "" : "s", FRAME_SLOT_BYTES);
    buffer_format(
        out,
        "// Launch blocks of %d threads along x, with no dynamic shared memory. Any grid is right, since the\n"
        "// kernel strides; a block covers %u elements at a time.\n",
        FRAME_THREADS, FRAME_THREADS * frame_group_size(kernel));
}
