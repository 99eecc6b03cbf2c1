/* Compiles a kernel to steps. A register is reused as soon as its value is dead, which keeps a tile's working
 * set small. A stream of scalars is read where it lies, and a lone scalar result is written straight to its stream. */
#include "device/cpu/tile/program.h"

#include "ir/branch.h"
#include "ir/passes.h"
#include "lang/arms.h"

enum { MOST_REGISTER_BYTES = 4 << 20 };

typedef struct {
    Ref head;
    uint32_t active, enter, test; /* its register, and its steps */
    uint32_t kept;                /* how many uses were kept before it */
    uint32_t outer;               /* what was active before it */
} Loop;

typedef struct {
    uint32_t step, outer;
} Branch;

typedef struct {
    Program *program;
    const Kernel *kernel;
    Status *status;
    uint32_t *uses;      /* those still to come, of each instruction */
    uint32_t *positions; /* of each instruction's lanes */
    LIST(uint32_t) spare;
    LIST(Ref) kept; /* uses in the open loops of values from before them, which later rounds need again */
    Loop loops[LIMIT_LOOP_DEPTH];
    Branch branches[MOST_ARM_DEPTH];
    unsigned depth, branch_depth;
    uint32_t active; /* the register of the innermost loop or arm, or NO_LANES */
} Compiler;

static bool lies_as_lanes(Type type) { return type.structure == SCALAR && !is_narrow(type.component); }

static uint32_t take_register(Compiler *compiler) {
    if (compiler->spare.count) return compiler->spare.items[--compiler->spare.count];
    return program_first_register(compiler->program) + compiler->program->register_count++;
}

static void drop_use(Compiler *compiler, Ref ref) {
    uint32_t position = compiler->positions[ref];
    if (compiler->depth && ref < compiler->loops[compiler->depth - 1].head)
        (void)LIST_PUSH(compiler->kept, ref, compiler->status);
    else if (!--compiler->uses[ref] && position >= program_first_register(compiler->program))
        (void)LIST_PUSH(compiler->spare, position, compiler->status);
}

static void add_step(Compiler *compiler, Routine *routine, const uint32_t *operands, size_t count) {
    Program *program = compiler->program;
    (void)LIST_PUSH(program->steps, ((Step){routine, .operands = program->operands.count}), compiler->status);
    for (size_t i = 0; i < count; i++) (void)LIST_PUSH(program->operands, operands[i], compiler->status);
}

static uint32_t add_own_step(Compiler *compiler, StepKind kind, const uint32_t *operands, size_t count) {
    Program *program = compiler->program;
    add_step(compiler, NULL, operands, count);
    if (!status_ok(compiler->status)) return 0;
    program->steps.items[program->steps.count - 1].kind = kind;
    return program->steps.count - 1;
}

/* Gives a new register that holds an instruction's value. */
static uint32_t add_copy(Compiler *compiler, Ref ref) {
    Component component = lane_size(compiler->kernel->code.instructions.items[ref].component) == 8 ? I64 : I32;
    uint32_t operands[] = {take_register(compiler), compiler->positions[ref]};
    add_step(compiler, compiler->program->routines->join(type_of(SCALAR, component)), operands, 2);
    return operands[0];
}

/* The loads of one stream stand together, from `first` on. Gives the instruction after them. */
static Ref compile_loads(Compiler *compiler, Ref first) {
    const Kernel *kernel = compiler->kernel;
    const Instruction *loads = kernel->code.instructions.items;
    uint32_t array = loads[first].slot, operands[1 + MOST_COMPONENTS] = {array};
    Type type = kernel->arrays.items[array].type;
    Ref next = first;
    if (lies_as_lanes(type)) {
        compiler->positions[first] = array;
        return first + 1;
    }
    unsigned width = structure_count(type.structure);
    for (unsigned part = 0; part < width; part++) operands[1 + part] = take_register(compiler);
    for (unsigned part = 0; part < width; part++) {
        bool wanted = next < kernel->code.instructions.count && loads[next].op == OP_LOAD &&
                      loads[next].slot == array && loads[next].part == part;
        if (wanted)
            compiler->positions[next++] = operands[1 + part];
        else
            (void)LIST_PUSH(compiler->spare, operands[1 + part], compiler->status);
    }
    add_step(compiler, compiler->program->routines->split(type), operands, 1 + width);
    return next;
}

