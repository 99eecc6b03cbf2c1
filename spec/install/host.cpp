// A C++ host with none of Lua's libraries. It has a script double its numbers on the device that it is told.
#include <cstdio>
#include <dew.h>
#include <lua.hpp>
#include <vector>

// dew has a function of this name too, which a static link must not see.
extern "C" int table_add(int a, int b) { return a + b; }

int main(int, char **arguments) {
    std::vector<float> numbers{1, 2, 3};
    dew_Limits limits{};
    limits.memory = 1 << 20;
    dew_Array lent{}, there{}, result{};
    lent.data = numbers.data();
    lent.bytes = numbers.size() * sizeof(float);
    lent.type = "f32";
    lent.rank = 1;
    lent.shape[0] = numbers.size();

    lua_State *L = luaL_newstate();
    bool failed = luaL_loadstring(L, "local device, dew, x = ... local y = 2 * x:to(device) return y, y:to('cpu')");
    lua_pushstring(L, arguments[1]);
    failed = failed || dew_open(L, &limits) || dew_pusharray(L, &lent, nullptr, nullptr) || lua_pcall(L, 3, 2, 0) ||
             dew_toarray(L, -2, &there) || dew_toarray(L, -1, &result);
    if (failed) return std::puts(lua_tostring(L, -1)), 1;
    const float *doubled = static_cast<const float *>(result.data);
    std::printf("%g %g %g on %s\n", doubled[0], doubled[1], doubled[2], there.device);
    lua_close(L);
}
