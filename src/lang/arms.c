#include "lang/arms.h"

enum { LOOP_COST = 100 };

static uint32_t add_region(Arms *arms, uint32_t parent, uint32_t first) {
    Region outer = arms->regions.items[parent];
    Region region = {.parent = parent,
                     .loop = outer.loop,
                     .first = first,
                     .last = first,
                     .depth = outer.depth + 1,
                     .arm_depth = outer.arm_depth};
    return LIST_PUSH(arms->regions, region, arms->status) ? arms->regions.count - 1 : 0;
}

bool arms_open(Arms *arms, uint32_t count, Status *status) {
    *arms = (Arms){.nodes = NEW(Placement, count, status), .count = count, .status = status};
    return arms->nodes && LIST_PUSH(arms->regions, (Region){0}, status);
}

void arms_free(Arms *arms) {
    free(arms->nodes);
    free(arms->regions.items);
    free(arms->uses.items);
    table_free(&arms->latest);
}

void arms_add(Arms *arms, uint32_t node, uint32_t cost) { arms->regions.items[arms->nodes[node].region].cost += cost; }
void arms_add_outside(Arms *arms, uint32_t node) { arms->nodes[node].region = 0; }

void arms_add_to_loop(Arms *arms, uint32_t node) {
    arms->nodes[node].region = arms->loop;
    arms->nodes[node].due = node;
}

void arms_enter_loop(Arms *arms, uint32_t head, uint32_t end) {
    uint32_t loop = add_region(arms, arms->nodes[end].region, head);
    if (!loop) return;
    arms->regions.items[loop].loop = loop;
    arms->regions.items[loop].cost = LOOP_COST;
    arms->loop = loop;
    arms_add_to_loop(arms, end);
}

void arms_leave_loop(Arms *arms) {
    const Region *regions = arms->regions.items;
    arms->loop = regions[regions[arms->loop].parent].loop;
}

static uint32_t common_region(const Region *regions, uint32_t a, uint32_t b) {
    while (a != b) {
        if (regions[a].depth > regions[b].depth)
            a = regions[a].parent;
        else
            b = regions[b].parent;
    }
    return a;
}

static void use_in(Arms *arms, uint32_t region, uint32_t user, uint32_t operand) {
    const Region *regions = arms->regions.items;
    while (operand < regions[regions[region].loop].first) region = regions[regions[region].loop].parent;
    Placement *used = &arms->nodes[operand];
    const Placement *own = &arms->nodes[user];
    uint32_t due = own->arms ? regions[own->arms].last : own->due;
    used->region = used->due ? common_region(regions, used->region, region) : region;
    if (!used->due || due < used->due) used->due = due;
    (void)LIST_PUSH(arms->uses, ((Use){user, operand}), arms->status);
}

void arms_keep(Arms *arms, uint32_t node) { arms->nodes[node].due = arms->count; }
void arms_use(Arms *arms, uint32_t user, uint32_t operand) { use_in(arms, arms->nodes[user].region, user, operand); }

static uint32_t add_arms(Arms *arms, uint32_t choice) {
    uint32_t parent = arms->nodes[choice].region;
    if (arms->regions.items[parent].arm_depth == MOST_ARM_DEPTH) return 0;
    uint32_t yes = add_region(arms, parent, choice), no = add_region(arms, parent, choice);
    if (!no) return 0;
    arms->regions.items[yes].arm_depth++;
    arms->regions.items[no].arm_depth++;
    return yes;
}

/* A choice shares the arms of a later one if all that uses it can wait for that. */
static uint32_t find_arms(Arms *arms, uint32_t choice, uint32_t condition) {
    Placement *own = &arms->nodes[choice];
    uint32_t key[] = {own->region, condition}, number = table_add(&arms->latest, key, sizeof key, arms->status);
    if (number == NOT_FOUND) return 0;
    uint32_t *latest = &arms->latest.entries.items[number].value;
    Region *shared = &arms->regions.items[*latest];
    if (!*latest || own->due <= shared->last) return *latest = add_arms(arms, choice);
    own->next_choice = shared->first;
    shared[0].first = shared[1].first = choice;
    shared[0].sharers = ++shared[1].sharers;
    return *latest;
}

bool choice_of(Op op, bool gives_bool, const uint32_t *operands, Choice *choice) {
    if (op == OP_SELECT)
        *choice = (Choice){.condition = operands[0], .yes = operands[1], .no = operands[2]};
    else if (op == OP_AND && gives_bool)
        *choice = (Choice){.condition = operands[0], .yes = operands[1], .no = operands[0]};
    else if (op == OP_OR && gives_bool)
        *choice = (Choice){.condition = operands[0], .yes = operands[0], .no = operands[1]};
    else
        return false;
    return true;
}

void arms_choose(Arms *arms, uint32_t node, Choice choice) {
    Placement *own = &arms->nodes[node];
    own->arms = find_arms(arms, node, choice.condition);
    use_in(arms, own->region, node, choice.condition);
    use_in(arms, own->arms ? own->arms : own->region, node, choice.yes);
    use_in(arms, own->arms ? own->arms + 1 : own->region, node, choice.no);
}

static void find_waits(Arms *arms) {
    Placement *nodes = arms->nodes;
    for (uint32_t node = 0; node < arms->count; node++)
        nodes[node].ready = nodes[node].arms ? arms->regions.items[nodes[node].arms].last : node;
    for (uint32_t i = arms->uses.count; i--;) {
        Use use = arms->uses.items[i];
        if (nodes[use.operand].ready > nodes[use.user].ready) nodes[use.user].ready = nodes[use.operand].ready;
    }
    for (uint32_t node = 0; node < arms->count; node++) {
        if (nodes[node].ready == node) continue;
        nodes[node].next = nodes[nodes[node].ready].waiting;
        nodes[nodes[node].ready].waiting = node;
    }
}

static void put_first(Arms *arms, uint32_t node) {
    Region *region = &arms->regions.items[arms->nodes[node].region];
    arms->nodes[node].next = region->start;
    region->start = node;
}

static void list_nodes(Arms *arms) {
    for (uint32_t i = 0; i < arms->regions.count; i++) arms->regions.items[i].start = arms->count;
    for (uint32_t node = arms->count; node--;) {
        for (uint32_t waiting = arms->nodes[node].waiting, earlier; waiting; waiting = earlier) {
            earlier = arms->nodes[waiting].next;
            put_first(arms, waiting);
        }
        if (arms->nodes[node].ready == node) put_first(arms, node);
    }
}

/* A region comes after its parent. An arm with real work also spares the choices that share it. */
bool arms_close(Arms *arms) {
    Region *regions = arms->regions.items;
    bool any = false;
    for (uint32_t i = arms->regions.count; --i;) {
        uint32_t spared = regions[i].cost + (regions[i].cost > regions[i].sharers ? regions[i].sharers : 0);
        regions[i].is_branch = regions[i].loop != i && spared >= LEAST_BRANCH_COST;
        regions[regions[i].parent].cost += regions[i].cost;
        any |= regions[i].is_branch;
    }
    for (Placement *node = arms->nodes; node < arms->nodes + arms->count; node++) {
        while (node->region && !regions[node->region].is_branch) node->region = regions[node->region].parent;
        if (node->arms && !regions[node->arms].is_branch && !regions[node->arms + 1].is_branch) node->arms = 0;
    }
    find_waits(arms);
    list_nodes(arms);
    return any && status_ok(arms->status);
}