static bool goes_straight_out(const Kernel *kernel, Ref ref) {
    if (kernel_output_count(kernel) != 1) return false;
    KernelArray output = kernel_output(kernel, 0);
    return lies_as_lanes(output.type) && kernel_result(kernel, 0)->operands[1] == ref;
}

static void add_gather(Compiler *compiler, const Instruction *load, uint32_t result) {
    const Kernel *kernel = compiler->kernel;
    Ref offset = load->operands[0];
    uint32_t operands[] = {result, compiler->positions[offset], load->slot, load->part,
                           kernel->arrays.items[load->slot].scale};
    Routine *routine =
        compiler->program->routines->gather(load->component, kernel->code.instructions.items[offset].component);
    add_step(compiler, routine, operands, COUNT_OF(operands));
}

static void compile_operation(Compiler *compiler, Ref ref) {
    const Instruction *instructions = compiler->kernel->code.instructions.items, *instruction = &instructions[ref];
    uint32_t operands[4] = {0};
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
    if (instruction->op == OP_LOAD)
        add_gather(compiler, instruction, operands[0]);
    else
        add_step(compiler, compiler->program->routines->operation(instruction), operands, COUNT_OF(operands));
}

/* The counter and the states have registers of their own until the loop's end. Gives what follows the states. */
static Ref compile_head(Compiler *compiler, Ref head) {
    const Instruction *instructions = compiler->kernel->code.instructions.items;
    uint32_t *positions = compiler->positions;
    Ref ref = head;
    do {
        Ref start = instructions[ref].operands[ref != head];
        positions[ref] = add_copy(compiler, start);
        drop_use(compiler, start);
        compiler->uses[ref]++;
    } while (instructions[++ref].op == OP_STATE);
    uint32_t operands[] = {take_register(compiler), positions[head], positions[instructions[head].operands[1]],
                           compiler->active};
    compiler->loops[compiler->depth] = (Loop){.head = head,
                                              .active = operands[0],
                                              .enter = add_own_step(compiler, STEP_ENTER, operands, 4),
                                              .kept = compiler->kept.count,
                                              .outer = compiler->active};
    compiler->active = operands[0];
    compiler->depth++;
    return ref;
}

/* A state that becomes another's is copied first, since they all change at once. Gives the loop's end. */
static Ref compile_nexts(Compiler *compiler, Ref first) {
    const Instruction *instructions = compiler->kernel->code.instructions.items;
    uint32_t *positions = compiler->positions;
    Ref ref;
    for (ref = first; instructions[ref].op == OP_NEXT; ref++) {
        Ref value = instructions[ref].operands[2];
        positions[ref] = instructions[value].op == OP_STATE ? add_copy(compiler, value) : positions[value];
    }
    for (ref = first; instructions[ref].op == OP_NEXT; ref++) {
        const Instruction *next = &instructions[ref], select = {.op = OP_SELECT, .component = next->component};
        uint32_t state = positions[next->operands[1]], active = compiler->loops[compiler->depth - 1].active;
        add_step(compiler, compiler->program->routines->operation(&select),
                 (uint32_t[]){state, active, positions[ref], state}, 4);
        if (positions[ref] != positions[next->operands[2]])
            (void)LIST_PUSH(compiler->spare, positions[ref], compiler->status);
        drop_use(compiler, next->operands[2]);
    }
    return ref;
}

