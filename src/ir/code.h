/* The scalar IR: a flat list of instructions, each naming earlier ones as its operands. Once it has been pruned, a
 * loop's instructions stand together, its states directly after its head, and all else outside it. */
#ifndef DEW_IR_CODE_H
#define DEW_IR_CODE_H

#include "base/axes.h"
#include "base/table.h"
#include "lang/op.h"
#include "lang/type.h"

/* An instruction's position in its code. */
typedef uint32_t Ref;

/* It has no padding, so equal instructions have equal bytes. */
typedef struct {
    uint8_t op;
    uint8_t component; /* of its result */
    uint8_t source;    /* of its last operand, which says which variant of the operation it is */
    uint8_t count;
    Ref operands[3];
    union {
        Scalar value; /* of a constant */
        struct {
            /* Which uniform, or which of the kernel's arrays. Of an extent or a stride, whose it is. It keeps one
             * loop, and one state, from being taken for another. Of a final value, which state. Of a coordinate,
             * whether its axis is the last. Of an OP_INSIDE that must hold, the owner of the axis; else 0. Of an
             * OP_WHEN, its first OP_MERGE. */
            uint32_t slot;
            uint32_t part; /* which component of an element; or which axis, from 1, with 0 for all as one */
        };
    };
} Instruction;

/* Whose an extent or a stride is. The strides of the traversal are those of the flat index. */
enum { OF_CALL, OF_TRAVERSAL, OF_FIRST_ARRAY };
/* The further axes of an element whose components are apart. */
enum { AXIS_OF_PARTS = LIMIT_AXES + 1, AXIS_OF_COLUMNS };

/* Whether its slot only keeps it from being taken for the like part of another loop. */
static inline bool op_has_own_slot(Op op) { return op == OP_LOOP || op == OP_STATE || op == OP_WHILE; }

static inline bool instruction_is_check(const Instruction *instruction) {
    return instruction->op == OP_INSIDE && instruction->slot;
}

typedef struct {
    LIST(Instruction) instructions;
    LIST(Ref) results;
} Code;

void code_free(Code *code);
/* The caller frees the copy, whatever happens. */
bool code_copy(const Code *code, Code *copy, Status *status);
/* What it counts against a host's cap, with a value for each instruction. */
static inline size_t code_bytes(const Code *code) {
    return code->instructions.capacity * (sizeof(Instruction) + sizeof(Scalar));
}

/* Adds to a Code, folding constants and sharing equal instructions. After a failure it gives 0. */
typedef struct {
    Code *code;
    Status *status;
    Table known;
} Writer;

bool writer_open(Writer *writer, Code *code, Status *status);
void writer_close(Writer *writer);
Ref write_instruction(Writer *writer, Instruction instruction);
Ref write_constant(Writer *writer, Component component, Scalar value);
Ref write_op(Writer *writer, Op op, Component component, const Ref *operands, size_t count);
Ref write_conversion(Writer *writer, Ref operand, Component to);
/* Writes an instruction as it is, with these operands, and a slot of its own if it needs one. */
Ref write_step(Writer *writer, Instruction instruction, const Ref *operands, size_t count);

/* Writes an instruction of other code, whose operands have been moved. Only integers and choices become simpler, so no
 * float changes. */
Ref write_again(Writer *writer, Instruction instruction);

static inline Component writer_component(const Writer *writer, Ref ref) {
    return writer->code->instructions.items[ref].component;
}

static inline Ref write_whole(Writer *writer, Component component, int64_t whole) {
    return write_constant(writer, component, (Scalar){.whole = whole});
}

/* These take their component from their operands. */
Ref write_binary(Writer *writer, Op op, Ref a, Ref b);
Ref write_choice(Writer *writer, Ref condition, Ref yes, Ref no);
Ref write_plus(Writer *writer, Ref a, int64_t whole);

/* An instruction with each operand replaced by its entry in `moved`. */
Instruction instruction_moved(Instruction instruction, const Ref *moved);

/* The result of an instruction that is no leaf. Only a failed OP_FIT sets the status. */
Scalar instruction_apply(const Instruction *instruction, Scalar a, Scalar b, Scalar c, Status *status);

/* One of the LIBRARY_OPS, or a remainder, by C's library. Through f64, an f32 one is all but correctly rounded. */
double library_apply(Op op, double a, double b);

/* Asks, now and then during long work, whether to give it up. */
typedef struct {
    bool (*stops)(void *argument);
    void *argument;
} Poll;

bool poll_fail(Status *status);
bool rounds_fail(uint64_t limit, Status *status);

/* What evaluation takes from a call. */
typedef struct {
    const Scalar *uniforms;
    int64_t (*measure)(const void *call, const Instruction *leaf); /* gives an extent or a stride */
    const void *call;
    const Poll *poll;
    uint64_t most_rounds; /* of all loops together, or 0 */
} Facts;

/* Runs code that reads no array, as the one element of a call. `values` has room for one value per instruction. */
bool code_evaluate(const Code *code, const Facts *facts, Scalar *values, Status *status);

#endif
