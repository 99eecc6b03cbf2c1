-- Expressions and values as Lua holds them.
local common = require "spec.support.common"
local dew = require "dew"

local fn, fails = dew.fn, common.fails
local x, y, v = dew.vars("x", "y", "v")

describe("an Expr", function()
   it("is built by Lua's operators, which keep their meaning", function()
      local function arithmetic(a, b) return a + b, a - b, 2 * a, a / b, a % b, a // b, -a, b ^ 2 end
      local function bits(a, b) return a & b, a | b, a ~ b, ~a, a << 2, b >> 1 end
      for _, case in ipairs { { arithmetic, -7, 3 }, { arithmetic, 7.5, -2.0 }, { bits, -7, 12 } } do
         local action, a, b = table.unpack(case)
         assert.same({ action(a, b) }, { dew.tuple(action(x, y)):eval { x = a, y = b } })
      end
      assert.equal(-4, (x >> 1):eval { x = -8 })
   end)

   it("is built by dew.fn, components and values", function()
      local e = fn.select(fn.both(fn.lt(x, y), fn.ne(x, 0)), v.zy, dew.vec2(1, 2) * fn.pi())
      assert.equal(dew.vec2(6, 5), e:eval { x = 1, y = 2, v = { 4, 5, 6 } })
      assert.equal(dew.vec2(math.pi, 2 * math.pi), e:eval { x = 0, y = 2, v = { 4, 5, 6 } })
      assert.is_nil(fn.unknown)
   end)

   it("refuses what Lua cannot build", function()
      fails(function() return x < y end, "fn.lt")
      fails(function() return 1 >= x end, "fn.ge")
      fails(function() return x == y end, "fn.eq")
      fails(function() return fn.select(x == 0, x, y) end, "fn.eq")
      fails(function() return fn.either(x, y == 0) end, "fn.eq")
      fails(function() return x + "y" end, "operand 2")
      fails(function() return x + dew.zeros(1) end, "array")
      fails(function() return dew.tuple(x, y) + 1 end, "tuple")
      fails(function() return fn.sin(x, y) end, "'sin' takes 1 argument")
      fails(function() x.y = 1 end, "cannot be changed")
      fails(function() dew.var("a b") end, "a b")
      fails(function()
         for i in ipairs(x) do assert(i < 10) end
      end, "'ipairs' would never end")
   end)

   it("knows its variables, type and parts", function()
      local e = dew.parse("let a = z; let unused = m; (a + b, a > 0)")
      assert.same({ "b", "m", "z" }, e:vars())
      assert.equal("(f32, bool)", e:type())
      assert.equal("(vec2<f64>, bool)", e:type { z = "f64", b = "vec2", m = "u8" })
      fails(function() e:type { z = "f64", m = "u8" } end, "'b' has no type")
      local _, second = e:unpack()
      assert.is_true(second:eval { z = 1 })
   end)

   it("evaluates in 64 bits, unless a value is typed", function()
      assert.equal(0.1 * 3, (x * 3):eval { x = 0.1 })
      assert.equal(("f"):unpack(("f"):pack(0.1)), (x * 1):eval { x = fn.f32(0.1) })
      assert.equal(-1 << 31, (x + 1):eval { x = fn.i32(0x7fffffff) })
      fails(function() (x + y):eval { x = 1 } end, "'y'")
      fails(function() x:eval { x = "1" } end, "'x'")
      fails(function() x:eval { x = dew.zeros(1) } end, "array")
      fails(function() (x + y):eval { x = fn.u32(1), y = -1 } end, "does not fit u32")
   end)

   it("substitutes all at once, and never captures", function()
      local e = dew.parse("let t = x * 10; t - y")
      assert.equal(19, e:subs { x = y, y = x }:eval { x = 1, y = 2 })
      assert.equal(14, e:subs { x = 2, y = "t + 1" }:eval { t = 5 })
      assert.equal(14, dew.parse(tostring(e:subs { x = 2, y = "t + 1" })):eval { t = 5 })
      assert.equal(8, e:eval { x = 1, y = 2 })
      fails(function() e:subs { t = 1 } end, "no variable 't'")
      fails(function() e:subs { x = "(1, 2)" } end, "tuple")
   end)
end)

