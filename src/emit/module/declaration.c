#include "emit/module/declaration.h"

#include "emit/module/stages.h"

static const char attributes[] = "__attribute__ __launch_bounds__ __align__ alignas __declspec decltype noexcept throw "
                                 "__cluster_dims__ __maxnreg__ _Pragma asm";
static const char class_keys[] = "struct class union enum";

static unsigned keyword_flags(CxxToken word) {
    static const struct {
        const char *words;
        unsigned flags;
    } keywords[] = {
        {"__device__ __constant__ __managed__", SAYS_DEVICE},
        {"__global__", SAYS_GLOBAL},
        {"__shared__ HIP_DYNAMIC_SHARED", SAYS_SHARED},
        {"const", SAYS_CONST},
        {"constexpr", SAYS_CONSTEXPR},
        {"typedef using", SAYS_TYPE},
        {class_keys, SAYS_CLASS},
        {"template", SAYS_TEMPLATE},
        {"extern", SAYS_EXTERN},
        {"virtual override", SAYS_VIRTUAL},
    };
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (cxx_is(word, keywords[i].words)) return keywords[i].flags;
    return 0;
}

/* Macros */

unsigned macro_flags(const Table *macros, CxxToken name) {
    return table_value(macros, name.start, (size_t)name.length);
}

static unsigned word_flags(const Table *macros, CxxToken word) {
    return cxx_is_word(word) ? keyword_flags(word) | macro_flags(macros, word) : 0;
}

static int macro_depth(const Table *macros, CxxToken name) {
    unsigned flags = macro_flags(macros, name);
    return !!(flags & SAYS_OPEN) - !!(flags & SAYS_CLOSE);
}

void macro_define(Table *macros, CxxToken name, Status *status) {
    CxxToken first = cxx_next_code(macro_head_end(name)), last = first;
    unsigned flags = 0;
    int depth = 0;
    for (CxxToken token = first; token.length; token = cxx_next_code(token)) {
        flags |= word_flags(macros, token) & ~(unsigned)SAYS_NOTHING;
        if (cxx_is(token, "<") && cxx_is(last, "<<")) flags |= SAYS_LAUNCH;
        if (cxx_is(token, "namespace") || (token.kind == CXX_STRING && cxx_is(last, "extern"))) flags |= SAYS_NAMESPACE;
        depth += cxx_is(token, "{") - cxx_is(token, "}") + macro_depth(macros, token);
        last = token;
    }
    if (!(flags & ON_DEVICE)) flags |= SAYS_NOTHING;
    flags &= ~(unsigned)(SAYS_OPEN | SAYS_CLOSE);
    if (depth) flags |= depth > 0 ? SAYS_OPEN : SAYS_CLOSE;
    /* A type's body needs a semicolon still. */
    if (cxx_is(last, "; {") || (cxx_is(last, "}") && !cxx_is(first, class_keys))) flags |= SAYS_ALL;
    uint32_t number = table_add(macros, name.start, (size_t)name.length, status);
    if (number != NOT_FOUND) macros->entries.items[number].value |= flags;
}

/* Declarations */

typedef struct {
    Declaration declaration;
    const Table *macros, *constants;
    const char *unclosed; /* up to here a "<" has no ">" */
    TokenList *names;
    Status *status;
    CxxToken token, previous;
    CxxToken word;      /* the latest that may be the name of what is declared, or empty */
    CxxToken qualifier; /* what stands before its "::", or empty */
    bool is_enum;
    bool in_value;         /* an initial value is being read, or what follows a function's parameters */
    bool has_initialisers; /* of a constructor */
} Reader;

static void advance(Reader *reader) {
    reader->previous = reader->token;
    reader->token = cxx_next_code(reader->token);
}

static void add_name(Reader *reader, CxxToken name) {
    if (name.length) (void)LIST_PUSH(*reader->names, name, reader->status);
}

static void end_declarator(Reader *reader) {
    reader->declaration.is_member |= reader->qualifier.length > 0;
    add_name(reader, reader->qualifier.length ? reader->qualifier : reader->word);
    reader->word = reader->qualifier = (CxxToken){0};
}

