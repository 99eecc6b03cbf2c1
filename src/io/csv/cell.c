#include "io/csv/cell.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/number.h"
#include "base/status.h"

/* Room for the largest f64 with all its digits. A longer cell is a word. */
enum { MOST_NUMBER_BYTES = 500 };
/* After a plus, so many digits are a telephone number. */
enum { TELEPHONE_DIGITS = 9 };
/* An f64 holds every whole number up to this, and every power of ten up to that. */
#define MOST_EXACT (1ULL << 53)
enum { MOST_EXACT_POWER = 22 };
static const double powers[MOST_EXACT_POWER + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
/* An f64 holds any number of so many digits. */
enum { SURE_DIGITS = 15 };
/* The last power of five that fits 63 bits. */
enum { MOST_WIDE_POWER = 27 };

typedef unsigned __int128 Wide;

typedef struct {
    const char *at, *end;
} Scan;

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static Scan scan_trimmed(Cell cell) {
    Scan scan = {.at = cell.text, .end = cell.text + cell.size};
    while (scan.at < scan.end && *scan.at == ' ') scan.at++;
    while (scan.at < scan.end && scan.end[-1] == ' ') scan.end--;
    return scan;
}

static inline bool take(Scan *scan, const char *text) {
    size_t size = strlen(text);
    if ((size_t)(scan->end - scan->at) < size || memcmp(scan->at, text, size) != 0) return false;
    scan->at += size;
    return true;
}

static size_t take_digits(Scan *scan) {
    const char *start = scan->at, *at = start;
    while (is_digit(*at)) at++;
    scan->at = at;
    return (size_t)(at - start);
}

/* Gives '-', '+' or 0. */
static inline char take_sign(Scan *scan) {
    if (take(scan, "-") || take(scan, "\u2212")) return '-';
    return take(scan, "+") ? '+' : 0;
}

/* Accounts write a debt in brackets, or with the minus after it. */
static inline bool take_debt(Scan *scan) {
    if (scan->end - scan->at < 2) return false;
    bool has_brackets = *scan->at == '(' && scan->end[-1] == ')';
    if (!has_brackets && scan->end[-1] != '-') return false;
    scan->at += has_brackets;
    scan->end--;
    return true;
}

/* Gives a Spelling's letter for the mark, or 0. */
static inline char take_mark(Scan *scan) {
    if (scan->at == scan->end) return 0;
    if (take(scan, ".")) return '.';
    if (take(scan, ",")) return ',';
    if (take(scan, " ")) return ' ';
    bool is_space = take(scan, "\u00A0") || take(scan, "\u202F") || take(scan, "\u2009");
    return is_space || take(scan, "'") || take(scan, "\u2019") ? '\'' : 0;
}

/* Whether the rest is this word in either letter case, whatever the locale. */
static bool rest_is(Scan scan, const char *lower) {
    if ((size_t)(scan.end - scan.at) != strlen(lower)) return false;
    for (; *lower; lower++, scan.at++)
        if (*scan.at != *lower && !(*scan.at >= 'A' && *scan.at <= 'Z' && *scan.at + ('a' - 'A') == *lower))
            return false;
    return true;
}

static bool is_infinity(Scan scan) { return rest_is(scan, "inf") || rest_is(scan, "infinity"); }

static CellKind kind_of_word(Scan scan) {
    static const char *const missing[] = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null"};
    for (size_t i = 0; i < COUNT_OF(missing); i++) {
        Scan rest = scan;
        if (take(&rest, missing[i]) && rest.at == rest.end) return CELL_MISSING;
    }
    take_sign(&scan);
    return is_infinity(scan) || rest_is(scan, "nan") ? CELL_NUMBER : CELL_WORD;
}

/* marks = {group digit digit digit} [decimal {digit}], where a lone mark before three digits may be either. */
static bool take_marks(Scan *scan, bool may_group, size_t *digits, Spelling *spelling) {
    char mark = take_mark(scan);
    if (!mark) return true;
    size_t run = take_digits(scan);
    *digits += run;
    if (may_group && run == 3) {
        char next = take_mark(scan);
        if (!next && is_decimal_mark(mark)) {
            spelling->decimal = mark;
            spelling->is_doubtful = true;
            return true;
        }
        spelling->group = mark;
        for (; next == mark; next = take_mark(scan))
            if (take_digits(scan) != 3) return false;
        if (next && !take_digits(scan)) return false;
        mark = next;
    }
    spelling->decimal = mark;
    return !mark || is_decimal_mark(mark);
}

static Spelling spell_whole(const char *digits, size_t count, char sign) {
    enum { MOST_DIGITS = 19 };
    const Spelling code = {.kind = CELL_CODE};
    if ((count > 1 && *digits == '0') || (sign == '+' && count >= TELEPHONE_DIGITS) || count > MOST_DIGITS) return code;
    if (count <= SURE_DIGITS) return (Spelling){.kind = CELL_NUMBER};
    uint64_t whole = 0;
    for (size_t i = 0; i < count; i++) whole = 10 * whole + (uint64_t)(digits[i] - '0');
    if ((uint64_t)(double)whole != whole) return code;
    return (Spelling){.kind = CELL_NUMBER, .needs_fractions = whole > MOST_EXACT};
}

/* magnitude = {digit} marks [("e" | "E") [sign] digit {digit}] */
static Spelling spell_magnitude(Cell cell, Scan scan, char sign) {
    const Spelling word = {.kind = CELL_WORD};
    const char *first = scan.at;
    size_t digits = take_digits(&scan);
    if (!digits && (scan.at == scan.end || !is_decimal_mark(*first)))
        return (Spelling){.kind = kind_of_word(scan_trimmed(cell))};
    if (scan.at == scan.end) return spell_whole(first, digits, sign);

    Spelling spelling = {.kind = CELL_NUMBER};
    bool may_group = digits >= 1 && digits <= 3 && *first != '0';
    if (!take_marks(&scan, may_group, &digits, &spelling) || !digits || cell.size > MOST_NUMBER_BYTES) return word;
    size_t exponent_digits = 0;
    if (take(&scan, "e") || take(&scan, "E")) {
        take_sign(&scan);
        exponent_digits = take_digits(&scan);
        if (!exponent_digits || spelling.group) return word;
        spelling.is_doubtful = false;
    }
    if (scan.at != scan.end) return word;
    bool may_overflow = exponent_digits > 2 || cell.size > 200;
    if (may_overflow && isinf(cell_number(cell, spelling.decimal))) spelling.kind = CELL_CODE;
    bool is_long_whole = spelling.group && !spelling.decimal && cell_number(cell, 0) >= (double)MOST_EXACT;
    if (is_long_whole) spelling.kind = CELL_CODE;
    return spelling;
}

/* number = [sign] magnitude | "(" magnitude ")" | magnitude "-" */
Spelling cell_find_spelling(Cell cell) {
    Scan scan = scan_trimmed(cell);
    bool is_debt = take_debt(&scan);
    char sign = (char)(is_debt ? '-' : take_sign(&scan));
    Spelling spelling = spell_magnitude(cell, scan, sign);
    spelling.needs_fractions |= is_debt;
    return spelling;
}

static int read_exponent(Scan scan) {
    enum { BEYOND_ANY = 100000 };
    char sign = take_sign(&scan);
    int exponent = 0;
    for (; scan.at < scan.end && exponent < BEYOND_ANY; scan.at++) exponent = 10 * exponent + (*scan.at - '0');
    return sign == '-' ? -exponent : exponent;
}

/* Spells the number again as C does. */
static double read_slowly(Scan scan, char decimal) {
    char text[MOST_NUMBER_BYTES + 1];
    size_t size = 0;
    while (scan.at < scan.end) {
        char c = *scan.at++;
        if (is_digit(c)) text[size++] = c;
        if (c == decimal) text[size++] = '.';
        if (c != 'e' && c != 'E') continue;
        text[size++] = 'e';
        if (take_sign(&scan) == '-') text[size++] = '-';
    }
    text[size] = 0;
    return number_read(text);
}

/* Ten's powers are five's and a shift. The quotient has over 53 bits, and its last says whether any were lost. */
static double scale_wide(uint64_t digits, int exponent) {
    uint64_t fives = 1;
    for (int i = abs(exponent); i > 0; i--) fives *= 5;
    if (exponent >= 0) return ldexp((double)((Wide)digits * fives), exponent);
    int shift = 64 + __builtin_clzll(digits);
    Wide dividend = (Wide)digits << shift, quotient = dividend / fives;
    quotient |= quotient * fives != dividend;
    return ldexp((double)quotient, exponent - shift);
}

/* Where the digits and the power of ten are both exact, one operation rounds as the C library would. */
static double read_magnitude(Scan scan, char decimal) {
    uint64_t digits = 0;
    int exponent = 0, step = 0;
    for (const char *at = scan.at; at < scan.end; at++) {
        if (is_digit(*at)) {
            if (digits >= UINT64_MAX / 10) return read_slowly(scan, decimal);
            digits = 10 * digits + (uint64_t)(*at - '0');
            exponent += step;
        } else if (*at == decimal) {
            step = -1;
        } else if (*at == 'e' || *at == 'E') {
            exponent += read_exponent((Scan){.at = at + 1, .end = scan.end});
            break;
        }
    }
    if (!digits) return 0;
    if (abs(exponent) > MOST_WIDE_POWER) return read_slowly(scan, decimal);
    if (digits > MOST_EXACT || abs(exponent) > MOST_EXACT_POWER) return scale_wide(digits, exponent);
    return exponent < 0 ? (double)digits / powers[-exponent] : (double)digits * powers[exponent];
}

double cell_find_number(Cell cell, char decimal) {
    Scan scan = scan_trimmed(cell);
    bool is_negative = take_debt(&scan) || take_sign(&scan) == '-';
    bool has_digits = scan.at < scan.end && (is_digit(*scan.at) || *scan.at == decimal);
    if (!has_digits && !is_infinity(scan)) return NAN;
    double magnitude = has_digits ? read_magnitude(scan, decimal) : INFINITY;
    return is_negative ? -magnitude : magnitude;
}

static const char *add_digits(const char *at, uint64_t *digits) {
    for (; is_digit(*at); at++) *digits = 10 * *digits + (uint64_t)(*at - '0');
    return at;
}

bool cell_take_plain(Cell *cell, const char *text, const bool ends[256]) {
    static const double signs[] = {1, -1};
    bool is_negative = *text == '-';
    uint64_t digits = 0;
    const char *first = text + is_negative, *mark = add_digits(first, &digits), *end = mark;
    bool has_mark = is_decimal_mark(*mark) && !ends[(uint8_t)*mark];
    if (has_mark) end = add_digits(mark + 1, &digits);
    size_t wholes = (size_t)(mark - first), fractions = (size_t)(end - mark) - has_mark;
    bool is_padded = (*first == '0') & (wholes > 1);
    if (!ends[(uint8_t)*end] || !wholes || wholes + fractions > SURE_DIGITS || is_padded) return false;
    cell->text = text;
    cell->size = (size_t)(end - text);
    cell->is_quoted = false;
    cell->is_plain = true;
    cell->spelling = (Spelling){.kind = CELL_NUMBER,
                                .decimal = (char)(has_mark ? *mark : 0),
                                .is_doubtful = (fractions == 3) & (wholes <= 3) & (*first != '0')};
    cell->number = signs[is_negative] * ((double)(int64_t)digits / powers[fractions]);
    return true;
}

static Cell past_apostrophes(Cell cell) {
    while (cell_has_apostrophe(cell)) {
        cell.text++;
        cell.size--;
    }
    return cell;
}

bool cell_is_like_formula(Cell cell) {
    cell = past_apostrophes(cell);
    return cell.size && strchr("=+-@\t\r", *cell.text);
}

bool cell_is_like_number(Cell cell) { return cell_spelling(past_apostrophes(cell)).kind != CELL_WORD; }

Excerpt cell_excerpt(Cell cell) {
    Excerpt excerpt = {""};
    size_t most = sizeof excerpt.text - sizeof "...", size = 0;
    while (size < cell.size && size < most && cell.text[size] != '\n' && cell.text[size] != '\r') size++;
    bool is_cut = size < cell.size;
    while (is_cut && size && (cell.text[size] & 0xC0) == 0x80) size--; /* not inside a character of UTF-8 */
    memcpy(excerpt.text, cell.text, size);
    if (is_cut) memcpy(excerpt.text + size, "...", sizeof "...");
    return excerpt;
}
