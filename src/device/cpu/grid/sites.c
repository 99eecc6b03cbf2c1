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
    measure(sited);
    return has_only_streams(own) || find_sites(sited, status);
}

void sited_free(Sited *sited) {
    kernel_free(&sited->kernel);
    code_free(&sited->offsets);
    free(sited->sites.items);
    free(sited->site_of);
}
