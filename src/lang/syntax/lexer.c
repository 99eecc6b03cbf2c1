#include "lang/syntax/lexer.h"

#include <string.h>

#include "base/number.h"

static const char *const reserved[] = {"let", "if", "then", "else", "and", "or", "not", "for", "true", "false"};
static const char *const long_symbols[] = {"<=", ">=", "==", "!=", "~=", "<<", ">>", "//"};

/* A spelling stands before any that it begins with. */
static const struct {
    const char *text, *instead;
} mistakes[] = {
    {"**", "^"},      {"&&", "and"},
    {"||", "or"},     {"<>", "!="},
    {"=<", "<="},     {"=>", ">="},
    {"!", "not"},     {"−", "-"},
    {"–", "-"},       {"—", "-"},
    {"×", "*"},       {"·", "*"},
    {"⋅", "*"},       {"÷", "/"},
    {"≤", "<="},      {"≥", ">="},
    {"≠", "!="},      {"²", "^2"},
    {"³", "^3"},      {"π", "pi()"},
    {"√", "sqrt(x)"}, {"?", "if c then a else b"},
};

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_letter(char c) { return c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
static bool starts(const char *text, const char *with) { return *text == *with && !strncmp(text, with, strlen(with)); }

static const char *skip_digits(const char *at) {
    while (is_digit(*at)) at++;
    return at;
}

static const char *skip_name(const char *at) {
    while (is_letter(*at) || is_digit(*at)) at++;
    return at;
}

static size_t space_size(const char *at) {
    return *at == ' ' || (*at >= '\t' && *at <= '\r') ? 1 : starts(at, "\xC2\xA0") ? 2 : 0;
}

static const char *skip_space(const char *at, const char *end) {
    for (;;) {
        if (space_size(at))
            at += space_size(at);
        else if (starts(at, "--") && (at + 2 == end || space_size(at + 2)))
            while (at < end && *at != '\n' && *at != '\r') at++;
        else
            return at;
    }
}

static bool is_reserved(const char *text, size_t size) {
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (strlen(reserved[i]) == size && !memcmp(reserved[i], text, size)) return true;
    return false;
}

bool lexer_is_name(const char *text, size_t size) {
    return is_letter(*text) && skip_name(text) == text + size && !is_reserved(text, size);
}

static int hex_digit(char c) {
    return is_digit(c) ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : c >= 'A' && c <= 'F' ? c - 'A' + 10 : -1;
}

static const char *read_hex(Token *token, Status *status) {
    const char *at = token->text + 2;
    uint64_t bits = 0;
    for (; hex_digit(*at) >= 0; at++) {
        if (bits >> 60) place_fail(token->place, status, "this hex number has more than 64 bits");
        bits = bits << 4 | (uint64_t)hex_digit(*at);
    }
    token->kind = TOKEN_HEX;
    token->value.whole = (int64_t)bits;
    return at;
}

/* As in Lua, an integer too large for 64 bits is read as a float. */
static const char *read_decimal(Token *token) {
    const char *at = token->text;
    int64_t whole = 0;
    bool overflow = false;
    for (; is_digit(*at); at++)
        overflow |= __builtin_mul_overflow(whole, 10, &whole) || __builtin_add_overflow(whole, *at - '0', &whole);
    const char *digits_end = at;
    if (*at == '.') at = skip_digits(at + 1);
    if (*at == 'e' || *at == 'E') {
        const char *exponent = at + 1 + (at[1] == '+' || at[1] == '-');
        if (is_digit(*exponent)) at = skip_digits(exponent);
    }
    token->kind = at == digits_end && !overflow ? TOKEN_INTEGER : TOKEN_FLOAT;
    token->value = token->kind == TOKEN_FLOAT ? (Scalar){.real = number_read(token->text)} : (Scalar){.whole = whole};
    return at;
}

static const char *read_number(Token *token, Status *status) {
    const char *text = token->text;
    bool hex = text[0] == '0' && (text[1] == 'x' || text[1] == 'X') && hex_digit(text[2]) >= 0;
    const char *end = hex ? read_hex(token, status) : read_decimal(token);
    int size = (int)size_min((size_t)(end - text), 40), glued = (int)size_min((size_t)(skip_name(end) - end), 40);
    Place after = {token->place.source, token->place.offset + (uint32_t)(end - text)};
    if (glued == 1 && *end == 'f' && memchr(text, '.', (size_t)size))
        place_fail(after, status, "a number takes no suffix (write '%.*s')", size, text);
    else if (glued && !is_reserved(end, (size_t)glued))
        place_fail(after, status, "an operator is missing (write '%.*s * %.*s')", size, text, glued, end);
    else if (*end == '.' && !is_letter(end[1]))
        place_fail(token->place, status, "malformed number");
    return end;
}

/* The code point of a UTF-8 character of several bytes, or 0. It tells of what cannot be seen, or looks like ASCII. */
static uint32_t read_wide_character(const char *text, int *size) {
    const unsigned char *at = (const unsigned char *)text;
    if (*at < 0xC2 || *at > 0xF4) return 0;
    *size = *at < 0xE0 ? 2 : *at < 0xF0 ? 3 : 4;
    uint32_t point = *at & (0x7FU >> *size);
    for (int i = 1; i < *size; i++) {
        if ((at[i] & 0xC0) != 0x80) return 0;
        point = point << 6 | (at[i] & 0x3FU);
    }
    return point;
}

static const char *read_symbol(Token *token, Status *status) {
    const char *at = token->text;
    token->kind = TOKEN_SYMBOL;
    for (size_t i = 0; i < COUNT_OF(long_symbols); i++)
        if (starts(at, long_symbols[i])) return at + 2;
    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        if (starts(at, mistakes[i].text))
            place_fail(token->place, status, "unexpected '%s' (write '%s')", mistakes[i].text, mistakes[i].instead);
    int size = 1;
    uint32_t point = read_wide_character(at, &size);
    if (point)
        place_fail(token->place, status, "unexpected character '%.*s' (U+%04X)", size, at, point);
    else if (*at < '!' || *at > '~')
        place_fail(token->place, status, "unexpected character (byte 0x%02X)", (unsigned char)*at);
    else if (!strchr("+-*/%^&|~<>=(),;.[]", *at))
        place_fail(token->place, status, "unexpected character '%c'", *at);
    return at + 1;
}

Token lexer_next(Place from, Status *status) {
    const char *text = from.source->text, *end = text + from.source->size;
    const char *at = skip_space(text + from.offset, end), *after;
    Token token = {TOKEN_END, 0, at, {from.source, (uint32_t)(at - text)}, {0}};
    if (at == end) return token;
    if (is_letter(*at)) {
        after = skip_name(at);
        token.kind = is_reserved(at, (size_t)(after - at)) ? TOKEN_SYMBOL : TOKEN_NAME;
    } else if (is_digit(at[0]) || (at[0] == '.' && is_digit(at[1]))) {
        after = read_number(&token, status);
    } else {
        after = read_symbol(&token, status);
    }
    token.size = (uint32_t)(after - at);
    if (!status_ok(status)) token.kind = TOKEN_END;
    return token;
}