describe("tostring of an Expr", function()
   it("writes only the parentheses that it needs", function()
      for _, text in ipairs { "a - (b - c)", "a - b - c", "(-a) ^ b", "-a ^ b", "a ^ b ^ c", "(a ^ b) ^ c", "-(-a)",
         "(a < b) & (c < d)", "(a < b) == c", "(a + b).x", "(if a then b else c) + 1", "a & 0xff", "(1.0, 2)",
         "let s = sin(x); s * s" } do
         assert.equal(text, tostring(dew.parse(text)))
      end
   end)

   it("keeps every number", function()
      for _, number in ipairs { 0.1, -0.0, 1e300, 5e-324, -2, 2.0, math.mininteger, math.huge, -math.huge } do
         local got = dew.parse(tostring(x:subs { x = number })):eval()
         assert.equal(("%q"):format(number), ("%q"):format(got))
      end
      assert.equal(4.0, dew.parse(tostring((-2) ^ x)):eval { x = 2 })
      assert.equal("f64", dew.check(tostring(x + fn.f64(0.1))))
   end)

   it("parses back to the meaning of random expressions", function()
      local forms = { "@ + @", "@ - @", "@ * @", "@ // @", "@ % @", "@ & @", "@ | @", "@ << @", "@ < @", "@ == @",
         "@ and @", "@ or @", "-@", "not @", "~+@", "i64(pow(@, @))",
         "if @ then @ else @", "let a = @; @", "min(@, @, @)",
         "let (b, t) = (@, @); @", "i64(vec2(@, @).y)" }
      local function random(depth)
         if depth == 0 then return ({ "a", "b", "t", "1", "3", "0x7" })[math.random(6)] end
         local form = forms[math.random(#forms)]
         return "(" .. form:gsub("@", function() return random(math.random(0, depth - 1)) end) .. ")"
      end
      math.randomseed(2)
      for _ = 1, 1000 do
         local e, vars = dew.parse(random(5)), { a = 5, b = -3, t = 2 }
         local back = dew.parse(tostring(e))
         assert.same({ e:vars(), e:eval(vars) }, { back:vars(), back:eval(vars) }, tostring(e))
      end
   end)
end)

describe("dew.define", function()
   it("makes a function that is generic in its types", function()
      dew.define("square", { "a" }, "a * a")
      assert.equal("(i32, mat2, complex)", dew.check("(square(i), square(m), square(z))",
         { i = "i32", m = "mat2", z = "complex" }))
      assert.equal(9, fn.square(3))
      assert.equal(16, fn.square(x + 1):eval { x = 3 })
      assert.same({ 4, 9 }, fn.square(dew.array { 2, 3 }):totable())
      dew.define("sorted", { "a", "b" }, dew.parse("if a < b then (a, b) else (b, a)"))
      assert.equal(12, dew.parse("let (b, a) = sorted(2, 1); 10 * b + a"):eval())
   end)

   it("changes only later expressions", function()
      local vars = { x = dew.array { 1 } }
      dew.define("scaled", { "a" }, "2 * a")
      local before = dew.parse("scaled(x)")
      assert.same({ 2, 2 }, { dew.map("scaled(x)", vars)[1], fn.scaled(1) })
      dew.define("scaled", { "a" }, "scaled(a) + 1")
      assert.same({ 3, 3 }, { dew.map("scaled(x)", vars)[1], fn.scaled(1) })
      assert.same({ 2, 2 }, { before:eval { x = 1 }, dew.parse(tostring(before)):eval { x = 1 } })
   end)

   it("refuses mistakes", function()
      dew.define("first", { "a", "b" }, "a")
      fails(function() dew.define("sin", { "a" }, "a") end, "built-in")
      fails(function() dew.define("a b", { "a" }, "a") end, "a b")
      fails(function() dew.define("f", { "a", "a" }, "a") end, "twice")
      fails(function() dew.define("f", { "a" }, "a + b") end, "'b' is not among the parameters")
      fails(function() dew.define("endless", { "a" }, "endless(a)") end, "unknown function 'endless'")
      fails(function() dew.parse("first(1)") end, "takes 2 arguments")
      fails(function() dew.parse("first((1, 2), 3)") end, "tuple")
      fails(function() dew.parse("first(1, b)"):eval() end, "'b'")
   end)
end)

describe("a value", function()
   it("has components", function()
      local m, q = dew.mat2(dew.vec2(1, 2), dew.vec2(3, 4)), dew.quat(1, 2, 3, 4)
      assert.same({ 4, 1, 2, 3, 4 }, { #m, table.unpack(m) })
      assert.same({ 4, 2 }, { q.w, dew.complex(1, 2).im })
      assert.equal(dew.vec3(3, 2, 1), q.zyx)
      assert.is_nil(m[5])
      assert.equal(dew.vec2(3, 4), fn.column(m, 2))
      assert.equal(dew.vec2(1, 2), fn.column(dew.array { m }, 1)[1])
      fails(function() fn.column(m, 3) end, "from 1 to its size")
      fails(function() return dew.vec2(1, 2).z end, "no component 'z'")
      fails(function() q.x = 0 end, "cannot be changed")
   end)

   it("has operators, equality and text", function()
      assert.equal(dew.vec2(7, 10), dew.mat2(1, 2, 3, 4) * dew.vec2(1, 2))
      assert.equal(dew.complex(-1, 0), dew.complex(0, 1) ^ 2)
      assert.equal(dew.complex(-1, 0), (dew.array { dew.complex(0, 1) } ^ 2)[1])
      assert.not_equal(dew.vec2(1, 2), dew.vec2(1, 3))
      assert.not_equal(dew.vec2(1, 2), dew.complex(1, 2))
      assert.equal("vec3(1, 0.1, -2.5)", tostring(dew.vec3(1, 0.1, -2.5)))
      fails(function() return dew.vec2(1, 2) + dew.vec3(1) end, "(vec2, vec3)")
   end)

   it("is typed only by a cast", function()
      local names = {}
      for i, value in ipairs { 1, 1.0, true, { 1, 2 }, dew.vec3(1), fn.f64(0.1), fn.u8(dew.vec4(1)), fn.i64(1) + 1 } do
         names[i] = dew.type(value)
      end
      assert.same({ "i32", "f32", "bool", "vec2", "vec3", "f64", "vec4<u8>", "i64" }, names)
      assert.equal("vec3<f64>", (x * dew.vec3(1)):type { x = "f64" })
      dew.define("whole", { "a" }, "i32(a)")
      assert.equal(2, fn.whole(2.5))
   end)
end)
