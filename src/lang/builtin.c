#include "lang/builtin.h"

#include <string.h>

static const Operator operators[] = {
    {"+", ".add", PRECEDENCE_SUM},     {"-", ".sub", PRECEDENCE_SUM},       {"*", ".mul", PRECEDENCE_PRODUCT},
    {"/", ".div", PRECEDENCE_PRODUCT}, {"//", ".idiv", PRECEDENCE_PRODUCT}, {"%", "fmod", PRECEDENCE_PRODUCT},
    {"^", "pow", PRECEDENCE_POWER},    {"<", "lt", PRECEDENCE_TEST},        {"<=", "le", PRECEDENCE_TEST},
    {">", "gt", PRECEDENCE_TEST},      {">=", "ge", PRECEDENCE_TEST},       {"==", "eq", PRECEDENCE_TEST},
    {"!=", "ne", PRECEDENCE_TEST},     {"~=", "ne", PRECEDENCE_TEST},       {"and", "both", PRECEDENCE_AND},
    {"or", "either", PRECEDENCE_OR},   {"&", ".band", PRECEDENCE_BIT_AND},  {"|", ".bor", PRECEDENCE_BIT_OR},
    {"<<", ".shl", PRECEDENCE_SHIFT},  {">>", ".shr", PRECEDENCE_SHIFT},    {"-", ".neg", PRECEDENCE_PREFIX},
    {"+", ".plus", PRECEDENCE_PREFIX}, {"~", ".bnot", PRECEDENCE_PREFIX},   {"not", ".not", PRECEDENCE_PREFIX},
};

static bool spelt(const char *word, const char *text, size_t size) {
    return *word == *text && strlen(word) == size && !memcmp(word, text, size);
}

const Operator *operator_find(const char *symbol, size_t size, bool prefix) {
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if ((operators[i].precedence == PRECEDENCE_PREFIX) == prefix && spelt(operators[i].symbol, symbol, size))
            return &operators[i];
    return NULL;
}

const Operator *operator_of(const Builtin *row) {
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (!strcmp(operators[i].function, row->name)) return &operators[i];
    return NULL;
}

const char *builtin_title(const Builtin *row) {
    return operator_of(row) && row->name[0] == '.' ? operator_of(row)->symbol : row->name;
}

const Builtin *builtin_find(const char *name, size_t size) {
    for (const Builtin *row = builtin_table; row < builtin_table + builtin_count; row++)
        if (spelt(row->name, name, size)) return row->form == FORM_ALIAS ? builtin_named(row->body) : row;
    return NULL;
}

const Builtin *builtin_named(const char *name) { return builtin_find(name, strlen(name)); }

/* The casts stand together, in the order of the components. */
Component builtin_cast_component(const Builtin *row) {
    unsigned before = 0;
    for (; row[-1].form == FORM_CAST; row--) before++;
    return before;
}

const Builtin *builtin_next(const Builtin *row) {
    return row + 1 < builtin_table + builtin_count && !strcmp(row[0].name, row[1].name) ? row + 1 : NULL;
}

size_t builtin_parameters(const Builtin *row, Parameter parameters[MOST_PARAMETERS]) {
    size_t count = 0;
    for (const char *at = row->parameters; *at; count++) {
        const char *start = at, *name = at;
        for (; *at && *at != ','; at++)
            if (*at == ' ') name = at + 1;
        parameters[count] =
            (Parameter){start, name, name > start ? (size_t)(name - start - 1) : 0, (size_t)(at - name)};
        if (*at) at += 2;
    }
    return count;
}

bool builtin_check_count(const Builtin *row, size_t count, Place place, Status *status) {
    Parameter parameters[MOST_PARAMETERS];
    size_t wanted = builtin_parameters(row, parameters);
    bool open = builtin_takes_more(row);
    if (open ? count >= wanted : count == wanted || (row->optional && count + 1 == wanted)) return true;
    if (row->optional)
        return place_fail(place, status, "'%s' takes %zu or %zu arguments, not %zu", row->name, wanted - 1, wanted,
                          count);
    return place_fail(place, status, "'%s' takes %s%zu argument%s, not %zu", row->name, open ? "at least " : "", wanted,
                      wanted == 1 ? "" : "s", count);
}
