/* The math functions: our own polynomials for the commonest, SLEEF for the rest where it is built in, and
 * otherwise C's library. Each of those takes the lanes that the one before cannot. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "device/cpu/tile/routines.h"

#define OPERANDS(T) \
    const Lanes first = lanes[operands[1]], second = lanes[operands[2]]; \
    const T *x = first.at, *y = second.at; \
    T *out = lanes[operands[0]].at
#define EACH_BLOCK for (; blocks--; out += BLOCK, x += first.step, y += second.step)

typedef float Lane_F32;
typedef double Lane_F64;

#define ABS(a) _Generic(a, float : fabsf, double : fabs)(a)

#define LIBRARY_ROUTINE(OP, C) \
    static void library_##OP##_##C(const Lanes *lanes, const uint32_t *operands, size_t blocks) { \
        OPERANDS(Lane_##C); \
        EACH_BLOCK for (int i = 0; i < BLOCK; i++) out[i] = (Lane_##C)library_apply(OP_##OP, x[i], y[i]); \
    }
#define LIBRARY_ROUTINES(OP, name) LIBRARY_ROUTINE(OP, F32) LIBRARY_ROUTINE(OP, F64)
LIBRARY_OPS_1(LIBRARY_ROUTINES)
LIBRARY_OPS_2(LIBRARY_ROUTINES)

#if defined(DEW_SLEEF) && defined(__AVX2__)
#include <sleef.h>

/* X(OP, name, SLEEF's accuracy, the largest f32 and f64 magnitudes that it is trusted with, operands) */
/* clang-format off */
#define SLEEF_FUNCTIONS(X) \
    X(SIN, sin, u10, 1e38, 1e308, a) X(COS, cos, u10, 1e38, 1e308, a) X(TAN, tan, u10, 1e38, 1e308, a) \
    X(ASIN, asin, u35, 1, 1, a) X(ACOS, acos, u35, 1, 1, a) \
    X(ATAN, atan, u35, 1e30, 1e300, a) X(SINH, sinh, u35, 88, 709, a) X(COSH, cosh, u35, 88, 709, a) \
    X(ASINH, asinh, u10, 1e18, 1e150, a) X(ACOSH, acosh, u10, 1e18, 1e150, a) X(ATANH, atanh, u10, 1, 1, a) \
    X(EXP2, exp2, u35, 1e30, 1e300, a) X(EXPM1, expm1, u10, 88, 709, a) X(LOG2, log2, u35, 1e38, 1e308, a) \
    X(LOG10, log10, u10, 1e38, 1e308, a) X(LOG1P, log1p, u10, 1e37, 1e306, a) X(CBRT, cbrt, u35, 1e38, 1e308, a) \
    X(ERF, erf, u10, 1e30, 1e300, a) X(ERFC, erfc, u15, 9, 26, a) X(ATAN2, atan2, u35, 1e30, 1e300, a, b) \
    X(HYPOT, hypot, u35, 1e37, 1e307, a, b) X(POW, pow, u10, 1e30, 1e300, a, b)
/* clang-format on */

