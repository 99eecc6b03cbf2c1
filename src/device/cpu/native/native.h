/* A kernel as machine code. It gives the same bits as the interpreter. */
#ifndef DEW_DEVICE_CPU_NATIVE_NATIVE_H
#define DEW_DEVICE_CPU_NATIVE_NATIVE_H

#include "device/cpu/native/target.h"
#include "ir/interior.h"

typedef struct {
    Entry *entry;
    unsigned round; /* it takes a multiple of so many elements */
} Function;

/* It starts zeroed. */
typedef struct {
    bool tried;
    Function general, interior; /* with no entry where there is no code */
    Assumptions assumptions;    /* of the interior */
    bool folds;                 /* as in a Request */
    bool stores_past_cache;
    size_t *steps; /* stream_step of each array */
    void *pages;
    size_t size;
    size_t frame_bytes;
    size_t room_size; /* that a worker needs, aligned to 64 bytes */
} Native;

/* There is no code if the kernel is very long, or memory or executable pages are not to be had. The request's
 * `vector_bytes` is the size of the processor's vectors. The first `settled` uniforms never change within a launch. */
void native_compile(Native *native, const NativeTarget *target, Request request, uint32_t settled);
void native_free(Native *native);

/* run.c */

size_t native_measure_room(const Native *native, const Kernel *kernel);
void native_prepare(const Native *native, const Kernel *kernel, const Scalar *uniforms, void *room);
/* Takes the new values of those from `first` up to `end`. */
void native_set_uniforms(const Kernel *kernel, const Scalar *uniforms, uint32_t first, uint32_t end, void *room);

/* False if the poll has stopped a loop. Where it stores past the cache, the span's outputs are aligned to 64 bytes.
 * Where it folds, the span is whole blocks from the start of a tile, or less than one block. */
bool native_run(const Native *native, const Kernel *kernel, const Span *span, const Poll *poll, void *room);

#endif
