-- Where Lua's numbers and a call's outputs meet narrower types. The language's own cases are in support/exactness.lua.
local common = require "spec.support.common"
local dew = require "dew"

local fails = common.fails

common.on_each_device("a call", function()
   it("compares and divides an integer by a Lua float exactly", function()
      local n = dew.array({ 999999999, 1000000000, 123456789 }, "i32")
      local below, rest = dew.map("(n < bound, n % step)", { n = n, bound = 1e9, step = 1e6 })
      assert.same({ true, false, true }, below:totable())
      assert.same({ 999999, 0, 456789 }, rest:totable())
   end)

   it("cancels a product that is the same for every element", function()
      local x = dew.array { 0.3 }
      local edge, sum = dew.map("(sqrt(r*r - x*x), x*y + r*r)", { r = dew.fn.f32(0.3), x = x, y = dew.array { -0.3 } })
      assert.same({ 0, 0 }, { edge[1], sum[1] })
   end)

   it("cancels a product of Lua numbers against the same of f32", function()
      local x = dew.zeros(1)
      local edges = dew.kernel([[(sqrt(r*r - x*x), (2*x)*(2*x) - 4*r*r, r^2 - (x^2 + 0*x), -r*r + x*x, -m + x*k,
         f32(x*x > r*r))]], { "x", "r", "k", "m" })
      for i = 1, 40 do
         x[1] = i / 41
         for j, result in ipairs { edges(x, i / 41, 1e10, dew.map("x*k", { x = x, k = 1e10 })[1]) } do
            assert.equal(0, result[1], ("result %d at %d / 41"):format(j, i))
         end
      end
      assert.equal(1, dew.map("a*b - 0*x", { a = 2.0 ^ 200, b = 2.0 ^ -200, x = x })[1])
   end)

   it("takes its default types from an output of 64 bits", function()
      local out = { dew.zeros(2, "f64"), dew.zeros(2, "i64"), dew.zeros(2, "f32") }
      dew.map("let t = t0 + index()*dt; (t, (for i = 1, 20 with f = 1 do f * i), t)", { t0 = 1.7e9, dt = 0.5 },
         { out = out })
      assert.same({ 1700000000.5, 1700000001 }, out[1]:totable())
      assert.equal(2432902008176640000, out[2][1])
      assert.equal(1.7e9, out[3][1])
      dew.map("t0 + index()*dt", { t0 = 1700000000000, dt = 1500000000 }, { out = out[2] })
      assert.same({ 1701500000000, 1703000000000 }, out[2]:totable())
      dew.map("for i = 1, 2 with f = n while f < 1e18 do f * (for j = i, 12 + i with g = 1 do g * j)",
         { n = dew.array({ 0, 1 }, "i32") }, { out = out[2] })
      assert.same({ 0, 6227020800 * 87178291200 }, out[2]:totable())
   end)

   it("takes them from the output of a reduction or a scan too", function()
      local text, vars = "t0 + index()*dt", { t0 = 1.7e9, dt = 0.5 }
      local function into(count, type) return { shape = 2, out = dew.zeros(count, type) } end
      assert.same({ 1700000000.5, 1700000001 }, dew.scan("max", text, vars, into(2, "f64")):totable())
      assert.equal(1700000000.75, dew.reduce("mean", text, vars, into(1, "f64"))[1])
      assert.equal(2432902008176640000,
         dew.reduce("max", "for i = 1, 20 with f = 1 do f * i", nil, into(1, "i64"))[1])
   end)

   it("leaves the bits of what a scatter does not change", function()
      local bits = ("I4I4I4I4"):pack(0, 0xff85140a, 0x80000000, 0x7fc00123)
      local outputs = { dew.frombytes(bits), dew.frombytes(bits) }
      local wide = ("I8I8I8"):pack(0x7ff0000000000001, 1 << 63, 0xfff8000000000123)
      outputs[3] = dew.frombytes(("\0"):rep(8) .. wide, "f64")
      dew.scatter({ "sum", "max", "sum" }, "1", "(1, 1, 1)", {}, { out = outputs, shape = 1 })
      assert.equal(("f"):pack(1) .. bits:sub(5), outputs[1]:bytes())
      assert.equal(("f"):pack(1) .. bits:sub(5), outputs[2]:bytes())
      assert.equal(("d"):pack(1) .. wide, outputs[3]:bytes())
   end)
end)

