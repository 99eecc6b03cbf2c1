/* The part of analysis.h that follows integers along an axis. The code is run at one coordinate, with the others at 0,
 * and each value carries its slope and how far that holds. The next run is where the first result's slope ends. So a
 * clamp, a wrap or a mirror takes a few runs however it is written, and however long the axis is. */
#include "ir/analysis.h"

enum { MOST_RUNS = 48, TANGLED = 1 << 15 };

typedef __int128 Wide;

typedef struct {
    int64_t value, slope;
    int64_t reach; /* at how many coordinates the line holds, from this one on */
    uint16_t axes; /* a bit for each that it depends on; TANGLED if it is no sum of a function of each */
} Line;

static int64_t lesser(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t at_most(Wide reach, int64_t most) { return reach < most ? (int64_t)reach : most; }
static Wide magnitude(Wide a) { return a < 0 ? -a : a; }

/* For how long a gap keeps its sign. */
static int64_t until_closed(Wide gap, Wide slope, int64_t reach) {
    if (!slope || (gap && (gap > 0) == (slope > 0))) return reach;
    return gap ? at_most((magnitude(gap) - 1) / magnitude(slope) + 1, reach) : 1;
}

static int64_t until_crossed(Line a, Line b) {
    return until_closed((Wide)a.value - b.value, (Wide)a.slope - b.slope, lesser(a.reach, b.reach));
}

static int64_t until_outside(Line line, Wide low, Wide high) {
    if (!line.slope) return line.reach;
    return at_most((line.slope > 0 ? high - line.value : line.value - low) / magnitude(line.slope) + 1, line.reach);
}

/* The point where two lines meet goes to the one that moves, so that a clamp's flat leg is as short as it can be. */
static Line extreme_of(Line a, Line b, bool is_least) {
    bool a_is_less = a.value != b.value ? a.value < b.value : a.slope < b.slope;
    Line chosen = a_is_less == is_least ? a : b;
    Wide gap = (Wide)a.value - b.value, slope = (Wide)a.slope - b.slope;
    if (!gap || chosen.slope) gap += a_is_less ? -1 : 1;
    chosen.reach = until_closed(gap, slope, lesser(a.reach, b.reach));
    return chosen;
}

static Line steady(int64_t value) { return (Line){.value = value, .reach = INT64_MAX}; }

/* For how long the quotient by a positive divisor stays the same. A remainder's is rounded toward zero. */
static int64_t until_carried(Op op, Line a, int64_t divisor) {
    Wide rest = a.value % divisor;
    if (op == OP_FLOOR_DIVIDE && rest < 0) rest += divisor;
    Wide multiple = a.value - rest;
    if (op == OP_REMAINDER && a.value < 0) return until_outside(a, multiple - divisor + 1, multiple);
    return until_outside(a, multiple, multiple + divisor - 1);
}

/* Sets the slope, and shortens the reach. False where only this one point is known. */
static bool find_slope(Op op, const Line *of, Line *line, Wide *slope) {
    Line a = of[0], b = of[1], chosen;
    switch (op) {
    case OP_CONVERT: *slope = a.slope; return line->value == a.value;
    case OP_NEGATE: *slope = -(Wide)a.slope; return true;
    case OP_ADD: *slope = (Wide)a.slope + b.slope; return true;
    case OP_SUBTRACT: *slope = (Wide)a.slope - b.slope; return true;
    case OP_MULTIPLY: *slope = (Wide)a.slope * b.value + (Wide)b.slope * a.value; return !a.slope || !b.slope;
    case OP_ABS:
        *slope = a.value < 0 ? -(Wide)a.slope : a.slope;
        line->reach = until_crossed(a, steady(0));
        return true;
    case OP_MIN:
    case OP_MAX:
        chosen = extreme_of(a, b, op == OP_MIN);
        *slope = chosen.slope;
        line->reach = chosen.reach;
        return true;
    case OP_OFFSET:
        chosen = extreme_of(extreme_of(b, of[2], true), steady(1), false);
        *slope = (Wide)a.slope + chosen.slope;
        line->reach = lesser(a.reach, chosen.reach);
        return true;
    case OP_SELECT:
        chosen = of[a.value ? 1 : 2];
        *slope = chosen.slope;
        line->reach = lesser(a.reach, chosen.reach);
        return true;
    case OP_FLOOR_DIVIDE:
    case OP_REMAINDER:
        if (b.slope || b.value <= 0) return false;
        *slope = op == OP_REMAINDER ? a.slope : 0;
        line->reach = lesser(b.reach, until_carried(op, a, b.value));
        return true;
    case OP_INSIDE: line->reach = lesser(until_crossed(a, steady(1)), until_crossed(a, b)); return true;
    default:
        if (op_class(op) != OPS_COMPARISON) return false;
        line->reach = until_crossed(a, b);
        return true;
    }
}

static bool has_several(uint16_t axes) { return axes & (axes - 1); }

/* Only a sum, or a product with what no coordinate changes, keeps the axes apart. */
static uint16_t axes_of(const Instruction *instruction, const Line *of) {
    uint16_t all = of[0].axes | of[1].axes | of[2].axes, bent = all;
    Op op = instruction->op;
    if (op == OP_ADD || op == OP_SUBTRACT || op == OP_NEGATE) bent = 0;
    if (op == OP_MULTIPLY && (!of[0].axes || !of[1].axes)) bent = 0;
    if (op == OP_OFFSET) bent = of[1].axes | of[2].axes;
    return has_several(bent) ? all | TANGLED : all;
}

static Line line_of_operation(const Instruction *instruction, const Line *lines, Status *unused) {
    Line of[3] = {steady(0), steady(0), steady(0)};
    for (unsigned i = 0; i < instruction->count; i++) of[i] = lines[instruction->operands[i]];
    Scalar a = {.whole = of[0].value}, b = {.whole = of[1].value}, c = {.whole = of[2].value};
    Line line = {.value = instruction_apply(instruction, a, b, c, unused).whole,
                 .reach = lesser(of[0].reach, lesser(of[1].reach, of[2].reach)),
                 .axes = axes_of(instruction, of)};
    bool moves = of[0].slope || of[1].slope || of[2].slope;
    if (!moves && instruction->op != OP_SELECT) return line;

    Wide slope = 0;
    Component component = instruction->component;
    bool is_truth_of_number = instruction->op == OP_CONVERT && component == BOOL;
    if (is_truth_of_number) {
        line.reach = until_crossed(of[0], steady(0));
    } else if (!find_slope(instruction->op, of, &line, &slope) || magnitude(slope) > INT64_MAX) {
        line.reach = 1;
    } else {
        line.slope = (int64_t)slope;
        line.reach = until_outside(line, component_lowest(component), component_highest(component));
    }
    return line;
}

typedef struct {
    const Code *code;
    const Axes *axes;
    const Scalar *uniforms;
    Line *lines;
} Walk;

static Line line_of_coordinate(unsigned own, unsigned axis, int64_t coordinate) {
    Line line = steady(own == axis ? coordinate : 0);
    line.slope = own == axis;
    line.axes = (uint16_t)(1 << own);
    return line;
}

/* `axis` counts from 0. */
static void run_at(const Walk *walk, unsigned axis, int64_t coordinate) {
    Status unused;
    status_clear(&unused);
    for (Ref at = 0; at < walk->code->instructions.count; at++) {
        const Instruction *instruction = &walk->code->instructions.items[at];
        Line *line = &walk->lines[at];
        switch (instruction->op) {
        case OP_CONSTANT: *line = steady(instruction->value.whole); break;
        case OP_UNIFORM: *line = steady(walk->uniforms[instruction->slot].whole); break;
        case OP_COORDINATE: *line = line_of_coordinate(instruction->part - 1, axis, coordinate); break;
        case OP_POSITION:
            *line = line_of_coordinate(0, axis, coordinate);
            if (walk->axes->rank > 1) line->axes = TANGLED;
            break;
        default: *line = line_of_operation(instruction, walk->lines, &unused);
        }
    }
}

static bool lies_on(Leg leg, int64_t coordinate, int64_t value) {
    return (Wide)leg.slope * (coordinate - leg.first) + leg.value == value;
}

/* The leg after the last says how far the course is known. Gives false if it has no room for more. */
static bool extend(Course *course, Leg next, int64_t length) {
    Leg *last = course->count ? &course->legs[course->count - 1] : NULL;
    if (last && last[1].first - last->first == 1 && lies_on(next, last->first, last->value)) last->slope = next.slope;
    bool goes_on = last && lies_on(*last, next.first, next.value) && (length == 1 || last->slope == next.slope);
    if (!goes_on && course->count == MOST_LEGS) return false;
    if (!goes_on) course->legs[course->count++] = next;
    course->legs[course->count].first = next.first + length;
    return true;
}

/* Gives the least coordinate at which some course is not yet known. One that has failed is known to the end. */
static int64_t follow(const Walk *walk, unsigned axis, int64_t coordinate, Course *courses) {
    int64_t length = (int64_t)walk->axes->at[axis], least = length;
    run_at(walk, axis, coordinate);
    for (uint32_t i = 0; i < walk->code->results.count; i++) {
        Course *course = &courses[i * walk->axes->rank + axis];
        Line line = walk->lines[walk->code->results.items[i]];
        if (course->legs[course->count].first == coordinate) {
            Leg next = {.first = coordinate, .value = line.value, .slope = line.slope};
            if (line.axes & TANGLED || !extend(course, next, lesser(line.reach, length - coordinate)))
                *course = (Course){.legs[0].first = length};
        }
        least = lesser(least, course->legs[course->count].first);
    }
    return least;
}

/* Each has the value at the origin, which only the first is to keep. */
static void settle(Course *courses, const Axes *axes) {
    bool is_known = true;
    for (unsigned axis = 0; axis < axes->rank; axis++)
        is_known &= courses[axis].count && courses[axis].legs[courses[axis].count].first == (int64_t)axes->at[axis];
    for (unsigned axis = 0; axis < axes->rank; axis++) {
        if (!is_known) courses[axis].count = 0;
        for (unsigned i = 0; axis && i < courses[axis].count; i++) courses[axis].legs[i].value -= courses->legs->value;
    }
}

bool courses_find(const Code *code, const Axes *axes, const Scalar *uniforms, Course *courses, Status *status) {
    Walk walk = {
        .code = code, .axes = axes, .uniforms = uniforms, .lines = NEW(Line, code->instructions.count, status)};
    if (!walk.lines) return false;
    for (size_t i = 0; i < (size_t)code->results.count * axes->rank; i++) courses[i] = (Course){0};
    for (unsigned axis = 0; axis < axes->rank; axis++) {
        int64_t coordinate = 0;
        for (unsigned run = 0; run < MOST_RUNS && coordinate < (int64_t)axes->at[axis]; run++)
            coordinate = follow(&walk, axis, coordinate, courses);
    }
    for (uint32_t i = 0; i < code->results.count; i++) settle(&courses[(size_t)i * axes->rank], axes);
    free(walk.lines);
    return true;
}
