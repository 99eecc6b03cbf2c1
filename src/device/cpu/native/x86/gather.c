/* Selects loads by offsets. One element for all the lanes is broadcast, and neighbouring ones are loaded where they
 * lie, like a stream's. Scattered scalars are put together lane by lane, which is as fast as the processors' own
 * gathers and is not slowed by their microcode updates. Only other scattered elements, and runs that cross an edge, are
 * copied by a callback. */
#include "device/cpu/native/x86/select.h"

Bundle select_position(Selector *selector, unsigned size) {
    Vector first =
        vector_op(selector, SIZED(BROADCAST, size), 0, vector_in_frame(selector, offsetof(Frame, position)), 0, 0);
    return bundle_op2(selector, SIZED(PLUS, size), bundle_repeat(size, first),
                      bundle_rising(selector, size, selector->first));
}

Vector word_of(Selector *selector, Ref ref) {
    if (selector->instructions[ref].op == OP_POSITION) {
        Vector first = vector_in_frame(selector, offsetof(Frame, position));
        return selector->first
                   ? vector_word_op(selector, X86_WORD_PLUS, first, bundle_bits(selector, 4, selector->first).at[0])
                   : first;
    }
    return selector->words[ref] ? selector->words[ref] : value_of(selector, ref).at[0];
}

/* An address that is computed in integer registers is ready long before the arithmetic that waits for its elements. */
void select_word(Selector *selector, Ref ref) {
    static const uint8_t opcodes[OP_COUNT] = {
        [OP_ADD] = X86_WORD_PLUS, [OP_SUBTRACT] = X86_WORD_MINUS, [OP_MULTIPLY] = X86_WORD_TIMES,
        [OP_MIN] = X86_WORD_MIN,  [OP_MAX] = X86_WORD_MAX,        [OP_OFFSET] = X86_WORD_MINUS};
    const Instruction *instruction = &selector->instructions[ref];
    const Ref *refs = instruction->operands;
    if (instruction->component != I32 || !opcodes[instruction->op] || spread_at(selector, ref) == SPREAD_ANY) return;
    Vector a = word_of(selector, refs[0]), b = word_of(selector, refs[1]);
    if (instruction->op == OP_OFFSET) {
        Vector one = bundle_bits(selector, 4, 1).at[0];
        b = vector_word_op(selector, X86_WORD_MIN, b, word_of(selector, refs[2]));
        a = vector_word_op(selector, X86_WORD_PLUS, a, vector_word_op(selector, X86_WORD_MAX, b, one));
        b = one;
    }
    selector->words[ref] = vector_word_op(selector, opcodes[instruction->op], a, b);
}

static Bundle broadcast_part(Selector *selector, Component component, unsigned part) {
    unsigned stored = (unsigned)component_size(component), size = (unsigned)lane_size(component);
    Vector address = vector_at(selector, (Location){IN_STREAM, FETCHED, (int32_t)(part * stored)}, true);
    if (!is_narrow(component))
        return bundle_repeat(size, vector_op(selector, SIZED(BROADCAST, size), 0, address, 0, 0));
    X86 opcode = stored == 1 ? X86_BROADCAST_BYTE : X86_BROADCAST_SHORT;
    Bundle repeated = bundle_repeat(size, vector_op(selector, opcode, 0, address, 0, 0));
    if (component == BOOL) return select_conversion(selector, repeated, U32, BOOL);
    return select_extension(selector, repeated, component);
}

/* Whether offsets that rise by one are those of neighbouring elements. */
static bool counts_elements(KernelArray array) { return offset_unit(array) == type_size(array.type); }

static bool is_clamped_run(const Selector *selector, const Instruction *offset) {
    return offset->op == OP_OFFSET && offset->component == I32 &&
           spread_at(selector, offset->operands[0]) <= SPREAD_SAME &&
           spread_at(selector, offset->operands[1]) == SPREAD_RISING;
}

static void fetch_first(Selector *selector, const Instruction *access) {
    Ref offset = access->operands[0];
    unsigned size = (unsigned)lane_size(selector->instructions[offset].component);
    vector_fetch(selector, SIZED(FETCH_ONE, size), access->slot, word_of(selector, offset), 0, 0);
}

/* Points FETCHED at the lanes' elements if those are likely to lie side by side, and gives whether it has. */
static bool fetch_run(Selector *selector, const Instruction *load) {
    const Instruction *offset = &selector->instructions[load->operands[0]];
    if (!counts_elements(selector->kernel->arrays.items[load->slot])) return false;
    if (spread_at(selector, load->operands[0]) == SPREAD_RISING) {
        fetch_first(selector, load);
        return true;
    }
    if (!is_clamped_run(selector, offset)) return false;
    const Ref *refs = offset->operands;
    vector_fetch(selector, X86_FETCH_RUN, load->slot, word_of(selector, refs[0]), word_of(selector, refs[1]),
                 word_of(selector, refs[2]));
    return true;
}

/* The offsets are in the first block. */
static Bundle gather_scalars(Selector *selector, const Instruction *load, unsigned offset_size) {
    enum { QUARTER = 16 };
    Bundle result = {.size = (uint8_t)lane_size(load->component)};
    size_t offsets = 0;
    vector_fetch(selector, X86_FETCH_ARRAY, load->slot, 0, 0, 0);
    for (unsigned i = 0; i < bundle_count(selector, result.size); i++)
        for (unsigned j = 0; j < vector_bytes(selector) / QUARTER; j++) {
            Vector address = vector_in_block(selector, 0, offsets);
            Vector quarter = vector_op(selector, SIZED(GATHER, offset_size), load->slot, address, 0, 0);
            result.at[i] = j ? vector_op(selector, X86_INSERT_QUARTER, j, result.at[i], quarter, 0) : quarter;
            offsets += (size_t)QUARTER / result.size * offset_size;
        }
    return result;
}

static void load_fetched(Selector *selector, Type type, Bundle *parts) {
    select_load(selector, FETCHED, type, parts);
    if (type.structure == SCALAR && !is_narrow(type.component)) parts[0] = OP1(X86_MOVE, 0, parts[0]);
}

static void gather_scattered(Selector *selector, const Instruction *load, Type type, Bundle *parts) {
    Bundle offsets = value_of(selector, load->operands[0]);
    bundle_to_block(selector, 0, offsets);
    if (type.structure == SCALAR && !is_narrow(type.component)) {
        parts[0] = gather_scalars(selector, load, offsets.size);
        return;
    }
    vector_fetch(selector, SIZED(FETCH_EACH, offsets.size), load->slot, 0, 0, 0);
    load_fetched(selector, type, parts);
}

void select_gather(Selector *selector, Ref ref) {
    const Instruction *load = &selector->instructions[ref];
    Type type = selector->kernel->arrays.items[load->slot].type;
    Bundle parts[MOST_COMPONENTS] = {{0}};
    if (spread_at(selector, ref) <= SPREAD_SAME) {
        fetch_first(selector, load);
        for (unsigned part = 0; part < structure_count(type.structure); part++)
            parts[part] = broadcast_part(selector, type.component, part);
    } else if (fetch_run(selector, load)) {
        select_prefetch(selector, FETCHED, selector->request->together * type_size(type));
        load_fetched(selector, type, parts);
    } else {
        gather_scattered(selector, load, type, parts);
    }
    set_parts(selector, ref, parts);
}
