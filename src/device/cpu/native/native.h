/* A kernel as machine code. It gives the same bits as the interpreter, which does whatever it leaves undone. */
#ifndef DEW_DEVICE_CPU_NATIVE_NATIVE_H
#define DEW_DEVICE_CPU_NATIVE_NATIVE_H

#include "device/cpu/native/target.h"
#include "device/device.h"
#include "ir/interior.h"

/* A kernel is compiled once for each of these that is faster than the one before. */
typedef enum {
    FOR_ANY,      /* elements */
    FOR_ROW,      /* those of one row, whose other coordinates are the same */
    FOR_INTERIOR, /* those of one row that are in the interior too */
    ENTRY_KINDS
} EntryKind;

/* A reduction whose folds are all inline takes so many tiles at a call. */
enum { TILES_AT_ONCE = 16 };

/* It starts zeroed. */
typedef struct {
    bool tried;
    Entry *entries[ENTRY_KINDS]; /* NULL where there is no code */
    Interior interior;           /* without its code */
    bool beyond_cache, calls;
    bool streams_past_cache;           /* its rounds must then stay aligned */
    uint8_t steps[MOST_KERNEL_ARRAYS]; /* as stream_step gives them */
    void *pages;
    size_t size;
    size_t frame_bytes;
    unsigned round; /* the code takes a multiple of so many elements */
    unsigned tiles; /* that a reduction's takes at a call */
} Native;

/* There is no code if the kernel is very long, or memory or executable pages are not to be had. `widest` is the
 * size of the processor's vectors. */
void native_compile(Native *native, const NativeTarget *target, const Kernel *kernel, const Routines *routines,
                    unsigned widest, bool beyond_cache);
void native_free(Native *native);

/* How much room a worker needs, aligned to 64 bytes. */
size_t native_room(const Native *native, const Kernel *kernel);
void native_prepare(const Native *native, const Kernel *kernel, const Launch *launch, const Poll *poll, void *room);

/* run.c. Runs elements from `first`, and gives where it stopped. That may be short of `end` by less than a round, or
 * else is at a rare case or where the poll stopped it; a reduction then stops at the start of its tile. Beyond the
 * cache, `first` is a multiple of BLOCK. */
size_t native_run(const Native *native, const Routines *routines, const Kernel *kernel, const Launch *launch,
                  void *room, size_t first, size_t end, Accumulator *totals);

#endif
