-- dew inside a host: states that close, a starved allocator, and finalizers at bad moments.
local common = require "spec.support.common"
local dew = require "dew"
local host = require "spec.host"
local process = require "spec.support.process"
local sim = require "spec.simulator"

local fails = common.fails

local function settled()
   collectgarbage()
   collectgarbage()
   return sim.live()
end

common.on_each_device("a Lua state", function(device)
   local opening = ("local dew = require 'dew' dew.use(%q) dew.config { threads = 4 } "):format(device)

   it("gives everything back when it closes with arrays alive", function()
      local live = settled()
      assert.equal("2000000.0", host.run(opening .. "kept = dew.full(1e6, 2) view = kept:view(2) return kept:sum()"))
      assert.same(live, sim.live())
   end)

   it("gives errors to finalizers that run after dew's own", function()
      assert.matches("^false\t.*closed.*\nfalse\t.*closed", process.lua(([[
         require "spec.host".run [=[
            local box = setmetatable({}, { __gc = function(box)
               print(pcall(box.dew.zeros, 1))
               print(pcall(box.array.totable, box.array))
            end })
            %s
            box.dew, box.array, kept = dew, dew.zeros(3), box]=] ]]):format(opening)))
   end)

   it("works beside another on another thread", function()
      local code = opening .. [[
         local total = 0
         for i = 1, 10 do total = total + dew.full(1e5, i * %d):sum() end
         return total]]
      assert.same({ "5500000.0", "11000000.0" }, { host.together(code:format(1), code:format(2)) })
   end)

   it("may first use dew in a coroutine that is then collected", function()
      assert.equal("12.0", host.run(([[
         local array = coroutine.wrap(function() %s coroutine.yield(dew.full(3, 2)) end)()
         collectgarbage()
         collectgarbage()
         return array:sum() + require "dew".full(3, 2):sum()]]):format(opening)))
   end)

   it("lets the process exit with arrays alive and work queued", function()
      for _, ending in ipairs { "", "os.exit(true)", "os.exit(true, true)" } do
         assert.equal("done", process.lua(opening .. "kept = dew.full(1e6, 2) print('done') " .. ending))
      end
   end)

   it("loses nothing when Lua's allocator fails at each step in turn", function()
      local x = dew.array { 1, 2, 3 }
      local function work()
         local v = dew.array({ { 1, 2, 3 }, { 4, 5, 6 } }, { type = "vec3", device = device })
         local kernel = dew.kernel(function(k, a, b) return k * a + b end):with { shape = 3 }
         local y = dew.map("k * x + y", { k = 2, x = kernel(2, x, x:copy()), y = dew.linspace(1, 3, 3) })
         assert(not pcall(dew.map, "missing", { mising = x }))
         return ("%s %s %d %d"):format(y:sum(), v:view(2):to("cpu"), #y:totable(), #dew.full(3000, 1):bytes())
      end
      local expected = "42.0 vec3[1] on cpu {(4, 5, 6)} 3 12000"
      assert.equal(expected, work())
      settled()
      local bytes, steps = dew.stats().bytes, 0
      repeat
         local refused, ok, result = host.starve(steps, work)
         assert.equal(ok and expected or "not enough memory", result)
         steps = steps + 1
      until not refused
      assert.is_true(steps > 20)
      settled()
      assert.equal(bytes, dew.stats().bytes)
   end)

   it("reports an argument that a metamethod frees", function()
      local x, out = dew.zeros(3), dew.zeros(3)
      local vars = setmetatable({ a = x }, { __index = function() return x:free() or 1 end })
      fails(function() dew.map("a + b", vars) end, "'a' is an array that has been freed")
      x = dew.zeros(3)
      fails(function() dew.reduce("sum", "a", { a = x }, setmetatable({}, { __index = function() x:free() end })) end,
         "'a' is an array that has been freed")
      fails(function() dew.map(function() return out:free() or 1 end, nil, { out = out }) end, "output 1", "freed")
   end)

   it("reports an argument that a finalizer frees while the result is being made", function()
      finally(function() dew.config { memory_limit = false } end)
      for _, use in ipairs {
         function(x) return x + x end,
         function(x) return x:copy() end,
         function(x) return x:to("cpu") end,
         function(x) return dew.map("x", { x = x }) end,
      } do
         settled()
         local x = dew.zeros(1000)
         dew.config { memory_limit = dew.stats().bytes }
         setmetatable({}, { __gc = function() x:free() end }) -- the limit forces the collection that runs this
         fails(function() use(x) end, "freed")
         dew.config { memory_limit = false }
      end
   end)
end)

describe("a host", function()
   it("may require dew again after Lua's allocator failed at any step of opening it", function()
      local code = [[
         local open = package.loadlib(package.searchpath("dew", package.cpath), "luaopen_dew")
         local refused, ok, result = require "spec.host".starve(%d, open)
         assert(ok or result == "not enough memory", result)
         collectgarbage()
         assert(open().array({ 1, 2 }, { device = "cpu" }):sum() == 3)
         return refused]]
      local steps = 0
      while host.run(code:format(steps)) == "true" do steps = steps + 1 end
      assert.is_true(steps > 100)
   end)

   it("keeps its own current device and context", function()
      local live = settled()
      sim.set_hip_device(1)
      sim.push_context()
      finally(function()
         sim.set_hip_device(0)
         sim.pop_context()
      end)
      host.run [[
         local dew, sim = require "dew", require "spec.simulator"
         for _, name in ipairs { "sim-hip64", "sim-cuda" } do
            kept = dew.full(3, 1, { device = name })
            assert(kept:sum() == 3)
            assert(table.concat({ sim.current() }, " ") == "1 1")
         end]]
      assert.same({ 1, 1 }, { sim.current() })
      assert.equal(live.contexts + 1, sim.live().contexts)
   end)
end)
