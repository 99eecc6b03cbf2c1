/* Writes the function that target.h describes around the placed instructions, and those of them that jump. */
#include <string.h>

#include "device/cpu/native/x86/encode.h"
#include "ir/passes.h"

enum {
    PUSH = 0x50,
    POP = 0x58,
    ADD = 0x03,
    COMPARE = 0x3B,
    STORE_INTEGER = 0x89,
    LOAD = 0x8B,
    ADDRESS = 0x8D,
    EXTEND = 0x63,
    MULTIPLY = 0x69,
    TEST_WORD = 0xF7
};
typedef enum { IF_ZERO = 0x84, IF_NOT_ZERO, IF_NOT_ABOVE, IF_NOT_LESS = 0x8D, CALL = 0xE8, ALWAYS } Jump;

static void put_add(Encoder *encoder, unsigned size, Operand to, int32_t amount) {
    put_integer(encoder, size, 0x81, 0, to);
    put_word(encoder, amount);
}

static void put_stack(Encoder *encoder, unsigned opcode, int reg) {
    if (reg & 8) put(encoder, 0x41);
    put(encoder, opcode + (reg & 7));
}

/* Gives where the jump ends, so that a forward one can be aimed later. */
static int32_t put_jump(Encoder *encoder, Jump jump, int32_t target) {
    if (jump < CALL) put(encoder, 0x0F);
    put(encoder, jump);
    put_word(encoder, target - (here(encoder) + 4));
    return here(encoder);
}

static void aim_here(Encoder *encoder, int32_t jump) {
    int32_t distance = here(encoder) - jump;
    if (jump && status_ok(encoder->code->status)) memcpy(encoder->code->bytes.items + jump - 4, &distance, 4);
}

static int32_t put_alignment(Encoder *encoder) {
    while (here(encoder) % 8 && status_ok(encoder->code->status)) put(encoder, 0x90);
    while (here(encoder) % 64 && status_ok(encoder->code->status))
        buffer_add(encoder->code, "\x0F\x1F\x84\0\0\0\0\0", 8);
    return here(encoder);
}

/* Leaving the vectors' upper halves in use would slow any older code that runs next. */
static void put_zero_upper(Encoder *encoder) { buffer_add(encoder->code, "\xC5\xF8\x77", 3); }

static int32_t put_test(Encoder *encoder, Location masks, Jump jump, int32_t target) {
    put_test_bits(encoder, masks.number);
    return put_jump(encoder, jump, target);
}

static void put_all_vectors(Encoder *encoder, X86 opcode) {
    for (size_t reg = 0; reg < x86_registers(encoder->request); reg++)
        if (encoder->used >> reg & 1)
            put_vector(encoder, x86_encodings[opcode], (int)reg, 0,
                       in_frame(offsetof(Frame, saved) + reg * MOST_VECTOR_BYTES), 0);
}

/* Calls frame_serve with ELEMENTS, RDX, RAX and R11, and leaves its result in ELEMENTS. Five pushes after a call
 * leave the stack aligned. */
static void put_callback_routine(Encoder *encoder) {
    const size_t lost = COUNT_OF(stream_registers) - PRESERVED_STREAMS;
    for (size_t i = 0; i < lost; i++) put_stack(encoder, PUSH, stream_registers[i]);
    put_all_vectors(encoder, X86_STORE);
    put_zero_upper(encoder);
    put_move(encoder, RDI, direct(FRAME));
    put_move(encoder, RSI, direct(ELEMENTS));
    put_move(encoder, RCX, direct(RAX));
    put_move(encoder, R8, direct(R11));
    buffer_add(encoder->code, "\x48\xB8", 2); /* mov rax, */
    buffer_add(encoder->code, &(uintptr_t){(uintptr_t)frame_serve}, 8);
    put_integer(encoder, 8, 0xFF, 2, direct(RAX));
    put_move(encoder, ELEMENTS, direct(RAX));
    put_all_vectors(encoder, X86_MOVE);
    for (size_t i = lost; i--;) put_stack(encoder, POP, stream_registers[i]);
    put(encoder, 0xC3);
}

