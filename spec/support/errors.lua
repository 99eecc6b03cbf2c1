-- Usage: errors.lua COUNT | errors.lua all
-- Prints the worst error of each math function on the CPU against MPFR: for the special values and a seeded sample
-- of COUNT arguments, or for every f32 argument of the functions that are inlined.
local accuracy = require "spec.accuracy"
local dew = require "dew"

local of_one = [[sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 expm1 log log2 log10 log1p cbrt
   erf erfc sqrt rsqrt]]
local of_two = "pow atan2 hypot fmod"
local inlined = "sin cos tan asin acos atan sinh cosh tanh exp exp2 expm1 log log2 log1p erf rsqrt"
local formats = { f32 = "f", f64 = "d" }

local specials = { 0 / 0 }
for _, value in ipairs { 0.0, 0.5, 1, 2, 3, 2 ^ -1074, 2 ^ -1022, 2 ^ -149, 2 ^ -126, 2 ^ 15, 2 ^ 30, 88.7, 89.4, 103.9,
   709.7, 710.4, 745.1, 0x1.fffffep127, 0x1.fffffffffffffp1023, math.huge } do
   table.move({ value, -value }, 1, 2, #specials + 1, specials)
end

local function signed(value) return math.random(2) == 1 and value or -value end

-- Any bits; the usual ranges; near 1; near the zeros of the sine and the cosine; whole numbers.
local samplers = {
   function(format) return (format:unpack(("i8"):pack(math.random(0)))) end,
   function() return signed(2 ^ (math.random() * 24 - 13)) end,
   function() return signed(math.random() * 4) end,
   function() return 1 + signed(2 ^ (math.random() * -30)) end,
   function() return signed(math.floor(2 ^ (math.random() * 32)) * math.pi / 2) end,
   function() return math.random(-40, 40) end,
}

local function sample(type, count)
   local format, xs, ys = formats[type], {}, {}
   local function add(x, y) xs[#xs + 1], ys[#ys + 1] = format:pack(x), format:pack(y) end
   for _, x in ipairs(specials) do
      for _, y in ipairs(specials) do add(x, y) end
   end
   for _ = 1, count do add(samplers[math.random(#samplers)](format), samplers[math.random(#samplers)](format)) end
   return table.concat(xs), table.concat(ys)
end

local function measure(name, type, xs, ys, worst)
   local vars = { x = dew.frombytes(xs, type), y = dew.frombytes(ys, type) }
   local results <close> = dew.map(name .. (of_one:find("%f[%w]" .. name .. "%f[%W]") and "(x)" or "(x, y)"), vars)
   local worse = { accuracy.worst(name, type, results:bytes(), xs, ys, worst and worst[1] or -1) }
   return worse[1] and worse or worst
end

local function report(name, type, worst)
   print(("%-6s %s %5.2f ULP at %.17g %.17g"):format(name, type, table.unpack(worst)))
end

dew.use("cpu")
if arg[1] == "all" then
   local step, worst = 1 << 20, {}
   local offsets = dew.range(0, step - 1, "i64")
   for first = 0, 0xffffffff, step do
      local xs = dew.map("u32(first + offsets)", { first = first, offsets = offsets }):bytes()
      for name in inlined:gmatch("%w+") do worst[name] = measure(name, "f32", xs, xs, worst[name] or { 0.5, 0, 0 }) end
   end
   for name in inlined:gmatch("%w+") do report(name, "f32", worst[name]) end
   return
end
math.randomseed(1)
for _, type in ipairs { "f32", "f64" } do
   local xs, ys = sample(type, tonumber(arg[1]))
   for name in (of_one .. " " .. of_two):gmatch("%w+") do report(name, type, measure(name, type, xs, ys)) end
end
