/* Writes single instructions as x86-64 machine code. */
#include <string.h>

#include "device/cpu/native/x86/encode.h"

#define X86_ENCODING(name, layout, prefix, map, opcode, flags) {layout, prefix, map, opcode, flags, 0},
const Encoding x86_encodings[X86_COUNT] = {X86_INSTRUCTIONS(X86_ENCODING)};

void put(Encoder *encoder, unsigned byte) { buffer_add(encoder->code, &(uint8_t){(uint8_t)byte}, 1); }

void put_word(Encoder *encoder, int32_t word) { buffer_add(encoder->code, &word, 4); }

enum { K1 = 1 };

/* An instruction is put together here, and then added to the code at once. */
typedef struct {
    uint8_t at[16];
    size_t size;
} Bytes;

static void add(Bytes *bytes, unsigned byte) { bytes->at[bytes->size++] = (uint8_t)byte; }

/* Adds the operands, and any immediate that is not negative. EVEX would scale a short offset, and so gets none. */
static void finish(Encoder *encoder, Bytes *bytes, int reg, Operand operand, int immediate) {
    unsigned field = (unsigned)(reg & 7) << 3;
    bool is_short = operand.offset >= -128 && operand.offset <= 127 && bytes->at[0] != 0x62;
    if (!operand.memory) {
        add(bytes, 0xC0 | field | (operand.reg & 7));
    } else if (operand.reg == RIP) {
        add(bytes, field | 5);
        operand.offset -= here(encoder) + (int32_t)bytes->size + 4 + (immediate >= 0);
        is_short = false;
    } else if (operand.scale) {
        add(bytes, (is_short ? 0x40 : 0x80) | field | RSP);
        add(bytes, (unsigned)__builtin_ctz(operand.scale) << 6 | RAX << 3 | (operand.reg & 7));
    } else {
        add(bytes, (is_short ? 0x40 : 0x80) | field | (operand.reg & 7));
        if ((operand.reg & 7) == RSP) add(bytes, 0x24);
    }
    memcpy(bytes->at + bytes->size, &operand.offset, 4);
    bytes->size += !operand.memory ? 0 : is_short ? 1 : 4;
    if (immediate >= 0) add(bytes, (unsigned)immediate);
    buffer_add(encoder->code, bytes->at, bytes->size);
}

void put_integer(Encoder *encoder, unsigned size, unsigned opcode, int reg, Operand operand) {
    Bytes bytes = {{(uint8_t)((size == 8 ? 0x48 : 0x40) | (reg & 8) >> 1 | (operand.reg & 8) >> 3)}, 1};
    if (opcode >> 8) add(&bytes, opcode >> 8);
    add(&bytes, opcode);
    finish(encoder, &bytes, reg, operand, -1);
}

Operand operand_at(Encoder *encoder, Location location) {
    if (location.kind == IN_REGISTER) return direct(location.number);
    if (location.kind == IN_CONSTANTS) return (Operand){true, RIP, .offset = encoder->constants + location.offset};
    if (location.kind == IN_FRAME) return in_frame((size_t)location.offset);
    if (location.number == FETCHED) return (Operand){true, ELEMENTS, .offset = location.offset};
    Operand home = stream_home(encoder, location.number);
    if (!home.memory) return (Operand){true, home.reg, .offset = location.offset};
    put_move(encoder, RAX, home);
    return (Operand){true, RAX, .offset = location.offset};
}

static void add_vex(Bytes *bytes, Encoding encoding, int reg, int other, int last) {
    unsigned tail = (unsigned)(~other & 15) << 3 | (encoding.flags & XMM ? 0 : 4) | encoding.prefix;
    if (encoding.map == MAP_0F && !(encoding.flags & W1) && !(last & 8)) {
        add(bytes, 0xC5);
        add(bytes, (reg & 8 ? 0 : 0x80) | tail);
    } else {
        add(bytes, 0xC4);
        add(bytes, (reg & 8 ? 0 : 0x80) | 0x40 | (last & 8 ? 0 : 0x20) | encoding.map);
        add(bytes, (encoding.flags & W1 ? 0x80 : 0) | tail);
    }
    add(bytes, encoding.opcode);
}

static void add_evex(Bytes *bytes, Encoding encoding, int reg, int other, int last, unsigned size) {
    add(bytes, 0x62);
    add(bytes,
        (reg & 8 ? 0 : 0x80) | (last & 16 ? 0 : 0x40) | (last & 8 ? 0 : 0x20) | (reg & 16 ? 0 : 0x10) | encoding.map);
    add(bytes, (encoding.flags & (W1 | LONGS) ? 0x80 : 0) | (unsigned)(~other & 15) << 3 | 4 | encoding.prefix);
    add(bytes, (encoding.flags & XMM ? 0 : size) | (other & 16 ? 0 : 8) | encoding.mask);
    add(bytes, encoding.opcode + (encoding.flags & HALVES ? 2 : 0));
}

