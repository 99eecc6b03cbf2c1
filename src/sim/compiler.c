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
    if (!error) error = posix_spawn_file_actions_addopen(&actions, 1, log->text, O_WRONLY | O_CREAT, 0600);
    if (!error) error = posix_spawn_file_actions_adddup2(&actions, 1, 2);
    if (!error) error = posix_spawnp(&child, command[0], &actions, NULL, (char *const *)command, environment);
    posix_spawn_file_actions_destroy(&actions);
    free(environment);

    // In a host that ignores SIGCHLD the status is lost, and the missing output has to tell of a failure.
    *status = 0;
    while (!error && waitpid(child, status, 0) < 0 && errno == EINTR) continue;
    return error;
}

static struct compilation compile_in(const struct path *folder, const struct source *source, const struct path *input) {
    struct path output = folder_file(folder, "module.so"), log = folder_file(folder, "log");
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
        "-Wl,-Bsymbolic,-z,defs", input->text, "-o", output.text, "-lm", "-lc", "-lgcc", NULL,
    };
    // clang-format on
    int status, error = execute(command, &log, &status);
    if (error)
        return compiler_refuse("the simulator cannot run the C++ compiler '%s' (%s); set DEW_SIM_CXX to one", compiler,
                               strerror(error));

    size_t size;
    struct compilation result = {.log = file_read(&log, &size)};
    char *library = status == 0 ? file_read(&output, &size) : NULL;
    if (library) result.image = image_pack(source->architecture, library, size, &result.size);
    free(library);
    if (result.image || (result.log && *result.log)) return result;
    free(result.log);
    return compiler_refuse("the C++ compiler '%s' made nothing and gave no reason", compiler);
}

struct compilation compiler_run(const struct source *source) {
    struct path folder;
    if (!folder_create(&folder))
        return compiler_refuse("the simulator cannot make a temporary folder: %s", strerror(errno));
    struct path input = folder_file(&folder, "unit.cpp");
    size_t size;
    char *unit = source_expand(source, &size);
    struct compilation result = unit && file_write(&input, unit, size)
                                    ? compile_in(&folder, source, &input)
                                    : compiler_refuse("the simulator cannot write %s: %s", input.text, strerror(errno));
    free(unit);
    folder_remove(&folder);
    return result;
}
