/* Selects AVX-512's transfers of elements that have several components. It can pick any words of two vectors, so
 * each vector of a transposition is picked from the others, one after another. */
#include "device/cpu/native/x86/select.h"

enum { WORDS = AVX512_BYTES / 4, WIDEST = 4 };

static void transpose(Selector *selector, Type type, bool splits, const Vector *from, Vector *to) {
    unsigned width = structure_count(type.structure), words = (unsigned)component_size(type.component) / 4,
             lanes = WORDS / words;
    for (unsigned out = 0; out < width; out++) {
        to[out] = from[0];
        for (unsigned in = 1; in < width; in++) {
            uint32_t picks[WORDS];
            for (unsigned word = 0; word < WORDS; word++) {
                unsigned packed = splits ? word / words * width + out : out * lanes + word / words;
                unsigned vector = splits ? packed / lanes : packed % width,
                         lane = splits ? packed % lanes : packed / width;
                unsigned wanted = lane * words + word % words;
                picks[word] = vector == in ? WORDS + wanted : in == 1 ? wanted : word;
            }
            to[out] = vector_pick(selector, to[out], from[in], picks);
        }
    }
}

void wide_load(Selector *selector, Location at, Type type, Vector *parts) {
    Vector packed[WIDEST] = {0};
    for (unsigned i = 0; i < structure_count(type.structure); i++, at.offset += AVX512_BYTES)
        packed[i] = vector_op(selector, X86_MOVE, 0, vector_at(selector, at, true), 0, 0);
    transpose(selector, type, true, packed, parts);
}

void wide_store(Selector *selector, Location at, Type type, const Vector *parts, X86 opcode) {
    Vector packed[WIDEST] = {0};
    transpose(selector, type, false, parts, packed);
    for (unsigned i = 0; i < structure_count(type.structure); i++, at.offset += AVX512_BYTES)
        vector_effect(selector, opcode, 1, 0, vector_at(selector, at, true), packed[i]);
}
