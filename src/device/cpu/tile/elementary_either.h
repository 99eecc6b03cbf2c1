/* The part of elementary.h that is the same for f32 and f64. That includes it once for each, with Lane, Bits, REAL_OF,
 * BITS_OF, NAME and BY_WIDTH defined. */

#define FRACTION_BITS BY_WIDTH(23, 52)
#define BIAS BY_WIDTH(127, 1023)
#define ROUNDER BY_WIDTH(ROUNDER_32, ROUNDER_64)

/* Of a magnitude. */
FUNCTION Lane NAME(with_sign)(CONTEXT Lane magnitude, Lane sign) {
    return FROM_BITS(OR(BITS(magnitude), AND(BITS(sign), BITS(REAL_OF(-0.0)))));
}

/* An angle within pi/2 of zero, whose sine is that of x + phase*pi. */
FUNCTION Lane NAME(reduce_angle)(CONTEXT Lane x, double phase) {
    Lane rounded = FMA(x, REAL_OF(M_1_PI), REAL_OF(phase != 0 ? phase : ROUNDER));
    if (phase != 0) rounded = ADD(rounded, REAL_OF(ROUNDER));
    Lane turns = SUBTRACT(rounded, REAL_OF(ROUNDER));
    if (phase != 0) turns = SUBTRACT(turns, REAL_OF(phase));
    Bits flip = SHIFT_LEFT(BITS(rounded), BITS_OF(BY_WIDTH(31, 63)));
    return FROM_BITS(XOR(BITS(NAME(less_turns)(PASS x, turns)), flip));
}

/* The angle is first found within the octant. The origin is common in data, and so is no rare case. */
FUNCTION Lane NAME(atan2)(CONTEXT Lane y, Lane x) {
    Lane across = ABS(x), up = ABS(y);
    Lane more = AT_LEAST(REAL_OF(BY_WIDTH(0x1p-149, 0x1p-1074)), AT_LEAST(up, across));
    RARE(LESS(REAL_OF(BY_WIDTH(0x1p127, 0x1p1022)), more));
    Lane angle = NAME(small_atan)(PASS AT_MOST(across, up), more);
    angle = SELECT(LESS(across, up), SUBTRACT(REAL_OF(M_PI_2), angle), angle);
    angle = SELECT(SIGNED_LESS(BITS(x), BITS_OF(0)), SUBTRACT(REAL_OF(M_PI), angle), angle);
    return NAME(with_sign)(PASS angle, y);
}

FUNCTION Lane NAME(atan)(OF_ONE(Lane)) {
    Lane up = AT_MOST(REAL_OF(0x1p100), ABS(x)), one = REAL_OF(1);
    Lane angle = NAME(small_atan)(PASS AT_MOST(one, up), AT_LEAST(one, up));
    return NAME(with_sign)(PASS SELECT(LESS(one, up), SUBTRACT(REAL_OF(M_PI_2), angle), angle), x);
}

/* The lowest bits are its biased exponent. */
FUNCTION Lane NAME(power_of_two)(CONTEXT Bits exponent) {
    return FROM_BITS(SHIFT_LEFT(exponent, BITS_OF(FRACTION_BITS)));
}

/* x = n*log(2) + r. Gives r, and in the lowest bits of `rounded` n plus so many times the exponent's bias. */
FUNCTION Lane NAME(reduce_by_log2)(CONTEXT Lane x, int biases, Lane *rounded) {
    Lane rounder = REAL_OF(ROUNDER + biases * BIAS);
    *rounded = FMA(x, REAL_OF(M_LOG2E), rounder);
    Lane n = SUBTRACT(*rounded, rounder);
    return FMA(n, REAL_OF(BY_WIDTH(1.90465421e-09, -2.3190468138462996e-17)), FMA(n, REAL_OF(-M_LN2), x));
}

/* The power of two, which has two biases, is applied in halves. So only the last product can overflow or underflow. */
FUNCTION Lane NAME(scale_twice)(CONTEXT Lane fraction, Lane rounded) {
    Bits half = SHIFT_RIGHT(BITS(rounded), BITS_OF(1));
    Lane partly = MULTIPLY(fraction, NAME(power_of_two)(PASS half));
    return MULTIPLY(partly, NAME(power_of_two)(PASS MINUS(BITS(rounded), half)));
}

