/* Copies the files of ../kernels into a text, since the run-time compilers have nowhere to include them from. Each
 * gets a guard and the namespace, and loses its `#pragma once` and `#include` lines. */
#include <stdio.h>
#include <string.h>

#include "base/bundle.h"
#include "device/gpu/text/parts.h"

extern const char embedded_kernels[];

void source_include(Unit *unit, const char *file) {
    Name space = unit_name(unit, SOURCE_SPACE);
    const char *base = strrchr(file, '/') ? strrchr(file, '/') + 1 : file;
    Name guard = unit_name(unit, SOURCE_SPACE "_%.*s", (int)strcspn(base, "."), base);
    if (!unit_lacks(unit, guard.text)) return;
    unit_lacks(unit, space.text); /* so that no kernel takes its name */
    unit_need_runtime(unit);

    Buffer text = buffer_new(unit->status);
    buffer_format(&text, "namespace %s {\n", space.text);
    for (const char *line = bundle_text(embedded_kernels, file); *line;) {
        size_t size = strcspn(line, "\n") + 1;
        char included[32];
        if (*line == '#' && sscanf(line, "#include \"%31[^\"]", included) == 1)
            source_include(unit, included);
        else if (strncmp(line, "#pragma once\n", size) != 0)
            buffer_add(&text, line, size);
        line += size;
    }
    buffer_put(&text, "}\n");
    unit_add_helper(unit, guard.text, buffer_text(&text));
    buffer_free(&text);
}
