#include "io/csv/rows.h"

enum { BYTES_PER_POLL = 64 << 10 };

void rows_use_separator(Rows *rows, char separator) {
    rows->separator = separator;
    memset(rows->ends_cell, 0, sizeof rows->ends_cell);
    rows->ends_cell[0] = rows->ends_cell['\n'] = rows->ends_cell['\r'] = true;
    rows->ends_cell[(uint8_t)separator] = true;
}

static void pass_line_end(Cursor *cursor) {
    if (*cursor->at == '\r') cursor->at++;
    if (*cursor->at == '\n') cursor->at++;
    cursor->line++;
}

void cursor_skip_line(Cursor *cursor) {
    cursor->at += strcspn(cursor->at, "\r\n");
    pass_line_end(cursor);
}

Excerpt cursor_excerpt(Cursor cursor) {
    return cell_excerpt((Cell){.text = cursor.at, .size = strcspn(cursor.at, "\r\n")});
}

static bool is_padding(const Rows *rows, char c) { return c == ' ' || (c == '\t' && rows->separator != '\t'); }

static const char *past_padding(const Rows *rows, const char *at) {
    while (is_padding(rows, *at)) at++;
    return at;
}

/* quoted = '"' {any but '"' | '""'} '"' */
static bool read_quoted(Rows *rows, Cell *cell, Status *status) {
    Cursor *cursor = &rows->next, opening = *cursor;
    cursor->at++;
    for (;;) {
        cursor->at += strcspn(cursor->at, "\"\r\n");
        if (!*cursor->at)
            return status_fail(status,
                               "line %zu opens a quote that is never closed: '%s' (close it, or give skip = {%zu})",
                               opening.line, cursor_excerpt(opening).text, rows->start.line);
        if (*cursor->at != '"')
            pass_line_end(cursor);
        else if (cursor->at[1] == '"')
            cursor->at += 2;
        else
            break;
    }
    *cell = (Cell){.text = opening.at + 1, .size = (size_t)(cursor->at - opening.at - 1), .is_quoted = true};
    cursor->at++;
    if (rows->separator != ' ') cursor->at = past_padding(rows, cursor->at);
    if (rows->ends_cell[(uint8_t)*cursor->at]) return true;
    return status_fail(status,
                       "line %zu has a quoted cell that goes on after its closing quote: '%s' (quote the whole cell "
                       "and double the quotes inside it, or give skip = {%zu})",
                       opening.line, cursor_excerpt(opening).text, rows->start.line);
}

static bool read_cell(Rows *rows, Cell *cell, Status *status) {
    const char *first = past_padding(rows, rows->next.at), *end = first;
    if (cell_take_plain(cell, first, rows->ends_cell)) {
        rows->next.at = first + cell->size;
        return true;
    }
    rows->next.at = first;
    if (*first == '"') return read_quoted(rows, cell, status);
    while (!rows->ends_cell[(uint8_t)*end]) end++;
    rows->next.at = end;
    while (end > first && is_padding(rows, end[-1])) end--;
    *cell = (Cell){.text = first, .size = (size_t)(end - first)};
    return true;
}

static bool make_room(Rows *rows, Status *status) {
    size_t size = (rows->count + 1) * sizeof(Cell);
    if (rows->count == LIMIT_MEMBERS)
        return status_fail(status, "line %zu is past the limit of %d columns", rows->start.line, LIMIT_MEMBERS);
    if (size <= rows->room.charge.bytes) return true;
    if (!scratch_reserve(&rows->room, rows->runtime, size, status)) return false;
    rows->cells = rows->room.bytes;
    return true;
}

/* Gives whether the row says anything. One "" does, since that is how writers keep a row of empty texts. */
static bool read_row(Rows *rows, Status *status) {
    size_t quoted = 0;
    rows->count = rows->filled = 0;
    for (;;) {
        if (!make_room(rows, status)) return false;
        Cell *cell = &rows->cells[rows->count++];
        if (!read_cell(rows, cell, status)) return false;
        rows->filled += cell->size > 0;
        quoted += cell->is_quoted;
        if (*rows->next.at != rows->separator) break;
        rows->next.at++;
    }
    pass_line_end(&rows->next);
    const Cell *last = &rows->cells[rows->count - 1];
    if (rows->separator == ' ' && rows->count > 1 && !last->size && !last->is_quoted) rows->count--;
    return rows->filled || quoted == 1;
}

static bool is_skipped(const Dialect *dialect, size_t line) {
    for (size_t i = 0; i < dialect->lines.count; i++)
        if (dialect->lines.items[i].position == line) return true;
    return line <= dialect->first_lines;
}

bool rows_next(Rows *rows, Status *status) {
    rows->follows_blank = false;
    while (*rows->next.at && status_ok(status)) {
        if (rows->unpolled > BYTES_PER_POLL) {
            rows->unpolled = 0;
            if (!io_go_on(rows->runtime, status)) return false;
        }
        rows->start = rows->next;
        bool is_found = false;
        if (is_skipped(rows->dialect, rows->start.line))
            cursor_skip_line(&rows->next);
        else
            is_found = read_row(rows, status);
        rows->unpolled += (size_t)(rows->next.at - rows->start.at);
        if (is_found) return true;
        rows->follows_blank = true;
    }
    return false;
}
