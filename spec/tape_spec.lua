-- How dew.grad behaves: what its function sees, what it refuses, and what it costs.
local common = require "spec.support.common"
local dew = require "dew"
local host = require "spec.host"

local fails, fn = common.fails, dew.fn

local function squares(x) return (x * x):sum() end

-- How far a counter of dew.stats moves.
local function growth(name, action)
   local before = dew.stats()[name]
   action()
   return dew.stats()[name] - before
end

describe("dew.grad", function()
   it("gives a gradient for each argument, in its own type", function()
      local typed = fn.f32(dew.vec2(3, 4))
      local value, by_number, by_vector, by_typed, by_list, by_unused = dew.grad(function(k, v, t, list)
         return k ^ 2 + v.z * v.x + fn.length(t) + list.y
      end, 3, dew.vec3(1, 2, 3), typed, { 7, 8 }, dew.zeros({ 2, 1 }, "complex"))
      assert.same({ 25, 6, "float" }, { value, by_number, math.type(by_number) })
      assert.equal(dew.vec3(3, 0, 1), by_vector)
      assert.equal(typed / 5, by_typed)
      assert.equal(dew.vec2(0, 1), by_list)
      assert.equal("complex[2, 1] on cpu {{(0, 0)}, {(0, 0)}}", tostring(by_unused))
   end)

   it("gives arrays that share no memory, even for one argument given twice", function()
      local x = dew.array { 1, 2 }
      local _, first, second = dew.grad(function(a, b) return (a + b + b + x * a):sum() end, x, x)
      assert.same({ { 2, 3 }, { 2, 2 } }, { first:totable(), second:totable() })
      _, first, second = dew.grad(function(a, b) return squares(a + b) end, x, x)
      first:fill(0)
      assert.same({ { 4, 8 }, { 1, 2 } }, { second:totable(), x:totable() })
   end)

   it("calls its function once, and takes any scalar for the result", function()
      local calls = 0
      assert.same({ 7, 0 }, { dew.grad(function() calls = calls + 1; return 7 end, 1) })
      assert.same({ 1, 7, 0 }, { calls, dew.grad(function() return dew.full({}, 7) end, 1) })
      assert.same({ 2, 1 }, { dew.grad(function(k) return k end, 2) })
      assert.equal(1, select(2, dew.grad(function(x) return x:slice { 2, 2 } end, dew.zeros(3)))[2])
   end)

   it("shows a number, and a whole reduction, as an array of the shape {}", function()
      dew.grad(function(k, x)
         local total = (x * k):sum()
         assert.same({ {}, "f64", 1, "cpu" }, { k.shape, k.type, #k, k.device.name })
         assert.same({ {}, "f32", "f32[] on cpu {0.75}", 0.75 },
            { total.shape, dew.type(total), tostring(total), total:detach()[1] })
         assert.equal(2, dew.reduce("count", "x > 0", { x = x }))
         return total
      end, 0.25, dew.array { 1, 2 })
   end)

   it("fills vectors and complex numbers with a number", function()
      assert.same({ 12, 4 }, { dew.grad(function(k) return dew.full(2, k, "vec2"):components():sum() end, 3) })
      assert.same({ 6, 2 }, { dew.grad(function(k) return dew.zeros(2, "complex"):fill(k):components():sum() end, 3) })
   end)

   it("leaves no array with a gradient, wherever a hook stops it", function()
      local x, stops = dew.array { 1, 2 }, 0
      repeat
         local kept
         local left = stops
         local finished = pcall(coroutine.wrap(dew.grad), function(a)
            kept = a * a
            local total = kept:sum()
            debug.sethook(function()
               left = left - 1
               if left == -1 then error "stop" end
            end, "", 1)
            return total
         end, x)
         assert.equal(4, kept[2])
         stops = stops + 1
      until finished
      assert.is_true(stops > 100)
   end)

   it("computes with those as it would with the numbers", function()
      local x, typed = dew.array { 1, 2, 4 }, dew.kernel("x * dt", { "x", "dt: f32" })
      local function f(k, u)
         local shifted = dew.map("u[index() - 1] * k / total", { u = u, k = k * k, total = u:sum() })
         local ramp = dew.map("k * index()", { k = fn.select(fn.gt(k, 0), k, -k), unused = x })
         assert.same({ "f32", { 3 }, "f32", { 3 } }, { shifted.type, shifted.shape, ramp.type, ramp.shape })
         return (shifted + ramp + typed(u, k)):sum()
      end
      assert.equal(f(0.1, x), (dew.grad(f, 0.1, x)))
      assert.same({ 0.1 ^ 2, 0.2 }, { dew.grad(function(k) return dew.map("k^2", { k = k }):sum() end, 0.1) })
   end)

   it("goes through kernels, Lua functions and a:map", function()
      local kernel = dew.kernel(function(x, k) return x * k, x + k end)
      local _, by_x, by_k = dew.grad(function(x, k)
         local product, sum = kernel(x, k)
         local most = kernel:with { axis = 1 }:reduce("max", x, k)
         return (product + sum):map(function(y) return 2 * y end):sum() + most
      end, dew.array { 1, 2 }, 3)
      assert.same({ { 8, 11 }, 12 }, { by_x:totable(), by_k })
   end)

   it("leaves a detached array out, and gives it the elements as they were", function()
      local _, gradient = dew.grad(function(x)
         local y = 2 * x
         y:detach():fill(0)
         assert.same({ 2, 1 }, dew.map("x[index() - 1]", { x = x:edge "wrap":detach() }):totable())
         return (y * x:detach()):sum()
      end, dew.array { 1, 2 })
      assert.same({ 2, 4 }, gradient:totable())
      assert.same({ true }, dew.array { true }:detach():totable())
   end)

   it("gives a gradient to a new array that it writes", function()
      local writes = {
         function(out, x) dew.map("2 * x", { x = x }, { out = out }) end,
         function(out, x) dew.kernel("x + x + out", { "x", "out" }):into(out, x, out) end,
         function(out, x) out:fill(x * 2) end,
         function(out, x) dew.reduce("sum", "x", { x = x }, { shape = { 2, 2 }, axis = 1, out = out }) end,
         function(out, x) dew.matmul(dew.array { { 2, 0 }, { 0, 2 } }, x, { out = out }) end,
         function(out, x) (2 * x):sort { out = out } end,
      }
      for i, write in ipairs(writes) do
         local out = dew.zeros({ 1, 2 }):reshape { 2 }
         local _, gradient = dew.grad(function(x)
            write(out, x)
            return squares(out)
         end, dew.array { 1, 2 })
         assert.same({ { 8, 16 }, { 2, 4 } }, { gradient:totable(), out:totable() }, i)
      end
   end)

   it("makes ordinary arrays of those that outlive it", function()
      local kept
      dew.grad(function(x)
         kept = x + 1
         return kept:sum()
      end, dew.array { 1, 2 })
      kept[1] = 5
      assert.same({ 5, 3 }, kept:totable())
      assert.same({ 5, 3 }, select(2, dew.grad(function(x) return (x * kept):sum() end, dew.zeros(2))):totable())
   end)

   it("lets its function yield, beside another", function()
      local function start(scale)
         return coroutine.wrap(function()
            return select(2, dew.grad(function(k) return k * coroutine.yield() * scale end, 1))
         end)
      end
      local first, second = start(2), start(3)
      first()
      second()
      assert.same({ 10, 21 }, { first(5), second(7) })
   end)
end)

describe("dew.grad refuses", function()
   local function refuses(text, action)
      fails(function()
         dew.grad(function(x)
            action(x * 2)
            return 0
         end, dew.array { 1, 2 })
      end, "tape_spec.lua:", text)
   end

   it("to read an array that has a gradient", function()
      for _, read in ipairs {
         function(y) return y[1] end,
         function(y) return y:sum():get() end,
         function(y) return y:totable() end,
         function(y) return y:bytes() end,
         function(y) return y:pointer() end,
         function(y) return dew.save("never.npy", y) end,
         function(y) return dew.save("never.npz", { y = y }) end,
         function(y) return dew.array { y:sum() } end,
         function(y) return dew.compare(y, y) end,
         function(y) return dew.show(y) end,
         function(y) dew.zeros(2)[1] = y:sum() end,
      } do
         refuses("a:detach()", read)
      end
      refuses("can only give true or false", function(y) return y:sum() > 0 end)
   end)

   it("to write over one", function()
      for _, write in ipairs {
         function(y) y[1] = 0 end,
         function(y) y:set(1, 0) end,
         function(y) y:view(2):fill(0) end,
         function(y) fn.vec2(y, y).x = 0 end,
         function(y) dew.map("0", nil, { out = y }) end,
         function(y) dew.scatter("sum", 1, "y", { y = y }, { out = { y } }) end,
      } do
         refuses("cannot be written", write)
      end
      local argument = dew.zeros(4)
      fails(function() dew.grad(function(x) argument[2] = 1; return x:sum() end, argument:view(1, 2)) end,
         "argument 2 of dew.grad was written")
      assert.equal(1, (dew.grad(function(x) argument:view(3):fill(1); return x:sum() end, argument:view(1, 2))))
   end)

   it("an output whose memory could be read without the gradient", function()
      local whole = dew.zeros(4)
      refuses("must not share its memory", function(y) whole:view(1, 2):fill(y) end)
      refuses("takes no 'out'", function(y) dew.filter("y > 0", "y", { y = y }, { out = dew.zeros(2) }) end)
      assert.equal(0, whole:sum())
   end)

   it("a call that has no derivative", function()
      for _, name in ipairs { "argsort", "unique", "median", "quantile", "topk", "argmax", "argmin", "count", "any",
         "all" } do
         refuses("'" .. name .. "' has no derivative", function(y) y[name](y) end)
      end
      refuses("scan by 'max' has no derivative", function(y) dew.scan("max", "y", { y = y }) end)
      refuses("scatter by 'min' has", function(y) dew.scatter("min", 1, "y", { y = y }, { out = dew.zeros(1) }) end)
      refuses("a:detach()", function(y) dew.lstsq(y:reshape { 2, 1 }, y) end)
      refuses("a:detach()", function(y) dew.search(y, 1) end)
   end)

   it("a gradient of a gradient, but not one of something else", function()
      refuses("no gradient of a gradient", function(y) dew.grad(squares, y) end)
      refuses("no gradient of a gradient", function(y) dew.grad(function(k) return (k * y):sum() end, 1) end)
      refuses("no gradient of a gradient", function(y) dew.grad(function() return y:sum() end, 1) end)
      assert.same({ 12, 6 }, { dew.grad(function(k) return k * select(2, dew.grad(squares, 3)) end, 2) })
   end)

   it("wrong arguments and results", function()
      fails(function() dew.grad("x^2", 1) end, "must be a function, not the string")
      fails(function() dew.grad(squares, nil) end,
         "argument 2 of dew.grad must be an array, a number or a value, not nil")
      fails(function() dew.grad(squares, 1, dew.range(1, 2)) end, "argument 3 of dew.grad is of i32")
      fails(function() dew.grad(squares, true) end, "is of bool")
      fails(function() dew.grad(function() end, 1) end, "must return one scalar, not nil")
      fails(function() dew.grad(function(k) return k, k end, 1) end, "not 2 values")
      fails(function() dew.grad(function(x) return x end, dew.zeros(2)) end, "not an array of the shape {2}")
      fails(function() dew.grad(function(v) return v end, dew.vec2(1)) end, "not a vec2")
   end)

   it("a mistake in a call as it would outside", function()
      refuses("did you mean 'rate'", function(y) dew.map("y * rat", { y = y, rate = 1 }) end)
      refuses("the lengths differ", function(y) return y + dew.zeros(3) end)
      refuses("cannot take the shapes", function(y) dew.matmul(y, dew.zeros(3)) end)
      refuses("has been freed", function(y) y:free(); return y + 1 end)
   end)
end)

common.on_few_devices("what dew.grad keeps", function(device)
   it("has the elements that a call read, whatever becomes of them", function()
      local _, gradient = dew.grad(function(x)
         local buffer, total = dew.array { 1, 2 }, 0
         for round = 1, 3 do
            local product <close> = dew.map("x * buffer", { x = x, buffer = buffer })
            total = total + product:sum() + (x * buffer):sum()
            if round == 1 then buffer[1] = 10 elseif round == 2 then buffer:fill(100) else buffer:free() end
         end
         return total
      end, dew.zeros(2))
      assert.same({ 222, 208 }, gradient:totable())
   end)

   it("goes back to another device", function()
      local on_host = dew.array({ 1, 2 }, { device = "cpu" })
      local _, gradient = dew.grad(function(x) return squares(x:to(device)) end, on_host)
      assert.equal("f32[2] on cpu {2, 4}", tostring(gradient))
   end)

   it("compiles nothing for new values", function()
      local function run(k)
         dew.grad(function(u, scale)
            local vars = { u = u, k = k, scale = scale }
            return dew.reduce("mean", "sample(u, k * index()) * scale + u[index() + 1]^2", vars)
         end, dew.full(5, k), k)
      end
      run(0.5)
      assert.equal(0, growth("compiles", function() run(0.75) end))
   end)
end)

describe("the cost of dew.grad", function()
   local SIZE = 4 * 10000
   local x = dew.full({ 100, 100 }, 0.5)

   before_each(function() collectgarbage() end)

   it("is one launch for a call's gradients, and one for a chain of operators", function()
      local function launches(f, ...)
         local arguments = { ... }
         return growth("launches", function() dew.grad(f, table.unpack(arguments)) end)
      end
      assert.equal(2, launches(function(a, b) return dew.reduce("sum", "sin(a * b) + a^3", { a = a, b = b }) end, x, x))
      assert.equal(2, launches(function(u) return dew.reduce("sum", "u * u[index(1) - 1, index(2)]", { u = u }) end, x))
      assert.is_true(launches(function(a) return (fn.sin(a * 2 + 1) * 3 - 1):mean() end, x) <= 3)
      assert.equal(0, launches(function(a, b) return fn.sin(a) * b + a end, 1, 2))
   end)

   it("is no more arrays than the pullbacks read", function()
      local function held(text)
         collectgarbage() -- or the last call's value might be freed during this one
         local step, before, most = dew.kernel(text, { "u" }), dew.stats().bytes
         local _, gradient = dew.grad(function(u)
            for _ = 1, 20 do
               local last <close> = u
               u = step(last)
            end
            most = dew.stats().bytes - before
            local last <close> = u
            return last:sum()
         end, x)
         assert.is_true(dew.stats().bytes - before < SIZE + 100)
         gradient:free()
         return most / SIZE
      end
      assert.equal(1, held "0.5 * (u + u[index(1) + 1, index(2)])")
      assert.equal(20, held "sin(u)")
   end)

   it("is nothing once its function has raised", function()
      local before, escaped = dew.stats().bytes
      local thrown = {}
      assert.equal(thrown, select(2, pcall(dew.grad, function(a)
         local y <close> = dew.map("exp(a)", { a = a })
         escaped = dew.map("y * y", { y = y })
         error(thrown)
      end, x)))
      assert.near(math.exp(1), escaped[1], 1e-6)
      escaped:free()
      assert.equal(before, dew.stats().bytes)
      x[1] = 0.5
      assert.equal(1, select(2, dew.grad(squares, x))[1])
   end)
end)

describe("dew.grad in a host", function()
   it("is right under a cap on rounds, which counts before it launches", function()
      assert.equal("f32[3] on cpu {3, 2, 1}", host.run [[
         local dew = require "spec.embed".open { rounds = 1000 }
         dew.use("cpu")
         local _, gradient = dew.grad(function(a)
            return dew.reduce("sum", "for i = 1, index() with s = 0 do s + a[i]", { a = a })
         end, dew.zeros(3))
         return tostring(gradient)]])
   end)

   it("is right if the host changes what it has lent, and hands the host no array with a gradient", function()
      local embed = require "spec.embed"
      local memory = dew.array { 1, 2 }
      local lent = embed.lend(embed.inspect(memory))
      local _, gradient = dew.grad(function(a)
         local total = (a * lent):sum()
         memory:fill(7)
         fails(function() assert(embed.inspect(a)) end, "a:detach()")
         return total
      end, dew.zeros(2))
      assert.same({ 1, 2 }, gradient:totable())
      lent:free()
   end)
end)
