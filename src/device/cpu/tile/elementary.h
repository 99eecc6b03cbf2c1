/* The commonest math functions as branch-free polynomials, about twice as fast as a vector library's. The
 * coefficients are minimax fits of the relative error, and a fused multiply-add is needed throughout.
 *
 * This is their one definition, in terms that whoever includes it supplies: the interpreter's compute with numbers,
 * and the code generator's select instructions, so the two agree bit for bit. ADD and its like are for floats, and
 * PLUS for their bits. UNUSUAL(truth, value, usual) is a choice whose first value is computed only if some lane needs
 * it, and stands in a statement of its own. RARE marks the lanes whose result must come from a library. */
#ifndef DEW_DEVICE_CPU_TILE_ELEMENTARY_H
#define DEW_DEVICE_CPU_TILE_ELEMENTARY_H

/* X(OP, COMPONENT, function) */
/* clang-format off */
#define ELEMENTARY_FUNCTIONS(X) \
    IN_BOTH(X, SIN, sin) IN_BOTH(X, COS, cos) IN_BOTH(X, ATAN, atan) IN_BOTH(X, ATAN2, atan2) \
    IN_BOTH(X, EXP, exp) IN_BOTH(X, EXP2, exp2) IN_BOTH(X, EXPM1, expm1) \
    IN_BOTH(X, SINH, sinh) IN_BOTH(X, COSH, cosh) IN_BOTH(X, TANH, tanh) \
    IN_BOTH(X, LOG, log) IN_BOTH(X, LOG2, log2) IN_BOTH(X, LOG1P, log1p) \
    IN_BOTH(X, HYPOT, hypot) IN_BOTH(X, REMAINDER, remainder) \
    X(TAN, F32, tan_f32) X(ASIN, F32, asin_f32) X(ACOS, F32, acos_f32) X(ERF, F32, erf_f32) X(POW, F32, pow_f32)
#define IN_BOTH(X, OP, name) X(OP, F32, name##_f32) X(OP, F64, name##_f64)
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

/* These take what is particular to each precision. elementary_either.h has what is not. */

/* x - turns*pi, with pi in three positive parts, which leave a negative zero as it is. */
FUNCTION Single less_turns_f32(CONTEXT Single x, Single turns) {
    Single r = FMA_NEGATED(turns, SINGLE(3.1415925), x);
    r = FMA_NEGATED(turns, SINGLE(1.50995788e-07), r);
    return FMA_NEGATED(turns, SINGLE(1.07806057e-14), r);
}

FUNCTION Double less_turns_f64(CONTEXT Double x, Double turns) {
    Double r = FMA_NEGATED(turns, DOUBLE(3.141592653589793), x);
    r = FMA_NEGATED(turns, DOUBLE(1.224646799147353e-16), r);
    return FMA_NEGATED(turns, DOUBLE(2.165713347843828e-32), r);
}

/* (exp(r) - 1 - r) / r^2, for r within log(2) / 2 of zero. */
FUNCTION Single exp_series_f32(CONTEXT Single r) {
    return HORNER(f32, r, 0.49999997, 0.166665465, 0.0416674428, 0.00836625323, 0.00138698902);
}

FUNCTION Double exp_series_f64(CONTEXT Double r) {
    return HORNER(f64, r, 0.50000000000000056, 0.16666666666666627, 0.041666666666575168, 0.0083333333333705344,
                  0.0013888888931797429, 0.00019841269753275963, 2.4801505135548687e-05, 2.7557381186790889e-06,
                  2.7626065340814632e-07, 2.5061130357448235e-08);
}

FUNCTION Single small_exp_f32(CONTEXT Single r) {
    return HORNER(f32, r, 1, 0.999999702, 0.499991506, 0.166676536, 0.0418978333, 0.00828913227);
}

FUNCTION Double small_exp_f64(CONTEXT Double r) { return FMA(FMA(exp_series_f64(PASS r), r, DOUBLE(1)), r, DOUBLE(1)); }

/* log(1 + r), for 1 + r between sqrt(1/2) and sqrt(2). */
FUNCTION Single small_log_f32(CONTEXT Single r) {
    Single series = HORNER(f32, r, -0.499999911, 0.333339483, -0.250017881, 0.199621618, -0.165699363, 0.149165943,
                           -0.143105835, 0.0874203071);
    return FMA(MULTIPLY(series, r), r, r);
}

