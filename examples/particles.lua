-- A million particles fall and bounce in a box. Usage: particles.lua [COUNT [STEPS]]
local dew = require "dew"
local fn = dew.fn

local count, steps = tonumber(arg[1] or 1e6), tonumber(arg[2] or 240)
local gravity, dt = 9.81, 1 / 240

-- They start on a spiral, halfway up, each thrown along it.
local position, velocity = dew.map([[
   let angle = 200 * tau() * t;
   let outward = vec3(cos(angle), 0, sin(angle));
   (0.9 * t * outward + vec3(0, 0.5, 0), 2 * cross(outward, vec3(0, 1, 0)) + vec3(0, 3 * t, 0))
]], { t = dew.linspace(0, 1, count) })

-- The box runs from -1 to 1 on each axis. A particle that is past a wall turns back, so no energy is lost.
local step = dew.kernel(function(p, v, a, h)
   local moved, faster = p + (v + a * h / 2) * h, v + a * h
   local inside = fn.step(fn.abs(moved), 1)
   return moved, fn.lerp(fn.copysign(faster, -moved), faster, inside)
end)

local function report(when)
   local vars = { p = position, v = velocity, g = gravity }
   local low, high = dew.reduce({ "min", "max" }, "p", vars)
   local energy, speed = dew.reduce({ "mean", "max" }, "(dot(v, v)/2 + g*(p.y + 1), length(v))", vars)
   print(("%s: bounds (%.2f, %.2f, %.2f) to (%.2f, %.2f, %.2f), mean energy %.3f, top speed %.3f"):format(
      when, low.x, low.y, low.z, high.x, high.y, high.z, energy, speed))
end

print(("%d particles on %s (%s)"):format(#position, position.device.name, position.device.model))
report("start")
local state, down = { position, velocity }, dew.vec3(0, -gravity, 0)
for _ = 1, steps do step:into(state, position, velocity, down, dt) end
report(("after %d steps"):format(steps))
