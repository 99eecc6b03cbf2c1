-- A picture of the Mandelbrot set, and its area. Each point leaves the loop as soon as it escapes.
-- Usage: mandelbrot.lua [WIDTH [ROUNDS [OUT.png]]]
local dew = require "dew"

local width, rounds, path = tonumber(arg[1] or 1800), tonumber(arg[2] or 1000), arg[3] or "mandelbrot.png"
local corner, span = dew.complex(-2.25, 1.25), dew.vec2(3, 2.5)

-- How many rounds the centre of each cell lasts, and how far out it then is.
local escape = dew.kernel([[
   let cell = vec2(index(2) - 0.5, index(1) - 0.5) / vec2(size(2), size(1)) * span;
   let c = corner + complex(cell.x, -cell.y);
   let (z, lasted) = for i = 1, rounds with z = c, lasted = 0 while abs2(z) <= 256 do (z*z + c, i);
   (lasted, abs(z))
]], { "corner", "span", "rounds" })
local lasted, radius = escape:with { shape = { width * 5 // 6, width } }(corner, span, rounds)
local points = { lasted = lasted, radius = radius, rounds = rounds }

-- The radius gives a fraction of a round, which smooths away the bands.
local picture = dew.map([[
   let t = log(max(lasted + 3 - log2(log2(radius)), 1)) / log(200);
   if lasted == rounds then vec3(0) else smoothstep(vec3(0.3, 0.15, -0.15), vec3(0.75, 0.95, 1.3), t)
]], points)
dew.show(picture)

local inside = dew.reduce("mean", "lasted == rounds", points)
print(("area %.4f, from %d points"):format(inside * span.x * span.y, #lasted))
assert(dew.save(path, picture))
print("saved " .. path)
