/* Converts runs of packed numbers. Each type has loops of its own, which a compiler can vectorise. */
#ifndef DEW_IO_NUMBERS_H
#define DEW_IO_NUMBERS_H

#include "lang/component.h"

/* How many to convert at a time, so that they stay in the nearest cache. */
enum { NUMBERS_AT_ONCE = 1024 };

/* The bytes need no alignment. */
void numbers_unpack(Scalar *numbers, size_t count, Component from, const void *bytes);
/* Makes numbers of `from` ready to be packed as `to`. One is rounded to fit a float type, but must fit an integer type
 * exactly, and the failure names the first that does not. */
bool numbers_convert(Scalar *numbers, size_t count, Component from, Component to, Status *status);
/* A float is rounded to the type. */
void numbers_pack(const Scalar *numbers, size_t count, Component to, void *bytes);

/* Reverses the bytes of each. */
void numbers_swap(void *bytes, size_t count, size_t size);

#endif
