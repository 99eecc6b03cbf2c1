-- The CPU benchmark's table of whole programs: those with loops, indexing or axes, which each peer has written out by
-- hand in peers/programs.*. The answers here are plain Lua.
local contest = require "bench.contest"
local report = require "bench.report"

---@class Program: Workload
---@field side integer the side of its square, or the number of its bodies
---@field answer fun(input: number[], side: integer): number[] both from 0
---@field goal number the speed wanted, against the best of its rivals

local function mandelbrot(_, side)
   local counts = {}
   for at = 0, side * side - 1 do
      local a, b = (at % side + 1) * (3 / side) - 2.25, (at // side + 1) * (3 / side) - 1.5
      local x, y, count = 0.0, 0.0, 0
      while count < 256 and x * x + y * y <= 4 do x, y, count = x * x - y * y + a, 2 * x * y + b, count + 1 end
      counts[at] = count
   end
   return counts
end

local function stencil(u, side)
   local results, last = {}, side - 1
   for i = 0, last do
      local above, row, below = math.max(i - 1, 0) * side, i * side, math.min(i + 1, last) * side
      for j = 0, last do
         local around = u[above + j] + u[below + j] + u[row + math.max(j - 1, 0)] + u[row + math.min(j + 1, last)]
         results[row + j] = u[row + j] + 0.2 * (around - 4 * u[row + j])
      end
   end
   return results
end

-- A body is its position and then its mass.
local function nbody(b, count)
   local results = {}
   for i = 0, count - 1 do
      local x, y, z = 0, 0, 0
      for j = 0, 4 * count - 1, 4 do
         local dx, dy, dz = b[j] - b[4 * i], b[j + 1] - b[4 * i + 1], b[j + 2] - b[4 * i + 2]
         local square = dx * dx + dy * dy + dz * dz + 0.01
         local pull = b[j + 3] / (count * square * math.sqrt(square))
         x, y, z = x + dx * pull, y + dy * pull, z + dz * pull
      end
      results[3 * i], results[3 * i + 1], results[3 * i + 2] = x, y, z
   end
   return results
end

local function sums_along(axis)
   return function(u, side)
      local sums = {}
      for at = 0, side * side - 1 do
         local which = axis == 1 and at % side or at // side
         sums[which] = (sums[which] or 0) + u[at]
      end
      return sums
   end
end

---@type Program[]
local programs = {
   -- An orbit near the set's edge magnifies its rounding errors, so a few counts differ between any two programs.
   { name = "mandelbrot", side = 1024, answer = mandelbrot, goal = 2, misses = 0.01 },
   { name = "stencil", side = 2048, answer = stencil, goal = 0.9 },
   { name = "nbody", side = 4096, answer = nbody, goal = 0.9, width = 4 },
   { name = "columns", side = 2048, answer = sums_along(1), goal = 1, rival = "NumPy" },
   { name = "rows", side = 2048, answer = sums_along(2), goal = 1, rival = "NumPy" },
}

---@param run Run
---@param peers Peer[] dew, and then its rivals
return function(run, peers)
   local rows = { { "program", "size" } }
   for _, peer in ipairs(peers) do table.insert(rows[1], peer.name) end
   table.move({ "rival", "speed" }, 1, 2, #peers + 3, rows[1])
   for _, program in ipairs(programs) do
      if run.options.programs[program.name] then
         report.progress("%s, %s", program.name, run.threads_text)
         local side = math.min(program.side, math.floor(2 * math.sqrt(math.max(table.unpack(run.options.sizes)))))
         local job = { type = "f32", count = program.width and side or side * side, folder = run.folder }
         job.workload = setmetatable({ inputs = { { "u", 0, 1 } }, formula = "", side = side }, { __index = program })
         local best, leader = contest.run(peers, job, run.options), nil
         local row = { program.name, program.width and ("%d"):format(side) or ("%d x %d"):format(side, side) }
         for index, peer in ipairs(peers) do
            local entry = best[peer.name]
            table.insert(row, report.time(entry and entry.seconds))
            if entry and index > 1 and (program.rival or peer.name) == peer.name then
               leader = leader and leader.seconds < entry.seconds and leader or entry
            end
         end
         local ratio = leader and best.dew and leader.seconds / best.dew.seconds
         table.move({ leader and leader.peer.name or "-", report.ratio(ratio) }, 1, 2, #row + 1, row)
         table.insert(rows, row)
         report.target(("%s, %s"):format(program.name, run.threads_text), ratio, ">=", program.goal, report.ratio)
      end
   end
   report.table("Programs with loops, indexing and axes: f32, " .. run.threads_text, rows)
end
