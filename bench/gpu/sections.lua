-- The GPU benchmark's tables, each with its targets.
local contest = require "bench.contest"
local programs = require "bench.gpu.programs"
local report = require "bench.report"
local shell = require "bench.shell"
local workloads = require "bench.gpu.workloads"

local sections = {}

local SMALL = 1000

---Gives the seconds of one call for each contestant whose result was right.
---@param run GpuRun
---@param keys string[] the contestants
---@param workload GpuWorkload
---@param floats integer in each array
---@param batch integer
---@return table<string, number>
local function measure(run, keys, workload, floats, batch)
   local what, seconds = ("%s of %d floats on %s"):format(workload.name, floats, run.name), {}
   if not run:has_time(what) then return seconds end
   report.progress("%s", what)
   local job = { workload = workload, type = "f32", count = floats // (workload.width or 1), folder = run.folder }
   job.batch = batch
   for name, entry in pairs(contest.run(run:peers(keys), job, run.options)) do seconds[name] = entry.seconds / batch end
   return seconds
end

---@param workload GpuWorkload
local function label(workload) return ("%s, %s"):format(workload.name, workload.element or "f32") end

---@param run GpuRun
---@param workload GpuWorkload
local function bytes_moved(run, workload) return 4 * run.floats * (#workload.inputs + (workload.reduce and 0 or 1)) end

---@param run GpuRun
function sections.maps(run)
   local batch = run.simulated and 1 or 8
   local copy, copied = measure(run, { "c" }, workloads.copy, run.floats, batch).C, bytes_moved(run, workloads.copy)
   local rows = {
      { "map", "dew", "copy", "CuPy", "torch.compile", "share of copy", "against CuPy", "against torch.compile" },
   }
   for _, workload in ipairs { workloads.axpy, workloads.step, workloads.cross } do
      local seconds = measure(run, { "dew", "cupy", "torch" }, workload, run.floats, batch)
      local bytes = bytes_moved(run, workload)
      local share = report.divide(report.divide(bytes, seconds.dew), report.divide(copied, copy))
      local row = { label(workload), report.bandwidth(bytes, seconds.dew), report.bandwidth(copied, copy) }
      row[6] = report.share(share)
      run:target(workload.name .. ", share of a copy's bandwidth", share, ">=", 0.95, report.share)
      for column, name in ipairs { "CuPy", "torch.compile" } do
         local ratio = report.divide(seconds[name], seconds.dew)
         row[column + 3], row[column + 6] = report.bandwidth(bytes, seconds[name]), report.ratio(ratio)
         run:target(workload.name .. ", speed against " .. name, ratio, ">=", 1, report.ratio)
      end
      table.insert(rows, row)
   end
   report.table(("Memory-bound maps on %s: %s an array"):format(run.name, run.size), rows)
end

---@param run GpuRun
function sections.reductions(run)
   local rows = { { "sum of", "dew", "CUB", "share of CUB" } }
   for _, workload in ipairs { workloads.squares, workloads.distance, workloads.energy } do
      local seconds = measure(run, { "dew", "cub" }, workload, run.floats, 1)
      local bytes, share = bytes_moved(run, workload), report.divide(seconds.CUB, seconds.dew)
      table.insert(rows, {
         label(workload), report.bandwidth(bytes, seconds.dew), report.bandwidth(bytes, seconds.CUB),
         report.share(share),
      })
      run:target(workload.name .. ", share of CUB's speed", share, ">=", 0.95, report.share)
   end
   report.table(("Fused reductions on %s: %s an array"):format(run.name, run.size), rows)
end

---As `measure`, for one of programs.lua on a matrix. Also gives the bytes of that.
---@param run GpuRun
---@param keys string[]
---@param name string
---@return table<string, number> seconds, integer bytes, string shape
local function measure_program(run, keys, name)
   local program, seconds = programs[name], {}
   local type = program.type or "f32"
   local size = type == "f64" and 8 or 4
   local floats = run.floats // (program.smaller_by or 1)
   local side = 1 << math.floor(math.log(floats, 4))
   local rows = (floats * 4 // size // side + 3) // 4 * 4
   local what = ("%s of %d x %d on %s"):format(name, rows, side, run.name)
   if run:has_time(what) then
      report.progress("%s", what)
      local job = { workload = { name = name }, type = type, count = rows * side, side = side, folder = run.folder }
      job.reference = program.reference(rows, side)
      for peer, entry in pairs(contest.run(run:peers(keys), job, run.options)) do seconds[peer] = entry.seconds end
   end
   return seconds, rows * side * size, rows .. " x " .. side
end

-- Each with its target, as a share of CUB's speed or of the better peer's. CUB has nothing for columns.
local COLLECTIVES = {
   { "sum", of_cub = 0.95 }, { "sum_f64", of_cub = 0.95 }, { "variance", of_cub = 0.95 },
   { "row_sums", of_best = 0.85 }, { "column_sums", of_best = 0.85, without_cub = true },
   { "row_argmax", of_best = 0.85 }, { "column_argmax", of_best = 0.85, without_cub = true },
   { "scan", of_cub = 0.65 }, { "filter", of_best = 0.85 },
   { "histogram_4", of_best = 0.85 }, { "histogram_256", of_best = 0.85 },
}

---@param run GpuRun
function sections.collectives(run)
   local rows = { { "collective", "dew", "CUB", "CuPy", "share of CUB", "share of the better" } }
   for _, case in ipairs(COLLECTIVES) do
      local name, keys = case[1], case.without_cub and { "dew", "cupy" } or { "dew", "cub", "cupy" }
      local seconds, bytes = measure_program(run, keys, name)
      local best = seconds.CUB and seconds.CuPy and math.min(seconds.CUB, seconds.CuPy) or seconds.CUB or seconds.CuPy
      local of_cub, of_best = report.divide(seconds.CUB, seconds.dew), report.divide(best, seconds.dew)
      table.insert(rows, {
         name, report.bandwidth(bytes, seconds.dew), report.bandwidth(bytes, seconds.CUB),
         report.bandwidth(bytes, seconds.CuPy), report.share(of_cub), report.share(of_best),
      })
      if case.of_cub then
         run:target(name .. ", share of CUB's speed", of_cub, ">=", case.of_cub, report.share)
      else
         run:target(name .. ", share of the better peer's speed", of_best, ">=", case.of_best, report.share)
      end
   end
   report.table(("Collectives on %s, in bytes of input: %s an array"):format(run.name, run.size), rows)
end

---@param run GpuRun
function sections.grids(run)
   local copy = measure_program(run, { "c" }, "one_copy").C
   local rows = { { "map", "dew", "copy", "CuPy", "share of copy", "against CuPy" } }
   for _, name in ipairs { "stencil", "broadcast", "transpose", "flip" } do
      local seconds, bytes = measure_program(run, { "dew", "cupy" }, name)
      local share = report.divide(copy, seconds.dew)
      run:target(name .. ", share of a copy's bandwidth", share, ">=", 0.85, report.share)
      table.insert(rows, {
         name, report.bandwidth(2 * bytes, seconds.dew), report.bandwidth(2 * bytes, copy),
         report.bandwidth(2 * bytes, seconds.CuPy), report.share(share),
         report.ratio(report.divide(seconds.CuPy, seconds.dew)),
      })
   end
   report.table(("Maps over a grid on %s: %s an array"):format(run.name, run.size), rows)
end

---@param run GpuRun
function sections.library(run)
   local rows = { { "call", "size", "dew", "CuPy", "against CuPy" } }
   for _, name in ipairs { "sort", "sort_rows", "matmul", "fft" } do
      local seconds, _, shape = measure_program(run, { "dew", "cupy" }, name)
      local ratio = report.divide(seconds.CuPy, seconds.dew)
      table.insert(rows, { name, shape, report.time(seconds.dew), report.time(seconds.CuPy), report.ratio(ratio) })
   end
   report.table(("Sorting, a product and the FFT of each row on %s"):format(run.name), rows)
end

---@param run GpuRun
function sections.transfers(run)
   local rows = { { "transfer", "dew", "pinned copy", "CuPy", "share of pinned" } }
   for _, name in ipairs { "upload", "download" } do
      local seconds, bytes = measure_program(run, { "dew", "c", "cupy" }, name)
      local share = report.divide(seconds.C, seconds.dew)
      table.insert(rows, {
         name, report.bandwidth(bytes, seconds.dew), report.bandwidth(bytes, seconds.C),
         report.bandwidth(bytes, seconds.CuPy), report.share(share),
      })
      run:target(name .. ", share of a pinned copy's bandwidth", share, ">=", 0.8, report.share)
   end
   report.table(("Transfers on %s: %s an array"):format(run.name, run.size), rows)
end

---@param run GpuRun
function sections.launch(run)
   local seconds = measure(run, { "dew", "c", "cupy" }, workloads.axpy, SMALL, run.simulated and 4 or 2000)
   local rows = { { "caller", "time", "in bare launches" } }
   for _, name in ipairs { "dew", "C", "CuPy" } do
      table.insert(rows, { name, report.time(seconds[name]), report.ratio(report.divide(seconds[name], seconds.C)) })
   end
   report.table(("A warm launch on %s: axpy, %d elements"):format(run.name, SMALL), rows)
   run:target("a warm launch, in bare launches", report.divide(seconds.dew, seconds.C), "<=", 1.25, report.ratio)
   run:target("a warm launch, speed against CuPy", report.divide(seconds.CuPy, seconds.dew), ">=", 2, report.ratio)
end

---@param run GpuRun
function sections.first(run)
   if not run:has_time("the first call on " .. run.name) then return end
   report.progress("the first call on %s", run.name)
   local rows, used = { { "disk cache", "time", "kernels compiled", "compiler loaded" } }, nil
   for _, cache in ipairs { "empty", "warm" } do
      local output, failure = shell.run(("%s DEW_CACHE_DIR=%s lua5.4 %s %s"):format(run.environment,
         shell.quote(run.folder .. "/first"), shell.source("gpu/first.lua"), run.device))
      if not output then return report.fail(("the first call on %s: %s"):format(run.name, failure)) end
      report.checked()
      local seconds, compiles, compiler = output:match("(%S+) (%d+) (%S+)$")
      table.insert(rows, { cache, report.time(tonumber(seconds)), compiles, compiler })
      used = (compiles ~= "0" or compiler ~= "none") and 1 or 0
   end
   report.table(("The first call of a new process on %s"):format(run.name), rows)
   -- Unlike the timings, this means the same on the simulator.
   report.target(run.name .. ": compilers loaded with a warm disk cache", used, "<=", 0, tostring)
end

return sections
