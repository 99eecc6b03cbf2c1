-- The CPU benchmark's table of whole programs, which each contestant has written out in its own idiom in programs/.
local contest = require "bench.contest"
local pose = require "bench.programs.pose"
local report = require "bench.report"

local CONTESTANTS = { dew = true, NumPy = true, Numba = true, C = true }

---The fastest rival. NumPy's loops have one thread and fuse nothing, so to beat it alone says too little to count.
---@param best table<string, Entry>
---@param peers Peer[] dew, and then its rivals
---@return Entry?
local function find_leader(best, peers)
   local leader, compiled = nil, false
   for index = 2, #peers do
      local entry = best[peers[index].name]
      if entry then
         if not leader or entry.seconds < leader.seconds then leader = entry end
         if entry.peer.name ~= "NumPy" then compiled = true end
      end
   end
   return compiled and leader or nil
end

---Times one program. Gives its row of the table, and its bar if dew and a rival both ran.
---@param run Run
---@param peers Peer[]
---@param name string
---@return string[], Bar?
local function compare(run, peers, name)
   local job, size = pose(run, "programs", name)
   if not job then return { name } end

   local best = contest.run(peers, job, run.options)
   local row = { name, size }
   for _, peer in ipairs(peers) do
      local entry = best[peer.name]
      table.insert(row, report.time(entry and entry.seconds))
   end
   local leader = find_leader(best, peers)
   local ratio = leader and best.dew and leader.seconds / best.dew.seconds
   table.insert(row, leader and ("%s (%s)"):format(leader.peer.name, leader.form) or "-")
   table.insert(row, report.ratio(ratio))
   return row, ratio and { name = name, ratio = ratio, rival = leader.peer.name }
end

---@param run Run
return function(run)
   if not run.judge then return end
   local peers = {}
   for _, peer in ipairs(run.peers) do
      if CONTESTANTS[peer.name] then table.insert(peers, peer) end
   end
   peers[#peers + 1] = run.ispc

   local heading = { "program", "size" }
   for _, peer in ipairs(peers) do table.insert(heading, peer.name) end
   table.insert(heading, "best peer")
   table.insert(heading, "speed")

   local rows, bars, ratios = { heading }, {}, {}
   for _, name in ipairs(run.options.programs) do
      local row, bar = compare(run, peers, name)
      table.insert(rows, row)
      if bar then
         table.insert(bars, bar)
         table.insert(ratios, bar.ratio)
      end
   end

   local mean, minimum = report.summarize(ratios)
   table.insert(rows, { "geometric mean", [#heading] = report.ratio(mean) })
   table.insert(rows, { "minimum", [#heading] = report.ratio(minimum) })
   report.table("Whole programs: f32, " .. run.threads_text, rows)
   report.paragraph("Speed is the best peer's time over dew's. NumPy gives no ratio by itself.")

   local title = "programs, " .. run.threads_text
   local what = ("%s: %%s of %d against the best peer"):format(title, #bars)
   report.target(what:format("mean"), mean, ">=", 1.2, report.ratio)
   report.target(what:format("worst"), minimum, ">=", 0.7, report.ratio)
   table.insert(run.panels, { title = title, bars = bars })
end
