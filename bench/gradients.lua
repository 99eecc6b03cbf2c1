-- The CPU benchmark's tables of dew.grad: what a gradient costs beside its value, and a step of training beside JAX's.
local contest = require "bench.contest"
local dew = require "dew"
local losses = require "bench.gradients.losses"
local pose = require "bench.programs.pose"
local report = require "bench.report"
local shell = require "bench.shell"
local system = require "bench.system"

local LONGEST_SIDE = 512

local function noise(side, seed)
   return dew.map("random(seed)", { seed = seed }, { shape = { side, side }, device = "cpu" })
end

---@param loss function
---@param argument dew.Array
---@param direction dew.Array
---@return string? fault
local function find_fault(loss, argument, direction)
   local _, gradient = dew.grad(loss, argument)
   local got, expected = (gradient * direction):sum(), (loss(argument + direction) - loss(argument - direction)) / 2
   if math.abs(got - expected) <= 1e-4 * math.abs(expected) then return nil end
   return ("the slope is %.9g, not %.9g"):format(got, expected)
end

---Times calls in turns, so that a noisy spell falls on all alike.
---@param calls function[]
---@param options {rounds: integer, slice: number}
---@return number ... the seconds of the best call of each
local function time(calls, options)
   local best = {}
   for turn = 0, options.rounds * #calls - 1 do
      local which, deadline = turn % #calls + 1, system.now() + 5 * options.slice
      repeat
         local start = system.now()
         calls[which]()
         local finish = system.now()
         best[which] = math.min(best[which] or math.huge, finish - start)
      until finish > deadline
   end
   return table.unpack(best)
end

---@param run Run
---@param number integer of the loss
---@param side integer
---@return string[] row
local function compare_with_value(run, number, side)
   local entry = losses[number]
   report.progress("%s, %s", entry.name, run.threads_text)
   local argument, loss = noise(side, 1), entry.prepare(noise(side, 2) - 1)
   local fault = find_fault(loss, argument, noise(side, 3))
   if fault then
      report.fail(("dew.grad on %s: %s"):format(entry.name, fault))
      return { entry.name }
   end
   report.checked()
   local value, both = time({ function() loss(argument) end, function() dew.grad(loss, argument) end }, run.options)
   if entry.target then
      report.target(("%s with its gradient, %s"):format(entry.name, run.threads_text), both / value, "<=", entry.target,
         report.ratio)
   end
   local peak = shell.run(("lua5.4 %s %d %d"):format(shell.source("gradients/peak.lua"), number, side))
   return {
      entry.name, report.time(value), report.time(both), report.ratio(both / value), tostring(entry.makes),
      ("%.0f"):format(tonumber(peak)),
   }
end

---@param run Run
local function compare_with_jax(run)
   local peers = {}
   for _, peer in ipairs(run.peers) do
      if peer.name == "dew" or peer.name == "JAX" then table.insert(peers, peer) end
   end
   local job, size = pose(run, "gradients", "network")
   if not job then return end
   local best = contest.run(peers, job, run.options)
   local own, other = best.dew and best.dew.seconds, best.JAX and best.JAX.seconds
   local ratio = report.divide(other, own)
   report.table("A step of training a 784-128-10 network: " .. run.threads_text, {
      { "batch", "dew", "JAX", "speed" },
      { size, report.time(own), report.time(other), report.ratio(ratio) },
   })
   report.target("a step of training, " .. run.threads_text, ratio, ">=", 1, report.ratio)
end

---@param run Run
return function(run)
   dew.config { threads = run.threads }
   local side = math.min(LONGEST_SIDE, math.floor(math.sqrt(math.max(100, table.unpack(run.options.sizes)))))
   local rows = { { "loss", "value", "with its gradient", "cost", "arrays made", "most held" } }
   for number = 1, #losses do table.insert(rows, compare_with_value(run, number, side)) end
   report.table(("Gradients by %d x %d elements: %s"):format(side, side, run.threads_text), rows)
   if run.judge then compare_with_jax(run) end
end
