-- The collectives with a real card's grids, and transfers of many pieces. Every launch is checked for races.
local dew = require "dew"
local host = require "spec.host"
local kernels = require "spec.support.kernels"
local sim = require "spec.simulator"

-- Each call is made on the CPU too. Its values are small whole numbers, so the two must agree exactly.
local PRELUDE = [[
   local dew = require "dew"
   local device = dew.device(%q)
   local function values(shape)
      return dew.map("f32(i64(index()) * 7919 %% 101 - 50)", {}, { shape = shape, device = "cpu" })
   end
   local function agree(x, call)
      local want, got = { call(x) }, { call(x:to(device)) }
      for i, expected in ipairs(want) do
         assert(expected == got[i] or dew.compare(expected, got[i], { ulp = 0 }), tostring(x))
      end
   end
]]

local CASES = {
   ["whole reductions"] = [[
      for _, count in ipairs { 300001, FULL + 12345 } do
         agree(values(count), function(x) return dew.reduce({ "sum", "argmax" }, "x", { x = x }) end)
      end]],
   ["axis reductions"] = [[
      for _, shape in ipairs { { 1, 1000003 }, { 300007, 3 }, { 1500, 1028 }, { 3, 300007 } } do
         for axis = 1, 2 do
            local options = { axis = axis }
            agree(values(shape), function(x) return dew.reduce({ "sum", "argmax" }, "x", { x = x }, options) end)
         end
      end]],
   scans = [[agree(values(600001), function(x) return dew.scan("sum", "x", { x = x }) end)]],
   filters = [[agree(values(600001), function(x) return dew.filter("x > 0", "x", { x = x }) end)]],
   scatters = [[
      for _, bins in ipairs { 4, 256, 4096, 4097 } do
         agree(values(600001), function(x)
            local out = dew.zeros(bins, { type = "i32", device = x.device })
            return dew.scatter("sum", "index() % 5003", "i32(x)", { x = x }, { out = out })
         end)
      end]],
}

for device, multiprocessors in pairs { ["sim-cuda"] = 132, ["sim-hip64"] = 304 } do
   describe(("with %d multiprocessors on %s"):format(multiprocessors, device), function()
      lazy_setup(function() kernels.setenv("DEW_SIM_MULTIPROCESSORS", multiprocessors) end)
      lazy_teardown(function() kernels.setenv("DEW_SIM_MULTIPROCESSORS", nil) end)

      for name, code in pairs(CASES) do
         it(name .. " agree with the CPU", function()
            -- So many elements give every thread of the largest grid a whole batch, on the smaller card.
            host.run(PRELUDE:format(device) .. code:gsub("FULL", 132 * 12 * 4096))
         end)
      end
   end)
end

describe("DEW_SIM_MULTIPROCESSORS", function()
   after_each(function() kernels.setenv("DEW_SIM_MULTIPROCESSORS", nil) end)

   it("sizes the grid, as the room for its partial results shows", function()
      local function room(multiprocessors)
         kernels.setenv("DEW_SIM_MULTIPROCESSORS", multiprocessors)
         return tonumber(host.run [[
            local x, sim = require "dew".zeros(1 << 20, { device = "sim-cuda" }), require "spec.simulator"
            local before = sim.live().bytes
            x:sum()
            return sim.live().bytes - before]])
      end
      assert.is_true(room(132) > 30 * room(nil))
   end)

   it("must be a count", function()
      kernels.setenv("DEW_SIM_MULTIPROCESSORS", "many")
      assert.matches("DEW_SIM_MULTIPROCESSORS must be a whole number from 1 to 1024, not 'many'",
         host.run "return select(2, require 'dew'.device('sim-cuda'))")
   end)
end)

describe("a transfer", function()
   it("keeps its bytes at every size round its pieces, on one thread and on several", function()
      local threads = dew.config().threads
      finally(function() dew.config { threads = threads } end)
      local all = dew.map("u8(u32(index()) * 2654435761 >> 24)", {}, { shape = 70 << 20, device = "cpu" })
      for i, size in ipairs { 1, 128 << 10, (128 << 10) + 1, (1 << 20) - 1, (9 << 20) + 5, #all } do
         dew.config { threads = 1 + i % 3 }
         local part <close> = all:view(1, size)
         local there <close> = part:to("sim-hip32")
         assert.is_true(part:bytes() == there:bytes(), size)
      end
   end)

   it("goes through one pinned buffer, which its Lua state releases", function()
      local pinned, allocations = sim.live().pinned, sim.calls("cuMemHostAlloc")
      assert.equal(tostring(pinned + 1), host.run [[
         local x = require "dew".zeros(1 << 20, { device = "cpu" })
         for _ = 1, 3 do x = x:to("sim-cuda"):to("cpu") end
         return require "spec.simulator".live().pinned]])
      assert.same({ pinned, allocations + 1 }, { sim.live().pinned, sim.calls("cuMemHostAlloc") })
   end)
end)

describe("a float scatter before compute capability 6.0", function()
   it("adds by compare-and-swap", function()
      assert.equal("750.0 750.0", kernels.run_altered("s/__CUDA_ARCH__ < 600/1/; s/return atomicAdd\\(sum, x\\)/no/", [[
         dew.use("sim-cuda")
         local out = { dew.zeros(2), dew.zeros(2, "f64") }
         dew.scatter("sum", "index() % 2 + 1", "(1.5, 1.5)", {}, { shape = 1000, out = out })
         return out[1][1] .. " " .. out[2][2] ]]))
   end)
end)
