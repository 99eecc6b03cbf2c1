/* A unit of source text being written: its target, and the helpers that its code has needed so far. */
#ifndef DEW_EMIT_UNIT_H
#define DEW_EMIT_UNIT_H

#include "base/buffer.h"
#include "base/table.h"
#include "emit/target.h"
#include "lang/library.h"

typedef struct {
    const Target *target;
    const char *prefix; /* of helpers' names; with one, no operators are defined */
    Status *status;
    Buffer code, helpers;
    Table helper_names;
    Library *library; /* in which substitutes are checked */
    Op substituted;   /* the primitive whose substitute is being written, and for which operands */
    Component within;
} Unit;

enum { LONGEST_PREFIX = 64 };

/* The name of a type or a helper. */
typedef struct {
    char text[LONGEST_PREFIX + 64];
} Name;

Unit unit_new(const Target *target, const char *prefix, Status *status);
void unit_free(Unit *unit);

/* A helper's name, with the unit's prefix. */
Name unit_name(const Unit *unit, const char *format, ...) PRINTF_LIKE(2);
/* Whether a helper is still to be written. It then counts as written. */
bool unit_lacks(Unit *unit, const char *name);
/* Adds a helper's text inside a guard, so that several units may share a file. */
void unit_add_helper(Unit *unit, const char *name, const char *text);
/* Adds lines once, unless they are NULL. */
void unit_need(Unit *unit, const char *lines);
void unit_need_runtime(Unit *unit);

/* These add the helpers that what they name needs. */
Name unit_type(Unit *unit, Type type);
/* A pattern of the type and the components. */
Name unit_constructor(Unit *unit, Type type);
/* Fails for a type that the target lacks. */
bool unit_check_type(Unit *unit, Type type);
/* An f32's value may still be unrounded. `alone` lets a named constant stand without a cast. */
void unit_write_literal(Unit *unit, Buffer *out, Component component, Scalar value, bool alone);

/* Writes a Spelling's text, calling `operand` for each of $0 to $9. */
typedef void OperandWriter(void *context, Buffer *out, unsigned index);
void unit_expand(const Unit *unit, Buffer *out, const char *text, Component source, Component result,
                 OperandWriter *operand, void *context);

/* The same for a pattern of a Syntax, and texts. */
void unit_fill(const Unit *unit, Buffer *out, const char *pattern, const char *const *texts);
#define FILL(unit, out, pattern, ...) unit_fill(unit, out, pattern, (const char *const[]){__VA_ARGS__})
/* Drops the brackets around what has been written from `start` on, if that is the target's way. */
void unit_bare(const Unit *unit, Buffer *out, size_t start);

/* Gives a user's name its place among `names`, with an underscore after it if the target or a helper has it. */
uint32_t unit_claim(Unit *unit, Table *names, const char *name, bool of_function);
/* Writes a name as the target can take it. */
void unit_write_name(const Unit *unit, Buffer *out, const char *name, bool of_function);
bool unit_reserves(const Unit *unit, const char *name, bool of_function);
/* An OperandWriter for a function whose parameters are a, b and c. */
void unit_write_letter(void *context, Buffer *out, unsigned index);

#endif
