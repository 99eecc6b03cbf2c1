-- The CPU benchmark's tables of what dew costs beyond its loops: compiling, calling, evaluating and memory.
local contest = require "bench.contest"
local dew = require "dew"
local reference = require "bench.reference"
local report = require "bench.report"
local shell = require "bench.shell"
local system = require "bench.system"
local workloads = require "bench.workloads"

local overhead = {}

local SMALL = 1000

-- The form of each contestant that compiles soonest and costs least to call.
local LIGHTEST = { dew = { text = true }, Numba = { serial = true }, JAX = { plain = true } }

local function among(peers, names)
   local chosen = {}
   for _, peer in ipairs(peers) do
      if names[peer.name] then table.insert(chosen, peer) end
   end
   return chosen
end

local function median(list)
   table.sort(list)
   return list[(#list + 1) // 2]
end

---The workload plus a constant, which makes it a kernel that no cache has seen.
---@param workload Workload
local function vary(workload, constant)
   local term = (" + %.3f"):format(constant)
   return setmetatable({ formula = workload.formula .. term, text = workload.text and workload.text .. term },
      { __index = workload })
end

---@param run Run
function overhead.first(run)
   local peers = among(run.peers, LIGHTEST)
   local rows, slowest, least = { { "workload", "dew", "Numba", "JAX", "against Numba", "against JAX" } }, nil, {}
   for _, workload in ipairs(run.workloads) do
      report.progress("%s, from text to the first result", workload.name)
      local samples = { dew = {}, Numba = {}, JAX = {} }
      for round = 1, math.min(run.options.rounds, 5) do
         local job = { workload = vary(workload, round / 8), type = "f32", count = SMALL, folder = run.folder }
         job.forms = LIGHTEST
         for _, entry in ipairs(contest.enter(peers, job)) do table.insert(samples[entry.peer.name], entry.first) end
      end
      local own = median(samples.dew)
      local row = { workload.name, report.time(own) }
      slowest = own and math.max(own, slowest or 0) or slowest
      for column, name in ipairs { "Numba", "JAX" } do
         local time = median(samples[name])
         local ratio = report.divide(time, own)
         row[column + 2], row[column + 4] = report.time(time), report.ratio(ratio)
         least[name] = ratio and math.min(ratio, least[name] or ratio) or least[name]
      end
      table.insert(rows, row)
   end
   report.table("From text to the first result: f32, 1000 elements, median of fresh kernels", rows)
   report.target("first result, slowest workload", slowest, "<=", 0.3e-3, report.time)
   report.target("first result, least lead over Numba", least.Numba, ">=", 100, report.ratio)
   report.target("first result, least lead over JAX", least.JAX, ">=", 100, report.ratio)
end

---@param run Run
function overhead.call(run)
   report.progress("warm calls")
   local job = { workload = workloads[1], type = "f32", count = SMALL, folder = run.folder }
   job.forms = { Numba = LIGHTEST.Numba }
   local best = contest.run(among(run.peers, { dew = true, Numba = true }), job, run.options, 200)
   local numba = best.Numba and best.Numba.seconds
   local rows = { { "call", "time", "in Numba's calls" }, { "Numba", report.time(numba), "" } }
   for _, call in ipairs { { "k:into", best["dew kernel"], 1 }, { "dew.map with text", best["dew text"], 3 } } do
      local seconds = call[2] and call[2].seconds
      table.insert(rows, { call[1], report.time(seconds), report.ratio(report.divide(seconds, numba)) })
      report.target("warm " .. call[1] .. ", in Numba's calls", report.divide(seconds, numba), "<=", call[3],
         report.ratio)
   end
   report.table("A warm call into an existing array: axpy, f32, 1000 elements", rows)
end

---@param run Run
function overhead.eval(run)
   report.progress("e:eval")
   local text, calls = "(x*x + y*y)*0.5 - (x - y)/(z + 2) + z*x", 2000
   local expression = dew.parse(text)
   local plain = assert(load("return function(x, y, z) return " .. text .. " end"))()
   local function with_dew()
      local total, variables = 0, { x = 0.0, y = 1.5, z = 2.5 }
      for i = 1, calls do
         variables.x = i / calls
         total = total + expression:eval(variables)
      end
      return total
   end
   local function with_lua()
      local total = 0
      for i = 1, calls do total = total + plain(i / calls, 1.5, 2.5) end
      return total
   end
   local got, expected = with_dew(), with_lua()
   if not reference.close(got, expected, "f64") then
      return report.fail(("e:eval's results add up to %.17g, not %.17g"):format(got, expected))
   end
   report.checked()
   local best, deadline = { math.huge, math.huge }, system.now() + 2 * run.options.rounds * run.options.slice
   repeat
      for index, loop in ipairs { with_dew, with_lua } do
         local start = system.now()
         loop()
         best[index] = math.min(best[index], (system.now() - start) / calls)
      end
   until system.now() > deadline
   report.table("A formula of ten operations on Lua numbers", {
      { "call", "time" }, { "e:eval", report.time(best[1]) }, { "a Lua function", report.time(best[2]) },
   })
   report.target("e:eval, in calls of the Lua function", best[1] / best[2], "<=", 5, report.ratio)
end

---@param run Run
function overhead.memory(run)
   local function show(bytes) return bytes and ("%.1f MiB"):format(bytes / 2 ^ 20) or "-" end
   local count, rows = math.max(table.unpack(run.options.sizes)), { { "call", "arrays", "peak beyond them" } }
   for _, call in ipairs { "map", "reduce" } do
      report.progress("peak memory of a %s", call)
      local output, failure = shell.run(("lua5.4 %s %s %d %d"):format(shell.source("peak.lua"), call, count,
         run.threads))
      if output then
         report.checked()
         local arrays, peak = output:match("(%d+) (%d+)$")
         table.insert(rows, { call, show(tonumber(arrays)), show(peak - arrays) })
         report.target("peak memory of a " .. call .. " beyond its arrays", peak - arrays, "<=", 16 * 2 ^ 20, show)
      else
         report.fail(("peak memory of a %s: %s"):format(call, failure))
      end
   end
   report.table(("Peak resident memory: f32, %s elements, %s"):format(report.count(count), run.threads_text), rows)
end

return overhead
