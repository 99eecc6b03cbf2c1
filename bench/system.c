/* What the benchmarks need and Lua lacks: a wall clock, child processes that can be talked to and frozen, and calls
 * of compiled loops. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <lauxlib.h>
#include <lua.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int system_now(lua_State *L) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    lua_pushnumber(L, (double)now.tv_sec + (double)now.tv_nsec * 1e-9);
    return 1;
}

static int close_stream(lua_State *L) {
    luaL_Stream *stream = luaL_checkudata(L, 1, LUA_FILEHANDLE);
    return luaL_fileresult(L, fclose(stream->f) == 0, NULL);
}

static void push_stream(lua_State *L, int descriptor, const char *mode) {
    luaL_Stream *stream = lua_newuserdatauv(L, sizeof *stream, 0);
    stream->f = fdopen(descriptor, mode);
    stream->closef = stream->f ? close_stream : NULL;
    luaL_setmetatable(L, LUA_FILEHANDLE);
}

/* Some peers have no setting for their threads, but all count the processors that they may use. */
static void keep_processors(lua_Integer count) {
    cpu_set_t allowed;
    if (count < 1 || sched_getaffinity(0, sizeof allowed, &allowed)) return;
    for (int processor = 0; processor < CPU_SETSIZE; processor++)
        if (CPU_ISSET(processor, &allowed) && count-- <= 0) CPU_CLR(processor, &allowed);
    sched_setaffinity(0, sizeof allowed, &allowed);
}

/* spawn(command [, processors]) gives the process's number, its input and its output. */
static int system_spawn(lua_State *L) {
    const char *command = luaL_checkstring(L, 1);
    lua_Integer processors = luaL_optinteger(L, 2, 0);
    int input[2], output[2];
    if (pipe2(input, O_CLOEXEC) || pipe2(output, O_CLOEXEC)) return luaL_error(L, "no pipe: %s", strerror(errno));
    pid_t process = fork();
    if (process < 0) return luaL_error(L, "no process: %s", strerror(errno));
    if (process == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* a frozen child would never notice that its parent is gone */
        signal(SIGPIPE, SIG_DFL);
        keep_processors(processors);
        dup2(input[0], STDIN_FILENO);
        dup2(output[1], STDOUT_FILENO);
        execl("/bin/sh", "sh", "-c", command, (char *)NULL);
        _exit(127);
    }
    signal(SIGPIPE, SIG_IGN); /* a peer that has died is reported, and the run goes on */
    close(input[0]);
    close(output[1]);
    lua_pushinteger(L, process);
    push_stream(L, input[1], "w");
    push_stream(L, output[0], "r");
    return 3;
}

static pid_t send_signal(lua_State *L, int number) {
    pid_t process = (pid_t)luaL_checkinteger(L, 1);
    luaL_argcheck(L, process > 0, 1, "not a process from spawn");
    kill(process, number);
    return process;
}

/* Returns once all of the process's threads have stopped. */
static int system_freeze(lua_State *L) {
    siginfo_t state;
    waitid(P_PID, (id_t)send_signal(L, SIGSTOP), &state, WSTOPPED | WEXITED | WNOWAIT);
    return 0;
}

static int system_thaw(lua_State *L) { return send_signal(L, SIGCONT), 0; }
static int system_finish(lua_State *L) { return waitpid(send_signal(L, SIGKILL), NULL, 0), 0; }

typedef double Loop(long count, void *out, const void *first, const void *second, const void *third);
typedef struct {
    Loop *loop;
    long count;
    void *arrays[4];
} Call;

static int run_call(lua_State *L) {
    const Call *call = lua_touserdata(L, lua_upvalueindex(1));
    lua_pushnumber(L, call->loop(call->count, call->arrays[0], call->arrays[1], call->arrays[2], call->arrays[3]));
    return 1;
}

/* The function named by arguments 1 and 2, a library and a symbol. The library stays loaded. */
static void *check_symbol(lua_State *L) {
    void *library = dlopen(luaL_checkstring(L, 1), RTLD_NOW);
    void *symbol = library ? dlsym(library, luaL_checkstring(L, 2)) : NULL;
    if (!symbol) luaL_error(L, "%s", dlerror());
    return symbol;
}

/* bind(library, name, count, out, input...) gives a function that runs that Loop. */
static int system_bind(lua_State *L) {
    Call call = {.count = (long)luaL_checkinteger(L, 3)};
    for (int i = 0; i < 4; i++) call.arrays[i] = lua_touserdata(L, 4 + i);
    *(void **)&call.loop = check_symbol(L);
    *(Call *)lua_newuserdatauv(L, sizeof call, 0) = call;
    lua_pushcclosure(L, run_call, 1);
    return 1;
}

enum { PROGRAM_ARRAYS = 5 };

typedef long Program(long n, void *out, const void *first, const void *second, const void *third, const void *fourth);
typedef struct {
    Program *program;
    long n;
    void *arrays[PROGRAM_ARRAYS];
} ProgramCall;

static int run_program(lua_State *L) {
    const ProgramCall *call = lua_touserdata(L, lua_upvalueindex(1));
    void *const *arrays = call->arrays;
    lua_pushinteger(L, call->program(call->n, arrays[0], arrays[1], arrays[2], arrays[3], arrays[4]));
    return 1;
}

/* bind_program(library, name, n, out, input...) gives a function that runs that Program, and gives its count. */
static int system_bind_program(lua_State *L) {
    luaL_argcheck(L, lua_gettop(L) <= 3 + PROGRAM_ARRAYS, 4 + PROGRAM_ARRAYS, "too many arrays");
    ProgramCall call = {.n = (long)luaL_checkinteger(L, 3)};
    for (int i = 0; i < PROGRAM_ARRAYS; i++) call.arrays[i] = lua_touserdata(L, 4 + i);
    *(void **)&call.program = check_symbol(L);
    *(ProgramCall *)lua_newuserdatauv(L, sizeof call, 0) = call;
    lua_pushcclosure(L, run_program, 1);
    return 1;
}

__attribute__((visibility("default"))) int luaopen_bench_system(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"now", system_now},
        {"spawn", system_spawn},
        {"freeze", system_freeze},
        {"thaw", system_thaw},
        {"finish", system_finish},
        {"bind", system_bind},
        {"bind_program", system_bind_program},
        {NULL, NULL},
    };
    luaL_newlib(L, functions);
    return 1;
}