describe("eval of plain Lua numbers", function()
   it("counts a loop in 64 bits", function()
      assert.equal(2432902008176640000, dew.parse("for i = 1, n with f = 1 do f * i"):eval { n = 20 })
      assert.near(1.6449, dew.parse("for i = 1, n with s = 0.0 do s + 1/(i*i)"):eval { n = 100000 }, 1e-4)
      assert.equal(11, dew.parse("for i = lo, lo + 10 with s = 0 do s + 1"):eval { lo = 3e9 })
   end)

   it("compares an integer with a float as Lua does", function()
      assert.is_true(dew.fn.lt(999999999999999999, 1e18))
      assert.is_false(dew.fn.eq(math.maxinteger, 2.0 ^ 63))
   end)
end)

describe("a state that starts as an integer", function()
   it("becomes a float, and then has a derivative", function()
      local root = dew.map("for i = 1, 20 with r = x do (r + x/r)/2", { x = dew.array({ 2 }, "i32") })
      assert.near(math.sqrt(2), root[1], 1e-6)
      assert.equal(3, dew.parse("diff(for i = 1, 3 with s = i32(0) do s + x, x)"):eval { x = 0.5 })
   end)
end)

describe("a whole power of f32", function()
   it("is within 4 units in the last place", function()
      local x = dew.map("1 + random(1)", {}, { shape = 20000 })
      for n = -2, 9 do
         local text = ("let exact = f64(x)^%d; abs(x^%d - exact) / exp2(floor(log2(exact)) - 23)"):format(n, n)
         assert.is_true(dew.reduce("max", text, { x = x }) <= 4, text)
      end
   end)
end)

describe("a new array", function()
   it("refuses a number that f32 cannot hold, unless it is given a type", function()
      fails(function() dew.array { 1, 1700000001 } end, "element 2", "1700000001", '"i32", "i64" or "f64"')
      fails(function() dew.array { { 1, 2 }, { 3, (1 << 60) + 1 } } end, 'the type "i64",')
      fails(function() dew.array { dew.vec2(1, 2), { 3, 1700000001 } } end, "1700000001")
      fails(function() dew.array { 1e300 } end, '"f64"')
      fails(function() dew.full(1, dew.vec2(1, 1e300)) end, '"f64"')
      fails(function() dew.full(3, 123456789) end, "f32 cannot hold 123456789")
      fails(function() dew.full(3, { 1, (1 << 40) + 1 }) end, 'the type "i64" or "f64"')
      fails(function() dew.linspace(0, 1700000001, 2) end, "f32 cannot hold 1700000001")
      assert.same({ 1 << 40, 0.5, math.huge }, dew.array({ 1 << 40, 0.5, math.huge }):totable())
      assert.equal(1700000000, dew.array({ 1700000001 }, "f32")[1])
      assert.equal(123456789, dew.full(1, 123456789, "i32")[1])
   end)

   it("steps exactly between two integers", function()
      local start = (1 << 60) + 1
      assert.same({ start, start + 1, start + 2 }, dew.linspace(start, start + 2, 3, "i64"):totable())
      local most, least = math.maxinteger, math.mininteger
      assert.same({ most, least }, dew.linspace(most, least, 2, "i64"):totable())
      assert.same({ start }, dew.linspace(start, 0, 1, "i64"):totable())
      fails(function() dew.linspace(start, start + 1, 3, "i64") end, "element 2", "not a whole number")
   end)
end)
