-- Pushes overlapping discs apart in a square. Sorting them by their cell of a grid puts each cell's discs side by side,
-- so a disc need look only at the nine cells around it. Usage: crowd.lua [COUNT [STEPS]]
local dew = require "dew"

local count, steps = tonumber(arg[1] or 2e5), tonumber(arg[2] or 40)
local width = 0.8 / math.sqrt(count)
local side = math.floor(1 / width)

-- Cells are at least a disc wide, and are numbered row by row. An empty border spares the edges a special case.
dew.define("cell_of", { "p", "side" }, "let c = min(i32(p * side), side - 1) + 1; c.y * (side + 2) + c.x + 1")
local cell_numbers = dew.range(1, (side + 2) ^ 2 + 1)

-- Three cells in a row are one run of the sorted discs.
local relax = dew.kernel([[
   let (push, touching, depth) = for row = -1, 1 with push = vec2(0, 0), touching = 0, depth = 0.0 do (
      let middle = cell_of(p, side) + row * (side + 2);
      for j = starts[middle - 1], starts[middle + 2] - 1 with s = push, n = touching, d = depth do (
         let apart = p - p[j];
         let overlap = if j == index() then 0 else max(width - length(apart), 0);
         (s + overlap * apart / max(length(apart), 1e-9), n + i32(overlap > 0), d + overlap)));
   (clamp(p + 0.8 * push, 0, 1), touching, depth)]], { "p", "starts", "side", "width" })

local discs = dew.map("random2(1)", nil, { shape = count })
for step = 0, steps do
   local cells = dew.map("cell_of(p, side)", { p = discs, side = side })
   local order = cells:argsort()
   local starts = dew.search(cells:take(order), cell_numbers)
   local moved, touching, depth = relax(discs:take(order), starts, side, width)
   if step % 10 == 0 or step == steps then
      local contacts = touching:sum()
      local mean_depth = depth:sum() / math.max(contacts, 1) / width
      print(("step %d: %d pairs overlap, by %.3f of a disc"):format(step, contacts // 2, mean_depth))
   end
   discs = moved
end
