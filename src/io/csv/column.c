#include "io/csv/column.h"

static const char marks[MARKS] = {[POINT] = '.', [COMMA] = ','};

static size_t index_of(char mark) { return mark == ',' ? COMMA : POINT; }
static size_t other_than(size_t mark) { return mark == COMMA ? POINT : COMMA; }

static void keep_first(Example *example, const Cell *cell, size_t line) {
    if (!example->line) *example = (Example){.cell = *cell, .line = line};
}

void column_note(Column *column, const Cell *cell, size_t line) {
    column->is_filled |= cell->size > 0;
    if (!column->has_unguarded) column->has_unguarded = !cell_has_apostrophe(*cell) || !cell_is_like_number(*cell);
    if (column->is_text) return;
    Spelling spelling = cell_spelling(*cell);
    column->needs_fractions |= spelling.needs_fractions;
    if (spelling.kind == CELL_CODE || spelling.kind == CELL_WORD) {
        column->is_text = true;
    } else if (spelling.is_doubtful) {
        keep_first(&column->doubtful[index_of(spelling.decimal)], cell, line);
    } else if (spelling.decimal) {
        keep_first(&column->needs[index_of(spelling.decimal)], cell, line);
        column->has_proof_of_groups |= spelling.group != 0;
    } else if (spelling.group && spelling.group != '\'') {
        keep_first(&column->grouped, cell, line);
        if (spelling.group != ' ') keep_first(&column->needs[other_than(index_of(spelling.group))], cell, line);
    }
}

/* What the whole file says. */
typedef struct {
    const Dialect *dialect;
    char separator;
    bool uses[MARKS];
} Habits;

static bool refuse_doubt(const Example *example, size_t number, Status *status) {
    bool has_point = memchr(example->cell.text, '.', example->cell.size);
    return status_fail(status,
                       "line %zu has '%s' in column %zu, which is ambiguous (give decimal = \"%c\" if it is in "
                       "thousands, %s text = {%zu} to keep it as text)",
                       example->line, cell_excerpt(example->cell).text, number, has_point ? ',' : '.',
                       !cell_spelling(example->cell).is_doubtful ? "or"
                       : has_point                               ? "decimal = \".\" if it has a fraction, or"
                                                                 : "decimal = \",\" if it has a fraction, or",
                       number);
}

static bool refuse_mixture(const Column *column, size_t number, Status *status) {
    const Example *point = &column->needs[POINT], *comma = &column->needs[COMMA];
    return status_fail(status,
                       "column %zu mixes '%s' on line %zu with '%s' on line %zu (write both with one decimal mark, or "
                       "give text = {%zu})",
                       number, cell_excerpt(point->cell).text, point->line, cell_excerpt(comma->cell).text, comma->line,
                       number);
}

static bool check_given(const Column *column, char decimal, size_t number, Status *status) {
    const Example *misfit = &column->needs[other_than(index_of(decimal))];
    if (!misfit->line) return true;
    return status_fail(status,
                       "line %zu has '%s' in column %zu, which is no number with decimal = \"%c\" (mend it, or give "
                       "text = {%zu})",
                       misfit->line, cell_excerpt(misfit->cell).text, number, decimal, number);
}

/* For a column whose own cells do not tell. Semicolons are the separator of those who write decimal commas. */
static size_t usual_mark(const Habits *habits) {
    if (habits->uses[COMMA]) return habits->uses[POINT] ? MARKS : COMMA;
    return habits->uses[POINT] || habits->separator != ';' ? POINT : MARKS;
}

/* A wrong guess would be wrong a thousandfold. So a mark is taken to part thousands only where the option says so, or
 * a cell of the same column has both marks. */
static bool settle(Column *column, size_t number, const Habits *habits, Status *status) {
    column->decimal = habits->dialect->decimal;
    if (column->decimal) return check_given(column, column->decimal, number, status);
    if (column->needs[POINT].line && column->needs[COMMA].line) return refuse_mixture(column, number, status);
    size_t mark = column->needs[POINT].line ? POINT : column->needs[COMMA].line ? COMMA : usual_mark(habits);
    column->decimal = marks[mark == COMMA ? COMMA : POINT];
    if (column->has_proof_of_groups) return true;
    if (column->grouped.line) return refuse_doubt(&column->grouped, number, status);
    for (size_t i = 0; i < MARKS; i++)
        if (i != mark && column->doubtful[i].line) return refuse_doubt(&column->doubtful[i], number, status);
    return true;
}

static bool has_labels(const Column *column) {
    for (size_t mark = 0; mark < MARKS; mark++)
        if (column->needs[mark].line || column->doubtful[mark].line) return false;
    return column->needs_fractions;
}

bool columns_settle(Column *columns, size_t count, const Dialect *dialect, char separator, Status *status) {
    Habits habits = {.dialect = dialect, .separator = separator};
    for (size_t i = 0; i < count; i++) columns[i].is_text |= has_labels(&columns[i]);
    for (size_t i = 0; i < count; i++)
        for (size_t mark = 0; mark < MARKS && !columns[i].is_text; mark++)
            habits.uses[mark] |= columns[i].needs[mark].line != 0;
    for (size_t i = 0; i < count; i++)
        if (!columns[i].is_text && !settle(&columns[i], i + 1, &habits, status)) return false;
    return true;
}
