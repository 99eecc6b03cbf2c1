-- diff and grad, against finite differences.
local common = require "spec.support.common"
local dew = require "dew"
local lists = require "spec.support.lists"
local process = require "spec.support.process"
local runners = require "spec.support.runners"

local fails, fn = common.fails, dew.fn
local SIZES = { f32 = 1, vec2 = 2, vec3 = 3, vec4 = 4, mat2 = 4, mat3 = 9, mat4 = 16, complex = 2, quat = 4 }

---@param ... dew.Element
---@return number[]
local function components(...)
   local values = { ... }
   for i, value in ipairs(values) do
      if type(value) == "boolean" then values[i] = value and 1 or 0 end
   end
   return lists.flat(values)
end

---@param name string
---@param parts number[]
---@return dew.Element
local function make(name, parts) return name == "f32" and parts[1] or dew[name](table.unpack(parts)) end

---@param name string
---@param scale number
---@return dew.Element
local function draw(name, scale)
   return make(name, lists.of(SIZES[name], function() return (math.random() - 0.4) * scale end))
end

-- The slope of each of the components that `at(step)` gives, or nil where one is not finite.
---@param at fun(step: number): ...
---@return number[]?
local function slopes(at)
   local step = 1e-6
   local above, below = components(at(step)), components(at(-step))
   for i in ipairs(above) do
      above[i] = (above[i] - below[i]) / (2 * step)
      if above[i] ~= above[i] or math.abs(above[i]) > 1e3 then return nil end
   end
   return above
end

---@param e dew.Expr
---@param name string
---@param vars dew.Variables
---@return number[]?
local function slopes_by(e, name, vars)
   return slopes(function(step) return e:eval(setmetatable({ [name] = vars[name] + step }, { __index = vars })) end)
end

