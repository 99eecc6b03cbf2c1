/* Making vectors and instructions, singly and for a bundle at a time. */
#include "device/cpu/native/x86/select.h"

Vector vector_at(Selector *selector, Location home, bool address) {
    Machine *machine = selector->machine;
    return LIST_PUSH(machine->vectors, ((VectorFacts){home, address}), machine->status) ? machine->vectors.count - 1
                                                                                        : 0;
}

Vector vector_constant(Selector *selector, const void *bytes) {
    Buffer *pool = &selector->machine->constants;
    uint32_t number = table_add(&selector->constants, bytes, vector_bytes(selector), pool->status);
    if (number == NOT_FOUND) return 0;
    Vector *vector = &selector->constants.entries.items[number].value;
    if (!*vector) {
        *vector = vector_at(selector, (Location){IN_CONSTANTS, 0, (int32_t)buffer_size(pool)}, false);
        buffer_add(pool, bytes, vector_bytes(selector));
    }
    return *vector;
}

static unsigned traits_of(X86 opcode) {
    switch (opcode) {
    case X86_BEGIN_TILE:
    case X86_BEGIN_ROUND: return CLOBBERS | BEGINS_LOOP;
    case X86_ENTER: return CLOBBERS | BEGINS_LOOP | RESERVES;
    case X86_LEAVE: return CLOBBERS | RESERVES;
    case X86_REPEAT_COUNTING: return CLOBBERS | IN_PLACE;
    case X86_BEGIN_ARM:
    case X86_BEGIN_OTHER_ARM: return BEGINS_ARM;
    case X86_END_ARM: return ENDS_ARM;
    case X86_REPLACE: return REPLACES;
    case X86_COPY:
    case X86_PICK: return OVERWRITES | OVERWRITES_FIRST;
    default: break;
    }
    Layout layout = x86_encodings[opcode].layout;
    if (layout == MASKED) return OVERWRITES | OVERWRITES_FIRST;
    return layout == FUSED ? OVERWRITES : layout == CONTROL ? CLOBBERS : layout == SCALAR_ONLY ? IN_PLACE : 0;
}

static void add_operation(Selector *selector, Operation operation) {
    static const uint8_t in_memory[CONTROL + 1] = {
        [UNARY] = 1, [BINARY] = 2, [COMMUTATIVE] = 3, [BLEND] = 2, [MASKED] = 2, [PICK] = 2, [FUSED] = 7};
    operation.in_memory = in_memory[x86_encodings[operation.opcode].layout];
    operation.traits |= traits_of(operation.opcode);
    (void)LIST_PUSH(selector->machine->operations, operation, selector->machine->status);
}

Vector vector_op(Selector *selector, X86 opcode, unsigned immediate, Vector a, Vector b, Vector c) {
    Vector result = vector_at(selector, (Location){0}, false);
    add_operation(selector, (Operation){opcode, (uint16_t)immediate, .result = result, .sources = {a, b, c}});
    return result;
}

Vector vector_pick(Selector *selector, Vector a, Vector b, const uint32_t *picks) {
    return vector_op(selector, X86_PICK, 0, a, b, vector_constant(selector, picks));
}

void vector_effect(Selector *selector, X86 opcode, unsigned immediate, Vector result, Vector a, Vector b) {
    add_operation(selector, (Operation){opcode, (uint16_t)immediate, HAS_EFFECT, .result = result, .sources = {a, b}});
}

void vector_fetch(Selector *selector, X86 opcode, unsigned array, Vector a, Vector b, Vector c) {
    add_operation(selector, (Operation){opcode, (uint16_t)array, HAS_EFFECT, .sources = {a, b, c}});
}

void vector_replace(Selector *selector, Vector copy, Vector value) {
    add_operation(selector, (Operation){X86_REPLACE, .sources = {copy, value}});
}

Vector vector_new_word(Selector *selector) {
    Machine *machine = selector->machine;
    if (selector->next_word % vector_bytes(selector) == 0) {
        selector->next_word = machine->frame_bytes;
        machine->frame_bytes += vector_bytes(selector);
    }
    return vector_in_frame(selector, (selector->next_word += 4) - 4);
}

