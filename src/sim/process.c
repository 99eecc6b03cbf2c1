#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// A sanitizer's runtime, preloaded into the host, would slow the compiler down and report its leaks.
static char **environment_without_preload(void) {
    size_t count = 0, kept = 0;
    while (environ && environ[count]) count++;
    char **copy = calloc(count + 1, sizeof *copy);
    for (size_t i = 0; copy && i < count; i++)
        if (strncmp(environ[i], "LD_PRELOAD=", 11) != 0) copy[kept++] = environ[i];
    return copy;
}

int process_run(const char *const *command, const struct path *log, int *status) {
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error) return error;
    char **environment = environment_without_preload();
    pid_t child;
    error = environment ? 0 : ENOMEM;
    if (!error) error = posix_spawn_file_actions_addopen(&actions, 1, log->text, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (!error) error = posix_spawn_file_actions_adddup2(&actions, 1, 2);
    if (!error) error = posix_spawnp(&child, command[0], &actions, NULL, (char *const *)command, environment);
    posix_spawn_file_actions_destroy(&actions);
    free(environment);

    // In a host that ignores SIGCHLD the status is lost, and the missing output has to tell of a failure.
    *status = 0;
    while (!error && waitpid(child, status, 0) < 0 && errno == EINTR) continue;
    // POSIX also lets a failed spawn show only as this status.
    return !error && WIFEXITED(*status) && WEXITSTATUS(*status) == 127 ? ENOENT : error;
}
