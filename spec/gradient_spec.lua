-- The values of dew.grad: against central differences, against diff, and against answers that are known.
local common = require "spec.support.common"
local dew = require "dew"
local needing = require "spec.support.needing"
local slopes = require "spec.support.slopes"
local smooth = require "spec.support.smooth"

local check, check_array, draw, fn = slopes.check, slopes.check_array, slopes.draw, dew.fn
local EDGES = { "clamp", "wrap", "mirror", "zero" }
local TYPES = { "f64", "vec2", "vec3", "vec4", "mat2", "mat3", "mat4", "complex", "quat" }

local function gradient_of(f, ...) return (select(2, dew.grad(f, ...))) end
local function list_of(f, list) return gradient_of(f, dew.array(list)):totable() end

-- As a map of arrays with those names.
local function check_map(text, names, options, ...)
   check_array(text, function(...)
      local variables = {}
      for i, name in ipairs(names) do variables[name] = select(i, ...) end
      return dew.map(text, variables, options)
   end, ...)
end

before_each(function() math.randomseed(1) end)

describe("the gradient through a built-in", function()
   local function signatures(text, count)
      local found, choices, types = {}, count > 2 and { "f64", "vec3", "quat" } or TYPES, {}
      for number = 0, (#choices) ^ count - 1 do
         local list = {}
         for i = 1, count do
            list[i] = choices[number // (#choices) ^ (i - 1) % #choices + 1]
            types["a" .. i] = list[i] == "f64" and "f64" or list[i] .. "<f64>"
         end
         local type = dew.check(text, types)
         if type and type:find("f64") then found[#found + 1] = list end
      end
      return found
   end

   -- Some are defined only on part of the range that is drawn from.
   local function check_somewhere(text, signature)
      for _ = 1, 40 do
         local arguments = {}
         for i, type in ipairs(signature) do arguments[i] = draw({ 1 }, type) end
         local function f(a1, a2, a3, a4, a5)
            return slopes.weigh(dew.map(text, { a1 = a1, a2 = a2, a3 = a3, a4 = a4, a5 = a5 }))
         end
         if slopes.count(text, f, table.unpack(arguments)) == #arguments then return end
      end
      error(("%s of %s is smooth nowhere"):format(text, table.concat(signature, ", ")))
   end

   it("is right for every function and operator, at every list of types", function()
      local forms = { ["-a1"] = 1, ["a1.zx"] = 1, ["column(a1, 2)"] = 1, ["if a1 > 0.5 then a2 else -a2"] = 2 }
      for operator in ("+ - * / // % ^"):gmatch("%S+") do forms["a1 " .. operator .. " a2"] = 2 end
      for name in pairs(fn) do
         for count = 1, (name == "diff" or name == "sample") and 0 or 5 do
            forms[("%s(%s)"):format(name, table.concat({ "a1", "a2", "a3", "a4", "a5" }, ", ", 1, count))] = count
         end
      end
      local texts, checked = {}, 0
      for text in pairs(forms) do texts[#texts + 1] = text end
      table.sort(texts)
      for _, text in ipairs(texts) do
         for _, signature in ipairs(pcall(dew.parse, text) and signatures(text, forms[text]) or {}) do
            check_somewhere(text, signature)
            checked = checked + 1
         end
      end
      assert.is_true(checked > 600, checked)
   end)

   it("agrees with diff at kinks and beside infinities", function()
      local points = { -1 / 0, -1e30, -1, -0.0, 0, 1, 2, 1e30, 1 / 0 }
      for text in ([[abs(x);max(x, 0);max(0, x);min(x, 1, x*x);clamp(x, 0, 1);sqrt(max(x, 0));sqrt(abs(x));hypot(x, 0)
         ;length(vec2(x, 0));length(max(vec2(x, -1), 0));if x > 0 then log(x) else 0;if x > 0 then sin(log(x)) else 1
         ;1 / (1 + exp(-x));tanh(x);exp(-x^2);x^0.5;x^0;floor(x) * 2;saturate(x)^0.5;smoothstep(0, 1, x);atan(x)
         ;step(0, x) * sqrt(abs(x) + 1)]]):gmatch("[^;]+") do
         local x = dew.array(points, "f64")
         local want = dew.map(dew.parse(text):diff("x"), { x = x }):totable()
         local got = gradient_of(function(own) return dew.reduce("sum", text, { x = own }) end, x):totable()
         for i, slope in ipairs(want) do
            local agree = slope ~= slope or slope == got[i] or math.abs(got[i] / slope - 1) < 1e-15
            assert.is_true(agree, ("%s at %g: %g, not %g"):format(text, points[i], got[i], slope))
         end
      end
   end)

   it("keeps a zero of one operator from meeting an infinity of another", function()
      assert.same({ 0, 0.25 }, list_of(function(x) return fn.sqrt(fn.max(x, 0)):sum() end, { -1, 4 }))
      assert.same({ 0, 0.25 }, list_of(function(x) return fn.select(fn.gt(x, 0), fn.log(x), 0):sum() end, { -1, 4 }))
   end)

   it("goes through a derivative, a defined function, several results, and integers", function()
      dew.define("swell", { "t" }, "(t * sin(t), t^2)")
      check_map("diff(sin(x * y), x) * y", { "x", "y" }, nil, draw { 3 }, draw { 3 })
      check_map(dew.parse("length(p)^3"):grad("p", { p = "vec3" }), { "p" }, nil, draw({ 3 }, "vec3"))
      check_array("results", function(x) return fn.max(fn.swell(x)) * select(2, fn.swell(x)) end, draw { 3 })
      check_array("integers", function(x) return x * dew.range(1, 3) + fn.i32(x) end, draw { 3 })
   end)

   it("has the argument's own type, whatever the computation's", function()
      for _, type in ipairs { "f16", "f32", "f64" } do
         local function f(x)
            return (x:astype "f64" * x * 0.5):sum() + dew.map("x[2]", { x = x }, { shape = 3000 }):sum()
         end
         local gradient = gradient_of(f, dew.array({ 1, 2, 3 }, type))
         assert.same({ type, { 1, 3002, 3 } }, { gradient.type, gradient:totable() })
      end
      assert.equal("vec2<f16>", gradient_of(function(v) return v.x:sum() end, dew.zeros(2, "vec2<f16>")).type)
   end)
end)

describe("the gradient through broadcasting", function()
   it("sums over what is repeated", function()
      local shapes = { {}, { 1 }, { 4 }, { 3, 1 }, { 1, 4 }, { 3, 4 }, { 2, 1, 1 }, { 1, 3, 4 } }
      for _, first in ipairs(shapes) do
         for _, second in ipairs(shapes) do
            check_map("sin(a) * b", { "a", "b" }, nil, draw(first), draw(second))
            check("operators", function(a, b) return (a * b + a):sum() end, draw(first), draw(second))
         end
      end
      check_map("a * index(1)", { "a" }, { shape = { 2, 3 } }, draw { 3 })
   end)

   it("takes a thousand numbers, in one expression or one at a time", function()
      local numbers, terms = {}, {}
      for i = 1, 1000 do numbers[i], terms[i] = i / 8, ("x * p%d^2"):format(i) end
      local x = dew.array({ 1, 2 }, "f64")
      local together = { dew.grad(function(...)
         local variables = { x = x }
         for i, number in ipairs { ... } do variables["p" .. i] = number end
         return dew.reduce("sum", table.concat(terms, " + "), variables)
      end, table.unpack(numbers)) }
      local singly = { dew.grad(function(...)
         local sum = 0
         for _, number in ipairs { ... } do sum = sum + 3 * number ^ 2 end
         return sum
      end, table.unpack(numbers)) }
      for i, number in ipairs(numbers) do
         assert.same({ 6 * number, 6 * number }, { together[1 + i], singly[1 + i] })
      end
   end)
end)

describe("the gradient by an indexed array", function()
   local STENCILS = {
      "u + 0.2 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - 4 * u)",
      "u[i + 1, j - 1] * sin(u[i, j] * w) + u[1 + i, j + 1] * i * cos(j * u)",
      "u[i - 2, j + 3] * u[i + 4, j] + u[i, j - 1] * w[i + 1]",
      "u[i + 1, j] * random(1) + u[index() - 2] * u[j, i]",
   }

   it("is right for stencils, under each edge mode and at any size", function()
      for _, edge in ipairs(EDGES) do
         for _, text in ipairs(STENCILS) do
            for _, shape in ipairs { { 1, 1 }, { 2, 3 }, { 7, 6 }, { 3, 300 } } do
               check_array(edge .. " " .. text, function(u, w)
                  return dew.map("let (i, j) = (index(1), index(2));" .. text, { u = u:edge(edge), w = w },
                     { shape = shape })
               end, draw(shape), draw { shape[2] })
            end
         end
         local function shifted(u) return dew.map("u[index() - 2] * u.x", { u = u:edge(edge) }) end
         check_array(edge, shifted, draw({ 5 }, "vec2"))
      end
   end)

   it("is right for any indices, of any type of element, under each edge mode", function()
      local indices = dew.array({ -7, 0, 1, 2, 2, 5, 6, 13 }, "i32")
      for _, edge in ipairs(EDGES) do
         for _, type in ipairs { "f64", "vec3", "mat2", "complex" } do
            for _, text in ipairs { "a[i]", "a[i, 3 - i] + a[i64(i)]", "sample(a, i, t)", "sample(a, 3 * t, 2 - t)" } do
               if dew.check(text, { a = type, i = "i32", t = "f64" }) then
                  check_array(edge .. " " .. text, function(a, t)
                     return dew.map(text, { a = a:transpose():edge(edge), i = indices, t = t })
                  end, draw({ 2, 3 }, type), draw { 8 })
               end
            end
         end
      end
      check_map("sample(a, t, 2 * t, 3 - t)", { "a", "t" }, nil, draw { 2, 3, 4 }, draw { 9 })
   end)

   it("raises under the edge 'error' only where the call does", function()
      local function read(text, t)
         return function(a) return dew.reduce("sum", text, { a = a:edge "error", t = t }) end
      end
      assert.same({ 1, 1, 0 }, list_of(read("if index() > 1 then a[index() - 1] else 0 * a"), { 1, 2, 3 }))
      assert.same({ 0.5, 0.5, 1 }, list_of(read("sample(a, t)", dew.array { 1.5, 3 }), { 1, 2, 3 }))
      common.fails(function() list_of(read("a[index() + 1]"), { 1, 2, 3 }) end, "index 4 is outside 'a'")
   end)

   it("sums millions of reads of one element exactly, and finds a few among a million", function()
      local function total(shape, text)
         return function(a) return dew.reduce("sum", text, { a = a }, { shape = shape }) end
      end
      assert.same({ 2e7, 0 }, list_of(total(2e7, "a[1 + i32(index() < 0)]"), { 1, 2 }))
      local sparse = gradient_of(total(3, "a[1000 * index()] + 2 * a[2000]"), dew.zeros(1e6))
      assert.same({ 1, 7, 1, 9 }, { sparse[1000], sparse[2000], sparse[3000], sparse:sum() })
   end)

   it("has the same bits on any number of threads", function()
      local threads, texture, results = dew.config().threads, draw { 20, 20 }, {}
      finally(function() dew.config { threads = threads } end)
      for count = 1, 3 do
         dew.config { threads = count }
         results[count] = gradient_of(function(a)
            return dew.reduce("sum", "sample(a, 20 * random(1), 20 * random(2))^2", { a = a }, { shape = 100003 })
         end, texture):bytes()
      end
      assert.is_true(results[1] == results[2] and results[1] == results[3])
   end)
end)

describe("the gradient through a loop", function()
   local LOOPS = {
      "for i = 1, len(a) with s = 0 do s + a[i] * sin(x * i)",
      "for i = 1, 9 with s = x while s < 3 do s + a[i]^2",
      "for i = 1, index() with s = x do s * a[i]",
      "for i = 3, 2 with s = x do s * a[i]",
      "for i = 1, 100 with h = 0 do tanh(x * h + a[i % 5 + 1])",
      "for i = 1, 1e9 with r = 1 while abs(r * r - (x + 2)) > 1e-14 do (r + (x + 2) / r) / 2",
      "for i = i64(4e9), i64(4e9) + 5 with s = x do sin(s) + a[i - 3999999999]",
      "let (p, q) = for i = 1, 6 with p = x, q = a[1] do (q, p * cos(q)); p - 2 * q",
      "let (n, s) = for i = 1, 6 with n = 1, s = 0 do (n * 2 % 5, if a[n] > 0 then s + a[n] * x else s); s",
      "(for i = 1, 4 with z = 0 do z * z * 0.2 + complex(x, a[i])).im",
      "length(for i = 1, 4 with p = x * 1 * vec3(1, 2, 3) do p + 0.1 * normalize(p) * sample(a, p.x))",
      "length(for i = 1, 3 with p = 0.5 do p + vec2(x, a[i]))",
      "for i = 1, 3 with s = 0 do for j = 1, i with t = s do t + a[i + j] * x",
      "for i = 1, 3 with s = x do for j = 1, 3 with t = s while t < 2 do t * 0.7 + a[i + j] * cos(s)",
      "for i = 1, len(a) with m = -inf() do max(m, a[i] * x)",
   }

   it("is right, however its states depend on each other", function()
      for _, text in ipairs(LOOPS) do check_map(text, { "x", "a" }, nil, draw { 70 }, draw { 5 }) end
   end)

   it("is right through loops nested as deep as they may be, less one", function()
      local text = "sin(s) + 0.1 * a[i]"
      for depth = 1, 15 do text = ("for i = 1, %d with s = s do %s"):format(depth % 5 == 0 and 2 or 1, text) end
      check_map(text, { "s", "a" }, nil, draw { 2 }, draw { 2 })
   end)

   it("takes no memory for its rounds", function()
      local x, before = dew.full(1000, 0.5), dew.stats().bytes
      local text = "for i = 1, n with s = x do s + 1e-3 * sin(s)"
      local gradient = gradient_of(function(own)
         local total = dew.reduce("sum", text, { x = own, n = 5000 })
         assert.is_true(dew.stats().bytes - before < 100)
         return total
      end, x)
      assert.near(dew.parse(text):diff("x"):eval { x = 0.5, n = 5000 }, gradient[1000], 1e-4)
   end)
end)

describe("the gradient through a reduction", function()
   it("is right for each op, whole and along any axes", function()
      for _, op in ipairs { "sum", "mean", "prod", "min", "max", "variance" } do
         local x, y = draw { 2, 3, 4 }, draw { 3, 1 }
         check(op, function(a, b) return dew.reduce(op, "a * b + 0.5", { a = a, b = b }) end, x, y)
         for _, options in ipairs { { axis = 1 }, { axis = 3, keep = true }, { axis = { 3, 1 } }, { keep = true } } do
            local function folded(a, b) return dew.reduce(op, "a * b[index(2) - 1]", { a = a, b = b }, options) end
            check_array(op, folded, x, y)
            check_array(op, function(a) return a[op](a, options) end, x)
         end
      end
   end)

   it("is right for vectors, for several ops, and for a stencil", function()
      for _, op in ipairs { "sum", "mean", "min", "max" } do
         check(op, function(v) return fn.length(v[op](v)) end, draw({ 5 }, "vec3"))
         check_array(op, function(v) return v[op](v, { axis = 2 }) end, draw({ 2, 5 }, "vec2"))
         check(op, function(u) return dew.reduce(op, "(u[index(1) + 1, index(2)] - u)^2", { u = u }) end, draw { 4, 3 })
      end
      check("ops", function(x)
         local least, spread, unused = dew.reduce({ "min", "variance", "sum" }, "x", { x = x })
         local total, count = dew.reduce({ "sum", "count" }, "(x * x, x > 0)", { x = x })
         return least * spread + total / count + (unused and 0)
      end, draw { 6 })
   end)

   it("gives a tie to the first, skips NaN, and divides no zero or infinity out of a product", function()
      local function by(op) return function(x) return x[op](x) end end
      assert.same({ 0, 0, 1, 0 }, list_of(by "max", { 1, 0 / 0, 3, 3 }))
      assert.same({ 0, 1, 0 }, list_of(by "min", { 2, 1, 1 }))
      assert.same({ 0, 6, 0 }, list_of(by "prod", { 2, 0, 3 }))
      assert.same({ 0, 0, 0 }, list_of(by "prod", { 2, 0, 0 }))
      assert.same({ -1 / 0, 6, -1 / 0 }, list_of(by "prod", { 2, -1 / 0, 3 }))
      assert.same({ 2 ^ -100, 2 ^ -100 }, list_of(by "prod", { 2 ^ -100, 2 ^ -100 }))
      assert.same({ -1, 1 }, list_of(by "variance", { 2 ^ 23, 2 ^ 23 + 2 }))
   end)

   it("is zero by no elements", function()
      local value, by_empty, by_number = dew.grad(function(x, k) return (x * k):sum() + k end, dew.zeros { 0, 2 }, 3)
      assert.same({ 3, { 0, 2 }, 1 }, { value, by_empty.shape, by_number })
   end)
end)

describe("the gradient through", function()
   it("a running sum is right", function()
      for _, options in ipairs { {}, { exclusive = true }, { axis = 1 }, { axis = 2, exclusive = true } } do
         check_array("scan", function(x, y) return dew.scan("sum", "x * y", { x = x, y = y }, options) end,
            draw({ 3, 4 }, "vec2"), draw { 4 })
      end
   end)

   it("a filter is right, even if it keeps nothing", function()
      check_array("filter", function(x, k)
         local kept, positions = dew.filter("x > 0.2", "(log(x) * k, index())", { x = x, k = k })
         return kept * positions
      end, draw { 4, 5 }, 0.7)
      assert.same({ 0, 0 }, list_of(function(x) return dew.filter("x > 9", "x", { x = x }):sum() end, { 1, 2 }))
   end)

   it("a scatter is right", function()
      for _, op in ipairs { "sum", "set" } do
         check_array(op, function(x)
            local out = dew.full({ 2, 2 }, 1, "f64")
            dew.scatter(op, "(index() - 3) % 6", "x * x", { x = x }, { out = out })
            return out
         end, draw { 3, 5 })
         check_array(op, function(x)
            return dew.scatter(op, "i32(index() * 0.7) + 1", "x", { x = x }, { out = dew.zeros(70, "vec2<f64>") })
         end, draw({ 100 }, "vec2"))
      end
   end)

   it("views is right", function()
      for i, view in ipairs {
         function(a) return a:slice(2, { -1, 1, -2 }) end,
         function(a) return a:view(2):transpose() end,
         function(a) return a:transpose { 2, 3, 1 }:slice({}, 1) end,
         function(a) return a:transpose():copy():reshape { -1, 2 } end,
         function(a) return a:reshape { 6, 4 }:transpose() * a:slice(1, 1, 1) end,
         function(a) return a:group("vec4<f64>").wzy:components():slice(2) end,
         function(a) return a:reshape({ 6, 2, 2 }):group("mat2<f64>") * a:group("quat<f64>").x:reshape { 6 } end,
         function(a) return a:slice({}, {}, { 1, 2 }):group("complex<f64>").im end,
         function(a) return a:slice({}, { 1, 2 }) * a:slice({}, { 2, 3 }) + a:slice():to("cpu"):slice(1, 1) end,
         function(a) return a:reshape({ 6, 2, 2 }):group("mat2<f64>"):components():slice({}, 1) end,
      } do
         check_array("view " .. i, view, draw { 2, 3, 4 })
         check_array("strided " .. i, function(a) return view(a:copy()) end, draw({ 4, 3, 2 }):transpose())
      end
   end)

   it("picking, joining and sorting is right", function()
      local fixed = draw { 2, 3 }
      check_array("take", function(a) return a:take { 1, 6, 1 } end, draw { 2, 3 })
      check_array("take", function(a) return a:take({ { 3, 3 }, { 1, 2 } }, 2) end, draw({ 2, 3 }, "vec2"))
      check_array("concat", function(a, b) return dew.concat({ a, fixed, b, a }, 2) end, draw { 2, 2 }, draw { 2, 1 })
      check_array("stack", function(a) return dew.stack({ a, fixed, -a }, 2) end, draw { 2, 3 })
      assert.same({ 1.5, 3, 0.5 }, { dew.grad(function(a, b) return dew.stack({ a, b * a }):sum() end, 0.5, 2) })
      check_array("sort", function(a) return a:sort() end, draw { 3, 4 })
      check_array("sort", function(a) return a:sort { axis = 1, descending = true } end, draw { 3, 4 })
   end)

   it("matmul is right, for any shapes, real or complex", function()
      for _, shapes in ipairs {
         { { 2, 3 }, { 3, 4 } }, { { 3 }, { 3, 4 } }, { { 2, 3 }, { 3 } }, { { 3 }, { 3 } }, { { 5, 2, 3 }, { 3, 4 } },
         { { 2, 3 }, { 5, 3, 4 } }, { { 3 }, { 5, 3, 4 } }, { { 5, 2, 3 }, { 3 } }, { { 2, 1, 2, 3 }, { 5, 3, 1 } },
      } do
         for _, types in ipairs { {}, { "complex", "complex" }, { "f64", "complex" }, { "complex" } } do
            check_array("matmul", dew.matmul, draw(shapes[1], types[1]), draw(shapes[2], types[2]))
         end
      end
      local pixels = dew.array({ { 1, 2 }, { 3, 4 } }, "u8")
      assert.same({ 4, 6 }, list_of(function(w) return dew.matmul(pixels, w):sum() end, { 1, 1 }))
      check_array("square", function(a) return dew.matmul(a, a:transpose()) end, draw { 3, 2 })
   end)

   needing("lapack", it)("solve is right", function()
      local diagonal = dew.array({ { 5, 0, 0 }, { 0, 5, 0 }, { 0, 0, 5 } }, "f64")
      for _, types in ipairs { {}, { "complex", "complex" }, { "f64", "complex" } } do
         for _, shape in ipairs { { 3 }, { 3, 2 } } do
            check_array("solve", dew.solve, draw({ 3, 3 }, types[1]) + diagonal, draw(shape, types[2]))
         end
      end
      dew.grad(function(a)
         common.refused("singular", dew.solve(a, dew.zeros(2)))
         return 0
      end, dew.zeros { 2, 2 })
   end)

   it("fft is right", function()
      for _, options in ipairs { {}, { inverse = true }, { axis = 1 }, { axis = { 1, 2 }, inverse = true } } do
         for _, type in ipairs { "f64", "complex" } do
            check_array("fft", function(a) return dew.fft(a, options) end, draw({ 3, 10 }, type))
         end
      end
   end)
end)

common.on_few_devices("the gradient", function(device)
   it("of a random program is right", function()
      local seeds = os.getenv("DEW_SPEC_SEEDS") or (device:find("^sim") and "1 2" or "1 120")
      local first, last = seeds:match("(%d+) (%d+)")
      local checked = 0
      for seed = tonumber(first), tonumber(last) do
         math.randomseed(seed)
         local text, edge, shape = smooth.program(), EDGES[seed % 4 + 1], { 2 + seed % 2, 3 + seed % 3 * 7 }
         checked = checked + slopes.count(("seed %d: %s"):format(seed, text), function(x, v, row, grid, k)
            local variables = { x = x:edge(edge), v = v:edge(edge), row = row, grid = grid:edge(edge), k = k }
            return dew.reduce("mean", text, variables)
         end, draw(shape), draw(shape, "vec3"), draw { shape[2] }, draw { 4, 3 }, math.random())
      end
      assert.is_true(checked >= 0.85 * 5 * (last - first + 1), checked)
   end)

   it("of a small network is right", function()
      local x = draw { 5, 3 }
      check("network", function(w, b)
         return dew.reduce("mean", "(tanh(z + b) - 0.5)^2", { z = dew.matmul(x, w), b = b })
      end, draw { 3, 2 }, draw { 2 })
   end)
end)

common.on_each_device("the gradient by reads in a loop", function()
   it("is right for few elements, for many, and for a few of very many", function()
      local text = "for i = 1, index() % 3 with s = 0 do s + a[i + 1] * i"
      for _, size in ipairs { 3, 5000 } do
         local function total(a) return dew.reduce("sum", text, { a = a }, { shape = 601 }) end
         local gradient = gradient_of(total, dew.zeros(size))
         assert.same({ 0, 401, 400 }, gradient:view(1, 3):totable())
      end
   end)
end)

common.on_few_devices("the gradient by a few reads of a long array", function()
   it("is right", function()
      local gradient = gradient_of(function(a)
         return dew.reduce("sum", "sample(a, 100 * index() + 0.25)", { a = a }, { shape = 3 })
      end, dew.zeros(1e4)):to "cpu"
      assert.same({ 0.75, 0.25, 3 }, { gradient[300], gradient[301], gradient:sum() })
   end)
end)

common.on_each_device("a gradient at the edges", function()
   it("is taken with the default types that the call had", function()
      -- The third element takes the first branch in f64, and the second in f32.
      local choice = "(if index() * 0.1 > 0.3 then 4 * a else 2 * a)"
      local ones, wide = dew.full(3, 1), dew.array({ 1, 2, 3 }, "f64")
      local function check_fold(want, op, text, options)
         local function f(a) return dew.reduce(op, text, { a = a, wide = wide }, options) end
         assert.same(want, gradient_of(f, ones):totable())
      end
      check_fold({ 8, 8, 8 }, "prod", choice, { axis = 1 })
      check_fold({ 0, 0, 0 }, "variance", choice)
      check_fold({ 0, 0, 4 }, "max", choice, { out = dew.zeros(1, "f64") })
      check_fold({ 2, 2, 4 }, "sum", "f32(wide) + " .. choice)
      local function both(a)
         local narrow, other = dew.map(("(%s, wide * %s)"):format(choice, choice), { a = a, wide = wide })
         return narrow:sum() + other:sum()
      end
      assert.same({ 4, 6, 14 }, gradient_of(both, ones):totable())
   end)

   it("goes through a loop from the least integer", function()
      for text, want in pairs {
         ["for i = -2147483647 - 1, -2147483646 with s = a do s * a"] = { 4, 32, 108 },
         ["for i = -2147483647 - 1, 0 with s = 0 while s < 2 * a - 2 do s + a"] = { 0, 1, 2 },
      } do
         assert.same(want, list_of(function(a) return dew.reduce("sum", text, { a = a }) end, { 1, 2, 3 }))
      end
   end)

   it("is that of a product which is itself out of range", function()
      for _, size in ipairs { 1e-200, 1e200 } do
         local gradient = gradient_of(function(a) return a:prod() end, dew.array({ size, -3 * size }, "f64"))
         assert.near(-3, gradient[1] / size, 1e-12)
         assert.near(1, gradient[2] / size, 1e-12)
      end
   end)
end)

describe("the gradient through min", function()
   it("may have a thousand operands", function()
      local terms = {}
      for i = 1, 1000 do terms[i] = ("abs(a - %d)"):format(i) end
      local text = "min(" .. table.concat(terms, ", ") .. ")"
      assert.same({ 1, -1 }, list_of(function(a) return dew.reduce("sum", text, { a = a }) end, { 7.25, 900.75 }))
   end)
end)
