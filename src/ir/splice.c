#include "ir/splice.h"

#include "ir/passes.h"

bool splicer_open(Splicer *splicer, uint32_t input_count, Status *status) {
    *splicer = (Splicer){.input_count = input_count, .status = status};
    writer_open(&splicer->code_writer, &splicer->code, status);
    writer_open(&splicer->prologue_writer, &splicer->prologue, status);
    if (LIST_RESERVE(splicer->arrays, input_count, status)) splicer->arrays.count = input_count;
    return status_ok(status);
}

void splicer_close(Splicer *splicer) {
    writer_close(&splicer->code_writer);
    writer_close(&splicer->prologue_writer);
    code_free(&splicer->code);
    code_free(&splicer->prologue);
    free(splicer->arrays.items);
}

static uint32_t array_number(const Splicer *splicer, Splice part, uint32_t number) {
    uint32_t inputs = part.kernel->input_count;
    return number < inputs ? part.feeds[number].input : splicer->input_count + number - inputs;
}

static bool has_owner(const Instruction *instruction) {
    return instruction->op == OP_EXTENT || instruction->op == OP_STRIDE || instruction_is_check(instruction);
}

/* Writes an instruction as it is, but for the numbers of its array and its loop. */
static Ref write_renumbered(const Splicer *splicer, Splice part, Writer *writer, Instruction instruction) {
    if (op_class(instruction.op) == OPS_MEMORY) instruction.slot = array_number(splicer, part, instruction.slot);
    if (has_owner(&instruction) && instruction.slot >= OF_FIRST_ARRAY)
        instruction.slot = OF_FIRST_ARRAY + array_number(splicer, part, instruction.slot - OF_FIRST_ARRAY);
    if (op_has_own_slot(instruction.op)) instruction.slot = writer->code->instructions.count;
    return write_instruction(writer, instruction);
}

static void copy_prologue(Splicer *splicer, Splice part, Ref *moved) {
    for (Ref at = 0; at < part.prologue->instructions.count; at++) {
        Instruction instruction = instruction_moved(part.prologue->instructions.items[at], moved);
        if (instruction.op == OP_UNIFORM) instruction.slot = part.arguments[instruction.slot];
        moved[at] = write_renumbered(splicer, part, &splicer->prologue_writer, instruction);
    }
}

/* Kernels that need the same value share a uniform, and so share the addresses that they compute from it. */
static uint32_t uniform_for(Splicer *splicer, Ref value) {
    Code *prologue = &splicer->prologue;
    uint32_t slot = 0;
    while (slot < prologue->results.count && prologue->results.items[slot] != value) slot++;
    if (slot == prologue->results.count) (void)LIST_PUSH(prologue->results, value, splicer->status);
    return slot;
}

static void copy_code(Splicer *splicer, Splice part, const Ref *in_prologue, Ref *moved) {
    const Code *code = &part.kernel->code;
    for (Ref at = 0; at < code->instructions.count; at++) {
        Instruction instruction = instruction_moved(code->instructions.items[at], moved);
        if (instruction.op == OP_UNIFORM)
            instruction.slot = uniform_for(splicer, in_prologue[part.prologue->results.items[instruction.slot]]);
        const Ref *fed = instruction.op == OP_LOAD ? part.feeds[instruction.slot].values : NULL;
        moved[at] = fed ? fed[instruction.part] : write_renumbered(splicer, part, &splicer->code_writer, instruction);
    }
}

/* Gives what each of the kernel's instructions has become, for the caller to free; or NULL. */
static Ref *copy_part(Splicer *splicer, Splice part) {
    const Kernel *kernel = part.kernel;
    uint32_t count = kernel->code.instructions.count;
    Ref *moved = NEW(Ref, count + part.prologue->instructions.count, splicer->status);
    if (!moved) return NULL;
    copy_prologue(splicer, part, moved + count);
    copy_code(splicer, part, moved + count, moved);
    for (uint32_t i = 0; i < kernel->input_count; i++)
        if (!part.feeds[i].values) splicer->arrays.items[part.feeds[i].input] = kernel->arrays.items[i];
    return moved;
}

/* Its stores are copied too, but as they are no results of the whole, pruning drops them. */
bool splice_step(Splicer *splicer, Splice step, Ref *values) {
    Ref *moved = copy_part(splicer, step);
    if (!moved) return false;
    for (uint32_t i = 0; i < step.kernel->code.results.count; i++)
        values[i] = moved[kernel_result(step.kernel, i)->operands[1]];
    free(moved);
    return status_ok(splicer->status);
}

static void exchange(Code *a, Code *b) {
    Code first = *a;
    *a = *b;
    *b = first;
}

/* The kernel's own code goes to the splicer, to be freed with it. */
static bool hand_over(Splicer *splicer, Kernel *kernel, Code *prologue) {
    Status *status = splicer->status;
    exchange(&kernel->code, &splicer->code);
    exchange(prologue, &splicer->prologue);

    kernel->input_count = splicer->input_count;
    kernel->arrays.count = 0;
    for (uint32_t i = 0; i < splicer->arrays.count; i++)
        (void)LIST_PUSH(kernel->arrays, splicer->arrays.items[i], status);
    kernel->uniforms.count = 0;
    for (uint32_t i = 0; i < prologue->results.count; i++)
        (void)LIST_PUSH(kernel->uniforms, prologue->instructions.items[prologue->results.items[i]].component, status);
    return status_ok(status);
}

bool splice_last(Splicer *splicer, Splice last) {
    Status *status = splicer->status;
    Kernel *kernel = last.kernel;
    Ref *moved = copy_part(splicer, last);
    if (!moved) return false;
    for (uint32_t i = 0; i < kernel->code.results.count; i++)
        (void)LIST_PUSH(splicer->code.results, moved[kernel->code.results.items[i]], status);
    for (uint32_t i = 0; i < kernel_output_count(kernel); i++)
        (void)LIST_PUSH(splicer->arrays, kernel_output(kernel, i), status);
    free(moved);
    if (!status_ok(status) || !code_prune(&splicer->code, status) || !code_prune(&splicer->prologue, status))
        return false;
    return hand_over(splicer, kernel, last.prologue);
}
