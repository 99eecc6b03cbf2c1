-- Habits from Lua, C and NumPy that would give a wrong result in silence. Each is an error that says what to write.
local common = require "spec.support.common"
local dew = require "dew"

local fails, fn = common.fails, dew.fn

describe("a Lua boolean", function()
   local a, x = dew.array { 0, 1, 2 }, dew.var "x"
   local CALLS = {
      ["a condition beside an array"] = function(flag) return fn.select(flag, 5, a) end,
      ["an operand beside an array"] = function(flag) return a * flag end,
      ["an operand beside an Expr"] = function(flag) return x * flag end,
      ["a branch"] = function(flag) return fn.select(fn.gt(x, 0), flag, 1) end,
      ["a map's expression"] = function(flag) return dew.map(flag, { a = a }) end,
      ["that of a:map"] = function(flag) return a:map(flag) end,
      ["a reduction's"] = function(flag) return dew.reduce("count", flag, { a = a }) end,
      ["a scan's"] = function(flag) return dew.scan("sum", flag, { a = a }) end,
      ["a filter's condition"] = function(flag) return dew.filter(flag, "a", { a = a }) end,
      ["a scatter's value"] = function(flag) return dew.scatter("sum", "1", flag, {}, { out = a, shape = 1 }) end,
      ["a kernel's body"] = function(flag) return dew.kernel(flag, { "x" }) end,
      ["a definition"] = function(flag) return dew.define("slip", { "x" }, flag) end,
      ["a part of a tuple"] = function(flag) return dew.tuple(x, flag) end,
      ["a substitute"] = function(flag) return x:subs { x = flag } end,
      ["an index"] = function(flag) return x:at(flag) end,
      ["a loop's start"] = function(flag) return dew.loop(1, 2, { flag }, function(_, s) return s end) end,
      ["source text"] = function(flag) return dew.emit("c", flag) end,
   }
   for title, call in pairs(CALLS) do
      it("is refused as " .. title, function()
         for _, flag in ipairs { a == 0, a ~= 0 } do fails(function() call(flag) end, "Lua boolean", "fn.eq") end
      end)
   end

   it("serves as a variable's value, and among plain values", function()
      assert.same({ 0, 1, 2 }, dew.map("if keep then a else 9", { a = a, keep = true }):totable())
      assert.equal(2, fn.select(false, 1, 2))
      assert.same({ true, true, true }, dew.map(dew.parse "true", { a = a }):totable())
   end)
end)

describe("a recorded function", function()
   local a = dew.array { 0, 1, 2 }

   it("may not give a test to Lua's if, and or not", function()
      local SLIPS = {
         function(x) if fn.gt(x, 1) then return x else return -x end end,
         function(x) return fn.gt(x, 0) and fn.lt(x, 2) end,
         function(x) return fn.isnan(x) and 0 or x end,
         function(x) return (fn.gt(x, 0) & fn.lt(x, 2)) and x or 0 end,
         function(x) return dew.loop(1, 2, { x }, function(_, s) return not fn.eq(s, 1) and s or 0 end) end,
      }
      for _, slip in ipairs(SLIPS) do
         fails(function() a:map(slip) end, "never used", "fn.select", "fn.both")
         fails(function() dew.kernel(slip) end, "never used")
      end
      fails(function() a:map(function(x) return x > 2 end) end, "fn.gt", "fn.select", "fn.both")
   end)

   it("may use a test anywhere", function()
      local result = a:map(function(x)
         local positive = fn.gt(x, 0)
         local count = dew.reduce("count", fn.lt(dew.var "y", 2), { y = a })
         return dew.loop(1, count, { x }, function(_, s) return fn.select(positive, s + 1, s) end)
      end)
      assert.same({ 0, 3, 4 }, result:totable())
   end)

   it("leaves nothing behind after an error", function()
      fails(function() a:map(function(x) error(fn.gt(x, 0) and "stop") end) end, "stop")
      fn.gt(dew.var "x", 0)
      assert.same({ 1, 2, 3 }, a:map(function(x) return x + 1 end):totable())
   end)
end)

