/* The checker: gives an expression its types. */
#ifndef DEW_LANG_CHECK_CHECK_H
#define DEW_LANG_CHECK_CHECK_H

#include "base/access.h"
#include "base/axes.h"
#include "lang/check/graph.h"

typedef enum {
    VARIABLE_NONE,
    VARIABLE_VALUE, /* the same for every element */
    VARIABLE_ARRAY, /* with an element for each of the call's, perhaps by broadcasting */
    VARIABLE_TABLE, /* an array that is only indexed */
} VariableKind;

/* What the checker needs to know of a shape. For source text, which serves any, nothing is known. */
typedef struct {
    bool known;
    uint8_t rank;
    bool long_count;   /* it does not fit an i32 */
    uint8_t long_axes; /* a bit for each of which the same is true */
} Outline;

/* It has no padding. The last two fields are for lowering. */
typedef struct {
    uint16_t kind;
    bool indexed;
    uint8_t edge;    /* if it is indexed */
    Type type;       /* an untyped one is I64, F64 or BOOL */
    Outline outline; /* if it is indexed */
    Access bare;     /* along the axes of the traversal */
    Access by_index; /* along its own */
} Variable;

/* What the last result is, if it decides where the others go. It has no output. */
typedef enum { GUIDE_NONE, GUIDE_CONDITION, GUIDE_INDEX } Guide;

typedef struct {
    const Table *names;
    const Variable *variables; /* one for each name */
    const Table *offered;      /* other names that the user gave, for guessing at a misspelt one; or NULL */
    const char *unbound;       /* what is said of a variable that is not bound, such as "has no value" */
    const Type *outputs;       /* what each result must be converted to, or NULL */
    size_t output_count;
    const uint8_t *folded_widths; /* for each result, the WIDE_ flags of the outputs that it is folded into; or NULL */
    bool evaluating; /* with only untyped variables, the default types are 64-bit and results stay untyped */
    Outline outline; /* of the call */
    Traversal traversal;
    Guide guide;
    bool lacks_f64; /* the source is for a target that has none */
} Scope;

static inline bool variable_is_array(const Variable *variable) {
    return variable->kind == VARIABLE_ARRAY || variable->kind == VARIABLE_TABLE;
}

/* How many of a kernel's arrays it is: one if it stands bare, and then one if it is indexed. */
static inline unsigned variable_array_count(const Variable *variable) {
    return (variable->kind == VARIABLE_ARRAY) + variable->indexed;
}

bool scope_is_untyped(const Scope *scope);

/* Adds the names of an instance's parameters to an empty table, which the caller frees, and binds each. */
void instance_bind(const Instance *instance, Table *names, Variable variables[MOST_PARAMETERS], Status *status);

/* Fails at the first variable that is not among the parameters. */
bool check_parameters_cover(Expr *root, const Table *parameters, Status *status);

/* The caller frees the graph, whatever happens. */
bool check_expr(Library *library, Expr *root, const Scope *scope, Graph *graph, Status *status);

/* A result's default types follow from what it depends on, and from its output. */
enum { WIDE_FLOAT = 1, WIDE_INTEGER = 2 };
static inline unsigned width_of(Component component) {
    if (component == F64) return WIDE_FLOAT;
    return component == I64 ? WIDE_INTEGER : 0;
}
/* Sets the flags of each result. */
bool check_defaults(Expr *root, const Scope *scope, uint8_t *widths, Status *status);
/* Of a cast, or of the casts that a derivative came from. */
unsigned check_cast_width(const Expr *expr);

#define TYPE_UNKNOWN ((Type){.structure = STRUCTURE_COUNT})
static inline bool type_is_known(Type type) { return type.structure != STRUCTURE_COUNT; }

/* An expression's nodes, as expr_list_nested gives them, and the type of each. Under a DERIVED node some are unknown.
 */
typedef struct {
    ExprList list;
    Type *types;
    size_t steps; /* that checking them took */
} Parts;

/* The caller frees the parts, whatever happens. */
bool check_parts(Library *library, Expr *root, const Scope *scope, Parts *parts, Status *status);
void parts_free(Parts *parts);

/* The first row from this one on, of its name, that takes these types, or NULL. */
const Builtin *check_find_row(const Builtin *row, const Type *types, size_t count);

#endif