/* Some of them lose the sign of a denormal. */
#define IS_UNTRUSTED(C, value, largest) \
    ((ABS(value) > (Lane_##C)(largest)) | ((ABS(value) < (Lane_##C)((C) == F32 ? FLT_MIN : DBL_MIN)) & ((value) != 0)))

/* The `finz` forms give a lane the same bits whatever its neighbours hold. */
#define SLEEF_ROUTINE(OP, C, Vector, call, largest) \
    static void sleef_##OP##_##C(const Lanes *lanes, const uint32_t *operands, size_t blocks) { \
        OPERANDS(Lane_##C); \
        EACH_BLOCK { \
            Lane_##C results[BLOCK]; \
            for (size_t i = 0; i < BLOCK; i += sizeof(Vector) / sizeof *x) { \
                Vector a, b; \
                memcpy(&a, x + i, sizeof a), memcpy(&b, y + i, sizeof b); \
                a = call; \
                memcpy(results + i, &a, sizeof a); \
            } \
            int32_t any = 0; \
            EACH_LANE (i) any |= IS_UNTRUSTED(C, x[i], largest) | IS_UNTRUSTED(C, y[i], largest); \
            for (int i = 0; any && i < BLOCK; i++) \
                if (IS_UNTRUSTED(C, x[i], largest) | IS_UNTRUSTED(C, y[i], largest)) \
                    results[i] = (Lane_##C)library_apply(OP_##OP, x[i], y[i]); \
            memcpy(out, results, sizeof results); \
        } \
    }
#define SLEEF_ROUTINES(OP, name, accuracy, largest_f32, largest_f64, ...) \
    SLEEF_ROUTINE(OP, F32, __m256, Sleef_finz_##name##f8_##accuracy##avx2(__VA_ARGS__), largest_f32) \
    SLEEF_ROUTINE(OP, F64, __m256d, Sleef_finz_##name##d4_##accuracy##avx2(__VA_ARGS__), largest_f64)
SLEEF_FUNCTIONS(SLEEF_ROUTINES)
#endif

#define PICK(kind, OP) \
    if (op == OP_##OP) return component == F32 ? kind##_##OP##_F32 : kind##_##OP##_F64;

/* Or NULL. */
static Routine *find_vector_routine(Op op, Component component) {
#ifdef SLEEF_FUNCTIONS
#define PICK_SLEEF(OP, ...) PICK(sleef, OP)
    SLEEF_FUNCTIONS(PICK_SLEEF)
#endif
    (void)op;
    (void)component;
    return NULL;
}

#if HAS_FMA
typedef float Single;
typedef double Double;
typedef uint32_t Word;
typedef uint64_t Long;
typedef int32_t Truth;

#define REINTERPRET(name, From, To) \
    static inline To name(From from) { \
        To to; \
        memcpy(&to, &from, sizeof to); \
        return to; \
    }
REINTERPRET(bits_32, float, uint32_t)
REINTERPRET(bits_64, double, uint64_t)
REINTERPRET(from_bits_32, uint32_t, float)
REINTERPRET(from_bits_64, uint64_t, double)

#define FUNCTION static inline __attribute__((always_inline))
/* A block is first tried `hastily`, which only flags the unusual lanes. */
#define CONTEXT __attribute__((unused)) Truth *flag, __attribute__((unused)) bool hastily,
#define PASS flag, hastily,
#define SINGLE(value) ((float)(value))
#define DOUBLE(value) ((double)(value))
#define WORD(value) ((uint32_t)(value))
#define LONG(value) ((uint64_t)(value))
#define RARE(truth) (*flag |= (truth))
#define UNUSUAL(truth, value, usual) (hastily ? (RARE(truth), (usual)) : (truth) ? (value) : (usual))
#define ADD(a, b) ((a) + (b))
#define SUBTRACT(a, b) ((a) - (b))
#define MULTIPLY(a, b) ((a) * (b))
#define DIVIDE(a, b) ((a) / (b))
#define FMA(a, b, c) _Generic(b, float : fmaf, double : fma)(a, b, c)
#define FMA_SUBTRACT(a, b, c) FMA(a, b, -(c))
#define FMA_NEGATED(a, b, c) FMA(-(a), b, c)
#define TRUNC(a) _Generic(a, float : truncf, double : trunc)(a)
#define SQRT(a) _Generic(a, float : sqrtf, double : sqrt)(a)
#define AT_LEAST(bound, a) ((bound) > (a) ? (bound) : (a))
#define AT_MOST(bound, a) ((bound) < (a) ? (bound) : (a))
#define BITS(a) _Generic(a, float : bits_32, double : bits_64)(a)
#define FROM_BITS(a) _Generic(a, uint32_t : from_bits_32, uint64_t : from_bits_64)(a)
#define WIDEN(a) ((double)(a))
#define NARROW(a) ((float)(a))
#define PLUS(a, b) ((a) + (b))
#define MINUS(a, b) ((a) - (b))
#define NOT(a) ((a) ^ 1)
#define AND(a, b) ((a) & (b))
#define OR(a, b) ((a) | (b))
#define XOR(a, b) ((a) ^ (b))
#define SHIFT_LEFT(a, b) ((a) << (b))
#define SHIFT_RIGHT(a, b) ((a) >> (b))
#define SAME_BITS(a, b) ((a) == (b))
#define EQUAL(a, b) ((a) == (b))
#define LESS(a, b) ((a) < (b))
#define SIGNED_LESS(a, b) (sizeof(a) == 4 ? (int32_t)(a) < (int32_t)(b) : (int64_t)(a) < (int64_t)(b))
#define SELECT(truth, a, b) ((truth) ? (a) : (b))

#include "device/cpu/tile/elementary.h"

#define ELEMENTARY_ROUTINE(OP, C, function) \
    static __attribute__((noinline)) void mend_##function(const Lane_##C *x, const Lane_##C *y, Lane_##C *results) { \
        Truth rare[BLOCK], any = 0; \
        EACH_LANE (i) { \
            Truth flag = 0; \
            results[i] = function(&flag, false, x[i], y[i]); \
            any |= rare[i] = flag; \
        } \
        if (!any) return; \
        Lane_##C others[BLOCK]; \
        Routine *routine = find_vector_routine(OP_##OP, C); \
        if (routine) routine((Lanes[]){{others, 0}, {(void *)x, 0}, {(void *)y, 0}}, (uint32_t[]){0, 1, 2}, 1); \
        for (int i = 0; i < BLOCK; i++) \
            if (rare[i]) results[i] = routine ? others[i] : (Lane_##C)library_apply(OP_##OP, x[i], y[i]); \
    } \
    static void inlined_##function(const Lanes *lanes, const uint32_t *operands, size_t blocks) { \
        OPERANDS(Lane_##C); \
        EACH_BLOCK { \
            Lane_##C results[BLOCK]; \
            Truth any = 0; \
            EACH_LANE (i) results[i] = function(&any, true, x[i], y[i]); \
            if (any) mend_##function(x, y, results); \
            EACH_LANE (i) out[i] = results[i]; \
        } \
    }
ELEMENTARY_FUNCTIONS(ELEMENTARY_ROUTINE)
#endif

Routine *OF_VARIANT(math)(Op op, Component component) {
#if HAS_FMA
#define PICK_ELEMENTARY(OP, C, function) \
    if (op == OP_##OP && component == C) return inlined_##function;
    ELEMENTARY_FUNCTIONS(PICK_ELEMENTARY)
#endif
    Routine *routine = find_vector_routine(op, component);
    if (routine) return routine;
#define PICK_LIBRARY(OP, name) PICK(library, OP)
    LIBRARY_OPS_1(PICK_LIBRARY)
    LIBRARY_OPS_2(PICK_LIBRARY)
    return NULL;
}
