/* The Lua module spec.big: MPFR's numbers, with Lua's operators. They have the digits to add the least double to the
 * greatest, and no limit that a formula of doubles could reach. */
#include <lauxlib.h>
#include <mpfr.h>

#include "lang/op.h"

enum { PRECISION = 2400 };

typedef struct {
    mpfr_t value;
    mp_limb_t limbs[PRECISION / GMP_NUMB_BITS + 1];
} Big;

static mpfr_ptr push_big(lua_State *L) {
    Big *big = lua_newuserdatauv(L, sizeof *big, 0);
    luaL_setmetatable(L, "big");
    mpfr_custom_init_set(big->value, MPFR_ZERO_KIND, 0, PRECISION, big->limbs);
    return big->value;
}

static mpfr_ptr check_big(lua_State *L, int index) {
    if (lua_type(L, index) == LUA_TNUMBER) {
        mpfr_set_d(push_big(L), lua_tonumber(L, index), MPFR_RNDN);
        lua_replace(L, index);
    }
    return ((Big *)luaL_checkudata(L, index, "big"))->value;
}

#define OF_ONE(OP, name) \
    static int big_##name(lua_State *L) { \
        mpfr_ptr x = check_big(L, 1); \
        (mpfr_##name)(push_big(L), x, MPFR_RNDN); \
        return 1; \
    }
#define OF_TWO(OP, name) \
    static int big_##name(lua_State *L) { \
        mpfr_ptr a = check_big(L, 1), b = check_big(L, 2); \
        (mpfr_##name)(push_big(L), a, b, MPFR_RNDN); \
        return 1; \
    }
#define FUNCTIONS_1(X) LIBRARY_OPS_1(X) X(, sqrt) X(, abs) X(, neg) X(, set) X(, rint_floor)
#define FUNCTIONS_2(X) LIBRARY_OPS_2(X) X(, add) X(, sub) X(, mul) X(, div) X(, fmod)
FUNCTIONS_1(OF_ONE)
FUNCTIONS_2(OF_TWO)

static int big_less(lua_State *L) {
    lua_pushboolean(L, mpfr_less_p(check_big(L, 1), check_big(L, 2)));
    return 1;
}

static int big_tonumber(lua_State *L) {
    lua_pushnumber(L, mpfr_get_d(check_big(L, 1), MPFR_RNDN));
    return 1;
}

/* The functions have MPFR's names. `set` makes a big number of a plain one. */
__attribute__((visibility("default"))) int luaopen_spec_big(lua_State *L) {
#define ROW(OP, name) {#name, big_##name},
    static const luaL_Reg functions[] = {{"tonumber", big_tonumber}, FUNCTIONS_1(ROW) FUNCTIONS_2(ROW){NULL, NULL}};
    static const luaL_Reg operators[] = {{"__add", big_add}, {"__sub", big_sub}, {"__mul", big_mul}, {"__div", big_div},
                                         {"__pow", big_pow}, {"__unm", big_neg}, {"__lt", big_less}, {NULL, NULL}};
    luaL_newmetatable(L, "big");
    luaL_setfuncs(L, operators, 0);
    luaL_newlib(L, functions);
    return 1;
}
