/* The commonest math functions as branch-free polynomials, about twice as fast as a vector library's. The
 * coefficients are minimax fits of the relative error, and a fused multiply-add is needed throughout.
 *
 * This is their one definition, in terms that whoever includes it supplies: the interpreter's compute with numbers,
 * and the code generator's select instructions, so the two agree bit for bit. ADD and its like are for floats, and
 * PLUS for their bits. RARE marks the lanes whose result is not to be trusted, and must come from C's library. */
#ifndef DEW_DEVICE_CPU_TILE_ELEMENTARY_H
#define DEW_DEVICE_CPU_TILE_ELEMENTARY_H

/* X(OP, COMPONENT, function) */
/* clang-format off */
#define ELEMENTARY_FUNCTIONS(X) \
    X(SIN, F32, sin_f32) X(COS, F32, cos_f32) X(EXP, F32, exp_f32) X(LOG, F32, log_f32) X(TANH, F32, tanh_f32) \
    X(SIN, F64, sin_f64) X(COS, F64, cos_f64) X(EXP, F64, exp_f64) X(LOG, F64, log_f64) X(TANH, F64, tanh_f64) \
    X(POW, F32, pow_f32) X(REMAINDER, F32, remainder_f32) X(REMAINDER, F64, remainder_f64)
/* clang-format on */

#define OF_ONE(Lane) CONTEXT Lane x, __attribute__((unused)) Lane y

/* Adding one of these rounds to a whole number, and leaves that number in the lowest bits. */
#define ROUNDER_32 0x1.8p23
#define ROUNDER_64 0x1.8p52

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

/* sin(x - turns*pi), with pi in three positive parts, which leave a negative zero as it is. The sine is odd, so
 * `flip` may change the sign beforehand. */
FUNCTION Single reduced_sine_f32(CONTEXT Single x, Single turns, Word flip) {
    Single r = FMA_NEGATED(turns, SINGLE(3.1415925), x);
    r = FMA_NEGATED(turns, SINGLE(1.50995788e-07), r);
    r = FROM_BITS(XOR(BITS(FMA_NEGATED(turns, SINGLE(1.07806057e-14), r)), flip));
    Single square = MULTIPLY(r, r);
    return MULTIPLY(HORNER(f32, square, 1, -0.166666582, 0.00833303016, -0.000198068432, 2.59947319e-06), r);
}

FUNCTION Single sin_f32(OF_ONE(Single)) {
    RARE(LESS(SINGLE(0x1p15), ABS(x)));
    Single rounded = FMA(x, SINGLE(M_1_PI), SINGLE(ROUNDER_32));
    Word flip = SHIFT_LEFT(BITS(rounded), WORD(31));
    return reduced_sine_f32(PASS x, SUBTRACT(rounded, SINGLE(ROUNDER_32)), flip);
}

FUNCTION Single cos_f32(OF_ONE(Single)) {
    RARE(LESS(SINGLE(0x1p15), ABS(x)));
    Single rounded = ADD(FMA(x, SINGLE(M_1_PI), SINGLE(0.5)), SINGLE(ROUNDER_32));
    Word flip = SHIFT_LEFT(BITS(rounded), WORD(31));
    return reduced_sine_f32(PASS x, SUBTRACT(SUBTRACT(rounded, SINGLE(ROUNDER_32)), SINGLE(0.5)), flip);
}

FUNCTION Double reduced_sine_f64(CONTEXT Double x, Double turns, Long flip) {
    Double r = FMA_NEGATED(turns, DOUBLE(3.141592653589793), x);
    r = FMA_NEGATED(turns, DOUBLE(1.224646799147353e-16), r);
    r = FROM_BITS(XOR(BITS(FMA_NEGATED(turns, DOUBLE(2.165713347843828e-32), r)), flip));
    Double square = MULTIPLY(r, r);
    return MULTIPLY(HORNER(f64, square, 1, -0.16666666666666666, 0.0083333333333332066, -0.00019841269841212528,
                           2.7557319211587816e-06, -2.5052106907000831e-08, 1.6058941174086673e-10,
                           -7.6430248486174773e-13, 2.7214868791471417e-15),
                    r);
}

