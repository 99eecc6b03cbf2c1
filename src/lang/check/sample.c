/* sample(a, x, ...): linear interpolation, as reads of the elements around a point and a blend along each axis. */
#include "lang/check/checker.h"

/* The whole indices on either side of a float one. */
typedef struct {
    NodeId below, above; /* the latter is 0 where the index is an integer */
    NodeId weight;       /* of the one above */
    NodeId is_whole;
} Bracket;

typedef struct {
    Checker *checker;
    uint32_t variable;
    size_t rank;
    Type type; /* of the result's components */
    Bracket brackets[MOST_SAMPLED_AXES];
    NodeId indices[MOST_SAMPLED_AXES];
} Sampler;

/* The index above is found in floats, where it cannot wrap round. */
static Bracket bracket_of(Checker *checker, NodeId x, Component whole) {
    if (!is_float(checker_type(checker, x).component)) return (Bracket){.below = x};
    NodeId floored = call_unary(checker, "floor", x), one = checker_literal(checker, I64, (Scalar){.whole = 1});
    Bracket bracket = {.below = coerce_cast(checker, floored, whole)};
    bracket.above = coerce_cast(checker, call_binary(checker, ".add", floored, one), whole);
    bracket.weight = call_binary(checker, ".sub", x, floored);
    bracket.is_whole = call_binary(checker, "eq", x, floored);
    return bracket;
}

static NodeId interpolate(Checker *checker, NodeId below, NodeId above, NodeId weight) {
    NodeId rise = call_binary(checker, ".sub", above, below);
    return call_binary(checker, ".add", below, call_binary(checker, ".mul", rise, weight));
}

/* At a whole index the element above is not used, so it may be infinite, or outside the array. */
static NodeId sample_from(Sampler *sampler, size_t axis) {
    Checker *checker = sampler->checker;
    if (axis >= size_min(sampler->rank, MOST_SAMPLED_AXES))
        return coerce_to(checker, position_element(checker, sampler->variable, sampler->indices, axis), sampler->type);
    Bracket bracket = sampler->brackets[axis];
    sampler->indices[axis] = bracket.below;
    NodeId below = sample_from(sampler, axis + 1);
    if (!bracket.above) return below;

    sampler->indices[axis] = bracket.above;
    NodeId above = sample_from(sampler, axis + 1);
    NodeId between = interpolate(checker, below, above, coerce_to(checker, bracket.weight, sampler->type));
    return form_check(checker, builtin_named("select"), (NodeId[]){bracket.is_whole, below, between}, 3);
}

NodeId sample_check(Checker *checker, const Builtin *row, uint32_t variable, const NodeId *arguments, size_t count) {
    Outline outline = checker->scope->variables[variable].outline;
    Sampler sampler = {.checker = checker, .variable = variable, .rank = count - 1};
    bool fits = sampler.rank <= MOST_SAMPLED_AXES;
    for (size_t i = 1; i < count; i++) fits &= checker_type(checker, arguments[i]).structure == SCALAR;
    if (!fits) return checker_refuse(checker, row, arguments, count, "it takes an array, and one to three scalars");
    if (outline.known && outline.rank != sampler.rank) {
        place_fail(checker_place(checker), checker->status,
                   "'sample' takes an index for each axis: '%.40s' has %d, but is given %zu",
                   table_key(checker->scope->names, variable), outline.rank, sampler.rank);
        return 0;
    }
    sampler.type = coerce_meet(checker, arguments, count, MEET_FLOAT);
    for (size_t i = 0; i < sampler.rank; i++)
        sampler.brackets[i] = bracket_of(checker, arguments[1 + i], outline.long_count ? I64 : I32);
    return sample_from(&sampler, 0);
}
