-- The benchmarks run, and check what they time. Nothing here depends on how long anything takes.
local dew = require "dew"
local needing = require "spec.support.needing"
local program_names = require "bench.programs.names"
local python = require "spec.support.python"
local shell = require "bench.shell"
local toolkit = require "bench.gpu.toolkit"

-- Run first in each of a benchmark's processes, it makes dew's kernels wrong by a thousandth.
local SKEW = [[
   local dew = require "dew"
   local kernel = dew.kernel
   dew.kernel = function(text, names) return kernel("(" .. text .. ")*1.001", names) end
]]

-- Likewise, this makes the bytes of an array `a` those of the Lua expression instead.
local function with_bytes_of(expression)
   return ([[
      local dew = require "dew"
      local methods = debug.getmetatable(dew.zeros(0, { device = "cpu" }))
      local index = methods.__index
      methods.__index = function(array, key)
         if key ~= "bytes" then return index(array, key) end
         return function(a) return index(a, "bytes")(%s) end
      end]]):format(expression)
end

local interpreter = python.is_here and python.run(".", " import sys; print(sys.executable)"):match("[^\n]+") or ""

local function bench(arguments, prelude)
   local command = "DEW_BENCH_PYTHON=%s LUA_INIT_5_4=%s LUA_PATH_5_4='./?.lua' lua5.4 bench/%s --rounds 1 --slice 1e-6"
   local pipe = assert(io.popen(command:format(shell.quote(interpreter), shell.quote(prelude or ""), arguments)
      .. " 2>&1"))
   local output = pipe:read("a")
   return output, select(3, pipe:close())
end

local function missing(pending, reason)
   if os.getenv("DEW_SPEC_REQUIRE_COMPILERS") == "1" then error(reason, 0) end
   pending(reason)
end

describe("the CPU benchmark", function()
   local tiny = "cpu.lua --sizes 1003 --types f32 --threads 1 "

   it("checks dew on every workload", function()
      local output, status = bench(tiny .. "--sections speed --peers ''")
      assert.equal(0, status, output)
      assert.matches("Results checked and right: 8. Failures of dew: 0.", output, 1, true)
   end)

   it("compares dew with a peer, and runs the other sections", function()
      if os.getenv("DEW_SPEC_EMULATOR") then return pending("the peer is compiled for the real processor") end
      local output, status = bench(tiny .. "--workloads sum --peers c --sections speed,first,call,eval,memory")
      assert.equal(0, status, output)
      assert.matches("\nsum +[%d.]+x +[%d.]+x\n", output)
      assert.matches("\nreduce +[%d.]+ MiB +[%d.]+ MiB\n", output)
      assert.not_matches("Not run", output)
   end)

   it("fails on a wrong map or sum, and gives it no time", function()
      local output, status = bench(tiny .. "--sections speed --workloads axpy,sum --peers ''", SKEW)
      assert.equal(1, status, output)
      for _, name in ipairs { "axpy", "sum" } do
         assert.matches("\n%- dew %(kernel%) on " .. name .. ", f32, 1003 elements: element %d+ is", output)
         assert.matches("\n" .. name .. " +%- +%-\n", output)
      end
   end)
end)

