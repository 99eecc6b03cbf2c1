/* Loads a table in two passes over its text. The first counts the rows and finds what each column holds, so that the
 * second can put each number straight into its array. */
#include <iconv.h>

#include "io/csv/column.h"
#include "io/csv/layout.h"
#include "io/numbers.h"

typedef struct {
    const Wanted *wanted;
    Dataset *dataset;
    Scratch text, column_room, cell_room;
    Rows rows;
    bool has_header;
    Cursor header, body;
    Column *columns; /* one for each of the `width` cells that are not left out */
    size_t first, width, height;
} Reader;

/* UTF-8 takes at most three bytes where UTF-16 takes two. */
static bool decode_utf16(Reader *reader, size_t *size, Status *status) {
    Scratch decoded = {0};
    size_t room = *size / 2 * 3, left = room;
    if (!scratch_reserve(&decoded, reader->dataset->runtime, room + 1, status)) return false;
    char *from = reader->text.bytes, *to = decoded.bytes;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1) {
        status_fail(status, "it is UTF-16, which this system's iconv cannot convert (save it as UTF-8)");
    } else {
        if (iconv(converter, &from, size, &to, &left) == (size_t)-1)
            status_fail(status, "its UTF-16 is damaged at byte %td", from - (char *)reader->text.bytes);
        iconv_close(converter);
    }
    scratch_free(&reader->text);
    reader->text = decoded;
    *size = room - left;
    return status_ok(status);
}

static bool refuse_zero(Cursor cursor, Status *status) {
    while (cursor.at[strcspn(cursor.at, "\r\n")]) cursor_skip_line(&cursor);
    return status_fail(status, "line %zu has a zero byte, so this is not text (save it as CSV, in UTF-8)", cursor.line);
}

static bool read_text(Reader *reader, InputFile *file, Status *status) {
    size_t size = file->size;
    if (!read_whole_file(file, reader->dataset->runtime, &reader->text, status)) return false;
    const char *text = reader->text.bytes;
    bool is_utf16 = !strncmp(text, "\xFF\xFE", 2) || !strncmp(text, "\xFE\xFF", 2);
    if (is_utf16 && !decode_utf16(reader, &size, status)) return false;
    text = reader->text.bytes;
    reader->rows.next = (Cursor){.at = strncmp(text, "\uFEFF", 3) ? text : text + 3, .line = 1};
    return strlen(text) == size || refuse_zero(reader->rows.next, status);
}

static bool add_text(Reader *reader, Strings *strings, Cell cell, bool is_guarded, Status *status) {
    Runtime *runtime = reader->dataset->runtime;
    if (cell_has_apostrophe(cell) && (is_guarded || cell_is_like_formula(cell))) {
        cell.text++;
        cell.size--;
    }
    if (!cell.is_quoted) return strings_add(strings, runtime, cell.text, cell.size, status);
    if (!scratch_reserve(&reader->cell_room, runtime, cell.size + 1, status)) return false;
    char *text = reader->cell_room.bytes;
    size_t size = 0;
    for (size_t i = 0; i < cell.size; i += cell.text[i] == '"' ? 2 : 1) text[size++] = cell.text[i];
    return strings_add(strings, runtime, text, size, status);
}

static bool refuse_ragged(const Reader *reader, Cursor other, size_t count, Status *status) {
    const Rows *rows = &reader->rows;
    size_t line = rows->start.line;
    status_fail(status, "line %zu has %zu cell%s, but line %zu has %zu: '%s' (mend it, or ", line, rows->count,
                rows->count == 1 ? "" : "s", other.line, count, cursor_excerpt(rows->start).text);
    if (reader->height > 1) {
        status_append(status, "give skip = {%zu} to leave it out)", line);
        return false;
    }
    status_append(status, "give skip = {%zu} or skip = {%zu} to leave one out", other.line, line);
    if (rows->separator == ',') status_append(status, ", or separator = \";\" if the commas are part of the cells");
    status_append(status, ")");
    return false;
}

/* The cells up to the last that is not empty. */
static size_t count_used(const Rows *rows) {
    size_t used = rows->count;
    while (used && !rows->cells[used - 1].size) used--;
    return used;
}

/* The header and the rows may differ by separators at their ends, but the rows must be alike. */
static bool survey(Reader *reader, Status *status) {
    Rows *rows = &reader->rows;
    if (!rows_next(rows, status)) return false;
    reader->header = rows->start;
    size_t header_count = rows->count, named = reader->has_header ? count_used(rows) : 0, count = header_count;
    if (!scratch_reserve(&reader->column_room, rows->runtime, header_count * sizeof(Column), status)) return false;
    reader->columns = reader->column_room.bytes;
    rows->next = reader->has_header ? rows->next : rows->start;
    reader->body = rows->next;
    for (; rows_next(rows, status); reader->height++) {
        if (!reader->height) {
            reader->body = rows->start;
            count = rows->count;
        }
        if (rows->count != count) return refuse_ragged(reader, reader->body, count, status);
        if (count < named || (count > header_count && count_used(rows) > header_count))
            return refuse_ragged(reader, reader->header, header_count, status);
        for (size_t i = 0; i < count && i < header_count; i++)
            column_note(&reader->columns[i], &rows->cells[i], rows->start.line);
    }
    reader->width = size_min(count, header_count);
    while (reader->width > size_max(named, 1) && !reader->columns[reader->width - 1].is_filled) reader->width--;
    return status_ok(status);
}

