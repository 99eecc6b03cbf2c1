-- contestant.lua dew|c|cub DEVICE FOLDER: dew, bare C or CUB as a contestant. All use dew's arrays, and so have the
-- same alignment. A form makes the job's batch of calls, and waits for the last.
local dew = require "dew"
local driver = require "bench.driver"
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

---@alias Form fun(job: Request, out: table, inputs: table[]): fun(): number?

---Each gives its version and its form.
---@type table<string, fun(device: table, number: integer): string, Form>
local contestants = {}

function contestants.dew()
   return "dew " .. dew.version, function(job, out, inputs)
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
end

function contestants.c(device, number)
   local library = os.getenv("DEW_" .. device.backend:upper() .. "_LIBRARY") or ""
   if library == "" then library = shell.loaded(device.backend == "hip" and "libamdhip64%.so" or "libcuda%.so") end
   driver.open(library, device.backend, number)
   return "C on " .. library:match("[^/]*$"), function(job, out, inputs)
      local to, x = out:pointer(), inputs[1]:pointer()
      if job.name == "copy" then return function() driver.copy(job.batch, job.count * 4, to, x) end end
      local code = dew.compile(device.backend, shell.read(shell.here .. "/gpu/axpy.cu"), { arch = device.arch })
      local kernel, y, a = driver.load(code, "axpy"), inputs[2]:pointer(), workloads.axpy.values.a
      return function() driver.launch(job.batch, kernel, job.count, to, x, y, a) end
   end
end

function contestants.cub(device, number)
   local library = arg[3] .. "/cub.so"
   local command = assert(toolkit(device.backend, device.arch, number))
   assert(shell.run(command .. " -shared -o " .. shell.quote(library)))
   local release = shell.run(command .. " --version") or ""
   release = release:match("release [%d.]+") or release:match("HIP version[^\n]*") or "of an unknown version"
   return ("%s, %s"):format(device.backend == "hip" and "hipCUB with hipcc" or "CUB with nvcc", release),
      function(job, _, inputs)
         return system.bind(library, job.name, job.count, nil, inputs[1]:pointer(), inputs[2] and inputs[2]:pointer())
      end
end

local started, version, form = pcall(function()
   local device = dew.use(arg[2])
   return contestants[arg[1]](device, tonumber(device.name:match("%d+$")))
end)
if not started then return print("error " .. version:gsub("^[^\n]-%.lua:%d+: ", ""):gsub("\n", " ")) end

serve(version, system.now, function(job)
   local type = arg[1] == "dew" and workloads[job.name].element or "f32"
   local floats = type == "vec3" and 3 or 1
   local count, inputs = job.count * job.width // floats, {}
   for index, pattern in ipairs(job.patterns) do inputs[index] = tile(pattern, count, type) end
   local out = dew.zeros(job.reduce and 1 or count, type)
   return {
      forms = { [job.reduce and "reduce" or "into"] = function() return form(job, out, inputs) end },
      spoil = function()
         out:fill(floats == 3 and dew.vec3(0 / 0, 0 / 0, 0 / 0) or 0 / 0)
         dew.sync()
      end,
      result = function(total) return job.reduce and ("f"):pack(total) or out:bytes() end,
      free = function()
         out:free()
         for _, input in ipairs(inputs) do input:free() end
      end,
   }
end)