Vector vector_word_op(Selector *selector, X86 opcode, Vector a, Vector b) {
    Vector result = vector_new_word(selector);
    add_operation(selector, (Operation){opcode, .result = result, .sources = {a, b}});
    return result;
}

Vector vector_in_frame(Selector *selector, size_t offset) {
    return vector_at(selector, (Location){IN_FRAME, 0, (int32_t)offset}, true);
}

Bundle bundle_repeat(unsigned size, Vector vector) {
    Bundle bundle = {.size = (uint8_t)size};
    for (int i = 0; i < MOST_IN_BUNDLE; i++) bundle.at[i] = vector;
    return bundle;
}

Bundle bundle_bits(Selector *selector, unsigned size, uint64_t bits) {
    if (size == 4) bits = (uint32_t)bits * 0x100000001ULL;
    return bundle_repeat(size, vector_constant(selector, (uint64_t[]){bits, bits, bits, bits, bits, bits, bits, bits}));
}

Bundle bundle_constant(Selector *selector, Component component, Scalar value) {
    return bundle_bits(selector, (unsigned)lane_size(component),
                       component == BOOL ? (uint64_t)-value.whole : lane_bits(component, value));
}

Bundle bundle_real(Selector *selector, unsigned size, double value) {
    return bundle_constant(selector, size == 8 ? F64 : F32, (Scalar){.real = value});
}

Bundle bundle_rising(Selector *selector, unsigned size, unsigned first) {
    Bundle bundle = {.size = (uint8_t)size};
    for (unsigned i = 0; i < bundle_count(selector, size); i++) {
        uint32_t words[MOST_VECTOR_BYTES / 4] = {0};
        for (size_t j = 0; j < vector_bytes(selector) / 4; j += size / 4) words[j] = first++;
        bundle.at[i] = vector_constant(selector, words);
    }
    return bundle;
}

Vector bundle_any(Selector *selector, Bundle a) {
    for (size_t count = bundle_count(selector, a.size); count /= 2;)
        for (size_t i = 0; i < count; i++)
            if (a.at[i] != a.at[i + count]) a.at[i] = vector_op(selector, X86_OR, 0, a.at[i], a.at[i + count], 0);
    return a.at[0];
}

static size_t block_offset(size_t block) { return offsetof(Frame, blocks) + block * MOST_TOGETHER * 8; }

Vector vector_in_block(Selector *selector, size_t block, size_t offset) {
    return vector_in_frame(selector, block_offset(block) + offset);
}

void bundle_to_frame(Selector *selector, size_t offset, Bundle a) {
    for (size_t i = 0; i < bundle_count(selector, a.size); i++)
        vector_effect(selector, X86_STORE, 0, 0, vector_in_frame(selector, offset + i * vector_bytes(selector)),
                      a.at[i]);
}

void bundle_to_block(Selector *selector, size_t block, Bundle a) { bundle_to_frame(selector, block_offset(block), a); }

Bundle bundle_signs(Selector *selector, unsigned size) { return bundle_real(selector, size, -0.0); }

/* A bundle repeats its first vector where all its lanes are alike, and its first one or two where it is overlaid. */
static Bundle for_each_vector(Selector *selector, X86 opcode, unsigned immediate, Bundle a, Bundle b, Bundle c) {
    Bundle result = {.size = a.size};
    for (unsigned i = 0; i < bundle_count(selector, a.size); i++) {
        unsigned same = 0;
        while (a.at[same] != a.at[i] || b.at[same] != b.at[i] || c.at[same] != c.at[i]) same++;
        result.at[i] = same < i ? result.at[same] : vector_op(selector, opcode, immediate, a.at[i], b.at[i], c.at[i]);
    }
    return result;
}

Bundle bundle_op1(Selector *selector, X86 opcode, unsigned immediate, Bundle a) {
    return for_each_vector(selector, opcode, immediate, a, (Bundle){0}, (Bundle){0});
}