static void put_callback(Encoder *encoder, Service service, unsigned array) {
    put(encoder, 0xB8 + RDX);
    Callback callback = {.service = service, .count = (uint8_t)encoder->request->together, .array = (uint16_t)array};
    buffer_add(encoder->code, &callback, sizeof callback);
    put_jump(encoder, CALL, encoder->callback);
}

static void put_first_lane(Encoder *encoder, unsigned size, int reg, Location vector) {
    if (vector.kind == IN_REGISTER)
        put_vector(encoder, x86_encodings[X86_LOW_32 + (size == 8)], vector.number, 0, direct(reg), 0);
    else
        put_integer(encoder, size, LOAD, reg, operand_at(encoder, vector));
}

/* Taken as unsigned, an index before the start is far past the end. */
static int32_t put_run_test(Encoder *encoder, const Location *sources) {
    put_first_lane(encoder, 4, R11, sources[2]);
    put_first_lane(encoder, 4, RAX, sources[1]);
    put_add(encoder, 4, direct(RAX), -1);
    put_integer(encoder, 8, ADDRESS, RDX, (Operand){true, RAX, .offset = (int32_t)encoder->request->together});
    put_integer(encoder, 8, COMPARE, RDX, direct(R11));
    return put_jump(encoder, IF_NOT_ABOVE, 0);
}

static int32_t unit_of(const Encoder *encoder, const Placed *placed) {
    return (int32_t)offset_unit(encoder->request->kernel->arrays.items[placed->immediate]);
}

/* Makes an address of the offset in ELEMENTS. */
static void put_address(Encoder *encoder, const Placed *placed, bool is_far) {
    if (!is_far) put_integer(encoder, 8, EXTEND, ELEMENTS, direct(ELEMENTS));
    put_integer(encoder, 8, MULTIPLY, ELEMENTS, direct(ELEMENTS));
    put_word(encoder, unit_of(encoder, placed));
    put_integer(encoder, 8, ADD, ELEMENTS, stream_slot(placed->immediate));
}

static void put_fetch_one(Encoder *encoder, const Placed *placed) {
    bool is_far = placed->opcode == X86_FETCH_ONE_64;
    put_first_lane(encoder, is_far ? 8 : 4, ELEMENTS, placed->sources[0]);
    put_address(encoder, placed, is_far);
}

/* No callback is needed where the elements lie side by side. */
static void put_fetch_run(Encoder *encoder, const Placed *placed) {
    put_first_lane(encoder, 4, ELEMENTS, placed->sources[0]);
    int32_t in_place = put_run_test(encoder, placed->sources);
    put_callback(encoder, GATHER_RUN, placed->immediate);
    int32_t copied = put_jump(encoder, ALWAYS, 0);
    aim_here(encoder, in_place);
    put_integer(encoder, 4, ADD, ELEMENTS, direct(RAX));
    put_address(encoder, placed, false);
    aim_here(encoder, copied);
}

/* The scalars are those of an array whose offsets count them. */
static void put_gather(Encoder *encoder, const Placed *placed) {
    bool is_far = placed->opcode == X86_GATHER_64;
    unsigned size = (unsigned)unit_of(encoder, placed);
    Operand offset = operand_at(encoder, placed->sources[0]), element = {true, ELEMENTS, .scale = size};
    int reg = placed->result.number;
    for (unsigned lane = 0; lane < 16 / size; lane++, offset.offset += is_far ? 8 : 4) {
        put_integer(encoder, 8, is_far ? LOAD : EXTEND, RAX, offset);
        X86 opcode = lane ? X86_INSERT_LANE_32 : X86_LOAD_LANE_32;
        put_vector(encoder, x86_encodings[opcode + (size == 8)], reg, lane ? reg : 0, element, lane);
    }
}

/* The least and the greatest are conditional moves. */
static void put_word_operation(Encoder *encoder, const Placed *placed) {
    Encoding encoding = x86_encodings[placed->opcode];
    put_first_lane(encoder, 4, R11, placed->sources[1]);
    put_first_lane(encoder, 4, RAX, placed->sources[0]);
    if (placed->opcode == X86_WORD_MIN || placed->opcode == X86_WORD_MAX)
        put_integer(encoder, 4, COMPARE, RAX, direct(R11));
    put_integer(encoder, 4, (encoding.map ? 0x0F00 : 0) | encoding.opcode, RAX, direct(R11));
    put_integer(encoder, 4, STORE_INTEGER, RAX, operand_at(encoder, placed->result));
}

