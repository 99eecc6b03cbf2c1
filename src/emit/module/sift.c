/* Leaves the host's code out of a text. Declarations that say they are the device's stay, and so do the types,
 * constants and headers' device functions that those name, at any remove. The host's functions and variables go, in
 * classes too. Names are matched by their spelling alone, which may keep too much but never too little. */
#include <string.h>

#include "emit/module/declaration.h"
#include "emit/module/stages.h"

enum { MOST_NESTED_CLASSES = 32, LONGEST_PIECE = 64 };

/* A declaration outside any class, or a macro's body. */
typedef struct {
    Declaration declaration;
    uint32_t name_count, space;
    bool is_kept;
} Item;

/* One of the items that declare a name. */
typedef struct {
    uint32_t item, next; /* the latter counts from 1, as the name's own value in the table does */
} Link;

typedef struct {
    Portable *portable;
    Status *status;
    Known known;
    Table declared; /* the names of what may stay */
    Table hosts;    /* and of what cannot */
    Table const_types;
    TokenList names;
    LIST(Item) items;
    LIST(Link) links;
    LIST(uint32_t) unread; /* items that are kept, but whose own needs have not been looked at */
    const char *scanned;   /* how far macros have been noted */
    bool in_header;
} Sifter;

static void blank_token(CxxToken token) {
    for (char *at = (char *)token.start; at < cxx_end(token); at++)
        if (*at != '\n') *at = ' ';
}

/* Directives stay, but for pragmas, which are about the code that follows them. */
static void blank(const Declaration *declaration) {
    bool in_pragma = false;
    for (CxxToken token = declaration->first, next; token.start < cxx_end(declaration->last); token = next) {
        next = cxx_next(token);
        if (token.opens_line) in_pragma = token.in_directive && cxx_is(next, "pragma");
        if (in_pragma && !next.opens_line) token.length = (int)(next.start - token.start);
        if (!token.in_directive || in_pragma) blank_token(token);
    }
}

/* Items */

static void link_name(Sifter *sifter, CxxToken name) {
    uint32_t number = table_add(&sifter->declared, name.start, (size_t)name.length, sifter->status);
    if (number == NOT_FOUND) return;
    uint32_t *latest = &sifter->declared.entries.items[number].value;
    Link link = {.item = sifter->items.count - 1, .next = *latest};
    if (LIST_PUSH(sifter->links, link, sifter->status)) *latest = sifter->links.count;
}

static void keep(Sifter *sifter, uint32_t number) {
    if (sifter->items.items[number].is_kept) return;
    sifter->items.items[number].is_kept = true;
    (void)LIST_PUSH(sifter->unread, number, sifter->status);
}

static void note_directive(Sifter *sifter, CxxToken hash) {
    if (cxx_is(cxx_next_code(hash), "line"))
        sifter->in_header = !cxx_is(last_of_directive(hash), "\"module\" \"include\"");
    CxxToken name = macro_defined_by(hash);
    if (!name.length || hash.start < sifter->scanned) return;
    sifter->scanned = cxx_end(name);
    macro_define(&sifter->known.macros, name, sifter->status);
    Item item = {.declaration = {.kind = DECLARES_MACRO, .first = name, .last = last_of_directive(name)}};
    if (LIST_PUSH(sifter->items, item, sifter->status)) link_name(sifter, name);
}

static void note_inner_directives(Sifter *sifter, const Declaration *declaration) {
    for (CxxToken token = declaration->first; token.start < declaration->last.start; token = cxx_next(token))
        if (opens_directive(token)) note_directive(sifter, token);
}

/* Whose a declaration is */

static bool is_host_function(const Declaration *declaration) {
    unsigned stays = ON_DEVICE | SAYS_CONSTEXPR | SAYS_VIRTUAL;
    return declaration->kind == DECLARES_FUNCTION && !(declaration->says & stays) && !declaration->is_default;
}

static bool is_hosts_name(const Sifter *sifter, CxxToken name) {
    CxxToken next = cxx_next(name);
    if (cxx_is(name, "std")) return cxx_is(next, "::") && !prelude_has_standard(cxx_next(next));
    if (cxx_is(name, "atoi atof atol getenv rand time sysconf")) return cxx_is(next, "(");
    return has_name(&sifter->hosts, name) && !has_name(&sifter->declared, name) &&
           !has_name(&sifter->known.macros, name);
}