describe("text", function()
   local function refused(text, types, hint) common.refused(hint, dew.check(text, types)) end

   it("refuses Lua's 'test and a or b'", function()
      refused("x > 2 and x or 0", nil, "if c then a else b")
      refused("x > 2 and x < 3 and 1 or 0", nil, "if c then a else b")
      refused("x > 2 and 1 or x > 1 and 2 or 3", nil, "if c then a else b")
      for _, text in ipairs { "a and b or c", "a > 1 and b > 1 or c", "a > 1 and b or c > 1" } do
         assert.equal("bool", dew.check(text))
      end
   end)

   it("refuses '^' among bits", function()
      local types = { h = "u32", g = "u32", n = "i32", k = "i32" }
      for _, text in ipairs { "h ^ (h >> 16)", "h ^ g", "h ^ 61", "n ^ 0x5bd1", "(n << 5) ^ n" } do
         refused(text, types, "'xor(a, b)', or 'pow(a, b)'")
      end
      for _, text in ipairs { "h ^ 2", "2 ^ (h & 7)", "n ^ k", "h ^ 0.5", "pow(h, h >> 16)" } do
         assert.equal("f32", dew.check(text, types))
         assert.equal("f32", dew.check(tostring(dew.parse(text)), types))
      end
      local h = dew.array({ 2 }, "u32")
      fails(function() return h ^ h end, "xor")
      assert.equal(4, fn.pow(h, h)[1])
   end)

   it("refuses a comment that has no space", function()
      refused("x * 2 --half", nil, "a space after '--'")
      for _, text in ipairs { "a--b", "a - -b", "a - -b --\n", "a + --b" } do
         assert.equal(3, dew.parse(text):eval { a = 1, b = 2 })
      end
   end)

   it("refuses a literal index below 1", function()
      local m = dew.zeros { 2, 2 }
      for _, text in ipairs { "m[0]", "m[-1]", "m[1, 0]" } do
         fails(function() dew.map(text, { m = m }) end, "count from 1", "a[len(a)]")
      end
      fails(function() dew.map(dew.var("m")[-1], { m = m }) end, "count from 1")
   end)

   it("names what stands for NumPy's functions", function()
      refused("where(x > 0, x, 0)", nil, "select")
      refused("x / sum(x)", nil, "dew.reduce")
      refused("cumsum(x)", nil, "dew.scan")
   end)
end)

describe("a message", function()
   it("lists only the ops that the call takes", function()
      local a = dew.zeros(2)
      fails(function() dew.scan("add", "a", { a = a }) end, "(the ops are sum prod min max)")
      fails(function() dew.scatter("add", "1", "a", { a = a }, { out = a }) end, "(the ops are sum min max set)")
   end)

   it("gives the sign of a remainder", function()
      assert.matches("the sign of a", tostring(dew.help "%"))
      assert.matches("the sign of b", tostring(dew.help "mod"))
   end)
end)

describe("a call that has only an indexed array", function()
   local vars = { m = dew.array { { 1, 2, 3 }, { 4, 5, 6 } } }

   it("asks for a shape where the array's cannot be meant", function()
      fails(function() dew.map("m[index(2), index(1)]", vars) end, "{2, 3}", "run to 3 along axis 1", "'shape'")
      fails(function() dew.map("let i = index(); m[i, 2]", vars) end, "run to 6 along axis 1", "'shape'")
      fails(function() dew.reduce("sum", "m[index(1), 2]", vars) end, "nothing depends on its axis 2", "'shape'")
      fails(function() dew.scan("sum", "for i = 1, len(m) with s = 0 do s + m[i]", vars) end, "its axis 1")
      assert.equal(7, dew.reduce("sum", "m[index(1), 2]", vars, { shape = 2 }))
      assert.same({ { 1, 4 }, { 2, 5 }, { 3, 6 } },
         dew.map("m[index(2), index(1)]", vars, { out = dew.zeros { 3, 2 } }):totable())
   end)

   it("takes its shape for a stencil, a reversal or a square's transpose", function()
      assert.same({ { 2, 3, 3 }, { 5, 6, 6 } }, dew.map("m[index(1), index(2) + 1]", vars):totable())
      assert.same({ { 6, 5, 4 }, { 3, 2, 1 } }, dew.map("m[len(m) + 1 - index()]", vars):totable())
      assert.same({ { 1, 3 }, { 2, 4 } }, dew.array { { 1, 2 }, { 3, 4 } }:map("m[index(2), index(1)]"):totable())
      assert.same({ { 1, 2 } }, dew.array { { 1, 2 } }:map("m[1, index(2)]"):totable())
      assert.equal(6, #dew.map("m[1 + i32(6 * random(1))]", vars))
   end)
end)
