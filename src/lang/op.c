/* The table of operations, which gives each list of op.h its class and its cost. */
#include "lang/op.h"

#define DIVIDES(OP) \
    (OP_##OP == OP_DIVIDE || OP_##OP == OP_FLOOR_DIVIDE || OP_##OP == OP_REMAINDER || OP_##OP == OP_SQRT || \
     OP_##OP == OP_RSQRT)

#define ROW(OP, name, operands, class, cost) [OP_##OP] = {#name, class, operands, cost},
#define LEAF(OP, name, operands) ROW(OP, name, operands, OPS_LEAF, 0)
#define OF_LOOP(OP, name, operands) ROW(OP, name, operands, OPS_LOOP, 1)
#define OF_BRANCH(OP, name, operands) ROW(OP, name, operands, OPS_BRANCH, 1)
#define MEMORY(OP, name, operands) ROW(OP, name, operands, OPS_MEMORY, 4)
#define DEPOSITING(OP, name, operands) ROW(OP, name, operands, OPS_DEPOSIT, 16)
#define CONVERSION(OP, name, operands) ROW(OP, name, operands, OPS_CONVERSION, 1)
#define BITS(OP, name, operands) ROW(OP, name, operands, OPS_BITS, 1)
#define CHOICE(OP, name, operands) ROW(OP, name, operands, OPS_CHOICE, 1)
#define OPERATOR(OP, name, operands) ROW(OP, name, operands, OPS_OPERATOR, DIVIDES(OP) ? 5 : 1)
#define ARITHMETIC(OP, name, operands) ROW(OP, name, operands, OPS_ARITHMETIC, DIVIDES(OP) ? 5 : 1)
#define LOGIC(OP, name, operands) ROW(OP, name, operands, OPS_LOGIC, 1)
#define SHIFT(OP, name, operands) ROW(OP, name, operands, OPS_SHIFT, 1)
#define COMPARISON(OP, name, operands) ROW(OP, name, operands, OPS_COMPARISON, 1)
#define LIBRARY_1(OP, name) ROW(OP, name, 1, OPS_LIBRARY, 12)
#define LIBRARY_2(OP, name) ROW(OP, name, 2, OPS_LIBRARY, 12)

/* clang-format off */
const OpTraits op_traits[OP_COUNT] = {
    LEAF_OPS(LEAF)
    LOOP_OPS(OF_LOOP)
    BRANCH_OPS(OF_BRANCH)
    MEMORY_OPS(MEMORY)
    DEPOSIT_OPS(DEPOSITING)
    CONVERSION_OPS(CONVERSION)
    BITS_OPS(BITS)
    CHOICE_OPS(CHOICE)
    OPERATOR_OPS(OPERATOR)
    ARITHMETIC_OPS(ARITHMETIC)
    LOGIC_OPS(LOGIC)
    SHIFT_OPS(SHIFT)
    COMPARISON_OPS(COMPARISON)
    LIBRARY_OPS_1(LIBRARY_1)
    LIBRARY_OPS_2(LIBRARY_2)
};
/* clang-format on */
