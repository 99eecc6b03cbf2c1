/* Recursive descent, in which binary operators and chains of `let` and of `else if` are loops. So only true nesting
 * takes stack and counts against the limit. After a failure the parser sees the end of the text, and unwinds. */
#include "lang/syntax/parser.h"

#include <stdio.h>
#include <string.h>

#include "base/limits.h"
#include "base/stack.h"
#include "lang/syntax/lexer.h"

typedef struct {
    Expr *named;
    uint32_t name;     /* its number among the parser's names */
    uint32_t shadowed; /* what the name's entry held before */
    bool used;
} Local;

typedef struct {
    Expr *left;
    const Operator *op;
    Place place;
} Waiting;

typedef struct {
    Library *library;
    Builder builder;
    Status *status;
    Token token, previous;
    unsigned depth;
    Table names; /* an entry's value is 1 + the position of its innermost local, or 0 */
    LIST(Local) locals;
    ExprList operands;  /* a stack of the lists being read */
    LIST(Token) tokens; /* a stack of names and `if`s whose nodes are yet to be built */
    LIST(Waiting) waiting;
} Parser;

static Expr *parse_expr(Parser *parser);

static Token peek(const Parser *parser) {
    Place after = {parser->token.place.source, parser->token.place.offset + parser->token.size};
    return lexer_next(after, parser->status);
}

static Token advance(Parser *parser) {
    parser->previous = parser->token;
    parser->token = peek(parser);
    return parser->previous;
}

static bool token_is(Token token, const char *text) {
    return token.kind != TOKEN_END && token.size == strlen(text) && !memcmp(token.text, text, token.size);
}

static bool at(const Parser *parser, const char *symbol) {
    return status_ok(parser->status) && token_is(parser->token, symbol);
}

static bool accept(Parser *parser, const char *symbol) { return at(parser, symbol) && (advance(parser), true); }
static int shown_size(Token token) { return (int)size_min(token.size, 40); }
static bool is_number(Token token) { return token.kind >= TOKEN_INTEGER && token.kind <= TOKEN_FLOAT; }

/* What the writer probably meant by the token that does not belong. */
static const char *hint_for(const Parser *parser) {
    Token token = parser->token, previous = parser->previous;
    bool after_operand = is_number(previous) || previous.kind == TOKEN_NAME || token_is(previous, ")");
    if (token_is(token, ",") && is_number(previous) && token.text[1] >= '0' && token.text[1] <= '9')
        return " (write a decimal point, as in '1.5')";
    if (token_is(token, ",")) return " (several results stand in parentheses, as in '(a, b)')";
    if (token_is(token, "=")) return " (compare with '==', or name a value with 'let')";
    if (token_is(token, "~") && after_operand) return " (write 'xor(a, b)')";
    if (token_is(token, "if") || token_is(token, "let") || token_is(token, "for")) return " (put it in parentheses)";
    if (token_is(token, "elseif") || token_is(token, "elif")) return " (write 'else if')";
    if (token_is(token, "end")) return " ('if' and 'for' have no 'end')";
    if (token_is(token, "[")) return " (only a name can be indexed, and only once, as in 'a[i, j]')";
    if (token_is(token, "do")) return " (a loop is 'for i = 1, n with s = 0 while c do next')";
    if (after_operand && (is_number(token) || token.kind == TOKEN_NAME || token_is(token, "(")))
        return " (is an operator such as '*' missing?)";
    return "";
}

static Expr *fail_expected(Parser *parser, const char *expected) {
    Token token = parser->token;
    if (token.kind == TOKEN_END)
        place_fail(token.place, parser->status, "expected %s, but the text ends", expected);
    else
        place_fail(token.place, parser->status, "expected %s, found '%.*s'%s", expected, shown_size(token), token.text,
                   hint_for(parser));
    return NULL;
}

