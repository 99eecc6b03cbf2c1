/* The Lua module `probed`: a second dew, which `require "dew"` then finds, with a view of its insides. */
#include <lauxlib.h>
#include <stdatomic.h>
#include <string.h>

#include "device/cpu/native/native.h"
#include "dew.h"
#include "ir/verify.h"

static atomic_llong native_elements;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(native_run) __real_native_run, __wrap_native_run;

bool __wrap_native_run(const Native *native, const Kernel *kernel, const Span *span, const Poll *poll, void *room) {
    native_elements += (long long)span->count;
    return __real_native_run(native, kernel, span, poll, room);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* native_elements(): how many native code has done since the last time that this was asked. */
static int count_native_elements(lua_State *L) {
    lua_pushinteger(L, atomic_exchange(&native_elements, 0));
    return 1;
}

static Op find_op(const char *name) {
    for (int op = 0; op < OP_COUNT; op++)
        if (op_traits[op].name && !strcmp(op_traits[op].name, name)) return (Op)op;
    return OP_NONE;
}

/* The list on top of the stack is an op's name, a type's, and the operands. */
static Instruction read_instruction(lua_State *L, const Instruction *all, Status *status) {
    int list = lua_gettop(L);
    Type type = {0};
    lua_geti(L, list, 1);
    lua_geti(L, list, 2);
    type_parse(lua_tostring(L, -1), &type, status);
    Instruction instruction = {.op = find_op(lua_tostring(L, -2)), .component = type.component};
    for (; lua_geti(L, list, 3 + instruction.count) == LUA_TNUMBER; instruction.count++) {
        instruction.operands[instruction.count] = (Ref)lua_tointeger(L, -1);
        instruction.source = all[instruction.operands[instruction.count]].component;
    }
    lua_settop(L, list - 1);
    return instruction;
}

/* verify(instructions): what is wrong with pruned code whose result is the last of them, or nothing. */
static int verify(lua_State *L) {
    Instruction instructions[32] = {{0}};
    uint32_t count = (uint32_t)luaL_len(L, 1), last = count - 1;
    luaL_argcheck(L, count && count <= COUNT_OF(instructions), 1, "too few or too many");
    Status status;
    status_clear(&status);
    for (uint32_t i = 0; i < count; i++) {
        lua_geti(L, 1, i + 1);
        instructions[i] = read_instruction(L, instructions, &status);
        Instruction *when = &instructions[instructions[i].operands[0]];
        if (instructions[i].op == OP_MERGE && !when->slot) when->slot = i;
    }
    Code code = {.instructions = {instructions, count, count}, .results = {&last, 1, 1}};
    if (code_verify(&code, true, &status)) return 0;
    lua_pushstring(L, status.message);
    return 1;
}

DEW_API int luaopen_probed(lua_State *L) {
    static const luaL_Reg functions[] = {{"native_elements", count_native_elements}, {"verify", verify}, {NULL, NULL}};
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    lua_pushcfunction(L, luaopen_dew);
    lua_setfield(L, -2, "dew");
    luaL_newlib(L, functions);
    return 1;
}
