// The race check. It compares each access to shared or global memory with the earlier ones to the same bytes.

#ifndef DEW_SIM_RACE_H
#define DEW_SIM_RACE_H

#include "launch.h"

// Round a launch whose registers have been set. It does nothing if DEW_SIM_RACES is 0.
enum status race_start(const struct launch *launch);
void race_finish(void);

// Whether a race has been found, or the check cannot go on; and then the failure that says so.
bool race_is_found(void);
enum status race_report(const struct launch *launch);

#endif
