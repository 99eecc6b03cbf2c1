// Runs the threads of one block.

#ifndef DEW_SIM_BLOCK_H
#define DEW_SIM_BLOCK_H

#include "abi.h"
#include "call.h"

// `registers` must hold the block's index, the two sizes and the warp size. It stops at a race, which the
// caller reports.
enum status block_run(const struct dew_sim_kernel *kernel, void **arguments, struct dew_sim_thread *registers,
                      bool backwards);
// Drops the threads that a block left unfinished, by failing or by faulting.
void block_abandon(void);

#endif
