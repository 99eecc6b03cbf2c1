-- A cluster of stars under its own gravity, with G and the whole mass 1. The force is the gradient of the potential,
-- and leapfrog steps conserve the energy. Usage: nbody.lua [COUNT [STEPS]]
local dew = require "dew"
local fn = dew.fn

local count, steps = tonumber(arg[1] or 4096), tonumber(arg[2] or 200)
local dt, softening = 0.01, 0.1

-- The sum, over all the other stars, of each one's mass times what `pair` makes of the offset from it.
---@param p dew.Expr  the array of positions
---@param pair fun(offset: dew.Expr): dew.Expr
---@return dew.Expr
local function over_others(p, pair)
   return dew.loop(1, fn.len(p), { 0 }, function(j, sum) return sum + fn.ne(j, fn.index()) * pair(p - p[j]) end)
      / fn.len(p)
end

local r = dew.var("r")
local potential = -fn.rsqrt(fn.dot(r, r) + softening ^ 2)
local force = -potential:grad("r", { r = "vec3" })

local drift = dew.kernel(function(p, v, h) return p + h * v end)
local kick = dew.kernel(function(p, v, h)
   return v + h * over_others(p, function(offset) return force:subs { r = offset } end)
end)
local energies = dew.kernel(function(p, v)
   return fn.dot(v, v) / 2, over_others(p, function(offset) return potential:subs { r = offset } end) / 2
end)

local position, velocity = dew.map(function() return 0.5 * fn.normal3(1), 0.2 * fn.normal3(2) end, nil,
   { shape = count })

---@param when string
local function report(when)
   local kinetic, bound = energies:reduce("mean", position, velocity)
   print(("%s: kinetic %.5f, potential %.5f, total %.5f"):format(when, kinetic, bound, kinetic + bound))
end

report("start")
for _ = 1, steps do
   drift:into(position, position, velocity, dt / 2)
   kick:into(velocity, position, velocity, dt)
   drift:into(position, position, velocity, dt / 2)
end
report(("after %d steps"):format(steps))
