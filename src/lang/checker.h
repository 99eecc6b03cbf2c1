/* What the checker's parts share. check.c walks the expression, coerce.c decides the types in which
 * operands meet, call.c resolves plain built-ins, and form.c has those with rules of their own.
 * After a failure they all go on harmlessly with node 0. */
#ifndef DEW_LANG_CHECKER_H
#define DEW_LANG_CHECKER_H

#include "lang/check.h"

typedef struct {
    Library *library;
    Graph *graph;
    Status *status;
    const Expr *origin; /* being checked, or NULL */
    Component default_float, default_integer;
} Checker;

static inline Node checker_node(const Checker *checker, NodeId id) { return checker->graph->nodes.items[id]; }
static inline Type checker_type(const Checker *checker, NodeId id) { return checker->graph->nodes.items[id].type; }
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
    MEET_FLOAT = 1,   /* a float is needed */
    MEET_KEEP_U8 = 2, /* nothing is computed, so u8 need not count as i32 */
    MEET_VARYING = 4, /* the result varies even if these operands do not */
} Meeting;

/* The scalar type that these operands are all brought to. */
Type coerce_meet(const Checker *checker, const NodeId *operands, size_t count, unsigned meeting);
/* An implicit conversion of every component, under which an untyped integer must fit. */
NodeId coerce_to(Checker *checker, NodeId operand, Type to);
/* An explicit one, which wraps or saturates, and whose result is typed. */
NodeId coerce_cast(Checker *checker, NodeId operand, Component to);

NodeId call_check(Checker *checker, const Builtin *row, const NodeId *arguments, size_t count);
NodeId form_check(Checker *checker, const Builtin *row, const NodeId *arguments, size_t count);
NodeId form_swizzle(Checker *checker, NodeId operand, const char *letters);

#endif
