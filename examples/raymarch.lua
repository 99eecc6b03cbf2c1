-- A ball and a ring on a floor, found by marching rays through a distance field. The field's gradient gives the
-- normals, and a second march the shadows. Usage: raymarch.lua [WIDTH]
local dew = require "dew"
local fn, vec3 = dew.fn, dew.vec3

local width = tonumber(arg[1] or 99)
local eye, sun, far = vec3(0, 1, -5), fn.normalize(vec3(-1, 2, -1.5)), 20

-- How far a point is from the nearest surface.
---@param p dew.Expr
---@return dew.Expr
local function scene(p)
   local ball = fn.distance(p, vec3(0, 1, 0)) - 1
   local q = fn.rotate_y(p - vec3(2.1, 0.9, 0), 0.5)
   local ring = fn.hypot(fn.length(q.xy) - 0.65, q.z) - 0.25
   return fn.min(ball, ring, p.y)
end
local gradient = scene(dew.var("p")):grad("p", { p = "vec3" })

-- How far a ray gets. The condition and the step share one look at the scene.
---@param from dew.Expr|dew.Value
---@param direction dew.Expr|dew.Value
---@return dew.Expr
local function march(from, direction)
   return dew.loop(1, 200, { 0 },
      function(_, t) return t + scene(from + t * direction) end,
      function(_, t) return fn.both(fn.gt(scene(from + t * direction), 1e-4), fn.lt(t, far)) end)
end

-- A character is twice as tall as it is wide.
local depth, light = dew.map(function()
   local x, y = fn.index(2) - (fn.size(2) + 1) / 2, (fn.size(1) + 1) / 2 - fn.index(1)
   local direction = fn.normalize(vec3(x, 2 * y, 0.75 * fn.size(2)))
   local t = march(eye, direction)
   local hit = eye + t * direction
   local normal = fn.normalize(gradient:subs { p = hit })
   local lit = fn.ge(march(hit + 0.01 * normal, sun), far) * fn.max(fn.dot(normal, sun), 0)
   return t, fn.select(fn.lt(t, far), 0.15 + 0.85 * lit, 0)
end, nil, { shape = { width // 6 * 2 + 1, width | 1 } })

local shades = " .:-=+*#%@"
for _, row in ipairs(dew.map("1 + i32(9.99 * light)", { light = light }):totable()) do
   for column, shade in ipairs(row) do row[column] = shades:sub(shade, shade) end
   print(table.concat(row))
end
local middle = (#depth + 1) // 2
print(("straight ahead: depth %.3f, light %.3f"):format(depth[middle], light[middle]))