static bool has_evex(const Encoder *encoder) { return encoder->request->vector_bytes == AVX512_BYTES; }

void put_vector(Encoder *encoder, Encoding encoding, int reg, int other, Operand last, unsigned immediate) {
    Bytes bytes = {0};
    int number = last.memory ? last.reg & 15 : last.reg;
    if (has_evex(encoder) || encoding.flags & EVEX)
        add_evex(&bytes, encoding, reg, other, number, encoder->request->vector_bytes);
    else
        add_vex(&bytes, encoding, reg, other, number);
    finish(encoder, &bytes, reg, last, encoding.flags & IMMEDIATE || encoding.layout == BLEND ? (int)immediate : -1);
}

void put_test_bits(Encoder *encoder, int reg) {
    if (!has_evex(encoder)) {
        put_vector(encoder, x86_encodings[X86_TEST], reg, 0, direct(reg), 0);
        return;
    }
    put_vector(encoder, x86_encodings[X86_TEST_TO_MASK], K1, reg, direct(reg), 0);
    buffer_add(encoder->code, "\xC5\xF8\x98\xC9", 4); /* kortestw k1, k1 */
}

static bool is_in(Location location, int reg) { return location.kind == IN_REGISTER && location.number == reg; }

/* The order is chosen by which source the result overwrites, and which may be in memory. */
static void put_fused(Encoder *encoder, Encoding encoding, const Placed *placed) {
    const Location *sources = placed->sources;
    int reg = placed->result.number;
    Location other = sources[is_in(sources[0], reg)], last = sources[2];
    if (is_in(sources[2], reg)) {
        bool swap = sources[0].kind != IN_REGISTER;
        other = sources[swap];
        last = sources[!swap];
        encoding.opcode += 0x20;
    } else if (other.kind == IN_REGISTER) {
        encoding.opcode += 0x10;
    } else {
        last = other;
        other = sources[2];
    }
    put_vector(encoder, encoding, reg, other.number, operand_at(encoder, last), 0);
}

static void put_prefetch(Encoder *encoder, Location address) {
    Operand operand = operand_at(encoder, address);
    Bytes bytes = {{(uint8_t)(0x40 | (operand.reg & 8) >> 3), 0x0F, 0x18}, 3};
    finish(encoder, &bytes, 2, operand, -1); /* to the second cache: the first has too few misses to spare */
}

/* Gives the mask register that has it. */
static uint8_t put_mask(Encoder *encoder, Location mask, bool is_long) {
    if (mask.number >= FIRST_MASK) return (uint8_t)(mask.number - FIRST_MASK);
    put_vector(encoder, x86_encodings[X86_TO_MASK_32 + is_long], K1, 0, direct(mask.number), 0);
    return K1;
}

void put_placed(Encoder *encoder, const Placed *placed) {
    Encoding encoding = x86_encodings[placed->opcode];
    const Location *sources = placed->sources;
    Location last = sources[0];
    int reg = placed->result.number, other = 0;
    unsigned immediate = placed->immediate;
    bool swap = encoding.layout == COMMUTATIVE && sources[0].kind != IN_REGISTER;
    switch (encoding.layout) {
    case FUSED: put_fused(encoder, encoding, placed); return;
    case TOUCH: put_prefetch(encoder, sources[0]); return;
    case BINARY:
    case COMMUTATIVE:
        other = sources[swap].number;
        last = sources[!swap];
        break;
    case BLEND:
        other = sources[0].number;
        last = sources[1];
        immediate = (unsigned)sources[2].number << 4;
        if (!has_evex(encoder)) break;
        encoding = x86_encodings[X86_CHOOSE_BY_MASK_32 + (placed->immediate == 8)];
        encoding.mask = put_mask(encoder, sources[2], encoding.flags & LONGS);
        break;
    case MASKED:
        other = reg;
        last = sources[1];
        encoding.mask = put_mask(encoder, sources[2], encoding.flags & LONGS);
        break;
    case PICK:
        other = sources[2].number;
        last = sources[1];
        break;
    case EXTRACT:
        reg = sources[0].number;
        last = placed->result;
        break;
    case STORE: reg = sources[1].number; break;
    default: break;
    }
    bool to_mask = encoding.flags & MASK && has_evex(encoder) && reg < FIRST_MASK;
    put_vector(encoder, encoding, to_mask ? K1 : reg % FIRST_MASK, other, operand_at(encoder, last), immediate);
    if (to_mask)
        put_vector(encoder, x86_encodings[encoding.flags & LONGS ? X86_FROM_MASK_64 : X86_FROM_MASK_32], reg, 0,
                   direct(K1), 0);
}
