-- Finds four clusters among points in the plane, by Lloyd's algorithm. Usage: kmeans.lua [COUNT]
local dew = require "dew"
local fn = dew.fn

local count = tonumber(arg[1] or 1e6)
local truth = dew.array({ { -3, 0 }, { 0, 4 }, { 1, -3 }, { 4, 1 } }, "vec2")
local points = dew.map(function(centre) return centre[1 + fn.index() % fn.len(centre)] + 0.6 * fn.normal2(1) end,
   { centre = truth }, { shape = count })

-- The number of the centre nearest to each point, and how far that is.
local assign = dew.kernel(function(p, centres)
   return dew.loop(1, fn.len(centres), { 0, math.huge }, function(j, nearest, least)
      local distance = fn.distance(p, centres[j])
      return fn.select(fn.lt(distance, least), j, nearest), fn.min(distance, least)
   end)
end)

-- Each first guess is the point farthest from those before it.
local centres = dew.full(#truth, points[1])
local labels, distances = assign(points, centres)
for j = 2, #centres do
   centres[j] = points[distances:argmax()]
   assign:into({ labels, distances }, points, centres)
end

local rounds, sums, sizes = 0, dew.zeros(#centres, "vec2"), dew.zeros(#centres, "i32")
repeat
   local before = labels
   -- One pass adds each point to its cluster, however many clusters there are.
   dew.scatter("sum", "label", "(p, 1)", { p = points, label = labels }, { out = { sums:fill(0), sizes:fill(0) } })
   dew.map("if n > 0 then sum / n else old", { sum = sums, n = sizes, old = centres }, { out = centres })
   labels, rounds = assign(points, centres), rounds + 1
until fn.eq(labels, before):all()

print(("settled after %d rounds"):format(rounds))
for j, centre in ipairs(centres:totable()) do
   print(("(%5.2f, %5.2f) has %d points"):format(centre.x, centre.y, sizes[j]))
end
