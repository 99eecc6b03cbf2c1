/* The commonest math functions as branch-free polynomials, about twice as fast as a vector library's.
 *
 * They need a fused multiply-add. Each gives its result and sets `rare` where that is not to be trusted,
 * and C's library must be asked instead. The coefficients are minimax fits of the relative error.
 *
 * Whoever includes this defines the lane types and the operations on them. */
#ifndef DEW_DEVICE_CPU_ELEMENTARY_H
#define DEW_DEVICE_CPU_ELEMENTARY_H

/* X(OP, COMPONENT, function) */
/* clang-format off */
#define ELEMENTARY_FUNCTIONS(X) \
    X(SIN, F32, sin_f32) X(COS, F32, cos_f32) X(EXP, F32, exp_f32) X(LOG, F32, log_f32) X(TANH, F32, tanh_f32) \
    X(SIN, F64, sin_f64) X(COS, F64, cos_f64) X(EXP, F64, exp_f64) X(LOG, F64, log_f64) X(TANH, F64, tanh_f64) \
    X(POW, F32, pow_f32)
/* clang-format on */

/* Adding one of these rounds to a whole number, and leaves that number in the lowest bits. */
#define ROUNDER_32 SINGLE(0x1.8p23)
#define ROUNDER_64 DOUBLE(0x1.8p52)

/* c[0] + c[1]*x + ... by Horner's rule. */
#define POLYNOMIAL(name, Lane, CONSTANT) \
    FUNCTION Lane name(CONTEXT Lane x, const double *c, int count) { \
        Lane sum = CONSTANT(c[count - 1]); \
        _Pragma("GCC unroll 16") for (int i = count - 2; i >= 0; i--) sum = FMA(sum, x, CONSTANT(c[i])); \
        return sum; \
    }
POLYNOMIAL(polynomial_f32, Single, SINGLE)
POLYNOMIAL(polynomial_f64, Double, DOUBLE)
#define HORNER(precision, x, ...) \
    polynomial_##precision(PASS x, (const double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double))

/* sin(magnitude - turns*pi), with pi in three parts, and its sign changed by the top bit of `flip`. */
FUNCTION Single reduced_sine_f32(CONTEXT Single magnitude, Single turns, Word flip) {
    Single r = FMA(turns, SINGLE(-3.14159274), magnitude);
    r = FMA(turns, SINGLE(8.74227766e-08), r);
    r = FMA(turns, SINGLE(3.43024902e-15), r);
    Single square = MULTIPLY(r, r);
    Single rest = MULTIPLY(HORNER(f32, square, -0.166666582, 0.00833303016, -0.000198068432, 2.59947319e-06), square);
    return FROM_BITS(XOR(BITS(FMA(rest, r, r)), flip));
}

FUNCTION Single sin_f32(CONTEXT Single x, Single unused, Truth *rare) {
    Single magnitude = ABS(x), turns = FMA(magnitude, SINGLE(M_1_PI), ROUNDER_32);
    Word flip = XOR(SHIFT_LEFT(BITS(turns), WORD(31)), XOR(BITS(x), BITS(magnitude)));
    *rare = LESS(SINGLE(0x1p17), magnitude), (void)unused;
    return reduced_sine_f32(PASS magnitude, SUBTRACT(turns, ROUNDER_32), flip);
}

FUNCTION Single cos_f32(CONTEXT Single x, Single unused, Truth *rare) {
    Single magnitude = ABS(x), turns = ADD(FMA(magnitude, SINGLE(M_1_PI), SINGLE(0.5)), ROUNDER_32);
    Word flip = SHIFT_LEFT(BITS(turns), WORD(31));
    *rare = LESS(SINGLE(0x1p17), magnitude), (void)unused;
    return reduced_sine_f32(PASS magnitude, SUBTRACT(SUBTRACT(turns, ROUNDER_32), SINGLE(0.5)), flip);
}

FUNCTION Double reduced_sine_f64(CONTEXT Double magnitude, Double turns, Long flip) {
    Double r = FMA(turns, DOUBLE(-3.141592653589793), magnitude);
    r = FMA(turns, DOUBLE(-1.2246467991473532e-16), r);
    r = FMA(turns, DOUBLE(2.9947698097183397e-33), r);
    Double square = MULTIPLY(r, r);
    Double series = HORNER(f64, square, -0.16666666666666666, 0.0083333333333332066, -0.00019841269841212528,
                           2.7557319211587816e-06, -2.5052106907000831e-08, 1.6058941174086673e-10,
                           -7.6430248486174773e-13, 2.7214868791471417e-15);
    return FROM_BITS(XOR(BITS(FMA(MULTIPLY(series, square), r, r)), flip));
}