static int32_t put_count(Encoder *encoder, const Location *sources) {
    put_first_lane(encoder, 4, R11, sources[1]);
    put_first_lane(encoder, 4, RAX, sources[0]);
    put_integer(encoder, 4, COMPARE, RAX, direct(R11));
    int32_t done = put_jump(encoder, IF_NOT_LESS, 0);
    put_add(encoder, 4, direct(RAX), 1);
    put_integer(encoder, 4, STORE_INTEGER, RAX, operand_at(encoder, sources[0]));
    return done;
}

static void put_repeat(Encoder *encoder, const Placed *placed) {
    int32_t top = encoder->loops[encoder->depth - 1].top;
    int32_t done = placed->opcode == X86_REPEAT_COUNTING ? put_count(encoder, placed->sources)
                                                         : put_test(encoder, placed->sources[0], IF_ZERO, 0);
    put_add(encoder, 4, in_frame(offsetof(Frame, fuel)), -1);
    put_jump(encoder, IF_NOT_ZERO, top);
    put_callback(encoder, POLL, 0);
    put_add(encoder, 8, direct(ELEMENTS), 0);
    put_jump(encoder, IF_NOT_ZERO, top);
    put_jump(encoder, ALWAYS, encoder->stop);
    aim_here(encoder, done);
    aim_here(encoder, encoder->loops[encoder->depth - 1].stay);
}

/* Moves on the streams that are folded into, or all the others. */
static void put_advances(Encoder *encoder, bool of_folds, size_t elements) {
    const Kernel *kernel = encoder->request->kernel;
    for (size_t i = 0; i < kernel->arrays.count; i++)
        if (stream_step(kernel, i) && of_folds == (encoder->request->folds && i >= kernel->input_count))
            put_add(encoder, 8, stream_home(encoder, i), (int32_t)(elements * stream_step(kernel, i)));
}

static void put_round_end(Encoder *encoder) {
    const Kernel *kernel = encoder->request->kernel;
    int32_t round = (int32_t)round_size(encoder->request);
    put_advances(encoder, false, (size_t)round);
    if (kernel_uses_position(kernel)) put_add(encoder, 8, in_frame(offsetof(Frame, position)), round);
    put_add(encoder, 8, direct(REMAINING), -round);
    if (encoder->request->folds) {
        put_integer(encoder, 4, TEST_WORD, 0, direct(REMAINING));
        put_word(encoder, TILE - 1);
    }
    put_jump(encoder, IF_NOT_ZERO, encoder->round);
}

static void put_tile_end(Encoder *encoder) {
    if (!encoder->request->folds) return;
    put_advances(encoder, true, BLOCK);
    put_add(encoder, 8, direct(REMAINING), 0);
    put_jump(encoder, IF_NOT_ZERO, encoder->tile);
}

