/* Saves a table so that it loads back the same with no options, and so that a spreadsheet runs none of its texts. */
#include <inttypes.h>
#include <math.h>

#include "base/buffer.h"
#include "base/number.h"
#include "io/csv/cell.h"
#include "io/format.h"

enum { CELLS_AT_ONCE = 8192, WRITE_BYTES = 64 << 10 };

/* Where a member's cells come from. */
typedef struct {
    const Member *member;
    size_t width;
    char *numbers;    /* those of the rows at hand */
    const char *text; /* the cell that was written last */
    bool guards_all, has_numbers;
} Supply;

typedef struct {
    OutputFile *file;
    const Dataset *dataset;
    char separator;
    Supply *supplies;
    size_t width, height;
    bool has_text;
    Buffer out;
    Status *status;
} TableWriter;

/* Besides what must be quoted, what could be taken for another separator, padding, a comment, or a file's preamble. */
static bool needs_quotes(Cell cell) {
    if (!cell.size) return false;
    if (strpbrk(cell.text, ",;\t\"\r\n") || !strncmp(cell.text, "\uFEFF", 3)) return true;
    return strchr(" #\xFE\xFF", *cell.text) || cell.text[cell.size - 1] == ' ';
}

static void put_text(TableWriter *writer, Cell cell, bool is_guarded) {
    Buffer *out = &writer->out;
    bool is_quoted = cell.is_quoted || needs_quotes(cell);
    if (is_quoted) buffer_put(out, "\"");
    if (is_guarded || cell_is_like_formula(cell)) buffer_put(out, "'");
    for (const char *rest = cell.text; *rest;) {
        size_t size = strcspn(rest, "\"");
        buffer_add(out, rest, size);
        rest += size;
        if (!*rest) break;
        buffer_put(out, "\"\"");
        rest++;
    }
    if (is_quoted) buffer_put(out, "\"");
}

/* A float gets the digits of its f64, which is what it loads back as. */
static void put_number(TableWriter *writer, Component component, const char *bytes) {
    Scalar scalar = scalar_unpack(component, bytes);
    if (!is_float(component)) {
        buffer_format(&writer->out, "%" PRId64, scalar.whole);
        return;
    }
    if (isnan(scalar.real)) {
        buffer_put(&writer->out, "NaN");
        return;
    }
    NumberText number = number_write(scalar.real, false);
    size_t size = strlen(number.text);
    bool is_short_whole = fabs(scalar.real) < 1e15 && !strcmp(number.text + size - 2, ".0");
    buffer_add(&writer->out, number.text, is_short_whole ? size - 2 : size);
}

static void end_cell(TableWriter *writer, size_t column) {
    buffer_add(&writer->out, column + 1 < writer->width ? &writer->separator : "\n", 1);
    if (buffer_size(&writer->out) < WRITE_BYTES || !status_ok(writer->status)) return;
    output_write(writer->file, buffer_text(&writer->out), buffer_size(&writer->out), writer->status);
    buffer_clear(&writer->out);
}

/* Guards keep a header from passing for data. An index's name may stay empty, as other programs leave it. */
static void put_name(TableWriter *writer, const char *name, size_t column) {
    Cell cell = cell_of(name);
    bool is_index = !cell.size && !column && writer->width > 1;
    /* Quotes would not keep this from declaring a separator, but a blank line before it does. */
    if (!column && !strncmp(name, "sep=", 4)) buffer_put(&writer->out, "\n");
    put_text(writer, cell, !is_index && cell_is_like_number(cell));
    end_cell(writer, column);
}

/* A first row with text in it could pass for a header, so such a table always gets one. */
static void put_header(TableWriter *writer) {
    const Strings *names = &writer->dataset->names;
    const char *name = NULL;
    char made[32];
    for (size_t i = 0; i < writer->width && (names->count || writer->has_text); i++) {
        if (names->count) name = strings_next(names, name);
        snprintf(made, sizeof made, "column%zu", i + 1);
        put_name(writer, name ? name : made, i);
    }
}

static void put_row(TableWriter *writer, size_t row, size_t row_at_hand) {
    size_t column = 0;
    for (Supply *supply = writer->supplies; supply < writer->supplies + writer->dataset->count; supply++) {
        if (!supply->member->array.storage) {
            supply->text = strings_next(&supply->member->cells, supply->text);
            Cell cell = cell_of(supply->text);
            /* Quotes keep a row of empty texts from being blank, and a word above numbers from being a header. */
            cell.is_quoted = (!column && !cell.size) || (!row && supply->has_numbers && cell.size);
            put_text(writer, cell, supply->guards_all);
            end_cell(writer, column++);
            continue;
        }
        Component component = supply->member->array.type.component;
        for (size_t i = 0; i < supply->width; i++) {
            put_number(writer, component,
                       supply->numbers + (row_at_hand * supply->width + i) * component_size(component));
            end_cell(writer, column++);
        }
    }
}

