-- The CPU benchmark's table of sorting, linear algebra, the FFT and CSV, beside NumPy. Each call is in library/, as a
-- problem, in dew and in NumPy.
local contest = require "bench.contest"
local pose = require "bench.programs.pose"
local report = require "bench.report"
local targets = require "bench.library.targets"

---@param run Run
---@param peers Peer[]
---@param name string
---@param target number?
---@return string[] row
local function compare(run, peers, name, target)
   local job, size = pose(run, "library", name)
   if not job then return { name } end
   local best = contest.run(peers, job, run.options)
   local own, other = best.dew and best.dew.seconds, best.NumPy and best.NumPy.seconds
   local ratio = report.divide(other, own)
   if target then report.target(("%s, %s"):format(name, run.threads_text), ratio, ">=", target, report.ratio) end
   return { name, size, report.time(own), report.time(other), report.ratio(ratio) }
end

---@param run Run
return function(run)
   if not run.judge then return end
   local peers = {}
   for _, peer in ipairs(run.peers) do
      if peer.name == "dew" or peer.name == "NumPy" then table.insert(peers, peer) end
   end
   local rows = { { "call", "size", "dew", "NumPy", "speed" } }
   for _, call in ipairs(targets) do
      if run.options.calls[call[1]] then table.insert(rows, compare(run, peers, call[1], call[2])) end
   end
   report.table("The library: " .. run.threads_text, rows)
end
