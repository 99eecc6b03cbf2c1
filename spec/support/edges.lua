-- Cases for spec/support/runners.lua that the recorded values lack: the edges of integers, casts and floats, and the
-- remaining built-ins. Each result is stated, or worked out here in Lua.
local runners = require "spec.support.runners"

local edges = { integers = {}, casts = {}, halves = {}, floats = {}, functions = {} }

local INF, NAN = math.huge, 0 / 0
local NAMES = { "a", "b", "c" }

local function add(group, expr, types, result, rows)
   local names = table.move(NAMES, 1, #types, 1, {})
   table.insert(group, { expr = expr, names = names, types = types, type = result, rows = rows })
   return group[#group]
end

-- A row for every combination of values from the lists.
local function over(reference, first, second)
   local rows = {}
   for _, a in ipairs(first) do
      for _, b in ipairs(second or { false }) do rows[#rows + 1] = { a, b or nil, want = reference(a, b) } end
   end
   return rows
end

local function bit(truth) return truth and 1 or 0 end
local function single(x) return (("f"):unpack(("f"):pack(x))) end

-- Integers

local LOWEST = { u8 = 0, i8 = -128, i16 = -32768, u16 = 0, i32 = -1 << 31, u32 = 0, i64 = math.mininteger }
local HIGHEST = { u8 = 255, i8 = 127, i16 = 32767, u16 = 65535, i32 = (1 << 31) - 1, u32 = (1 << 32) - 1,
   i64 = math.maxinteger }
local SAMPLES = {
   bool = { 0, 1 },
   u8 = { 0, 1, 7, 128, 255 },
   i32 = { 0, 1, -1, 3, -7, 31, 32, LOWEST.i32, HIGHEST.i32 },
   u32 = { 0, 1, 3, 31, 32, 1 << 31, HIGHEST.u32 },
   i64 = { 0, 1, -1, 3, -7, 63, 64, (1 << 32) + 1, LOWEST.i64, HIGHEST.i64 },
}

local function wrap(name, x)
   return name == "i64" and x or (x - LOWEST[name]) % (HIGHEST[name] - LOWEST[name] + 1) + LOWEST[name]
end

local BINARY = {
   { "a + b", function(a, b) return a + b end },
   { "a - b", function(a, b) return a - b end },
   { "a * b", function(a, b) return a * b end },
   { "a // b", function(a, b) return b == 0 and 0 or a // b end },
   { "a % b", function(a, b) return b == 0 and 0 or math.fmod(a, b) end },
   { "mod(a, b)", function(a, b) return b == 0 and 0 or a % b end },
   { "min(a, b)", math.min },
   { "max(a, b)", math.max },
   { "a & b", function(a, b) return a & b end },
   { "a | b", function(a, b) return a | b end },
   { "xor(a, b)", function(a, b) return a ~ b end },
   { "clamp(a, b, 2)", function(a, b) return math.min(math.max(a, b), 2) end },
}
local UNARY = {
   { "-a", function(a) return -a end },
   { "~a", function(a) return ~a end },
   { "abs(a)", math.abs },
   { "sign(a)", function(a) return a < 0 and -1 or 1 end },
   { "sgn(a)", function(a) return bit(a > 0) - bit(a < 0) end },
   { "floor(ceil(trunc(round(+a))))", function(a) return a end },
}

-- The types of two operands, and the one that they meet in.
for _, types in ipairs { { "i32", "i32", "i32" }, { "i64", "i64", "i64" }, { "u32", "u32", "u32" },
   { "u8", "u8", "i32" }, { "u32", "i32", "i64" }, { "u8", "u32", "u32" }, { "bool", "i64", "i64" } } do
   local left, right, met = table.unpack(types)
   local function binary(expr, result, reference)
      add(edges.integers, expr, { left, right }, result, over(reference, SAMPLES[left], SAMPLES[right]))
   end
   for _, op in ipairs(BINARY) do binary(op[1], met, function(a, b) return wrap(met, op[2](a, b)) end) end
   binary("a < b", "bool", function(a, b) return bit(a < b) end)
   binary("a == b", "bool", function(a, b) return bit(a == b) end)
   for _, op in ipairs(left == right and UNARY or {}) do
      add(edges.integers, op[1], { left }, met, over(function(a) return wrap(met, op[2](a)) end, SAMPLES[left]))
   end
end

for _, left in ipairs { "u8", "i32", "u32", "i64" } do
   local kept, width = left == "u8" and "i32" or left, left == "i64" and 64 or 32
   local function shift_left(a, b) return (b < 0 or b >= width) and 0 or wrap(kept, a << b) end
   local function shift_right(a, b)
      if b < 0 or b >= width then return -bit(a < 0) end
      return a < 0 and ~(~a >> b) or a >> b
   end
   for _, right in ipairs { "i32", "u32", "i64" } do
      add(edges.integers, "a << b", { left, right }, kept, over(shift_left, SAMPLES[left], SAMPLES[right]))
      add(edges.integers, "a >> b", { left, right }, kept, over(shift_right, SAMPLES[left], SAMPLES[right]))
   end
   for _, count in ipairs { -1, 4, (1 << 32) + 1 } do
      add(edges.integers, "a << " .. count, { left }, kept,
         over(function(a) return shift_left(a, count) end, SAMPLES[left]))
   end
end

for _, op in ipairs {
   { "a & b", "bool", function(a, b) return a & b end },
   { "a | b", "bool", function(a, b) return a | b end },
   { "xor(a, b)", "bool", function(a, b) return a ~ b end },
   { "a < b", "bool", function(a, b) return bit(a < b) end },
   { "a + b", "i32", function(a, b) return a + b end },
   { "-a - b", "i32", function(a, b) return -a - b end },
   { "a << b", "i32", function(a, b) return a << b end },
   { "a / (b + 1)", "f32", function(a, b) return a / (b + 1) end },
   { "if a then b else true", "bool", function(a, b) return a == 1 and b or 1 end },
} do
   add(edges.integers, op[1], { "bool", "bool" }, op[2], over(op[3], SAMPLES.bool, SAMPLES.bool))
end

local function stated(expr, types, result, row, want)
   row.want = want
   return add(edges.integers, expr, types, result, { row })
end
stated("a & ~0xff", { "u32" }, "u32", { 0xffffffff }, 0xffffff00)
stated("a + 0xffffffff", { "i32" }, "i32", { 5 }, 4)
stated("a + -2147483648", { "i32" }, "i32", { 0 }, LOWEST.i32)
stated("a + 0x8000000000000000", { "i64" }, "i64", { 1 }, LOWEST.i64 + 1)
stated("a + (1 << 40 >> 38)", { "i32" }, "i32", { 1 }, 5)
stated("1 << a", { "i64" }, "i64", { 40 }, 1 << 40)
stated("a / b", { "i32", "i32" }, "f32", { 7, 2 }, 3.5)
stated("a / 1", { "i64" }, "f64", { (1 << 40) + 1 }, (1 << 40) + 1)
stated("if a > 9 then a else 200", { "u8" }, "u8", { 3 }, 200)
stated("a + a", { "vec4<u8>" }, "vec4<i32>", { { 255, 0, 128, 1 } }, { 510, 0, 256, 2 })
stated("vec4(a.zyx, 255)", { "vec3<u8>" }, "vec4<u8>", { { 1, 2, 3 } }, { 3, 2, 1, 255 })
stated("a // b", { "vec3<i32>", "vec3<i32>" }, "vec3<i32>", { { -7, 1, LOWEST.i32 }, { 2, 0, -1 } },
   { -4, 0, LOWEST.i32 })
stated("1 << a", { "vec3<i32>" }, "vec3<i32>", { { 3, 32, -1 } }, { 8, 0, 0 })
stated("a >> b", { "vec2<i32>", "vec2<i64>" }, "vec2<i32>", { { -8, 8 }, { 1 << 32, 1 } }, { -1, 4 })
stated("~a & 6", { "vec2<u32>" }, "vec2<u32>", { { 2, 0 } }, { 4, 6 })

-- Casts

local REALS = { 0.0, -0.0, 0.75, -0.75, -1.5, 254.5, 255.5, 256, 2 ^ 31 - 128, 2 ^ 31, -2 ^ 31, -2 ^ 31 - 256,
   2 ^ 32 - 256, 2 ^ 32, 2 ^ 62, 2 ^ 63, -2 ^ 63, -2 ^ 64, INF, -INF, NAN }

for _, to in ipairs { "u8", "i8", "i16", "u16", "i32", "u32", "i64" } do
   local function saturate(x)
      if x ~= x then return 0 end
      return x <= LOWEST[to] and LOWEST[to] or x >= HIGHEST[to] and HIGHEST[to] or math.tointeger((math.modf(x)))
   end
   add(edges.casts, to .. "(a)", { "f32" }, to, over(saturate, REALS))
   add(edges.casts, to .. "(a)", { "f64" }, to, over(saturate, { 2 ^ 31 - 0.5, 2 ^ 32 - 1.5, table.unpack(REALS) }))
   add(edges.casts, to .. "(a)", { "vec2" }, ("vec2<%s>"):format(to), { { { NAN, INF }, want = { 0, HIGHEST[to] } } })
   for _, from in ipairs { "bool", "u8", "i32", "u32", "i64" } do
      add(edges.casts, to .. "(a)", { from }, to, over(function(a) return wrap(to, a) end, SAMPLES[from]))
   end
end
for _, from in ipairs { "bool", "u8", "i32", "u32", "i64", "f32", "f64" } do
   local samples = SAMPLES[from] or REALS
   add(edges.casts, "f32(a)", { from }, "f32", over(single, samples))
   add(edges.casts, "f64(a)", { from }, "f64", over(function(a) return a * 1.0 end, samples))
   add(edges.casts, "bool(a)", { from }, "bool", over(function(a) return bit(a ~= 0) end, samples))
   add(edges.casts, "not a", { from }, "bool", over(function(a) return bit(a == 0) end, samples))
   add(edges.casts, "if a then 5 else 6", { from }, "i" .. (from == "i64" and 64 or 32),
      over(function(a) return a ~= 0 and 5 or 6 end, samples))
end

for _, from in ipairs { "i8", "i16", "u16" } do
   local samples = { LOWEST[from], 1, HIGHEST[from] }
   add(edges.casts, "a + a", { from }, "i32", over(function(a) return a + a end, samples))
   add(edges.casts, "f32(a)", { from }, "f32", over(single, samples))
end
add(edges.casts, "bits(a)", { "f32" }, "u32", { { 1.0, want = 0x3f800000 }, { -0.0, want = 0x80000000 } })
add(edges.casts, "bits(a)", { "f64" }, "i64", { { -2.0, want = -1 << 62 }, { 0.1, want = 0x3fb999999999999a } })
add(edges.casts, "frombits(a)", { "u32" }, "f32", { { 0xc0200000, want = -2.5 } })
add(edges.casts, "frombits(a)", { "i64" }, "f64", { { 0x3fb999999999999a, want = 0.1 } })

-- Only HIP and CUDA are sure to have f16.
add(edges.halves, "f32(f16(a))", { "f64" }, "f32", { { 1 + 2 ^ -11, want = 1 }, { 65520, want = INF },
   { 1 + 2 ^ -11 + 2 ^ -40, want = 1 + 2 ^ -10 }, { -3 * 2 ^ -25, want = -2 ^ -23 }, { NAN, want = NAN } })
add(edges.halves, "f16(a) * 2", { "vec2" }, "vec2", { { { 0.1, 65519 }, want = { 0.199951171875, 131008 } } })

-- Floats, and the functions that the recorded values lack

local SPECIALS = { 0.0, -0.0, 0.5, -0.5, 1.25, -1.25, 2.5, -3.5, INF, -INF, NAN }
local NONZERO = { 1.5, -2.0, 7.0, INF, -INF, NAN }

local function negative(x) return x < 0 or 1 / x < 0 end
local function copysign(x, y) return negative(y) and -math.abs(x) or math.abs(x) end
local function floor(x) return x // 1.0 end
local function ignoring_nan(pick) return function(a, b) return a ~= a and b or b ~= b and a or pick(a, b) end end

local M2, M3 = { 4, 2, 7, 6 }, { 2, 0, 1, 1, 3, 2, 1, 1, 4 }
local M4 = { 2, 1, 0, 3, -1, 4, 2, 0, 5, 0, 1, -2, 1, 3, -3, 2 }

-- The determinant of what is left without a row and a column, with its sign.
local determinant
local function cofactor(m, side, row, column)
   local rest = {}
   for i, x in ipairs(m) do
      if (i - 1) % side + 1 ~= row and (i - 1) // side + 1 ~= column then rest[#rest + 1] = x end
   end
   return (-1) ^ (row + column) * determinant(rest, side - 1)
end

function determinant(m, side)
   local sum = side == 0 and 1 or 0
   for row = 1, side do sum = sum + m[row] * cofactor(m, side, row, 1) end
   return sum
end

local function matrix(side, entry)
   local m = {}
   for column = 1, side do
      for row = 1, side do m[#m + 1] = entry(row, column) end
   end
   return m
end

for _, float in ipairs { "f32", "f64" } do
   local rounded = float == "f32" and single or function(x) return x end
   local function exact(expr, reference, first, second, result)
      add(edges.floats, expr, { float, second and float }, result or float, over(reference, first, second))
   end
   exact("floor(a)", floor, SPECIALS)
   exact("ceil(a)", function(a) return -floor(-a) end, SPECIALS)
   exact("trunc(a)", function(a) return copysign(floor(math.abs(a)), a) end, SPECIALS)
   exact("round(a)", function(a) return copysign(floor(math.abs(a) + 0.5), a) end, SPECIALS)
   exact("round(a)", function() return 0.0 end, { 0.5 - (float == "f32" and 2 ^ -25 or 2 ^ -54) })
   exact("round(a)", function(a) return a end, { float == "f32" and 2 ^ 23 + 1 or 2 ^ 52 + 1 })
   exact("fract(a)", function(a) return a - floor(a) end, SPECIALS)
   exact("sign(a)", function(a) return copysign(1, a) end, { 0.0, -0.0, 2.5, -INF })
   exact("sgn(a)", function(a) return a ~= a and a or bit(a > 0) - bit(a < 0) end, SPECIALS)
   exact("saturate(a)", function(a) return a > 1 and 1 or a > 0 and a or 0 end, { 0.5, table.unpack(NONZERO) })
   exact("isnan(a)", function(a) return bit(a ~= a) end, SPECIALS, nil, "bool")
   exact("isinf(a)", function(a) return bit(a == INF or a == -INF) end, SPECIALS, nil, "bool")
   exact("isfinite(a)", function(a) return bit(a - a == 0) end, SPECIALS, nil, "bool")
   exact("-a", function(a) return -a end, SPECIALS)
   exact("a * 0", function(a) return a * 0 end, SPECIALS)
   exact("a + 0", function(a) return a + 0 end, SPECIALS)
   exact("a - a", function(a) return a - a end, SPECIALS)
   exact("a * 0.1", function(a) return rounded(a * rounded(0.1)) end, { 1.0, 3.0 })
   exact("a * (1e60 / 1e59)", function(a) return a * rounded(1e60 / 1e59) end, { 1.0 })
   exact("a / 4", function(a) return a / 4 end, { float == "f32" and 2 ^ -140 or 2 ^ -1060 })
   exact("a * inf()", function(a) return a * INF end, SPECIALS)
   exact("a + nan()", function() return NAN end, { 1.0 })
   exact("a * pi()", function() return rounded(math.pi) end, { 1.0 })
   exact("if a > 0 then 0.1 else 0.2", function(a) return rounded(a > 0 and 0.1 or 0.2) end, SPECIALS)
   exact("if a == a then 1.0 else a", function(a) return a == a and 1 or a end, SPECIALS)
   exact("min(a, b)", ignoring_nan(math.min), NONZERO, NONZERO)
   exact("max(a, b)", ignoring_nan(math.max), NONZERO, NONZERO)
   exact("max(a, nan(), b, -1)", function(a, b) return math.max(-1, a == a and a or -1, b == b and b or -1) end,
      NONZERO, NONZERO)
   exact("a / b", function(a, b) return rounded(a / b) end, SPECIALS, SPECIALS)
   exact("a // b", function(a, b) return a // b end, SPECIALS, SPECIALS)
   exact("a % b", math.fmod, SPECIALS, SPECIALS)
   exact("mod(a, b)", function(a, b) return a % b end, SPECIALS, SPECIALS)
   exact("copysign(a, b)", copysign, SPECIALS, { 0.0, -0.0, 2.0, -INF })
   exact("step(a, b)", function(a, b) return bit(b >= a) end, SPECIALS, SPECIALS)
   exact("le(a, b)", function(a, b) return bit(a <= b) end, SPECIALS, SPECIALS, "bool")
   exact("a ~= b", function(a, b) return bit(a ~= b) end, SPECIALS, SPECIALS, "bool")
   exact("both(a, b)", function(a, b) return bit(a ~= 0 and b ~= 0) end, SPECIALS, SPECIALS, "bool")
   exact("either(a, b)", function(a, b) return bit(a ~= 0 or b ~= 0) end, SPECIALS, SPECIALS, "bool")
   local tiny = float == "f32" and 2 ^ -20 or 2 ^ -40
   exact("fma(a, b, -1)", function() return -tiny * tiny end, { 1 + tiny }, { 1 - tiny })

   -- The signature is the variables' types and then the result's, as they are in f32.
   local function near(expr, signature, row, want)
      local types = {}
      for name in signature:gmatch("%w+") do types[#types + 1] = float == "f64" and runners.widen(name) or name end
      local result = table.remove(types)
      row.want = want
      add(edges.functions, expr, types, result, { row }).approximate = true
   end
   local log, sqrt, sin, cos = math.log, math.sqrt, math.sin, math.cos
   near("asinh(a)", "f32 f32", { 2 }, log(2 + sqrt(5)))
   near("acosh(a)", "f32 f32", { 2 }, log(2 + sqrt(3)))
   near("atanh(a)", "f32 f32", { 0.5 }, log(3) / 2)
   near("expm1(a) / a", "f32 f32", { 2 ^ -60 }, 1)
   near("log1p(a) / a", "f32 f32", { 2 ^ -60 }, 1)
   near("cbrt(a)", "f32 f32", { -27 }, -3)
   near("rsqrt(a)", "f32 f32", { 16 }, 0.25)
   near("hypot(a, b)", "f32 f32 f32", { 3 * 2 ^ 100, 4 * 2 ^ 100 }, 5 * 2 ^ 100)
   near("erf(a)", "f32 f32", { 1 }, 0.8427007929497149)
   near("erfc(a)", "f32 f32", { 1 }, 0.15729920705028513)
   near("a ^ 0", "f32 f32", { NAN }, 1)
   near("a ^ 7 + a ^ -2", "f32 f32", { -1.5 }, (-1.5) ^ 7 + (-1.5) ^ -2)
   near("select(a, b, -b)", "f32 vec2 vec2", { 0, { 1, 2 } }, { -1, -2 })
   near("1 / a - a % 3 + a // 3 + a ^ 2", "vec2 vec2", { { 4, -2 } }, { 0.25 - 1 + 1 + 16, -0.5 + 2 - 1 + 4 })
   near("clamp(a, 0, b)", "vec3 f32 vec3", { { -1, 1, 3 }, 2 }, { 0, 1, 2 })
   near("remap(a, 0, 2, b, 20)", "f32 vec2 vec2", { 1, { 0, 10 } }, { 10, 15 })
   near("vec4(a.bg, 7, a.r) + vec4(1)", "vec3 vec4", { { 1, 2, 3 } }, { 4, 3, 8, 2 })
   near("normalize(a)", "vec2 vec2", { { 0, 0 } }, { NAN, NAN })
   near("refract(a, b, c)", "vec2 vec2 f32 vec2", { { 0.6, -0.8 }, { 0, 1 }, 0.5 }, { 0.3, -sqrt(1 - 0.09) })
   near("refract(a, b, c)", "vec3 vec3 f32 vec3", { { 0.8, -0.6, 0 }, { 0, 1, 0 }, 1.5 }, { 0, 0, 0 })
   for side, m in pairs { [2] = M2, [3] = M3, [4] = M4 } do
      local name, det = "mat" .. side, determinant(m, side)
      local function at(row, column) return m[(column - 1) * side + row] end
      local function of_matrix(expr, entry) near(expr, name .. " " .. name, { m }, matrix(side, entry)) end
      near("det(a)", name .. " f32", { m }, det)
      near("column(a, 2)", name .. " vec" .. side, { m }, table.move(m, side + 1, 2 * side, 1, {}))
      of_matrix("inverse(a)", function(row, column) return cofactor(m, side, column, row) / det end)
      of_matrix("a + transpose(a) / 2", function(row, column) return at(row, column) + at(column, row) / 2 end)
      of_matrix("a - transpose(a)", function(row, column) return at(row, column) - at(column, row) end)
   end
   near("mat2(a, b)", "vec2 vec2 mat2", { { 1, 2 }, { 3, 4 } }, { 1, 2, 3, 4 })
   local huge = float == "f32" and 2 ^ 100 or 2 ^ 1000
   near("abs(a)", "complex f32", { { 3 * huge, 4 * huge } }, 5 * huge)
   near("a / b", "complex complex complex", { { huge, 3 * huge }, { huge, huge } }, { 2, 1 })
   near("a ^ b", "complex complex complex", { { 0, 0 }, { 0, 0 } }, { 1, 0 })
   near("a ^ b", "complex f32 complex", { { 0, 0 }, 2.5 }, { 0, 0 })
   near("a ^ b", "f32 complex complex", { 2, { 0, 1 } }, { cos(log(2)), sin(log(2)) })
   near("a ^ 3", "complex complex", { { 1, 2 } }, { -11, -2 })
   near("sqrt(a)", "complex complex", { { -4, 0 } }, { 0, 2 })
   near("sqrt(a)", "complex complex", { { -4, -0.0 } }, { 0, -2 })
   near("sqrt(a)", "complex complex", { { 0, 0 } }, { 0, 0 })
   near("ln(a)", "complex complex", { { -1, 0 } }, { 0, math.pi })
   near("abs2(a) + a.re - a.im", "complex f32", { { 3, 4 } }, 24)
   near("lerp(a, b, c)", "complex complex f32 complex", { { 0, 4 }, { 8, 0 }, 0.25 }, { 2, 3 })
   near("lerp(1, a, b)", "complex f32 complex", { { 5, 4 }, 0.25 }, { 2, 1 })
   near("distance(a, b)", "quat quat f32", { { 1, 2, 3, 4 }, { 0, 1, 2, 3 } }, 2)
   near("a.xyz * a.w", "quat vec3", { { 1, 2, 3, 4 } }, { 4, 8, 12 })
   near("slerp(a, b, c)", "quat quat f32 quat", { { 0, 0, 0, 1 }, { 0, 0, -sin(1), -cos(1) }, 0.25 },
      { 0, 0, sin(0.25), cos(0.25) })
   local z, w = sin(0.03) / 4, 0.75 + cos(0.03) / 4
   near("slerp(a, b, c)", "quat quat f32 quat", { { 0, 0, 0, 1 }, { 0, 0, sin(0.03), cos(0.03) }, 0.25 },
      { 0, 0, z / sqrt(z * z + w * w), w / sqrt(z * z + w * w) })
end

return edges
