#include "ir/rounds.h"

#include <math.h>

#include "ir/loop.h"
#include "ir/passes.h"
#include "ir/verify.h"

/* NaN if it differs between elements. A long double holds any i64. */
static long double bound_of(const Code *code, Ref ref, const Scalar *uniforms) {
    const Instruction *bound = &code->instructions.items[ref];
    if (bound->op == OP_UNIFORM) return (long double)uniforms[bound->slot].whole;
    return bound->op == OP_CONSTANT ? (long double)bound->value.whole : NAN;
}

bool rounds_are_within(const Code *code, const Scalar *uniforms, uint64_t limit) {
    /* How often what stands at each depth may run. A loop's test runs once more than its body. */
    double runs[1 + LIMIT_LOOP_DEPTH] = {1}, total = 0;
    for (uint32_t i = 0, depth = 0; i < code->instructions.count; i++) {
        const Instruction *step = &code->instructions.items[i];
        if (step->op == OP_LOOP) {
            long double first = bound_of(code, step->operands[0], uniforms);
            double rounds = (double)(bound_of(code, step->operands[1], uniforms) - first + 1);
            runs[depth + 1] = runs[depth] * ((rounds < 0 ? 0 : rounds) + 1);
            depth++;
        }
        if (depth && step->op == OP_WHILE) total += runs[depth] -= runs[depth - 1];
        if (depth && step->op == OP_END) depth--;
    }
    return total <= (double)limit;
}

/* A loop keeps nothing from a round whose test fails, so it would lose the rounds of any loop in that test. Therefore
 *
 *     while test do next        becomes        while going and count <= limit do (if test then next), test, count'
 *
 * in which that last round runs to its end, with the states held and the loops of its body skipped. */
typedef struct {
    Ref head, going, count; /* the last two are its new states */
    Ref test;               /* the new OP_WHILE */
    Ref passed;             /* whether the loops that come next are to run: the old test, once it is known */
    uint32_t states;        /* how many it had */
} Loop;

typedef struct {
    Writer writer;
    const Instruction *old;
    Ref *moved;
    Component component; /* of the count */
    Ref count, limit;
    Loop loops[1 + LIMIT_LOOP_DEPTH], *loop;
} Counter;

/* This and the next give the last instruction that they have dealt with. */
static Ref open_loop(Counter *counter, Ref at) {
    Writer *writer = &counter->writer;
    Loop *loop = ++counter->loop;
    const Ref *bounds = counter->old[at].operands;
    *loop = (Loop){.head = counter->moved[at] =
                       loop_write_head(writer, counter->moved[bounds[0]], counter->moved[bounds[1]])};
    for (; counter->old[at + 1].op == OP_STATE; at++, loop->states++)
        counter->moved[at + 1] = loop_write_state(writer, loop->head, counter->moved[counter->old[at + 1].operands[1]]);
    loop->count = counter->count = loop_write_state(writer, loop->head, counter->count);
    loop->passed = loop->going = loop_write_state(writer, loop->head, loop[-1].passed);
    Ref within = write_op(writer, OP_LESS_EQUAL, BOOL, (Ref[]){loop->count, counter->limit}, 2);
    Ref goes = write_op(writer, OP_AND, BOOL, (Ref[]){loop->going, within}, 2);
    loop->test = loop_write_test(writer, loop->head, goes);
    return at;
}

static Ref close_loop(Counter *counter, Ref first) {
    Writer *writer = &counter->writer;
    const Loop *loop = counter->loop--;
    Ref end = first + loop->states, previous = loop->test, *moved = counter->moved;
    for (Ref at = first; at < end; at++) {
        const Ref *refs = counter->old[at].operands;
        moved[at] = write_op(writer, OP_SELECT, counter->old[at].component,
                             (Ref[]){loop->passed, moved[refs[2]], moved[refs[1]]}, 3);
    }
    Ref one = write_conversion(writer, loop->passed, counter->component);
    Ref count = write_op(writer, OP_ADD, counter->component, (Ref[]){counter->count, one}, 2);
    for (Ref at = first; at < end; at++)
        previous = loop_write_next(writer, previous, moved[counter->old[at].operands[1]], moved[at]);
    previous = loop_write_next(writer, previous, loop->count, count);
    previous = loop_write_next(writer, previous, loop->going, loop->passed);
    moved[end] = loop_write_end(writer, loop->head, previous);
    counter->count = loop_write_final(writer, moved[end], loop->states, counter->component);
    return end;
}

/* A probe only counts, and has no bins. */
static Ref write_deposit(Counter *counter, Ref at, bool probes) {
    Instruction deposit = instruction_moved(counter->old[at], counter->moved);
    return probes ? deposit.operands[0] : write_instruction(&counter->writer, deposit);
}

static bool rewrite(const Code *code, uint64_t limit, bool probes, Code *out, Status *status) {
    Counter counter = {.old = code->instructions.items, .component = limit < INT32_MAX / 2 ? I32 : I64};
    Writer *writer = &counter.writer;
    if (writer_open(writer, out, status) && (counter.moved = NEW(Ref, code->instructions.count, status))) {
        counter.count = write_constant(writer, counter.component, (Scalar){0});
        counter.limit = write_constant(writer, counter.component, (Scalar){.whole = (int64_t)limit});
        counter.loop = counter.loops;
        counter.loop->passed = write_constant(writer, BOOL, (Scalar){.whole = 1});
        for (Ref at = 0; at < code->instructions.count && status_ok(status); at++) switch (counter.old[at].op) {
            case OP_LOOP: at = open_loop(&counter, at); break;
            case OP_WHILE: counter.loop->passed = counter.moved[counter.old[at].operands[1]]; break;
            case OP_NEXT: at = close_loop(&counter, at); break;
            case OP_DEPOSIT: counter.moved[at] = write_deposit(&counter, at, probes); break;
            default: counter.moved[at] = write_instruction(writer, instruction_moved(counter.old[at], counter.moved));
            }
        for (uint32_t i = 0; i < (probes ? 1 : code->results.count); i++)
            (void)LIST_PUSH(out->results, probes ? counter.count : counter.moved[code->results.items[i]], status);
    }
    free(counter.moved);
    writer_close(writer);
    return code_verify_pass(out, "counting rounds", false, status) && code_prune(out, status);
}

bool rounds_count(const Code *code, uint64_t limit, Code *counted, Code *probe, Status *status) {
    return rewrite(code, limit, false, counted, status) && rewrite(code, limit, true, probe, status);
}
