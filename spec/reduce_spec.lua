local common = require "spec.support.common"
local dew = require "dew"
local lists = require "spec.support.lists"

local fails, flat = common.fails, lists.flat
local nan, inf = 0 / 0, math.huge
local OPS = { "sum", "prod", "min", "max", "mean", "variance", "argmin", "argmax", "any", "all", "count" }

-- Every op's result by its name, from one kernel for each type. NaN is "nan", so that it compares.
local function every(array)
   local values, results = table.pack(dew.reduce(OPS, "x", { x = array })), {}
   assert.equal(#OPS, values.n)
   for i, op in ipairs(OPS) do results[op] = values[i] ~= values[i] and "nan" or values[i] end
   return results
end

local function gives(expected, array)
   local results = every(array)
   for op, value in pairs(expected) do assert.equal(value, results[op], op .. " of " .. tostring(array)) end
   return results
end

local function noise(count) return lists.of(count, function(i) return math.sin(i * i) * 10 ^ (i % 5) end) end

common.on_each_device("reduce", function(device)
   for _, type in ipairs { "f32", "f64", "i32", "i64", "u32", "u8" } do
      it("has every op for " .. type, function()
         local results = gives({ sum = 40, prod = 201600, min = 2, max = 9, mean = 5, variance = 4, argmin = 3,
            argmax = 6, any = true, all = true, count = 8 }, dew.array({ 4, 4, 2, 4, 5, 9, 5, 7 }, type))
         for _, op in ipairs { "sum", "prod", "min", "max" } do
            assert.equal(type:find("f") and "float" or "integer", math.type(results[op]))
         end
         assert.same({ "float", "integer", "integer" },
            { math.type(results.mean), math.type(results.argmin), math.type(results.count) })
         gives({ prod = 0, any = true, all = false, count = 1 }, dew.array({ 0, 3, 0 }, type))
         gives({ variance = 0, argmin = 1, argmax = 1, any = false, all = false, count = 0 }, dew.zeros(300, type))
      end)
   end

   it("has every op for bool", function()
      gives({ sum = 3, prod = 0, min = false, max = true, mean = 0.75, variance = 0.1875, argmin = 2, argmax = 1,
         any = true, all = false, count = 3 }, dew.frombytes("\1\0\9\1", "bool"))
   end)

   it("is exact at every length round a warp and a block", function()
      local all = dew.range(1, 4100, "f32")
      for _, count in ipairs { 1, 2, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257, 1023, 1024, 1025, 4100 } do
         gives({ sum = count * (count + 1) / 2, mean = (count + 1) / 2, min = 1, max = count, argmin = 1,
            argmax = count, all = true, count = count }, all:view(1, count))
      end
   end)

   it("sums integers in 64 bits, and orders them over their whole range", function()
      local low, high = -0x80000000, 0x7fffffff
      gives({ sum = 3 * high, mean = high, min = high, argmin = 1 }, dew.array({ high, high, high }, "i32"))
      gives({ sum = 2 * low, prod = 1 << 62, max = low, argmax = 1 }, dew.array({ low, low }, "i32"))
      gives({ sum = 1 << 32, min = 1, max = 0xffffffff, argmax = 2 }, dew.array({ 1, 0xffffffff }, "u32"))
      gives({ sum = 255000, mean = 255 }, dew.frombytes(("\255"):rep(1000), "u8"))
      local top = math.maxinteger
      gives({ sum = -3, mean = 2 ^ 63, min = top - 1, argmin = 2, argmax = 1 }, dew.array({ top, top - 1 }, "i64"))
   end)

   it("skips NaN in min and max unless all are NaN", function()
      for _, type in ipairs { "f32", "f64" } do
         gives({ min = -1, max = 3, argmin = 4, argmax = 2, sum = "nan", prod = "nan", mean = "nan", variance = "nan",
            all = true, count = 5 }, dew.array({ nan, 3, nan, -1, nan }, type))
         local nans = dew.array(lists.of(3000, function() return nan end), type)
         gives({ min = "nan", max = "nan", argmin = 1, argmax = 1 }, nans)
         nans[2999] = inf
         gives({ min = inf, max = inf, argmin = 2999, argmax = 2999 }, nans)
      end
   end)

   it("keeps infinities in sums", function()
      gives({ sum = inf, mean = inf, max = inf }, dew.array { 1, inf, 2 })
      gives({ sum = "nan", min = -inf }, dew.array { inf, 1, -inf })
   end)

   it("gives a tie to the first, however far apart they are", function()
      local a = dew.zeros(70000)
      for _, i in ipairs { 69999, 40001, 16385, 1027, 1026 } do
         a[i], a[i - 500] = 5, -5
         gives({ argmax = i, argmin = i - 500 }, a)
      end
   end)

   it("launches nothing for no elements", function()
      local launches = dew.stats().launches
      for _, type in ipairs { "f32", "i32" } do
         assert.same({ sum = 0, prod = 1, any = false, all = true, count = 0 }, every(dew.zeros(0, type)))
      end
      assert.equal(dew.vec3(0, 0, 0), dew.zeros(0, "vec3"):sum())
      assert.equal(launches, dew.stats().launches)
   end)

   it("works per component on vectors", function()
      local v = dew.array({ 1, 5, nan, 3, -1, 2 }, "vec3")
      local sum, min, max, mean, bytes = dew.reduce({ "sum", "min", "max", "mean", "sum" }, "(v.xy, v, v, v.xy, b)",
         { v = v, b = dew.array({ 200, 1, 200, 2 }, "vec2<u8>") })
      assert.same({ { 4, 4 }, { 1, -1, 2 }, { 3, 5, 2 }, { 2, 2 }, { 400, 3 } },
         { flat(sum), flat(min), flat(max), flat(mean), flat(bytes) })
      assert.same({ "vec2", "vec3", "vec2<i64>" }, { dew.type(sum), dew.type(min), dew.type(bytes) })
   end)

   it("applies one op to each result, in one launch and with no temporary", function()
      local vars = { x = dew.range(1, 4, "f32"), k = 2 }
      collectgarbage()
      local before = dew.stats()
      dew.config { memory_limit = before.bytes }
      finally(function() dew.config { memory_limit = false } end)
      assert.same({ 20, 30, 2 }, { dew.reduce("sum", function(x, k) return k * x, x * x, dew.fn.gt(x, k) end, vars) })
      assert.equal(before.launches + 1, dew.stats().launches)
   end)

   it("sums twenty million f32 exactly", function()
      local ones <close> = dew.full(2e7, 1)
      assert.equal(20000000, ones:sum())
   end)

   it("sums two million f32 with the error of a few roundings", function()
      local tenths <close> = dew.full(2e6, 0.1)
      local exact = 2e6 * tenths[1]
      assert.near(exact, tenths:sum(), 4 * 2 ^ -24 * exact)
   end)

   it("keeps a small variance beside a large mean", function()
      local values = lists.of(30000, function(i) return i % 3 end)
      for type, offset in pairs { f32 = 1e7, f64 = 1e15 } do
         local a = dew.array(lists.of(#values, function(i) return offset + values[i] end), type)
         assert.near(2 / 3, every(a).variance, 1e-9)
      end
   end)

   it("gives the same bits at any alignment and with any number of threads", function()
      local threads = dew.config().threads
      finally(function() dew.config { threads = threads } end)
      local bytes = dew.array(noise(device == "cpu" and 300001 or 20001)):bytes()
      local expected = every(dew.frombytes(bytes))
      for skipped = 0, 3 do
         dew.config { threads = 1 + 2 * skipped }
         assert.same(expected, every(dew.frombytes(("pad!"):rep(skipped) .. bytes):view(skipped + 1)))
      end
   end)
end)

describe("reduce", function()
   it("is a method for each op", function()
      local a = dew.array { 4, 0, 2, 7 }
      for op, value in pairs(every(a)) do assert.equal(value, a[op](a), op) end
   end)

   it("takes its length from shape when no variable is an array", function()
      assert.equal(10, dew.reduce("sum", "x", { x = 2 }, { shape = 5 }))
   end)

   it("refuses a malformed call", function()
      local vars = { x = dew.zeros(2), v = dew.zeros(2, "vec2"), m = dew.zeros(2, "mat2") }
      fails(function() dew.reduce("avg", "x", vars) end, "unknown op 'avg'", table.concat(OPS, " "))
      fails(function() dew.reduce(nil, "x", vars) end, "the op must be a string")
      fails(function() dew.reduce({}, "x", vars) end, "the list of ops is empty")
      fails(function() dew.reduce({ "sum", "max" }, "(x, x, x)", vars) end, "2 ops for 3 results")
      fails(function() dew.reduce(lists.of(129, function() return "sum" end), "x", vars) end, "limit of 128")
      fails(function() dew.reduce("argmax", "v", vars) end, "'argmax' reduces scalars, not vec2")
      fails(function() dew.reduce("min", "m", vars) end, "'min' reduces scalars and vectors, not mat2")
      fails(function() dew.reduce("sum", "x", { x = 1 }) end, "'shape' is needed")
      fails(function() dew.reduce("sum", "x", vars, { keepdims = true }) end, "unknown option 'keepdims'")
   end)
end)
