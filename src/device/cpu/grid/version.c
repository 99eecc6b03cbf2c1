#include "device/cpu/grid/version.h"

#include "ir/passes.h"

typedef struct {
    const Sited *sited;
    Version *version;
    Writer writer;
    uint32_t *arrays, *stages; /* the version's number for each, from 1 */
} Rewriter;

static void add_array(Rewriter *rewriter, uint32_t number, uint32_t stage) {
    Version *version = rewriter->version;
    Status *status = rewriter->writer.status;
    KernelArray array = rewriter->sited->kernel.arrays.items[number];
    Counterpart counterpart = {.array = number, .stage = stage};
    bool is_prefetched = array.is_streamed;
    if (array.is_streamed) counterpart.step = (uint32_t)type_size(array.type);
    if (stage != NO_SITE) {
        array.is_streamed = true;
        array.scale = (uint8_t)structure_count(array.type.structure);
        is_prefetched = version->supplies[stage / MOST_LAYERS].leads && stage % MOST_LAYERS == 0;
    }
    version->kernel.input_count += !array.is_written;
    (void)LIST_PUSH(version->counterparts, counterpart, status);
    (void)LIST_PUSH(version->is_prefetched, is_prefetched, status);
    (void)LIST_PUSH(version->kernel.arrays, array, status);
}

static uint32_t streamed_site(const Rewriter *rewriter, Ref at) {
    uint32_t site = rewriter->sited->site_of ? rewriter->sited->site_of[at] : NO_SITE;
    return site != NO_SITE && rewriter->version->supplies[site].streams ? site : NO_SITE;
}

/* They are numbered as they are first met. All loads come before the stores. */
static uint32_t find_array(Rewriter *rewriter, uint32_t array, uint32_t stage) {
    uint32_t *known = stage == NO_SITE ? &rewriter->arrays[array] : &rewriter->stages[stage];
    if (!*known) {
        add_array(rewriter, array, stage);
        *known = rewriter->version->kernel.arrays.count;
    }
    return *known - 1;
}

static Ref write_position(Rewriter *rewriter, Component component) {
    return write_instruction(&rewriter->writer, (Instruction){.op = OP_POSITION, .component = component});
}

static Ref write_row_uniform(Rewriter *rewriter, Component component, uint32_t number) {
    Version *version = rewriter->version;
    version->kernel.uniforms.items[version->settled + number] = component;
    Instruction uniform = {.op = OP_UNIFORM, .component = component, .slot = version->settled + number};
    return write_instruction(&rewriter->writer, uniform);
}

static Ref write_layer_uniform(Rewriter *rewriter, uint32_t number) {
    Instruction uniform = {.op = OP_UNIFORM, .component = I32, .slot = rewriter->version->given + number};
    return write_instruction(&rewriter->writer, uniform);
}

static Ref write_column(Rewriter *rewriter) {
    Writer *writer = &rewriter->writer;
    Ref operands[] = {write_position(rewriter, I32), write_whole(writer, I32, 1), write_layer_uniform(rewriter, 0)};
    Instruction last_coordinate = {.op = OP_COORDINATE, .component = I32, .slot = true, .part = 2};
    return write_step(writer, last_coordinate, operands, COUNT_OF(operands));
}

static Ref write_access(Rewriter *rewriter, Instruction access, uint32_t stage) {
    Writer *writer = &rewriter->writer;
    access.slot = find_array(rewriter, access.slot, stage);
    if (status_ok(writer->status) && kernel_streams(&rewriter->version->kernel, &access))
        access.operands[0] = write_position(rewriter, I32);
    return write_step(writer, access, access.operands, access.count);
}

static Ref write_site(Rewriter *rewriter, Instruction access, const Supply *supply) {
    Writer *writer = &rewriter->writer;
    Ref value = write_access(rewriter, access, supply->stages[0]);
    for (unsigned i = 1; i < supply->streams; i++) {
        Ref threshold = write_layer_uniform(rewriter, supply->thresholds[i]);
        Ref is_before = write_binary(writer, OP_LESS, write_column(rewriter), threshold);
        value = write_choice(writer, is_before, value, write_access(rewriter, access, supply->stages[i]));
    }
    return value;
}

