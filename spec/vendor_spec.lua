-- dew against the vendors' interfaces: its declarations of them, and what it does when each call fails.
local dew = require "dew"
local host = require "spec.host"
local process = require "spec.support.process"
local sim = require "spec.simulator"

-- The calls of one vendor in a list of src/device/gpu/api.h, but for those that only describe an error.
local function declared(pattern)
   local file <close> = assert(io.open("src/device/gpu/api.h"))
   local names = {}
   for name in file:read("a"):gmatch("[( ](" .. pattern .. "[%w_]+),") do
      if not name:find("Error") then table.insert(names, name) end
   end
   return names
end

-- Runs in a new state, so that opening the device is part of it. After the failure it does the same work again.
local SCRIPT = [[
   local dew, sim = require "dew", require "spec.simulator"
   local device, call, nth, cached = %q, %q, %d, %s
   dew.config { cache_dir = cached and dew.config().cache_dir }
   collectgarbage("stop")
   local function work()
      dew.use(device)
      local x = dew.array { 1, 2, 3 }:copy()
      assert(x:sum() == 6 and x[2] == 2 and dew.zeros(1)[1] == 0)
      if call:find("blas") then
         for _, type in ipairs { "f32", "f64", "complex", "complex<f64>" } do
            local square = dew.frombytes(dew.full({ 6, 6 }, 1, { type = type, device = "cpu" }):bytes(),
               { type = type, shape = { 6, 6 } })
            assert(dew.fn.abs(dew.matmul(square, square)[1]) == 6)
         end
      end
      dew.sync()
   end
   sim.fail(call, nth)
   local ok, message = pcall(work)
   local fired = sim.fail()
   sim.set_hip_device(0)
   dew.config { cache_dir = os.getenv("DEW_CACHE_DIR") }
   work()
   return not fired and "unreached" or ok and "recovered" or message]]

local function set(names)
   local members = {}
   for name in names:gmatch("%S+") do members[name] = true end
   return members
end

-- Those of letting go have nobody to report to. The rest are met elsewhere in this file, or by a module.
local UNREACHED = set [[hipInit hipFree hipStreamDestroy hipModuleUnload cuInit cuMemFree_v2 cuStreamDestroy_v2
   cuModuleUnload cuDevicePrimaryCtxRelease_v2 hiprtcGetProgramLogSize hiprtcGetProgramLog nvrtcGetProgramLogSize
   nvrtcGetProgramLog nvrtcGetPTXSize nvrtcGetPTX hipHostFree cuMemFreeHost cuFuncSetAttribute hipblasDestroy
   cublasDestroy_v2 hipModuleGetGlobal cuModuleGetGlobal_v2]]
-- Code from the disk cache that does not load is compiled anew.
local RECOVERED = set "hipModuleLoadData hipModuleGetFunction cuModuleLoadData cuModuleGetFunction"

for device, calls in pairs {
   ["sim-hip32"] = { driver = declared("hip%u"), compiler = declared("hiprtc"), blas = declared("hipblas") },
   ["sim-cuda"] = { driver = declared("cu%u"), compiler = declared("nvrtc"), blas = declared("cublas") },
} do
   describe("on " .. device, function()
      local live
      setup(function() host.run(SCRIPT:format(device, "*", 1000000, true)) end)
      before_each(function()
         collectgarbage()
         collectgarbage()
         live = sim.live()
      end)
      after_each(function()
         sim.fail()
         assert.same(live, sim.live())
         assert.same({ 0, 0 }, { sim.current() })
      end)

      local function names_all(message, call, reason)
         for _, text in ipairs { call .. " failed", device, reason } do assert.matches(text, message, 1, true) end
      end

      for _, call in ipairs(calls.driver) do
         if not UNREACHED[call] then
            it("each failure of " .. call .. " is reported, and leaves the state usable", function()
               for nth = 1, math.huge do
                  local outcome = host.run(SCRIPT:format(device, call, nth, true))
                  if nth > 1 and outcome == "unreached" then break end
                  if RECOVERED[call] then
                     assert.equal("recovered", outcome)
                     outcome = host.run(SCRIPT:format(device, call, nth, false))
                  end
                  names_all(outcome, call, "simulated failure")
               end
            end)
         end
      end

      for _, call in ipairs(calls.compiler) do
         if not UNREACHED[call] then
            it("a failure of " .. call .. " is reported, and leaves the state usable", function()
               names_all(host.run(SCRIPT:format(device, call, 1, false)), call, "RTC_ERROR_INTERNAL_ERROR")
            end)
         end
      end

      for _, call in ipairs(calls.blas) do
         if not UNREACHED[call] then
            it("a failure of " .. call .. " is reported, and leaves the state usable", function()
               names_all(host.run(SCRIPT:format(device, call, 1, true)), call, "code")
            end)
         end
      end

      it("a failure while letting go does not keep the rest from being released", function()
         local releases = device == "sim-cuda"
               and "cuMemFree_v2 cuMemFreeHost cuModuleUnload cuStreamDestroy_v2 cuDevicePrimaryCtxRelease_v2 "
               .. "cuStreamSynchronize"
            or "hipFree hipHostFree hipModuleUnload hipStreamDestroy hipStreamSynchronize"
         for call in releases:gmatch("%S+") do
            host.run(([[
               kept = require "dew".array({ 1 }, { device = %q })
               assert(kept:sum() == 1)
               require "spec.simulator".fail(%q)]]):format(device, call))
            assert.is_true(sim.fail(), call)
         end
      end)

      it("a driver that fails to start is tried again", function()
         local call = device == "sim-cuda" and "cuInit" or "hipInit"
         names_all(process.lua(("print(require 'spec.host'.run(%q))"):format(SCRIPT:format(device, call, 1, true))),
            call, "simulated failure")
      end)

      it("a failed compile shows the compiler's log", function()
         names_all(process.lua("print(pcall(dew.full, 1, 1))",
            { DEW_DEVICE = device, DEW_CACHE_DIR = "", DEW_SIM_CXX = "no-such-compiler" }),
            "CompileProgram", "\nthe simulator cannot run the C++ compiler 'no-such-compiler'")
      end)
   end)