static void expect(Parser *parser, const char *symbol, const char *described) {
    if (!accept(parser, symbol)) fail_expected(parser, described);
}

static Token expect_name(Parser *parser) {
    if (parser->token.kind != TOKEN_NAME) fail_expected(parser, "a name");
    return advance(parser);
}

static Builder *building_at(Parser *parser, Token token) {
    parser->builder.place = token.place;
    return &parser->builder;
}

static bool descend(Parser *parser) {
    if (++parser->depth > LIMIT_NESTING)
        place_fail(parser->token.place, parser->status, "the expression nests past the limit of %d levels",
                   LIMIT_NESTING);
    if (parser->library && stack_is_low())
        place_fail(parser->token.place, parser->status, "the expression nests too deeply for this thread's stack");
    return status_ok(parser->status);
}

static Expr *ascend(Parser *parser, Expr *result) {
    parser->depth--;
    return result;
}

static void push_operand(Parser *parser, Expr *operand) { (void)LIST_PUSH(parser->operands, operand, parser->status); }

/* Takes off the operands pushed since `base`. They stay readable until the next push. */
static Expr **pop_operands(Parser *parser, uint32_t base, size_t *count) {
    *count = parser->operands.count - base;
    parser->operands.count = base;
    return *count ? parser->operands.items + base : NULL;
}

/* expr {"," expr} */
static void push_list(Parser *parser) {
    for (bool more = descend(parser); more; more = accept(parser, ",")) push_operand(parser, parse_expr(parser));
    parser->depth--;
}

/* [expr {"," expr}] ")" */
static Expr **parse_list(Parser *parser, bool may_be_empty, size_t *count) {
    uint32_t base = parser->operands.count;
    if (!may_be_empty || !at(parser, ")")) push_list(parser);
    expect(parser, ")", "')'");
    return pop_operands(parser, base, count);
}

/* A variable may have a module's name all the same, so its components are let through. */
static void refuse_module(Parser *parser, Token module, Token member) {
    char name[48];
    snprintf(name, sizeof name, "%.*s", shown_size(member), member.text);
    if (member.kind != TOKEN_NAME || swizzle_is_valid(name)) return;
    const char *meant = strcmp(name, "huge") ? name : "inf";
    const Builtin *builtin = builtin_named(meant);
    if (builtin)
        place_fail(module.place, parser->status, "functions need no '%.*s.' (write '%s(%s)')", shown_size(module),
                   module.text, meant, *builtin->parameters ? "..." : "");
    place_fail(module.place, parser->status, "functions need no '%.*s.', and none is called '%s'", shown_size(module),
               module.text, name);
}

static Expr *parse_variable(Parser *parser, Token name) {
    uint32_t position = table_value(&parser->names, name.text, name.size);
    if (position) {
        parser->locals.items[position - 1].used = true;
        return parser->locals.items[position - 1].named;
    }
    bool module = token_is(name, "math") || token_is(name, "Math") || token_is(name, "np") || token_is(name, "numpy");
    if (module && at(parser, ".")) refuse_module(parser, name, peek(parser));
    return build_variable(building_at(parser, name), name.text, name.size);
}

/* "(" expr {"," expr} ")", from after the opening one */
static Expr *parse_group(Parser *parser, Token opening) {
    size_t count;
    Expr **parts = parse_list(parser, false, &count);
    return status_ok(parser->status) ? build_tuple(building_at(parser, opening), parts, count) : NULL;
}

/* NAME ["[" expr {"," expr} "]"], from after the name */
static Expr *parse_element(Parser *parser, Token name) {
    Expr *variable = parse_variable(parser, name);
    if (!accept(parser, "[")) return variable;
    uint32_t base = parser->operands.count;
    push_operand(parser, variable);
    push_list(parser);
    expect(parser, "]", "']'");
    size_t count;
    Expr **operands = pop_operands(parser, base, &count);
    return build_call(building_at(parser, name), builtin_named(".at"), operands, count);
}

