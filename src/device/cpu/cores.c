/* Linux has an affinity for each thread and none for a process, and a host may have pinned whichever thread calls dew.
 * So the process's cores are taken to be those of its main thread, with those that dew was loaded under. */
#include "device/cpu/cores.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct {
    _Atomic pid_t process; /* set last, and so publishes the cores to other threads */
    cpu_set_t cores;
} at_load;

static __attribute__((constructor)) void note_cores(void) {
    if (!sched_getaffinity(getpid(), sizeof at_load.cores, &at_load.cores)) at_load.process = getpid();
}

bool cores_allowed(cpu_set_t *cores) {
    if (sched_getaffinity(getpid(), sizeof *cores, cores)) return false;
    if (at_load.process == getpid()) CPU_OR(cores, cores, &at_load.cores);
    return true;
}

/* A file's first two numbers. One that is missing, as for "max", is 0. */
typedef struct {
    double first, second;
} Pair;

static Pair read_pair(const char *folder, const char *name) {
    char path[PATH_MAX], text[64] = "", *rest;
    bool fits = snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path;
    FILE *file = fits ? fopen(path, "re") : NULL;
    if (!file) return (Pair){0};
    if (!fgets(text, sizeof text, file)) *text = 0;
    fclose(file);
    long long first = strtoll(text, &rest, 10);
    return (Pair){(double)first, (double)strtoll(rest, NULL, 10)};
}

/* Version 2 of control groups has the quota and its period in one file, and version 1 in two. */
static double quota_of_group(const char *folder) {
    Pair time = read_pair(folder, "cpu.max");
    if (time.first <= 0)
        time = (Pair){read_pair(folder, "cpu.cfs_quota_us").first, read_pair(folder, "cpu.cfs_period_us").first};
    return time.first > 0 && time.second > 0 ? time.first / time.second : INFINITY;
}

/* Every group above one limits it too. A container may see only the topmost, under the name of its own. */
static double quota_of_ancestors(const char *root, const char *hierarchy, const char *group) {
    char folder[PATH_MAX];
    int size = snprintf(folder, sizeof folder, "%s/sys/fs/cgroup%s%s", root, hierarchy, group);
    if (size >= (int)sizeof folder) return INFINITY;
    const char *top_end = folder + size - strlen(group);
    double least = INFINITY;
    for (char *end = folder + size; end >= top_end; end = strrchr(folder, '/')) {
        *end = 0;
        least = fmin(least, quota_of_group(folder));
    }
    return least;
}

/* A line is "number:controllers:group". Version 2 lists no controllers. */
static double quota_of_line(const char *root, char *line) {
    strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    const char *group = strsep(&line, "\n");
    if (!group) return INFINITY;
    if (!*controllers) return quota_of_ancestors(root, "", group);
    while (controllers)
        if (!strcmp(strsep(&controllers, ","), "cpu")) return quota_of_ancestors(root, "/cpu", group);
    return INFINITY;
}

unsigned cores_quota(const char *root) {
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(line, "re");
    if (!groups) return UINT_MAX;
    double least = UINT_MAX;
    while (fgets(line, sizeof line, groups)) least = fmin(least, quota_of_line(root, line));
    fclose(groups);
    return (unsigned)fmax(least, 1);
}
