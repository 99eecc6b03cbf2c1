/* Finds the choices of a function that are written as `if` statements. A conditional expression skips its other arm by
 * itself, so one is needed only where a costly arm has locals or loops, or where the target would compute both. */
#include "emit/function.h"

static const Node *node_at(const Function *function, NodeId id) { return &function->graph.nodes.items[id]; }
static uint32_t position_of(const Function *function, NodeId id) { return function->nest.nodes[id].position; }

bool function_find_choice(const Function *function, NodeId id, Choice *choice) {
    const Node *node = node_at(function, id);
    const NodeId *operands = graph_operands(&function->graph, node);
    return node->kind == NODE_PRIMITIVE && choice_of(node->op, node->type.component == BOOL, operands, choice);
}

/* It is counted no further than what is worth a branch. */
static uint32_t cost_of(const Node *node) {
    if (node->kind == NODE_PRIMITIVE) return op_traits[node->op].cost;
    if (node->kind == NODE_ELEMENT) return op_traits[OP_LOAD].cost;
    if (node->kind != NODE_CALL) return 0;
    const Graph *body = &node->instance->graph;
    uint32_t cost = 0;
    for (NodeId id = 1; id < body->nodes.count && cost < LEAST_BRANCH_COST; id++)
        cost += cost_of(&body->nodes.items[id]);
    return cost;
}

static void place(Function *function, NodeId id) {
    Arms *arms = &function->arms;
    const Node *node = node_at(function, id);
    const NodeId *operands = graph_operands(&function->graph, node);
    uint32_t at = position_of(function, id);
    if (node->kind == NODE_END)
        arms_enter_loop(arms, position_of(function, function->nest.nodes[id].loop), at);
    else if (node->kind >= NODE_HEAD && node->kind != NODE_FINAL)
        arms_add_to_loop(arms, at);
    else
        arms_add(arms, at, cost_of(node));

    Choice choice;
    if (function_find_choice(function, id, &choice))
        arms_choose(arms, at,
                    (Choice){position_of(function, choice.condition), position_of(function, choice.yes),
                             position_of(function, choice.no)});
    else
        for (uint32_t i = 0; i < node->count; i++) arms_use(arms, at, position_of(function, operands[i]));
    if (node->kind == NODE_HEAD) arms_leave_loop(arms);
}

bool function_find_arms(Function *function) {
    const Graph *graph = &function->graph;
    Status *status = function->unit->status;
    Arms *arms = &function->arms;
    function->order = NEW(NodeId, graph->nodes.count, status);
    if (!function->order || !arms_open(arms, graph->nodes.count, status)) return false;
    for (NodeId id = 0; id < graph->nodes.count; id++) function->order[position_of(function, id)] = id;
    for (uint32_t i = 0; i < graph->results.count; i++) arms_keep(arms, position_of(function, graph->results.items[i]));
    for (uint32_t at = arms->count; at-- && status_ok(status);)
        if (function->notes[function->order[at]].uses) place(function, function->order[at]);
    arms_close(arms);
    return status_ok(status);
}

static bool has_locals(const Function *function, const Region *arm) {
    const Arms *arms = &function->arms;
    for (uint32_t at = arm->start; at < arms->count; at = arms->nodes[at].next)
        if (function->notes[function->order[at]].local) return true;
    return false;
}

static bool computes_both_arms(const Function *function, NodeId choice) {
    const Target *target = function->unit->target;
    const Node *node = node_at(function, choice);
    if (node->op != OP_SELECT) return false;
    Component component = node->type.component;
    return target->syntax->selects_eagerly || target_spelling(target, OP_SELECT, component, component)->helper;
}

static bool needs_statement(const Function *function, const Region *yes) {
    bool needs = has_locals(function, yes) || has_locals(function, yes + 1);
    for (uint32_t at = yes->first; at; at = function->arms.nodes[at].next_choice)
        needs |= computes_both_arms(function, function->order[at]);
    return needs;
}

/* The condition of an `and` or an `or` is also the value of one arm. */
static void make_statement(Function *function, const Region *yes) {
    for (uint32_t at = yes->first; at; at = function->arms.nodes[at].next_choice) {
        NodeId id = function->order[at];
        const Node *node = node_at(function, id);
        Note *condition = &function->notes[graph_operands(&function->graph, node)[0]];
        function->notes[id].local = function->notes[id].branches = true;
        condition->local |= node->op != OP_SELECT && !condition->trivial;
    }
}

/* Inner arms come after outer ones, and a statement is a local of the arm that it is in. */
bool function_choose_branches(Function *function) {
    const Arms *arms = &function->arms;
    bool any = false;
    for (uint32_t region = arms->regions.count; --region;) {
        const Region *yes = &arms->regions.items[region];
        if (arms->nodes[yes->first].arms != region || !needs_statement(function, yes)) continue;
        make_statement(function, yes);
        any = true;
    }
    return any;
}
