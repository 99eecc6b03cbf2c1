// Runs the host's tools.

#ifndef DEW_SIM_PROCESS_H
#define DEW_SIM_PROCESS_H

#include "file.h"

// Runs a command to its end, with all its output in `log`. Returns an errno value if it could not start.
int process_run(const char *const *command, const struct path *log, int *status);

#endif
