#include "device/cpu/grid/sites.h"

#include "ir/passes.h"
#include "ir/unroll.h"

/* Each site takes a buffer. Past so many, further indexed loads stay as they are. */
enum { MOST_INDEXED_SITES = 160 };
/* A loop's length is not known beforehand, and is guessed so as to choose how many threads to use. */
enum { USUAL_ROUNDS = 256 };

static bool store_folded_values(Kernel *kernel, Status *status) {
    Code *code = &kernel->code;
    if (!kernel->folds.count || !LIST_RESERVE(code->instructions, 1 + kernel->folds.count, status))
        return status_ok(status);
    Ref position = code->instructions.count++;
    code->instructions.items[position] = (Instruction){.op = OP_POSITION, .component = I32};
    for (uint32_t i = 0; i < kernel->folds.count; i++) {
        Component component = kernel->folds.items[i].component;
        code->instructions.items[code->instructions.count] =
            (Instruction){.op = OP_STORE,
                          .component = component,
                          .source = component,
                          .count = 2,
                          .operands = {position, code->results.items[i]},
                          .slot = kernel->arrays.count};
        code->results.items[i] = code->instructions.count++;
        KernelArray values = {.type = type_of(SCALAR, component), .scale = 1, .is_streamed = true, .is_written = true};
        (void)LIST_PUSH(kernel->arrays, values, status);
    }
    return status_ok(status);
}

/* The routines widen a variance's f32 and a scatter's i32 index themselves, so those move at half the size. */
static bool is_widened_later(const Kernel *kernel, uint32_t result, Component from) {
    if (kernel->folds.count) return kernel->folds.items[result].kind == FOLD_MOMENTS && from == F32;
    return kernel->pattern == PATTERN_SCATTER && result + 1 == kernel->code.results.count && from == I32;
}

static bool store_narrow_values(Kernel *kernel, Status *status) {
    Instruction *instructions = kernel->code.instructions.items;
    bool any = false;
    for (uint32_t i = 0; i < kernel->code.results.count; i++) {
        Instruction *store = &instructions[kernel->code.results.items[i]];
        const Instruction *value = &instructions[store->operands[1]];
        if (value->op != OP_CONVERT || !is_widened_later(kernel, i, value->source)) continue;
        store->operands[1] = value->operands[0];
        store->component = store->source = kernel->arrays.items[store->slot].type.component = value->source;
        if (kernel->folds.count) kernel->folds.items[i].component = value->source;
        any = true;
    }
    return !any || code_prune(&kernel->code, status);
}

/* The stream whose components the stores from `first` on are, in order. A bool's bytes must be made 0 or 1. */
static uint32_t find_copied(const Kernel *kernel, uint32_t first, Type type) {
    const Instruction *instructions = kernel->code.instructions.items;
    const Instruction *lead = &instructions[kernel_result(kernel, first)->operands[1]];
    if (!kernel_streams(kernel, lead) || type.component == BOOL) return NO_SITE;
    if (!type_equal(kernel->arrays.items[lead->slot].type, type)) return NO_SITE;
    for (unsigned part = 0; part < structure_count(type.structure); part++) {
        const Instruction *load = &instructions[kernel_result(kernel, first + part)->operands[1]];
        if (load->op != OP_LOAD || load->slot != lead->slot || load->part != part) return NO_SITE;
    }
    return lead->slot;
}

/* Only what is folded or collected can be read where it lies. */
static bool find_copies(Sited *sited, Status *status) {
    const Kernel *kernel = &sited->kernel;
    if (!kernel->folds.count && !kernel->pattern) return true;
    sited->copied = NEW(uint32_t, kernel_output_count(kernel), status);
    for (uint32_t i = 0, first = 0; sited->copied && i < kernel_output_count(kernel); i++) {
        Type type = kernel_output(kernel, i).type;
        sited->copied[i] = find_copied(kernel, first, type);
        first += structure_count(type.structure);
    }
    return sited->copied;
}

/* A filter and a scatter read such an output where it lies, even when they must compute the others. */
static bool drop_copies(Sited *sited, Status *status) {
    Kernel *kernel = &sited->kernel;
    uint32_t kept = 0;
    for (uint32_t i = 0; pattern_has_guide(kernel->pattern) && i < kernel->code.results.count; i++)
        if (sited->copied[kernel_result(kernel, i)->slot - kernel->input_count] == NO_SITE)
            kernel->code.results.items[kept++] = kernel->code.results.items[i];
    if (!kept || kept == kernel->code.results.count) return true;
    kernel->code.results.count = kept;
    return code_prune(&kernel->code, status);
}

