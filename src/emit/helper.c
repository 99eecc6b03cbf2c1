#include "emit/helper.h"

#include <string.h>

#include "base/names.h"
#include "emit/function.h"
#include "emit/substitutes.h"
#include "lang/syntax/parser.h"

static void write_call_form(Buffer *form, const char *name, size_t count) {
    buffer_format(form, "%s(", name);
    for (size_t i = 0; i < count; i++) buffer_format(form, "%s$%zu", i ? ", " : "", i);
    buffer_put(form, ")");
}

/* Its parameters are a, b and c. The body is whole lines, or else a spelling's text. */
static void add_small_helper(Unit *unit, const char *name, const Node *node, Type source, const char *body,
                             bool lines) {
    const Syntax *syntax = unit->target->syntax;
    Buffer text = buffer_new(unit->status), part = text;
    unit_need(unit, unit->target->before_functions);
    for (uint32_t i = 0; i < node->count; i++) {
        buffer_put(&part, i ? ", " : "");
        FILL(unit, &part, syntax->parameter,
             unit_type(unit, node->op == OP_SELECT && !i ? type_of(SCALAR, BOOL) : source).text,
             (char[]){(char)('a' + i), 0});
    }
    FILL(unit, &text, syntax->helper, unit_type(unit, node->type).text, name, buffer_text(&part));
    buffer_clear(&part);
    unit_expand(unit, &part, body, source.component, node->type.component, unit_write_letter, NULL);
    buffer_put(&text, lines ? "\n" : "\n    ");
    FILL(unit, &text, lines ? "$0" : syntax->result, buffer_text(&part));
    buffer_format(&text, "%s%s\n", lines ? "" : "\n", syntax->end);
    unit_add_helper(unit, name, buffer_text(&text));
    buffer_free(&text);
    buffer_free(&part);
}

/* An operator's helper is left out under HIP, which has its own. */
static void add_definition(Function *function, const char *name, const Operator *op) {
    Unit *unit = function->unit;
    Buffer text = buffer_new(unit->status), own = text;
    buffer_format(&own, "%s%s", op ? "operator" : "", op ? op->symbol : name);
    buffer_put(&text, op ? "#ifndef __HIP__\n" : "");
    function_write_definition(function, &text, unit->target->syntax->helper, buffer_text(&own));
    buffer_put(&text, op ? "\n#endif\n" : "\n");
    unit_add_helper(unit, name, buffer_text(&text));
    buffer_free(&text);
    buffer_free(&own);
}

static void add_substitute(Unit *unit, const char *name, const Substitute *substitute, Type type, size_t count) {
    Variable variables[3];
    Table names = {0};
    for (size_t i = 0; i < count; i++) {
        table_add(&names, &"abc"[i], 1, unit -> status);
        variables[i] = (Variable){VARIABLE_ARRAY, .type = type};
    }
    Expr *body = parse_text(unit->library, substitute->body, strlen(substitute->body), unit->status);
    Graph graph = {0};
    Function function = {0};
    Op outer = unit->substituted;
    Component within = unit->within;
    unit->substituted = substitute->op;
    unit->within = type.component;
    if (body && check_expr(unit->library, body, &(Scope){&names, .variables = variables}, &graph, unit->status) &&
        function_open(&function, unit, &graph, &names, variables))
        add_definition(&function, name, NULL);
    unit->substituted = outer;
    unit->within = within;
    function_close(&function);
    graph_free(&graph);
    expr_release(body);
    table_free(&names);
}

/* A partial spelling serves its own substitute, and a shift by a count that is seen to be in range. */
static bool suffices(const Unit *unit, const Spelling *spelling, const Node *last) {
    bool shift = op_class(spelling->op) == OPS_SHIFT;
    return !spelling->partial || (unit->substituted == spelling->op && unit->within == last->type.component) ||
           (shift && last->kind == NODE_LITERAL && last->value.whole >= 0 && last->value.whole < 32);
}

void helper_for_primitive(Unit *unit, const Node *node, const Node *last, Buffer *form) {
    Component source = last->type.component, result = node->type.component;
    Op op = op_class(node->op) == OPS_CONVERSION ? OP_CONVERT : node->op;
    const Spelling *spelling = target_spelling(unit->target, op, source, result);
    const Substitute *substitute =
        spelling && suffices(unit, spelling, last) ? NULL : substitute_find(op, source, result);
    const char *chooser =
        op == OP_SELECT && is_matrix(node->type.structure) ? unit->target->syntax->choose_matrix : NULL;
    if (!substitute && !spelling) {
        status_fail(unit->status, "the target '%s' lacks an operation on %s", unit->target->name,
                    component_name(source));
    } else if (substitute || chooser || spelling->helper) {
        Name name = unit_name(unit, "%s_%s",
                              substitute ? substitute->name
                              : chooser  ? "select"
                                         : spelling->helper,
                              chooser ? structure_name(node->type.structure) : component_name(source));
        write_call_form(form, name.text, node->count);
        if (!unit_lacks(unit, name.text)) return;
        if (substitute)
            add_substitute(unit, name.text, substitute, last->type, node->count);
        else
            add_small_helper(unit, name.text, node, last->type, chooser ? chooser : spelling->text, chooser != NULL);
    } else {
        buffer_put(form, spelling->text);
    }
}

