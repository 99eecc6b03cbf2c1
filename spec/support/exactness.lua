-- Cases for spec/support/runners.lua in which a careless evaluation rounds too soon, or in too narrow a type. Each
-- result is stated, or worked out by Lua, which compares an integer with a float exactly.
local cases = {}

local NAMES = { "a", "b", "c" }

local function add(expr, types, result, rows)
   local names = table.move(NAMES, 1, #types, 1, {})
   table.insert(cases, { expr = expr, names = names, types = types, type = result, rows = rows })
end

local function single(x) return (("f"):unpack(("f"):pack(x))) end

local function rows_of(values, make)
   local rows = {}
   for i, value in ipairs(values) do rows[i] = make(value) end
   return rows
end

-- Equal products cancel, and a blend reaches its ends.

local FRACTIONS = {}
for i = 1, 24 do FRACTIONS[i] = single(i / 7.3 + 0.3) end

for _, float in ipairs { "f32", "f64" } do
   local suffix = float == "f64" and "<f64>" or ""
   local twins = rows_of(FRACTIONS, function(x) return { x, x, want = 0 } end)
   for _, expr in ipairs { "sqrt(a*a - b*b)", "a*a + -b*b", "(2*a)*(2*a) - 4*a*b" } do
      add(expr, { float, float }, float, twins)
   end
   local pairs_of_vectors = rows_of(FRACTIONS, function(x) return { { x, 0.7 }, { x, 0.7 }, want = 0 } end)
   add("det(mat2(a, b))", { "vec2" .. suffix, "vec2" .. suffix }, float, pairs_of_vectors)
   add("(a * conj(b)).im", { "complex" .. suffix, "complex" .. suffix }, float, pairs_of_vectors)
   add("cross(a, b)", { "vec3" .. suffix, "vec3" .. suffix }, "vec3" .. suffix,
      rows_of(FRACTIONS, function(x) return { { x, 0.7, 1.1 }, { x, 0.7, 1.1 }, want = { 0, 0, 0 } } end))
   local ends = {}
   for _, x in ipairs(FRACTIONS) do
      table.insert(ends, { 1000, x, 1, want = x })
      table.insert(ends, { x, 1000, 0, want = x })
      table.insert(ends, { x, x, 0.3, want = x })
   end
   add("lerp(a, b, c)", { float, float, float }, float, ends)
end

local scaled = rows_of(FRACTIONS, function(x) return { x, single(x * single(1e10)), want = 0 } end)
add("a*1e10 - b", { "f32", "f32" }, "f32", scaled)
add("a*1e10 + -b", { "f32", "f32" }, "f32", scaled)
add("b + a*-1e10", { "f32", "f32" }, "f32", scaled)
add("a^-2", { "f32" }, "f32", { { 2.0 ^ 70, want = 2.0 ^ -140 } })

-- Complex division at zero and infinity, by Annex G of C99.

local INF, NAN = math.huge, 0 / 0
add("a / b", { "complex", "complex" }, "complex", {
   { { 1, 0 }, { INF, INF }, want = { 0.0, -0.0 } },
   { { 3e38, 3e38 }, { INF, NAN }, want = { 0, 0 }, off = { 0, 0 } },
   { { 1, -2 }, { 0, 0 }, want = { INF, -INF } },
   { { INF, 1 }, { 2, 0 }, want = { INF, 0.5 } },
   { { INF, NAN }, { 2, 1 }, want = { INF, -INF } },
   { { 0, 0 }, { 0, 0 }, want = { NAN, NAN } },
   { { INF, 0 }, { INF, 1 }, want = { NAN, NAN } },
   { { 3e38, 3e38 }, { 3e38, 3e38 }, want = { 1, 0 } },
})

-- In a derivative, a factor that is exactly zero wins over an infinity.

for expr, x in pairs {
   ["1 / (1 + exp(-a))"] = -200, ["sqrt(max(a, 0))"] = -1, ["saturate(a)^0.45"] = -1, ["acos(clamp(a, -1, 1))"] = 1.5,
   ["exp(-a^4)"] = 1e20, ["log(a - a)"] = 2, ["max(a, 0) * exp(-a)"] = -200, ["diff(tanh(a), a)"] = 200,
   ["length(vec2(sqrt(a), 1))"] = 0, ["sqrt(max(vec2(a, 2*a), 0)).y"] = -1, ["sqrt(complex(max(a, 0), 0)).re"] = -1,
   ["for i = 1, 2 with s = max(a, 0) do sqrt(s)"] = -1,
   ["max(a, 0) * (a * a)"] = -1e30, ["atan(exp(a))"] = 89, ["1 / sqrt(1 + exp(a))"] = 300,
   ["tanh(log(1 + exp(a)))"] = 100,
} do
   add(("diff(%s, a)"):format(expr), { "f32" }, "f32", { { x, want = 0, off = { 0 } } })
end

add("diff(a / b, a)", { "f64", "f32" }, "f64", { { 1, 3, want = 1 / 3 } })
add("diff(diff(a^b, a), b)", { "f64", "f64" }, "f64", { { 2, 0, want = 0.5 } })

-- An integer beside an untyped float.

local INTEGERS = {
   u8 = { 0, 199, 200, 201, 255 },
   i32 = { -1 << 31, -16777217, -1, 0, 200, 16777216, 16777217, 123456789, 999999999, 1000000000, (1 << 31) - 1 },
   u32 = { 0, 16777217, 999999999, 2999999999, 3000000000, (1 << 32) - 1 },
   i64 = { math.mininteger, -16777217, 999999999, 999999999999999999, 1000000000000000001, math.maxinteger },
}
local FLOATS = {
   { "1e9", 1e9 }, { "16777216.5", 16777216.5 }, { "-16777216.5", -16777216.5 }, { "200.000001", 200.000001 },
   { "3e9", 3e9 }, { "1e18", 1e18 }, { "2.0^63", 2.0 ^ 63 }, { "-inf()", -math.huge }, { "nan()", 0 / 0 },
}

-- One bit for each comparison.
local ALL_TESTS = "(a < F) + 2*(a <= F) + 4*(F < a) + 8*(a >= F) + 16*(a == F) + 32*(F != a)"
local function all_tests(n, f)
   local bits = 0
   for i, holds in ipairs { n < f, n <= f, f < n, n >= f, n == f, f ~= n } do
      if holds then bits = bits | 1 << i - 1 end
   end
   return bits
end

for _, integer in ipairs { "u8", "i32", "u32", "i64" } do
   for _, float in ipairs(FLOATS) do
      local rows = rows_of(INTEGERS[integer], function(n) return { n, want = all_tests(n, float[2]) } end)
      add(("i32(%s)"):format(ALL_TESTS:gsub("F", float[1])), { integer }, "i32", rows)
   end
end

add("step(1e9, a)", { "i32" }, "f32", { { 999999999, want = 0 }, { 1000000000, want = 1 } })
add("a % 1e6", { "i32" }, "f32", { { 123456789, want = 456789 }, { -123456789, want = -456789 } })
add("mod(a, 1e6)", { "i32" }, "f32", { { 123456789, want = 456789 }, { -123456789, want = 543211 } })
add("a // 1e6", { "i32" }, "f32", { { 122999999, want = 122 }, { -123000001, want = -124 } })
add("a % 2.5", { "u32" }, "f32", { { 4000000001, want = 1 } })
add("3e9 % a", { "i32" }, "f32", { { 123456789, want = 3000000000 % 123456789 } })
add("a % 10.0^3", { "i64" }, "f64", { { (1 << 60) + 1, want = ((1 << 60) + 1) % 1000 } })
add("a // 0.0", { "i32" }, "f32", { { 7, want = math.huge } })
add("a % 1e6", { "vec2<i32>" }, "vec2", { { { 123456789, 987654321 }, want = { 456789, 654321 } } })

-- A loop's states widen, and its counter has the width of its bounds.

add("for i = 1, 3 with s = a do s + a", { "u8" }, "i32", { { 200, want = 800 } })
add("for i = 1, 3 with s = a do u8(s + a)", { "u8" }, "u8", { { 200, want = 32 } })
add("for i = 1, 2 with s = a do s / 2", { "i32" }, "f32", { { 3, want = 0.75 } })
add("for i = 1, 1 with s = a do s + b", { "f32", "f64" }, "f64", { { 1, 1e-12, want = 1 + 1e-12 } })
add("for i = 1, 1 with s = a do b", { "u32", "i32" }, "i64", { { 1, -5, want = -5 } })
add("for i = a, b with s = 0 do s + (i - a + 1)", { "i64", "i64" }, "i64", {
   { 3000000000, 3000000010, want = 66 },
   { math.maxinteger - 2, math.maxinteger, want = 6 },
   { math.mininteger, math.mininteger, want = 1 },
   { 1 << 32, 1, want = 0 },
})
add("for i = a, b with s = 0 do s + i", { "u32", "u32" }, "i64", { { 3000000000, 3000000001, want = 6000000001 } })
add("for i = 1, 3 with s = 0 while i <= b do s + (for j = a, a + i with t = 0 do t + j)", { "i64", "i32" }, "i64", {
   { 1 << 40, 3, want = (9 << 40) + 10 },
   { 1 << 40, 1, want = (2 << 40) + 1 },
})

return cases