typedef enum { FROM_UNIFORMS, FROM_COORDINATES, FROM_ELSEWHERE } Origin;

static Origin origin_of(const Instruction *instruction, const Origin *origins) {
    OpClass class = op_class(instruction->op);
    if (is_float(instruction->component) || class == OPS_LOOP || class == OPS_MEMORY) return FROM_ELSEWHERE;
    Origin origin = instruction->op == OP_POSITION ? FROM_COORDINATES : FROM_UNIFORMS;
    for (unsigned i = 0; i < instruction->count; i++)
        if (origins[instruction->operands[i]] > origin) origin = origins[instruction->operands[i]];
    return origin;
}

/* An output of one element has an offset of 0, and is a site all the same: no engine stores by offsets. */
static uint32_t find_site(Sited *sited, const Instruction *access, const Origin *origins, Table *known,
                          Status *status) {
    const Kernel *kernel = &sited->kernel;
    if (op_class(access->op) != OPS_MEMORY || kernel_streams(kernel, access)) return NO_SITE;
    Site site = {.array = access->slot, .offset = access->operands[0]};
    if (access->op == OP_LOAD && origins[site.offset] != FROM_COORDINATES) return NO_SITE;
    if (kernel->arrays.items[site.array].is_indexed && sited->sites.count >= MOST_INDEXED_SITES)
        return table_find(known, &site, sizeof site);
    uint32_t number = table_add(known, &site, sizeof site, status);
    if (number == sited->sites.count) (void)LIST_PUSH(sited->sites, site, status);
    return number;
}

static bool find_sites(Sited *sited, Status *status) {
    const Code *code = &sited->kernel.code;
    Origin *origins = NEW(Origin, code->instructions.count, status);
    Table known = {0};
    sited->site_of = NEW(uint32_t, code->instructions.count, status);
    for (Ref at = 0; at < code->instructions.count && status_ok(status); at++) {
        origins[at] = origin_of(&code->instructions.items[at], origins);
        sited->site_of[at] = find_site(sited, &code->instructions.items[at], origins, &known, status);
    }
    table_free(&known);
    free(origins);
    if (!status_ok(status) || !sited->sites.count) return status_ok(status);

    if (!LIST_COPY(sited->offsets.instructions, code->instructions, status)) return false;
    for (uint32_t i = 0; i < sited->sites.count; i++)
        (void)LIST_PUSH(sited->offsets.results, sited->sites.items[i].offset, status);
    return status_ok(status) && code_prune(&sited->offsets, status);
}

static void measure(Sited *sited) {
    const Kernel *kernel = &sited->kernel;
    unsigned depth = 0;
    for (Ref at = 0; at < kernel->code.instructions.count; at++) {
        const Instruction *instruction = &kernel->code.instructions.items[at];
        size_t cost = kernel_streams(kernel, instruction) ? 1 : op_traits[instruction->op].cost;
        depth += instruction->op == OP_LOOP;
        sited->cost += depth ? cost * USUAL_ROUNDS : cost;
        sited->has_loops |= depth > 0;
        depth -= instruction->op == OP_END;
        if (instruction->op == OP_COORDINATE)
            sited->last_axis = (uint32_t)size_max(sited->last_axis, instruction->part);
    }
}

static bool has_only_streams(const Kernel *kernel) {
    for (uint32_t i = 0; i < kernel->arrays.count; i++)
        if (!kernel->arrays.items[i].is_streamed) return false;
    return true;
}

bool sited_make(Sited *sited, const Kernel *kernel, Status *status) {
    Kernel *own = &sited->kernel;
    if (!kernel_copy(kernel, own, status) || !code_unroll(&own->code, status) || !store_folded_values(own, status))
        return false;
    if (!store_narrow_values(own, status) || !find_copies(sited, status) || !drop_copies(sited, status)) return false;
    measure(sited);
    return has_only_streams(own) || find_sites(sited, status);
}

void sited_free(Sited *sited) {
    kernel_free(&sited->kernel);
    code_free(&sited->offsets);
    free(sited->sites.items);
    free(sited->site_of);
    free(sited->copied);
}