/* From a "<" to its ">", unless it has none and so compares. */
static void skip_angles(Reader *reader) {
    CxxToken token = reader->token;
    if (token.start < reader->unclosed) return;
    for (int depth = 1; depth > 0;) {
        token = cxx_next_code(token);
        if (!token.length || cxx_is(token, "; { }")) {
            reader->unclosed = token.start;
            return;
        }
        depth += cxx_is(token, "<") - cxx_is(token, ">") - 2 * cxx_is(token, ">>");
        if (cxx_is(token, "(")) token = cxx_closing(token);
    }
    reader->token = token;
}

static void add_enumerators(Reader *reader, CxxToken close) {
    for (CxxToken token = reader->token, next; token.start < close.start; token = next) {
        next = cxx_next(token);
        if (cxx_is_word(next) && (cxx_is(token, "{ ,") || token.in_directive)) add_name(reader, next);
    }
}

/* From "operator" to the token before its parameters. */
static void read_operator(Reader *reader) {
    reader->word = reader->token;
    if (cxx_is(cxx_next_code(reader->token), "(")) advance(reader);
    while (reader->token.length && !cxx_is(cxx_next_code(reader->token), "( ; { }")) advance(reader);
    if (reader->token.length && !cxx_is(cxx_next_code(reader->token), "(")) reader->word = (CxxToken){0};
}

static void read_word(Reader *reader) {
    Declaration *declaration = &reader->declaration;
    CxxToken word = reader->token, next = cxx_next_code(word);
    unsigned flags = word_flags(reader->macros, word);
    if (reader->in_value) {
        declaration->says |= flags & SAYS_VIRTUAL;
        declaration->is_default |= cxx_is(reader->previous, "=") && cxx_is(word, "default delete");
        return;
    }
    declaration->says |= flags;
    reader->is_enum |= cxx_is(word, "enum");
    bool is_attribute = cxx_is(word, attributes) || cxx_is(reader->previous, class_keys);
    if (is_attribute && cxx_is(next, "(")) {
        reader->token = cxx_closing(next);
    } else if (cxx_is(word, "operator")) {
        if (!cxx_is(reader->previous, "::")) reader->qualifier = (CxxToken){0};
        read_operator(reader);
    } else if (!keyword_flags(word) && !cxx_is(word, "final __restrict__")) {
        reader->qualifier = cxx_is(reader->previous, ":: ~") ? reader->word : (CxxToken){0};
        reader->word = word;
    }
}

/* As in `ALIGNED(N) float x`, where no function's parameters could end. */
static bool is_attribute_macro(const Reader *reader, CxxToken close) {
    CxxToken next = cxx_next_code(close);
    if (!cxx_is_word(next) || cxx_is(next, "volatile override final try requires") || cxx_is(next, attributes))
        return false;
    if (!cxx_is(next, "const") && !has_name(reader->macros, next)) return true;
    return has_name(reader->macros, reader->word) && cxx_is_word(cxx_next_code(next));
}

/* They hold parameters; or a declarator, as in (*name)(int); or an initial value, as in size(4). */
static void read_parentheses(Reader *reader) {
    Declaration *declaration = &reader->declaration;
    CxxToken inner = cxx_next_code(reader->token), close = cxx_closing(reader->token);
    if (!reader->in_value && cxx_is(inner, "* &")) {
        reader->word = reader->qualifier = (CxxToken){0};
        for (; inner.start < close.start && !cxx_is(inner, "[ ("); inner = cxx_next_code(inner))
            if (cxx_is_word(inner)) reader->word = inner;
        end_declarator(reader);
    } else if (!reader->in_value && is_attribute_macro(reader, close)) {
        reader->word = reader->qualifier = (CxxToken){0};
    } else if (!reader->in_value && reader->word.length) {
        bool is_value = inner.kind == CXX_NUMBER || inner.kind == CXX_STRING || has_name(reader->constants, inner);
        bool follows_another = reader->names->count > declaration->first_name;
        bool is_function = !is_value && !follows_another && !(declaration->says & SAYS_TYPE);
        if (is_function) declaration->kind = DECLARES_FUNCTION;
        end_declarator(reader);
        reader->in_value = true;
    }
    reader->token = close;
}

static void name_class(Reader *reader) {
    Declaration *declaration = &reader->declaration;
    if (!declaration->tag.length) declaration->tag = reader->qualifier.length ? reader->qualifier : reader->word;
    reader->word = reader->qualifier = (CxxToken){0};
}

