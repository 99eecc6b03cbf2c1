/* Writes placed instructions as x86-64 machine code, inside the function that target.h describes. */
#include <stddef.h>

#include "device/cpu/native/x86.h"

#define X86_ENCODING(name, layout, prefix, map, opcode, flags) {layout, prefix, map, opcode, flags},
const Encoding x86_encodings[X86_COUNT] = {X86_INSTRUCTIONS(X86_ENCODING)};

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15, RIP };
enum { FRAME = RBX, REMAINING = RBP };

/* The first streams' addresses live in registers, and the rest in the frame. Calls preserve the last four. */
static const uint8_t stream_registers[] = {RSI, RDI, RCX, RDX, R8, R9, R10, R11, R12, R13, R14, R15};
enum { PRESERVED_STREAMS = 4 };

typedef struct {
    const Request *request;
    Buffer *code;
    const uint8_t *registers; /* of the streams */
    size_t held;              /* how many streams have one */
    size_t loop, stop;        /* where the loop begins, and where the jump out of it ends */
} Encoder;

/* A register, or memory at an offset from one. */
typedef struct {
    bool memory;
    int reg;
    int32_t offset;
} Operand;

static void put(Encoder *encoder, unsigned byte) { buffer_add(encoder->code, &(uint8_t){(uint8_t)byte}, 1); }
static void put_word(Encoder *encoder, int32_t word) { buffer_add(encoder->code, &word, 4); }
static int32_t here(const Encoder *encoder) { return (int32_t)buffer_size(encoder->code); }

static Operand direct(int reg) { return (Operand){false, reg, 0}; }
static Operand in_frame(size_t offset) { return (Operand){true, FRAME, (int32_t)offset}; }
static Operand stream_slot(size_t stream) { return in_frame(offsetof(Frame, streams) + stream * sizeof(char *)); }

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

/* A 64-bit integer instruction. */
static void put_integer(Encoder *encoder, unsigned opcode, int reg, Operand operand) {
    put(encoder, 0x48 | (reg & 8) >> 1 | (operand.reg & 8) >> 3);
    put(encoder, opcode);
    put_operand(encoder, reg, operand, 0);
}

static void put_move(Encoder *encoder, int reg, Operand from) { put_integer(encoder, 0x8B, reg, from); }
static void put_address(Encoder *encoder, int reg, Operand of) { put_integer(encoder, 0x8D, reg, of); }

static void put_add(Encoder *encoder, Operand to, int32_t amount) {
    put_integer(encoder, 0x81, 0, to);
    put_word(encoder, amount);
}

static void put_stack(Encoder *encoder, unsigned opcode, int reg) {
    if (reg & 8) put(encoder, 0x41);
    put(encoder, opcode + (reg & 7));
}

static Operand operand_at(Encoder *encoder, Location location) {
    if (location.region == IN_REGISTER) return direct(location.number);
    if (location.region == IN_CONSTANTS) return (Operand){true, RIP, location.offset};
    if (location.region == IN_FRAME) return in_frame((size_t)location.offset);
    if (location.number < encoder->held) return (Operand){true, encoder->registers[location.number], location.offset};
    put_move(encoder, RAX, stream_slot(location.number));
    return (Operand){true, RAX, location.offset};
}

static void put_vex(Encoder *encoder, Encoding encoding, int reg, int other, Location last, unsigned immediate) {
    Operand operand = operand_at(encoder, last);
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
    put_vex(encoder, encoding, reg, other.number, last, 0);
}

/* Leaving the vectors' upper halves in use would slow any older code that runs next. */
static void put_zero_upper(Encoder *encoder) { buffer_add(encoder->code, "\xC5\xF8\x77", 3); }

static void put_call(Encoder *encoder, Location routine) {
    put_zero_upper(encoder);
    put_address(encoder, RDI, in_frame(offsetof(Frame, lanes)));
    put_address(encoder, RSI, in_frame(offsetof(Frame, operands)));
    put(encoder, 0xB8 + RDX);
    put_word(encoder, 1);
    put_integer(encoder, 0xFF, 2, operand_at(encoder, routine));
}

static void put_jump_if_not_zero(Encoder *encoder, size_t target) {
    buffer_add(encoder->code, "\x0F\x85", 2);
    put_word(encoder, (int32_t)target - (here(encoder) + 4));
}

static void put_loop_end(Encoder *encoder) {
    const Kernel *kernel = encoder->request->kernel;
    int32_t round = (int32_t)round_size(encoder->request);
    for (size_t i = 0, arrays = kernel_array_count(kernel); i < stream_count(kernel); i++)
        if (i < arrays || !fold_is_inline(kernel->folds.items[i - arrays]))
            put_add(encoder, i < encoder->held ? direct(encoder->registers[i]) : stream_slot(i),
                    round * (int32_t)stream_element_size(kernel, i));
    put_add(encoder, direct(REMAINING), -round);
    put_jump_if_not_zero(encoder, encoder->loop);
}

