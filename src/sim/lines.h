// The line of a kernel text that some compiled code came from.

#ifndef DEW_SIM_LINES_H
#define DEW_SIM_LINES_H

#include "module.h"

// Such as "line 12", or "line 3 of include".
struct line {
    char text[64];
};

// `site` is a return address, from the start of the module.
struct line line_of(const struct module *module, size_t site);

#endif
