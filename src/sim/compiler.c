// Runs the compiler in a temporary folder, and collects what it made and what it said.

#include "compiler.h"
#include "file.h"
#include "image.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// The optimiser's time grows faster than the text does, so a text longer than this goes without.
enum { LONGEST_OPTIMISED = 48 << 10 };

struct compilation compiler_refuse(const char *format, ...) {
    struct compilation refusal = {0};
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&refusal.log, format, arguments) < 0) refusal.log = NULL;
    va_end(arguments);
    return refusal;
}

// A sanitizer's runtime, preloaded into the host, would slow the compiler down and report its leaks.
static char **environment_without_preload(void) {
    size_t count = 0, kept = 0;
    while (environ && environ[count]) count++;
    char **copy = calloc(count + 1, sizeof *copy);
    for (size_t i = 0; copy && i < count; i++)
        if (strncmp(environ[i], "LD_PRELOAD=", 11) != 0) copy[kept++] = environ[i];
    return copy;
}

// Runs a command to its end. Returns an errno value if it could not start.
static int execute(const char *const *command, const struct path *log, int *status) {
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

// Returns what the command wrote to `output`; or NULL, with the reason as the log.
static char *run_step(const char *const *command, const struct path *folder, const struct path *output, size_t *size,
                      struct compilation *result) {
    struct path log = folder_file(folder, "log");
    int status, error = execute(command, &log, &status);
    free(result->log);
    if (error) {
        *result = compiler_refuse("the simulator cannot run the C++ compiler '%s' (%s); set DEW_SIM_CXX to one",
                                  command[0], strerror(error));
        return NULL;
    }
    result->log = file_read(&log, size);
    char *made = status == 0 ? file_read(output, size) : NULL;
    if (made || (result->log && *result->log)) return made;
    free(result->log);
    *result = compiler_refuse("the C++ compiler '%s' made nothing and gave no reason", command[0]);
    return NULL;
}

// Frees `text`, which is NULL if the host had no room for it.
static bool write_input(const struct path *input, char *text, size_t size, struct compilation *result) {
    bool written = text && file_write(input, text, size);
    if (!written) {
        int error = errno;
        free(result->log);
        *result = compiler_refuse("the simulator cannot write %s: %s", input->text, strerror(error));
    }
    free(text);
    return written;
}

// The text with its prelude, and with any macros that it has expanded; or NULL.
static char *expand(const struct path *folder, const char *compiler, const struct source *source,
                    struct compilation *result) {
    struct path input = folder_file(folder, "text.cpp"), output = folder_file(folder, "text.ii");
    const char *command[] = {compiler, "-std=c++17", "-nostdinc", "-E", input.text, "-o", output.text, NULL};
    size_t size;
    char *joined = source_join(source, &size);
    if (joined && !source_has_macros(source)) return joined;
    return write_input(&input, joined, size, result) ? run_step(command, folder, &output, &size, result) : NULL;
}

static struct compilation compile_in(const struct path *folder, const struct source *source) {
    struct path input = folder_file(folder, "unit.cpp"), output = folder_file(folder, "module.so");
    const char *compiler = getenv("DEW_SIM_CXX");
    if (!compiler || !*compiler) compiler = "c++";
    // clang-format off
    const char *command[] = {
        compiler, "-std=c++17", strlen(source->text) > LONGEST_OPTIMISED ? "-O0" : "-O1", "-pipe",
        // The language of a device compiler.
        "-nostdinc", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics", "-fsigned-char",
        "-ffp-contract=off", "-fno-math-errno", "-Werror=vla",
        // Mistakes that must become signals.
        "-fsanitize=alignment", "-fsanitize-undefined-trap-on-error", "-fstack-clash-protection",
        // A small library, whose kernels cannot be mistaken for the host's functions of the same name.
        "-shared", "-fPIC", "-fvisibility=hidden", "-fno-asynchronous-unwind-tables", "-nostdlib",
        "-Wl,-Bsymbolic,-z,defs", input.text, "-o", output.text, "-lm", "-lc", "-lgcc", NULL,
    };
    // clang-format on
    struct compilation result = {0};
    char *expanded = expand(folder, compiler, source, &result);
    if (!expanded) return result;
    size_t size = 0;
    char *unit = source_translate(expanded, &size);
    free(expanded);
    char *library =
        write_input(&input, unit, size, &result) ? run_step(command, folder, &output, &size, &result) : NULL;
    if (library) result.image = image_pack(source->architecture, library, size, &result.size);
    free(library);
    return result;
}

struct compilation compiler_run(const struct source *source) {
    struct path folder;
    if (!folder_create(&folder))
        return compiler_refuse("the simulator cannot make a temporary folder: %s", strerror(errno));
    struct compilation result = compile_in(&folder, source);
    folder_remove(&folder);
    return result;
}
