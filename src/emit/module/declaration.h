/* Reads one declaration, of a namespace or a class, from the look of its tokens. */
#ifndef DEW_EMIT_MODULE_DECLARATION_H
#define DEW_EMIT_MODULE_DECLARATION_H

#include "base/cxx.h"
#include "base/table.h"

/* What a declaration says outside its brackets, or what some body of a macro has. */
enum {
    SAYS_DEVICE = 1 << 0, /* __device__, __constant__ or __managed__ */
    SAYS_GLOBAL = 1 << 1,
    SAYS_SHARED = 1 << 2,
    SAYS_CONST = 1 << 3,
    SAYS_CONSTEXPR = 1 << 4,
    SAYS_TYPE = 1 << 5, /* typedef or using */
    SAYS_CLASS = 1 << 6,
    SAYS_TEMPLATE = 1 << 7,
    SAYS_EXTERN = 1 << 8,
    SAYS_VIRTUAL = 1 << 9,
    /* Only a macro has these. */
    SAYS_LAUNCH = 1 << 10,
    SAYS_NAMESPACE = 1 << 11,
    SAYS_OPEN = 1 << 12, /* more braces than it closes */
    SAYS_CLOSE = 1 << 13,
    SAYS_ALL = 1 << 14,     /* it needs no semicolon after it */
    SAYS_NOTHING = 1 << 15, /* of the device, in some definition */
    ON_DEVICE = SAYS_DEVICE | SAYS_GLOBAL | SAYS_SHARED,
};

static inline bool has_name(const Table *table, CxxToken name) {
    return name.length && table_find(table, name.start, (size_t)name.length) != NOT_FOUND;
}

/* The macros so far are a table, with those flags as each one's value. */
unsigned macro_flags(const Table *macros, CxxToken name);
void macro_define(Table *macros, CxxToken name, Status *status);

typedef enum {
    DECLARES_FUNCTION,
    DECLARES_DATA,  /* variables, types, or both */
    DECLARES_MACRO, /* whatever a macro's call stands for */
} DeclarationKind;

typedef struct {
    DeclarationKind kind;
    unsigned says;
    CxxToken first, last;
    CxxToken body;   /* the "{" of a class, or empty */
    CxxToken tag;    /* the name of that class or enumeration, or empty */
    bool is_default; /* it ends in "= default" or "= delete" */
    bool is_member;  /* it defines a member outside its class, whose name is then its own */
    uint32_t first_name;
} Declaration;

typedef LIST(CxxToken) TokenList;

/* What the text has declared so far. */
typedef struct {
    Table macros, constants;
} Known;

/* It adds the names that are declared, from `first_name` on. */
Declaration declaration_read(CxxToken first, const Known *known, TokenList *names, Status *status);

#endif
