-- sort and argsort, which each device does in its own way.
local common = require "spec.support.common"
local dew = require "dew"
local folds = require "spec.support.folds"
local needing = require "spec.support.needing"
local numpy = require "spec.support.numpy"

local NAN = 0 / 0

local FLOATS = {
   spread = "f64(normal(1)) + 1e-9 * f64(normal(2))",
   ties = "round(3 * normal(3))",
   awkward = [[let r = random(4); if r < 0.1 then nan() else if r < 0.15 then -nan()
      else if r < 0.2 then inf() * normal(5) else if r < 0.4 then 0 * normal(5)
      else normal(5) * exp2(250 * random(6) - 140)]],
   clustered = "if random(7) < 0.001 then -1e30 else 1 + f64(random(8)) * exp2(-40 * f64(random(9)))",
   falling = "f64(-index())",
   equal = "f64(2.5)",
}
local INTEGERS = {
   spread = "(i64(hash(index())) << 32) | i64(hash(index(), 1))",
   ties = "i64(hash(index()) % 7) - 3",
   skewed = "(i64(hash(index())) << 32) >> i64(hash(index(), 1) % 64)",
}

-- NumPy has no stable sort that falls, so it is given keys in the reverse order.
local function ask_both(ask, a, axis, descending)
   local keys = not descending and "a" or a.type:find("^f") and "-a" or "~a"
   local order = ("np.argsort(%s, %d, 'stable')"):format(keys, axis - 1)
   local options = { axis = axis, descending = descending }
   ask(a:argsort(options), "(" .. order .. " + 1).astype('int32')", { a = a })
   ask(a:sort(options), ("np.take_along_axis(a, %s, %d)"):format(order, axis - 1), { a = a })
end

common.on_each_device("a sort", function(device)
   local scratch = require "spec.support.scratch"()
   local is_simulated = device:find("^sim")

   it("is stable, and puts NaN last in either direction", function()
      local a = dew.array { 2, NAN, -1, 2, 0, -0.0, 1 / 0 }
      assert.same({ 3, 5, 6, 1, 4, 7, 2 }, a:argsort():totable())
      assert.same({ 7, 1, 4, 5, 6, 3, 2 }, a:argsort { descending = true }:totable())
      assert.equal(dew.array { -1, 0, -0.0, 2, 2, 1 / 0, NAN }:bytes(), a:sort():bytes())
   end)

   it("gives empty arrays their shape", function()
      assert.same({ 0 }, dew.zeros(0):sort().shape)
      assert.same({ 0, 3 }, dew.zeros { 0, 3 }:argsort().shape)
      assert.same({ 3, 0 }, dew.zeros { 3, 0 }:sort().shape)
   end)

   needing("numpy", it)("agrees with NumPy on short rows, long ones and many", function()
      local shapes = is_simulated and { { 7, 1 }, { 50, 3 }, { 3, 67 }, { 2, 1031 }, { 1, 9001 } }
         or { { 7, 1 }, { 4000, 3 }, { 90, 47 }, { 9, 193 }, { 3, 1031 }, { 2, 70001 }, { 1, 300007 } }
      local types = is_simulated and { "f32", "i64" } or { "f32", "f64", "i32", "u32", "i64" }
      numpy.agrees(scratch, function(ask)
         for _, type in ipairs(types) do
            local texts = type:find("^f") and FLOATS or INTEGERS
            for name, text in pairs(texts) do
               local is_wanted = not is_simulated or name == "awkward" or name == "skewed"
               for i = 1, is_wanted and #shapes or 0 do
                  ask_both(ask, numpy.sample(text, shapes[i], type), 2, (i + #name) % 2 == 0)
               end
            end
         end
      end)
   end)
end)

common.on_few_devices("a sort", function(device)
   local scratch = require "spec.support.scratch"()

   needing("numpy", it)("takes narrow types, any axis and any view", function()
      numpy.agrees(scratch, function(ask)
         local types = device:find("^sim") and { "u8" } or { "bool", "u8", "i8", "u16", "i16", "f16", "f32" }
         for _, type in ipairs(types) do
            local a = numpy.sample("i32(hash(index()) % 400) - 200", { 5, 6, 41 }, type)
            ask_both(ask, a, 1, true)
            ask_both(ask, a:slice({ -1, 1, -2 }, {}, { 2, -1, 3 }):transpose(), 2, false)
         end
      end)
   end)

   it("writes into out, which may be the array, a view or of a wider type", function()
      local a = dew.array { 3, 1, 2 }
      assert.same({ 2, 3, 1 }, a:argsort { out = dew.zeros(3, "i64") }:totable())
      local pairs = dew.zeros(3, "vec2")
      a:sort { out = pairs.y }
      assert.same({ dew.vec2(0, 1), dew.vec2(0, 2), dew.vec2(0, 3) }, pairs:totable())
      local doubled = a * 2
      assert.equal(a, a:sort { out = a })
      assert.same({ 1, 2, 3 }, a:totable())
      assert.same({ 6, 2, 4 }, doubled:totable())
      local tripled = a * 3
      dew.array { 9, 8, 7 }:sort { out = a }
      assert.same({ 3, 6, 9 }, tripled:totable())
   end)
end)

describe("a sort", function()
   it("names a mistake, and leaves out as it was", function()
      local a, out = dew.array { 3, 1, 2 }, dew.full(3, 7, "i32")
      common.fails(function() dew.zeros(3, "vec2"):sort() end, "sort_spec.lua", "an array of scalars, not of vec2")
      common.fails(function() a:sort { axis = 2 } end, "there is no axis 2", "{3}")
      common.fails(function() dew.zeros {}:sort() end, "there is none")
      common.fails(function() a:argsort { reverse = true } end, "reverse")
      common.fails(function() a:sort { descending = 1 } end, "descending")
      common.fails(function() a:sort { out = dew.zeros(2) } end, "out has the shape {2}, but the result has {3}")
      common.fails(function() a:sort { out = out } end, "f32", "i32")
      assert.same({ 7, 7, 7 }, out:totable())
   end)

   it("gives the same on any number of threads", function()
      local a = numpy.sample(FLOATS.ties, 500009)
      folds.same_on_any_threads(function() return a:argsort() end)
      folds.same_on_any_threads(function() return a:view(1, 500000):reshape { -1, 50 }:sort() end)
   end)
end)
