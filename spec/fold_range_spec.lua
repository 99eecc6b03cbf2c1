-- Sums, means and products whose partial results leave the range of their type.
local common = require "spec.support.common"
local dew = require "dew"

local TYPES = { { "f32", largest = 2.0 ^ 127, error = 1e-4 }, { "f64", largest = 2.0 ^ 1023, error = 1e-11 } }
local COUNTS = { 4, 36, 1000, 20012 }

local function assert_close(want, got, case)
   local right = want == got or math.abs(got / want - 1) <= case.error or (want ~= want and got ~= got)
   assert(right, ("%s: %s, not %s"):format(case[1], got, want))
end

-- Checks the op of a flat array: whole, computed, and as each row and each column of a grid.
local function reduces(want, op, x, case)
   local n = #x
   assert_close(want, x[op](x), case)
   assert_close(want, dew.reduce(op, "-(-x * k)", { x = x, k = 1 }), case)
   for axis, grid in ipairs { x:reshape { n, 1 }, x:reshape { 1, n } } do
      for _, others in ipairs { 3, 9 } do
         local whole = dew.map("x", { x = grid }, { shape = axis == 1 and { n, others } or { others, n } })
         for _, got in ipairs(whole[op](whole, { axis = axis }):totable()) do assert_close(want, got, case) end
      end
   end
end

common.on_each_device("a fold of floats", function()
   for _, case in ipairs(TYPES) do
      local type, largest = case[1], case.largest
      local function made(text, n, vars) return dew.map(text, vars, { out = dew.zeros(n, type) }) end

      it("gives the mean of " .. type .. " whose sum overflows", function()
         for _, n in ipairs(COUNTS) do reduces(largest, "mean", dew.full(n, largest, type), case) end
         reduces(largest / 256, "mean", dew.full(1000, largest / 256, type), case)
      end)

      it("gives a sum of " .. type .. " that comes back into range", function()
         for _, n in ipairs(COUNTS) do
            local x = made("if index() == size() then 0 else if 2*index() <= size() then k else -k", n, { k = largest })
            reduces(largest, "sum", x, case)
            local running = dew.scan("sum", "x", { x = x })
            assert.same({ largest, math.huge, largest }, { running[1], running[2], running[n] })
         end
      end)

      it("keeps a true infinity or NaN in a sum of " .. type, function()
         for _, n in ipairs { 4, 1000 } do
            local x = dew.full(n, -largest, type)
            x[3] = math.huge
            reduces(math.huge, "sum", x, case)
            assert.equal(math.huge, dew.scan("sum", "x", { x = x })[n])
            x[n] = -math.huge
            reduces(0 / 0, "mean", x, case)
         end
      end)

      it("gives a product of " .. type .. " that the type holds", function()
         for _, n in ipairs(COUNTS) do
            local vars = { k = largest }
            reduces(1, "prod", made("if 2*index() <= size() then k else 1 / k", n, vars), case)
            reduces(1, "prod", made("if 2*index() <= size() then 1 / k else k", n, vars), case)
            local x = made("if index() == size() then 0 else k", n, vars)
            reduces(0, "prod", x, case)
            local running = dew.scan("prod", "x", { x = x })
            assert.same({ largest, math.huge, 0 }, { running[1], running[n - 1], running[n] })
            x[n] = -1
            reduces(-math.huge, "prod", x, case)
            x[1], x[2] = 0, math.huge
            reduces(0 / 0, "prod", x, case)
         end
      end)

      it("multiplies 20 and 0.05 in turn, in " .. type, function()
         local x = made("if index() % 2 == 1 then 20 else 0.05", 2000)
         local want = (x[1] * x[2]) ^ 1000
         reduces(want, "prod", x, case)
         assert_close(want, dew.scan("prod", "x", { x = x })[2000], case)
         assert.equal(0, dew.range(0, 999, type):prod())
      end)
   end
end)
