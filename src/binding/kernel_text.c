/* A kernel as text: briefly for tostring, and in full for k:source. */
#include <string.h>

#include "binding/arguments.h"
#include "binding/device.h"
#include "binding/expr.h"
#include "binding/kernel.h"
#include "device/gpu/text/text.h"
#include "ir/listing.h"
#include "ir/make.h"
#include "lang/syntax/printer.h"

enum { MOST_SHOWN_BYTES = 72 };

int kernel_tostring(lua_State *L) {
    Expression *expression = check_kernel(L, state_of(L))->expression;
    STATUS(status);
    Unit *unit = push_unit(L, NULL, "", &status);
    Buffer *text = &unit->code;
    Expr *root = expression_root(L, expression);
    const Formula *formula = &expression->formula;
    buffer_put(text, "kernel(");
    for (uint32_t i = 0; i < formula->names.entries.count; i++) {
        Declaration declaration = declaration_of(formula, i);
        buffer_format(text, "%s%s", i ? ", " : "", table_key(&formula->names, i));
        if (declaration.typed)
            buffer_format(text, ": %s%s", type_name(declaration.type).text, declaration.array ? "[]" : "");
    }
    print_expr(&unit->helpers, root);
    buffer_put(text, ") ");
    for (size_t i = 0; i < size_min(buffer_size(&unit->helpers), MOST_SHOWN_BYTES); i++)
        buffer_add(text, buffer_text(&unit->helpers)[i] == '\n' ? " " : buffer_text(&unit->helpers) + i, 1);
    if (buffer_size(&unit->helpers) > MOST_SHOWN_BYTES) buffer_put(text, "...");
    raise_if_failed(L, &status);
    lua_pushlstring(L, buffer_text(text), buffer_size(text));
    return 1;
}

/* Says which parameters the kernel's generated names stand for. */
static void describe_call(Buffer *out, const Table *names, const Variable *variables, const Signature *latest) {
    unsigned inputs = 0, tables = 0;
    buffer_put(out, latest ? "// As last called" : "// Not yet called, so a parameter with no type is an array of f32");
    for (size_t i = 0; latest && i < latest->op_count; i++)
        buffer_format(out, "%s %s", i ? "," : ", reducing by", reduction_name(latest->ops[i]));
    buffer_put(out, ".\n");
    for (uint32_t i = 0; i < names->entries.count; i++) {
        const Variable *variable = &variables[i];
        buffer_format(out, "//   %s: %s%s", table_key(names, i), type_name(variable->type).text,
                      variable->kind == VARIABLE_VALUE ? ", which goes into the values" : "[]");
        if (variable->kind == VARIABLE_ARRAY) buffer_format(out, ", in%u", inputs++);
        if (variable->indexed) buffer_format(out, ", table%u", tables++);
        buffer_put(out, "\n");
    }
}

static void write_kernel(Unit *unit, const Kernel *kernel) {
    if (!unit->target) {
        kernel_list(kernel, &unit->code);
        return;
    }
    Prepared prepared;
    if (prepare_for_device(&prepared, kernel, unit->status)) text_write(unit, &prepared);
    prepared_free(&prepared);
}

static const Signature *latest_call(const Formula *formula) {
    return formula->plans[0] ? &formula->plans[0]->signature : NULL;
}

/* NULL for the CPU. */
static const Target *choose_target(lua_State *L, const Formula *formula) {
    const Signature *latest = latest_call(formula);
    const char *name = !lua_isnil(L, 2) ? check_text(L, 2, "the target")
                                        : (latest ? latest->queue : current_queue(L))->device->backend;
    if (!strcmp(name, "cpu")) return NULL;
    STATUS(status);
    const Target *target = target_find(name, &status);
    if (!target) raise_error(L, "unknown target '%s' (a kernel's are hip, cuda and cpu)", name);
    if (!target_check_kernels(target, &status)) raise_status(L, &status);
    return target;
}

int kernel_source(lua_State *L) {
    Expression *expression = check_kernel(L, state_of(L))->expression;
    check_no_more(L, 2, "source");
    Formula *formula = expression_formula(L, expression);
    Variable *guessed = push_bindings(L, formula);
    STATUS(status);
    Unit *unit = push_unit(L, choose_target(L, formula), "", &status);
    Expr *root = expression_root(L, expression);
    const Signature *latest = latest_call(formula);
    for (uint32_t i = 0; i < formula->names.entries.count; i++) {
        Declaration declaration = declaration_of(formula, i);
        guessed[i].type = declaration.type;
        if (declaration.typed && !declaration.array && !guessed[i].indexed) guessed[i].kind = VARIABLE_VALUE;
    }
    describe_call(&unit->code, &formula->names, latest ? latest->variables : guessed, latest);
    Kernel kernel = {0};
    Type types[LIMIT_RESULTS];
    if (latest)
        write_kernel(unit, &formula->plans[0]->kernel);
    else if (kernel_make(&state_of(L)->runtime.library, root, &(Scope){&formula->names, .variables = guessed},
                         (KernelOptions){.fuse = true}, &kernel, NULL, types, &status))
        write_kernel(unit, &kernel);
    kernel_free(&kernel);
    if (!latest && status.code == STATUS_ERROR)
        raise_error(L, "the kernel is not of f32 arrays, so call it first or give its parameters types: %s",
                    status.message);
    buffer_put(&unit->helpers, buffer_text(&unit->code));
    raise_if_failed(L, &status);
    lua_pushlstring(L, buffer_text(&unit->helpers), buffer_size(&unit->helpers));
    return 1;
}
