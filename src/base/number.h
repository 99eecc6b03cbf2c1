/* Reading and writing floats the same way under every locale. */
#ifndef DEW_BASE_NUMBER_H
#define DEW_BASE_NUMBER_H

#include <stdbool.h>

typedef struct {
    char text[32];
} NumberText;

/* The decimal float at the start of `text`. */
double number_read(const char *text);

/* Short text that reads back as `value` (as a float, if `single`), with a point or an exponent.
 * What is not finite is written "inf", "-inf" or "nan". */
NumberText number_write(double value, bool single);

#endif