/* NUMBER | "true" | "false" | element | NAME "(" [expr {"," expr}] ")" | "(" expr {"," expr} ")" */
static Expr *parse_atom(Parser *parser) {
    Token token = parser->token;
    if (accept(parser, "(")) return parse_group(parser, token);
    if (accept(parser, "true") || accept(parser, "false"))
        return build_literal(building_at(parser, token), BOOL, (Scalar){.whole = token.text[0] == 't'});
    if (!is_number(token) && token.kind != TOKEN_NAME) return fail_expected(parser, "an expression");
    advance(parser);
    if (is_number(token)) {
        Expr *literal = build_literal(building_at(parser, token), token.kind == TOKEN_FLOAT ? F64 : I64, token.value);
        if (literal) literal->hex = token.kind == TOKEN_HEX;
        return literal;
    }
    if (!accept(parser, "(")) return parse_element(parser, token);
    size_t count;
    Expr **arguments = parse_list(parser, true, &count);
    return library_call(parser->library, building_at(parser, token), token.text, token.size, arguments, count);
}

/* atom {"." NAME} */
static Expr *parse_postfix(Parser *parser) {
    Expr *expr = parse_atom(parser);
    while (accept(parser, ".")) {
        Token letters = expect_name(parser);
        expr = build_swizzle(building_at(parser, letters), letters.text, letters.size, expr);
    }
    return expr;
}

static const Operator *operator_here(const Parser *parser, bool prefix) {
    Token token = parser->token;
    return token.kind == TOKEN_SYMBOL && status_ok(parser->status) ? operator_find(token.text, token.size, prefix)
                                                                   : NULL;
}

static Expr *apply(Parser *parser, Place place, const Operator *op, Expr *const *operands, size_t count) {
    parser->builder.place = place;
    return build_call(&parser->builder, builtin_named(op->function), operands, count);
}

/* prefix = ("-" | "+" | "~" | "not") prefix | power
 * power  = postfix ["^" prefix] */
static Expr *parse_prefix(Parser *parser) {
    const Operator *op = operator_here(parser, true);
    Expr *operands[2] = {op ? NULL : parse_postfix(parser)};
    if (!op && !at(parser, "^")) return operands[0];
    size_t count = op ? 1 : 2;
    if (!op) op = operator_here(parser, false);
    Place place = advance(parser).place;
    operands[count - 1] = ascend(parser, descend(parser) ? parse_prefix(parser) : NULL);
    return apply(parser, place, op, operands, count);
}

static bool is_bitwise(Precedence precedence) {
    return precedence == PRECEDENCE_BIT_OR || precedence == PRECEDENCE_BIT_AND;
}

/* How tightly the latest operator binds, of those that have waited since there were `base`. */
static Precedence waiting_precedence(const Parser *parser, uint32_t base) {
    return parser->waiting.count > base ? parser->waiting.items[parser->waiting.count - 1].op->precedence
                                        : PRECEDENCE_NONE;
}

/* At a binary operator. `x --half` looks like Lua's comment, and would add `half`. */
static void refuse_tight_comment(Parser *parser) {
    Token token = parser->token;
    bool after_space = token.text != parser->previous.text + parser->previous.size;
    if (after_space && token_is(token, "-") && token.text[1] == '-')
        place_fail(token.place, parser->status,
                   "a comment needs a space after '--' (to subtract a negation, write '- -')");
}

