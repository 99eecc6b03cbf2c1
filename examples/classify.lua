-- Trains a small neural network to tell which of three spiral arms a point lies on, and tests it on new points.
-- Usage: classify.lua [COUNT [STEPS]]
local dew = require "dew"
local fn = dew.fn

local count, steps = tonumber(arg[1] or 600), tonumber(arg[2] or 400)
local HIDDEN, ARMS = 32, 3

---@param seed integer
---@return dew.Array points  a row for each
---@return dew.Array arms  a column of the arm that each is on
local function draw(seed)
   local points, arms = dew.map([[
      let arm = index() % arms + 1; let r = 0.15 + random(seed);
      let p = rotate2d(vec2(r, 0), 3 * r + tau() * arm / arms);
      (p + 0.03 * normal2(seed), arm)
   ]], { seed = seed, arms = ARMS }, { shape = count })
   return points:components(), arms:reshape { count, 1 }
end

---@param points dew.Array
---@param ... dew.Array  the weights and biases of both layers
---@return dew.Array scores  a column for each arm
local function predict(points, ...)
   local w1, b1, w2, b2 = ...
   return dew.matmul(fn.tanh(dew.matmul(points, w1) + b1), w2) + b2
end

local points, arms = draw(1)
local rows = { axis = 2, keep = true }

---The cross entropy. Taking off each row's top score changes nothing but the range, and so needs no gradient.
---@param ... dew.Array
---@return dew.Array|number
local function loss(...)
   local scores = predict(points, ...)
   scores = scores - scores:detach():max(rows)
   local surprise = fn.log(fn.exp(scores):sum(rows)) - scores
   return dew.reduce("sum", "if index(2) == arms then surprise else 0", { surprise = surprise, arms = arms }) / count
end

local weights, velocities = {}, {}
for i, shape in ipairs { { 2, HIDDEN }, { HIDDEN }, { HIDDEN, ARMS }, { ARMS } } do
   weights[i] = dew.map("spread * normal(seed)", { seed = 10 + i, spread = i <= 2 and 1.5 or 0.01 }, { shape = shape })
   velocities[i] = dew.zeros(shape)
end

local descend = dew.kernel("let v = 0.9 * v - 0.3 * gradient; (w + v, v)", { "w", "v", "gradient" })
for step = 1, steps do
   local results = { dew.grad(loss, table.unpack(weights)) }
   for i, w in ipairs(weights) do descend:into({ w, velocities[i] }, w, velocities[i], results[1 + i]) end
   if step == 1 or step == steps then print(("step %d: loss %.4f"):format(step, results[1])) end
end

local new_points, new_arms = draw(2)
local guesses = predict(new_points, table.unpack(weights)):argmax(rows)
print(("right on %.1f%% of new points"):format(100 * fn.eq(guesses, new_arms):mean()))
