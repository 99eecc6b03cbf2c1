#include "lang/arms.h"

/* A test and a jump cost a few additions, and a jump that is guessed wrongly many more. */
enum { LEAST_BRANCH_COST = 10, LOOP_COST = 100 };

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
    table_free(&arms->latest);
}

void arms_add(Arms *arms, uint32_t node, uint32_t cost) { arms->regions.items[arms->nodes[node].region].cost += cost; }
void arms_add_to_loop(Arms *arms, uint32_t node) { arms->nodes[node].region = arms->loop; }
void arms_add_outside(Arms *arms, uint32_t node) { arms->nodes[node].region = 0; }

void arms_enter_loop(Arms *arms, uint32_t head, uint32_t end) {
    uint32_t loop = add_region(arms, arms->nodes[end].region, head);
    if (!loop) return;
    arms->regions.items[loop].loop = loop;
    arms->regions.items[loop].cost = LOOP_COST;
    arms->nodes[end].region = loop;
    arms->loop = loop;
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
    used->region = used->first_use ? common_region(regions, used->region, region) : region;
    used->first_use = user;
}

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

/* A choice shares the arms of a later one if it can wait for that: if nothing uses it in between. */
static uint32_t find_arms(Arms *arms, uint32_t choice, uint32_t condition) {
    Placement *own = &arms->nodes[choice];
    uint32_t key[] = {own->region, condition}, number = table_add(&arms->latest, key, sizeof key, arms->status);
    if (number == NOT_FOUND) return 0;
    uint32_t *latest = &arms->latest.entries.items[number].value;
    Region *shared = &arms->regions.items[*latest];
    if (!*latest || (own->first_use && own->first_use <= shared->last)) return *latest = add_arms(arms, choice);
    own->next_choice = shared->first;
    shared[0].first = shared[1].first = choice;
    return *latest;
}

void arms_choose(Arms *arms, uint32_t choice, uint32_t condition, uint32_t yes, uint32_t no) {
    Placement *own = &arms->nodes[choice];
    own->arms = find_arms(arms, choice, condition);
    use_in(arms, own->region, choice, condition);
    use_in(arms, own->arms ? own->arms : own->region, choice, yes);
    use_in(arms, own->arms ? own->arms + 1 : own->region, choice, no);
}

/* A region comes after its parent. */
bool arms_close(Arms *arms) {
    Region *regions = arms->regions.items;
    bool any = false;
    for (uint32_t i = arms->regions.count; --i;) {
        regions[i].is_branch = regions[i].loop != i && regions[i].cost >= LEAST_BRANCH_COST;
        regions[regions[i].parent].cost += regions[i].cost;
        any |= regions[i].is_branch;
    }
    for (Placement *node = arms->nodes; node < arms->nodes + arms->count; node++) {
        while (node->region && !regions[node->region].is_branch) node->region = regions[node->region].parent;
        if (node->arms && !regions[node->arms].is_branch && !regions[node->arms + 1].is_branch) node->arms = 0;
    }
    return any && status_ok(arms->status);
}
