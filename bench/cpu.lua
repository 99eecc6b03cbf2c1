-- The CPU benchmark: reads the options, starts each contestant in a process of its own, and runs the sections.
local Peer = require "bench.peer"
local chart = require "bench.chart"
local dew = require "dew"
local gradients = require "bench.gradients"
local library = require "bench.library"
local library_targets = require "bench.library.targets"
local overhead = require "bench.overhead"
local program_names = require "bench.programs.names"
local programs = require "bench.programs"
local report = require "bench.report"
local shapes = require "bench.shapes"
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
---@field ispc? Peer a rival in the programs alone
---@field judge? Peer sets the programs and checks their results
---@field sections string[] those to run, which also has `true` under each
---@field panels Panel[]

local sections = {
   speed = throughput.speed, bandwidth = throughput.bandwidth, programs = programs, shapes = shapes, library = library,
   gradients = gradients, first = overhead.first, call = overhead.call, eval = overhead.eval, memory = overhead.memory,
}

-- These sections run for each count of threads, and the others for the last count alone.
local THREADED = { speed = true, bandwidth = true, programs = true, shapes = true, library = true, gradients = true }

local section_names = {
   "speed", "bandwidth", "programs", "shapes", "library", "gradients", "first", "call", "eval", "memory",
}
local peer_names = { "numpy", "numexpr", "numba", "jax", "luajit", "c", "ispc" }
local workload_names = {}
for index, workload in ipairs(workloads) do workload_names[index] = workload.name end
local call_names = {}
for index, call in ipairs(library_targets) do call_names[index] = call[1] end

local all_threads = dew.config().threads
local default_threads = all_threads == 1 and "1" or "1," .. all_threads

local options = require("bench.options")(arg, [[
usage: ./dev bench [OPTION...]
       ./dev bench --install-peers    fetch LuaJIT, and ISPC, NumPy, numexpr, Numba and JAX into build/peers

Compares dew on the CPU with its peers. A full run takes some minutes and up to 8 GB of memory. For one cell:
./dev bench --sections speed --workloads gelu --types f32 --sizes 1e5 --peers c
./dev bench --sections programs --programs softmax --threads 1
DEW_BENCH_PYTHON chooses the Python, and CC the C compiler.
]], {
   { "sections", "what to measure", list = true, choices = section_names },
   { "workloads", "for speed, bandwidth and first", list = true, choices = workload_names },
   { "programs", "for that section", list = true, choices = program_names },
   { "calls", "for the library", list = true, choices = call_names },
   { "types", "for speed and bandwidth", list = true, choices = { "f32", "f64" } },
   { "sizes", "elements; other sections go by the largest", list = true, number = "whole", default = "1e5,1.6e7" },
   { "threads", "a run for each count", list = true, number = "whole", default = default_threads },
   { "peers", "dew's rivals; '' for none", list = true, choices = peer_names },
   { "rounds", "turns that each contestant gets", number = "whole", default = "8" },
   { "slice", "seconds in a turn, which has at least one call", number = "any", default = "0.02" },
   { "markdown", "print the tables as Markdown" },
   { "chart", "draw the ratios of speed and programs as SVG", value = "FILE" },
})
report.markdown = options.markdown
for _, name in ipairs { "types", "sizes", "threads" } do
   if #options[name] == 0 then
      io.stderr:write("--", name, " needs a value (--help lists the options)\n")
      os.exit(2)
   end
end

local python = os.getenv("DEW_BENCH_PYTHON") or ""
python = shell.tool .. shell.quote(python ~= "" and python or "python3")
local python_peer = python .. " " .. shell.source("peers/python.py")

local contestants = {
   dew = { "dew", "lua5.4 " .. shell.source("peers/dew.lua") },
   numpy = { "NumPy", python_peer .. " numpy" },
   numexpr = { "numexpr", python_peer .. " numexpr" },
   numba = { "Numba", python_peer .. " numba" },
   jax = { "JAX", python_peer .. " jax" },
   luajit = { "LuaJIT", shell.tool .. "luajit " .. shell.source("peers/luajit.lua") },
   c = { "C", "lua5.4 " .. shell.source("peers/c.lua") .. " loop" },
   probe = { "probe", "lua5.4 " .. shell.source("peers/c.lua") .. " probe" },
   ispc = { "ISPC", "lua5.4 " .. shell.source("peers/ispc.lua") },
   judge = { "NumPy, which checks the programs,", python .. " " .. shell.source("programs/judge.py") },
}

-- The sections in which each rival takes part.
local parts = {
   numpy = { "speed", "programs", "library" },
   numexpr = { "speed" },
   numba = { "speed", "programs", "first", "call" },
   jax = { "speed", "gradients", "first" },
   luajit = { "speed" },
   c = { "speed", "programs" },
   ispc = { "programs" },
}

---@return Peer?
local function start(key, threads)
   local name, command = table.unpack(contestants[key])
   local environment = "env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE OMP_NUM_THREADS=" .. threads
   local peer, failure = Peer.start(name, environment .. " " .. command, threads)
   if not peer then (key == "dew" and report.fail or report.omit)(("%s could not start: %s"):format(name, failure)) end
   return peer
end

---@param run Run
---@param key string
---@return boolean
local function takes_part(run, key)
   for _, name in ipairs(parts[key]) do
      if run.sections[name] then return true end
   end
   return false
end

---@param run Run
local function run_sections(run)
   local started, versions = {}, {}
   local function enlist(key)
      local peer = start(key, run.threads)
      started[#started + 1] = peer
      return peer
   end

   run.peers = { enlist("dew") }
   if #run.peers == 0 then return end
   for _, key in ipairs(options.peers) do
      local peer = takes_part(run, key) and enlist(key) or nil
      if key == "ispc" then run.ispc = peer else run.peers[#run.peers + 1] = peer end
   end
   for index, peer in ipairs(started) do versions[index] = peer.version end
   report.paragraph(("With %s: %s."):format(run.threads_text, table.concat(versions, "; ")))

   if run.sections.bandwidth then run.probe = enlist("probe") end
   if run.sections.programs or run.sections.library or run.sections.gradients then run.judge = enlist("judge") end
   for _, name in ipairs(run.sections) do sections[name](run) end
   for _, peer in ipairs(started) do peer:finish() end
end

---@param is_last boolean whether this is the last count of threads
---@return string[]
local function choose_sections(is_last)
   local chosen = {}
   for _, name in ipairs(options.sections) do
      if is_last or THREADED[name] then
         table.insert(chosen, name)
         chosen[name] = true
      end
   end
   return chosen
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
for index, threads in ipairs(options.threads) do
   local run = {
      options = options, workloads = chosen, folder = scratch.path, panels = panels,
      threads = threads, threads_text = threads == 1 and "1 thread" or threads .. " threads",
      sections = choose_sections(index == #options.threads),
   }
   if #run.sections > 0 then run_sections(run) end
end
local passed = report.finish()
if options.chart then shell.write(options.chart, chart(panels)) end
os.exit(passed, true)