FUNCTION Double sin_f64(CONTEXT Double x, Double unused, Truth *rare) {
    Double magnitude = ABS(x), turns = FMA(magnitude, DOUBLE(M_1_PI), ROUNDER_64);
    Long flip = XOR(SHIFT_LEFT(BITS(turns), LONG(63)), XOR(BITS(x), BITS(magnitude)));
    *rare = LESS(DOUBLE(0x1p30), magnitude), (void)unused;
    return reduced_sine_f64(PASS magnitude, SUBTRACT(turns, ROUNDER_64), flip);
}

FUNCTION Double cos_f64(CONTEXT Double x, Double unused, Truth *rare) {
    Double magnitude = ABS(x), turns = ADD(FMA(magnitude, DOUBLE(M_1_PI), DOUBLE(0.5)), ROUNDER_64);
    Long flip = SHIFT_LEFT(BITS(turns), LONG(63));
    *rare = LESS(DOUBLE(0x1p30), magnitude), (void)unused;
    return reduced_sine_f64(PASS magnitude, SUBTRACT(SUBTRACT(turns, ROUNDER_64), DOUBLE(0.5)), flip);
}

/* x = n*log(2) + r. Gives r, and n in the lowest bits of `rounded`. */
FUNCTION Single reduce_by_log2_f32(CONTEXT Single x, Single *rounded) {
    *rounded = FMA(x, SINGLE(M_LOG2E), ROUNDER_32);
    Single n = SUBTRACT(*rounded, ROUNDER_32);
    return FMA(n, SINGLE(1.90465421e-09), FMA(n, SINGLE(-0.693147182), x));
}

FUNCTION Double reduce_by_log2_f64(CONTEXT Double x, Double *rounded) {
    *rounded = FMA(x, DOUBLE(M_LOG2E), ROUNDER_64);
    Double n = SUBTRACT(*rounded, ROUNDER_64);
    return FMA(n, DOUBLE(-2.3190468138462996e-17), FMA(n, DOUBLE(-0.6931471805599453), x));
}

/* Bell curves underflow all the time, so that is no rare case: the result is first made too large, and the
 * last product rounds it to a denormal or to 0. The price is that the largest results are rare. */
FUNCTION Single exp_f32(CONTEXT Single x, Single unused, Truth *rare) {
    Single rounded, r = reduce_by_log2_f32(PASS AT_LEAST(SINGLE(-110), x), &rounded);
    Single rest = MULTIPLY(HORNER(f32, r, 0.999999702, 0.499991506, 0.166676536, 0.0418978333, 0.00828913227), r);
    Single scale = FROM_BITS(ADD(SHIFT_LEFT(BITS(rounded), WORD(23)), WORD((127U + 33) << 23)));
    *rare = LESS(SINGLE(65), x), (void)unused;
    return MULTIPLY(FMA(rest, scale, scale), SINGLE(0x1p-33));
}

FUNCTION Double reduced_expm1_f64(CONTEXT Double r) {
    Double series = HORNER(f64, r, 0.50000000000000056, 0.16666666666666627, 0.041666666666575168,
                           0.0083333333333705344, 0.0013888888931797429, 0.00019841269753275963, 2.4801505135548687e-05,
                           2.7557381186790889e-06, 2.7626065340814632e-07, 2.5061130357448235e-08);
    return FMA(series, MULTIPLY(r, r), r);
}

FUNCTION Double exp_f64(CONTEXT Double x, Double unused, Truth *rare) {
    Double rounded, r = reduce_by_log2_f64(PASS AT_LEAST(DOUBLE(-750), x), &rounded);
    Double scale = FROM_BITS(ADD(SHIFT_LEFT(BITS(rounded), LONG(52)), LONG((1023ULL + 64) << 52)));
    *rare = LESS(DOUBLE(660), x), (void)unused;
    return MULTIPLY(FMA(reduced_expm1_f64(PASS r), scale, scale), DOUBLE(0x1p-64));
}

/* t / (t + 2) for t = exp(2|x|) - 1. */
FUNCTION Single tanh_f32(CONTEXT Single x, Single unused, Truth *rare) {
    Single magnitude = ABS(x), rounded;
    Single r = reduce_by_log2_f32(PASS AT_MOST(SINGLE(20), ADD(magnitude, magnitude)), &rounded);
    Single series = HORNER(f32, r, 0.49999997, 0.166665465, 0.0416674428, 0.00836625323, 0.00138698902);
    Single scale = FROM_BITS(ADD(SHIFT_LEFT(BITS(rounded), WORD(23)), WORD(127U << 23)));
    Single t = FMA(FMA(series, MULTIPLY(r, r), r), scale, SUBTRACT(scale, SINGLE(1)));
    *rare = NEVER, (void)unused;
    return FROM_BITS(XOR(BITS(DIVIDE(t, ADD(t, SINGLE(2)))), XOR(BITS(x), BITS(magnitude))));
}