/* The binary operators from `or` to `*`. Each waits with its left operand until one comes that binds no tighter. */
static Expr *parse_operators(Parser *parser) {
    for (uint32_t base = parser->waiting.count;;) {
        Expr *operand = parse_prefix(parser);
        const Operator *op = operator_here(parser, false);
        Precedence before = PRECEDENCE_NONE;
        while (waiting_precedence(parser, base) >= (op ? op->precedence : PRECEDENCE_OR)) {
            const Waiting *last = &parser->waiting.items[--parser->waiting.count];
            operand = apply(parser, last->place, last->op, (Expr *[]){last->left, operand}, 2);
            before = last->op->precedence;
        }
        if (!op) return operand;
        refuse_tight_comment(parser);
        bool compares = op->precedence == PRECEDENCE_TEST;
        Place place = advance(parser).place;
        if (compares && before == PRECEDENCE_TEST)
            place_fail(place, parser->status, "comparisons do not chain (write 'a < b and b < c')");
        if ((compares && is_bitwise(waiting_precedence(parser, base))) ||
            (is_bitwise(op->precedence) && before == PRECEDENCE_TEST))
            place_fail(place, parser->status,
                       "a comparison beside '&' or '|' needs parentheses (write '(a & b) == c' or 'a & (b == c)')");
        (void)LIST_PUSH(parser->waiting, ((Waiting){operand, op, place}), parser->status);
    }
}

static void declare(Parser *parser, Token name, Expr *node, bool used) {
    uint32_t number = node ? table_add(&parser->names, name.text, name.size, parser->status) : NOT_FOUND;
    if (number == NOT_FOUND) return;
    uint32_t *innermost = &parser->names.entries.items[number].value;
    if (LIST_PUSH(parser->locals, ((Local){node, number, *innermost, used}), parser->status))
        *innermost = parser->locals.count;
}

/* Of the name declared last, against those declared since there were `outer`. */
static void refuse_repeat(Parser *parser, const char *keyword, Token name, uint32_t outer) {
    if (status_ok(parser->status) && parser->locals.items[parser->locals.count - 1].shadowed > outer &&
        !token_is(name, "_"))
        place_fail(name.place, parser->status, "'%s' names '%.*s' twice", keyword, shown_size(name), name.text);
}

static Expr *close_scope(Parser *parser, uint32_t outer, Expr *result) {
    while (parser->locals.count > outer) {
        Local local = parser->locals.items[--parser->locals.count];
        parser->names.entries.items[local.name].value = local.shadowed;
        if (!local.used) result = build_unused(&parser->builder, local.named, result);
    }
    return result;
}

/* NAME "=" or */
static void push_assignment(Parser *parser) {
    (void)LIST_PUSH(parser->tokens, expect_name(parser), parser->status);
    expect(parser, "=", "'='");
    push_operand(parser, parse_operators(parser));
}

/* NAME "=" or "," or "with" NAME "=" or {"," NAME "=" or}. Declares the names, and leaves the states as operands. */
static void parse_loop_head(Parser *parser, Token keyword) {
    uint32_t operands = parser->operands.count, tokens = parser->tokens.count, outer = parser->locals.count;
    push_assignment(parser);
    expect(parser, ",", "','");
    push_operand(parser, parse_operators(parser));
    if (at(parser, ","))
        place_fail(parser->token.place, parser->status, "a loop has no step: its counter goes up by 1");
    expect(parser, "with", "'with'");
    do push_assignment(parser);
    while (accept(parser, ","));
    size_t count;
    Expr **parts = pop_operands(parser, operands, &count), *head = NULL;
    for (uint32_t i = tokens; i < parser->tokens.count && status_ok(parser->status); i++) {
        Token name = parser->tokens.items[i];
        Expr *node = head ? build_loop_state(building_at(parser, name), name.text, name.size, head, i - tokens - 1)
                          : build_loop_head(building_at(parser, keyword), name.text, name.size, parts, count);
        declare(parser, name, node, true);
        refuse_repeat(parser, "for", name, outer);
        if (head)
            push_operand(parser, node);
        else
            head = node;
    }
    parser->tokens.count = tokens;
}

