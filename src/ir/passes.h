/* Passes over the scalar IR. Each is a loop or two over the instructions. */
#ifndef DEW_IR_PASSES_H
#define DEW_IR_PASSES_H

#include "ir/code.h"

/* How often each instruction is used by the results, and by the instructions that they need. NULL on failure. */
uint32_t *code_count_uses(const Code *code, Status *status);

bool code_has(const Code *code, Op op);

/* Drops what the results do not need, moves out of each loop what it does not change, and merges equal loops. */
bool code_prune(Code *code, Status *status);

/* For a pass that writes `old` anew, with each instruction where `moved` says: closes its writer, and gives the new
 * code the old results, and prunes it. */
bool writer_finish(Writer *writer, const Code *old, const Ref *moved, const char *pass);

/* Fuses a*b + c, where nothing else uses the product. `prologue` is what has been hoisted, or NULL. */
bool code_fuse(Code *code, const Code *prologue, Status *status);

/* Moves what is the same for every element into `prologue`, whose results become the code's uniforms. */
bool code_hoist(Code *code, Code *prologue, Status *status);

#endif