static void compile_end(Compiler *compiler) {
    Loop loop = compiler->loops[--compiler->depth];
    compiler->active = loop.outer;
    Ref last = compiler->kernel->code.instructions.items[loop.head].operands[1];
    uint32_t operands[] = {loop.active, compiler->positions[loop.head], compiler->positions[last]};
    uint32_t repeat = add_own_step(compiler, STEP_REPEAT, operands, 3), kept = compiler->kept.count;
    if (!status_ok(compiler->status)) return;
    Step *steps = compiler->program->steps.items;
    steps[loop.enter].target = steps[loop.test].target = repeat;
    steps[repeat].target = loop.enter;
    steps[loop.enter].is_wide = compiler->kernel->code.instructions.items[loop.head].component == I64;
    steps[repeat].is_wide = steps[loop.enter].is_wide;
    (void)LIST_PUSH(compiler->spare, loop.active, compiler->status);
    (void)LIST_PUSH(compiler->spare, operands[1], compiler->status);
    compiler->kept.count = loop.kept;
    for (uint32_t i = loop.kept; i < kept; i++) drop_use(compiler, compiler->kept.items[i]);
    drop_use(compiler, last);
}

static void compile_when(Compiler *compiler, Ref when) {
    Ref condition = compiler->kernel->code.instructions.items[when].operands[0];
    uint32_t operands[] = {take_register(compiler), compiler->positions[condition], compiler->active};
    uint32_t step = add_own_step(compiler, STEP_BRANCH, operands, COUNT_OF(operands));
    compiler->branches[compiler->branch_depth++] = (Branch){.step = step, .outer = compiler->active};
    compiler->active = compiler->positions[when] = operands[0];
    drop_use(compiler, condition);
}

/* The merges come after the jump, and choose by the active lanes, so what a skipped arm has left is never taken. */
static void compile_merge(Compiler *compiler, Ref ref) {
    const Instruction *instructions = compiler->kernel->code.instructions.items;
    if (instructions[instructions[ref].operands[0]].slot == ref && status_ok(compiler->status)) {
        Branch branch = compiler->branches[--compiler->branch_depth];
        compiler->program->steps.items[branch.step].target = compiler->program->steps.count - 1;
        compiler->active = branch.outer;
    }
    compile_operation(compiler, ref);
}

/* The token is a zero, and so is what a lane deposits if it is not active. */
static void compile_deposit(Compiler *compiler, Ref ref) {
    const Instruction *instructions = compiler->kernel->code.instructions.items, *deposit = &instructions[ref];
    const Ref *refs = deposit->operands;
    uint32_t *positions = compiler->positions, own = take_register(compiler), values = positions[refs[2]];
    if (compiler->active != NO_LANES) {
        const Instruction select = {.op = OP_SELECT, .component = deposit->component};
        add_step(compiler, compiler->program->routines->operation(&select),
                 (uint32_t[]){own, compiler->active, values, positions[refs[0]]}, 4);
        values = own;
    }
    uint32_t place_size = (uint32_t)lane_size(instructions[refs[1]].component);
    uint32_t operands[] = {positions[refs[1]], values, place_size, (uint32_t)lane_size(deposit->component)};
    add_own_step(compiler, STEP_DEPOSIT, operands, COUNT_OF(operands));
    (void)LIST_PUSH(compiler->spare, own, compiler->status);
    positions[ref] = add_copy(compiler, refs[0]);
    for (unsigned i = 0; i < deposit->count; i++) drop_use(compiler, refs[i]);
}

/* Gives the next instruction to compile. */
static Ref compile_instruction(Compiler *compiler, Ref ref) {
    const Instruction *instructions = compiler->kernel->code.instructions.items, *instruction = &instructions[ref];
    const Ref *operands = instruction->operands;
    uint32_t *positions = compiler->positions;
    switch (instruction->op) {
    case OP_CONSTANT:
    case OP_UNIFORM:
    case OP_STORE: break;
    case OP_LOAD:
        if (kernel_streams(compiler->kernel, instruction)) return compile_loads(compiler, ref);
        compile_operation(compiler, ref);
        break;
    case OP_DEPOSIT: compile_deposit(compiler, ref); break;
    case OP_WHEN: compile_when(compiler, ref); break;
    case OP_MERGE: compile_merge(compiler, ref); break;
    case OP_LOOP: return compile_head(compiler, ref);
    case OP_NEXT: return compile_nexts(compiler, ref);
    case OP_END: compile_end(compiler); break;
    case OP_FINAL: positions[ref] = positions[instructions[operands[0]].operands[0] + 1 + instruction->slot]; break;
    case OP_POSITION:
        if (!compiler->uses[ref]) break;
        positions[ref] = take_register(compiler);
        add_own_step(compiler, STEP_POSITION, (uint32_t[]){positions[ref], (uint32_t)lane_size(instruction->component)},
                     2);
        break;
    case OP_WHILE: {
        Loop *loop = &compiler->loops[compiler->depth - 1];
        loop->test = add_own_step(compiler, STEP_TEST, (uint32_t[]){loop->active, positions[operands[1]]}, 2);
        drop_use(compiler, operands[1]);
        break;
    }
    default: compile_operation(compiler, ref);
    }
    return ref + 1;
}

