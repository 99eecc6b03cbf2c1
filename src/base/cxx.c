#include "base/cxx.h"

#include <string.h>

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c & 0x80; }

/* The length of the backslash and line end that join two lines, or 0. */
static int splice_at(const char *at) { return !strncmp(at, "\\\n", 2) ? 2 : !strncmp(at, "\\\r\n", 3) ? 3 : 0; }

static const char *skip_blanks(const char *at, bool *new_line) {
    for (;;) {
        if (*at && strchr(" \t\r\n\f\v", *at)) {
            *new_line |= *at++ == '\n';
        } else if (splice_at(at)) {
            at += splice_at(at);
        } else if (at[0] == '/' && at[1] == '/') {
            while (*at && *at != '\n') at += splice_at(at) ? splice_at(at) : 1;
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else {
            return at;
        }
    }
}

static const char *token_end(const char *start) {
    const char *at = start;
    if (*start == '"' || *start == '\'') {
        for (at++; *at && *at != '\n' && *at != *start; at++) at += *at == '\\' && at[1];
        return at + (*at == *start);
    }
    while (is_letter(*at) || is_digit(*at) || (*at == '\'' && is_digit(*start))) at++;
    return at > start ? at : at + (*at != 0) + (at[0] == '#' && at[1] == '#');
}

static CxxToken read_token(const char *at, bool new_line, bool in_directive) {
    at = skip_blanks(at, &new_line);
    return (CxxToken){at, (int)(token_end(at) - at), new_line, new_line ? *at == '#' : in_directive};
}

CxxToken cxx_first(const char *text) { return read_token(text, true, false); }
CxxToken cxx_next(CxxToken token) { return read_token(cxx_end(token), false, token.in_directive); }

CxxToken cxx_next_code(CxxToken token) {
    CxxToken next = cxx_next(token);
    if (token.in_directive) return next.opens_line ? (CxxToken){cxx_end(token), .in_directive = true} : next;
    for (int depth = 0; next.length && (next.in_directive || depth); next = cxx_next(next)) {
        if (!next.opens_line || !next.in_directive) continue;
        CxxToken name = cxx_next(next);
        depth += depth ? cxx_is(name, "if ifdef ifndef") - cxx_is(name, "endif") : cxx_is(name, "else elif");
    }
    return next;
}

CxxToken cxx_closing(CxxToken token) {
    char open = *token.start, close = open == '(' ? ')' : '}';
    for (int depth = 0; token.length; token = cxx_next_code(token))
        if (!(depth += (*token.start == open) - (*token.start == close))) break;
    return token;
}

bool cxx_is(CxxToken token, const char *words) {
    while (*words) {
        size_t length = strcspn(words, " ");
        if (length == (size_t)token.length && !memcmp(words, token.start, length)) return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

bool cxx_is_word(CxxToken token) { return token.length && is_letter(*token.start); }

/* The parameters are the parentheses that come last. Any before them belong to an attribute or a macro. */
bool cxx_read_function(CxxToken token, CxxFunction *function) {
    CxxToken name = {0}, previous = {0};
    *function = (CxxFunction){0};
    for (; token.length && !cxx_is(token, "; { } ="); previous = token, token = cxx_next_code(token)) {
        if (cxx_is(token, "noexcept")) continue;
        CxxToken open = token;
        if (cxx_is(open, "(")) token = cxx_closing(open);
        bool has_parameters = cxx_is(open, "(") && name.length && !cxx_is(name, "__launch_bounds__ __attribute__");
        *function = has_parameters ? (CxxFunction){name, open, .close = token} : (CxxFunction){0};
        if (!name.length || (cxx_is_word(open) && !cxx_is(previous, "##"))) name = open;
        name.length = (int)(cxx_end(token) - name.start);
    }
    function->last = cxx_is(token, "{") ? cxx_closing(token) : token;
    return function->close.length && !cxx_is(token, "} =");
}