describe("the CPU benchmark's programs", function()
   local tiny = "cpu.lua --sizes 1003 --sections programs "
   local TIME = " +[%d.]+ %S+"

   local function it_with_numpy(name, test)
      it(name, function()
         if not python.is_here then return missing(pending, "the programs are checked by NumPy") end
         test()
      end)
   end

   local function it_with_c(name, test)
      it_with_numpy(name, function()
         if os.getenv("DEW_SPEC_EMULATOR") then return pending("the peer is compiled for the real processor") end
         test()
      end)
   end

   it_with_c("are all right in dew, NumPy and C, and have their bars in the chart", function()
      local scratch <close> = shell.scratch()
      local path = scratch.path .. "/chart.svg"
      local output, status = bench(tiny .. "--threads 1 --peers numpy,c --chart " .. shell.quote(path))
      assert.equal(0, status, output)
      assert.not_matches("Not run", output)
      local chart = shell.read(path)
      for _, name in ipairs(program_names) do
         -- Only a result that was checked and is right gets a time.
         assert.matches("\n" .. name .. " +[%d x]+" .. TIME:rep(3) .. " +%a+ %(%S+%) +[%d.]+x\n", output)
         assert.matches(">" .. name .. "</text>", chart, 1, true)
      end
      assert.matches("mean of " .. #program_names .. " against the best peer +>= 1.20x +[%d.]+x", output)
      assert.matches("worst of " .. #program_names .. " against the best peer +>= 0.70x +[%d.]+x", output)
   end)

   it_with_c("are right in C where threads must combine their pieces", function()
      local output, status = bench(tiny .. "--threads 3 --peers c --programs running_sum,filter")
      assert.equal(0, status, output)
      assert.matches("Results checked and right: 10. Failures of dew: 0.", output, 1, true)
   end)

   it_with_numpy("give no ratio against NumPy alone", function()
      local output, status = bench(tiny .. "--threads 1 --peers numpy --programs matvec")
      assert.equal(0, status, output)
      assert.matches("\nmatvec +31 x 31" .. TIME:rep(2) .. " +%- +%-\n", output)
   end)

   it_with_numpy("each fail on a result that is a little wrong, and give it no time", function()
      local skewed = with_bytes_of "a.type == 'f32' and a * 1.001 + 0.002 or a + 1"
      local output, status = bench(tiny .. "--threads 1 --peers ''", skewed)
      assert.equal(1, status, output)
      for _, name in ipairs(program_names) do
         local fault = name == "noise" and "a number is outside" or "element %d+ is"
         assert.matches("\n%- dew %(plain%) on " .. name .. ", f32, 1003 elements: " .. fault, output)
         assert.matches("\n" .. name .. " +[%d x]+ +%- +%- +%-\n", output)
      end
      assert.matches("Results checked and right: 0.", output, 1, true)
   end)

   for fault, expression in pairs {
      ["the result has 1002 elements, not 1003"] = "a:view(2)",
      ["the numbers are not spread evenly"] = "a * a",
      ["numbers 1 apart are correlated"] = "a:map 'x[index() // 2 + 1]'",
   } do
      it_with_numpy("find fault with random numbers where " .. fault, function()
         local output, status = bench(tiny .. "--threads 1 --peers '' --programs noise", with_bytes_of(expression))
         assert.equal(1, status, output)
         assert.matches(fault, output, 1, true)
      end)
   end
end)

needing("numpy lapack", describe)("the CPU benchmark's library", function()
   local tiny, calls = "cpu.lua --sizes 1003 --threads 1 --sections library", require "bench.library.targets"

   it("is right in dew and in NumPy", function()
      local output, status = bench(tiny)
      assert.equal(0, status, output)
      assert.matches("\nargsort, 1 thread +>= 2.00x +[%d.]+x", output)
      assert.matches(("Results checked and right: %d. Failures of dew: 0."):format(2 * #calls), output, 1, true)
   end)

   it("fails on each result that is a little wrong", function()
      local output, status = bench(tiny .. " --peers ''", with_bytes_of "a.type:find('i%d') and a + 1 or a * 1.001")
      assert.equal(1, status, output)
      assert.matches(("Results checked and right: 0. Failures of dew: %d."):format(#calls), output, 1, true)
   end)
end)

needing("numpy", describe)("the CPU benchmark's gradients", function()
   local tiny = "cpu.lua --sizes 1003 --threads 1 --sections gradients --peers ''"

   it("are right", function()
      local output, status = bench(tiny)
      assert.equal(0, status, output)
      assert.matches("\ntexture with its gradient, 1 thread +<= 4.00x +[%d.]+x", output)
      assert.matches("Results checked and right: 5. Failures of dew: 0.", output, 1, true)
   end)

   it("fail where they are a little wrong", function()
      local output, status = bench(tiny, [[
         local dew = require "dew"
         local grad = dew.grad
         dew.grad = function(...)
            local results = { grad(...) }
            results[2]:fill(results[2] * 1.01)
            return table.unpack(results)
         end]])
      assert.equal(1, status, output)
      assert.matches("Results checked and right: 0. Failures of dew: 5.", output, 1, true)
   end)
end)

describe("the CPU benchmark's shapes", function()
   local tiny = "cpu.lua --sizes 1003 --threads 1 --sections shapes"

   it("are right at every row length, and with a branch", function()
      local output, status = bench(tiny)
      assert.equal(0, status, output)
      assert.matches("\n300" .. (" +[%d.]+x"):rep(4) .. "\n", output)
      assert.matches("wrapped stencil, worst row length +<= 2.00x +[%d.]+x", output)
      assert.matches("a branch that is never taken +<= 1.20x +[%d.]+x", output)
      assert.matches("Results checked and right: 70. Failures of dew: 0.", output, 1, true)
   end)

   it("fail on wrong results", function()
      local output, status = bench(tiny, SKEW)
      assert.equal(1, status, output)
      assert.matches("Results checked and right: 0. Failures of dew: 70.", output, 1, true)
   end)
end)

describe("the GPU benchmark", function()
   it("reports every table on the simulator, and meets no timed target there", function()
      local output, status = bench("gpu.lua --devices sim-cuda")
      assert.equal(0, status, output)
      assert.matches("the timings mean nothing", output)
      assert.matches("\nempty +[%d.]+ %S+ +1 +libnvrtc.so\nwarm +[%d.]+ %S+ +0 ", output)
      assert.matches("\ndew +[%d.]+ %S+ +[%d.]+x\nC +[%d.]+ %S+ +1.00x\n", output)
      assert.matches("\nenergy, vec3 +[%d.]+ GB/s +%- +%-\n", output)
      assert.matches("\ncross, vec3 +[%d.]+ GB/s +[%d.]+ GB/s +%- +%- +[%d.]+%% ", output)
      assert.matches("cross, share of a copy's bandwidth +>= 95.0%% +%- +not measured", output)
      assert.matches("\ncolumn_argmax +[%d.]+ GB/s +%- +%- +%- +%-\n", output)
      assert.matches("scan, share of CUB's speed +>= 65.0%% +%- +not measured", output)
      assert.matches("\nstencil +[%d.]+ GB/s +[%d.]+ GB/s +%- +[%d.]+%% ", output)
      assert.matches("\nmatmul +[%d x]+ +[%d.]+ %S+ +%- +%-\n", output)
      assert.matches("\ndownload +[%d.]+ GB/s +[%d.]+ GB/s +%- +[%d.]+%%\n", output)
      for _, peer in ipairs { "CUB", "CuPy", "torch.compile" } do
         assert.matches("\n- " .. peer .. " cannot run on the simulator", output, 1, true)
      end
      assert.matches("Results checked and right: 35. Failures of dew: 0.", output, 1, true)
   end)

   it("fails on a wrong result, while C's launches through HIP are right", function()
      local output, status = bench("gpu.lua --devices sim-hip64 --sections launch", SKEW)
      assert.equal(1, status, output)
      assert.matches("\n%- dew %(into%) on axpy, f32, 1000 elements: element %d+ is", output)
      assert.matches("Results checked and right: 1. Failures of dew: 1.", output, 1, true)
   end)

   it("fails on a wrong grid or transfer", function()
      local output, status = bench("gpu.lua --devices sim-cuda --sections transfers,grids --peers ''", SKEW .. [[
         local methods = dew.zeros(0, { device = "cpu" })
         local index = debug.getmetatable(methods).__index
         debug.getmetatable(methods).__index = function(array, key)
            if key ~= "to" then return index(array, key) end
            return function(from, device) return index(from, "to")(from, device):fill(0) end
         end]])
      assert.equal(1, status, output)
      assert.matches("Results checked and right: 0. Failures of dew: 6.", output, 1, true)
   end)

   it("names what it had no time for", function()
      local output, status = bench("gpu.lua --devices sim-cuda --seconds 1e-12")
      assert.equal(0, status, output)
      assert.matches("\n%- cross of %d+ floats on sim%-cuda: no time was left", output)
   end)

   it("refuses a device that is no GPU", function()
      local output, status = bench("gpu.lua --devices cpu")
      assert.equal(2, status, output)
      assert.matches("cpu is not a GPU", output)
   end)

   for backend, arch in pairs { cuda = "sm_90", hip = "gfx90a" } do
      it("has a bare kernel that the real compiler for " .. backend .. " accepts #compilers", function()
         local present, reason = pcall(dew.compile, backend, "__global__ void probe() {}", { arch = arch })
         if not present then missing(pending, reason) end
         assert.matches("axpy", dew.compile(backend, shell.read("bench/gpu/axpy.cu"), { arch = arch }))
      end)
   end

   it("has collectives that nvcc compiles with CUB #compilers", function()
      local command, reason = toolkit("cuda", "sm_90", 0)
      if not command then missing(pending, reason) end
      local scratch <close> = shell.scratch()
      local path = scratch.path .. "/cub.ptx"
      assert(shell.run(command .. " -ptx -o " .. shell.quote(path)))
      assert.truthy(shell.read(path):find("%.entry %S*DeviceReduce%S*Distance"))
   end)

   it("has collectives that hipcc compiles with hipCUB #compilers", function()
      local command, reason = toolkit("hip", "gfx90a", 0)
      if not command then missing(pending, reason) end
      local compiled, failure = shell.run(command .. " -fsyntax-only")
      if failure and failure:find("'hipcub/hipcub.hpp' file not found", 1, true) then
         pending("hipCUB, which not every ROCm has, is not installed")
      end
      assert.truthy(compiled, failure)
   end)
end)
