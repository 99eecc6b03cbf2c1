/* Tells a title from a header, and a header from data, by what a row holds and what lies below each of its cells. */
#include "io/csv/layout.h"

enum { FIRST_YEAR = 1800, LAST_YEAR = 2200 };

typedef enum { ROW_DATA, ROW_HEADER, ROW_DOUBTFUL } Verdict;

/* What a row holds. */
typedef struct {
    size_t count, words, numbers;
    size_t words_over_numbers, quoted_words_over_numbers;
    size_t gaps_over_numbers; /* past the first column, whose name is often left out */
    bool has_labels;          /* its numbers are such as name columns: years, or even steps */
} Look;

enum { HAS_NUMBER = 1, HAS_WORD = 2 };

/* Notes what each of the first `count` columns holds in the rows to come. */
static void survey_below(Rows *rows, size_t count, uint8_t *below, Status *status) {
    for (size_t row = 0; row < SAMPLE_ROWS && rows_next(rows, status); row++) {
        for (size_t i = 0; i < count && i < rows->count; i++) {
            CellKind kind = cell_spelling(rows->cells[i]).kind;
            if (kind != CELL_MISSING) below[i] |= kind == CELL_WORD ? HAS_WORD : HAS_NUMBER;
        }
    }
}

static bool has_labels(const Rows *rows) {
    size_t count = 0;
    bool are_years = true, are_steps = true;
    double last = 0, step = 0;
    for (size_t i = 0; i < rows->count; i++) {
        Spelling spelling = cell_spelling(rows->cells[i]);
        if (spelling.kind != CELL_NUMBER) continue;
        double number = cell_number(rows->cells[i], spelling.decimal);
        are_years &= !spelling.decimal && number >= FIRST_YEAR && number <= LAST_YEAR;
        if (count == 1) step = number - last;
        are_steps &= !count || (step > 0 && number - last == step);
        last = number;
        count++;
    }
    return count && (are_years || (are_steps && count >= 3));
}

static Look look_at(Rows *rows, Cursor row, Status *status) {
    Look look = {0};
    rows->next = row;
    if (!rows_next(rows, status)) return look;
    look.count = rows->count;
    uint8_t *below = NEW(uint8_t, look.count, status);
    if (!below) return look;
    survey_below(rows, look.count, below, status);
    rows->next = row;
    for (size_t i = 0, count = rows_next(rows, status) ? look.count : 0; i < count; i++) {
        CellKind kind = cell_spelling(rows->cells[i]).kind;
        bool is_over_numbers = below[i] == HAS_NUMBER;
        look.words += kind == CELL_WORD;
        look.numbers += kind == CELL_NUMBER || kind == CELL_CODE;
        look.words_over_numbers += kind == CELL_WORD && is_over_numbers;
        look.quoted_words_over_numbers += kind == CELL_WORD && is_over_numbers && rows->cells[i].is_quoted;
        look.gaps_over_numbers += kind == CELL_MISSING && is_over_numbers && i > 0;
    }
    look.has_labels = look.numbers && has_labels(rows);
    free(below);
    return look;
}

static Verdict judge(const Rows *rows, Look look) {
    /* Beside other numbers, a word may be no more than a bad cell. */
    if (look.words_over_numbers) return look.numbers && !look.has_labels ? ROW_DOUBTFUL : ROW_HEADER;
    if (!look.numbers && !look.words) return ROW_DATA;
    if (!look.numbers) return look.gaps_over_numbers ? ROW_DOUBTFUL : ROW_HEADER;
    bool has_corner = look.words || !rows->cells[0].size;
    return has_corner && look.has_labels ? ROW_DOUBTFUL : ROW_DATA;
}

static bool is_comment(const Rows *rows) {
    Cell first = rows->cells[0];
    return !first.is_quoted && first.size && *first.text == '#';
}

/* The size of the table's own rows. */
typedef struct {
    size_t count, filled;
} Breadth;

/* The last of the first rows is below any title. Others with as many cells may have more of them filled. */
static Breadth measure_breadth(Rows *rows, Cursor top, Status *status) {
    Breadth breadth = {0};
    rows->next = top;
    for (size_t i = 0; i < SAMPLE_ROWS && rows_next(rows, status); i++) {
        if (is_comment(rows) && breadth.count) continue;
        if (rows->count != breadth.count) breadth = (Breadth){.count = rows->count};
        breadth.filled = size_max(breadth.filled, rows->filled);
    }
    return breadth;
}

