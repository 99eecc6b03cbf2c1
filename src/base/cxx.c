#include "base/cxx.h"

#include <string.h>

enum { LONGEST_DELIMITER = 16 }; /* of a raw string */

/* What is left to read. */
typedef struct {
    const char *at, *limit;
} Reader;

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || c & 0x80;
}

static bool is_alphanumeric(char c) { return is_letter(c) || is_digit(c); }
static bool is_among(char c, const char *set) { return c && strchr(set, c); }
static bool has_byte(const Reader *reader, ptrdiff_t ahead) { return ahead < reader->limit - reader->at; }
static bool has_more(const Reader *reader) { return has_byte(reader, 0); }

/* Gives 0 past the end. */
static char peek(const Reader *reader, ptrdiff_t ahead) {
    if (!has_byte(reader, ahead)) return 0;
    return reader->at[ahead];
}

static bool accept_bytes(Reader *reader, const char *bytes, size_t size) {
    if ((size_t)(reader->limit - reader->at) < size || memcmp(reader->at, bytes, size) != 0) return false;
    reader->at += size;
    return true;
}

static bool accept(Reader *reader, const char *text) { return accept_bytes(reader, text, strlen(text)); }

/* A backslash at the end of a line joins the next to it. */
static bool accept_splice(Reader *reader) { return accept(reader, "\\\n") || accept(reader, "\\\r\n"); }

/* Between tokens a backslash can mean nothing else, so blanks may follow it. */
static bool accept_padded_splice(Reader *reader) {
    if (peek(reader, 0) != '\\') return false;
    ptrdiff_t ahead = 1;
    while (is_among(peek(reader, ahead), " \t\r")) ahead++;
    if (peek(reader, ahead) != '\n') return false;
    reader->at += ahead + 1;
    return true;
}

static void skip_line_comment(Reader *reader) {
    while (has_more(reader) && *reader->at != '\n')
        if (!accept_splice(reader)) reader->at++;
}

static void skip_block_comment(Reader *reader) {
    while (has_more(reader) && !accept(reader, "*/")) reader->at++;
}

/* Gives whether a line ended. A comment counts as one space, however many lines it has. */
static bool skip_blanks(Reader *reader) {
    bool new_line = false;
    for (;;) {
        if (accept(reader, "\n"))
            new_line = true;
        else if (is_among(peek(reader, 0), " \t\r\f\v"))
            reader->at++;
        else if (accept(reader, "//"))
            skip_line_comment(reader);
        else if (accept(reader, "/*"))
            skip_block_comment(reader);
        else if (!accept_padded_splice(reader))
            return new_line;
    }
}

/* A quote that is left open, as in `#error don't`, ends with its line. */
static CxxKind read_quoted(Reader *reader) {
    char quote = *reader->at++;
    while (has_more(reader) && *reader->at != '\n') {
        if (accept_splice(reader)) continue;
        char byte = *reader->at++;
        if (byte == quote) break;
        if (byte == '\\' && has_more(reader)) reader->at++;
    }
    return CXX_STRING;
}

/* raw-string = '"' delimiter "(" bytes ")" delimiter '"' */
static CxxKind read_raw_string(Reader *reader) {
    const char *delimiter = reader->at + 1;
    int size = 0;
    while (size < LONGEST_DELIMITER && has_byte(reader, size + 1) && !is_among(delimiter[size], " ()\\\n")) size++;
    if (peek(reader, size + 1) != '(') return read_quoted(reader);

    char closing[LONGEST_DELIMITER + 2] = ")";
    memcpy(closing + 1, delimiter, (size_t)size);
    closing[size + 1] = '"';
    while (has_more(reader) && !accept_bytes(reader, closing, (size_t)size + 2)) reader->at++;
    return CXX_STRING;
}

static CxxKind read_word_or_raw_string(Reader *reader) {
    CxxToken word = {.start = reader->at};
    while (is_alphanumeric(peek(reader, 0))) reader->at++;
    word.length = (int)(reader->at - word.start);
    if (peek(reader, 0) == '"' && cxx_is(word, "R LR uR UR u8R")) return read_raw_string(reader);
    return CXX_WORD;
}

/* As the preprocessor sees a number: with any suffix, signs in its exponent, and separators between its digits. */
static CxxKind read_number(Reader *reader) {
    for (;;) {
        char byte = peek(reader, 0), next = peek(reader, 1);
        if (is_among(byte, "eEpP") && is_among(next, "+-"))
            reader->at += 2;
        else if (is_alphanumeric(byte) || byte == '.' || (byte == '\'' && is_alphanumeric(next)))
            reader->at++;
        else
            return CXX_NUMBER;
    }
}