/* It is 2*atanh(s) for s = r / (r + 2). Since 2s = r - s*r, the leading term is exact. */
FUNCTION Double small_log_f64(CONTEXT Double r) {
    Double s = DIVIDE(r, ADD(r, DOUBLE(2))), square = MULTIPLY(s, s);
    Double series = HORNER(f64, square, 0.6666666666666734, 0.39999999999416641, 0.285714287420331, 0.22222198603931112,
                           0.18183562942317055, 0.15314081705327598, 0.1479567241832731);
    return FMA(s, FMA_SUBTRACT(series, square, r), r);
}

/* atan(less / more), for a quotient from 0 to 1. */
FUNCTION Single small_atan_f32(CONTEXT Single less, Single more) {
    Single t = DIVIDE(less, more), square = MULTIPLY(t, t);
    Single series = HORNER(f32, square, -0.333331525, 0.199937686, -0.142110243, 0.106658928, -0.0755199343,
                           0.0432094261, -0.0163665209, 0.00292035984);
    return FMA(MULTIPLY(t, square), series, t);
}

/* Past pi/8 the angle is measured from pi/4. */
FUNCTION Double small_atan_f64(CONTEXT Double less, Double more) {
    Truth is_turned = LESS(MULTIPLY(more, DOUBLE(M_SQRT2 - 1)), less);
    Double t = DIVIDE(SELECT(is_turned, SUBTRACT(less, more), less), SELECT(is_turned, ADD(less, more), more));
    Double square = MULTIPLY(t, t);
    Double series = HORNER(f64, square, -0.33333333333333198, 0.19999999999953655, -0.1428571428019679,
                           0.11111110783323432, -0.090908977519931169, 0.076920601028858462, -0.066631027922642236,
                           0.058478807688112235, -0.050392701962718535, 0.038063802174287419, -0.017906518715963729);
    return ADD(FMA(MULTIPLY(t, square), series, t), SELECT(is_turned, DOUBLE(M_PI_4), DOUBLE(0)));
}

#define Lane Single
#define Bits Word
#define REAL_OF SINGLE
#define BITS_OF WORD
#define NAME(name) name##_f32
#define BY_WIDTH(single, double) (single)
#include "device/cpu/tile/elementary_either.h"

#define Lane Double
#define Bits Long
#define REAL_OF DOUBLE
#define BITS_OF LONG
#define NAME(name) name##_f64
#define BY_WIDTH(single, double) (double)
#include "device/cpu/tile/elementary_either.h"

FUNCTION Single far_angle_f32(CONTEXT Single x, double phase) {
    RARE(LESS(SINGLE(0x1p40), ABS(x)));
    return NARROW(reduce_angle_f64(PASS WIDEN(x), phase));
}

FUNCTION Single shifted_sine_f32(CONTEXT Single x, double phase) {
    Single near = reduce_angle_f32(PASS x, phase);
    Single r = UNUSUAL(LESS(SINGLE(0x1p15), ABS(x)), far_angle_f32(PASS x, phase), near);
    Single square = MULTIPLY(r, r);
    return MULTIPLY(HORNER(f32, square, 1, -0.166666582, 0.00833303016, -0.000198068432, 2.59947319e-06), r);
}

FUNCTION Double shifted_sine_f64(CONTEXT Double x, double phase) {
    RARE(LESS(DOUBLE(0x1p40), ABS(x)));
    Double r = reduce_angle_f64(PASS x, phase), square = MULTIPLY(r, r);
    return MULTIPLY(HORNER(f64, square, 1, -0.16666666666666666, 0.0083333333333332066, -0.00019841269841212528,
                           2.7557319211587816e-06, -2.5052106907000831e-08, 1.6058941174086673e-10,
                           -7.6430248486174773e-13, 2.7214868791471417e-15),
                    r);
}

FUNCTION Single sin_f32(OF_ONE(Single)) { return shifted_sine_f32(PASS x, 0); }
FUNCTION Single cos_f32(OF_ONE(Single)) { return shifted_sine_f32(PASS x, 0.5); }
FUNCTION Double sin_f64(OF_ONE(Double)) { return shifted_sine_f64(PASS x, 0); }
FUNCTION Double cos_f64(OF_ONE(Double)) { return shifted_sine_f64(PASS x, 0.5); }

