#include "ir/make.h"

#include "ir/address.h"
#include "ir/lower.h"
#include "ir/passes.h"

/* Turns the values that lowering gives into a kernel's results. */
typedef struct {
    Kernel *kernel;
    Writer *writer;
    const Scope *scope;
    KernelOptions options;
} Maker;

static void add_array(Maker *maker, Type type, Access access, KernelArray array) {
    array.type = type_of(access.flags & ACCESS_SPLIT ? SCALAR : type.structure, type.component);
    array.scale = access.flags & ACCESS_BY_COMPONENT ? 1 : (uint8_t)structure_count(type.structure);
    array.is_streamed = !array.is_indexed && !(access.flags & ACCESS_STRIDED);
    (void)LIST_PUSH(maker->kernel->arrays, array, maker->writer->status);
}

static bool add_inputs(Maker *maker) {
    for (uint32_t i = 0; i < maker->scope->names->entries.count; i++) {
        const Variable *variable = &maker->scope->variables[i];
        if (variable->kind == VARIABLE_ARRAY) add_array(maker, variable->type, variable->bare, (KernelArray){0});
        if (variable->indexed) add_array(maker, variable->type, variable->by_index, (KernelArray){.is_indexed = true});
    }
    uint32_t count = maker->kernel->input_count = maker->kernel->arrays.count;
    if (count > LIMIT_INPUTS)
        status_fail(maker->writer->status, "%u input arrays are past the limit of %d for one kernel", count,
                    LIMIT_INPUTS);
    return status_ok(maker->writer->status);
}

static void add_output(Maker *maker, Type type, Access access, const Ref *parts) {
    Kernel *kernel = maker->kernel;
    Ref stores[MOST_COMPONENTS];
    write_stores(maker->writer, maker->scope, (Addressed){kernel->arrays.count, type, access}, parts, stores);
    add_array(maker, type, access, (KernelArray){.is_written = true});
    for (unsigned i = 0; i < structure_count(type.structure); i++)
        (void)LIST_PUSH(kernel->code.results, stores[i], maker->writer->status);
}

static Access access_of_output(const Maker *maker, size_t i) {
    return maker->options.outputs ? maker->options.outputs[i] : (Access){0};
}

static void add_sink(Maker *maker, Type stored, const Ref *parts, Sink sink) {
    sink.type.untyped = false;
    sink.rank = access_of_output(maker, maker->kernel->sinks.count).rank;
    add_output(maker, stored, (Access){0}, parts);
    (void)LIST_PUSH(maker->kernel->sinks, sink, maker->writer->status);
}

static void add_fold(Maker *maker, size_t number, Reduction op, Type type, const Ref *values) {
    Kernel *kernel = maker->kernel;
    Writer *writer = maker->writer;
    Fold fold;
    Ref parts[MOST_COMPONENTS];
    if (!reduction_fold(op, type, &fold, writer->status)) return;
    for (unsigned i = 0; i < structure_count(type.structure); i++) {
        parts[i] = type.component == F16 ? write_conversion(writer, values[i], F32) : values[i];
        if (reduction_is(op, FOLDS_TRUTH)) parts[i] = write_conversion(writer, parts[i], BOOL);
        parts[i] = write_conversion(writer, parts[i], fold.component);
        if (kernel->pattern) continue;
        (void)LIST_PUSH(kernel->code.results, parts[i], writer->status);
        (void)LIST_PUSH(kernel->folds, fold, writer->status);
    }
    if (!kernel->pattern) return;
    Sink sink = {.op = op, .fold = fold, .source = type.component};
    sink.type = maker->options.sinks ? maker->options.sinks[number] : reduction_type(op, type);
    add_sink(maker, type_of(type.structure, fold.component), parts, sink);
}