FUNCTION Lane NAME(exp)(OF_ONE(Lane)) {
    Lane kept = AT_MOST(REAL_OF(BY_WIDTH(90, 711)), AT_LEAST(REAL_OF(BY_WIDTH(-110, -750)), x)), rounded;
    Lane fraction = NAME(small_exp)(PASS NAME(reduce_by_log2)(PASS kept, 2, &rounded));
    return NAME(scale_twice)(PASS fraction, rounded);
}

FUNCTION Lane NAME(exp2)(OF_ONE(Lane)) {
    Lane kept = AT_MOST(REAL_OF(BIAS + 3), AT_LEAST(REAL_OF(-BIAS - 60), x));
    Lane rounder = REAL_OF(ROUNDER + 2 * BIAS), rounded = ADD(kept, rounder);
    Lane r = MULTIPLY(SUBTRACT(kept, SUBTRACT(rounded, rounder)), REAL_OF(M_LN2));
    return NAME(scale_twice)(PASS NAME(small_exp)(PASS r), rounded);
}

/* Of what neither overflows nor underflows. */
FUNCTION Lane NAME(moderate_expm1)(CONTEXT Lane x) {
    Lane rounded, r = NAME(reduce_by_log2)(PASS x, 1, &rounded);
    Lane scale = NAME(power_of_two)(PASS BITS(rounded));
    Lane reduced = FMA(MULTIPLY(NAME(exp_series)(PASS r), r), r, r);
    return FMA(reduced, scale, SUBTRACT(scale, REAL_OF(1)));
}

#define NEAR_OVERFLOW(x) LESS(REAL_OF(BY_WIDTH(88, 709)), x)

FUNCTION Lane NAME(expm1)(OF_ONE(Lane)) {
    RARE(NEAR_OVERFLOW(x));
    return NAME(with_sign)(PASS NAME(moderate_expm1)(PASS AT_LEAST(REAL_OF(-40), x)), x);
}

FUNCTION Lane NAME(sinh)(OF_ONE(Lane)) {
    Lane magnitude = ABS(x);
    RARE(NEAR_OVERFLOW(magnitude));
    Lane t = NAME(moderate_expm1)(PASS magnitude), half = MULTIPLY(t, REAL_OF(0.5));
    return NAME(with_sign)(PASS ADD(half, DIVIDE(half, ADD(t, REAL_OF(1)))), x);
}

FUNCTION Lane NAME(cosh)(OF_ONE(Lane)) {
    Lane magnitude = ABS(x);
    RARE(NEAR_OVERFLOW(magnitude));
    Lane power = ADD(NAME(moderate_expm1)(PASS magnitude), REAL_OF(1));
    return FMA(power, REAL_OF(0.5), DIVIDE(REAL_OF(0.5), power));
}

FUNCTION Lane NAME(tanh)(OF_ONE(Lane)) {
    Lane magnitude = ABS(x);
    Lane t = NAME(moderate_expm1)(PASS AT_MOST(REAL_OF(BY_WIDTH(20, 40)), ADD(magnitude, magnitude)));
    return NAME(with_sign)(PASS DIVIDE(t, ADD(t, REAL_OF(2))), x);
}

/* Whether x is anything but a positive normal number. */
FUNCTION Truth NAME(is_unusual)(CONTEXT Lane x) {
    return SIGNED_LESS(PLUS(BITS(x), BITS_OF(1ULL << FRACTION_BITS)), BITS_OF(2ULL << FRACTION_BITS));
}

#define ROOT_HALF BY_WIDTH(0x3f3504f3ULL, 0x3fe6a09e667f3bcdULL)
#define ONE ((unsigned long long)BIAS << FRACTION_BITS)
#define FRACTION_MASK ((1ULL << FRACTION_BITS) - 1)

