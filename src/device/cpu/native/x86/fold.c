/* Selects the folds of a reduction, lane by lane as the interpreter's are. */
#include "device/cpu/native/x86/select.h"
#include "ir/passes.h"

/* Folds keep their lanes in registers only where the loop is so short that memory would hold it up. */
enum { MOST_HELD_VECTORS = 8, LONGEST_HELD_KERNEL = 24 };

static size_t lane_vectors(const Selector *selector, Fold fold) {
    return BLOCK * lane_size(fold.component) / vector_bytes(selector);
}

static Vector in_fold_buffer(Selector *selector, size_t fold, size_t vector, bool address) {
    Location home = {IN_STREAM, (uint16_t)(selector->kernel->input_count + fold),
                     (int32_t)(vector * vector_bytes(selector))};
    return vector_at(selector, home, address);
}

void select_fold(Selector *selector, size_t index, Bundle value) {
    Fold fold = selector->kernel->folds.items[index];
    size_t first = selector->first * value.size / vector_bytes(selector), count = bundle_count(selector, value.size);
    const Vector *held = selector->lanes[index] + first;
    Bundle lanes = {.size = value.size};
    for (size_t i = 0; i < count; i++)
        lanes.at[i] = held[i] ? held[i] : in_fold_buffer(selector, index, first + i, false);
    lanes = select_arithmetic(selector, fold_op(fold), fold.component, (Bundle[3]){value, lanes}, 0);
    Machine *machine = selector->machine;
    size_t made = machine->operations.count;
    for (size_t i = 0; i < count && status_ok(machine->status); i++) {
        /* The last instructions are one for each vector, and most can put their results straight where they are held.
         */
        Operation *last = &machine->operations.items[made - count + i];
        if (!held[i]) {
            vector_effect(selector, X86_STORE, 0, 0, in_fold_buffer(selector, index, first + i, true), lanes.at[i]);
        } else if (last->traits & OVERWRITES) {
            vector_effect(selector, X86_MOVE, 0, held[i], lanes.at[i], 0);
        } else {
            last->result = held[i];
            last->traits |= HAS_EFFECT;
        }
    }
}

/* A float sum starts from -0, which leaves any first value as it is. */
void select_fold_starts(Selector *selector) {
    const Kernel *kernel = selector->kernel;
    bool short_loop = kernel_size(kernel) <= LONGEST_HELD_KERNEL && !code_has(&kernel->code, OP_LOOP);
    for (uint32_t i = 0; selector->request->folds && i < kernel->folds.count; i++) {
        Fold fold = kernel->folds.items[i];
        Scalar identity = fold_sums_floats(fold) ? (Scalar){.real = -0.0} : fold_identity(fold).field[0];
        Vector start = bundle_constant(selector, fold.component, identity).at[0];
        unsigned *free_registers = &selector->machine->register_count;
        bool held = short_loop && *free_registers - lane_vectors(selector, fold) >=
                                      x86_registers(selector->request) - MOST_HELD_VECTORS;
        for (size_t j = 0; j < lane_vectors(selector, fold); j++) {
            if (held)
                selector->lanes[i][j] =
                    vector_at(selector, (Location){IN_REGISTER, (uint16_t)-- * free_registers, 0}, false);
            if (held)
                vector_effect(selector, X86_MOVE, 0, selector->lanes[i][j], start, 0);
            else
                vector_effect(selector, X86_STORE, 0, 0, in_fold_buffer(selector, i, j, true), start);
        }
    }
}

void select_fold_ends(Selector *selector) {
    for (uint32_t i = 0; i < selector->kernel->folds.count; i++)
        for (size_t j = 0; j < MOST_IN_BUNDLE && selector->lanes[i][j]; j++)
            vector_effect(selector, X86_STORE, 0, 0, in_fold_buffer(selector, i, j, true), selector->lanes[i][j]);
}