/* After an odd number of quarter turns it is -1 / tan. */
FUNCTION Single tan_f32(OF_ONE(Single)) {
    RARE(LESS(SINGLE(0x1p14), ABS(x)));
    Single rounded = FMA(x, SINGLE(M_2_PI), SINGLE(ROUNDER_32));
    Single r = less_turns_f32(PASS x, FMA(rounded, SINGLE(0.5), SINGLE(-ROUNDER_32 / 2))), square = MULTIPLY(r, r);
    Single series =
        HORNER(f32, square, 0.333331496, 0.13338989, 0.0533954427, 0.0244872849, 0.00302716903, 0.0094409585);
    Single t = MULTIPLY(FMA(square, series, SINGLE(1)), r);
    Truth is_odd = SAME_BITS(AND(BITS(rounded), WORD(1)), WORD(1));
    return SELECT(is_odd, DIVIDE(SINGLE(-1), t), t);
}

/* asin(|x|); or past a half, acos(|x|) / 2, which is the asin of a root. */
FUNCTION Single small_asin_f32(CONTEXT Single x, Truth is_steep) {
    Single square = SELECT(is_steep, FMA(ABS(x), SINGLE(-0.5), SINGLE(0.5)), MULTIPLY(x, x));
    Single r = SELECT(is_steep, SQRT(square), ABS(x));
    Single series = HORNER(f32, square, 0.166667536, 0.0749525204, 0.0454760417, 0.0241520926, 0.0422117971);
    return FMA(MULTIPLY(r, square), series, r);
}

FUNCTION Single asin_f32(OF_ONE(Single)) {
    Truth is_steep = LESS(SINGLE(0.5), ABS(x));
    Single angle = small_asin_f32(PASS x, is_steep);
    return with_sign_f32(PASS SELECT(is_steep, FMA(angle, SINGLE(-2), SINGLE(M_PI_2)), angle), x);
}

FUNCTION Single acos_f32(OF_ONE(Single)) {
    Truth is_steep = LESS(SINGLE(0.5), ABS(x));
    Single angle = with_sign_f32(PASS small_asin_f32(PASS x, is_steep), x);
    Single from_end = FMA(angle, SINGLE(2), SELECT(LESS(x, SINGLE(0)), SINGLE(M_PI), SINGLE(0)));
    return SELECT(is_steep, from_end, SUBTRACT(SINGLE(M_PI_2), angle));
}

/* Past 1 the polynomial is of the logarithm of what is left, and past 4 nothing is. */
FUNCTION Single erf_f32(OF_ONE(Single)) {
    Single a = AT_MOST(SINGLE(4), ABS(x)), square = MULTIPLY(a, a), rounded;
    Single near =
        HORNER(f32, square, 0.128379121, -0.37612325, 0.112801753, -0.0267112274, 0.00491748378, -0.000563121634);
    Single far = HORNER(f32, a, -1.12848008, -0.635831356, -0.105116285, 0.0227985438, -0.00318696699, 0.000210644925);
    Single left = small_exp_f32(PASS reduce_by_log2_f32(PASS MULTIPLY(far, a), 1, &rounded));
    Single beyond = FMA_NEGATED(left, power_of_two_f32(PASS BITS(rounded)), SINGLE(1));
    return with_sign_f32(PASS SELECT(LESS(a, SINGLE(1)), FMA(near, a, a), beyond), x);
}

/* 2^(y*log2(x)) in f64, since f32 would be off by dozens of ULP. */
FUNCTION Single power_of_magnitude(CONTEXT Single x, Single y) {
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
    return NARROW(FROM_BITS(PLUS(BITS(fraction), SHIFT_LEFT(BITS(rounded), LONG(52)))));
}

/* A base of 0 is common after a clamp, and a negative one with a whole exponent, so those are no rare cases. */
FUNCTION Single unusual_power(CONTEXT Single x, Single y, Single of_magnitude) {
    Truth vanishes = AND(SAME_BITS(BITS(x), WORD(0)), LESS(SINGLE(0), y));
    RARE(XOR(is_unusual_f32(PASS ABS(x)), vanishes));
    Truth is_even = EQUAL(y, MULTIPLY(TRUNC(MULTIPLY(y, SINGLE(0.5))), SINGLE(2)));
    Single unless_even = SELECT(EQUAL(y, TRUNC(y)), with_sign_f32(PASS of_magnitude, x), SINGLE(NAN));
    return SELECT(vanishes, SINGLE(0), SELECT(is_even, of_magnitude, unless_even));
}

FUNCTION Single pow_f32(CONTEXT Single x, Single y) {
    RARE(NOT(LESS(ABS(y), SINGLE(INFINITY))));
    Single usual = power_of_magnitude(PASS ABS(x), y);
    return UNUSUAL(is_unusual_f32(PASS x), unusual_power(PASS x, y, usual), usual);
}

#endif
