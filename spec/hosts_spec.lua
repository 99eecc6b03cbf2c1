-- The libraries as a host's author meets them, and the two hosts in examples/hosts.
local common = require "spec.support.common"
local compilers = require "spec.support.compilers"
local process = require "spec.support.process"

local build = process.simulator:match("(.*)/")

local function write(path, text) assert(assert(io.open(path, "w")):write(text)):close() end

describe("dew.h", function()
   it("compiles alone, as old and new C and C++", function()
      for _, dialect in ipairs { "c99", "c17", "c++11", "c++20" } do
         local compiler = (dialect:find("+", 1, true) and "c++ -xc++" or "cc -xc") .. " -std=" .. dialect
         assert.equal("", compilers.run(compiler .. " -Wall -Wextra -pedantic -Isrc -fsyntax-only FILE", [[
            #include <dew.h>
            int use(struct lua_State *L) { return dew_setstream(L, "cuda", DEW_OWN_STREAM); }]]))
      end
   end)

   it("keeps the sizes of its structs", function()
      assert.equal("", compilers.run("cc -xc -Isrc -fsyntax-only FILE", [[
         #include <dew.h>
         _Static_assert(sizeof(dew_Limits) == 88 && sizeof(dew_Array) == 136, "take new fields out of reserved");]]))
   end)

   it("names all that the libraries export", function()
      local declared = {}
      for name in io.open("src/dew.h"):read("a"):gmatch("DEW_API int ([%w_]+)") do table.insert(declared, name) end
      table.sort(declared)
      for file, option in pairs { ["dew.so"] = "-D", ["libdew.so"] = "-D", ["libdew.a"] = "-g" } do
         assert.equal(table.concat(declared, "\n"), process.shell(
            "nm --defined-only %s %s | awk 'NF == 3 && $3 !~ /^_/ { print $3 }' | LC_ALL=C sort",
            option, build .. "/" .. file))
      end
   end)

   it("belongs to libraries that link no Lua of their own, and stay loaded while their threads may run", function()
      for _, file in ipairs { "dew.so", "libdew.so" } do
         local dynamic = process.shell("readelf -d %s", build .. "/" .. file)
         assert.matches("NODELETE", dynamic)
         assert.not_matches("liblua", dynamic)
      end
   end)

   it("has DLPack's layout", function()
      if not select(2, process.start("echo '#include <dlpack/dlpack.h>' | cc -E -")()) then
         compilers.missing("DLPack's header is not installed")
      end
      assert.equal("", process.shell("cc -Isrc -fsyntax-only spec/support/dlpack_layout.c"))
   end)
end)

local function require_host()
   if not io.open(build .. "/particles") then compilers.missing("the build found no Lua library for a host") end
end

describe("the particles host", function()
   local folder
   before_each(function() folder = process.make_folder() end)
   after_each(function() process.remove_folder(folder) end)

   it("steps its own buffers, alone in a folder and with no standard library", function()
      require_host()
      local output = process.shell("cp %s examples/hosts/particles.lua %s && cd %s && " .. process.emulator
         .. " ./particles particles.lua 30", build .. "/particles", folder, folder)
      assert.near(10 - 9.81 * (30 * 31 / 2) / 60 ^ 2, tonumber(output:match("frame 30: mean height (%S+)")), 1e-3)
      assert.matches("frame 30: mean height %S+ of 10000 opaque vertices", output)
   end)

   it("loads the script again when it changes, and survives bad ones", function()
      require_host()
      local script = folder .. "/script.lua"
      local function replace(text) write(script .. ".new", text) assert(os.rename(script .. ".new", script)) end
      replace "return function(p) p:fill(1) end"
      local pipe = assert(io.popen(("echo $$; exec env -u LD_PRELOAD %s %s %s 2>&1"):format(process.emulator,
         process.quote(build .. "/particles"), process.quote(script))))
      local id = pipe:read("l")
      finally(function() os.execute("kill " .. id) pipe:close() end)
      local function await(text)
         for line in pipe:lines() do
            if line:find(text, 1, true) then return end
         end
         error("the host never printed: " .. text)
      end
      await "mean height 1.0000"
      for _, case in ipairs {
         { "return function(", "expected" },
         { "while true do end", "has run for too long" },
         { "return function(p) kept = kept or p kept:fill(2) end", "has been revoked" },
         { "return function(p) p:map('for i = 1, 1e9 with s = p do s + 1') end", "1000 rounds" },
         { "return function(p) p:pointer() end", "the host does not allow" },
         { "return function(p) p:fill(3) end", "mean height 3.0000" },
      } do
         replace(case[1])
         await(case[2])
      end
   end)
end)

describe("the MPI host", function()
   it("combines the reductions of two ranks, each on its device", function()
      compilers.require_program("mpiexec")
      if not io.open(build .. "/ranks") then compilers.missing("the build found no MPI") end
      local devices = { common.devices[1], common.devices[#common.devices] }
      -- Open MPI needs the first three, and MPI libraries keep memory at exit.
      local output = process.shell("OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 "
         .. "OMPI_MCA_rmaps_base_oversubscribe=1 ASAN_OPTIONS=detect_leaks=0 "
         .. "timeout 100 mpiexec -n 2 %s examples/hosts/ranks.lua %s %s", build .. "/ranks", devices[1], devices[2])
      for rank, device in ipairs(devices) do
         local line = "rank %d on %s: 50000 strips, pi is %.9f, the lowest is 2.0000"
         assert.matches(line:format(rank - 1, device, math.pi), output, 1, true)
      end
   end)
end)