static void put_any(Encoder *encoder, const Placed *placed) {
    Location first = placed->sources[0];
    switch (placed->opcode) {
    case X86_CALL: put_callback(encoder, CALL_ROUTINE, placed->immediate); break;
    case X86_DEPOSIT: put_callback(encoder, DEPOSIT, placed->immediate); break;
    case X86_BEGIN_ARM: encoder->skips[encoder->arm_depth++] = put_test(encoder, first, IF_ZERO, 0); break;
    case X86_BEGIN_OTHER_ARM: encoder->skips[encoder->arm_depth++] = put_test(encoder, first, IF_NOT_ZERO, 0); break;
    case X86_END_ARM: aim_here(encoder, encoder->skips[--encoder->arm_depth]); break;
    case X86_COPY: break; /* the allocator has moved it */
    case X86_BEGIN_TILE: encoder->tile = here(encoder); break;
    case X86_END_TILE: put_tile_end(encoder); break;
    case X86_BEGIN_ROUND: encoder->round = put_alignment(encoder); break;
    case X86_END_ROUND: put_round_end(encoder); break;
    case X86_ENTER:
        encoder->loops[encoder->depth].stay = 0;
        encoder->loops[encoder->depth++].skip = put_test(encoder, first, IF_ZERO, 0);
        break;
    case X86_TOP: encoder->loops[encoder->depth - 1].top = put_alignment(encoder); break;
    case X86_STAY: encoder->loops[encoder->depth - 1].stay = put_test(encoder, first, IF_ZERO, 0); break;
    case X86_REPEAT_IF_ANY:
    case X86_REPEAT_COUNTING: put_repeat(encoder, placed); break;
    case X86_LEAVE: aim_here(encoder, encoder->loops[--encoder->depth].skip); break;
    case X86_FETCH_ONE_32:
    case X86_FETCH_ONE_64: put_fetch_one(encoder, placed); break;
    case X86_FETCH_EACH_32: put_callback(encoder, GATHER_NEAR, placed->immediate); break;
    case X86_FETCH_EACH_64: put_callback(encoder, GATHER_FAR, placed->immediate); break;
    case X86_FETCH_RUN: put_fetch_run(encoder, placed); break;
    case X86_FETCH_ARRAY: put_move(encoder, ELEMENTS, stream_slot(placed->immediate)); break;
    case X86_GATHER_32:
    case X86_GATHER_64: put_gather(encoder, placed); break;
    case X86_WORD_PLUS:
    case X86_WORD_MINUS:
    case X86_WORD_TIMES:
    case X86_WORD_MIN:
    case X86_WORD_MAX: put_word_operation(encoder, placed); break;
    default: put_placed(encoder, placed);
    }
}

/* The registers that the caller expects back. An odd number of pushes leaves the stack aligned for calls. */
static size_t saved_registers(const Encoder *encoder, int saved[8]) {
    size_t count = 0;
    saved[count++] = FRAME;
    saved[count++] = REMAINING;
    for (size_t i = 0; i < encoder->held; i++)
        if (stream_registers[i] >= R12) saved[count++] = stream_registers[i];
    if (count % 2 == 0) saved[count++] = RCX;
    return count;
}

static void put_return(Encoder *encoder) {
    int saved[8];
    put_zero_upper(encoder);
    put_move(encoder, RAX, direct(REMAINING));
    for (size_t i = saved_registers(encoder, saved); i--;) put_stack(encoder, POP, saved[i]);
    put(encoder, 0xC3);
}

bool x86_calls_back(X86 opcode) {
    return opcode == X86_CALL || opcode == X86_DEPOSIT || opcode == X86_ENTER || opcode == X86_FETCH_RUN ||
           opcode == X86_FETCH_EACH_32 || opcode == X86_FETCH_EACH_64;
}

size_t x86_encode(const Machine *machine, const Request *request, Buffer *code) {
    const Kernel *kernel = request->kernel;
    Encoder encoder = {.request = request, .code = code};
    for (size_t i = 0; i < kernel->arrays.count && encoder.held < MOST_HELD_STREAMS; i++)
        if (stream_step(kernel, i)) encoder.streams[encoder.held++] = (uint16_t)i;
    bool has_callbacks = false;
    for (const Placed *placed = machine->placed.items, *end = placed + machine->placed.count; placed < end; placed++) {
        if (placed->result.kind == IN_REGISTER && placed->result.number < FIRST_MASK)
            encoder.used |= 1U << placed->result.number;
        has_callbacks |= x86_calls_back(placed->opcode);
    }
    encoder.constants = put_alignment(&encoder);
    buffer_add(code, buffer_text(&machine->constants), buffer_size(&machine->constants));
    encoder.stop = here(&encoder);
    put_return(&encoder);
    encoder.callback = here(&encoder);
    if (has_callbacks) put_callback_routine(&encoder);
    size_t entry = buffer_size(code);
    int saved[8];
    buffer_add(code, "\xF3\x0F\x1E\xFA", 4); /* endbr64 */
    for (size_t i = 0, count = saved_registers(&encoder, saved); i < count; i++) put_stack(&encoder, PUSH, saved[i]);
    put_move(&encoder, FRAME, direct(RDI));
    put_move(&encoder, REMAINING, direct(RSI));
    for (size_t i = 0; i < encoder.held; i++) put_move(&encoder, stream_registers[i], stream_slot(encoder.streams[i]));
    for (uint32_t i = 0; i < machine->placed.count; i++) put_any(&encoder, &machine->placed.items[i]);
    put_return(&encoder);
    return entry;
}
