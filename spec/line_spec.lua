-- Long ranges and linspaces, which kernels make, against the arithmetic that defines them.
local common = require "spec.support.common"
local dew = require "dew"
local host = require "spec.host"

local fails = common.fails

common.on_each_device("a long line", function(device)
   local count = device == "cpu" and 1001 or 70001
   -- The simulator compiles each type, so each of its devices has one.
   local function types(all, of_simulators)
      if os.getenv("DEW_SPEC_DEVICES") or not of_simulators[device] then return all end
      return { of_simulators[device] }
   end

   local function assert_holds(type, element, make)
      local list = {}
      for i = 1, count do list[i] = element(i - 1) end
      local launches = dew.stats().launches
      local line = make()
      assert(dew.stats().launches > launches, "it was no kernel")
      assert(line:bytes() == dew.array(list, { type = type, device = "cpu" }):bytes(), type)
   end

   it("of integers is exact, or rounded once", function()
      local firsts = { i32 = -(1 << 31), u32 = (1 << 32) - count, i64 = math.maxinteger - count + 1, f16 = 2000,
         f32 = (1 << 53) + (1 << 29) - 500, f64 = -(1 << 60) }
      local all = { "i32", "u32", "i64", "f16", "f32", "f64" }
      for _, type in ipairs(types(all, { ["sim-hip64"] = "i32", ["sim-hip32"] = "f16", ["sim-cuda"] = "f32" })) do
         local first = firsts[type]
         assert_holds(type, function(i) return first + i end,
            function() return dew.range(first, first + (count - 1), type) end)
      end
   end)

   it("of floats is worked out in f64, with both ends exact", function()
      local all = { "f16", "f32", "f64" }
      for _, type in ipairs(types(all, { ["sim-hip64"] = "f16", ["sim-hip32"] = "f32", ["sim-cuda"] = "f64" })) do
         for first, last in pairs { [0.1] = 0.7, [-1e-320] = -0.0, [1e280] = -3 } do
            local function element(i) return i == count - 1 and last or first + (last - first) * i / (count - 1) end
            assert_holds(type, element, function() return dew.linspace(first, last, count, type) end)
         end
      end
   end)

   it("names the first element that does not fit", function()
      fails(function() dew.range(-1, count, "u32") end, "element 1: -1 does not fit u32")
      fails(function() dew.linspace(0, 1, count, "i32") end, "element 2:", "is not a whole number")
      fails(function() dew.linspace(0, count - 1, count, "u8") end, "element 257: 256 does not fit u8")
      fails(function() dew.linspace(0, 1, count, "vec2") end, "element 1: a scalar is not of type vec2")
   end)

   if device:find("^sim") and not os.getenv("DEW_SPEC_DEVICES") then return end

   it("may have large steps, vectors and a shape", function()
      for type, step in pairs { i32 = -((1 << 32) // count), i64 = (math.maxinteger // count) * -2, u8 = 0 } do
         local first = step // -2 * (count - 1)
         assert_holds(type, function(i) return first + step * i end,
            function() return dew.linspace(first, first + step * (count - 1), count, type) end)
      end
      assert_holds("vec2", function(i) return { i / (count - 1), 5 - 2 * i } end,
         function() return dew.linspace({ 0, 5 }, { 1, 7 - 2 * count }, count, { shape = { 1, count } }) end)
      assert.equal(0, dew.linspace(-1e308, 1e308, count, "f64")[count // 2 + 1])
   end)
end)

describe("a long line", function()
   it("is not refused by a host's cap on operations", function()
      for _, cap in ipairs { 1, 32 } do
         assert.equal("1000 vec2(1, 2)", host.run(([[
            local dew = require "spec.embed".open { operations = %d }
            dew.use("cpu")
            return dew.range(1, 1000)[1000] .. " " .. tostring(dew.linspace({ 0, 0 }, { 1, 2 }, 1000)[1000])
         ]]):format(cap)))
      end
   end)
end)
