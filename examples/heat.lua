-- Heat spreads through a square plate with insulated edges, from a hot quarter. An index past the edge reads
-- the edge, so nothing flows out. Usage: heat.lua [SIDE [TIME [OUT.png]]]
local dew = require "dew"

local side, time, path = tonumber(arg[1] or 256), tonumber(arg[2] or 0.05), arg[3] or "heat.png"

-- The five-point stencil is stable while the rate, dt / dx^2, is at most 1/4.
local steps = math.ceil(time * side ^ 2 / 0.2)
local rate = time * side ^ 2 / steps
local step = dew.kernel([[
   let (i, j) = (index(1), index(2));
   u + rate * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - 4 * u)
]], { "u", "rate" })

local plate = dew.map("f32(2 * index(2) <= size(2) and 2 * index(1) <= size(1))", nil, { shape = { side, side } })
local spare = dew.zeros { side, side }
for _ = 1, steps do plate, spare = step:into(spare, plate, rate), plate end

dew.show(plate)
local coldest, hottest, mean = dew.reduce({ "min", "max", "mean" }, "u", { u = plate })
print(("after %d steps: coldest %.4f, hottest %.4f, mean %.4f"):format(steps, coldest, hottest, mean))

-- Black, then red, yellow and white.
assert(dew.save(path, dew.map("3 * u / hottest - vec3(0, 1, 2)", { u = plate, hottest = hottest })))
print("saved " .. path)
