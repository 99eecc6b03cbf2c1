-- The CPU benchmark's main tables: each workload against every peer, and axpy and sum against the memory's bandwidth.
local contest = require "bench.contest"
local reference = require "bench.reference"
local report = require "bench.report"

local throughput = {}

-- Smaller arrays may sit in a cache, where the memory's bandwidth sets no limit.
local MEMORY_BOUND = 1.6e7

local function seconds(entry) return entry and entry.seconds end

local function describe(run, type, count)
   return ("%s, %s elements, %s"):format(type, report.count(count), run.threads_text)
end

local function measure(run, peers, workload, type, count)
   report.progress("%s, %s", workload.name, describe(run, type, count))
   local job = { workload = workload, type = type, count = count, folder = run.folder }
   job.forms = { dew = { kernel = true } }
   return contest.run(peers, job, run.options)
end

---Prints the times and the ratios of one type and size.
---@param run Run
---@return Panel
local function compare(run, type, count)
   local title, rivals = describe(run, type, count), { table.unpack(run.peers, 2) }
   local times, ratios, columns, bars = { { "workload", "dew" } }, { { "workload" } }, {}, {}
   for column, peer in ipairs(rivals) do times[1][column + 2], ratios[1][column + 1] = peer.name, peer.name end
   table.insert(times[1], "best peer")
   table.insert(ratios[1], "best")
   for column = 1, #rivals + 1 do columns[column] = {} end

   for _, workload in ipairs(run.workloads) do
      local best, leader = measure(run, run.peers, workload, type, count), nil
      local time_row, ratio_row = { workload.name, report.time(seconds(best.dew)) }, { workload.name }
      local function add_ratio(column, entry)
         local ratio = report.divide(seconds(entry), seconds(best.dew))
         ratio_row[column + 1], columns[column][#columns[column] + 1] = report.ratio(ratio), ratio
         return ratio
      end
      for column, peer in ipairs(rivals) do
         local entry = best[peer.name]
         if entry and (not leader or entry.seconds < leader.seconds) then leader = entry end
         table.insert(time_row, report.time(seconds(entry)))
         add_ratio(column, entry)
      end
      table.insert(time_row, leader and ("%s (%s)"):format(leader.peer.name, leader.form) or "-")
      local ratio = add_ratio(#rivals + 1, leader)
      if ratio then table.insert(bars, { name = workload.name, ratio = ratio, rival = leader.peer.name }) end
      table.insert(times, time_row)
      table.insert(ratios, ratio_row)
   end

   local means, minima = { "geometric mean" }, { "minimum" }
   for column, list in ipairs(columns) do
      local mean, minimum = report.summarize(list)
      means[column + 1], minima[column + 1] = report.ratio(mean), report.ratio(minimum)
   end
   table.move({ means, minima }, 1, 2, #ratios + 1, ratios)
   report.table("Time of a call: " .. title, times)
   if #rivals > 0 then report.table("Speed of dew against each peer: " .. title, ratios) end

   local mean, minimum = report.summarize(columns[#columns])
   local what = ("%s: %%s of %d against the best peer"):format(title, #bars)
   report.target(what:format("mean"), mean, ">=", type == "f32" and 1.3 or 1.1, report.ratio)
   if type == "f32" then report.target(what:format("worst"), minimum, ">=", 0.85, report.ratio) end
   return { title = title, bars = bars }
end

---@param run Run
function throughput.speed(run)
   for _, type in ipairs(run.options.types) do
      for _, count in ipairs(run.options.sizes) do table.insert(run.panels, compare(run, type, count)) end
   end
end

---@param run Run
function throughput.bandwidth(run)
   local count = math.max(table.unpack(run.options.sizes))
   local peers, rows = { run.peers[1], run.probe }, { { "workload", "dew", "probe", "probe's form", "share" } }
   for _, type in ipairs(run.options.types) do
      for _, workload in ipairs(run.workloads) do
         if workload.name == "axpy" or workload.name == "sum" then
            local best = measure(run, peers, workload, type, count)
            local bytes = count * reference.types[type].size * (#workload.inputs + (workload.reduce and 0 or 1))
            local share = report.divide(seconds(best.probe), seconds(best.dew))
            table.insert(rows, {
               workload.name .. ", " .. type, report.bandwidth(bytes, seconds(best.dew)),
               report.bandwidth(bytes, seconds(best.probe)), best.probe and best.probe.form or "-", report.share(share),
            })
            if count >= MEMORY_BOUND then
               local what = ("%s: %s, share of the bandwidth"):format(describe(run, type, count), workload.name)
               report.target(what, share, ">=", 0.9, report.share)
            end
         end
      end
   end
   if #rows == 1 then return end
   report.table(("Memory bandwidth: %s elements, %s"):format(report.count(count), run.threads_text), rows)
   report.paragraph("Bytes count each input read once and the output written once. The probe is hand-vectorized C.")
end

return throughput
