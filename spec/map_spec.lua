local common = require "spec.support.common"
local dew = require "dew"
local lists = require "spec.support.lists"

local fails, flat, fn = common.fails, lists.flat, dew.fn

local function counting(count) return dew.range(1, count, "f32") end

-- How much `action` adds to one of dew.stats().
local function growth(name, action)
   local before = dew.stats()[name]
   action()
   return dew.stats()[name] - before
end

local function names(count) return lists.of(count, function(i) return "v" .. i end) end

common.on_each_device("map", function(device)
   it("is right at every length round a group, a warp, a block and a tile", function()
      for _, count in ipairs { 1, 2, 3, 4, 5, 31, 32, 33, 63, 64, 65, 255, 257, 511, 513, 1023, 1025, 140001 } do
         local result = dew.map("k * x + y", { k = 2, x = counting(count), y = counting(count) })
         assert.equal(device, result.device.name)
         assert.is_true(dew.linspace(3, 3 * count, count):bytes() == result:bytes(), "length " .. count)
      end
   end)

   it("reads and writes views at any alignment, and nothing beside them", function()
      local x = counting(80)
      for from = 1, 4 do
         for to = 2, 5 do
            local out = dew.zeros(80)
            dew.map("k * x + y", { k = 2, x = x:view(from, from + 69), y = x:view(1, 70) },
               { out = out:view(to, to + 69) })
            assert.same(lists.of(80, function(i)
               return i >= to and i < to + 70 and 2 * (i - to + from) + i - to + 1 or 0
            end), out:totable())
         end
      end
   end)

   it("takes text, an Expr or a Lua function, and each gives the same kernel", function()
      local k, x, y = dew.vars("k", "x", "y")
      local vars, calls = { k = 2, x = counting(3), y = counting(3), unused = "ignored" }, 0
      assert.same({ 3, 6, 9 }, flat(dew.map("k * x + y", vars)))
      assert.equal(0, growth("compiles", function()
         assert.same({ 3, 6, 9 }, flat(dew.map(k * x + y, vars)))
         assert.same({ 3, 6, 9 }, flat(dew.map(function(k, x, y) -- luacheck: ignore 431
            calls = calls + 1
            return k * x + y
         end, vars)))
      end))
      assert.equal(1, calls)
   end)

   it("is a method too, of an expression with one variable of any name, or none", function()
      assert.same({ 1, 4, 9 }, flat(counting(3):map("t * t")))
      assert.same({ 1, 4, 9 }, flat(counting(3):map(function(v) return v * v end)))
      local a = counting(2)
      dew.use("cpu")
      assert.same({ 7, 7 }, flat(a:map("7")))
      assert.equal(device, a:map("7").device.name)
      fails(function() a:map("7", { shape = 5 }) end, "5", "2")
   end)

   it("gives a tuple's results from one launch", function()
      local vars = { x = counting(2), v = { 1, 2 }, z = dew.complex(0, 1), on = true, wide = fn.f64(0.1) }
      local results
      assert.equal(1, growth("launches", function()
         results = { dew.map("(x * v, x * z, on and x > 1, wide * x, i64(x) << 40, 5)", vars) }
      end))
      assert.same({ "vec2", "complex", "bool", "f64", "i64", "i32" },
         lists.of(6, function(i) return results[i].type end))
      assert.same({ { 1, 2, 2, 4 }, { 0, 1, 0, 2 }, { false, true }, { 0.1, 0.2 }, { 1 << 40, 2 << 40 }, { 5, 5 } },
         lists.of(6, function(i) return flat(results[i]) end))
   end)

   for _, types in ipairs {
      { "u8", "vec2<u8>", "vec3<u8>", "vec4<u8>" },
      { "f32", "f64", "i32", "i64", "u32", "u8", "vec2", "vec3", "vec4", "vec3<i32>" },
      { "mat2", "mat3", "mat4", "mat3<f64>", "complex", "complex<f64>", "quat", "vec3<f64>", "vec4<i64>", "vec2<u32>" },
   } do
      it("moves elements of " .. table.concat(types, " "), function()
         local kernel = dew.kernel("(" .. table.concat(names(#types), ", ") .. ")", names(#types))
         for first = 1, 2 do
            local inputs = lists.of(#types, function(which)
               local count = 70 * #flat(dew.zeros(1, types[which]))
               return dew.array(lists.of(count, function(i) return (7 * i + which) % 251 end), types[which]):view(first)
            end)
            local results = { kernel(table.unpack(inputs)) }
            for i, input in ipairs(inputs) do
               assert.equal(types[i], results[i].type)
               assert.equal(input:bytes(), results[i]:bytes())
            end
         end
      end)
   end

   it("takes any byte but zero in a bool array as true", function()
      local same, number = dew.map("(b, b + b)", { b = dew.frombytes("\0\1\2\255", "bool") })
      assert.equal("\0\1\1\1", same:bytes())
      assert.same({ 0, 2, 2, 2 }, flat(number))
   end)

   it("converts results to float and wider integer outputs", function()
      local out = lists.of(6, function(i) return dew.zeros(1, ({ "f64", "f32", "f32", "i64", "u32", "f64" })[i]) end)
      local results = { dew.map("(x, d, i, i, b, 0.1)", {
         x = dew.array { 0.5 }, d = dew.array({ 1 + 2 ^ -40 }, "f64"),
         i = dew.range(-3, -3), b = dew.range(255, 255, "u8"),
      }, { out = out }) }
      for i = 1, 6 do assert.is_true(rawequal(out[i], results[i])) end
      assert.same({ 0.5, 1, -3, -3, 255, 0.1 }, lists.of(6, function(i) return out[i][1] end))
   end)

   it("broadcasts an array of one element, even from inside the output", function()
      local x = counting(4)
      dew.map("k * x + y", { k = x:view(2, 2), x = x, y = x }, { out = x })
      assert.same({ 3, 6, 9, 12 }, flat(x))
   end)

   it("takes its length from shape or out when no variable is an array", function()
      assert.same({ 1.5, 1.5 }, flat(dew.map("t + 1", { t = 0.5 }, { shape = 2 })))
      assert.same({ 1.5, 1.5, 1.5 }, flat(dew.map("t + 1", { t = 0.5 }, { out = dew.zeros(3) })))
      dew.use("cpu")
      assert.equal(device, dew.map("t + 1", { t = 0.5 }, { shape = { 2 }, device = device }).device.name)
   end)

   it("writes over its inputs as if every read came first", function()
      local count = 5000
      for _, shift in ipairs { 0, 1, -1, 4, -700 } do
         local all = counting(count + 1400)
         local x = all:view(701, 700 + count)
         dew.map("k * x + y", { k = 2, x = x, y = x }, { out = all:view(701 + shift, 700 + shift + count) })
         assert.same(lists.of(#all, function(i)
            return i > 700 + shift and i <= 700 + shift + count and 3 * (i - shift) or i
         end), all:totable())
      end
      local a, b = counting(count), dew.zeros(count)
      dew.map("(b, a)", { a = a, b = b }, { out = { a, b } })
      assert.is_true(a:bytes() == dew.zeros(count):bytes() and b:bytes() == counting(count):bytes())
   end)

   it("launches and compiles nothing for no elements", function()
      local before = dew.stats()
      local v, b = dew.map("(vec2(x, y) / 17, x > y)", { x = dew.zeros(0), y = counting(1) })
      assert.same({ 0, "vec2", 0, "bool" }, { #v, v.type, #b, b.type })
      assert.same({ before.launches, before.compiles }, { dew.stats().launches, dew.stats().compiles })
   end)

   it("compiles once for a thousand values of a variable", function()
      local x, out = counting(2), dew.zeros(2)
      local function run(t) assert.equal(2 * t + 19, dew.map("x * t + 19", { x = x, t = t }, { out = out })[2]) end
      assert.equal(1, growth("compiles", function() for i = 1, 1000 do run(i / 4) end end))
      assert.is_true(growth("compiles", function() for i = 1, 10 do run(i) end end) <= 1)
   end)

   it("takes any names for its variables", function()
      local x = counting(2)
      assert.same({ 6, 10 }, flat(dew.map("double + i * n + threadIdx + sinf",
         { double = x, i = x, n = 2, threadIdx = x, sinf = 2 })))
   end)

   it("takes 256 input arrays and gives 128 results, with more values than fit a GPU's arguments", function()
      local vars, parts = {}, {}
      for i = 1, 128 do
         vars["a" .. i], vars["b" .. i], vars["k" .. i] = dew.range(i, i + 1), dew.range(1, 2), -i
         parts[i] = ("a%d + b%d * k%d"):format(i, i, i)
      end
      local results = { dew.map("(" .. table.concat(parts, ", ") .. ")", vars) }
      assert.equal(128, #results)
      for i, result in ipairs(results) do assert.same({ 0, 1 - i }, result:totable()) end
      vars.extra = vars.a1
      fails(function() dew.map("(extra + " .. table.concat(parts, ", ") .. ")", vars) end, "257", "limit of 256")
      fails(function() dew.map("(1, " .. table.concat(parts, ", ") .. ")", vars) end, "limit of 128")
   end)

   it("refuses bad arguments, and leaves the output as it was", function()
      local x, out = counting(3), counting(3)
      local elsewhere = x:to(device == "cpu" and "sim-cuda" or "cpu")
      local function refuses(expr, vars, ...) fails(function() dew.map(expr, vars, { out = out }) end, ...) end
      refuses("x + y", { x = x, y = counting(2) }, "'x' has 3 elements, but 'y' has 2")
      refuses("x + y", { x = x, y = elsewhere }, "'y' is on " .. elsewhere.device.name, "'x' is on " .. device)
      refuses("x", { x = counting(4) }, "output 1 has 3")
      refuses("speed", { sped = x }, "'speed' has no value", "did you mean 'sped'?")
      refuses("x", { x = "1" }, "the variable 'x' must be an array or a value")
      refuses("x", { x = { 1, 2, 3, 4, 5 } }, "see dew.array")
      refuses("(x, x)", { x = x }, "2 results", "1 output")
      refuses("vec2(x, x)", { x = x }, "vec2 cannot go into an array of f32")
      refuses("i + big", { i = dew.range(1, 3), big = 1 << 40 }, "1099511627776 does not fit i32")
      fails(function() dew.map("(x, x)", { x = x }, { out = { out, out } }) end, "outputs 1 and 2 overlap")
      assert.same({ 1, 2, 3 }, flat(out))
   end)
end)

describe("map", function()
   it("asks for a cast where an output could lose a result", function()
      for from, to in pairs { f32 = "i64", i64 = "i32", i32 = "u32", u32 = "i32", u8 = "bool" } do
         fails(function() dew.map("x", { x = dew.zeros(2, from) }, { out = dew.zeros(2, to) }) end,
            ("%s cannot go into an array of %s"):format(from, to), to .. "(...)")
      end
   end)

   it("refuses a malformed call", function()
      local x = dew.zeros(2)
      fails(function() dew.map() end, "an expression must be")
      fails(function() dew.map("x", x) end, "the variables must be a table")
      fails(function() dew.map("x", { x = 1 }) end, "'shape' or 'out' is needed")
      fails(function() dew.map("x", { x = x }, { output = x }) end, "unknown option 'output'")
      fails(function() dew.map("x", { x = x }, { out = 1 }) end, "an output must be an array")
      fails(function() dew.map("x", { x = x }, { out = {} }) end, "the list of outputs is empty")
      fails(function() dew.map("x", { x = x }, { device = "sim-cuda" }) end, "'x' is on cpu", "sim-cuda")
      fails(function() x:map("a + b") end, "one variable", "'a' and 'b'")
      fails(function() dew.map(function() end) end, "returned nothing")
      fails(function() dew.map(function(...) return ... end) end, "named parameters")
      fails(function() dew.map(load(string.dump(function(v) return v end, true)), { v = x }) end, "stripped")
   end)

   it("keeps a bounded number of kernels, and those in use stay", function()
      local x = counting(1)
      local function add(constant) assert.equal(1 + constant, dew.map("x + " .. constant, { x = x })[1]) end
      add(70000)
      assert.equal(600, growth("compiles", function()
         for i = 1, 600 do
            add(70000 + i)
            add(70000)
         end
      end))
      assert.equal(1, growth("compiles", function() add(70001) end))
   end)

   it("follows one expression through more argument types than it remembers", function()
      local types = { "f32", "f64", "i32", "i64", "u32", "vec2", "vec3", "vec4", "complex", "quat", "mat2" }
      for _ = 1, 2 do
         for _, type in ipairs(types) do
            local x = dew.array(lists.of(12, function(i) return i end), type)
            assert.same(lists.of(12, function(i) return 2 * i end), flat(dew.map("x + x", { x = x })))
         end
      end
   end)
end)

common.on_each_device("a kernel", function(device)
   local axpy = dew.kernel("k * x + y", { "k", "x", "y" })

   it("binds by position, and is typed at each call", function()
      assert.same({ 3, 6 }, flat(axpy(2, counting(2), counting(2))))
      assert.same({ 12, 14 }, flat(dew.kernel("k * x + y", { "y", "k", "x" })(10, 2, dew.range(1, 2))))
      assert.equal("i32", axpy(2, dew.range(1, 2), 10).type)
   end)

   it("traces a Lua function once, even without its names, and steps arrays in place", function()
      local step = dew.kernel(load(string.dump(function(p, v, dt) return p + v * dt, v * 0.5 end, true)))
      local p, v = dew.zeros(5, "vec3"), dew.full(5, dew.vec3(0, 4, 8))
      for _ = 1, 2 do assert.same({ p, v }, { step:into({ p, v }, p, v, 0.25) }) end
      assert.same({ { 0, 1.5, 3 }, { 0, 1, 2 } }, { flat(p[5]), flat(v[5]) })
   end)

   it("makes no garbage with into", function()
      local x, out = counting(8), dew.zeros(8)
      local outs, sized = { out }, axpy:with { shape = 8 }
      local function run(times)
         for i = 1, times do
            axpy:into(out, i + 0.5, x, x)
            sized:into(outs, i + 0.5, x, x)
         end
      end
      collectgarbage("stop")
      finally(function() collectgarbage("restart") end)
      run(1)
      local bytes, before = dew.stats().bytes, collectgarbage("count")
      run(50)
      local after = collectgarbage("count")
      assert.equal(before, after)
      assert.equal(bytes, dew.stats().bytes)
      assert.equal(51.5 * 8, out[8])
   end)

   it("reduces", function()
      assert.equal(18, axpy:reduce("sum", 2, counting(3), counting(3)))
   end)

   it("takes options from with, which leaves it as it was", function()
      local next, out = dew.kernel("t + 1", { "t" }), dew.zeros(2)
      local options = { shape = 3 }
      local sized = next:with(options)
      options.shape = 9
      dew.use("cpu")
      local result = sized:with { device = device }(0.5)
      assert.same({ device, { 1.5, 1.5, 1.5 } }, { result.device.name, flat(result) })
      assert.equal(4.5, sized:reduce("sum", 0.5))
      assert.equal(out, next:with { out = out }(0.5))
      assert.same({ 1.5, 1.5 }, flat(out))
      fails(function() next(0.5) end, "'shape' or 'out' is needed")
   end)

   it("converts a value to its parameter's fixed type, and so compiles once", function()
      local scale = dew.kernel("x * dt - 23", { "x: f32[]", "dt: f64" })
      local x = counting(1)
      assert.equal(1, growth("compiles", function()
         for _, dt in ipairs { 1, 0.1, fn.i32(3) } do
            assert.equal((type(dt) == "number" and dt or 3) - 23, scale(x, dt)[1])
         end
      end))
      fails(function() scale(dew.range(1, 2), 1) end, "'x' is declared f32[], but it is an array of i32")
      fails(function() scale(1, 1) end, "'x' is declared f32[], but it is not an array")
      fails(function() scale(x, { 1, 2 }) end, "'dt' is declared f64, but a vec2")
   end)
end)

describe("a kernel", function()
   local add = dew.kernel(function(a, b) return a + b end)

   it("prints its parameters", function() assert.matches("^kernel%(a, b%) ", tostring(add)) end)

   it("refuses a malformed call", function()
      local x = dew.zeros(2)
      fails(function() dew.kernel("x + y", { "x" }) end, "'y' is not among the parameters")
      fails(function() dew.kernel("x", { "x", "x" }) end, "'x' is given twice")
      fails(function() dew.kernel("x", { "x: real" }) end, "unknown type 'real'")
      fails(function() dew.kernel("x") end, "the parameters must be a list")
      fails(function() add(x) end, "takes 2 arguments, not 1")
      fails(function() add(x, x, x) end, "takes 2 arguments, not 3")
      fails(function() add(x, nil) end, "'b' must be an array or a value")
      fails(function() add:into(1, x, x) end, "an output must be an array")
      fails(function() add.into(x, x, x) end, "call the method with ':'")
      fails(function() add:reduce("total", x, x) end, "unknown op 'total'")
      fails(function() add:with { size = 1 } end, "unknown option 'size'")
   end)
end)
