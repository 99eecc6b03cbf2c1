/* What the checker's parts share. check.c walks the expression, coerce.c decides the types in which
 * operands meet, call.c resolves plain built-ins, form.c, exact.c, cancel.c, position.c and sample.c have those with
 * rules of their own, and loop.c types loops. After a failure they all go on harmlessly with node 0. */
#ifndef DEW_LANG_CHECK_CHECKER_H
#define DEW_LANG_CHECK_CHECKER_H

#include "base/limits.h"
#include "lang/check/check.h"

typedef struct {
    Library *library;
    Graph *graph;
    Status *status;
    const Expr *origin; /* being checked, or NULL */
    Component default_float, default_integer;
    bool goes_into_i64; /* an output has set the default integer */
    const Scope *scope;
    uint8_t *ranks;                /* for each variable of unknown shape, how many indices it has been seen with */
    Parts *parts;                  /* to fill in, or NULL */
    bool deferred;                 /* there is a derivative that is yet to be settled */
    uint8_t widths[LIMIT_RESULTS]; /* the WIDE_ flags of each result, which settling must not lose */
} Checker;

static inline Node checker_node(const Checker *checker, NodeId id) { return checker->graph->nodes.items[id]; }
static inline Type checker_type(const Checker *checker, NodeId id) { return checker->graph->nodes.items[id].type; }
static inline NodeId checker_operand(const Checker *checker, NodeId id, size_t i) {
    return graph_operands(checker->graph, &checker->graph->nodes.items[id])[i];
}
static inline Place checker_place(const Checker *checker) {
    return checker->origin ? checker->origin->place : (Place){0};
}

NodeId checker_add(Checker *checker, Node node, const NodeId *operands, size_t count);
NodeId checker_primitive(Checker *checker, Op op, Type type, const NodeId *operands, size_t count);
NodeId checker_literal(Checker *checker, Component component, Scalar value);
NodeId checker_component(Checker *checker, NodeId whole, unsigned index);
/* Fails with "'name' cannot take (types)" and the reason. */
NodeId checker_refuse(Checker *checker, const Builtin *row, const NodeId *arguments, size_t count, const char *reason);
/* Checks a whole expression into the checker's graph. */
void checker_walk(Checker *checker, Expr *root, const Scope *scope);

typedef enum {
    MEET_FLOAT = 1,       /* a float is needed */
    MEET_KEEP_NARROW = 2, /* nothing is computed, so a narrow type may stay */
    MEET_VARYING = 4,     /* the result varies even if these operands do not */
} Meeting;

/* The scalar type that these operands are all brought to. */
Type coerce_meet(const Checker *checker, const NodeId *operands, size_t count, unsigned meeting);
/* An implicit conversion of every component, under which an untyped integer must fit. */
NodeId coerce_to(Checker *checker, NodeId operand, Type to);
/* A position or a loop's counter, as a value. */
NodeId coerce_count(Checker *checker, NodeId count);
/* An explicit conversion, which wraps or saturates, and whose result is typed. */
NodeId coerce_cast(Checker *checker, NodeId operand, Component to);

NodeId call_check(Checker *checker, const Builtin *row, const NodeId *arguments, size_t count);

static inline NodeId call_unary(Checker *checker, const char *name, NodeId a) {
    return call_check(checker, builtin_named(name), &a, 1);
}

static inline NodeId call_binary(Checker *checker, const char *name, NodeId a, NodeId b) {
    return call_check(checker, builtin_named(name), (NodeId[]){a, b}, 2);
}

/* Gives 0 unless the call compares or divides an integer and an untyped float, which would round the integer. */
NodeId exact_check(Checker *checker, const Builtin *row, const NodeId *arguments, size_t count);
/* Gives 0 unless the call sets a product of Lua numbers against one of f32, so that equal ones should cancel. */
NodeId cancel_check(Checker *checker, const Builtin *row, const NodeId *arguments, size_t count);
NodeId form_check(Checker *checker, const Builtin *row, const NodeId *arguments, size_t count);
NodeId form_swizzle(Checker *checker, NodeId operand, const char *letters);
/* Whether a node is a literal, whole and within the bounds. */
bool form_whole_literal(Node node, int64_t lowest, int64_t highest, int64_t *whole);

NodeId position_check(Checker *checker, const Builtin *row, const NodeId *arguments, size_t count);
NodeId position_element(Checker *checker, uint32_t variable, const NodeId *indices, size_t count);
/* The first argument is the array, which is this variable. */
NodeId sample_check(Checker *checker, const Builtin *row, uint32_t variable, const NodeId *arguments, size_t count);
NodeId position_random(Checker *checker, const Builtin *row, const NodeId *arguments, size_t count);

NodeId hash_check(Checker *checker, const Builtin *row, const NodeId *arguments, size_t count);
NodeId noise_check(Checker *checker, const Builtin *row, const NodeId *arguments, size_t count);

/* `what` is an integer, or an untyped float that must turn out whole. Gives it as an integer. */
NodeId coerce_whole(Checker *checker, NodeId operand, const char *what);
/* The same as an i32, of which the nearest stands for one that does not fit. */
NodeId coerce_nearest_i32(Checker *checker, NodeId operand, const char *what);

/* The type that a state has been given by its next value. It starts zeroed. */
typedef struct {
    bool given;
    Type type;
} Given;

NodeId loop_check_head(Checker *checker, NodeId first, NodeId last);
NodeId loop_check_state(Checker *checker, NodeId head, NodeId initial, Given given);
NodeId loop_check_while(Checker *checker, NodeId head, NodeId condition);
/* Whether the next value changes the state's type, so that the loop must be checked again. */
bool loop_widens(const Checker *checker, NodeId state, Type initial, NodeId next, Given *given);
NodeId loop_check_end(Checker *checker, NodeId *operands, size_t count);

#endif