/* A table that does not start in a spreadsheet's first column has empty ones before it. */
static bool read_names(Reader *reader, Status *status) {
    Rows *rows = &reader->rows;
    rows->next = reader->header;
    if (!rows_next(rows, status)) return false;
    while (reader->height && reader->width > 1 && !rows->cells[reader->first].size && !reader->columns->is_filled) {
        reader->first++;
        reader->columns++;
        reader->width--;
    }
    for (size_t i = 0; i < reader->width && status_ok(status); i++) {
        Cell cell = rows->cells[reader->first + i];
        add_text(reader, &reader->dataset->names, cell, cell_is_like_number(cell), status);
    }
    return status_ok(status);
}

static bool keep_as_text(Reader *reader, Pick pick, Status *status) {
    const Strings *names = &reader->dataset->names;
    const char *name = NULL;
    bool is_found = false;
    for (size_t i = 0; i < reader->width; i++) {
        if (names->count) name = strings_next(names, name);
        bool is_picked = pick.name ? name && !strcmp(name, pick.name) : pick.position == i + 1;
        reader->columns[i].is_text |= is_picked;
        is_found |= is_picked;
    }
    if (is_found) return io_go_on(reader->dataset->runtime, status);
    if (pick.name) return status_fail(status, "it has no column '%.100s' to keep as text", pick.name);
    return status_fail(status, "it has no column %zu to keep as text", pick.position);
}

static bool settle_columns(Reader *reader, Status *status) {
    const Dialect *dialect = &reader->wanted->dialect;
    for (size_t i = 0; i < reader->width; i++) reader->columns[i].is_text |= dialect->is_all_text;
    for (size_t i = 0; i < dialect->text.count; i++)
        if (!keep_as_text(reader, dialect->text.items[i], status)) return false;
    return columns_settle(reader->columns, reader->width, dialect, reader->rows.separator, status);
}

static bool make_members(Reader *reader, Type type, Status *status) {
    for (size_t i = 0; i < reader->width; i++)
        if (!dataset_add(reader->dataset, status)) return false;
    Axes axes = axes_flat(reader->height);
    for (size_t i = 0; i < reader->width && status_ok(status); i++) {
        Column *column = &reader->columns[i];
        column->member = dataset_member(reader->dataset, i);
        if (column->is_text) continue;
        column->loading = (Loading){.wanted = reader->wanted, .array = &column->member->array};
        loading_start(&column->loading, type, &axes, status);
    }
    return status_ok(status);
}

static bool store_converted(Column *column, size_t row, double number, Component to, Status *status) {
    Scalar scalar = {.real = number};
    if (!numbers_convert(&scalar, 1, F64, to, status)) return false;
    numbers_pack(&scalar, 1, to, column->loading.bytes + row * component_size(to));
    return true;
}

static bool fill_row(Reader *reader, size_t row, Component to, Status *status) {
    for (size_t i = 0; i < reader->width; i++) {
        Column *column = &reader->columns[i];
        const Cell *cell = &reader->rows.cells[reader->first + i];
        if (column->is_text) {
            if (!add_text(reader, &column->member->cells, *cell, !column->has_unguarded, status)) return false;
            continue;
        }
        double number = cell_number(*cell, column->decimal);
        if (to == F64) {
            memcpy(column->loading.bytes + row * sizeof number, &number, sizeof number);
        } else if (!store_converted(column, row, number, to, status)) {
            status_append(status, ", in column %zu of line %zu (give a float type)", i + 1, reader->rows.start.line);
            return false;
        }
    }
    return true;
}

static bool fill(Reader *reader, Type type, Status *status) {
    Rows *rows = &reader->rows;
    rows->next = reader->body;
    make_members(reader, type, status);
    for (size_t row = 0; row < reader->height && rows_next(rows, status); row++)
        fill_row(reader, row, type.component, status);
    for (size_t i = 0; i < reader->width; i++)
        if (reader->columns[i].loading.array) loading_finish(&reader->columns[i].loading, status);
    return status_ok(status);
}

/* Without the padding and the blank rows around it. */
static bool keep_title(Reader *reader, const char *first, const char *end, Status *status) {
    const char filler[] = {' ', '\t', '\r', '\n', reader->rows.separator, 0};
    while (first < end && strchr(filler, *first)) first++;
    while (first < end && strchr(filler, end[-1])) end--;
    Dataset *dataset = reader->dataset;
    return first == end || strings_add(&dataset->title, dataset->runtime, first, (size_t)(end - first), status);
}

static bool read_table(Reader *reader, InputFile *file, char usual, Status *status) {
    Type type = reader->wanted->type ? *reader->wanted->type : type_of(SCALAR, F64);
    if (type.structure != SCALAR)
        return status_fail(status, "a column loads as scalars, not as %s", type_name(type).text);
    Rows *rows = &reader->rows;
    if (!read_text(reader, file, status) || !find_separator(rows, usual, status)) return false;
    const char *top = rows->next.at;
    if (!find_header(rows, &reader->has_header, status) || !keep_title(reader, top, rows->next.at, status))
        return false;
    if (!survey(reader, status) || (reader->has_header && !read_names(reader, status))) return false;
    return settle_columns(reader, status) && fill(reader, type, status);
}

static bool load(InputFile *file, const Wanted *wanted, Dataset *dataset, char usual, Status *status) {
    Reader reader = {
        .wanted = wanted, .dataset = dataset, .rows = {.runtime = dataset->runtime, .dialect = &wanted->dialect}};
    read_table(&reader, file, usual, status);
    scratch_free(&reader.text);
    scratch_free(&reader.column_room);
    scratch_free(&reader.cell_room);
    scratch_free(&reader.rows.room);
    return status_ok(status);
}

bool csv_load(InputFile *file, const Wanted *wanted, Dataset *dataset, Status *status) {
    return load(file, wanted, dataset, ',', status);
}

bool tsv_load(InputFile *file, const Wanted *wanted, Dataset *dataset, Status *status) {
    return load(file, wanted, dataset, '\t', status);
}
