-- Reductions along an axis, and into an output.
local common = require "spec.support.common"
local dew = require "dew"
local folds = require "spec.support.folds"
local lists = require "spec.support.lists"

local fails, flat, holds = common.fails, lists.flat, folds.holds
local nan, inf = 0 / 0, math.huge
local OPS = { "sum", "prod", "min", "max", "mean", "variance", "argmin", "argmax", "any", "all", "count" }

local function every(array, options)
   local values, results = table.pack(dew.reduce(OPS, "x", { x = array }, options)), {}
   assert.equal(#OPS, values.n)
   for i, op in ipairs(OPS) do results[op] = values[i] end
   return results
end

-- The sums, minima and positions of the maxima along the middle axis of a patterned array.
local function expected(outer, length, inner)
   local sums, minima, positions = {}, {}, {}
   for at = 0, outer * inner - 1 do
      local sum, least, greatest, position = 0, inf, -inf, nil
      for row = 0, length - 1 do
         local value = folds.pattern((at // inner * length + row) * inner + at % inner + 1)
         sum, least = sum + value, math.min(least, value)
         if value > greatest then greatest, position = value, row + 1 end
      end
      sums[at + 1], minima[at + 1], positions[at + 1] = sum, least, position
   end
   return sums, minima, positions
end

-- From an array as it stands, and from values that are computed on the way, with and without their positions.
local function check(outer, length, inner)
   local shape, ops = { outer, length, inner }, { "sum", "min", "argmax" }
   local want = { expected(outer, length, inner) }
   local x = folds.patterned(shape, "f32")
   for _, text in ipairs { "x", "x * k", folds.PATTERN } do
      for i, got in ipairs { dew.reduce(ops, text, { x = x, k = 1 }, { axis = 2 }) } do
         assert.same({ outer, inner }, got.shape)
         holds(want[i], got, ("%s of %s in {%s}"):format(ops[i], text, table.concat(shape, ", ")))
      end
   end
end

common.on_each_device("reduce along an axis", function(device)
   for type, wide in pairs { f32 = "f32", f64 = "f64", i32 = "i64", i64 = "i64", u32 = "i64", u8 = "i64" } do
      it("has every op for " .. type, function()
         local rows = { { 4, 4, 2, 4, 5, 9, 5, 7 }, { 0, 0, 0, 0, 0, 0, 0, 0 }, { 3, 1, 3, 1, 0, 0, 0, 0 } }
         local columns = lists.of(8, function(i) return { rows[1][i], rows[2][i], rows[3][i] } end)
         for axis, list in ipairs { columns, rows } do
            local results = every(dew.array(list, type), { axis = axis })
            for op, want in pairs { sum = { 40, 0, 8 }, prod = { 201600, 0, 0 }, min = { 2, 0, 0 }, max = { 9, 0, 3 },
               mean = { 5, 0, 1 }, variance = { 4, 0, 1.5 }, argmin = { 3, 1, 5 }, argmax = { 6, 1, 1 },
               any = { true, false, true }, all = { true, false, false }, count = { 8, 0, 4 } } do
               holds(want, results[op], op)
            end
            assert.same({ wide, wide, type, type, type == "f32" and "f32" or "f64", "f64", "i64", "i64", "bool", "bool",
               "i64" }, lists.of(#OPS, function(i) return results[OPS[i]].type end))
         end
      end)
   end

   it("has every op for long rows and columns, as a whole reduction does", function()
      local x = folds.patterned(9001, "f64")
      local whole = every(x)
      for axis, shape in ipairs { { 9001, 1 }, { 1, 9001 } } do
         for op, got in pairs(every(x:reshape(shape), { axis = axis })) do
            if op == "variance" then assert.near(whole[op], got[1], 1e-9)
            elseif op ~= "prod" then assert.equal(whole[op], got[1], op) end
         end
      end
   end)

   it("takes any byte of a bool for true", function()
      local sum, max = dew.reduce({ "sum", "max" }, "b", { b = dew.frombytes("\9\1\0\0", "bool"):reshape { 2, 2 } },
         { axis = 2 })
      assert.same({ { 2, 0 }, "\1\0" }, { sum:totable(), max:bytes() })
   end)

   it("is exact at every length round a warp and a block, along and across", function()
      for _, length in ipairs(folds.lengths) do
         check(3, length, 1)
         check(1, length, 3)
         check(length, 3, 1)
         check(1, 5, length)
      end
   end)

   it("is exact at every aspect ratio", function()
      for _, shape in ipairs { { 5, 7, 9 }, { 70, 40, 1 }, { 33, 17, 2 }, { 9, 100, 5 }, { 2, 300, 33 },
         { 3, 6, 2100 }, { 2, 130, 700 }, { 40, 1, 40 }, { 1, 70001, 1 }, { 1, 30001, 2 }, { 2, 2, 1024 },
         { 1, 257, 257 }, { 1, 2, 40000 }, { 40000, 2, 1 } } do
         check(table.unpack(shape))
      end
   end)

   it("drops whichever axis it is given", function()
      local a = dew.range(1, 24):reshape { 2, 3, 4 }
      assert.same({ { 14, 16, 18, 20 }, { 22, 24, 26, 28 }, { 30, 32, 34, 36 } }, a:sum { axis = 1 }:totable())
      assert.same({ { 15, 18, 21, 24 }, { 51, 54, 57, 60 } }, a:sum { axis = 2 }:totable())
      assert.same({ { 10, 26, 42 }, { 58, 74, 90 } }, a:sum { axis = 3 }:totable())
      local all = a:reshape(24):sum { axis = 1 }
      assert.same({ {}, 300 }, { all.shape, all[1] })
   end)

   it("works per component, on several results", function()
      local v = dew.map("vec3(index(1), index(2), 1.0)", {}, { shape = { 2, 300 } })
      local sum, max, mean = dew.reduce({ "sum", "max", "mean" }, "(v, v.yx, i32(v.x))", { v = v }, { axis = 2 })
      assert.same({ { 300, 45150, 300, 600, 45150, 300 }, { 300, 1, 300, 2 }, { 1, 2 } },
         { flat(sum), flat(max), flat(mean) })
      assert.same({ "vec3", "vec2", "f64" }, { sum.type, max.type, mean.type })
      holds(lists.of(300, function(i) return dew.vec3(3, 2 * i, 2) end), v:sum { axis = 1 })
   end)

   it("is fused with broadcasts, indexing and loops, and makes nothing but its result", function()
      local vars = { p = dew.array { { 0 }, { 4 }, { 9 } }, c = dew.array { 8, 1, 5 }, t = dew.array { 1, 1 } }
      collectgarbage()
      local before = dew.stats()
      dew.config { memory_limit = before.bytes + 3 * 8 }
      finally(function() dew.config { memory_limit = false } end)
      local text = "for i = 1, 2 with d = 0 do d + abs(p - c) * t[i]"
      holds({ 2, 3, 1 }, dew.reduce("argmin", text, vars, { axis = 2 }))
      assert.equal(before.launches + 1, dew.stats().launches)
   end)

   it("skips NaN in extremes, and keeps infinities in sums", function()
      local a = dew.full({ 3, 3000 }, nan)
      a:view(3, 3):fill(1)
      a:set(2, 2999, -1)
      a:set(3, 7, inf)
      local results = every(a, { axis = 2 })
      holds({ nan, -1, 1 }, results.min)
      holds({ 1, 2999, 7 }, results.argmax)
      holds({ nan, nan, inf }, results.sum)
      holds({ nan, nan, inf }, results.mean)
      holds({ nan, nan, nan }, results.variance)
   end)

   it("sums as accurately as a whole reduction", function()
      for axis, shape in ipairs { { 5e5, 2 }, { 2, 5e5 } } do
         for type, unit in pairs { f32 = 2 ^ -24, f64 = 2 ^ -53 } do
            local tenths <close> = dew.full(shape, 0.1, type)
            local exact = 5e5 * tenths[1]
            assert.near(exact, tenths:sum { axis = axis }[2], 4 * unit * exact)
         end
      end
      local offset = dew.map("f64(1e15) + index(1) % 3", {}, { shape = { 30000, 2 } })
      assert.near(2 / 3, every(offset, { axis = 1 }).variance[2], 1e-9)
   end)

   it("gives the same bits with any number of threads", function()
      local count = device == "cpu" and 1200000 or 12000
      local noise = dew.map("normal(1) * 10 ^ f64(index() % 9)", {}, { shape = count })
      for _, columns in ipairs { 3, 400, count // 4 } do
         for axis = 1, 2 do
            local matrix = noise:reshape { count // columns, columns }
            folds.same_on_any_threads(function() return matrix:sum { axis = axis } end)
         end
      end
   end)

   it("gives what no elements give for an empty axis, and nothing for no rows", function()
      local results = every(dew.zeros { 2, 0 }, { axis = 2 })
      for op, array in pairs(results) do results[op] = array:totable() end
      assert.same({ sum = { 0, 0 }, prod = { 1, 1 }, any = { false, false }, all = { true, true }, count = { 0, 0 } },
         results)
      local out = dew.full(2, 7)
      assert.is_nil(dew.zeros { 0, 2 }:min { axis = 1, out = out })
      holds({ 7, 7 }, out)
      holds({ 0, 0 }, dew.zeros { 0, 2 }:sum { axis = 1, out = out })
      holds({ 1 }, dew.zeros(0):prod { out = out:view(1, 1) })
      assert.same({ 0 }, dew.zeros { 0, 2 }:min { axis = 2 }.shape)
   end)

   it("writes to outputs, which may keep the axis, and converts to their types", function()
      local a = dew.array({ { 1, 2, 3 }, { 6, 5, 4 } }, "i32")
      local out = { dew.zeros(2), dew.zeros({ 2, 1 }, "u8"), dew.zeros(2, "i64") }
      local _ = out[1][1] -- a GPU keeps a copy of what has been read
      local results = { dew.kernel("a", { "a" }):with { axis = 2, out = out }:reduce({ "sum", "argmax", "max" }, a) }
      for i, want in ipairs { { 6, 15 }, { 3, 1 }, { 3, 6 } } do
         assert.is_true(rawequal(out[i], results[i]))
         assert.same(want, flat(out[i]))
      end
   end)

   it("folds a list of axes, and keeps them if told", function()
      local a = dew.range(1, 12):reshape { 2, 3, 2 }
      assert.same({ 18, 26, 34 }, a:sum { axis = { 3, 1 } }:totable())
      assert.same({ { { 4 }, { 4 }, { 4 } } }, a:argmax { axis = { 1, 3 }, keep = true }:totable())
      assert.same({ { { 78 } } }, a:sum { keep = true }:totable())
   end)

   it("writes a whole reduction to one element", function()
      local totals = dew.zeros(3, "f64")
      for i, count in ipairs { 1, 257, 70000 } do dew.range(1, count, "f32"):sum { out = totals:view(i, i) } end
      holds({ 1, 257 * 129, 35000 * 70001 }, totals)
      holds({ 6 }, dew.range(1, 6):reshape { 2, 3 }:argmax { out = dew.zeros(1, "i32") })
   end)

   it("reads everything before it writes over an input", function()
      local a = folds.patterned({ 3000, 3 }, "f32")
      local out = a:reshape(9000):view(4001, 7000)
      a:sum { axis = 2, out = out }
      holds(expected(3000, 3, 1), out)
   end)

   if device:find("^sim") then
      it("does not wait for the GPU", function()
         local sim, a, out = require "spec.simulator", dew.zeros { 2, 50000 }, dew.zeros(2)
         local function waits() return sim.calls("hipStreamSynchronize") + sim.calls("cuStreamSynchronize") end
         local before = waits()
         a:sum { axis = 2, out = out }
         a:sum { axis = 1 }
         assert.equal(before, waits())
         out:bytes()
         assert.equal(before + 1, waits())
      end)
   end
end)

describe("reduce along an axis", function()
   it("can be interrupted", function()
      for axis = 1, 2 do
         folds.is_interrupted(function() dew.reduce("sum", "random(1)", {}, { shape = { 1e6, 1e6 }, axis = axis }) end)
      end
   end)

   it("refuses a bad axis or output, and shows what it was given", function()
      local a = dew.zeros { 2, 3 }
      fails(function() a:sum { axis = 3 } end, "there is no axis 3", "{2, 3} has 2")
      fails(function() a:sum { axis = 0 } end, "there is no axis 0", "from 1")
      fails(function() a:sum { axis = -1 } end, "there is no axis -1")
      fails(function() a:sum { axis = { 1, 3 } } end, "there is no axis 3")
      fails(function() a:sum { axis = { 2, 2 } } end, "2", "twice")
      fails(function() a:sum { axis = 1.5 } end, "the axis must be a whole number", "1.5")
      fails(function() a:sum { axis = 1, out = dew.zeros(2) } end, "output 1 is {2}", "{2, 3} along axis 1 gives {3}")
      fails(function() a:sum { out = dew.zeros(2) } end, "output 1 is {2}", "no axis gives 1 element")
      fails(function() a:sum { axis = 1, out = dew.zeros(3, "i64") } end, "'sum' gives f32", "an array of i64")
      fails(function() a:sum { axis = 1, out = dew.zeros(3, "vec2") } end, "'sum' gives f32", "an array of vec2")
      fails(function() dew.zeros(256):argmax { out = dew.zeros(1, "u8") } end, "'argmax' gives i64", "an array of u8")
      fails(function() a:sum { axis = 1, out = dew.zeros(3, { device = "sim-cuda" }) } end, "output 1 is on sim-cuda")
      local out = dew.zeros(3)
      fails(function() dew.reduce({ "min", "max" }, "a", { a = a }, { axis = 1, out = out }) end,
         "2 results", "1 output array")
      fails(function() dew.reduce({ "min", "max" }, "a", { a = a }, { axis = 1, out = { out, out } }) end,
         "outputs 1 and 2 overlap")
      fails(function() dew.reduce({ "min", "max" }, "(a, a, a)", { a = a }, { axis = 1 }) end, "2 ops for 3 results")
      fails(function() dew.map("a", { a = a }, { axis = 1 }) end, "unknown option 'axis'")
      fails(function() dew.kernel("a", { "a" }):with { axis = 1 }(a) end, "unknown option 'axis'")
      out:free()
      fails(function() a:sum { axis = 1, out = out } end, "output 1 is an array that has been freed")
   end)
end)
