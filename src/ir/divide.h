/* Turns a division of 32-bit integers by a constant or a uniform into a multiplication (Granlund and Montgomery, 1994),
 * and one of any integers by a power of two into a shift. That includes the divisions that find coordinates. */
#ifndef DEW_IR_DIVIDE_H
#define DEW_IR_DIVIDE_H

#include "ir/kernel.h"

/* The uniforms that a kernel divides by. Each adds UNIFORMS_PER_DIVISOR to the end of its uniforms. */
typedef LIST(uint32_t) Divisors;
enum { UNIFORMS_PER_DIVISOR = 2 };

/* Only the first `settled` uniforms count. The divisors start zeroed, and the caller frees them. */
bool kernel_multiply_for_divisions(Kernel *kernel, uint32_t settled, Divisors *divisors, Status *status);

/* The value of one of the added uniforms, counted from 0, given the others. */
Scalar divisors_uniform(const Divisors *divisors, const Scalar *uniforms, size_t number);

#endif
