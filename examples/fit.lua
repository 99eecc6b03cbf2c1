-- Fits a bell curve on a level background to noisy samples, by gradient descent with momentum.
-- Usage: fit.lua [COUNT [STEPS]]
local dew = require "dew"
local fn = dew.fn

local count, steps = tonumber(arg[1] or 1e5), tonumber(arg[2] or 300)

---@param x dew.Expr
---@param p dew.Expr  the height, the centre, the width and the background
---@return dew.Expr
local function bell(x, p) return p.x * fn.exp(-((x - p.y) / p.z) ^ 2) + p.w end

local data = { x = dew.linspace(-3, 3, count), p = dew.vec4(2, 0.7, 0.8, 0.5) }
data.y = dew.map(function(x, p) return bell(x, p) + 0.1 * fn.normal(1) end, data)

local loss = (bell(dew.vars("x", "p")) - dew.var("y")) ^ 2
local slope = loss:grad("p", { p = "vec4" })

---@param when string
local function report(when)
   local p = data.p
   print(("%s: height %.3f, centre %.3f, width %.3f, background %.3f, rms error %.3f"):format(
      when, p.x, p.y, p.z, p.w, dew.reduce("mean", loss, data) ^ 0.5))
end

report("truth")
data.p = dew.vec4(1, 0, 1.5, 0)
report("guess")
local velocity = dew.vec4(0)
for _ = 1, steps do
   velocity = 0.8 * velocity - 0.1 * dew.reduce("mean", slope, data)
   data.p = data.p + velocity
end
report("fit")
