#include "runtime/formula.h"

#include <string.h>

#include "ir/lower.h"
#include "ir/make.h"
#include "ir/passes.h"
#include "ir/rounds.h"

static void guarded_free(Guarded *guarded) {
    if (guarded) {
        code_free(&guarded->probe.code);
        code_free(&guarded->counted.code);
    }
    free(guarded);
}

static size_t code_bytes(const Code *code) {
    return code->instructions.capacity * (sizeof(Instruction) + sizeof(Scalar));
}

static void plan_free(Plan *plan) {
    if (!plan) return;
    charge_refund(&plan->charge);
    guarded_free(plan->guarded);
    free((void *)plan->signature.bindings);
    free((void *)plan->signature.outputs);
    free((void *)plan->signature.ops);
    code_free(&plan->prologue);
    kernel_free(&plan->kernel);
    free(plan->types);
    free(plan->scratch);
    free(plan->totals);
    free(plan);
}

void formula_free(Formula *formula) {
    for (size_t i = 0; i < MOST_PLANS; i++) plan_free(formula->plans[i]);
    expr_release(formula->root);
    table_free(&formula->names);
    free(formula->roles);
    *formula = (Formula){0};
}

const uint8_t *formula_roles(Formula *formula, Status *status) {
    if (formula->roles) return formula->roles;
    uint8_t *roles = NEW(uint8_t, formula->names.entries.count, status);
    if (roles && expr_roles(formula->root, &formula->names, roles, status)) return formula->roles = roles;
    free(roles);
    return NULL;
}

/* They are a few words, which a call of memcmp would take longer to set about. */
static bool same_bytes(const void *a, const void *b, size_t size) {
    for (size_t at = 0; at < size; at += 4)
        if (memcmp((const char *)a + at, (const char *)b + at, 4) != 0) return false;
    return true;
}

static bool signatures_equal(const Signature *a, const Signature *b, size_t count) {
    return a->engine == b->engine && a->pattern == b->pattern && a->output_count == b->output_count &&
           a->op_count == b->op_count && same_bytes(&a->outline, &b->outline, sizeof(Outline)) &&
           same_bytes(a->bindings, b->bindings, count * sizeof(Binding)) &&
           same_bytes(a->outputs, b->outputs, a->output_count * sizeof(Type)) &&
           same_bytes(a->ops, b->ops, a->op_count * sizeof(Reduction));
}

/* A position, a count or a truth says nothing of the values' own type. */
static void find_folded_widths(const Signature *signature, size_t results, uint8_t *widths) {
    for (size_t i = 0; i < signature->output_count; i++) {
        size_t op = reduced_index(signature->op_count, i);
        if (op < signature->op_count && signature->ops[op] <= REDUCE_VARIANCE)
            widths[reduced_index(results, i)] |= width_of(signature->outputs[i].component);
    }
}

static bool plan_fill(Plan *plan, Formula *formula, Library *library, const Signature *wanted, const Table *offered,
                      Status *status) {
    size_t count = formula->names.entries.count;
    Signature *own = &plan->signature;
    *own = *wanted;
    own->bindings = memory_copy(wanted->bindings, count * sizeof(Binding), status);
    own->outputs =
        wanted->output_count ? memory_copy(wanted->outputs, wanted->output_count * sizeof(Type), status) : NULL;
    own->ops = wanted->op_count ? memory_copy(wanted->ops, wanted->op_count * sizeof(Reduction), status) : NULL;
    plan->types = NEW(Type, expr_result_count(formula->root), status);
    if (!status_ok(status)) return false;

    /* A reduction and a scan convert what they have folded, and all else converts the results themselves. */
    Guide guide = pattern_guide(own->pattern);
    bool folds = wanted->op_count && !guide;
    uint8_t folded_widths[LIMIT_RESULTS] = {0};
    if (folds) find_folded_widths(wanted, expr_result_count(formula->root), folded_widths);
    Scope scope = {.names = &formula->names,
                   .bindings = own->bindings,
                   .offered = offered,
                   .unbound = "has no value",
                   .outputs = folds ? NULL : own->outputs,
                   .output_count = own->output_count,
                   .folded_widths = folds ? folded_widths : NULL,
                   .evaluating = !own->engine,
                   .outline = own->outline,
                   .guide = guide};
    KernelOptions options = {own->ops, own->op_count, own->engine && own->engine->device->fuses, own->pattern,
                             own->outputs};
    if (own->engine
            ? !kernel_make(library, formula->root, &scope, options, &plan->kernel, &plan->prologue, plan->types, status)
            : !lower_expr(library, formula->root, &scope, &plan->prologue, plan->types, status) ||
                  !code_prune(&plan->prologue, status))
        return false;
    for (size_t i = 0; i < count; i++)
        if (own->bindings[i].kind < BINDING_ARRAY) plan->argument_count += shape_count(own->bindings[i].type.shape);
    plan->scratch =
        NEW(Scalar, plan->argument_count + plan->prologue.instructions.count + plan->prologue.results.count, status);
    plan->totals = NEW(Accumulator, plan->kernel.folds.count, status);
    charge_add(&plan->charge, &library->budget,
               sizeof *plan + code_bytes(&plan->prologue) + code_bytes(&plan->kernel.code));
    return status_ok(status);
}

Plan *formula_plan(Formula *formula, Library *library, const Signature *signature, const Table *offered,
                   Status *status) {
    Plan **plans = formula->plans, *plan = NULL;
    size_t at = 0;
    while (at < MOST_PLANS && plans[at] &&
           !signatures_equal(&plans[at]->signature, signature, formula->names.entries.count))
        at++;
    if (at < MOST_PLANS) plan = plans[at];
    if (!plan) {
        plan = budget_check(&library->budget, 0, status) ? NEW(Plan, 1, status) : NULL;
        if (!plan || !plan_fill(plan, formula, library, signature, offered, status)) {
            plan_free(plan);
            return NULL;
        }
        if (at == MOST_PLANS) plan_free(plans[--at]);
    }
    for (; at; at--) plans[at] = plans[at - 1];
    return plans[0] = plan;
}

const Scalar *plan_run_prologue(Plan *plan, const Axes *const *shapes, const Context *context, Status *status) {
    const Code *code = &plan->prologue;
    Scalar *values = plan->scratch + plan->argument_count, *results = values + code->instructions.count;
    if (!code_evaluate(code, &(Facts){plan->scratch, shapes, &context->poll, context->limits.rounds}, values, status))
        return NULL;
    for (uint32_t i = 0; i < code->results.count; i++) results[i] = values[code->results.items[i]];
    return results;
}

Guarded *plan_guard(Plan *plan, uint64_t limit, Status *status) {
    if (plan->guarded) return plan->guarded;
    const Kernel *kernel = &plan->kernel;
    Guarded *guarded = NEW(Guarded, 1, status);
    Code counted = {0};
    if (!guarded) return NULL;
    Kernel *probe = &guarded->probe;
    *probe = (Kernel){.inputs = kernel->inputs,
                      .tables = kernel->tables,
                      .uniforms = kernel->uniforms,
                      .folds = {&guarded->fold, 1, 1}};
    rounds_count(&kernel->code, limit, &counted, &probe->code, status);
    guarded->counted = *kernel;
    guarded->counted.code = counted;
    if (!status_ok(status)) {
        guarded_free(guarded);
        return NULL;
    }
    guarded->fold = (Fold){FOLD_MAX, probe->code.instructions.items[probe->code.results.items[0]].component};
    charge_add(&plan->charge, plan->charge.budget, code_bytes(&probe->code) + code_bytes(&counted));
    return plan->guarded = guarded;
}
