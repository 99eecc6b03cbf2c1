/* The scalar IR: a flat list of instructions, each naming earlier ones as its operands. */
#ifndef DEW_IR_CODE_H
#define DEW_IR_CODE_H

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
            uint32_t slot; /* which uniform, or which array */
            uint32_t part; /* which component of the array's element */
        };
    };
} Instruction;

typedef struct {
    LIST(Instruction) instructions;
    LIST(Ref) results;
} Code;

void code_free(Code *code);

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

/* The result of an instruction that is no leaf. Only a failed OP_FIT sets the status. */
Scalar instruction_apply(const Instruction *instruction, Scalar a, Scalar b, Scalar c, Status *status);

/* One of the LIBRARY_OPS, or a remainder, by C's library. Through f64, an f32 one is all but correctly rounded. */
double library_apply(Op op, double a, double b);

/* Runs code that has no loads. `values` has room for one value per instruction. */
bool code_evaluate(const Code *code, const Scalar *uniforms, Scalar *values, Status *status);

#endif
