/* How the core reports failure: a code and a message, in a Status that the caller owns.
 *
 * A status keeps its first failure. Code that builds something can therefore carry on harmlessly
 * after a fault, and look at the status once, at the end. */
#ifndef DEW_BASE_STATUS_H
#define DEW_BASE_STATUS_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

typedef enum {
    STATUS_OK,
    STATUS_ERROR,
    STATUS_NO_MEMORY, /* worth another try once garbage has been collected */
    STATUS_STOPPED,   /* a poll said so */
} StatusCode;

typedef struct {
    StatusCode code;
    int line, column; /* from 1, or 0 where no text is at fault */
    bool unread;      /* a failure will be dropped, so its message is not worth any trouble */
    char message[4096];
} Status;

static inline void status_clear(Status *status) {
    status->code = STATUS_OK;
    status->unread = false;
}
static inline bool status_ok(const Status *status) { return status->code == STATUS_OK; }

/* Each of these returns false, for `return status_fail(...)`. */
bool status_set(Status *status, StatusCode code, const char *format, va_list arguments);
bool status_fail(Status *status, const char *format, ...) PRINTF_LIKE(2);
bool status_fail_as(Status *status, StatusCode code, const char *format, ...) PRINTF_LIKE(3);
bool status_no_memory(Status *status);

/* Adds to the message of a failed status. What does not fit is cut. */
void status_append(Status *status, const char *format, ...) PRINTF_LIKE(2);

#endif