Bundle bundle_op2(Selector *selector, X86 opcode, Bundle a, Bundle b) {
    return for_each_vector(selector, opcode, 0, a, b, (Bundle){0});
}
Bundle bundle_op3(Selector *selector, X86 opcode, Bundle a, Bundle b, Bundle c) {
    return for_each_vector(selector, opcode, 0, a, b, c);
}

Bundle bundle_compare(Selector *selector, unsigned predicate, Bundle a, Bundle b) {
    return for_each_vector(selector, SIZED(COMPARE, a.size), predicate, a, b, (Bundle){0});
}

Bundle bundle_shuffle(Selector *selector, Bundle a, Bundle b, unsigned picks) {
    return for_each_vector(selector, X86_SHUFFLE, picks, a, b, (Bundle){0});
}

Bundle bundle_not(Selector *selector, Bundle a) {
    return bundle_op2(selector, X86_XOR, a, bundle_bits(selector, a.size, UINT64_MAX));
}

Bundle bundle_abs(Selector *selector, Bundle a) {
    return bundle_op2(selector, X86_AND, a, bundle_bits(selector, a.size, a.size == 8 ? INT64_MAX : INT32_MAX));
}

Bundle bundle_choose(Selector *selector, Bundle mask, Bundle yes, Bundle no) {
    return for_each_vector(selector, X86_CHOOSE, yes.size, no, yes, bundle_mask(selector, mask, yes.size));
}

static Vector high_half(Selector *selector, Vector vector) {
    Location home = vector ? selector->machine->vectors.items[vector].home : (Location){0};
    if (home.kind != IN_STREAM) return vector_op(selector, X86_EXTRACT_HALF, 1, vector, 0, 0);
    home.offset += (int32_t)vector_bytes(selector) / 2;
    return vector_at(selector, home, true);
}

Bundle bundle_widen(Selector *selector, X86 opcode, Bundle a) {
    Bundle result = {.size = 8};
    for (unsigned i = 0; i < bundle_count(selector, 8); i++) {
        if (i >= 2 && a.at[i / 2] == a.at[0])
            result.at[i] = result.at[i % 2];
        else
            result.at[i] = vector_op(selector, opcode, 0, i % 2 ? high_half(selector, a.at[i / 2]) : a.at[i / 2], 0, 0);
    }
    return result;
}

Bundle bundle_narrow(Selector *selector, X86 opcode, Bundle a) {
    Bundle halves = bundle_op1(selector, opcode, 0, a), low = {.size = 4}, high = low;
    for (size_t i = 0; i < bundle_count(selector, 4); i++) {
        low.at[i] = halves.at[2 * i];
        high.at[i] = halves.at[2 * i + 1];
    }
    return for_each_vector(selector, X86_INSERT_HALF, 1, low, high, (Bundle){0});
}

/* AVX2's shuffle stays within each half, which leaves the middle quarters to be exchanged. */
Bundle bundle_words(Selector *selector, Bundle a, bool high) {
    uint32_t picks[MOST_VECTOR_BYTES / 4];
    for (uint32_t i = 0; i < COUNT_OF(picks); i++) picks[i] = 2 * i + high;
    Bundle mixed = {.size = 4};
    for (size_t i = 0; i < bundle_count(selector, 4); i++)
        mixed.at[i] = has_avx512(selector)
                          ? vector_pick(selector, a.at[2 * i], a.at[2 * i + 1], picks)
                          : vector_op(selector, X86_SHUFFLE, high ? 0xDD : 0x88, a.at[2 * i], a.at[2 * i + 1], 0);
    return has_avx512(selector) ? mixed : bundle_op1(selector, X86_PERMUTE_LONGS, 0xD8, mixed);
}

Bundle bundle_mask(Selector *selector, Bundle mask, unsigned size) {
    if (mask.size == size) return mask;
    return size == 8 ? bundle_widen(selector, X86_I64_FROM_I32, mask) : bundle_words(selector, mask, false);
}
