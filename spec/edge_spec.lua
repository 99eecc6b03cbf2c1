-- Edge modes, and `sample`.
local common = require "spec.support.common"
local dew = require "dew"

local fails = common.fails

local function powers() return dew.array { 1, 2, 4, 8 } end

common.on_each_device("an edge", function()
   it("says what an index outside reads", function()
      local x, i = powers(), dew.array({ -0x80000000, -4, -1, 0, 1, 4, 5, 6, 9, 0x7fffffff }, "i32")
      local clamp, wrap, mirror, zero = dew.map("(a[i], b[i], c[i], d[i])",
         { i = i, a = x:edge "clamp", b = x:edge "wrap", c = x:edge "mirror", d = x:edge "zero" })
      assert.same({ 1, 1, 1, 1, 1, 8, 8, 8, 8, 8 }, clamp:totable())
      assert.same({ 8, 8, 4, 8, 1, 8, 1, 2, 1, 4 }, wrap:totable())
      assert.same({ 1, 8, 2, 1, 1, 8, 8, 4, 1, 2 }, mirror:totable())
      assert.same({ 0, 0, 0, 0, 1, 8, 0, 0, 0, 0 }, zero:totable())
   end)

   it("can be an error, which names the variable and the index and writes nothing", function()
      local out, i = dew.zeros(3), dew.array({ 1, 77, 2 }, "i32")
      local vars = { table = powers():edge "error", i = i }
      fails(function() dew.map("table[i]", vars, { out = out }) end, "'table'", "77")
      assert.same({ 0, 0, 0 }, out:totable())
      i[2] = 4
      assert.same({ 1, 8, 2 }, dew.map("table[i]", vars, { out = out }):totable())
   end)

   it("serves sample, along each axis", function()
      local x, t = powers(), dew.array { -0.5, 0.5, 1, 1.5, 3.25, 4.5 }
      local clamp, wrap, zero = dew.map("(sample(a, t), sample(b, t), sample(c, t))",
         { t = t, a = x, b = x:edge "wrap", c = x:edge "zero" })
      assert.same({ 1, 1, 1, 1.5, 5, 8 }, clamp:totable())
      assert.same({ 6, 4.5, 1, 1.5, 5, 4.5 }, wrap:totable())
      assert.same({ 0, 0.5, 1, 1.5, 5, 4 }, zero:totable())
      local cube = dew.range(0, 7, "f32"):reshape { 2, 2, 2 }
      local plane, solid = dew.map("(sample(p, 1.5, t), sample(c, 1.25, 1.5, t))",
         { t = dew.array { 1.75 }, p = cube:slice(1):transpose(), c = cube })
      assert.same({ 2, 2.75 }, { plane[1], solid[1] })
   end)
end)

describe("an edge", function()
   it("stays with views, and not with copies", function()
      local x = powers():edge "wrap"
      local function before_first(a) return dew.map("a[index() - 1]", { a = a })[1] end
      assert.same({ 8, 4, 1 }, { before_first(x), before_first(x:view(1, 3)), before_first(x:copy()) })
      fails(function() x:edge "repeat" end, "repeat", "wrap")
   end)

   it("serves indices of any width", function()
      local vars = { a = powers():edge "wrap", b = powers():edge "zero" }
      vars.i, vars.u = dew.array({ 1 << 32 | 2 }, "i64"), dew.array({ 0xffffffff }, "u32")
      assert.same({ 2, 0, 4, 0 }, { dew.reduce("sum", "(a[i], b[i], a[u], b[u])", vars) })
   end)

   it("raises nothing for a read on which no result depends", function()
      local vars = { a = powers():edge "error", i = dew.array({ 2, 5, 0 }, "i32") }
      for text, expected in pairs {
         ["if i >= 1 and i <= 4 then a[i] else -1"] = { 2, -1, -1 },
         ["i == 2 and a[i] > 1"] = { true, false, false },
         ["i != 2 or a[i] > 2"] = { false, true, true },
         ["for j = 1, i with s = 0.0 while j <= 4 do s + a[j]"] = { 3, 15, 0 },
         ["for j = i, 0 with s = 0.0 do s + a[j + 1]"] = { 0, 0, 1 },
      } do
         assert.same(expected, dew.map(text, vars):totable())
      end
      assert.same({ 2 }, dew.filter("i == 2", "a[i]", vars):totable())
   end)

   it("raises in a branch that is taken, in a loop, and in every kind of call", function()
      local vars = { a = powers():edge "error", i = dew.array({ 2, 5 }, "i32") }
      for _, call in ipairs {
         function() dew.map("if i > 2 then a[i] else 0", vars) end,
         function() dew.map("for j = 1, i with s = 0.0 do s + a[j]", vars) end,
         function() dew.map("a[index() + 3] + i", vars) end,
         function() dew.map("sample(a, i - 0.5)", vars) end,
         function() dew.reduce("sum", "a[i]", vars) end,
         function() dew.reduce("sum", "a[i]", vars, { axis = 1 }) end,
         function() dew.scan("sum", "a[i]", vars) end,
         function() dew.filter("a[i] > 0", "i", vars) end,
         function() dew.scatter("sum", "1", "a[i]", vars, { out = dew.zeros(1) }) end,
      } do
         fails(call, "'a'", "5")
      end
   end)

   it("lets sample read the last element", function()
      assert.same({ 1, 8 }, dew.map("sample(a, t)", { a = powers():edge "error", t = dew.array { 1, 4 } }):totable())
   end)

   it("is the advice for a remainder that goes negative", function()
      local vars = { x = powers() }
      fails(function() dew.map("x[(index() - 2) % size() + 1]", vars) end, "mod", 'edge "wrap"')
      assert.same({ 8, 1, 2, 4 }, dew.map("x[mod(index() - 2, size()) + 1]", vars):totable())
      assert.same({ 2, 4, 8, 1 }, dew.map("x[index() % size() + 1]", vars):totable())
      assert.same({ 8, 1, 2, 4 }, dew.map("x[(index() + size() - 2) % size() + 1]", vars):totable())
   end)
end)

describe("sample", function()
   it("interpolates vectors, and makes floats of integers", function()
      local colours = dew.array({ 0, 10, 255, 20 }, "vec2<u8>")
      assert.equal(dew.vec2(127.5, 15), dew.map("sample(c, t)", { c = colours, t = dew.array { 1.5 } })[1])
   end)

   it("has the slope between its elements", function()
      local vars = { a = powers(), t = dew.array { 0, 1.5, 2, 3.75, 9 } }
      assert.same({ 0, 1, 2, 4, 0 }, dew.map("diff(sample(a, t), t)", vars):totable())
      vars = { a = dew.array { { 0, 1 }, { 10, 15 } }, s = 1.5, t = dew.array { 1.25 } }
      assert.same({ 11, 3 }, { dew.reduce("sum", "(diff(sample(a, s, t), s), diff(sample(a, s, t), t))", vars) })
   end)

   it("stays inside at any index", function()
      local t = dew.array { -1 / 0, -1e30, 1e30, 1 / 0 }
      assert.same({ 1, 1, 8, 8 }, dew.map("sample(a, t)", { a = powers(), t = t }):totable())
      local result = dew.map("sample(a, t)", { a = powers(), t = dew.array { 0 / 0 } })[1]
      assert.is_true(result ~= result)
   end)

   it("needs an array, and an index for each axis", function()
      fails(function() dew.map("sample(a, 1.5, t)", { a = powers(), t = powers() }) end, "'a'", "2")
      fails(function() dew.map("sample(t + 1, t)", { t = powers() }) end, "sample", "array")
   end)
end)