/* Such as dot3, lerp_f32, sin_vec3 and min_vec3_scalar_i32: distinct for every instance. */
static Name instance_name(const Unit *unit, const Instance *instance) {
    const Builtin *row = instance->row;
    Component component = instance->parameters[0].component;
    bool alike = true, scalar = true;
    unsigned side = 0;
    for (size_t i = 0; i < instance->count; i++) {
        alike &= instance->parameters[i].structure == instance->parameters[0].structure;
        scalar &= instance->parameters[i].structure == SCALAR;
        if (!side) side = structure_side(instance->parameters[i].structure);
    }
    Buffer stem = buffer_new(unit->status);
    for (const char *c = row->helper ? row->helper : row->name + !builtin_is_listed(row); *c; c++)
        buffer_format(&stem, "%c", *c == '#' ? '0' + side : (unsigned)*c);
    for (size_t i = 0; !row->helper && !scalar && i < (alike ? 1 : instance->count); i++)
        buffer_format(&stem, "_%s", structure_name(instance->parameters[i].structure));
    if (component != F32 || (scalar && !row->helper)) buffer_format(&stem, "_%s", component_name(component));
    Name name = unit_name(unit, "%s", buffer_text(&stem));
    buffer_free(&stem);
    return name;
}

/* The arithmetic of float vectors is written with operators. HIP has its own, which mean the same. */
static const Operator *overloaded(const Unit *unit, const Instance *instance) {
    Op op = instance->row->op;
    bool fits = op_class(op) == OPS_OPERATOR && is_float(instance->parameters[0].component);
    return fits && unit->target->syntax->overloads && !*unit->prefix ? operator_of(instance->row) : NULL;
}

static const char *find_native(const Target *target, const Instance *instance) {
    char structures[MOST_PARAMETERS + 1] = "";
    for (size_t i = 0; i < instance->count; i++) structures[i] = "svvvmmmcq"[instance->parameters[i].structure];
    for (const Native *native = target->natives; native && native->name; native++)
        if (is_float(instance->parameters[0].component) && !strcmp(native->name, instance->row->name) &&
            names_listed(native->structures, structures))
            return native->text;
    return NULL;
}

/* A primitive on vectors, where the target's takes them. Only its operators take a scalar beside one. */
static bool write_vector_form(Unit *unit, const Instance *instance, Buffer *form) {
    Type result = graph_result_type(&instance->graph, 0);
    Op op = instance->row->op;
    const Spelling *spelling = op ? target_spelling(unit->target, op, result.component, result.component) : NULL;
    if (!spelling || !spelling->vectors || !is_vector(result.structure)) return false;
    Buffer operands[3];
    const char *texts[3];
    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        bool widened =
            i < instance->count && instance->parameters[i].structure == SCALAR && op_class(op) != OPS_OPERATOR;
        operands[i] = buffer_new(unit->status);
        FILL(unit, &operands[i], widened ? unit_constructor(unit, result).text : "$0",
             (char[]){'$', (char)('0' + i), 0});
        texts[i] = buffer_text(&operands[i]);
    }
    unit_fill(unit, form, spelling->text, texts);
    for (size_t i = 0; i < COUNT_OF(operands); i++) buffer_free(&operands[i]);
    return true;
}

void helper_for_call(Unit *unit, const Instance *instance, Buffer *form) {
    const char *native = find_native(unit->target, instance);
    if (native) buffer_put(form, native);
    if (native || write_vector_form(unit, instance, form)) return;
    Name name = instance_name(unit, instance);
    const Operator *op = overloaded(unit, instance);
    bool inlined = instance->row->inlined && !instance->per_component;
    if (op)
        buffer_format(form, instance->count == 1 ? "(%s$0)" : "($0 %s $1)", op->symbol);
    else if (!inlined)
        write_call_form(form, name.text, instance->count);
    if (!inlined && !unit_lacks(unit, name.text)) return;

    Variable variables[MOST_PARAMETERS];
    Table names = {0};
    instance_bind(instance, &names, variables, unit->status);
    Function function;
    if (function_open(&function, unit, &instance->graph, &names, variables) && !inlined) {
        add_definition(&function, name.text, op);
    } else if (status_ok(unit->status)) {
        function_use_placeholders(&function);
        function_write_expression(&function, form);
    }
    function_close(&function);
    table_free(&names);
}
