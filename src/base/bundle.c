#include "base/bundle.h"

#include <string.h>

static const char *after(const char *text) { return text + strlen(text) + 1; }

const char *bundle_next(const char *bundle, const char *path) {
    const char *next = path ? after(after(path)) : bundle;
    return *next ? next : NULL;
}

const char *bundle_text(const char *bundle, const char *path) {
    const char *found = bundle_next(bundle, NULL);
    while (found && strcmp(found, path) != 0) found = bundle_next(bundle, found);
    return found ? after(found) : "";
}