/* An input that is stored as it stands is copied first, since an earlier store may be written over it. */
static void copy_stored_inputs(Compiler *compiler) {
    const Kernel *kernel = compiler->kernel;
    for (uint32_t i = 0; i < kernel->code.results.count; i++) {
        Ref value = kernel_result(kernel, i)->operands[1];
        if (compiler->positions[value] < kernel->input_count) compiler->positions[value] = add_copy(compiler, value);
    }
}

static void compile_stores(Compiler *compiler) {
    const Kernel *kernel = compiler->kernel;
    if (kernel_output_count(kernel) > 1) copy_stored_inputs(compiler);
    for (uint32_t i = 0; i < kernel->code.results.count;) {
        const Instruction *store = kernel_result(kernel, i);
        Type type = kernel->arrays.items[store->slot].type;
        uint32_t operands[1 + MOST_COMPONENTS] = {store->slot};
        unsigned width = structure_count(type.structure);
        for (unsigned part = 0; part < width; part++)
            operands[1 + part] = compiler->positions[kernel_result(kernel, i++)->operands[1]];
        if (operands[0] != operands[1])
            add_step(compiler, compiler->program->routines->join(type), operands, 1 + width);
    }
}

static void compile_steps(Compiler *compiler) {
    const Code *code = &compiler->kernel->code;
    Program *program = compiler->program;
    size_t widest = 4;
    for (Ref ref = 0; ref < code->instructions.count; ref++) {
        const Instruction *instruction = &code->instructions.items[ref];
        widest = size_max(widest, lane_size(instruction->component));
        if (kernel_streams(compiler->kernel, instruction)) compiler->uses[instruction->operands[0]]--;
        if (instruction->op != OP_CONSTANT && instruction->op != OP_UNIFORM) continue;
        compiler->positions[ref] = program_first_register(program);
        (void)LIST_PUSH(program->broadcasts, *instruction, compiler->status);
    }
    for (Ref ref = 0; ref < code->instructions.count && status_ok(compiler->status);)
        ref = compile_instruction(compiler, ref);
    compile_stores(compiler);
    program->tile = TILE;
    while (program->tile > BLOCK && program->tile * widest * program->register_count > MOST_REGISTER_BYTES)
        program->tile /= 2;
    /* The extra cache line keeps registers from falling into the same sets of the cache. */
    program->register_bytes = program->tile * widest + 64;
    program->room_size = program_measure_room(program, compiler->kernel);
}

bool program_compile(Program *program, const Kernel *kernel, const Routines *routines, Status *status) {
    *program = (Program){.array_count = kernel->arrays.count, .routines = routines};
    Kernel branched;
    Compiler compiler = {.program = program, .kernel = &branched, .status = status, .active = NO_LANES};
    if (kernel_branch(kernel, &branched, status)) {
        compiler.uses = code_count_uses(&branched.code, status);
        compiler.positions = NEW(uint32_t, branched.code.instructions.count, status);
    }
    if (compiler.uses && compiler.positions) compile_steps(&compiler);
    code_free(&branched.code);
    free(compiler.uses);
    free(compiler.positions);
    free(compiler.spare.items);
    free(compiler.kept.items);
    return status_ok(status);
}

void program_free(Program *program) {
    free(program->steps.items);
    free(program->operands.items);
    free(program->broadcasts.items);
}
