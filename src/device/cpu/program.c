/* Compiles a kernel to steps. A register is reused as soon as its value is dead, which keeps a tile's working
 * set small. A scalar array is read where it lies, and a lone scalar result is written straight to its array. */
#include "device/cpu/program.h"

#include "ir/passes.h"

enum { MOST_REGISTER_BYTES = 4 << 20, MATH_COST = 8 };

typedef struct {
    Program *program;
    const Kernel *kernel;
    Status *status;
    uint32_t *uses;      /* those still to come, of each instruction */
    uint32_t *positions; /* of each instruction's lanes */
    LIST(uint32_t) spare;
} Compiler;

static uint32_t first_register(const Program *program) { return program->array_count + program->broadcasts.count; }
static bool lies_as_lanes(Type type) { return type.shape == SCALAR && component_size(type.component) > 1; }

static uint32_t take_register(Compiler *compiler) {
    if (compiler->spare.count) return compiler->spare.items[--compiler->spare.count];
    return first_register(compiler->program) + compiler->program->register_count++;
}

static void drop_use(Compiler *compiler, Ref ref) {
    uint32_t position = compiler->positions[ref];
    if (!--compiler->uses[ref] && position >= first_register(compiler->program))
        (void)LIST_PUSH(compiler->spare, position, compiler->status);
}

static void add_step(Compiler *compiler, Routine *routine, const uint32_t *operands, size_t count, size_t cost) {
    Program *program = compiler->program;
    (void)LIST_PUSH(program->steps, ((Step){routine, program->operands.count}), compiler->status);
    for (size_t i = 0; i < count; i++) (void)LIST_PUSH(program->operands, operands[i], compiler->status);
    program->cost += cost;
}

/* The loads of one array stand together, from `first` on. Gives the instruction after them. */
static Ref compile_loads(Compiler *compiler, Ref first) {
    const Kernel *kernel = compiler->kernel;
    const Instruction *loads = kernel->code.instructions.items;
    uint32_t array = loads[first].slot, operands[1 + MOST_COMPONENTS] = {array};
    Type type = kernel->inputs.items[array];
    Ref next = first;
    if (lies_as_lanes(type)) {
        compiler->positions[first] = array;
        return first + 1;
    }
    unsigned width = shape_count(type.shape);
    for (unsigned part = 0; part < width; part++) operands[1 + part] = take_register(compiler);
    for (unsigned part = 0; part < width; part++) {
        bool wanted = next < kernel->code.instructions.count && loads[next].op == OP_LOAD &&
                      loads[next].slot == array && loads[next].part == part;
        if (wanted)
            compiler->positions[next++] = operands[1 + part];
        else
            (void)LIST_PUSH(compiler->spare, operands[1 + part], compiler->status);
    }
    add_step(compiler, compiler->program->routines->split(type), operands, 1 + width, width);
    return next;
}

static bool goes_straight_out(const Kernel *kernel, Ref ref) {
    return kernel->outputs.count == 1 && lies_as_lanes(kernel->outputs.items[0]) &&
           kernel->code.results.items[0] == ref;
}

static void compile_operation(Compiler *compiler, Ref ref) {
    const Instruction *instructions = compiler->kernel->code.instructions.items, *instruction = &instructions[ref];
    uint32_t operands[4];
    bool in_place = true;
    for (unsigned i = 0; i < 3; i++) {
        Ref operand = instruction->operands[i < instruction->count ? i : 0];
        operands[1 + i] = compiler->positions[operand];
        in_place &= lane_size(instructions[operand].component) == lane_size(instruction->component);
    }
    for (unsigned i = 0; in_place && i < instruction->count; i++) drop_use(compiler, instruction->operands[i]);
    operands[0] =
        goes_straight_out(compiler->kernel, ref) ? compiler->program->array_count - 1 : take_register(compiler);
    for (unsigned i = 0; !in_place && i < instruction->count; i++) drop_use(compiler, instruction->operands[i]);
    compiler->positions[ref] = operands[0];
    add_step(compiler, compiler->program->routines->operation(instruction), operands, 4,
             instruction->op > OP_NOT_EQUAL ? MATH_COST : 1);
}

static void compile_results(Compiler *compiler) {
    const Kernel *kernel = compiler->kernel;
    Program *program = compiler->program;
    const Ref *result = kernel->code.results.items;
    /* An input that is a result as it stands is copied first, since an earlier output may be written over it. */
    for (uint32_t i = 0; kernel->outputs.count > 1 && i < kernel->code.results.count; i++) {
        uint32_t *position = &compiler->positions[result[i]], input = *position;
        if (input >= kernel->inputs.count) continue;
        *position = take_register(compiler);
        add_step(compiler, program->routines->split(kernel->inputs.items[input]), (uint32_t[]){input, *position}, 2, 1);
    }
    for (uint32_t i = 0; i < kernel->outputs.count; i++) {
        uint32_t operands[1 + MOST_COMPONENTS] = {kernel->inputs.count + i};
        unsigned width = shape_count(kernel->outputs.items[i].shape);
        for (unsigned part = 0; part < width; part++) operands[1 + part] = compiler->positions[*result++];
        if (operands[0] != operands[1])
            add_step(compiler, program->routines->join(kernel->outputs.items[i]), operands, 1 + width, width);
    }
    for (uint32_t i = 0; i < kernel->folds.count; i++, program->cost++)
        (void)LIST_PUSH(program->folded, compiler->positions[result[i]], compiler->status);
}

static void compile_steps(Compiler *compiler) {
    const Code *code = &compiler->kernel->code;
    Program *program = compiler->program;
    size_t widest = 4;
    for (Ref ref = 0; ref < code->instructions.count; ref++) {
        const Instruction *instruction = &code->instructions.items[ref];
        widest = size_max(widest, lane_size(instruction->component));
        if (instruction->op != OP_CONSTANT && instruction->op != OP_UNIFORM) continue;
        compiler->positions[ref] = first_register(program);
        (void)LIST_PUSH(program->broadcasts, ref, compiler->status);
    }
    for (Ref ref = 0; ref < code->instructions.count;) {
        if (code->instructions.items[ref].count) compile_operation(compiler, ref);
        ref = code->instructions.items[ref].op == OP_LOAD ? compile_loads(compiler, ref) : ref + 1;
    }
    compile_results(compiler);
    program->tile = TILE;
    while (program->tile > BLOCK && program->tile * widest * program->register_count > MOST_REGISTER_BYTES)
        program->tile /= 2;
    /* The extra cache line keeps registers from falling into the same sets of the cache. */
    program->register_bytes = program->tile * widest + 64;
}

bool program_compile(Program *program, const Kernel *kernel, const Routines *routines, Status *status) {
    *program = (Program){.array_count = kernel->inputs.count + kernel->outputs.count, .routines = routines};
    program->cost = program->array_count;
    Compiler compiler = {.program = program, .kernel = kernel, .status = status};
    compiler.uses = code_count_uses(&kernel->code, status);
    compiler.positions = NEW(uint32_t, kernel->code.instructions.count, status);
    if (compiler.uses && compiler.positions) compile_steps(&compiler);
    free(compiler.uses);
    free(compiler.positions);
    free(compiler.spare.items);
    return status_ok(status);
}

void program_free(Program *program) {
    free(program->steps.items);
    free(program->operands.items);
    free(program->broadcasts.items);
    free(program->folded.items);
}
