/* The built-in functions and operators. Each is one row of the table in builtin_table.c, or several
 * neighbouring rows of one name, of which the first that fits a call is taken. */
#ifndef DEW_LANG_BUILTIN_H
#define DEW_LANG_BUILTIN_H

#include "lang/op.h"
#include "lang/source.h"
#include "lang/type.h"

/* The components that a row takes. All its arguments are first brought to one of them. */
typedef enum {
    FLOATS,     /* integers are converted */
    NUMBERS,    /* integers stay integers */
    INTEGERS,   /* the row does not fit floats */
    BOOLS,      /* the row fits bools alone */
    CONDITIONS, /* any scalar, as true or false */
} Domain;

typedef enum {
    FORM_PLAIN,
    FORM_ALIAS,     /* `body` is the name that it stands for */
    FORM_CHAIN,     /* takes two or more arguments, and folds them from the left */
    FORM_CAST,      /* to the component of its name */
    FORM_BITS,      /* the same bits as the other kind of number than its domain */
    FORM_CONSTRUCT, /* the structure of its name */
    FORM_PICK,      /* the component of its name */
    FORM_COLUMN,
    FORM_SELECT,
    FORM_BY_WIDTH, /* in a body: its first argument where that is of f32, and its second for f64 */
    FORM_ELEMENT,  /* a[i, ...] */
    FORM_SAMPLE,
    FORM_LENGTH,
    FORM_PLACE, /* the flat index of what a[i, ...] reads, or 0 if that is nothing */
    FORM_DEPOSIT,
    FORM_DEFAULTS, /* its first argument, as a result with the default types of its second: a literal of WIDE_ flags */
    FORM_HASH,
    FORM_NOISE, /* `body` names what takes the point, and 24 bits of the seed's hash as a float */
    FORM_DERIVATIVE,
    /* These differ from element to element, or from call to call, whatever their arguments. */
    FORM_SIZE,
    FORM_INDEX,
    FORM_RANDOM, /* `body` names what makes four floats of four random words */
} Form;

enum { NOISE_KEY_SHIFT = 8 };

/* The second arguments that a call from Lua writes into its formula. Other numbers are a kernel's arguments. */
typedef struct {
    uint8_t least, most; /* both 0 for none, and otherwise at least 1 */
    bool whole_floats;   /* 2.0 counts as 2 */
} Literals;

typedef struct {
    const char *name;
    /* Such as "vec3 v, a". A bare name is a scalar; `each` is a scalar or a vector, taken per component;
     * `vec` and `mat` have any size, the same throughout; `number` is complex, or a real made complex. */
    const char *parameters;
    Domain domain;
    /* A plain row is a primitive or has a body, written in dew. With neither, it applies the scalar
     * row of its name to each component. */
    Op op;
    const char *body;
    /* Written in dew over the parameters, their derivatives (`dx` for `x`) and the `result`. Without one, a row's
     * derivative follows from its body, or else is that of the first row of its name. A derivative can be printed, so
     * neither it nor a body that it follows from may call a row that has no name in the language. */
    const char *derivative;
    Form form;
    bool scalar_rule;   /* the derivative tests its operands, and so is applied to each component of vectors */
    bool optional;      /* its last parameter may be left out */
    bool inlined;       /* emitted source shows the body, which uses each parameter once, in place of a call */
    Literals literals;  /* on the first row of a name */
    const char *helper; /* its helper's name in emitted source, with # for the size, if not the usual one */
} Builtin;

extern const Builtin builtin_table[];
extern const size_t builtin_count;

/* The first row of a name, aliases followed; or NULL. */
const Builtin *builtin_find(const char *name, size_t size);
const Builtin *builtin_named(const char *name);
/* Whether it is offered to users. A name with `_` before it parses, but only a derivative writes it. */
static inline bool builtin_is_listed(const Builtin *row) { return row->name[0] != '.' && row->name[0] != '_'; }
/* What a row of FORM_CAST converts to. */
Component builtin_cast_component(const Builtin *row);
/* Whether its last parameter may be repeated. */
static inline bool builtin_takes_more(const Builtin *row) {
    return row->form == FORM_CHAIN || row->form == FORM_CONSTRUCT || row->form == FORM_ELEMENT ||
           row->form == FORM_SAMPLE || row->form == FORM_PLACE || row->form == FORM_HASH;
}
/* Whether its first operand is a whole array. */
static inline bool builtin_takes_array(const Builtin *row) {
    return row->form == FORM_ELEMENT || row->form == FORM_SAMPLE || row->form == FORM_LENGTH || row->form == FORM_PLACE;
}
/* The next row of the same name, or NULL. */
const Builtin *builtin_next(const Builtin *row);

enum { MOST_PARAMETERS = 5, MOST_SAMPLED_AXES = 3 };

typedef struct {
    const char *kind, *name; /* neither ends in a zero */
    size_t kind_size, name_size;
} Parameter;

size_t builtin_parameters(const Builtin *row, Parameter parameters[MOST_PARAMETERS]);
bool builtin_check_count(const Builtin *row, size_t count, Place place, Status *status);

typedef enum {
    PRECEDENCE_NONE,
    PRECEDENCE_OR,
    PRECEDENCE_AND,
    PRECEDENCE_BIT_OR,
    PRECEDENCE_BIT_AND,
    PRECEDENCE_TEST,
    PRECEDENCE_SHIFT,
    PRECEDENCE_SUM,
    PRECEDENCE_PRODUCT,
    PRECEDENCE_PREFIX,
    PRECEDENCE_POWER,
    PRECEDENCE_ATOM,
} Precedence;

/* `function` names the operator's rows. Those that begin with a dot have no name in the language. */
typedef struct {
    const char *symbol, *function;
    Precedence precedence;
} Operator;

const Operator *operator_find(const char *symbol, size_t size, bool prefix);
/* The operator that spells a built-in, or NULL. */
const Operator *operator_of(const Builtin *row);
/* The name that users know it by. */
const char *builtin_title(const Builtin *row);

#endif
