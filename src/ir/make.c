#include "ir/make.h"

#include "ir/lower.h"
#include "ir/passes.h"

static Ref append_conversion(Code *code, Ref operand, Component to, Status *status) {
    Component from = code->instructions.items[operand].component;
    if (from == F16 && to != F32)
        return append_conversion(code, append_conversion(code, operand, F32, status), to, status);
    Instruction conversion = {.op = OP_CONVERT, .component = to, .source = from, .count = 1, .operands = {operand}};
    return from != to && LIST_PUSH(code->instructions, conversion, status) ? code->instructions.count - 1 : operand;
}

static void add_sink(Kernel *kernel, Type type, Sink sink, Status *status) {
    sink.type.untyped = false;
    (void)(LIST_PUSH(kernel->outputs, type, status) && LIST_PUSH(kernel->sinks, sink, status));
}

/* Replaces the code's `count` results by what each fold takes. A guide stays after them. */
static bool add_folds(Kernel *kernel, const Type *types, size_t count, KernelOptions options, Status *status) {
    if (options.op_count != 1 && count != 1 && options.op_count != count)
        return status_fail(status, "there are %zu ops for %zu results", options.op_count, count);
    Code *code = &kernel->code;
    Ref *results = code->results.items, *parts = results, last = results[code->results.count - 1];
    code->results = (__typeof__(code->results)){0};
    for (size_t i = 0; i < reduced_count(options.op_count, count); i++) {
        Type type = types[reduced_index(count, i)];
        Fold fold;
        bool by_truth;
        Reduction op = options.ops[reduced_index(options.op_count, i)];
        if (!reduction_fold(op, type, &fold, &by_truth, status)) break;
        for (unsigned part = 0; part < shape_count(type.shape); part++) {
            Ref ref = by_truth ? append_conversion(code, parts[part], BOOL, status) : parts[part];
            ref = append_conversion(code, ref, fold.component, status);
            (void)(LIST_PUSH(code->results, ref, status) &&
                   (options.pattern || LIST_PUSH(kernel->folds, fold, status)));
        }
        if (options.pattern)
            add_sink(kernel, type_of(type.shape, fold.component),
                     (Sink){options.sinks ? options.sinks[i] : reduction_type(op, type), op, fold}, status);
        if (count > 1) parts += shape_count(type.shape);
    }
    if (pattern_guide(options.pattern)) (void)LIST_PUSH(code->results, last, status);
    free(results);
    return status_ok(status);
}

static bool add_inputs(Kernel *kernel, const Scope *scope, const Code *prologue, Status *status) {
    for (uint32_t i = 0; i < scope->names->entries.count; i++) {
        Type type = type_of(scope->bindings[i].type.shape, scope->bindings[i].type.component);
        if (binding_is_table(&scope->bindings[i])) (void)LIST_PUSH(kernel->tables, type, status);
        if (scope->bindings[i].kind == BINDING_ARRAY)
            (void)LIST_PUSH(kernel->inputs, type, status);
        else if (!prologue && scope->bindings[i].kind < BINDING_ARRAY)
            for (unsigned part = 0; part < shape_count(type.shape); part++)
                (void)LIST_PUSH(kernel->uniforms, type.component, status);
    }
    for (uint32_t i = 0; prologue && i < prologue->results.count; i++)
        (void)LIST_PUSH(kernel->uniforms, prologue->instructions.items[prologue->results.items[i]].component, status);
    for (Instruction *leaf = kernel->code.instructions.items, *end = leaf + kernel->code.instructions.count; leaf < end;
         leaf++)
        if (leaf->op == OP_EXTENT && LIST_PUSH(kernel->extents, *leaf, status) &&
            LIST_PUSH(kernel->uniforms, leaf->component, status))
            *leaf = (Instruction){.op = OP_UNIFORM, .component = leaf->component, .slot = kernel->uniforms.count - 1};
    if (kernel->inputs.count + kernel->tables.count > LIMIT_INPUTS)
        status_fail(status, "%u input arrays are past the limit of %d for one kernel",
                    kernel->inputs.count + kernel->tables.count, LIMIT_INPUTS);
    return status_ok(status);
}

bool kernel_make(Library *library, Expr *root, const Scope *scope, KernelOptions options, Kernel *kernel,
                 Code *prologue, Type *types, Status *status) {
    Code *code = &kernel->code;
    size_t count = expr_result_count(root) - (scope->guide != GUIDE_NONE);
    *kernel = (Kernel){.pattern = options.pattern};
    if (!lower_expr(library, root, scope, code, types, status)) return false;
    if (options.ops)
        add_folds(kernel, types, count, options, status);
    else if (options.pattern)
        for (size_t i = 0; i < count; i++) add_sink(kernel, types[i], (Sink){.type = types[i]}, status);
    else
        for (size_t i = 0; i < count; i++) (void)LIST_PUSH(kernel->outputs, types[i], status);
    if (scope->guide) (void)LIST_PUSH(kernel->outputs, types[count], status);
    return status_ok(status) && code_prune(code, status) && (!prologue || code_hoist(code, prologue, status)) &&
           (!options.fuse || code_fuse(code, prologue, status)) && add_inputs(kernel, scope, prologue, status);
}