/* "for" head ["while" or] "do" expr */
static Expr *parse_loop(Parser *parser) {
    uint32_t operands = parser->operands.count, outer = parser->locals.count;
    Token keyword = advance(parser);
    if (!descend(parser)) return ascend(parser, NULL);
    parse_loop_head(parser, keyword);
    parser->library->open_loops++;
    Expr *condition = accept(parser, "while") ? parse_operators(parser) : NULL;
    expect(parser, "do", condition ? "'do'" : "'while' or 'do'");
    Expr *next = close_scope(parser, outer, parse_expr(parser));
    parser->library->open_loops--;
    size_t count;
    return ascend(
        parser, build_loop_end(building_at(parser, keyword), pop_operands(parser, operands, &count), condition, next));
}

/* "if" or "then" branch "else" branch | loop | or */
static Expr *parse_branch(Parser *parser) {
    uint32_t operands = parser->operands.count, tokens = parser->tokens.count;
    while (at(parser, "if") && LIST_PUSH(parser->tokens, advance(parser), parser->status)) {
        push_operand(parser, parse_operators(parser));
        expect(parser, "then", "'then'");
        push_operand(parser, ascend(parser, descend(parser) ? parse_branch(parser) : NULL));
        expect(parser, "else", "'else'");
    }
    Expr *result = at(parser, "for") ? parse_loop(parser) : parse_operators(parser);
    while (status_ok(parser->status) && parser->tokens.count > tokens) {
        Expr **pair = parser->operands.items + (parser->operands.count -= 2);
        result = build_call(building_at(parser, parser->tokens.items[--parser->tokens.count]), builtin_named("select"),
                            (Expr *[]){pair[0], pair[1], result}, 3);
    }
    parser->operands.count = operands;
    parser->tokens.count = tokens;
    return result;
}

/* (NAME | "(" NAME {"," NAME} ")") "=" branch ";" */
static void parse_let(Parser *parser) {
    uint32_t base = parser->tokens.count, outer = parser->locals.count;
    bool several = accept(parser, "(");
    while (LIST_PUSH(parser->tokens, expect_name(parser), parser->status) && several && accept(parser, ",")) continue;
    if (several) expect(parser, ")", "')'");
    expect(parser, "=", "'='");
    Token equals = parser->previous;
    Expr *value = parse_branch(parser);
    expect(parser, ";", "';'");
    size_t count = parser->tokens.count - base;
    if (status_ok(parser->status) && count != expr_result_count(value))
        place_fail(equals.place, parser->status,
                   "'let' names %zu value%s, but is given %zu (a tuple needs 'let (a, b) =')", count,
                   count == 1 ? "" : "s", expr_result_count(value));
    for (size_t i = 0; i < count && status_ok(parser->status); i++) {
        Token name = parser->tokens.items[base + i];
        declare(parser, name, build_named(building_at(parser, name), name.text, name.size, expr_result(value, i)),
                false);
        refuse_repeat(parser, "let", name, outer);
    }
    parser->tokens.count = base;
}

/* {"let" ...} branch */
static Expr *parse_expr(Parser *parser) {
    uint32_t base = parser->locals.count;
    while (accept(parser, "let")) parse_let(parser);
    return close_scope(parser, base, parse_branch(parser));
}

Expr *parse_text(Library *library, const char *text, size_t size, Status *status) {
    Source *source = source_new(text, size, status);
    if (!source) return NULL;
    Budget *budget = library ? &library->budget : NULL;
    if (budget) charge_add(&source->charge, budget, size);
    Parser parser = {.library = library,
                     .builder = {.status = status, .budget = budget},
                     .status = status,
                     .token.place = {source, 0}};
    advance(&parser);
    Expr *result = parse_expr(&parser);
    if (parser.token.kind != TOKEN_END) fail_expected(&parser, "an operator or the end");
    result = builder_close(&parser.builder, result);
    table_free(&parser.names);
    free(parser.locals.items);
    free(parser.operands.items);
    free(parser.tokens.items);
    free(parser.waiting.items);
    source_release(source);
    return result;
}
