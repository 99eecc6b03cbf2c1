/* A Lua module that measures the error of a math function's results against MPFR, in units in the last place. */
#include <float.h>
#include <lauxlib.h>
#include <math.h>
#include <mpfr.h>
#include <stdbool.h>
#include <string.h>

#include "lang/op.h"

typedef struct {
    const char *name;
    int (*exact_of_one)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
    int (*exact_of_two)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
    double (*rough)(double);
} Function;

/* MPFR's is positive at a negative zero, unlike 1/sqrt(x). */
static int mpfr_rsqrt(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    return mpfr_zero_p(x) ? mpfr_ui_div(result, 1, x, rounding) : mpfr_rec_sqrt(result, x, rounding);
}

static double rsqrt(double x) { return 1 / sqrt(x); }

#define OF_ONE(OP, name) {#name, .exact_of_one = mpfr_##name, .rough = (name)},
#define OF_TWO(OP, name) {#name, .exact_of_two = mpfr_##name},
static const Function functions[] = {LIBRARY_OPS_1(OF_ONE) LIBRARY_OPS_2(OF_TWO) OF_ONE(, sqrt) OF_ONE(, rsqrt)
                                         OF_TWO(, fmod){0}};

static double read_value(const char *bytes, size_t i, bool single) {
    float narrow = 0;
    double wide = 0;
    single ? memcpy(&narrow, bytes + i * sizeof narrow, sizeof narrow)
           : memcpy(&wide, bytes + i * sizeof wide, sizeof wide);
    return single ? narrow : wide;
}

static double unit_at(double value, bool single) {
    int least = single ? FLT_MIN_EXP : DBL_MIN_EXP, exponent = least;
    if (value != 0) frexp(value, &exponent);
    return ldexp(1, (exponent > least ? exponent : least) - (single ? FLT_MANT_DIG : DBL_MANT_DIG));
}

/* A NaN, an infinity and the sign of a zero must be just right. */
static double error_of(const Function *function, bool single, double x, double y, double given) {
    MPFR_DECL_INIT(a, 64);
    MPFR_DECL_INIT(b, 64);
    MPFR_DECL_INIT(exact, 64);
    mpfr_set_d(a, x, MPFR_RNDN);
    mpfr_set_d(b, y, MPFR_RNDN);
    function->exact_of_one ? function->exact_of_one(exact, a, MPFR_RNDN)
                           : function->exact_of_two(exact, a, b, MPFR_RNDN);
    double rounded = single ? mpfr_get_flt(exact, MPFR_RNDN) : mpfr_get_d(exact, MPFR_RNDN);
    if (isnan(rounded) || isnan(given)) return isnan(rounded) && isnan(given) ? 0 : INFINITY;
    if (isinf(rounded) || isinf(given)) return rounded == given ? 0 : INFINITY;
    if (!signbit(rounded) != !signbit(given)) return INFINITY;
    mpfr_sub_d(a, exact, given, MPFR_RNDN);
    mpfr_div_d(a, a, unit_at(mpfr_get_d(exact, MPFR_RNDZ), single), MPFR_RNDN);
    return fabs(mpfr_get_d(a, MPFR_RNDN));
}

/* MPFR is too slow for every f32. C's f64 function is good to 1e-8 of a unit, and shows which results cannot be the
 * worst. */
static bool is_plainly_within(const Function *function, double x, double given, double bound) {
    double rough = function->rough(x);
    if (isnan(rough) || isinf((float)rough)) return isnan(rough) ? isnan(given) : (float)rough == given;
    return !signbit(rough) == !signbit(given) && fabs(rough - given) / unit_at(rough, true) + 1e-6 < bound;
}

/* worst(name, type, results, xs, ys, bound) takes packed values. It gives the largest error above `bound` and its
 * arguments, or nothing. */
static int worst(lua_State *L) {
    const Function *function = functions;
    while (function->name && strcmp(function->name, luaL_checkstring(L, 1)) != 0) function++;
    luaL_argcheck(L, function->name, 1, "no such function");
    bool single = !strcmp(luaL_checkstring(L, 2), "f32");
    size_t size, x_size, y_size;
    const char *results = luaL_checklstring(L, 3, &size), *xs = luaL_checklstring(L, 4, &x_size),
               *ys = luaL_checklstring(L, 5, &y_size);
    luaL_argcheck(L, size == x_size && size == y_size, 3, "the lengths differ");
    double bound = luaL_checknumber(L, 6);
    for (size_t i = 0; i < size / (single ? sizeof(float) : sizeof(double)); i++) {
        double x = read_value(xs, i, single), y = read_value(ys, i, single), given = read_value(results, i, single);
        if (single && function->rough && is_plainly_within(function, x, given, bound)) continue;
        double error = error_of(function, single, x, y, given);
        if (error <= bound) continue;
        lua_settop(L, 6);
        lua_pushnumber(L, bound = error);
        lua_pushnumber(L, x);
        lua_pushnumber(L, y);
    }
    return lua_gettop(L) - 6;
}

__attribute__((visibility("default"))) int luaopen_spec_accuracy(lua_State *L) {
    lua_createtable(L, 0, 1);
    lua_pushcfunction(L, worst);
    lua_setfield(L, -2, "worst");
    return 1;
}
