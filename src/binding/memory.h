/* Memory for arrays: when garbage is collected, and when the binding computes pending arrays. */
#ifndef DEW_BINDING_MEMORY_H
#define DEW_BINDING_MEMORY_H

#include "binding/state.h"

/* Any of these may run finalizers, and raise the error of a hook. */

void collect_if_due(lua_State *L, State *state);
/* After a failure for lack of memory: frees what it can, clears the status, and says to try again. `tries` starts at 0.
 */
bool make_room_for_retry(lua_State *L, Status *status, unsigned *tries);

/* These come just before an array's memory is used, and raise if it has been freed. The core would see to them, but it
 * can neither collect garbage nor tell whose hook to poll. */
void ready_to_read(lua_State *L, const Array *array);
void ready_to_write(lua_State *L, const Array *array);
/* The same for all the arrays from `first` to the top of the stack. It passes over those that have been freed. */
void ready_to_write_all(lua_State *L, int first);

/* Computes the pending arrays that nothing has read, and waits for every device. */
void finish_work(lua_State *L);

#endif
