-- Two streams slide past each other in a periodic box, and roll up into vortices. The method is lattice Boltzmann:
-- each cell holds the mass that moves in each of nine directions, which moves on and then relaxes towards equilibrium.
-- Neither step makes or loses mass. Usage: fluid.lua [SIDE [STEPS [OUT.png [VISCOSITY]]]]
local dew = require "dew"

local side, steps, path = tonumber(arg[1] or 192), tonumber(arg[2] or 3000), arg[3] or "fluid.png"
local viscosity = tonumber(arg[4] or 0.002)
local speed = 0.08

-- Along the first axis: at rest, to the four neighbours, and to the four corners.
local directions = dew.array({ 0, 0, 1, 0, 0, 1, -1, 0, 0, -1, 1, 1, -1, 1, -1, -1, 1, -1 }, "vec2<i32>")
local c = directions:reshape { 9, 1, 1 }
local weights = dew.map("4 / 9 / 4 ^ dot(c, c)", { c = c })

-- Masses are kept as their excess over a fluid at rest of density 1, so that rounding takes next to nothing from them.
dew.define("equilibrium", { "w", "c", "excess", "u" },
   "let along = dot(c, u); w * (excess + (1 + excess) * (3 * along + 4.5 * along ^ 2 - 1.5 * dot(u, u)))")

local move = dew.kernel("f[index(1), index(2) - c.y, index(3) - c.x]", { "f", "c" })
local relax = dew.kernel("lerp(f, equilibrium(w, c, m.z, m.xy / (1 + m.z)), rate)", { "f", "w", "c", "m", "rate" })

-- Each cell's momentum, and then its excess mass.
local moments = dew.zeros({ side, side }, "vec3")
local measure = dew.kernel("vec3(c * f, f)", { "f", "c" }):with { axis = 1, out = moments }

local start = dew.map([[
   let (x, y) = (index(2) / size(2), index(1) / size(1));
   speed * vec2(tanh(40 * (0.25 - abs(y - 0.5))), 0.05 * sin(tau() * x))
]], { speed = speed }, { shape = { side, side } })
local f = dew.map("equilibrium(w, c, 0, u)", { w = weights, c = c, u = start }):edge "wrap"
local moved = dew.zeros(f.shape)

local function report(step)
   measure:reduce("sum", f, c)
   local energy = dew.reduce("mean", "dot(p, p) / (1 + excess) / 2", { p = moments.xy, excess = moments.z })
   print(("step %d: mean density %.8f, kinetic energy %.8f"):format(step, 1 + moments.z:mean(), energy))
end

report(0)
for _ = 1, steps do
   move:into(moved, f, c)
   measure:reduce("sum", moved, c)
   relax:into(f, moved, weights, c, moments, 1 / (3 * viscosity + 0.5))
end
report(steps)

local velocity = dew.map("m.xy / (1 + m.z)", { m = moments }):edge "wrap"
local spin = dew.map([[
   let (i, j) = (index(1), index(2));
   v[i, j + 1] - v[i, j - 1] - u[i + 1, j] + u[i - 1, j]
]], { u = velocity.x, v = velocity.y })
dew.show(spin)

-- Red one way round, and blue the other.
local colours = "let s = spin / most; 1 - vec3(max(-s, 0), abs(s), max(s, 0))"
assert(dew.save(path, dew.map(colours, { spin = spin, most = dew.reduce("max", "abs(spin)", { spin = spin }) })))
print("saved " .. path)
