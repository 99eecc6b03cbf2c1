-- The losses whose gradients are timed against their values. Each is a quadratic of one square array, so that a central
-- difference of any size checks its gradient.
local dew = require "dew"

---@class Loss
---@field name string
---@field target? number the most that a value and its gradient should cost, in values
---@field makes integer how many arrays like its argument a value makes
---@field prepare fun(goal: dew.Array): fun(argument: dew.Array): any

local STEPS = 50

local diffuse = dew.kernel([[
   let (i, j) = (index(1), index(2));
   u + 0.2 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - 4 * u)]], { "u" })

---@param goal dew.Array
local function texture(goal)
   local turned = [[
      let centre = size(1) / 2;
      let p = rotate2d(vec2(index(1), index(2)) - centre, 0.2) + centre;
      (p.x, p.y)]]
   local x, y = dew.map(turned, { goal = goal })
   return function(t) return dew.reduce("mean", "(sample(t, x, y) - goal)^2", { t = t, x = x, y = y, goal = goal }) end
end

---@param goal dew.Array
local function stencil(goal)
   return function(u)
      for _ = 1, STEPS do u = diffuse(u) end
      return dew.reduce("mean", "(u - goal)^2", { u = u, goal = goal })
   end
end

---The same, but each array is freed at once, so that a value works within the cache.
---@param goal dew.Array
local function stencil_freeing(goal)
   return function(u)
      u = diffuse(u)
      for _ = 2, STEPS do
         local last <close> = u
         u = diffuse(last)
      end
      return dew.reduce("mean", "(u - goal)^2", { u = u, goal = goal })
   end
end

---@param goal dew.Array
local function looped_blur(goal)
   local text = [[
      let total = for i = -1, 1 with s = 0 do for j = -1, 1 with t = s do t + u[index(1) + i, index(2) + j];
      (total / 9 - goal)^2]]
   return function(u) return dew.reduce("mean", text, { u = u, goal = goal }) end
end

---@type Loss[]
return {
   { name = "texture", target = 4, makes = 0, prepare = texture },
   { name = "stencil", target = 4, makes = STEPS, prepare = stencil },
   { name = "stencil, freeing", target = 4, makes = STEPS, prepare = stencil_freeing },
   { name = "blur by loops", makes = 0, prepare = looped_blur },
}