static void put_control(Encoder *encoder, const Placed *placed) {
    if (placed->opcode == X86_CALL) put_call(encoder, placed->sources[0]);
    if (placed->opcode == X86_END_LOOP) put_loop_end(encoder);
    if (placed->opcode != X86_BEGIN_LOOP) return;
    while (here(encoder) % 8 && status_ok(encoder->code->status)) put(encoder, 0x90);
    while (here(encoder) % 32 && status_ok(encoder->code->status))
        buffer_add(encoder->code, "\x0F\x1F\x84\0\0\0\0\0", 8);
    encoder->loop = buffer_size(encoder->code);
}

static void put_prefetch(Encoder *encoder, Location address) {
    Operand operand = operand_at(encoder, address);
    if (operand.reg & 8) put(encoder, 0x41);
    buffer_add(encoder->code, "\x0F\x18", 2);
    put_operand(encoder, 1, operand, 0);
}

static void put_placed(Encoder *encoder, const Placed *placed) {
    Encoding encoding = x86_encodings[placed->opcode];
    const Location *sources = placed->sources;
    int reg = placed->result.number;
    bool swap = encoding.layout == COMMUTATIVE && sources[0].region != IN_REGISTER;
    switch ((Layout)encoding.layout) {
    case UNARY: put_vex(encoder, encoding, reg, 0, sources[0], placed->immediate); break;
    case BINARY:
    case COMMUTATIVE: put_vex(encoder, encoding, reg, sources[swap].number, sources[!swap], placed->immediate); break;
    case BLEND: put_vex(encoder, encoding, reg, sources[0].number, sources[1], (unsigned)sources[2].number << 4); break;
    case FUSED: put_fused(encoder, encoding, placed); break;
    case EXTRACT: put_vex(encoder, encoding, sources[0].number, 0, placed->result, placed->immediate); break;
    case STORE: put_vex(encoder, encoding, sources[1].number, 0, sources[0], placed->immediate); break;
    case TEST:
        put_vex(encoder, encoding, sources[0].number, 0, sources[0], 0);
        put_jump_if_not_zero(encoder, encoder->stop);
        break;
    case TOUCH: put_prefetch(encoder, sources[0]); break;
    case CONTROL: put_control(encoder, placed); break;
    }
}

/* The registers that the caller expects back. An odd number of pushes leaves the stack aligned for calls. */
static size_t saved_registers(const Encoder *encoder, int saved[8]) {
    size_t count = 0;
    saved[count++] = FRAME, saved[count++] = REMAINING;
    for (size_t i = 0; i < encoder->held; i++)
        if (encoder->registers[i] >= R12) saved[count++] = encoder->registers[i];
    if (count % 2 == 0) saved[count++] = RCX;
    return count;
}

static void put_return(Encoder *encoder) {
    int saved[8];
    if (encoder->request->beyond_cache) buffer_add(encoder->code, "\x0F\xAE\xF8", 3); /* sfence */
    put_zero_upper(encoder);
    put_move(encoder, RAX, direct(REMAINING));
    for (size_t i = saved_registers(encoder, saved); i--;) put_stack(encoder, 0x58, saved[i]);
    put(encoder, 0xC3);
}

size_t x86_encode(const Machine *machine, const Request *request, Buffer *code) {
    size_t room = x86_needs_calls(request->kernel) ? PRESERVED_STREAMS : COUNT_OF(stream_registers);
    Encoder encoder = {request, code, stream_registers + COUNT_OF(stream_registers) - room,
                       .held = size_min(room, stream_count(request->kernel))};
    buffer_add(code, buffer_text(&machine->constants), buffer_size(&machine->constants));
    /* The early return comes first, so that every jump is backward and needs no patching. */
    encoder.stop = buffer_size(code);
    put_return(&encoder);
    size_t entry = buffer_size(code);
    int saved[8];
    buffer_add(code, "\xF3\x0F\x1E\xFA", 4); /* endbr64 */
    for (size_t i = 0, count = saved_registers(&encoder, saved); i < count; i++) put_stack(&encoder, 0x50, saved[i]);
    put_move(&encoder, FRAME, direct(RDI));
    put_move(&encoder, REMAINING, direct(RSI));
    for (size_t i = 0; i < encoder.held; i++) put_move(&encoder, encoder.registers[i], stream_slot(i));
    for (uint32_t i = 0; i < machine->placed.count; i++) put_placed(&encoder, &machine->placed.items[i]);
    put_return(&encoder);
    return entry;
}
