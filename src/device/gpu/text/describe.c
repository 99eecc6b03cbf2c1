/* The comment above an emitted kernel, for those who launch it themselves. */
#include "device/gpu/text/parts.h"
#include "ir/make.h"

/* Of the variable behind one of the kernel's inputs. */
static const char *variable_name(const Scope *scope, uint32_t array) {
    for (uint32_t i = 0, before = 0;; i++) {
        before += variable_array_count(&scope->variables[i]);
        if (before > array) return table_key(scope->names, i);
    }
}

static void describe_arrays(Buffer *out, const Kernel *kernel, const Scope *scope) {
    KernelParameter parameters[MOST_KERNEL_PARAMETERS];
    size_t count = text_parameters(kernel, parameters);
    for (size_t i = 0; i < count && parameters[i].kind == PARAMETER_ARRAY; i++) {
        uint32_t number = parameters[i].number;
        KernelArray array = kernel->arrays.items[number];
        buffer_format(out, "//   %s: ", kernel_array_name(kernel, number).text);
        if (array.is_written)
            buffer_format(out, "result %u", number - kernel->input_count + 1);
        else
            buffer_put(out, variable_name(scope, number));
        buffer_format(out, ", %spacked elements of %s%s\n", array.is_indexed ? "" : "n ", type_name(array.type).text,
                      array.is_indexed ? ", at least one and fewer than 2^31, apart from every output" : "");
    }
}

static void describe_values(Buffer *out, const Kernel *kernel, const Scope *scope) {
    unsigned uniforms = 0;
    for (uint32_t i = 0; i < scope->names->entries.count; i++) {
        if (variable_is_array(&scope->variables[i])) continue;
        unsigned count = structure_count(scope->variables[i].type.structure);
        buffer_format(out, "//   value%u", uniforms);
        uniforms += count;
        if (count > 1) buffer_format(out, " to value%u", uniforms - 1);
        buffer_format(out, ": %s, one %s\n", table_key(scope->names, i), type_name(scope->variables[i].type).text);
    }
    for (uint32_t i = 0; i < kernel->extents.count; i++) {
        const Instruction *extent = &kernel->extents.items[i];
        buffer_format(out, "//   value%u: %s%s", uniforms++, extent->slot ? "len(" : "size(",
                      extent->slot ? variable_name(scope, extent->slot - OF_FIRST_ARRAY) : "");
        buffer_format(out, extent->part ? "%s%u)\n" : ")\n", extent->slot ? ", " : "", extent->part);
    }
    if (uniforms > TEXT_DIRECT_VALUES)
        buffer_format(out, "//   values: those from value%d on, in device memory, 8 bytes apart\n", TEXT_DIRECT_VALUES);
}

static const char *describe_fold(Fold fold) {
    switch ((FoldKind)fold.kind) {
    case FOLD_SUM:
        return is_float(fold.component) ? "the sum, and what rounding has lost, to be added if finite" : "the sum";
    case FOLD_PRODUCT:
        return is_float(fold.component) ? "the product, and the same as a fraction and an i64 power of two"
                                        : "the product";
    case FOLD_MIN: return "the least value";
    case FOLD_MAX: return "the greatest value";
    case FOLD_ARGMIN: return "the least value, and its first position, an i64 from 1, or 0 for none";
    case FOLD_ARGMAX: return "the greatest value, and its first position, an i64 from 1, or 0 for none";
    case FOLD_MOMENTS: return "how many values x, a pivot p, and the sums of x - p and of its square";
    case FOLD_LAST: break;
    }
    return "";
}

static void describe_partials(Buffer *out, const Kernel *kernel) {
    uint32_t count = kernel->folds.count;
    buffer_format(out,
                  "//   partials: for each block, %u slot%s of %d bytes, with fields 8 bytes apart. Merge each slot\n"
                  "//     across the blocks. A mean is then the sum over n; any and all come from a count.\n",
                  count, count == 1 ? "" : "s", SLOT_BYTES);
    for (uint32_t i = 0; i < count; i++) {
        Fold fold = kernel->folds.items[i];
        buffer_format(out, "//     Result%u::Fold, in %s: %s\n", i, component_name(fold.component),
                      describe_fold(fold));
    }
}

void describe_kernel(Unit *unit, const Kernel *kernel, const Scope *scope, KernelOptions options) {
    Buffer *out = &unit->code;
    buffer_put(out, options.ops ? "// A reduction by" : "// A map");
    for (size_t i = 0; options.ops && i < options.op_count; i++)
        buffer_format(out, "%s %s", i ? "," : "", reduction_name(options.ops[i]));
    buffer_put(out, " over n elements. Its arguments, in order:\n");
    describe_arrays(out, kernel, scope);
    if (options.ops) describe_partials(out, kernel);
    describe_values(out, kernel, scope);
    buffer_format(out, "//   n: how many elements%s\n", kernel_uses_position(kernel) ? ", fewer than 2^31" : "");
    buffer_format(
        out,
        "// Launch blocks of %d threads along x, with no dynamic shared memory. Any grid is right, since the\n"
        "// kernel strides; a block covers %u elements at a time.\n",
        BLOCK_THREADS, BLOCK_THREADS * text_batching(kernel).group);
}
