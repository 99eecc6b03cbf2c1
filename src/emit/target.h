/* What the printer must know about a source language: a row for each target, in a file for each family. */
#ifndef DEW_EMIT_TARGET_H
#define DEW_EMIT_TARGET_H

#include "lang/op.h"
#include "lang/type.h"

enum {
    OF_BOOL = 1 << BOOL,
    OF_FLOATS = 1 << F32 | 1 << F64,
    OF_SIGNED = 1 << I32 | 1 << I64,
    OF_UNSIGNED = 1 << U32,
    OF_INTEGERS = OF_SIGNED | OF_UNSIGNED | 1 << I8 | 1 << U8 | 1 << I16 | 1 << U16,
    OF_ANY = (1 << COMPONENT_COUNT) - 1,
};

/* How a primitive is written. In `text`, $0 $1 $2 are the operands. Of the operands' type, $T is the name,
 * $U that of its unsigned twin, and $f the suffix of its functions. $R names the result's type. A primitive that has
 * none is printed from emit/substitutes.c. */
typedef struct { /* NOLINT(clang-analyzer-optin.performance.Padding): rows are written in this order */
    Op op;
    unsigned sources, results; /* a bit for each component that it serves; no `results` means all */
    const char *text;
    const char *helper; /* where the text is not fit to read, readable source calls a helper of this name */
    bool partial;       /* it is right for only some operands, and serves only within its substitute */
    bool vectors;       /* it takes vectors too */
} Spelling;

/* A built-in that the target has itself, for floats. */
typedef struct {
    const char *name;
    const char
        *structures; /* such as " vv qq ": a letter for each argument, of Scalar Vector Matrix Complex Quaternion */
    const char *text;
} Native;

typedef struct {
    const char *scalar; /* NULL if the target lacks it */
    const char *vector; /* the same of every size, with $0 for that; NULL where vectors are helpers */
    const char *unsigned_twin, *literal_suffix, *function_suffix;
    const char *needs; /* a line that must come before all else */
    const char *file;  /* of emit/, which defines it as a helper of its name */
} TypeSpelling;

/* Patterns of text, whose $0, $1 and $2 are given beside each. */
typedef struct {
    const char *function, *helper, *end; /* result's type, name, parameters */
    const char *parameter, *array;       /* type, name; no `array` if functions cannot take one */
    const char *no_parameters;           /* or NULL for nothing */
    const char *element;                 /* array, offset from 0 */
    const char *constant, *variable;     /* type, name, value */
    const char *unset;                   /* type, name: one that each arm of a branch assigns */
    const char *branch, *otherwise;      /* condition */
    const char *assignment, *result;     /* name, value; value */
    const char *loop;                    /* counter, first, last, type */
    const char *leave_if, *leave_unless; /* condition */
    bool loop_overflows;                 /* it would go on past the greatest integer */
    const char *record, *field;          /* of several results: name, fields; type, name. No `record` needs none */
    const char *tuple_type, *tuple;      /* the parts' types; the type, the parts */
    const char *construct, *make_matrix; /* type, components; the latter if it differs */
    const char *matrix;                  /* side, component, count; NULL where matrices are helpers */
    const char *component;               /* value, letter, number from 0, number from 1 */
    const char *entry;                   /* of a matrix: value, column and row from 0, number from 0, from 1 */
    const char *choose_matrix;           /* the body of a function of a, b and c, where a selection takes no matrix */
    const char *infinity, *nan, *pi;     /* with $T; the first two NULL where C's macros serve */
    const char *from_bits;               /* name: a helper that must make those two of their bits */
    bool selects_eagerly;                /* a selection computes both its arms */
    bool guards;                         /* it has #ifndef */
    bool overloads;                      /* helpers may be operators */
    bool swizzles;                       /* v.zyx and vec3(x) */
    bool bare;                           /* brackets that only wrap an argument or a statement's value are dropped */
    bool angles;                         /* but not those of a <, which could open a template's list */
    bool checks_constants;               /* an overflow among constants is an error, so they are folded */
    bool only_doubles;                   /* so that an f32 constant keeps all its digits */
    unsigned most_locals;                /* further ones are fields of a table; or 0 */
} Syntax;

typedef struct {
    const char *name;
    const Syntax *syntax;
    const Spelling *spellings[2]; /* the first that fits is taken */
    const TypeSpelling *types;    /* by component */
    const Native *natives;        /* or NULL */
    bool (*reserves)(const char *name, bool of_function);
    const char *before_any, *before_functions; /* lines that the code needs, or NULL */
    const char *reserved_starts[2];            /* of names, which an underscore after them would not mend */

    /* Of the targets that have kernels. */
    const char *runtime; /* makes vector types and thread indices known */
    bool own_angles;     /* whether its f32 sin, cos and tan hold f64 instructions, so that kernels bring their own */
    bool pieces;         /* whether its compiler is faster on a very long kernel that comes in pieces */
} Target;

extern const Target hip_target, cuda_target, c_target, opencl_target, glsl_target, wgsl_target, lua_target, rust_target;

/* NULL past the last. */
const Target *target_at(size_t index);
const Target *target_find(const char *name, Status *status);
/* Fails for a target that is not HIP or CUDA. */
bool target_check_kernels(const Target *target, Status *status);
/* NULL if it has none. */
const Spelling *target_spelling(const Target *target, Op op, Component source, Component result);

/* Rows of spellings. */
#define INFIX(OP, symbol) {OP_##OP, OF_ANY, .text = "($0 " symbol " $1)"},
#define COMPARISON_SPELLINGS(unequal) \
    INFIX(LESS, "<") \
    INFIX(LESS_EQUAL, "<=") INFIX(GREATER, ">") INFIX(GREATER_EQUAL, ">=") INFIX(EQUAL, "==") INFIX(NOT_EQUAL, unequal)
#define LOGIC_SPELLINGS \
    {OP_NOT, OF_BOOL, .text = "(!$0)"}, {OP_AND, OF_BOOL, .text = "($0 && $1)"}, \
        {OP_OR, OF_BOOL, .text = "($0 || $1)"}, {OP_XOR, OF_BOOL, .text = "($0 != $1)"},
#define VECTOR_SPELLING(OP, sources, spelt) {OP_##OP, sources, .text = spelt, .vectors = true},
#define VECTOR_ARITHMETIC(sources) \
    VECTOR_SPELLING(ADD, sources, "($0 + $1)") \
    VECTOR_SPELLING(SUBTRACT, sources, "($0 - $1)") \
    VECTOR_SPELLING(MULTIPLY, sources, "($0 * $1)") \
    VECTOR_SPELLING(DIVIDE, OF_FLOATS, "($0 / $1)") VECTOR_SPELLING(NEGATE, OF_FLOATS, "(-$0)")
/* What every language with vectors of its own has. */
#define VECTOR_NATIVES \
    {".add", " cc qq ", "($0 + $1)"}, {".sub", " cc qq ", "($0 - $1)"}, {".neg", " c q ", "(-$0)"}, \
        {".mul", " qs sq ", "($0 * $1)"}, {".div", " qs ", "($0 / $1)"}, {"dot", " vv qq ", "dot($0, $1)"}, \
        {"length", " v q ", "length($0)"}, {"distance", " vv qq ", "distance($0, $1)"}, \
        {"cross", " vv ", "cross($0, $1)"},

#endif
