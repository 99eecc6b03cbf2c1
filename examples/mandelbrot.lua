-- The Mandelbrot set as text, and its area. Each point leaves the loop as soon as it escapes.
-- Usage: mandelbrot.lua [WIDTH [ROUNDS]]
local dew = require "dew"

local width, rounds = tonumber(arg[1] or 2000), tonumber(arg[2] or 1000)
local corner, span = dew.complex(-2.25, 1.25), dew.vec2(3, 2.5)

-- How many rounds the centre of each cell lasts.
local escape = dew.kernel([[
   let cell = vec2(index(2) - 0.5, index(1) - 0.5) / vec2(size(2), size(1)) * span;
   let c = corner + complex(cell.x, -cell.y);
   let (z, lasted) = for i = 1, rounds with z = c, lasted = 0 while abs2(z) <= 4 do (z*z + c, i);
   lasted
]], { "corner", "span", "rounds" })

local shades = " .:-=+*#%@"
local picture = dew.map("1 + i32(9.5 * log(1 + lasted) / log(1 + rounds))",
   { lasted = escape:with { shape = { 31, 78 } }(corner, span, rounds), rounds = rounds })
for _, row in ipairs(picture:totable()) do
   for column, shade in ipairs(row) do row[column] = shades:sub(shade, shade) end
   print(table.concat(row))
end

local lasted = escape:with { shape = { width * 5 // 6, width } }(corner, span, rounds)
local inside = dew.reduce("mean", "lasted == rounds", { lasted = lasted, rounds = rounds })
print(("area %.4f, from %d points"):format(inside * span.x * span.y, #lasted))