/* Gives whether they were a function's body, and so end the declaration. */
static bool read_braces(Reader *reader) {
    Declaration *declaration = &reader->declaration;
    CxxToken close = cxx_closing(reader->token);
    bool is_initialiser = reader->has_initialisers && (cxx_is_word(reader->previous) || cxx_is(reader->previous, ">"));
    bool is_body = declaration->kind == DECLARES_FUNCTION && !is_initialiser;
    if (declaration->kind != DECLARES_FUNCTION && !reader->in_value) {
        bool is_class = declaration->says & SAYS_CLASS && !declaration->body.length;
        if (is_class) name_class(reader);
        if (is_class && reader->is_enum) add_enumerators(reader, close);
        if (is_class && !reader->is_enum) declaration->body = reader->token;
        end_declarator(reader);
    }
    reader->token = close;
    return is_body;
}

static void read_symbol(Reader *reader) {
    Declaration *declaration = &reader->declaration;
    CxxToken symbol = reader->token;
    bool is_function = declaration->kind == DECLARES_FUNCTION;
    if (cxx_is(symbol, "(")) {
        read_parentheses(reader);
    } else if (cxx_is(symbol, "[")) {
        reader->token = cxx_closing(symbol);
    } else if (cxx_is(symbol, "<") && cxx_is_word(reader->previous)) {
        skip_angles(reader);
    } else if (cxx_is(symbol, ":") && !is_function && !reader->in_value && declaration->says & SAYS_CLASS) {
        name_class(reader);
    } else if (cxx_is(symbol, ":")) {
        reader->has_initialisers = is_function;
    } else if (cxx_is(symbol, "= ,") && !is_function) {
        bool lists_bases = declaration->tag.length && !declaration->body.length && !reader->is_enum;
        if (!lists_bases) end_declarator(reader);
        reader->in_value = cxx_is(symbol, "=");
    }
}

/* If it opens the braces of a table or a function, it lasts until they close. */
static Declaration read_macro_call(CxxToken name, const Table *macros, uint32_t first_name) {
    unsigned flags = macro_flags(macros, name);
    CxxToken end = name;
    for (int depth = flags & SAYS_OPEN && !(flags & SAYS_NAMESPACE); depth && end.length;) {
        end = cxx_next_code(end);
        depth += cxx_is(end, "{") - cxx_is(end, "}") + macro_depth(macros, end);
    }
    CxxToken next = cxx_next_code(end);
    CxxToken last = cxx_is(next, "(") ? cxx_closing(next) : end;
    return (Declaration){.kind = DECLARES_MACRO, .says = flags, .first = name, .last = last, .first_name = first_name};
}

/* The other branches of an #if may say what the first does not. */
static unsigned other_branches_flags(const Reader *reader) {
    unsigned flags = 0;
    int depth = 0;
    for (CxxToken token = reader->declaration.first; token.start < reader->token.start; token = cxx_next(token)) {
        if (token.in_directive) continue;
        if (cxx_is(token, "__global__")) flags |= SAYS_GLOBAL;
        depth += cxx_is(token, "( { =");
        if (!depth) flags |= word_flags(reader->macros, token) & ON_DEVICE;
    }
    return flags;
}

Declaration declaration_read(CxxToken first, const Known *known, TokenList *names, Status *status) {
    const Table *macros = &known->macros;
    if (macro_flags(macros, first) & (SAYS_ALL | SAYS_OPEN)) return read_macro_call(first, macros, names->count);
    Reader reader = {.declaration = {.kind = DECLARES_DATA, .first = first, .first_name = names->count},
                     .macros = macros,
                     .constants = &known->constants,
                     .unclosed = first.start,
                     .names = names,
                     .status = status,
                     .token = first};
    bool has_body = false;
    while (reader.token.length && !has_body && !cxx_is(reader.token, "; }")) {
        if (cxx_is_word(reader.token))
            read_word(&reader);
        else if (cxx_is(reader.token, "{"))
            has_body = read_braces(&reader);
        else
            read_symbol(&reader);
        if (!has_body) advance(&reader);
    }
    end_declarator(&reader);
    reader.declaration.says |= other_branches_flags(&reader);
    /* A "}" that is not its own closes what it stands in. */
    reader.declaration.last = !has_body && cxx_is(reader.token, "}") ? reader.previous : reader.token;
    return reader.declaration;
}