end

describe("a failure of hipRTC's code object manager", function()
   for _, call in ipairs { "amd_comgr_get_isa_count", "amd_comgr_get_isa_name" } do
      it("names " .. call, function()
         assert.matches(call .. " failed.*sim%-hip64", host.run(SCRIPT:format("sim-hip64", call, 1, false)))
      end)
   end
end)

describe("dew's own reduction kernel", function()
   local source = dew.emit_kernel("hip", "total", "x", { "x: i64[]" }, { reduce = "sum" })
   local text = source.helpers .. source.code

   local function sum_of_ones(device, kernel)
      local ones, slot = { string.pack("i8", 1):rep(1024) }, { ("\0"):rep(32) }
      local _, partial = assert(sim.run(device, kernel, "total", 1, 256, ones, slot, string.pack("I8", 1024)))
      return (string.unpack("i8", partial))
   end

   it("loses half its sum at wave 64, and only there, if altered to shuffle from 16", function()
      local altered, count = text:gsub("lanes = warpSize / 2", "lanes = 16")
      assert.equal(1, count)
      assert.equal(1024, sum_of_ones("sim-hip64", text))
      assert.equal(1024, sum_of_ones("sim-hip32", altered))
      assert.equal(512, sum_of_ones("sim-hip64", altered))
   end)
end)

describe("dew's declarations #compilers", function()
   for vendor, facts in pairs {
      HIP = { header = "hip/hiprtc.h", blas = "hipblas/hipblas.h",
         roots = { "ROCM_PATH", "HIP_PATH" }, usual = "/opt/rocm" },
      CUDA = { header = "nvrtc.h", blas = "cublas_v2.h",
         roots = { "CUDA_PATH", "CUDA_HOME" }, usual = "/usr/local/cuda" },
   } do
      local root = os.getenv(facts.roots[1]) or os.getenv(facts.roots[2]) or facts.usual
      -- conda keeps CUDA's headers under targets/.
      local compiler = ("for folder in %s/include %s/targets/*/include; do set -- \"$@\" -isystem \"$folder\"; done; ")
         :format(process.quote(root), process.quote(root))
         .. '"${DEW_SIM_CXX:-c++}" "$@" -x c++ -std=c++17 -fsyntax-only -D__HIP_PLATFORM_AMD__'
      local _, present = process.start(("%s -include %s /dev/null"):format(compiler, facts.header))()
      local wanted = present or os.getenv("DEW_SPEC_REQUIRE_COMPILERS") == "1"
      ;(wanted and it or pending)("agree with the headers of " .. vendor .. " #" .. vendor:lower(), function()
         local log, agree = process.start(("%s -Isrc -DCHECK_%s spec/support/vendor_api.c"):format(compiler, vendor))()
         assert.is_true(agree, log)
      end)

      it(("agree with %s #%s"):format(facts.blas, vendor:lower()), function()
         local _, has_blas = process.start(("%s -include %s /dev/null"):format(compiler, facts.blas))()
         if not has_blas then return pending("that header, which not every toolkit has, is not installed") end
         local command = "%s -Isrc -DCHECK_%s -DCHECK_BLAS spec/support/vendor_api.c"
         local log, agree = process.start(command:format(compiler, vendor))()
         assert.is_true(agree, log)
      end)
   end
end)
