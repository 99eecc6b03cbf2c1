-- Integer division by a constant or a uniform, which kernels do by multiplying.
local common = require "spec.support.common"
local dew = require "dew"

local COUNT = 60 -- of dividends for each divisor
local RANGES = { i32 = { -0x80000000, 0x7fffffff }, u32 = { 0, 0xffffffff } }
local DIVISORS = { 0, 1, 2, 3, 5, 7, 14, 19, 60, 64, 641, 3600, 65535, 65537, 0x3fffffff, 0x40000001, 0x7fffffff, -1,
   -2, -7, -3600, -0x7fffffff, -0x80000000, 0x80000000, 0x80000001, 0xfffffffe, 0xffffffff }

-- The ends of the type, and the neighbours of the multiples that are nearest to those and to zero.
local function dividends(low, high, divisor)
   local values, size = {}, math.max(1, math.abs(divisor))
   local lowest, highest = -(-low // size * size), high // size * size
   for _, near in ipairs { low, high, 0, size, -size, lowest, highest, high // 2 // size * size } do
      for value = math.max(low, near - 2), math.min(high, near + 2) do table.insert(values, value) end
   end
   while #values < COUNT do table.insert(values, math.random(low, high)) end
   return values
end

local function check(type, divisor, values, quotients, remainders)
   local low, high = table.unpack(RANGES[type])
   quotients, remainders = quotients:totable(), remainders:totable()
   for i, value in ipairs(values) do
      local quotient = divisor == 0 and 0 or value // divisor
      local remainder = divisor == 0 and 0 or math.fmod(value, divisor)
      if quotients[i] ~= (quotient > high and low or quotient) or remainders[i] ~= remainder then
         error(("%d by %d in %s gives %d and %d"):format(value, divisor, type, quotients[i], remainders[i]))
      end
   end
end

common.on_each_device("integer division", function()
   for type, range in pairs(RANGES) do
      local divisors, parts, values = {}, {}, {}
      math.randomseed(1)
      for _, divisor in ipairs(DIVISORS) do
         if divisor >= range[1] and divisor <= range[2] then
            table.insert(divisors, divisor)
            table.insert(parts, ("x // (%d), x %% (%d)"):format(divisor, divisor))
            table.move(dividends(range[1], range[2], divisor), 1, COUNT, #values + 1, values)
         end
      end

      it("is exact by a constant " .. type, function()
         local results = { dew.map("(" .. table.concat(parts, ", ") .. ")", { x = dew.array(values, type) }) }
         for i, divisor in ipairs(divisors) do check(type, divisor, values, results[2 * i - 1], results[2 * i]) end
      end)

      it("is exact by a uniform " .. type, function()
         local x, kernel = dew.array(values, type), dew.kernel("(x // d, x % d)", { "x", "d: " .. type })
         for _, divisor in ipairs(divisors) do check(type, divisor, values, kernel(x, divisor)) end
      end)
   end
end)

describe("a GPU's kernel", function()
   it("finds coordinates without dividing", function()
      local kernel = dew.kernel("m + index(1)*index(2)*index(3)", { "m" })
      kernel(dew.zeros { 3, 4, 5 })
      local element = kernel:source("cuda"):match("const auto element.-\n    };")
      assert.matches(">> 32", element, 1, true)
      assert.not_matches(" [/%%] ", element)
   end)
end)
