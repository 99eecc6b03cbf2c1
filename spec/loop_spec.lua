-- Loops: what they compute, their types, what is kept out of them, and how a long one is stopped.
local common = require "spec.support.common"
local compilers = require "spec.support.compilers"
local dew = require "dew"
local lists = require "spec.support.lists"
local runners = require "spec.support.runners"

local fails, fn = common.fails, dew.fn

-- A case of an i32 n, whose values differ from one element to the next.
---@param expr string
---@param type string
---@param answer fun(n: integer): number|number[]
---@return table
local function case(expr, type, answer)
   local rows = lists.of(70, function(i)
      local n = i * 7 % 23 - 3
      return { n, want = answer(n) }
   end)
   return { expr = expr, names = { "n" }, types = { "i32" }, type = type, rows = rows }
end

---@param n integer
---@return integer
local function rounds(n) return math.max(n, 0) end

---@param n integer
---@return integer
local function fibonacci(n) return n < 2 and rounds(n) or fibonacci(n - 1) + fibonacci(n - 2) end

---@param n integer
---@return integer
local function triangle(n) return rounds(n) * (n + 1) // 2 end

---@param n integer
---@return integer
local function collatz(n) return n <= 1 and 0 or 1 + collatz(n % 2 == 0 and n // 2 or 3 * n + 1) end

local CASES = {
   case("for i = 1, n with s = 0 do s + i", "i32", triangle),
   case("for i = n, 5 with last = -99 do i", "i32", function(n) return n <= 5 and 5 or -99 end),
   case("for i = -n, n with s = 0 do s + 1", "i32", function(n) return rounds(2 * n + 1) end),
   case("for i = 2147483647 - abs(n), 2147483647 with s = 0 do s + 1", "i32", function(n) return math.abs(n) + 1 end),
   case("for i = 1, 1e1 with s = n while s < 9 do s + 2", "i32", function(n) return n < 9 and 10 - n % 2 or n end),
   case("for i = 1, i64(n) << 40 with s = 0 while i < 4 do s + 1", "i64", function(n) return n > 0 and 3 or 0 end),
   case("for i = 1, 9 with s = n while false do s + 1", "i32", function(n) return n end),
   case("for i = 1, 30 with s = 0 while n - i do i", "i32", function(n) return n > 0 and n - 1 or 30 end),
   case("let (a, b) = for i = 1, n with a = 0, b = 1 do (b, a + b); a", "i32", fibonacci),
   case("let (a, b, c) = for i = 1, n with a = 0, b = 1, c = 2 do (b, c, a); a", "i32",
      function(n) return rounds(n) % 3 end),
   case("let (n, m) = for i = 1, 1 with n = 100, m = n do (n, m); n + m", "i32", function(n) return 100 + n end),
   case([[let (m, k) = for i = 1, 2e9 with m = n, k = 0 while m > 1 do
         if m % 2 == 0 then (m // 2, k + 1) else (3*m + 1, k + 1); k]], "i32", collatz),
   case("for i = 1, n with s = 0 do for j = 1, i with t = s do t + j", "i32",
      function(n) return triangle(n) * (n + 2) // 3 end),
   case("for i = 1, 99 with s = 0 while (for j = 1, i with t = 0 do t + j) <= n do i", "i32",
      function(n) return math.floor((math.sqrt(8 * rounds(n) + 1) - 1) / 2) end),
   case("for i = 1, 3 with s = 0 do s + (for j = 1, n with t = 0 do t + j)", "i32",
      function(n) return 3 * triangle(n) end),
   case([[(for i = 1, n with s = 0 do s + i) * 1000 + (for j = 1, n with t = 0 do t + j)
         + (for i = 1, n with s = 1 do s + i)]], "i32", function(n) return 1002 * triangle(n) + 1 end),
   case("if n > 4 then for i = 1, n with s = 1 do 2 * s else 7", "i32", function(n) return n > 4 and 1 << n or 7 end),
   -- An untyped state takes the type of its next value, and a typed one converts that.
   case("for i = 1, n with s = 0 do s + 0.5", "f32", function(n) return rounds(n) / 2 end),
   case("for i = 1, n with s = 0.1 do s + f64(0)", "f64", function() return 0.1 end),
   case("for i = 1, n with s = 1 do s + vec2(i, 1.0)", "vec2",
      function(n) return { 1 + triangle(n), 1 + rounds(n) } end),
   case("for i = 1, n with z = 1 while abs2(z) < 9 do z + complex(0, 1)", "complex",
      function(n) return { 1, math.min(rounds(n), 3) } end),
   case("let (a, b) = for i = 1, n with a = 0, b = 0 do (b, b + 0.25); a", "f32",
      function(n) return rounds(n - 1) / 4 end),
   case("for i = 1, n with odd = false do not odd", "bool", function(n) return rounds(n) % 2 end),
   case("for i = 1, n with s = i32(0) do i32(s + 1.75)", "i32", rounds),
   case("for i = 1, n with s = u8(0) do u8(s + 200)", "u8", function(n) return rounds(n) * 200 % 256 end),
   case("for i = 1, n with m = mat2(1, 0, 0, 1) do m * mat2(1, 1, 1, 0)", "mat2", function(n)
      return { fibonacci(rounds(n) + 1), fibonacci(n), fibonacci(n), n > 0 and fibonacci(n - 1) or 1 }
   end),
}

---@param depth integer
---@return string
local function nested(depth)
   local text = "s" .. depth .. " + n"
   for level = depth, 1, -1 do
      text = ("for i = 1, %d with s%d = %s do %s"):format(level % 4 == 0 and 2 or 1, level,
         level > 1 and "s" .. level - 1 or "0", text)
   end
   return text
end
table.insert(CASES, case(nested(16), "i32", function(n) return 16 * n end))

common.on_each_device("loops", function()
   it("are right in a map", function() runners.map(CASES) end)

   it("are right in a reduction", function()
      local want = 0
      for n = 1, 1000 do want = want + collatz(n) end
      assert.equal(want, dew.reduce("sum", CASES[12].expr, { n = dew.range(1, 1000) }))
   end)
end)

describe("loops", function()
   it("are right in eval", function() runners.eval(CASES, true) end)

   it("mean the same after tostring", function()
      runners.eval(lists.of(#CASES, function(i)
         return setmetatable({ expr = tostring(dew.parse(CASES[i].expr)) }, { __index = CASES[i] })
      end), true)
   end)

   it("are right in emitted functions", function() runners.emitted(CASES, "sim-hip32") end)

   for target, arch in pairs { cuda = "sm_90", hip = "gfx90a" } do
      it("compile for " .. arch .. " #compilers", function()
         compilers.require(target)
         local all = dew.tuple(table.unpack(lists.of(#CASES, function(i) return CASES[i].expr end)))
         local kernel = dew.emit_kernel(target, "loops", all, { "n: i32[]" })
         local text = runners.source(CASES, target) .. kernel.helpers .. kernel.code
         assert.equal("\127ELF", dew.compile(target, text, { arch = arch }):sub(1, 4))
      end)
   end

   it("nest 16 deep, and no more", function()
      fails(function() dew.parse(nested(17)):eval { n = 1 } end, "limit of 16")
      fails(function() dew.map(nested(17), { n = dew.zeros(1) }) end, "limit of 16")
   end)

   it("have up to 128 states", function()
      local function shifting(count)
         return dew.loop(1, 2, lists.of(count, function(i) return i end), function(_, first, ...)
            local states = { ... }
            table.insert(states, first)
            return table.unpack(states)
         end)
      end
      assert.equal(3, shifting(128):eval())
      fails(function() shifting(129) end, "limit of 128")
   end)

   it("leave 'with', 'while' and 'do' free as names", function()
      local loop = dew.parse("for while = 1, 3 with with = do while do do with + while")
      assert.same({ 16, 16 }, { loop:eval { ["do"] = 10 }, dew.parse(tostring(loop)):eval { ["do"] = 10 } })
   end)

   it("keep their own names apart from those substituted into them", function()
      local loop = dew.parse("for i = 1, 3 with s = 0 do s + i * x"):subs { x = "i + s" }
      assert.same({ "i", "s" }, loop:vars())
      assert.equal(180, dew.parse(tostring(loop)):eval { i = 10, s = 20 })
   end)

   it("explain their mistakes", function()
      for text, message in pairs {
         ["for i = 1, 9, 2 with s = 0 do s"] = "a loop has no step",
         ["for i = 1, 9 do i"] = "expected 'with'",
         ["for i = 1, 9 with s = 0 do s end"] = "have no 'end'",
         ["1 + for i = 1, 9 with s = 0 do s"] = "put it in parentheses",
         ["for i = 1, 9 with i = 0 do i"] = "names 'i' twice",
         ["for i = 1, 9 with a = 0, b = 0 do a"] = "2 states, but its body gives 1 value",
         ["for i = 1, x with s = 0 do s"] = "a loop's bound must be an integer, not f32",
         ["for i = 1, 2.5 with s = 0 do s"] = "2.5 stands where an integer is needed",
         ["for i = 1, 3e9 with s = 0 do s"] = "3000000000 does not fit i32",
         ["for i = 1, 9 with s = x do vec2(s)"] = "the state 's' is f32, but its next value is vec2",
         ["for i = 1, 9 with s = 0 while vec2(s) do s"] = "condition must be a scalar",
         ["for i = 1, 9 with s = 0 do s + dot(s, s)"] = "'dot' cannot take",
      } do
         fails(function() dew.parse(text):type() end, message)
      end
   end)
end)

describe("dew.loop", function()
   it("gives the final states, under its body's names", function()
      local power, last = dew.loop(1, dew.var("n"), { 1, 0 }, function(k, power, last) -- luacheck: no unused
         return 2 * power, k
      end, function(_, power) return fn.lt(power, 100) end)
      assert.same({ 32, 5 }, { power:eval { n = 5 }, last:eval { n = 5 } })
      assert.same({ 128, 7 }, { dew.tuple(power, last):eval { n = 50 } })
      assert.matches("for k = 1, n with power = 1, last = 0 while (power < 100) do", tostring(power), 1, true)
   end)

   it("refuses mistakes", function()
      local function same(_, s) return s end
      local escaped
      local loop = dew.loop(1, 2, { 0 }, function(_, s)
         escaped = s
         return s + 1
      end)
      fails(function() (loop + escaped):eval() end, "used outside that loop")
      fails(function() escaped:eval() end, "used outside that loop")
      fails(function() dew.loop(1, 2, {}, same) end, "at least one state")
      fails(function() dew.loop(1, 2, 0, same) end, "must be a list")
      fails(function() dew.loop(1, 2, { 0 }, "s") end, "a loop's body must be a function")
      fails(function() dew.loop(1, 2, { 0, 0 }, same) end, "2 states, but its body gives 1")
      fails(function() dew.loop(1, 2, { 0 }, same, function(_, s) return s == 0 end) end, "use fn.eq")
      fails(function() dew.loop(1, 2, { 0 }, function() error("my own") end) end, "my own")
      assert.equal("random(1)", tostring(fn.random(1)))
   end)
end)

describe("a kernel's loop", function()
   -- The calls of the library's functions and the loops, in order, with braces for what is inside a loop.
   ---@param text string
   ---@return string
   local function outline(text)
      local code, parts = dew.emit_kernel("hip", "k", text, { "x: f32[]" }).code, {}
      for line in code:match("always_inline%)%) {\n(.-)\n    };"):gmatch("[^\n]+") do
         parts[#parts + 1] = line:match("= (%a+)f%(") or line:match("[{}]$")
      end
      return (table.concat(parts, " "):gsub(" ?fma", ""))
   end

   it("computes once what 'while' and 'do' share", function()
      assert.equal("{ exp }", outline("for i = 1, 9 with s = x while exp(s) < 9 do s + exp(s)"))
      dew.define("tower", { "t" }, "for j = 1, 3 with u = t do log(u + 2 * t) + 1")
      assert.equal("{ { log } }", outline("for i = 1, 9 with s = x while tower(s) < 9 do s + tower(s)"))
   end)

   it("is spared what it does not change", function()
      assert.equal("exp { log { sqrt } }",
         outline("for i = 1, 9 with s = x do for j = 1, 9 with t = s do sqrt(t) + log(s) + exp(x)"))
      assert.equal("{ exp } { log }",
         outline("for i = 1, 9 with s = x do log(s) + (for j = 1, 9 with t = x do exp(t))"))
      assert.matches("expf.*for %(", dew.emit_hip_fn("f", "for i = 1, 9 with s = x do s + exp(x)", { "x" }).code)
   end)
end)

describe("a debug hook", function()
   local ENDLESS = "for i = 1, 2e9 with s = x do for j = 1, 2e9 with t = s do sin(t)"
   local x = dew.zeros(5000)

   -- Gives what `hook` raises from within `action`. A thread of its own keeps the hook away from the test runner.
   ---@param action function
   ---@param hook function
   ---@return any
   local function interrupt(action, hook)
      local thread = coroutine.create(action)
      debug.sethook(thread, hook, "", 50000)
      local finished, fault = coroutine.resume(thread)
      assert.is_false(finished)
      return fault
   end

   it("stops a long map, reduction or eval with its own error", function()
      local threads, fault = dew.config().threads, {}
      finally(function() dew.config { threads = threads } end)
      for _, count in ipairs { 1, 4 } do
         dew.config { threads = count }
         for _, action in ipairs {
            function() dew.map(ENDLESS, { x = x }) end,
            function() dew.reduce("sum", ENDLESS, { x = x }) end,
            function() dew.reduce("sum", "sin(random(1))", nil, { shape = 1 << 33 }) end,
            function() dew.parse(ENDLESS):eval { x = 1 } end,
         } do
            assert.equal(fault, interrupt(action, function() error(fault) end))
            assert.equal(5000, (x + 1):sum())
         end
      end
   end)

   it("may let the call go on, but cannot use dew", function()
      local calls = 0
      assert.matches("a hook cannot use dew", interrupt(function() dew.map(ENDLESS, { x = x }) end, function()
         calls = calls + 1
         if calls == 3 then x:free() end
      end))
      assert.equal(5000, #x)
   end)
end)