---@param want number[]
---@param got number[]
---@param what? string
local function agree(want, got, what)
   assert.equal(#want, #got, what)
   for i in ipairs(want) do assert.near(want[i], got[i], 1e-5 * (1 + math.abs(want[i])), what) end
end

-- Every list of types that a call of so many arguments takes.
---@param text string
---@param count integer
---@return string[][]
local function signatures(text, count)
   local found, types = {}, {}
   local choices = count > 3 and { "f32", "vec4" }
      or { "f32", "vec2", "vec3", "vec4", "mat2", "mat3", "mat4", "complex", "quat" }
   for number = 0, (#choices) ^ count - 1 do
      for i = 1, count do types["a" .. i] = choices[number // (#choices) ^ (i - 1) % #choices + 1] end
      if dew.check(text, types) then found[#found + 1] = lists.of(count, function(i) return types["a" .. i] end) end
   end
   return found
end

-- Moves one argument with t, or all of them if `moved` is 0, to three points where the call is smooth.
---@param text string
---@param signature string[]
---@param moved integer
local function check_call(text, signature, moved)
   local types, paths, checked = {}, {}, 0
   for i, name in ipairs(signature) do
      types["a" .. i], types["d" .. i] = name, name
      if moved == 0 or moved == i then paths["a" .. i] = ("a%d + t * d%d"):format(i, i) end
   end
   local e = dew.parse(text):subs(paths)
   local derivative = e:diff("t", types)
   for attempt = 1, 200 do
      local vars = { t = 0.0 }
      for i, name in ipairs(signature) do
         vars["a" .. i], vars["d" .. i] = draw(name, attempt % 2 == 0 and 1.5 or 9), draw(name, 1)
      end
      local want = slopes_by(e, "t", vars)
      if want then
         agree(want, components(derivative:eval(vars)), ("%s of %s"):format(text, table.concat(signature, ", ")))
         checked = checked + 1
         if checked == 3 then return end
      end
   end
   error("found no point at which to check " .. text)
end

-- Those of the built-ins that take floats, from a state in which nothing has been defined. f32 and f16 round too
-- coarsely for a finite difference. `sample` needs an array, and has a spec of its own.
---@return string[]
local function function_names()
   local names = {}
   for name in process.lua("for name in pairs(dew.fn) do print(name) end"):gmatch("%S+") do
      local apart = (" xor hash column len index size diff f32 f16 pi tau e inf nan bits frombits sample ")
         :find(" " .. name .. " ")
      if not (apart or name:find("^random") or name:find("^normal%d?$")) then names[#names + 1] = name end
   end
   table.sort(names)
   return names
end

-- Gives how many lists of types there were.
---@param text string
---@param count integer
---@return integer
local function check_at_every_type(text, count)
   local found = pcall(dew.parse, text) and signatures(text, count) or {}
   for _, signature in ipairs(found) do
      for moved = count > 1 and 0 or 1, count do check_call(text, signature, moved) end
   end
   return #found
end

dew.define("soft", { "u", "k" }, "let w = exp(k * u); log(1 + w) / k")

-- Of the scalars x and y.
local PROGRAMS = {
   "x^3 - 2 * x^-2 + 2^x + x^x + y^0.5 * x^1 + x^0",
   "let s = x * y; let s = sin(s) * s; let unused = x; s / x",
   "if x > y then x^2 else if x > 0.5 then y else cos(x)",
   "let (a, b) = if x < 1 then (x, x^2) else (y, x^3); a * b",
   "soft(soft(x, y), x)",
   "max(x, y, x^2) + min(0.5, x, y) + floor(9 * x) * x + (x > 1) * x^2",
   "for i = 0, 4 with s = 0 do s + x^i / (i + 1)",
   "for i = 1, 50 with s = x while s < 7 do s * 1.5 + y",
   "let (a, b, c) = for i = 1, 5 with a = y, b = 1, c = 0 do (a + b, b * c + 0.1, sin(x)); a",
   "for i = 1, 3 with s = 1 do for j = 1, i with t = s do sin(t * x) + j",
   "let first = for i = 1, 3 with s = y do s * x; for i = 1, 2 with s = x do s * first",
   "(for i = 1, 3 with s = i32(0) do i32(s + 3 * x)) * x",
   "abs(for i = 1, 4 with z = 0 do z^2 / 3 + complex(x, y) / 4)",
   "length(for i = 1, 3 with v = 1 do v * x + vec2(y, i))",
   "length(axis_angle(vec3(1, y, 2), x) * vec3(x, 1, y) - vec3(1, 2, 3))",
   "det(inverse(mat2(x, -1, y, 3) * mat2(2, x, 0, 1)))",
   "re((-y)^complex(x, 1)) + lerp(u32(5), u32(2), x^2)",
   "diff(x^2 * sin(x * y), x) * x",
   "for i = 1, 3 with r = 1.5 do let u = r; u - (u^2 - x) / diff(u^2 - x, u)",
}
local POINTS = { { x = 0.3, y = 0.8 }, { x = 0.7, y = 1.9 }, { x = 1.3, y = 0.6 } }

local CASES = lists.of(#PROGRAMS, function(i)
   local e = dew.parse(PROGRAMS[i])
   local rows = {}
   for j, point in ipairs(POINTS) do rows[j] = { point.x, point.y, want = slopes_by(e, "x", point) } end
   return { expr = tostring(e:diff("x")), names = { "x", "y" }, types = { "f32", "f32" }, type = "f32", rows = rows,
      approximate = true }
end)

describe("diff", function()
   before_each(function() math.randomseed(1) end)

   it("is right for every operator, at every type", function()
      for _, text in ipairs { "-a1", "+a1", "not a1", "column(a1, 2)", "a1.yx", "a1.im", "a1^2", "a1^3" } do
         assert.is_true(check_at_every_type(text, 1) > 0, text)
      end
      for symbol in ("+ - * / // % ^ <"):gmatch("%S+") do
         assert.is_true(check_at_every_type(("a1 %s a2"):format(symbol), 2) > 0, symbol)
      end
   end)

   it("is right for every function, at every type", function()
      for _, name in ipairs(function_names()) do
         local found = 0
         for count = 1, 5 do
            local arguments = table.concat(lists.of(count, function(i) return "a" .. i end), ", ")
            found = found + check_at_every_type(("%s(%s)"):format(name, arguments), count)
         end
         assert.is_true(found > 0, name)
      end
      assert.equal(6, dew.parse("f32(x^2)"):diff("x"):eval { x = 3 })
   end)

   it("goes through if, for, let and defined functions, to the third order", function()
      for _, text in ipairs(PROGRAMS) do
         for _, types in ipairs { false, { x = "f64", y = "f64" } } do
            local e = dew.parse("f64(" .. text .. ") + 0 * y")
            for _, name in ipairs { "x", "y", "x" } do
               local derivative = e:diff(name, types or nil)
               for _, point in ipairs(POINTS) do
                  local wide = { x = fn.f64(point.x), y = fn.f64(point.y) }
                  agree(assert(slopes_by(e, name, wide), text), { derivative:eval(wide) }, text)
               end
               e = derivative
            end
         end
      end
   end)

   it("writes what one would by hand", function()
      for text, want in pairs {
         ["x^3 + 2 * x + y"] = "3 * x ^ 2 + 2.0",
         ["y * cos(2 * x)"] = "-(y * (2.0 * sin(2 * x)))",
         ["x / y - floor(x)"] = "1.0 / y",
         ["0.5 * x^2"] = "x",
         ["exp(-x^2 / 2)"] = "-(exp(-x ^ 2 / 2) * x)",
         ["lerp(a, b, x)"] = "b - a",
         ["if y > 0 then x^2 else y"] = "if y > 0 then 2 * x else 0.0",
         ["(x, y, x * y)"] = "(1.0, 0.0, y)",
         ["let s = x^2; sin(s)"] = "let s = x ^ 2; let ds = 2 * x; cos(s) * ds",
         ["for i = 1, n with s = 1 do s * x + a[i]"] =
            "let (s, ds) = for i = 1, n with s = 1, ds = 0.0 do (s * x + a[i], ds * x + s); ds",
      } do
         assert.equal(want, tostring(dew.parse(text):diff("x")))
      end
      assert.equal("6.0 * x", tostring(dew.parse("x^3"):diff("x"):diff("x")))
   end)

   it("gives floats, in the expression's shape", function()
      local types = { x = "f32", n = "i32", v = "vec3", z = "complex", m = "mat2" }
      local e = dew.parse("(2 * x, x * n, x * (x > 0), n, v + x, z - x, m, if x > 0 then v else v * x)")
      assert.equal("(f32, f32, f32, f32, vec3, complex, mat2, vec3)", e:diff("x", types):type(types))
   end)

   it("works in floats, though its factors are Lua integers", function()
      assert.equal(2.0 ^ 96, dew.parse("m*c*c*c"):diff("m"):eval { m = 1.5, c = 1 << 32 })
      local vars = { x = dew.array { 1 }, y = 100000, n = dew.array({ 100000 }, "i32") }
      assert.equal(1e10, dew.map("diff(x*y, x) * n", vars)[1])
   end)

   it("has a value at the edges where a formula would not", function()
      for text, want in pairs { ["x^2"] = 0, ["for i = 0, 2 with s = 0 do s + f64(x)^i"] = 1, ["0^(x + 2)"] = 0,
         ["abs(x)"] = 0, ["length(vec2(x, 0))"] = 0, ["hypot(x, 0)"] = 0, ["max(x, nan())"] = 1,
         ["if x > 0 then sqrt(x) else x"] = 1, ["x + inf()"] = 1 } do
         assert.equal(want, dew.parse(text):diff("x"):eval { x = 0.0 }, text)
      end
   end)

   it("waits for the types if it cannot take the variables for scalars", function()
      local speed = dew.parse("length(p + t * d)"):diff("t")
      assert.equal("let t_1 = t; diff(length(p + t_1 * d), t_1)", tostring(speed))
      assert.near(0.8, speed:eval { p = { 3, 0 }, d = { 0, 1 }, t = 4 }, 1e-12)
      assert.near(0.072, speed:diff("t"):subs { t = 4 }:eval { p = { 3, 0, 0 }, d = { 0, 0, 1 } }, 1e-12)
      assert.near(0.8, speed:subs { p = "vec2(t - 1, 0)" }:eval { d = { 0, 1 }, t = 4 }, 1e-12)
      assert.matches("dot2(", dew.emit_cuda_fn("f", speed, { "p: vec2", "d: vec2", "t" }).code, 1, true)
      local turning = dew.parse("axis_angle(vec3(0, 0, 1), t) * v"):diff("t")
      agree({ -2, 1, 0 }, components(turning:eval { t = 0, v = { 1, 2, 3 } }))
      assert.equal(12, dew.parse("let s = 2; diff(diff(s^2 * s, s), s)"):eval())
   end)

   it("remembers the variables that it has lost", function()
      local slope = dew.parse("x * y"):diff("x")
      assert.same({ "y" }, slope:vars())
      assert.same({ 0, 1, 5 }, { slope:diff("x"):eval(), slope:diff("y"):eval(), slope:subs { x = 1, y = 5 }:eval() })
      fails(function() slope:diff("z") end, "no variable 'z'")
   end)

   it("is taken again where a variable turns out to be no scalar float", function()
      local q, v = fn.axis_angle(dew.vec3(1, 2, 3), 0.7), dew.vec3(1, -2, 0.5)
      for text, vars in pairs {
         ["t*q*v"] = { t = 0.8, q = q, v = v },
         ["v + t"] = { t = 1, v = v },
         ["abs(z*t)"] = { t = 2, z = dew.complex(3, 4) },
         ["max(v*t, 0)"] = { t = 2, v = v },
         ["t*n*n"] = { t = fn.f32(2), n = fn.i32(100000) },
         ["t / y"] = { t = fn.f64(1), y = fn.f32(3) },
      } do
         local once = dew.parse(text):diff("t")
         assert.equal(dew.parse(("diff(%s, t)"):format(text)):eval(vars), once:eval(vars), text)
         assert.equal(dew.parse(("diff(diff(%s, t), t)"):format(text)):eval(vars), once:diff("t"):eval(vars), text)
      end
      local slope = dew.parse("v + t"):diff("t")
      assert.equal(dew.vec3(1, 1, 1), slope:eval { v = v })
      assert.equal(1, slope:eval { v = 5 })
      assert.equal(2, fn.length(slope):subs { v = "vec4(u)" }:eval { u = 3 })
      assert.equal(dew.vec2(4, 6), dew.loop(1, 3, { dew.vec2(1, 3) }, function(_, s)
         return s + slope:subs { v = s }
      end):eval())
      assert.equal(dew.vec2(2, 6), dew.parse("x^2"):diff("x"):eval { x = { 1, 3 } })
      fails(function() dew.parse("t*q*v"):diff("t"):eval { q = q, v = v } end, "'t' has no value")
   end)

   it("keeps the shape and the default types of its expression", function()
      local slope, x = dew.parse("a*x + y"):diff("a"), dew.array { 2 }
      assert.equal(2000, dew.reduce("sum", slope, { x = x, y = dew.zeros(1000) }))
      assert.equal(2, dew.reduce("sum", slope, { x = x }))
      assert.same({ 2 }, x:map(slope):totable())
      assert.same({ 2 }, dew.kernel(slope, { "x" })(x):totable())
      local wide = dew.zeros(2, "f64")
      for _, e in ipairs { dew.parse("0.1*x"):diff("x"), dew.parse("diff(0.1*x, x)") } do
         assert.same({ 0.1, 0.1 }, dew.map(e, { x = wide }):totable())
      end
      assert.equal("f64", dew.parse("0.1*x + f64(1)"):diff("x"):type())
      assert.equal(2, #dew.map(dew.parse("x + t[index()]"):diff("x"), { t = wide }))
   end)

   it("lends a defined function none of the variables that it has lost", function()
      dew.define("steepness", { "x" }, dew.parse("a*x + y"):diff("a"))
      assert.equal(1, #dew.map("steepness(x)", { x = dew.array { 2 }, y = dew.zeros(5) }))
   end)

   it("grows in step with its expression", function()
      local function size(depth)
         local e = dew.var("x")
         for _ = 1, depth do e = fn.smoothstep(0, 2, e * e) + fn.sin(e) end
         return #tostring(e:diff("x"))
      end
      assert.is_true(size(1000) < 13 * size(100))
      assert.equal(20000, dew.parse("x" .. (" + x"):rep(19999)):diff("x"):eval())
   end)

   it("refuses mistakes", function()
      local e = dew.parse("length(v) * a[n] * x")
      fails(function() e:diff("y") end, "no variable 'y'")
      fails(function() e:diff() end, "must be a string")
      fails(function() e:diff("a") end, "indexed array")
      fails(function() dew.parse("diff((t[index()] - 1)^2, t)"):type() end, "by 't', since it is an indexed array")
      fails(function() e:diff("n", { n = "i32" }) end, "'n', since it is i32")
      fails(function() e:diff("v", { v = "vec2" }) end, "use grad")
      fails(function() e:diff("x", {}) end, "'length' cannot take (f32)")
      fails(function() e:grad("v") end, "the types must be a table")
      fails(function() e:grad("v", { x = "f32" }) end, "must give that of 'v'")
      fails(function() dew.parse("v.xy"):grad("v", { v = "vec3" }) end, "not of a vec2")
      fails(function() dew.parse("diff(x^2, 2 * x)") end, "by a variable, or by a name")
      fails(function() dew.parse("diff(v.x, v)"):type { v = "vec2" } end, "it is by a scalar")
   end)

   it("is right in emitted functions", function() runners.emitted(CASES, "sim-cuda") end)
end)

common.on_each_device("diff", function()
   it("is right in a map", function() runners.map(CASES) end)
end)

describe("grad", function()
   it("is right by a variable of any type", function()
      math.randomseed(2)
      for name, text in pairs {
         f32 = "sin(p) * k",
         vec2 = "for i = 1, 3 with s = k do s * length(p * i - 1)",
         vec3 = "length(max(abs(p) - 0.1, 0)) + dot(cross(p, p.zxy), -p / k) + (mat3(p, p * p, vec3(k)) * p).y",
         vec4 = "p.x * exp(-((k - p.y) / p.z)^2) + dot(p.wzyx - p, normalize(p + k))",
         mat2 = "det(p) * k", mat3 = "length(inverse(p) * vec3(1, k, 2))", mat4 = "det(p * p)",
         complex = "abs(exp(p) / (p + k))",
         quat = "(p * vec3(1, 2, k)).x",
      } do
         local e, p = dew.parse(text), draw(name, 3)
         local want = lists.of(SIZES[name], function(part)
            local direction = make(name, lists.of(SIZES[name], function(i) return i == part and 1 or 0 end))
            return slopes(function(step) return e:eval { p = p + step * direction, k = 0.7 } end)[1]
         end)
         local gradient = e:grad("p", { p = name })
         assert.equal(name, gradient:type { p = name, k = "f32" })
         agree(want, components(gradient:eval { p = p, k = 0.7 }), text)
      end
   end)

   it("of a vector is the Jacobian, and of a gradient the Hessian", function()
      local types, vars = { p = "vec2" }, { p = { 2, 3 } }
      assert.equal(dew.mat2(3, 0, 2, 6), dew.parse("vec2(p.x * p.y, p.y^2)"):grad("p", types):eval(vars))
      assert.equal(dew.mat2(36, 12, 12, 0), dew.parse("p.x^3 * p.y"):grad("p", types):grad("p", types):eval(vars))
   end)

   it("leaves out the terms that a direction makes zero", function()
      local e = dew.parse("(p.x * p.y, dot(k * p, q), k)")
      assert.equal("(vec3(p.y, p.x, 0.0), vec3(k * q.x, k * q.y, k * q.z), vec3(0.0, 0.0, 0.0))",
         tostring(e:grad("p", { p = "vec3", q = "vec3" })))
   end)
end)
