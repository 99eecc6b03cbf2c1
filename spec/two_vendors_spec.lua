-- examples/two-vendors: the program builds for both, and its kernel, on the simulator, keeps the orbits' energy.
local compilers = require "spec.support.compilers"
local dew = require "dew"
local process = require "spec.support.process"

local EXAMPLE = "examples/two-vendors"
local DEW_FOLDER = process.simulator:match("(.*)/")

local function read(path)
   local file <close> = assert(io.open(path, "rb"))
   return file:read("a")
end

describe("the example for two vendors", function()
   local folder
   before_each(function() folder = process.make_folder() end)
   after_each(function() process.remove_folder(folder) end)

   for _, vendor in ipairs { { "HIP", "hipcc", "amdgcn-amd-amdhsa--gfx90a" }, { "CUDA", "nvcc", "sm_75" } } do
      local runtime, compiler, device_code = table.unpack(vendor)
      it(("builds for %s #compilers"):format(runtime), function()
         compilers.require_program(compiler)
         process.shell("cmake -S %s -B %s -DGPU_RUNTIME=%s -DDEW_FOLDER=%s", EXAMPLE, folder, runtime, DEW_FOLDER)
         process.shell("env -u LUA_CPATH_5_4 cmake --build %s", folder)
         local program = read(folder .. "/orbits")
         assert.truthy(program:find("_Z5orbitPfiif", 1, true))
         assert.truthy(program:find(device_code, 1, true))
      end)
   end

   it("asks for a vendor", function()
      local output, succeeded = process.start(("cmake -S %s -B %s"):format(EXAMPLE, process.quote(folder)))()
      assert.is_false(succeeded)
      assert.matches("-DGPU_RUNTIME=HIP", output, 1, true)
   end)

   it("keeps the energy", function()
      process.shell("lua5.4 %s cuda %s", EXAMPLE .. "/physics.lua", folder .. "/physics.h")
      local kernel = read(EXAMPLE .. "/main.cpp"):match("__global__.-\n}\n")
      local module = dew.module(kernel, { device = "sim-hip64", include = read(folder .. "/physics.h") })
      local drift = dew.array({ 1, 1, 1 }, { device = "sim-hip64" })
      module:launch("orbit", { grid = 1, block = 64 }, drift, #drift, 1000, 0.01)
      for i = 1, #drift do assert.is_true(drift[i] > 0 and drift[i] < 1e-3) end
   end)
end)
