-- Each limit of the language, at it and past it, and expressions that are large but within them.
local common = require "spec.support.common"
local dew = require "dew"
local extremes = require "bench.extremes"
local host = require "spec.host"
local process = require "spec.support.process"

local fails = common.fails
local x = dew.var("x")

local function sum_of_arrays(count)
   local names, vars = {}, {}
   for i = 1, count do names[i], vars["a" .. i] = "a" .. i, dew.array { i } end
   return table.concat(names, " + "), vars
end

local function tuple(count)
   local parts = {}
   for i = 1, count do parts[i] = "x + " .. i end
   return "(" .. table.concat(parts, ", ") .. ")"
end

describe("the limit", function()
   it("on nesting is 256 levels of any kind", function()
      for _, form in ipairs { { "(", ")" }, { "abs(", ")" }, { "+", "" }, { "1^", "" }, { "if 1 then ", " else 0" },
         { "(let a = ", "; a)" }, { "1 or 1 and 1 | 1 & 1 << 0 + 0 * (", ")" } } do
         local function nested(depth) return form[1]:rep(depth) .. "1" .. form[2]:rep(depth) end
         local result = dew.parse(nested(256)):eval()
         assert.is_true(result == 1 or result == true, form[1])
         fails(function() dew.parse(nested(257)) end, "limit of 256")
         fails(function() dew.parse(nested(5000)) end, "limit of 256")
      end
   end)

   it("on nesting fits a thread's stack of 1 MiB, with whatever follows parsing", function()
      assert.equal("1.0", host.on_stack(os.getenv("DEW_SPEC_SANITIZED") and 4096 or 1024, [[
         local dew = require "dew"
         local vars, result = { x = dew.array({ 1 }, { device = "cpu" }) }, 1
         for _, form in ipairs { { "abs(", ")" }, { "x[i32(", ")]", 128 }, { "(let a = ", "; a)" },
            { "1 or 1 and 1 | 1 & 1 << 0 + 0 * i32(", ")" }, { "for i = 1, 1 with s = (", ") do s", 128 } } do
            local e = dew.parse(form[1]:rep(form[3] or 256) .. "x" .. form[2]:rep(form[3] or 256))
            assert(tostring(e) and dew.emit_kernel("cuda", "k", e, { "x: f32[]" }))
            assert(dew.emit_fn("c", "f", e, { "x" }))
            result = result * dew.reduce("sum", e, vars)
         end
         return dew.parse("diff(slerp(q * x, conj(q), x).x, x)"):grad("q", { q = "quat", x = "f32" }) and result]]))
   end)

   it("on nesting is lower on a small stack, which gives an error and no crash", function()
      assert.matches("too deeply for this thread's stack", process.lua [[
         local code = "return select(2, pcall(require 'dew'.parse, ('abs('):rep(256) .. 'x' .. (')'):rep(256)))"
         print(require "spec.host".on_stack(192, code))]])
   end)

   it("on nesting follows the stack when a Lua state moves from thread to thread", function()
      assert.matches("^true\n[^\n]*too deeply for this thread's stack.*\ntrue$", process.lua [[
         local dew, host = require "dew", require "spec.host"
         for i, kibibytes in ipairs { 4096, 192, 4096 } do
            local text = ("abs("):rep(256) .. i .. (")"):rep(256)
            print(host.move(kibibytes, function() return dew.parse(text) ~= nil end))
         end]])
   end)

   it("on a name is 255 characters, and printing keeps to it", function()
      local name = ("n"):rep(255)
      local e = dew.parse((("let N = N + 1; "):rep(3) .. "N"):gsub("N", name) .. "")
      assert.equal(4, dew.parse(tostring(e)):eval { [name] = 1 })
      for _, text in ipairs { "Nn", "let Nn = 1; 2", "for Nn = 1, 2 with s = 0 do s" } do
         fails(function() dew.parse((text:gsub("N", name))) end, "limit of 255")
      end
      fails(function() dew.var(name .. "n") end, "limit of 255")
   end)

   it("on nesting leaves chains alone", function()
      assert.equal(5000, dew.parse(("let x = x + 1; "):rep(5000) .. "x"):eval { x = 0 })
      assert.equal(7, dew.parse(("if x then 1 else "):rep(5000) .. "7"):eval { x = 0 })
      assert.equal(2.0, dew.parse("x" .. (".yx"):rep(5001) .. ".x"):eval { x = { 1, 2 } })
   end)

   it("on text is 16 MiB", function()
      local text = "1 -- " .. ("."):rep((16 << 20) - 5)
      assert.equal(1, dew.parse(text):eval())
      fails(function() dew.parse(text .. ".") end, "limit of 16777216")
      assert.matches("limit of 16777216", (select(2, dew.check(text .. "."))))
   end)

   it("on operations is a million", function()
      local text = "-x" .. ("+x"):rep(499999)
      assert.equal(499998, dew.parse(text):eval { x = 1 })
      fails(function() dew.parse("-" .. text) end, "limit of 1000000")
   end)

   it("on operations counts what matrices and defined functions expand to", function()
      fails(function() dew.parse("m" .. (" * m"):rep(10000)):type { m = "mat4" } end, "limit of 1000000")
      dew.define("doubling", { "a" }, "sin(a)")
      fails(function()
         for _ = 1, 40 do dew.define("doubling", { "a" }, "doubling(doubling(a))") end
      end, "limit of 1000000")
   end)
end)