FUNCTION Double sin_f64(OF_ONE(Double)) {
    RARE(LESS(DOUBLE(0x1p30), ABS(x)));
    Double rounded = FMA(x, DOUBLE(M_1_PI), DOUBLE(ROUNDER_64));
    Long flip = SHIFT_LEFT(BITS(rounded), LONG(63));
    return reduced_sine_f64(PASS x, SUBTRACT(rounded, DOUBLE(ROUNDER_64)), flip);
}

FUNCTION Double cos_f64(OF_ONE(Double)) {
    RARE(LESS(DOUBLE(0x1p30), ABS(x)));
    Double rounded = ADD(FMA(x, DOUBLE(M_1_PI), DOUBLE(0.5)), DOUBLE(ROUNDER_64));
    Long flip = SHIFT_LEFT(BITS(rounded), LONG(63));
    return reduced_sine_f64(PASS x, SUBTRACT(SUBTRACT(rounded, DOUBLE(ROUNDER_64)), DOUBLE(0.5)), flip);
}

/* x = n*log(2) + r. Gives r, and 2^(n + extra) in `scale`: the exponent's bias rides on the rounder. */
FUNCTION Single reduce_by_log2_f32(CONTEXT Single x, int extra, Single *scale) {
    Single rounder = SINGLE(ROUNDER_32 + 127 + extra), rounded = FMA(x, SINGLE(M_LOG2E), rounder);
    Single n = SUBTRACT(rounded, rounder);
    *scale = FROM_BITS(SHIFT_LEFT(BITS(rounded), WORD(23)));
    return FMA(n, SINGLE(1.90465421e-09), FMA(n, SINGLE(-0.693147182), x));
}

FUNCTION Double reduce_by_log2_f64(CONTEXT Double x, int extra, Double *scale) {
    Double rounder = DOUBLE(ROUNDER_64 + 1023 + extra), rounded = FMA(x, DOUBLE(M_LOG2E), rounder);
    Double n = SUBTRACT(rounded, rounder);
    *scale = FROM_BITS(SHIFT_LEFT(BITS(rounded), LONG(52)));
    return FMA(n, DOUBLE(-2.3190468138462996e-17), FMA(n, DOUBLE(-0.6931471805599453), x));
}

/* Bell curves underflow all the time, so that is no rare case. The scale is made too large to underflow, and the
 * polynomial as much too small, so that their product alone is rounded. The price is that huge results are rare. */
FUNCTION Single exp_f32(OF_ONE(Single)) {
    const double less = 0x1p-33;
    RARE(LESS(SINGLE(65), x));
    Single scale, r = reduce_by_log2_f32(PASS AT_LEAST(SINGLE(-110), x), 33, &scale);
    return MULTIPLY(HORNER(f32, r, less, 0.999999702 * less, 0.499991506 * less, 0.166676536 * less,
                           0.0418978333 * less, 0.00828913227 * less),
                    scale);
}

/* (exp(r) - 1 - r) / r^2, each coefficient times k. */
#define EXPM1_SERIES_F64(k) \
    0.50000000000000056 * (k), 0.16666666666666627 * (k), 0.041666666666575168 * (k), 0.0083333333333705344 * (k), \
        0.0013888888931797429 * (k), 0.00019841269753275963 * (k), 2.4801505135548687e-05 * (k), \
        2.7557381186790889e-06 * (k), 2.7626065340814632e-07 * (k), 2.5061130357448235e-08 * (k)

FUNCTION Double exp_f64(OF_ONE(Double)) {
    const double less = 0x1p-64;
    RARE(LESS(DOUBLE(660), x));
    Double scale, r = reduce_by_log2_f64(PASS AT_LEAST(DOUBLE(-750), x), 64, &scale);
    return MULTIPLY(HORNER(f64, r, less, less, EXPM1_SERIES_F64(less)), scale);
}

