-- The CPU benchmark: reads the options, starts each contestant in a process of its own, and runs the sections.
local Peer = require "bench.peer"
local chart = require "bench.chart"
local dew = require "dew"
local overhead = require "bench.overhead"
local programs = require "bench.programs"
local report = require "bench.report"
local shell = require "bench.shell"
local throughput = require "bench.throughput"
local workloads = require "bench.workloads"

---@class Run
---@field options table<string, any>
---@field workloads Workload[]
---@field threads integer
---@field threads_text string
---@field folder string
---@field peers Peer[] dew, and then those of its rivals that started
---@field probe? Peer
---@field panels Panel[]

---@param run Run
local function compare_programs(run)
   local peers = {}
   for _, peer in ipairs(run.peers) do
      if ({ dew = true, NumPy = true, Numba = true, C = true })[peer.name] then table.insert(peers, peer) end
   end
   programs(run, peers)
end

local sections = {
   speed = throughput.speed, bandwidth = throughput.bandwidth, programs = compare_programs,
   first = overhead.first, call = overhead.call, eval = overhead.eval, memory = overhead.memory,
}

local section_names = { "speed", "bandwidth", "programs", "first", "call", "eval", "memory" }
local peer_names = { "numpy", "numexpr", "numba", "jax", "luajit", "c" }
local workload_names = {}
for index, workload in ipairs(workloads) do workload_names[index] = workload.name end

local options = require("bench.options")(arg, [[
usage: ./dev bench [OPTION...]
       ./dev bench --install-peers    fetch LuaJIT, and current NumPy, numexpr, Numba and JAX into build/peers

Compares dew on the CPU with its peers. A full run takes some minutes and up to 8 GB of memory. For one cell:
./dev bench --sections speed --workloads gelu --types f32 --sizes 1e5 --peers c
DEW_BENCH_PYTHON chooses the Python, and CC the C compiler.
]], {
   { "sections", "what to measure", list = true, choices = section_names },
   { "workloads", "for speed, bandwidth and first", list = true, choices = workload_names },
   { "programs", "for that section", list = true, choices = { "mandelbrot", "stencil", "nbody", "columns", "rows" } },
   { "types", "for speed and bandwidth", list = true, choices = { "f32", "f64" } },
   { "sizes", "elements; other sections go by the largest", list = true, number = "whole", default = "1e5,1.6e7" },
   { "threads", "a run for each count", list = true, number = "whole", default = tostring(dew.config().threads) },
   { "peers", "dew's rivals; '' for none", list = true, choices = peer_names },
   { "rounds", "turns that each contestant gets", number = "whole", default = "8" },
   { "slice", "seconds in a turn, which has at least one call", number = "any", default = "0.02" },
   { "markdown", "print the tables as Markdown" },
   { "chart", "draw the ratios of the speed section as SVG", value = "FILE" },
})
report.markdown = options.markdown
for _, name in ipairs { "types", "sizes", "threads" } do
   if #options[name] == 0 then
      io.stderr:write("--", name, " needs a value (--help lists the options)\n")
      os.exit(2)
   end
end

local python = os.getenv("DEW_BENCH_PYTHON") or ""
python = shell.tool .. "-u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE " .. shell.quote(python ~= "" and python or "python3")
   .. " " .. shell.source("peers/python.py")

local contestants = {
   dew = { "dew", "lua5.4 " .. shell.source("peers/dew.lua") },
   numpy = { "NumPy", python .. " numpy" },
   numexpr = { "numexpr", python .. " numexpr" },
   numba = { "Numba", python .. " numba" },
   jax = { "JAX", python .. " jax" },
   luajit = { "LuaJIT", shell.tool .. "luajit " .. shell.source("peers/luajit.lua") },
   c = { "C", "lua5.4 " .. shell.source("peers/c.lua") .. " loop" },
   probe = { "probe", "lua5.4 " .. shell.source("peers/c.lua") .. " probe" },
}

---@return Peer?
local function start(key, threads)
   local name, command = table.unpack(contestants[key])
   local peer, failure = Peer.start(name, ("env OMP_NUM_THREADS=%d %s"):format(threads, command), threads)
   if not peer then (key == "dew" and report.fail or report.omit)(("%s could not start: %s"):format(name, failure)) end
   return peer
end

---@param run Run
local function run_sections(run)
   run.peers = { start("dew", run.threads) }
   if #run.peers == 0 then return end
   local wanted, versions = options.sections, { run.peers[1].version }
   for _, key in ipairs(options.peers) do
      local needed = wanted.speed or wanted.programs or key == "numba" and (wanted.first or wanted.call)
         or key == "jax" and wanted.first
      local peer = needed and start(key, run.threads)
      if peer then run.peers[#run.peers + 1], versions[#versions + 1] = peer, peer.version end
   end
   run.probe = wanted.bandwidth and start("probe", run.threads) or nil
   report.paragraph(("With %s: %s."):format(run.threads_text, table.concat(versions, "; ")))
   for _, name in ipairs(wanted) do sections[name](run) end
   for _, peer in ipairs(run.peers) do peer:finish() end
   if run.probe then run.probe:finish() end
end

local function describe_machine()
   local processors = shell.read("/proc/cpuinfo")
   return ("%s, %d processors, %.0f GiB, %s, %s."):format(processors:match("model name%s*: ([^\n]+)") or "A CPU",
      select(2, processors:gsub("processor%s*:", "")), shell.read("/proc/meminfo"):match("%d+") / 2 ^ 20,
      shell.run(shell.tool .. "uname -srm"), os.date("!%Y-%m-%d"))
end

local scratch <close> = shell.scratch()
local chosen, panels = {}, {}
for _, workload in ipairs(workloads) do
   if options.workloads[workload.name] then table.insert(chosen, workload) end
end
report.paragraph(describe_machine())
for _, threads in ipairs(options.threads) do
   run_sections {
      options = options, workloads = chosen, folder = scratch.path, panels = panels,
      threads = threads, threads_text = threads == 1 and "1 thread" or threads .. " threads",
   }
end
local passed = report.finish()
if options.chart then shell.write(options.chart, chart(panels)) end
os.exit(passed, true)
