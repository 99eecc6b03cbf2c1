/* The expression graph: immutable, reference-counted nodes that share their parts.
 *
 * Nothing in it binds a name. A use of a `let` or of a loop's state is an edge to its node, a defined
 * function is expanded where it is called, and a TUPLE is only ever a root. So every VARIABLE is free,
 * and substitution cannot capture. Nodes belong to one Lua state. */
#ifndef DEW_LANG_EXPR_H
#define DEW_LANG_EXPR_H

#include "base/table.h"
#include "lang/builtin.h"
#include "lang/source.h"

typedef enum {
    EXPR_LITERAL,
    EXPR_VARIABLE,
    EXPR_NAMED,   /* its operand, under the name that a `let` gave it */
    EXPR_UNUSED,  /* its second operand; the first is checked, but nothing uses its value */
    EXPR_DERIVED, /* (each variable of its origin, the derivative as written): see origin.h */
    EXPR_CALL,    /* of a built-in function or operator */
    EXPR_SWIZZLE, /* its name is what follows the dot */
    EXPR_TUPLE,
    /* The parts of a loop. A head has one end, or none while the loop is being built. */
    EXPR_HEAD,  /* (first, last, each state's initial value): the counter */
    EXPR_STATE, /* (head) */
    EXPR_WHILE, /* (head, condition) */
    EXPR_END,   /* (each state, the WHILE, each state's next value) */
    EXPR_FINAL, /* (end): a state's last value */
} ExprKind;

typedef struct Origin Origin;

typedef struct Expr Expr;
struct Expr {
    union {
        size_t references;
        Expr *next_dead;
    };
    uint8_t kind;
    uint8_t component; /* of a literal: BOOL, I64 or F64 */
    union {
        bool hex;     /* of a literal */
        bool by_name; /* of a power: it is written pow(a, b), and so cannot be a slip for xor */
    };
    uint8_t part; /* which state, of a STATE or a FINAL; which of its origin's results, of a DERIVED */
    bool steep;   /* it may be infinite, as steepness.h judges */
    uint32_t count;
    uint32_t index; /* its position in the latest ExprList that holds it */
    Place place;
    Charge charge;
    union {
        Scalar value;
        const char *name;
        const Builtin *builtin; /* the first row of its name */
        Origin *origin;
    };
    Expr *operands[]; /* after them a NAMED or an UNUSED has what expr_unnamed gives */
};

/* Makes nodes, and holds a reference to each until it is closed, so that its user counts none.
 * After a failure every function gives NULL, and accepts NULL operands. */
typedef struct {
    Status *status;
    Place place; /* given to new nodes */
    LIST(Expr *) made;
    Budget *budget; /* that the nodes are charged to as it closes, or NULL */
    size_t steps;
} Builder;

/* Counts work towards LIMIT_STEPS, and fails past it. */
bool builder_spend(Builder *builder, size_t steps);

/* Gives `result` with one reference for the caller, or NULL after a failure. */
Expr *builder_close(Builder *builder, Expr *result);

Expr *build_literal(Builder *builder, Component component, Scalar value);
Expr *build_variable(Builder *builder, const char *name, size_t size);
Expr *build_named(Builder *builder, const char *name, size_t size, Expr *value);
Expr *build_unused(Builder *builder, Expr *unused, Expr *result);
Expr *build_swizzle(Builder *builder, const char *letters, size_t size, Expr *operand);
Expr *build_tuple(Builder *builder, Expr *const *parts, size_t count);
/* An `if` between tuples becomes a tuple of `if`s. */
Expr *build_call(Builder *builder, const Builtin *builtin, Expr *const *operands, size_t count);
Expr *build_value(Builder *builder, const Value *value);
/* `operands` are the origin's variables, and then one of the results of its derivative. */
Expr *build_derived(Builder *builder, Origin *origin, size_t result, Expr *const *operands);
/* A loop is built in this order: its head, its states, what depends on them, and its end. That gives the final
 * states as a tuple. `next` is a tuple of as many values, and `condition` may be NULL. */
Expr *build_loop_head(Builder *builder, const char *name, size_t size, Expr *const *operands, size_t count);
Expr *build_loop_state(Builder *builder, const char *name, size_t size, Expr *head, size_t part);
Expr *build_loop_end(Builder *builder, Expr *const *states, Expr *condition, Expr *next);
/* Shorthands, for a built-in by its name. */
Expr *build_whole(Builder *builder, int64_t whole);
Expr *build_unary(Builder *builder, const char *name, Expr *a);
Expr *build_binary(Builder *builder, const char *name, Expr *a, Expr *b);
Expr *build_choice(Builder *builder, Expr *condition, Expr *yes, Expr *no);
/* A node like `expr`, over as many other operands. */
Expr *build_copy(Builder *builder, const Expr *expr, Expr *const *operands);

static inline Expr *expr_retain(Expr *expr) {
    expr->references++;
    return expr;
}
void expr_release(Expr *expr);

static inline size_t expr_result_count(const Expr *expr) { return expr->kind == EXPR_TUPLE ? expr->count : 1; }
static inline Expr *expr_result(Expr *expr, size_t i) { return expr->kind == EXPR_TUPLE ? expr->operands[i] : expr; }

/* Every node under a root, once each, operands before their users. */
typedef LIST(Expr *) ExprList;
bool expr_list(Expr *root, ExprList *list, Status *status);

bool expr_list_has(const ExprList *list, ExprKind kind);

/* As expr_list, with each loop's nodes together: its head, its states, what changes from round to round, and its end.
 */
bool expr_list_nested(Expr *root, ExprList *list, Status *status);

static inline Expr *loop_head(const Expr *end) { return end->operands[0]->operands[0]; }
static inline uint32_t loop_state_count(const Expr *end) { return end->count / 2; }
static inline Expr *loop_initial(const Expr *state) { return state->operands[0]->operands[2 + state->part]; }
static inline Expr *loop_condition(const Expr *end) { return end->operands[end->count / 2]->operands[1]; }
static inline Expr *const *loop_nexts(const Expr *end) { return end->operands + end->count / 2 + 1; }

/* What stands under any names that `let` has given it. */
static inline const Expr *expr_unnamed(const Expr *expr) {
    return expr->kind == EXPR_NAMED || expr->kind == EXPR_UNUSED ? expr->operands[expr->count] : expr;
}

/* How an expression uses a variable: for its own element's value, or as an array to index or measure. */
typedef enum { ROLE_VALUE = 1, ROLE_TABLE = 2 } Role;
/* Adds to `roles`, which has a byte for each of the names. */
bool expr_roles(Expr *root, const Table *names, uint8_t *roles, Status *status);

/* Adds the variables' names to an empty table, in sorted order. */
bool expr_variables(Expr *root, Table *names, Status *status);

/* Fails at the first that is a tuple. */
bool expr_refuse_tuples(Expr *const *operands, size_t count, Status *status);
/* These fail the status for passing LIMIT_OPERATIONS and LIMIT_STEPS. */
bool expr_fail_size(Place place, Status *status);
bool expr_fail_steps(Place place, Status *status);

/* Which component of the structure a swizzle's text picks at each position. Gives how many, or 0. */
size_t swizzle_parse(const char *letters, Structure structure, unsigned picks[4]);
bool swizzle_is_valid(const char *letters);

#endif
