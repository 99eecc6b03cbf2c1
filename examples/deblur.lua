-- Recovers a picture from turned, shifted and blurred views of it. The gradient goes back through the blur and the
-- sampling, and conjugate gradients follow it. Usage: deblur.lua [SIDE [STEPS [OUT.png]]]
local dew = require "dew"

local side, steps, path = tonumber(arg[1] or 128), tonumber(arg[2] or 200), arg[3] or "deblur.png"
local VIEWS = 6

local warp = dew.kernel([[
   let centre = (size(1) + 1) / 2;
   let p = rotate2d(vec2(index(1), index(2)) - centre, 0.1 * view) + centre + 0.3 * view;
   sample(picture, p.x, p.y)
]], { "picture", "view" })

local blur = dew.kernel([[
   let (i, j) = (index(1), index(2));
   0.4 * u + 0.15 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])
]], { "u" })

---@param picture dew.Array
---@param view integer
---@return dew.Array
local function photograph(picture, view) return blur(warp(picture:edge "wrap", view - 1)) end

-- Rings that get finer towards the edge.
local truth = dew.map("let p = vec2(index(1), index(2)) - size(1) / 2; 0.5 + 0.5 * cos(2 * dot(p, p) / size(1))", nil,
   { shape = { side, side } })
local photos = {}
for view = 1, VIEWS do photos[view] = photograph(truth, view) end

---@param picture dew.Array
---@return dew.Array|number
local function misfit(picture)
   local total = 0
   for view = 1, VIEWS do total = total + ((photograph(picture, view) - photos[view]) ^ 2):sum() end
   return total
end

---@param when string
---@param picture dew.Array
local function report(when, picture)
   local squared_error = ((picture - truth) ^ 2):mean()
   print(("%s: rms error %.4f"):format(when, math.sqrt(squared_error)))
end

local picture = photos[1]:copy()
report("first photo", picture)
local direction, last_norm = dew.zeros { side, side }, math.huge
for _ = 1, steps do
   local loss, gradient = dew.grad(misfit, picture)
   local norm = (gradient ^ 2):sum()
   direction:fill(direction * (norm / last_norm) - gradient)
   last_norm = norm
   -- The misfit is a parabola along the direction, so one more value of it finds the lowest point.
   local slope = (gradient * direction):sum()
   local bend = misfit(picture + direction) - loss - slope
   if bend <= 0 then break end
   picture:fill(picture - direction * (slope / (2 * bend)))
end
report("recovered", picture)

local pair = dew.concat({ photos[1], picture }, 2)
dew.show(pair)
assert(dew.save(path, pair))
print("saved " .. path)
