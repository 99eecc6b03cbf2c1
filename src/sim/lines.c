// Asks addr2line, which comes with the linker. It names the inlined functions at an address, the innermost first.

#include "lines.h"
#include "process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Its output, for the caller to free; or NULL.
static char *look_up(const struct module *module, size_t site) {
    struct path folder;
    if (!folder_create(&folder)) return NULL;
    struct path library = folder_file(&folder, "module.so"), log = folder_file(&folder, "log");
    char address[24];
    snprintf(address, sizeof address, "%#zx", site - 1);
    const char *command[] = {"addr2line", "--inlines", "--basenames", "-e", library.text, address, NULL};
    int status;
    size_t size;
    char *output = NULL;
    if (file_write(&library, module->file, module->file_size) && process_run(command, &log, &status) == 0)
        output = file_read(&log, &size);
    folder_remove(&folder);
    return output;
}

struct line line_of(const struct module *module, size_t site) {
    struct line line = {"a line that addr2line could not name"};
    char *output = look_up(module, site), *rest = output;
    for (char *entry; (entry = strsep(&rest, "\n"));) {
        char *colon = strrchr(entry, ':');
        long number = colon ? strtol(colon + 1, NULL, 10) : 0;
        if (number <= 0) continue;
        *colon = '\0';
        // A module's text and dew's own kernels need no name, unlike what stands before them.
        bool is_main = strcmp(entry, "module") == 0 || strncmp(entry, "kernel", strlen("kernel")) == 0;
        snprintf(line.text, sizeof line.text, is_main ? "line %ld" : "line %ld of %.32s", number, entry);
        if (strcmp(entry, "prelude") != 0 && strncmp(entry, "portability", strlen("portability")) != 0) break;
    }
    free(output);
    return line;
}
