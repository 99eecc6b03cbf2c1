/* Compiled kernels on disk, shared between processes. It is disposable: whatever goes wrong is a miss. */
#ifndef DEW_DEVICE_GPU_DISK_CACHE_H
#define DEW_DEVICE_GPU_DISK_CACHE_H

#include "base/buffer.h"

/* The key is all that decides the code. An empty folder name turns the cache off. */
bool disk_cache_read(const char *folder, const Buffer *key, Buffer *code);
void disk_cache_write(const char *folder, const Buffer *key, const Buffer *code);

#endif
