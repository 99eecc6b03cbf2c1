-- Holds dew.grad against central differences, in f64.
local assert = require "luassert"
local dew = require "dew"

local slopes = {}

local STEP = 1e-6

local function scalars_of(array) return array.type == "f64" and array or array:components() end

-- An array of f64 components between -1 and 2, made on the CPU so that a simulated device compiles nothing for it.
function slopes.draw(shape, type)
   type = (not type or type == "f64") and "f64" or type .. "<f64>"
   local parts = {}
   for i = 1, #dew.zeros(shape, { type = type, device = "cpu" }):bytes() // 8 do
      parts[i] = ("d"):pack(math.random() * 3 - 1)
   end
   return dew.frombytes(table.concat(parts), { type = type, shape = shape })
end

local function on_cpu(value) return type(value) == "number" and value or value:to("cpu") end

local function value_at(f, arguments, which, offset)
   local moved = table.move(arguments, 1, #arguments, 1, {})
   local own = on_cpu(arguments[which]) + offset
   moved[which] = type(own) == "number" and own or own:to(arguments[which].device)
   local value = f(table.unpack(moved))
   return type(value) == "number" and value or value[1]
end

-- Gives the slope along a random direction by the gradient, that by differences, and how far apart the two may be; or
-- nothing if there is a kink near.
local function slopes_along(f, arguments, which, gradient)
   local is_number, argument = type(gradient) == "number", arguments[which]
   local direction = is_number and 1 or slopes.draw(argument.shape, (argument.type:gsub("<.*", ""))):to("cpu")
   local function at(steps) return value_at(f, arguments, which, direction * (steps * STEP)) end
   local above, middle, below = at(1), at(0), at(-1)
   local slope, bend = (above - below) / (2 * STEP), math.abs(above - 2 * middle + below) / STEP
   local is_smooth = bend <= 1e-3 * (1 + math.abs(slope)) and math.abs(middle) < 1e4
   if not is_smooth then return end
   local got = is_number and gradient or (scalars_of(gradient:to("cpu")) * scalars_of(direction)):sum()
   return got, slope, 2e-6 * (1 + math.abs(slope)) + bend
end

-- Gives how many of the arguments, which are numbers or arrays of f64, were at a smooth point and so could be checked.
function slopes.count(what, f, ...)
   local arguments, results, checked = { ... }, { dew.grad(f, ...) }, 0
   local value = f(...)
   value = type(value) == "number" and value or value[1]
   if value == value then assert.equal(value, results[1], what) end
   for i, argument in ipairs(arguments) do
      local gradient = results[1 + i]
      if type(argument) ~= "number" then
         assert.same({ argument.type, argument.shape }, { gradient.type, gradient.shape }, what)
      end
      local got, want, tolerance = slopes_along(f, arguments, i, gradient)
      if got then
         assert.near(want, got, tolerance, ("%s, argument %d"):format(what, i))
         checked = checked + 1
      end
   end
   return checked
end

function slopes.check(what, f, ...) assert.equal(select("#", ...), slopes.count(what, f, ...), what) end

-- A scalar to which every element of an array matters, and each by a different amount.
function slopes.weigh(array)
   local scalars = scalars_of(array)
   local weights = dew.map("sin(f64(index()) * 1.7) + 0.3", nil, { shape = scalars.shape, device = "cpu" })
   return dew.reduce("sum", "x * weights", { x = scalars, weights = weights:to(array.device) })
end

-- As `check`, for a function that gives an array.
function slopes.check_array(what, f, ...)
   slopes.check(what, function(...) return slopes.weigh(f(...)) end, ...)
end

return slopes
