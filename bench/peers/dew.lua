-- dew as a contestant: through a kernel with positional arguments, and through dew.map or dew.reduce with text.
local arrays = require "bench.peers.arrays"
local dew = require "dew"
local formula = require "bench.formula"
local load_program = require("bench.programs.load").dew
local serve = require "bench.peers.serve"
local system = require "bench.system"

dew.config { threads = tonumber(os.getenv("OMP_NUM_THREADS")) }

local values = {}
for _, workload in ipairs(require "bench.workloads") do values[workload.name] = workload.values or {} end

serve("dew " .. dew.version .. (os.getenv("DEW_JIT") == "0" and " with DEW_JIT=0" or ""), system.now, function(job)
   if job.program then return load_program(job) end
   local loaded, arguments, out = arrays(job)
   local text = job.text ~= "" and job.text or table.concat { formula.split(job.formula, "let") }
   local names, variables, options = job.inputs, {}, { out = out }
   for name, value in pairs(values[job.name]) do
      table.insert(names, name)
      table.insert(arguments, type(value) == "table" and dew.vec3(table.unpack(value)) or value)
   end
   for index, name in ipairs(names) do variables[name] = arguments[index] end

   function loaded.forms.kernel()
      local list = table.concat(names, ", ")
      local source = "local kernel, out, %s = ...; return function() return kernel:%s, %s) end"
      return load(source:format(list, job.reduce and "reduce('sum'" or "into(out", list))(dew.kernel(text, names), out,
         table.unpack(arguments))
   end
   function loaded.forms.text()
      if job.reduce then return function() return dew.reduce("sum", text, variables) end end
      return function() dew.map(text, variables, options) end
   end
   return loaded
end)
