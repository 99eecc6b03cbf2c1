-- The GPU benchmark on one device: its sizes, its contestants' processes and the time that is left.
local Peer = require "bench.peer"
local report = require "bench.report"
local shell = require "bench.shell"
local system = require "bench.system"

local GIB = 1 << 30

-- The vendors' names for the simulator's devices, once it is loaded in their libraries' place.
local SIMULATED = { ["sim-cuda"] = "cuda:0", ["sim-hip64"] = "hip:0", ["sim-hip32"] = "hip:1" }

local python = os.getenv("DEW_BENCH_PYTHON") or ""
python = shell.tool .. shell.quote(python ~= "" and python or "python3") .. " " .. shell.source("gpu/python.py")
local lua = "lua5.4 " .. shell.source("gpu/contestant.lua")

local contestants = {
   dew = { "dew", lua, simulates = true }, c = { "C", lua, simulates = true }, cub = { "CUB", lua },
   cupy = { "CuPy", python }, torch = { "torch.compile", python },
}

---@class GpuRun
---@field name string the device's
---@field device string its name in the contestants' processes
---@field environment string a command that starts those
---@field simulated boolean
---@field floats integer in each large array
---@field size string the same, in words
---@field folder string
---@field options table<string, any>
---@field package deadline number
---@field package started table<string, Peer|false>
local Run = {}
Run.__index = Run

---Settings under which the simulator is a vendor's driver and BLAS, and a copy of it that vendor's compiler. The
---contestants then take the same path as on a GPU, and a process's maps show whether it has loaded the compiler.
---@param backend string
---@param folder string
local function simulate(backend, folder)
   local simulator = assert(package.searchpath("dew", package.cpath)):gsub("[^/]*$", "libdew-sim.so")
   local compiler = backend == "hip" and "hiprtc" or "nvrtc"
   local copy = ("%s/lib%s.so"):format(folder, compiler)
   shell.write(copy, shell.read(simulator))
   local blas = backend == "hip" and "hipblas" or "cublas"
   local function naming(library, path) return (" DEW_%s_LIBRARY=%s"):format(library:upper(), shell.quote(path)) end
   return naming(backend, simulator) .. naming(blas, simulator) .. naming(compiler, copy)
end

---@param device {name: string, backend: string}
---@param folder string an empty one
---@param options table<string, any>
---@param deadline number after which nothing more is begun
---@return GpuRun
function Run.new(device, folder, options, deadline)
   local simulated = SIMULATED[device.name] ~= nil
   local bytes = (options.mebibytes << 20) // (simulated and 4096 or 1)
   local floats = (bytes // (4 * 768) + 1) * 768 -- whole blocks of 256 vec3
   return setmetatable({
      name = device.name, device = SIMULATED[device.name] or device.name, simulated = simulated,
      environment = "env -u DEW_DEVICE" .. (simulated and simulate(device.backend, folder) or ""),
      floats = floats, size = ("%.2f MiB"):format(floats * 4 / (1 << 20)),
      folder = folder, options = options, deadline = deadline, started = {},
   }, Run)
end

---@param what string is named among the omissions if there is no time for it
---@return boolean
function Run:has_time(what)
   if system.now() < self.deadline then return true end
   report.omit(what .. ": no time was left (see --seconds)")
   return false
end

---@return Peer?
local function start(self, key)
   local name, command = table.unpack(contestants[key])
   if key ~= "dew" and not self.options.peers[key] then return report.omit(name .. " is not among --peers") end
   if self.simulated and not contestants[key].simulates then
      return report.omit(name .. " cannot run on the simulator")
   end
   local peer, failure = Peer.start(name, ("%s %s %s %s %s"):format(self.environment, command, key, self.device,
      shell.quote(self.folder)))
   if peer then return peer, report.paragraph(("Started %s."):format(peer.version)) end
   local complain = key == "dew" and report.fail or report.omit
   complain(("%s could not start on %s: %s"):format(name, self.name, failure))
end

---Those of the contestants that can run, each started when it is first wanted.
---@param keys string[]
---@return Peer[]
function Run:peers(keys)
   local peers = {}
   for _, key in ipairs(keys) do
      if self.started[key] == nil then self.started[key] = start(self, key) or false end
      if self.started[key] then table.insert(peers, self.started[key]) end
   end
   return peers
end

function Run:__close()
   for _, peer in pairs(self.started) do
      if peer then peer:finish() end
   end
end

---As report.target, but a time counts only from a real GPU with arrays of full size.
---@param what string
---@param measured? number
function Run:target(what, measured, ...)
   local counts = not self.simulated and self.floats * 4 >= GIB
   report.target(self.name .. ": " .. what, counts and measured or nil, ...)
end

return Run
