/* Checks that a pass has left the IR as code.h describes it. */
#ifndef DEW_IR_VERIFY_H
#define DEW_IR_VERIFY_H

#include "ir/code.h"

/* Fails with the first fault. Only `pruned` code need have its loops in order. */
bool code_verify(const Code *code, bool pruned, Status *status);

/* The same after the named pass, where DEW_VERIFY is set, as the specs set it. Gives whether the status is good. */
bool code_verify_pass(const Code *code, const char *pass, bool pruned, Status *status);

#endif