/* One text in a row that has room for more, but for the second of two, which names the column beside an index. */
static bool is_plain_title(const Rows *rows, Breadth breadth) {
    if (is_comment(rows) && rows->count != breadth.count) return true;
    if (rows->filled != 1 || breadth.filled == 1) return false;
    size_t at = 0;
    while (!rows->cells[at].size) at++;
    return cell_spelling(rows->cells[at]).kind == CELL_WORD && (at == 0 || breadth.filled > 2);
}

/* Where the table may start. */
typedef struct {
    Cursor past_titles; /* below plain titles */
    Cursor past_notes;  /* below all else that is set apart by a gap, a width of its own, or a '#' */
    bool has_gap;       /* that shows the titles to be no header */
} Starts;

static Starts find_starts(Rows *rows, Cursor top, Status *status) {
    Breadth breadth = measure_breadth(rows, top, status);
    Starts starts = {.past_titles = top, .past_notes = top};
    bool all_titles = true, last_apart = false;
    rows->next = top;
    for (size_t i = 0; i < SAMPLE_ROWS && rows_next(rows, status); i++) {
        if (all_titles) {
            starts.past_titles = rows->start;
            /* One name above pairs of numbers may be a column with decimal commas. */
            starts.has_gap = i && rows->follows_blank && (!last_apart || breadth.count > 2);
        }
        if (!i || all_titles || last_apart || rows->follows_blank) starts.past_notes = rows->start;
        all_titles &= is_plain_title(rows, breadth);
        bool may_be_lone_title = !i && breadth.count == 1;
        if (rows->filled >= breadth.filled && !is_comment(rows) && !may_be_lone_title) break;
        last_apart = rows->count < breadth.count || is_comment(rows);
    }
    return starts;
}

static bool has_row_below(Rows *rows, Cursor row, Status *status) {
    rows->next = row;
    bool is_row = rows_next(rows, status);
    return is_row && rows_next(rows, status);
}

static bool are_comments(Rows *rows, Cursor top, Cursor end, Status *status) {
    rows->next = top;
    while (rows_next(rows, status) && rows->start.at < end.at)
        if (!is_comment(rows)) return false;
    return true;
}

/* What is left out must be plainly no part of the table, so the less it looks like a title, the more is asked of the
 * header below it. */
static Cursor find_start(Rows *rows, Cursor top, Status *status) {
    Starts starts = find_starts(rows, top, status);
    if (rows->dialect->header != HEADER_ABSENT) {
        Look look = look_at(rows, starts.past_notes, status);
        if (look.words_over_numbers && !look.numbers) return starts.past_notes;
        look = look_at(rows, starts.past_titles, status);
        if (judge(rows, look) != ROW_DATA && has_row_below(rows, starts.past_titles, status)) return starts.past_titles;
    }
    if (starts.has_gap && rows->dialect->header == HEADER_UNKNOWN) return starts.past_titles;
    return are_comments(rows, top, starts.past_titles, status) ? starts.past_titles : top;
}

/* A row of units, or of names below a row of groups, would turn the numbers into text. Quotes say that it is meant. */
static bool check_one_header(Rows *rows, Cursor header, Status *status) {
    if (!has_row_below(rows, header, status)) return status_ok(status);
    Cursor second = rows->start;
    Look look = look_at(rows, second, status);
    if (look.count < 2 || look.numbers || look.words_over_numbers == look.quoted_words_over_numbers)
        return status_ok(status);
    return status_fail(status,
                       "line %zu looks like a second header: '%s' (give skip = {%zu} or skip = {%zu} to leave one "
                       "out, or header = true to keep it as a row of text)",
                       second.line, cursor_excerpt(second).text, second.line, header.line);
}

bool find_header(Rows *rows, bool *has_header, Status *status) {
    if (!rows_next(rows, status)) return status_fail(status, "it has no rows");
    Cursor start = find_start(rows, rows->start, status);
    *has_header = rows->dialect->header == HEADER_PRESENT;
    if (rows->dialect->header == HEADER_UNKNOWN) {
        Verdict verdict = judge(rows, look_at(rows, start, status));
        if (verdict == ROW_DOUBTFUL)
            status_fail(status, "line %zu may be a header or data: '%s' (give header = true or header = false)",
                        start.line, cursor_excerpt(start).text);
        *has_header = verdict == ROW_HEADER && check_one_header(rows, start, status);
    }
    rows->next = start;
    return status_ok(status);
}