describe("an extreme input", function()
   -- A sanitizer or an emulator takes far more address space than that for itself.
   local cap = (os.getenv("DEW_SPEC_SANITIZED") or process.emulator ~= "") and "" or "ulimit -v 1048576; "

   for number, refusal in ipairs(extremes.refusals) do
      it("is refused within 1 GiB: " .. refusal.what, function()
         assert.matches("^false\t.*limit of " .. refusal.limit, process.shell(cap .. "DEW_DEVICE=cpu lua5.4 -e %s",
            ("print(pcall(require 'bench.extremes'.refusals[%d].prepare()))"):format(number)))
      end)
   end

   it("that needs much room for each thread runs on fewer, and can be stopped", function()
      assert.equal("false\tstopped", process.shell(cap .. "DEW_DEVICE=cpu DEW_THREADS=256 lua5.4 -e %s", [[
         local dew, text = require "dew", require "bench.extremes".shapes["values kept alive"](50000)
         local kernel, x = dew.kernel(text, { "x" }), dew.zeros(1e7)
         local call = coroutine.create(function() return kernel(x) end)
         debug.sethook(call, function() error("stopped", 0) end, "", 5000)
         print(coroutine.resume(call))]]))
   end)

   for name, make in pairs(extremes.shapes) do
      it("within the limits keeps its meaning when it is printed: " .. name, function()
         local e, vars = dew.parse(make(2000)), { x = dew.array { 0.001, -0.5 } }
         assert.equal(dew.map(e, vars):bytes(), dew.map(tostring(e), vars):bytes())
      end)
   end
end)

describe("an Expr built step by step", function()
   it("may be 100,000 deep", function()
      local e = x
      for _ = 1, 100000 do e = e + x end
      local text = tostring(e)
      assert.equal(100001, dew.parse(text):eval { x = 1 })
      assert.equal(200002, e:subs { x = 2 }:eval())
      assert.equal(100001, dew.map(e, { x = dew.array { 1 } })[1])
      assert.is_true(#text < 1e6 and #dew.emit_hip(e).helpers < 1e6)
      local held = setmetatable({ e }, { __mode = "v" })
      e = nil -- luacheck: no unused
      collectgarbage()
      assert.is_nil(held[1])
   end)

   it("may square itself 100 times", function()
      local e = x
      for _ = 1, 100 do e = e * e end
      assert.equal(1, dew.parse(tostring(e)):eval { x = -1 })
      for _, emit in ipairs {
         dew.emit_cuda,
         function(formula) return dew.emit_cuda_fn("f", formula, { "x" }) end,
         function(formula) return dew.emit_kernel("cuda", "k", formula, { "x: f32[]" }) end,
      } do
         local long, short = emit(e), emit(x * x)
         assert.is_true(#long.helpers + #long.code - #short.helpers - #short.code < 5000)
      end
      assert.is_true(#tostring(e) < 3000)
   end)
end)

common.on_each_device("a kernel", function()
   it("takes 256 arrays and gives 128 results", function()
      local sum, vars = sum_of_arrays(256)
      local results = { dew.map(("let x = %s; %s"):format(sum, tuple(128)), vars) }
      assert.equal(128, #results)
      for i, result in ipairs(results) do assert.equal(256 * 257 / 2 + i, result[1]) end
      fails(function() dew.map(sum_of_arrays(257)) end, "limit of 256")
      fails(function() dew.map(tuple(129), { x = vars.a1 }) end, "limit of 128")
   end)

   it("sums 20,000 terms", function()
      assert.same({ 20000, -40000 }, dew.map("x" .. (" + x"):rep(19999), { x = dew.array { 1, -2 } }):totable())
   end)

   it("carries values of every width along a very long run, and into and out of a very long loop", function()
      local text = ("let (half, wide, small, big) = (x * 0.5, i64(x) << 40, u8(x), x > 1); let a = x%s;"
         .. "let b = for i = 1, 2 with s = a while s < 1e6 do s%s + half * i;"
         .. "(b%s + a, if big then wide else i64(small))"):format((" + x"):rep(2500), (" + x - i"):rep(1250),
         (" + half"):rep(2500))
      local vars = { x = dew.array { 1, 2, 1000 } }
      local sums, picks = dew.map(text, vars)
      local expected = {}
      for i, v in ipairs { 1, 2 } do expected[i] = 2 * 2501 * v + 1250 * (2 * v - 3) + 1.5 * v + 1250 * v end
      expected[3] = 2 * 2501 * 1000 + 1250 * 1000
      assert.same(expected, sums:totable())
      assert.same({ 1, 2 << 40, 1000 << 40 }, picks:totable())
      assert.same({ expected[1], expected[2] }, dew.filter("x < 3", text, vars):totable())
   end)
end)
