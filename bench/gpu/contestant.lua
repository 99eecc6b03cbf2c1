-- contestant.lua dew|c|cub DEVICE FOLDER: dew, bare C or CUB as a contestant. All use dew's arrays, and so have the
-- same alignment. A form makes the job's batch of calls, or runs one of programs.lua, and waits for the last.
local dew = require "dew"
local driver = require "bench.driver"
local programs = require "bench.gpu.programs"
local serve = require "bench.peers.serve"
local shell = require "bench.shell"
local system = require "bench.system"
local toolkit = require "bench.gpu.toolkit"
local workloads = require "bench.gpu.workloads"

---Repeats the pattern on the device, which is far quicker than sending it all.
---@param pattern string
---@param count integer
---@param type string
local function tile(pattern, count, type)
   local array, source = dew.zeros(count, type), dew.frombytes(pattern:rep(12), type) -- whole vec3s, and aligned
   for first = 1, count, #source do
      local length = math.min(#source, count - first + 1)
      local from <close> = source:view(1, length)
      local to <close> = array:view(first, first + length - 1)
      dew.map("x", { x = from }, { out = to })
   end
   source:free()
   return array
end

---@alias Form fun(job: Request, out: dew.Array, inputs: dew.Array[]): fun(): any

---@class Contestant
---@field version string
---@field formula Form for a job of workloads.lua
---@field program Form for one of programs.lua. What it returns is the result, unless that is `out`.
---@field room? fun(job: Request): dew.Array? an output of another form than the result's
---@field result? fun(job: Request, out: dew.Array, returned: any): dew.Array? which this turns into the result

---@type table<string, fun(device: table, number: integer): Contestant>
local contestants = {}

function contestants.dew()
   local self = { version = "dew " .. dew.version }
   function self.formula(job, out, inputs)
      local names, arguments = { table.unpack(job.inputs) }, { table.unpack(inputs) }
      for name, value in pairs(workloads[job.name].values or {}) do
         names[#names + 1], arguments[#arguments + 1] = name, value
      end
      local kernel, unpack = dew.kernel(job.text, names), table.unpack
      if job.reduce then return function() return kernel:reduce("sum", unpack(arguments)) end end
      return function()
         for _ = 1, job.batch do kernel:into(out, unpack(arguments)) end
         dew.sync()
      end
   end
   function self.program(job, out, inputs)
      local call = programs[job.name].dew(dew, out, inputs[1]:reshape { job.count // job.side, job.side }, inputs[2])
      return function()
         local result = call()
         dew.sync()
         return result
      end
   end
   return self
end

function contestants.c(device, number)
   local library = os.getenv("DEW_" .. device.backend:upper() .. "_LIBRARY") or ""
   if library == "" then library = shell.loaded(device.backend == "hip" and "libamdhip64%.so" or "libcuda%.so") end
   driver.open(library, device.backend, number)
   local self, pinned = { version = "C on " .. library:match("[^/]*$") }, nil
   function self.formula(job, out, inputs)
      local to, x = out:pointer(), inputs[1]:pointer()
      if job.name == "copy" then return function() driver.copy(job.batch, job.count * 4, to, x) end end
      local code = dew.compile(device.backend, shell.read(shell.here .. "/gpu/axpy.cu"), { arch = device.arch })
      local kernel, y, a = driver.load(code, "axpy"), inputs[2]:pointer(), workloads.axpy.values.a
      return function() driver.launch(job.batch, kernel, job.count, to, x, y, a) end
   end
   function self.program(job, out, inputs)
      local to, x, bytes = out:pointer(), inputs[1]:pointer(), job.count * 4
      if job.name == "one_copy" then return function() driver.copy(1, bytes, to, x) end end
      pinned = driver.pin(bytes)
      if job.name == "download" then
         driver.download(bytes, pinned, to) -- which has been spoilt
         return function() driver.download(bytes, pinned, x) end
      end
      driver.download(bytes, pinned, x)
      return function() driver.upload(bytes, to, pinned) end
   end
   function self.result(job, out)
      if job.name == "download" then driver.upload(job.count * 4, out:pointer(), pinned) end
   end
   return self
end

function contestants.cub(device, number)
   local library = arg[3] .. "/cub.so"
   local command = assert(toolkit(device.backend, device.arch, number))
   assert(shell.run(command .. " -shared -o " .. shell.quote(library)))
   local release = shell.run(command .. " --version") or ""
   release = release:match("release [%d.]+") or release:match("HIP version[^\n]*") or "of an unknown version"
   local self = { version = (device.backend == "hip" and "hipCUB with hipcc, " or "CUB with nvcc, ") .. release }
   function self.formula(job, _, inputs)
      return system.bind(library, job.name, job.count, nil, inputs[1]:pointer(), inputs[2] and inputs[2]:pointer())
   end
   function self.program(job, out, inputs)
      system.bind(library, "cut_into_rows", job.count // job.side)()
      return system.bind(library, job.name, job.count, out:pointer(), inputs[1]:pointer())
   end
   -- Its argmax is a position from 0, paired with the value.
   function self.room(job) return job.name == "row_argmax" and dew.zeros(job.results, "vec2<i32>") or nil end
   function self.result(job, out, returned)
      if job.name == "row_argmax" then return out:map "i64(pair.x) + 1" end
      if job.name == "filter" then return out:view(1, math.tointeger(returned) or 0) end
      if not programs[job.name].is_scalar then return out end
   end
   return self
end

local started, contestant = pcall(function()
   local device = dew.use(arg[2])
   return contestants[arg[1]](device, tonumber(device.name:match("%d+$")))
end)
if not started then return print("error " .. contestant:gsub("^[^\n]-%.lua:%d+: ", ""):gsub("\n", " ")) end

---Sets every component to NaN or -1.
---@param array dew.Array
local function spoil(array)
   array:fill(array.type:find("i%d") and -1 or 0 / 0)
   dew.sync()
end

---@param arrays dew.Array[]
local function free(arrays)
   for _, array in ipairs(arrays) do array:free() end
end

---@param job Request
---@return Loaded
local function load_formula(job)
   local type = arg[1] == "dew" and workloads[job.name].element or "f32"
   local count, inputs = job.count * job.width // (type == "vec3" and 3 or 1), {}
   for index, pattern in ipairs(job.patterns) do inputs[index] = tile(pattern, count, type) end
   local out = dew.zeros(job.reduce and 1 or count, type)
   return {
      forms = { [job.reduce and "reduce" or "into"] = function() return contestant.formula(job, out, inputs) end },
      spoil = function() spoil(out) end,
      result = function(total) return job.reduce and ("f"):pack(total) or out:bytes() end,
      free = function() free { out, table.unpack(inputs) } end,
   }
end

---@param job Request
---@return Loaded
local function load_program(job)
   local program = programs[job.name]
   local inputs = { tile(job.patterns[1], job.count, job.type), job.patterns[2] and dew.frombytes(job.patterns[2]) }
   local out = contestant.room and contestant.room(job)
      or dew.zeros(program.needs_room_for_all and job.count or job.results, program.result or job.type)
   return {
      forms = { call = function() return contestant.program(job, out, inputs) end },
      spoil = function() spoil(out) end,
      result = function(returned)
         local result = contestant.result and contestant.result(job, out, returned) or returned or out
         return type(result) == "number" and dew.full(1, result, out.type):bytes() or result:bytes()
      end,
      free = function() free { out, table.unpack(inputs) } end,
   }
end

serve(contestant.version, system.now, function(job)
   return programs[job.name] and load_program(job) or load_formula(job)
end)