/* t / (t + 2) for t = exp(2|x|) - 1. */
FUNCTION Single tanh_f32(OF_ONE(Single)) {
    Single magnitude = ABS(x), scale;
    Single r = reduce_by_log2_f32(PASS AT_MOST(SINGLE(20), ADD(magnitude, magnitude)), 0, &scale);
    Single series = HORNER(f32, r, 0.49999997, 0.166665465, 0.0416674428, 0.00836625323, 0.00138698902);
    Single reduced = FMA(MULTIPLY(series, r), r, r), t = FMA(reduced, scale, SUBTRACT(scale, SINGLE(1)));
    Single result = DIVIDE(t, ADD(t, SINGLE(2)));
    return FROM_BITS(OR(BITS(result), AND(BITS(x), BITS(SINGLE(-0.0)))));
}

FUNCTION Double tanh_f64(OF_ONE(Double)) {
    Double magnitude = ABS(x), scale;
    Double r = reduce_by_log2_f64(PASS AT_MOST(DOUBLE(40), ADD(magnitude, magnitude)), 0, &scale);
    Double reduced = FMA(MULTIPLY(HORNER(f64, r, EXPM1_SERIES_F64(1)), r), r, r);
    Double t = FMA(reduced, scale, SUBTRACT(scale, DOUBLE(1))), result = DIVIDE(t, ADD(t, DOUBLE(2)));
    return FROM_BITS(OR(BITS(result), AND(BITS(x), BITS(DOUBLE(-0.0)))));
}

/* Whether x is anything but a positive normal number. */
FUNCTION Truth is_unusual_f32(CONTEXT Single x) { return SIGNED_LESS(PLUS(BITS(x), WORD(1U << 23)), WORD(1U << 24)); }

/* x = 2^n * m with m between sqrt(1/2) and sqrt(2). Gives m. */
FUNCTION Single split_exponent_f32(CONTEXT Single x, Single *n) {
    const uint32_t root_half = 0x3f3504f3;
    Word shifted = PLUS(BITS(x), WORD(0x3f800000 - root_half));
    *n = SUBTRACT(FROM_BITS(OR(SHIFT_RIGHT(shifted, WORD(23)), BITS(SINGLE(0x1p23)))), SINGLE(0x1p23 + 127));
    return FROM_BITS(PLUS(AND(shifted, WORD(0x007fffff)), WORD(root_half)));
}

/* A branch that is not taken often has the logarithm of zero or less, so that is no rare case. */
#define LOG_OR_EDGE(CONSTANT, x, positive, logarithm) \
    SELECT(positive, logarithm, SELECT(EQUAL(x, CONSTANT(0)), CONSTANT(-INFINITY), CONSTANT(NAN)))

FUNCTION Single log_f32(OF_ONE(Single)) {
    Truth positive = LESS(SINGLE(0), x);
    RARE(AND(positive, is_unusual_f32(PASS x)));
    Single n, r = SUBTRACT(split_exponent_f32(PASS x, &n), SINGLE(1));
    Single series = HORNER(f32, r, -0.499999911, 0.333339483, -0.250017881, 0.199621618, -0.165699363, 0.149165943,
                           -0.143105835, 0.0874203071);
    Single logarithm = FMA(n, SINGLE(M_LN2), FMA(MULTIPLY(series, r), r, r));
    return LOG_OR_EDGE(SINGLE, x, positive, logarithm);
}

