-- The GPU benchmark: reads the options, and runs the sections on each model of GPU.
local Run = require "bench.gpu.run"
local dew = require "dew"
local report = require "bench.report"
local sections = require "bench.gpu.sections"
local shell = require "bench.shell"
local system = require "bench.system"

local options = require("bench.options")(arg, [[
usage: ./dev bench-gpu [OPTION...]

Compares dew on a GPU with a bare copy and launch loop in C, CUB or hipCUB, CuPy and torch.compile. Each contestant
keeps three or four arrays on the GPU, and up to five do so at once. With no GPU: --devices sim-cuda,sim-hip64
DEW_BENCH_PYTHON chooses the Python, and CUDA_PATH or ROCM_PATH the toolkit.
]], {
   { "devices", "by default, the real GPUs", list = true, value = "LIST" },
   { "sections", "what to measure", list = true,
      choices = { "first", "launch", "reductions", "collectives", "maps", "grids", "library", "transfers" } },
   { "peers", "dew's rivals; '' for none", list = true, choices = { "c", "cub", "cupy", "torch" } },
   { "mebibytes", "in an array, and 4096 times fewer on the simulator", number = "whole", default = "1024" },
   { "rounds", "turns that each contestant gets", number = "whole", default = "8" },
   { "slice", "seconds in a turn, which has at least one batch of calls", number = "any", default = "0.02" },
   { "seconds", "after which no more is begun", number = "any", default = "200" },
   { "markdown", "print the tables as Markdown" },
})
report.markdown = options.markdown
local deadline = system.now() + options.seconds

---@param message string
local function refuse(message)
   report.progress("%s", message)
   os.exit(2)
end

local function choose_devices()
   local chosen = {}
   for _, name in ipairs(options.devices or {}) do
      local device, failure = dew.device(name)
      if not device then refuse(failure) end
      if device.backend == "cpu" then refuse("cpu is not a GPU: ./dev bench measures it") end
      table.insert(chosen, device)
   end
   if #chosen > 0 then return chosen end
   local present, absent = dew.devices()
   for _, device in ipairs(present) do
      if device.backend ~= "cpu" then table.insert(chosen, device) end
   end
   if #chosen > 0 then return chosen end
   for backend, reason in pairs(absent) do io.stderr:write(backend, ": ", reason, "\n") end
   refuse("there is no GPU here; --devices sim-cuda runs on the simulator instead")
end

local function measure(device)
   local scratch <close> = shell.scratch()
   local run <close> = Run.new(device, scratch.path, options, deadline)
   report.paragraph(("%s: %s, %s, %.0f GiB, %s."):format(device.name, device.model, device.arch, device.memory / 2 ^ 30,
      os.date("!%Y-%m-%d")))
   if run.simulated then
      report.paragraph("This is the simulator, on the CPU: results are checked, but the timings mean nothing.")
   end
   for _, name in ipairs(options.sections) do
      sections[name](run)
   end
end

local measured = {}
for _, device in ipairs(choose_devices()) do
   local model = device.model .. device.arch
   if measured[model] then
      report.omit(("%s is the same model as %s"):format(device.name, measured[model]))
   else
      measured[model] = device.name
      measure(device)
   end
end
os.exit(report.finish(), true)
