#include "base/status.h"

#include <stdio.h>
#include <string.h>

bool status_set(Status *status, StatusCode code, const char *format, va_list arguments) {
    if (!status_ok(status)) return false;
    status->code = code;
    status->line = status->column = 0;
    vsnprintf(status->message, sizeof status->message, format, arguments);
    return false;
}

bool status_fail(Status *status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    status_set(status, STATUS_ERROR, format, arguments);
    va_end(arguments);
    return false;
}

bool status_fail_as(Status *status, StatusCode code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    status_set(status, code, format, arguments);
    va_end(arguments);
    return false;
}

bool status_no_memory(Status *status) { return status_fail_as(status, STATUS_NO_MEMORY, "not enough memory"); }

void status_append(Status *status, const char *format, ...) {
    size_t used = strlen(status->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(status->message + used, sizeof status->message - used, format, arguments);
    va_end(arguments);
}
