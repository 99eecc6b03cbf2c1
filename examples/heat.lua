-- Heat spreads through a square plate with insulated edges, from a hot quarter. An index past the edge reads
-- the edge, so nothing flows out. Usage: heat.lua [SIDE [TIME]]
local dew = require "dew"

local side, time = tonumber(arg[1] or 256), tonumber(arg[2] or 0.05)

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

local shades = " .:-=+*#%@"
local coldest, hottest, mean = dew.reduce({ "min", "max", "mean" }, "u", { u = plate })
local picture = dew.map([[
   let (i, j) = (index(1) * len(u, 1) // size(1), index(2) * len(u, 2) // size(2));
   1 + i32(remap(u[i, j], coldest, hottest, 0, 9.99))
]], { u = plate, coldest = coldest, hottest = hottest }, { shape = { 20, 40 } })
for _, row in ipairs(picture:totable()) do
   for column, shade in ipairs(row) do row[column] = shades:sub(shade, shade) end
   print(table.concat(row))
end
print(("after %d steps: coldest %.4f, hottest %.4f, mean %.4f"):format(steps, coldest, hottest, mean))
