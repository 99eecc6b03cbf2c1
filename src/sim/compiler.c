// Runs the compiler in a temporary folder, and collects what it made and what it said.

#include "compiler.h"
#include "image.h"
#include "process.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The optimiser's time grows faster than the text does, so a text longer than this goes without.
enum { LONGEST_OPTIMISED = 64 << 10 };

// The word by which a text asks for its lanes' paths to be followed.
#define FOLLOWED "dew_lanes_in_step"

// The object file of guest.c.
extern const char sim_guest[];
extern const size_t sim_guest_size;

struct compilation compiler_refuse(const char *format, ...) {
    struct compilation refusal = {0};
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&refusal.log, format, arguments) < 0) refusal.log = NULL;
    va_end(arguments);
    return refusal;
}

// Returns what the command wrote to `output`; or NULL, with the reason as the log.
static char *run_step(const char *const *command, const struct path *folder, const struct path *output, size_t *size,
                      struct compilation *result) {
    struct path log = folder_file(folder, "log");
    int status, error = process_run(command, &log, &status);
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

// `text` is NULL if the host had no room for it.
static bool write_input(const struct path *input, const char *text, size_t size, struct compilation *result) {
    bool written = text && file_write(input, text, size);
    if (!written) {
        int error = errno;
        free(result->log);
        *result = compiler_refuse("the simulator cannot write %s: %s", input->text, strerror(error));
    }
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
    bool written = write_input(&input, joined, size, result);
    free(joined);
    return written ? run_step(command, folder, &output, &size, result) : NULL;
}

// GCC and Clang spell the options of ThreadSanitizer's hooks differently. The answer is kept for the next text.
static bool is_clang(const struct path *folder, const char *compiler) {
    static char known[PATH_MAX];
    static bool answer;
    if (strcmp(known, compiler) == 0) return answer;
    struct path log = folder_file(folder, "log");
    int status;
    size_t size;
    if (process_run((const char *[]){compiler, "--version", NULL}, &log, &status)) return false;
    char *version = file_read(&log, &size);
    if (!version) return false;
    answer = strstr(version, "clang") != NULL;
    snprintf(known, sizeof known, "%s", compiler);
    free(version);
    return answer;
}

// Optimisation would reorder the code by which lanes keep in step.
static bool is_optimised(const struct source *source) {
    return strlen(source->text) <= LONGEST_OPTIMISED &&
           !source_has_word(source->text, "volatile __volatile__ " FOLLOWED);
}

static char *build(const struct path *folder, const char *compiler, const struct source *source, bool is_followed,
                   size_t *size, struct compilation *result) {
    struct path input = folder_file(folder, "unit.cpp"), output = folder_file(folder, "module.so");
    struct path guest = folder_file(folder, "guest.o");
    bool clang = is_clang(folder, compiler);
    const char *setting = clang ? "-mllvm" : "--param";
    // clang-format off
    const char *command[] = {
        compiler, "-std=c++17", is_optimised(source) ? "-O1" : "-O0", "-pipe",
        // The language of a device compiler.
        "-nostdinc", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics", "-fsigned-char",
        "-ffp-contract=off", "-fno-math-errno", "-Werror=vla",
        // Mistakes that must become signals.
        "-fsanitize=alignment", "-fsanitize-undefined-trap-on-error", "-fstack-clash-protection",
        // A call of guest.c at each access, and the lines that a race is reported by.
        "-fsanitize=thread", "-fno-builtin-memcpy", "-fno-builtin-memset", "-gdwarf-4", "-g1",
        setting, clang ? "-tsan-distinguish-volatile=1" : "tsan-distinguish-volatile=1",
        setting, clang ? "-tsan-instrument-func-entry-exit=0" : "tsan-instrument-func-entry-exit=0",
        !is_followed ? "-pipe" : clang ? "-fsanitize-coverage=trace-pc,bb,no-prune" : "-fsanitize-coverage=trace-pc",
        "-Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset",
        // A small library, whose kernels cannot be mistaken for the host's functions of the same name.
        "-shared", "-fPIC", "-fvisibility=hidden", "-fno-asynchronous-unwind-tables", "-nostdlib",
        "-Wl,-Bsymbolic,-z,defs", input.text, guest.text, "-o", output.text, "-lm", "-lc", "-lgcc", NULL,
    };
    // clang-format on
    if (!write_input(&guest, sim_guest, sim_guest_size, result)) return NULL;
    return run_step(command, folder, &output, size, result);
}

static struct compilation compile_in(const struct path *folder, const struct source *source) {
    struct path input = folder_file(folder, "unit.cpp");
    const char *compiler = getenv("DEW_SIM_CXX");
    if (!compiler || !*compiler) compiler = "c++";
    struct compilation result = {0};
    char *expanded = expand(folder, compiler, source, &result);
    if (!expanded) return result;
    size_t size = 0;
    char *unit = source_translate(expanded, &size);
    bool is_followed = source_has_word(expanded, FOLLOWED);
    free(expanded);
    bool written = write_input(&input, unit, size, &result);
    free(unit);
    char *library = written ? build(folder, compiler, source, is_followed, &size, &result) : NULL;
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
