#include "emit/target.h"

#include <string.h>

static const Target *const targets[] = {&hip_target,  &cuda_target, &c_target,   &opencl_target,
                                        &glsl_target, &wgsl_target, &lua_target, &rust_target};

const Target *target_at(size_t index) { return index < COUNT_OF(targets) ? targets[index] : NULL; }

const Target *target_find(const char *name, Status *status) {
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (!strcmp(targets[i]->name, name)) return targets[i];
    status_fail(status, "unknown target '%.40s' (the targets are", name);
    for (size_t i = 0; i < COUNT_OF(targets); i++) status_append(status, " %s", targets[i]->name);
    status_append(status, ")");
    return NULL;
}

bool target_check_kernels(const Target *target, Status *status) {
    return target->runtime ||
           status_fail(status, "the target '%s' has no kernels: only hip and cuda have", target->name);
}

const Spelling *target_spelling(const Target *target, Op op, Component source, Component result) {
    if (op_class(op) == OPS_CONVERSION) op = OP_CONVERT;
    for (size_t i = 0; i < COUNT_OF(target->spellings); i++)
        for (const Spelling *row = target->spellings[i]; row && row->op; row++)
            if (row->op == op && row->sources >> source & 1 && (!row->results || row->results >> result & 1))
                return row;
    return NULL;
}