static void put_rows(TableWriter *writer) {
    Status *status = writer->status;
    size_t step = size_divide_up(CELLS_AT_ONCE, size_max(writer->width, 1));
    for (size_t first = 0; first < writer->height && io_go_on(writer->dataset->runtime, status); first += step) {
        size_t count = size_min(step, writer->height - first);
        for (size_t i = 0; i < writer->dataset->count && status_ok(status); i++) {
            Supply *supply = &writer->supplies[i];
            const Array *array = &supply->member->array;
            if (!array->storage) continue;
            if (!first) supply->numbers = memory_new(count * supply->width, type_size(array->type), status);
            if (supply->numbers)
                array_read(array, first * supply->width, count * supply->width, supply->numbers, status);
        }
        for (size_t i = 0; i < count && status_ok(status); i++) put_row(writer, first + i, i);
    }
}

/* All its cells get guards if the column would load as numbers, or would lose apostrophes of its own. */
static void survey_text(Supply *supply) {
    const Strings *cells = &supply->member->cells;
    bool is_text = false, is_guarded = true;
    const char *text = NULL;
    for (size_t i = 0; i < cells->count; i++) {
        text = strings_next(cells, text);
        Cell cell = cell_of(text);
        CellKind kind = cell_spelling(cell).kind;
        is_text |= kind == CELL_WORD || kind == CELL_CODE;
        is_guarded &= (cell_has_apostrophe(cell) || cell_is_like_formula(cell)) && cell_is_like_number(cell);
        supply->has_numbers |= kind == CELL_NUMBER || kind == CELL_CODE;
    }
    supply->guards_all = !is_text || is_guarded;
}

static bool add_supply(TableWriter *writer, size_t index) {
    const Member *member = dataset_member(writer->dataset, index);
    const Array *array = &member->array;
    Supply *supply = &writer->supplies[index];
    *supply = (Supply){.member = member, .width = array->axes.rank == 2 ? array->axes.at[1] : 1};
    size_t height = array->storage ? array->axes.at[0] : member->cells.count;
    if (!array->storage) {
        writer->has_text = true;
        survey_text(supply);
    }
    if (index && height != writer->height)
        return status_fail(writer->status, "column %zu has %zu rows, but column 1 has %zu", index + 1, height,
                           writer->height);
    writer->height = height;
    writer->width += supply->width;
    return true;
}

static bool check_size(const TableWriter *writer) {
    size_t names = writer->dataset->names.count;
    if (!writer->width) return status_fail(writer->status, "a table needs a column");
    if (writer->width > LIMIT_MEMBERS)
        return status_fail(writer->status, "%zu columns are past the limit of %d", writer->width, LIMIT_MEMBERS);
    if (names && names != writer->width)
        return status_fail(writer->status, "there are %zu names for %zu columns", names, writer->width);
    if (!names && !writer->height) return status_fail(writer->status, "a table with no rows needs the option 'names'");
    return true;
}

static bool save(OutputFile *file, const Dataset *dataset, char separator, Status *status) {
    TableWriter writer = {.file = file, .dataset = dataset, .separator = separator, .status = status};
    writer.out = buffer_new(status);
    writer.supplies = NEW(Supply, dataset->count, status);
    if (!writer.supplies) return false;
    for (size_t i = 0; i < dataset->count && io_go_on(dataset->runtime, status); i++) add_supply(&writer, i);
    if (status_ok(status) && check_size(&writer)) {
        put_header(&writer);
        put_rows(&writer);
    }
    if (status_ok(status)) output_write(file, buffer_text(&writer.out), buffer_size(&writer.out), status);
    for (size_t i = 0; i < dataset->count; i++) free(writer.supplies[i].numbers);
    free(writer.supplies);
    buffer_free(&writer.out);
    return status_ok(status);
}

bool csv_save(OutputFile *file, const Dataset *dataset, const SaveOptions *options, Status *status) {
    (void)options;
    return save(file, dataset, ',', status);
}

bool tsv_save(OutputFile *file, const Dataset *dataset, const SaveOptions *options, Status *status) {
    (void)options;
    return save(file, dataset, '\t', status);
}