static Ref rewrite(Rewriter *rewriter, Ref at, const Ref *moved) {
    Writer *writer = &rewriter->writer;
    Instruction instruction = instruction_moved(rewriter->sited->kernel.code.instructions.items[at], moved);
    Component component = instruction.component;
    bool by_rows = rewriter->version->by_rows;
    if (by_rows && instruction.op == OP_POSITION)
        return write_binary(writer, OP_ADD, write_position(rewriter, component),
                            write_row_uniform(rewriter, component, 0));
    if (by_rows && instruction.op == OP_COORDINATE)
        return instruction.slot ? write_position(rewriter, component)
                                : write_row_uniform(rewriter, component, instruction.part);
    if (op_class(instruction.op) != OPS_MEMORY) return write_instruction(writer, instruction);

    uint32_t site = streamed_site(rewriter, at);
    if (site == NO_SITE) return write_access(rewriter, instruction, NO_SITE);
    return write_site(rewriter, instruction, &rewriter->version->supplies[site]);
}

static void write_code(Rewriter *rewriter, Status *status) {
    const Code *old = &rewriter->sited->kernel.code;
    Ref *moved = NEW(Ref, old->instructions.count, status);
    if (!moved) return;
    writer_open(&rewriter->writer, &rewriter->version->kernel.code, status);
    for (int stores = 0; stores < 2; stores++)
        for (Ref at = 0; at < old->instructions.count && status_ok(status); at++)
            if ((old->instructions.items[at].op == OP_STORE) == stores) moved[at] = rewrite(rewriter, at, moved);
    writer_finish(&rewriter->writer, old, moved, "making streams of sites");
    free(moved);
}

/* Most kernels have nothing to rewrite. */
static void copy_code(Rewriter *rewriter, Status *status) {
    const Kernel *old = &rewriter->sited->kernel;
    for (uint32_t i = 0; i < old->arrays.count; i++) add_array(rewriter, i, NO_SITE);
    code_copy(&old->code, &rewriter->version->kernel.code, status);
}

static bool make_kernel(Version *version, const Sited *sited, Status *status) {
    const Kernel *old = &sited->kernel;
    Kernel *kernel = &version->kernel;
    if (!LIST_COPY(kernel->uniforms, old->uniforms, status) || !LIST_COPY(kernel->folds, old->folds, status))
        return false;
    for (uint32_t i = version->given; i < version->settled + version->row_uniforms; i++)
        (void)LIST_PUSH(kernel->uniforms, I32, status);
    uint32_t *numbers = NEW(uint32_t, (size_t)old->arrays.count + stage_number(sited->sites.count, 0), status);
    Rewriter rewriter = {.sited = sited, .version = version, .writer.status = status, .arrays = numbers};
    if (status_ok(status)) {
        rewriter.stages = numbers + old->arrays.count;
        (version->by_rows || sited->sites.count ? write_code : copy_code)(&rewriter, status);
    }
    free(numbers);
    return status_ok(status) && kernel_multiply_for_divisions(kernel, version->settled, &version->divisors, status);
}

static uint32_t count_layer_uniforms(const Supply *supplies, uint32_t sites) {
    size_t last = 0;
    for (uint32_t i = 0; i < sites; i++)
        for (unsigned j = 0; j < supplies[i].streams; j++) last = size_max(last, supplies[i].thresholds[j]);
    return last ? (uint32_t)last + 1 : 0;
}

Version *version_new(const Sited *sited, bool by_rows, const Supply *supplies, const Routines *routines,
                     Status *status) {
    Version *version = NEW(Version, 1, status);
    if (!version) return NULL;
    version->by_rows = by_rows;
    version->supplies = memory_copy(supplies, sited->sites.count * sizeof(Supply), status);
    version->given = sited->kernel.uniforms.count;
    version->settled = version->given + count_layer_uniforms(supplies, sited->sites.count);
    version->row_uniforms = by_rows ? 1 + sited->last_axis : 0;
    if (version->supplies && make_kernel(version, sited, status) &&
        program_compile(&version->program, &version->kernel, routines, status))
        return version;
    version_free(version);
    return NULL;
}

void version_free(Version *version) {
    if (!version) return;
    for (size_t i = 0; i < COUNT_OF(version->natives); i++) native_free(&version->natives[i]);
    program_free(&version->program);
    kernel_free(&version->kernel);
    free(version->divisors.items);
    free(version->counterparts.items);
    free(version->is_prefetched.items);
    free(version->supplies);
    free(version);
}
