-- A ball and a ring on a floor, found by marching rays through a distance field. The field's gradient gives the
-- normals, and a second march the shadows. Usage: raymarch.lua [WIDTH [OUT.png]]
local dew = require "dew"
local fn, vec3 = dew.fn, dew.vec3

local width, path = tonumber(arg[1] or 960), arg[2] or "raymarch.png"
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

-- The floor is chequered, and all else is red.
---@param p dew.Expr
---@return dew.Expr
local function paint(p)
   local square = (fn.floor(p.x + 0.5) + fn.floor(p.z)) % 2
   return fn.select(fn.lt(p.y, 1e-3), vec3(0.55, 0.55, 0.5) + 0.3 * square, vec3(0.9, 0.12, 0.06))
end

local depth, light, picture = dew.map(function()
   local x, y = fn.index(2) - (fn.size(2) + 1) / 2, (fn.size(1) + 1) / 2 - fn.index(1)
   local direction = fn.normalize(vec3(x, y, 0.75 * fn.size(2)))
   local t = march(eye, direction)
   local hit = eye + t * direction
   local normal = fn.normalize(gradient:subs { p = hit })
   local lit = fn.ge(march(hit + 0.01 * normal, sun), far) * fn.max(fn.dot(normal, sun), 0)
   local shade, sky = 0.15 + 0.85 * lit, vec3(0.6, 0.72, 0.9) - fn.max(direction.y, 0) * vec3(1.1, 0.9, 0.4)
   local colour = fn.select(fn.lt(t, far), fn.lerp(shade * paint(hit), sky, fn.smoothstep(5, far, t)), sky)
   return t, shade, colour ^ (1 / 2.2)
end, nil, { shape = { width * 5 // 8 | 1, width | 1 } })

dew.show(picture)
local middle = (#depth + 1) // 2
print(("straight ahead: depth %.3f, light %.3f"):format(depth[middle], light[middle]))
assert(dew.save(path, picture))
print("saved " .. path)
