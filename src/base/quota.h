/* A write past the process's limit on a file's size raises SIGXFSZ, which by default ends the host. So writers ask
 * first. */
#ifndef DEW_BASE_QUOTA_H
#define DEW_BASE_QUOTA_H

#include <stddef.h>
#include <stdint.h>
#include <sys/resource.h>

static inline size_t largest_file_size(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur == RLIM_INFINITY ? SIZE_MAX : (size_t)limit.rlim_cur;
}

#endif