/* `count` leaves out a guide. */
static void add_results(Maker *maker, const Type *types, size_t count, const Ref *values, const Ref *guide) {
    KernelOptions options = maker->options;
    if (options.ops && options.op_count != 1 && count != 1 && options.op_count != count) {
        status_fail(maker->writer->status, "there are %zu ops for %zu results", options.op_count, count);
        return;
    }
    for (size_t i = 0; i < reduced_count(options.op_count, count); i++) {
        Type type = types[reduced_index(count, i)];
        if (options.ops)
            add_fold(maker, i, options.ops[reduced_index(options.op_count, i)], type, values);
        else if (options.pattern)
            add_sink(maker, type, values, (Sink){.type = type});
        else
            add_output(maker, type, access_of_output(maker, i), values);
        if (count > 1) values += structure_count(type.structure);
    }
    if (maker->scope->guide) add_output(maker, types[count], (Access){0}, guide);
}

/* Without a prologue, the values and the extents are themselves the uniforms. */
static void take_leaves_as_uniforms(Kernel *kernel, const Scope *scope, Status *status) {
    for (uint32_t i = 0; i < scope->names->entries.count; i++) {
        Type type = scope->variables[i].type;
        for (unsigned part = 0; !variable_is_array(&scope->variables[i]) && part < structure_count(type.structure);
             part++)
            (void)LIST_PUSH(kernel->uniforms, type.component, status);
    }
    for (uint32_t i = 0; i < kernel->code.instructions.count; i++) {
        Instruction *leaf = &kernel->code.instructions.items[i];
        if (leaf->op != OP_EXTENT) continue;
        (void)LIST_PUSH(kernel->extents, *leaf, status);
        *leaf = (Instruction){.op = OP_UNIFORM, .component = leaf->component, .slot = kernel->uniforms.count};
        (void)LIST_PUSH(kernel->uniforms, leaf->component, status);
    }
}

static bool add_uniforms(Kernel *kernel, const Scope *scope, const Code *prologue, Status *status) {
    if (!prologue) take_leaves_as_uniforms(kernel, scope, status);
    for (uint32_t i = 0; prologue && i < prologue->results.count; i++)
        (void)LIST_PUSH(kernel->uniforms, prologue->instructions.items[prologue->results.items[i]].component, status);
    return status_ok(status);
}

static uint32_t count_deposits(const Code *code) {
    uint32_t count = 0, depth = 0;
    for (uint32_t i = 0; i < code->instructions.count; i++) {
        Op op = code->instructions.items[i].op;
        if (op == OP_DEPOSIT && depth) return MANY_DEPOSITS;
        count += op == OP_DEPOSIT;
        depth += op == OP_LOOP;
        depth -= op == OP_END;
    }
    return count;
}

bool kernel_make(Library *library, Expr *root, const Scope *scope, KernelOptions options, Kernel *kernel,
                 Code *prologue, Type *types, Status *status) {
    Code *code = &kernel->code;
    Writer writer;
    Maker maker = {.kernel = kernel, .writer = &writer, .scope = scope, .options = options};
    *kernel = (Kernel){.pattern = options.pattern, .variant = options.variant};
    if (writer_open(&writer, code, status) && lower_expr(library, root, scope, &writer, types) && add_inputs(&maker)) {
        Ref *values = code->results.items, *last = values + code->results.count - 1;
        code->results = (__typeof__(code->results)){0};
        add_results(&maker, types, expr_result_count(root) - (scope->guide != GUIDE_NONE), values, last);
        free(values);
    }
    writer_close(&writer);
    if (!status_ok(status) || !code_prune(code, status)) return false;
    if (prologue && !code_hoist(code, prologue, status)) return false;
    if (options.fuse && !code_fuse(code, prologue, status)) return false;
    kernel->deposits = count_deposits(code);
    return add_uniforms(kernel, scope, prologue, status);
}

bool code_make(Library *library, Expr *root, const Scope *scope, Code *code, Type *types, Status *status) {
    Writer writer;
    if (writer_open(&writer, code, status)) lower_expr(library, root, scope, &writer, types);
    writer_close(&writer);
    return status_ok(status) && code_prune(code, status);
}