/* Such a constant or assertion is the host's, even if a kernel has a variable of its name. */
static bool needs_host(const Sifter *sifter, const Declaration *declaration) {
    bool in_value = cxx_is(declaration->first, "static_assert");
    CxxToken previous = {0};
    for (CxxToken token = declaration->first; token.start < declaration->last.start; token = cxx_next(token)) {
        bool counts = cxx_is(token, "std") || (in_value && cxx_is_word(token) && !cxx_is(previous, ". -> ::"));
        if (counts && is_hosts_name(sifter, token)) return true;
        in_value |= cxx_is(token, "=") && declaration->kind == DECLARES_DATA && !(declaration->says & SAYS_TEMPLATE);
        previous = token;
    }
    return false;
}

static bool is_known_space(const Sifter *sifter, CxxToken name) {
    if (cxx_is(name, "std cooperative_groups")) return !cxx_is(cxx_next_code(name), "::");
    if (cxx_is(name, "::")) name = cxx_next_code(name);
    return has_name(&sifter->declared, name);
}

/* A header serves many files, and what this one does not call need not compile. */
static bool is_library_function(const Sifter *sifter, const Declaration *declaration) {
    if (!sifter->in_header || declaration->kind != DECLARES_FUNCTION || declaration->says & SAYS_GLOBAL) return false;
    if (sifter->names.count == declaration->first_name) return false;
    CxxToken name = sifter->names.items[declaration->first_name];
    return !cxx_is(name, "operator") && !has_name(&sifter->known.macros, name);
}

typedef enum { NEVER, IF_NAMED, ALWAYS } Need;

static Need need_of_macro_call(unsigned says) {
    if (says & (ON_DEVICE | SAYS_NAMESPACE | SAYS_CLOSE)) return ALWAYS;
    if (says & SAYS_OPEN && says & SAYS_CONST) return ALWAYS;
    bool may_declare = says & (SAYS_TYPE | SAYS_CLASS | SAYS_CONSTEXPR);
    return may_declare && !(says & SAYS_LAUNCH) ? ALWAYS : NEVER;
}

static Need need_of(const Sifter *sifter, const Declaration *declaration) {
    CxxToken first = declaration->first, second = cxx_next_code(first);
    if (declaration->says & ON_DEVICE) return is_library_function(sifter, declaration) ? IF_NAMED : ALWAYS;
    if (declaration->kind == DECLARES_MACRO) return need_of_macro_call(declaration->says);
    if (macro_flags(&sifter->known.macros, first) & (SAYS_TYPE | SAYS_CLASS))
        return need_of_macro_call(declaration->says);
    bool calls_macro = has_name(&sifter->known.macros, first) && cxx_is(second, "(") && cxx_is(declaration->last, ";");
    if (calls_macro && declaration->says & (SAYS_CONST | SAYS_CONSTEXPR) && !(declaration->says & SAYS_LAUNCH))
        return ALWAYS;
    if (cxx_is(first, "using") && cxx_is(second, "namespace"))
        return is_known_space(sifter, cxx_next_code(second)) ? ALWAYS : NEVER;
    if (declaration->tag.length) return IF_NAMED;
    if (is_host_function(declaration) && !cxx_is(first, "static_assert")) return NEVER;
    if (needs_host(sifter, declaration)) return NEVER;
    if (cxx_is(first, "static_assert")) return ALWAYS;
    unsigned lasting = SAYS_CONST | SAYS_CONSTEXPR | SAYS_TYPE | SAYS_CLASS;
    bool lasts = declaration->says & lasting || has_name(&sifter->const_types, first) || cxx_is(first, "namespace");
    return lasts || declaration->is_default ? IF_NAMED : NEVER;
}

/* A virtual function has its place in the class's layout. */
static void blank_body(const Declaration *function) {
    CxxToken open = function->first;
    while (open.start < function->last.start && !cxx_is(open, "{")) open = cxx_next_code(open);
    CxxToken last = open;
    while (cxx_next(last).start < function->last.start) last = cxx_next(last);
    if (last.start > open.start) blank(&(Declaration){.first = cxx_next(open), .last = last});
}

/* With no type before its name it is a constructor, or else a macro's call, which may stand for a field. */
static bool may_be_macro_call(const Declaration *member, const Declaration *owner) {
    CxxToken first = member->first;
    return cxx_is(cxx_next_code(first), "(") && !cxx_is(first, "operator") && !cxx_same(first, owner->tag);
}

