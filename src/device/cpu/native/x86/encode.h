/* What the two parts of the x86 encoder share. encode.c writes single instructions, and control.c the function
 * around them, with its loops, calls and fetches. */
#ifndef DEW_DEVICE_CPU_NATIVE_X86_ENCODE_H
#define DEW_DEVICE_CPU_NATIVE_X86_ENCODE_H

#include "base/limits.h"
#include "device/cpu/native/x86/x86.h"

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15, RIP };
/* RAX, RDX and R11 hold nothing from one placed instruction to the next. */
enum { FRAME = RBX, REMAINING = RBP, ELEMENTS = R10 };

/* The first streams' addresses live in registers, and the rest in the frame. Calls preserve the last four. */
enum { MOST_HELD_STREAMS = 9, PRESERVED_STREAMS = 4 };
static const uint8_t stream_registers[MOST_HELD_STREAMS] = {RSI, RDI, RCX, R8, R9, R12, R13, R14, R15};

typedef struct {
    const Request *request;
    Buffer *code;
    uint16_t streams[MOST_HELD_STREAMS]; /* whose addresses are in registers */
    size_t held;
    /* Places in the code. */
    int32_t constants, stop, callback, tile, round;
    uint32_t used; /* a bit for each vector register that the code writes */
    struct {
        int32_t skip, top, stay;
    } loops[LIMIT_LOOP_DEPTH];
    int32_t skips[MOST_OPEN_ARMS];
    unsigned depth, arm_depth;
} Encoder;

/* A register, or memory at an offset from one. */
typedef struct {
    bool memory;
    int reg;
    int32_t offset;
    unsigned scale; /* if it is not 0, RAX times this is added too */
} Operand;

static inline int32_t here(const Encoder *encoder) { return (int32_t)buffer_size(encoder->code); }
static inline Operand direct(int reg) { return (Operand){false, reg, .offset = 0}; }
static inline Operand in_frame(size_t offset) { return (Operand){true, FRAME, .offset = (int32_t)offset}; }
static inline Operand stream_slot(size_t stream) {
    return in_frame(offsetof(Frame, addresses) + stream * sizeof(char *));
}

/* The register or the slot that holds an address. */
static inline Operand stream_home(const Encoder *encoder, size_t stream) {
    for (size_t i = 0; i < encoder->held; i++)
        if (encoder->streams[i] == stream) return direct(stream_registers[i]);
    return stream_slot(stream);
}

void put(Encoder *encoder, unsigned byte);
void put_word(Encoder *encoder, int32_t word);
/* An instruction on integers of 4 or 8 bytes, whose opcode has one byte or two. */
void put_integer(Encoder *encoder, unsigned size, unsigned opcode, int reg, Operand operand);
static inline void put_move(Encoder *encoder, int reg, Operand from) { put_integer(encoder, 8, 0x8B, reg, from); }
/* This may write an instruction that sets RAX. */
Operand operand_at(Encoder *encoder, Location location);
void put_vector(Encoder *encoder, Encoding encoding, int reg, int other, Operand last, unsigned immediate);
/* Sets the zero flag if a register has no bit set. */
void put_test_bits(Encoder *encoder, int reg);
/* Any that does not jump. */
void put_placed(Encoder *encoder, const Placed *placed);

#endif
