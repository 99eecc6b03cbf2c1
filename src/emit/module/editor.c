/* What the stages share. */
#include "emit/module/stages.h"

void editor_copy_to(Editor *editor, const char *end) {
    if (end <= editor->copied) return;
    buffer_add(editor->out, editor->copied, (size_t)(end - editor->copied));
    editor->copied = end;
}

void editor_drop(Editor *editor, CxxToken token) {
    editor_copy_to(editor, token.start);
    for (; editor->copied < cxx_end(token); editor->copied++)
        buffer_put(editor->out, *editor->copied == '\n' ? "\n" : " ");
}

void editor_repeat(Editor *editor, const char *start, const char *end) {
    for (CxxToken token = cxx_first_of(start, (size_t)(end - start)); token.length; token = cxx_next(token)) {
        if (token.start != start) buffer_put(editor->out, " ");
        buffer_add(editor->out, token.start, (size_t)token.length);
        start = cxx_end(token);
    }
}

CxxToken last_of_directive(CxxToken token) {
    while (cxx_next_code(token).length) token = cxx_next_code(token);
    return token;
}

CxxToken macro_defined_by(CxxToken hash) {
    CxxToken name = cxx_next_code(hash);
    return cxx_is(name, "define") ? cxx_next_code(name) : (CxxToken){0};
}

CxxToken macro_head_end(CxxToken name) { return *cxx_end(name) == '(' ? cxx_closing(cxx_next(name)) : name; }

/* opening = "extern" string "{" | ["inline"] "namespace" [name {"::" name}] "{" */
static CxxToken find_opening(CxxToken token) {
    if (cxx_is(token, "extern")) {
        CxxToken language = cxx_next_code(token);
        return language.kind == CXX_STRING ? cxx_next_code(language) : (CxxToken){0};
    }
    if (cxx_is(token, "inline")) token = cxx_next_code(token);
    if (!cxx_is(token, "namespace")) return (CxxToken){0};
    token = cxx_next_code(token);
    while (cxx_is_word(token) && cxx_is(cxx_next_code(token), "::")) token = cxx_next_code(cxx_next_code(token));
    return cxx_is_word(token) ? cxx_next_code(token) : token;
}

enum { LONGEST_SPACE = 1024 };

CxxToken nesting_enter(Nesting *nesting, Table *spaces, CxxToken first, Status *status) {
    CxxToken brace = find_opening(first);
    if (!cxx_is(brace, "{") || !status_ok(status)) return (CxxToken){0};
    Buffer name = buffer_new(status);
    /* C linkage leaves the namespace out of a symbol. */
    if (!cxx_is(first, "extern")) buffer_put(&name, table_key(spaces, nesting_space(nesting)));
    size_t outer = buffer_size(&name);
    for (CxxToken token = first; token.start < brace.start; token = cxx_next_code(token))
        if (cxx_is_word(token) && !cxx_is(token, "extern inline namespace"))
            buffer_format(&name, "%.*s::", token.length, token.start);
    if (buffer_size(&name) == outer && !cxx_is(first, "extern")) buffer_put(&name, UNNAMED_SPACE "::");
    if (buffer_size(&name) > LONGEST_SPACE)
        status_fail(status, "a namespace's whole name is past the limit of %d characters", LONGEST_SPACE);
    uint32_t space = table_add(spaces, buffer_text(&name), buffer_size(&name), status);
    buffer_free(&name);
    return status_ok(status) && LIST_PUSH(*nesting, space, status) ? brace : (CxxToken){0};
}