static CxxKind read_symbol(Reader *reader) {
    static const char *const longest_first[] = {
        "<<=", ">>=", "::", "->", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||",
        "++",  "--",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "##"};
    for (size_t i = 0; i < sizeof longest_first / sizeof *longest_first; i++)
        if (*reader->at == *longest_first[i] && accept(reader, longest_first[i])) return CXX_SYMBOL;
    reader->at++;
    return CXX_SYMBOL;
}

/* A header's name has neither comments nor escapes in it. */
static bool accept_header(Reader *reader) {
    if (!is_among(peek(reader, 0), "<\"")) return false;
    ptrdiff_t ahead = 1;
    while (has_byte(reader, ahead) && !is_among(reader->at[ahead], ">\"\n")) ahead++;
    if (!is_among(peek(reader, ahead), ">\"")) return false;
    reader->at += ahead + 1;
    return true;
}

static CxxKind read_token(Reader *reader, bool after_include) {
    if (!has_more(reader)) return CXX_SYMBOL;
    if (after_include && accept_header(reader)) return CXX_HEADER;
    char byte = *reader->at;
    if (is_letter(byte)) return read_word_or_raw_string(reader);
    if (is_digit(byte) || (byte == '.' && is_digit(peek(reader, 1)))) return read_number(reader);
    if (byte == '"' || byte == '\'') return read_quoted(reader);
    return read_symbol(reader);
}

static CxxToken read_after(CxxToken previous, bool at_start) {
    Reader reader = {.at = cxx_end(previous), .limit = previous.limit};
    bool opens_line = skip_blanks(&reader) || at_start;
    bool after_include = !opens_line && previous.names_directive && cxx_is(previous, "include include_next");
    CxxToken token = {.start = reader.at, .limit = reader.limit, .opens_line = opens_line};
    token.kind = read_token(&reader, after_include);
    token.length = (int)(reader.at - token.start);
    token.in_directive = opens_line ? cxx_is(token, "#") : previous.in_directive;
    token.names_directive = !opens_line && previous.opens_line && previous.in_directive;
    return token;
}

CxxToken cxx_first_of(const char *text, size_t size) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    Reader reader = {.at = text, .limit = text + size};
    accept(&reader, byte_order_mark);
    return read_after((CxxToken){.start = reader.at, .limit = reader.limit}, true);
}

CxxToken cxx_first(const char *text) { return cxx_first_of(text, strlen(text)); }
CxxToken cxx_next(CxxToken token) { return read_after(token, false); }

CxxToken cxx_next_code(CxxToken token) {
    CxxToken next = cxx_next(token);
    if (token.in_directive && next.opens_line)
        return (CxxToken){.start = cxx_end(token), .limit = token.limit, .in_directive = true};
    if (token.in_directive) return next;
    for (int depth = 0; next.length && (next.in_directive || depth); next = cxx_next(next)) {
        if (!next.opens_line || !next.in_directive) continue;
        CxxToken name = cxx_next(next);
        depth += depth ? cxx_is(name, "if ifdef ifndef") - cxx_is(name, "endif") : cxx_is(name, "else elif");
    }
    return next;
}

CxxToken cxx_closing(CxxToken token) {
    char open = *token.start, close = strchr("(){}[]", open)[1];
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

bool cxx_same(CxxToken a, CxxToken b) { return a.length == b.length && !memcmp(a.start, b.start, (size_t)a.length); }
bool cxx_is_word(CxxToken token) { return token.kind == CXX_WORD; }

/* The parameters are the parentheses that come last. Any before them belong to an attribute or a macro. */
bool cxx_read_function(CxxToken token, CxxFunction *function) {
    CxxToken name = {0}, previous = {0};
    *function = (CxxFunction){0};
    for (; token.length && !cxx_is(token, "; { } ="); previous = token, token = cxx_next_code(token)) {
        if (cxx_is(token, "noexcept") || (function->close.length && cxx_is(token, "-> void"))) continue;
        CxxToken open = token;
        if (cxx_is(open, "(")) token = cxx_closing(open);
        bool has_parameters =
            cxx_is(open, "(") && name.length && !cxx_is(name, "__launch_bounds__ __maxnreg__ __attribute__");
        *function = has_parameters ? (CxxFunction){name, open, .close = token} : (CxxFunction){0};
        if (!name.length || (cxx_is_word(open) && !cxx_is(previous, "##"))) name = open;
        name.length = (int)(cxx_end(token) - name.start);
    }
    function->last = cxx_is(token, "{") ? cxx_closing(token) : token;
    return function->close.length && !cxx_is(token, "} =");
}
