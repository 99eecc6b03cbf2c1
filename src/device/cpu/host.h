/* What the CPU device needs from the operating system. */
#ifndef DEW_DEVICE_CPU_HOST_H
#define DEW_DEVICE_CPU_HOST_H

#include <stdbool.h>
#include <stddef.h>

/* Memory for arrays, aligned to a cache line; or NULL. */
void *host_allocate(size_t bytes);
void host_release(void *memory, size_t bytes);

size_t host_memory(void);
/* The size of the last cache. */
size_t host_cache(void);
/* Whether an x86 has F16C. */
bool host_converts_halves(void);
void host_model(char *name, size_t size);

/* Stores past the cache are ordered with no others until this. */
static inline void host_finish_stores(void) {
#ifdef __x86_64__
    __builtin_ia32_sfence();
#endif
}

#endif
