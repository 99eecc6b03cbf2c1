local host = require "spec.host"
local process = require "spec.support.process"

local SHOW = "print(dew.range(1, 3):map('x * x')[3], dew.stats().compiles, dew.stats().cache_hits)"
local COMPILED, CACHED = "9\t1\t0", "9\t0\t1"

describe("the disk cache", function()
   local folder
   before_each(function() folder = process.make_folder() end)
   after_each(function() process.remove_folder(folder) end)

   local function start(device) return process.start_lua(SHOW, { DEW_DEVICE = device, DEW_CACHE_DIR = folder }) end
   local function run(device) return start(device)() end
   local function entry() return process.shell("ls -d %s/*", folder) end

   it("serves a later process, but not another architecture", function()
      assert.equal(COMPILED, run("sim-hip64"))
      assert.equal(COMPILED, run("sim-hip32"))
      assert.equal(CACHED, run("sim-hip64"))
      assert.equal(CACHED, run("sim-hip32"))
   end)

   it("is shared by eight processes that start cold", function()
      local waits = {}
      for i = 1, 8 do waits[i] = start("sim-cuda") end
      for _, wait in ipairs(waits) do assert.matches("^9\t[01]\t[01]$", wait()) end
      assert.matches("^%x+%.dewkernel$", process.shell("ls %s", folder))
      assert.equal(CACHED, run("sim-cuda"))
   end)

   it("takes a damaged entry as a miss, and replaces it", function()
      run("sim-cuda")
      local path = entry()
      local file = assert(io.open(path, "rb"))
      local good = file:read("a")
      file:close()
      local function flip(at) return good:sub(1, at - 1) .. string.char(good:byte(at) ~ 1) .. good:sub(at + 1) end
      for _, bad in ipairs { "", good:sub(1, -2), flip(#good), flip(100), ("\255"):rep(16) .. good:sub(17) } do
         assert(io.open(path, "wb")):write(bad):close()
         assert.equal(COMPILED, run("sim-cuda"))
      end
      assert.equal(CACHED, run("sim-cuda"))
   end)

   it("ignores an entry that others could have written", function()
      run("sim-cuda")
      process.shell("chmod o+w %s", entry())
      assert.equal(COMPILED, run("sim-cuda"))
   end)

   for what, command in pairs { ["anyone may write"] = "chmod o+w %s", ["another user owns"] = "chown 1 %s" } do
      it("neither reads nor writes a folder that " .. what, function()
         if command:find("chown") and process.shell("id -u") ~= "0" then return pending("only root can chown") end
         run("sim-cuda")
         local only = entry()
         process.shell(command, folder)
         assert.equal(COMPILED, run("sim-cuda"))
         assert.equal(COMPILED, run("sim-hip32"))
         assert.equal(only, entry())
      end)
   end

   it("is done without in a home that cannot be written", function()
      -- Unlike a folder without permission, this one stops root too.
      local environment = { DEW_DEVICE = "sim-cuda", DEW_CACHE_DIR = false, XDG_CACHE_HOME = false, HOME = "/proc" }
      for _ = 1, 2 do assert.equal(COMPILED, process.lua(SHOW, environment)) end
   end)

   it("drops its oldest entries past 256 MiB, and nothing else in its folder", function()
      local old, recent = "0000000000000000.dewkernel", "1111111111111111.dewkernel"
      process.shell("cd %s && truncate -s 200M %s %s notes && touch -t 200101010000 %s notes", folder, old, recent, old)
      process.shell("touch -t 202001010000 %s/%s", folder, recent)
      assert.equal(COMPILED, run("sim-cuda"))
      local left = process.shell("ls %s", folder)
      assert.same({ false, true, true }, { left:find(old) ~= nil, left:find(recent) ~= nil, left:find("notes") ~= nil })
      assert.equal(CACHED, run("sim-cuda"))
   end)

   it("is where config puts it, in folders that it makes", function()
      host.run(([[
         local dew = require "dew"
         dew.config { cache_dir = %q }
         dew.full(1, 1, { device = "sim-cuda" })]]):format(folder .. "/a/b"))
      assert.matches("^%x+%.dewkernel$", process.shell("ls %s/a/b", folder))
   end)

   -- The simulator is the driver, and a copy of it the compiler, so that the two can be told apart in memory.
   local LOADED = [[
      local function is_loaded(name)
         local maps <close> = assert(io.open("/proc/self/maps"))
         return maps:read("a"):find(name, 1, true) ~= nil
      end
      assert(dew.devices()[1].backend ~= "cpu") ]]

   for _, case in ipairs {
      { "DEW_NVRTC_LIBRARY", "/lib/libnvrtc.so.13", "libnvrtc.so.13", "DEW_CUDA_LIBRARY" },
      { "LD_LIBRARY_PATH", "/lib", "libnvrtc.so.13", "DEW_CUDA_LIBRARY" },
      { "ROCM_PATH", "", "libhiprtc.so.6", "DEW_HIP_LIBRARY" },
   } do
      local variable, place, file, driver = table.unpack(case)
      it("spares loading a compiler found by " .. variable .. ", until its file changes", function()
         local compiler = folder .. "/lib/" .. file
         process.shell("mkdir %s/lib && cp %s %s", folder, process.simulator, compiler)
         local environment = { DEW_CACHE_DIR = folder, DEW_HIP_LIBRARY = "none.so", DEW_CUDA_LIBRARY = "none.so",
            DEW_NVRTC_LIBRARY = false, DEW_HIPRTC_LIBRARY = false, CUDA_PATH = false, CUDA_HOME = false }
         environment[driver], environment[variable] = process.simulator, folder .. place
         local code = ("%s %s print(is_loaded(%q))"):format(LOADED, SHOW, compiler)
         assert.equal(COMPILED .. "\ntrue", process.lua(code, environment))
         assert.equal(CACHED .. "\nfalse", process.lua(code, environment))
         process.shell("touch -t 202001010000 %s", compiler)
         assert.equal(COMPILED .. "\ntrue", process.lua(code, environment))
      end)
   end

   local installed = process.emulator == "" and process.start("PATH=$PATH:/sbin ldconfig -p")():find("libnvrtc%.so")
   ;(installed and it or pending)("spares loading the system's NVRTC to list devices", function()
      assert.equal("false", process.lua(LOADED .. "print(is_loaded('libnvrtc'))", {
         DEW_HIP_LIBRARY = "none.so", DEW_CUDA_LIBRARY = process.simulator, DEW_NVRTC_LIBRARY = "libnvrtc.so",
         LD_LIBRARY_PATH = false,
      }))
   end)
end)
