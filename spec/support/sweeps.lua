-- Seeded cases for spec/support/runners.lua, over the whole range of a float type: the built-ins that have a body, and
-- the derivative rules. Rows whose right result the type cannot hold are left out.
local big = require "spec.big"
local lists = require "spec.support.lists"
local references = require "spec.support.references"
local runners = require "spec.support.runners"

local ROWS = 64
local FLOATS = {
   f32 = { format = "f", lowest = -149, highest = 127, error = 4e-5 },
   f64 = { format = "d", lowest = -1074, highest = 1023, error = 1e-12 },
}

local float, shared -- the type that is being drawn, and an exponent for the numbers of this row, or nil

local function rounded(x) return (float.format:unpack(float.format:pack(x))) end
local function signed(x) return math.random(2) == 1 and x or -x end

-- Each end of the range, and each place where a square leaves it, is as likely as all the rest.
local function exponent()
   local centre = ({ float.lowest + 10, float.highest, float.lowest // 2 + 8, float.highest // 2, 0 })[math.random(7)]
   local drawn = centre and centre + math.random(-10, 3) or math.random(float.lowest, float.highest)
   return math.max(float.lowest, math.min(drawn, float.highest))
end

-- The ways to draw an argument.

local function positive() return rounded((1 + 0.999 * math.random()) * 2.0 ^ (shared or exponent())) end
local function any() return signed(positive()) end
local function angle() return rounded(signed(7 * math.random())) end
local function above_one() return rounded(1.000001 + positive()) end
local function within_one()
   return rounded(signed(math.random(2) == 1 and math.random() or 1 - 2 ^ -math.random(20)))
end
-- Up to where its exponential leaves the range, and a little further.
local function logarithm()
   return rounded(signed(float.highest * (0.6 + 0.5 * math.random() ^ 4) * math.random() ^ 0.2))
end
local function either(a, b) return function() return math.random(2) == 1 and a() or b() end end
local function several(count, draw) return function() return lists.of(count, draw) end end

local function unit(count)
   return function()
      local v = references.normalize(lists.of(count, function() return big.set(angle()) end))
      return lists.of(count, function(i) return rounded(big.tonumber(v[i])) end)
   end
end

local function near_circle()
   local turn, radius = either(angle, within_one)() ^ 3, 1 + signed(2 ^ -math.random(2, 60))
   return { rounded(radius * math.cos(turn)), rounded(radius * math.sin(turn)) }
end

-- A well-conditioned matrix, whose rows and columns are then scaled, or else the whole of it.
local function matrix(side)
   return function()
      local scales = lists.of(2 * side, function() return (shared or exponent()) // 2 end)
      return lists.of(side * side, function(i)
         local column, row = (i - 1) // side + 1, (i - 1) % side + 1
         local entry = signed(row == column and 1 + math.random() / 2 or 0.05 + math.random() / 5)
         return rounded(entry * 2.0 ^ scales[row] * 2.0 ^ scales[side + column])
      end)
   end
end

-- A power that lands anywhere in the range, and most often near its ends.
local base
local function power_base()
   base = either(positive, function() return rounded(1 + within_one() / 64) end)()
   return base
end
local function power_exponent()
   return rounded(either(angle, function() return exponent() / math.log(base, 2) end)())
end

-- Each is an expression, its reference, and a shape and a way to draw each of its arguments a, b, ... The error of a
-- component is relative to the largest, unless `each` is set.
local BODIES = {
   { "fract(a)", "fract", { any } },
   { "mod(a, b)", "mod", { any }, { any } },
   { "inverse_lerp(a, b, c)", "inverse_lerp", { any }, { any }, { any } },
   { "smoothstep(a, b, c)", "smoothstep", { any }, { any }, { any } },
   { "remap(a, 0, b, 0, c)", function(x, b, d) return references.remap(x, 0, b, 0, d) end, { any }, { any }, { any } },
   { "length(a)", "length", { several(2, any), "vec2" }, slope = true },
   { "length(a)", "length", { several(3, any), "vec3" }, slope = true },
   { "length(a)", "length", { several(4, any), "quat" }, slope = true },
   { "distance(a, b)", "distance", { several(4, any), "vec4" }, { several(4, any), "vec4" } },
   { "normalize(a)", "normalize", { several(3, any), "vec3" }, each = true },
   { "normalize(a)", "normalize", { several(4, any), "quat" }, each = true },
   { "reflect(a, b)", "reflect", { several(3, any), "vec3" }, { unit(3), "vec3" } },
   { "refract(vec2(0, -1), vec2(0, 1), 1) + refract(vec2(1, 0), a, b)", function(n, eta)
      local bent = references.refract({ big.set(1), big.set(0) }, n, eta)
      return { bent[1], bent[2] - 1 }
   end, { unit(2), "vec2" }, { positive } },
   { "rotate2d(a, b)", "rotate2d", { several(2, any), "vec2" }, { angle } },
   { "rotate3d(a, b, c)", "rotate3d", { several(3, any), "vec3" }, { unit(3), "vec3" }, { angle } },
   { "rotate(a, b)", "rotate", { several(3, any), "vec3" }, { unit(4), "quat" } },
   { "axis_angle(a, b)", "axis_angle", { several(3, any), "vec3" }, { angle } },
   { "inverse(a)", "quat_inverse", { several(4, any), "quat" } },
   { "inverse(a)", "matrix_inverse", { matrix(2), "mat2" }, each = true },
   { "inverse(a)", "matrix_inverse", { matrix(3), "mat3" }, each = true, looser = 100 },
   { "inverse(a)", "matrix_inverse", { matrix(4), "mat4" }, each = true, looser = 100 },
   { "abs(a)", "length", { several(2, any), "complex" }, slope = true },
   { "arg(a)", "arg", { several(2, any), "complex" }, slope = true, few_digits = true },
   { "polar(a, b)", "polar", { any }, { angle }, each = true },
   { "a / b", "complex_div", { several(2, any), "complex" }, { several(2, any), "complex" },
      each = true, looser = 10, few_digits = true },
   { "exp(complex(a, b))", function(a, b) return references.complex_exp { a, b } end,
      { logarithm }, { either(angle, any) }, each = true },
   { "log(a)", "complex_log", { either(several(2, any), near_circle), "complex" }, each = true },
   { "sqrt(a)", "complex_sqrt", { several(2, any), "complex" }, each = true },
}

-- The derivative of each is taken by each argument.
local RULES = {
   { "a / b", "div", { any }, { any }, few_digits = true },
   { "a ^ b", "pow", { power_base }, { power_exponent }, looser = 10 },
   { "atan2(a, b)", "atan2", { any }, { any }, few_digits = true },
   { "hypot(a, b)", "hypot", { any }, { any } },
   { "inverse_lerp(0, a, b)", function(b, v) return v / b end, { any }, { any }, few_digits = true },
}
for draw, names in pairs {
   [any] = "sin cos tan atan asinh cbrt abs",
   [positive] = "log log2 log10 log1p sqrt rsqrt",
   [either(logarithm, angle)] = "exp exp2 expm1 sinh cosh",
   [either(angle, function() return logarithm() / 2 end)] = "tanh",
   [function() return rounded(signed(math.sqrt(math.abs(logarithm())))) end] = "erf",
   [function() return rounded(math.sqrt(math.abs(logarithm()))) end] = "erfc",
   [within_one] = "asin acos atanh",
   [above_one] = "acosh",
} do
   for name in names:gmatch("%S+") do table.insert(RULES, { name .. "(a)", name, { draw } }) end
end
for _, power in ipairs { -9, -2, -0.5, 0.01, 0.45, 2, 7, 100 } do
   local function root()
      return rounded(math.min(positive() ^ (1 / math.max(1, math.abs(power - 1))), 2 ^ float.highest))
   end
   table.insert(RULES, { "a ^ " .. power, function(a) return a ^ power end, { root } })
end
table.sort(RULES, function(a, b) return a[1] < b[1] end)

local function listed(value) return type(value) == "table" and value or { value } end

local function widened(value)
   if type(value) == "number" then return big.set(value) end
   return lists.of(#value, function(i) return big.set(value[i]) end)
end

-- The step is so short that a difference is as good as the derivative.
local function slope_of(reference, arguments, moved, part)
   local holder, key = arguments, moved
   if part then holder, key = arguments[moved], part end
   local x = holder[key]
   local step = (big.abs(x) < 1 and big.abs(x) or 1) * big.set(2 ^ -100)
   local here = reference(table.unpack(arguments))
   holder[key] = x + step
   return (reference(table.unpack(arguments)) - here) / step
end

-- A denormal argument has few digits, and a quotient of it that is divided again need have no more.
local function coarseness(row)
   local most = 0
   for _, argument in ipairs(row) do
      for _, part in ipairs(listed(argument)) do most = math.max(most, 2.0 ^ float.lowest / math.abs(part)) end
   end
   return most
end

-- Nil if the type cannot hold the result.
local function draw_row(sweep, result_of)
   shared = math.random(2) == 1 and exponent() or nil
   local row = lists.of(#sweep - 2, function(i) return sweep[i + 2][1]() end)
   local exact = listed(result_of(lists.of(#row, function(i) return widened(row[i]) end)))
   local want, largest = lists.of(#exact, function(i) return big.tonumber(exact[i]) end), 0
   for _, part in ipairs(want) do
      if part ~= part or math.abs(part) > 1.999 * 2.0 ^ float.highest then return nil end
      largest = math.max(largest, math.abs(part))
   end
   local error = float.error * (sweep.looser or 1)
   if sweep.few_digits then error = error + coarseness(row) end
   row.want = want
   row.off = lists.of(#want, function(i)
      local size = sweep.each and math.abs(want[i]) or largest
      return size * error + 2.0 ^ (float.lowest + 4)
   end)
   return row
end

local function make_case(sweep, name, expr, result_of)
   local case = { expr = expr, names = { table.unpack({ "a", "b", "c" }, 1, #sweep - 2) }, types = {}, rows = {} }
   for i in ipairs(case.names) do
      local shape = sweep[i + 2][2] or "f32"
      case.types[i] = name == "f64" and runners.widen(shape) or shape
   end
   while #case.rows < ROWS do case.rows[#case.rows + 1] = draw_row(sweep, result_of) end
   return case
end

local function reference_of(sweep) return references[sweep[2]] or sweep[2] end

-- Gives the cases of the bodies, and those of the rules.
return function(name, seed)
   local bodies, rules = {}, {}
   float = FLOATS[name]
   math.randomseed(seed)
   for _, sweep in ipairs(BODIES) do
      local reference = reference_of(sweep)
      local function value_at(values) return reference(table.unpack(values)) end
      table.insert(bodies, make_case(sweep, name, sweep[1], value_at))
      if sweep.slope then
         local shape, count = sweep[3][2], runners.COUNTS[sweep[3][2]]
         local expr = ("let t = 0.0; diff(let a = a + %s(t%s); %s, t)"):format(shape, (", 0"):rep(count - 1), sweep[1])
         local function slope_at(values) return slope_of(reference, values, 1, 1) end
         table.insert(rules, make_case(sweep, name, expr, slope_at))
      end
   end
   for _, sweep in ipairs(RULES) do
      for moved = 1, #sweep - 2 do
         local expr = ("diff(%s, %s)"):format(sweep[1], ("ab"):sub(moved, moved))
         table.insert(rules, make_case(sweep, name, expr, function(values)
            return slope_of(reference_of(sweep), values, moved)
         end))
      end
   end
   return bodies, rules
end
