#include "runtime/formula.h"

#include <string.h>

#include "ir/make.h"
#include "runtime/fusion.h"

static void plan_free(Plan *plan) {
    if (!plan) return;
    charge_refund(&plan->charge);
    guards_free(&plan->guards);
    free((void *)plan->signature.accesses);
    free((void *)plan->signature.variables);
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

const Coverage *formula_coverage(Formula *formula, Status *status) {
    Coverage *coverage = &formula->coverage;
    return coverage->known || coverage_find(formula->root, coverage, status) ? coverage : NULL;
}

/* They are a few words, which a call of memcmp would take longer to set about. */
static bool same_bytes(const void *a, const void *b, size_t size) {
    for (size_t at = 0; at < size; at += 4)
        if (memcmp((const char *)a + at, (const char *)b + at, 4) != 0) return false;
    return true;
}

static bool signatures_equal(const Signature *a, const Signature *b, size_t count) {
    return a->queue == b->queue && a->pattern == b->pattern && a->variant == b->variant &&
           a->output_count == b->output_count && a->op_count == b->op_count &&
           same_bytes(&a->outline, &b->outline, sizeof(Outline)) &&
           same_bytes(&a->traversal, &b->traversal, sizeof(Traversal)) &&
           same_bytes(a->accesses, b->accesses, a->output_count * sizeof(Access)) &&
           same_bytes(a->variables, b->variables, count * sizeof(Variable)) &&
           same_bytes(a->outputs, b->outputs, a->output_count * sizeof(Type)) &&
           same_bytes(a->ops, b->ops, a->op_count * sizeof(Reduction));
}

/* A position, a count or a truth says nothing of the values' own type. */
static void find_folded_widths(const Signature *signature, size_t results, uint8_t *widths) {
    for (size_t i = 0; i < signature->output_count; i++) {
        size_t op = reduced_index(signature->op_count, i);
        if (op < signature->op_count && reduction_is(signature->ops[op], KEEPS_WIDTH))
            widths[reduced_index(results, i)] |= width_of(signature->outputs[i].component);
    }
}

static void *copy_list(const void *items, size_t count, size_t size, Status *status) {
    return count ? memory_copy(items, count * size, status) : NULL;
}

static bool is_plain(const Signature *signature, size_t variables) {
    const Traversal *traversal = &signature->traversal;
    bool plain = !signature->pattern && !signature->outline.long_count && !signature->outline.long_axes &&
                 traversal->rank == 1 && !traversal->position.flags;
    for (unsigned i = 0; i < LIMIT_AXES; i++) plain &= !traversal->places[i] || signature->outline.rank == 1;
    for (size_t i = 0; i < variables; i++)
        plain &= !signature->variables[i].bare.flags && !signature->variables[i].indexed;
    for (size_t i = 0; i < signature->output_count; i++) plain &= !signature->accesses[i].flags;
    return plain;
}

/* It may point to `folded_widths`, which starts zeroed. */
static Scope scope_of(const Formula *formula, const Signature *signature, uint8_t *folded_widths) {
    /* A reduction and a scan convert what they have folded, and all else converts the results themselves. */
    Guide guide = pattern_guide(signature->pattern);
    bool folds = signature->op_count && !guide;
    if (folds) find_folded_widths(signature, expr_result_count(formula->root), folded_widths);
    return (Scope){.names = &formula->names,
                   .variables = signature->variables,
                   .unbound = "has no value",
                   .outputs = folds ? NULL : signature->outputs,
                   .output_count = signature->output_count,
                   .folded_widths = folds ? folded_widths : NULL,
                   .evaluating = !signature->queue,
                   .outline = signature->outline,
                   .traversal = signature->traversal,
                   .guide = guide};
}

bool formula_find_defaults(const Formula *formula, const Signature *signature, uint8_t *widths, Status *status) {
    uint8_t folded_widths[LIMIT_RESULTS] = {0};
    Scope scope = scope_of(formula, signature, folded_widths);
    return check_defaults(formula->root, &scope, widths, status);
}

bool formula_make_code(const Formula *formula, Library *library, const Signature *signature, const Table *offered,
                       Made made, Status *status) {
    uint8_t folded_widths[LIMIT_RESULTS] = {0};
    Scope scope = scope_of(formula, signature, folded_widths);
    scope.offered = offered;
    if (!signature->queue) return code_make(library, formula->root, &scope, made.prologue, made.types, status);
    KernelOptions options = {.ops = signature->ops,
                             .op_count = signature->op_count,
                             .fuse = signature->queue->device->fuses,
                             .pattern = signature->pattern,
                             .variant = signature->variant,
                             .sinks = signature->outputs,
                             .outputs = signature->accesses};
    return kernel_make(library, formula->root, &scope, options, made.kernel, made.prologue, made.types, status);
}

/* A fusion is not held to the host's cap, since the arrays that need it have been promised. */
static bool make_code(Plan *plan, const Formula *formula, Library *library, const Table *offered, Status *status) {
    if (formula->fusion) return fusion_make_code(formula->fusion, plan, status);
    if (!budget_check(&library->budget, 0, status)) return false;
    plan->types = NEW(Type, expr_result_count(formula->root), status);
    Made made = {.kernel = &plan->kernel, .prologue = &plan->prologue, .types = plan->types};
    return plan->types && formula_make_code(formula, library, &plan->signature, offered, made, status);
}

static bool plan_fill(Plan *plan, Formula *formula, Library *library, const Signature *wanted, const Table *offered,
                      Status *status) {
    size_t count = formula->names.entries.count;
    Signature *own = &plan->signature;
    *own = *wanted;
    own->variables = memory_copy(wanted->variables, count * sizeof(Variable), status);
    own->outputs = copy_list(wanted->outputs, wanted->output_count, sizeof(Type), status);
    own->accesses = copy_list(wanted->accesses, wanted->output_count, sizeof(Access), status);
    own->ops = copy_list(wanted->ops, wanted->op_count, sizeof(Reduction), status);
    if (!status_ok(status) || !make_code(plan, formula, library, offered, status)) return false;

    for (size_t i = 0; i < count; i++)
        if (!variable_is_array(&own->variables[i]))
            plan->argument_count += structure_count(own->variables[i].type.structure);
    plan->scratch = NEW(
        Scalar, plan->argument_count + plan->prologue.instructions.count + plan->prologue.results.count + 1, status);
    plan->totals = NEW(Accumulator, plan->kernel.folds.count, status);
    plan->is_plain = is_plain(own, count);
    guards_open(&plan->guards, &plan->kernel, &plan->charge);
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
        plan = NEW(Plan, 1, status);
        if (!plan || !plan_fill(plan, formula, library, signature, offered, status)) {
            plan_free(plan);
            return NULL;
        }
        if (at == MOST_PLANS) plan_free(plans[--at]);
    }
    for (; at; at--) plans[at] = plans[at - 1];
    return plans[0] = plan;
}

Scalar *plan_run_prologue(Plan *plan, Facts *facts, Status *status) {
    const Code *code = &plan->prologue;
    Scalar *values = plan->scratch + plan->argument_count, *results = values + code->instructions.count;
    facts->uniforms = plan->scratch;
    if (!code_evaluate(code, facts, values, status)) return NULL;
    for (uint32_t i = 0; i < code->results.count; i++) results[i] = values[code->results.items[i]];
    return results;
}
