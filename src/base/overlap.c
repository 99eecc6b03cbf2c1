/* Whether strided arrays share memory. That asks if a sum of strides, each taken up to so many times, can land in a
 * small window. The search takes the greatest stride first, which for any slice or transpose leaves a few choices at
 * each level. The problem is hard in general, so the search gives up in time. */
#include "base/lattice.h"

enum { MOST_TERMS = 2 * LATTICE_AXES, MOST_TRIES = 1 << 20 };

typedef struct {
    int64_t stride, most;
    int64_t rest, divisor; /* the greatest sum of this term and the later ones, and what divides all their sums */
} Term;

typedef struct {
    Term terms[MOST_TERMS]; /* by falling stride */
    unsigned count;
    int64_t low, high; /* the window */
    size_t tries;
} Problem;

/* Adds `stride` times a number from `least` to `most`. */
static void add_term(Problem *problem, int64_t stride, int64_t least, int64_t most) {
    int64_t smallest = stride * (stride < 0 ? most : least);
    problem->low -= smallest;
    problem->high -= smallest;
    Term term = {.stride = llabs(stride), .most = most - least};
    if (!term.stride || !term.most) return;

    unsigned at = 0;
    while (at < problem->count && problem->terms[at].stride > term.stride) at++;
    if (at < problem->count && problem->terms[at].stride == term.stride) {
        problem->terms[at].most += term.most;
        return;
    }
    for (unsigned i = problem->count++; i > at; i--) problem->terms[i] = problem->terms[i - 1];
    problem->terms[at] = term;
}

static int64_t common_divisor(int64_t a, int64_t b) { return b ? common_divisor(b, a % b) : a; }

static bool search(Problem *problem, unsigned first, int64_t low, int64_t high) {
    if (first == problem->count) return low <= 0 && high >= 0;
    const Term *term = &problem->terms[first];
    if (high < 0 || low > term->rest || high - high % term->divisor < low) return false;
    int64_t later = term->rest - term->stride * term->most;
    int64_t fewest = low > later ? (low - later + term->stride - 1) / term->stride : 0;
    for (int64_t times = fewest; times <= term->most && times * term->stride <= high; times++) {
        int64_t taken = times * term->stride;
        if (++problem->tries > MOST_TRIES || search(problem, first + 1, low - taken, high - taken)) return true;
    }
    return false;
}

static bool is_solvable(Problem *problem) {
    int64_t rest = 0, divisor = 0;
    for (unsigned i = problem->count; i--;) {
        Term *term = &problem->terms[i];
        term->rest = rest += term->stride * term->most;
        term->divisor = divisor = common_divisor(term->stride, divisor);
    }
    return search(problem, 0, problem->low, problem->high);
}

/* The bytes that lie side by side, and how many axes remain beside those. */
static int64_t run_bytes(const Lattice *lattice, unsigned *rank) {
    size_t run = lattice_run(lattice, 0);
    *rank = lattice->rank - (run > 1);
    return (int64_t)(run * lattice->size);
}

bool lattices_overlap(const Lattice *a, const Lattice *b, ptrdiff_t distance) {
    unsigned a_rank, b_rank;
    Problem problem = {.low = distance - run_bytes(a, &a_rank) + 1, .high = distance + run_bytes(b, &b_rank) - 1};
    for (unsigned i = 0; i < a_rank; i++) add_term(&problem, a->strides[i], 0, (int64_t)a->lengths[i] - 1);
    for (unsigned i = 0; i < b_rank; i++) add_term(&problem, -b->strides[i], 0, (int64_t)b->lengths[i] - 1);
    return is_solvable(&problem);
}

/* Two numbers differ first along some axis, and along any of the later ones in either direction. */
bool lattice_repeats(const Lattice *lattice) {
    for (unsigned first = 0; first < lattice->rank; first++) {
        if (lattice->lengths[first] == 1) continue;
        Problem problem = {.low = 1 - (int64_t)lattice->size, .high = (int64_t)lattice->size - 1};
        for (unsigned i = first; i < lattice->rank; i++) {
            int64_t most = (int64_t)lattice->lengths[i] - 1;
            add_term(&problem, lattice->strides[i], i == first ? 1 : -most, most);
        }
        if (is_solvable(&problem)) return true;
    }
    return false;
}
