#include "device/cpu/host.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/limits.h"
#include "device/cpu/cores.h"
#include "device/device.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

/* First touching a large array costs several times less in huge pages. */
enum { HUGE_PAGE = 2 << 20 };
enum { USUAL_CACHE = 16 << 20 };

static char *map_pages(size_t bytes) {
    char *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

void *host_allocate(size_t bytes) {
    if (bytes < LEAST_MAPPED_BYTES) return aligned_alloc(64, size_round_up(bytes, 64));
    if (bytes < HUGE_PAGE) return map_pages(bytes);
    size_t kept = size_round_up(bytes, (size_t)sysconf(_SC_PAGESIZE));
    char *start = map_pages(kept + HUGE_PAGE);
    if (!start) return NULL;
    size_t before = -(uintptr_t)start % HUGE_PAGE;
    if (before) munmap(start, before);
    munmap(start + before + kept, HUGE_PAGE - before);
    madvise(start + before, kept, MADV_HUGEPAGE);
    return start + before;
}

void host_release(void *memory, size_t bytes) {
    if (bytes < LEAST_MAPPED_BYTES)
        free(memory);
    else
        munmap(memory, bytes);
}

void heap_trim(void) {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

size_t host_memory(void) { return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE); }

/* The C library adds up the caches of cores that do not share one, so the kernel's figure is taken. */
size_t host_cache(void) {
    char text[32] = "";
    FILE *file = fopen("/sys/devices/system/cpu/cpu0/cache/index3/size", "re");
    size_t kibibytes = file && fgets(text, sizeof text, file) ? strtoul(text, NULL, 10) : 0;
    if (file) fclose(file);
    return kibibytes ? kibibytes << 10 : USUAL_CACHE;
}

unsigned cpu_count(void) {
    cpu_set_t allowed;
    long cores = cores_allowed(&allowed) ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    if (cores < 1) return 1;
    return (unsigned)size_min(size_min((size_t)cores, cores_quota("")), LIMIT_THREADS);
}

bool host_converts_halves(void) {
#ifdef __x86_64__
    unsigned words[4];
    return __get_cpuid(1, &words[0], &words[1], &words[2], &words[3]) && words[2] & bit_F16C;
#else
    return false;
#endif
}

void host_model(char *name, size_t size) {
    unsigned words[13] = {0};
#ifdef __x86_64__
    for (size_t i = 0; i < 3; i++)
        __get_cpuid(0x80000002 + (unsigned)i, &words[4 * i], &words[4 * i + 1], &words[4 * i + 2], &words[4 * i + 3]);
#endif
    const char *brand = (const char *)words + strspn((const char *)words, " ");
    size_t length = strlen(brand);
    while (length && brand[length - 1] == ' ') length--;
    snprintf(name, size, "%.*s", length ? (int)length : 3, length ? brand : "CPU");
}
