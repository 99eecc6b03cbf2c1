/* An MPI host: each rank has a Lua state and a device of its own, and MPI_Allreduce combines their reductions.
 *
 *     mpiexec -n 2 ranks SCRIPT [DEVICE...]
 *
 * A machine's ranks take the devices in turn: those that are named, else its GPUs, else the CPU. */
#include <dew.h>
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <mpi.h>
#include <stdio.h>

static const char choose_device[] = "local dew, place, names = require 'dew', ..., { select(2, ...) }\n"
                                    "if #names == 0 then names = dew.devices() names[math.max(#names, 2)] = nil end\n"
                                    "dew.use(names[place % #names + 1])";

/* allreduce(op, number) */
static int allreduce(lua_State *L) {
    static const char *const names[] = {"sum", "prod", "min", "max", NULL};
    const MPI_Op ops[] = {MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX};
    MPI_Op op = ops[luaL_checkoption(L, 1, NULL, names)];
    double own = luaL_checknumber(L, 2), all;
    MPI_Allreduce(&own, &all, 1, MPI_DOUBLE, op, MPI_COMM_WORLD);
    return lua_pushnumber(L, all), 1;
}

/* The other ranks would wait for this one for ever. */
static void check(lua_State *L, int code) {
    if (code == LUA_OK) return;
    fprintf(stderr, "%s\n", lua_tostring(L, -1));
    MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(int count, char **arguments) {
    if (count < 2) return fprintf(stderr, "usage: ranks SCRIPT [DEVICE...]\n"), 2;
    int support, rank, ranks, place;
    MPI_Comm machine;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &support); /* dew has threads, which never call MPI */
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &place);
    MPI_Comm_free(&machine);

    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    check(L, dew_open(L, &(dew_Limits){.threads = 1})); /* the ranks already fill the cores */
    check(L, luaL_loadstring(L, choose_device));
    lua_pushinteger(L, place);
    luaL_checkstack(L, count, NULL);
    for (int i = 2; i < count; i++) lua_pushstring(L, arguments[i]);
    check(L, lua_pcall(L, count - 1, 0, 0));

    check(L, luaL_loadfile(L, arguments[1]));
    lua_pushinteger(L, rank);
    lua_pushinteger(L, ranks);
    lua_pushcfunction(L, allreduce);
    check(L, lua_pcall(L, 3, 0, 0));
    lua_close(L);
    return MPI_Finalize();
}
