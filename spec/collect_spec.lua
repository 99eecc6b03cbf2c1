-- Scans, filters and scatters.
local common = require "spec.support.common"
local dew = require "dew"
local folds = require "spec.support.folds"
local lists = require "spec.support.lists"

local fails, flat, holds, pattern = common.fails, lists.flat, folds.holds, folds.pattern
local nan, inf = 0 / 0, math.huge

local function lengths(device) return { device == "cpu" and 300007 or 40009, table.unpack(folds.lengths) } end

local function running(count, combine, element)
   local total
   return lists.of(count, function(i)
      total = total and combine(total, element(i)) or element(i)
      return total
   end)
end

local function add(a, b) return a + b end

common.on_each_device("scan", function(device)
   for type, wide in pairs { f32 = "f32", f64 = "f64", i32 = "i64", i64 = "i64", u32 = "i64", u8 = "i64" } do
      it("has every op for " .. type, function()
         local sum, prod, min, max = dew.scan({ "sum", "prod", "min", "max" }, "x",
            { x = dew.array({ 3, 200, 2, 100, 1 }, type) })
         assert.same({ { 3, 203, 205, 305, 306 }, { 3, 600, 1200, 120000, 120000 }, { 3, 3, 2, 2, 1 },
            { 3, 200, 200, 200, 200 } }, { flat(sum), flat(prod), flat(min), flat(max) })
         assert.same({ wide, wide, type, type }, { sum.type, prod.type, min.type, max.type })
      end)
   end

   it("is exact at every length round a warp and a block", function()
      for _, count in ipairs(lengths(device)) do
         local x = folds.patterned(count, "f32")
         local sum, max = dew.scan({ "sum", "max" }, "(x, i32(x) + index() // 64)", { x = x })
         holds(running(count, add, pattern), sum)
         holds(running(count, math.max, function(i) return pattern(i) + i // 64 end), max)
      end
   end)

   it("is flat, works per component, and takes a function", function()
      local grid = dew.array({ { { 1, 2 }, { 3, 4 } }, { { 5, 6 }, { 7, 8 } } }, "vec2")
      local sums = dew.scan("sum", function(v, k) return v * k end, { v = grid, k = 2 })
      assert.same({ { 4 }, { 2, 4, 8, 12, 18, 24, 32, 40 } }, { sums.shape, flat(sums) })
      assert.same({ 0 }, dew.scan("min", "x", { x = dew.zeros(0) }).shape)
   end)

   it("goes along an axis, at every aspect ratio", function()
      for _, shape in ipairs { { 1, 3000 }, { 3000, 1 }, { 70, 33 }, { 3, 2049 }, { 2049, 3 } } do
         local vars, options = { x = dew.full(shape, 1, "i32") }, { shape = shape }
         for axis = 1, 2 do
            local sums = dew.scan("sum", "x", vars, { axis = axis })
            assert.same(dew.map(("index(%d)"):format(axis), nil, options):totable(), sums:totable())
         end
      end
   end)

   it("starts from the op's identity if it is exclusive", function()
      local sum, prod, min, max = dew.scan({ "sum", "prod", "min", "max" }, "(x, x, x, i32(x))",
         { x = dew.array { 3, 2, 5 } }, { exclusive = true })
      assert.same({ { 0, 3, 5 }, { 1, 3, 6 }, { inf, 3, 2 }, { -1 << 31, 3, 3 } },
         { flat(sum), flat(prod), flat(min), flat(max) })
   end)

   it("runs loops only for elements that exist", function()
      local text = "for i = 1, 2000000000 with s = 0 while s != x do s + 1"
      holds(running(33, add, function(i) return i end), dew.scan("sum", text, { x = dew.range(1, 33) }))
   end)

   it("skips NaN in extremes, and keeps it and infinities in sums", function()
      local sum, _, min = dew.scan({ "sum", "prod", "min", "max" }, "x", { x = dew.array { 1, inf, 0, nan, -1 } })
      holds({ 1, inf, inf, nan, nan }, sum)
      holds({ 1, 1, 0, 0, -1 }, min)
      holds({ nan, 2 }, (select(4, dew.scan({ "sum", "prod", "min", "max" }, "x", { x = dew.array { nan, 2 } }))))
   end)

   it("keeps every float sum accurate", function()
      for type, unit in pairs { f32 = 2 ^ -24, f64 = 2 ^ -53 } do
         local tenths = dew.full(2e5, 0.1, type)
         local sums = dew.scan("sum", "x", { x = tenths })
         assert.is_true(dew.reduce("max", "abs(f64(s) / (f64(x) * index()) - 1)", { s = sums, x = tenths }) <= 4 * unit)
      end
   end)

   it("keeps what lies between large terms that cancel", function()
      local x = dew.map("if index() == 1 then 1e20 else if index() == 200 then -1e20 else f64(1)", {}, { shape = 256 })
      assert.near(254, dew.scan("sum", "x", { x = x })[256], 6) -- a GPU adds each four f64 plainly
   end)

   it("gives the same bits with any number of threads", function()
      local noise = dew.map("normal(1) * 10 ^ f64(index() % 9)", {}, { shape = lengths(device)[1] })
      folds.same_on_any_threads(function() return dew.scan("sum", "x", { x = noise }) end)
   end)

   it("writes over its input, in place or shifted", function()
      local count = lengths(device)[1]
      for shift = 0, 1 do
         local a = folds.patterned(count + 1, "f32")
         local out = a:view(1 + shift, count + shift)
         assert.is_true(rawequal(out, dew.scan("sum", "x", { x = a:view(1, count) }, { out = out })))
         holds(running(count, add, pattern), out)
      end
      local a = dew.range(1, 4, "f32"):reshape { 2, 2 }
      assert.same({ { 4, 7 }, { 9, 10 } }, dew.scan("sum", "a[5 - index()]", { a = a }, { out = a }):totable())
   end)
end)

common.on_each_device("filter", function(device)
   it("keeps the order at every length round a warp and a block", function()
      for _, count in ipairs(lengths(device)) do
         local x = folds.patterned(count, "f32")
         for _, least in ipairs { -50, 0, 50, 51 } do
            local values, positions = {}, {}
            for i = 1, count do
               if pattern(i) >= least then values[#values + 1], positions[#positions + 1] = 2 * pattern(i), i end
            end
            local got, where = dew.filter("x >= least", "(2 * x, index())", { x = x, least = least })
            holds(values, got)
            holds(positions, where)
         end
      end
   end)

   it("keeps elements of any type, where any scalar is not zero", function()
      local vars = { c = dew.array { { 0, 0.5 }, { nan, 0 } }, i = dew.range(1, 4):reshape { 2, 2 } }
      local results = { dew.filter("c", "(u8(i), i > 2, i64(i), vec3(f32(i)), mat2(f64(i), 0, 0, 1))", vars) }
      assert.same({ { 2, 3 }, { false, true }, { 2, 3 }, { 2, 2, 2, 3, 3, 3 }, { 2, 0, 0, 1, 3, 0, 0, 1 } },
         lists.of(5, function(i) return flat(results[i]) end))
      assert.same({ { 2 }, "u8", "mat2<f64>" }, { results[1].shape, results[1].type, results[5].type })
      assert.same({ 0 }, dew.filter("x > 0", "x", { x = dew.zeros(0) }).shape)
   end)

   it("keeps an input as it is, by a condition that broadcasts another", function()
      local x, least = dew.range(1, 6):reshape { 2, 3 }, dew.array({ 4, 2, 3 }, "i32")
      local kept, doubled = dew.filter("x > least", "(x, 2*x)", { x = x, least = least })
      holds({ 5, 6 }, kept)
      holds({ 10, 12 }, doubled)
   end)

   it("takes functions, and a shape where there is no array", function()
      local x = dew.range(1, 5)
      local function large(a) return dew.fn.gt(a, 3) end
      holds({ 16, 25 }, dew.filter(large, function(b) return b * b end, { a = x, b = x }))
      local prime = "index() > 1 and (for d = 2, index() - 1 with p = true while p do index() % d != 0)"
      holds({ 2, 3, 5, 7, 11, 13 }, dew.filter(prime, "index()", nil, { shape = 14 }))
   end)

   it("fills the start of an output, even one that it reads, and gives that part", function()
      local count = lengths(device)[1]
      local a = dew.range(1, count)
      local kept = dew.filter("a % 2 == 0", "a", { a = a }, { out = a })
      holds(lists.of(count, function(i) return i <= count // 2 and 2 * i or i end), a)
      kept[1] = -1
      assert.same({ count // 2, -1 }, { #kept, a[1] })
      local small = dew.full(2, 7, "i32")
      fails(function() dew.filter("a % 2 == 0", "a", { a = dew.range(1, 6) }, { out = small }) end,
         "keeps 3 elements", "output 1 has room for 2")
      holds({ 7, 7 }, small)
   end)
end)

common.on_each_device("scatter", function(device)
   for _, type in ipairs { "f32", "f64", "i32", "i64", "u32", "u8" } do
      it("combines with what the output holds, by every op, for " .. type, function()
         local out = lists.of(3, function() return dew.full(3, 5, type) end)
         local vars = { i = dew.array({ 1, 3, 1, 0, 4, -1, 3 }, "i32"), x = dew.array({ 2, 7, 9, 1, 1, 1, 6 }, type) }
         local results = { dew.scatter({ "sum", "min", "max" }, "i", "(x, x, x)", vars, { out = out }) }
         for i, want in ipairs { { 16, 5, 18 }, { 2, 5, 5 }, { 9, 5, 7 } } do
            assert.is_true(rawequal(out[i], results[i]))
            holds(want, out[i])
         end
      end)
   end

   it("makes histograms of few bins and of many, at every length", function()
      for _, count in ipairs(lengths(device)) do
         for _, bins in ipairs { 1, 33, 5003 } do
            local counts, minima = lists.of(bins, function() return 0 end), lists.of(bins, function() return 0 end)
            for i = 1, count do
               local bin = i * 31 % (bins + 2)
               if counts[bin] then counts[bin], minima[bin] = counts[bin] + 1, math.min(minima[bin], pattern(i)) end
            end
            local out = { dew.zeros(bins, "i32"), dew.zeros(bins) }
            dew.scatter({ "sum", "min" }, "index() * 31 % (n + 2)", "(1, x)",
               { x = folds.patterned(count, "f32"), n = bins }, { out = out })
            holds(counts, out[1])
            holds(minima, out[2])
         end
      end
   end)

   it("splats vectors and bools into a grid, by a flat index of 64 bits", function()
      local image, seen = dew.zeros({ 2, 2 }, "vec2"), dew.frombytes("\0\0\9\0", "bool"):reshape { 2, 2 }
      local i = dew.array({ 4, 2, 4, (1 << 32) + 1, math.mininteger }, "i64")
      dew.scatter({ "sum", "max" }, "i", "(vec2(f32(index()), 1), i == 2)", { i = i }, { out = { image, seen } })
      assert.same({ { 0, 0, 2, 1, 0, 0, 4, 2 }, { false, true, true, false } }, { flat(image), flat(seen) })
   end)

   it("orders negative numbers and extremes, skips NaN in them, and keeps it in sums", function()
      local vars = { i = dew.array({ 1, 1, 2, 3, 3 }, "i32"), x = dew.array({ -2, -3, nan, inf, 1 }, "f64"),
         n = dew.array({ -2, -3, math.mininteger, math.maxinteger, 1 }, "i64") }
      local out = { dew.zeros(4, "f64"), dew.full(4, nan), dew.full(4, -inf), dew.zeros(4, "i64"),
         dew.full(4, -9, "i64") }
      dew.scatter({ "sum", "min", "max", "min", "max" }, "i", "(x, x, x, n, n)", vars, { out = out })
      for i, want in ipairs { { -5, nan, inf, 0 }, { -3, nan, 1, nan }, { -2, -inf, inf, -inf },
         { -3, math.mininteger, 0, 0 }, { -2, -9, math.maxinteger, -9 } } do
         holds(want, out[i])
      end
   end)

   it("sums as accurately as a reduction", function()
      for type, unit in pairs { f32 = 2 ^ -24, f64 = 2 ^ -53 } do
         for _, bins in ipairs { 2, 1e5 } do
            local exact = 3e5 * dew.full(1, 0.1, type)[1]
            local out = dew.scatter("sum", 2, 0.1, {}, { shape = 3e5, out = dew.zeros(bins, type) })
            assert.near(exact, out[2], 4 * unit * exact)
         end
      end
   end)

   it("sets what the last element in order gives", function()
      local count = lengths(device)[1]
      local out = dew.scatter("set", "index() % 3 + 1", "vec2(f32(index()), 1)", {},
         { shape = count, out = dew.full(4, -1, "vec2") })
      for i = count - 2, count do assert.equal(dew.vec2(i, 1), out[i % 3 + 1]) end
      assert.equal(dew.vec2(-1, -1), out[4])
   end)

   it("needs memory for its inputs, and not for a large output", function()
      local out, i = dew.zeros(4e6), dew.array({ 4e6, 7, 4e6 }, "i32")
      collectgarbage()
      dew.config { memory_limit = dew.stats().bytes + 100000 }
      finally(function() dew.config { memory_limit = false } end)
      dew.scatter("sum", "i", "index()", { i = i }, { out = out })
      assert.same({ 2, 4 }, { out[7], out[4e6] })
      dew.scatter("set", "i", "index()", { i = i }, { out = out })
      assert.same({ 2, 3 }, { out[7], out[4e6] })
   end)

   it("reads everything before it writes over an input", function()
      local a = dew.range(1, 5000)
      holds(lists.of(5000, function() return 5001 end), dew.scatter("sum", "5001 - a", "a", { a = a }, { out = a }))
   end)

   it("does nothing with no elements, or no bins", function()
      holds({ 7 }, dew.scatter("max", "i", 9, { i = dew.zeros(0, "i32") }, { out = dew.full(1, 7) }))
      holds({}, dew.scatter("sum", "i", 9, { i = dew.range(1, 3) }, { out = dew.zeros(0) }))
   end)
end)

describe("scan, filter and scatter", function()
   it("scatter the same bits on the CPU with any number of threads", function()
      for _, bins in ipairs { 10, 1e5 } do
         folds.same_on_any_threads(function()
            return dew.scatter("sum", "i32(random(1) * n) + 1", "normal(2) * 10 ^ f64(index() % 9)", { n = bins },
               { shape = 1e6, out = dew.zeros(bins, "f64") })
         end)
      end
   end)

   it("can be interrupted", function()
      local endless = "for i = 1, 2000000000 with s = random(1) do for j = 1, 2000000000 with t = s do sin(t)"
      folds.is_interrupted(function() dew.scan("sum", endless, {}, { shape = 5000 }) end)
      folds.is_interrupted(function() dew.filter("random(1) > 2", 1, {}, { shape = 1e12 }) end)
      local out = dew.zeros(1)
      folds.is_interrupted(function() dew.scatter("sum", 1, "random(1)", {}, { shape = 1e12, out = out }) end)
      holds({ 0 }, out)
   end)

   it("hold no memory after a failure for lack of it", function()
      local x = dew.range(1, 1000)
      collectgarbage()
      local bytes = dew.stats().bytes
      dew.config { memory_limit = bytes + 5000 }
      finally(function() dew.config { memory_limit = false } end)
      fails(function() dew.filter("x > 0", "(x, x)", { x = x }) end, "memory_limit")
      fails(function() dew.scan("max", "(x, x)", { x = x }) end, "memory_limit")
      assert.equal(bytes, dew.stats().bytes)
      assert.equal(10, #dew.filter("x <= 10", "x", { x = x }))
   end)

   it("refuse a malformed call, and show what they were given", function()
      local vars = { x = dew.zeros(2), i = dew.zeros(2, "i32"), v = dew.zeros(2, "vec2") }
      local into = { out = dew.zeros(3, "i32") }
      fails(function() dew.scan("mean", "x", vars) end, "scan takes the ops sum prod min max, not 'mean'")
      fails(function() dew.scan("prod", "v", vars) end, "'prod' reduces scalars, not vec2")
      fails(function() dew.scan("sum", "x", vars, { keep = true }) end, "unknown option 'keep'")
      fails(function() dew.scan("sum", "x", vars, into) end, "output 1 is {3}", "gives 2 elements")
      fails(function() dew.scan("sum", "i", vars, { out = vars.i }) end, "'sum' gives i64", "an array of i32")
      fails(function() dew.filter("v", "x", vars) end, "the condition must be a scalar, not vec2")
      fails(function() dew.filter("(x, x)", "x", vars) end, "the condition must be one result, not 2")
      fails(function() dew.filter("y > 0", "x", vars) end, "'y' has no value")
      fails(function() dew.filter("x > 0", vars) end, "an expression must be")
      fails(function() dew.filter("x > 0", "x", vars, into) end, "f32 cannot go into an array of i32")
      fails(function() dew.scatter("sum", "x", 1, vars, into) end, "the index must be an integer, not f32", "i32(...)")
      fails(function() dew.scatter("sum", "v", 1, vars, into) end, "the index must be an integer, not vec2")
      fails(function() dew.scatter("sum", "i", "x", vars, into) end, "f32 cannot go into an array of i32")
      fails(function() dew.scatter("sum", "i", 1, vars) end, "scatter needs the option 'out'")
      fails(function() dew.scatter("prod", "i", 1, vars, into) end, "takes the ops sum min max set, not 'prod'")
      fails(function() dew.scatter({ "min", "max" }, "i", 1, vars, into) end, "2 ops for 1 result")
      fails(function() dew.scatter("sum", "i", "(i, i)", vars, into) end, "2 results", "1 output array")
      fails(function() dew.scatter("sum", "i", "(i, i)", vars, { out = { into.out, vars.x } }) end,
         "output 1 is {3}, but output 2 is {2}")
      fails(function() dew.scatter("sum", "i", "true", vars, { out = dew.zeros(1, "bool") }) end, "an array of bool")
   end)
end)