/* x = 2^n * m with m between sqrt(1/2) and sqrt(2). Gives m. */
FUNCTION Lane NAME(split_exponent)(CONTEXT Lane x, Lane *n) {
    const double whole = BY_WIDTH(0x1p23, 0x1p52);
    Bits shifted = PLUS(BITS(x), BITS_OF(ONE - ROOT_HALF));
    Lane biased = FROM_BITS(OR(SHIFT_RIGHT(shifted, BITS_OF(FRACTION_BITS)), BITS(REAL_OF(whole))));
    *n = SUBTRACT(biased, REAL_OF(whole + BIAS));
    return FROM_BITS(PLUS(AND(shifted, BITS_OF(FRACTION_MASK)), BITS_OF(ROOT_HALF)));
}

/* Data often have zeros, and an arm that is not taken negative numbers, so those are no rare cases. */
FUNCTION Lane NAME(unusual_log)(CONTEXT Lane x) {
    RARE(LESS(REAL_OF(0), x));
    return SELECT(EQUAL(x, REAL_OF(0)), REAL_OF(-INFINITY), REAL_OF(NAN));
}

FUNCTION Lane NAME(log_or_edge)(CONTEXT Lane x, Lane logarithm) {
    return UNUSUAL(NAME(is_unusual)(PASS x), NAME(unusual_log)(PASS x), logarithm);
}

FUNCTION Lane NAME(log)(OF_ONE(Lane)) {
    Lane n, r = SUBTRACT(NAME(split_exponent)(PASS x, &n), REAL_OF(1));
    return NAME(log_or_edge)(PASS x, FMA(n, REAL_OF(M_LN2), NAME(small_log)(PASS r)));
}

FUNCTION Lane NAME(log2)(OF_ONE(Lane)) {
    Lane n, r = SUBTRACT(NAME(split_exponent)(PASS x, &n), REAL_OF(1));
    return NAME(log_or_edge)(PASS x, FMA(NAME(small_log)(PASS r), REAL_OF(M_LOG2E), n));
}

/* The rounded 1 + x gives only the power of two, and x itself is scaled by that. */
FUNCTION Lane NAME(log1p)(OF_ONE(Lane)) {
    RARE(LESS(REAL_OF(BY_WIDTH(0x1p126, 0x1p1022)), x));
    Lane sum = ADD(x, REAL_OF(1)), n;
    Lane fraction = NAME(split_exponent)(PASS sum, &n);
    Lane scale = FROM_BITS(PLUS(MINUS(BITS(fraction), BITS(sum)), BITS_OF(ONE)));
    Lane r = FMA(x, scale, SUBTRACT(scale, REAL_OF(1)));
    Lane logarithm = FMA(n, REAL_OF(M_LN2), NAME(small_log)(PASS r));
    return NAME(log_or_edge)(PASS sum, NAME(with_sign)(PASS logarithm, x));
}

FUNCTION Lane NAME(hypot)(CONTEXT Lane x, Lane y) {
    Lane squares = FMA(x, x, MULTIPLY(y, y));
    Truth is_origin = EQUAL(FROM_BITS(OR(BITS(x), BITS(y))), REAL_OF(0));
    Truth is_moderate = AND(LESS(REAL_OF(BY_WIDTH(0x1p-100, 0x1p-960)), squares), LESS(squares, REAL_OF(INFINITY)));
    RARE(NOT(OR(is_moderate, is_origin)));
    return SQRT(squares);
}

/* Exact: while the quotient is a small whole number it is right or one too large, and the fused step loses nothing. */
FUNCTION Lane NAME(remainder)(CONTEXT Lane x, Lane y) {
    Lane magnitude = ABS(x), divisor = ABS(y), quotient = TRUNC(DIVIDE(magnitude, divisor));
    RARE(NOT(AND(LESS(quotient, REAL_OF(BY_WIDTH(0x1p23, 0x1p52))), LESS(divisor, REAL_OF(INFINITY)))));
    Lane rest = FMA_NEGATED(quotient, divisor, magnitude);
    return NAME(with_sign)(PASS SELECT(LESS(rest, REAL_OF(0)), ADD(rest, divisor), rest), x);
}

#undef FRACTION_BITS
#undef FRACTION_MASK
#undef BIAS
#undef ROUNDER
#undef NEAR_OVERFLOW
#undef ROOT_HALF
#undef ONE
#undef Lane
#undef Bits
#undef REAL_OF
#undef BITS_OF
#undef NAME
#undef BY_WIDTH
