// Compiles a kernel text to a code object with the host's C++ compiler.

#ifndef DEW_SIM_COMPILER_H
#define DEW_SIM_COMPILER_H

#include "source.h"

// The caller frees both. `image` is null after a failure, and `log` may be when there is nothing to say.
struct compilation {
    char *image, *log;
    size_t size;
};

struct compilation compiler_run(const struct source *source);
// A failure with this log.
struct compilation compiler_refuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
