-- Choosing devices, the settings and the statistics, and the memory that arrays take.
local common = require "spec.support.common"
local dew = require "dew"
local host = require "spec.host"
local process = require "spec.support.process"
local sim = require "spec.simulator"

local fails = common.fails
local MiB = 1 << 20

-- A machine with no GPU, unless `changes` gives it the simulator's as real ones.
local function machine(changes)
   local environment = { DEW_HIP_LIBRARY = "no-hip.so", DEW_CUDA_LIBRARY = "no-cuda.so" }
   for name, value in pairs(changes or {}) do environment[name] = value end
   return environment
end

local LIST = [[
   local devices, absent = dew.devices()
   for _, device in ipairs(devices) do io.write(device.name, " ") end
   print(dew.zeros(1).device, absent.hip, absent.cuda)]]

describe("devices", function()
   it("end with the CPU, and leave out the simulator", function()
      local devices = dew.devices()
      assert.equal(dew.device("cpu"), devices[#devices])
      for _, device in ipairs(devices) do assert.not_matches("^sim", device.name) end
   end)

   it("describe themselves", function()
      for name, facts in pairs {
         ["sim-hip64"] = { "hip", "gfx90a:sramecc+:xnack-", 64 },
         ["sim-hip32"] = { "hip", "gfx1030", 32 },
         ["sim-cuda"] = { "cuda", "sm_90", 32 },
      } do
         local device = dew.device(name)
         assert.same(facts, { device.backend, device.arch, device.warp_size })
         assert.same({ name, name, 16 << 30 }, { device.name, tostring(device), device.memory })
      end
      local cpu = dew.device("cpu")
      assert.same({ "cpu", 1 }, { cpu.backend, cpu.warp_size })
      assert.is_true(#cpu.model > 0 and #cpu.arch > 0 and cpu.memory > 0)
   end)

   it("that are absent give a reason, and never stand aside for another", function()
      for _, name in ipairs { "gpu", "", "hip:", "cuda:-1", "cuda:0x", "hip:999", "cuda:999" } do
         local device, reason = dew.device(name)
         assert.is_nil(device)
         fails(function() dew.use(name) end, reason, name)
      end
      fails(function() dew.use() end, "must be a device or its name")
      assert.equal("cpu", dew.device().name)
   end)

   it("are the CPU alone where the vendors' libraries are missing", function()
      assert.matches("^cpu cpu\t.*DEW_HIP_LIBRARY: no%-hip.so.*\t.*DEW_CUDA_LIBRARY: no%-cuda.so",
         process.lua(LIST, machine()))
   end)

   it("start with the first GPU, unless DEW_DEVICE names another", function()
      local library = process.simulator
      local gpus = { DEW_HIP_LIBRARY = library, DEW_HIPRTC_LIBRARY = library, DEW_CUDA_LIBRARY = library,
         DEW_NVRTC_LIBRARY = library }
      assert.equal("hip:0 hip:1 cuda:0 cpu hip:0\tnil\tnil", process.lua(LIST, gpus))
      gpus.DEW_DEVICE = "cuda"
      assert.equal("hip:0 hip:1 cuda:0 cpu cuda:0\tnil\tnil", process.lua(LIST, gpus))
      gpus.DEW_DEVICE = "hip:2"
      assert.matches("^false.*only 2 hip GPUs.*hip:2.*DEW_DEVICE", process.lua("print(pcall(dew.zeros, 1))", gpus))
   end)

   it("leave out a GPU that has no compiler", function()
      assert.matches("^cpu cpu\t.*\tcannot open NVRTC, as named by DEW_NVRTC_LIBRARY",
         process.lua(LIST, machine { DEW_CUDA_LIBRARY = process.simulator, DEW_NVRTC_LIBRARY = "no-nvrtc.so" }))
   end)

   it("name the function that a library lacks", function()
      assert.matches("has no cuInit", process.lua(LIST, machine { DEW_CUDA_LIBRARY = "libm.so.6" }))
   end)

   it("queue launches, and wait only for sync or a read", function()
      local x = dew.zeros(4, { device = "sim-cuda" })
      local waits = sim.calls("cuStreamSynchronize")
      for _ = 1, 5 do x:fill(1) end
      assert.equal(waits, sim.calls("cuStreamSynchronize"))
      dew.sync()
      assert.equal(waits + 1, sim.calls("cuStreamSynchronize"))
   end)

   it("are read in blocks, until their memory is shared with the host", function()
      local x = dew.range(1, 1000, { device = "sim-cuda" })
      local function transfers()
         local before = sim.calls("cuMemcpyDtoHAsync_v2")
         for i = 1, #x do assert(x[i] == i) end
         return sim.calls("cuMemcpyDtoHAsync_v2") - before
      end
      assert.equal(1, transfers())
      x:pointer()
      assert.equal(1000, transfers())
   end)
end)

describe("config", function()
   local saved
   before_each(function() saved = dew.config() end)
   after_each(function() dew.config(saved) end)

   it("sets what it is given, and returns everything", function()
      assert.same({ threads = 3, memory_limit = math.huge, cache_dir = saved.cache_dir }, dew.config { threads = 3 })
      assert.same({ threads = 3, memory_limit = 1000000000, cache_dir = false },
         dew.config { memory_limit = 1e9, cache_dir = false })
      for _, none in ipairs { math.huge, 0, false } do
         dew.config { memory_limit = 1 }
         assert.equal(math.huge, dew.config { memory_limit = none }.memory_limit)
      end
   end)

   it("sets nothing if any of it is wrong", function()
      fails(function() dew.config { threads = 257 } end, "limit of 256")
      fails(function() dew.config { threads = 0, cache_dir = "x" } end, "threads must be from 1")
      fails(function() dew.config { threads = 7, memory_limit = -1 } end, "memory_limit must be 0 or more")
      fails(function() dew.config { threads = 7, memory_limit = 9, cache_dir = 1 } end, "cache_dir must be a string")
      fails(function() dew.config { thread = 7 } end, "unknown option 'thread'")
      fails(function() dew.stats("cpu") end, "too many arguments")
      fails(function() dew.sync("cpu") end, "too many arguments")
      assert.same(saved, dew.config())
   end)

   it("starts from the environment", function()
      local show = "print(dew.config().threads, dew.config().cache_dir)"
      assert.equal("5\t/a", process.lua(show, { DEW_THREADS = "5", DEW_CACHE_DIR = "/a" }))
      assert.equal("1\tfalse", process.lua(show, { DEW_THREADS = "1", DEW_CACHE_DIR = "" }))
      assert.matches("\t/b/dew$", process.lua(show, { DEW_CACHE_DIR = false, XDG_CACHE_HOME = "/b" }))
      assert.matches("\t/c/.cache/dew$", process.lua(show, { DEW_CACHE_DIR = false, XDG_CACHE_HOME = "", HOME = "/c" }))
      fails(function() process.lua(show, { DEW_THREADS = "many" }) end, "DEW_THREADS must be a whole number")
      local use = "print(require 'dew'.zeros(1, { device = 'cpu' })[1])"
      assert.equal("0.0", process.lua(use, { DEW_JIT = "", DEW_SIMD = "" }))
      fails(function() process.lua(use, { DEW_JIT = "off" }) end, "DEW_JIT must be 0 or 1, not 'off'")
      fails(function() process.lua(use, { DEW_SIMD = "sse" }) end, "DEW_SIMD must be 0 or avx2, not 'sse'")
   end)
end)

common.on_each_device("memory", function(device)
   local function in_new_state(code)
      return host.run(("local dew = require 'dew' dew.use(%q) %s"):format(device, code))
   end

   it("is counted by stats, with launches, compiles and cache hits", function()
      assert.equal("1 1 2 40 4040", in_new_state [[
         dew.config { cache_dir = false }
         local kept = dew.zeros(10):fill(1):fill(2)
         dew.zeros(1000):free()
         local s = dew.stats()
         return table.concat({ s.compiles, s.cache_hits, s.launches, s.bytes, s.peak_bytes }, " ")]])
   end)

   it("stays within memory_limit, by collecting garbage or else by an error", function()
      collectgarbage()
      dew.config { memory_limit = dew.stats().bytes + 10000 }
      finally(function() dew.config { memory_limit = false } end)
      local kept = dew.range(1, 1000)
      for _ = 1, 20 do dew.zeros(1000) end
      fails(function() dew.zeros(1501) end, "not enough memory for 6004 bytes", "memory_limit")
      assert.equal(1500, #dew.zeros(1500))
      assert.equal(1000, kept[1000])
   end)
end)

describe("memory", function()
   for _, mode in ipairs { "incremental", "generational" } do
      it("has a bounded peak over 200 temporaries of 64 MiB, with the " .. mode .. " collector", function()
         local peak = host.run(([[
            local dew = require "dew"
            collectgarbage(%q)
            local heap = {}
            for i = 1, 1e5 do heap[i] = {} end
            local x = dew.zeros(16 << 20, { device = "cpu" })
            for _ = 1, 200 do x = x + 1 end
            assert(x[#x] == 200)
            return dew.stats().peak_bytes]]):format(mode))
         assert.is_true(tonumber(peak) <= 320 * MiB, peak)
      end)
   end

   it("is not collected while the collector is stopped", function()
      assert.equal("false 384", host.run [[
         local dew = require "dew"
         collectgarbage("stop")
         dew.config { memory_limit = 400 << 20 }
         for _ = 1, 6 do dew.zeros(16 << 20, { device = "cpu" }) end
         return ("%s %d"):format(pcall(dew.zeros, 16 << 20, { device = "cpu" }), dew.stats().bytes >> 20)]])
   end)

   it("comes from a pool on a GPU", function()
      assert.equal("1", process.lua([[
         for i = 0, 20 do dew.zeros(5000 - i, { device = "hip:0" }):free() end
         print(require "spec.simulator".calls("hipMalloc"))]], machine {
         DEW_HIP_LIBRARY = process.simulator, DEW_HIPRTC_LIBRARY = process.simulator }))
   end)

   it("is reused only at the same size on a simulated device, which guards each array's end", function()
      local function allocations_for(count)
         local before = sim.calls("hipMalloc")
         dew.zeros(count, { device = "sim-hip64" }):free()
         return sim.calls("hipMalloc") - before
      end
      allocations_for(5000)
      assert.equal(0, allocations_for(5000))
      assert.equal(1, allocations_for(4999))
   end)

   describe("on a full GPU", function()
      after_each(function() sim.memory() end)

      it("is found by collecting garbage and emptying the pool", function()
         assert.matches("cuMemAlloc_v2 failed on sim%-cuda: out of memory.*asking for", host.run [[
            local dew, sim = require "dew", require "spec.simulator"
            dew.use("sim-cuda")
            local kept = dew.range(1, 3)
            sim.memory(sim.live().bytes + (3 << 20))
            for i = 1, 12 do dew.zeros(i * 150000, "u8") end
            collectgarbage()
            local ok, message = pcall(dew.zeros, sim.live().bytes + (4 << 20), "u8")
            assert(not ok and kept[3] == 3)
            return message]])
      end)

      it("is taken from the pool for a reduction's partial results", function()
         assert.equal("6.0", process.lua [[
            local sim = require "spec.simulator"
            dew.use("sim-cuda")
            local x = dew.array { 1, 2, 3 }
            dew.zeros(1000):free()
            sim.memory(sim.live().bytes)
            print(x:sum())]])
      end)

      it("holds one array of nearly all its size", function()
         assert.equal("1100000", process.lua [[
            require "spec.simulator".memory(1100100)
            print(#dew.zeros(1100000, { type = "u8", device = "sim-cuda" }))]])
      end)
   end)
end)

describe("an array on the CPU", function()
   local function large(title, body)
      (dew.device("cpu").memory >= 10 << 30 and it or pending)(title, body)
   end

   large("may have more than 2^31 bytes", function()
      local count = (1 << 28) + 5
      local a <close> = dew.zeros(count, "f64")
      a[count] = 2
      dew.map("a + 1", { a = a }, { out = a })
      local tail <close> = a:view(count - 1)
      assert.same({ 1, 3 }, tail:totable())
      assert.equal(count + 2, a:sum())
   end)

   large("may have more than 2^32 elements", function()
      local count = (1 << 32) + 5
      local a <close> = dew.full(count, 1, "u8")
      a[count] = 9
      assert.same({ count, 1, 1, 9 }, { #a, a[5], a[count - 1], a[count] })
      assert.same({ count + 8, count }, { dew.reduce({ "sum", "argmax" }, "a", { a = a }) })
   end)
end)
