/* dew.compare. */
#include "runtime/compare.h"

#include <math.h>

#include "binding/arguments.h"
#include "binding/array.h"
#include "binding/handwritten.h"
#include "binding/memory.h"
#include "binding/tools.h"

static const Array *check_operand(lua_State *L, int index, const char *what) {
    if (!object_test(L, index, CLASS_ARRAY)) raise_type(L, index, what, "an array");
    return check_array(L, index);
}

static bool read_bound(lua_State *L, const char *name, double *bound) {
    int type = lua_getfield(L, 3, name);
    *bound = lua_tonumber(L, -1);
    if (type != LUA_TNIL && (type != LUA_TNUMBER || !(*bound >= 0))) raise_type(L, -1, name, "a number, 0 or more");
    return type != LUA_TNIL;
}

static int dew_compare(lua_State *L) {
    check_no_more(L, 3, "compare");
    const Array *a = check_operand(L, 1, "the first argument"), *b = check_operand(L, 2, "the second argument");
    Tolerance tolerance;
    bool given = check_options(L, 3, " ulp rtol atol ") && read_bound(L, "ulp", &tolerance.ulp) +
                                                               read_bound(L, "rtol", &tolerance.rtol) +
                                                               read_bound(L, "atol", &tolerance.atol);
    ready_to_read(L, a);
    ready_to_read(L, b);
    Comparison result;
    STATUS(status);
    if (!arrays_compare(a, b, given ? &tolerance : NULL, &result, &status)) raise_status(L, &status);
    lua_pushboolean(L, !result.mismatches);
    push_record(L);
    lua_pushnumber(L, result.max_abs);
    lua_setfield(L, -2, "max_abs");
    if (result.max_ulp <= LUA_MAXINTEGER)
        lua_pushinteger(L, (lua_Integer)result.max_ulp);
    else
        lua_pushnumber(L, result.max_ulp == ULP_INFINITE ? HUGE_VAL : (double)result.max_ulp);
    lua_setfield(L, -2, "max_ulp");
    lua_pushinteger(L, (lua_Integer)result.mismatches);
    lua_setfield(L, -2, "mismatches");
    if (result.index) {
        lua_pushinteger(L, (lua_Integer)result.index);
        lua_setfield(L, -2, "index");
    }
    return 2;
}

void open_comparisons(lua_State *L) { add_functions(L, (const luaL_Reg[]){{"compare", dew_compare}, {NULL, NULL}}); }