static void sift_members(Sifter *sifter, const Declaration *owner, unsigned depth) {
    CxxToken close = cxx_closing(owner->body);
    uint32_t name_count = sifter->names.count;
    for (CxxToken token = cxx_next(owner->body); token.start < close.start; token = cxx_next(token)) {
        if (token.in_directive || cxx_is(token, "public protected private : ; }")) continue;
        Declaration member = declaration_read(token, &sifter->known, &sifter->names, sifter->status);
        sifter->names.count = name_count;
        if (is_host_function(&member) && !may_be_macro_call(&member, owner))
            blank(&member);
        else if (member.kind == DECLARES_FUNCTION && (member.says & (ON_DEVICE | SAYS_VIRTUAL)) == SAYS_VIRTUAL)
            blank_body(&member);
        else if (member.body.length && depth < MOST_NESTED_CLASSES)
            sift_members(sifter, &member, depth + 1);
        token = member.last;
    }
}

static void note_name(Sifter *sifter, const Declaration *declaration, Need need, CxxToken name) {
    bool is_constant = declaration->kind == DECLARES_DATA && declaration->says & (SAYS_CONST | SAYS_CONSTEXPR);
    Table *table = NULL;
    if (need == NEVER) table = &sifter->hosts;
    if (need == IF_NAMED && is_constant)
        table = declaration->says & SAYS_TYPE ? &sifter->const_types : &sifter->known.constants;
    if (table && !declaration->is_member) table_add(table, name.start, (size_t)name.length, sifter->status);
    if (need == IF_NAMED) link_name(sifter, name);
    if (need == ALWAYS) table_add(&sifter->declared, name.start, (size_t)name.length, sifter->status);
}

/* Gives its last token. */
static CxxToken read_item(Sifter *sifter, CxxToken first, uint32_t space) {
    Item item = {.declaration = declaration_read(first, &sifter->known, &sifter->names, sifter->status)};
    const Declaration *declaration = &item.declaration;
    item.name_count = sifter->names.count - declaration->first_name;
    item.space = space;
    Need need = need_of(sifter, declaration);
    note_inner_directives(sifter, declaration);
    if (declaration->body.length) sift_members(sifter, declaration, 0);
    if (!LIST_PUSH(sifter->items, item, sifter->status)) return declaration->last;
    if (need == ALWAYS) keep(sifter, sifter->items.count - 1);
    if (need == IF_NAMED && declaration->tag.length) link_name(sifter, declaration->tag);
    for (uint32_t i = 0; i < item.name_count; i++)
        note_name(sifter, declaration, need, sifter->names.items[declaration->first_name + i]);
    return declaration->last;
}

static void note_space(Sifter *sifter, CxxToken first, CxxToken brace) {
    for (; first.start < brace.start; first = cxx_next_code(first))
        table_add(&sifter->declared, first.start, (size_t)first.length, sifter->status);
}

static void read_items(Sifter *sifter) {
    Portable *portable = sifter->portable;
    Nesting nesting = {0};
    for (CxxToken token = cxx_first(buffer_text(&portable->blanked)); token.length && status_ok(sifter->status);
         token = cxx_next(token)) {
        if (opens_directive(token)) note_directive(sifter, token);
        if (!token.in_directive && cxx_is(token, "}") && nesting.count) nesting.count--;
        if (token.in_directive || cxx_is(token, "; }")) continue;
        CxxToken brace = nesting_enter(&nesting, &portable->spaces, token, sifter->status);
        if (brace.length) note_space(sifter, token, brace);
        token = brace.length ? brace : read_item(sifter, token, nesting_space(&nesting));
    }
    free(nesting.items);
}

/* What is needed */

static void keep_named(Sifter *sifter, CxxToken name) {
    uint32_t number = table_find(&sifter->declared, name.start, (size_t)name.length);
    if (number == NOT_FOUND) return;
    uint32_t *latest = &sifter->declared.entries.items[number].value;
    for (; *latest; *latest = sifter->links.items[*latest - 1].next)
        keep(sifter, sifter->links.items[*latest - 1].item);
}

/* A macro may paste any name together from such a piece. */
static void keep_pasted(Sifter *sifter, const Table *pieces) {
    for (uint32_t i = 0; i < sifter->declared.entries.count; i++) {
        const char *name = table_key(&sifter->declared, i);
        size_t size = strlen(name);
        for (size_t cut = 1; cut < size && cut <= LONGEST_PIECE; cut++) {
            bool starts = table_find(pieces, name, cut) != NOT_FOUND;
            if (starts || table_find(pieces, name + size - cut, cut) != NOT_FOUND)
                keep_named(sifter, (CxxToken){.start = name, .length = (int)size});
        }
    }
}

