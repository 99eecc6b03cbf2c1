/* Tries each separator on the first rows. The right one cuts the most rows into the same number of cells. */
#include "io/csv/layout.h"

static const char candidates[] = "\t;,";
enum { TAB, SEMICOLON, COMMA, CANDIDATES };

typedef struct {
    size_t rows;
    size_t score; /* how many rows have the commonest width above 1 */
    Cursor example;
} Trial;

/* A quote just after another separator opens a cell of that one's. */
static bool cuts_quoted_cell(const Rows *rows) {
    for (size_t i = 0; i < rows->count; i++) {
        Cell cell = rows->cells[i];
        for (size_t at = 1; !cell.is_quoted && at < cell.size; at++)
            if (cell.text[at] == '"' && strchr(candidates, cell.text[at - 1])) return true;
    }
    return false;
}

/* A malformed row only ends the trial, since the separator may be what is wrong. */
static Trial try_separator(Rows *rows, char separator, bool is_usual, Status *status) {
    Cursor top = rows->next;
    Status attempt;
    status_clear(&attempt);
    Trial trial = {0};
    size_t widths[SAMPLE_ROWS];
    rows_use_separator(rows, separator);
    while (trial.rows < SAMPLE_ROWS && status_ok(status) && rows_next(rows, &attempt)) {
        if (!(is_usual && separator == '\t') && cuts_quoted_cell(rows)) break;
        widths[trial.rows++] = rows->count;
        size_t alike = 0;
        for (size_t i = 0; i < trial.rows; i++) alike += widths[i] == rows->count;
        if (rows->count == 1 || alike <= trial.score) continue;
        trial.score = alike;
        trial.example = rows->start;
    }
    if (attempt.code > STATUS_ERROR) status_fail_as(status, attempt.code, "%s", attempt.message);
    /* One row among several is a text that happens to hold the character. */
    if (!is_usual && trial.score == 1 && trial.rows > 2) trial.score = 0;
    rows->next = top;
    return trial;
}

static bool has_only_decimal_commas(Rows *rows, Cursor row, Status *status) {
    Cursor top = rows->next;
    rows_use_separator(rows, ';');
    rows->next = row;
    bool is_so = rows_next(rows, status);
    for (size_t i = 0; is_so && i < rows->count; i++) {
        Cell cell = rows->cells[i];
        is_so = !memchr(cell.text, ',', cell.size) || cell_spelling(cell).kind != CELL_WORD;
    }
    rows->next = top;
    return is_so;
}

static const char *text_of(char separator) { return separator == '\t' ? "\\t" : separator == ';' ? ";" : ","; }

static char refuse_doubt(Cursor row, char one, char other, Status *status) {
    status_fail(status, "line %zu can be split in two ways: '%s' (give separator = \"%s\" or separator = \"%s\")",
                row.line, cursor_excerpt(row).text, text_of(one), text_of(other));
    return one;
}

static char choose_separator(Rows *rows, char usual, Status *status) {
    Trial trials[CANDIDATES];
    size_t best = 0;
    for (size_t i = 0; i < CANDIDATES; i++) {
        trials[i] = try_separator(rows, candidates[i], candidates[i] == usual, status);
        if (trials[i].score > trials[best].score) best = i;
    }
    const Trial *trial = &trials[best];
    if (!trial->score || !status_ok(status)) return usual;
    if (usual == '\t') {
        bool is_other = !trials[TAB].score && trial->score == trial->rows;
        if (is_other) return refuse_doubt(trial->example, usual, candidates[best], status);
        return usual;
    }
    bool is_tie = best == SEMICOLON && trials[COMMA].score == trial->score;
    if (is_tie && !has_only_decimal_commas(rows, trial->example, status))
        return refuse_doubt(trial->example, ',', ';', status);
    return candidates[best];
}

/* Excel's "sep=;", which it quotes, or pads with that separator, when it saves such a file again. Gives 0 for none. */
static char take_declaration(Cursor *cursor) {
    const char *at = cursor->at + (*cursor->at == '"');
    if (strncmp(at, "sep=", 4) != 0 || !at[4] || !strchr(SEPARATORS, at[4])) return 0;
    char separator = at[4];
    at += 5;
    while (*at == separator || *at == '"' || *at == ' ') at++;
    if (*at && *at != '\r' && *at != '\n') return 0;
    cursor_skip_line(cursor);
    return separator;
}

bool find_separator(Rows *rows, char usual, Status *status) {
    char separator = take_declaration(&rows->next);
    if (rows->dialect->separator) separator = rows->dialect->separator;
    if (!separator) separator = choose_separator(rows, usual, status);
    rows_use_separator(rows, separator);
    return status_ok(status);
}