FUNCTION Double tanh_f64(CONTEXT Double x, Double unused, Truth *rare) {
    Double magnitude = ABS(x), rounded;
    Double r = reduce_by_log2_f64(PASS AT_MOST(DOUBLE(40), ADD(magnitude, magnitude)), &rounded);
    Double scale = FROM_BITS(ADD(SHIFT_LEFT(BITS(rounded), LONG(52)), LONG(1023ULL << 52)));
    Double t = FMA(reduced_expm1_f64(PASS r), scale, SUBTRACT(scale, DOUBLE(1)));
    *rare = NEVER, (void)unused;
    return FROM_BITS(XOR(BITS(DIVIDE(t, ADD(t, DOUBLE(2)))), XOR(BITS(x), BITS(magnitude))));
}

/* x = 2^n * m with m between sqrt(1/2) and sqrt(2), for a positive normal x. Gives m. */
FUNCTION Single split_exponent_f32(CONTEXT Single x, Single *n, Truth *rare) {
    const uint32_t root_half = 0x3f3504f3;
    Word shifted = ADD(BITS(x), WORD(0x3f800000 - root_half));
    *n = SUBTRACT(FROM_BITS(OR(SHIFT_RIGHT(shifted, WORD(23)), BITS(SINGLE(0x1p23)))), SINGLE(0x1p23 + 127));
    *rare = SIGNED_LESS(ADD(BITS(x), WORD(0x00800000)), WORD(0x01000000));
    return FROM_BITS(ADD(AND(shifted, WORD(0x007fffff)), WORD(root_half)));
}

FUNCTION Single log_f32(CONTEXT Single x, Single unused, Truth *rare) {
    Single n, r = SUBTRACT(split_exponent_f32(PASS x, &n, rare), SINGLE(1));
    Single series = HORNER(f32, r, -0.499999911, 0.333339483, -0.250017881, 0.199621618, -0.165699363, 0.149165943,
                           -0.143105835, 0.0874203071);
    return (void)unused, FMA(n, SINGLE(M_LN2), FMA(series, MULTIPLY(r, r), r));
}

/* log(m) = 2*atanh(s) for s = (m - 1) / (m + 1). Since 2s = f - s*f for f = m - 1, the leading term is exact. */
FUNCTION Double log_f64(CONTEXT Double x, Double unused, Truth *rare) {
    const uint64_t root_half = 0x3fe6a09e667f3bcd;
    Long shifted = ADD(BITS(x), LONG(0x3ff0000000000000 - root_half));
    Double n = SUBTRACT(FROM_BITS(OR(SHIFT_RIGHT(shifted, LONG(52)), BITS(DOUBLE(0x1p52)))), DOUBLE(0x1p52 + 1023));
    Double f = SUBTRACT(FROM_BITS(ADD(AND(shifted, LONG(0x000fffffffffffff)), LONG(root_half))), DOUBLE(1));
    Double s = DIVIDE(f, ADD(f, DOUBLE(2))), square = MULTIPLY(s, s);
    Double series = HORNER(f64, square, 0.6666666666666734, 0.39999999999416641, 0.285714287420331, 0.22222198603931112,
                           0.18183562942317055, 0.15314081705327598, 0.1479567241832731);
    *rare = SIGNED_LESS(ADD(BITS(x), LONG(1ULL << 52)), LONG(1ULL << 53)), (void)unused;
    return FMA(n, DOUBLE(M_LN2), FMA(s, FMA_SUBTRACT(series, square, f), f));
}

/* 2^(y*log2(x)) in f64, since f32 would be off by dozens of ULP. A base of 0 is common after a clamp,
 * and so is no rare case. */
FUNCTION Single pow_f32(CONTEXT Single x, Single y, Truth *rare) {
    Truth strange;
    Single n;
    Double m = WIDEN(split_exponent_f32(PASS x, &n, &strange));
    Double s = DIVIDE(SUBTRACT(m, DOUBLE(1)), ADD(m, DOUBLE(1)));
    Double series = HORNER(f64, MULTIPLY(s, s), 2.8853900817901228, 0.96179667328945662, 0.57708359416508281,
                           0.41167221608786386, 0.34073861906370667);
    Double power = MULTIPLY(FMA(series, s, WIDEN(n)), WIDEN(y));
    power = AT_MOST(DOUBLE(200), AT_LEAST(DOUBLE(-200), power));
    Double rounded = ADD(power, ROUNDER_64), r = SUBTRACT(power, SUBTRACT(rounded, ROUNDER_64));
    Double fraction = HORNER(f64, r, 1, 0.69314720573219757, 0.24022646882383258, 0.055503287876978419,
                             0.0096184900682493232, 0.0013399926946686446, 0.00015345454190636708);
    Single result = NARROW(FROM_BITS(ADD(BITS(fraction), SHIFT_LEFT(BITS(rounded), LONG(52)))));
    Truth vanishes = AND(EQUAL(BITS(x), WORD(0)), LESS(SINGLE(0), y));
    *rare = OR(XOR(strange, vanishes), NOT(LESS(ABS(y), SINGLE(INFINITY))));
    return SELECT(vanishes, SINGLE(0), result);
}

#endif