/* log(m) = 2*atanh(s) for s = (m - 1) / (m + 1). Since 2s = f - s*f for f = m - 1, the leading term is exact. */
FUNCTION Double log_f64(OF_ONE(Double)) {
    const uint64_t root_half = 0x3fe6a09e667f3bcd;
    Truth positive = LESS(DOUBLE(0), x);
    RARE(AND(positive, SIGNED_LESS(PLUS(BITS(x), LONG(1ULL << 52)), LONG(1ULL << 53))));
    Long shifted = PLUS(BITS(x), LONG(0x3ff0000000000000 - root_half));
    Double n = SUBTRACT(FROM_BITS(OR(SHIFT_RIGHT(shifted, LONG(52)), BITS(DOUBLE(0x1p52)))), DOUBLE(0x1p52 + 1023));
    Double f = SUBTRACT(FROM_BITS(PLUS(AND(shifted, LONG(0x000fffffffffffff)), LONG(root_half))), DOUBLE(1));
    Double s = DIVIDE(f, ADD(f, DOUBLE(2))), square = MULTIPLY(s, s);
    Double series = HORNER(f64, square, 0.6666666666666734, 0.39999999999416641, 0.285714287420331, 0.22222198603931112,
                           0.18183562942317055, 0.15314081705327598, 0.1479567241832731);
    Double logarithm = FMA(n, DOUBLE(M_LN2), FMA(s, FMA_SUBTRACT(series, square, f), f));
    return LOG_OR_EDGE(DOUBLE, x, positive, logarithm);
}

/* 2^(y*log2(x)) in f64, since f32 would be off by dozens of ULP. A base of 0 is common after a clamp, and so is
 * no rare case. */
FUNCTION Single pow_f32(CONTEXT Single x, Single y) {
    Truth vanishes = AND(SAME_BITS(BITS(x), WORD(0)), LESS(SINGLE(0), y));
    RARE(OR(XOR(is_unusual_f32(PASS x), vanishes), NOT(LESS(ABS(y), SINGLE(INFINITY)))));
    Single n;
    Double m = WIDEN(split_exponent_f32(PASS x, &n));
    Double s = DIVIDE(SUBTRACT(m, DOUBLE(1)), ADD(m, DOUBLE(1)));
    Double series = HORNER(f64, MULTIPLY(s, s), 2.8853900817901228, 0.96179667328945662, 0.57708359416508281,
                           0.41167221608786386, 0.34073861906370667);
    Double logarithm = FMA(series, s, WIDEN(n));
    Double power = AT_MOST(DOUBLE(200), AT_LEAST(DOUBLE(-200), MULTIPLY(logarithm, WIDEN(y))));
    Double rounded = ADD(power, DOUBLE(ROUNDER_64)), r = SUBTRACT(power, SUBTRACT(rounded, DOUBLE(ROUNDER_64)));
    Double fraction = HORNER(f64, r, 1, 0.69314720573219757, 0.24022646882383258, 0.055503287876978419,
                             0.0096184900682493232, 0.0013399926946686446, 0.00015345454190636708);
    Single result = NARROW(FROM_BITS(PLUS(BITS(fraction), SHIFT_LEFT(BITS(rounded), LONG(52)))));
    return SELECT(vanishes, SINGLE(0), result);
}

/* Exact: while the quotient is a small whole number it is right or one too large, and the fused step loses nothing. */
#define REMAINDER(name, Lane, CONSTANT, largest_quotient) \
    FUNCTION Lane name(CONTEXT Lane x, Lane y) { \
        Lane magnitude = ABS(x), divisor = ABS(y), quotient = TRUNC(DIVIDE(magnitude, divisor)); \
        RARE(NOT(AND(LESS(quotient, CONSTANT(largest_quotient)), LESS(divisor, CONSTANT(INFINITY))))); \
        Lane rest = FMA_NEGATED(quotient, divisor, magnitude); \
        rest = SELECT(LESS(rest, CONSTANT(0)), ADD(rest, divisor), rest); \
        return FROM_BITS(OR(BITS(rest), AND(BITS(x), BITS(CONSTANT(-0.0))))); \
    }
REMAINDER(remainder_f32, Single, SINGLE, 0x1p23)
REMAINDER(remainder_f64, Double, DOUBLE, 0x1p52)

#endif
