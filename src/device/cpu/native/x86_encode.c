/* Writes single instructions as x86-64 machine code. */
#include "device/cpu/native/x86_encode.h"

#define X86_ENCODING(name, layout, prefix, map, opcode, flags) {layout, prefix, map, opcode, flags},
const Encoding x86_encodings[X86_COUNT] = {X86_INSTRUCTIONS(X86_ENCODING)};

void put(Encoder *encoder, unsigned byte) { buffer_add(encoder->code, &(uint8_t){(uint8_t)byte}, 1); }

void put_word(Encoder *encoder, int32_t word) { buffer_add(encoder->code, &word, 4); }

/* The constants stand before the code. `after` is how many bytes of the instruction follow this operand. */
static void put_operand(Encoder *encoder, int reg, Operand operand, int after) {
    unsigned fields = (unsigned)(reg & 7) << 3 | (operand.reg & 7);
    if (!operand.memory) {
        put(encoder, 0xC0 | fields);
    } else if (operand.reg == RIP) {
        put(encoder, (unsigned)(reg & 7) << 3 | 5);
        put_word(encoder, operand.offset - (here(encoder) + 4 + after));
    } else {
        bool short_form = operand.offset >= -128 && operand.offset <= 127;
        put(encoder, (short_form ? 0x40 : 0x80) | fields);
        if ((operand.reg & 7) == RSP) put(encoder, 0x24);
        short_form ? put(encoder, (unsigned)operand.offset) : put_word(encoder, operand.offset);
    }
}

void put_integer(Encoder *encoder, unsigned size, unsigned opcode, int reg, Operand operand) {
    put(encoder, (size == 8 ? 0x48 : 0x40) | (reg & 8) >> 1 | (operand.reg & 8) >> 3);
    put(encoder, opcode);
    put_operand(encoder, reg, operand, 0);
}

Operand operand_at(Encoder *encoder, Location location) {
    if (location.region == IN_REGISTER) return direct(location.number);
    if (location.region == IN_CONSTANTS) return (Operand){true, RIP, encoder->constants + location.offset};
    if (location.region == IN_FRAME) return in_frame((size_t)location.offset);
    if (location.number == FETCHED) return (Operand){true, ELEMENTS, location.offset};
    if (location.number < encoder->held) return (Operand){true, encoder->registers[location.number], location.offset};
    put_move(encoder, RAX, stream_slot(location.number));
    return (Operand){true, RAX, location.offset};
}

void put_vex(Encoder *encoder, Encoding encoding, int reg, int other, Operand operand, unsigned immediate) {
    unsigned tail = (unsigned)(~other & 15) << 3 | (encoding.flags & XMM ? 0 : 4) | encoding.prefix;
    if (encoding.map == MAP_0F && !(encoding.flags & W1) && !(operand.reg & 8)) {
        put(encoder, 0xC5);
        put(encoder, (reg & 8 ? 0 : 0x80) | tail);
    } else {
        put(encoder, 0xC4);
        put(encoder, (reg & 8 ? 0 : 0x80) | 0x40 | (operand.reg & 8 ? 0 : 0x20) | encoding.map);
        put(encoder, (encoding.flags & W1 ? 0x80 : 0) | tail);
    }
    bool has_immediate = encoding.flags & IMMEDIATE || encoding.layout == BLEND;
    put(encoder, encoding.opcode);
    put_operand(encoder, reg, operand, has_immediate);
    if (has_immediate) put(encoder, immediate);
}

static bool is_in(Location location, int reg) { return location.region == IN_REGISTER && location.number == reg; }

/* The order is chosen by which source the result overwrites, and which may be in memory. */
static void put_fused(Encoder *encoder, Encoding encoding, const Placed *placed) {
    const Location *sources = placed->sources;
    int reg = placed->result.number;
    Location other = sources[is_in(sources[0], reg)], last = sources[2];
    if (is_in(sources[2], reg)) {
        bool swap = sources[0].region != IN_REGISTER;
        other = sources[swap], last = sources[!swap];
        encoding.opcode += 0x20;
    } else if (other.region == IN_REGISTER) {
        encoding.opcode += 0x10;
    } else {
        last = other, other = sources[2];
    }
    put_vex(encoder, encoding, reg, other.number, operand_at(encoder, last), 0);
}

static void put_prefetch(Encoder *encoder, Location address) {
    Operand operand = operand_at(encoder, address);
    if (operand.reg & 8) put(encoder, 0x41);
    buffer_add(encoder->code, "\x0F\x18", 2);
    put_operand(encoder, 1, operand, 0);
}

void put_placed(Encoder *encoder, const Placed *placed) {
    Encoding encoding = x86_encodings[placed->opcode];
    const Location *sources = placed->sources;
    Location last = sources[0];
    int reg = placed->result.number, other = 0;
    unsigned immediate = placed->immediate;
    bool swap = encoding.layout == COMMUTATIVE && sources[0].region != IN_REGISTER;
    switch (encoding.layout) {
    case FUSED: put_fused(encoder, encoding, placed); return;
    case TOUCH: put_prefetch(encoder, sources[0]); return;
    case BINARY:
    case COMMUTATIVE: other = sources[swap].number, last = sources[!swap]; break;
    case BLEND: other = sources[0].number, last = sources[1], immediate = (unsigned)sources[2].number << 4; break;
    case EXTRACT: reg = sources[0].number, last = placed->result; break;
    case STORE: reg = sources[1].number; break;
    default: break;
    }
    put_vex(encoder, encoding, reg, other, operand_at(encoder, last), immediate);
}
