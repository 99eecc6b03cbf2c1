-- topk, quantile, median, unique and search, which are written in dew and Lua.
local common = require "spec.support.common"
local dew = require "dew"
local needing = require "spec.support.needing"
local numpy = require "spec.support.numpy"

local NAN = 0 / 0

-- The last has its rare values at just the places that a selection samples.
local function misleading(count)
   local sampled = dew.map("hash(index()) % u32(n) + 1", { n = count }, { shape = count // 16, device = "cpu" })
   local a = dew.map("normal(1)", nil, { shape = count, device = "cpu" })
   return dew.scatter("set", "i32(at)", "100 + f32(index())", { at = sampled }, { out = a }):to(dew.device())
end

local function samples(device)
   if device:find("^sim") then
      return { numpy.sample("if random(1) < 0.2 then nan() else round(9 * normal(2))", 17011) }
   end
   local list = { misleading(40009) }
   for _, count in ipairs { 1, 2, 101, 40009 } do
      table.insert(list, numpy.sample("normal(1)", count))
      table.insert(list, numpy.sample("if random(1) < 0.3 and index() > 1 then nan() else f64(normal(2))", count))
      table.insert(list, numpy.sample("i32(hash(index()) % 5)", count))
      table.insert(list, numpy.sample("u8(index())", count))
   end
   return list
end

common.on_few_devices("selection", function(device)
   local scratch = require "spec.support.scratch"()

   needing("numpy", it)("finds NumPy's quantiles", function()
      numpy.agrees(scratch, function(ask)
         for _, a in ipairs(samples(device)) do
            local check = numpy.within(a.type == "f32" and 1e-7 or 1e-15)
            ask(a:median(), "np.nanmedian(a.astype(float))", { a = a }, check)
            ask(a:quantile { 0, 0.013, 0.75, 1 }, "np.nanquantile(a.astype(float), [0, 0.013, 0.75, 1])",
               { a = a }, check)
         end
         local a = numpy.sample("if random(1) < 0.4 then nan() else normal(2)", { 4, 5, 6 }):transpose { 2, 3, 1 }
         ask(a:median { axis = 3 }, "np.nanmedian(a, 2)", { a = a }, numpy.within(1e-7))
         ask(a:quantile({ 0.1, 0.6 }, { axis = { 3, 1 } }), "np.nanquantile(a, [0.1, 0.6], (2, 0))", { a = a },
            numpy.within(1e-7))
      end)
   end)

   needing("numpy", it)("finds the greatest, with ties in order and NaN last", function()
      numpy.agrees(scratch, function(ask)
         for _, a in ipairs(samples(device)) do
            for _, k in ipairs { 0, 1, #a // 50, #a } do
               local values, positions = a:topk(k)
               local order = ("np.argsort(-a.astype(float), kind='stable')[:%d]"):format(k)
               ask(values, "a[" .. order .. "]", { a = a })
               ask(positions, "(" .. order .. " + 1).astype('int32')", { a = a })
            end
         end
      end)
   end)

   needing("numpy", it)("finds NumPy's distinct values, and its places in a sorted array", function()
      numpy.agrees(scratch, function(ask)
         for _, a in ipairs(samples(device)) do
            local values, counts = a:unique()
            ask(values, "np.unique(a)", { a = a }, numpy.within(0))
            ask(counts, "np.unique(a, return_counts=True)[1]", { a = a })
            local sorted, sought = a:sort(), dew.concat { a:view(1, math.min(#a, 50)), a:view(1, 1) + 1 }
            ask(dew.search(sorted, sought), "(np.searchsorted(a, b) + 1).astype('int32')", { a = sorted, b = sought })
         end
      end)
   end)
end)

describe("selection", function()
   it("gives nil, or empty arrays, for no elements", function()
      local empty = dew.zeros(0)
      assert.is_nil(empty:median())
      assert.is_nil(dew.zeros { 2, 0 }:quantile(0.5, { axis = 2 }))
      assert.same({ 0 }, dew.zeros { 0, 2 }:median { axis = 2 }.shape)
      assert.same({ {}, {} }, { empty:unique():totable(), select(2, empty:unique()):totable() })
      assert.same({ 0 }, empty:topk(0).shape)
      assert.same({ 1, 1 }, dew.search(empty, { 4, 5 }):totable())
      assert.same({ 0 }, dew.search(dew.array { 1 }, empty).shape)
   end)

   it("interpolates beside infinities and at the ends of the range", function()
      assert.equal(1 / 0, dew.array { 1, 1 / 0 }:median())
      assert.equal(1 / 0, dew.array { 1 / 0, 1 / 0 }:median())
      assert.equal(1, dew.array { 1, 1 / 0 }:quantile(0))
      assert.equal(0, dew.array({ -1.7e308, 1.7e308 }, "f64"):median())
      local none = dew.array { NAN, NAN }:median()
      assert.is_true(none ~= none)
   end)

   it("takes the greatest of all axes, by flat position", function()
      local values, positions = dew.array { { 1, 9 }, { 7, 3 } }:transpose():topk(2)
      assert.same({ { 9, 7 }, { 3, 2 } }, { values:totable(), positions:totable() })
   end)

   it("searches for numbers, lists and arrays of any shape, and compares them exactly", function()
      local sorted = dew.array({ 1, 3, 3, 8 }, "i32")
      assert.equal(2, dew.search(sorted, 3))
      assert.same({ 1, 4, 5 }, dew.search(sorted, { -5, 3.5, 9 }):totable())
      assert.same({ { 1 }, { 4 } }, dew.search(sorted, dew.array { { 1 }, { 8 } }):totable())
      assert.equal(2, dew.search(dew.array({ 1 << 60, (1 << 60) + 1 }, "i64"), (1 << 60) + 1))
      assert.equal(1, dew.search(dew.array { 0.7, 1 }, 0.7))
   end)

   it("names a mistake", function()
      local a = dew.array { 3, 1, 2 }
      common.fails(function() a:quantile(50) end, "selection_spec.lua", "q must be a number from 0 to 1", "50")
      common.fails(function() a:quantile { 0.5, NAN } end, "q must be")
      common.fails(function() a:topk(4) end, "k must be from 0 to 3")
      common.fails(function() a:median { axis = { 1, 1 } } end, "axis 1 is listed twice")
      common.fails(function() dew.zeros(2, "complex"):unique() end, "not of complex")
      common.fails(function() dew.search(dew.zeros { 2, 2 }, 1) end, "one axis", "{2, 2}")
      common.fails(function() dew.search(a, "2") end, "an array, a number or a list")
   end)
end)