static void keep_all_named(Sifter *sifter, Table *pieces) {
    while (sifter->unread.count) {
        const Declaration *declaration = &sifter->items.items[sifter->unread.items[--sifter->unread.count]].declaration;
        CxxToken previous = {0};
        for (CxxToken token = declaration->first; token.start < cxx_end(declaration->last); token = cxx_next(token)) {
            if (cxx_is_word(token) && !cxx_is(previous, ". ->")) keep_named(sifter, token);
            if (cxx_is(previous, "##") || cxx_is(token, "##")) {
                CxxToken piece = cxx_is(token, "##") ? previous : token;
                table_add(pieces, piece.start, (size_t)piece.length, sifter->status);
            }
            previous = token;
        }
    }
}

static void keep_needed(Sifter *sifter) {
    Table pieces = {0};
    keep_all_named(sifter, &pieces);
    keep_pasted(sifter, &pieces);
    keep_all_named(sifter, &pieces);
    table_free(&pieces);
}

/* Writing */

static bool declares_variables(const Declaration *declaration) {
    unsigned otherwise = SAYS_SHARED | SAYS_GLOBAL | SAYS_TYPE | SAYS_TEMPLATE | SAYS_CONSTEXPR;
    bool is_elsewhere = declaration->says & SAYS_EXTERN && cxx_next_code(declaration->first).kind != CXX_STRING;
    return declaration->kind == DECLARES_DATA && declaration->says & SAYS_DEVICE && !(declaration->says & otherwise) &&
           !is_elsewhere && !declaration->is_member && cxx_is(declaration->last, ";");
}

/* Each gets a symbol, and a companion after it. */
static void write_variables(Sifter *sifter, Editor *editor, const Item *item) {
    const Declaration *declaration = &item->declaration;
    Portable *portable = sifter->portable;
    for (CxxToken token = declaration->first; token.length && !cxx_is(token, "{ = ;"); token = cxx_next_code(token))
        if (cxx_is(token, "static")) editor_drop(editor, token);
    editor_copy_to(editor, cxx_end(declaration->last));
    for (uint32_t i = 0; i < item->name_count; i++) {
        CxxToken name = sifter->names.items[declaration->first_name + i];
        buffer_format(editor->out, " DEW_VARIABLE(%u, %.*s)", portable->variables.count, name.length, name.start);
        (void)LIST_PUSH(portable->variables, ((PortableVariable){.name = name, .space = item->space}), sifter->status);
    }
}

/* A macro such as HOST_DEVICE may mean nothing unless the compiler is NVIDIA's. */
static void mark_functions(const Sifter *sifter, Editor *editor, const Declaration *declaration) {
    for (CxxToken token = declaration->first; token.start < declaration->last.start; token = cxx_next(token)) {
        unsigned says = token.in_directive ? 0 : macro_flags(&sifter->known.macros, token);
        if ((says & (ON_DEVICE | SAYS_NOTHING | SAYS_TEMPLATE | SAYS_ALL)) != (SAYS_DEVICE | SAYS_NOTHING)) continue;
        editor_copy_to(editor, token.start);
        buffer_put(editor->out, "__device__ ");
    }
}

static void write_items(Sifter *sifter) {
    Portable *portable = sifter->portable;
    for (uint32_t i = 0; i < sifter->items.count; i++) {
        const Item *item = &sifter->items.items[i];
        if (!item->is_kept && !item->declaration.first.in_directive) blank(&item->declaration);
    }
    Editor editor = {.out = &portable->sifted, .copied = buffer_text(&portable->blanked)};
    for (uint32_t i = 0; i < sifter->items.count; i++) {
        const Item *item = &sifter->items.items[i];
        if (!item->is_kept || item->declaration.first.in_directive) continue;
        if (declares_variables(&item->declaration))
            write_variables(sifter, &editor, item);
        else
            mark_functions(sifter, &editor, &item->declaration);
    }
    buffer_put(editor.out, editor.copied);
}

bool portable_sift(Portable *portable) {
    Sifter sifter = {.portable = portable, .status = portable->joined.status};
    read_items(&sifter);
    if (status_ok(sifter.status)) keep_needed(&sifter);
    if (status_ok(sifter.status)) write_items(&sifter);
    bool owns_half = table_find(&sifter.declared, "half", strlen("half")) != NOT_FOUND;
    table_free(&sifter.known.macros);
    table_free(&sifter.known.constants);
    table_free(&sifter.declared);
    table_free(&sifter.hosts);
    table_free(&sifter.const_types);
    free(sifter.names.items);
    free(sifter.items.items);
    free(sifter.links.items);
    free(sifter.unread.items);
    return owns_half;
}
